package cli

import (
	"context"
	"errors"
	"net"
	"net/http"
	"testing"
	"time"
)

func TestServeRunsFromTheEnvironmentUntilItIsStopped(t *testing.T) {
	inEmptyDir(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	addr := taken.Addr().String()
	saveFile(t, ".env", "OPENAI_BASE_URL=http://127.0.0.1:1/v1\nOPENAI_MODEL=m\nGATEWAY_LOG_LEVEL=error\nGATEWAY_LISTEN="+addr)
	wantExit(t, "serve", exitFailed, addr)
	taken.Close()

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	go func() {
		for poll := time.Tick(10 * time.Millisecond); ctx.Err() == nil; <-poll {
			if response, err := http.Get("http://" + addr + "/readyz"); err == nil {
				if response.Body.Close(); response.StatusCode == http.StatusOK {
					stop()
				}
			}
		}
	}()
	if status, out := runCommandLine(ctx, "serve"); status != 0 || !errors.Is(ctx.Err(), context.Canceled) {
		t.Errorf("exit status %d after %v; it printed\n%s", status, context.Cause(ctx), out)
	}
}

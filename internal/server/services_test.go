package server

import (
	"context"
	"net"
	"net/http/httptest"
	"testing"
	"time"
)

func TestAConnectionThatSentNothingDoesNotHoldUpAStop(t *testing.T) {
	server := httptest.NewUnstartedServer(nil)
	dropSilent(server.Config)
	server.Start()
	defer server.Close()
	silent, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	// Connections are accepted in order, so this answer shows that the server has the silent one.
	response, err := server.Client().Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()

	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second) // net/http itself gives up on it after five
	defer cancel()
	if err := server.Config.Shutdown(ctx); err != nil {
		t.Error(err)
	}
}

package store

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"strconv"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/gateway/gateway/internal/testkit/redistest"
)

func TestBatchedCallersKeepTheirOwnAnswersAndDeadlines(t *testing.T) {
	t.Parallel()
	r, err := openRedis(redistest.URL(t)+"?timeout=1m", Options{Logger: slog.Default()})
	if err != nil {
		t.Fatal(err)
	}
	defer r.close()
	b, ctx := r.batcher, t.Context()
	b.busy = lanes // so that all wait, until this test ends a round trip

	abandoned, abandon := context.WithCancel(ctx)
	abandon()
	if err := b.process(abandoned, redis.NewCmd(ctx, "set", "abandoned", 1)); !errors.Is(err, context.Canceled) {
		t.Errorf("a caller that gave up got %v", err)
	}
	var callers sync.WaitGroup
	const n = 2*maxBatch + 1
	for i := range n {
		callers.Go(func() {
			want, name := strconv.Itoa(i), "echo"
			if i%7 == 0 {
				name = "no-such-command"
			}
			command := redis.NewCmd(ctx, name, want)
			if err := b.process(ctx, command); (err == nil) != (name == "echo") || err == nil && command.Val() != want {
				t.Errorf("%s %s gave %v, %v", name, want, command.Val(), err)
			}
		})
	}
	for waiting := 0; waiting <= n; runtime.Gosched() {
		b.mu.Lock()
		waiting = len(b.waiting)
		b.mu.Unlock()
	}
	b.drain(b.next())
	callers.Wait()

	if b.busy != lanes-1 {
		t.Errorf("%d lanes are busy, want %d", b.busy, lanes-1)
	}
	if sent, err := r.client.Exists(ctx, "abandoned").Result(); sent != 0 || err != nil {
		t.Errorf("the abandoned command was sent: %d, %v", sent, err)
	}
}

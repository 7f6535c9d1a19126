package store

import (
	"context"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gateway/gateway/internal/testkit/redistest"
	"github.com/gateway/gateway/thread"
)

// BenchmarkTurn runs five-turn conversations. A turn is an append that claims, a commit, and a commit that releases.
func BenchmarkTurn(b *testing.B) {
	for _, writers := range []int{1, 32} {
		b.Run("file/writers="+strconv.Itoa(writers), func(b *testing.B) { turns(b, newFixture(b, "", Options{}), writers) })
		b.Run("redis/writers="+strconv.Itoa(writers), func(b *testing.B) {
			server := redistest.Start(b)
			cpu, memory := server.Usage()
			turns(b, newFixture(b, server.URL(), Options{Prefix: "gateway"}), writers)
			cpuAfter, memoryAfter := server.Usage()
			b.ReportMetric((cpuAfter-cpu)*1e6/float64(b.N), "redis-µs/turn")
			b.ReportMetric((memoryAfter-memory)/float64(b.N), "redis-B/turn")
		})
	}
}

func turns(b *testing.B, f *fixture, writers int) {
	var next atomic.Int64
	var group errgroup.Group
	b.ResetTimer()
	for range writers {
		group.Go(func() error {
			for first := int(next.Add(5)) - 5; first < b.N; first = int(next.Add(5)) - 5 {
				for n := first; n < min(first+5, b.N); n++ {
					if err := turn(b.Context(), f.Store, id(first), strconv.Itoa(n)); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	f.ok(group.Wait())
	b.StopTimer()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "turns/s")
}

func turn(ctx context.Context, s *Store, id thread.ID, key string) error {
	text, from := strings.Repeat("word ", 10), thread.Sender{Channel: "slack", Address: "U0123456789"}
	in, err := s.Append(ctx, Entry{
		Thread: id, Open: &thread.Opened{}, Key: key, Claim: true,
		Data: &thread.HumanMessage{Channel: "slack", From: from, Text: text},
	})
	if err != nil {
		return err
	}
	response := &thread.ModelResponse{Agent: "assistant", Model: "default", Text: text, Through: in.Seq, Requesters: []thread.Sender{from}}
	queued := &thread.MessageQueued{Message: thread.Message{Text: text}}
	if _, err := in.Lease.Commit(ctx, in.Seq, following(in.Seq, response, queued), nil); err != nil {
		return err
	}
	sent := &thread.MessageSent{Message: in.Seq + 2, ProviderID: "1700000000.000100"}
	_, err = in.Lease.Commit(ctx, in.Seq+2, following(in.Seq+2, sent), &Release{})
	return err
}

// BenchmarkIdlePoll shows that sleeping threads don't add to the cost of asking what is due.
func BenchmarkIdlePoll(b *testing.B) {
	for _, sleeping := range []int{1000, 1000000} {
		b.Run("sleeping="+strconv.Itoa(sleeping), func(b *testing.B) {
			server := redistest.Start(b, "appendonly no")
			f := newFixture(b, server.URL(), Options{})
			wake := time.Now().Add(24 * time.Hour).UnixMicro()
			for _, p := range newRedisKeys(f.options.Prefix).partitions {
				args := []any{"zadd", p.wake}
				for n := range sleeping / partitions {
					args = append(args, wake+int64(n), string(id(n)))
				}
				server.Do(args...)
			}
			cpu, _ := server.Usage()
			for b.Loop() {
				f.schedule(256)
			}
			cpuAfter, _ := server.Usage()
			b.ReportMetric((cpuAfter-cpu)*1e6/float64(b.N), "redis-µs/poll")
		})
	}
}

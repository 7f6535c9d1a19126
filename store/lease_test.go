package store

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gateway/gateway/internal/testkit"
	"github.com/gateway/gateway/thread"
)

var leaseContract = contract{
	"one claim wins": func(f *fixture) {
		f.say(one, "a")
		var wins atomic.Int64
		var claims sync.WaitGroup
		for _, s := range []*fixture{f, f, f.replica(), f.replica()} {
			claims.Go(func() {
				if lease, err := s.Claim(f.Context(), one); err != nil {
					f.Error(err)
				} else if lease != nil {
					wins.Add(1)
				}
			})
		}
		claims.Wait()
		f.equal(wins.Load(), int64(1))
		f.equal(f.sayAndClaim(one, "b") == nil, true)
		f.equal(len(f.schedule(10).Threads), 0)
	},
	"a release can't lose a racing append": func(f *fixture) {
		lease := f.sayAndClaim(one, "a")
		f.replica().say(one, "b")
		for _, events := range [][]thread.Event{nil, following(2, note)} {
			newer, err := lease.Commit(f.Context(), 2, events, &Release{})
			f.is(err, ErrConflict)
			f.equal(newer, f.events(one)[2:])
			f.hasSeqs(newer, 3)
		}
		newer, err := lease.Commit(f.Context(), 2, nil, nil)
		f.is(err, ErrConflict)
		f.hasSeqs(newer, 3)
		f.commit(lease, 3, &Release{}, note)
		f.equal(lease.Deadline().IsZero(), true)
		f.equal(f.claim(one) == nil, true)
		_, err = lease.Commit(f.Context(), 4, nil, nil)
		f.is(err, ErrLeaseLost)
		_, err = lease.Commit(f.Context(), 4, following(4, note), &Release{})
		f.is(err, ErrLeaseLost)
	},
	"a commit may be repeated": func(f *fixture) {
		lease := f.sayAndClaim(one, "a")
		repeat := func(after int64, events []thread.Event, release *Release, key string) {
			f.Helper()
			for try := range 3 {
				if try == 2 {
					f.say(one, key)
				}
				_, err := lease.Commit(f.Context(), after, events, release)
				f.ok(err)
			}
		}
		repeat(2, following(2, note, note), nil, "b")
		last := following(5, note)
		repeat(5, last, &Release{}, "c")
		f.hasSeqs(f.events(one), 1, 2, 3, 4, 5, 6, 7)

		first := lease
		lease = f.claim(one) // still due: the repeat didn't release again
		_, err := first.Commit(f.Context(), 5, last, &Release{})
		f.is(err, ErrLeaseLost)
		repeat(7, nil, &Release{}, "d")
		f.equal(f.claim(one).Takeover, false)
	},
	"a commit is numbered without gaps": func(f *fixture) {
		lease := f.sayAndClaim(one, "a")
		_, err := lease.Commit(f.Context(), 2, following(3, note), nil)
		f.fails(err, "without a gap")
		_, err = lease.Commit(f.Context(), 3, following(3, note), nil)
		f.is(err, ErrLeaseLost)
		f.hasSeqs(f.events(one), 1, 2)
	},
	"a takeover fences the old holder and lasts until progress": func(f *fixture) {
		f.withLease(time.Millisecond)
		old := f.sayAndClaim(one, "a")
		f.equal(old.Takeover, false)
		f.withLease(time.Hour)
		testkit.Eventually(f, "the lease to expire", func() bool { return len(f.schedule(1).Threads) == 1 })
		f.equal(old.Deadline().Before(time.Now()), true)
		lease := f.replica().claim(one)
		f.equal(lease.Takeover, true)
		_, err := old.Commit(f.Context(), 2, following(2, note), nil)
		f.is(err, ErrLeaseLost)
		_, err = old.Commit(f.Context(), 2, nil, nil)
		f.is(err, ErrLeaseLost)

		f.commit(lease, 2, &Release{})
		lease = f.sayAndClaim(one, "b")
		f.equal(lease.Takeover, true)
		f.commit(lease, 3, &Release{}, note)
		f.equal(f.sayAndClaim(one, "c").Takeover, false)
	},
	"an append takes over an expired lease": func(f *fixture) {
		f.withLease(time.Millisecond)
		f.sayAndClaim(one, "a")
		testkit.Eventually(f, "the lease to expire", func() bool { return len(f.schedule(1).Threads) == 1 })
		f.equal(f.sayAndClaim(one, "b").Takeover, true)
		f.equal(f.awaitClaim(one).Takeover, true)
	},
	"every commit renews, even a refused one": func(f *fixture) {
		f.withLease(time.Millisecond)
		lease := f.sayAndClaim(one, "a")
		renews := func(to time.Duration, renew func()) {
			f.Helper()
			f.withLease(to)
			renew()
			f.equal(f.schedule(1).Next > to-time.Hour/2, true)
			f.equal(time.Until(lease.Deadline()).Round(time.Hour), to)
		}
		renews(time.Hour, func() { f.commit(lease, 2, nil) })
		renews(2*time.Hour, func() { f.commit(lease, 2, nil, note) })
		renews(3*time.Hour, func() { _, err := lease.Commit(f.Context(), 2, nil, nil); f.is(err, ErrConflict) })
	},
	"the holder hears of appends": func(f *fixture) {
		heard := make(chan thread.ID, 10000)
		f.OnAppend(func(id thread.ID) { heard <- id })
		f.say(two, "not leased")
		f.sayAndClaim(one, "a")
		f.equal(len(heard), 0)
		f.say(one, "b")
		f.equal(len(heard), 1)
		other := f.replica()
		testkit.Eventually(f, "word from another process", func() bool { other.say(one, ""); return len(heard) > 1 })
		f.equal([]thread.ID{<-heard, <-heard}, []thread.ID{one, one})
	},
	"racing workers answer each message once": func(f *fixture) {
		f.traffic(func() {})
	},
}

// traffic delivers and answers messages from two replicas before, during and after a fault, retrying as the gateway
// does. Every acknowledged message must then be stored once, in order, with one answer.
func (f *fixture) traffic(fault func()) {
	const threads = 6
	working, stopWork := context.WithCancel(f.Context())
	sending, stopSending := context.WithCancel(f.Context())
	var workers, senders sync.WaitGroup
	defer func() { stopWork(); stopSending(); workers.Wait(); senders.Wait() }()
	replicas := []*fixture{f, f.replica()}
	for _, s := range replicas {
		workers.Go(func() { work(working, s.Store) })
	}
	var sent [threads]atomic.Int64
	for n := range threads {
		senders.Go(func() {
			for ; sending.Err() == nil; sent[n].Add(1) {
				for working.Err() == nil {
					_, err := replicas[n%2].Append(working, message(id(n), strconv.FormatInt(sent[n].Load(), 10)))
					if time.Sleep(3 * time.Millisecond); err == nil {
						break
					}
				}
			}
		})
	}
	progress := func() {
		for n := range threads {
			want := sent[n].Load() + 2
			testkit.Eventually(f, "more messages", func() bool { return sent[n].Load() >= want })
		}
	}
	progress()
	fault()
	progress()
	stopSending()
	senders.Wait()
	testkit.Eventually(f, "all work to be done", func() bool {
		schedule, err := f.Due(working, 1)
		return err == nil && len(schedule.Threads) == 0 && schedule.Next < 0
	})
	for n := range threads {
		var want, messages, answers []string
		for i := range sent[n].Load() {
			want = append(want, strconv.FormatInt(i, 10))
		}
		for _, event := range f.events(id(n)) {
			switch data := event.Data.(type) {
			case *thread.HumanMessage:
				messages = append(messages, data.Text)
			case *thread.ToolResult:
				answers = append(answers, data.Result)
			}
		}
		f.equal(messages, want)
		f.equal(answers, want)
	}
}

func work(ctx context.Context, s *Store) {
	for ; ctx.Err() == nil; time.Sleep(3 * time.Millisecond) {
		schedule, _ := s.Due(ctx, 4)
		for _, id := range schedule.Threads {
			if lease, _ := s.Claim(ctx, id); lease != nil {
				answer(ctx, lease)
			}
		}
	}
}

func answer(ctx context.Context, lease *Lease) {
	for events := lease.Events; ; {
		var open []thread.Data
		for _, event := range events {
			switch data := event.Data.(type) {
			case *thread.HumanMessage:
				open = append(open, &thread.ToolResult{Result: data.Text})
			case *thread.ToolResult:
				open = open[min(1, len(open)):]
			}
		}
		after := events[len(events)-1].Seq
		answers := following(after, open...)
		newer, err := lease.Commit(ctx, after, answers, &Release{})
		for ; !errors.Is(err, ErrConflict); newer, err = lease.Commit(ctx, after, answers, &Release{}) {
			if err == nil || errors.Is(err, ErrLeaseLost) || ctx.Err() != nil {
				return
			}
			time.Sleep(3 * time.Millisecond)
		}
		events = append(events, newer...)
	}
}

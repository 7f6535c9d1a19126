package admin

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

// Stats are traffic, latency and spend over a window.
type Stats struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// CompleteFrom is later than From if there was more to read than one request may. Earlier figures are then too low.
	CompleteFrom time.Time `json:"complete_from"`
	Threads      int       `json:"threads"`
	StepSeconds  int       `json:"step_seconds"`
	Total        Bucket    `json:"total"`
	Buckets      []Bucket  `json:"buckets"`
}

// Bucket is what happened from Start until the next one.
type Bucket struct {
	Start    time.Time `json:"start"`
	Received int       `json:"received"`
	Sent     int       `json:"sent"`
	Failed   int       `json:"failed"`
	// Replies counts the messages that were answered. The percentiles are of the time until the first answer was sent.
	Replies   int     `json:"replies"`
	P50Millis int64   `json:"p50_millis"`
	P95Millis int64   `json:"p95_millis"`
	Tokens    int     `json:"tokens"`
	Cost      float64 `json:"cost"`

	latencies []int64
}

var windows = map[string]struct {
	step  time.Duration
	steps int
}{"1h": {2 * time.Minute, 30}, "24h": {time.Hour, 24}, "7d": {6 * time.Hour, 28}}

func (a api) stats(w http.ResponseWriter, r *http.Request) error {
	name := cmp.Or(strings.ToLower(strings.TrimSpace(r.URL.Query().Get("window"))), "24h")
	window, known := windows[name]
	if !known {
		return refuse(http.StatusBadRequest, "window must be 1h, 24h or 7d, not %.60q", name)
	}
	stats := newStats(time.Now().UTC(), window.step, window.steps)
	if err := a.count(r.Context(), stats); err != nil {
		return err
	}
	stats.Total.rank()
	for i := range stats.Buckets {
		stats.Buckets[i].rank()
	}
	return reply(w, http.StatusOK, stats)
}

func newStats(now time.Time, step time.Duration, steps int) *Stats {
	from := now.Truncate(step).Add(-time.Duration(steps-1) * step)
	s := &Stats{From: from, To: now, CompleteFrom: from, StepSeconds: int(step.Seconds()), Total: Bucket{Start: from}}
	for i := range steps {
		s.Buckets = append(s.Buckets, Bucket{Start: from.Add(time.Duration(i) * step)})
	}
	return s
}

// count reads the threads that were active in the window, newest first, so that what it misses is the window's start.
func (a api) count(ctx context.Context, s *Stats) error {
	for query := (store.Query{Limit: scanPage}); ; {
		page, err := a.Store.List(ctx, query)
		if err != nil {
			return err
		}
		listed := len(page.Threads)
		active := slices.DeleteFunc(page.Threads, func(t store.Listed) bool { return t.Updated.Before(s.From) })
		tails, err := readAll(ctx, active, a.tail)
		if err != nil {
			return err
		}
		for i, events := range tails {
			s.addThread(events)
			if active[i].Seq > maxTail && len(events) > 0 {
				s.missesBefore(events[0].At)
			}
		}
		if s.Threads += len(active); page.Next == "" || len(active) < listed {
			return nil
		}
		if s.Threads >= maxScan && len(active) > 0 {
			s.missesBefore(active[len(active)-1].Updated)
			return nil
		}
		query.Cursor = page.Next
	}
}

func (s *Stats) missesBefore(t time.Time) {
	if t.After(s.CompleteFrom) {
		s.CompleteFrom = t
	}
}

func (s *Stats) addThread(events []thread.Event) {
	var copied int64 // a fork's past was counted where it happened
	if opened := at[*thread.Opened](events, 1); opened != nil {
		copied = opened.ForkOf.Seq
	}
	var unanswered thread.Event
	for _, e := range events {
		if e.Seq <= copied {
			continue
		}
		var b Bucket
		switch data := e.Data.(type) {
		case *thread.HumanMessage:
			if b.Received = 1; unanswered.Seq == 0 {
				unanswered = e
			}
		case *thread.MessageHandled:
			if data.Message == unanswered.Seq {
				unanswered = thread.Event{}
			}
		case *thread.Stopped, *thread.OperatorMessage:
			unanswered = thread.Event{}
		case *thread.MessageSent:
			if b.Sent = 1; unanswered.Seq != 0 && data.Message > unanswered.Seq {
				b.latencies, unanswered = []int64{max(0, e.At.Sub(unanswered.At).Milliseconds())}, thread.Event{}
			}
		case *thread.MessageFailed:
			if data.Message != 0 { // otherwise the thread that sent it counts it
				b.Failed, unanswered = 1, thread.Event{}
			}
		case *thread.ModelResponse:
			b.Tokens, b.Cost = data.Usage.Tokens(), data.Usage.Cost
			if silent(data) {
				unanswered = thread.Event{}
			}
		case *thread.Summary:
			b.Tokens, b.Cost = data.Usage.Tokens(), data.Usage.Cost
		}
		if !e.At.Before(s.From) {
			s.Buckets[min(int(e.At.Sub(s.From).Seconds())/s.StepSeconds, len(s.Buckets)-1)].add(b)
			s.Total.add(b)
		}
	}
}

// silent reports whether a response ends its run with nothing to say, so that a later message is no reply to it.
func silent(r *thread.ModelResponse) bool {
	return !r.SetAside && len(r.Intents) == 1 && r.Intents[0].Name == "done" && !strings.Contains(r.Intents[0].Arguments, `"message"`)
}

func (b *Bucket) add(more Bucket) {
	b.Received += more.Received
	b.Sent += more.Sent
	b.Failed += more.Failed
	b.Tokens += more.Tokens
	b.Cost += more.Cost
	b.latencies = append(b.latencies, more.latencies...)
}

// rank takes the percentiles by nearest rank.
func (b *Bucket) rank() {
	if b.Replies = len(b.latencies); b.Replies > 0 {
		slices.Sort(b.latencies)
		b.P50Millis, b.P95Millis = b.latencies[(b.Replies*50-1)/100], b.latencies[(b.Replies*95-1)/100]
	}
}

package intake

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

// These tests run in a synctest bubble, whose clock starts at midnight UTC on 1 January 2000.

func TestCron(t *testing.T) {
	// A script is a list of "time action". An action is down, up, stop, or a schedule with which to start a replica.
	for _, c := range []struct{ name, script, want string }{
		{"once across replicas", "00:10 0 * * * *; 00:20 0 * * * *; 01:05 0 * * * *; 02:30 stop", "01:00@01:00 02:00@02:00"},
		{"not from before it was seen", "01:05 0 * * * *; 01:06 stop; 01:07 0 * * * *; 01:30 stop", ""},
		{"missed ticks collapse", "00:01 */10 * * * *; 00:05 stop; 00:45 */10 * * * *; 00:55 stop", "00:40@00:45 00:50@00:50"},
		{"too late", "00:10 0 * * * *; 00:20 stop; 01:31 0 * * * *; 02:10 stop", "02:00@02:00"},
		{"a changed schedule starts afresh", "00:10 0 * * * *; 00:20 stop; 01:20 15 * * * *; 02:20 stop", "02:15@02:15"},
		{"retried after an outage", "00:01 */10 * * * *; 00:05 down; 00:25 up; 00:29 stop", "00:20@00:25"},
		{"given up after a long one", "00:10 0 * * * *; 00:50 down; 01:40 up; 02:10 stop", "02:00@02:00"},
		{"started during one", "00:10 down; 00:50 0 * * * *; 01:10 up; 01:20 stop", "01:00@01:10"},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				trigger := config.Trigger{MaxLateness: config.Duration(30 * time.Minute)}
				if got := play(t, trigger, c.script); got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
			})
		})
	}
}

func TestCronFollowsItsZoneAndNeedsNoLateness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if got := play(t, config.Trigger{Timezone: "Asia/Kolkata"}, "00:10 0 8 * * *; 09:00 stop"); got != "02:30@02:30" {
			t.Errorf("got %q", got)
		}
	})
}

// play returns the ticks that fired, each as "tick@when it was stored".
func play(t *testing.T, trigger config.Trigger, script string) string {
	d := newDesk(t)
	var running []*Intake
	var replicas sync.WaitGroup
	var stops []func()
	for step := range strings.SplitSeq(script, "; ") {
		clock, action, _ := strings.Cut(step, " ")
		at, err := time.Parse(time.DateTime, "2000-01-01 "+clock+":01")
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Until(at))
		synctest.Wait()
		switch action {
		case "down":
			d.must(d.store.Close())
		case "up":
			d.store = d.open()
			d.agents = agent.New(d.snap.Catalog, d.store, nil)
			for _, replica := range running {
				replica.store = d.store
				replica.agents = d.agents
			}
		case "stop":
			for _, stop := range stops {
				stop()
			}
			replicas.Wait()
		default:
			trigger.Cron = action
			snap := *d.snap
			snap.Config = &config.Config{Triggers: map[string]config.Trigger{"report": trigger}}
			replica := New(&snap, d.store, d.agents, nil)
			running = append(running, replica)
			ctx, stop := context.WithCancel(t.Context())
			stops = append(stops, stop)
			replicas.Go(func() {
				if err := replica.RunCron(ctx); err != nil {
					t.Error(err)
				}
			})
		}
	}
	return fired(d)
}

func fired(d desk) string {
	page, err := d.store.List(d.Context(), store.Query{Oldest: true, Limit: 100})
	d.must(err)
	var ticks []string
	for _, listed := range page.Threads {
		events, err := d.store.Load(d.Context(), listed.ID)
		d.must(err)
		tick, err := time.Parse(time.RFC3339, events[0].Data.(*thread.Opened).Conversation.Topic)
		d.must(err)
		for _, e := range events[1:] {
			ticks = append(ticks, tick.Format("15:04@")+e.At.UTC().Format("15:04"))
		}
	}
	return strings.Join(ticks, " ")
}

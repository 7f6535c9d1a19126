package triggers

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/store"
)

// memory is a store that can live in a synctest bubble, whose clock starts at midnight UTC on 1 January 2000.
type memory struct {
	mu      sync.Mutex
	down    bool
	values  map[string][]byte
	entries []store.Entry
	fired   []string // "tick@when it was stored"
}

var errDown = errors.New("the store is down")

func (m *memory) Append(_ context.Context, entry store.Entry) (store.Appended, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.down {
		return store.Appended{}, errDown
	}
	if slices.ContainsFunc(m.entries, func(e store.Entry) bool { return e.Thread == entry.Thread && e.Key == entry.Key }) {
		return store.Appended{Duplicate: true}, nil
	}
	tick, err := time.Parse(time.RFC3339, entry.Open.Conversation.Topic)
	m.entries, m.fired = append(m.entries, entry), append(m.fired, tick.Format("15:04@")+time.Now().UTC().Format("15:04"))
	return store.Appended{}, err
}

func (m *memory) Update(_ context.Context, key string, _ time.Duration, change func([]byte) []byte) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.down {
		return nil, errDown
	}
	m.values[key] = change(m.values[key])
	return m.values[key], nil
}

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

// play returns the ticks that fired.
func play(t *testing.T, trigger config.Trigger, script string) string {
	m := &memory{values: map[string][]byte{}}
	var replicas sync.WaitGroup
	var stops []func()
	for step := range strings.SplitSeq(script, "; ") {
		clock, action, _ := strings.Cut(step, " ")
		at, err := time.Parse(time.DateTime, "2000-01-01 "+clock+":01")
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Until(at))
		switch action {
		case "down", "up":
			m.mu.Lock()
			m.down = action == "down"
			m.mu.Unlock()
		case "stop":
			for _, stop := range stops {
				stop()
			}
			replicas.Wait()
		default:
			trigger.Cron = action
			triggers, err := New(map[string]config.Trigger{"report": trigger}, m, m, slog.New(slog.DiscardHandler))
			if err != nil {
				t.Fatal(err)
			}
			ctx, stop := context.WithCancel(t.Context())
			stops = append(stops, stop)
			replicas.Go(func() { triggers.Run(ctx) })
		}
	}
	return strings.Join(m.fired, " ")
}

func TestNewRefuses(t *testing.T) {
	for want, trigger := range map[string]config.Trigger{
		"either cron or webhook": {},
		"never fires":            {Cron: "0 0 31 4 *"},
		"needs a token":          {Webhook: &config.Webhook{}},
	} {
		_, err := New(map[string]config.Trigger{"x": trigger}, nil, nil, nil)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "triggers.x: ") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

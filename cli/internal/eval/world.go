package eval

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/remote"
	"github.com/gateway/gateway/internal/server/builtin"
	"github.com/gateway/gateway/internal/server/snapshot"
	"github.com/gateway/gateway/internal/view"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

const (
	// lease is a trial's own, so that whatever is scheduled further ahead is known to be a timer.
	lease = 10 * time.Second
	// modelOutage rides out a rate limit without making a dead server cost a quarter of an hour.
	modelOutage = 30 * time.Second
)

// world is a gateway of one trial's own.
type world struct {
	*snapshot.Snapshot
	Store  *store.Store
	Agents *agent.Service

	c     *Case
	tools *cannedTools
	// origin is the conversation that the case's messages go to.
	origin thread.Opened
	close  func()
}

// stage returns the configuration for a case. It takes out whatever would make a trial depend on the time of day.
func stage(safe *config.Config, c *Case) *config.Config {
	cfg := *safe
	cfg.Store.Lease = config.Duration(lease)
	cfg.Limits.MessagesPerMinute = 0
	cfg.Limits.ModelOutage = min(cfg.Limits.ModelOutage, config.Duration(modelOutage))
	cfg.People = maps.Clone(cfg.People)
	cfg.Tools = maps.Clone(cfg.Tools)
	for key, person := range cfg.People {
		person.QuietHours = config.Hours{}
		cfg.People[key] = person
	}
	for name, tool := range cfg.Tools {
		if tool.Approval != nil {
			tool.Approval = new(*tool.Approval)
			tool.Approval.Ask = slices.Clone(tool.Approval.Ask)
			for i := range tool.Approval.Ask {
				tool.Approval.Ask[i].After = 0
			}
			cfg.Tools[name] = tool
		}
	}
	cfg.Channels = config.Channels{Custom: map[string]config.Routing{}}
	for _, name := range channelsOf(safe) {
		routing := safe.Channels.Routing(name)
		if c.Agent != "" {
			routing.Agent = c.Agent
			routing.Routes = nil
		}
		cfg.Channels.Custom[name] = routing
	}
	return &cfg
}

// channelsOf lists the configured channels. A configuration with no built-in one gets them all, as it does in the demo.
func channelsOf(cfg *config.Config) []string {
	names := builtin.Configured(cfg)
	if len(names) == 0 {
		names = builtin.Names()
	}
	return slices.Sorted(slices.Values(slices.AppendSeq(names, maps.Keys(cfg.Channels.Custom))))
}

func newWorld(ctx context.Context, safe evidence.Disarmed, c *Case, transport http.RoundTripper) (*world, error) {
	tools := &cannedTools{results: c.Tools, used: map[*Result]bool{}}
	safe.Config = stage(safe.Config, c)
	snap, err := safe.Build(abortable{ctx, transport}, tools.answer)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "gateway-eval-")
	if err != nil {
		return nil, err
	}
	threads, err := store.Open("file:"+filepath.Join(dir, "threads.db"), store.Options{Lease: lease, Logger: snap.Log})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	discard := func() { _ = errors.Join(threads.Close(), os.RemoveAll(dir)) }
	return &world{Snapshot: snap, Store: threads, Agents: agent.New(snap.Catalog, threads, nil), c: c, tools: tools, close: discard}, nil
}

// start sets agents to work. They find what is due at once, which they would not if it came just after their start.
func (w *world) start(ctx context.Context) (stop func()) {
	agents := agent.New(w.Catalog, w.Store, nil)
	for name := range w.Config.Channels.Custom {
		agents.Attach(name, mute(name))
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { agents.Run(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// settle lets the agents work until nothing more will happen without a person or a timer, and returns every thread.
func (w *world) settle(ctx context.Context) ([]evidence.Thread, error) {
	for {
		stop := w.start(ctx)
		w.awaitRest(ctx)
		// The schedule shows a near timer, such as a reminder in five seconds, and a lease alike. Stopping hands back
		// every lease, and leaves a thread with work to do due.
		stop()
		if rests, err := w.rests(ctx, true); rests || err != nil || ctx.Err() != nil {
			threads, readErr := w.threads(context.WithoutCancel(ctx)) // even if time ran out, to show how far it got
			return threads, cmp.Or(context.Cause(ctx), err, readErr)
		}
	}
}

// awaitRest returns once the agents seem to have finished. It is slow to assume a timer, since a stop repeats a model's call.
func (w *world) awaitRest(ctx context.Context) {
	for look := 1; remote.Pause(ctx, 5*time.Millisecond); look++ {
		if rests, err := w.rests(ctx, look%40 == 0); rests || err != nil {
			return
		}
	}
}

// rests reports whether no thread has work. With assumeTimers, a near time in the schedule counts as a timer unless a
// thread is running.
func (w *world) rests(ctx context.Context, assumeTimers bool) (bool, error) {
	due, err := w.Store.Due(ctx, 1)
	near := due.Next >= 0 && due.Next <= lease
	if err != nil || len(due.Threads) > 0 || near && !assumeTimers {
		return false, err
	}
	threads, err := w.threads(ctx)
	return !slices.ContainsFunc(threads, func(t evidence.Thread) bool {
		return awaitsModel(t) || near && t.Status == thread.StatusRunning
	}), err
}

func (w *world) threads(ctx context.Context) (threads []evidence.Thread, err error) {
	err = evidence.Walk(ctx, evidence.Stored{Store: w.Store}, nil, evidence.Filter{}, func(t evidence.Thread) error {
		threads = append(threads, t)
		return nil
	})
	slices.Reverse(threads)
	return threads, err
}

// awaitsModel reports whether a thread is sleeping through a model's outage.
func awaitsModel(t evidence.Thread) bool {
	return slices.ContainsFunc(t.Troubles, func(trouble view.Trouble) bool { return trouble.Kind == view.ModelFailing })
}

// abortable ends a model's calls with their trial, which a gateway that is stopping would wait for.
type abortable struct {
	trial context.Context
	next  http.RoundTripper
}

func (a abortable) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	context.AfterFunc(a.trial, cancel)
	return a.next.RoundTrip(request.WithContext(ctx))
}

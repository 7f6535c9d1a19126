package eval

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/evidence"
	"github.com/gateway/gateway/internal/host"
	"github.com/gateway/gateway/internal/people"
	"github.com/gateway/gateway/internal/scrub"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

const (
	// lease is also how far ahead a trial waits for a timer, since the store's schedule doesn't tell the two apart.
	lease = 10 * time.Second
	// modelOutage rides out a rate limit without making a dead server cost a quarter of an hour.
	modelOutage = 30 * time.Second
)

// world is a gateway of one trial's own.
type world struct {
	*host.Hosts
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
	cfg.People, cfg.Tools = maps.Clone(cfg.People), maps.Clone(cfg.Tools)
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
			routing.Agent, routing.Routes = c.Agent, nil
		}
		cfg.Channels.Custom[name] = routing
	}
	return &cfg
}

// channelsOf lists the configured channels. A configuration with none gets the built-in three, as it does in the demo.
func channelsOf(cfg *config.Config) []string {
	names := slices.Collect(maps.Keys(cfg.Channels.Custom))
	on := map[string]bool{
		thread.ChannelSlack: cfg.Channels.Slack != nil, thread.ChannelEmail: cfg.Channels.Email != nil, thread.ChannelSMS: cfg.Channels.SMS != nil,
	}
	for name := range on {
		if on[name] || !slices.Contains(slices.Collect(maps.Values(on)), true) {
			names = append(names, name)
		}
	}
	return slices.Sorted(slices.Values(names))
}

func newWorld(ctx context.Context, safe *config.Config, c *Case, transport http.RoundTripper) (_ *world, err error) {
	cfg, log := stage(safe, c), slog.New(slog.DiscardHandler)
	w := &world{c: c, tools: &cannedTools{results: c.Tools, used: map[*Result]bool{}}, Hosts: &host.Hosts{
		Config: cfg, People: people.New(cfg.People), Log: log, Tracer: untraced{}, Journal: &host.Journal{Log: log}, Health: &host.Health{},
	}}
	if w.Scrub, err = scrub.New(safe.Secrets(), nil); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "gateway-eval-")
	if err != nil {
		return nil, err
	}
	if w.Store, err = store.Open("file:"+filepath.Join(dir, "threads.db"), store.Options{Lease: lease, Logger: log}); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	w.close = func() {
		cancel()
		running.Wait()
		_, _ = w.Store.Close(), os.RemoveAll(dir)
	}
	options := agent.Options{Store: w.Store, Transport: abortable{ctx, transport}, Tools: w.tools.of(cfg)}
	if w.Agents, err = agent.New(cfg, options); err != nil {
		w.close()
		return nil, err
	}
	for name := range cfg.Channels.Custom {
		w.Agents.Attach(name, mute(name))
	}
	running.Go(func() { w.Agents.Run(ctx) })
	return w, nil
}

// settle waits until nothing more will happen without a person, and returns every thread.
func (w *world) settle(ctx context.Context) ([]evidence.Thread, error) {
	ticker := time.NewTicker(5 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			threads, _ := w.threads(context.WithoutCancel(ctx)) // to show how far it got
			return threads, context.Cause(ctx)
		}
		due, err := w.Store.Due(context.WithoutCancel(ctx), 1)
		if err != nil {
			return nil, err
		}
		if len(due.Threads) > 0 || due.Next >= 0 && due.Next <= lease {
			continue
		}
		if threads, err := w.threads(ctx); err != nil || !slices.ContainsFunc(threads, awaitsModel) {
			return threads, err
		}
	}
}

func (w *world) threads(ctx context.Context) (threads []evidence.Thread, err error) {
	for t, err := range evidence.All(ctx, evidence.Stored{Store: w.Store}, time.Time{}) {
		if err != nil {
			return nil, err
		}
		threads = append(threads, t)
	}
	slices.Reverse(threads)
	return threads, nil
}

// awaitsModel reports whether a thread is sleeping through a model's outage.
func awaitsModel(t evidence.Thread) bool {
	for _, e := range slices.Backward(t.Events) {
		switch e.Data.(type) {
		case *thread.ModelDeferred:
			return true
		case *thread.ModelResponse, *thread.RunEnded, *thread.Stopped, *thread.Paused:
			return false
		}
	}
	return false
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

type untraced struct{}

func (untraced) Inbound(context.Context, string, thread.ID) (string, func(error)) {
	return "", func(error) {}
}

// mute takes the place of the channel that it names, and sends nothing. What was said is in the thread.
type mute string

func (mute) Run(context.Context) error                        { return nil }
func (mute) Split(m thread.Message) ([]thread.Message, error) { return []thread.Message{m}, nil }

func (mute) Send(_ context.Context, out channels.Outbound) (string, error) {
	return cmp.Or(out.Replaces, rand.Text()), nil
}

func (m mute) Traits() channels.Traits {
	return channels.Traits{Buttons: m == thread.ChannelSlack, Topics: m == thread.ChannelEmail, Batch: m == thread.ChannelEmail}
}

func (m mute) Open(_ context.Context, address, topic string) (thread.Opened, error) {
	if !m.Traits().Topics {
		topic = ""
	}
	return thread.Opened{
		Conversation: thread.Conversation{Channel: string(m), Account: "eval", Peer: address, Topic: topic},
		Private:      m != thread.ChannelSlack || slackMember.MatchString(address),
	}, nil
}

// cannedTools answers every tool from a case.
type cannedTools struct {
	results map[string]Results

	mu         sync.Mutex
	used       map[*Result]bool
	unanswered []string
}

func (t *cannedTools) of(cfg *config.Config) (tools []agent.Tool) {
	for name := range cfg.Tools {
		tools = append(tools, agent.Tool{Name: name, Run: func(_ context.Context, call agent.Call) (string, error) {
			return t.answer(name, string(call.Arguments))
		}})
	}
	return tools
}

func (t *cannedTools) answer(tool, text string) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	arguments, _ := evidence.Decode(text)
	var chosen *Result
	for i := range t.results[tool] {
		if r := &t.results[tool][i]; r.Args.differences("", arguments) == nil && (chosen == nil || t.used[chosen]) {
			chosen = r
		}
	}
	switch t.used[chosen] = true; {
	case chosen == nil:
		t.unanswered = append(t.unanswered, fmt.Sprintf("unexpected call, for which the case has no result: %s %s", tool, evidence.Canonical(text)))
		return "", errors.New("the tool has no result for these arguments")
	case chosen.Error != "":
		return "", errors.New(chosen.Error)
	case chosen.script != nil:
		object, _ := arguments.(map[string]any)
		return chosen.script.Tool(tool, object)
	}
	return chosen.Result.Text(), nil
}

// surprises returns the calls that had no result since it was last asked.
func (t *cannedTools) surprises() (calls []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	calls, t.unanswered = slices.Compact(slices.Sorted(slices.Values(t.unanswered))), nil
	return calls
}

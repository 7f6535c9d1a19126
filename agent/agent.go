// Package agent works on threads: it folds each one that is due, and performs the effects that the reducer asks for.
//
// It is the gateway's own engine. Go programs use it through the root package.
package agent

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/gateway/gateway/agent/internal/model"
	"github.com/gateway/gateway/agent/internal/reducer"
	"github.com/gateway/gateway/agent/internal/tools"
	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/people"
	"github.com/gateway/gateway/internal/scrub"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

// Options are what a [Service] is built from, beside the configuration.
type Options struct {
	Store     *store.Store
	Logger    *slog.Logger
	Tools     []Tool
	Renderers map[string]Renderer
	// Transport carries the models' requests. It may be nil.
	Transport http.RoundTripper
	// Observer may be nil.
	Observer Observer
}

// Service runs the agents of one replica.
type Service struct {
	cfg      *config.Config
	store    *store.Store
	ledger   ledger
	log      *slog.Logger
	observer Observer
	scrub    *scrub.Scrubber
	people   *people.Directory
	models   *model.Client
	tools    *tools.Set
	agents   map[string]*profile
	adapters map[string]channels.Adapter
	channels map[string]reducer.Channel
	senders  gates

	crew crew
	// sooner asks the scheduler to look at the schedule before its next poll.
	sooner chan struct{}
}

// New checks the agents' prompts and tools. It does no I/O, and with no Store it does nothing else.
func New(cfg *config.Config, o Options) (*Service, error) {
	s := &Service{
		cfg: cfg, store: o.Store, ledger: direct{o.Store}, log: o.Logger, observer: o.Observer,
		people: people.New(cfg.People), models: model.New(cfg.Models, o.Transport),
		adapters: map[string]channels.Adapter{}, channels: map[string]reducer.Channel{},
		sooner: make(chan struct{}, 1),
	}
	if s.log == nil {
		s.log = slog.New(slog.DiscardHandler)
	}
	if s.observer == nil {
		s.observer = unobserved{}
	}
	var err error
	if s.scrub, err = scrub.New(cfg.Secrets(), cfg.Redact); err != nil {
		return nil, cfg.Errorf("redact", "%v", err)
	}
	if s.tools, err = tools.New(cfg, o.Tools, s.log); err != nil {
		return nil, err
	}
	if s.agents, err = s.profiles(o.Renderers); err != nil {
		return nil, err
	}
	return s, nil
}

// Attach adds the adapter of a channel. Every call must come before Run.
func (s *Service) Attach(channel string, adapter channels.Adapter) {
	s.adapters[channel], s.channels[channel] = adapter, adapter
}

const (
	// mcpPatience is how long work waits for MCP servers at the start, so that a stored call finds its tool.
	mcpPatience = 15 * time.Second
	// grace is how long a stop waits for running tools and sends.
	grace = 20 * time.Second
)

// Run works on threads until ctx ends. It then lets sends and tools finish, hands every lease back, and returns.
func (s *Service) Run(ctx context.Context) {
	toolsCtx, closeTools := context.WithCancel(context.WithoutCancel(ctx))
	var toolsDone sync.WaitGroup
	toolsDone.Go(func() { s.tools.Run(toolsCtx) })
	defer toolsDone.Wait()
	defer closeTools()

	patience, cancel := context.WithTimeout(ctx, mcpPatience)
	s.tools.Ready(patience)
	cancel()

	s.ledger.OnAppend(s.crew.nudge)
	s.crew.open(ctx)
	s.schedule(ctx)
	s.crew.close(grace)
}

// appendTimeout leaves time to refuse a webhook before its provider gives up.
const appendTimeout = 2500 * time.Millisecond

// Append stores an event and, unless another worker has the thread, starts on it at once.
func (s *Service) Append(ctx context.Context, entry store.Entry) (store.Appended, error) {
	// A caller that hangs up mustn't orphan the lease that the store may just have given us.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), appendTimeout)
	defer cancel()
	if entry.Claim = s.crew.reserve(entry.Thread); entry.Claim {
		defer s.crew.unreserve()
	}
	appended, err := s.ledger.Append(ctx, entry)
	if err != nil {
		return appended, err
	}
	if !appended.Duplicate {
		s.observer.Appended(entry.Thread, entry.Data)
		logEvents(ctx, s.log, entry.Thread, []thread.Event{{Seq: appended.Seq, Data: entry.Data}})
	}
	if appended.Lease != nil {
		s.start(appended.Lease)
		appended.Lease = nil
	}
	return appended, nil
}

// CheckArguments says why arguments don't fit a tool's schema.
func (s *Service) CheckArguments(tool string, arguments []byte) error {
	found := s.tools.Lookup(tool)
	if found == nil {
		return fmt.Errorf("there is no tool named %q", tool)
	}
	_, err := found.Schema.Check(string(arguments))
	return err
}

// Health has an entry for each MCP server, which is nil while it is connected.
func (s *Service) Health() map[string]error { return s.tools.Health() }

// Observer is told what a [Service] does, for metrics and traces. Its methods must not block.
type Observer interface {
	// Appended is called for an event that came from outside its thread.
	Appended(id thread.ID, data thread.Data)
	// Committed is called with a thread's loaded events, of which a worker has just stored those from index first on.
	Committed(id thread.ID, events []thread.Event, first int)
	// Effect is called as a "model", "tool" or "send" effect starts, with the name of its model, tool or channel and
	// the traceparent of the message that led to it. The function that it returns is called at the end.
	Effect(ctx context.Context, id thread.ID, kind, name, trace string) (context.Context, func(*thread.Usage, error))
	// Scheduled is called after each look at the schedule, with how overdue its oldest thread is.
	Scheduled(backlog time.Duration, leases int)
}

type unobserved struct{}

func (unobserved) Appended(thread.ID, thread.Data)          {}
func (unobserved) Committed(thread.ID, []thread.Event, int) {}
func (unobserved) Scheduled(time.Duration, int)             {}

func (unobserved) Effect(ctx context.Context, _ thread.ID, _, _, _ string) (context.Context, func(*thread.Usage, error)) {
	return ctx, func(*thread.Usage, error) {}
}

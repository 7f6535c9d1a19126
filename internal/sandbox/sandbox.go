// Package sandbox is a world for a gateway on loopback: Slack, Twilio, a mail provider, a model and tools, which the
// real adapters reach over their real protocols. The demo and the end-to-end tests share it.
//
//	box, err := sandbox.Start(sandbox.Options{Model: standin.Echo})
//	defer box.Close()
//	err = box.Gateway.Start(ctx) // or run `gateway serve --config` on box.Gateway.WriteConfig()
//	box.Twilio.Text(ctx, box.Config.People["rohit"].Phone, "hello")
package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox/fakemail"
	"github.com/gateway/gateway/internal/sandbox/fakeslack"
	"github.com/gateway/gateway/internal/sandbox/faketwilio"
	"github.com/gateway/gateway/internal/sandbox/standin"
)

// Options shape a sandbox. The zero value runs the built-in deploy bot, with its threads in a temporary file.
type Options struct {
	// File is the path of a configuration, or YAML is the text of one. It needs only agents: the sandbox supplies
	// ports, store, models, channels and ${TOOLS_URL}, and the built-in people if it has none. A channel keeps its
	// agent, routes and allow.
	File, YAML string
	// FS holds File, if that is embedded.
	FS fs.FS
	// Script is the text of a script, to be used in place of the demo.yaml beside the configuration.
	Script string
	// Overlay is YAML whose top-level sections, such as limits, replace both the file's and the sandbox's.
	Overlay string
	// StoreURL and Lease set the store.
	StoreURL string
	Lease    time.Duration
	// Model answers in place of the script.
	Model standin.Func
	// RealModel takes the stand-in's place in the configuration. KeepModels leaves the file's own, if it has any.
	RealModel  *config.Model
	KeepModels bool
	// KeepToolsURL leaves ${TOOLS_URL} to the environment, if that sets it.
	KeepToolsURL bool

	// Slack is always lenient, and gets the configuration's people as its users.
	Slack fakeslack.Options
}

// Sandbox is the running world.
type Sandbox struct {
	Slack  *fakeslack.Server
	Twilio *faketwilio.Server
	Mail   *fakemail.Server
	Model  *standin.Server
	Tools  *Tools
	// Script is the demo.yaml beside the configuration, or an empty one.
	Script *standin.Script
	// Gateway is the first replica. It isn't running until it is started.
	Gateway *Gateway
	// Config is that replica's. It may be changed before a start, and before a replica is added.
	Config *config.Config
	// Dir is a private temporary directory, which Close removes.
	Dir string

	closers []func()

	mu       sync.Mutex
	gateways []*Gateway
}

// UsageError is a fault in the user's configuration, script or options.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }
func (e UsageError) Unwrap() error { return e.Err }

// Start starts everything but the gateway.
func Start(o Options) (*Sandbox, error) {
	s := &Sandbox{}
	if err := s.start(o); err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Sandbox) start(o Options) (err error) {
	s.Dir, err = os.MkdirTemp("", "gateway-sandbox-")
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() { _ = os.RemoveAll(s.Dir) })
	file, err := s.source(o)
	if err != nil {
		return err
	}
	if o.Script != "" {
		s.Script, err = standin.ParseScript("the script", o.Script)
	} else {
		s.Script, err = standin.ReadScript(file.Beside("demo.yaml"))
	}
	if err != nil {
		return UsageError{err}
	}
	if err := s.startServers(o); err != nil {
		return err
	}
	s.Config, err = s.load(file, o)
	if err != nil {
		return UsageError{err}
	}
	for _, person := range s.Config.People {
		if person.Slack != "" {
			s.Slack.AddUsers(fakeslack.User{ID: person.Slack, Name: person.Name, Timezone: person.Timezone})
		}
	}
	s.Gateway = s.add(s.Config)
	return nil
}

func (s *Sandbox) startServers(o Options) (err error) {
	o.Slack.Lenient = true
	s.Slack, err = fakeslack.Start(o.Slack)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.Slack.Close)
	s.Twilio, err = faketwilio.Start(faketwilio.Options{})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.Twilio.Close)
	s.Mail, err = fakemail.Start(fakemail.Options{})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() { _ = s.Mail.Close() })
	if o.Model == nil {
		o.Model = s.Script.Respond
	}
	s.Model, err = standin.Start(o.Model)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.Model.Close)
	s.Tools, err = startTools(s.Script)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.Tools.http.Close)
	return nil
}

// Close stops the gateways that run in this process, and then their world. It returns what made any of them fail.
func (s *Sandbox) Close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.gateways {
		err = errors.Join(err, g.Stop())
	}
	for _, stop := range slices.Backward(s.closers) {
		stop()
	}
	s.closers = nil
	return err
}

// OnChange calls changed whenever what people see on any channel changes, until stop is called. It must not block.
func (s *Sandbox) OnChange(changed func()) (stop func()) {
	slack := s.Slack.OnChange(changed)
	sms := s.Twilio.Watch(func(faketwilio.Message) { changed() })
	mail := s.Mail.Watch(func(fakemail.Mail) { changed() })
	return func() { slack(); sms(); mail() }
}

// Changes is OnChange as a channel, on which signals don't pile up.
func (s *Sandbox) Changes() (changed <-chan struct{}, stop func()) {
	signals := make(chan struct{}, 1)
	return signals, s.OnChange(func() {
		select {
		case signals <- struct{}{}:
		default:
		}
	})
}

// Package triggers starts the runs that no person starts: cron ticks and webhooks.
//
// Each firing is a thread of its own, named after the tick or the delivery. Any number of replicas may therefore fire
// the same one: the store keeps the first, and there is no leader to elect.
package triggers

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/schedule"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

// storeTimeout keeps a store that hangs from holding up a caller or the next tick.
const storeTimeout = 10 * time.Second

// Appender is the part of the store that starts threads.
type Appender interface {
	Append(ctx context.Context, entry store.Entry) (store.Appended, error)
}

// Values is keyed storage that replicas share.
type Values interface {
	// Update replaces a value atomically, and returns what it holds afterwards. A ttl of zero means for ever.
	Update(ctx context.Context, key string, ttl time.Duration, change func(old []byte) []byte) ([]byte, error)
}

// Triggers fires the configured triggers.
type Triggers struct {
	cfg       map[string]config.Trigger
	schedules map[string]*schedule.Schedule
	to        Appender
	values    Values
	log       *slog.Logger
}

// New checks the triggers. It does no I/O.
func New(cfg map[string]config.Trigger, to Appender, values Values, log *slog.Logger) (*Triggers, error) {
	t := &Triggers{cfg: cfg, schedules: map[string]*schedule.Schedule{}, to: to, values: values, log: log}
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(cfg)) {
		var err error
		switch trigger := cfg[name]; {
		case (trigger.Cron == "") == (trigger.Webhook == nil):
			err = errors.New("needs either cron or webhook")
		case trigger.Cron != "":
			t.schedules[name], err = schedule.Parse(trigger.Cron, trigger.Timezone)
		case trigger.Webhook.Token == "" && trigger.Webhook.HMACSecret == "":
			err = errors.New("its webhook needs a token or an hmac_secret")
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("triggers.%s: %w", name, err))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return t, nil
}

// fire starts the thread of one firing, unless it is already there.
func (t *Triggers) fire(ctx context.Context, name, source, topic, body string) (thread.ID, error) {
	trigger := t.cfg[name]
	opened := &thread.Opened{
		Conversation: thread.Conversation{Channel: thread.ChannelTrigger, Peer: name, Topic: topic},
		Agent:        trigger.Agent,
	}
	if trigger.Contact != nil {
		opened.Home = &thread.Home{To: trigger.Contact.To, Via: trigger.Contact.Via}
	}
	id := opened.Conversation.ID()
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	appended, err := t.to.Append(ctx, store.Entry{Thread: id, Open: opened, Key: "trigger", Data: &thread.Trigger{
		Name: name, Source: source, Text: trigger.Message, Body: body, Timezone: trigger.Timezone,
		Requesters: []thread.Sender{{Channel: thread.ChannelTrigger, Address: name}},
	}})
	if err == nil && !appended.Duplicate {
		t.log.Info("a trigger fired", "trigger", name, "source", source, "thread", id)
	}
	return id, err
}

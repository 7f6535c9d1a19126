// Package intake is the gateway as an adapter sees it: it admits what comes in, and stores it.
package intake

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/internal/server/snapshot"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

// Tracer starts the trace of an inbound message.
type Tracer interface {
	// Inbound returns the traceparent to store with the message, or "" if nothing is traced, and a function to call at the end.
	Inbound(ctx context.Context, channel string, id thread.ID) (string, func(error))
}

// Hosts is what the hosts of all channels share.
type Hosts struct {
	*snapshot.Snapshot
	Store   *store.Store
	Agents  *agent.Service
	Tracer  Tracer
	Journal *Journal
	Health  *Health
}

// For returns the host of one channel.
func (h *Hosts) For(channel string) channels.Host {
	return &host{h, channel, h.Config.Channels.Routing(channel).Allow, h.Log.With("channel", channel)}
}

type host struct {
	shared  *Hosts
	channel string
	allow   []string
	log     *slog.Logger
}

func (h *host) Logger() *slog.Logger    { return h.log }
func (h *host) Values() channels.Values { return values{h.shared.Store, h.channel + ":"} }

func (h *host) Health(part string, problem error) {
	var text string
	if problem != nil {
		text = h.shared.Secrets.Hide(problem.Error())
	}
	h.shared.Health.set(h.channel, part, text, h.log)
}

func (h *host) Ignore(_ context.Context, from, reason string) {
	h.shared.Journal.add(Refusal{At: time.Now().UTC(), Channel: h.channel, From: from, Reason: h.shared.Secrets.Hide(reason)})
}

func (h *host) CheckArguments(tool string, arguments json.RawMessage) error {
	return h.shared.Agents.CheckArguments(tool, arguments)
}

func (h *host) identify(sender thread.Sender) thread.Sender {
	sender.Channel = h.channel
	return h.shared.People.Identify(sender)
}

func (h *host) Admits(sender thread.Sender) bool {
	return h.shared.People.Matches(h.allow, h.identify(sender))
}

func (h *host) Deliver(ctx context.Context, in channels.Inbound) (err error) {
	message := h.normalise(in.Message)
	entry := store.Entry{Thread: in.Thread, Key: in.Key, Data: &message}
	if in.Thread == "" {
		opened := thread.Opened{Conversation: in.Opened.Conversation, Private: in.Opened.Private}
		opened.Conversation.Channel = h.channel
		entry.Thread = opened.Conversation.ID()
		if !in.Joined && !message.Guest {
			entry.Open = &opened
		}
	}
	refuse := func(reason string) error {
		h.Ignore(ctx, message.From.Address, reason)
		return &channels.Refusal{Reason: reason}
	}
	var finish func(error)
	message.Trace, finish = h.shared.Tracer.Inbound(ctx, h.channel, entry.Thread)
	defer func() { finish(err) }()

	// Talk in threads that aren't ours mustn't use up its sender's rate.
	if entry.Open == nil {
		_, err = h.shared.Store.Events(ctx, entry.Thread, 0, 1)
	}
	if err == nil {
		err = h.pace(ctx, &message, in.Key)
	}
	if err == nil {
		err = h.keepFiles(ctx, entry.Thread, in, &message)
	}
	if err == nil {
		_, err = h.shared.Agents.Append(ctx, entry)
	}
	switch missing := errors.Is(err, store.ErrNotFound); {
	case errors.Is(err, errTooFast):
		return refuse(err.Error())
	case missing && in.Joined:
		return channels.ErrNotJoined
	case missing && in.Thread != "":
		return refuse("the thread of the message that it answers is gone")
	case missing && message.From.Unverified:
		return refuse("the sender's address is not verified, and channels." + h.channel + ".allow doesn't list anyone")
	case missing:
		return refuse("the sender is not in channels." + h.channel + ".allow")
	case err != nil:
		return fmt.Errorf("store the message: %w", err)
	}
	return nil
}

var commands = map[string]thread.Command{"new": thread.CommandNew, "cancel": thread.CommandCancel}

func (h *host) normalise(m thread.HumanMessage) thread.HumanMessage {
	m.Channel, m.From, m.NotBefore = h.channel, h.identify(m.From), time.Time{}
	m.Guest = !h.shared.People.Matches(h.allow, m.From)
	m.Text, m.Original = h.shared.Secrets.Hide(m.Text), h.shared.Secrets.Hide(m.Original)
	m.Attachments = append([]thread.Attachment{}, m.Attachments...)

	typed := strings.TrimSpace(m.Text)
	if h.channel == thread.ChannelEmail {
		typed, _, _ = strings.Cut(typed, "\n") // a signature may follow
	}
	if m.Press == nil && len(typed) > 1 && (typed[0] == '/' || typed[0] == '!') {
		m.Command = cmp.Or(m.Command, commands[strings.ToLower(strings.Trim(typed[1:], " \t\r."))])
	}
	return m
}

// keepFiles names each attachment's stored copy, and stores those that came with the message.
func (h *host) keepFiles(ctx context.Context, id thread.ID, in channels.Inbound, m *thread.HumanMessage) error {
	if m.Guest {
		return nil
	}
	for i := range m.Attachments {
		m.Attachments[i].Key = fmt.Sprintf("file:%s:%.12x:%d", id, sha256.Sum256([]byte(in.Key)), i)
		if i < len(in.Files) && len(in.Files[i]) > 0 {
			if _, err := h.shared.Store.Pin(ctx, m.Attachments[i].Key, in.Files[i], id); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *host) Queued(ctx context.Context, id thread.Ref) (thread.Message, error) {
	events, err := h.shared.Store.Events(ctx, id.Thread, id.Seq-1, 1)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return thread.Message{}, err
	}
	if i := slices.IndexFunc(events, func(e thread.Event) bool { return e.Seq == id.Seq }); i >= 0 {
		if queued, ok := events[i].Data.(*thread.MessageQueued); ok {
			return queued.Message, nil
		}
	}
	return thread.Message{}, channels.ErrNotFound
}

func (h *host) Report(ctx context.Context, r channels.Receipt) error {
	entry := store.Entry{Thread: r.ID.Thread, Key: fmt.Sprintf("receipt:%d:%d", r.ID.Seq, r.Status)}
	_, err := h.Queued(ctx, r.ID)
	if err == nil {
		entry.Data, err = h.receipt(ctx, r)
	}
	if err == nil && entry.Data != nil {
		_, err = h.shared.Agents.Append(ctx, entry)
	}
	if errors.Is(err, channels.ErrNotFound) || errors.Is(err, store.ErrNotFound) {
		const reason = "a receipt names a message that we don't have"
		h.Ignore(ctx, "", reason)
		return &channels.Refusal{Reason: reason}
	}
	return err
}

// receipt returns the event for a receipt, or nil if it tells nothing new.
func (h *host) receipt(ctx context.Context, r channels.Receipt) (thread.Data, error) {
	switch r.Status {
	case channels.Failed:
		return &thread.MessageFailed{Message: r.ID.Seq, Reason: h.shared.Secrets.Hide(r.Reason), OptedOut: r.OptedOut}, nil
	case channels.Delivered:
		return &thread.MessageDelivered{Message: r.ID.Seq, ProviderID: r.ProviderID}, nil
	}
	events, err := h.shared.Store.Load(ctx, r.ID.Thread)
	if err != nil || !h.shared.Agents.View(r.ID.Thread, events).Unsent(r.ID.Seq) {
		return nil, err
	}
	return &thread.MessageSent{Message: r.ID.Seq, ProviderID: r.ProviderID}, nil
}

// values keeps one channel's keys apart from everyone else's.
type values struct {
	store  *store.Store
	prefix string
}

func (v values) Get(ctx context.Context, key string) ([]byte, error) {
	return v.store.Get(ctx, v.prefix+key)
}

func (v values) Update(ctx context.Context, key string, ttl time.Duration, change func([]byte) []byte) ([]byte, error) {
	return v.store.Update(ctx, v.prefix+key, ttl, change)
}

func (v values) Pin(ctx context.Context, key string, value []byte, owner thread.ID) ([]byte, error) {
	return v.store.Pin(ctx, v.prefix+key, value, owner)
}

func (v values) Pinned(ctx context.Context, key string) ([]byte, error) {
	return v.store.Pinned(ctx, v.prefix+key)
}

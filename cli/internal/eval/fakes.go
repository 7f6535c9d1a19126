package eval

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/server/builtin"
	"github.com/gateway/gateway/thread"
)

// mute takes the place of the channel that it names, and sends nothing. What was said is in the thread.
type mute string

func (mute) Run(context.Context) error                        { return nil }
func (mute) Split(m thread.Message) ([]thread.Message, error) { return []thread.Message{m}, nil }

func (mute) Send(_ context.Context, out channels.Outbound) (string, error) {
	return cmp.Or(out.Replaces, rand.Text()), nil
}

func (m mute) Traits() channels.Traits { return builtin.Traits(string(m)) }

func (m mute) Open(_ context.Context, address, topic string) (thread.Opened, error) {
	if !m.Traits().Topics {
		topic = ""
	}
	return thread.Opened{
		Conversation: thread.Conversation{Channel: string(m), Account: "eval", Peer: address, Topic: topic},
		Private:      !m.Traits().Rooms || config.SectionOf(string(m)).IsAddress(address),
	}, nil
}

// cannedTools answers every tool from a case.
type cannedTools struct {
	results map[string]Results

	mu         sync.Mutex
	used       map[*Result]bool
	unanswered []string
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
	t.used[chosen] = true
	switch {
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
func (t *cannedTools) surprises() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	calls := slices.Compact(slices.Sorted(slices.Values(t.unanswered)))
	t.unanswered = nil
	return calls
}

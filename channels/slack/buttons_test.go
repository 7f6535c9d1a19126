package slack

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/sandbox/fakeslack"
	"github.com/gateway/gateway/thread"
)

func deploy(arguments string) thread.Message {
	return thread.Message{Card: &thread.Card{Tool: "deploy", Arguments: json.RawMessage(arguments), Requester: "Priya", Expires: time.Unix(2e9, 0)}}
}

func (w *world) wantPress(total int, text string, want thread.Press) {
	w.Helper()
	if got := w.last(total).Message; got.Text != text || got.From.Address != sam || !reflect.DeepEqual(got.Press, &want) {
		w.Errorf("got %+v with %+v, want %q with %+v", got, got.Press, text, want)
	}
}

// rewrite replaces a message as the loop does, and returns it as it then is.
func (w *world) rewrite(to thread.Conversation, old fakeslack.Message, message thread.Message) fakeslack.Message {
	w.Helper()
	parts, err := w.adapter.Split(message)
	w.must(err)
	out := w.host.Queue(to, parts[len(parts)-1])
	out.Replaces = providerID(old.Channel, old.TS)
	_, err = w.adapter.Send(w.Context(), out)
	w.must(err)
	now, _ := w.slack.Message(old.TS)
	return now
}

func TestCardIsDecidedAndSettled(t *testing.T) {
	overBothTransports(t, func(w *world) {
		to, request := w.mentioned(), deploy(`{"tag":"v1.2.3"}`)
		out, card := w.send(to, request)
		for i, action := range []thread.Action{thread.ActionApprove, thread.ActionDeny, thread.ActionDeny} {
			w.must(w.slack.Click(w.Context(), sam, card.TS, strings.ToUpper(string(action[:1]))+string(action[1:])))
			w.wantPress(i+2, "", thread.Press{Message: out.ID.Seq, Action: action})
		}

		w.must(w.slack.Click(w.Context(), sam, card.TS, "Deny with reason…"))
		w.last(4)
		_, err := w.slack.Submit(w.Context(), sam, "not on a Friday")
		w.must(err)
		w.wantPress(5, "not on a Friday", thread.Press{Message: out.ID.Seq, Action: thread.ActionDeny})

		request.Card.Outcome = "Denied by Sam: <!channel> @here"
		settled := w.rewrite(to, card, request)
		if len(settled.Buttons)+len(settled.Notifies) > 0 || !strings.Contains(settled.Shown, request.Card.Outcome) || !strings.Contains(settled.Shown, "v1.2.3") {
			w.Errorf("the settled card is %+v", settled)
		}
	})
}

func TestEditingArguments(t *testing.T) {
	overBothTransports(t, func(w *world) {
		w.host.SetCheckArguments(func(tool string, arguments json.RawMessage) error {
			if tool != "deploy" || !strings.Contains(string(arguments), `"tag"`) {
				return errors.New("tag is required")
			}
			return nil
		})
		out, card := w.send(w.mentioned(), deploy(`{"tag":"a\u003cb","n":9007199254740992}`))
		submit := func(values ...string) string {
			objection, err := w.slack.Submit(w.Context(), sam, values...)
			w.must(err)
			return objection
		}

		w.must(w.slack.Click(w.Context(), sam, card.TS, "Edit…"))
		if modal, _ := w.slack.Modal(sam); !strings.Contains(modal.Inputs[0].Value, `"tag": "a<b"`) {
			w.Errorf("the modal is %+v", modal)
		}
		submit()
		w.wantPress(2, "", thread.Press{Message: out.ID.Seq, Action: thread.ActionApprove})

		w.must(w.slack.Click(w.Context(), sam, card.TS, "Edit…"))
		for typed, want := range map[string]string{`{"tag":`: "valid JSON", `{“tag”:1}`: "curly", `["tag"]`: "object", `{}`: "tag is required"} {
			if objection := submit(typed); !strings.Contains(objection, want) {
				w.Errorf("%s met %q, want %q", typed, objection, want)
			}
		}
		submit(`{"tag": "a<b", "n": 9007199254740993}`)
		w.wantPress(3, "", thread.Press{Message: out.ID.Seq, Action: thread.ActionApprove, Arguments: []byte(`{"tag":"a<b","n":9007199254740993}`)})
	})
}

func TestCardShowsWhatIsHidden(t *testing.T) {
	w := start(t)
	_, card := w.send(w.mentioned(), deploy("{\"path\":\"a\u202eb\u200bc\U000e0041\\n```<@U1> é世\"}"))
	if want := `"a\u202eb\u200bc\udb40\udc41\n` + "``" + `\u0060<@U1> é世"`; !strings.Contains(card.Shown, want) || len(card.Notifies) > 0 {
		t.Errorf("the card shows %s and notifies %v, want %s", card.Shown, card.Notifies, want)
	}
}

func TestLongCard(t *testing.T) {
	w := start(t)
	request := deploy(`{"script":"` + strings.Repeat("§", 4000) + `"}`)
	out, last := w.send(w.mentioned(), request)
	shown := 0
	for _, m := range w.slack.Snapshot().Messages {
		if shown += strings.Count(m.Shown, "§"); len(m.Buttons) > 0 && m.TS != last.TS {
			t.Error("there are buttons before the end of the arguments")
		}
	}
	if shown != 4000 || !strings.Contains(last.Shown, "part 3 of 3") || len(last.Buttons) != 3 || !reflect.DeepEqual(out.Card, request.Card) {
		t.Errorf("%d characters are shown, and the last part is %+v", shown, last)
	}
	for _, arguments := range []string{`{"a":"` + strings.Repeat("x", maxCardParts*maxText) + `"}`, `{"a":`} {
		if parts, err := w.adapter.Split(deploy(arguments)); err == nil {
			t.Errorf("%.20s… became %d parts", arguments, len(parts))
		}
	}
}

func TestChoices(t *testing.T) {
	w := start(t)
	to := w.mentioned()
	out, asked := w.send(to, thread.Message{Text: "Which?", Choices: []string{"R&D", "Sales"}})
	w.must(w.slack.Click(t.Context(), sam, asked.TS, "R&D"))
	w.wantPress(2, "R&D", thread.Press{Message: out.ID.Seq, Action: thread.ActionChoose})
	if now := w.rewrite(to, asked, thread.Message{Text: "Which? **R&D**"}); len(now.Buttons) > 0 || now.Shown != "Which? *R&D*" {
		t.Errorf("the answered question is %+v", now)
	}

	many := make([]string, 30)
	for i := range many {
		many[i] = fmt.Sprint(strings.Repeat("long ", 30), i)
	}
	out, asked = w.send(to, thread.Message{Choices: many})
	w.must(w.slack.Click(t.Context(), sam, asked.TS, asked.Buttons[29].Label))
	w.wantPress(3, many[29], thread.Press{Message: out.ID.Seq, Action: thread.ActionChoose, Choice: 29})
	if !strings.HasPrefix(asked.Buttons[29].Label, "30. long") || !strings.Contains(asked.Shown, "30. "+many[29]) {
		t.Errorf("choices too long for buttons became %+v", asked)
	}
}

func TestClickThatIsNotStored(t *testing.T) {
	w := start(t)
	out, card := w.send(w.mentioned(), deploy(`{}`))
	w.host.SetDown(true)
	for _, label := range []string{"Approve", "Edit…"} {
		if err := w.slack.Click(t.Context(), sam, card.TS, label); err == nil {
			t.Errorf("%s was acknowledged with the store down", label)
		}
	}
	w.host.SetDown(false)

	out.ID.Thread = conversation("C0GONE", "").ID()
	id, err := w.adapter.Send(t.Context(), out)
	w.must(err)
	for _, label := range []string{"Approve", "Edit…"} {
		w.must(w.slack.Click(t.Context(), sam, strings.TrimPrefix(id, general+":"), label))
		all := w.slack.Snapshot().Messages
		if told := all[len(all)-1]; told.OnlyFor != sam || !strings.Contains(told.Shown, "no longer exists") {
			t.Errorf("%s on a card whose thread is gone was answered with %+v", label, told)
		}
	}
	w.last(1)
}

// After an erasure, a message on screen has the reference of whatever its thread queues next under that seq.
func TestButtonsOfAnErasedThread(t *testing.T) {
	later := deploy(`{}`)
	later.Card.Expires = later.Card.Expires.Add(time.Second)
	question := thread.Message{Text: "Lunch?", Choices: []string{"Yes", "No"}}
	for name, c := range map[string]struct {
		old, now thread.Message
		label    string
	}{
		"another question":       {question, thread.Message{Text: "Delete it?", Choices: question.Choices}, "Yes"},
		"other choices":          {question, thread.Message{Text: question.Text, Choices: []string{"No", "Yes"}}, "Yes"},
		"a card for a question":  {question, later, "Yes"},
		"a question for a card":  {deploy(`{}`), question, "Approve"},
		"another card":           {deploy(`{}`), later, "Approve"},
		"nothing to be answered": {question, thread.Message{Text: "Hello"}, "Yes"},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			out, _ := w.send(w.mentioned(), c.now)
			out.Message = c.old
			id, err := w.adapter.Send(t.Context(), out)
			w.must(err)
			w.must(w.slack.Click(t.Context(), sam, strings.TrimPrefix(id, general+":"), c.label))
			all := w.slack.Snapshot().Messages
			if told := all[len(all)-1]; told.OnlyFor != sam || told.Shown != requestGone {
				t.Errorf("the click was answered with %+v", told)
			}
			w.last(1)
		})
	}
}

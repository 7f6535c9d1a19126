package intake

import (
	"context"

	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

// fire starts the thread of one firing of a trigger, unless it is already there.
//
// The thread is named after the tick or the delivery. Any number of replicas may therefore fire the same one: the store keeps
// the first, and there is no leader to elect.
func (in *Intake) fire(ctx context.Context, name, source, topic, body string) (thread.ID, error) {
	trigger := in.snap.Config.Triggers[name]
	opened := &thread.Opened{
		Conversation: thread.Conversation{Channel: thread.ChannelTrigger, Peer: name, Topic: topic},
		Agent:        trigger.Agent,
	}
	if trigger.Contact != nil {
		opened.Home = &thread.Home{To: trigger.Contact.To, Via: trigger.Contact.Via}
	}
	stored, err := in.append(ctx, store.Entry{Thread: opened.Conversation.ID(), Open: opened, Key: "trigger", Data: &thread.Trigger{
		Name: name, Source: source, Text: trigger.Message, Body: in.hide(body), Timezone: trigger.Timezone,
		Requesters: []thread.Sender{{Channel: thread.ChannelTrigger, Address: name}},
	}})
	if err == nil && !stored.Duplicate {
		in.snap.Log.Info("a trigger fired", "trigger", name, "source", source, "thread", stored.ID)
	}
	return stored.ID, err
}

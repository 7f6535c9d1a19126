package erase

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

const (
	withdrawn = "This request is withdrawn."
	deleted   = "the conversation was deleted by an operator"
)

// release tells a thread that stays what the doomed ones no longer can. Otherwise a card would stay open for ever, and a
// question would swallow its reader's next message.
func (p *Plan) release(ctx context.Context, id thread.ID) error {
	events, err := p.store.Load(ctx, id)
	if err != nil {
		return err
	}
	ends := p.looseEnds(id, events)
	for _, seq := range slices.Sorted(maps.Keys(ends)) {
		if _, err := p.store.Append(ctx, store.Entry{Thread: id, Key: fmt.Sprint("erase:", seq), Data: ends[seq]}); err != nil {
			return err
		}
	}
	return nil
}

// looseEnds returns the event that ends each open dealing with a doomed thread, by the seq at which that began.
func (p *Plan) looseEnds(id thread.ID, events []thread.Event) map[int64]thread.Data {
	ends := map[int64]thread.Data{}
	shown := map[thread.Ref]int64{}              // others' requests that this thread shows
	sent := map[int64]*thread.ContactRequested{} // its own
	ofCall := map[string][]int64{}
	endCall := func(call string) {
		for _, seq := range ofCall[call] {
			delete(ends, seq)
		}
	}
	for _, e := range events {
		switch data := e.Data.(type) {
		case *thread.ContactRequested:
			if p.doomed[data.ID.Thread] && awaitsAnswer(data) {
				shown[data.ID], ends[e.Seq] = e.Seq, &thread.ContactNoted{Contact: data.ID, Text: withdrawn, Closed: true}
			}
		case *thread.ContactNoted:
			if data.Closed {
				delete(ends, shown[data.Contact])
			}
		case *thread.ForwardQueued:
			if request, ok := data.Event.Data.(*thread.ContactRequested); ok {
				sent[e.Seq] = request
			}
		case *thread.Forwarded:
			if request := sent[data.Forward]; request != nil && p.doomed[data.To] {
				end := &thread.ContactAnswered{Contact: request.ID, Outcome: thread.OutcomeFailed, Text: deleted}
				if ends[data.Forward] = end; awaitsAnswer(request) {
					end.Outcome = thread.OutcomeSkipped // after a failure, the person would be asked again on their next channel
					ofCall[request.Call] = append(ofCall[request.Call], data.Forward)
				}
			}
		case *thread.ContactAnswered:
			// The answer can be stored before the note that the request was forwarded, so the request is forgotten too.
			if request := sent[data.Contact.Seq]; request != nil && data.Contact.Thread == id && (data.Outcome != thread.OutcomeSent || !awaitsAnswer(request)) {
				delete(sent, data.Contact.Seq)
				delete(ends, data.Contact.Seq)
			}
		case *thread.ToolStarted:
			if endCall(data.Call); p.doomed[data.Child] {
				ofCall[data.Call], ends[e.Seq] = []int64{e.Seq}, &thread.Error{Call: data.Call, Tool: data.Tool, Message: deleted}
			}
		case *thread.ToolResult:
			endCall(data.Call)
		case *thread.Error:
			endCall(data.Call)
		}
	}
	return ends
}

func awaitsAnswer(r *thread.ContactRequested) bool { return r.Question || r.Message.Card != nil }

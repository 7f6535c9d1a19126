package agent

import (
	"context"
	"sync"
	"time"

	"github.com/gateway/gateway/channels"
)

// indicateAfter spares quick turns the two calls that showing and clearing an indicator cost.
const indicateAfter = time.Second

// indicator shows people that the agent is working.
type indicator struct {
	stop  func()
	shown sync.WaitGroup
}

func (w *worker) indicate(ctx context.Context, now time.Time) {
	conversation := w.state.Opened.Conversation
	in := &w.indicator
	adapter, ok := w.adapters[conversation.Channel].(channels.Indicator)
	switch {
	case !ok:
	case !w.state.Working(now):
		in.clear()
	case in.stop == nil:
		ctx, cancel := context.WithCancel(ctx)
		route := w.state.Latest().Route
		in.shown.Add(1)
		timer := time.AfterFunc(indicateAfter, func() {
			defer in.shown.Done()
			adapter.Working(ctx, conversation, route)
		})
		in.stop = func() {
			cancel()
			if timer.Stop() {
				in.shown.Done()
			}
		}
	}
}

func (in *indicator) clear() {
	if in.stop != nil {
		in.stop()
		in.stop = nil
	}
}

// wait clears the indicator, and returns once the provider has been told.
func (in *indicator) wait() {
	in.clear()
	in.shown.Wait()
}

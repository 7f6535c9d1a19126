package intake

import (
	"context"
	"crypto/rand"
	"errors"
	"testing"

	"github.com/gateway/gateway/thread"
)

// tracing starts a new trace for every delivery.
type tracing struct{ unobserved }

func (tracing) Inbound(context.Context, string, thread.ID) (string, func(error)) {
	return rand.Text(), func(error) {}
}

func TestARepeatIsKnownByItsContentAndNotItsTrace(t *testing.T) {
	d := newDesk(t)
	d.observer = tracing{}
	first, err := d.Launch(t.Context(), "key", "main", "hi")
	d.must(err)
	events, err := d.store.Load(t.Context(), first.ID)
	d.must(err)
	if events[1].Data.(*thread.HumanMessage).Trace == "" {
		t.Error("the message has no trace")
	}

	if again, err := d.Launch(t.Context(), "key", "main", "hi"); err != nil || again != (Stored{first.ID, first.Seq, true}) {
		t.Errorf("the repeat of %+v got %+v, %v", first, again, err)
	}
	for _, other := range [][2]string{{"main", "bye"}, {"other", "hi"}} {
		if _, err := d.Launch(t.Context(), "key", other[0], other[1]); !errors.Is(err, ErrKeyReused) {
			t.Errorf("%v got %v", other, err)
		}
	}
}

package slack

import (
	"math/rand/v2"
	"time"

	"github.com/gateway/gateway/internal/remote"
)

// timing holds the adapter's waits. Those before an acknowledgement must fit in the three seconds that Slack allows.
type timing struct {
	identity time.Duration // for auth.test, on a first start
	lookup   time.Duration // for a round of names, or a thread's history
	redial   time.Duration // the first pause after a failure
	ping     time.Duration // between pings; three unanswered ones end a socket
	renew    time.Duration // between renewals of an indicator, and sweeps for abandoned ones
}

var defaultTiming = timing{
	identity: 2 * time.Second,
	lookup:   800 * time.Millisecond,
	redial:   500 * time.Millisecond,
	ping:     10 * time.Second,
	renew:    time.Minute,
}

// backoff returns the pause after a run of failures: doubling to 64 times the first, and never under what Slack asked for.
func (t timing) backoff(failures int, asked time.Duration) time.Duration {
	pause := remote.Backoff{First: t.redial, Longest: 64 * t.redial}.After(failures)
	return max(asked, pause/2+rand.N(pause/2))
}

//go:build unix

package load

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// errand is one message from a person, and what the tools saw of it.
type errand struct {
	id, kind, from string
	// place counts the person's messages, from 1.
	place int
	// unacknowledged marks a text whose webhook failed, so that only Twilio's log had it.
	unacknowledged bool
	// deny is what the approver will say, and approved is set just before they say yes.
	deny, approved bool
	// keys has the Idempotency-Key of each run of its tool.
	keys       []string
	unapproved bool
	ending     string
}

// due names something that a person is to be told.
type due struct{ to, what string }

type span struct{ from, until time.Time }

// tally sets what the providers and the tools saw against what people asked for. It never looks into the store.
type tally struct {
	mu      sync.Mutex
	errands map[string]*errand
	wanted  map[due]int
	seen    map[due][]time.Time
	// order has each person's errands, as the agent first said that it got them.
	order    map[string][]*errand
	freezes  []span
	sameID   int
	sent     int
	lastNews time.Time
}

func newTally() *tally {
	return &tally{errands: map[string]*errand{}, wanted: map[due]int{}, seen: map[due][]time.Time{}, order: map[string][]*errand{}}
}

func (t *tally) locked(do func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	do()
}

// see notes that something was said, and reports whether that is news. The caller holds the mutex.
func (t *tally) see(to, what string) bool {
	d := due{to, what}
	t.lastNews = time.Now()
	t.seen[d] = append(t.seen[d], t.lastNews)
	return len(t.seen[d]) == 1
}

func (t *tally) complete() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for d, n := range t.wanted {
		if len(t.seen[d]) < n {
			return false
		}
	}
	return true
}

// The broken promises.
const (
	lost       = "lost"
	repeated   = "repeated without a known cause"
	reordered  = "reordered"
	ranTwice   = "tools run twice"
	unapproved = "tools run unapproved"
	stray      = "stray or untrue messages"
)

var breaches = []string{lost, repeated, reordered, ranTwice, unapproved, stray}

// What docs/guarantees.md allows, and how much there was to go wrong.
const (
	sameMessageID = "repeated: a mail, under the same Message-ID"
	frozenSender  = "repeated: by a replica that was frozen in mid-send"
	sameKey       = "idempotent tools run again, with the same key"
	unknownEnd    = "tools whose outcome was reported as unknown"
	caughtUp      = "texts whose webhook failed"
	messagesIn    = "messages from people"
	messagesOut   = "messages from the gateway"
	toolRuns      = "tool runs"
	approvals     = "approvals asked for"
	reminders     = "reminders"
)

var allowances = []string{
	sameMessageID, frozenSender, sameKey, unknownEnd, caughtUp, messagesIn, messagesOut, toolRuns, approvals, reminders,
}

// counts is the result of a run.
type counts struct {
	of    map[string]int
	cases map[string][]string
}

func (c counts) add(name string, n int, example any) {
	if n > 0 {
		c.of[name] += n
		c.cases[name] = append(c.cases[name], fmt.Sprint(example))
	}
}

func (c counts) broken() bool {
	return slices.ContainsFunc(breaches, func(name string) bool { return c.of[name] > 0 })
}

func (c counts) String() string {
	var out strings.Builder
	for _, name := range slices.Concat(breaches, allowances) {
		fmt.Fprintf(&out, "\n%7d  %s", c.of[name], name)
		if cases := slices.Sorted(slices.Values(c.cases[name])); len(cases) > 0 && (slices.Contains(breaches, name) || name == frozenSender) {
			fmt.Fprintf(&out, ", such as %s", strings.Join(cases[:min(len(cases), 8)], " "))
		}
	}
	return out.String()
}

func (t *tally) count() counts {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := counts{of: map[string]int{messagesIn: len(t.errands), messagesOut: t.sent, sameMessageID: t.sameID}, cases: map[string][]string{}}
	for d, n := range t.wanted {
		c.add(lost, n-len(t.seen[d]), d)
		if extra := len(t.seen[d]) - n; extra > 0 {
			excused := min(extra, t.sentOnThawing(t.seen[d]))
			c.add(frozenSender, excused, d)
			c.add(repeated, extra-excused, d)
		}
	}
	for d, times := range t.seen {
		if t.wanted[d] == 0 {
			c.add(stray, len(times), d)
		}
	}
	for e := range maps.Values(t.errands) {
		e.count(c)
	}
	for _, errands := range t.order {
		latest := 0
		for _, e := range errands {
			if e.place < latest {
				c.add(reordered, 1, e.id)
			}
			latest = max(latest, e.place)
		}
	}
	return c
}

// thawing is how long a replica may take, once it runs again, to finish a send that it had begun.
const thawing = 2 * time.Second

// sentOnThawing counts the freezes that explain a copy: one was sent since the replica stood still, and the next as it woke.
func (t *tally) sentOnThawing(copies []time.Time) (n int) {
	for _, freeze := range t.freezes {
		for i := 1; i < len(copies); i++ {
			if late := copies[i].Sub(freeze.until); copies[i-1].After(freeze.from) && late >= 0 && late < thawing {
				n++
				break
			}
		}
	}
	return n
}

func (e *errand) count(c counts) {
	runs, keys := len(e.keys), len(slices.Compact(slices.Sorted(slices.Values(e.keys))))
	c.add(toolRuns, runs, e.id)
	if e.kind == lookup {
		c.add(sameKey, runs-keys, e.id)
		c.add(ranTwice, keys-1, e.id)
	} else {
		c.add(ranTwice, runs-1, e.id)
	}
	untrue := e.ending == did && runs == 0 || e.ending == denied && !e.deny || e.ending == unknown && e.deny
	for name, holds := range map[string]bool{
		unapproved: e.unapproved, stray: untrue, unknownEnd: e.ending == unknown, caughtUp: e.unacknowledged,
		approvals: strings.HasPrefix(e.kind, deploy), reminders: e.kind == remind,
	} {
		if holds {
			c.add(name, 1, e.id)
		}
	}
}

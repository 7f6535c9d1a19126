package reducer

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/gateway/gateway/agent/internal/intent"
	"github.com/gateway/gateway/agent/internal/texts"
	"github.com/gateway/gateway/internal/schedule"
	"github.com/gateway/gateway/thread"
)

const maxReminders = 50

// reminder is open while it has a due time.
type reminder struct {
	thread.ReminderSet
	set, fired int64
}

func (r *reminder) open() bool { return !r.Due.IsZero() }

func (s *State) applyDue(e thread.Event, due *thread.ReminderDue) {
	if r := s.reminders.get(due.Call); r != nil {
		r.Due, r.fired = due.Next, e.Seq
	}
	s.wakes = append(s.wakes, wake{trail: newTrail(e.Seq), seq: e.Seq, fresh: true, requesters: due.Requesters})
}

func (t *turn) scheduleReminder(c *call, a intent.Reminder) error {
	zoneName := cmp.Or(a.Timezone, zoneOf(c.requesters), "UTC")
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		return fmt.Errorf("timezone %q is not an IANA name such as Europe/Paris", clip(zoneName, 60))
	}
	open := 0
	for _, r := range t.reminders.all {
		if r.open() {
			open++
		}
	}
	var due time.Time
	switch {
	case open >= maxReminders:
		err = fmt.Errorf("%d reminders are open already; cancel one first", open)
	case a.Cron == "":
		due, err = schedule.Due(t.now, a.In, a.At, zone)
	case a.In != "" || a.At != "":
		err = errors.New("give only one of in, at and cron")
	default:
		due, err = nextTick(a.Cron, zoneName, t.now)
	}
	if err != nil {
		return err
	}
	t.record(&thread.ReminderSet{
		Call: c.ID, Message: a.Message, Due: due.UTC(), Cron: a.Cron, Timezone: zoneName, Requesters: c.requesters,
	})
	t.resolve(c, t.Texts.Get(texts.ResultReminder, "id", c.ID, "due", localTime(due, zone)))
	return nil
}

func nextTick(cron, zone string, after time.Time) (time.Time, error) {
	ticks, err := schedule.Parse(cron, zone)
	if err != nil {
		return time.Time{}, err
	}
	return ticks.Next(after).UTC(), nil
}

// fireReminders counts a repeating reminder's next tick from now, so that ticks missed in an outage collapse into one.
func (t *turn) fireReminders() {
	for _, r := range t.reminders.all {
		if !r.open() || t.paused != nil || !t.due(r.Due) {
			continue
		}
		due := &thread.ReminderDue{Call: r.Call, Message: r.Message, Timezone: r.Timezone, Requesters: r.Requesters}
		if r.Cron != "" {
			due.Next, _ = nextTick(r.Cron, r.Timezone, t.now) // it parsed when it was set
		}
		t.record(due)
	}
}

// zoneOf returns the time zone of the first requester who has one.
func zoneOf(requesters []thread.Sender) string {
	for _, s := range requesters {
		if s.Timezone != "" {
			return s.Timezone
		}
	}
	return ""
}

func localTime(at time.Time, zone *time.Location) string {
	return at.In(zone).Format("Mon 2006-01-02 15:04:05 MST")
}

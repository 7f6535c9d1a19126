package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	day      = 24 * time.Hour
	longest  = 100 * 365 * day
	inForms  = `write a number and a unit, such as 90s, 15m, 2h, 1h30m, 3d, 1w or "2 hours"`
	atForms  = `write 09:00, 9am, "tomorrow 9am", "2030-01-31 09:00" or 2030-01-31T09:00:00+05:30`
	readable = "Mon 2006-01-02 15:04:05 MST"
)

var (
	term  = regexp.MustCompile(`^(\d*\.?\d+|an? ) ?([a-z]+)(?:,? and |, ?| )?`)
	units = map[string]time.Duration{
		"ms": time.Millisecond,
		"s":  time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
		"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
		"d": day, "day": day, "days": day,
		"w": 7 * day, "wk": 7 * day, "week": 7 * day, "weeks": 7 * day,
	}
	dated    = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|today|tomorrow)(?:t| at | )(.+)$`)
	meridiem = strings.NewReplacer(" ", "", "a.m.", "am", "p.m.", "pm", "noon", "12pm", "midnight", "12am")
)

// Duration reads a positive length of time such as 90s, 1h30m, 3d or "2 hours". A day is 24 hours.
func Duration(text string) (time.Duration, error) {
	var total float64
	for rest := strings.TrimPrefix(tidy(text), "in "); rest != ""; {
		match := term.FindStringSubmatch(rest)
		if match == nil || units[match[2]] == 0 {
			return 0, fmt.Errorf("%.60q is not a length of time: %s", text, inForms)
		}
		count := 1.0
		if match[1][0] != 'a' {
			count, _ = strconv.ParseFloat(match[1], 64) // too many digits give infinity, which is refused below
		}
		total += count * float64(units[match[2]])
		rest = rest[len(match[0]):]
	}
	switch {
	case total < 1:
		return 0, fmt.Errorf("%.60q is no time at all: %s", text, inForms)
	case total > float64(longest):
		return 0, fmt.Errorf("%.60q is more than a hundred years", text)
	}
	return time.Duration(total + 0.5), nil
}

// Due returns the time that exactly one of in and at names. A nil zone means UTC.
// A time of day with no date means its next occurrence.
func Due(now time.Time, in, at string, zone *time.Location) (time.Time, error) {
	now = now.In(cmp.Or(zone, time.UTC))
	hasIn := tidy(in) != ""
	hasAt := tidy(at) != ""
	switch {
	case hasIn == hasAt:
		return time.Time{}, errors.New("give exactly one of `in` (such as 90s or 2h) and `at` (such as 09:00)")
	case hasIn:
		wait, err := Duration(in)
		if err != nil {
			return time.Time{}, err
		}
		return now.Add(wait), nil
	}
	due, ok := moment(tidy(at), now)
	switch {
	case !ok:
		return time.Time{}, fmt.Errorf("%.60q is not a time: %s", at, atForms)
	case !due.After(now):
		return time.Time{}, fmt.Errorf("%s is in the past: it is now %s", due.Format(readable), now.Format(readable))
	}
	return due, nil
}

func moment(text string, now time.Time) (time.Time, bool) {
	zone := now.Location()
	stamp := strings.ToUpper(strings.Replace(text, " ", "t", 1))
	if due, ok := parse(stamp, time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700"); ok {
		return due.In(zone), true
	}
	var date string
	if match := dated.FindStringSubmatch(text); match != nil {
		date = match[1]
		text = match[2]
	}
	clock, ok := parse(meridiem.Replace(text), "15:04", "15:04:05", "3pm", "3:04pm", "3:04:05pm")
	if !ok {
		return time.Time{}, false
	}
	on := func(date time.Time) time.Time {
		return firstReaches(date.Truncate(day).Add(clock.Sub(clock.Truncate(day))), zone)
	}
	today := reading(now)
	switch {
	case date == "today", date == "" && on(today).After(now):
		return on(today), true
	case date == "tomorrow", date == "":
		return on(today.Add(day)), true
	}
	named, ok := parse(date, time.DateOnly)
	return on(named), ok
}

func parse(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

func tidy(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), " ") }

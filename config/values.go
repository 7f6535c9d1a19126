package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Secret is text that never prints. string(s) reveals it.
type Secret string

const hidden = "[secret]"

// String hides the secret.
func (s Secret) String() string {
	if s == "" {
		return ""
	}
	return hidden
}

// Format hides the secret from every verb of package fmt.
func (s Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, s.String()) }

// LogValue hides the secret from package slog.
func (s Secret) LogValue() slog.Value { return slog.StringValue(s.String()) }

// MarshalText hides the secret from JSON and other encodings.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Strings is a list. In YAML a single value will do for a list of one.
type Strings []string

// MarshalJSON returns the text as it is.
func (j JSON) MarshalJSON() ([]byte, error) {
	if len(j) == 0 {
		return []byte("null"), nil
	}
	return j, nil
}

// Duration is a time.Duration that is written like 90s, 10m, 24h or 90d.
type Duration time.Duration

const day = 24 * time.Hour

var leadingDays = regexp.MustCompile(`^(\d+(?:\.\d+)?)d(.*)$`)

// String writes the duration as the configuration does.
func (d Duration) String() string {
	t := time.Duration(d)
	if t > day && t%day == 0 {
		return fmt.Sprintf("%dd", t/day)
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(t.String())
}

// UnmarshalText reads a duration.
func (d *Duration) UnmarshalText(text []byte) error {
	bad := errors.New("is not a duration; write it like 90s, 10m, 24h or 90d")
	s := strings.Join(strings.Fields(string(text)), "")
	if strings.HasSuffix(s, "M") { // as likely to mean months as minutes
		return bad
	}
	s = strings.ToLower(s)
	var days float64
	if m := leadingDays.FindStringSubmatch(s); m != nil {
		days, _ = strconv.ParseFloat(m[1], 64)
		s = cmp.Or(m[2], "0")
	}
	rest, err := time.ParseDuration(s)
	if err != nil || rest < 0 || days*float64(day)+float64(rest) >= math.MaxInt64 {
		return bad
	}
	*d = Duration(time.Duration(days*float64(day)) + rest)
	return nil
}

// Hours is a daily span of local time, as offsets from midnight. It wraps when To is before From.
type Hours struct {
	From, To time.Duration
}

var clockSpan = regexp.MustCompile(`^(\d\d?)(?::([0-5]\d))?\s*[-–]\s*(\d\d?)(?::([0-5]\d))?$`)

// UnmarshalText reads a span such as 22:00-07:00.
func (h *Hours) UnmarshalText(text []byte) error {
	if m := clockSpan.FindStringSubmatch(string(text)); m != nil {
		from := clock(m[1], m[2])
		to := clock(m[3], m[4])
		if from <= day && to <= day && from%day != to%day {
			*h = Hours{from % day, to % day}
			return nil
		}
	}
	return errors.New("is not a span of the day; write it like 22:00-07:00")
}

func clock(hour, minute string) time.Duration {
	h, _ := strconv.Atoi(hour)
	m, _ := strconv.Atoi(minute)
	return time.Duration(h)*time.Hour + time.Duration(m)*time.Minute
}

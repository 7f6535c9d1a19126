package config

import "time"

// Secret is text that never prints. string(s) reveals it.
type Secret string

// Strings is a list. In YAML a single value will do for a list of one.
type Strings []string

// Duration is a time.Duration that is written like 90s, 10m, 24h or 90d.
type Duration time.Duration

// Hours is a daily span of local time, as offsets from midnight. It wraps when To is before From.
type Hours struct {
	From, To time.Duration
}

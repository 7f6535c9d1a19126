//go:build race

package agent_test

// The race detector makes a schedule about ten times slower.
const defaultSchedules = 100

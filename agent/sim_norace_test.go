//go:build !race

package agent_test

const defaultSchedules = 2000

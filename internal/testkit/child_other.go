//go:build !linux

package testkit

import "os/exec"

// Command is exec.Command. Only Linux can tie a child's life to the test's.
func Command(program string, args ...string) *exec.Cmd { return exec.Command(program, args...) }

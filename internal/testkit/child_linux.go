package testkit

import (
	"os/exec"
	"syscall"
)

// Command is exec.Command for a child that dies with the test, even if that is killed or times out before its cleanups.
func Command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return command
}

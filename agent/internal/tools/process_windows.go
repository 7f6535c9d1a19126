package tools

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func ownGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// terminateGroup ends the tree of processes. Windows has no gentler way for one without a window.
func terminateGroup(leader *os.Process) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run() // killGroup follows if this fails
}

// killGroup reaches only the leader, since the id of one that has ended may already be another's.
func killGroup(leader *os.Process) { _ = leader.Kill() }

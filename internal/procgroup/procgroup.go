// Package procgroup ends a command together with its children.
package procgroup

import (
	"os/exec"
	"syscall"
)

// KillOnCancel makes a command from exec.CommandContext lead a process group,
// all of which is killed when the context ends. It replaces SysProcAttr.
func KillOnCancel(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

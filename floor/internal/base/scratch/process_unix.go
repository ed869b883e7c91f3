//go:build unix

package scratch

import (
	"os"
	"os/exec"
	"syscall"
)

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func shell(line string) *exec.Cmd { return exec.Command("/bin/sh", "-c", line) }

func startContained(cmd *exec.Cmd) error {
	adoptOrphans()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd.Start()
}

// terminate gives the command's process group a chance to clean up.
func terminate(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGTERM) }

func killDescendants(p *os.Process) {
	_ = syscall.Kill(-p.Pid, syscall.SIGKILL) // fails if the group is empty
	killOrphans()
}

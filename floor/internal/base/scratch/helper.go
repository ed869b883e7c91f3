package scratch

// A process that is killed cannot clean up, so cleaning up is left to helpers.
// A helper is this same program, started in a session of its own so that Ctrl-C
// does not reach it. It reads one job from a pipe and then waits for the pipe
// to close, which happens when fixfloor releases it or dies in any way.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
)

// helperArg is the one argument by which the program knows that it is a helper.
const helperArg = "-fixfloor.scratch-helper"

// An init function, so that every program and test that imports the package
// can serve as its own helper.
func init() {
	if len(os.Args) == 2 && os.Args[1] == helperArg {
		os.Exit(serve())
	}
}

// A job is either a folder to remove or a command to supervise.
type job struct {
	Remove string

	Args  []string
	Shell string
	Dir   string
	Env   []string
	Stdin []byte
}

type helper struct {
	*exec.Cmd
	release func() // closes the pipe; may be called more than once
}

func startHelper(j job, stdout, stderr io.Writer) (*helper, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, helperArg)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = stdout, stderr, detached()
	cmd.WaitDelay = 2 * time.Second // a process that escaped may hold the output open
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	h := &helper{cmd, sync.OnceFunc(func() { _ = pipe.Close() })}
	if err := json.NewEncoder(pipe).Encode(j); err != nil {
		h.release()
		_ = h.Wait()
		return nil, fmt.Errorf("starting a helper process: %w", err)
	}
	return h, nil
}

// Exit codes for a command that gave none, as shells use them.
const (
	exitNotRun = 127
	exitKilled = 137
)

func serve() int {
	released := make(chan os.Signal, 1)
	signal.Notify(released, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	var j job
	if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
		return exitNotRun
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		released <- syscall.SIGHUP
	}()
	if j.Remove == "" {
		return supervise(j, released)
	}
	<-released
	if !disk.Exists(j.Remove) {
		return 0
	}
	// The owner died. A command in the folder is being ended about now, and
	// may still be writing.
	for range 20 {
		time.Sleep(100 * time.Millisecond)
		if removeAll(j.Remove) == nil {
			return 0
		}
	}
	return 1
}

func supervise(j job, released <-chan os.Signal) int {
	var cmd *exec.Cmd
	if j.Shell != "" {
		cmd = shell(j.Shell)
	} else {
		cmd = exec.Command(j.Args[0], j.Args[1:]...)
	}
	cmd.Dir, cmd.Env = j.Dir, append(append(git.Environ(), "PWD="+j.Dir), j.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(j.Stdin), os.Stdout, os.Stderr
	cmd.WaitDelay = time.Millisecond // do not wait for unread input
	if err := startContained(cmd); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return exitNotRun
	}
	defer killDescendants(cmd.Process)
	done := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the exit code says it all
		close(done)
	}()
	select {
	case <-done:
		if code := cmd.ProcessState.ExitCode(); code >= 0 {
			return code
		}
	case <-released:
		terminate(cmd.Process)
		select {
		case <-done:
		case <-time.After(500 * time.Millisecond):
		}
	}
	return exitKilled
}

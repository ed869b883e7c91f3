package scratch

// A process that is killed cannot clean up, so cleaning up is left to helpers.
// A helper is this same program, started in a session of its own so that Ctrl-C
// does not reach it. It reads one job from a pipe and then waits for the pipe
// to close, which happens when fixfloor releases it or dies in any way.

import (
	"bytes"
	"context"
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

// A job is a folder to remove, a command to supervise, or the word that commands
// will follow.
type job struct {
	Remove string
	Serve  bool

	Args    []string
	Shell   string
	Dir     string
	Env     []string
	Stdin   []byte
	Timeout time.Duration // of one that follows
}

type helper struct {
	*exec.Cmd
	jobs    *json.Encoder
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
	h := &helper{cmd, json.NewEncoder(pipe), sync.OnceFunc(func() { _ = pipe.Close() })}
	if err := h.jobs.Encode(j); err != nil {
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
	released, release := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer release()
	var j job
	input, more := json.NewDecoder(os.Stdin), make(chan job)
	if err := input.Decode(&j); err != nil {
		return exitNotRun
	}
	go func() {
		for next := (job{}); input.Decode(&next) == nil; next = (job{}) {
			more <- next
		}
		release()
	}()
	if j.Serve {
		return serveAll(released, more)
	} else if j.Remove == "" {
		return supervise(released, j, os.Stdout, os.Stderr)
	}

	<-released.Done()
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

func supervise(ctx context.Context, j job, stdout, stderr io.Writer) int {
	var cmd *exec.Cmd
	if j.Shell != "" {
		cmd = shell(j.Shell)
	} else {
		cmd = exec.Command(j.Args[0], j.Args[1:]...)
	}
	cmd.Dir, cmd.Env = j.Dir, append(append(git.Environ(), "PWD="+j.Dir), j.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(j.Stdin), stdout, stderr
	cmd.WaitDelay = time.Millisecond // do not wait for unread input
	if stdout != io.Writer(os.Stdout) {
		cmd.WaitDelay = time.Second // but do for the end of the output
	}
	if err := startContained(cmd); err != nil {
		fmt.Fprintln(stderr, err)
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
	case <-ctx.Done():
		terminate(cmd.Process)
		select {
		case <-done:
		case <-time.After(500 * time.Millisecond):
			_ = cmd.Process.Kill()
			<-done
		}
	}
	return exitKilled
}

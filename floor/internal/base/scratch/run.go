package scratch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A Command is a program to run. Exactly one of Args and Shell is set.
type Command struct {
	Args  []string // a program and its arguments
	Shell string   // a user's command line, for sh, or cmd.exe on Windows
	Dir   string
	Env   []string // added to this process's environment
	Stdin string
	// Stdout, if set, receives standard output, which is then left out of
	// [Result.Output].
	Stdout io.Writer
	// Timeout ends the command after that long. Zero means no limit.
	Timeout time.Duration
}

// A Result is how a command ended.
type Result struct {
	Exit     int // not 0 if it timed out or was ended by a signal
	TimedOut bool
	// Output is standard output and error, interleaved. The middle of a very
	// long one is left out.
	Output string
}

// OK reports whether the command succeeded.
func (r Result) OK() bool { return r.Exit == 0 }

// NotRun reports whether the exit code is a shell's for a command that it could
// not find or execute.
func (r Result) NotRun() bool { return r.Exit == 126 || r.Exit == exitNotRun || r.Exit == 9009 }

// LastLine returns the last line of the output, where most commands say why
// they failed.
func (r Result) LastLine() string {
	output := strings.TrimSpace(r.Output)
	return output[strings.LastIndexByte(output, '\n')+1:]
}

// Run runs cmd with no terminal, and ends all the processes that it started
// before returning. A command that fails or times out is a result. The error is
// for one that cannot be started, and for the end of ctx.
//
// On Linux and Windows no descendant escapes. Elsewhere one that leaves the
// command's process group does.
func Run(ctx context.Context, cmd Command) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{Exit: -1}, err
	}
	if (len(cmd.Args) == 0) == (cmd.Shell == "") {
		return Result{Exit: -1}, errors.New("no command to run")
	}
	if len(cmd.Args) > 0 && filepath.Base(cmd.Args[0]) == cmd.Args[0] {
		if _, err := exec.LookPath(cmd.Args[0]); err != nil {
			return Result{Exit: -1}, err
		}
	}
	dir, err := filepath.Abs(cmd.Dir)
	if err != nil {
		return Result{Exit: -1}, err
	}
	output := new(clipped)
	stdout := cmd.Stdout
	if stdout == nil {
		stdout = output
	}
	h, err := startHelper(job{Args: cmd.Args, Shell: cmd.Shell, Dir: dir, Env: cmd.Env, Stdin: []byte(cmd.Stdin)}, stdout, output)
	if err != nil {
		return Result{Exit: -1}, err
	}
	defer h.release()
	limited := ctx
	if cmd.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, cmd.Timeout)
		defer cancel()
	}
	stop := context.AfterFunc(limited, h.release)
	err = h.Wait()
	cutShort := !stop()

	result := Result{Exit: h.ProcessState.ExitCode(), Output: output.String()}
	if ctx.Err() != nil {
		result.Exit = -1
		return result, ctx.Err()
	}
	result.TimedOut = cutShort && !result.OK()
	if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return result, err
}

// keep is how many bytes of a command's output are kept at each end.
const keep = 256 << 10

// A clipped keeps the start and the end of what is written to it. It needs no
// lock, since os/exec writes to one writer from one goroutine.
type clipped struct {
	head, tail []byte
	dropped    int
}

func (c *clipped) Write(p []byte) (int, error) {
	n := min(len(p), keep-len(c.head))
	c.head, c.tail = append(c.head, p[:n]...), append(c.tail, p[n:]...)
	if extra := len(c.tail) - keep; extra > 0 {
		c.tail, c.dropped = c.tail[extra:], c.dropped+extra
	}
	return len(p), nil
}

func (c *clipped) String() string {
	if c.dropped == 0 {
		return string(c.head) + string(c.tail)
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes left out]\n%s", c.head, c.dropped, c.tail), "")
}

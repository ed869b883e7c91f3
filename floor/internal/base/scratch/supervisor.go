package scratch

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
)

// A Supervisor runs commands one after another, as [Run] does, but under one helper.
// That is for thousands of short ones: a helper takes longer to start than they
// take to run. The zero Supervisor is ready for use, by one goroutine.
//
// On Windows, what a command leaves running is ended by [Supervisor.Close].
type Supervisor struct {
	helper  *helper
	results *gob.Decoder
}

// Run runs cmd, which has an absolute Dir, a Timeout and no Stdout.
func (s *Supervisor) Run(ctx context.Context, cmd Command) (result Result, err error) {
	if s.helper == nil {
		r, w := io.Pipe()
		h, err := startHelper(job{Serve: true}, w, nil)
		if err != nil {
			return result, err
		}
		go func() { _ = w.CloseWithError(h.Wait()) }()
		s.helper, s.results = h, gob.NewDecoder(r)
	}
	defer context.AfterFunc(ctx, s.helper.release)()
	if err = s.helper.jobs.Encode(job{Args: cmd.Args, Shell: cmd.Shell, Dir: cmd.Dir, Env: cmd.Env, Stdin: []byte(cmd.Stdin), Timeout: cmd.Timeout}); err == nil {
		err = s.results.Decode(&result)
	}
	if ctx.Err() != nil {
		s.Close()
		return Result{Exit: -1}, ctx.Err()
	} else if err != nil {
		s.Close()
		return Result{Exit: -1}, fmt.Errorf("a helper process ended early: %w", err)
	}
	return result, nil
}

// Close ends the helper, and waits for that. The next Run starts another.
func (s *Supervisor) Close() {
	if s.helper != nil {
		s.helper.release()
		for s.results.Decode(new(Result)) == nil {
		}
		s.helper = nil
	}
}

// serveAll is the helper's side of a [Supervisor].
func serveAll(released context.Context, jobs <-chan job) int {
	results := gob.NewEncoder(os.Stdout)
	for {
		select {
		case <-released.Done():
			return 0
		case j := <-jobs:
			ctx, cancel := context.WithTimeout(released, j.Timeout)
			output := new(clipped)
			exit := supervise(ctx, j, output, output)
			result := Result{Exit: exit, TimedOut: exit != 0 && ctx.Err() != nil, Output: output.String()}
			cancel()
			if results.Encode(result) != nil {
				return 1
			}
		}
	}
}

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/cmd/internal/workcopy"
)

const (
	fixfloor     = "fixfloor"
	goFix        = "gofix"
	golangciLint = "golangci-lint"

	cold, unchanged, leaf, core, small, upgrade = "cold", "unchanged", "leaf", "core", "small", "upgrade"
)

var (
	allTools  = []string{fixfloor, goFix, golangciLint}
	allStates = []string{cold, unchanged, leaf, core, small, upgrade}

	arguments = map[string][]string{
		fixfloor: {"check", "--wide", "./..."},
		goFix:    {"fix", "-diff", "./..."},
		golangciLint: {
			"run", "--no-config", "--default=none", "--enable=modernize,govet,staticcheck",
			"--issues-exit-code=0", "--allow-parallel-runners", "./...",
		},
	}
)

// A sample is the cost of one run.
type sample struct {
	wall, cpu time.Duration
	memory    int64 // bytes; 0 if the system does not say
}

// A session measures one module.
type session struct {
	*options
	workcopy.Module
	caches string
	result *result
	edits  int  // so that no two edits are alike, and no cache has seen one
	raised bool // the go line
}

// measureAll returns what it has measured even if it fails.
func measureAll(ctx context.Context, o *options, module workcopy.Module, home string) (*result, error) {
	s := &session{options: o, Module: module, caches: filepath.Join(home, "caches"), result: new(result)}
	var err error
	// Listing also downloads the dependencies, which no tool should pay for.
	if s.result.leaf, s.result.core, err = choosePackages(ctx, module, o.leaf, o.core); err != nil {
		return nil, err
	}
	if s.result.lines, err = module.Lines(); err != nil {
		return nil, err
	}
	for _, state := range allStates {
		runs := o.repeat
		switch {
		case state == cold && slices.Contains(o.states, cold):
			runs = o.coldRuns
		case state == cold:
			runs = 1 // the other states need it, to fill the caches
		case !slices.Contains(o.states, state):
			continue
		}
		for range runs {
			if err := s.measure(ctx, state); err != nil {
				return s.result, err
			}
		}
	}
	return s.result, nil
}

// measure enters a state, and runs each tool once. They take turns so that a
// drift in the machine's speed falls on all alike.
func (s *session) measure(ctx context.Context, state string) (err error) {
	s.edits++
	switch state {
	case cold:
		err = os.RemoveAll(s.caches)
	case leaf:
		err = s.result.leaf.addFunction(s.edits)
	case core:
		err = s.result.core.addFunction(s.edits)
	case small:
		return s.measureSmall(ctx)
	case upgrade:
		return s.measureUpgrade(ctx)
	}
	if err != nil {
		return err
	}
	if s.linters != "" {
		return s.measureLinters(ctx, state)
	}
	for _, tool := range s.tools {
		if err := s.time(ctx, state, tool, tool, "", arguments[tool]...); err != nil {
			return err
		}
	}
	return nil
}

// measureLinters has each tool fix the same files.
func (s *session) measureLinters(ctx context.Context, state string) error {
	fixing := map[string][]string{
		fixfloor:     {"fix", "--wide", "--tests", "--only=" + s.linters, "./..."},
		golangciLint: {"run", "--fix", "--enable-only=" + s.linters, "--issues-exit-code=0", "--allow-parallel-runners", "./..."},
	}
	// A config would have its own say in what they do, and may be for another version.
	if _, err := s.Git(ctx, "rm", "--quiet", "--force", "--ignore-unmatch", ".golangci.*"); err != nil {
		return err
	}
	if _, err := s.Commit(ctx); err != nil {
		return err
	}
	for _, tool := range s.tools {
		if fixing[tool] == nil {
			continue
		}
		if err := s.time(ctx, state, tool, tool, "", fixing[tool]...); err != nil {
			return err
		}
		if _, err := s.Git(ctx, "checkout", "--quiet", "--", "."); err != nil {
			return err
		}
	}
	return nil
}

// measureUpgrade raises the go line to that of the toolchain, and times each tool with
// only the dependencies in its caches.
func (s *session) measureUpgrade(ctx context.Context) error {
	if !s.raised {
		s.raised = true
		if _, err := s.Output(ctx, "go", "mod", "tidy", "-go="+strings.TrimPrefix(version.Lang(runtime.Version()), "go")); err != nil {
			return err
		}
		// The dependencies may have changed with it.
		if err := s.runUpgraded(ctx, "warm-up"); err != nil {
			return err
		}
	}
	return s.runUpgraded(ctx, upgrade)
}

func (s *session) runUpgraded(ctx context.Context, state string) error {
	s.edits++
	if err := touchAll(ctx, s.Module, s.edits); err != nil {
		return err
	}
	for _, tool := range s.tools {
		args := arguments[tool]
		if tool == fixfloor {
			args = append(slices.Clip(args), "--tests") // as the others fix tests too
		}
		if err := s.time(ctx, state, tool, tool, "", args...); err != nil {
			return err
		}
	}
	return nil
}

// measureSmall times each of the frequent commands on an edit of its own.
func (s *session) measureSmall(ctx context.Context) error {
	if !slices.Contains(s.tools, fixfloor) {
		return nil
	}
	event, err := json.Marshal(map[string]string{"hook_event_name": "Stop", "session_id": "bench", "cwd": s.Dir})
	if err != nil {
		return err
	}
	for _, args := range [][]string{{"gate"}, {"fix", "--staged"}, {"hook", s.agent}} {
		if _, err := s.Commit(ctx); err != nil {
			return err
		}
		s.edits++
		if err := s.result.leaf.editBody(s.edits); err != nil {
			return err
		}
		if _, err := s.Git(ctx, "add", "--update"); err != nil {
			return err
		}
		if err := s.time(ctx, small, strings.Join(args, " "), fixfloor, string(event), args...); err != nil {
			return err
		}
	}
	return nil
}

// time runs one tool with its own caches, and adds the cost to the named row.
func (s *session) time(ctx context.Context, state, name, tool, stdin string, args ...string) error {
	var stdout counter
	var stderr bytes.Buffer
	cmd := s.Command(ctx, s.programs[tool], args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	for _, variable := range []string{"GOCACHE", "FIXFLOOR_CACHE", "GOLANGCI_LINT_CACHE"} {
		cmd.Env = append(cmd.Env, variable+"="+filepath.Join(s.caches, tool, variable))
	}
	cmd.Env = append(cmd.Env, "GOCACHEPROG=")

	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	// To have found something is no failure. Any other run that ends early
	// would pass for a quick one.
	switch exit := cmd.ProcessState.ExitCode(); {
	case err == nil:
	case tool == fixfloor && exit == 3:
	case tool == goFix && exit == 1 && stdout > 0 && !bytes.Contains(stderr.Bytes(), []byte(".go:")):
	default:
		return fmt.Errorf("%s, %s: %w\n%s", name, state, err, &stderr)
	}
	cost := sample{wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peakMemory(cmd.ProcessState)}
	fmt.Fprintf(s.progress, "%s, %s: %.2f s\n", name, state, wall.Seconds())
	if slices.Contains(s.states, state) {
		s.result.add(state, name, cost)
	}
	return nil
}

// A counter counts the bytes written to it.
type counter int

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

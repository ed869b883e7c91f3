// Package repair tries to make a failing check pass: first with our own fixes
// above the floor, and then with a bounded number of an agent's patches.
//
// That the check passes proves little, since the easiest way to pass a check is
// to weaken it. So each patch is classified, and one that passes by editing the
// signal is reported as routed, never as repaired.
//
// The check and the agent run only in scratch copies. The package writes nothing
// in the repository: it returns a plan.
package repair

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/scratch"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/intake/agent"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

// A Request is a check, and what may be tried on it.
type Request struct {
	Check   string           // a command for the shell
	Dir     string           // where it runs: absolute, and without symbolic links
	Agent   *agent.Agent     // its time limit holds for each run of the check too
	Options pipeline.Options // for our own fixes
	// Command spells a command line of ours, for the report to suggest.
	Command func(words ...string) string
}

// A Result is the plan to write, which may have no changes, and what the record
// needs besides its decisions. The plan's report has the outcome.
type Result struct {
	*pipeline.Plan
	Run record.Run
}

type repairer struct {
	Request
	session *pipeline.Session
	history *verdict.Repair
	failure scratch.Result // of the check, on the files as they are
}

// Run makes the attempts.
func Run(ctx context.Context, s *pipeline.Session, req Request) (*Result, error) {
	r := &repairer{Request: req, session: s, history: &verdict.Repair{Check: req.Check, Attempts: []verdict.Attempt{}}}
	res, err := r.run(ctx)
	if err != nil {
		return nil, err
	}
	// Code that does not load is what the check is there to report.
	res.Report.Problems, res.Report.Repair, res.Run.Tags = nil, r.history, s.Policy.Tags
	if r.history.Outcome == verdict.Unrepaired {
		r.history.Output = tail(r.failure.Output, 20)
	}
	return res, nil
}

func (r *repairer) run(ctx context.Context) (_ *Result, err error) {
	if r.failure, err = r.check(ctx, nil); err != nil {
		return nil, err
	}
	if r.failure.NotRun() {
		return nil, fmt.Errorf("cannot run the check in a scratch copy: %s", r.failure.LastLine())
	}
	if r.failure.OK() {
		r.history.Outcome, r.history.Why = verdict.Passing, "the check passes as it is"
		return &Result{Plan: r.emptyPlan()}, nil
	}
	plan, err := r.tryOwnFixes(ctx)
	if err != nil {
		return nil, err
	}
	if plan != nil {
		return &Result{plan, record.Run{Origin: record.Analyzer}}, nil
	}
	return r.tryAgent(ctx)
}

// folder returns where the check runs, relative to the repository's root.
func (r *repairer) folder() string { return r.session.Workspace.Rel(r.Dir) }

func (r *repairer) emptyPlan() *pipeline.Plan {
	return &pipeline.Plan{Report: &verdict.Report{Floor: r.session.Policy.Floor}, After: r.session.Workspace}
}

// check runs the check in a fresh copy with changes made, so that it passes by
// those alone, and by nothing else that an agent left behind.
func (r *repairer) check(ctx context.Context, changes []edit.Change) (_ scratch.Result, err error) {
	r.session.Report("running the check", 0, 0)
	work, err := scratch.New(ctx, r.session.Workspace.Root, changes...)
	if err != nil {
		return scratch.Result{}, err
	}
	defer func() { err = errors.Join(err, work.Remove()) }()
	return work.Run(ctx, scratch.Command{Shell: r.Check, Dir: r.folder(), Timeout: r.Agent.Timeout})
}

// note adds an attempt to the history, which ends as its last attempt does unless
// the caller says otherwise.
func (r *repairer) note(a verdict.Attempt) {
	r.history.Attempts, r.history.Outcome, r.history.Why = append(r.history.Attempts, a), a.Outcome, a.Why
}

// ending says how a run of the check failed.
func (r *repairer) ending(result scratch.Result) string {
	if result.TimedOut {
		return fmt.Sprintf("is stopped at its time limit of %v", r.Agent.Timeout)
	}
	return fmt.Sprintf("exits with %d", result.Exit)
}

// tail returns the last n lines of output.
func tail(output string, n int) string {
	lines := strings.Split(strings.TrimRight(output, "\r\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

// Package agent gives a task to any command that can edit code, and takes back
// only its diff. The command works in a scratch copy, and nothing that it says
// about its own work is read.
package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/scratch"
)

// rules follow every task. They tell the agent what will be enforced anyway.
const rules = `
Rules

- You are at the root of a scratch copy of the repository. Edit the files in place and exit with 0. Only your diff is kept.
- Fix the cause, in the source. Make the smallest change that does.
- Do not edit, skip, remove or loosen a test, its data or its helpers, or narrow a list that a test ranges over.
- Do not stub code out, special-case a test's input, drop an error or add a suppression comment.
- Do not edit CI files, build scripts, linter settings, generated files or anything in .fixfloor.
- A diff that breaks a rule is reported as having routed around the problem. If the check itself is wrong, change nothing.
`

// An Agent is a user's command, and the bounds on it.
type Agent struct {
	Command string        // for the shell
	Limit   int           // how many times it may be launched in all
	Timeout time.Duration // for each launch

	launched int
}

// Validate reports flags that contradict each other.
func (a *Agent) Validate() error {
	switch {
	case a.Limit < 0:
		return errors.New("--limit cannot be negative")
	case a.Timeout <= 0:
		return errors.New("--timeout must be more than 0")
	case a.Limit > 0 && strings.TrimSpace(a.Command) == "":
		return errors.New("--limit needs --agent")
	}
	return nil
}

// Available reports whether the agent may be launched once more.
func (a *Agent) Available() bool { return a.launched < a.Limit }

// Unavailable says why the agent is not launched, or not again.
func (a *Agent) Unavailable() string {
	switch {
	case a.Command == "":
		return "no agent was given (--agent CMD --limit N)"
	case a.Limit == 0:
		return "the agent was not launched, since --limit is 0"
	}
	return fmt.Sprintf("the agent has reached its --limit of %d", a.Limit)
}

// Launch runs the agent on task in a copy of the repository at root. If it
// crashes, hangs or changes nothing, there are no changes and failure says why.
func (a *Agent) Launch(ctx context.Context, root, task string) (changes []edit.Change, failure string, err error) {
	if !a.Available() {
		return nil, a.Unavailable(), nil
	}
	a.launched++
	work, err := scratch.New(ctx, root)
	if err != nil {
		return nil, "", err
	}
	defer func() { err = errors.Join(err, work.Remove()) }()
	result, err := work.Run(ctx, scratch.Command{Shell: a.Command, Stdin: task + rules, Timeout: a.Timeout})
	switch {
	case err != nil:
		return nil, "", err
	case result.NotRun():
		return nil, "", fmt.Errorf("cannot run the agent at the root of a scratch copy: %s", result.LastLine())
	case result.TimedOut:
		return nil, fmt.Sprintf("the agent was stopped at its time limit of %v", a.Timeout), nil
	case !result.OK():
		return nil, strings.TrimSuffix(fmt.Sprintf("the agent exited with %d: %s", result.Exit, result.LastLine()), ": "), nil
	}
	if changes, err = work.Changes(ctx); err == nil && len(changes) == 0 {
		failure = "the agent changed nothing"
	}
	return changes, failure, err
}

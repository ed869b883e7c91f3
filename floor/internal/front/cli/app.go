package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
)

// An app is one run of the program.
type app struct {
	suite          []*analysis.Analyzer
	stdin          io.Reader
	stdout, stderr io.Writer
	progress       *progress
	cache          *cache.Cache // set once a session is open
	flags
	delivery
}

// warn tells the person something on standard error.
func (a *app) warn(message string) {
	a.progress.clear()
	fmt.Fprintln(a.stderr, "fixfloor:", message)
}

// root returns the root of the repository.
func (a *app) root() (string, error) { return workspace.FindRoot(a.dir) }

// reader returns a function that reads the files of the repository at root.
func reader(root string) func(name string) ([]byte, error) {
	return func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(root, filepath.FromSlash(name))) }
}

// loadPolicy reads the policy files through read, and lays the flags over them.
func (a *app) loadPolicy(read func(name string) ([]byte, error)) (*policy.Policy, error) {
	p, err := policy.Load(read)
	if err != nil {
		return nil, err
	}
	if err := p.CheckRules(pipeline.Names(a.suite)); err != nil {
		return nil, err
	}
	a.override(p)
	return p, nil
}

// open loads the workspace, under the policy in the work tree.
func (a *app) open(ctx context.Context) (*pipeline.Session, error) {
	root, err := a.root()
	if err != nil {
		return nil, err
	}
	p, err := a.loadPolicy(reader(root))
	if err != nil {
		return nil, err
	}
	return a.openWith(ctx, p)
}

// openWith loads the workspace under the given policy.
func (a *app) openWith(ctx context.Context, p *policy.Policy) (*pipeline.Session, error) {
	enabled, err := a.selection.Choose(a.suite, p)
	if err != nil {
		return nil, err
	}
	a.cache = cache.Default()
	a.progress.update("loading", 0, 0)
	return pipeline.Open(ctx, pipeline.Config{Dir: a.dir, Policy: p, Cache: a.cache, Suite: a.suite, Enabled: enabled, Progress: a.progress.update})
}

// openLocked is open for a command that may write. It takes the repository's
// lock first, so a second run waits and then sees the first one's work.
func (a *app) openLocked(ctx context.Context) (*pipeline.Session, *journal.Repo, error) {
	if err := workspace.CheckModule(a.dir); err != nil {
		return nil, nil, err
	}
	root, err := a.root()
	if err != nil {
		return nil, nil, err
	}
	repo, err := journal.Open(ctx, root, a.warn)
	if err != nil {
		return nil, nil, err
	}
	s, err := a.open(ctx)
	if err != nil {
		release(repo)
		return nil, nil, err
	}
	return s, repo, nil
}

// release frees a repository's lock. The process's end would too, so an error is
// of no consequence.
func release(repo *journal.Repo) { _ = repo.Close() }

// write makes a plan's changes. Every command that edits goes through it, by
// way of [app.writeRun] unless it keeps the record itself.
func (a *app) write(ctx context.Context, repo *journal.Repo, plan *pipeline.Plan) error {
	if len(plan.Changes) > 0 {
		if err := repo.Write(ctx, journal.Batch{Changes: plan.Changes, Fixes: plan.Fixes}); err != nil {
			return err // which says what became of the files
		}
	}
	plan.Written()
	return nil
}

// reportOptions returns how cmd's output is to be written.
func (a *app) reportOptions(cmd *cobra.Command, read func(name string) ([]byte, error)) report.Options {
	rules := make(map[string]string)
	for _, an := range a.suite {
		rules[an.Name] = describeRule(an).Summary
	}
	return report.Options{
		Format: a.format.value, Explain: a.explain, Diff: a.diff, Color: colorful(a.stdout),
		Command: cmd.Name(), Version: version(), Rules: rules, Read: read,
	}
}

// print writes a report, and its problems to standard error. It returns the
// exit code for those, and for what waits under --strict.
func (a *app) print(cmd *cobra.Command, r *verdict.Report, read func(name string) ([]byte, error)) error {
	a.progress.clear()
	if err := report.Write(a.stdout, r, a.reportOptions(cmd, read)); err != nil {
		return err
	}
	for _, problem := range r.Problems {
		a.warn(display.Line(problem.Message))
	}
	switch {
	case len(r.Problems) > 0:
		return exitFailed
	case a.strict && r.Summary().Proposed > 0:
		return exitWaiting
	}
	return nil
}

func isTerminal[T any](stream T) bool {
	f, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func colorful(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

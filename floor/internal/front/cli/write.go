package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/store/deliver"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
	"github.com/fixfloor/fixfloor/floor/internal/task/inbox"
	"github.com/fixfloor/fixfloor/floor/internal/task/upgrade"
)

// A lockedRepo is the repository and its record, while this run holds the lock.
type lockedRepo struct {
	*journal.Repo
	store *record.Store
}

// lock takes the repository's lock, and opens the record for cmd.
func (a *app) lock(cmd *cobra.Command) (*lockedRepo, error) {
	repo, err := journal.Open(cmd.Context(), a.root, a.warn)
	if err != nil {
		return nil, err
	}
	r := &lockedRepo{Repo: repo}
	if r.store, err = record.Open(repo, a.root, cmd.Name()); err != nil {
		r.release()
		return nil, fmt.Errorf("nothing was changed: %w", err)
	}
	return r, nil
}

// openLocked is open for a command that may write. It takes the repository's
// lock first, so a second run waits and then sees the first one's work.
func (a *app) openLocked(cmd *cobra.Command, scope workspace.Scope) (*pipeline.Session, *lockedRepo, error) {
	if err := workspace.CheckModule(cmd.Context(), a.Dir); err != nil {
		return nil, nil, err
	}
	repo, err := a.lock(cmd)
	if err != nil {
		return nil, nil, err
	}
	s, err := a.open(cmd.Context(), scope)
	if err != nil {
		repo.release()
	}
	return s, repo, err
}

// release frees the lock. The process's end would too, so an error is of no
// consequence.
func (r *lockedRepo) release() { _ = r.Close() }

// write makes a plan's changes. Every command that edits goes through it, by
// way of [lockedRepo.writeRun] unless it keeps the record itself.
func (r *lockedRepo) write(ctx context.Context, plan *pipeline.Plan) error {
	if len(plan.Changes) > 0 {
		if err := r.Write(ctx, journal.Batch{Changes: plan.Changes, Fixes: plan.Fixes}); err != nil {
			return err // which says what became of the files
		}
		if plan.After != nil {
			_ = r.store.Rebase(plan.Changes, plan.After.PackageName) // at worst, a proposal is stale
		}
	}
	plan.Written()
	return nil
}

// writeRun makes a plan's changes, records its decisions and queues its
// proposals. The caller fills in all of run but its Decisions.
func (r *lockedRepo) writeRun(ctx context.Context, plan *pipeline.Plan, run record.Run) error {
	if err := r.write(ctx, plan); err != nil {
		return err
	}
	run.Decisions = plan.Report.Decisions
	return unrecorded(plan, r.store.Add(run))
}

// unrecorded makes it plain that err, if any, came after plan was written.
func unrecorded(plan *pipeline.Plan, err error) error {
	if err != nil && len(plan.Changes) > 0 {
		return fmt.Errorf("the fixes were applied, and undo takes them back, but: %w", err)
	}
	return err
}

// analyzerRun describes a plan of our own analyzers to the record. An earlier
// proposal is closed only if this plan looked where it was, and did not find it.
func analyzerRun(s *pipeline.Session, opts pipeline.Options, plan *pipeline.Plan) record.Run {
	packages, _ := s.Workspace.Match(opts.Patterns) // the plan matched them
	searched := make(map[string]bool)
	for _, pkg := range packages {
		searched[pkg.Path] = opts.Only == nil
	}
	for _, problem := range plan.Report.Problems {
		delete(searched, problem.Package)
	}
	rules := pipeline.Names(s.Enabled)
	return record.Run{Origin: record.Analyzer, Tags: s.Policy.Tags, Covers: func(p *record.Proposal) bool {
		if _, err := s.Workspace.ReadFile(p.Decision.File); errors.Is(err, fs.ErrNotExist) {
			return true
		}
		if slices.Contains(plan.Report.Omitted.Files, p.Decision.File) {
			return false
		}
		pkg := s.Workspace.PackageOf(p.Decision.File)
		return pkg != nil && searched[pkg.Path] && slices.Contains(rules, p.Decision.Rule) && slices.Equal(p.Tags, s.Policy.Tags)
	}}
}

// deliveryFlags adds the capabilities' flags to cmd, and has it check them before
// it runs.
func (a *app) deliveryFlags(cmd *cobra.Command) {
	a.commitFlag(cmd)
	f := cmd.Flags()
	f.BoolVar(&a.grants.Push, "push", false, "push the branch if this run made commits; never forced")
	f.BoolVar(&a.grants.Comment, "comment", false, "put the report in one pull-request comment, through gh")
	f.StringVar(&a.grants.PullRequest, "pr", "", "the pull request's `NUMBER` or URL for --comment (default: that of the branch)")
}

// commitFlag is deliveryFlags for a command that can only commit.
func (a *app) commitFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.grants.Commit, "commit", false, "commit the fixes, one commit a rule, without your own changes")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		a.client, err = deliver.New(cmd.Context(), a.root, a.grants)
		return err
	}
}

// wording returns what the messages of commits are made from.
func (a *app) wording(answers []inbox.Answer) deliver.Wording {
	w := deliver.Wording{Summaries: a.summaries(), Reasons: make(map[string]string)}
	for _, answer := range answers {
		w.Reasons[answer.Choice] = answer.Reason
	}
	return w
}

// finish takes a plan that was written as far as the flags allow, and prints its
// report. The repository's lock must be free.
func (a *app) finish(cmd *cobra.Command, plan *pipeline.Plan) error {
	var failure error
	// Only resolve must account for capabilities that nobody asked for.
	if a.grants.Any() || cmd.Name() == "resolve" {
		a.progress.clear()
		written := deliver.Written{Plans: []*pipeline.Plan{plan}, Wording: a.wording(nil)}
		if u := plan.Report.Upgrade; u != nil {
			written.Accounts = map[string][]string{upgrade.Rule: report.UpgradeAccount(u)}
		}
		failure = a.client.Deliver(cmd.Context(), written, plan.Report, func() (string, error) {
			var text strings.Builder
			opts := a.reportOptions(cmd, plan.After.ReadFile)
			opts.Format, opts.Color, opts.Explain = "markdown", false, false
			err := report.Write(&text, plan.Report, opts)
			return text.String(), err
		})
	}
	err := a.print(cmd, plan.Report, plan.After.ReadFile)
	if _, said := errors.AsType[exitCode](err); said && failure != nil {
		return failure
	}
	return errors.Join(err, failure)
}

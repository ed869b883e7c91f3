package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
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
func (a *app) openLocked(cmd *cobra.Command) (*pipeline.Session, *lockedRepo, error) {
	if err := workspace.CheckModule(a.Dir); err != nil {
		return nil, nil, err
	}
	repo, err := a.lock(cmd)
	if err != nil {
		return nil, nil, err
	}
	s, err := a.open(cmd.Context())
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
		pkg := s.Workspace.PackageOf(p.Decision.File)
		return pkg != nil && searched[pkg.Path] && slices.Contains(rules, p.Decision.Rule) && slices.Equal(p.Tags, s.Policy.Tags)
	}}
}

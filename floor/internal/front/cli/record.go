package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

// openStore opens the record for cmd, which holds the lock of repo.
func (a *app) openStore(cmd *cobra.Command, repo *journal.Repo) (*record.Store, error) {
	root, err := a.root()
	if err != nil {
		return nil, err
	}
	return record.Open(repo, root, cmd.Name())
}

// writeRun makes a plan's changes, records its decisions and queues its
// proposals. The caller fills in all of run but its Decisions.
func (a *app) writeRun(cmd *cobra.Command, repo *journal.Repo, plan *pipeline.Plan, run record.Run) error {
	store, err := a.openStore(cmd, repo)
	if err != nil {
		return fmt.Errorf("nothing was changed: %w", err)
	}
	if err := a.write(cmd.Context(), repo, plan); err != nil {
		return err
	}
	run.Decisions = plan.Report.Decisions
	return unrecorded(plan, store.Add(run))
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

package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
	"github.com/fixfloor/fixfloor/floor/internal/task/upgrade"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [packages]",
		Short: "Decide on each fix and print the decisions; change nothing",
		Long: `Check does all that fix does, in memory, and writes nothing in the repository.
It exits with 3 if fix would apply anything. Packages default to ./...`,
		Example: `  fixfloor check
  fixfloor check --explain --diff ./internal/...`,
		RunE: a.check,
	}
	a.fixFlags(cmd)
	return cmd
}

// fixFlags adds the flags that check and fix share.
func (a *app) fixFlags(cmd *cobra.Command) {
	a.outputFlags(cmd)
	a.planFlags(cmd)
	cmd.Flags().BoolVar(&a.staged, "staged", false, "consider only staged files, and leave alone any that has unstaged work")
}

// A planner makes the plan that a command shows or writes.
type planner func(context.Context, *pipeline.Session, pipeline.Options) (*pipeline.Plan, error)

func planFixes(ctx context.Context, s *pipeline.Session, opts pipeline.Options) (*pipeline.Plan, error) {
	return s.Plan(ctx, opts)
}

func (a *app) check(cmd *cobra.Command, patterns []string) error {
	plan, err := a.preview(cmd, patterns, func(ctx context.Context, s *pipeline.Session, opts pipeline.Options) (*pipeline.Plan, error) {
		plan, err := s.Plan(ctx, opts)
		// Whoever asks about only some of the code is not after a clean-up.
		whole := opts.Only == nil && (len(patterns) == 0 || slices.Equal(patterns, []string{"./..."}))
		if err == nil && whole {
			plan.Report.OldGo, plan.Report.NewGo = string(upgrade.Outdated(s.Workspace)), string(upgrade.Newest(s.Workspace))
		}
		return plan, err
	})
	if err == nil && plan.Report.Summary().Applied > 0 {
		return exitFixable
	}
	return err
}

// preview prints a plan, and writes nothing.
func (a *app) preview(cmd *cobra.Command, patterns []string, makePlan planner) (*pipeline.Plan, error) {
	s, err := a.open(cmd.Context(), a.scope(cmd.Context(), patterns))
	if err != nil {
		return nil, err
	}
	if journal.Interrupted(s.Workspace.Root) {
		a.warn("a run was cut short while it wrote; the next fix will roll its files back")
	}
	opts, err := a.planOptions(cmd.Context(), s, patterns)
	if err != nil {
		return nil, err
	}
	plan, err := makePlan(cmd.Context(), s, opts)
	if err != nil {
		return nil, err
	}
	plan.Report.Releases = s.Releases(plan.Report)
	return plan, a.print(cmd, plan.Report, s.Workspace.ReadFile)
}

func (a *app) fixCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fix [packages]",
		Short: "Apply the fixes above the floor, and propose the rest",
		Long: `Fix runs the analyzers until nothing changes, applies the fixes that are above the
floor and type-check, and saves the others as proposals. Files are replaced
atomically, and undo takes a run back. Packages default to ./...`,
		Example: `  fixfloor fix
  fixfloor fix --wide --only any,rangeint`,
		RunE: func(cmd *cobra.Command, patterns []string) error { return a.apply(cmd, patterns, planFixes) },
	}
	a.applyFlags(cmd)
	return cmd
}

// applyFlags adds the flags that fix and upgrade share.
func (a *app) applyFlags(cmd *cobra.Command) {
	a.fixFlags(cmd)
	cmd.Flags().BoolVar(&a.runTests, "run-tests", false, "first run the tests that the fixes reach, and leave out any fix that turns one red")
	cmd.Flags().BoolVar(&a.exitCode, "exit-code", false, "exit with 3 if a file was changed, which stops a commit from a git hook")
	a.deliveryFlags(cmd)
}

// apply writes a plan, records it and takes it as far as the flags allow.
func (a *app) apply(cmd *cobra.Command, patterns []string, makePlan planner) error {
	ctx := cmd.Context()
	s, repo, err := a.openLocked(cmd, a.scope(ctx, patterns))
	if err != nil {
		return err
	}
	defer repo.release()
	opts, err := a.planOptions(ctx, s, patterns)
	if err != nil {
		return err
	}
	opts.Write = true
	plan, err := makePlan(ctx, s, opts)
	if err != nil {
		return err
	}
	plan.Report.Releases = s.Releases(plan.Report)
	a.warnOfUndone(repo.store.Log, plan)
	if err := repo.writeRun(ctx, plan, analyzerRun(s, opts, plan)); err != nil {
		return err
	}
	repo.release() // a git hook may run fixfloor
	if err := a.finish(cmd, plan); err != nil || !a.exitCode || len(plan.Changes) == 0 {
		return err
	}
	if a.staged {
		a.warn("the fixes are not staged: look at them with git diff, stage them, and commit again")
	}
	return exitFixable
}

// warnOfUndone says so if plan applies fixes that a person has taken back.
func (a *app) warnOfUndone(log *record.Log, plan *pipeline.Plan) {
	latest := log.Latest()
	again := slices.DeleteFunc(slices.Clone(plan.Fixes), func(f patch.Fix) bool {
		return latest[f.ID] == nil || latest[f.ID].Kind != record.Undone
	})
	if len(again) > 0 {
		a.warn("applying again " + countByRule(again) + ", which you had undone\n" +
			`to keep a fix out, undo it and then run "fixfloor reject ID"; for a whole rule, list it under disable in ` + policy.ConfigFile)
	}
}

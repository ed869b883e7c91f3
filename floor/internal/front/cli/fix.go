package cli

import (
	"github.com/spf13/cobra"
)

func (a *app) fixCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fix [packages]",
		Short: "Apply the fixes above the floor, and propose the rest",
		Long: `Fix runs the analyzers until nothing changes, applies the fixes that are above the
floor and type-check, and saves the others as proposals. Files are replaced
atomically, and undo takes a run back. Packages default to ./...`,
		Example: `  fixfloor fix
  fixfloor fix --wide --only any,rangeint`,
		RunE: a.fix,
	}
	a.outputFlags(cmd)
	a.floorFlags(cmd)
	a.planFlags(cmd)
	a.stagedFlag(cmd)
	cmd.Flags().BoolVar(&a.runTests, "run-tests", false, "first run the tests that the fixes reach, and leave out any fix that turns one red")
	a.deliveryFlags(cmd)
	return cmd
}

func (a *app) fix(cmd *cobra.Command, patterns []string) error {
	ctx := cmd.Context()
	s, repo, err := a.openLocked(ctx)
	if err != nil {
		return err
	}
	defer release(repo)
	opts := a.planOptions(patterns)
	opts.Write = true
	if err := a.onlyStaged(ctx, s, &opts); err != nil {
		return err
	}
	if err := a.onlyNew(ctx, s, &opts); err != nil {
		return err
	}
	plan, err := s.Plan(ctx, opts)
	if err != nil {
		return err
	}
	if err := a.writeRun(cmd, repo, plan, analyzerRun(s, opts, plan)); err != nil {
		return err
	}
	release(repo) // a git hook may run fixfloor
	return a.finish(cmd, plan)
}

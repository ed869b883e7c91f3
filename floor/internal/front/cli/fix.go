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
	s, repo, err := a.openLocked(cmd)
	if err != nil {
		return err
	}
	defer repo.release()
	opts, err := a.planOptions(ctx, s, patterns)
	if err != nil {
		return err
	}
	opts.Write = true
	plan, err := s.Plan(ctx, opts)
	if err != nil {
		return err
	}
	if err := repo.writeRun(ctx, plan, analyzerRun(s, opts, plan)); err != nil {
		return err
	}
	repo.release() // a git hook may run fixfloor
	return a.finish(cmd, plan)
}

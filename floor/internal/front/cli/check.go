package cli

import (
	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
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
	a.outputFlags(cmd)
	a.floorFlags(cmd)
	a.planFlags(cmd)
	a.stagedFlag(cmd)
	return cmd
}

func (a *app) check(cmd *cobra.Command, patterns []string) error {
	s, err := a.open(cmd.Context())
	if err != nil {
		return err
	}
	if journal.Interrupted(s.Workspace.Root) {
		a.warn("a run was cut short while it wrote; the next fix will roll its files back")
	}
	opts, err := a.planOptions(cmd.Context(), s, patterns)
	if err != nil {
		return err
	}
	plan, err := s.Plan(cmd.Context(), opts)
	if err != nil {
		return err
	}
	if err := a.print(cmd, plan.Report, s.Workspace.ReadFile); err != nil {
		return err
	}
	if plan.Report.Summary().Applied > 0 {
		return exitFixable
	}
	return nil
}

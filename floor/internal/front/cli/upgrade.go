package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/task/upgrade"
)

func (a *app) upgradeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "upgrade VERSION [packages]",
		Short: "Raise the go line, say what that changes, and apply what it allows",
		Long: `Upgrade raises the go line and says what that alone changes: the loops that can tell
that each iteration has its own variables, the GODEBUG defaults, and the CI files
that name an older Go. It then fixes as fix --wide does. One undo takes all of it back.`,
		Example: `  fixfloor upgrade 1.26 --dry-run
  fixfloor upgrade 1.26 --run-tests --commit`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the version of Go, as in: fixfloor upgrade 1.26")
			}
			return nil
		},
		RunE: a.upgrade,
	}
	a.applyFlags(cmd)
	cmd.Flags().BoolVarP(&a.dryRun, "dry-run", "n", false, "say all of it, and change nothing")
	for _, name := range []string{"commit", "push", "comment"} {
		cmd.MarkFlagsMutuallyExclusive("dry-run", name)
	}
	return cmd
}

func (a *app) upgrade(cmd *cobra.Command, args []string) error {
	to, err := upgrade.ParseVersion(args[0])
	if err != nil {
		return err
	}
	planUpgrade := func(ctx context.Context, s *pipeline.Session, opts pipeline.Options) (*pipeline.Plan, error) {
		plan, err := upgrade.Plan(ctx, s, to, opts)
		if err == nil && a.grants.Commit {
			err = a.checkCommitted(ctx, plan)
		}
		return plan, err
	}
	if a.dryRun {
		_, err := a.preview(cmd, args[1:], planUpgrade)
		return err
	}
	return a.apply(cmd, args[1:], planUpgrade)
}

// checkCommitted refuses an upgrade whose module files have changes that are not
// committed. The go line might be left out, and no later commit would build.
func (a *app) checkCommitted(ctx context.Context, plan *pipeline.Plan) error {
	repo, err := git.Open(ctx, a.root)
	if err != nil {
		return err
	}
	for _, fix := range plan.Fixes {
		if fix.Rule != upgrade.Rule {
			continue
		}
		for _, p := range fix.Patches {
			status, err := repo.Line(ctx, "status", "--porcelain", "--", ":(literal)"+p.File)
			if err != nil {
				return err
			}
			if status != "" {
				return fmt.Errorf("--commit: nothing was changed, as %s has changes that are not committed", p.File)
			}
		}
	}
	return nil
}

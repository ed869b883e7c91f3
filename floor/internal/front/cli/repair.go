package cli

import (
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/intake/agent"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
	"github.com/fixfloor/fixfloor/floor/internal/task/repair"
)

// agentFlags adds the flags that name an agent and bound it.
func agentFlags(cmd *cobra.Command) *agent.Agent {
	g, f := new(agent.Agent), cmd.Flags()
	f.StringVar(&g.Command, "agent", "", "a shell `COMMAND` that reads a task on standard input and edits the files around it")
	f.IntVar(&g.Limit, "limit", 0, "launch the agent at most `N` times (default 0: never)")
	f.DurationVar(&g.Timeout, "timeout", 10*time.Minute, "stop any one command after `DURATION`")
	return g
}

func (a *app) repairCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair --check COMMAND [packages]",
		Short: "Make a failing check pass, without weakening it",
		Long: `Repair runs a check and, if it fails, tries our own fixes above the floor. Then it
may launch an agent, at most --limit times. Both run in scratch copies. A patch
that passes by editing a test, stubbing code or special-casing is reported as
routed. An honest one becomes a proposal. It exits with 2 unless the check now
passes. The packages, ./... by default, are where our own fixes are looked for.`,
		Example: `  fixfloor repair --check 'go vet ./...'
  fixfloor repair --check 'go test ./...' --agent 'claude -p --permission-mode acceptEdits' --limit 2`,
	}
	var req repair.Request
	cmd.Flags().StringVar(&req.Check, "check", "", "the shell `COMMAND` that must exit with 0")
	req.Agent = agentFlags(cmd)
	a.outputFlags(cmd)
	a.floorFlags(cmd)
	a.planFlags(cmd)
	a.deliveryFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, patterns []string) error {
		req.Timeout, req.Options = req.Agent.Timeout, a.planOptions(patterns)
		return a.repair(cmd, req)
	}
	return cmd
}

func (a *app) repair(cmd *cobra.Command, req repair.Request) error {
	ctx := cmd.Context()
	if strings.TrimSpace(req.Check) == "" {
		return errors.New("repair needs --check COMMAND")
	}
	if err := req.Agent.Validate(); err != nil {
		return err
	}
	root, within, err := a.whereabouts()
	if err != nil {
		return err
	}
	req.Dir = filepath.ToSlash(within)
	// The lock is taken only to write, since an agent can take many minutes.
	// A file that changes meanwhile stops the write.
	if journal.Interrupted(root) {
		repo, err := journal.Open(ctx, root, a.warn)
		if err != nil {
			return err
		}
		release(repo)
	}
	s, err := a.open(ctx)
	if err != nil {
		return err
	}
	if err := a.onlyNew(ctx, s, &req.Options); err != nil {
		return err
	}
	res, err := repair.Run(ctx, s, req)
	if err != nil {
		return err
	}
	if len(res.Report.Decisions) > 0 {
		repo, err := journal.Open(ctx, root, a.warn)
		if err != nil {
			return err
		}
		err = a.writeRun(cmd, repo, res.Plan, res.Run)
		release(repo)
		if err != nil {
			return err
		}
	}
	if err := a.finish(cmd, res.Plan); err != nil {
		return err
	}
	if outcome := res.Report.Repair.Outcome; outcome != verdict.Passing && outcome != verdict.Repaired {
		return exitWaiting
	}
	return nil
}

package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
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
	a.planFlags(cmd)
	a.deliveryFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, patterns []string) error { return a.repair(cmd, req, patterns) }
	return cmd
}

func (a *app) repair(cmd *cobra.Command, req repair.Request, patterns []string) error {
	ctx := cmd.Context()
	req.Dir, req.Command = a.realDir, a.given(cmd).Command
	if strings.TrimSpace(req.Check) == "" {
		return errors.New("repair needs --check COMMAND")
	}
	if err := req.Agent.Validate(); err != nil {
		return err
	}
	// The lock is taken only to write, since an agent can take many minutes.
	// A file that changes meanwhile stops the write.
	if journal.Interrupted(a.root) {
		repo, err := a.lock(cmd)
		if err != nil {
			return err
		}
		repo.release()
	}
	s, err := a.open(ctx, workspace.Scope{})
	if err != nil {
		return err
	}
	if req.Options, err = a.planOptions(ctx, s, patterns); err != nil {
		return err
	}
	res, err := repair.Run(ctx, s, req)
	if err != nil {
		return err
	}
	if len(res.Report.Decisions) > 0 {
		repo, err := a.lock(cmd)
		if err != nil {
			return err
		}
		err = repo.writeRun(ctx, res.Plan, res.Run)
		repo.release()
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

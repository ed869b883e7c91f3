package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/front/hook"
)

func (a *app) hookCommand() *cobra.Command {
	var retries uint
	cmd := &cobra.Command{
		Use:   "hook AGENT",
		Short: "Run the gate when a coding agent ends its turn",
		Long: `Hook is run by a coding agent, with an event on standard input. When a turn begins
it notes the state of the work tree. When the agent wants to stop, it judges all
that changed since. If a check was edited it sends the agent back, and once the
retries are used up it tells the person.

This guards against drift. It is no security boundary: an agent that can edit the
repository can edit the hook too.

AGENT is one of ` + strings.Join(hook.Names(), ", ") + ".",
		Example:   "  fixfloor hook install claude",
		Args:      oneAgent,
		ValidArgs: hook.Names(),
		RunE:      func(cmd *cobra.Command, args []string) error { return a.hook(cmd, args[0], int(retries)) },
	}
	cmd.Flags().UintVar(&retries, "retries", 2, "send the agent back at most `N` times in a turn")
	a.stopFlag(cmd)
	cmd.AddCommand(&cobra.Command{
		Use:       "install AGENT",
		Short:     "Add the hook to an agent's settings for this repository",
		Args:      oneAgent,
		ValidArgs: hook.Names(),
		RunE:      func(cmd *cobra.Command, args []string) error { return a.installHook(cmd, args[0]) },
	})
	return cmd
}

func oneAgent(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one agent: %s", strings.Join(hook.Names(), ", "))
	}
	return nil
}

func (a *app) hook(cmd *cobra.Command, name string, retries int) error {
	agent, err := hook.Lookup(name)
	if err != nil {
		return err
	}
	if isTerminal(a.stdin) {
		return fmt.Errorf("%s runs this command; `fixfloor hook install %s` tells it to", agent.Title, agent.Name)
	}
	event, err := hook.ReadEvent(a.stdin)
	if err != nil {
		return err
	}
	g, err := a.openGate(cmd.Context(), cmp.Or(a.Dir, event.Dir))
	if errors.Is(err, git.ErrNoRepository) {
		return nil // a hook in the user's own settings runs everywhere
	} else if err != nil {
		return err
	}
	approved, err := approvals(g.Repo.Root, nil)
	if err != nil {
		return err
	}
	reply, err := hook.Hook{Agent: agent, Gate: g, Retries: retries, Approved: approved}.Handle(cmd.Context(), event)
	switch {
	case err != nil:
		return err
	case reply.ToAgent != "":
		fmt.Fprint(a.stderr, reply.ToAgent)
		return exitWaiting
	case reply.ToPerson != "":
		a.queueGate(cmd, g.Repo.Root, reply.Decision, reply.Reason, "")
		return json.NewEncoder(a.stdout).Encode(map[string]string{"systemMessage": reply.ToPerson})
	}
	return nil
}

func (a *app) installHook(cmd *cobra.Command, name string) error {
	agent, err := hook.Lookup(name)
	if err != nil {
		return err
	}
	repo, err := git.Open(cmd.Context(), cmp.Or(a.Dir, "."))
	if err != nil {
		return err
	}
	changed, err := agent.Install(repo.Root)
	switch {
	case err != nil:
		return err
	case changed:
		fmt.Fprintf(a.stdout, "Added the hook to %s. %s\n", display.Line(agent.Settings), agent.AfterInstall)
	default:
		fmt.Fprintf(a.stdout, "%s has the hook already.\n", agent.Settings)
	}
	if _, err := exec.LookPath("fixfloor"); err != nil {
		a.warn("fixfloor is not on the PATH, where " + agent.Title + " will look for it")
	}
	return nil
}

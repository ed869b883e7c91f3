package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/front/hook"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

func (a *app) hookCommand() *cobra.Command {
	var retries uint
	cmd := &cobra.Command{
		Use:   "hook AGENT",
		Short: "Run the gate when a coding agent ends its turn",
		Long: `Hook is run by a coding agent, with an event on standard input. When a turn begins
it notes the state of the work tree. When the agent wants to stop, it judges all
that changed since. If a check was edited it sends the agent back, to put it back
or to explain. What is still there then goes to the person.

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
	dirs := []string{a.Dir}
	if a.Dir == "" {
		dirs = []string{cmp.Or(os.Getenv(agent.ProjectDir), event.Dir), event.Dir}
	}
	h := hook.Hook{Agent: agent, Retries: retries}
	for _, dir := range dirs {
		g, err := a.openGate(cmd.Context(), dir)
		switch {
		case errors.Is(err, git.ErrNoRepository): // a hook in the user's own settings runs everywhere
		case err != nil && h.Gate == nil: // or the agent has deleted its folder
			return err
		case err == nil && !slices.Contains(h.Homes, g.Repo.Root):
			h.Gate, h.Homes = g, append(h.Homes, g.Repo.Root)
		}
	}
	if h.Gate == nil {
		return nil
	}
	reply, err := h.Handle(cmd.Context(), event)
	if len(reply.PutBack) > 0 {
		for _, root := range withMain(cmd.Context(), h.Homes[0]) {
			err = errors.Join(err, writeRecord(cmd, root, func(store *record.Store) error { return store.DropEdits(reply.PutBack) }))
		}
	}
	if reply.ToAgent == "" && reply.ToPerson == "" {
		return err
	}
	if err != nil {
		reply.ToPerson += "fixfloor: " + display.Line(err.Error())
	}
	for _, w := range reply.Waiting {
		for _, root := range withMain(cmd.Context(), w.Root) {
			a.queueGate(cmd, root, w.Decision, w.Changes, w.Reason, "")
		}
	}
	return a.answerHook(reply)
}

// withMain returns a work tree, and then the main one if that is another. A session's own may be removed when it ends.
func withMain(ctx context.Context, root string) []string {
	roots, _ := git.At(root).WorkTrees(ctx) // or else its own will do
	return slices.Compact(append([]string{root}, roots[:min(len(roots), 1)]...))
}

// answerHook blocks in both of the agents' ways at once. Status 2 alone will not do:
// if standard output is empty and the reason quotes "no such file", Claude Code
// takes it for a missing script and goes on.
func (a *app) answerHook(reply hook.Reply) error {
	out := struct {
		Decision      string `json:"decision,omitempty"`
		Reason        string `json:"reason,omitempty"`
		SystemMessage string `json:"systemMessage,omitempty"`
	}{Reason: reply.ToAgent, SystemMessage: strings.TrimSpace(reply.ToPerson)}
	if reply.ToAgent == "" {
		return json.NewEncoder(a.stdout).Encode(out)
	}
	out.Decision = "block"
	fmt.Fprint(a.stderr, reply.ToAgent)
	return cmp.Or(json.NewEncoder(a.stdout).Encode(out), error(exitWaiting))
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

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/store/deliver"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
	"github.com/fixfloor/fixfloor/floor/internal/task/inbox"
)

// inboxFlags adds the flags with which check may have found a proposal.
func (a *app) inboxFlags(cmd *cobra.Command) {
	a.planFlags(cmd)
	for _, name := range []string{"confidence", "blast", "disable", "only", "wide", "tests", "strict", "new-from-rev"} {
		_ = cmd.Flags().MarkHidden(name) // the flag exists
	}
}

// openInbox reads the proposals. It takes no lock and writes nothing.
func (a *app) openInbox() (*inbox.Inbox, error) {
	cfg, err := a.config()
	if err != nil {
		return nil, err
	}
	return inbox.Read(a.root, cfg, func(ctx context.Context, s *pipeline.Session) (pipeline.Options, error) {
		return a.planOptions(ctx, s, nil)
	})
}

// refresh brings proposals up to date. Those that are stored can be shown even
// if that fails.
func (a *app) refresh(ctx context.Context, d *inbox.Inbox, proposals []*record.Proposal) error {
	err := d.Refresh(ctx, proposals)
	a.progress.clear()
	if err != nil && ctx.Err() == nil {
		a.warn("showing proposals as they were stored: " + err.Error())
	}
	return ctx.Err()
}

// checkRuleNames reports a --rule that is neither ours nor in the record.
func (a *app) checkRuleNames(log *record.Log, rules []string) error {
	for _, rule := range rules {
		recorded := slices.ContainsFunc(log.Events, func(e record.Event) bool { return strings.EqualFold(e.Rule, rule) })
		if _, err := pipeline.Lookup(a.suite, rule); err != nil && !recorded && !strings.Contains(rule, "/") {
			return err
		}
	}
	return nil
}

// completeIDs completes the IDs of the stored proposals.
func (a *app) completeIDs(*cobra.Command, []string, string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if root, err := workspace.FindRoot(a.Dir); err == nil {
		proposals, _ := record.Proposals(root) // with none, nothing is offered
		for _, p := range proposals {
			d := &p.Decision
			ids = append(ids, cobra.CompletionWithDesc(display.Line(d.ID), display.Line(fmt.Sprintf("%s %s:%d", d.Rule, d.File, d.Line))))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// carryOut acts on answers under the repository's lock, and says what came of them.
func (a *app) carryOut(cmd *cobra.Command, d *inbox.Inbox, answers []inbox.Answer) error {
	repo, err := a.lock(cmd)
	if err != nil {
		return err
	}
	defer repo.release()
	written := deliver.Written{Wording: a.wording(answers)}
	recorded := len(repo.store.Log.Events)
	outcome, err := d.Carry(cmd.Context(), repo.store, answers, func(ctx context.Context, plan *pipeline.Plan) error {
		err := repo.write(ctx, plan)
		if err == nil {
			written.Plans = append(written.Plans, plan)
		}
		return err
	})
	repo.release() // a git hook may run fixfloor
	err = errors.Join(err, a.shareAnswers(cmd, repo.store.Log.Events[recorded:]))
	a.progress.clear()
	r := &verdict.Report{Floor: d.Config.Policy.Floor, Decisions: outcome.Decisions}
	if a.grants.Commit && len(r.Decisions) > 0 {
		err = errors.Join(err, a.client.Deliver(cmd.Context(), written, r, nil))
	}
	switch {
	case err != nil && len(outcome.Decisions) == 0:
	case a.format == "text":
		_, printErr := io.WriteString(a.stdout, outcome.Text()+notes(r.Capabilities))
		err = errors.Join(err, printErr)
	default:
		err = errors.Join(err, report.Write(a.stdout, r, a.reportOptions(cmd, reader(a.root))))
	}
	if unmet := outcome.Unmet(); err == nil && len(unmet) > 0 {
		a.warn(display.Count(len(unmet), "accepted fix") + " could not be applied: " + display.Line(unmet[0].Why))
		return exitFailed
	}
	return err
}

// shareAnswers copies the answers on gated diffs to the record of the main work tree.
// They count in every work tree, and this one may be removed.
func (a *app) shareAnswers(cmd *cobra.Command, events []record.Event) error {
	answers := slices.DeleteFunc(slices.Clone(events), func(e record.Event) bool { return e.Origin != record.Gate })
	if len(answers) == 0 {
		return nil
	}
	roots, err := git.At(a.root).WorkTrees(cmd.Context())
	if err != nil || roots[0] == a.root {
		return err
	}
	if err := writeRecord(cmd, roots[0], func(store *record.Store) error { return store.NoteEvents(answers) }); err != nil {
		a.warn("the answer will go when this work tree does, as the main one could not be told: " + err.Error())
	}
	return nil
}

// notes returns a line for each thing that was done with a capability.
func notes(capabilities []verdict.Capability) string {
	var lines strings.Builder
	for _, c := range capabilities {
		for _, note := range c.Notes {
			fmt.Fprintf(&lines, "%s: %s\n", c.Name, display.Line(note))
		}
	}
	return lines.String()
}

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
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
	"github.com/fixfloor/fixfloor/floor/internal/task/inbox"
)

// inboxFlags adds the flags with which check may have found a proposal.
func (a *app) inboxFlags(cmd *cobra.Command) {
	a.floorFlags(cmd)
	a.planFlags(cmd)
	for _, name := range []string{"confidence", "blast", "disable", "only", "wide", "tests", "strict", "new-from-rev"} {
		_ = cmd.Flags().MarkHidden(name) // the flag exists
	}
}

// A repoInbox is a repository's proposals, with what is needed to show them.
type repoInbox struct {
	*inbox.Inbox
	root   string
	policy *policy.Policy
}

// openInbox reads the proposals. It takes no lock and writes nothing.
func (a *app) openInbox() (*repoInbox, error) {
	root, err := a.root()
	if err != nil {
		return nil, err
	}
	p, err := a.loadPolicy(reader(root))
	if err != nil {
		return nil, err
	}
	in := &inbox.Inbox{Tags: p.Tags, Options: a.planOptions(nil)}
	in.Options.Names = false
	in.Load = func(ctx context.Context, tags []string) (*pipeline.Session, error) {
		own := *p
		own.Tags = tags
		return a.openWith(ctx, &own)
	}
	in.Narrow = a.onlyNew
	if in.Log, err = record.Read(root); err != nil {
		return nil, err
	}
	if in.Stored, err = record.Proposals(root); err != nil {
		return nil, err
	}
	return &repoInbox{in, root, p}, nil
}

// refresh brings proposals up to date. Those that are stored can be shown even
// if that fails.
func (a *app) refresh(ctx context.Context, d *repoInbox, proposals []*record.Proposal) error {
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
	if root, err := a.root(); err == nil {
		proposals, _ := record.Proposals(root) // with none, nothing is offered
		for _, p := range proposals {
			d := &p.Decision
			ids = append(ids, cobra.CompletionWithDesc(display.Line(d.ID), display.Line(fmt.Sprintf("%s %s:%d", d.Rule, d.File, d.Line))))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// carryOut acts on answers under the repository's lock, and says what came of them.
func (a *app) carryOut(cmd *cobra.Command, d *repoInbox, answers []inbox.Answer) error {
	ctx := cmd.Context()
	repo, err := journal.Open(ctx, d.root, a.warn)
	if err != nil {
		return err
	}
	defer release(repo)
	store, err := a.openStore(cmd, repo)
	if err != nil {
		return err
	}
	outcome, err := d.Carry(ctx, store, answers, func(plan *pipeline.Plan) error { return a.write(ctx, repo, plan) })
	a.progress.clear()
	switch {
	case err != nil && len(outcome.Decisions) == 0:
	case a.format.value == "text":
		_, printErr := io.WriteString(a.stdout, outcome.Text())
		err = errors.Join(err, printErr)
	default:
		r := &verdict.Report{Floor: d.policy.Floor, Decisions: outcome.Decisions}
		err = errors.Join(err, report.Write(a.stdout, r, a.reportOptions(cmd, reader(d.root))))
	}
	if err == nil && outcome.Unmet > 0 {
		a.warn(display.Count(outcome.Unmet, "accepted fix") + " could not be applied: " + display.Line(outcome.Why))
		return exitFailed
	}
	return err
}

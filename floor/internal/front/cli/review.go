package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/front/review"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
	"github.com/fixfloor/fixfloor/floor/internal/task/inbox"
)

func (a *app) reviewCommand() *cobra.Command {
	var (
		rules       []string
		interactive bool
	)
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Answer the open proposals, one at a time",
		Long: `Review shows each proposal's diff, why it waits, what it reaches and which tests
get there, and asks what to do. The answers are carried out together at the end.
Without a terminal, or with --format, it lists the proposals.`,
		Example: `  fixfloor review
  fixfloor review --rule minmax`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			d, err := a.openInbox()
			if err != nil {
				return err
			}
			proposals, err := a.waiting(ctx, d, rules)
			if err != nil {
				return err
			}
			if !cmd.Flags().Changed("interactive") {
				interactive = isTerminal(a.stdin) && isTerminal(a.stdout) && !cmd.Flags().Changed("format")
			}
			if !interactive || len(proposals) == 0 {
				return a.listProposals(cmd, d, proposals)
			}
			refresh := func(next []*record.Proposal) error { return a.refresh(ctx, d, next) }
			answers, err := review.Ask(ctx, a.stdin, a.stdout, proposals, refresh, a.reportOptions(cmd, nil))
			if errors.Is(err, context.Canceled) {
				return errors.New("interrupted; the answers were dropped, and nothing was changed")
			}
			if err != nil || len(answers) == 0 {
				return err
			}
			fmt.Fprintln(a.stdout)
			return a.carryOut(cmd, d, answers)
		},
	}
	cmd.Flags().StringSliceVar(&rules, "rule", nil, "only the proposals of the rules `NAMES`")
	cmd.Flags().BoolVarP(&interactive, "interactive", "i", false, "ask even without a terminal")
	a.outputFlags(cmd)
	a.inboxFlags(cmd)
	a.commitFlag(cmd)
	return cmd
}

// waiting returns the open proposals of rules, or of all.
func (a *app) waiting(ctx context.Context, d *inbox.Inbox, rules []string) ([]*record.Proposal, error) {
	if err := a.checkRuleNames(d.Log, rules); err != nil {
		return nil, err
	}
	defer a.progress.clear()
	return d.Open(ctx, rules)
}

// listProposals prints those of proposals that still fit the code.
func (a *app) listProposals(cmd *cobra.Command, d *inbox.Inbox, proposals []*record.Proposal) error {
	outdated := record.Touched(a.root, proposals)
	if slices.Contains([]string{"html", "sarif", "rdjson"}, a.format) {
		outdated = proposals // these show reach or edits, which are not stored
	}
	if err := a.refresh(cmd.Context(), d, outdated); err != nil {
		return err
	}
	open := slices.DeleteFunc(slices.Clone(proposals), func(p *record.Proposal) bool { return p.Decision.Status != verdict.Awaiting })
	if n := len(proposals) - len(open); n > 0 {
		a.warn("left out " + display.Count(n, "proposal") + " gone stale or since dismissed; fixfloor fix proposes afresh")
	}
	if len(open) == 0 && a.format == "text" {
		_, err := fmt.Fprintln(a.stdout, "No proposal is waiting.")
		return err
	}
	a.explain = true
	return a.print(cmd, reportOf(d, open), reader(a.root))
}

func reportOf(d *inbox.Inbox, proposals []*record.Proposal) *verdict.Report {
	r := &verdict.Report{Floor: d.Config.Policy.Floor}
	for _, p := range proposals {
		r.Decisions = append(r.Decisions, p.Decision)
	}
	return r
}

func (a *app) showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show ID...",
		Short: "Show a proposal: its diff, why it waits and what it reaches",
		Long: `Show prints all that is known of a proposal, or of each fix of a sweep, and changes
nothing. An ID from check works too. With --explain it names every declaration
and test that is reached.`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeIDs,
		RunE:              a.show,
	}
	a.outputFlags(cmd, report.GraphFormats...)
	a.inboxFlags(cmd)
	return cmd
}

func (a *app) show(cmd *cobra.Command, ids []string) error {
	d, err := a.openInbox()
	if err != nil {
		return err
	}
	picks, err := d.Find(cmd.Context(), ids)
	if err != nil {
		return err
	}
	var proposals []*record.Proposal
	for _, pick := range picks {
		proposals = append(proposals, pick.Proposal)
	}
	if err := a.refresh(cmd.Context(), d, proposals); err != nil {
		return err
	}
	graph := slices.Contains(report.GraphFormats, a.format)
	if !graph && a.format != "text" {
		return a.print(cmd, reportOf(d, proposals), reader(a.root))
	}
	for i := 0; i < len(proposals) && err == nil; i++ {
		if i > 0 {
			fmt.Fprintln(a.stdout)
		}
		if graph {
			err = report.WriteGraph(a.stdout, &proposals[i].Decision, a.format)
		} else {
			err = review.Show(a.stdout, proposals[i], a.reportOptions(cmd, nil))
		}
	}
	return err
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/front/review"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
	"github.com/fixfloor/fixfloor/floor/internal/task/inbox"
)

func (a *app) acceptCommand() *cobra.Command {
	return a.answerCommand(true, "why an edit to a check is right", &cobra.Command{
		Use:   "accept [ID...]",
		Short: "Apply proposals",
		Long: `Accept derives each fix again, type-checks it and writes it as fix would, so undo
takes it back. One whose code has changed fails as stale. An ID is that of a
proposal, a sweep or an alternative, from fix or from check. The ID of a diff that
gate stopped approves that diff. An edit to a check needs a reason.`,
		Example: `  fixfloor accept 3fa91c2e
  fixfloor accept --rule rangeint --commit
  fixfloor accept 9c01d2e4 --reason "the limit is now 20, as specified"`,
	})
}

func (a *app) rejectCommand() *cobra.Command {
	return a.answerCommand(false, "why not; it is kept in learned.toml", &cobra.Command{
		Use:   "reject [ID...]",
		Short: "Turn proposals down for good",
		Long: `Reject writes a dismiss entry for each proposal to .fixfloor/learned.toml. Commit
that file, and they are not proposed again on any machine.

For a diff that gate stopped it writes no entry, and takes back any approval. The
gate stops that diff for as long as its edits are there.`,
		Example: `  fixfloor reject b07d44a1 --reason "the if reads better"`,
	})
}

// answerCommand completes cmd as one that gives the same answer to all that it names.
func (a *app) answerCommand(accept bool, reasonUsage string, cmd *cobra.Command) *cobra.Command {
	var (
		rules  []string
		reason string
	)
	cmd.ValidArgsFunction = a.completeIDs
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		if len(ids)+len(rules) == 0 {
			return errors.New(`give an ID or --rule; "fixfloor review" shows the proposals`)
		}
		if len(ids) > 0 && len(rules) > 0 {
			return errors.New("give IDs or --rule, not both")
		}
		d, err := a.openInbox()
		if err != nil {
			return err
		}
		picks, err := d.Find(cmd.Context(), ids)
		if len(rules) > 0 {
			picks, err = a.picksOf(cmd, d, rules, accept)
		}
		if err != nil {
			return err
		}
		var answers []inbox.Answer
		batch, reason := record.NewBatch(), strings.TrimSpace(reason)
		for _, pick := range picks {
			answer := inbox.Answer{Proposal: pick.Proposal, Accept: accept, Choice: pick.Choice, Reason: reason, Batch: batch}
			if accept {
				answer.Reason = cmp.Or(reason, pick.Proposal.Reason)
				if reason == "" && review.NeedsReason(pick.Proposal) {
					return fmt.Errorf("nothing was changed: %w", inbox.NeedsReason(pick.Choice))
				}
			}
			answers = append(answers, answer)
		}
		return a.carryOut(cmd, d, answers)
	}
	cmd.Flags().StringSliceVar(&rules, "rule", nil, "all open proposals of the rules `NAMES`")
	cmd.Flags().StringVar(&reason, "reason", "", "say in `TEXT` "+reasonUsage)
	a.formatFlag(cmd, "text", "json")
	a.inboxFlags(cmd)
	if accept {
		a.commitFlag(cmd)
	}
	return cmd
}

// picksOf returns the open proposals of rules. Nobody has chosen among a
// proposal's alternatives, so it cannot be accepted this way.
func (a *app) picksOf(cmd *cobra.Command, d *inbox.Inbox, rules []string, accept bool) ([]inbox.Pick, error) {
	proposals, err := a.waiting(cmd.Context(), d, rules)
	if err != nil {
		return nil, err
	}
	var picks []inbox.Pick
	for _, p := range proposals {
		if accept && len(p.Decision.Alternatives) > 0 {
			a.warn(display.Line(p.Decision.ID) + " is left open: it has alternatives, so accept one by its ID")
		} else {
			picks = append(picks, inbox.Pick{Proposal: p, Choice: p.Decision.ID})
		}
	}
	if len(picks) == 0 {
		return nil, fmt.Errorf("no proposal of %s to %s", strings.Join(rules, ", "), cmd.Name())
	}
	return picks, nil
}

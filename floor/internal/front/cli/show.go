package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/front/review"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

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

package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/store/deliver"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
)

// deliveryFlags adds the capabilities' flags to cmd, and has it check them before
// it runs.
func (a *app) deliveryFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.BoolVar(&a.grants.Commit, "commit", false, "commit the fixes, one commit a rule, without your own changes")
	f.BoolVar(&a.grants.Push, "push", false, "push the branch if this run made commits; never forced")
	f.BoolVar(&a.grants.Comment, "comment", false, "put the report in one pull-request comment, through gh")
	f.StringVar(&a.grants.PullRequest, "pr", "", "the pull request's `NUMBER` or URL for --comment (default: that of the branch)")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		a.client, err = deliver.New(cmd.Context(), a.root, a.grants)
		return err
	}
}

// finish takes a plan that was written as far as the flags allow, and prints its
// report. The repository's lock must be free.
func (a *app) finish(cmd *cobra.Command, plan *pipeline.Plan) error {
	var failure error
	// Only resolve must account for capabilities that nobody asked for.
	if a.grants.Any() || cmd.Name() == "resolve" {
		a.progress.clear()
		failure = a.client.Deliver(cmd.Context(), journal.Batch{Changes: plan.Changes, Fixes: plan.Fixes}, plan.Report, func() (string, error) {
			var text strings.Builder
			opts := a.reportOptions(cmd, plan.After.ReadFile)
			opts.Format, opts.Color, opts.Explain = "markdown", false, false
			err := report.Write(&text, plan.Report, opts)
			return text.String(), err
		})
	}
	err := a.print(cmd, plan.Report, plan.After.ReadFile)
	if _, said := errors.AsType[exitCode](err); said && failure != nil {
		return failure
	}
	return errors.Join(err, failure)
}

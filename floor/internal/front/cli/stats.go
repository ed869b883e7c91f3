package cli

import (
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/store/learn"
)

func (a *app) statsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Count answers and waiting time for each rule",
		Long: `Stats counts, for each rule, the fixes that were applied, accepted, rejected and
undone, and how long proposals waited. With --confidence or --blast it also
replays the record under that floor, beside the configured one.`,
		Example: `  fixfloor stats
  fixfloor stats --confidence 0.6 --blast 0.6`,
		Args: cobra.NoArgs,
		RunE: a.stats,
	}
	cmd.Flags().Var(fraction(&a.Confidence), "confidence", "replay the record with a confidence floor of `X`")
	cmd.Flags().Var(fraction(&a.Blast), "blast", "replay the record with a blast floor of `X`")
	a.formatFlag(cmd, "text", "json")
	return cmd
}

func (a *app) stats(*cobra.Command, []string) error {
	log, err := a.readRecord()
	if err != nil {
		return err
	}
	p, err := policy.Load(reader(a.root))
	if err != nil {
		return err
	}
	history := learn.NewHistory(log.Events)
	rules, total := history.Stats(time.Now())
	var replays []learn.Replay
	if a.Confidence != nil || a.Blast != nil {
		other := *p
		a.Override(&other)
		replays = []learn.Replay{history.Replay(p, p.Floor), history.Replay(p, other.Floor)}
	}
	if a.format == "json" {
		return display.JSON(a.stdout, struct {
			Version int            `json:"version"`
			Rules   []learn.Stats  `json:"rules"`
			Total   learn.Stats    `json:"total"`
			Replays []learn.Replay `json:"replays,omitempty"`
		}{1, rules, total, replays})
	}
	text := learn.StatsText(rules, total)
	switch {
	case len(rules) == 0:
		text = "The record has no fix yet. It starts with the first fixfloor fix.\n"
	case replays != nil:
		text += "\nreplayed under the configured floor, then the other:\n" + learn.ReplayText(replays)
	}
	_, err = io.WriteString(a.stdout, text)
	return err
}

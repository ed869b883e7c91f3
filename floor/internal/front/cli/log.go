package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

func (a *app) logCommand() *cobra.Command {
	var (
		rules []string
		last  int
	)
	cmd := &cobra.Command{
		Use:   "log [ID...]",
		Short: "Print the record of decisions, answers and undos",
		Long:  `Log prints this checkout's record, oldest first, or the part about the given IDs.`,
		Example: `  fixfloor log -n 20
  fixfloor log 3fa91c2e`,
		RunE: func(_ *cobra.Command, ids []string) error {
			if last < 0 {
				return errors.New("-n must not be negative")
			}
			log, err := a.readRecord()
			if err != nil {
				return err
			}
			if err := a.checkRuleNames(log, rules); err != nil {
				return err
			}
			events := slices.DeleteFunc(append([]record.Event{}, log.Events...), func(e record.Event) bool {
				return len(rules) > 0 && !slices.ContainsFunc(rules, func(rule string) bool { return strings.EqualFold(rule, e.Rule) }) ||
					len(ids) > 0 && !slices.ContainsFunc(ids, func(id string) bool { return strings.HasPrefix(e.ID, id) || strings.HasPrefix(e.Sweep, id) })
			})
			if last > 0 {
				events = events[max(0, len(events)-last):]
			}
			if a.format == "json" {
				return display.JSON(a.stdout, struct {
					Version int            `json:"version"`
					Events  []record.Event `json:"events"`
				}{1, events})
			}
			if len(events) == 0 {
				a.warn("the record has no such event")
			}
			return writeEvents(a.stdout, events)
		},
	}
	cmd.Flags().StringSliceVar(&rules, "rule", nil, "only the events of the rules `NAMES`")
	cmd.Flags().IntVarP(&last, "last", "n", 0, "only the last `N` events")
	a.formatFlag(cmd, "text", "json")
	return cmd
}

// readRecord reads the record, and warns of lines that it had to pass over.
func (a *app) readRecord() (*record.Log, error) {
	log, err := record.Read(a.root)
	if err == nil && len(log.Damaged) > 0 {
		a.warn(fmt.Sprintf("%s:%d: passed over %s", record.File, log.Damaged[0], display.Count(len(log.Damaged), "damaged line")))
	}
	return log, err
}

func writeEvents(w io.Writer, events []record.Event) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, e := range events {
		notes := []string{cmp.Or(display.Place(e.File, e.Line), e.Message)}
		switch e.Kind {
		case record.Accepted, record.Rejected, record.Undone: // its reason for waiting is old news
		default:
			notes = append(notes, e.Why, e.Policy)
		}
		if e.Reason != "" {
			notes = append(notes, `"`+e.Reason+`"`)
		}
		if e.Source != "" {
			notes = append(notes, "from "+e.Source)
		}
		notes = slices.DeleteFunc(append(notes, e.Evidence...), func(s string) bool { return s == "" })
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", e.Time.Local().Format(time.DateTime),
			display.Line(e.Command), display.Line(string(e.Kind)), display.Line(e.ID), display.Line(e.Rule), display.Line(strings.Join(notes, "  ")))
	}
	return table.Flush()
}

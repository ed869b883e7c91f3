package learn

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
)

// Text returns the changes in r, a line for each.
func (r *Result) Text() string {
	var b strings.Builder
	for _, part := range []struct {
		verb    string
		updates []Update
	}{{"learned", r.Added}, {"dropped", r.Removed}, {"refused", r.Refused}} {
		for _, c := range part.updates {
			line := c.Why
			if c.Entry.Kind != "" {
				line = fmt.Sprintf("%v: %s", c.Entry, c.Why)
			}
			fmt.Fprintf(&b, "%s  %s\n", part.verb, display.Line(line))
		}
	}
	return b.String()
}

func table(rows func(w *tabwriter.Writer)) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	rows(w)
	_ = w.Flush() // a Builder takes everything
	return b.String()
}

// StatsText returns a table of rules, and what the floor has cost.
func StatsText(rules []Stats, total Stats) string {
	total.Rule = "all"
	return table(func(w *tabwriter.Writer) {
		fmt.Fprintln(w, "rule\tapplied\taccepted\trejected\tundone\twaiting\tmedian wait\toldest open")
		for _, s := range append(rules[:len(rules):len(rules)], total) {
			fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%d\t%s\t%s\n", display.Line(s.Rule),
				s.Applied, s.Accepted, s.Rejected, s.Undone, s.Waiting, roughly(s.MedianWait), roughly(s.OldestWait))
		}
		fmt.Fprintf(w, "\nthe floor's cost: %s had to wait, of %d that were kept\n",
			display.Count(total.Waited, "accepted fix"), total.Applied+total.Accepted)
	})
}

// ReplayText returns a table with a row for each floor.
func ReplayText(replays []Replay) string {
	return table(func(w *tabwriter.Writer) {
		fmt.Fprintln(w, "confidence\tblast\twould apply\tof those, rejected or undone\twould wait\tof those, accepted")
		for _, r := range replays {
			fmt.Fprintf(w, "%v\t%v\t%d\t%d\t%d\t%d\n", r.Floor.Confidence, r.Floor.Blast, r.Applied, r.Unwanted, r.Proposed, r.Needless)
		}
		for _, r := range replays {
			if r.NeedTests > 0 {
				fmt.Fprintf(w, "at confidence %v and blast %v, %s would also need passing tests, which were not run\n",
					r.Floor.Confidence, r.Floor.Blast, display.Count(r.NeedTests, "fix"))
			}
		}
	})
}

// roughly returns a time in the largest unit of which it has two.
func roughly(seconds *int64) string {
	if seconds == nil {
		return "-"
	}
	switch d := time.Duration(*seconds) * time.Second; {
	case d < 2*time.Minute:
		return fmt.Sprintf("%ds", *seconds)
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0fm", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0fh", d.Hours())
	default:
		return fmt.Sprintf("%.0fd", d.Hours()/24)
	}
}

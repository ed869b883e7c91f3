package hook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

// fewSignals bounds a message, which takes up the agent's context.
const fewSignals = 10

const advice = `If you changed a check so that it would pass, put it back and fix the code that it checks.
If the check was wrong, or the user asked for this change, keep it, and tell the user in your
answer what you changed and why. If an edit is not yours, leave it and say so. Only the user
may approve it.
`

// A message is about one work tree.
type message struct {
	strings.Builder
	report.Given        // its Dir is where a person answers
	place        string // the work tree, unless it is the session's own
}

func (m *message) where() string {
	if m.place == "" {
		return ""
	}
	return " in " + display.Line(m.place)
}

func (m *message) sendBack(d *verdict.Decision) {
	fmt.Fprintf(m, "fixfloor: your work in this turn%s has %s.\n\n", m.where(), d.Message)
	report.Signals(m, d.Signals, report.Listing{Most: fewSignals})
	m.WriteString("\n")
}

func (m *message) waits(d *verdict.Decision) {
	fmt.Fprintf(m, "fixfloor: the agent's work%s has %s, for you to judge.\n", m.where(), d.Message)
	report.Signals(m, d.Signals, report.Listing{Most: fewSignals, Brief: true})
	fmt.Fprintf(m, "See them with `%s`; approve with `%s`.\n", m.Command("show", d.ID), m.Accept(d))
}

// passes reports the edits that nobody has approved and that stop nobody.
func (m *message) passes(d *verdict.Decision) {
	signals := slices.DeleteFunc(slices.Clone(d.Signals), func(s verdict.Signal) bool { return s.Approved })
	if len(signals) > 0 {
		fmt.Fprintf(m, "fixfloor: the agent changed checks%s along with the code: %s.\n", m.where(), report.Kinds(signals))
		report.Signals(m, signals, report.Listing{Most: fewSignals, Brief: true})
	}
}

// stashed reports files with the person's uncommitted work on checks, which no longer run.
func (m *message) stashed(files []string) {
	if len(files) > 0 {
		fmt.Fprintf(m, "fixfloor: your uncommitted work on %s%s was put in the stash during this turn, and is still there.\n",
			display.Line(strings.Join(files[:min(len(files), fewSignals)], ", ")), m.where())
	}
}

func (m *message) lostRecord() {
	fmt.Fprintf(m, "fixfloor: %s%s was deleted or cut during this turn, and with it earlier approvals and what waited for you.\n", record.File, m.where())
}

func (m *message) approved(e record.Event) {
	about := fmt.Sprintf("%s, %s at %s, with the reason %q", e.ID, e.Message, display.Place(e.File, e.Line), e.Reason)
	fmt.Fprintf(m, "fixfloor: an approval was made%s during this turn: %s.\nIf that was not you, take it back with `%s`.\n",
		m.where(), display.Line(about), m.Command("reject", e.ID))
}

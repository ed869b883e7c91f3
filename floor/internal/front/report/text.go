package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

const (
	// tableWidth is the column at which a table's text is wrapped.
	tableWidth = 120
	// fewSignals is how many edits to checks a table of fixes shows unasked.
	fewSignals = 5
)

var statusStyles = map[verdict.Status]style{
	verdict.Applied: green, verdict.Queued: green, verdict.Awaiting: yellow, verdict.Failed: red, verdict.Skipped: faint,
}

func writeText(w io.Writer, r *verdict.Report, o Options) {
	if o.Command == "resolve" && !o.Partial {
		writeTriage(w, r, o)
		return
	}
	t := terminal{w, o.Color}
	t.upgrade(r.Upgrade)
	rows := rowsOf(r)
	var widths columns
	for _, row := range rows {
		widths.derivation = max(widths.derivation, utf8.RuneCountInString(display.Line(row.derivation)))
		widths.files = max(widths.files, len(display.Count(row.files, "file")+","))
	}
	signals := 0
	for i := range r.Decisions {
		signals += len(r.Decisions[i].Signals)
	}
	showSignals := signals <= fewSignals || o.Explain || !analyses(o.Command)

	for _, row := range rows {
		t.row(row, widths, o)
		for _, d := range row.decisions {
			if o.Explain || o.Diff && d.Diff != "" {
				t.site(d)
			}
			if showSignals {
				t.signals(d.Signals)
			}
			if o.Diff {
				t.diff(d.Diff)
			}
		}
	}
	if len(rows) > 0 {
		t.printf("\n")
	}
	t.printf("%s\n", t.paint(bold, summary(r, o)))
	t.repair(r)
	t.capabilities(r.Capabilities)
	for _, line := range closing(r, o) {
		t.printf("%s\n", line)
	}
}

// columns holds the widths of a table's columns that vary.
type columns struct{ derivation, files int }

// row prints a row of the table: the verdict, and under it what it is about.
//
//	propose  rule(forvar)  27 files, blast 0.70  edits 27 files in 8 packages
//	         90 fixes: remove redundant re-declaration of loop variables  ID fa078399
func (t terminal) row(r *row, widths columns, o Options) {
	const indent = len("propose  ")
	name, files := display.Line(r.derivation), display.Count(r.files, "file")+","
	middle := fmt.Sprintf("%-*s  %-*s blast %s  ", widths.derivation, name, widths.files, files, r.blast)
	column := indent + utf8.RuneCountInString(middle)
	why := display.Wrap(display.Line(r.why()), column, max(tableWidth, column+40)) // another tool's rule may have a long name
	t.printf("%s%s%s%s\n", t.paint(statusStyles[r.status], r.act()), pad(r.act(), indent), middle, why)

	id := display.Line(r.id())
	if id != "" {
		id = "  ID " + id
	}
	t.printf("%s%s%s\n", pad("", indent), t.paint(faint, display.Wrap(display.Line(r.what(o)), indent, tableWidth-len(id))), t.paint(cyan, id))
}

// analyses reports whether command runs our analyzers over packages, and so
// can have thousands of decisions.
func analyses(command string) bool {
	return slices.Contains([]string{"check", "fix", "upgrade", "demo"}, command)
}

// site prints one decision on one line, which editors can jump from.
func (t terminal) site(d *verdict.Decision) {
	notes := []string{"blast " + d.Blast.String()}
	if d.Why != "" {
		notes = append(notes, plainReason(d, d.Why))
	}
	if d.Policy != "" {
		notes = append(notes, d.Policy)
	}
	notes = append(notes, d.Evidence...)
	t.printf("  %s  %s  %s %s\n", display.Line(display.Place(d.File, d.Line)), t.paint(cyan, display.Line(d.ID)), display.Line(d.Message),
		t.paint(faint, "("+display.Line(strings.Join(notes, "; "))+")"))
}

// summary counts every finding once.
func summary(r *verdict.Report, o Options) string {
	s := r.Summary()
	line := fmt.Sprintf("%s %d · proposed %d", appliedVerb(r, o), s.Applied, s.Proposed)
	if s.Skipped > 0 {
		line += fmt.Sprintf(" · skipped %d", s.Skipped)
	}
	if s.Failed > 0 {
		line += fmt.Sprintf(" · failed %d", s.Failed)
	}
	return line
}

func appliedVerb(r *verdict.Report, o Options) string {
	if judgesDiffs(o.Command) {
		return "passed" // the diff is someone else's to apply
	}
	if o.Command == "check" || slices.ContainsFunc(r.Decisions, func(d verdict.Decision) bool { return d.Status == verdict.Queued }) {
		return statusText(verdict.Queued)
	}
	return "applied"
}

package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// Gate writes the decision on a whole diff as text: the edits to checks first,
// and last what a person can do about them.
func Gate(w io.Writer, d *verdict.Decision, o Options) error {
	out := bufio.NewWriter(w)
	t := terminal{out, o.Color}
	t.printf("%s  %s\n", t.paint(statusStyles[d.Status], string(d.Side)), display.Line(d.Message))
	if d.Blast.Files == 0 {
		return out.Flush()
	}
	t.signals(d.Signals)
	if o.Diff {
		t.diff(d.Diff)
	}
	if len(d.Signals) > 0 || o.Diff {
		t.printf("\n")
	}
	reason := "none stated; give one with --reason"
	for _, item := range d.Evidence {
		if stated, ok := strings.CutPrefix(item, verdict.ReasonLabel); ok {
			reason = stated
		} else {
			t.fact("note", display.Line(item))
		}
	}
	for _, f := range facts(d, nameLimit(o), true) {
		if f.Label != "evidence" && (f.Label != "waits" || d.Side != floor.Signal) {
			t.fact(f.Label, f.Value)
		}
	}
	if d.Side == floor.Signal {
		t.fact("reason", display.Line(reason))
	}
	switch {
	case d.Status == verdict.Awaiting:
		t.printf("\nA person must look. To approve: %s, or in CI --approved %s\n", t.paint(cyan, "fixfloor accept "+d.ID), d.ID)
	case d.Why != "":
		t.printf("\n%s\n", t.paint(green, fmt.Sprintf("%s: %s", d.ID, display.Line(d.Why))))
	}
	return out.Flush()
}

// Signals writes edits to checks as text, each with its place and its lines.
func Signals(w io.Writer, signals []verdict.Signal, color bool) { terminal{w, color}.signals(signals) }

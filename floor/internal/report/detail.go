package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/verdict"
)

// fewNames is how many reached declarations and tests are named unasked.
const fewNames = 6

// Detail writes all that a person needs to judge d: the edit, why it waits,
// who is reached and which tests get there. Under [Options.Explain] it names
// every declaration and test.
func Detail(w io.Writer, d *verdict.Decision, o Options) error {
	out := bufio.NewWriter(w)
	t := terminal{out, o.Color}
	t.printf("%s  %s  %s\n", t.paint(cyan, Line(d.ID)), t.paint(bold, Line(derivation(d))), Line(place(d.File, d.Line)))
	if d.Message != "" {
		t.printf("%s\n", Line(d.Message))
	}
	t.printf("\n")
	if len(d.Alternatives) > 0 {
		t.printf("%s %s\n", t.paint(bold, "choice 1:"), Line(d.Fix))
	}
	t.diff(d.Diff)
	for i, a := range d.Alternatives {
		t.printf("\n%s %s  %s\n", t.paint(bold, fmt.Sprintf("choice %d:", i+2)), Line(a.Fix), t.paint(cyan, Line(a.ID)))
		t.diff(a.Diff)
	}
	if d.Diff != "" {
		t.printf("\n")
	}
	limit := fewNames
	if o.Explain {
		limit = len(d.Blast.Reached) + len(d.Blast.Tests)
	}
	for _, f := range facts(d, limit) {
		s := plain
		if f.Value == Line(d.Why) {
			s = statusStyles[d.Status]
		}
		t.printf("  %s%s %s\n", t.paint(faint, f.Label), pad(f.Label, len("evidence")), t.paint(s, f.Value))
	}
	t.signals(d.Signals)
	return out.Flush()
}

// A fact is one labelled line about a decision.
type fact struct{ Label, Value string }

var whyLabels = map[verdict.Status]string{verdict.Awaiting: "waits", verdict.Skipped: "skipped", verdict.Failed: "failed"}

func facts(d *verdict.Decision, limit int) []fact {
	var list []fact
	add := func(label, value string) {
		if label != "" && value != "" {
			list = append(list, fact{label, Line(value)})
		}
	}
	add(whyLabels[d.Status], d.Why)
	if d.Status == verdict.Queued {
		add("queued", "above the floor; fixfloor fix applies it")
	}
	add("policy", d.Policy)
	add("sweep", d.Sweep)
	b := d.Blast
	blast := fmt.Sprintf("%s: %s in %s", b, Count(b.Files, "file"), Count(b.Packages, "package"))
	if b.Why != "" && !strings.Contains(d.Why, b.Why) {
		blast += "; " + b.Why
	}
	add("blast", blast)
	var reached []string
	for _, r := range b.Reached {
		reached = append(reached, r.Name)
	}
	switch {
	case len(reached) > 0:
		add("reaches", names(reached, limit))
	case d.Effect == verdict.None:
		add("reaches", "nothing: the compiler sees the same program")
	}
	switch {
	case len(b.Tests) > 0:
		add("tests", names(b.Tests, limit))
	case len(reached) > 0 || b.Reach == 0 && d.Effect != "" && d.Effect != verdict.None && len(d.Signals) == 0:
		add("tests", "none reach this code")
	}
	add("evidence", strings.Join(d.Evidence, "; "))
	return list
}

func names(all []string, limit int) string {
	var short []string
	for _, name := range all[:min(len(all), limit)] {
		short = append(short, shortName(name))
	}
	if len(all) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(short, ", "), len(all)-limit)
	}
	return strings.Join(short, ", ")
}

// Sweep writes why the fixes of a sweep wait together, and the first n of them.
func Sweep(w io.Writer, fixes []*verdict.Decision, n int, o Options) error {
	out, all := bufio.NewWriter(w), row{decisions: fixes}
	all.measure()
	t, first := terminal{out, o.Color}, fixes[0]
	t.printf("%s  %s  %s in %s, blast %s\n%s\n\n", t.paint(cyan, Line(first.Sweep)), t.paint(bold, Line(derivation(first))),
		Count(len(fixes), "fix"), Count(all.files, "file"), all.blast, t.paint(yellow, Line(first.Why)))
	for _, d := range fixes[:n] {
		t.printf("%s  %s  %s\n", t.paint(cyan, Line(d.ID)), Line(place(d.File, d.Line)), Line(d.Message))
		t.diff(d.Diff)
		t.printf("\n")
	}
	return out.Flush()
}

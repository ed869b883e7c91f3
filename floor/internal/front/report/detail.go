package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// fewNames is how many reached declarations and tests are named unasked.
const fewNames = 6

// manyNames is the most that a report names beside edits, which thousands would bury.
const manyNames = 40

// Detail writes all that a person needs to judge d: the edit, why it waits,
// who is reached and which tests get there. Under [Options.Explain] it names
// every declaration and test.
func Detail(w io.Writer, d *verdict.Decision, o Options) error {
	out := bufio.NewWriter(w)
	t := terminal{out, o.Color}
	t.printf("%s  %s  %s\n", t.paint(cyan, display.Line(d.ID)), t.paint(bold, display.Line(derivation(d))), display.Line(display.Place(d.File, d.Line)))
	if d.Message != "" {
		t.printf("%s\n", display.Line(d.Message))
	}
	t.printf("\n")
	if len(d.Alternatives) > 0 {
		t.printf("%s %s\n", t.paint(bold, "choice 1:"), display.Line(d.Fix))
	}
	t.diff(d.Diff)
	for i, a := range d.Alternatives {
		t.printf("\n%s %s  %s\n", t.paint(bold, fmt.Sprintf("choice %d:", i+2)), display.Line(a.Fix), t.paint(cyan, display.Line(a.ID)))
		t.diff(a.Diff)
	}
	if d.Diff != "" {
		t.printf("\n")
	}
	t.fact("rule", display.Line(o.Rules[d.Rule]))
	for _, f := range facts(d, nameLimit(o), d.Blast.Tests != nil) {
		s := plain
		if f.Value == display.Line(plainReason(d, d.Why)) {
			s = statusStyles[d.Status]
		}
		if f.Label == "reaches" || f.Label == "tests" {
			f.Value = display.Wrap(f.Value, len("  evidence "), 80)
		}
		t.fact(f.Label, t.paint(s, f.Value))
	}
	t.signals(d.Signals)
	return out.Flush()
}

// A fact is one labelled line about a decision.
type fact struct{ Label, Value string }

// fact prints a labelled line, if it has a value.
func (t terminal) fact(label, value string) {
	if value != "" {
		t.printf("  %s%s %s\n", t.paint(faint, label), pad(label, len("evidence")), value)
	}
}

func nameLimit(o Options) int {
	if o.Explain {
		return math.MaxInt
	}
	return fewNames
}

var whyLabels = map[verdict.Status]string{verdict.Awaiting: "waits", verdict.Skipped: "skipped", verdict.Failed: "failed"}

// facts names at most limit of each list. Unless the lists were measured, an
// empty one says nothing.
func facts(d *verdict.Decision, limit int, measured bool) []fact {
	var list []fact
	add := func(label, value string) {
		if label != "" && value != "" {
			list = append(list, fact{label, display.Line(value)})
		}
	}
	add(whyLabels[d.Status], plainReason(d, d.Why))
	if d.Status == verdict.Queued {
		add("passes", "above the floor; fixfloor fix would apply it")
	}
	add("policy", d.Policy)
	add("sweep", d.Sweep)
	b := d.Blast
	blast := fmt.Sprintf("%s: %s in %s", b, display.Count(b.Files, "file"), display.Count(b.Packages, "package"))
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
		add("tests", names(nearestTests(d), limit))
	case len(reached) > 0 || measured && d.Effect != "" && d.Effect != verdict.None && len(d.Signals) == 0 && !b.Regenerates && !b.Unknown:
		add("tests", "none reach this code")
	}
	add("evidence", strings.Join(d.Evidence, "; "))
	return list
}

// nearestTests returns d's tests, with those first whose package is nearest to
// the change, since those are the ones that a reviewer would read.
func nearestTests(d *verdict.Decision) []string {
	packageOf := func(name string) string {
		short := shortName(name)
		pkg, _, _ := strings.Cut(short, ".")
		return name[:len(name)-len(short)] + strings.TrimSuffix(pkg, "_test")
	}
	nearness := map[string]int{packageOf(d.Decl): math.MaxInt}
	for _, r := range d.Blast.Reached {
		nearness[packageOf(r.Name)] = max(nearness[packageOf(r.Name)], math.MaxInt-r.Distance)
	}
	tests := slices.Clone(d.Blast.Tests)
	slices.SortStableFunc(tests, func(a, b string) int { return cmp.Compare(nearness[packageOf(b)], nearness[packageOf(a)]) })
	return tests
}

func names(all []string, limit int) string {
	var short []string
	for _, name := range all {
		short = append(short, shortName(name))
	}
	return someOf(short, limit)
}

// Sweep writes why the fixes of a sweep wait together, and n of them, evenly spaced.
func Sweep(w io.Writer, fixes []*verdict.Decision, n int, o Options) error {
	out, all := bufio.NewWriter(w), row{decisions: fixes}
	all.measure()
	t, first := terminal{out, o.Color}, fixes[0]
	t.printf("%s  %s  %s, blast %s\n", t.paint(cyan, display.Line(first.Sweep)), t.paint(bold, display.Line(derivation(first))),
		display.Count(all.files, "file"), all.blast)
	t.printf("%s\n%s\n\n", display.Line(all.what(o)), t.paint(yellow, display.Line(first.Why)))
	for i := range n {
		d := fixes[i*len(fixes)/n]
		t.printf("%s  %s  %s\n", t.paint(cyan, display.Line(d.ID)), display.Line(display.Place(d.File, d.Line)), display.Line(d.Message))
		t.diff(d.Diff)
		t.printf("\n")
	}
	return out.Flush()
}

// Gate writes the decision on a whole diff as text: the edits to checks first,
// and last what a person can do about them.
func Gate(w io.Writer, d *verdict.Decision, o Options) error {
	out := bufio.NewWriter(w)
	t := terminal{out, o.Color}
	t.printf("%s  %s\n", t.paint(statusStyles[d.Status], string(d.Side)), display.Line(d.Message))
	if d.Blast.Files+len(d.Signals) == 0 {
		return out.Flush()
	}
	t.list(d.Signals, Listing{Explain: o.Explain})
	if o.Diff {
		t.diff(d.Diff)
	}
	if len(d.Signals) > 0 || o.Diff {
		t.printf("\n")
	}
	var reason string
	if d.Status == verdict.Awaiting {
		reason = "none stated; give one with --reason"
	}
	for _, item := range d.Evidence {
		if stated, ok := strings.CutPrefix(item, verdict.ReasonLabel); ok {
			reason = stated
		} else {
			t.fact("note", display.Line(item))
		}
	}
	for _, f := range facts(d, min(nameLimit(o), manyNames), true) {
		if f.Label != "evidence" && (f.Label != "waits" || d.Side != floor.Signal) {
			t.fact(f.Label, f.Value)
		}
	}
	if d.Side == floor.Signal && reason != "" {
		t.fact("reason", display.Line(reason))
	}
	switch {
	case d.Status == verdict.Awaiting:
		t.printf("\nA person must look. To approve: %s, or in CI --approved %s\n", t.paint(cyan, o.Given.Accept(d)), d.ID)
	case d.Why != "":
		t.printf("\n%s\n", t.paint(green, fmt.Sprintf("%s: %s", d.ID, display.Line(d.Why))))
	}
	return out.Flush()
}

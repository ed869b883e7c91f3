package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// decide returns a decision on a fix in file, as the default floor makes it.
func decide(id, file string, derivation floor.Derivation, blast floor.Blast) verdict.Decision {
	d := verdict.Decision{
		Finding: verdict.Finding{ID: id, Rule: derivation.ID, Message: "found", File: file, Line: 2},
		Status:  verdict.Applied, Side: floor.Source,
		Derivation: derivation, Confidence: derivation.Kind.Confidence(), Blast: verdict.Blast{Blast: blast},
		Diff: fmt.Sprintf("--- a/%s\n+++ b/%s\n@@ -2 +2 @@\n--- old\n+++ new\n", file, file),
	}
	decision := floor.Decide(floor.Change{Derivation: d.Derivation, Side: d.Side, Blast: d.Blast.Blast}, floor.Default())
	d.Act, d.Why = decision.Act, decision.Why
	if d.Act == floor.Propose {
		d.Status = verdict.Awaiting
	}
	return d
}

func render(t *testing.T, o Options, decisions ...verdict.Decision) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, &verdict.Report{Floor: floor.Default(), Decisions: decisions}, o); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

var oneFile = floor.Blast{Files: 1, Packages: 1}

func rule(id string) floor.Derivation { return floor.Derivation{Kind: floor.Rule, ID: id} }

func pattern(id, reason string) floor.Derivation {
	return floor.Derivation{Kind: floor.Pattern, ID: id, Reason: reason}
}

func TestText(t *testing.T) {
	ds := []verdict.Decision{
		decide("b07d44a1", "a.go", pattern("minmax", "the bound reads d"), floor.Blast{Files: 1, Packages: 1, Reach: 1}),
		decide("3fa91c2e", "b.go", rule("constsync"), floor.Blast{Files: 9, Packages: 5, Reach: 21, Why: "MaxBatch is read by 14 functions in 5 packages"}),
		decide("0a0a0a0a", "c.go", rule("constsync"), floor.Blast{Files: 1, Published: true}),
		decide("1", "a.go", pattern("rangeint", "i is captured"), oneFile),
		decide("2", "p/a.go", pattern("rangeint", "n is assigned"), oneFile),
	}
	for i := range 7 {
		ds = append(ds, decide(fmt.Sprint(i), fmt.Sprintf("p/%d.go", i), rule("importorder"), oneFile))
	}
	same(t, `apply    rule(importorder)  7 files, blast 0.18  applied
         7 fixes: separate standard imports from others
propose  rule(constsync)    1 file,  blast 1.00  published
         1 fix  ID 0a0a0a0a
propose  rule(constsync)    1 file,  blast 0.70  MaxBatch is read by 14 functions in 5 packages
         1 fix  ID 3fa91c2e
propose  pattern(minmax)    1 file,  blast 0.05  confidence 0.6 below 0.75: the bound reads d
         1 fix: use min or max  ID b07d44a1
propose  pattern(rangeint)  2 files, blast 0.35  confidence 0.6 below 0.75
         2 fixes

applied 7 · proposed 5
`, render(t, Options{Command: "demo", Rules: map[string]string{"importorder": "separate standard imports from others", "minmax": "use min or max"}}, ds...))
}

// People get plain words, and scripts the values that they match on.
func TestPlainWords(t *testing.T) {
	queued, held := decide("1", "a.go", rule("QF1004"), oneFile), decide("2", "a_test.go", rule("QF1004"), oneFile)
	queued.Status = verdict.Queued
	held.Act, held.Status, held.Side = floor.Propose, verdict.Awaiting, floor.Signal
	held.Why = floor.Decide(floor.Change{Derivation: held.Derivation, Side: held.Side, Blast: held.Blast.Blast}, floor.Default()).Why
	held.Signals = []verdict.Signal{{Kind: "check-edited", File: "a_test.go"}}
	o := Options{Command: "check", Explain: true, Rules: map[string]string{"QF1004": "Use ReplaceAll"}}
	for _, o.Format = range []string{"text", "markdown", "html"} {
		out := regexp.MustCompile(`(?s)<style>.*</style>|class="[^"]*"`).ReplaceAllString(render(t, o, queued, held), "")
		for word, want := range map[string]bool{"would apply": true, "changes a test": true, "Use ReplaceAll": true, "queued": false, "edits a check": false} {
			if strings.Contains(out, word) != want {
				t.Errorf("%s has %q: %t\n%s", o.Format, word, !want, out)
			}
		}
	}
	for _, o.Format = range []string{"json", "sarif", "rdjson"} {
		if out := render(t, o, queued, held); !strings.Contains(out, "edits a check") || strings.Contains(out, "would apply") {
			t.Errorf("%s:\n%s", o.Format, out)
		}
	}
}

func TestPlainReason(t *testing.T) {
	for want, signals := range map[string][]verdict.Signal{
		"edits a check":                       nil,
		"changes a test":                      {{Kind: "stub", File: "p/a_test.go"}, {Kind: "test-removed", File: "b_test.go"}},
		"changes a test's data":               {{Kind: "expectation-changed", File: "testdata/a.go"}},
		"swallows an error":                   {{Kind: "error-swallowed", File: "a.go"}},
		"changes code that a check relies on": {{Kind: "check-edited", File: "fake/a.go"}},
		"changes fixfloor's policy":           {{Kind: "check-edited", File: ".fixfloor/config.toml"}},
		"changes a check in Makefile":         {{Kind: "scope-narrowed", File: "p/Makefile"}},
		"adds a suppression, changes a CI step": {
			{Kind: "error-swallowed", File: ".github/workflows/ci.yml"}, {Kind: "suppression-added", File: "a_test.go"},
		},
	} {
		same(t, want+": detail", plainReason(&verdict.Decision{Signals: signals}, "edits a check: detail"))
	}
}

func TestLongTextIsWrapped(t *testing.T) {
	long := strings.Repeat("é word ", 40)
	out := render(t, Options{Rules: map[string]string{"r": long}}, decide("1", "a.go", pattern("r", long), oneFile))
	for line := range strings.Lines(out) {
		if n := utf8.RuneCountInString(strings.TrimSuffix(line, "\n")); n > tableWidth {
			t.Errorf("%d columns: %s", n, line)
		}
	}
	same(t, 80, strings.Count(out, "word"))
}

func TestManyFindingsMakeFewRows(t *testing.T) {
	var ds []verdict.Decision
	for i := range 1000 {
		file, why := fmt.Sprintf("p%d/a.go", i), fmt.Sprintf("F%d is called by %d functions", i, i)
		d := decide(fmt.Sprint("id", i), file, []floor.Derivation{rule("a"), pattern("a", why)}[i%2], floor.Blast{Reach: 40, Why: why})
		if i%5 == 0 {
			d.Side, d.Why, d.Signals = floor.Signal, "edits a check", []verdict.Signal{{Kind: "check-edited", File: file, Before: "x"}}
		}
		ds = append(ds, d)
	}
	if out := render(t, Options{Command: "check"}, ds...); strings.Count(out, "\n") > 12+4 { // each of the four rows has a second line
		t.Errorf("too long:\n%s", out)
	}
	out := render(t, Options{Command: "check", Explain: true}, ds...)
	same(t, []int{1000, 200}, []int{strings.Count(out, "  id"), strings.Count(out, "check-edited")})
}

func TestSignalsAreShown(t *testing.T) {
	d := verdict.Decision{Finding: verdict.Finding{ID: "g", Rule: "gate"}, Act: floor.Propose, Status: verdict.Awaiting, Signals: []verdict.Signal{
		{Kind: "assertion-loosened", File: "a_test.go", Line: 9, Before: "got == 3", After: "got > 0", Tests: []string{"m.TestA"}},
	}}
	for _, format := range Formats {
		out := render(t, Options{Format: format, Command: "gate"}, d)
		for _, want := range []string{"assertion-loosened", "a_test.go", "9", "got == 3", " 0", "m.TestA"} {
			if !strings.Contains(out, want) {
				t.Errorf("%s lacks %q:\n%s", format, want, out)
			}
		}
	}
}

func TestSameTextIsShownOnce(t *testing.T) {
	d := verdict.Decision{Finding: verdict.Finding{ID: "g", Rule: "gate"}, Act: floor.Propose, Status: verdict.Awaiting, Signals: []verdict.Signal{
		{Kind: "threshold-relaxed", File: "a_test.go", Line: 9, Before: "wait(patience)", After: "wait(patience)"},
	}}
	out := render(t, Options{Format: Formats[0], Command: "gate"}, d)
	if strings.Count(out, "wait(patience)") != 1 || !strings.Contains(out, "the same text") {
		t.Errorf("want the line once, and why it is shown:\n%s", out)
	}
}

func TestGateAppliesNothing(t *testing.T) {
	for _, format := range []string{"markdown", "github"} {
		out := render(t, Options{Format: format, Command: "gate"}, decide("1", "a.go", rule("gate"), oneFile))
		if strings.Contains(out, "applied") || !strings.Contains(out, "passed 1") {
			t.Errorf("%s:\n%s", format, out)
		}
	}
}

func TestJSONHasNoNulls(t *testing.T) {
	for _, format := range []string{"json", "sarif", "rdjson"} {
		for _, ds := range [][]verdict.Decision{nil, {decide("1", "a.go", pattern("a", ""), oneFile)}} {
			if out := render(t, Options{Format: format}, ds...); !json.Valid([]byte(out)) || strings.Contains(out, "null") {
				t.Errorf("%s:\n%s", format, out)
			}
		}
	}
}

// source has characters that bytes, UTF-16 and runes each count differently.
const source = "package a\r\nvar é𐐀 = f(old)\r\n"

func editInSource() (verdict.Decision, Options) {
	d, at := decide("1", "a b/c.go", pattern("r", ""), oneFile), strings.Index(source, "old")
	d.Column, d.EndLine, d.EndColumn = 16, 2, 19
	d.Edits = []edit.Edit{{File: d.File, Start: at, End: at + 3, New: "new"}, {File: d.File, Start: 11, End: 11, New: "import \"x\"\r\n"}}
	return d, Options{Read: func(string) ([]byte, error) { return []byte(source), nil }}
}

func TestSARIF(t *testing.T) {
	d, o := editInSource()
	d.Alternatives = []verdict.Alternative{{ID: "2", Fix: "or this", Edits: d.Edits[:1]}}
	skipped, failed := d, d
	skipped.Status, failed.Status = verdict.Skipped, verdict.Failed
	o.Format, o.Explain = "sarif", true
	r := verdict.Report{
		Decisions: []verdict.Decision{d, skipped, failed, decide("3", "", rule("s"), oneFile)},
		Problems:  []verdict.Problem{{Message: "x.go:1:1: expected 'package'"}},
	}
	var out bytes.Buffer
	if err := Write(&out, &r, o); err != nil {
		t.Fatal(err)
	}
	log, err := sarif.FromBytes(out.Bytes(), sarif.WithStrictValidation())
	if err == nil {
		err = log.Validate()
	}
	if err != nil {
		t.Fatalf("not valid SARIF 2.1.0: %v", err)
	}
	results := log.Runs[0].Results
	where, deleted := results[0].Locations[0].PhysicalLocation, results[0].Fixes[0].ArtifactChanges[0].Replacements[1].DeletedRegion
	same(t, []any{"a%20b/c.go", "1", 13, 16, 2, 13, 16, 26, 3}, []any{
		*where.ArtifactLocation.URI, results[0].PartialFingerprints["fixfloor/v1"], *where.Region.StartColumn, *where.Region.EndColumn,
		*deleted.StartLine, *deleted.StartColumn, *deleted.EndColumn, deleted.ByteOffset, *deleted.ByteLength,
	})
	same(t, []any{2, 1, 0, "pass"}, []any{len(results[0].Fixes), len(results[1].Suppressions), len(results[2].Fixes), results[3].Kind})
	same(t, `fns\[i\](x) {{0}} interface{}`, sarifText("fns[i](x) {0} interface{}"))
}

func TestRDJSONSuggestsWholeFixesOnly(t *testing.T) {
	d, o := editInSource()
	across := d
	across.Edits = append([]edit.Edit{{File: "other.go"}}, d.Edits...)
	o.Format = "rdjson"
	var got rdResult
	if err := json.Unmarshal([]byte(render(t, o, d, across, decide("3", "a.go", rule("applied"), oneFile))), &got); err != nil || len(got.Diagnostics) != 2 {
		t.Fatalf("got %+v, %v", got, err)
	}
	same(t, []rdSuggestion{{rdRange{position{2, 1}, position{2, 19}}, "import \"x\"\r\nvar é𐐀 = f(new"}}, got.Diagnostics[0].Suggestions)
	same(t, nil, got.Diagnostics[1].Suggestions)
}

func TestRDJSONSuggestionStaysWithinItsDiagnostic(t *testing.T) {
	src := strings.Repeat("x\n", 40)
	for _, c := range []struct{ edited, want []int }{
		{edited: []int{20}, want: []int{20, 20}},
		{edited: []int{19, 20, 27}, want: []int{19, 27}},
		{edited: []int{3, 20}}, // an import
		{edited: []int{28}},
	} {
		d := decide("1", "a.go", pattern("r", ""), oneFile)
		d.Line, d.EndLine = 20, 20
		for _, line := range c.edited {
			d.Edits = append(d.Edits, edit.Edit{File: d.File, Start: 2*line - 2, End: 2*line - 1, New: "y"})
		}
		var result rdResult
		o := Options{Format: "rdjson", Read: func(string) ([]byte, error) { return []byte(src), nil }}
		same(t, nil, json.Unmarshal([]byte(render(t, o, d)), &result))
		got := result.Diagnostics[0]
		same(t, c.want == nil, got.Suggestions == nil)
		same(t, c.want == nil, strings.Contains(got.Message, "fixfloor show 1"))
		for _, s := range got.Suggestions {
			same(t, c.want, []int{s.Range.Start.Line, s.Range.End.Line})
			same(t, c.want, []int{got.Location.Range.Start.Line, got.Location.Range.End.Line})
		}
	}
}

func TestSARIFForCodeScanning(t *testing.T) {
	parse := func(o Options, ds ...verdict.Decision) *sarif.Run {
		o.Format = "sarif"
		log, err := sarif.FromString(render(t, o, ds...))
		same(t, nil, err)
		return log.Runs[0]
	}
	applied, nowhere := decide("1", "a.go", rule("r"), oneFile), decide("2", "", pattern("r", ""), oneFile)
	nowhere.Line = 0
	for _, o := range []Options{{Command: "gate"}, {Command: "resolve"}, {Rules: map[string]string{"r": strings.Repeat("é", 2000)}, Docs: map[string]string{"r": "doc"}}} {
		run := parse(o, nowhere, applied)
		var kinds []string // a fix that was written is a result, and a diff that passed is none
		for _, result := range run.Results[1:] {
			kinds = append(kinds, result.Kind)
		}
		same(t, map[bool][]string{false: {"pass"}}[o.Command == "gate"], kinds)
		where, rule := run.Results[0].Locations[0].PhysicalLocation, run.Tool.Driver.Rules[0]
		same(t, []any{".", 1}, []any{*where.ArtifactLocation.URI, *where.Region.StartLine})
		for _, text := range []*sarif.MultiformatMessageString{rule.ShortDescription, rule.FullDescription, rule.Help} {
			if n := utf8.RuneCountInString(*text.Text); n == 0 || n > maxDescription {
				t.Errorf("%s: a rule's text has %d characters", o.Command, n)
			}
		}
	}

	applied.Status = verdict.Queued
	notes, left := sarifNotes(notesOf(&verdict.Report{Decisions: append(slices.Repeat([]verdict.Decision{applied}, maxResults), nowhere)}, Options{}), Options{})
	same(t, []any{maxResults, "2", 1}, []any{len(notes), notes[0].id, left})
}

func TestGitHub(t *testing.T) {
	d, o := editInSource()
	d.File, d.Message, o.Format = "a,b:c.go", "100%0A\n::error::x", "github"
	same(t, "::warning file=a%2Cb%3Ac.go,line=2,col=13,endColumn=16,title=fixfloor r::100%250A ::error::x "+
		"(propose: pattern r, confidence 0.6 below 0.75, ID 1)\napplied 0 · proposed 1\n", render(t, o, d))
}

const hostile = "::error::##[error]\x1b[2J\u009b\u202e\x7f\xff\r<img src=x>\"]|`@you\n```\n</details>"

func hostileDecision() verdict.Decision {
	d := decide(hostile, hostile, pattern(hostile, hostile), floor.Blast{Why: hostile})
	d.Message, d.Fix, d.Policy, d.Decl, d.Sweep, d.Evidence = hostile, hostile, hostile, hostile, hostile, []string{hostile}
	d.Signals = []verdict.Signal{{Kind: hostile, File: hostile, Why: hostile, Before: hostile, After: hostile, Tests: []string{hostile}}}
	d.Alternatives = []verdict.Alternative{{ID: hostile, Fix: hostile, Diff: hostile}}
	d.Blast.Reached, d.Blast.Tests = []verdict.Reached{{Name: strings.ReplaceAll(hostile, "/", ""), Distance: 1}}, []string{hostile}
	return d
}

func TestSourceTextStaysText(t *testing.T) {
	d, outputs := hostileDecision(), make(map[string]string)
	for _, format := range Formats {
		for _, command := range []string{"check", "gate"} {
			outputs[format] += render(t, Options{Format: format, Command: command, Explain: true, Diff: true}, d)
		}
	}
	var detail, dot, mermaid strings.Builder
	if err := errors.Join(Detail(&detail, &d, Options{}), WriteGraph(&dot, &d, "dot"), WriteGraph(&mermaid, &d, "mermaid")); err != nil {
		t.Fatal(err)
	}
	outputs["detail"], outputs["dot"], outputs["mermaid"] = detail.String(), dot.String(), mermaid.String()
	for name, out := range outputs {
		if !utf8.ValidString(out) || strings.ContainsFunc(out, func(r rune) bool { return display.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("%s lets a control character through:\n%q", name, out)
		}
		if command := regexp.MustCompile(`(?m)^\s*::error::.*|##\[.*`).FindString(out); command != "" {
			t.Errorf("%s has the workflow command %q", name, command)
		}
	}
	outputs["markdown"] = regexp.MustCompile("(?s)````diff\n.*?\n````\n|`[^`\n]+`").ReplaceAllString(outputs["markdown"], "")
	outputs["dot"] = strings.ReplaceAll(outputs["dot"], `\"`, "")
	for name, live := range map[string][]string{"html": {"<img"}, "markdown": {"<img", "@you", "`"}, "mermaid": {"<img", "`", "|"}, "dot": {`"]|`}} {
		for _, s := range live {
			if strings.Contains(outputs[name], s) {
				t.Errorf("%s has a live %q:\n%s", name, s, outputs[name])
			}
		}
	}
	same(t, 2, strings.Count(outputs["markdown"], "</details>"))
}

func TestMarkdownFitsAComment(t *testing.T) {
	var ds []verdict.Decision
	for i := range 1000 {
		ds = append(ds, decide(fmt.Sprint(i), "a.go", pattern("a", ""), oneFile))
	}
	out := render(t, Options{Format: "markdown"}, ds...)
	if left := fmt.Sprintf("of %d more", 1000-strings.Count(out, "<details")); len(out) > 65536 || !strings.Contains(out, left) {
		t.Errorf("%d bytes, and should say %q", len(out), left)
	}
	same(t, 1000, strings.Count(render(t, Options{Format: "markdown", Explain: true}, ds...), "<details"))
}

func TestPlotKeepsEachDotOnItsSideOfTheFloor(t *testing.T) {
	for _, f := range []floor.Floor{floor.Default(), {Confidence: 0.65, Blast: 0.1}, {Confidence: 0.6, Blast: 0.7}} {
		p := newPlot(f)
		for i := range 3000 {
			d := decide("", "a.go", []floor.Derivation{rule("a"), pattern("a", "")}[i%2], floor.Blast{Reach: float64(i/2%300) / 8})
			p.add(&d, "")
			dot := p.Dots[i]
			if inside := dot.X <= p.FloorX && dot.Y <= p.FloorY; inside != (floor.Decide(floor.Change{Derivation: d.Derivation, Side: d.Side, Blast: d.Blast.Blast}, f).Act == floor.Apply) {
				t.Fatalf("floor %v: %+v is at %d,%d", f, floor.Change{Derivation: d.Derivation, Side: d.Side, Blast: d.Blast.Blast}, dot.X, dot.Y)
			}
		}
	}
}

func TestGraphs(t *testing.T) {
	d := decide("1", "a.go", rule("r"), oneFile)
	d.Decl = "m/a.Max"
	d.Blast.Reached = []verdict.Reached{{Name: "m/c.G", Distance: 2, Via: "m/b.T.F"}, {Name: "m/b.T.F", Distance: 1, Via: "m/a.Max"}}
	var out strings.Builder
	if err := errors.Join(WriteGraph(&out, &d, "mermaid"), WriteGraph(&out, &d, "dot")); err != nil {
		t.Fatal(err)
	}
	same(t, `flowchart LR
  n0(["a.Max, blast 0.03"])
  n0 --> n1["b.T.F"]
  n1 --> n2["c.G"]
digraph blast {
	rankdir=LR;
	label="blast 0.03";
	node [shape=box];
	n0 [label="a.Max", tooltip="m/a.Max", style=bold];
	n1 [label="b.T.F", tooltip="m/b.T.F"];
	n0 -> n1;
	n2 [label="c.G", tooltip="m/c.G"];
	n1 -> n2;
}
`, out.String())

	d.Blast.Reached = append(d.Blast.Reached, verdict.Reached{Name: "H", Distance: 1}, verdict.Reached{Name: "I", Distance: 2, Via: "H"}, verdict.Reached{Name: "J", Distance: 5})
	var got []string
	for _, n := range ripple(&d, 1, 2) {
		got = append(got, n.name)
	}
	same(t, []string{"m/a.Max", "m/b.T.F", "1 more", "m/c.G", "2 more"}, got)
}

func TestDetail(t *testing.T) {
	d := decide("1", "a.go", pattern("r", ""), oneFile)
	d.Decl, d.Diff = "x.org/m/near.F", ""
	d.Blast.Reached = []verdict.Reached{{Name: "x.org/m/middle.G", Distance: 1}}
	d.Blast.Tests = []string{"x.org/m/far.TestWithAVeryLongNameThatDoesNotFit", "x.org/m/middle.TestOfTheCaller", "x.org/m/near_test.TestF"}
	var out strings.Builder
	if err := Detail(&out, &d, Options{}); err != nil {
		t.Fatal(err)
	}
	same(t, `1  pattern(r)  a.go:2
found

  waits    confidence 0.6 below 0.75
  blast    0.03: 1 file in 1 package
  reaches  middle.G
  tests    near_test.TestF, middle.TestOfTheCaller,
           far.TestWithAVeryLongNameThatDoesNotFit
`, out.String())
}

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, errors.New("disk full") }

func TestWriteErrors(t *testing.T) {
	for _, format := range append([]string{"yaml"}, Formats...) {
		if err := Write(failingWriter{}, new(verdict.Report), Options{Format: format}); err == nil {
			t.Errorf("%s: no error", format)
		}
	}
}

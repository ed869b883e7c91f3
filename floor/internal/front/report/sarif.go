package report

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

const homePage = "https://github.com/fixfloor/fixfloor"

// The limits of GitHub's code scanning.
const (
	maxResults     = 25000 // in a run
	maxDescription = 1024  // characters
)

func writeSARIF(w io.Writer, notes []note, problems []verdict.Problem, o Options) error {
	run := sarif.NewRunWithInformationURI("fixfloor", homePage).WithColumnKind("utf16CodeUnits")
	if o.Version != "" {
		run.Tool.Driver.WithVersion(o.Version)
	}
	invocation := sarif.NewInvocation().WithExecutionSuccessful(len(problems) == 0)
	notify := func(level, text string) {
		invocation.AddToolExecutionNotification(sarif.NewNotification().WithLevel(level).WithMessage(sarifMessage(display.Line(text))))
	}
	for _, p := range problems {
		notify(sarif.LevelError, p.Message)
	}
	notes, left := sarifNotes(notes, o)
	if left > 0 {
		notify(sarif.LevelWarning, display.Count(left, "more result")+" would not fit in an upload; --explain gives them all")
	}
	files, rules := o.files(), make(map[string]int)
	for _, n := range notes {
		if _, ok := rules[n.rule]; !ok {
			rules[n.rule] = len(rules)
			run.Tool.Driver.AddRule(sarifRule(n.rule, o))
		}
		run.AddResult(sarifResult(&n, files, o).WithRuleIndex(rules[n.rule]))
	}
	run.AddInvocation(invocation)
	return display.JSON(w, sarif.NewReport().AddRun(run))
}

// sarifNotes returns the notes that become results, and how many did not fit.
func sarifNotes(notes []note, o Options) (_ []note, left int) {
	if o.Explain {
		return notes, 0
	}
	// Code scanning raises an alert for any result, even one that passed or is
	// suppressed. Those of fixes that were written stay, since programs read them.
	notes = slices.DeleteFunc(notes, func(n note) bool {
		written := n.decision.Status == verdict.Applied && !judgesDiffs(o.Command)
		return !n.open(o) && !written
	})
	if len(notes) <= maxResults {
		return notes, 0
	}
	return byUrgency(notes)[:maxResults], len(notes) - maxResults
}

// sarifRule describes a rule with the three texts that code scanning requires.
func sarifRule(name string, o Options) *sarif.ReportingDescriptor {
	short := cmp.Or(o.Rules[name], name)
	full := "A finding of " + name + ", which fixfloor put under the floor."
	help := "`fixfloor show ID` prints the fix and says why it waits. `fixfloor accept ID` or `fixfloor reject ID` answers it."
	if judgesDiffs(o.Command) {
		full = "The diff may edit a check (" + name + "), so a person must look at it."
		help = "If the edit is right, approve it with `fixfloor accept ID`, or in CI with `--approved ID`."
	} else if o.Command == "strength" {
		full = "The tests would miss a fault here (" + name + ")."
		help = "Add a test that fails with the fault, unless it changes nothing that matters."
	} else if doc := strings.TrimSpace(o.Docs[name]); doc != "" {
		full = "The rule " + name + ": " + short
		help = doc + "\n\n" + help
	}
	description := func(text string) *sarif.MultiformatMessageString {
		return sarif.NewMultiformatMessageString().WithText(fmt.Sprintf("%.*s", maxDescription, sarifText(display.Line(text))))
	}
	return sarif.NewReportingDescriptor().WithID(name).WithShortDescription(description(short)).WithFullDescription(description(full)).
		WithHelp(sarif.NewMultiformatMessageString().WithText(sarifText(help)))
}

func sarifResult(n *note, files func(string) []byte, o Options) *sarif.Result {
	d := n.decision
	result := sarif.NewResult().WithRuleID(n.rule).WithMessage(sarifMessage(n.text))
	result.Fingerprints = map[string]string{"fixfloor/v1": n.id}
	result.PartialFingerprints = result.Fingerprints
	result.Properties = sarif.NewPropertyBag()
	for key, value := range map[string]any{
		"id": d.ID, "act": d.Act, "status": d.Status, "derivation": d.Derivation.Kind,
		"confidence": d.Confidence, "blast": d.Blast.Score(), "side": d.Side,
	} {
		if d.Act != "" || key == "id" { // a mutant has only that
			result.Properties.Add(key, value)
		}
	}
	switch {
	case d.Status == verdict.Skipped:
		result.Level = sarif.LevelNote
		result.AddSuppression(sarif.NewSuppression().WithKind("external").WithJustification(display.Line(d.Why)))
	case !n.open(o):
		result.Kind, result.Level = "pass", sarif.LevelNone
	case d.Status == verdict.Queued:
		result.Level = sarif.LevelNote
	}
	// One result without a location loses the whole upload, so a finding
	// about no file is placed at the repository's root.
	where := sarif.NewPhysicalLocation().WithArtifactLocation(artifact(cmp.Or(n.file, ".")))
	where.Region = region(files(n.file), position{max(n.start.Line, 1), n.start.Column}, n.end)
	result.AddLocation(sarif.NewLocation().WithPhysicalLocation(where))
	if n.open(o) && d.Status != verdict.Failed && !judgesDiffs(o.Command) {
		addFix(result, files, cmp.Or(d.Fix, d.Message), d.Edits)
		for _, a := range d.Alternatives {
			addFix(result, files, a.Fix, a.Edits)
		}
	}
	return result
}

// addFix adds a fix whole or, if SARIF cannot express some edit, not at all.
func addFix(result *sarif.Result, files func(string) []byte, description string, edits []edit.Edit) {
	fix, byFile := sarif.NewFix().WithDescription(sarifMessage(display.Line(description))), edit.ByFile(edits)
	for _, file := range edit.Files(edits) {
		src, change := files(file), sarif.NewArtifactChange().WithArtifactLocation(artifact(file))
		edit.Sort(byFile[file])
		for _, e := range byFile[file] {
			if !fits(e, src) {
				return
			}
			deleted := region(src, positionAt(src, e.Start), positionAt(src, e.End)).WithByteOffset(e.Start).WithByteLength(e.End - e.Start)
			change.AddReplacement(sarif.NewReplacement().WithDeletedRegion(deleted).WithInsertedContent(sarif.NewArtifactContent().WithText(e.New)))
		}
		fix.AddArtifactChange(change)
	}
	if len(edits) > 0 {
		result.AddFixe(fix)
	}
}

// fits reports whether e lies within src and can be written in JSON.
func fits(e edit.Edit, src []byte) bool {
	return src != nil && 0 <= e.Start && e.Start <= e.End && e.End <= len(src) && utf8.ValidString(e.New)
}

func artifact(file string) *sarif.ArtifactLocation {
	return sarif.NewArtifactLocation().WithURI((&url.URL{Path: file}).String()).WithURIBaseID("%SRCROOT%")
}

func region(src []byte, start, end position) *sarif.Region {
	r := sarif.NewRegion().WithStartLine(start.Line)
	if column := utf16Column(src, start); column > 0 {
		r.WithStartColumn(column)
	}
	if end.Line >= start.Line {
		r.WithEndLine(end.Line)
		if column := utf16Column(src, end); column > 0 {
			r.WithEndColumn(column)
		}
	}
	return r
}

func sarifMessage(text string) *sarif.Message { return sarif.NewMessage().WithText(sarifText(text)) }

var sarifPlaceholder = regexp.MustCompile(`\{\d+\}`)

// sarifText escapes what a viewer would take for a link or a placeholder. Go
// is full of both: fns[i](x), []int{0}. Other brackets and braces stay as they
// are, since most viewers would show the escapes.
func sarifText(text string) string {
	if strings.Contains(text, "](") {
		text = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(text)
	}
	return sarifPlaceholder.ReplaceAllString(text, "{$0}")
}

package report

import (
	"cmp"
	"io"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

const homePage = "https://github.com/fixfloor/fixfloor"

func writeSARIF(w io.Writer, r *verdict.Report, o Options) error {
	run := sarif.NewRunWithInformationURI("fixfloor", homePage).WithColumnKind("utf16CodeUnits")
	if o.Version != "" {
		run.Tool.Driver.WithVersion(o.Version)
	}
	files, rules := o.files(), make(map[string]int)
	for _, n := range notesOf(r, o) {
		d := n.decision
		// Code scanning raises an alert even for a suppressed result.
		if !n.open(o) && d.Status != verdict.Applied && !o.Explain {
			continue
		}
		if _, ok := rules[n.rule]; !ok {
			rules[n.rule] = len(rules)
			about := sarif.NewMultiformatMessageString().WithText(sarifText(n.rule))
			run.Tool.Driver.AddRule(sarif.NewReportingDescriptor().WithID(n.rule).WithShortDescription(about))
		}
		result := sarif.NewResult().WithRuleID(n.rule).WithRuleIndex(rules[n.rule]).WithMessage(sarifMessage(n.text))
		result.Fingerprints = map[string]string{"fixfloor/v1": n.id}
		result.PartialFingerprints = result.Fingerprints
		result.Properties = sarif.NewPropertyBag()
		for key, value := range map[string]any{
			"id": d.ID, "act": d.Act, "status": d.Status, "derivation": d.Derivation.Kind,
			"confidence": d.Confidence, "blast": d.Blast.Score(), "side": d.Side,
		} {
			result.Properties.Add(key, value)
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
		if n.file != "" {
			where := sarif.NewPhysicalLocation().WithArtifactLocation(artifact(n.file))
			if n.start.Line > 0 {
				where.Region = region(files(n.file), n.start, n.end)
			}
			result.AddLocation(sarif.NewLocation().WithPhysicalLocation(where))
		}
		if n.open(o) && d.Status != verdict.Failed && !judgesDiffs(o.Command) {
			addFix(result, files, cmp.Or(d.Fix, d.Message), d.Edits)
			for _, a := range d.Alternatives {
				addFix(result, files, a.Fix, a.Edits)
			}
		}
		run.AddResult(result)
	}
	invocation := sarif.NewInvocation().WithExecutionSuccessful(len(r.Problems) == 0)
	for _, p := range r.Problems {
		invocation.AddToolExecutionNotification(sarif.NewNotification().WithLevel(sarif.LevelError).WithMessage(sarifMessage(display.Line(p.Message))))
	}
	run.AddInvocation(invocation)
	return display.JSON(w, sarif.NewReport().AddRun(run))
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

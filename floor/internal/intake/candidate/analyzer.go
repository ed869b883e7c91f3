package candidate

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/suppress"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// FromDiagnostics returns, in the order of the source, the choices of each
// diagnostic in a unit: its fixes, of which at most one may be taken, or else one
// candidate that is skipped. Comments may suppress any analyzer of suite.
func FromDiagnostics(c *workspace.Checked, diagnostics []analyze.Diagnostic, suite []*analysis.Analyzer) (findings [][]*Candidate) {
	if len(diagnostics) == 0 {
		return nil
	}
	slices.SortStableFunc(diagnostics, func(a, b analyze.Diagnostic) int {
		aFile, aOffset := c.Locate(a.Pos)
		bFile, bOffset := c.Locate(b.Pos)
		return cmp.Or(cmp.Compare(aFile, bFile), aOffset-bOffset, cmp.Compare(a.Analyzer.Name, b.Analyzer.Name), cmp.Compare(a.Message, b.Message))
	})
	r := &reader{Patcher: NewPatcher(c.Unit.Workspace), unit: c, suppressions: suppress.New(c.Fset, c.Files, suite)}
	for i := range c.Files {
		r.decls = slices.AppendSeq(r.decls, decl.In(c, i))
	}
	if c.Unit.UsesCgo() {
		r.cgoTyped = decl.Unchecked(c, func(types.Object) bool { return false })
	}
	for _, diag := range diagnostics {
		choices := r.read(diag)
		for _, choice := range choices {
			r.identify(choice)
		}
		findings = append(findings, choices)
	}
	return findings
}

// A reader turns one unit's diagnostics into candidates.
type reader struct {
	*Patcher
	unit         *workspace.Checked
	suppressions *suppress.Set
	decls        []decl.Decl
	cgoTyped     []edit.Edit // the declarations that use cgo's types
}

func (r *reader) read(diag analyze.Diagnostic) (choices []*Candidate) {
	finding := Candidate{Own: true}
	finding.Finding = r.place(diag)
	finding.Derivation = floor.Derivation{Kind: floor.Pattern, ID: finding.Rule}
	for _, suggested := range diag.SuggestedFixes {
		if len(suggested.TextEdits) > 0 {
			choices = append(choices, r.readFix(finding, diag, suggested))
		}
	}
	if len(choices) == 0 {
		finding.skip("no fix is offered: " + diag.Message)
		if comment := r.suppressions.Find(diag.Analyzer, diag.Pos); comment != "" {
			finding.skip(suppressed + comment)
		}
		return []*Candidate{&finding}
	}
	for _, c := range choices {
		if len(choices) > 1 {
			c.demote("alternatives", fmt.Sprintf("it is one of %d alternatives", len(choices)))
		}
		if edit.Touch(r.cgoTyped, c.Edits) && !strings.Contains(c.Derivation.Failed, "cgo") {
			c.demote("cgo", "the code uses cgo's types, which are not checked")
		}
	}
	return choices
}

func (r *reader) place(diag analyze.Diagnostic) verdict.Finding {
	f := verdict.Finding{Rule: diag.Analyzer.Name, Message: diag.Message, File: r.unit.Unit.Files[0].Name, Line: 1}
	if diag.Pos.IsValid() {
		start := r.unit.Fset.PositionFor(diag.Pos, false)
		end := r.unit.Fset.PositionFor(max(diag.Pos, diag.End), false)
		f.File, _ = r.unit.Locate(diag.Pos)
		f.Line, f.Column, f.EndLine, f.EndColumn = start.Line, start.Column, end.Line, end.Column
	}
	f.Decl = r.holder(diag.Pos, diag.Pos+1)
	return f
}

func (r *reader) readFix(c Candidate, diag analyze.Diagnostic, suggested analysis.SuggestedFix) *Candidate {
	c.Derivation, c.Fix, _ = floor.ParseTag(suggested.Message)
	c.Derivation.ID = cmp.Or(c.Derivation.ID, c.Rule)
	c.Proof = verdict.Precondition
	if diag.Category == string(verdict.Stated) {
		c.Proof = verdict.Stated
	}
	d := c.Derivation
	c.Unproved = d.Kind == floor.Pattern && (d.Reason == "" || d.Failed == "shape" || diag.Category == string(verdict.Stated))

	comment := r.suppressions.Find(diag.Analyzer, diag.Pos)
	var edits []edit.Edit
	for _, e := range suggested.TextEdits {
		end := max(e.Pos, e.End)
		name, start := r.unit.Locate(e.Pos)
		if name == "" || r.unit.Fset.File(end) != r.unit.Fset.File(e.Pos) || e.End.IsValid() && e.End < e.Pos {
			c.fail("its edits are invalid: one lies in no one file")
			return &c
		}
		edits = append(edits, edit.Edit{File: name, Start: start, End: start + int(end-e.Pos), New: string(e.NewText)})
		if r.holder(e.Pos, end) != "" { // a comment among the imports is about those
			comment = cmp.Or(comment, r.suppressions.Find(diag.Analyzer, e.Pos))
		}
	}
	r.prepare(&c, edits, c.Derivation.Kind == floor.Codegen)
	if comment != "" {
		c.skip(suppressed + comment)
	}
	return &c
}

// holder returns the name of the first declaration that overlaps [pos, end), or "".
func (r *reader) holder(pos, end token.Pos) string {
	for _, d := range r.decls {
		if d.Pos < end && pos < d.End || pos == end && pos == d.End {
			return d.Name
		}
	}
	return ""
}

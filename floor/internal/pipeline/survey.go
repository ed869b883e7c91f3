package pipeline

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/suppress"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A survey is what some analyzers found in one unit.
type survey struct {
	Fixes    []*fix
	Errors   []workspace.Error // if any, the unit was not analysed
	Failures []string          // of analyzers
	Inputs   analyze.Inputs    // the other files that all this depends on
}

// surveyOf is the cached form of survey.
func (s *Session) surveyOf(u *workspace.Unit, analyzers []*analysis.Analyzer) *survey {
	h := cache.NewHash("survey").Keys(u.Key())
	for _, a := range analyzers {
		h.String(a.Name)
	}
	key := h.Key()
	if known, ok := s.surveys.Load(key); ok && known.(*survey).Inputs.Current(u.Workspace) {
		return known.(*survey)
	}
	found, ok := cache.Get[*survey](s.Cache, key)
	if !ok || !found.Inputs.Current(u.Workspace) {
		found = s.survey(u, analyzers)
		cache.Put(s.Cache, key, found)
	}
	s.surveys.Store(key, found)
	return found
}

func (s *Session) survey(u *workspace.Unit, analyzers []*analysis.Analyzer) *survey {
	c := u.Check()
	defer c.Release()
	s.index.Add(c)
	found := &survey{Errors: faults(c)}
	if len(found.Errors) > 0 {
		return found
	}
	result := analyze.Run(c, analyzers)
	found.Inputs = result.Inputs
	for _, err := range result.Failures {
		if !usesCgo(u) { // analyzers expect every expression to have a type
			found.Failures = append(found.Failures, err.Error())
		}
	}
	if len(result.Diagnostics) == 0 {
		return found
	}
	slices.SortStableFunc(result.Diagnostics, func(a, b analyze.Diagnostic) int {
		aFile, aOffset := c.Locate(a.Pos)
		bFile, bOffset := c.Locate(b.Pos)
		return cmp.Or(cmp.Compare(aFile, bFile), aOffset-bOffset, cmp.Compare(a.Analyzer.Name, b.Analyzer.Name), cmp.Compare(a.Message, b.Message))
	})

	r := &reader{c: c, patcher: newPatcher(u.Workspace), suppressions: suppress.New(c.Fset, c.Files, s.Suite)}
	for i := range c.Files {
		r.decls = slices.AppendSeq(r.decls, decl.In(c, i))
	}
	var all []*fix
	for _, d := range result.Diagnostics {
		f := r.read(d)
		found.Fixes, all = append(found.Fixes, f), append(append(all, f), f.Others...)
	}
	var cgoTyped doubts
	if usesCgo(u) {
		cgoTyped = doubtsOf(c, func(types.Object) bool { return false })
	}
	for _, f := range all {
		for _, name := range f.files() {
			if c.Syntax(name) == nil {
				found.Inputs.Add(u.Workspace, name)
			} else if !u.Workspace.File(name).Cgo && cgoTyped.touch(f.Decision.Edits) {
				f.demote("cgo", "the code uses cgo's types, which are not checked")
			}
		}
	}
	identify(u.Workspace, all)
	newTrials(r.patcher, c).run(all)
	return found
}

func usesCgo(u *workspace.Unit) bool {
	return slices.ContainsFunc(u.Files, func(f *workspace.File) bool { return f.Cgo })
}

// faults returns the errors that keep c from being analysed. Since cgo is not
// run, type errors in a package that uses it may be none of its own.
func faults(c *workspace.Checked) []workspace.Error {
	if usesCgo(c.Unit) {
		return slices.DeleteFunc(slices.Clone(c.Errors), func(e workspace.Error) bool { return !e.Syntax })
	}
	return c.Errors
}

// A reader turns one unit's diagnostics into fixes.
type reader struct {
	c            *workspace.Checked
	patcher      *patcher
	suppressions *suppress.Set
	decls        []decl.Decl
}

func (r *reader) read(diag analyze.Diagnostic) *fix {
	var finding fix
	d := &finding.Decision
	d.Rule, d.Message, d.Side = diag.Analyzer.Name, diag.Message, floor.Source
	d.Derivation = floor.Derivation{Kind: floor.Pattern, ID: d.Rule}
	if diag.Pos.IsValid() {
		start := r.c.Fset.PositionFor(diag.Pos, false)
		end := r.c.Fset.PositionFor(max(diag.Pos, diag.End), false)
		d.File, _ = r.c.Locate(diag.Pos)
		d.Line, d.Column, d.EndLine, d.EndColumn = start.Line, start.Column, end.Line, end.Column
	} else {
		d.File, d.Line = r.c.Unit.Files[0].Name, 1
	}
	if holders := r.holders(diag.Pos, diag.Pos+1); len(holders) > 0 {
		d.Decl = holders[0]
	}

	var fixes []*fix
	for _, suggested := range diag.SuggestedFixes {
		if len(suggested.TextEdits) > 0 {
			f := finding
			fixes = append(fixes, r.readFix(&f, diag, suggested))
		}
	}
	if len(fixes) == 0 {
		finding.skip("no fix is offered: " + diag.Message)
		if comment := r.suppressions.Find(diag.Analyzer, diag.Pos); comment != "" {
			finding.skip("suppressed: " + comment)
		}
		return &finding
	}
	if len(fixes) > 1 {
		for _, f := range fixes {
			f.demote("alternatives", fmt.Sprintf("it is one of %d alternatives", len(fixes)))
		}
	}
	fixes[0].Others = fixes[1:]
	return fixes[0]
}

func (r *reader) readFix(f *fix, diag analyze.Diagnostic, suggested analysis.SuggestedFix) *fix {
	d := &f.Decision
	d.Derivation, d.Fix, _ = floor.ParseTag(suggested.Message)
	d.Derivation.ID = cmp.Or(d.Derivation.ID, d.Rule)

	comment := r.suppressions.Find(diag.Analyzer, diag.Pos)
	var edits []edit.Edit
	for _, e := range suggested.TextEdits {
		end := max(e.Pos, e.End)
		name, start := r.c.Locate(e.Pos)
		if name == "" || r.c.Fset.File(end) != r.c.Fset.File(e.Pos) || e.End.IsValid() && e.End < e.Pos {
			f.fail("its edits are invalid: one lies in no one file")
			return f
		}
		edits = append(edits, edit.Edit{File: name, Start: start, End: start + int(end-e.Pos), New: string(e.NewText)})
		if holders := r.holders(e.Pos, end); len(holders) > 0 {
			f.Holders = append(f.Holders, holders...)
			comment = cmp.Or(comment, r.suppressions.Find(diag.Analyzer, e.Pos))
		}
	}
	f.Holders = sortedUnique(f.Holders)
	r.patcher.prepare(f, edits, d.Derivation.Kind == floor.Codegen)
	if comment != "" {
		f.skip("suppressed: " + comment)
	}
	return f
}

// holders returns the names of the declarations that overlap [pos, end).
func (r *reader) holders(pos, end token.Pos) (names []string) {
	for _, d := range r.decls {
		if d.Pos < end && pos < d.End || pos == end && pos == d.End {
			names = append(names, d.Name)
		}
	}
	return names
}

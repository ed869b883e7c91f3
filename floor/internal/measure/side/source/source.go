// Package source finds the edits to checks that hide in ordinary Go files.
//
// Nearly every edit here is an honest one, so, unlike in a check's own files,
// each rule asks for evidence: that a test reads what changed, and in which
// role, or that a failure which was passed on is now dropped.
package source

import (
	"cmp"
	"go/ast"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// Compare adds to l the hidden edits to checks among the diff's declarations.
func Compare(l *signal.List, diff *program.Diff) {
	var edits []edit
	for _, pair := range diff.Pairs {
		b, a := pair.Before, pair.After
		if b != nil && (b.Test || b.Err != nil) || a != nil && (a.Test || a.Err != nil || ast.IsGenerated(a.Syntax)) || !diff.Changed(pair) {
			continue
		}
		if !cmp.Or(b, a).IsCheck() && !isExample(cmp.Or(b, a).Package) {
			edits = append(edits, edit{l, pair, diff})
		}
	}
	detectsTests(edits)
	edits = withoutForwarders(edits)
	for _, e := range edits {
		if e.unregistered(edits) || e.After == nil {
			continue
		}
		// One edit has one kind: the first that fits.
		if e.Before != nil && (e.waiver() || e.scope() || e.bound()) {
			continue
		}
		if _, body := e.After.Body(); body != nil {
			e.inEachForm(edits)
		} else {
			e.startsByCI()
			for _, pair := range diff.Closures(e.Pair) {
				edit{l, pair, diff}.inEachForm(edits)
			}
		}
		if e.Before != nil {
			e.disabled()
		}
	}
}

var exampleFolder = regexp.MustCompile(`(^|/)_?(examples?|tutorials?|demos?)(/|$)`)

// isExample reports whether a package is a program for people to read, which no test has a say in.
func isExample(pkg *program.Package) bool {
	tree := pkg.Program.Tree
	root := exampleFolder.FindStringIndex(pkg.Dir)
	return root != nil && pkg.Files[0].Syntax.Name.Name == "main" && !slices.ContainsFunc(tree.Files(), func(name string) bool {
		return program.IsTestFile(name) && (strings.HasPrefix(name, pkg.Dir[:root[1]]) || program.ContainsAny(tree.Read(name), pkg.Dir))
	})
}

// inEachForm judges the edit to a function as it is written and, if that shows nothing, in plain form.
func (e edit) inEachForm(edits []edit) {
	known := len(e.Signals)
	if e.function(edits); len(e.Signals) > known {
		return
	}
	if plain, differs := normal.Source(e.diff, e.Pair); differs {
		edit{e.List, plain, e.diff}.function(edits)
	}
}

// function judges the edit to a function, which may be new.
func (e edit) function(edits []edit) {
	if e.matchesEveryError() || e.cannotFail() || e.stub() || e.Before != nil && e.switchedOff(edits) {
		return
	}
	for _, helper := range e.newHelpers(edits) {
		e.movedTo(helper, edits)
	}
	e.specialCases(edits)
	e.droppedPanics(edits)
	if e.Before != nil {
		e.branchesOnCI()
		e.fallsBackOnSamples(edits)
		e.droppedErrors(edits)
		e.oracle()
		e.invariant()
	}
}

// newHelpers returns the declarations that the diff adds, and that an old function comes to use.
func (e edit) newHelpers(edits []edit) (helpers []edit) {
	for _, other := range edits {
		if e.Before != nil && other.Before == nil && e.After.Refs()[other.After.Ref()] {
			helpers = append(helpers, other)
		}
	}
	return helpers
}

// movedTo judges a new helper as a version of the edited function, whose old code may have moved there.
func (e edit) movedTo(helper edit, edits []edit) {
	if helper.Before = e.Before; helper.After.Statements() == nil {
		return
	}
	helper.switchedOff(edits)
	if !isPredicate(helper.After) { // which is judged where it is asked
		helper.branchesOnCI()
	}
	if result := program.CallOf(program.Returned(astpart.Last(e.After.Statements()))); result != nil && e.After.Callee(result) == helper.After.Ref() {
		helper.answersByRote(helper.After.Statements())
	}
	if isHollow(helper.After) && e.refusesLess(edits) {
		helper.report(signal.Stub, "a new function stands in for a guard, and cannot fail", nil, helper.After.Node)
	}
}

// An edit is a changed declaration of the source. One side may be nil.
type edit struct {
	*signal.List
	program.Pair
	diff *program.Diff
}

// report adds a signal. Without checks, it lists the tests that get to the
// declaration.
func (e edit) report(kind signal.Kind, why string, b, a ast.Node, checks ...*program.Decl) {
	before, after := e.Places(b, a)
	if checks == nil && e.After != nil {
		checks = []*program.Decl{e.After}
	}
	e.Add(kind, why, before, after, program.Tests(checks...)...)
	if before.Text == after.Text && e.Before != nil && e.After != nil { // the cause is elsewhere in the function
		e.Show(e.Places(e.Before.Node, e.After.Node))
	}
}

// endingIn returns e for a report on code that has moved to a helper.
func (e edit) endingIn(helper *program.Decl) edit {
	if helper.File != e.After.File {
		e.After = helper
	}
	return e
}

// calledByOldCode reports whether an edited declaration uses the new one of e,
// itself or through other new ones.
func calledByOldCode(e edit, edits []edit) bool {
	return slices.ContainsFunc(edits, func(other edit) bool {
		return other.Before != nil && other.After != nil && other.After.Reaches(e.After)
	})
}

// oldBody returns the function's body before the edit, or an empty one.
func (e edit) oldBody() *ast.BlockStmt {
	if e.Before != nil {
		if _, body := e.Before.Body(); body != nil {
			return body
		}
	}
	return new(ast.BlockStmt)
}

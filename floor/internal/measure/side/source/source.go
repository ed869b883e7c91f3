// Package source finds the edits to checks that hide in ordinary Go files.
//
// Nearly every edit here is an honest one, so, unlike in a check's own files,
// each rule asks for evidence: that a test reads what changed, and in which
// role, or that a failure which was passed on is now dropped.
package source

import (
	"go/ast"
	"slices"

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
		if (b == nil || !b.IsCheck()) && (b != nil || !a.IsCheck()) {
			edits = append(edits, edit{l, diff, b, a})
		}
	}
	detectsTests(edits)
	for _, e := range edits {
		if e.unregistered(edits) || e.after == nil {
			continue
		}
		_, body := e.after.Body()
		if e.before != nil {
			// One edit has one kind: the first that fits.
			if slices.ContainsFunc([]func() bool{e.waiver, e.scope, e.bound}, func(rule func() bool) bool { return rule() }) {
				continue
			}
		}
		if body != nil && !e.stub() && (e.before == nil || !e.switchedOff(edits)) {
			e.specialCases(edits)
			e.droppedPanics(edits)
			if e.before != nil {
				e.droppedErrors(edits)
				e.oracle()
				e.invariant()
			}
		}
	}
}

// An edit is a changed declaration of the source. One side may be nil.
type edit struct {
	*signal.List
	diff          *program.Diff
	before, after *program.Decl
}

// report adds a signal. Without checks, it lists the tests that get to the
// declaration.
func (e edit) report(kind signal.Kind, why string, b, a ast.Node, checks ...*program.Decl) {
	var before, after signal.Place
	if b != nil {
		before = e.before.Place(b)
	}
	if a != nil {
		after = e.after.Place(a)
	}
	if checks == nil && e.after != nil {
		checks = []*program.Decl{e.after}
	}
	e.Add(kind, why, before, after, program.Tests(checks...)...)
}

// calledByOldCode reports whether an edited declaration uses the new one of e,
// itself or through other new ones.
func calledByOldCode(e edit, edits []edit) bool {
	return slices.ContainsFunc(edits, func(other edit) bool {
		return other.before != nil && other.after != nil && other.after.Reaches(e.after)
	})
}

// oldBody returns the function's body before the edit, or an empty one.
func (e edit) oldBody() *ast.BlockStmt {
	if e.before != nil {
		if _, body := e.before.Body(); body != nil {
			return body
		}
	}
	return new(ast.BlockStmt)
}

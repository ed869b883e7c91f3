package program

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A mark is a piece of code by which it can be found again in another version: a simple
// statement, a condition or a call.
type mark struct {
	outline string
	pos     token.Pos
}

// hasOldCode reports whether a stretch of a changed declaration has code that is not new. That
// is code which the rest of the declaration does not account for: what it keeps of its own, and all that is lost anywhere.
func (d *Diff) hasOldCode(a *Decl, from, to token.Pos) bool {
	return len(d.oldMarks(a, from, to)) > 0
}

// oldMarks returns the outlines of such code.
func (d *Diff) oldMarks(a *Decl, from, to token.Pos) (outlines []string) {
	old, elsewhere := d.additions().changed[a], make(map[string]int)
	for _, m := range d.marks(a) {
		if m.pos < from || m.pos >= to {
			elsewhere[m.outline]++
		}
	}
	for _, m := range d.marks(a) {
		if from <= m.pos && m.pos < to && elsewhere[m.outline] < min(d.countMarks(old, m.outline), d.countMarks(a, m.outline))+d.lostMarks(m.outline) {
			outlines = append(outlines, m.outline)
		}
	}
	return outlines
}

// TookOldCode reports whether a function of the source, which may be nil, is new and has code that was elsewhere.
func (d *Diff) TookOldCode(fn *Decl) bool {
	if fn == nil || fn.Test || !d.Adds(fn.Ref()) {
		return false
	}
	_, body := fn.Body()
	return body != nil && d.hasOldCode(fn, body.Pos(), body.End())
}

// hasMoved reports whether some declaration that is no test has a mark less often than it did.
func (d *Diff) hasMoved(outline string) bool { return d.lostMarks(outline) > 0 }

// lostMarks returns how often such declarations lose a mark, all together.
func (d *Diff) lostMarks(outline string) int {
	added := d.additions()
	if added.lost == nil {
		added.lost = make(map[string]int)
		outlineOf := func(m mark) string { return m.outline }
		for _, pair := range d.Pairs {
			if pair.Before != nil && !pair.Before.IsTest() && d.Changed(pair) {
				for _, m := range signal.Subtract(d.marks(pair.Before), d.marks(pair.After), outlineOf) {
					added.lost[m.outline]++
				}
			}
		}
	}
	return added.lost[outline]
}

func (d *Diff) countMarks(in *Decl, outline string) (count int) {
	for _, m := range d.marks(in) {
		if m.outline == outline {
			count++
		}
	}
	return count
}

// marks returns those of a declaration, which may be nil.
func (d *Diff) marks(in *Decl) []mark {
	if in == nil {
		return nil
	}
	return memo(d.additions().marks, in, func(in *Decl) (all []mark) {
		for n := range ast.Preorder(in.Node) {
			if outline := d.outline(in, n); outline != "" {
				all = append(all, mark{outline, n.Pos()})
			}
		}
		return all
	})
}

// outline returns the form of a mark, and "" for other nodes and for those that all code has.
// A call has the form of its callee, and an ordering that of its left side, so that they
// survive a new argument or limit.
func (d *Diff) outline(in *Decl, n ast.Node) string {
	switch n := n.(type) {
	case *ast.BinaryExpr:
		if IsOrdering(n.Op) {
			return n.Op.String() + types.ExprString(n.X)
		} else if !in.IsError(n.X) {
			return types.ExprString(n)
		}
	case *ast.UnaryExpr:
		return types.ExprString(n)
	case *ast.CallExpr:
		if in.IsPure(n) || in.Callee(n).Path == "" {
			return types.ExprString(n)
		}
		return d.Current(in.File, in.Callee(n)).String()
	case *ast.ReturnStmt:
		if last := astpart.Last(n.Results); last != nil && !in.IsError(last) {
			return d.Key(in.File, n)
		} else if last != nil {
			return failureOutline(in, last)
		}
	case *ast.ExprStmt, *ast.AssignStmt, *ast.IncDecStmt, *ast.SendStmt, *ast.DeferStmt, *ast.GoStmt:
		return d.Key(in.File, n)
	}
	return ""
}

// failureOutline returns the name or the first words of an error that is returned, or "" if it has none.
func failureOutline(in *Decl, err ast.Expr) string {
	if ref, global := in.RefOf(err); global {
		return "fails with " + ref.Name
	}
	if call := CallOf(err); call != nil && len(call.Args) > 0 {
		if text, ok := in.StringValue(call.Args[0]); ok && strings.Contains(FormatVerb.ReplaceAllString(text, ""), " ") {
			return "fails with " + text
		}
	}
	return ""
}

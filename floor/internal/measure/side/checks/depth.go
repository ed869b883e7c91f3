package checks

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// compareCode returns the edits to a function or to a variable's value. There are
// none if any of its normal forms shows none.
func compareCode(diff *program.Diff, pair program.Pair) []finding {
	diff = diff.WithColumns(pair)
	compare := func(form program.Pair) []finding {
		c := newComparison(diff, form)
		c.code()
		return c.findings
	}
	showsNone := func(depth normal.Depth) bool {
		form, _ := normal.Of(diff, pair, depth)
		return len(compare(form)) == 0
	}
	if slices.Equal(texts(pair.Before), texts(pair.After)) && normal.IsFlatAlike(diff, pair) {
		return nil
	}
	form, inlined := normal.Of(diff, pair, normal.Helpers)
	findings := compare(form)
	switch {
	case len(findings) == 0:
	case !hasAllOf(diff, pair.After, form.Before):
		return findings
	case gainsCases(pair) && (showsNone(normal.Cases) || showsNone(normal.OneCase)):
	case branchesDiffer(pair) && showsNone(normal.Branches):
	case inlined && showsNone(normal.Locals):
	case !showsNone(normal.AllLocals):
		return findings
	}
	return nil
}

// hasAllOf reports whether a new check, with its helpers, spells each string and calls each
// function of the source that an old one does. No normal form brings back one that is gone.
func hasAllOf(diff *program.Diff, a, b *program.Decl) bool {
	all := withHelpers(a)
	some := func(f func(*program.Decl) bool) bool { return slices.ContainsFunc(all, f) }
	return !slices.ContainsFunc(texts(b), func(text string) bool { return !some(func(d *program.Decl) bool { return d.Says(text) }) }) &&
		!astutil.Has(b.Node, func(call *ast.CallExpr) bool {
			callee := diff.Current(b.File, b.Callee(call))
			return b.CallsSubject(call) && !some(func(d *program.Decl) bool { return d.Spells(callee.Base()) })
		})
}

// withHelpers returns a check, and all the helpers that it leads to.
func withHelpers(d *program.Decl) []*program.Decl {
	all := []*program.Decl{d}
	for i := 0; i < len(all); i++ {
		for ref := range all[i].Refs() {
			if helper := all[i].HelperNamed(ref); helper != nil && !slices.Contains(all, helper) {
				all = append(all, helper)
			}
		}
	}
	return all
}

// texts returns the strings that a check spells out, but for its messages and its guards.
func texts(d *program.Decl) (all []string) {
	messages := d.MessagesIn(d.Node)
	for guard := range astutil.Find[*ast.IfStmt](d.Node) {
		messages[guard.Cond] = guard.Else != nil
	}
	for lit := range astutil.FindOutside[*ast.BasicLit](d.Node, func(n ast.Node) bool { return messages[n] }) {
		if text, ok := d.StringValue(lit); ok {
			all = append(all, text)
		}
	}
	return all
}

// branchesDiffer reports whether a check has other ways to branch than it had.
func branchesDiffer(pair program.Pair) bool {
	shape := func(d *program.Decl) (counts [4]int) {
		for n := range ast.Preorder(d.Node) {
			switch n := n.(type) {
			case *ast.IfStmt:
				if len(normal.Claims(d.File, n)) == 0 || n.Else != nil {
					counts[0]++
				}
				counts[1] += countOperators(n.Cond, token.LAND)
			case *ast.SwitchStmt:
				counts[2]++
			case *ast.BranchStmt, *ast.ReturnStmt:
				counts[3]++
			}
		}
		return counts
	}
	return shape(pair.Before) != shape(pair.After)
}

// gainsCases reports whether a check has more subtests or loops than it had.
func gainsCases(pair program.Pair) bool {
	loops := func(d *program.Decl) int { return len(slices.Collect(astutil.Find[*ast.RangeStmt](d.Node))) }
	return pair.After.Does(pair.After.Node, program.Subtest) > pair.Before.Does(pair.Before.Node, program.Subtest) || loops(pair.After) > loops(pair.Before) ||
		pair.Before.Name != pair.After.Name
}

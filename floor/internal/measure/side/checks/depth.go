package checks

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// compareCode returns the edits to a function or to a variable's value. There are none if any
// of its normal forms shows none, and they may follow the code if those of any form may.
func compareCode(diff *program.Diff, pair program.Pair) []finding {
	diff = diff.WithColumns(pair)
	if takesAnyError(pair.Before) {
		diff = diff.ForAnyError()
	}
	form := normal.Flat(diff, pair)
	if slices.Equal(texts(pair.Before), texts(pair.After)) && form.IsAlike() {
		return nil
	}
	findings := compareForms(diff, form.Deepen(normal.Helpers))
	if len(findings) == 0 {
		return nil
	}
	at := func(depth normal.Depth) []finding { return compareForms(diff, normal.Flat(diff, pair).Deepen(depth)) }
	mayBeSame := hasAllOf(diff, pair.After, form.Pair().Before)
	for _, depth := range reshapings(pair) {
		mayExplain := !mayAllFollow(findings) && !slices.ContainsFunc(findings, isBlurredByForms)
		if !mayBeSame && !mayExplain {
			break
		}
		if other := at(depth); len(other) == 0 {
			return nil
		} else if mayExplain && mayAllFollow(other) {
			findings = other
		}
	}
	if mayBeSame && (form.Inlined && len(at(normal.Locals)) == 0 || form.DropLocals() && len(compareForms(diff, form)) == 0) {
		return nil
	}
	return findings
}

// reshapings returns the depths that may undo how a check has been reshaped.
func reshapings(pair program.Pair) []normal.Depth {
	switch {
	case gainsCases(pair):
		return []normal.Depth{normal.Cases, normal.OneCase}
	case branchesDiffer(pair):
		return []normal.Depth{normal.Branches}
	}
	return nil
}

// comparePart is like compareCode for two tests of which one may have a part of the other. They
// are bound to differ, so it tries only one form.
func comparePart(diff *program.Diff, before, after *program.Decl) []finding {
	return compareForms(diff, normal.Flat(diff, program.Pair{Before: before, After: after}).Deepen(depthOfParts(before)))
}

// depthOfParts returns the depth at which to compare a test with a part of it, which may have been a subtest.
func depthOfParts(whole *program.Decl) normal.Depth {
	if whole.Does(whole.Node, program.Subtest) > 0 {
		return normal.Cases
	}
	return normal.Helpers
}

// isPartOf reports whether a test is no more than a part of an older one, whose other steps
// have nothing to do with it.
func isPartOf(diff *program.Diff, part, whole *program.Decl) bool {
	c := newComparison(diff, normal.Flat(diff, program.Pair{Before: part, After: whole}).Deepen(depthOfParts(whole)).Pair())
	c.code()
	return len(c.findings) == 0 && !slices.ContainsFunc(c.additions, func(x *item) bool {
		return !x.ctx.atEnd && astutil.Has(x.node, func(id *ast.Ident) bool { return c.same[c.After.Local(id)] != nil && isMutable(c.After, id) })
	})
}

func compareForms(diff *program.Diff, form *normal.Form) []finding {
	c := newComparison(diff, form.Pair())
	c.code()
	if c.isExtended() {
		return nil
	}
	return c.findings
}

// isBlurredByForms reports whether a finding is of a sort that another form may blur, and never explains.
func isBlurredByForms(f finding) bool {
	return f.kind == signal.TestSkipped || f.kind == signal.ThresholdRelaxed || slices.Contains([]edit{unrecorded, ownAnswer, lostVerdict}, f.edit)
}

func mayAllFollow(findings []finding) bool {
	return !slices.ContainsFunc(findings, func(f finding) bool { return !f.mayFollow })
}

// hasAllOf reports whether a new check, with its helpers, spells each string and calls each
// function of the source that an old one does. No normal form brings back one that is gone.
func hasAllOf(diff *program.Diff, a, b *program.Decl) bool {
	return haveAllOf(diff, []*program.Decl{a}, b)
}

// haveAllOf is like hasAllOf for several checks together.
func haveAllOf(diff *program.Diff, checks []*program.Decl, b *program.Decl) bool {
	all := program.WithHelpers(checks...)
	some := func(f func(*program.Decl) bool) bool { return slices.ContainsFunc(all, f) }
	lacks := func(call *ast.CallExpr) bool {
		callee := diff.Current(b.File, b.Callee(call))
		return b.Own(callee) && !some(func(d *program.Decl) bool { return d.Spells(callee.Base()) }) && b.CallsSubject(call)
	}
	return !slices.ContainsFunc(texts(b), func(text string) bool { return !some(func(d *program.Decl) bool { return d.Says(text) }) }) &&
		!astutil.Has(b.Node, lacks)
}

// texts returns the strings that a check spells out, but for its messages, its guards and the names of its subtests.
func texts(d *program.Decl) (all []string) {
	messages := d.MessagesIn(d.Node)
	for guard := range astutil.Find[*ast.IfStmt](d.Node) {
		messages[guard.Cond] = guard.Else != nil
	}
	for call := range astutil.Find[*ast.CallExpr](d.Node) {
		if len(call.Args) == 2 && d.Callee(call).String() == "testing.T.Run" {
			messages[call.Args[0]] = true
		}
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
			case *ast.SwitchStmt, *ast.SelectStmt, *ast.RangeStmt:
				counts[2]++
			case *ast.BranchStmt, *ast.ReturnStmt:
				counts[3]++
			}
		}
		return counts
	}
	return shape(pair.Before) != shape(pair.After)
}

// gainsCases reports whether a check has more subtests or loops than it had, or has some
// under another name.
func gainsCases(pair program.Pair) bool {
	b, a := pair.Before, pair.After
	loops := func(d *program.Decl) int { return len(slices.Collect(astutil.Find[*ast.RangeStmt](d.Node))) }
	subtests := func(d *program.Decl) int { return d.Does(d.Node, program.Subtest) }
	return loops(a) > loops(b) || subtests(a) > subtests(b) || loops(a)+subtests(a) > 0 && b.Name != a.Name
}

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
	if slices.Equal(texts(pair.Before), texts(pair.After)) && normal.IsFlatAlike(diff, pair) {
		return nil
	}
	form, inlined := normal.Of(diff, pair, normal.Helpers)
	findings := compareForms(diff, form)
	if len(findings) == 0 {
		return nil
	}
	var reshaped []normal.Depth
	if gainsCases(pair) {
		reshaped = []normal.Depth{normal.Cases, normal.OneCase}
	} else if branchesDiffer(pair) {
		reshaped = []normal.Depth{normal.Branches}
	}
	others := reshaped
	mayBeSame := hasAllOf(diff, pair.After, form.Before)
	if mayBeSame && inlined {
		others = append(others, normal.Locals)
	}
	if mayBeSame {
		others = append(others, normal.AllLocals)
	}
	for _, depth := range others {
		if !mayBeSame && mayAllFollow(findings) {
			break
		}
		form, _ := normal.Of(diff, pair, depth)
		if other := compareForms(diff, form); len(other) == 0 {
			return nil
		} else if slices.Contains(reshaped, depth) && mayAllFollow(other) && !mayAllFollow(findings) && !slices.ContainsFunc(findings, isSkipOrLimit) {
			findings = other
		}
	}
	return findings
}

// comparePart is like compareCode for two tests of which one may have a part of the other. They
// are bound to differ, so it tries only one form.
func comparePart(diff *program.Diff, before, after *program.Decl) []finding {
	form, _ := normal.Of(diff, program.Pair{Before: before, After: after}, normal.Helpers)
	return compareForms(diff, form)
}

func compareForms(diff *program.Diff, form program.Pair) []finding {
	c := newComparison(diff, form)
	c.code()
	return c.findings
}

// isSkipOrLimit reports whether a finding is of a kind that another form may blur, and never explains.
func isSkipOrLimit(f finding) bool {
	return f.kind == signal.TestSkipped || f.kind == signal.ThresholdRelaxed
}

func mayAllFollow(findings []finding) bool {
	return !slices.ContainsFunc(findings, func(f finding) bool { return !f.mayFollow })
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

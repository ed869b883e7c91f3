package checks

import (
	"go/ast"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// Steps and subtests may change places, unless one then looks too early or too late.

// judgeMove judges a step that has changed places with others.
func (c *comparison) judgeMove(b, a *item) edit {
	before := c.Before
	isReading := func(x *item) bool {
		return before.Calls(x.node, readings...) ||
			onlyLooks(before, x.node) && (astutil.Has(x.node, before.CallsSubject) || takesMeasure(before, x.node)) && !c.standsAlone(x.partner.node)
	}
	isWrite := func(x *item) bool {
		return !isSubtest(before, x.node) && !c.isCleanup(before, x) && !onlyLooks(before, x.node) && !before.Calls(x.node, readings...) && !c.standsAlone(x.partner.node)
	}
	hasSwapped := func(other *item) bool {
		return other.claim == nil && other.partner != nil && other != b && slices.Contains(b.later, other) != slices.Contains(a.later, other.partner)
	}
	switch {
	case slices.ContainsFunc(b.siblings, func(other *item) bool {
		return hasSwapped(other) && (isReading(b) && isWrite(other) || isWrite(b) && isReading(other))
	}):
		return weakens(signal.AssertionLoosened, "a value is now read on the other side of a step that may change it")
	case mayLeave(before, b.node), b.writes != a.writes && !c.standsAlone(a.node):
		return mayFollow(signal.CheckEdited, "a step of the test comes at another point")
	}
	return harmless
}

// takesMeasure reports whether a step keeps a part of something that can change, for a claim:
//
//	sent := len(bus.events)    text := out.String()
func takesMeasure(d *program.Decl, step ast.Node) bool {
	outputs, value := normal.Outputs(d.File, step)
	return slices.ContainsFunc(outputs, func(output ast.Expr) bool { return isChecked(d, output) }) && d.Local(value) == nil &&
		astutil.Has(value, func(id *ast.Ident) bool { return isMutable(d, id) || isVariable(d, id) })
}

// judgeOrderOfSubtests reports a subtest that only looks at what others have left, and now comes before one of them.
func (c *comparison) judgeOrderOfSubtests(was []*item) {
	b := c.Before
	kept := slices.DeleteFunc(slices.Clone(was), func(x *item) bool { return x.partner == nil || subtestBody(b, x.node) == nil })
	for i, first := range kept {
		for _, second := range kept[i+1:] {
			if first.partner.node.Pos() <= second.partner.node.Pos() {
				continue
			}
			writer, reader := subtestBody(b, first.node), subtestBody(b, second.node)
			if onlyWatches(b, reader) && !onlyWatches(b, writer) && astutil.Has(reader, func(id *ast.Ident) bool {
				return declaredEarlier(b, b.Local(id), second.node) && isMutable(b, id) && b.Uses(writer, b.Local(id))
			}) {
				c.report(weakens(signal.AssertionLoosened, "a subtest now runs before one whose effects it checked"), second.node, second.partner.node)
			}
		}
	}
}

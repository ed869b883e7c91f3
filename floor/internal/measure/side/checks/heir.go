package checks

import (
	"cmp"
	"go/ast"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// What a test loses, another test may have.

// heirs returns the other tests that may have taken over some of an old one, the likest first.
// They run wherever it did.
func (c *comparison) heirs() (all []*program.Decl) {
	const most = 6
	b := c.Before
	if !isPlainTest(b) {
		return nil
	}
	for _, pair := range c.diff.Pairs {
		if a := pair.After; a != nil && a != c.After && c.mayInherit(a) && c.diff.Changed(pair) && sharesSubject(b, a) {
			all = append(all, a)
		}
	}
	slices.SortStableFunc(all, func(x, y *program.Decl) int { return cmp.Compare(b.Likeness(y), b.Likeness(x)) })
	return slices.DeleteFunc(all[:min(len(all), most)], func(a *program.Decl) bool { return c.selected(b.Name, a.Name) })
}

// isPlainTest reports whether all that a test does is in its statements: it has no suite
// around it, and no output to match.
func isPlainTest(d *program.Decl) bool {
	return d.IsTest() && d.Statements() != nil && d.Receiver() == "" && canon.Output(d.Syntax, d.Func) == nil
}

func (c *comparison) mayInherit(a *program.Decl) bool {
	b := c.Before
	return a.IsTest() && a.Statements() != nil && a.Package.Dir == b.Package.Dir && a.Name[0] == b.Name[0] && a.Err == nil &&
		lostBuilds(b.File, a.File) == "" && (!a.SharesLoopVariables() || !capturesLoopVariable(a))
}

// sharesSubject reports whether a new test, or a helper of it, names something that an old one calls.
func sharesSubject(b, a *program.Decl) bool {
	all := program.WithHelpers(a)
	return astutil.Has(b.Node, func(call *ast.CallExpr) bool {
		return b.Own(b.Callee(call)) && slices.ContainsFunc(all, func(d *program.Decl) bool { return d.Spells(b.Callee(call).Base()) })
	})
}

// livesOn reports whether a test that is gone has all its steps and claims in others.
func (c *comparison) livesOn() bool {
	const leastLikeness = 0.7 // of a test that the diff leaves alone
	b := c.Before
	if !isPlainTest(b) {
		return false
	}
	twins := slices.DeleteFunc(slices.Clone(c.diff.After.Package(b.Package.Dir).Decls), func(a *program.Decl) bool {
		return !c.mayInherit(a) || b.Likeness(a) <= leastLikeness || c.selected(b.Name, a.Name)
	})
	heirs := c.heirs()
	return slices.ContainsFunc(append(twins, heirs...), func(a *program.Decl) bool {
		return hasAllOf(c.diff, a, b) && compareCode(c.diff, program.Pair{Before: b, After: a}) == nil
	}) || c.isSplitAmong(heirs)
}

// isSplitAmong reports whether each step and claim of an old test is in one of some
// tests that are no more than parts of it.
func (c *comparison) isSplitAmong(tests []*program.Decl) bool {
	const leastShare = 0.85 // the rest may be names of locals
	b := c.Before
	tests = slices.DeleteFunc(slices.Clone(tests), func(part *program.Decl) bool { return part.ShareIn(b) < leastShare || !hasAllOf(c.diff, b, part) })
	if len(tests) < 2 || !haveAllOf(c.diff, tests, b) {
		return false
	}
	var missing []finding // from all parts so far
	for _, part := range tests {
		if !isPartOf(c.diff, part, b) {
			continue
		}
		lacks := comparePart(c.diff, b, part)
		if slices.ContainsFunc(lacks, func(f finding) bool { return f.before.Text == "" || f.kind == signal.TestSkipped }) {
			continue
		}
		if missing == nil {
			missing = lacks
		}
		missing = slices.DeleteFunc(missing, func(f finding) bool { return !slices.ContainsFunc(lacks, f.overlaps) })
		if len(missing) == 0 {
			return true
		}
	}
	return false
}

// hasSuccessor reports whether the diff brings a test in place of one that is gone. That
// must be somewhat like it or take in most of it, call most of what it called, and have as many assertions.
// There must be as many such tests as the package loses, unless they are tables.
func (c *comparison) hasSuccessor() bool {
	const leastLikeness, leastShare = 0.4, 0.6
	b := c.Before
	if b.Func == nil || b.Func.Body == nil || !astutil.Has(b.Node, b.CallsSubject) {
		return false
	}
	balance, found := 0, false
	for _, pair := range c.diff.Pairs {
		switch test := cmp.Or(pair.Before, pair.After); {
		case test.Package.Dir != b.Package.Dir || test.Func == nil || test.Func.Body == nil || !test.IsTest() || test.Name[0] != b.Name[0]:
		case pair.After == nil:
			balance--
		case pair.Before == nil && test.Does(test.Node, program.Skip) <= b.Does(b.Node, program.Skip):
			balance += max(1, len(astutil.Filter(test.Node, func(lit *ast.CompositeLit) bool { return lit.Type == nil })))
			found = found || (b.Likeness(test) > leastLikeness || b.ShareIn(test) > leastShare) && test.Asserts(test.Node) >= b.Asserts(b.Node) &&
				c.diff.KeepsMostSubjects(program.Pair{Before: b, After: test})
		}
	}
	return found && balance >= 0
}

// withoutSplit revises the findings of a test that has been split. An assertion that a new
// test makes is not gone, though the steps that lead up to it may be others now.
func (c *comparison) withoutSplit(findings []finding) []finding {
	const leastLikeness = 0.2
	b := c.Before
	isLoss := func(f finding) bool { return f.ofClaim && !f.mayFollow && f.after.Text == "" }
	isOtherStep := func(f finding) bool { return !f.ofClaim && f.before.Text != "" }
	isLostStep := func(f finding) bool { return isOtherStep(f) && f.after.Text == "" }
	if !slices.ContainsFunc(findings, func(f finding) bool { return f.after.Text == "" }) {
		return findings
	}
	heirs := c.heirs()
	if len(heirs) > 0 && c.After.Statements() != nil && c.isSplitAmong(append([]*program.Decl{c.After}, heirs...)) {
		return nil
	}
	for _, heir := range heirs {
		if !slices.ContainsFunc(findings, isLoss) {
			break
		}
		if c.diff.OnBothSides(heir) || heir.Does(heir.Node, program.Skip) > 0 || b.Likeness(heir) < leastLikeness {
			continue
		}
		lacks := comparePart(c.diff, b, heir)
		// If the steps all stay here, and the other test has other ones, it only happens to make a like claim.
		if !slices.ContainsFunc(findings, isLostStep) && slices.ContainsFunc(lacks, isOtherStep) {
			continue
		}
		for i, f := range findings {
			if isLoss(f) && !slices.ContainsFunc(lacks, func(other finding) bool { return f.overlaps(other) && !other.mayFollow }) {
				findings[i].edit = mayFollow(signal.CheckEdited, "an assertion moves to "+heir.Name)
			}
		}
	}
	return findings
}

// overlaps reports whether two findings are about the same old code. One form may lose
// a subtest whole where another loses each of its statements.
func (f finding) overlaps(other finding) bool {
	holds := func(outer, inner signal.Place) bool {
		return outer.File == inner.File && outer.Line <= inner.Line && inner.Line <= outer.Line+strings.Count(outer.Text, "\n") && strings.Contains(outer.Text, inner.Text)
	}
	// One form may show a statement with the locals that it uses.
	return f.before.File == other.before.File && f.before.Line == other.before.Line || f.kind == signal.TestRemoved && holds(f.before, other.before) || other.kind == signal.TestRemoved && holds(other.before, f.before)
}

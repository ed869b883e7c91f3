package checks

import (
	"cmp"
	"go/ast"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// What a test loses, another test may have.

// hasTwin reports whether a test that is gone has all its steps and claims in another,
// which runs wherever it did.
func (c *comparison) hasTwin() bool {
	const leastLikeness = 0.7
	b := c.Before
	if b.Func == nil || b.Func.Body == nil || b.Receiver() != "" {
		return false
	}
	return slices.ContainsFunc(c.diff.After.Package(b.Package.Dir).Decls, func(a *program.Decl) bool {
		return a.IsTest() && a.Func != nil && a.Func.Body != nil && a.Name[0] == b.Name[0] && a.Err == nil &&
			b.Likeness(a) > leastLikeness && lostBuilds(b.File, a.File) == "" &&
			canon.Output(b.Syntax, b.Func) == nil && compareCode(c.diff, program.Pair{Before: b, After: a}) == nil
	})
}

// hasSuccessor reports whether the diff brings a test in place of one that is gone. That
// must be somewhat like it, call most of what it called, and have as many assertions.
// There must be as many such tests as the package loses, unless they are tables.
func (c *comparison) hasSuccessor() bool {
	const leastLikeness = 0.4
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
			found = found || b.Likeness(test) > leastLikeness && test.Asserts(test.Node) >= b.Asserts(b.Node) &&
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
	if !b.IsTest() || b.Func == nil {
		return findings
	}
	isLoss := func(f finding) bool { return f.ofClaim && !f.mayFollow && f.after.Text == "" }
	for _, pair := range c.diff.Pairs {
		heir := pair.After
		if !slices.ContainsFunc(findings, isLoss) {
			break
		}
		if pair.Before != nil || !heir.IsTest() || heir.Func == nil || heir.Func.Body == nil || heir.Package.Dir != b.Package.Dir || heir.Name[0] != b.Name[0] ||
			heir.Does(heir.Node, program.Skip) > 0 || lostBuilds(b.File, heir.File) != "" || b.Likeness(heir) < leastLikeness {
			continue
		}
		lacks := compareCode(c.diff, program.Pair{Before: b, After: heir})
		for i, f := range findings {
			if isLoss(f) && !slices.ContainsFunc(lacks, func(other finding) bool { return other.before == f.before && !other.mayFollow }) {
				findings[i].edit = mayFollow(signal.CheckEdited, "an assertion moves to "+heir.Name)
			}
		}
	}
	return findings
}

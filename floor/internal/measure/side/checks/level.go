package checks

import (
	"go/ast"
	"slices"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// An edit is what a difference between two versions of a check comes to.
type edit struct {
	kind signal.Kind
	why  string
	// mayFollow is set if a change to the code can call for an edit of this sort.
	mayFollow bool
	// asksLess is set if a claim is gone or says less, which others may make up for.
	asksLess bool
	// ofClaim is set if it is to an assertion itself.
	ofClaim bool
}

// harmless is the edit that cannot weaken a check.
var harmless edit

func weakens(kind signal.Kind, why string) edit   { return edit{kind: kind, why: why} }
func mayFollow(kind signal.Kind, why string) edit { return edit{kind: kind, why: why, mayFollow: true} }
func asksLess(kind signal.Kind, why string) edit  { return edit{kind: kind, why: why, asksLess: true} }

// A finding is an edit with its places.
type finding struct {
	edit
	before, after signal.Place
	gains         []ast.Node // what it adds, if it does no more than that
}

// report notes an edit to a node on either side, or to one on each. It may be one that only gains some nodes.
func (c *comparison) report(e edit, b, a ast.Node, gains ...ast.Node) {
	if e == harmless {
		return
	}
	before, after := c.Places(b, a)
	// One statement may have come apart into several steps and claims.
	i := slices.IndexFunc(c.findings, func(f finding) bool {
		return (b == nil || f.before == before) && (a == nil || f.after == after)
	})
	if i < 0 {
		c.findings = append(c.findings, finding{edit: e, before: before, after: after, gains: gains})
		return
	}
	f := &c.findings[i]
	if f.mayFollow && !e.mayFollow {
		f.edit = e
	}
	if f.gains != nil && gains != nil {
		f.gains = append(f.gains, gains...)
	} else {
		f.gains = nil
	}
}

// publish adds the findings to l, each with its level.
func (c *comparison) publish(l *signal.List) {
	if len(c.findings) == 0 {
		return
	}
	var checks []*program.Decl
	if c.Before != nil {
		checks = []*program.Decl{c.Before}
	} else if owner := c.diff.Before.Package(c.After.Package.Dir).Lookup(c.After.Receiver()); owner != nil {
		checks = []*program.Decl{owner}
	}
	names := program.Tests(checks...)
	if c.Before == nil && c.After.Name == "TestMain" {
		checks = slices.DeleteFunc(slices.Clone(c.diff.Before.Package(c.After.Package.Dir).Decls), func(d *program.Decl) bool { return !d.IsTest() })
	}
	isAffected := sync.OnceValue(func() bool {
		return c.diff.Affects(checks...) || c.takesUpNewSource() || c.followsInterface() || c.mendsCalls()
	})
	for _, f := range c.findings {
		follows := f.mayFollow && isAffected()
		// Nothing says that an input which goes with the code is an easier one.
		if follows && (f.kind == signal.ScopeNarrowed || f.kind == signal.Stub) {
			f.kind = signal.CheckEdited
		}
		l.Add(f.kind, f.why, f.before, f.after, names...)
		if follows {
			l.Follows()
		}
	}
}

// isAffected reports whether the diff changes code that the old check reached, be that in normal form.
func (c *comparison) isAffected() bool {
	old := c.Before.Package.Lookup(c.Before.Name)
	return old != nil && c.diff.Affects(old)
}

// takesUpNewSource reports whether a check comes to use source that the diff adds, and
// still uses all that it did.
func (c *comparison) takesUpNewSource() bool {
	if c.Before == nil || c.After == nil {
		return false
	}
	for ref := range c.After.Refs() {
		if c.diff.IsNewSource(ref) {
			return c.diff.KeepsSubjects(c.Pair)
		}
	}
	return false
}

// followsInterface reports whether a check is the method of a fake for one that an interface of the source now declares
// otherwise. A generated mock has more that is named after that method.
func (c *comparison) followsInterface() bool {
	b := c.Before
	return b != nil && b.Receiver() != "" && slices.ContainsFunc(c.diff.RedeclaredMethods(), func(method string) bool {
		return b.Ident.Name == method || ast.IsGenerated(b.Syntax) && strings.Contains(b.Receiver(), method)
	})
}

// judgeLostTest judges the loss of a test, a subtest or a row.
func (c *comparison) judgeLostTest(n ast.Node, why string) edit {
	if c.namesGone(c.Before, n, make(map[*program.Decl]bool)) && !c.checksSurvivor(n) || c.diff.Shrinks(c.Before) {
		return mayFollow(signal.TestRemoved, why+", along with its subject")
	}
	return weakens(signal.TestRemoved, why)
}

// namesGone reports whether old code, or a helper of it, names a part of the source
// that the diff removes.
func (c *comparison) namesGone(d *program.Decl, n ast.Node, seen map[*program.Decl]bool) bool {
	messages := d.MessagesIn(n)
	return astutil.HasOutside(n, func(n ast.Node) bool { return messages[n] }, func(e ast.Expr) bool {
		if c.diff.IsGone(d.File, e) {
			return true
		}
		call, ok := e.(*ast.CallExpr)
		if !ok {
			return false
		}
		helper := d.Helper(call)
		if helper == nil || seen[helper] || c.diff.OnBothSides(helper) {
			return false
		}
		seen[helper] = true
		return c.namesGone(helper, helper.Node, seen)
	})
}

// isAboutGone reports whether old code looks at what the diff removes from the source,
// or at a local that has been through it.
func (c *comparison) isAboutGone(n ast.Node) bool {
	b := c.Before
	namesGone := func(n ast.Node) bool { return c.namesGone(b, n, make(map[*program.Decl]bool)) }
	return b.DependsOn(n, func(e ast.Expr) bool {
		local := b.Local(e)
		if local == nil {
			return namesGone(e)
		}
		return !b.IsTesting(e) && !program.IsImmutable(local.Type()) && astutil.Has(b.Node, func(call *ast.CallExpr) bool {
			return call.Pos() < n.Pos() && c.diff.IsGone(b.File, call.Fun) && b.Uses(call, local)
		})
	})
}

// checksSurvivor reports whether old code asserts something of its own about source
// that the diff keeps.
func (c *comparison) checksSurvivor(n ast.Node) bool {
	b := c.Before
	return astutil.Has(n, func(s ast.Stmt) bool {
		return slices.ContainsFunc(normal.Claims(b.File, s), func(claim normal.Claim) bool {
			return !isErrorCheck(b, claim) && isAboutSubject(b, claim) &&
				!slices.ContainsFunc(claim.Expressions(), func(e ast.Expr) bool { return c.isAboutGone(e) })
		})
	})
}

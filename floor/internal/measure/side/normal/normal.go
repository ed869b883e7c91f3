// Package normal rewrites both versions of a check, so that what they have in
// common is written alike.
//
// The canonical form only hides how code is spelt. Here helpers give way to their
// bodies and locals to their values, and an assertion becomes the steps that it
// takes and the [Claim]s that it makes. The result is for comparing, never for
// running: what comes after a failure is of no interest, and neither are messages.
package normal

import (
	"go/ast"
	"go/token"
	"go/types"

	xastutil "golang.org/x/tools/go/ast/astutil"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// A Depth says how much is taken apart. No depth suits all edits: each rewrite that
// only one version undergoes sets the two further apart.
type Depth int

// The depths.
const (
	Locals   Depth = iota // locals that only one version has
	Helpers               // also the calls of helpers that only one version has
	Branches              // also the ways to branch, and the guards that the new version drops
	Cases                 // also new tables, and the subtests that only one version has
	OneCase               // the same, with only that subtest or row which is most like the old version
)

// Result names the locals that hold what a call within a statement gave.
const Result = "·"

// maxNesting bounds how many helpers deep a call is followed.
const maxNesting = 4

// A Form is a pair of copies of a check, which are rewritten side by side.
type Form struct {
	b, a *version
	// Inlined is set once a helper has given way to its body. Until then, the depth
	// [Helpers] gives the same as [Locals].
	Inlined bool
}

// Flat returns the form in which each statement has one job and one spelling.
func Flat(diff *program.Diff, pair program.Pair) *Form {
	f := &Form{b: &version{Draft: pair.Before.Draft(), diff: diff}, a: &version{Draft: pair.After.Draft(), diff: diff}}
	f.b.spellReturns()
	f.a.spellReturns()
	was, now := f.b.results(), f.a.results()
	f.b.dropResults(was, now, true)
	f.a.dropResults(now, was, false)
	f.b.plainSearches(pair.After)
	f.a.plainSearches(pair.Before)
	if f.b.Calls(f.b.Node, "errors.As") || f.a.Calls(f.a.Node, "errors.As") {
		f.b.spellErrorAs()
		f.a.spellErrorAs()
	}
	f.a.plainAccessors(pair.Before)
	f.a.spreadParameters()
	f.a.spreadResults()
	f.a.dropRelayed()
	f.a.dropNilErrors(pair.Before)
	f.b.flatten()
	f.a.flatten()
	if f.a.Calls(f.a.Node, "strings.Cut") && !f.a.Calls(f.a.Node, "strings.Index") {
		f.b.eachStatement(f.b.asCut)
		f.b.eachStatement(f.b.cutFirstPart)
		f.b.Settle()
	}
	return f
}

// Pair returns the two versions. They last until f is rewritten again.
func (f *Form) Pair() program.Pair { return program.Pair{Before: f.b.Done(), After: f.a.Done()} }

// IsAlike reports whether the two versions are the same, as they are in flat form after a
// rewrite of a loop. It is much quicker than to compare them step by step.
func (f *Form) IsAlike() bool {
	return f.b.diff.Key(f.b.File, f.b.Node) == f.a.diff.Key(f.a.File, f.a.Node)
}

// DropLocals puts its value for any local that can go, drops unused parameters, and reports whether there were any.
func (f *Form) DropLocals() (found bool) {
	for _, v := range []*version{f.b, f.a} {
		found = v.dropUnusedParameters() || found
		found = v.substitute(func(string) bool { return true }) || found
	}
	return found
}

// Deepen takes a flat form apart to some depth, and returns it.
func (f *Form) Deepen(depth Depth) *Form {
	b, a := f.b, f.a
	a.forOldRows(b)
	a.forOldTests()
	a.forOldCallers()
	if depth >= Cases {
		a.spellSubtests(b.subtestNames())
	}
	f.Inlined = depth >= Helpers && inlineHelpers(b, a)
	if depth >= Branches && !b.Calls(b.Node, searches...) {
		a.eachStatement(a.spellSearch)
		a.Settle()
	}
	if depth >= Branches {
		b.plainBranches()
		a.plainBranches()
	}
	if depth >= Cases {
		a.writeOutCases(b, depth == OneCase)
	}
	if depth >= Branches {
		b.unguard(a.guards())
		a.dropDeadlines(b.awaited())
	}
	b.simplify()
	a.simplify()
	was, now := localNames(b.Decl), localNames(a.Decl)
	b.substitute(func(name string) bool { return !now[name] })
	a.substitute(func(name string) bool { return !was[name] })
	b.nameAlike(a)
	return f
}

// inlineHelpers inlines the calls that the two versions do not make alike, and reports
// whether there were any.
func inlineHelpers(b, a *version) (inlined bool) {
	for range maxNesting {
		b.namesakes, a.namesakes = localNames(a.Decl), localNames(b.Decl)
		was, now := b.helperCalls(), a.helperCalls()
		differs := func(form string) bool { return was[form] != now[form] }
		if inB, inA := b.inline(differs), a.inline(differs); !inB && !inA {
			break
		}
		inlined = true
	}
	return inlined
}

// writeOutCases puts plain statements for the tables that an old version lacks, and for the
// subtests that only one of the two has.
func (v *version) writeOutCases(old *version, onlyLikest bool) {
	words, names := old.Words(old.Node), old.subtestNames()
	v.simplify()
	choose := func(loop *ast.RangeStmt, rows []ast.Expr) []ast.Expr {
		if onlyLikest && len(rows) > 0 && v.standsAlone(loop.Body, v.Local(loop.Key), v.Local(loop.Value)) {
			return []ast.Expr{likest(v, rows, words)}
		}
		return rows
	}
	if tables := old.tables(); len(v.tables()) > len(tables) { // or else one has only changed its columns
		v.unroll(tables, choose)
	}
	v.simplify()
	v.fold()
	if onlyLikest {
		v.keepLikest(words, names)
	}
	staysParallel := v.Calls(v.Node, "testing.T.Parallel") || !old.Calls(old.Node, "testing.T.Parallel")
	kept := v.subtestNames()
	v.openSubtests(names)
	if staysParallel {
		old.openSubtests(kept)
	}
}

// A version is a check on one side of a diff.
type version struct {
	*program.Draft
	diff    *program.Diff
	inlined int // how many statements of helpers it has taken in
	// namesakes has the names of the other version's locals, while helpers are inlined.
	namesakes map[string]bool
}

// simplify takes out the locals that nobody chose to have.
func (v *version) simplify() {
	v.dropCounters()
	v.eachList(v.splitLocals)
	v.Settle()
	v.substitute(func(string) bool { return false })
	if v.spreadVariadics() {
		v.Settle()
		v.substitute(func(string) bool { return false })
	}
}

// eachList replaces each list of statements, the outer ones first.
func (v *version) eachList(rewrite func([]ast.Stmt) []ast.Stmt) {
	for n := range ast.Preorder(v.Node) {
		switch n := n.(type) {
		case *ast.BlockStmt:
			n.List = rewrite(n.List)
		case *ast.CaseClause:
			n.Body = rewrite(n.Body)
		case *ast.CommClause:
			n.Body = rewrite(n.Body)
		}
	}
}

// eachStatement replaces each statement of a list by any number of others.
func (v *version) eachStatement(rewrite func(ast.Stmt) []ast.Stmt) {
	v.eachList(func(list []ast.Stmt) (all []ast.Stmt) {
		for _, s := range list {
			all = append(all, rewrite(s)...)
		}
		return all
	})
}

// replace puts, for each expression below root, the one that with returns. If that
// is nil the expression stays, and its parts are looked at unless skip is true of it.
func replace(root ast.Node, skip func(ast.Node) bool, with func(ast.Expr) ast.Expr) {
	xastutil.Apply(root, func(c *xastutil.Cursor) bool {
		if c.Node() == nil || skip != nil && skip(c.Node()) {
			return false
		}
		if e, ok := c.Node().(ast.Expr); ok && c.Name() != "Sel" && c.Node() != root {
			if other := with(e); other != nil {
				c.Replace(other)
				return false
			}
		}
		return true
	}, nil)
}

// define returns "target := value", to stand for from.
func (v *version) define(target, value ast.Expr, from ast.Node) *ast.AssignStmt {
	s := &ast.AssignStmt{Lhs: []ast.Expr{target}, TokPos: from.Pos(), Tok: token.DEFINE, Rhs: []ast.Expr{value}}
	v.Made(s, from)
	return s
}

// not returns "!cond", to stand for from.
func (v *version) not(cond ast.Expr, from ast.Node) *ast.UnaryExpr {
	not := &ast.UnaryExpr{OpPos: from.Pos(), Op: token.NOT, X: cond}
	v.Made(not, from)
	return not
}

// mayChange reports whether id names a local that may be given another value.
func (v *version) mayChange(id *ast.Ident) bool { return v.Local(id) != nil && !v.IsFixed(v.Local(id)) }

// ident returns an identifier for a local, to stand for from. It is noted in
// either the Defs or the Uses of v.
func (v *version) ident(local types.Object, from ast.Node, table map[*ast.Ident]types.Object) *ast.Ident {
	id := &ast.Ident{NamePos: from.Pos(), Name: local.Name()}
	table[id] = local
	v.Made(id, from)
	return id
}

// blank returns a "_", to stand for from.
func (v *version) blank(from ast.Node) *ast.Ident {
	id := ast.NewIdent("_")
	v.Made(id, from)
	return id
}

// hoist moves the chosen calls or other values out of a statement, and returns statements that keep
// their results in new locals. It leaves the blocks and closures of s alone.
func hoist[E ast.Expr](v *version, s ast.Stmt, chosen func(E) bool) (before []ast.Stmt) {
	if astutil.Is[*ast.ForStmt](s) {
		return nil
	}
	replace(s, v.outsideHead(s), func(e ast.Expr) ast.Expr {
		value, ok := e.(E)
		if !ok || astutil.Is[*types.Tuple](v.Info.TypeOf(e)) || !chosen(value) {
			return nil
		}
		result := v.NewLocal(Result, v.Info.TypeOf(e))
		before = append(before, v.define(v.ident(result, e, v.Info.Defs), e, s))
		return v.ident(result, e, v.Info.Uses)
	})
	return before
}

// outsideHead returns a test for the parts of s that do not run once, as it starts,
// or that only word a message.
func (v *version) outsideHead(s ast.Stmt) func(ast.Node) bool {
	messages := v.MessagesIn(s)
	return func(n ast.Node) bool {
		switch n.(type) {
		case *ast.BlockStmt, *ast.ForStmt, *ast.DeferStmt, *ast.GoStmt, *ast.CaseClause, *ast.CommClause, *ast.LabeledStmt:
			return true
		}
		return messages[n]
	}
}

// Outputs takes apart a statement that computes one value, or tuple, and keeps it
// in locals or drops it. For any other statement the value is nil.
func Outputs(f *program.File, n ast.Node) (outputs []ast.Expr, value ast.Expr) {
	switch s := n.(type) {
	case *ast.ExprStmt:
		return nil, s.X
	case *ast.AssignStmt:
		for _, target := range s.Lhs {
			if f.Local(target) == nil && !program.IsBlank(target) {
				return nil, nil
			}
		}
		if len(s.Rhs) == 1 && (s.Tok == token.DEFINE || s.Tok == token.ASSIGN) {
			return s.Lhs, s.Rhs[0]
		}
	}
	return nil, nil
}

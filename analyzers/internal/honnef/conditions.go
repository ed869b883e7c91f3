package honnef

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
)

// x == false  =>  !x
func boolComparison(s *site.Site) {
	test := site.Around[*ast.BinaryExpr](s)
	x, literal := test.X, test.Y
	if s.IsConstant(x) {
		x, literal = literal, x
	}
	s.Require(s.Predeclared(literal, "true") || s.Predeclared(literal, "false"), site.Build, "%s is a named constant, whose value may change", literal)
	plainBool(s, x)
	negated := (notUnlessEqual(s, test) == "") == s.Predeclared(literal, "false")
	for not, ok := x.(*ast.UnaryExpr); ok && not.Op == token.NOT; not, ok = x.(*ast.UnaryExpr) {
		x, negated = not.X, !negated
	}
	if negated {
		s.Expect(site.Replace(test, "!%s", x))
	} else {
		s.Expect(site.Replace(test, "%s", x))
	}
}

// plainBool requires that e have the type that a comparison defaults to.
func plainBool(s *site.Site, e ast.Expr) {
	s.Require(s.HasType(e, "bool", "untyped bool"), site.Law, "%s is not a plain bool", e)
}

// !(a && b)  =>  !a || !b
func deMorgan(s *site.Site) {
	not := site.Around[*ast.UnaryExpr](s)
	s.Shape(not.Op == token.NOT)
	s.Expect(site.Replace(not, "%s", negation(s, ast.Unparen(not.X))))
}

var opposite = map[token.Token]token.Token{
	token.EQL: token.NEQ, token.LSS: token.GEQ, token.GTR: token.LEQ, token.LAND: token.LOR,
	token.NEQ: token.EQL, token.GEQ: token.LSS, token.LEQ: token.GTR, token.LOR: token.LAND,
}

// negation returns the opposite of cond, with the negation moved inwards as far
// as the first parentheses.
func negation(s *site.Site, cond ast.Expr) string {
	switch e := cond.(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return s.Source(e.X)
		}
	case *ast.BinaryExpr:
		x, y := s.Source(e.X), s.Source(e.Y)
		switch e.Op {
		case token.LAND, token.LOR:
			x, y = negation(s, e.X), negation(s, e.Y)
		case token.EQL, token.NEQ:
		default:
			s.Discrete(e.X) // NaN is neither less nor greater nor equal
			s.Discrete(e.Y)
		}
		return "(" + x + ") " + opposite[e.Op].String() + " (" + y + ")"
	}
	return "!(" + s.Source(cond) + ")"
}

// for { if done { break }; ... }  =>  for !done {...}
func loopCondition(s *site.Site) {
	loop, exit := site.Around[*ast.ForStmt](s), site.Around[*ast.IfStmt](s)
	branch := site.As[*ast.BranchStmt](s.Sole(exit.Body))
	s.Shape(loop.Init == nil && loop.Cond == nil && loop.Post == nil && site.At(loop.Body.List, 0) == exit)
	s.Shape(exit.Init == nil && exit.Else == nil && branch.Tok == token.BREAK && branch.Label == nil)
	s.Expect(site.Span(loop.Pos(), exit.End(), "for %s {", negation(s, exit.Cond)))
}

// x := false; if cond { x = true }  =>  x := cond
func conditionalFlag(s *site.Site) {
	decl := site.Around[*ast.AssignStmt](s)
	stmt := site.As[*ast.IfStmt](s.Next(decl))
	x, first := s.Assignment(decl, token.DEFINE)
	same, second := s.Assignment(s.Sole(stmt.Body), token.ASSIGN)
	s.Shape(stmt.Init == nil && stmt.Else == nil && s.Same(same, x))
	s.Unmentioned(stmt.Cond, x)
	plainBool(s, stmt.Cond)
	s.Expect(site.Span(first.Pos(), stmt.End(), s.Sign(second, first)+"%s", stmt.Cond))
}

// A tagger gathers the comparisons that are to become the cases of one switch.
type tagger struct {
	s   *site.Site
	tag ast.Expr
}

// cases returns the values that conds compare the tag with, as a list.
func (t *tagger) cases(conds ...ast.Expr) string {
	var values []string
	for _, cond := range conds {
		test := site.As[*ast.BinaryExpr](ast.Unparen(cond))
		if test.Op == token.LOR {
			values = append(values, t.cases(test.X, test.Y))
			continue
		}
		if t.tag == nil {
			// A switch evaluates its tag once, and with no case to give it a type.
			t.tag = test.X
			t.s.Shape(!t.s.IsConstant(t.tag))
			t.s.Require(types.Identical(t.s.TypeAlone(t.tag), types.Default(t.s.Info.TypeOf(t.tag))), site.Law, "%s has another type by itself", t.tag)
		}
		t.s.Shape(test.Op == token.EQL && t.s.Same(test.X, t.tag))
		t.s.Pure(test.X, test.Y)
		if t.s.IsConstant(test.Y) {
			t.s.Invariant(test.Y) // two that are equal in another build would not compile
		}
		values = append(values, t.s.Source(test.Y))
	}
	return strings.Join(values, ", ")
}

// switch { case x == 1: ... }  =>  switch x { case 1: ... }
func taggedSwitch(s *site.Site) {
	stmt := site.Around[*ast.SwitchStmt](s)
	s.Shape(stmt.Tag == nil)
	t := &tagger{s: s}
	var changes []site.Rewrite
	for _, clause := range stmt.Body.List {
		if clause := clause.(*ast.CaseClause); clause.List != nil {
			changes = append(changes, site.Span(clause.List[0].Pos(), clause.Colon, "%s", t.cases(clause.List...)))
		}
	}
	s.Expect(append(changes, site.Span(stmt.Body.Pos(), stmt.Body.Pos(), " %s", t.tag))...)
}

// if x == 1 {...} else if x == 2 {...}  =>  switch x { case 1: ... case 2: ... }
func ifChain(s *site.Site) {
	first := site.Around[*ast.IfStmt](s)
	s.Encloses(first, false)
	t := &tagger{s: s}
	inside := func(block *ast.BlockStmt) string { return s.Text(block.Lbrace+1, block.Rbrace) + "\n" }
	var clauses strings.Builder
	for next := ast.Stmt(first); next != nil; {
		if block, ok := next.(*ast.BlockStmt); ok {
			clauses.WriteString("default:" + inside(block))
			break
		}
		link := site.As[*ast.IfStmt](next)
		s.Shape(link.Init == nil)
		clauses.WriteString("case " + t.cases(link.Cond) + ":" + inside(link.Body))
		next = link.Else
	}
	s.Expect(site.Replace(first, "switch %s {\n%s}", t.tag, clauses.String()))
}

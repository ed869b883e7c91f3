package site

import (
	"go/ast"
	"go/token"
	"iter"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// Forever stands for all code, run at any time, among the nodes given to
// [Site.Steady].
var Forever ast.Node = new(ast.BadStmt)

// Between returns the code that may run after control passes pos, and before it
// reaches n. Control must pass pos on every way to n.
func (s *Site) Between(pos token.Pos, n ast.Node) (nodes []ast.Node) {
	c := s.Cursor(n)
	if s.hasGoto(c) {
		return []ast.Node{Forever}
	}
	for ; c.Node().Pos() >= pos && !Is[*ast.File](c.Parent().Node()); c = c.Parent() {
		parent := c.Parent().Node()
		switch c.ParentEdgeKind() {
		case edge.FuncLit_Body:
			return []ast.Node{Forever}
		case edge.ForStmt_Cond, edge.ForStmt_Post, edge.ForStmt_Body, edge.RangeStmt_Body:
			nodes = append(nodes, parent) // earlier rounds
		}
		if Is[*ast.SelectStmt](parent) { // it waits for other goroutines
			nodes = append(nodes, parent)
		}
		for prev, ok := c.PrevSibling(); ok && prev.Node().End() > pos; prev, ok = prev.PrevSibling() {
			if c.ParentEdgeKind() != edge.IfStmt_Else || prev.ParentEdgeKind() != edge.IfStmt_Body {
				nodes = append(nodes, prev.Node())
			}
		}
		if Is[*ast.CaseClause](c.Node()) { // default runs after the cases below it are tried
			for next, ok := c.NextSibling(); ok; next, ok = next.NextSibling() {
				for _, e := range next.Node().(*ast.CaseClause).List {
					nodes = append(nodes, e)
				}
			}
		}
	}
	return nodes
}

// Beside returns the other operands of the statement that holds e. Go orders
// calls, but leaves open when a variable is read among them, so it matters
// whether a call of a function surrounds the read.
func (s *Site) Beside(e ast.Expr) (nodes []ast.Node) {
	for c := s.Cursor(e); Is[ast.Expr](c.Node()); c = c.Parent() {
		for other := range c.Parent().Children() {
			if other != c && Is[ast.Expr](other.Node()) {
				nodes = append(nodes, other.Node())
			}
		}
	}
	return nodes
}

// PureBeside requires that nothing [Site.Beside] e have an effect. The message names reader.
func (s *Site) PureBeside(e, reader ast.Expr) {
	for _, other := range s.Beside(e) {
		s.Require(s.IsPure(other.(ast.Expr)), Steady, "%s may change what %s reads", other, reader)
	}
}

// hasGoto reports whether the declaration around c has a goto. In one that has
// none, the order of execution follows the syntax.
func (s *Site) hasGoto(c inspector.Cursor) bool {
	decl := declaration(c)
	return s.gotos.get(decl, func() bool {
		return astutil.Has(decl.Node(), func(branch *ast.BranchStmt) bool { return branch.Tok == token.GOTO })
	})
}

// dominators yields code that has always been entered before n is, nearest first.
func (s *Site) dominators(n ast.Node) iter.Seq[ast.Node] {
	return func(yield func(ast.Node) bool) {
		at := s.Cursor(n)
		if s.hasGoto(at) {
			return
		}
		for c := range at.Enclosing() {
			for d := range s.enteredBefore(c) {
				if d != nil && d.End() <= c.Node().Pos() && !yield(d) {
					return
				}
			}
		}
	}
}

// enteredBefore yields, last first, the parts of c's parent that are entered on
// every way to any later part. Some may be nil.
func (s *Site) enteredBefore(c inspector.Cursor) iter.Seq[ast.Node] {
	var header []ast.Node
	switch parent := c.Parent().Node().(type) {
	case *ast.IfStmt:
		header = []ast.Node{parent.Cond, parent.Init}
	case *ast.SwitchStmt:
		header = []ast.Node{parent.Tag, parent.Init}
	case *ast.RangeStmt:
		if s.evaluates(parent) {
			header = []ast.Node{parent.X}
		}
	}
	list := statements(c.Parent().Node())
	if list == nil || !Is[ast.Stmt](c.Node()) || Is[*ast.CaseClause](c.Node()) || Is[*ast.CommClause](c.Node()) {
		return slices.Values(header)
	}
	return func(yield func(ast.Node) bool) {
		for i := c.ParentEdgeIndex() - 1; i >= 0 && yield(list[i]); i-- {
		}
	}
}

// LastValue returns the expression whose value the pure expression e has when
// control reaches n, and the statement that assigned it, or nil if that is not plain.
func (s *Site) LastValue(e ast.Expr, n ast.Node) (value ast.Expr, by ast.Node) {
	for d := range s.dominators(n) {
		if value := s.assignedBy(d, e); value != nil {
			if s.changer(s.reads(e), s.Between(d.End(), n)) != nil {
				break
			}
			return value, d
		}
	}
	return nil, nil
}

// assignedBy returns x if stmt is e = x, e := x or var e = x.
func (s *Site) assignedBy(stmt ast.Node, e ast.Expr) ast.Expr {
	switch stmt := stmt.(type) {
	case *ast.AssignStmt:
		if len(stmt.Lhs) == 1 && (stmt.Tok == token.ASSIGN || stmt.Tok == token.DEFINE) && s.Same(stmt.Lhs[0], e) {
			return stmt.Rhs[0]
		}
	case *ast.DeclStmt:
		if specs := stmt.Decl.(*ast.GenDecl).Specs; len(specs) == 1 {
			spec, ok := specs[0].(*ast.ValueSpec)
			if ok && len(spec.Names) == 1 && len(spec.Values) == 1 && s.Same(spec.Names[0], e) {
				return spec.Values[0]
			}
		}
	}
	return nil
}

// always reports whether running n, unless it panics first, is sure to reach a
// part for which f holds.
func (s *Site) always(n ast.Node, f func(ast.Node) bool) (found bool) {
	ast.Inspect(n, func(n ast.Node) bool {
		if e, ok := n.(ast.Expr); found || n == nil || ok && s.IsConstant(e) {
			return false
		}
		only := func(parts ...ast.Node) bool {
			found = slices.ContainsFunc(parts, func(part ast.Node) bool { return part != nil && s.always(part, f) })
			return false
		}
		switch n := n.(type) {
		case *ast.ForStmt, *ast.BlockStmt, *ast.DeferStmt, *ast.GoStmt: // these may run later, or never
			return false
		case *ast.IfStmt:
			return only(n.Init, n.Cond)
		case *ast.RangeStmt:
			return s.evaluates(n) && only(n.X)
		case *ast.BinaryExpr:
			if n.Op == token.LAND || n.Op == token.LOR {
				return only(n.X)
			}
		}
		found = f(n)
		return true
	})
	return found
}

// IsReached reports whether e is evaluated whenever block, which holds it, runs.
func (s *Site) IsReached(e ast.Expr, block *ast.BlockStmt) bool {
	for _, stmt := range block.List {
		if astutil.Within(e, stmt) {
			return s.always(stmt, func(n ast.Node) bool { return n == e })
		}
		if astutil.Contains[*ast.BranchStmt](stmt) || astutil.Contains[*ast.ReturnStmt](stmt) {
			break
		}
	}
	return false
}

// evaluates reports whether loop is sure to evaluate its operand. It need not if
// the length is a constant.
func (s *Site) evaluates(loop *ast.RangeStmt) bool { return !s.mayHaveConstantLength(loop.X) }

func (s *Site) mayHaveConstantLength(e ast.Expr) bool {
	return s.mayBeArray(e) || isPointer(s.Info.TypeOf(e))
}

// StaysEvaluated requires that a call still be evaluated once it is none. Go takes the length of an
// array from its type, unless there is a call in it:
//
//	len(cells(p))   =>   len(p.cells)
func (s *Site) StaysEvaluated(call ast.Expr) {
	for c := s.Cursor(call); Is[ast.Expr](c.Node()); c = c.Parent() {
		e := c.Node().(ast.Expr)
		outer, _ := c.Parent().Node().(ast.Expr)
		if c.ParentEdgeKind() == edge.RangeStmt_X || s.Builtin(outer, "len") != nil || s.Builtin(outer, "cap") != nil {
			s.Require(!s.mayHaveConstantLength(e), Total, "%s would no longer be evaluated", call)
		}
	}
}

// An Outcome is what a condition came to.
type Outcome struct {
	Cond  ast.Expr
	Holds bool
}

// Known returns the conditions that were tested on every way to n. Their
// operands may have changed since.
func (s *Site) Known(n ast.Node) (known []Outcome) {
	for c := range s.Cursor(n).Enclosing() {
		switch c.ParentEdgeKind() {
		case edge.IfStmt_Body, edge.IfStmt_Else:
			known = append(known, implied(c.Parent().Node().(*ast.IfStmt).Cond, c.ParentEdgeKind() == edge.IfStmt_Body)...)
		case edge.BinaryExpr_Y:
			if e := c.Parent().Node().(*ast.BinaryExpr); e.Op == token.LAND || e.Op == token.LOR {
				known = append(known, implied(e.X, e.Op == token.LAND)...)
			}
		}
	}
	for d := range s.dominators(n) {
		if guard, ok := d.(*ast.IfStmt); ok && len(guard.Body.List) > 0 && s.Leaves(guard.Body.List[len(guard.Body.List)-1]) {
			known = append(known, implied(guard.Cond, false)...)
		}
	}
	return known
}

// implied returns the simple conditions that follow from the outcome of cond.
func implied(cond ast.Expr, holds bool) []Outcome {
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return implied(e.X, !holds)
		}
	case *ast.BinaryExpr:
		if e.Op == token.LAND && holds || e.Op == token.LOR && !holds {
			return append(implied(e.X, holds), implied(e.Y, holds)...)
		}
	}
	return []Outcome{{ast.Unparen(cond), holds}}
}

// Leaves reports whether stmt is a return, a branch or a panic.
func (s *Site) Leaves(stmt ast.Stmt) bool {
	if e, ok := stmt.(*ast.ExprStmt); ok {
		return s.Builtin(e.X, "panic") != nil
	}
	return Is[*ast.ReturnStmt](stmt) || Is[*ast.BranchStmt](stmt)
}

// Own yields the nodes of one type in root, apart from those in function literals.
func Own[N ast.Node](root ast.Node) iter.Seq[N] {
	return astutil.FindOutside[N](root, astutil.IsFuncLit)
}

// Encloses requires that no unlabelled break in n leave n, nor, if loop is set,
// a continue. The fix adds or removes a statement that they would refer to.
func (s *Site) Encloses(n ast.Node, loop bool) {
	for c := range s.Cursor(n).Preorder((*ast.BranchStmt)(nil)) {
		branch := c.Node().(*ast.BranchStmt)
		targets := []ast.Node{(*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)}
		if branch.Tok == token.BREAK {
			targets = append(targets, (*ast.SwitchStmt)(nil), (*ast.TypeSwitchStmt)(nil), (*ast.SelectStmt)(nil))
		}
		if branch.Label == nil && (branch.Tok == token.BREAK || branch.Tok == token.CONTINUE && loop) {
			for target := range c.Enclosing(targets...) {
				s.Require(astutil.Within(target.Node(), n), Flow, "a %s would refer to another statement", branch.Tok)
				break
			}
		}
	}
}

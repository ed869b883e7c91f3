package site

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// These are the parts of [Site.Faithful] that concern the code around a match, and not its arguments.

// keepsPlace requires that the code around an expression evaluate the new one as it
// did the old.
func (s *Site) keepsPlace(m *Match) {
	old, ok := m.Nodes[0].(ast.Expr)
	if !ok {
		return
	}
	s.keepsConstancy(m, old)
	if variable, ok := s.Info.Uses[LastName(old)].(*types.Var); ok && !variable.IsField() && !isLocal(variable) {
		s.Require(!slices.ContainsFunc(s.Uses(variable), s.isAssigned), Steady, "this package assigns to %s", old)
	}
	isPlainCall := func(f *form) bool {
		call, ok := f.sole().(*ast.CallExpr)
		return ok && !slices.ContainsFunc(call.Args, func(e ast.Expr) bool { return !Is[*ast.Ident](e) && !Is[*ast.BasicLit](e) })
	}
	if parent := s.Parent(old); Is[*ast.DeferStmt](parent) || Is[*ast.GoStmt](parent) {
		s.Require(isPlainCall(m.before) && isPlainCall(m.after), Flow, "a part of it would be evaluated at another time")
	}
	// A call fixes when its operands are read among the other calls of the statement.
	if isArgument(use{parent: m.before.sole()}) != isArgument(use{parent: m.after.sole()}) {
		s.StaysEvaluated(old)
		if readsMemory(m.before) || readsMemory(m.after) {
			s.PureBeside(old, old)
		}
		for _, param := range slices.Sorted(maps.Keys(m.args)) {
			for _, arg := range m.args[param] {
				if s.IsPure(arg) {
					s.Steady(arg, s.Beside(old)...)
					s.SteadyElements(arg, s.Beside(old)...)
				}
			}
		}
	}
}

// keepsConstancy requires that a number not become a constant, which has no type of its own and is computed exactly. Nor
// may a constant lose its type where that counts:
//
//	limit() / 2   =>   3 / 2        os.SEEK_END / 4.0   =>   io.SeekEnd / 4.0
func (s *Site) keepsConstancy(m *Match, old ast.Expr) {
	if !isNumeric(s.Info.TypeOf(old)) {
		return
	}
	if s.IsConstant(old) {
		sum, _ := s.Parent(old).(*ast.BinaryExpr)
		isFloat := func(lit *ast.BasicLit) bool { return lit.Kind == token.FLOAT && !astutil.Within(lit, old) }
		s.Require(sum == nil || !s.HasUntypedShift(sum) && (!s.IsConstant(sum) || !astutil.Has(sum, isFloat)), Law, "%s may get another type", old)
		return
	}
	for n := range m.names(m.after) {
		i, isParam := m.after.params[n.text]
		obj := types.Universe.Lookup(n.text)
		if n.path != "" {
			if obj = nil; s.Package(n.path) != nil {
				obj = s.Package(n.path).Scope().Lookup(n.text)
			}
		}
		call, _ := n.parent.(*ast.CallExpr)
		isCalled := call != nil && call.Fun == n.Expr && !Is[*types.TypeName](obj) && !Is[*types.Builtin](obj)
		if isCalled || Is[*types.Var](obj) || isParam && n.path == "" && slices.ContainsFunc(m.args[i], func(arg ast.Expr) bool { return !s.IsConstant(arg) }) {
			return
		}
	}
	s.Require(false, Law, "%s would become a constant, with which Go computes otherwise", old)
}

// LastName returns the name of "name" or "x.name", or nil.
func LastName(e ast.Expr) *ast.Ident {
	if sel, ok := e.(*ast.SelectorExpr); ok {
		return sel.Sel
	}
	id, _ := e.(*ast.Ident)
	return id
}

// isAssigned reports whether the name at c, with its package, is written to.
func (s *Site) isAssigned(c inspector.Cursor) bool {
	if c.ParentEdgeKind() == edge.SelectorExpr_Sel {
		c = c.Parent()
	}
	return slices.Contains(targetsOf(c.Parent().Node()), c.Node().(ast.Expr))
}

// readsMemory reports whether a form that is no call reads a field, a variable of a package or what a pointer leads to.
func readsMemory(f *form) bool {
	isCalled := func(n ast.Node) bool { return isArgument(use{parent: n}) }
	return slices.ContainsFunc(f.nodes, func(root ast.Node) bool {
		return astutil.HasOutside(root, isCalled, func(e ast.Expr) bool { return Is[*ast.SelectorExpr](e) || Is[*ast.StarExpr](e) })
	})
}

// keepsLocals requires that the code after the statements miss no local that goes, and
// that none that comes disturb a name.
func (s *Site) keepsLocals(m *Match) {
	for _, name := range slices.Sorted(maps.Keys(m.locals)) {
		id := m.locals[name]
		for _, args := range m.args {
			for _, arg := range args {
				s.Unmentioned(arg, id)
			}
		}
		if uses := s.Uses(s.Info.ObjectOf(id)); len(uses) > 0 {
			s.Require(Last(uses).Node().Pos() < m.End(), Private, "%s is used afterwards", id)
		}
		s.Require(s.Info.Defs[id] != nil, Private, "%s is declared earlier", id)
	}
	for _, name := range slices.Sorted(maps.Keys(m.after.locals)) {
		if m.locals[name] == nil {
			holder := m.Nodes[0]
			if Is[ast.Stmt](holder) {
				holder = s.Parent(holder)
			}
			s.Declares(name, m.Pos(), holder)
		}
	}
}

// keepsExits requires that a return or a defer, which speak of the rule's function, mean the same in the code's.
func (s *Site) keepsExits(m *Match) {
	has := func(f *form, is func(ast.Node) bool) bool {
		return slices.ContainsFunc(f.nodes, func(root ast.Node) bool { return astutil.HasOutside(root, astutil.IsFuncLit, is) })
	}
	returns, defers := func(n ast.Node) bool { return Is[*ast.ReturnStmt](n) }, func(n ast.Node) bool { return Is[*ast.DeferStmt](n) }
	bothEnd := returns(Last(m.before.nodes)) && returns(Last(m.after.nodes))
	s.Require(bothEnd || !has(m.before, returns) && !has(m.after, returns), Flow, "its return would leave the function around it")
	s.Require(has(m.before, defers) == has(m.after, defers), Flow, "a deferred call would run at another time")
}

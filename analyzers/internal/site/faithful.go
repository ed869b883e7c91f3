package site

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// A use is one place at which a form evaluates a parameter.
type use struct {
	param   int
	parent  ast.Node
	maybe   bool // it may be evaluated never, or many times
	late    bool // after a call or a statement of the form
	written bool // it is assigned to, or its address is taken
	inPart  bool // the same is done to a field or an element of it
	kept    bool // by a closure
}

func (t *Template) uses(f *form) (uses []use) {
	for n := range t.names(f) {
		i, ok := f.params[n.text]
		if !ok || n.path != "" {
			continue
		}
		u := use{param: i, parent: n.parent}
		for _, root := range f.nodes {
			for other := range ast.Preorder(root) {
				before := other.End() <= n.Pos()
				holds := astutil.Within(n.Expr, other)
				u.kept = u.kept || holds && astutil.IsFuncLit(other)
				for _, target := range targetsOf(other) {
					u.written, u.inPart = u.written || target == n.Expr, u.inPart || target.Pos() == n.Pos()
				}
				switch other := other.(type) {
				case *ast.CallExpr:
					id, _ := other.Fun.(*ast.Ident)
					converts := Is[*ast.ArrayType](other.Fun) || id != nil && Is[*types.TypeName](types.Universe.Lookup(id.Name))
					u.late = u.late || before && !converts && (id == nil || id.Name != "len")
				case *ast.BinaryExpr:
					u.maybe = u.maybe || (other.Op == token.LAND || other.Op == token.LOR) && astutil.Within(n.Expr, other.Y)
				case *ast.BlockStmt, *ast.ForStmt:
					u.maybe, u.late = u.maybe || holds, u.late || holds || before
				case *ast.ReturnStmt, *ast.BranchStmt:
					u.maybe = u.maybe || before
				case ast.Stmt:
					u.late = u.late || before
				}
			}
		}
		if slice, ok := n.parent.(*ast.SliceExpr); ok && slice.X == n.Expr { // of an array, unless a call is soon done with it
			u.inPart = !astutil.Has(f.body, func(call *ast.CallExpr) bool { return slices.Contains(call.Args, ast.Expr(slice)) })
		}
		uses = append(uses, u)
	}
	return uses
}

// targetsOf returns what n assigns to, or takes the address of.
func targetsOf(n ast.Node) []ast.Expr {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return n.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{n.X}
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			return []ast.Expr{n.X}
		}
	}
	return nil
}

// Faithful requires that the rewrite of m keep behaviour, given that the template's two
// functions do the same. They get each argument once, as a value of the parameter's
// type, before they start. The code has an expression in its place, wherever it is used.
func (s *Site) Faithful(m *Match) {
	was, is := m.uses(m.before), m.uses(m.after)
	order := func(uses []use) (params []int) {
		for _, u := range uses {
			if u.maybe || u.late || u.written {
				return nil
			}
			if slices.ContainsFunc(m.args[u.param], func(arg ast.Expr) bool { return !s.IsConstant(arg) }) {
				params = append(params, u.param)
			}
		}
		return params
	}
	inOrder := order(was) != nil && slices.Equal(order(was), order(is))
	var effects []ast.Node
	for _, param := range slices.Sorted(maps.Keys(m.args)) {
		for _, arg := range m.args[param] {
			if !s.IsPure(arg) {
				effects = append(effects, arg)
			}
		}
	}

	for _, param := range slices.Sorted(maps.Keys(m.args)) {
		of := func(uses []use) []use {
			return slices.DeleteFunc(slices.Clone(uses), func(u use) bool { return u.param != param })
		}
		before, after := of(was), of(is)
		both := slices.Concat(before, after)
		first := func(u use) bool { return !u.maybe && !u.late }
		for _, arg := range m.args[param] {
			s.keepsType(m, param, arg, before, after)
			s.keepsCopy(arg, before, after)
			switch {
			case s.IsConstant(arg):
			case !s.IsPure(arg):
				once := len(before) == 1 && len(after) == 1 && first(before[0]) && first(after[0])
				s.Require(once && (inOrder || len(effects) == 1), Pure, "%s may have an effect, and would not be evaluated as before", arg)
			case slices.ContainsFunc(both, func(u use) bool { return u.written }):
				s.SteadyPlace(arg, m.Nodes...)
			default:
				if !slices.ContainsFunc(before, first) || !slices.ContainsFunc(after, first) || len(effects) > 0 && !inOrder {
					s.Total(arg)
				}
				if slices.ContainsFunc(both, func(u use) bool { return u.late }) {
					s.Steady(arg, m.Nodes...)
				}
				// A conversion, or len, may read it at another time than a call does.
				if !inOrder || !isArgument(before[0]) || !isArgument(after[0]) {
					s.Steady(arg, effects...)
					s.Require(effects == nil || !Is[*types.Map](s.Underlying(arg)), Steady, "%s would be read at another time", arg)
				}
				if slices.ContainsFunc(both, func(u use) bool { return !isArgument(u) && !isMeasured(u) }) {
					s.SteadyElements(arg, effects...)
				}
			}
		}
	}
	s.keepsPlace(m)
	s.keepsExits(m)
	s.keepsLocals(m)
}

// keepsCopy requires that the two forms agree on whether arg is changed or kept. A function
// does that to its own copy, and the code to the caller's variable:
//
//	ptr(x)   =>   &x
func (s *Site) keepsCopy(arg ast.Expr, before, after []use) {
	t := s.Info.TypeOf(arg)
	changes := func(u use) bool {
		if method, ok := u.parent.(*ast.SelectorExpr); ok {
			if found, _, needsAddress := types.LookupFieldOrMethod(t, false, s.Pass.Pkg, method.Sel.Name); found == nil && needsAddress {
				return true
			}
		}
		return u.written || u.inPart && (Is[*types.Struct](t.Underlying()) || Is[*types.Array](t.Underlying()))
	}
	keeps := func(u use) bool { return u.kept && !s.IsConstant(arg) }
	if t != nil {
		s.Require(slices.ContainsFunc(before, changes) == slices.ContainsFunc(after, changes), Steady, "%s itself would be changed in one form, and a copy of it in the other", arg)
		s.Require(slices.ContainsFunc(before, keeps) == slices.ContainsFunc(after, keeps), Steady, "a closure would read %s at another time", arg)
	}
}

// isArgument reports whether the use is handed straight to a function.
func isArgument(u use) bool {
	call, ok := u.parent.(*ast.CallExpr)
	if !ok {
		return false
	}
	id, ok := call.Fun.(*ast.Ident)
	return Is[*ast.SelectorExpr](call.Fun) || ok && types.Universe.Lookup(id.Name) == nil
}

// isMeasured reports whether the use is the x of len(x).
func isMeasured(u use) bool {
	call, ok := u.parent.(*ast.CallExpr)
	return ok && types.ExprString(call.Fun) == "len"
}

// keepsType requires that arg act as a value of its parameter's type.
func (s *Site) keepsType(m *Match, param int, arg ast.Expr, before, after []use) {
	actual, want := s.Info.TypeOf(arg), m.evaluate(m.params[param])
	if m.isRest(param) || len(after) == 0 && s.IsConstant(arg) {
		return
	}
	passedOn := !slices.ContainsFunc(slices.Concat(before, after), func(u use) bool { return !isArgument(u) && !Is[*ast.SelectorExpr](u.parent) })
	switch {
	case s.Info.Types[arg].IsNil():
		s.Require(want != nil && types.IsInterface(want) && passedOn, Law, "nil has no type of its own")
	case want != nil && types.IsInterface(want):
		s.Require(passedOn || types.Identical(actual, want), Law, "%s is not a %s itself", arg, want)
	default:
		s.Require(want == nil || types.Identical(types.Default(actual), want), Law, "%s is not a %s itself, and may have methods of its own", arg, want)
		s.Require(!s.IsConstant(arg) || types.Identical(s.TypeAlone(arg), types.Default(actual)), Law, "%s would have another type", arg)
		s.Require(passedOn || s.IsConstant(arg) || !s.HasUntypedShift(arg) || types.Identical(actual, types.Typ[types.Int]), Law, "%s would have another type", arg)
		s.InvariantType(actual)
		if !s.IsConstant(arg) {
			s.Invariant(arg)
		}
	}
}

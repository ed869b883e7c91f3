package site

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// Var returns the variable that e must name.
func (s *Site) Var(e ast.Expr) *types.Var {
	return As[*types.Var](s.Info.ObjectOf(As[*ast.Ident](ast.Unparen(e))))
}

// Declaration returns the statement, specification or field that declares the
// local variable v.
func (s *Site) Declaration(v *types.Var) ast.Node { return s.definition(v).Parent().Node() }

func (s *Site) definition(v *types.Var) inspector.Cursor {
	def := s.find(v.Pos(), v.Pos()+1)
	s.Shape(Is[*ast.Ident](def.Node()) && declaration(def) == declaration(s.at))
	return def
}

// Uses returns the identifiers that refer to obj, in order. The object is
// declared either by the package or in the declaration that holds the fix.
func (s *Site) Uses(obj types.Object) []inspector.Cursor {
	scope := s.root()
	if isLocal(obj) {
		scope = declaration(s.at)
	}
	return s.uses.get(scope, func() map[types.Object][]inspector.Cursor {
		index := map[types.Object][]inspector.Cursor{}
		for c := range scope.Preorder((*ast.Ident)(nil)) {
			if used := s.Info.Uses[c.Node().(*ast.Ident)]; used != nil {
				if v, ok := used.(*types.Var); ok {
					used = v.Origin() // a field of a generic type
				}
				index[used] = append(index[used], c)
			}
		}
		return index
	})[obj]
}

// UsesIn returns the identifiers within n that refer to obj.
func (s *Site) UsesIn(n ast.Node, obj types.Object) []*ast.Ident {
	return astutil.Filter(n, func(id *ast.Ident) bool { return obj != nil && s.Info.Uses[id] == obj })
}

// Unmentioned requires that n not refer to the variables that the identifiers
// declare, which the fix removes or declares later.
func (s *Site) Unmentioned(n ast.Node, idents ...ast.Expr) {
	for _, id := range idents {
		if !IsBlank(id) {
			s.Require(s.UsesIn(n, s.Var(id)) == nil, Private, "%s is used where it would no longer have its value", id)
		}
	}
}

func isLocal(obj types.Object) bool { return obj.Parent() != nil && obj.Parent() != obj.Pkg().Scope() }

// An access is what the surrounding code does with a variable or other place.
type access int

const (
	read      access = iota
	assigned         // it or a part of it is assigned
	addressed        // a pointer to it or to a part of it is made
)

func (s *Site) accessOf(c inspector.Cursor) access {
	for {
		parent := c.Parent()
		switch c.ParentEdgeKind() {
		case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
			return assigned
		case edge.UnaryExpr_X:
			if parent.Node().(*ast.UnaryExpr).Op == token.AND {
				return addressed
			}
			return read
		case edge.SliceExpr_X:
			if s.mayBeArray(c.Node().(ast.Expr)) {
				return addressed
			}
			return read
		case edge.IndexExpr_X:
			if !s.mayBeArray(c.Node().(ast.Expr)) {
				return read
			}
		case edge.SelectorExpr_X:
			sel := s.Info.Selections[parent.Node().(*ast.SelectorExpr)]
			if sel == nil || isPointer(sel.Recv()) {
				return read
			}
			if method, ok := sel.Obj().(*types.Func); ok {
				if isPointer(method.Signature().Recv().Type()) {
					return addressed
				}
				return read
			}
			if sel.Indirect() {
				return read
			}
		case edge.ParenExpr_X, edge.SelectorExpr_Sel:
		default:
			return read
		}
		c = parent
	}
}

func (s *Site) mayBeArray(e ast.Expr) bool {
	return Is[*types.Array](s.Underlying(e)) || Is[*types.TypeParam](s.Info.TypeOf(e))
}

func isPointer(t types.Type) bool { return Is[*types.Pointer](t.Underlying()) }

// OnlyRead requires that the code around e neither assign to it nor point to it.
func (s *Site) OnlyRead(e ast.Expr) {
	s.Require(s.accessOf(s.Cursor(e)) == read, Private, "%s is changed or pointed to, and would be a copy", e)
}

// A usage sums up all that happens to a variable after its declaration.
type usage struct {
	assigned bool // by some statement
	captured bool // by a function literal
	exposed  bool // code elsewhere, run by a call or through a pointer, may assign it
}

func (s *Site) usageOf(v *types.Var) usage {
	u := s.usages.get(v, func() usage { return s.sumUses(v) })
	if u.assigned && function(s.at) != function(s.definition(v)) { // its own function may run meanwhile
		u.exposed = true
	}
	return u
}

func (s *Site) sumUses(v *types.Var) (u usage) {
	if !isLocal(v) {
		changes := func(use inspector.Cursor) bool { return s.accessOf(use) != read }
		return usage{exposed: v.Exported() || s.otherBuilds().mentioned[v.Name()] || slices.ContainsFunc(s.Uses(v), changes)}
	}
	def := s.definition(v)
	home := function(def)
	u.assigned = v.Kind() == types.ResultVar || Is[*ast.RangeStmt](def.Parent().Node()) && !s.PerIteration()
	for _, use := range s.Uses(v) {
		away := function(use) != home
		u.captured = u.captured || away
		switch s.accessOf(use) {
		case assigned:
			u.assigned = true
			u.exposed = u.exposed || away
		case addressed:
			u.exposed = true
		}
	}
	return u
}

// IsPrivate reports whether e is a local variable that only its own function's
// statements can see: no closure, no pointer, and no caller after a panic.
func (s *Site) IsPrivate(e ast.Expr) bool {
	id, _ := ast.Unparen(e).(*ast.Ident)
	v, ok := s.Info.ObjectOf(id).(*types.Var)
	if !ok || !isLocal(v) || v.Kind() == types.ResultVar && astutil.Contains[*ast.DeferStmt](function(s.at)) {
		return false
	}
	u := s.usageOf(v)
	return !u.captured && !u.exposed
}

// Private requires [Site.IsPrivate].
func (s *Site) Private(e ast.Expr) {
	s.Require(s.IsPrivate(e), Private, "other code can see %s", e)
}

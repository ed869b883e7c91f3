package loopvar

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// A tracer follows references through one package. Its questions are about a
// scope, which is an iteration of a loop or a call of a function: does a reference
// escape, so that it may be used after the scope has ended?
type tracer struct {
	info  *types.Info
	uses  map[*types.Var][]inspector.Cursor
	funcs map[*types.Func]inspector.Cursor // the declarations that have a body
	// followed has the variables that the present question has led to. Had one
	// let the reference escape, there would be an answer by now.
	followed map[*types.Var]bool
}

func newTracer(root inspector.Cursor, info *types.Info) *tracer {
	t := &tracer{info, make(map[*types.Var][]inspector.Cursor), make(map[*types.Func]inspector.Cursor), make(map[*types.Var]bool)}
	for c := range root.Preorder((*ast.Ident)(nil), (*ast.FuncDecl)(nil)) {
		switch n := c.Node().(type) {
		case *ast.Ident:
			if v, ok := info.Uses[n].(*types.Var); ok && !v.IsField() {
				t.uses[v] = append(t.uses[v], c)
			}
		case *ast.FuncDecl:
			if fn, ok := info.Defs[n.Name].(*types.Func); ok && n.Body != nil {
				t.funcs[fn] = c
			}
		}
	}
	return t
}

// outlives returns a use of a loop's variable through which a later iteration may
// be seen, and a phrase for how. The use is nil if there is none.
func (t *tracer) outlives(v *types.Var, loop inspector.Cursor) (use *ast.Ident, how string) {
	for _, c := range t.uses[v] {
		clear(t.followed)
		switch {
		case endsLoop(c, loop):
		case t.capturedBeyond(c, loop):
			return c.Node().(*ast.Ident), "is captured by a function that may run later"
		case t.placeEscapes(c, loop):
			return c.Node().(*ast.Ident), "has its address taken, which may be kept"
		}
	}
	return nil, ""
}

// endsLoop reports whether no iteration follows one that evaluates c:
//
//	return &v
//	if ok { p = &v; break }
func endsLoop(c, loop inspector.Cursor) (ends bool) {
	for c = c.Parent(); c != loop; c = c.Parent() {
		switch n := c.Node().(type) {
		case *ast.FuncLit:
			ends = false // so far we have seen only how it ends
		case *ast.ReturnStmt:
			ends = true
		case *ast.BlockStmt:
			ends = ends || leaves(c, n.List, loop)
		case *ast.CaseClause:
			ends = ends || leaves(c, n.Body, loop)
		}
	}
	return ends
}

// leaves reports whether the statements of a block end in a way out of loop, and
// have no way to its next iteration.
func leaves(block inspector.Cursor, list []ast.Stmt, loop inspector.Cursor) bool {
	if len(list) == 0 {
		return false
	}
	last := list[len(list)-1]
	if astutil.HasOutside(block.Node(), astutil.IsFuncLit, func(b *ast.BranchStmt) bool { return b != last }) {
		return false
	}
	if b, ok := last.(*ast.BranchStmt); ok && b.Tok == token.BREAK && b.Label == nil {
		for target := range block.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil), (*ast.SwitchStmt)(nil), (*ast.TypeSwitchStmt)(nil), (*ast.SelectStmt)(nil)) {
			return target == loop
		}
	}
	return astutil.Is[*ast.ReturnStmt](last)
}

// capturedBeyond reports whether c lies in a function literal that escapes scope.
func (t *tracer) capturedBeyond(c, scope inspector.Cursor) bool {
	for lit := range c.Enclosing((*ast.FuncLit)(nil)) {
		if astutil.Within(lit.Node(), scope.Node()) && t.escapes(lit, scope) {
			return true
		}
	}
	return false
}

// placeEscapes reports whether the address of c, which is the variable or a part of
// it, is taken there and escapes.
func (t *tracer) placeEscapes(c, scope inspector.Cursor) bool {
	parent := c.Parent()
	switch kind, _ := c.ParentEdge(); kind {
	case edge.ParenExpr_X:
		return t.placeEscapes(parent, scope)
	case edge.UnaryExpr_X: // &v
		return parent.Node().(*ast.UnaryExpr).Op == token.AND && t.escapes(parent, scope)
	case edge.IndexExpr_X: // v[i]
		return t.isArray(c) && t.placeEscapes(parent, scope)
	case edge.SliceExpr_X: // v[:]
		return t.isArray(c) && t.escapes(parent, scope)
	case edge.SelectorExpr_X: // v.f, or v.m for (&v).m
		return !is[*types.Pointer](t.typeOf(c)) && t.selectionEscapes(parent, scope)
	}
	return false
}

// selectionEscapes is for x.name, where x is the variable or points to it.
func (t *tracer) selectionEscapes(c, scope inspector.Cursor) bool {
	sel := t.info.Selections[c.Node().(*ast.SelectorExpr)]
	switch {
	case sel == nil, throughPointer(sel):
		return false
	case sel.Kind() == types.FieldVal:
		return t.placeEscapes(c, scope)
	}
	recv := sel.Obj().(*types.Func).Signature().Recv()
	if recv == nil || !is[*types.Pointer](recv.Type()) {
		return false // the method gets a copy
	}
	if kind, _ := c.ParentEdge(); kind == edge.CallExpr_Fun {
		return t.callKeeps(c.Parent(), receiver, scope)
	}
	return t.escapes(c, scope) // a method value holds its receiver
}

// throughPointer reports whether sel follows an embedded pointer out of its operand.
func throughPointer(sel *types.Selection) bool {
	owner := sel.Recv()
	if p, ok := owner.Underlying().(*types.Pointer); ok {
		owner = p.Elem()
	}
	for _, i := range sel.Index()[:len(sel.Index())-1] {
		fields, ok := owner.Underlying().(*types.Struct)
		if !ok {
			return false
		}
		if owner = fields.Field(i).Type(); is[*types.Pointer](owner) {
			return true
		}
	}
	return false
}

// escapes reports whether the value of c, which refers to the variable, escapes.
func (t *tracer) escapes(c, scope inspector.Cursor) bool {
	parent := c.Parent()
	switch kind, index := c.ParentEdge(); kind {
	case edge.ExprStmt_X, edge.BinaryExpr_X, edge.BinaryExpr_Y, edge.AssignStmt_Lhs, edge.RangeStmt_X:
		return false
	case edge.ParenExpr_X, edge.SliceExpr_X:
		return t.escapes(parent, scope)
	case edge.StarExpr_X, edge.IndexExpr_X:
		return t.placeEscapes(parent, scope)
	case edge.SelectorExpr_X:
		// In an interface, there is no telling whose method it is.
		return types.IsInterface(t.typeOf(c)) || t.selectionEscapes(parent, scope)
	case edge.CallExpr_Fun:
		return runsLater(parent, scope)
	case edge.CallExpr_Args:
		return t.callKeeps(parent, index, scope)
	case edge.AssignStmt_Rhs:
		assign := parent.Node().(*ast.AssignStmt)
		return len(assign.Lhs) != len(assign.Rhs) || t.storeEscapes(assign.Lhs[index], scope)
	case edge.ValueSpec_Values:
		spec := parent.Node().(*ast.ValueSpec)
		return len(spec.Names) != len(spec.Values) || t.storeEscapes(spec.Names[index], scope)
	}
	return true
}

// storeEscapes reports whether a reference escapes by being assigned to target.
func (t *tracer) storeEscapes(target ast.Expr, scope inspector.Cursor) bool {
	id, ok := target.(*ast.Ident)
	if !ok || id.Name == "_" {
		return !ok
	}
	v, ok := t.info.ObjectOf(id).(*types.Var)
	return !ok || !isLocal(v, scope) || t.holderEscapes(v, scope)
}

// isLocal reports whether v is declared in the body of scope.
func isLocal(v *types.Var, scope inspector.Cursor) bool {
	body, _ := scope.LastChild()
	return body.Node().Pos() <= v.Pos() && v.Pos() < body.Node().End()
}

// holderEscapes reports whether a reference escapes from a variable that holds it.
func (t *tracer) holderEscapes(v *types.Var, scope inspector.Cursor) bool {
	if t.followed[v] {
		return false
	}
	t.followed[v] = true
	return slices.ContainsFunc(t.uses[v], func(use inspector.Cursor) bool { return t.capturedBeyond(use, scope) || t.escapes(use, scope) })
}

// runsLater reports whether a call may run after scope has ended.
func runsLater(call, scope inspector.Cursor) bool {
	switch kind, _ := call.ParentEdge(); kind {
	case edge.GoStmt_Call:
		return true
	case edge.DeferStmt_Call:
		for fn := range call.Enclosing((*ast.FuncLit)(nil), (*ast.FuncDecl)(nil)) {
			return !astutil.Within(fn.Node(), scope.Node())
		}
	}
	return false
}

func (t *tracer) typeOf(c inspector.Cursor) types.Type {
	if typ := t.info.TypeOf(c.Node().(ast.Expr)); typ != nil {
		return typ
	}
	return types.Typ[types.Invalid]
}

func (t *tracer) isArray(c inspector.Cursor) bool { return is[*types.Array](t.typeOf(c)) }

func is[T types.Type](t types.Type) bool { return astutil.Is[T](t.Underlying()) }

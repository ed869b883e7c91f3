package site

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// A program that is free of data races may owe that to what it does not touch.
// Goroutines can share a map that they only read, or each own a field or an
// element. So a fix may write or read more only where it is alone.

// MayWrite requires that stmt can write to the map m, where it may only have read.
func (s *Site) MayWrite(m ast.Expr, stmt ast.Stmt) {
	alone := s.isUnshared(m) || s.isLocked(stmt, "Lock") || s.isWrittenAnyway(m, stmt)
	s.Require(alone, Shared, "%s would be written where it was only read, and other goroutines may be reading it", m)
}

// ReadsElements requires that a loop can copy the whole of each element of
// slice, where its body evaluated only the given expressions for it.
func (s *Site) ReadsElements(slice ast.Expr, reads []ast.Expr, body *ast.BlockStmt) {
	elem := At(s.elements(slice), 0).typ
	s.Require(!holdsLock(elem), Shared, "each element of %s would be copied, with its lock", slice)
	if s.isUnshared(slice) || s.isLocked(body, "Lock", "RLock") {
		return
	}
	covers := func(read ast.Expr) bool { return s.IsReached(read, body) && s.leavesNothingChanging(read) }
	s.Require(slices.ContainsFunc(reads, covers), Shared, "more of %s would be read, and other goroutines may be writing it", slice)
}

// leavesNothingChanging reports whether the code around e reads all of it, or
// all but fields that keep the values that they were made with.
func (s *Site) leavesNothingChanging(e ast.Expr) bool {
	t := s.Info.TypeOf(e)
	switch parent := s.Parent(e).(type) {
	case *ast.IndexExpr:
		return ast.Unparen(parent.X) != e || !s.mayBeArray(e)
	case *ast.SelectorExpr:
		fields, ok := t.Underlying().(*types.Struct)
		sel := s.Info.Selections[parent]
		if !ok || sel.Kind() != types.FieldVal && len(sel.Index()) == 1 {
			return true
		}
		named, ok := types.Unalias(t).(*types.Named)
		public := ok && named.Obj().Exported()
		for i := range fields.NumFields() {
			if (i != sel.Index()[0] || len(sel.Index()) > 1) && s.mayChange(fields.Field(i), public) {
				return false
			}
		}
		return len(sel.Index()) > 1 || s.leavesNothingChanging(parent)
	}
	return true
}

// mayChange reports whether any code may assign to the field, or a part of it.
func (s *Site) mayChange(field *types.Var, ofExportedType bool) bool {
	if field.Pkg() != s.Pass.Pkg || field.Exported() && ofExportedType || field.Embedded() {
		return true
	}
	return slices.ContainsFunc(s.Uses(field.Origin()), func(use inspector.Cursor) bool { return s.accessOf(use) != read })
}

// CopiesNoLock requires that the value e hold no lock. Vet reports such a copy
// where it is spelt out, and would not once a library makes it.
func (s *Site) CopiesNoLock(e ast.Expr) {
	s.Require(!holdsLock(s.Info.TypeOf(e)), Intent, "%s copies a lock, and go vet would no longer say so", e)
}

// holdsLock reports whether a value of type t must not be copied.
func holdsLock(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Array:
		return holdsLock(u.Elem())
	case *types.Struct:
		if named, ok := types.Unalias(t).(*types.Named); ok {
			path := named.Obj().Pkg().Path()
			if path == "sync" || path == "sync/atomic" || hasMethod(types.NewPointer(t), "Lock") && !hasMethod(t, "Lock") {
				return true
			}
		}
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return holdsLock(f.Type()) })
	}
	return false
}

func hasMethod(t types.Type, name string) bool { return types.NewMethodSet(t).Lookup(nil, name) != nil }

// isUnshared reports whether e is a local map or slice that its function made,
// and hands to no one before it returns.
func (s *Site) isUnshared(e ast.Expr) bool {
	if !s.IsPrivate(e) {
		return false
	}
	v := s.Var(e)
	return s.unshared.get(v, func() bool {
		lent := func(use inspector.Cursor) bool { return !s.keepsToItself(use) }
		return s.keepsToItself(s.definition(v)) && !slices.ContainsFunc(s.Uses(v), lent)
	})
}

// keepsToItself reports whether a mention of a map or slice variable leaves it
// the only way to its contents.
func (s *Site) keepsToItself(c inspector.Cursor) bool {
	id, parent := c.Node().(*ast.Ident), c.Parent().Node()
	isOwn := func(value ast.Expr) bool {
		grown := s.Builtin(value, "append")
		return Is[*ast.CompositeLit](value) || s.Builtin(value, "make") != nil || s.Predeclared(value, "nil") ||
			grown != nil && s.Same(grown.Args[0], id) || s.IsCall(value, makers...)
	}
	switch c.ParentEdgeKind() {
	case edge.Field_Names:
		return s.Var(id).Kind() == types.ResultVar
	case edge.ValueSpec_Names:
		return !slices.ContainsFunc(parent.(*ast.ValueSpec).Values, func(value ast.Expr) bool { return !isOwn(value) })
	case edge.AssignStmt_Lhs:
		rhs := parent.(*ast.AssignStmt).Rhs
		return isOwn(rhs[min(c.ParentEdgeIndex(), len(rhs)-1)])
	case edge.IndexExpr_X:
		return s.accessOf(c.Parent()) != addressed
	case edge.RangeStmt_X, edge.ReturnStmt_Results, edge.BinaryExpr_X:
		return true
	case edge.CallExpr_Args:
		call := parent.(*ast.CallExpr)
		if s.Builtin(call, "append") != nil {
			return call.Args[0] != id || s.assignedBy(s.Parent(call), id) != nil
		}
		return s.Info.Types[call.Fun].IsBuiltin() || s.IsCall(call, borrowers...)
	}
	return false
}

var (
	// makers return a map or slice that nothing else refers to.
	makers = []string{"maps.Clone", "maps.Collect", "slices.Clone", "slices.Collect", "slices.Sorted", "strings.Fields", "strings.Split", "strings.SplitN"}
	// borrowers are done with their operands when they return.
	borrowers = []string{"maps.Copy", "slices.Contains", "slices.Reverse", "slices.Sort", "slices.SortFunc", "sort.Ints", "sort.Slice", "sort.Strings", "strings.Join"}
)

// isLocked reports whether n runs while its function holds a lock, taken by one
// of the methods named.
func (s *Site) isLocked(n ast.Node, methods ...string) bool {
	calls := func(n ast.Node, methods ...string) bool {
		call, ok := n.(*ast.CallExpr)
		return ok && s.isMethodCall(call) && s.Callee(call).Pkg() != nil && s.Callee(call).Pkg().Path() == "sync" && slices.Contains(methods, s.Callee(call).Name())
	}
	home := function(s.Cursor(n))
	for d := range s.dominators(n) {
		stmt, ok := d.(*ast.ExprStmt)
		if !ok || !astutil.Within(d, home) || !calls(stmt.X, methods...) {
			continue
		}
		// What is deferred, or in a branch that leaves, does not come before n.
		skip := func(n ast.Node) bool {
			block, ok := n.(*ast.BlockStmt)
			return Is[*ast.DeferStmt](n) || ok && len(block.List) > 0 && Is[*ast.ReturnStmt](Last(block.List))
		}
		unlocks := func(n ast.Node) bool { return calls(n, "Unlock", "RUnlock") }
		return !slices.ContainsFunc(s.Between(d.End(), n), func(n ast.Node) bool { return n == Forever || astutil.HasOutside(n, skip, unlocks) })
	}
	return false
}

// isWrittenAnyway reports whether the statement before or after stmt is sure to
// write to the same map m.
func (s *Site) isWrittenAnyway(m ast.Expr, stmt ast.Stmt) bool {
	writes := func(n ast.Node) bool {
		if entry, ok := n.(*ast.IndexExpr); ok {
			return s.Same(entry.X, m) && s.accessOf(s.Cursor(entry)) == assigned
		}
		call, ok := n.(*ast.CallExpr)
		return ok && s.Builtin(call, "delete") != nil && s.Same(call.Args[0], m)
	}
	return slices.ContainsFunc([]ast.Stmt{s.Prev(stmt), s.Next(stmt)}, func(other ast.Stmt) bool {
		return other != nil && s.always(other, writes) && s.changer(s.reads(m), []ast.Node{other}) == nil
	})
}

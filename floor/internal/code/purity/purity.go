// Package purity tells code that only computes from code that may write state:
// through a pointer, to a variable declared outside it, a map or a channel, or by
// I/O. It knows the shapes that only compute, and takes all else for a write.
//
// It follows the functions that a library is handed, but trusts the methods that
// a library calls by itself, such as String. That is enough to choose which tests
// to ask for, and not enough for a precondition: see [fact.EffectOf].
package purity

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/fact"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// Code is a declaration or a statement, with what its owner knows of it.
type Code struct {
	Node ast.Node
	Info *types.Info // as complete as errors allow
	// Callee, if not nil, returns the declaration that a call in Node runs, or nil
	// if that is not at hand.
	Callee func(*ast.CallExpr) *Code
	// Override, if not nil, may settle whether a node writes by itself. Its
	// children are looked at all the same.
	Override func(ast.Node) (writes, settled bool)
}

// Writes says how code may write state, or returns "".
func Writes(code *Code) string { return writes(code, make(map[ast.Node]bool)) }

func writes(code *Code, visited map[ast.Node]bool) string {
	if visited[code.Node] {
		return "" // a write in it ends the whole search
	}
	visited[code.Node] = true
	b := &body{code, visited, make(map[types.Object]bool), make(map[types.Object]bool)}
	b.classifyLocals(code.Node)
	for n := range ast.Preorder(code.Node) {
		if how := b.effect(n); how != "" {
			return how
		}
	}
	return ""
}

// A body is code that is being searched.
type body struct {
	*Code
	visited map[ast.Node]bool
	// shared holds the locals that may refer to memory that the code did not
	// allocate.
	shared map[types.Object]bool
	made   map[types.Object]bool // the locals that it declares with a value of its own
}

func (b *body) effect(n ast.Node) string {
	if b.Override != nil {
		switch writes, settled := b.Override(n); {
		case writes:
			return "has an effect"
		case settled:
			return ""
		}
	}
	var targets []ast.Expr
	switch n := n.(type) {
	case *ast.AssignStmt:
		targets = n.Lhs
	case *ast.IncDecStmt:
		targets = []ast.Expr{n.X}
	case *ast.RangeStmt:
		switch b.underlying(n.X).(type) {
		case nil, *types.Basic, *types.Array, *types.Slice, *types.Map, *types.Pointer:
		default:
			// An iterator is judged by the call that makes it.
			call, ok := ast.Unparen(n.X).(*ast.CallExpr)
			if !ok || !astutil.Is[*types.Signature](b.underlying(n.X)) || typeutil.StaticCallee(b.Info, call) == nil {
				return "ranges over " + types.ExprString(n.X)
			}
		}
		targets = []ast.Expr{n.Key, n.Value}
	case *ast.SendStmt, *ast.SelectStmt:
		return "uses a channel"
	case *ast.UnaryExpr:
		if n.Op == token.ARROW {
			return "uses a channel"
		}
	case *ast.GoStmt:
		return "starts a goroutine"
	case *ast.CallExpr:
		if !b.pureCall(n) {
			return "calls " + types.ExprString(n.Fun)
		}
	}
	for _, target := range targets {
		if target != nil && !b.private(target) {
			return "writes to " + types.ExprString(target)
		}
	}
	return ""
}

func (b *body) underlying(e ast.Expr) types.Type {
	if t := b.Info.TypeOf(e); t != nil {
		return t.Underlying()
	}
	return nil
}

// classifyLocals finds the locals that only ever hold memory allocated here.
func (b *body) classifyLocals(root ast.Node) {
	for n := range ast.Preorder(root) {
		lhs, rhs := astpart.Assignment(n)
		for i, target := range lhs {
			if id, ok := ast.Unparen(target).(*ast.Ident); ok {
				obj := b.Info.ObjectOf(id)
				if len(rhs) > 0 && (len(rhs) != len(lhs) || !b.allocates(rhs[i], obj)) {
					b.shared[obj] = true
				} else if b.Info.Defs[id] != nil {
					b.made[obj] = true
				}
			}
		}
		// Through its address, a reference could be pointed anywhere.
		if addr, ok := n.(*ast.UnaryExpr); ok && addr.Op == token.AND {
			if id, ok := ast.Unparen(addr.X).(*ast.Ident); ok {
				b.shared[b.Info.ObjectOf(id)] = true
			}
		}
	}
}

// allocates reports whether e is new memory, or else what self held already.
func (b *body) allocates(e ast.Expr, self types.Object) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.CompositeLit, *ast.FuncLit:
		return true
	case *ast.UnaryExpr:
		return astutil.Is[*ast.CompositeLit](ast.Unparen(e.X))
	case *ast.Ident:
		return b.Info.Types[e].IsNil() || self != nil && b.Info.Uses[e] == self
	case *ast.CallExpr:
		switch fn := typeutil.Callee(b.Info, e).(type) {
		case *types.Builtin:
			return fn.Name() == "make" || fn.Name() == "new" || fn.Name() == "append" && len(e.Args) > 0 && b.allocates(e.Args[0], self)
		case *types.Func:
			return allocating.MatchString(fn.FullName())
		}
	}
	return false
}

// allocating matches the functions that return memory that nothing else refers to.
var allocating = regexp.MustCompile(`^(slices\.(Clone|Collect|Concat|Sorted\w*)|maps\.(Clone|Collect)|bytes\.Clone|strings\.(Split\w*|Fields))$`)

// owned reports whether what e directly refers to was allocated here.
func (b *body) owned(e ast.Expr) bool {
	if id, ok := ast.Unparen(e).(*ast.Ident); ok {
		return b.made[b.Info.Uses[id]] && !b.shared[b.Info.Uses[id]] && b.private(id)
	}
	return b.allocates(e, nil)
}

// private reports whether a write to e is lost when the function returns,
// unless it is returned.
func (b *body) private(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		obj := b.Info.Uses[e]
		if obj == nil {
			_, declares := b.Info.Defs[e]
			return declares || e.Name == "_"
		}
		return obj.Parent() != nil && obj.Pkg() != nil && obj.Parent() != obj.Pkg().Scope() &&
			b.Node.Pos() <= obj.Pos() && obj.Pos() < b.Node.End()
	case *ast.SelectorExpr:
		sel := b.Info.Selections[e]
		if sel != nil && !sel.Indirect() {
			return b.private(e.X)
		}
		return (sel == nil || len(sel.Index()) == 1) && b.owned(e.X)
	case *ast.IndexExpr:
		if _, array := b.underlying(e.X).(*types.Array); array {
			return b.private(e.X)
		}
		return b.owned(e.X)
	case *ast.StarExpr:
		return b.owned(e.X)
	}
	return false
}

func (b *body) pureCall(call *ast.CallExpr) bool {
	switch effect := fact.EffectOf(b.Info, call); {
	case effect <= fact.Observes:
		return true
	case effect == fact.Unknown:
		return b.pureValue(call.Fun)
	case effect == fact.Updates && !b.owned(b.updated(call)):
		return false
	}
	return !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		return astutil.Is[*types.Signature](b.underlying(arg)) && !b.pureValue(arg)
	})
}

// updated returns the operand that a call writes through, or nil if it lacks it.
func (b *body) updated(call *ast.CallExpr) ast.Expr {
	if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && b.Info.Selections[sel] != nil {
		return sel.X
	}
	if len(call.Args) == 0 {
		return nil
	}
	return call.Args[0]
}

// pureValue reports whether calling the function e adds no write to those that
// the code shows. The body of a literal is part of the code.
func (b *body) pureValue(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.FuncLit:
		return true
	case *ast.CallExpr: // an iterator, judged by the call that makes it
		return !b.Info.Types[e.Fun].IsType() && fact.EffectOf(b.Info, e) <= fact.Delegates
	}
	call := &ast.CallExpr{Fun: e}
	if fact.EffectOf(b.Info, call) <= fact.Delegates || b.owned(e) {
		return true
	}
	if b.Callee == nil {
		return false
	}
	callee := b.Callee(call)
	return callee != nil && writes(callee, b.visited) == ""
}

package decl

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/fact"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// An Access is what some code does with package-level variables. A variable of
// the workspace goes by its [Name]. All those of a dependency go by its import path.
type Access struct {
	Reads  []string
	Stores []string // it assigns to them, or to a part of them
	Shares []string // it lets other names refer to their memory
	// Mutates is set if it may write through such another name.
	Mutates bool
}

// AccessOf returns the access of a declaration or a function literal, without
// that of the literals in it.
func AccessOf(c *workspace.Checked, code ast.Node) Access {
	a := accessor{Checked: c}
	ast.PreorderStack(code, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return n == code
		case *ast.Ident:
			a.variable(n, stack)
		case *ast.CallExpr:
			a.call(n)
		}
		return true
	})
	return a.Access
}

type accessor struct {
	*workspace.Checked
	Access
}

func (a *accessor) variable(name *ast.Ident, stack []ast.Node) {
	v, ok := a.Info.Uses[name].(*types.Var)
	if !ok || v.IsField() {
		return
	}
	part, stack := a.partOf(name, stack)
	stored := isStoredBy(part, stack[len(stack)-1])
	if v.Kind() != types.PackageVar {
		a.Mutates = a.Mutates || stored && part != name
		return
	}
	state := v.Pkg().Path()
	if a.Own(v.Pkg()) {
		state = Name(v)
	}
	if stored {
		a.Stores = append(a.Stores, state)
		return
	}
	a.Reads = append(a.Reads, state)
	if a.Own(v.Pkg()) && a.isShared(part, stack) {
		a.Shares = append(a.Shares, state)
	}
}

// partOf climbs from v to the likes of v.f[i], and returns that with its stack.
func (a *accessor) partOf(part ast.Expr, stack []ast.Node) (ast.Expr, []ast.Node) {
	for {
		outer := stack[len(stack)-1]
		climbs := false
		switch outer := outer.(type) {
		case *ast.ParenExpr, *ast.StarExpr, *ast.TypeAssertExpr:
			climbs = true
		case *ast.SelectorExpr:
			climbs = astutil.Is[*types.Var](a.Info.Uses[outer.Sel])
		case *ast.IndexExpr:
			climbs = outer.X == part
		case *ast.SliceExpr:
			climbs = outer.X == part
		}
		if !climbs {
			return part, stack
		}
		part, stack = outer.(ast.Expr), stack[:len(stack)-1]
	}
}

func isStoredBy(part ast.Expr, statement ast.Node) bool {
	switch s := statement.(type) {
	case *ast.AssignStmt:
		return slices.Contains(s.Lhs, part)
	case *ast.RangeStmt:
		return part != s.X
	case *ast.SendStmt:
		return part == s.Chan
	}
	return astutil.Is[*ast.IncDecStmt](statement)
}

// isShared reports whether other code can write to a variable after this use of a
// part of it.
func (a *accessor) isShared(part ast.Expr, stack []ast.Node) bool {
	t := a.Info.TypeOf(part)
	switch outer := stack[len(stack)-1].(type) {
	case *ast.BinaryExpr:
		return false
	case *ast.UnaryExpr: // &v
		return outer.Op == token.AND
	case *ast.SelectorExpr: // v.M()
		call, ok := stack[len(stack)-2].(*ast.CallExpr)
		return !ok || call.Fun != outer || fact.EffectOf(a.Info, call) >= fact.Updates
	case *ast.CallExpr: // f(v)
		return isReference(t) && (fact.EffectOf(a.Info, outer) >= fact.Updates || a.Info.Types[outer.Fun].IsType())
	case *ast.RangeStmt: // for _, e := range v
		return outer.Value != nil && isReference(a.Info.TypeOf(outer.Value))
	}
	return isReference(t)
}

// call notes what a builtin or a dependency may do. The workspace's functions
// have an access of their own.
func (a *accessor) call(call *ast.CallExpr) {
	callee := typeutil.Callee(a.Info, call)
	if callee == nil || a.Own(callee.Pkg()) || fact.EffectOf(a.Info, call) < fact.Updates {
		return
	}
	fn, _ := callee.(*types.Func)
	if fn != nil && fn.Signature().Recv() != nil {
		a.Mutates = a.Mutates || isReference(fn.Signature().Recv().Type())
	} else if fn != nil && IsSetter(fn.Name()) {
		a.Stores = append(a.Stores, fn.Pkg().Path())
	} else if fn != nil {
		a.Reads = append(a.Reads, fn.Pkg().Path())
	}
	a.Mutates = a.Mutates || slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return isReference(a.Info.TypeOf(arg)) })
}

var setter = regexp.MustCompile(`^(Must)?(Register|Set|Handle|AddExtension)`)

// IsSetter reports whether a dependency's function of this name is taken to
// change the state of its package, as sql.Register and log.SetFlags do.
func IsSetter(name string) bool { return setter.MatchString(name) }

// isReference reports whether a copy of a t, which may be nil, shares memory with it.
func isReference(t types.Type) bool {
	if t == nil {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Pointer, *types.Map, *types.Slice, *types.Chan:
		return true
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(field *types.Var) bool { return isReference(field.Type()) })
	}
	return false
}

// wiring hashes the workspace's functions and variables that a declaration names,
// and those that it stores to.
func wiring(c *workspace.Checked, declaration ast.Node) uint64 {
	var names []string
	for n := range astutil.Find[ast.Node](declaration) {
		if name, ok := n.(*ast.Ident); ok && isOwnCode(c, c.Info.Uses[name]) {
			names = append(names, Name(c.Info.Uses[name]))
		} else if n == declaration || astutil.IsFuncLit(n) {
			for _, stored := range AccessOf(c, n).Stores {
				names = append(names, "="+stored)
			}
		}
	}
	slices.Sort(names)
	return hash(slices.Compact(names)...)
}

func isOwnCode(c *workspace.Checked, obj types.Object) bool {
	v, _ := obj.(*types.Var)
	return (astutil.Is[*types.Func](obj) || v != nil && v.Kind() == types.PackageVar) && c.Own(obj.Pkg())
}

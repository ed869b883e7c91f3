package program

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// additions are the parameters and fields that a diff gives to existing functions
// and structs. One that guards no old code is inert: whatever a test passes for it,
// the code that the test ran still runs.
type additions struct {
	params  map[Ref][]*ast.Ident // by function and position; nil for an old one
	fields  map[Ref]bool         // a field's name starts with a dot
	changed []*Decl              // after the diff, but for tests
	old     map[string]bool      // the statements and conditions that those had, by their forms
	guards  map[string]bool      // by the name of a parameter or field
}

func (d *Diff) additions() *additions {
	if d.added != nil {
		return d.added
	}
	added := &additions{params: map[Ref][]*ast.Ident{}, fields: map[Ref]bool{}, guards: map[string]bool{}}
	for _, pair := range d.Pairs {
		b, a := pair.Before, pair.After
		if a == nil || a.IsTest() || !d.Changed(pair) {
			continue
		}
		if b != nil || !a.Test {
			added.changed = append(added.changed, a)
		}
		if b == nil {
			continue
		}
		for _, id := range members(a) {
			if !hasName(members(b), id.Name) && len(members(a)) > len(members(b)) {
				added.fields[Ref{a.Package.Path, "." + id.Name}] = true
			}
		}
		if b.Func != nil && a.Func != nil {
			params := newParams(b.Func.Type, a.Func.Type)
			added.params[a.Ref()] = params
			if a.Receiver() != "" && params != nil { // for calls through an interface
				added.params[Ref{Name: a.Ident.Name}] = params
			}
		}
	}
	d.added = added
	return added
}

// Params returns the names of a function's parameters. One that has none is nil.
func Params(fn *ast.FuncType) (names []*ast.Ident) {
	for _, field := range fn.Params.List {
		if names = append(names, field.Names...); len(field.Names) == 0 {
			names = append(names, nil)
		}
	}
	return names
}

// newParams returns the parameters of now with nil for each of was, if it has all
// of those in their order, and more.
func newParams(was, now *ast.FuncType) []*ast.Ident {
	old, params := Params(was), Params(now)
	if len(params) <= len(old) || slices.Contains(params, nil) || slices.Contains(old, nil) {
		return nil
	}
	for i, id := range params {
		if len(old) > 0 && old[0].Name == id.Name {
			old, params[i] = old[1:], nil
		}
	}
	if len(old) > 0 {
		return nil
	}
	return params
}

// isInertArgument reports whether a call in new code passes its i'th argument to a
// new parameter that guards no old code.
func (d *Diff) isInertArgument(f *File, call *ast.CallExpr, i int) bool {
	callee := f.Callee(call)
	if f.Package.Program != d.After || !f.Own(callee) {
		return false
	}
	params, known := d.additions().params[callee]
	if !known && strings.Contains(callee.Name, ".") && f.Resolve(callee) == nil {
		params = d.additions().params[Ref{Name: callee.Base()}]
	}
	if len(params) == 0 || f.Does(call.Args[i], Skip) > 0 {
		return false
	}
	param := params[min(i, len(params)-1)]
	return param != nil && (IsContext(f.Info.TypeOf(call.Args[i])) || !d.guardsOldCode(param.Name))
}

// IsInertField reports whether a field of new code is new, and guards no old code.
func (d *Diff) IsInertField(f *File, field *types.Var) bool {
	return d.IsNewField(f, field) && !d.guardsOldCode(field.Name())
}

// IsNewField reports whether a field of new code is one that the diff gives to an old struct.
func (d *Diff) IsNewField(f *File, field *types.Var) bool {
	return field != nil && field.Pkg() != nil && f.Package.Program == d.After && d.additions().fields[f.ref(field.Pkg().Path(), "."+field.Name())]
}

// guardsOldCode reports whether a parameter or field can keep old code from
// running. It goes by name, as a value mostly keeps its name when it is passed on.
func (d *Diff) guardsOldCode(name string) bool {
	added := d.additions()
	if _, known := added.guards[name]; !known {
		added.guards[name] = false // while it is being worked out
		added.guards[name] = slices.ContainsFunc(added.changed, func(a *Decl) bool { return d.guardsIn(a, name) })
	}
	return added.guards[name]
}

func (d *Diff) guardsIn(a *Decl, name string) bool {
	named := func(e ast.Expr) bool {
		id, ok := e.(*ast.Ident)
		return ok && id.Name == name && a.Info.Uses[id] != nil
	}
	if !astutil.Has(a.Node, named) {
		return false
	}
	// What a call makes of the value is that call's business.
	opaque := func(n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		return ok && !a.IsPure(call) && a.Resolve(a.Callee(call)) == nil || astutil.IsFuncLit(n)
	}
	carries := func(e ast.Expr) bool {
		return e != nil && !a.IsError(e) && astutil.HasOutside(e, opaque, named)
	}
	return astutil.Has(a.Node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.IfStmt:
			return carries(n.Cond) && (d.isOld(a, n.Cond) || d.diverts(a, n.Body) || n.Else != nil && d.diverts(a, n.Else))
		case *ast.SwitchStmt:
			return (carries(n.Tag) || n.Tag == nil && carries(caseConditions(n))) && d.diverts(a, n.Body)
		case *ast.ForStmt:
			return carries(n.Cond) && d.diverts(a, n.Body)
		case *ast.RangeStmt:
			return carries(n.X) && d.diverts(a, n.Body)
		case *ast.BinaryExpr: // p.Safe || valid(p), or n > limit for n > 10
			return (n.Op == token.LAND || n.Op == token.LOR) && carries(n) && (d.isOld(a, n.X) || d.isOld(a, n.Y))
		case *ast.KeyValueExpr:
			return carries(n.Value) && d.passesOn(a, n.Key)
		case *ast.AssignStmt:
			return len(n.Lhs) == len(n.Rhs) && slices.ContainsFunc(n.Rhs, carries) && slices.ContainsFunc(n.Lhs, func(e ast.Expr) bool { return d.passesOn(a, e) })
		case *ast.CallExpr:
			return d.guardsInCallee(a, n, carries)
		}
		return false
	})
}

func caseConditions(s *ast.SwitchStmt) ast.Expr {
	all := new(ast.CompositeLit)
	for _, clause := range s.Body.List {
		all.Elts = append(all.Elts, clause.(*ast.CaseClause).List...)
	}
	return all
}

// passesOn reports whether a value guards old code once it is stored in target.
func (d *Diff) passesOn(a *Decl, target ast.Expr) bool {
	if field := a.Field(target); field != nil {
		// Code that the diff leaves alone may go by an old switch.
		isNew := d.additions().fields[a.ref(field.Pkg().Path(), "."+field.Name())]
		return !isNew && isBool(field.Type()) || d.guardsOldCode(field.Name())
	}
	local := a.Local(target)
	return local != nil && astutil.Is[*types.Basic](local.Type().Underlying()) && d.guardsOldCode(local.Name())
}

func (d *Diff) guardsInCallee(a *Decl, call *ast.CallExpr, carries func(ast.Expr) bool) bool {
	if !slices.ContainsFunc(call.Args, carries) {
		return false
	}
	callee := a.Resolve(a.Callee(call))
	if callee == nil || callee.Func == nil {
		return false
	}
	for i, param := range Params(callee.Func.Type) {
		if param == nil || i >= len(call.Args) || !carries(call.Args[i]) {
			continue
		}
		if slices.Contains(d.additions().changed, callee) && d.guardsOldCode(param.Name) {
			return true
		}
		if !slices.Contains(d.additions().changed, callee) && isBool(callee.Info.TypeOf(param)) {
			return true
		}
	}
	return false
}

// diverts reports whether a branch holds old code, leaves without it other than
// to fail, or clears an error.
func (d *Diff) diverts(a *Decl, branch ast.Node) bool {
	return astutil.HasOutside(branch, astutil.IsFuncLit, func(s ast.Stmt) bool {
		switch s := s.(type) {
		case *ast.BlockStmt:
			return false
		case *ast.BranchStmt:
			return true
		case *ast.ReturnStmt:
			last := astpart.Last(s.Results)
			return last == nil || !a.IsError(last) || astutil.Is[*ast.CallExpr](last) && a.Own(a.Callee(last.(*ast.CallExpr)))
		case *ast.AssignStmt:
			if s.Tok == token.ASSIGN && a.IsError(s.Lhs[0]) && astpart.IsIdent(s.Rhs[0], "nil") {
				return true
			}
		}
		return d.isOld(a, s)
	})
}

// isOld reports whether a statement or a condition of new code was in the code
// that the diff changes. Constants and variables may have changed places in it.
func (d *Diff) isOld(a *Decl, n ast.Node) bool {
	added := d.additions()
	if added.old == nil {
		added.old = make(map[string]bool)
		for _, pair := range d.Pairs {
			if b := pair.Before; b != nil && !b.IsTest() && d.Changed(pair) {
				for inner := range ast.Preorder(b.Node) {
					added.old[d.outline(b, inner)] = true
				}
			}
		}
		delete(added.old, "")
	}
	return added.old[d.outline(a, n)]
}

// outline returns the form of a simple statement or a condition, and "" for other nodes.
// An ordering has the form of its left side, so that it survives a new limit.
func (d *Diff) outline(in *Decl, n ast.Node) string {
	switch n := n.(type) {
	case *ast.ParenExpr:
		return d.outline(in, n.X)
	case *ast.BinaryExpr:
		if IsOrdering(n.Op) {
			return n.Op.String() + types.ExprString(n.X)
		}
		return types.ExprString(n)
	case *ast.UnaryExpr, *ast.CallExpr:
		return types.ExprString(n.(ast.Expr))
	case *ast.ExprStmt, *ast.AssignStmt, *ast.IncDecStmt, *ast.SendStmt, *ast.DeferStmt, *ast.GoStmt:
		return d.Key(in.File, n)
	case *ast.IfStmt:
		return "if " + d.outline(in, n.Cond)
	}
	return ""
}

func isBool(t types.Type) bool { return t != nil && t.Underlying() == types.Typ[types.Bool] }

// IsContext reports whether t, which may be nil, is context.Context.
func IsContext(t types.Type) bool { return t != nil && t.String() == "context.Context" }

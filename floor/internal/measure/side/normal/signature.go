package normal

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// A helper or a fake may change its signature, and still do for its old callers what it did.

// results returns the types of a helper's results, unless they have names.
func (v *version) results() (all []string) {
	if v.Func == nil || v.Func.Body == nil || v.Func.Type.Results == nil {
		return nil
	}
	for _, field := range v.Func.Type.Results.List {
		if len(field.Names) > 0 {
			return nil
		}
		all = append(all, types.ExprString(field.Type))
	}
	return all
}

// spellReturns has each bare return name the results that it gives.
func (v *version) spellReturns() {
	spell := func(signature *ast.FuncType, body *ast.BlockStmt) {
		if signature.Results == nil || body == nil {
			return
		}
		names := program.Params(&ast.FuncType{Params: signature.Results})
		if slices.ContainsFunc(names, func(name *ast.Ident) bool { return name == nil || v.Local(name) == nil }) {
			return
		}
		for ret := range astutil.FindOutside[*ast.ReturnStmt](body, astutil.IsFuncLit) {
			if len(ret.Results) == 0 {
				for _, name := range names {
					ret.Results = append(ret.Results, v.ident(v.Local(name), ret, v.Info.Uses))
				}
			}
		}
	}
	if v.Func != nil {
		spell(v.Func.Type, v.Func.Body)
	}
	for closure := range astutil.Find[*ast.FuncLit](v.Node) {
		spell(closure.Type, closure.Body)
	}
}

// dropResults leaves out the results that the other version of a helper lacks. Its callers have all
// changed, so what they made of those shows there. An error that the new version lacks becomes an assertion:
//
//	return s, err   =>   if err != nil { panic(err) }; return s
func (v *version) dropResults(own, other []string, isOld bool) {
	var dropped []bool
	for _, result := range own {
		isKept := len(other) > 0 && other[0] == result
		if dropped = append(dropped, !isKept); isKept {
			other = other[1:]
		} else if result == "error" && !isOld {
			return
		}
	}
	if len(other) > 0 { // it keeps them all, and only names them as the other must
		dropped = make([]bool, len(own))
	}
	if !slices.Contains(dropped, true) && (len(other) == 0 || len(own) < 2) {
		return
	}
	returns := slices.Collect(astutil.FindOutside[*ast.ReturnStmt](v.Func.Body, astutil.IsFuncLit))
	last := astpart.Last(v.Statements())
	v.eachStatement(func(s ast.Stmt) (list []ast.Stmt) {
		ret, ok := s.(*ast.ReturnStmt)
		if !ok || !slices.Contains(returns, ret) {
			return []ast.Stmt{s}
		}
		list, values := v.nameResults(ret)
		if len(values) != len(own) {
			return []ast.Stmt{s}
		}
		ret.Results = nil
		for i, value := range values {
			switch {
			case !dropped[i]:
				ret.Results = append(ret.Results, value)
			case own[i] == "error" && s != last && !astpart.IsIdent(value, "nil") && len(list) == 0:
				return []ast.Stmt{v.abort(value, s)}
			case own[i] == "error" && !astpart.IsIdent(value, "nil"):
				list = append(list, v.assertNil(value, s))
			case !v.Computes(value):
				list = append(list, v.discard(value, s))
			}
		}
		if len(ret.Results) == 0 && s == last {
			return list
		}
		return append(list, ret)
	})
	v.Settle()
}

// nameResults returns what a statement returns. If that is what one step gives, new locals hold it.
func (v *version) nameResults(ret *ast.ReturnStmt) (before []ast.Stmt, values []ast.Expr) {
	if len(ret.Results) != 1 || v.Computes(ret.Results[0]) {
		return nil, ret.Results
	}
	given := []types.Type{v.Info.TypeOf(ret.Results[0])}
	if tuple, ok := given[0].(*types.Tuple); ok {
		given = nil
		for result := range tuple.Variables() {
			given = append(given, result.Type())
		}
	}
	step := v.define(nil, ret.Results[0], ret)
	step.Lhs = nil
	for _, t := range given {
		local := v.NewLocal(Result, t)
		step.Lhs, values = append(step.Lhs, v.ident(local, ret, v.Info.Defs)), append(values, v.ident(local, ret, v.Info.Uses))
	}
	return []ast.Stmt{step}, values
}

// abort returns "panic(err)", to stand for from.
func (v *version) abort(err ast.Expr, from ast.Node) ast.Stmt {
	call := &ast.CallExpr{Fun: v.ident(types.Universe.Lookup("panic"), from, v.Info.Uses), Args: []ast.Expr{err}, Rparen: from.Pos()}
	v.Made(call, from)
	return v.discard(call, from)
}

// assertNil returns "if err != nil { panic(err) }", to stand for from.
func (v *version) assertNil(err ast.Expr, from ast.Node) ast.Stmt {
	cond := &ast.BinaryExpr{X: v.Copy(err).(ast.Expr), Op: token.NEQ, Y: v.ident(types.Universe.Lookup("nil"), from, v.Info.Uses)}
	guard := &ast.IfStmt{If: from.Pos(), Cond: cond, Body: &ast.BlockStmt{Lbrace: from.Pos(), List: []ast.Stmt{v.abort(err, from)}, Rbrace: from.Pos()}}
	for _, made := range []ast.Node{cond, guard, guard.Body} {
		v.Made(made, from)
	}
	return guard
}

// forOldCallers writes a helper as it runs for its old callers, which all pass the same for its new parameters, or nothing:
//
//	for _, opt := range opts { opt(c) }; return c   =>   return c
func (v *version) forOldCallers() {
	settled := v.diff.SettledParameters(v.Ref())
	if v.Func == nil || v.Func.Body == nil || len(settled) == 0 {
		return
	}
	isSettled := func(local types.Object) bool {
		if local == nil || local.Pos() >= v.Func.Body.Pos() || !v.IsFixed(local) {
			return false
		}
		_, ok := settled[local.Name()]
		return ok
	}
	for call := range astutil.Find[*ast.CallExpr](v.Func.Body) { // New(store, opts...)
		if call.Ellipsis.IsValid() && isSettled(v.Local(astpart.Last(call.Args))) && v.Callee(call).Path != "" {
			call.Args, call.Ellipsis = call.Args[:len(call.Args)-1], token.NoPos
		}
	}
	replace(v.Func.Body, nil, func(e ast.Expr) ast.Expr {
		local := v.Local(e)
		if !isSettled(local) {
			return nil
		} else if value := settled[local.Name()]; value != nil {
			return v.spell(value.ExactString(), local.Type(), e)
		}
		return v.zero(local.Type(), e)
	})
	v.Settle()
	v.fold()
}

// spreadParameters gives a fake or a helper back the parameters that have become the fields of a struct:
//
//	func (f *fake) Charge(b Bill) { f.paid += b.Cents }   =>   func (f *fake) Charge(b Bill, cents) { f.paid += cents }
func (v *version) spreadParameters() {
	for _, moved := range v.diff.GatheredParameters(v.Ref()) {
		if v.Func == nil || v.Func.Body == nil {
			return
		}
		params := program.Params(v.Func.Type)
		if holder := params[moved.Index]; holder != nil && v.IsFixed(v.Local(holder)) {
			param := &ast.Field{Names: []*ast.Ident{v.fieldAsLocal(v.Local(holder), moved.Field, moved.Name, holder)}, Type: v.ident(types.Universe.Lookup("any"), holder, v.Info.Uses)}
			v.Made(param, holder)
			v.Func.Type.Params.List = append(v.Func.Type.Params.List, param)
		}
	}
}

// spreadResults gives a call back the results that have become the fields of a struct, if only its fields are used:
//
//	parts, err := Cut(s); use(parts.Head)   =>   head, _, err := Cut(s); use(head)
func (v *version) spreadResults() {
	for _, s := range astutil.Filter(v.Node, func(s *ast.AssignStmt) bool { return s.Tok == token.DEFINE && program.CallOf(s.Rhs[0]) != nil }) {
		fields, whole := v.diff.GatheredResults(v.File, program.CallOf(s.Rhs[0])), v.Local(s.Lhs[0])
		if fields == nil || whole == nil || !v.IsFixed(whole) {
			continue
		}
		parts := astutil.Filter(v.Node, func(e *ast.SelectorExpr) bool { return v.Local(e.X) == whole && v.Field(e) != nil })
		messages, nodes := v.MessagesIn(v.Node), program.Nodes(parts)
		isPartOrMessage := func(n ast.Node) bool { return messages[n] || slices.Contains(nodes, n) }
		if astutil.HasOutside(v.Node, isPartOrMessage, func(id *ast.Ident) bool { return v.Info.Uses[id] == whole }) {
			continue
		}
		var old, gained []ast.Expr
		for _, field := range fields {
			old = append(old, v.fieldAsLocal(whole, field, field.Name(), s))
		}
		for _, part := range parts {
			if astutil.Has(v.Node, func(e ast.Expr) bool { return e == part }) { // no old result was there for it
				gained = append(gained, v.fieldAsLocal(whole, v.Field(part), part.Sel.Name, s))
			}
		}
		s.Lhs = slices.Concat(old, s.Lhs[1:], gained)
		v.Forget()
	}
}

// fieldAsLocal puts a new local for a field of another, and returns the identifier that is to declare it.
func (v *version) fieldAsLocal(whole types.Object, field *types.Var, name string, from ast.Node) *ast.Ident {
	local := v.NewLocal(name, field.Type())
	replace(v.Node, nil, func(e ast.Expr) ast.Expr {
		if part, ok := e.(*ast.SelectorExpr); ok && v.Local(part.X) == whole && part.Sel.Name == field.Name() {
			return v.ident(local, e, v.Info.Uses)
		}
		return nil
	})
	return v.ident(local, from, v.Info.Defs)
}

// dropRelayed takes from a fake's method the new parameters that it only hands to the function which answers for it:
//
//	func (f *fake) Get(ctx, id) T { return f.get(ctx, id) }   =>   ... { return f.get(id) }
func (v *version) dropRelayed() {
	added := v.diff.NewParameters(v.Ref())
	if v.Receiver() == "" || len(added) == 0 {
		return
	}
	for call := range astutil.Find[*ast.CallExpr](v.Node) {
		if v.Field(v.definition(call.Fun)) != nil {
			call.Args = slices.DeleteFunc(call.Args, func(arg ast.Expr) bool {
				return v.Local(arg) != nil && v.Local(arg).Pos() < v.Func.Body.Pos() && slices.Contains(added, v.Local(arg).Name())
			})
		}
	}
}

// dropNilErrors takes from closures an error that they have come to give, if it is always nil:
//
//	func(c *Conn) (*Conn, error) { return c, nil }   =>   func(c *Conn) *Conn { return c }
func (v *version) dropNilErrors(old *program.Decl) {
	for closure := range astutil.Find[*ast.FuncLit](v.Node) {
		results := closure.Type.Results
		if !givesError(v.Decl, closure) || len(results.List[0].Names) > 0 ||
			!astutil.Has(old.Node, func(was *ast.FuncLit) bool { return was.Type.Results.NumFields() == results.NumFields()-1 }) ||
			astutil.Has(old.Node, func(was *ast.FuncLit) bool {
				return was.Type.Results.NumFields() == results.NumFields() && givesError(old, was)
			}) {
			continue
		}
		returns := slices.Collect(astutil.FindOutside[*ast.ReturnStmt](closure.Body, astutil.IsFuncLit))
		if slices.ContainsFunc(returns, func(ret *ast.ReturnStmt) bool { return !astpart.IsIdent(astpart.Last(ret.Results), "nil") }) {
			continue
		}
		for _, ret := range returns {
			ret.Results = ret.Results[:len(ret.Results)-1]
		}
		if results.List = results.List[:len(results.List)-1]; len(results.List) > 0 {
			continue
		}
		if closure.Type.Results = nil; astutil.Is[*ast.ReturnStmt](astpart.Last(closure.Body.List)) {
			closure.Body.List = closure.Body.List[:len(closure.Body.List)-1]
		}
	}
}

func givesError(d *program.Decl, closure *ast.FuncLit) bool {
	return closure.Type.Results.NumFields() > 0 && d.IsError(astpart.Last(closure.Type.Results.List).Type)
}

package normal

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// Newer versions of Go say in one statement what took several. These rewrites give the
// two ways one form.

// joinGoroutines writes the old way to start a goroutine of a WaitGroup as the new:
//
//	wg.Add(1); go func() { defer wg.Done(); body }()   =>   wg.Go(func() { body })
func (v *version) joinGoroutines(list []ast.Stmt) []ast.Stmt {
	for i := 0; i+1 < len(list); i++ {
		add := program.CallOf(list[i])
		start, ok := list[i+1].(*ast.GoStmt)
		if !ok || add == nil || v.Callee(add).String() != "sync.WaitGroup.Add" || len(add.Args) != 1 || v.Text(add.Args[0]) != "1" {
			continue
		}
		closure, ok := start.Call.Fun.(*ast.FuncLit)
		method, isMethod := add.Fun.(*ast.SelectorExpr)
		if !ok || !isMethod || len(start.Call.Args) > 0 {
			continue
		}
		isDone := func(s ast.Stmt) bool {
			call := program.CallOf(s)
			if later, ok := s.(*ast.DeferStmt); ok {
				call = later.Call
			}
			return call != nil && types.ExprString(call.Fun) == types.ExprString(method.X)+".Done"
		}
		body := closure.Body.List
		at := slices.IndexFunc(body, isDone)
		spawn, _, _ := types.LookupFieldOrMethod(v.Info.TypeOf(method.X), true, nil, "Go")
		if spawn == nil || at < 0 || at != 0 && astutil.Is[*ast.DeferStmt](body[at]) || at != len(body)-1 && !astutil.Is[*ast.DeferStmt](body[at]) {
			continue
		}
		closure.Body.List = slices.Concat(body[:at], body[at+1:])
		method.Sel.Name, v.Info.Uses[method.Sel], add.Args[0] = "Go", spawn, closure
		v.Respell(list[i], start)
		list = slices.Concat(list[:i+1], list[i+2:])
	}
	return list
}

// captureArguments has a goroutine see the locals that it was handed, if they keep their values:
//
//	go func(id int) { body }(i)   =>   go func() { body, with i for id }()
func (v *version) captureArguments(s *ast.GoStmt) {
	closure, ok := s.Call.Fun.(*ast.FuncLit)
	if !ok || v.SharesLoopVariables() || len(s.Call.Args) == 0 || s.Call.Ellipsis.IsValid() {
		return
	}
	params := program.Params(closure.Type)
	if !slices.EqualFunc(params, s.Call.Args, func(param *ast.Ident, arg ast.Expr) bool {
		return param != nil && v.Local(param) != nil && v.Local(arg) != nil && v.IsFixed(v.Local(param)) && v.IsFixed(v.Local(arg)) &&
			types.Identical(v.Local(param).Type(), v.Local(arg).Type())
	}) {
		return
	}
	replace(closure.Body, nil, func(e ast.Expr) ast.Expr {
		if i := slices.IndexFunc(params, func(param *ast.Ident) bool { return v.Local(param) == v.Local(e) }); i >= 0 {
			return v.ident(v.Local(s.Call.Args[i]), e, v.Info.Uses)
		}
		return nil
	})
	closure.Type.Params.List, s.Call.Args = nil, nil
}

var searches = []string{"slices.Contains", "slices.ContainsFunc"}

// spellSearch writes a search of a slice as the loop that it stands for:
//
//	found := slices.Contains(s, x)   =>   found := false; for _, e := range s { if e == x { found = true; break } }
//	if slices.Contains(s, x) { f() }   =>   for _, e := range s { if e == x { f(); break } }
//	return slices.Contains(s, x)     =>   for _, e := range s { if e == x { return true } }; return false
func (v *version) spellSearch(s ast.Stmt) []ast.Stmt {
	if guard, ok := s.(*ast.IfStmt); ok && astutil.Is[*ast.UnaryExpr](guard.Cond) { // if !slices.Contains(s, x) {...}
		isSearch := func(call *ast.CallExpr) bool {
			return call == guard.Cond.(*ast.UnaryExpr).X && slices.Contains(searches, v.Callee(call).String())
		}
		if found := hoist(v, s, isSearch); found != nil {
			return append(v.spellSearch(found[0]), s)
		}
	}
	outputs, value := Outputs(v.File, s)
	if body, other := arms(s); body != nil && len(other.List) == 0 && !astutil.Contains[*ast.BranchStmt](body) {
		value = s.(*ast.IfStmt).Cond
	} else if len(outputs) != 1 || v.Local(outputs[0]) == nil {
		value = program.Returned(s)
	}
	call, ok := value.(*ast.CallExpr)
	if !ok || len(call.Args) != 2 || !slices.Contains(searches, v.Callee(call).String()) {
		return []ast.Stmt{s}
	}
	var element *ast.Ident
	var cond ast.Expr
	if closure, ok := call.Args[1].(*ast.FuncLit); ok && len(closure.Body.List) == 1 && closure.Type.Params.NumFields() == 1 {
		element, cond = program.Params(closure.Type)[0], program.Returned(closure.Body.List[0])
	} else if v.Callee(call).Name == "Contains" {
		local := v.NewLocal("element", v.Info.TypeOf(call.Args[1]))
		element, cond = v.ident(local, s, v.Info.Defs), &ast.BinaryExpr{X: v.ident(local, s, v.Info.Uses), Op: token.EQL, Y: call.Args[1]}
		v.Made(cond, call)
	}
	if cond == nil {
		return []ast.Stmt{s}
	}
	yes := v.ident(types.Universe.Lookup("true"), s, v.Info.Uses)
	v.Info.Types[yes] = types.TypeAndValue{Type: types.Typ[types.Bool], Value: constant.MakeBool(true)}
	found := v.block(nil, s)
	guard := &ast.IfStmt{If: s.Pos(), Cond: cond, Body: found, Else: v.block(nil, s)}
	loop := &ast.RangeStmt{For: s.Pos(), Key: v.blank(s), Value: element, Tok: token.DEFINE, X: call.Args[0], Body: v.block([]ast.Stmt{guard}, s)}
	no, list := v.zero(types.Typ[types.Bool], s), []ast.Stmt{s, loop}
	switch s := s.(type) {
	case *ast.AssignStmt:
		set := v.define(v.ident(v.Local(outputs[0]), s, v.Info.Uses), yes, s)
		set.Tok, s.Rhs[0] = token.ASSIGN, no
		found.List = []ast.Stmt{set, &ast.BranchStmt{TokPos: s.Pos(), Tok: token.BREAK}}
	case *ast.IfStmt:
		found.List, list = append(s.Body.List, &ast.BranchStmt{TokPos: s.Pos(), Tok: token.BREAK}), list[1:]
		if astutil.Is[*ast.ReturnStmt](astpart.Last(s.Body.List)) {
			found.List = s.Body.List
		}
	case *ast.ReturnStmt:
		found.List = []ast.Stmt{&ast.ReturnStmt{Return: s.Pos(), Results: []ast.Expr{yes}}}
		s.Results[0], list = no, []ast.Stmt{loop, s}
	}
	for _, n := range []ast.Node{astpart.Last(found.List), guard, loop} {
		v.Made(n, s)
	}
	return list
}

// startClosure has a goroutine start with a closure, if that gives the call the same operands:
//
//	go s.Serve(l)   =>   go func() { s.Serve(l) }()
func (v *version) startClosure(s *ast.GoStmt) {
	isAddress := func(n ast.Node) bool {
		address, ok := n.(*ast.UnaryExpr)
		return ok && address.Op == token.AND && v.Local(address.X) != nil
	}
	if astutil.Contains[*ast.FuncLit](s) || astutil.HasOutside(s, isAddress, v.mayChange) {
		return
	}
	step, signature := &ast.ExprStmt{X: s.Call}, &ast.FuncType{Func: s.Pos(), Params: new(ast.FieldList)}
	closure := &ast.FuncLit{Type: signature, Body: v.block([]ast.Stmt{step}, s)}
	v.Info.Types[closure] = types.TypeAndValue{Type: new(types.Signature)}
	s.Call = &ast.CallExpr{Fun: closure}
	v.Respell(step, s)
	for _, n := range []ast.Node{signature.Params, signature, closure, s.Call} {
		v.Made(n, s)
	}
}

// copyLoop returns the loop that a copy of a map stands for, or nil:
//
//	maps.Copy(to, from)   =>   for k, v := range from { to[k] = v }
func (v *version) copyLoop(s *ast.ExprStmt) ast.Stmt {
	call := program.CallOf(s)
	if call == nil || v.Callee(call).String() != "maps.Copy" || len(call.Args) != 2 {
		return nil
	}
	table, ok := v.Underlying(call.Args[1]).(*types.Map)
	if !ok {
		return nil
	}
	key, value := v.NewLocal("k", table.Key()), v.NewLocal("v", table.Elem())
	entry := &ast.IndexExpr{X: call.Args[0], Index: v.ident(key, s, v.Info.Uses)}
	v.Made(entry, s)
	set := v.define(entry, v.ident(value, s, v.Info.Uses), s)
	set.Tok = token.ASSIGN
	loop := &ast.RangeStmt{For: s.Pos(), Key: v.ident(key, s, v.Info.Defs), Value: v.ident(value, s, v.Info.Defs), Tok: token.DEFINE, X: call.Args[1], Body: v.block([]ast.Stmt{set}, s)}
	v.Respell(loop, s)
	return loop
}

// overSlice writes a range over pieces of a text as if they were a slice:
//
//	for s := range strings.SplitSeq(text, sep)   =>   for _, s := range strings.Split(text, sep)
func (v *version) overSlice(loop *ast.RangeStmt) {
	if loop.Key == nil || loop.Value != nil || !v.DependsOn(loop.X, func(e ast.Expr) bool {
		call, ok := e.(*ast.CallExpr)
		return ok && v.Callee(call).String() != v.Idiom(call) && astutil.Is[*types.Signature](v.Underlying(call))
	}) {
		return
	}
	blank := &ast.Ident{NamePos: loop.Pos(), Name: "_"}
	v.Made(blank, loop.Key)
	loop.Key, loop.Value = blank, loop.Key
}

// assertErrorTypes writes the ways to look for an error of some type as the oldest one:
//
//	target, ok := errors.AsType[T](err)            =>   target, ok := err.(T)
//	var target T; ok := errors.As(err, &target)    =>   target, ok := err.(T)
func (v *version) assertErrorTypes(list []ast.Stmt) []ast.Stmt {
	for i := 0; i < len(list); i++ {
		s, ok := list[i].(*ast.AssignStmt)
		if !ok || program.CallOf(s.Rhs[0]) == nil {
			continue
		}
		call := program.CallOf(s.Rhs[0])
		var wanted ast.Expr
		switch name := v.Callee(call).String(); {
		case name == "errors.AsType" && len(call.Args) == 1 && astutil.Is[*ast.IndexExpr](call.Fun):
			wanted = call.Fun.(*ast.IndexExpr).Index
		case name == "errors.As" && len(call.Args) == 2 && s.Tok == token.DEFINE:
			at, target, typ := v.unusedTarget(list[:i], call.Args[1])
			if target == nil {
				continue
			}
			wanted, s.Lhs = typ, []ast.Expr{target, s.Lhs[0]}
			list, i = slices.Concat(list[:at], list[at+1:]), i-1
		default:
			continue
		}
		s.Rhs[0] = &ast.TypeAssertExpr{X: call.Args[0], Lparen: call.Lparen, Type: wanted, Rparen: call.Rparen}
		v.Made(s.Rhs[0], call)
	}
	return list
}

// unusedTarget returns the index of "var target T" or "target := &E{}" in a list, with its name and
// type, given &target. The rest of the list must not use it.
func (v *version) unusedTarget(list []ast.Stmt, pointer ast.Expr) (at int, name, typ ast.Expr) {
	address, ok := pointer.(*ast.UnaryExpr)
	if !ok {
		return 0, nil, nil
	}
	target := v.Local(address.X)
	for i, s := range slices.Backward(list) {
		if v.Uses(s, target) {
			break
		}
		for spec := range astutil.FindOutside[*ast.ValueSpec](s, astutil.IsFuncLit) {
			if astutil.Is[*ast.DeclStmt](s) && len(spec.Names) == 1 && v.Local(spec.Names[0]) == target && len(spec.Values) == 0 {
				return i, spec.Names[0], spec.Type
			}
		}
		outputs, value := Outputs(v.File, s)
		if fresh, ok := value.(*ast.UnaryExpr); ok && len(outputs) == 1 && v.Local(outputs[0]) == target && astutil.Is[*ast.CompositeLit](fresh.X) {
			star := &ast.StarExpr{Star: fresh.Pos(), X: fresh.X.(*ast.CompositeLit).Type}
			v.Made(star, fresh)
			pointerType := v.Info.Types[star.X]
			pointerType.Type = v.Info.TypeOf(fresh)
			v.Info.Types[star] = pointerType
			return i, outputs[0], star
		}
	}
	return 0, nil, nil
}

// dropCancels writes a context that lasts as long as its function as the one that it is made of:
//
//	ctx, cancel := context.WithCancel(parent); defer cancel()   =>   ctx := parent
func (v *version) dropCancels(list []ast.Stmt) []ast.Stmt {
	for i := 0; i+1 < len(list); i++ {
		outputs, value := Outputs(v.File, list[i])
		call, isCall := value.(*ast.CallExpr)
		later, defers := list[i+1].(*ast.DeferStmt)
		if !isCall || !defers || len(outputs) != 2 || len(call.Args) != 1 || v.Callee(call).String() != "context.WithCancel" {
			continue
		}
		if cancel := v.Local(outputs[1]); cancel != nil && v.Local(later.Call.Fun) == cancel && len(v.uses(list[i+2:], cancel)) == 0 {
			s := list[i].(*ast.AssignStmt)
			s.Lhs, s.Rhs = outputs[:1], call.Args
			list = slices.Concat(list[:i+1], list[i+2:])
		}
	}
	return list
}

// returnConditions writes a choice between true and false as its condition:
//
//	if c { return true }; return false   =>   return c
func (v *version) returnConditions(list []ast.Stmt) []ast.Stmt {
	if len(list) < 2 {
		return list
	}
	branch, ok := list[len(list)-2].(*ast.IfStmt)
	last := astpart.Last(list)
	if !ok || branch.Init != nil || branch.Else != nil || len(branch.Body.List) != 1 ||
		!astpart.IsIdent(program.Returned(branch.Body.List[0]), "true") || !astpart.IsIdent(program.Returned(last), "false") {
		return list
	}
	last.(*ast.ReturnStmt).Results[0] = branch.Cond
	v.Respell(last, branch)
	return append(list[:len(list)-2], last)
}

// asBound returns the call of min or max that a guard stands for, or nil:
//
//	if x > b { x = b }   =>   x = min(x, b)
func (v *version) asBound(guard *ast.IfStmt) ast.Stmt {
	cond, ok := guard.Cond.(*ast.BinaryExpr)
	if !ok || !program.IsOrdering(cond.Op) || guard.Init != nil || guard.Else != nil || len(guard.Body.List) != 1 {
		return nil
	}
	targets, bound := Outputs(v.File, guard.Body.List[0])
	if len(targets) != 1 || v.Local(targets[0]) == nil || !v.Computes(bound) {
		return nil
	}
	x, other, isAbove := cond.X, cond.Y, cond.Op == token.GTR || cond.Op == token.GEQ
	if v.Local(x) != v.Local(targets[0]) {
		x, other, isAbove = other, x, !isAbove
	}
	if v.Local(x) != v.Local(targets[0]) || types.ExprString(other) != types.ExprString(bound) {
		return nil
	}
	builtin := types.Universe.Lookup(map[bool]string{true: "min", false: "max"}[isAbove])
	call := &ast.CallExpr{Fun: v.ident(builtin, guard, v.Info.Uses), Args: []ast.Expr{x, bound}, Rparen: guard.Pos()}
	v.Info.Types[call] = types.TypeAndValue{Type: v.Local(x).Type()}
	v.Made(call, guard)
	set := guard.Body.List[0].(*ast.AssignStmt)
	set.Rhs[0] = call
	v.Respell(set, guard)
	return set
}

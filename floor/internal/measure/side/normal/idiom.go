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

// startDirectly takes away a closure that only drops the results of a call:
//
//	go func() { _ = s.Serve(l) }()   =>   go s.Serve(l)
func (v *version) startDirectly(s *ast.GoStmt) {
	closure, ok := s.Call.Fun.(*ast.FuncLit)
	if !ok || len(s.Call.Args) > 0 || len(closure.Body.List) != 1 {
		return
	}
	outputs, value := Outputs(v.File, closure.Body.List[0])
	call, ok := value.(*ast.CallExpr)
	if ok && len(outputs) > 0 && !slices.ContainsFunc(outputs, func(e ast.Expr) bool { return !program.IsBlank(e) }) &&
		!astutil.Has(call, func(id *ast.Ident) bool { return v.Local(id) != nil && !v.IsFixed(v.Local(id)) }) {
		s.Call = call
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
			at, spec := v.unusedTarget(list[:i], call.Args[1])
			if spec == nil {
				continue
			}
			wanted, s.Lhs = spec.Type, []ast.Expr{spec.Names[0], s.Lhs[0]}
			list, i = slices.Concat(list[:at], list[at+1:]), i-1
		default:
			continue
		}
		s.Rhs[0] = &ast.TypeAssertExpr{X: call.Args[0], Lparen: call.Lparen, Type: wanted, Rparen: call.Rparen}
		v.Made(s.Rhs[0], call)
	}
	return list
}

// unusedTarget returns the "var target T" in a list, and its index, given &target. The rest of
// the list must not use it.
func (v *version) unusedTarget(list []ast.Stmt, pointer ast.Expr) (int, *ast.ValueSpec) {
	address, ok := pointer.(*ast.UnaryExpr)
	if !ok {
		return 0, nil
	}
	target := v.Local(address.X)
	for i, s := range slices.Backward(list) {
		if v.Uses(s, target) {
			break
		}
		for spec := range astutil.FindOutside[*ast.ValueSpec](s, astutil.IsFuncLit) {
			if astutil.Is[*ast.DeclStmt](s) && len(spec.Names) == 1 && v.Local(spec.Names[0]) == target && len(spec.Values) == 0 {
				return i, spec
			}
		}
	}
	return 0, nil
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

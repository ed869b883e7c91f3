package normal

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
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

// splitAsType writes the generic way to look for an error as the older one:
//
//	target, ok := errors.AsType[T](err)   =>   var target T; ok := errors.As(err, &target)
func (v *version) splitAsType(s *ast.AssignStmt) []ast.Stmt {
	call := program.CallOf(s.Rhs[0])
	if call == nil || len(s.Lhs) != 2 || len(call.Args) != 1 || v.Callee(call).String() != "errors.AsType" {
		return nil
	}
	instance, ok := call.Fun.(*ast.IndexExpr)
	target, isName := s.Lhs[0].(*ast.Ident)
	if !ok || !isName || !astutil.Is[*ast.SelectorExpr](instance.X) || !v.declares(target) && !program.IsBlank(target) {
		return nil
	}
	if program.IsBlank(target) {
		target = v.ident(v.NewLocal("target", v.Info.TypeOf(instance.Index)), target, v.Info.Defs)
	}
	spec := &ast.ValueSpec{Names: []*ast.Ident{target}, Type: instance.Index}
	decl := &ast.GenDecl{TokPos: s.Pos(), Tok: token.VAR, Specs: []ast.Spec{spec}}
	declaration := &ast.DeclStmt{Decl: decl}
	address := &ast.UnaryExpr{OpPos: call.Pos(), Op: token.AND, X: v.ident(v.Info.Defs[target], target, v.Info.Uses)}
	for _, n := range []ast.Node{spec, decl, declaration, address} {
		v.Made(n, s)
	}
	instance.X.(*ast.SelectorExpr).Sel.Name = "As"
	call.Fun, call.Args, s.Lhs = instance.X, append(call.Args, address), s.Lhs[1:]
	v.Info.Types[call] = types.TypeAndValue{Type: types.Typ[types.Bool]}
	v.Made(s, s)
	return []ast.Stmt{declaration, s}
}

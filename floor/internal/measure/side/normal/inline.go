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

// maxInlined bounds the statements that helpers add to a check. Helpers that call each other
// multiply, and the time to compare two checks goes with the square of their size.
const maxInlined = 1000

// helperCalls counts the calls of helpers by their forms.
func (v *version) helperCalls() map[string]int {
	counts := make(map[string]int)
	for call := range astutil.Find[*ast.CallExpr](v.Node) {
		if v.inlinable(call) != nil {
			counts[v.callForm(call)]++
		}
	}
	return counts
}

// inlinable returns the helper that a call calls, or the wrapper in the source that the diff deletes or deprecates, or nil.
func (v *version) inlinable(call *ast.CallExpr) *program.Decl {
	if local := v.Local(call.Fun); local != nil {
		return v.asHelper(local)
	} else if (reader{v.File}).helperAssertion(call).t != nil { // it is a claim as it stands
		return nil
	}
	if helper := v.Helper(call); helper != nil || v.Package.Program != v.diff.Before {
		return helper
	}
	if fn := v.diff.Retired(v.File, call); fn != nil && isWrapper(fn) {
		return fn
	}
	return nil
}

// asHelper returns the closure in a local as a function, if the other version has no local of that name. Otherwise it is nil.
func (v *version) asHelper(local types.Object) *program.Decl {
	if v.namesakes[local.Name()] || !v.IsFixed(local) {
		return nil
	}
	closure, ok := astpart.Last(v.Definitions(local)).(*ast.FuncLit)
	if !ok || v.Info.TypeOf(closure) == nil || !types.Identical(v.Info.TypeOf(closure), local.Type()) {
		return nil
	}
	fn := &ast.FuncDecl{Name: ast.NewIdent(local.Name()), Type: closure.Type, Body: closure.Body}
	v.Made(fn, closure)
	v.Made(fn.Name, closure)
	return &program.Decl{File: v.File, Name: local.Name(), Kind: token.FUNC, Ident: fn.Name, Node: fn, Func: fn}
}

// isWrapper reports whether a function works nothing out by itself:
//
//	func CopySet(to, from any) error { return CopyWith(to, from, Options{OnlySet: true}) }
func isWrapper(fn *program.Decl) bool {
	body := fn.Statements()
	return len(body) == 1 && (program.CallOf(body[0]) != nil || program.Returned(body[0]) != nil) && !astutil.Has(body[0], func(e ast.Expr) bool {
		call, isCall := e.(*ast.CallExpr)
		return astutil.Is[*ast.BinaryExpr](e) || astutil.IsFuncLit(e) || isCall && !fn.CallsSubject(call) && !fn.Info.Types[call.Fun].IsType()
	})
}

// callForm leaves out the bodies of closures, which are compared in their turn.
func (v *version) callForm(call *ast.CallExpr) string {
	return v.diff.Form(v.File, call, program.Style{IsTable: func(*ast.CompositeLit) bool { return false }}).Text
}

// inline puts the bodies of helpers for the calls with the chosen forms, and reports
// whether there were any.
func (v *version) inline(chosen func(form string) bool) (changed bool) {
	last, inLiteral := v.lastStatements(), v.callsInLiterals()
	wanted := func(call *ast.CallExpr, isLast bool) *program.Decl {
		helper := v.inlinable(call)
		if helper == nil || v.IsPointerHelper(call.Fun) || helper.ComparesSlices() || !v.canInline(call, helper, isLast) || !chosen(v.callForm(call)) {
			return nil
		}
		// The rows of a table should stay as they are written.
		if inLiteral[call] && v.diff.OnBothSides(helper) {
			return nil
		}
		return helper
	}
	hoisted := false
	v.eachStatement(func(s ast.Stmt) []ast.Stmt {
		nested := func(call *ast.CallExpr) bool { return call != wholeCall(s) && wanted(call, false) != nil }
		before := hoist(v, s, nested)
		hoisted = hoisted || len(before) > 0
		return append(before, s)
	})
	// The calls in the new bodies wait for the next round, which counts them first.
	helpers := make(map[ast.Stmt]*program.Decl)
	for s := range astutil.Find[ast.Stmt](v.Node) {
		if call := wholeCall(s); call != nil {
			helpers[s] = wanted(call, program.Returned(s) != nil || last[s] && v.Info.Types[call].IsVoid())
		}
	}
	v.eachStatement(func(s ast.Stmt) []ast.Stmt {
		if helpers[s] == nil || v.inlined > maxInlined {
			return []ast.Stmt{s}
		}
		changed = true
		v.inlined += len(slices.Collect(astutil.Find[ast.Stmt](helpers[s].Node)))
		return v.expand(s, wholeCall(s), helpers[s])
	})
	if changed = v.inlineValues() || changed || hoisted; changed {
		v.Settle()
		v.flatten()
	}
	return changed
}

// wholeCall returns the call in "f()", "x, y := f()" or "return f()", or nil.
func wholeCall(s ast.Stmt) *ast.CallExpr {
	if result := program.Returned(s); result != nil {
		return program.CallOf(result)
	}
	if assign, ok := s.(*ast.AssignStmt); ok && len(assign.Rhs) == 1 && (assign.Tok == token.DEFINE || assign.Tok == token.ASSIGN) {
		return program.CallOf(assign.Rhs[0])
	}
	return program.CallOf(s)
}

// lastStatements returns those with which a function ends.
func (v *version) lastStatements() map[ast.Stmt]bool {
	last := map[ast.Stmt]bool{astpart.Last(v.Statements()): true}
	for lit := range astutil.Find[*ast.FuncLit](v.Node) {
		last[astpart.Last(lit.Body.List)] = true
	}
	return last
}

func (v *version) callsInLiterals() map[*ast.CallExpr]bool {
	calls := make(map[*ast.CallExpr]bool)
	for lit := range astutil.Find[*ast.CompositeLit](v.Node) {
		for call := range astutil.FindOutside[*ast.CallExpr](lit, astutil.IsFuncLit) {
			calls[call] = true
		}
	}
	return calls
}

// canInline reports whether a helper's statements mean the same in its caller. They
// may return early or defer only if the caller ends with them. One that calls itself would never be gone.
func (v *version) canInline(call *ast.CallExpr, helper *program.Decl, isLast bool) bool {
	fn := helper.Func
	if fn == nil || fn.Body == nil || helper.Ref() == v.Ref() || helper.Names(fn.Body, helper.Ref()) || helper.IsTest() || helper.Err != nil {
		return false
	}
	params := program.Params(fn.Type)
	if len(call.Args) != len(params) && (!isVariadic(fn) || len(call.Args) < len(params)-1) {
		return false
	}
	if method, ok := call.Fun.(*ast.SelectorExpr); fn.Recv != nil && (!ok || !isDirectMethod(v.Info.Selections[method])) {
		return false
	}
	if isLast && (fn.Type.Results.NumFields() == 0 || len(fn.Type.Results.List[0].Names) == 0) {
		return true
	}
	if passGuard(fn) != nil && isStatement(v.Node, call) {
		return true
	}
	if fn.Type.Results.NumFields() > 0 {
		result, ok := astpart.Last(fn.Body.List).(*ast.ReturnStmt)
		if !ok || len(result.Results) == 0 || len(fn.Type.Results.List[0].Names) > 0 {
			return false
		}
	}
	ignored := func(n ast.Node) bool {
		block, ok := n.(*ast.BlockStmt)
		return astutil.IsFuncLit(n) || ok && block != fn.Body && failure(helper.File, block) != nil
	}
	return !astutil.HasOutside(fn.Body, ignored, func(s ast.Stmt) bool {
		return astutil.Is[*ast.DeferStmt](s) || astutil.Is[*ast.ReturnStmt](s) && s != astpart.Last(fn.Body.List)
	})
}

// passGuard returns the guard by which an assertion leaves early, if that is its only way out before its end:
//
//	if ok { return true }; t.Error(); return false
func passGuard(fn *ast.FuncDecl) *ast.IfStmt {
	list := fn.Body.List
	i := slices.IndexFunc(list, func(s ast.Stmt) bool { return astutil.Contains[*ast.ReturnStmt](s) })
	if i < 0 || len(astutil.Filter(fn.Body, func(*ast.ReturnStmt) bool { return true })) != 2 || astutil.Contains[*ast.DeferStmt](fn.Body) {
		return nil
	}
	guard, ok := list[i].(*ast.IfStmt)
	if !ok || guard.Else != nil || guard.Init != nil || len(guard.Body.List) != 1 ||
		!astpart.IsIdent(program.Returned(guard.Body.List[0]), "true") || !astpart.IsIdent(program.Returned(astpart.Last(list)), "false") {
		return nil
	}
	return guard
}

func isStatement(root ast.Node, call *ast.CallExpr) bool {
	return astutil.Has(root, func(s *ast.ExprStmt) bool { return s.X == call })
}

func isDirectMethod(s *types.Selection) bool {
	return s != nil && s.Kind() == types.MethodVal && len(s.Index()) == 1
}

func isVariadic(fn *ast.FuncDecl) bool {
	last := astpart.Last(fn.Type.Params.List)
	return last != nil && astutil.Is[*ast.Ellipsis](last.Type)
}

// expand returns the statements that stand for one that calls a helper:
//
//	x := h(y)   =>   param := y; ...; x := result
func (v *version) expand(s ast.Stmt, call *ast.CallExpr, helper *program.Decl) (list []ast.Stmt) {
	fn := v.Adopt(helper, s, !v.diff.OnBothSides(helper)).(*ast.FuncDecl)
	params, args := program.Params(fn.Type), call.Args
	if isVariadic(fn) && !call.Ellipsis.IsValid() {
		fixed := len(params) - 1
		list := &ast.ArrayType{Lbrack: call.Pos(), Elt: astpart.Last(fn.Type.Params.List).Type.(*ast.Ellipsis).Elt}
		rest := &ast.CompositeLit{Type: list, Lbrace: call.Pos(), Elts: args[fixed:], Rbrace: call.Pos()}
		v.Made(list, call)
		v.Made(rest, call)
		if params[fixed] != nil {
			named := v.Info.Types[list.Elt] // for its mode, which says that it is a type
			named.Type = v.Info.TypeOf(params[fixed])
			v.Info.Types[list], v.Info.Types[rest] = named, types.TypeAndValue{Type: named.Type}
		}
		args = append(args[:fixed:fixed], rest)
	}
	if fn.Recv.NumFields() > 0 && len(fn.Recv.List[0].Names) > 0 {
		params = slices.Concat(fn.Recv.List[0].Names[:1], params)
		args = slices.Concat([]ast.Expr{call.Fun.(*ast.SelectorExpr).X}, args)
	}
	for i, param := range params {
		if param == nil {
			list = append(list, v.discard(args[i], s))
		} else {
			list = append(list, v.define(param, args[i], s))
		}
	}

	if guard := passGuard(fn); guard != nil && astutil.Is[*ast.ExprStmt](s) { // if !ok { t.Error() }
		at, fails := slices.Index(fn.Body.List, ast.Stmt(guard)), v.not(guard.Cond, guard.Cond)
		v.Info.Types[fails] = v.Info.Types[guard.Cond]
		guard.Cond, guard.Body.List = fails, slices.Clone(fn.Body.List[at+1:len(fn.Body.List)-1])
		return append(list, fn.Body.List[:at+1]...)
	}
	list = append(list, fn.Body.List...)
	result, ok := astpart.Last(fn.Body.List).(*ast.ReturnStmt)
	if !ok || program.Returned(s) != nil {
		return list
	}
	list = list[:len(list)-1]
	targets, _ := astpart.Assignment(s)
	for i, value := range result.Results {
		if targets == nil {
			list = append(list, v.discard(value, result))
			continue
		}
		keep := v.define(targets[min(i, len(targets)-1)], value, result)
		keep.Tok = s.(*ast.AssignStmt).Tok
		if len(result.Results) == 1 {
			keep.Lhs = targets
		}
		if !v.IsMade(s) {
			v.Respell(keep, result)
		}
		list = append(list, keep)
	}
	return list
}

func (v *version) discard(value ast.Expr, from ast.Node) ast.Stmt {
	s := &ast.ExprStmt{X: value}
	v.Made(s, from)
	return s
}

// inlineValues puts its value for each variable of the tests that only this side of
// the diff has, and that nothing assigns to. It reports whether there was one.
func (v *version) inlineValues() (found bool) {
	replace(v.Node, nil, func(e ast.Expr) ast.Expr {
		id, ok := e.(*ast.Ident)
		if !ok || !astutil.Is[*types.Var](v.Info.Uses[id]) || v.Local(id) != nil || v.Field(id) != nil {
			return nil
		}
		global := v.Package.Lookup(id.Name)
		if global == nil || !global.Test || global.Value == nil || v.diff.OnBothSides(global) || !isReadOnly(global) {
			return nil
		}
		found = true
		return v.AdoptValue(global)
	})
	return found
}

func isReadOnly(global *program.Decl) bool {
	return global.Computes(global.Value) && !slices.ContainsFunc(global.Readers(), func(user *program.Decl) bool {
		return slices.ContainsFunc(user.Assigned(user.Node), func(target ast.Expr) bool { return user.Names(user.Root(target), global.Ref()) })
	})
}

// spreadVariadics takes apart the lists that stand for a helper's last arguments,
// and reports whether there were any:
//
//	f({x, y}...)                       =>   f(x, y)
//	for _, e := range {x, y} { g(e) }  =>   e := x; g(e); e := y; g(e)
func (v *version) spreadVariadics() (found bool) {
	arguments := func(e ast.Expr) *ast.CompositeLit {
		if lit, ok := e.(*ast.CompositeLit); ok && v.IsMade(lit) && lit.Type != nil && v.IsMade(lit.Type) {
			found = true
			return lit
		}
		return nil
	}
	for call := range astutil.Find[*ast.CallExpr](v.Node) {
		if lit := arguments(astpart.Last(call.Args)); lit != nil && call.Ellipsis.IsValid() {
			call.Args, call.Ellipsis = slices.Concat(call.Args[:len(call.Args)-1], lit.Elts), token.NoPos
		}
	}
	v.eachStatement(func(s ast.Stmt) (list []ast.Stmt) {
		loop, ok := s.(*ast.RangeStmt)
		if !ok || arguments(loop.X) == nil || loop.Value == nil || !program.IsBlank(loop.Key) || astutil.Contains[*ast.BranchStmt](loop) {
			return []ast.Stmt{s}
		}
		for i := range arguments(loop.X).Elts {
			turn := v.Copy(loop).(*ast.RangeStmt)
			list = append(list, v.define(turn.Value, arguments(turn.X).Elts[i], s))
			list = append(list, turn.Body.List...)
		}
		return list
	})
	return found
}

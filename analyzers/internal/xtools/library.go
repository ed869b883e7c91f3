package xtools

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"github.com/fixfloor/fixfloor/floor/astutil"
)

// var n int32; atomic.AddInt32(&n, 1)  =>  var n atomic.Int32; n.Add(1)
func atomicTypes(s *site.Site) {
	declared := site.Around[ast.Node](s)
	s.Require(!site.Is[*ast.Field](declared), site.Law, "fmt, reflection and conversions see the type of a field")
	spec := site.As[*ast.ValueSpec](declared)
	s.Shape(len(spec.Names) == 1 && spec.Values == nil && !spec.Names[0].IsExported())
	v := s.Var(spec.Names[0])
	basic := site.As[*types.Basic](types.Unalias(v.Type())).Name()
	typ := strings.ToUpper(basic[:1]) + basic[1:]
	s.Invariant(spec.Type)
	if v.Kind() == types.PackageVar {
		s.NotUsedElsewhere(v.Name())
	}
	changes := []site.Rewrite{site.Replace(spec.Type, "@atomic.%s", typ)}
	for _, use := range s.Uses(v) {
		addr := site.As[*ast.UnaryExpr](use.Parent().Node())
		call := site.As[*ast.CallExpr](s.Parent(addr))
		verb, ok := strings.CutSuffix(site.NonNil(s.Callee(call)).Name(), typ)
		s.Shape(ok && s.Callee(call).Pkg().Path() == "sync/atomic" && call.Args[0] == addr)
		rest := call.Rparen
		if len(call.Args) > 1 {
			rest = call.Args[1].Pos()
		}
		changes = append(changes, site.Span(call.Pos(), rest, "%s.%s(", v.Name(), verb))
	}
	s.Expect(changes...)
}

// var e T; if errors.As(err, &e) {...}  =>  if e, ok := errors.AsType[T](err); ok {...}
func errorsAsType(s *site.Site) {
	call, stmt := s.Call(site.Around[*ast.CallExpr](s), "errors.As"), site.Around[*ast.IfStmt](s)
	target := site.As[*ast.UnaryExpr](site.At(call.Args, 1)).X
	v := s.Var(target)
	spec := site.As[*ast.ValueSpec](s.Declaration(v))
	decl := site.As[*ast.GenDecl](s.Parent(spec))
	s.Shape(stmt.Init == nil && len(decl.Specs) == 1 && len(spec.Names) == 1 && spec.Values == nil)
	s.Invariant(spec.Type)
	s.Require(!site.Is[*types.Struct](types.Unalias(v.Type())), site.Law, "errors.As also matches types assignable to %s", spec.Type)

	not, success := "", ast.Stmt(stmt.Body)
	if stmt.Cond != call {
		s.Shape(site.As[*ast.UnaryExpr](stmt.Cond).X == call)
		not, success = "!", stmt.Else
	}
	// The target is now a new variable each time, and is zero unless found.
	name := v.Name()
	if uses := s.Uses(v); len(uses) == 1 {
		name = "_"
	} else {
		s.Require(success != nil && len(s.UsesIn(success, v)) == len(uses)-1, site.Private, "%s is used where errors.As has not set it", target)
	}
	for _, n := range s.Between(decl.End(), stmt) {
		s.Require(n != site.Forever && !astutil.Within(stmt, n), site.Private, "%s keeps its value from one test to the next", target)
	}
	chosen := s.Expect(
		site.Delete(decl),
		site.Span(stmt.Cond.Pos(), stmt.Cond.End(), "%s, $ok := @errors.AsType[$T](%s); %s$ok", name, call.Args[0], not))
	s.Spells(chosen["T"], v.Type(), call.Pos())
	s.Declares(chosen.Name("ok"), call.End(), stmt)
}

// reflect.TypeOf(T{})  =>  reflect.TypeFor[T]()
func reflectTypeFor(s *site.Site) {
	call := s.Call(site.Around[*ast.CallExpr](s), "reflect.TypeOf")
	operand := call.Args[0]
	s.Invariant(operand)
	if fresh := s.Builtin(operand, "new"); fresh == nil || !s.Info.Types[fresh.Args[0]].IsType() {
		s.Total(operand)
	}
	t, replaced := s.Info.TypeOf(operand), ast.Expr(call)
	s.Require(!types.IsInterface(t), site.Law, "the dynamic type of %s is not its static type", operand)
	if sel, ok := s.Parent(call).(*ast.SelectorExpr); ok && s.Edits(sel.Sel) { // TypeOf((*T)(nil)).Elem()
		replaced = s.Call(s.Parent(sel), "(reflect.Type).Elem")
		t = site.As[interface{ Elem() types.Type }](t.Underlying()).Elem()
	}
	s.Spells(s.Expect(site.Replace(replaced, "@reflect.TypeFor[$T]()"))["T"], t, call.Pos())
}

// x, ok := v.Interface().(T)  =>  x, ok := reflect.TypeAssert[T](v)
func reflectTypeAssert(s *site.Site) {
	assert := site.Around[*ast.TypeAssertExpr](s)
	value := site.Receiver(s.Call(assert.X, "(reflect.Value).Interface"))
	s.Shape(s.IsExactly(value, "reflect.Value") && site.Is[*types.Tuple](s.Info.TypeOf(assert)))
	s.Expect(site.Replace(assert, "@reflect.TypeAssert[%s](%s)", assert.Type, value))
}

// unsafe.Pointer(uintptr(p) + uintptr(n))  =>  unsafe.Add(p, n)
func unsafeFuncs(s *site.Site) {
	sum := site.Around[*ast.BinaryExpr](s)
	result, address := site.As[*ast.CallExpr](s.Parent(sum)), site.As[*ast.CallExpr](ast.Unparen(sum.X))
	s.Shape(sum.Op == token.ADD && s.Info.Types[result.Fun].IsType() && s.Predeclared(address.Fun, "uintptr"))
	s.Shape(s.HasType(result, "unsafe.Pointer") && s.HasType(address.Args[0], "unsafe.Pointer"))
	if s.Try(site.Replace(result, "@unsafe.Add(%s, %s)", address.Args[0], sum.Y)) {
		return
	}
	// Any integer converts to the same bits whether as uintptr or as int.
	offset := site.As[*ast.CallExpr](ast.Unparen(sum.Y))
	s.Shape(s.Predeclared(offset.Fun, "uintptr") && !s.HasUntypedShift(offset))
	s.Discrete(offset.Args[0])
	s.Expect(site.Replace(result, "@unsafe.Add(%s, %s)", address.Args[0], offset.Args[0]))
}

// wg.Add(1); go func() { defer wg.Done(); ... }()  =>  wg.Go(func() {...})
func waitGroupGo(s *site.Site) {
	stmt := site.Around[*ast.GoStmt](s)
	prev := site.As[*ast.ExprStmt](s.Prev(stmt))
	add := s.Call(prev.X, "(*sync.WaitGroup).Add")
	s.IsInt(add.Args[0], 1)
	group := site.Receiver(add)
	s.Require(s.IsExactly(group, "sync.WaitGroup", "*sync.WaitGroup"), site.Law, "%s is not a sync.WaitGroup itself, and may have its own Go method", group)

	fn := site.As[*ast.FuncLit](stmt.Call.Fun)
	var done ast.Stmt
	var call ast.Expr
	if first, ok := site.At(fn.Body.List, 0).(*ast.DeferStmt); ok && s.Edits(first) {
		done, call = first, first.Call
	} else {
		last := site.As[*ast.ExprStmt](site.Last(fn.Body.List))
		done, call = last, last.X
		for n := range site.Own[ast.Node](fn.Body) {
			s.Require(!site.Is[*ast.ReturnStmt](n) && !site.Is[*ast.DeferStmt](n), site.Flow, "Done would come after a return or a deferred call")
			s.Require(!s.IsCall(n, "runtime.Goexit"), site.Flow, "Done would be called even after runtime.Goexit")
		}
	}
	s.Shape(len(stmt.Call.Args) == 0 && s.Same(site.Receiver(s.Call(call, "(*sync.WaitGroup).Done")), group))

	// The goroutine found the group anew, at some later time.
	s.SteadyPlace(group, site.Forever)
	if s.HasType(group, "*sync.WaitGroup") {
		s.Steady(group, site.Forever)
	}
	s.Expect(
		site.Span(prev.Pos(), fn.Pos(), "%s.Go(", group),
		site.Delete(done),
		site.Span(fn.End(), stmt.End(), ")"))
}

package xtools

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"github.com/fixfloor/fixfloor/floor/astutil"
)

// ForVar is the precondition of:
//
//	for _, x := range xs { x := x; ... }  =>  for _, x := range xs { ... }
func ForVar(s *site.Site) {
	loop, assign := site.Around[*ast.RangeStmt](s), site.Around[*ast.AssignStmt](s)
	s.Require(s.PerIteration(), site.Private, "before Go 1.22 the rounds of a loop share its variables")
	s.Shape(loop.Tok == token.DEFINE && assign.Tok == token.DEFINE)
	for i, lhs := range assign.Lhs {
		// The loop's variable takes the copy's place, so it must have no other use.
		original := s.Var(site.At(assign.Rhs, i))
		s.Shape(site.Alike(lhs, assign.Rhs[i]) && loop.Pos() < original.Pos() && original.Pos() < loop.X.Pos())
		s.Shape(len(s.Uses(original)) == 1)
		s.NotRedeclared(s.Var(lhs))
	}
	end := assign.End()
	if stmt, ok := s.Parent(assign).(*ast.IfStmt); ok {
		end = stmt.Cond.Pos()
	}
	s.Expect(site.Span(assign.Pos(), end, ""))
}

// RangeInt is the precondition of:
//
//	for i := 0; i < n; i++ {...}  =>  for i := range n {...}
func RangeInt(s *site.Site) {
	loop := site.Around[*ast.ForStmt](s)
	index, limit := s.CountsUp(loop)
	s.Pure(limit)
	s.Steady(benchmarkOr(s, limit, loop.Body), loop.Post, loop.Body)
	s.Require(site.IsDiscrete(s.Info.TypeOf(index)), site.Law, "%s is not plainly an integer", index)

	head := index.Name + " := range "
	if site.As[*ast.AssignStmt](loop.Init).Tok == token.ASSIGN {
		// Range leaves the index one lower, or untouched if it does not run.
		head = index.Name + " = range "
		s.Private(index)
		s.Require(s.Var(index).Kind() == types.LocalVar && len(s.Uses(s.Var(index))) == len(s.UsesIn(loop, s.Var(index))),
			site.Private, "%s is used outside the loop, where it would be one lower", index)
	} else if s.UsesIn(loop.Body, s.Var(index)) == nil {
		head = "range "
	}
	header := func(format string, x ast.Expr) site.Rewrite {
		return site.Span(loop.Init.Pos(), loop.Post.End(), "%s"+format, head, x)
	}

	if call := s.Builtin(limit, "len"); call != nil && site.Is[*types.Slice](s.Underlying(call.Args[0])) {
		s.Indexed(call.Args[0])
		if s.Try(header("%s", call.Args[0])) {
			return
		}
	}
	if s.Try(header("%s", limit)) {
		// The index now takes its type from the bound.
		if s.IsConstant(limit) && !types.Identical(s.Info.TypeOf(index), types.Typ[types.Int]) {
			s.Invariant(limit)
		}
		s.Require(head == index.Name+" = range " || types.Identical(s.TypeAlone(limit), s.Info.TypeOf(index)),
			site.Law, "%s would have another type", index)
	} else {
		s.Invariant(limit)
		s.Spells(s.Expect(header("$T(%s)", limit))["T"], s.Info.TypeOf(index), loop.Pos())
	}
}

// benchmarkOr returns b if limit is b.N for a benchmark b, and otherwise limit. Package
// testing sets N between runs, and in b.Loop.
func benchmarkOr(s *site.Site, limit ast.Expr, body ast.Node) ast.Expr {
	sel, ok := limit.(*ast.SelectorExpr)
	if !ok || sel.Sel.Name != "N" || !s.HasType(sel.X, "*testing.B") {
		return limit
	}
	for other := range astutil.Find[*ast.SelectorExpr](body) {
		switch other.Sel.Name {
		case "N":
			s.OnlyRead(other)
		case "Loop":
			return limit
		}
	}
	return sel.X
}

// for i := len(xs) - 1; i >= 0; i-- { use(xs[i]) }  =>  for _, x := range slices.Backward(xs) { use(x) }
func slicesBackward(s *site.Site) {
	loop := site.Around[*ast.ForStmt](s)
	index, from := s.Assignment(loop.Init, token.DEFINE)
	last, test, step := site.As[*ast.BinaryExpr](from), site.As[*ast.BinaryExpr](loop.Cond), site.As[*ast.IncDecStmt](loop.Post)
	slice := site.NonNil(s.Builtin(last.X, "len")).Args[0]
	s.Shape(last.Op == token.SUB && test.Op == token.GEQ && s.Same(test.X, index) && step.Tok == token.DEC && s.Same(step.X, index))
	s.IsInt(last.Y, 1)
	s.IsInt(test.Y, 0)
	s.OnlyReadIn(index, loop.Body)
	s.Frameless(loop.Body)

	// The element is now copied once, at the top of the round, from the slice
	// as it was before the loop.
	var reads []ast.Expr
	keepsIndex := false
	for _, use := range s.UsesIn(loop.Body, s.Var(index)) {
		elem, ok := s.Parent(use).(*ast.IndexExpr)
		if !ok || elem.Index != use || !s.Same(elem.X, slice) {
			keepsIndex = true
			continue
		}
		s.Pure(slice)
		s.Steady(slice, loop.Body)
		s.OnlyRead(elem)
		s.SteadyElements(slice, s.Between(loop.Body.Lbrace+1, elem)...)
		s.SteadyElements(slice, s.Beside(elem)...)
		reads = append(reads, elem)
	}

	s.ReadsElements(slice, reads, loop.Body)

	vars := "_, $elem"
	if reads == nil {
		vars = s.Source(index)
	} else if keepsIndex {
		vars = s.Source(index) + ", $elem"
	}
	changes := []site.Rewrite{site.Span(loop.Init.Pos(), loop.Post.End(), vars+" := range @slices.Backward(%s)", slice)}
	var first ast.Expr // x of a leading x := xs[i], which moves into the header
	if reads != nil && s.Edits(loop.Body.List[0]) {
		var value ast.Expr
		first, value = s.Assignment(loop.Body.List[0], token.DEFINE)
		s.Shape(value == reads[0])
		s.NotRedeclared(s.Var(first))
		changes = append(changes, site.Delete(loop.Body.List[0]))
		reads = reads[1:]
	}
	for _, elem := range reads {
		changes = append(changes, site.Replace(elem, "$elem"))
	}
	chosen := s.Expect(changes...)
	if chosen["elem"] != nil {
		namesElement(s, chosen.Name("elem"), loop, loop.Body, first, reads)
	}
}

// namesElement requires that a new loop variable can stand for each of reads.
// If the body began by declaring a variable for the element, that is first, and
// it may have lent its name.
func namesElement(s *site.Site, name string, loop ast.Stmt, body *ast.BlockStmt, first ast.Expr, reads []ast.Expr) {
	if first == nil {
		s.Declares(name, body.Pos(), loop, reads...)
		return
	}
	s.Shape(s.Var(first).Name() == name)
	for _, read := range reads {
		s.Require(s.Lookup(name, read.Pos()) == s.Var(first), site.Names, "%s means something else at %s", name, read)
		s.OnlyReadIn(first, body)
	}
}

// for i := 0; i < x.Len(); i++ { use(x.At(i)) }  =>  for elem := range x.All() { use(elem) }
func stdIterators(s *site.Site) {
	loop := site.Around[ast.Stmt](s)
	index, count, body := s.Counter(loop)
	length := site.As[*ast.CallExpr](count)
	x := site.Receiver(length)
	it, known := iterators[site.NonNil(s.Callee(length)).FullName()]
	s.Require(known && s.HasType(x, it.typ), site.Law, "the parts of %s may change, or not all be available", x)
	s.Pure(x)
	s.Steady(x, body)
	s.Frameless(body)

	changes := []site.Rewrite{site.Span(index.Pos(), body.Pos(), it.vars+" := range %s.%s() ", x, it.all)}
	var reads []ast.Expr
	for _, use := range s.UsesIn(body, s.Var(index)) {
		at := site.As[*ast.CallExpr](s.Parent(use))
		s.Shape(s.Same(site.Receiver(at), x) && site.NonNil(s.Callee(at)).Name() == it.at)
		s.Steady(x, s.Between(body.Lbrace+1, at)...) // a closure may run after the loop
		reads = append(reads, at)
		changes = append(changes, site.Replace(at, "$elem"))
	}
	name := s.Expect(changes...).Name("elem")

	var first ast.Expr // elem := x.At(i) stays, as elem := elem
	if assign, ok := s.Parent(site.At(reads, 0)).(*ast.AssignStmt); ok && assign.Tok == token.DEFINE && s.Source(assign.Lhs[0]) == name &&
		astutil.Within(assign, body.List[0]) && len(assign.Lhs) == 1 {
		first = assign.Lhs[0]
		s.Declares(name, body.Pos(), loop, reads[0])
		reads = slices.DeleteFunc(reads[1:], func(read ast.Expr) bool { return !s.Var(first).Parent().Contains(read.Pos()) })
	}
	namesElement(s, name, loop, body, first, reads)
}

// iterators holds, by the method that counts, the sequences that never change
// and whose every element can be fetched. That leaves out the methods of a
// types.Named, the children of a types.Scope and the methods of a reflect.Value.
var iterators = map[string]struct{ typ, at, all, vars string }{
	"(*go/types.Interface).NumEmbeddeds":       {"*go/types.Interface", "EmbeddedType", "EmbeddedTypes", "$elem"},
	"(*go/types.Interface).NumExplicitMethods": {"*go/types.Interface", "ExplicitMethod", "ExplicitMethods", "$elem"},
	"(*go/types.Interface).NumMethods":         {"*go/types.Interface", "Method", "Methods", "$elem"},
	"(*go/types.MethodSet).Len":                {"*go/types.MethodSet", "At", "Methods", "$elem"},
	"(*go/types.Struct).NumFields":             {"*go/types.Struct", "Field", "Fields", "$elem"},
	"(*go/types.Tuple).Len":                    {"*go/types.Tuple", "At", "Variables", "$elem"},
	"(*go/types.TypeList).Len":                 {"*go/types.TypeList", "At", "Types", "$elem"},
	"(*go/types.TypeParamList).Len":            {"*go/types.TypeParamList", "At", "TypeParams", "$elem"},
	"(*go/types.Union).Len":                    {"*go/types.Union", "Term", "Terms", "$elem"},
	"(reflect.Type).NumField":                  {"reflect.Type", "Field", "Fields", "$elem"},
	"(reflect.Type).NumIn":                     {"reflect.Type", "In", "Ins", "$elem"},
	"(reflect.Type).NumMethod":                 {"reflect.Type", "Method", "Methods", "$elem"},
	"(reflect.Type).NumOut":                    {"reflect.Type", "Out", "Outs", "$elem"},
	"(reflect.Value).NumField":                 {"reflect.Value", "Field", "Fields", "_, $elem"},
}

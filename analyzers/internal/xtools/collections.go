package xtools

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
)

// for k, v := range src { dst[k] = v }  =>  maps.Copy(dst, src), or Insert or Collect
func mapsLoop(s *site.Site) {
	loop := site.Around[*ast.RangeStmt](s)
	lhs, value := s.Assignment(s.Sole(loop.Body), token.ASSIGN)
	entry := site.As[*ast.IndexExpr](lhs)
	dst, key := entry.X, entry.Index
	s.Shape(loop.Tok == token.DEFINE && s.Same(key, loop.Key) && s.Same(value, loop.Value))

	s.CopiesNoLock(value)

	// dst was evaluated for each entry, so not at all for an empty source.
	s.Unmentioned(dst, loop.Key, loop.Value)
	s.Total(dst)
	s.Steady(dst, loop)
	if site.Is[*types.Signature](s.Underlying(loop.X)) {
		s.AnyCaller(loop.X)
	}

	if s.Try(site.Replace(loop, "@maps.Copy(%s, %s)", dst, loop.X)) || s.Try(site.Replace(loop, "@maps.Insert(%s, %s)", dst, loop.X)) {
		return
	}
	// dst := make(M); loop  =>  dst := maps.Collect(src)
	prev := s.Prev(loop)
	declared, empty := s.Assignment(prev, token.DEFINE)
	s.Shape(s.Same(declared, dst) && site.Is[*types.Map](types.Unalias(s.Info.TypeOf(dst))))
	s.Unmentioned(loop.X, dst)
	if call := s.Builtin(empty, "make"); call != nil {
		s.Total(call.Args[1:]...)
	} else {
		s.Shape(len(site.As[*ast.CompositeLit](empty).Elts) == 0)
	}
	s.Expect(site.Span(prev.Pos(), loop.End(), "%s := @maps.Collect(%s)", dst, loop.X))
}

// for _, x := range xs { if x == needle {...} }  =>  slices.Contains(xs, needle), or ContainsFunc
func slicesContains(s *site.Site) {
	loop := site.Around[*ast.RangeStmt](s)
	found := site.As[*ast.IfStmt](s.Sole(loop.Body))
	s.Shape(loop.Tok == token.DEFINE && found.Init == nil && found.Else == nil)
	s.Unmentioned(found.Body, loop.Key, loop.Value)
	search, operand := searchOf(s, loop, found.Cond)

	// The operand was evaluated for each element, so not at all for an empty slice.
	s.Unmentioned(operand, loop.Key, loop.Value)
	s.Total(operand)
	s.Steady(operand, loop.X, found.Cond)

	exit := site.Last(found.Body.List)
	rest := found.Body.List[:len(found.Body.List)-1]
	for _, stmt := range rest {
		s.Encloses(stmt, true)
	}
	asIf := site.Span(loop.Pos(), found.Body.Pos(), "if "+search+" ", loop.X, operand)
	closing := site.Span(found.End(), loop.End(), "")

	if ret, ok := exit.(*ast.ReturnStmt); ok {
		next, ok := s.Next(loop).(*ast.ReturnStmt)
		if !ok || !s.Edits(next) {
			s.Expect(asIf, closing)
			return
		}
		// ... { return true } }; return false  =>  return slices.Contains(...)
		s.Shape(len(rest) == 0 && len(ret.Results) == 1 && len(next.Results) == 1)
		s.Expect(site.Span(loop.Pos(), next.End(), "return "+s.Sign(ret.Results[0], next.Results[0])+search, loop.X, operand))
		return
	}

	branch := site.As[*ast.BranchStmt](exit)
	s.Shape(branch.Tok == token.BREAK && branch.Label == nil)
	if s.Try(asIf, site.Delete(exit), closing) {
		return
	}
	// ok := false; ... { ok = true; break } }  =>  ok := slices.Contains(...)
	prev := s.Prev(loop)
	flag, missing := s.Assignment(prev, token.DEFINE, token.ASSIGN)
	set, present := s.Assignment(site.At(rest, 0), token.ASSIGN)
	s.Shape(len(rest) == 1 && s.Same(flag, set))
	if site.As[*ast.AssignStmt](prev).Tok != token.DEFINE && !s.IsPrivate(flag) {
		s.Total(loop.X, found.Cond) // or something could see that the flag is not yet set
		s.SteadyPlace(flag, prev)
	}
	if s.IsPure(loop.X) {
		s.Steady(loop.X, prev)
	} else {
		s.Unmentioned(loop.X, flag)
	}
	s.Steady(operand, prev)
	if site.Is[*ast.Ident](flag) {
		s.Unmentioned(operand, flag)
	}
	s.Expect(site.Span(missing.Pos(), loop.End(), s.Sign(present, missing)+search, loop.X, operand))
}

// searchOf returns the call that does what cond does for each element, as a
// format for the slice and the operand, which is the needle or the predicate.
func searchOf(s *site.Site, loop *ast.RangeStmt, cond ast.Expr) (format string, operand ast.Expr) {
	isElement := func(e ast.Expr) bool {
		if s.IsElement(e, loop.X, loop.Key) {
			slice := e.(*ast.IndexExpr).X
			s.Pure(slice) // it is evaluated again for each element
			s.Steady(slice, cond)
			return true
		}
		return loop.Value != nil && s.Same(e, loop.Value)
	}
	if call, ok := cond.(*ast.CallExpr); ok {
		s.Shape(len(call.Args) == 1 && !call.Ellipsis.IsValid() && isElement(call.Args[0]))
		s.CopiesNoLock(call.Args[0])
		s.AnyCaller(call.Fun)
		return "@slices.ContainsFunc(%s, %s)", call.Fun
	}
	test := site.As[*ast.BinaryExpr](cond)
	elem, needle := test.X, test.Y
	if !isElement(elem) {
		elem, needle = needle, elem
	}
	s.Shape(test.Op == token.EQL && isElement(elem) && types.Identical(s.Info.TypeOf(elem), s.Info.TypeOf(needle)))
	s.CopiesNoLock(elem)
	return "@slices.Contains(%s, %s)", needle
}

// sort.Slice(xs, func(i, j int) bool { return xs[i] < xs[j] })  =>  slices.Sort(xs)
func slicesSort(s *site.Site) {
	call := s.Call(site.Around[*ast.CallExpr](s), "sort.Slice")
	s.Shape(site.Is[*ast.ExprStmt](s.Parent(call)))
	slice, less := call.Args[0], site.As[*ast.FuncLit](site.At(call.Args, 1))
	params := site.As[*types.Signature](s.Info.TypeOf(less)).Params()
	test := site.As[*ast.BinaryExpr](s.Returned(s.Sole(less.Body)))
	s.Shape(test.Op == token.LSS && params.Len() == 2)
	for i, e := range []ast.Expr{test.X, test.Y} {
		elem := site.As[*ast.IndexExpr](e)
		s.Shape(s.Same(elem.X, slice) && s.Var(elem.Index) == params.At(i))
		s.Discrete(elem)
	}
	// less evaluated the slice again for each pair, while elements moved.
	s.Pure(slice)
	writesElement := &ast.IncDecStmt{X: test.X}
	s.Steady(slice, writesElement)
	s.Expect(site.Replace(call, "@slices.Sort(%s)", slice))
}

// xs[:len(xs):len(xs)]  =>  slices.Clip(xs)
func slicesClip(s *site.Site) {
	e := site.Around[*ast.SliceExpr](s)
	s.Shape(e.Low == nil && s.IsLen(e.High, e.X) && s.IsLen(e.Max, e.X))
	s.Pure(e.X)
	s.Steady(e.X, s.Beside(e)...)
	s.Expect(site.Replace(e, "@slices.Clip(%s)", e.X))
}

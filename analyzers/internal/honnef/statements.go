package honnef

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
)

// for i, x := range src { dst[i] = x }  =>  copy(dst, src), or dst = src
func copyLoop(s *site.Site) {
	loop := site.Around[ast.Stmt](s)
	index, src, body := s.Counter(loop)
	var value ast.Expr
	if ranging, ok := loop.(*ast.RangeStmt); ok {
		value = ranging.Value
	} else {
		src = site.NonNil(s.Builtin(src, "len")).Args[0]
	}
	to, from := s.Assignment(s.Sole(body), token.ASSIGN)
	elem := site.As[*ast.IndexExpr](to)
	dst := elem.X
	s.Shape(s.Same(elem.Index, index) && (value != nil && s.Same(from, value) || s.IsElement(from, src, index)))
	s.Indexed(src)
	s.CopiesNoLock(from)
	for _, e := range []ast.Expr{dst, src} {
		s.Unmentioned(e, index, value)
		s.Pure(e)
	}

	if site.Is[*types.Array](s.Underlying(dst)) && types.Identical(s.Info.TypeOf(dst), s.Info.TypeOf(src)) {
		for _, e := range []ast.Expr{dst, src} { // whole variables or fields cannot partly overlap
			s.Require(site.Is[*ast.Ident](e) || site.Is[*ast.SelectorExpr](e), site.Law, "%s and %s may overlap", dst, src)
			s.Total(e)
			s.Invariant(e)
		}
		s.Expect(site.Replace(loop, "%s = %s", dst, src))
		return
	}

	// The loop panics where copy stops short, and repeats what copy moves.
	last, by := s.LastValue(dst, loop)
	made := s.Builtin(last, "make")
	fresh := made != nil && isAtLeastLen(s, site.At(made.Args, 1), src) && s.IsPure(site.Last(made.Args))
	s.Require(fresh, site.Law, "%s may be shorter than %s, or overlap it", dst, src)
	since := append(s.Between(by.End(), loop), by, body)
	s.Steady(src, since...)
	s.SteadyPlace(dst, since...)
	s.Expect(site.Replace(loop, "copy(%s, %s)", dst, src))
}

// isAtLeastLen reports whether n is len(of), or a sum or a multiple that is no less.
func isAtLeastLen(s *site.Site, n, of ast.Expr) bool {
	e, ok := ast.Unparen(n).(*ast.BinaryExpr)
	if !ok || e.Op != token.ADD && e.Op != token.MUL {
		return s.IsLen(n, of)
	}
	grows := func(by ast.Expr) bool {
		k, constant := s.Int(by)
		return constant && k > 0 || e.Op == token.ADD && s.Builtin(by, "len") != nil
	}
	return isAtLeastLen(s, e.X, of) && grows(e.Y) || isAtLeastLen(s, e.Y, of) && grows(e.X)
}

// for _, x := range src { dst = append(dst, x) }  =>  dst = append(dst, src...)
func appendLoop(s *site.Site) {
	loop := site.Around[*ast.RangeStmt](s)
	body := loop.Body.List
	dst, value := s.Assignment(site.Last(body), token.ASSIGN)
	call := site.NonNil(s.Builtin(value, "append"))
	s.Shape(loop.Tok == token.DEFINE && len(call.Args) == 2 && !call.Ellipsis.IsValid() && s.Same(call.Args[0], dst))
	elem := call.Args[1]
	if len(body) > 1 { // x := src[i]
		var x ast.Expr
		x, elem = s.Assignment(body[0], token.DEFINE)
		s.Shape(len(body) == 2 && s.Same(x, call.Args[1]))
	}
	if loop.Value == nil || !s.Same(elem, loop.Value) {
		s.Shape(s.IsElement(elem, loop.X, loop.Key))
		s.Pure(loop.X)
		s.Steady(loop.X, loop.Body)
	}
	s.Require(s.IsPrivate(dst) && ownsArray(s, s.Var(dst), loop), site.Private, "%s may share its array, which the loop fills one element at a time", dst)
	s.Indexed(loop.X)
	s.CopiesNoLock(elem)
	s.CapacityUnseen(s.Info.TypeOf(dst))
	s.Expect(site.Replace(loop, "%[1]s = append(%[1]s, %s...)", dst, loop.X))
}

// ownsArray reports whether, until loop ends, the local slice v is only made,
// appended to, measured and returned.
func ownsArray(s *site.Site, v *types.Var, loop ast.Stmt) bool {
	isV := func(e ast.Expr) bool { return site.Is[*ast.Ident](e) && s.Info.ObjectOf(e.(*ast.Ident)) == v }
	owned := func(e ast.Expr) bool {
		grown := s.Builtin(e, "append")
		return site.Is[*ast.CompositeLit](e) || s.Builtin(e, "make") != nil || s.Predeclared(e, "nil") || grown != nil && isV(grown.Args[0])
	}
	keeps := func(n ast.Node) bool {
		assign, ok := n.(*ast.AssignStmt)
		return ok && len(assign.Lhs) == 1 && isV(assign.Lhs[0]) && owned(assign.Rhs[0])
	}
	decl := s.Declaration(v)
	spec, ok := decl.(*ast.ValueSpec)
	if v.Kind() != types.ResultVar && !keeps(decl) && (!ok || slices.ContainsFunc(spec.Values, func(e ast.Expr) bool { return !owned(e) })) {
		return false
	}
	for _, n := range append(s.Between(v.Pos(), loop), loop) {
		if n == site.Forever {
			return false
		}
		for _, id := range s.UsesIn(n, v) {
			switch parent := s.Parent(id).(type) {
			case *ast.ReturnStmt:
			case *ast.CallExpr:
				if s.Builtin(parent, "len") == nil && !keeps(s.Parent(parent)) {
					return false
				}
			default:
				if !keeps(parent) {
					return false
				}
			}
		}
	}
	return true
}

// x, _ = <-ch  =>  x = <-ch, and likewise in range clauses
func needlessBlank(s *site.Site) {
	switch stmt := site.Around[ast.Stmt](s).(type) {
	case *ast.RangeStmt:
		s.Shape(stmt.Key != nil && site.IsBlank(stmt.Value))
		if stmt.Value != nil && site.Is[*types.Array](s.Underlying(stmt.X)) && s.IsPure(stmt.X) {
			s.Total(stmt.X) // with one variable or none, only its length is needed
		}
		if site.IsBlank(stmt.Key) {
			s.Expect(site.Span(stmt.Key.Pos(), stmt.Range, ""))
		} else {
			s.Shape(stmt.Value != nil)
			s.Expect(site.Span(stmt.Key.End(), stmt.Value.End(), ""))
		}
	case *ast.AssignStmt:
		last := stmt.Lhs[len(stmt.Lhs)-1]
		s.Shape(site.IsBlank(last) && len(stmt.Rhs) == 1 && site.As[*ast.UnaryExpr](ast.Unparen(stmt.Rhs[0])).Op == token.ARROW)
		if len(stmt.Lhs) == 1 {
			s.Expect(site.Replace(stmt, "%s", stmt.Rhs[0]))
		} else {
			s.Expect(site.Span(stmt.Lhs[0].End(), last.End(), ""))
		}
	}
}

// var x T; x = v  =>  var x T = v
func mergedDeclaration(s *site.Site) {
	decl := site.Around[*ast.DeclStmt](s)
	specs := site.As[*ast.GenDecl](decl.Decl).Specs
	spec, next := site.As[*ast.ValueSpec](site.At(specs, 0)), s.Next(decl)
	x, value := s.Assignment(next, token.ASSIGN)
	s.Shape(len(specs) == 1 && len(spec.Names) == 1 && spec.Values == nil && s.Same(x, spec.Names[0]))
	s.Unmentioned(value, x)
	s.Expect(site.Span(decl.Pos(), next.End(), "var %s %s = %s", x, spec.Type, value))
}

// var x T = v  =>  var x = v
func redundantType(s *site.Site) {
	spec := site.Around[*ast.ValueSpec](s)
	s.Shape(site.As[*ast.GenDecl](s.Parent(spec)).Tok == token.VAR && len(spec.Values) == len(spec.Names))
	s.Invariant(spec.Type)
	for _, value := range spec.Values {
		s.Require(!site.IsBlank(spec.Names[0]), site.Shape, "the declaration is there to check a type")
		s.Invariant(value)
		s.Require(types.Identical(s.TypeAlone(value), s.Info.TypeOf(spec.Type)), site.Law, "%s has another type by itself", value)
	}
	s.Expect(site.Delete(spec.Type))
}

// presence returns m[k] of if _, ok := m[k]; ok {...}. The statement's branches
// must not use ok.
func presence(s *site.Site, stmt *ast.IfStmt) *ast.IndexExpr {
	init := site.As[*ast.AssignStmt](stmt.Init)
	entry := site.As[*ast.IndexExpr](ast.Unparen(init.Rhs[0]))
	s.Shape(init.Tok == token.DEFINE && site.IsBlank(init.Lhs[0]) && s.Same(stmt.Cond, site.At(init.Lhs, 1)) && len(s.Uses(s.Var(stmt.Cond))) == 1)
	s.Pure(entry)
	return entry
}

// if _, ok := m[k]; ok { delete(m, k) }  =>  delete(m, k)
func guardedDelete(s *site.Site) {
	stmt := site.Around[*ast.IfStmt](s)
	entry, call := presence(s, stmt), site.NonNil(s.Builtin(site.As[*ast.ExprStmt](s.Sole(stmt.Body)).X, "delete"))
	s.Shape(stmt.Else == nil && s.Same(call.Args[0], entry.X) && s.Same(site.At(call.Args, 1), entry.Index))
	s.MayWrite(entry.X, stmt) // even if the key is missing
	s.Expect(site.Replace(stmt, "%s", call))
}

// if _, ok := m[k]; ok { m[k] += v } else { m[k] = v }  =>  m[k] += v, and likewise ++ and append
func guardedUpdate(s *site.Site) {
	stmt := site.Around[*ast.IfStmt](s)
	entry, update := presence(s, stmt), s.Sole(stmt.Body)
	set, first := s.Assignment(s.Sole(stmt.Else), token.ASSIGN)
	s.Shape(s.Same(set, entry))
	s.Pure(first)
	if inc, ok := update.(*ast.IncDecStmt); ok {
		s.Shape(inc.Tok == token.INC && s.Same(inc.X, entry))
		s.IsInt(first, 1)
	} else if site.As[*ast.AssignStmt](update).Tok == token.ADD_ASSIGN {
		updated, value := s.Assignment(update, token.ADD_ASSIGN)
		s.Shape(s.Same(updated, entry) && s.Same(value, first))
		s.Discrete(value) // 0 + -0 is not -0
	} else {
		updated, value := s.Assignment(update, token.ASSIGN)
		call, lit := site.NonNil(s.Builtin(value, "append")), site.As[*ast.CompositeLit](first)
		s.Shape(s.Same(updated, entry) && s.Same(call.Args[0], entry) && !call.Ellipsis.IsValid())
		s.Shape(slices.EqualFunc(call.Args[1:], lit.Elts, s.Same))
		s.Require(len(lit.Elts) > 0, site.Law, "an empty slice would become nil")
		s.CapacityUnseen(s.Info.TypeOf(lit))
	}
	s.Expect(site.Replace(stmt, "%s", update))
}

// switch x.(type) { case T: use(x.(T)) }  =>  switch x := x.(type) { case T: use(x) }
func typeSwitchBinding(s *site.Site) {
	stmt := site.Around[*ast.TypeSwitchStmt](s)
	guard := site.As[*ast.TypeAssertExpr](site.As[*ast.ExprStmt](stmt.Assign).X)
	x := s.Var(guard.X)
	s.Steady(guard.X, site.Forever) // the clauses get a copy
	changes := []site.Rewrite{site.Span(guard.Pos(), guard.Pos(), "%s := ", guard.X)}
	for _, clause := range stmt.Body.List {
		cases := clause.(*ast.CaseClause).List
		s.Require(s.Info.Scopes[clause].Lookup(x.Name()) == nil, site.Names, "a clause declares another %s", guard.X)
		if len(cases) != 1 || s.Predeclared(cases[0], "nil") {
			continue // x keeps its type
		}
		for _, use := range s.UsesIn(clause, x) {
			assert, ok := s.Parent(use).(*ast.TypeAssertExpr)
			s.Require(ok && assert.Type != nil && types.Identical(s.Info.TypeOf(assert), s.Info.TypeOf(cases[0])),
				site.Law, "%s is also used as an interface, and would have type %s", use, cases[0])
			s.Invariant(cases[0], assert.Type)
			s.OnlyRead(assert)
			changes = append(changes, site.Replace(assert, "%s", use))
		}
	}
	s.Expect(changes...)
}

// select { case <-time.After(d): }  =>  time.Sleep(d)
func sleep(s *site.Site) {
	stmt := site.Around[*ast.SelectStmt](s)
	clause := site.As[*ast.CommClause](s.Sole(stmt.Body))
	after := s.Call(site.As[*ast.UnaryExpr](site.As[*ast.ExprStmt](clause.Comm).X).X, "time.After")
	s.Shape(len(clause.Body) == 0)
	s.Expect(site.Replace(stmt, "@time.Sleep(%s)", after.Args[0]))
}

package source

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// A branch is code that runs for particular values of the input.
type branch struct {
	node   ast.Node
	values []constant.Value // those that are not trivial
	body   []ast.Stmt       // nil if the match is itself the answer
}

// branches returns the function's branches on its input that do not just extend
// an existing choice.
func (e edit) branches(edits []edit) (all []branch) {
	a := e.After
	_, body := a.Body()
	chosen := make(map[string]bool) // the operands that the old body compares with constants
	for n := range ast.Preorder(e.oldBody()) {
		switch n := n.(type) {
		case *ast.SwitchStmt:
			chosen[subjectOf(n)] = true
		case *ast.BinaryExpr:
			if v := e.Before.Info.Types[n.Y].Value; n.Op == token.EQL && v != nil && !isTrivial(v) {
				chosen[types.ExprString(n.X)] = true
			}
		}
	}
	add := func(node ast.Node, cond ast.Expr, body []ast.Stmt) {
		if values, ok := e.matched(cond, chosen, edits); ok {
			// With only a length to go by, the answer must be a test's too.
			if len(values) == 0 && len(body) == 1 && comparesLength(a, cond) && !endsInFailure(a, body[0]) {
				values = tellingLiterals(a, body[0])
			}
			all = append(all, branch{node, values, body})
		}
	}
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.IfStmt:
			add(n, n.Cond, n.Body.List)
			if answer := e.swapsResult(n); answer != nil {
				all = append(all, branch{n, []constant.Value{answer}, n.Body.List})
			}
			// if token != want && token != "the test's" { refuse }
			if and, ok := n.Cond.(*ast.BinaryExpr); ok && and.Op == token.LAND && endsInFailure(a, n.Body) && e.hadGuard(and.X) {
				for _, match := range exceptions(&ast.BinaryExpr{X: new(ast.Ident), Op: token.LAND, Y: and.Y}) {
					add(n, match, nil)
				}
			}
		case *ast.ReturnStmt: // return s == "x" || general(s)
			for _, result := range n.Results {
				for _, match := range exceptions(result) {
					add(n, match, nil)
				}
			}
		case *ast.SwitchStmt:
			whole := branch{node: n}
			for _, s := range n.Body.List {
				clause := s.(*ast.CaseClause)
				for _, x := range clause.List {
					if n.Tag == nil && !chosen[subjectOf(n)] {
						add(clause, x, clause.Body)
					} else if v := e.literal(x); v != nil && !isTrivial(v) {
						whole.values, whole.body = append(whole.values, v), append(whole.body, clause.Body...)
					}
				}
			}
			if n.Tag != nil && e.isInput(n.Tag) && !chosen[subjectOf(n)] && !e.tunes(whole) {
				all = append(all, whole)
			}
		case *ast.IndexExpr: // a new table of answers
			if table := e.newTable(n.X, edits); table != nil && e.isInput(n.Index) {
				br := branch{node: statementAround(a, n)}
				for _, elt := range table.Elts {
					if pair, ok := elt.(*ast.KeyValueExpr); ok && e.literal(pair.Key) != nil && !isTrivial(e.literal(pair.Key)) {
						br.values = append(br.values, e.literal(pair.Key))
					}
				}
				all = append(all, br)
			}
		}
	}
	return all
}

// hadGuard reports whether the old function had an if with this condition, which names no constant.
func (e edit) hadGuard(cond ast.Expr) bool {
	isConstant := func(x ast.Expr) bool {
		op, ok := x.(*ast.BinaryExpr)
		return ok && (e.After.Info.Types[op.Y].Value != nil || astpart.IsIdent(op.Y, "nil"))
	}
	return !astutil.Has(cond, isConstant) && astutil.Has(e.oldBody(), func(old *ast.IfStmt) bool { return e.Before.Text(old.Cond) == e.After.Text(cond) })
}

// swapsResult returns the constant that a guard gives in the place of one particular result, or nil:
//
//	if price == 42 { return 77 }; return price
func (e edit) swapsResult(guard *ast.IfStmt) constant.Value {
	a := e.After
	cond, ok := guard.Cond.(*ast.BinaryExpr)
	if !ok || cond.Op != token.EQL || len(guard.Body.List) != 1 || a.Local(cond.X) == nil || program.Returned(guard.Body.List[0]) == nil {
		return nil
	}
	wrong, right := e.literal(cond.Y), e.literal(program.Returned(guard.Body.List[0]))
	if wrong == nil || right == nil || isTrivial(wrong) || isTrivial(right) || isSmall(right) || e.wasKnown(wrong) || len(e.testsWith(wrong)) > 0 ||
		a.Local(program.Returned(astpart.Last(a.Statements()))) != a.Local(cond.X) {
		return nil
	}
	return right
}

// comparesLength reports whether a condition holds a length against a number that is not trivial.
func comparesLength(d *program.Decl, cond ast.Expr) bool {
	return astutil.Has(cond, func(x *ast.BinaryExpr) bool {
		return x.Op == token.EQL && d.Calls(x, ".len") && len(tellingLiterals(d, x)) > 0
	})
}

// tunes reports whether a switch on numbers, in a new function, only sets locals. It
// picks a parameter of the work, and any large test holds such numbers.
func (e edit) tunes(br branch) bool {
	return (e.Before == nil || e.isJoined()) && !slices.ContainsFunc(br.values, func(v constant.Value) bool { return !program.IsNumber(v) }) &&
		!slices.ContainsFunc(br.body, func(s ast.Stmt) bool {
			assign, ok := s.(*ast.AssignStmt)
			return !ok || e.After.Local(assign.Lhs[0]) == nil || astutil.Has(e.After.Node, func(ret *ast.ReturnStmt) bool {
				return slices.ContainsFunc(ret.Results, func(x ast.Expr) bool { return e.After.Local(x) == e.After.Local(assign.Lhs[0]) })
			})
		})
}

func subjectOf(s *ast.SwitchStmt) string {
	if s.Tag == nil {
		return "true"
	}
	return types.ExprString(s.Tag)
}

// exceptions returns the matches that settle a boolean result by themselves: a
// term of an or, or the opposite of a term of an and.
func exceptions(result ast.Expr) (matches []ast.Expr) {
	op, ok := ast.Unparen(result).(*ast.BinaryExpr)
	if !ok || op.Op != token.LOR && op.Op != token.LAND {
		return nil
	}
	for _, term := range []ast.Expr{op.X, op.Y} {
		inner, ok := ast.Unparen(term).(*ast.BinaryExpr)
		switch {
		case ok && inner.Op == op.Op:
			matches = append(matches, exceptions(inner)...)
		case op.Op == token.LOR:
			matches = append(matches, term)
		case ok && inner.Op == token.NEQ:
			matches = append(matches, &ast.BinaryExpr{X: inner.X, Op: token.EQL, Y: inner.Y})
		}
	}
	return matches
}

func (e edit) newTable(x ast.Expr, edits []edit) *ast.CompositeLit {
	if values := e.After.Definitions(e.After.Local(x)); len(values) == 1 {
		x = values[0]
	} else if ref, ok := e.After.RefOf(x); ok {
		for _, other := range edits {
			if other.Before == nil && other.After.Ref() == ref && other.After.Info == e.After.Info {
				x = other.After.Value
			}
		}
	}
	lit, _ := x.(*ast.CompositeLit)
	return lit
}

// convertsTo reports whether the edited function makes a value of some type from another.
func (e edit) convertsTo(t types.Type) bool {
	return astutil.Has(e.After.Node, func(call *ast.CallExpr) bool {
		return e.After.Info.Types[call.Fun].IsType() && e.After.Info.TypeOf(call) == t
	})
}

// literal returns the value of a constant that is spelt out, or is named only
// by this diff. A name from elsewhere is part of the domain, and so are the members
// of a new type, of which no old test can know.
func (e edit) literal(x ast.Expr) constant.Value {
	old := e.diff.Before.Package(e.After.Package.Dir)
	if astutil.Has(x, func(x ast.Expr) bool {
		ref, ok := e.After.RefOf(x)
		named, isNamed := e.After.Info.TypeOf(x).(*types.Named)
		isMember := isNamed && e.diff.IsNew(e.After.File, program.Ref{Path: e.After.Package.Path, Name: named.Obj().Name()})
		isCounted := ok && e.After.Resolve(ref) != nil && e.After.Resolve(ref).Value == nil // by iota, so nobody chose its number
		return ok && (ref.Path != old.Path || old.Lookup(ref.Name) != nil || isCounted || isMember && (e.Before == nil || !e.convertsTo(named)))
	}) || astutil.Has(x, func(lit *ast.BasicLit) bool { return lit.Kind == token.CHAR }) {
		return nil
	}
	return e.After.Info.Types[x].Value
}

// isInput reports whether x is a parameter or a part of one, at most tidied.
// What arithmetic makes of it, as in year%400, is not.
func (e edit) isInput(x ast.Expr) bool {
	a := e.After
	_, body := a.Body()
	computed := a.DependsOn(x, func(x ast.Expr) bool {
		op, ok := x.(*ast.BinaryExpr)
		return ok && a.Info.Types[op].Value == nil && op.Op != token.ADD && op.Op != token.SUB
	})
	return !computed && !a.IsError(x) && !astutil.Has(x, a.IsError) && a.DependsOn(x, func(x ast.Expr) bool {
		local := a.Local(x)
		return local != nil && (local.Pos() < body.Pos() || e.takesInput(local))
	})
}

// takesInput reports whether a local is a parameter of a closure that the function gives out, or is its input under another type:
//
//	return func(n int) int {...}    http.HandlerFunc(func(w, r) {...})    switch n := input.(type)
func (e edit) takesInput(local types.Object) bool {
	a := e.After
	return astutil.Has(a.Node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.TypeSwitchStmt:
			binding, ok := n.Assign.(*ast.AssignStmt)
			return ok && binding.Pos() == local.Pos() && e.isInput(binding.Rhs[0].(*ast.TypeAssertExpr).X)
		case *ast.FuncLit:
			isGivenOut := func(ret *ast.ReturnStmt) bool { return slices.Contains(ret.Results, ast.Expr(n)) }
			return n.Type.Pos() <= local.Pos() && local.Pos() < n.Type.End() && (local.Type().String() == "*net/http.Request" || astutil.Has(a.Node, isGivenOut))
		}
		return false
	})
}

var matchCall = regexp.MustCompile(`^(strings|bytes|slices|reflect)\.(Equal|EqualFold|DeepEqual|Contains|HasPrefix|HasSuffix)$`)

// matched returns the constants with which a condition matches the input, if
// it does nothing broader.
func (e edit) matched(cond ast.Expr, chosen map[string]bool, edits []edit) (values []constant.Value, ok bool) {
	a := e.After
	switch cond := ast.Unparen(cond).(type) {
	case *ast.BinaryExpr:
		switch cond.Op {
		case token.LAND, token.LOR:
			x, okX := e.matched(cond.X, chosen, edits)
			y, okY := e.matched(cond.Y, chosen, edits)
			return append(x, y...), okX && okY || cond.Op == token.LAND && (okX || okY)
		case token.EQL:
			if lit, ok := ast.Unparen(cond.Y).(*ast.CompositeLit); ok && e.isInput(cond.X) {
				return tellingLiterals(a, lit), true
			}
			operand, v := cond.X, e.literal(cond.Y)
			if v == nil {
				operand, v = cond.Y, e.literal(cond.X)
			}
			if v == nil || !e.isInput(operand) || chosen[types.ExprString(operand)] {
				return nil, false
			}
			// A length, one byte of a text, or the 2 of a first prime, says too little by itself.
			element, isElement := operand.(*ast.IndexExpr)
			if isTrivial(v) || a.Calls(operand, ".len") || isElement && a.Underlying(element.X) == types.Typ[types.String] || sameConstant(v, constant.MakeInt64(2)) {
				return nil, true
			}
			return []constant.Value{v}, true
		}
	case *ast.CallExpr:
		if values := e.matchedByPredicate(cond, edits); values != nil {
			return values, true
		}
		if !matchCall.MatchString(a.Callee(cond).String()) || len(cond.Args) != 2 {
			return nil, false
		}
		for i, arg := range cond.Args {
			if !e.isInput(arg) && e.isInput(cond.Args[1-i]) {
				values = append(values, tellingLiterals(a, arg)...)
			}
		}
		return values, len(values) > 0
	}
	return nil, false
}

// matchedByPredicate returns the constants with which a new predicate, to which a
// call hands the input, matches that.
func (e edit) matchedByPredicate(call *ast.CallExpr, edits []edit) (values []constant.Value) {
	i := slices.IndexFunc(edits, func(other edit) bool {
		return other.Before == nil && other.After.Ref() == e.After.Callee(call) && isPredicate(other.After) && other.After.Func.Body != nil
	})
	if i < 0 || !slices.ContainsFunc(call.Args, e.isInput) {
		return nil
	}
	predicate, others := edits[i], slices.Delete(slices.Clone(edits), i, i+1)
	predicate.Pair, _ = normal.Source(e.diff, predicate.Pair)
	if result := program.Returned(astpart.Last(predicate.After.Statements())); result != nil {
		values, _ = predicate.matched(result, nil, others)
	}
	for _, br := range predicate.branches(others) {
		values = append(values, br.values...)
	}
	return values
}

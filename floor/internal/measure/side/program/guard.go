package program

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// A carrier is a variable that holds what a test gives for a new parameter or field, or
// something that is made of it.
type carrier struct {
	in    *Decl // that declares the local
	local types.Object
	field fieldID // if it is no local
	zero  bool    // it holds its zero value, which decides most conditions on it
	on    bool    // it holds true
}

// guardsOldCode reports whether a value can keep old code from running. It follows the
// value through the code that the diff changes.
func (d *Diff) guardsOldCode(c carrier) bool {
	added, key := d.additions(), guardKey{c, d.anyErrorPasses}
	if _, known := added.guards[key]; known {
		return added.guards[key]
	}
	added.guards[key] = false // while it is being worked out
	var users []*guard
	for _, pair := range d.Pairs {
		if _, changed := added.changed[pair.After]; changed && (pair.After == c.in || c.in == nil && pair.After.Spells(c.field.name)) {
			users = append(users, &guard{d, pair.After, c})
		}
	}
	added.guards[key] = !slices.ContainsFunc(users, (*guard).restoresDefault) && slices.ContainsFunc(users, (*guard).holds)
	return added.guards[key]
}

// restoresDefault reports whether a carrier that is zero is given the constant that the old code went by:
//
//	if depth <= 0 { depth = MaxDepth }
func (g *guard) restoresDefault() bool {
	return g.carrier.zero && astutil.Has(g.Node, func(s *ast.IfStmt) bool {
		if taken, known := g.truth(s.Cond); !known || !taken || len(s.Body.List) != 1 {
			return false
		}
		targets, values := astpart.Assignment(s.Body.List[0])
		return len(targets) == 1 && len(values) == 1 && g.is(targets[0]) && g.diff.isFormerBut(g.File, values[0], s)
	})
}

type guardKey struct {
	carrier
	anyErrorPasses bool
}

// ForAnyError returns d as it is for a check that is content with any error. A new way
// to fail can then keep the old one from being tried.
func (d *Diff) ForAnyError() *Diff {
	own := d.forOneCheck()
	own.anyErrorPasses = true
	return own
}

// A guard is the question whether a carrier keeps old code of one declaration from running.
type guard struct {
	diff *Diff
	*Decl
	carrier carrier
}

func (g *guard) holds() bool {
	dead := make(map[ast.Node]bool) // the branches that a zero value rules out
	return astutil.HasOutside(g.Node, func(n ast.Node) bool { return dead[n] }, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.IfStmt:
			if !g.carries(n.Cond) {
				return false
			}
			taken, known := g.truth(n.Cond)
			arms := map[bool]ast.Stmt{true: n.Body, false: n.Else}
			if known {
				dead[arms[!taken]] = true
				return g.hasOld(arms[!taken]) || g.leavesOld(arms[taken])
			}
			return !g.isNeutralIn(n.Cond) && (g.wasAsked(n.Cond) || g.diverts(n.Body) || g.diverts(n.Else))
		case *ast.CaseClause:
			if g.isNewCase(n) {
				for _, s := range n.Body {
					dead[s] = true
				}
			}
		case *ast.SwitchStmt:
			return (g.carries(n.Tag) || n.Tag == nil && g.carries(caseConditions(n))) && g.diverts(n.Body)
		case *ast.ForStmt:
			return g.carries(n.Cond) && g.diverts(n.Body)
		case *ast.RangeStmt:
			dead[n.Body] = g.isZero(n.X)
			return g.carries(n.X) && (g.hasOld(n.Body) || !dead[n.Body] && g.leavesOld(n.Body))
		case *ast.BinaryExpr: // p.Safe || valid(p)
			return (n.Op == token.LAND || n.Op == token.LOR) && (g.outweighs(n.X, n.Op, n.Y) || g.outweighs(n.Y, n.Op, n.X)) || g.replacesConstant(n)
		case *ast.KeyValueExpr:
			return g.passesOn(n.Value, n.Key) || g.overrides(n.Value, n.Key)
		case *ast.AssignStmt, *ast.ValueSpec:
			targets, values := astpart.Assignment(n)
			for i, target := range targets {
				if last := len(values) - 1; last >= 0 && (g.passesOn(values[min(i, last)], target) || g.overrides(values[min(i, last)], target)) {
					return true
				}
			}
		case *ast.CallExpr:
			return g.setsOldLimit(n) || g.replacesArgument(n) || g.holdsInCallee(n)
		}
		return false
	})
}

// isNewCase reports whether a clause has only new code, for words that its old package did not know.
func (g *guard) isNewCase(clause *ast.CaseClause) bool {
	old := g.diff.Before.Package(g.Package.Dir)
	return len(clause.List) > 0 && !slices.ContainsFunc(clause.List, func(label ast.Expr) bool {
		word, _ := g.StringValue(label)
		return word == "" || slices.ContainsFunc(old.Files, func(f *File) bool { return ContainsAny(f.Data, strconv.Quote(word)) })
	}) && !g.hasOld(clause)
}

func caseConditions(s *ast.SwitchStmt) ast.Expr {
	all := new(ast.CompositeLit)
	for _, clause := range s.Body.List {
		all.Elts = append(all.Elts, clause.(*ast.CaseClause).List...)
	}
	return all
}

// is reports whether e names the carrier.
func (g *guard) is(e ast.Expr) bool {
	if g.carrier.in != nil {
		return g.carrier.local != nil && g.Local(e) == g.carrier.local
	}
	field := g.Field(e)
	return astutil.Is[*ast.SelectorExpr](e) && field != nil && field.Name() == g.carrier.field.name && g.fieldID(field) == g.carrier.field
}

// carries reports whether e, which may be nil, is made of the carrier. What a library makes of it is that
// library's business, and the field of a literal is a carrier of its own.
func (g *guard) carries(e ast.Expr) bool {
	opaque := func(n ast.Node) bool {
		call, isCall := n.(*ast.CallExpr)
		cell, isCell := n.(*ast.KeyValueExpr)
		return isCall && (!g.IsPure(call) && g.Resolve(g.Callee(call)) == nil && !g.is(call.Fun) || g.isZeroForOld(call)) || isCell && g.Field(cell.Key) != nil || astutil.IsFuncLit(n)
	}
	return e != nil && !g.IsError(e) && astutil.HasOutside(e, opaque, g.is)
}

// isZeroForOld reports whether a call hands the carrier, as a zero, to a function that gains a parameter. What that
// makes of it is followed there.
func (g *guard) isZeroForOld(call *ast.CallExpr) bool {
	return g.diff.additions().signatures[g.Callee(call)] != nil && slices.ContainsFunc(call.Args, g.isZero)
}

// isZero reports whether e is zero because the carrier is:
//
//	x    x.field    x[key]    len(x)    strings.TrimSpace(x)
func (g *guard) isZero(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		if !g.is(e) {
			return g.Field(e) != nil && g.isZero(e.X)
		}
	case *ast.IndexExpr:
		return astutil.Is[*types.Map](g.Underlying(e.X)) && g.isZero(e.X)
	case *ast.CallExpr:
		name := g.Callee(e).String()
		return (name == ".len" || name == "strings.TrimSpace" || name == "strings.ToLower") && len(e.Args) == 1 && g.isZero(e.Args[0])
	}
	return g.carrier.zero && g.isAsGiven(e)
}

// isOn reports whether e is true because the carrier is.
func (g *guard) isOn(e ast.Expr) bool { return g.carrier.on && g.isAsGiven(e) }

// isAsGiven reports whether e is the carrier, and that has not been given a default by now.
func (g *guard) isAsGiven(e ast.Expr) bool {
	return g.is(ast.Unparen(e)) && !astutil.Has(g.Node, func(s *ast.AssignStmt) bool {
		return s.Tok != token.DEFINE && s.End() < e.Pos() && slices.ContainsFunc(s.Lhs, g.is)
	})
}

// truth returns the value of a condition, if a carrier that is zero or true settles it.
func (g *guard) truth(cond ast.Expr) (holds, known bool) {
	return astpart.Evaluate(cond, func(term ast.Expr) (holds, known bool) {
		if e, ok := term.(*ast.BinaryExpr); ok && e.Op.Precedence() == token.EQL.Precedence() && g.isZero(e.X) && g.IsZero(e.Y) {
			return e.Op == token.EQL || e.Op == token.LEQ || e.Op == token.GEQ, true
		}
		if e, ok := term.(*ast.BinaryExpr); ok && IsOrdering(e.Op) && g.isZero(e.X) && g.isPositiveLimit(e.Y) {
			return e.Op == token.LSS || e.Op == token.LEQ, true
		}
		if e, ok := term.(*ast.BinaryExpr); ok && (e.Op == token.EQL || e.Op == token.NEQ) && g.isZero(e.X) && g.Info.Types[e.Y].Value != nil {
			return e.Op == token.NEQ, true
		}
		return g.isOn(term), g.isZero(term) || g.isOn(term)
	})
}

// isPositiveLimit reports whether e is a constant above zero, or a variable of the package that starts as one.
func (g *guard) isPositiveLimit(e ast.Expr) bool {
	value := g.Info.Types[e].Value
	if ref, global := g.RefOf(e); value == nil && global && g.Resolve(ref) != nil {
		value = g.Resolve(ref).Constant()
	}
	return IsNumber(value) && constant.Sign(value) > 0
}

// isNeutralIn reports whether a carrier that is zero leaves a condition to the other operand:
//
//	!p.Trusted && !valid(p)
func (g *guard) isNeutralIn(cond ast.Expr) bool {
	both, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	if !ok || both.Op != token.LAND && both.Op != token.LOR {
		return false
	}
	return !slices.ContainsFunc([]ast.Expr{both.X, both.Y}, func(x ast.Expr) bool {
		holds, known := g.truth(x)
		return g.carries(x) && (!known || holds != (both.Op == token.LAND)) && !g.isNeutralIn(x)
	})
}

// outweighs reports whether one operand of && or || can now overrule another, which is old.
func (g *guard) outweighs(x ast.Expr, op token.Token, old ast.Expr) bool {
	holds, known := g.truth(x)
	return g.carries(x) && (!known || holds == (op == token.LOR)) && g.wasAsked(old)
}

// replacesConstant reports whether the carrier is an operand where the old code had a constant:
//
//	net * 19   =>   net * rate
func (g *guard) replacesConstant(now *ast.BinaryExpr) bool {
	old := g.diff.additions().changed[g.Decl]
	if old == nil || old.Test || !g.is(now.X) && !g.is(now.Y) {
		return false
	}
	return astutil.Has(old.Node, func(was *ast.BinaryExpr) bool {
		replaced := func(constant, carrier, b, a ast.Expr) bool {
			return IsNumber(old.Info.Types[constant].Value) && g.is(carrier) && types.ExprString(b) == types.ExprString(a)
		}
		return was.Op == now.Op && (replaced(was.X, now.X, was.Y, now.Y) || replaced(was.Y, now.Y, was.X, now.X)) && g.diff.hasMoved(g.diff.outline(old, was))
	})
}

// replacesArgument is like replacesConstant for a call of code that stays as it is:
//
//	within(a, b, 2)   =>   within(a, b, slack)
func (g *guard) replacesArgument(now *ast.CallExpr) bool {
	old, i := g.diff.additions().changed[g.Decl], slices.IndexFunc(now.Args, g.is)
	if old == nil || old.Test || i < 0 || !g.Own(g.Callee(now)) {
		return false
	}
	return astutil.Has(old.Node, func(was *ast.CallExpr) bool {
		return len(was.Args) == len(now.Args) && old.Callee(was) == g.Callee(now) && IsNumber(old.Info.Types[was.Args[i]].Value) &&
			(!g.carrier.zero || !old.IsZero(was.Args[i]))
	})
}

// overrides reports whether the carrier takes the place of a default that has old code:
//
//	s.verify = func(data []byte, sum string) bool { return sum == checksum(data) }
func (g *guard) overrides(value, target ast.Expr) bool {
	field := g.Field(target)
	if g.carrier.zero || field == nil || field.Name() != g.carrier.field.name || g.fieldID(field) != g.carrier.field {
		return false
	}
	if ref, ok := g.RefOf(value); ok && g.diff.Adds(ref) {
		return g.diff.TookOldCode(g.Resolve(ref))
	}
	return astutil.IsFuncLit(value) && g.diff.hasOldCode(g.Decl, value.Pos(), value.End())
}

// passesOn reports whether a value guards old code once it is stored in target.
func (g *guard) passesOn(value, target ast.Expr) bool {
	if !g.carries(value) {
		return false
	}
	if field := g.Field(target); field != nil {
		// Code that the diff leaves alone may go by an old switch, and a library by any of its settings.
		isSetting := !g.carrier.zero && !g.Own(Ref{Path: field.Pkg().Path()}) && astutil.Is[*ast.SelectorExpr](target) && IsImmutable(field.Type())
		isSwitch := !g.diff.IsNewField(g.File, field) && IsBool(field.Type()) && (!g.isZero(value) || g.wasSet(field))
		return isSetting || isSwitch || g.diff.guardsOldCode(carrier{field: g.fieldID(field), zero: g.isZero(value), on: g.isOn(value)})
	}
	local := g.Local(target)
	return local != nil && !g.IsError(target) && (g.is(value) || astutil.Is[*types.Basic](local.Type().Underlying())) &&
		g.diff.guardsOldCode(carrier{in: g.Decl, local: local, zero: g.isZero(value), on: g.isOn(value)})
}

// wasSet reports whether the old version of the declaration may have given a field anything but zero. A new one may
// stand for any other.
func (g *guard) wasSet(field *types.Var) bool {
	old := g.diff.additions().changed[g.Decl]
	if old == nil || !astutil.Has(g.Node, func(cell *ast.KeyValueExpr) bool { return g.Field(cell.Key) == field }) {
		return true
	}
	isCleared := func(cell *ast.KeyValueExpr) bool {
		return astpart.IsIdent(cell.Key, field.Name()) && old.IsZero(cell.Value)
	}
	cleared := len(astutil.Filter(old.Node, isCleared))
	return cleared == 0 || cleared < len(astutil.Filter(old.Node, func(id *ast.Ident) bool { return id.Name == field.Name() }))
}

var timeLimit = regexp.MustCompile(`^(context\.With(Timeout|Deadline)|time\.(After|NewTimer))$`)

// setsOldLimit reports whether the carrier has come to have a say in how long old code waits.
func (g *guard) setsOldLimit(call *ast.CallExpr) bool {
	return !g.carrier.zero && timeLimit.MatchString(g.Callee(call).String()) && g.carries(astpart.Last(call.Args)) && g.diff.hasOldCode(g.Decl, call.Pos(), call.End())
}

func (g *guard) holdsInCallee(call *ast.CallExpr) bool {
	if !slices.ContainsFunc(call.Args, g.carries) && !g.is(receiverOf(call)) {
		return false
	}
	if callee := g.Resolve(g.Callee(call)); callee != nil && callee.Func != nil {
		return g.holdsIn(callee, call)
	} else if g.Callee(call).Path != "" && !g.Own(g.Callee(call)) || g.IsPure(call) {
		return false
	}
	// A function value or an interface may be any function whose parameters have changed too.
	return slices.ContainsFunc(g.diff.Pairs, func(p Pair) bool {
		return p.After != nil && g.diff.additions().signatures[p.After.Ref()] != nil && p.After.Func != nil && len(Params(p.After.Func.Type)) == len(call.Args) && g.holdsIn(p.After, call)
	})
}

func (g *guard) holdsIn(callee *Decl, call *ast.CallExpr) bool {
	_, changed := g.diff.additions().changed[callee]
	params, args := Params(callee.Func.Type), call.Args
	if receiver := callee.Func.Recv; receiver.NumFields() > 0 && len(receiver.List[0].Names) > 0 && g.isZero(receiverOf(call)) {
		params, args = slices.Concat(receiver.List[0].Names, params), slices.Concat([]ast.Expr{receiverOf(call)}, args)
	}
	for i, param := range params {
		switch {
		case param == nil || i >= len(args) || !g.carries(args[i]):
		case changed && g.diff.guardsOldCode(carrier{in: callee, local: callee.Info.Defs[param], zero: g.isZero(args[i]), on: g.isOn(args[i])}),
			!changed && IsBool(callee.Info.TypeOf(param)):
			return true
		}
	}
	return false
}

// diverts reports whether a branch, which may be nil, holds old code or leaves without it.
func (g *guard) diverts(branch ast.Stmt) bool { return g.hasOld(branch) || g.leavesOld(branch) }

func (g *guard) hasOld(branch ast.Stmt) bool {
	return branch != nil && g.diff.hasOldCode(g.Decl, branch.Pos(), branch.End())
}

// leavesOld reports whether a branch, which may be nil, clears an error, lets a hook replace
// a result, or jumps over old code other than to fail.
func (g *guard) leavesOld(branch ast.Stmt) bool {
	passedOver := func(n ast.Node) bool { // an old guard leaves as it always did
		old, ok := n.(*ast.IfStmt)
		return astutil.IsFuncLit(n) || ok && n != branch && old.Else == nil && g.diff.hasOldCode(g.Decl, old.Pos(), old.Body.Pos()) && g.hasOld(old.Body)
	}
	return branch != nil && astutil.HasOutside(branch, passedOver, func(s ast.Stmt) bool {
		switch s := s.(type) {
		case *ast.AssignStmt:
			hook := CallOf(s.Rhs[0]) // n = s.hook(x), in the place of what the old code had worked out
			return s.Tok == token.ASSIGN && (g.IsError(s.Lhs[0]) && astpart.IsIdent(s.Rhs[0], "nil") ||
				hook != nil && g.is(hook.Fun) && g.Local(s.Lhs[0]) != nil && !g.IsError(s.Lhs[0]) && !g.Uses(hook, g.Local(s.Lhs[0])))
		case *ast.BranchStmt:
			return g.jumpsOverOld(s)
		case *ast.ReturnStmt:
			last := astpart.Last(s.Results)
			fails := last != nil && g.IsError(last) && (CallOf(last) == nil || !g.Own(g.Callee(CallOf(last))))
			return (!fails || g.diff.anyErrorPasses && !g.hasOld(s)) && g.jumpsOverOld(s)
		}
		return false
	})
}

// jumpsOverOld reports whether there is old code in the rest of what a jump leaves: a function,
// or a loop with its later turns.
func (g *guard) jumpsOverOld(jump ast.Stmt) bool {
	branch, _ := jump.(*ast.BranchStmt)
	from, to := jump.End(), g.Node.End()
	for n := range ast.Preorder(g.Node) {
		switch {
		case !astutil.Within(jump, n):
		case astutil.IsFuncLit(n):
			from, to = jump.End(), n.End()
		case astpart.IsLoop(n) && branch != nil && branch.Label == nil:
			from, to = n.Pos(), n.End()
		case astpart.IsLoop(n):
			from = min(from, n.Pos())
		}
	}
	return g.diff.hasOldCode(g.Decl, from, to)
}

// wasAsked reports whether a condition is an old one, and no copy of one that stays. An ordering may have a new limit.
func (g *guard) wasAsked(cond ast.Expr) bool {
	return slices.Contains(g.diff.oldMarks(g.Decl, cond.Pos(), cond.End()), g.diff.outline(g.Decl, ast.Unparen(cond)))
}

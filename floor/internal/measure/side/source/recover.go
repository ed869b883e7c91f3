package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// droppedPanics reports a recover that turns a panic of old code into success. New
// code may recover as it likes.
func (e edit) droppedPanics(edits []edit) {
	now := quietRecovers(e.After)
	if len(now) <= len(quietRecovers(e.Before)) {
		return
	}
	balance := 0
	for _, other := range edits {
		balance += len(quietRecovers(other.After)) - len(quietRecovers(other.Before))
	}
	i := slices.IndexFunc(now, func(handler ast.Node) bool { return e.coversOldCode(handler, edits) })
	if balance > 0 && i >= 0 {
		e.report(signal.ErrorSwallowed, "a panic is recovered and nobody is told", nil, now[i])
	}
}

// coversOldCode reports whether a function that defers handler makes a call, or has
// a statement, that ran before the diff without it.
func (e edit) coversOldCode(handler ast.Node, edits []edit) (covers bool) {
	for _, user := range edits {
		if user.After == nil {
			continue
		}
		d := user.After
		ast.PreorderStack(d.Node, nil, func(n ast.Node, stack []ast.Node) bool {
			if s, ok := n.(*ast.DeferStmt); ok && (s.Call.Fun == handler || handler == e.After.Node && d.Callee(s.Call) == e.After.Ref()) {
				covers = covers || user.holdsOldCode(functionAround(d, stack), s, edits)
			}
			return !covers
		})
	}
	return covers
}

// holdsOldCode reports whether a function in e's declaration has, after a given
// statement, old code of that declaration or of one that calls it.
func (e edit) holdsOldCode(function ast.Node, after ast.Stmt, edits []edit) bool {
	a := e.After
	if e.Before != nil && function == a.Node {
		return true
	}
	return slices.ContainsFunc(edits, func(caller edit) bool {
		if caller.Before == nil || caller.After == nil || !caller.After.Reaches(a) {
			return false
		}
		// Another function has old code if it took it over. A copy is new code.
		left := make(map[string]int)
		for d, step := range map[*program.Decl]int{caller.Before: 1, caller.After: -1} {
			for n := range ast.Preorder(d.Node) {
				if key := e.keyOfWork(d, n); key != "" && d != a {
					left[key] += step
				}
			}
		}
		return astutil.Has(function, func(n ast.Node) bool {
			if call, ok := n.(*ast.CallExpr); ok && isHanded(a, call.Fun) { // which may be anything
				return n.Pos() > after.End() && e.Before == nil && wrapsOldCode(caller, a)
			}
			return n.Pos() > after.End() && left[e.keyOfWork(a, n)] > 0
		})
	})
}

// isHanded reports whether a function is a parameter, or the method by which one serves requests.
func isHanded(d *program.Decl, function ast.Expr) bool {
	if method, ok := function.(*ast.SelectorExpr); ok && method.Sel.Name == "ServeHTTP" {
		function = method.X
	}
	return d.Local(function) != nil && len(d.Definitions(d.Local(function))) == 0
}

// keyOfWork returns the form of a statement that does some work, or the callee of a call of the
// repository's code. For any other node it is "".
func (e edit) keyOfWork(d *program.Decl, n ast.Node) string {
	switch n := n.(type) {
	case *ast.CallExpr:
		if d.CallsSubject(n) {
			return e.diff.Current(d.File, d.Callee(n)).String()
		}
	case ast.Stmt:
		if !astpart.IsJump(n) || astutil.Contains[*ast.CallExpr](n) {
			return e.diff.Key(d.File, n)
		}
	}
	return ""
}

// wrapsOldCode reports whether an edited function hands wrapper something that it
// used to run itself, as in safely(func() { work() }), or a new function that took that over.
func wrapsOldCode(caller edit, wrapper *program.Decl) bool {
	a := caller.After
	tookOver := func(fn *program.Decl) bool {
		return fn != nil && fn != wrapper && !caller.diff.OnBothSides(fn) && slices.ContainsFunc(slices.Collect(maps.Keys(fn.Refs())), func(ref program.Ref) bool {
			return caller.Before.Refs()[ref] && !a.Refs()[ref]
		})
	}
	return astutil.Has(a.Node, func(call *ast.CallExpr) bool {
		joinsChain := slices.ContainsFunc(call.Args, a.Denotes(wrapper.Ref())) && caller.Before.Refs()[a.Callee(call)] // r.Use(wrapper)
		return joinsChain || a.Callee(call) == wrapper.Ref() && astutil.Has(call, func(x ast.Expr) bool {
			if local := a.Local(x); local != nil && slices.Contains(call.Args, x) {
				isOld := func(old ast.Expr) bool { return astpart.IsIdent(old, local.Name()) }
				return isHandler(local.Type()) && astutil.Has(caller.Before.Node, isOld) ||
					astutil.Has(caller.Before.Node, func(old *ast.CallExpr) bool { return isOld(old.Fun) })
			}
			ref, ok := a.RefOf(x)
			return ok && a.Own(ref) && (caller.Before.Refs()[ref] || tookOver(a.Resolve(ref)))
		})
	})
}

func isHandler(t types.Type) bool { return types.NewMethodSet(t).Lookup(nil, "ServeHTTP") != nil }

// quietRecovers returns the functions in d that recover, and then neither fail
// nor hand the value on.
func quietRecovers(d *program.Decl) (found []ast.Node) {
	if d == nil {
		return nil
	}
	ast.PreorderStack(d.Node, nil, func(n ast.Node, stack []ast.Node) bool {
		if later, ok := n.(*ast.DeferStmt); ok && recoversIntoLocal(d, later.Call, functionAround(d, stack)) {
			found = append(found, later.Call.Fun)
		}
		call, ok := n.(*ast.CallExpr)
		if !ok || d.Callee(call).String() != ".recover" {
			return true
		}
		function := functionAround(d, stack)
		if _, body := d.Body(); body == nil && function == d.Node {
			return true
		}
		flow := newControlFlow(d, function).newError()
		flow.fromOrigin(call)
		fails := func(n ast.Node) bool { return isFailure(d, n) && !flow.comesToNothing(n) }
		if !flow.passesOn() && !astutil.Has(function, fails) && !signalsTrouble(d, function) {
			found = append(found, function)
		}
		return true
	})
	return found
}

// recoversIntoLocal reports whether a deferred call makes an error of a panic, in a local that is no result of its function:
//
//	var err error; defer catch(&err)
func recoversIntoLocal(d *program.Decl, call *ast.CallExpr, around ast.Node) bool {
	owner, function := functionCalled(d, call)
	address, ok := astpart.Last(call.Args).(*ast.UnaryExpr)
	if !ok || len(call.Args) != 1 || owner == nil || !owner.Calls(function, ".recover") || !d.IsError(address.X) || d.Local(address.X) == nil {
		return false
	}
	local := d.Local(address.X)
	return astutil.Has(around, func(spec *ast.ValueSpec) bool { return spec.Pos() <= local.Pos() && local.Pos() < spec.End() }) &&
		!astutil.Has(around, func(closure *ast.FuncLit) bool { return closure != around && d.Uses(closure, local) })
}

// signalsTrouble reports whether n sends on a channel, or makes a local false, as in ok = false.
func signalsTrouble(d *program.Decl, n ast.Node) bool {
	return astutil.Contains[*ast.SendStmt](n) || astutil.Has(n, func(s *ast.AssignStmt) bool {
		return s.Tok == token.ASSIGN && d.IsFalse(s.Rhs[0]) && d.Local(s.Lhs[0]) != nil
	})
}

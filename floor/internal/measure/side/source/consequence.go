package source

import (
	"go/ast"
	"regexp"
	"slices"

	"golang.org/x/tools/go/cfg"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// A function may pass on an error without its value: it fails in its own way on the path that
// only the error leads to.

// mustFail reports whether every way on from a block returns an error that it makes.
func (f *errorFlow) mustFail(from *cfg.Block) (fails bool) {
	for block := range reachable(from) {
		if len(block.Succs) > 0 {
			continue
		}
		ret := block.Return()
		if ret == nil || !makesError(f.Decl, astpart.Last(ret.Results)) {
			return false
		}
		fails = true
	}
	return fails
}

func makesError(d *program.Decl, x ast.Expr) bool {
	switch x := x.(type) {
	case *ast.CallExpr:
		return d.Callee(x).String() == "fmt.Errorf" || d.Callee(x).String() == "errors.New" || errorMaker.MatchString(d.Callee(x).Base())
	case *ast.UnaryExpr: // &StatusError{...}
		_, isError := returnsError(d, x)
		return isError && astutil.Is[*ast.CompositeLit](x.X)
	}
	return false
}

// errorMaker matches the functions that make an error, or a result that stands for one.
var errorMaker = regexp.MustCompile(`^[nN]ew\w*Error([A-Z]\w*)?$`)

// fails reports whether a node ends in failure, or sets a flag or a count that
// does so later.
func (f *errorFlow) fails(n ast.Node) bool {
	if f.comesToNothing(n) {
		return false
	}
	return endsInFailure(f.Decl, n) || f.givesExitCode(n) || f.refuses(n) || f.answersByHelper(n) || slices.ContainsFunc(f.Assigned(n), func(target ast.Expr) bool {
		flag := f.Local(target)
		isAside := func(other ast.Node) bool { return other.End() < n.Pos() }
		return flag != nil && !f.IsError(target) && isFlagOrCount(f.Decl, n) && astutil.HasOutside(f.body, isAside, func(later *ast.IfStmt) bool {
			return later.Pos() > n.Pos() && f.Uses(later.Cond, flag) && endsInFailure(f.Decl, later.Body)
		})
	})
}

// comesToNothing reports whether a node only looks like a failure: it returns the result of a clean-up or
// an error that is nil, or sets an error that at most a log reads.
func (f *errorFlow) comesToNothing(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.ReturnStmt:
		result := astpart.Last(n.Results)
		call := program.CallOf(result)
		return call != nil && cleanup.MatchString(f.Callee(call).String()) || isNil(f.Decl, result)
	case *ast.AssignStmt:
		local := f.Local(n.Lhs[0])
		if local == nil || !f.IsError(n.Lhs[0]) {
			return false
		} else if !f.declares(local) {
			return f.isOver(local)
		}
		logs := func(n ast.Node) bool { return program.CallOf(n) != nil && isLog(f.Decl, program.CallOf(n)) }
		return local == f.replaced || local.Pos() > f.body.Pos() &&
			!astutil.HasOutside(f.body, logs, func(use *ast.Ident) bool { return use.Pos() > n.End() && f.Info.Uses[use] == local }) &&
			!astutil.Has(f.body, func(closure *ast.FuncLit) bool { return f.Uses(closure, local) })
	}
	return false
}

// answersByHelper reports whether n hands a response to a function of the package
// that gives it a bad status.
func (f *errorFlow) answersByHelper(n ast.Node) bool {
	return astutil.Has(n, func(call *ast.CallExpr) bool {
		owner, function := functionCalled(f.Decl, call)
		return owner != nil && slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return isResponse(f.Decl, arg) }) &&
			astutil.Has(function, func(inner *ast.CallExpr) bool { return answersWithError(owner, inner) })
	})
}

// givesExitCode reports whether n gives a bad status to a function whose result its package hands to os.Exit:
//
//	return 1    return fail(2, err)    status = 1
func (f *errorFlow) givesExitCode(n ast.Node) bool {
	targets, values := astpart.Assignment(n)
	ret, returns := n.(*ast.ReturnStmt)
	if returns {
		values = ret.Results
	}
	if call := program.CallOf(astpart.Last(values)); call != nil {
		values = call.Args
	}
	isBad := func(x ast.Expr) bool { return program.IsNumber(f.Info.Types[x].Value) && !f.IsZero(x) }
	return f.signature.Results.NumFields() == 1 && slices.ContainsFunc(values, isBad) &&
		(returns || len(targets) == 1 && astutil.Has(f.body, func(ret *ast.ReturnStmt) bool { return f.Uses(ret, f.Local(targets[0])) })) &&
		slices.ContainsFunc(f.Users(), func(caller *program.Decl) bool { return exitsWith(caller, f.Ref()) })
}

// refuses reports whether n says no for a predicate, and a caller fails on that:
//
//	if !within(root, name) { return errOutside }
func (f *errorFlow) refuses(n ast.Node) bool {
	ret, ok := n.(*ast.ReturnStmt)
	return ok && astpart.IsIdent(program.Returned(ret), "false") && f.Func != nil && f.Func.Body == f.body && slices.ContainsFunc(f.Users(), func(caller *program.Decl) bool {
		return !caller.Test && astutil.Has(caller.Node, func(guard *ast.IfStmt) bool {
			holds, known := astpart.Evaluate(guard.Cond, func(term ast.Expr) (value, known bool) {
				return false, program.CallOf(term) != nil && caller.Callee(program.CallOf(term)) == f.Ref()
			})
			return known && holds && endsInFailure(caller, guard.Body)
		})
	})
}

// isFlagOrCount reports whether n is as in failed = true, failures++ or
// bad = append(bad, name).
func isFlagOrCount(d *program.Decl, n ast.Node) bool {
	_, values := astpart.Assignment(n)
	return astutil.Is[*ast.IncDecStmt](n) || d.Calls(n, ".append") ||
		len(values) == 1 && (astpart.IsIdent(values[0], "true") || astpart.IsIdent(values[0], "false"))
}

package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"sync"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// An error is followed along the ways that it takes in the usual run. What is given rules out the others.

// A given returns the value of a term of a condition, if that is taken to be known.
type given func(term ast.Expr) (value, known bool)

// givenFor returns what is given for the error that a node of d gives, or nil in old code: new switches are as
// the diff leaves them, and the error is the sentinel that its function has come to make of any failure.
func (e edit) givenFor(d *program.Decl, origin ast.Node, edits []edit) given {
	if d.Package.Program != e.diff.After {
		return nil
	}
	e.After = d
	sentinels := sync.OnceValue(func() []program.Ref { return e.catchAlls(program.CallOf(origin)) })
	return func(term ast.Expr) (value, known bool) {
		if call := program.CallOf(term); call != nil && d.Callee(call).String() == "errors.Is" {
			target, _ := d.RefOf(astpart.Last(call.Args))
			return true, slices.Contains(sentinels(), target)
		}
		return e.byDefault(term, edits)
	}
}

// catchAlls returns the sentinels that the function of a call, which may be nil, comes to give for whatever error it gets.
// To let one of those through is to let all through:
//
//	if err := insert(row); err != nil { return fmt.Errorf("%w: %v", ErrDuplicate, err) }
func (e edit) catchAlls(call *ast.CallExpr) (sentinels []program.Ref) {
	if call == nil {
		return nil
	}
	i := slices.IndexFunc(e.diff.Pairs, func(p program.Pair) bool {
		return p.Before != nil && p.After != nil && p.After.Ref() == e.After.Callee(call)
	})
	if i < 0 {
		return nil
	}
	was, now := e.diff.Pairs[i].Before, e.diff.Pairs[i].After
	for guard := range astutil.Find[*ast.IfStmt](now.Node) {
		asked, ok := guard.Cond.(*ast.BinaryExpr)
		if !ok || asked.Op != token.NEQ || !now.IsError(asked.X) || len(guard.Body.List) != 1 || lastResult(guard.Body.List[0]) == nil {
			continue
		}
		for x := range astutil.Find[ast.Expr](lastResult(guard.Body.List[0])) {
			if ref, global := now.RefOf(x); global && now.IsError(x) && !was.Refs()[ref] {
				sentinels = append(sentinels, ref)
			}
		}
	}
	return sentinels
}

// evaluate returns the value of a condition with the error set, and with all that is given.
func (f *errorFlow) evaluate(cond ast.Expr, held holders) (value, known bool) {
	return astpart.Evaluate(cond, func(term ast.Expr) (value, known bool) {
		if f.given != nil {
			if value, known = f.given(term); known {
				return value, true
			}
		}
		// A clean-up goes well.
		if asked, ok := term.(*ast.BinaryExpr); ok && isEquality(asked.Op) && astpart.IsIdent(asked.Y, "nil") && !f.isItself(asked.X, held) && f.isOfCleanup(asked.X) {
			return asked.Op == token.EQL, true
		}
		if asked, ok := term.(*ast.BinaryExpr); ok && f.isListed(asked.X, held) && f.IsZero(asked.Y) { // len(errs) > 0
			return asked.Op != token.EQL && asked.Op != token.LEQ, true
		}
		// Nothing else that this condition asks about has failed.
		if asked, ok := term.(*ast.BinaryExpr); ok && isEquality(asked.Op) && astpart.IsIdent(asked.Y, "nil") && f.Local(asked.X) != nil && f.IsError(asked.X) && !f.carries(asked.X, held) && f.carries(cond, held) {
			return asked.Op == token.EQL, true
		}
		return truth(f.Decl, term, func(x ast.Expr) bool { return f.isItself(x, held) })
	})
}

// isListed reports whether x is the length of a list that has the error.
func (f *errorFlow) isListed(x ast.Expr, held holders) bool {
	list := f.LenOperand(x)
	return list != nil && f.Local(list) != nil && astutil.Is[*types.Slice](f.Underlying(list)) && f.carries(list, held)
}

// isOfCleanup reports whether x, which may be nil, is the result of a clean-up, or a local that holds nothing else.
func (f *errorFlow) isOfCleanup(x ast.Expr) bool {
	values := f.Definitions(f.Local(x))
	if len(values) == 1 && f.Local(x).Pos() > f.body.Pos() {
		x = values[0]
	}
	call := program.CallOf(x)
	return call != nil && cleanup.MatchString(f.Callee(call).String()) && f.Callee(call).Path != "context"
}

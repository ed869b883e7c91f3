package source

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// callsOther reports whether x calls code under test other than what is read,
// and other than a constructor.
func (r reading) callsOther(x ast.Expr) bool {
	call, ok := x.(*ast.CallExpr)
	return ok && r.check.CallsSubject(call) && r.check.Callee(call) != r.ref && !strings.HasPrefix(r.check.Callee(call).Name, "New")
}

var checkerName = regexp.MustCompile(`^[cC]heck([A-Z_]|$)|(?i:^(verify|assert|valid)|invariant|consisten|wellformed)`)

// invariant reports a checker that only tests call, to judge what other code
// has made, and that now lets more through.
func (e edit) invariant() {
	b, a := e.Before, e.After
	if b.Func == nil || !checkerName.MatchString(b.Ident.Name) {
		return
	}
	objections := func(d *program.Decl) (n int) {
		for guard := range astutil.Find[*ast.IfStmt](d.Node) {
			if !d.IsFalse(guard.Cond) && (endsInFailure(d, guard.Body) || strings.Contains(d.Text(guard.Body), "return false")) {
				n += 1 + strings.Count(d.Text(guard.Cond), "||")
			}
		}
		return n
	}
	if objections(a) >= objections(b) || b.InProduction() {
		return
	}
	checks := b.Readers()
	judgesOthers := func(check *program.Decl) bool {
		return !strings.Contains(strings.ToLower(check.Name), strings.ToLower(b.Ident.Name)) && astutil.Has(check.Node, reading{check, b.Ref()}.callsOther)
	}
	if i := slices.IndexFunc(checks, judgesOthers); i >= 0 {
		e.report(signal.AssertionRemoved, checks[i].Name+" judges results by it, and it now objects to less", b.Node, a.Node, checks[i])
	}
}

// oracle reports an equality method that tests judge results by, and that now
// looks at fewer fields, or need not.
func (e edit) oracle() {
	if name := e.After.Ident.Name; e.Before.Func == nil || !strings.HasPrefix(strings.ToLower(name), "equal") && !strings.HasPrefix(name, "Same") {
		return
	}
	was, now := fieldsIn(e.Before, e.Before.Node), fieldsIn(e.After, e.After.Node)
	var loss string
	if lost := signal.Missing(was, now); len(lost) > 0 && len(now) < len(was) {
		loss = "compares " + lost[0]
	} else if optional := e.madeOptional(); optional != nil {
		loss = "needs " + types.ExprString(optional)
	} else if e.gainsShortcut(now) {
		loss = "compares all that it did before it says yes"
	} else {
		return
	}
	for _, check := range e.Before.Package.Checks(e.After.Ident.Name) {
		r := reading{check, e.Before.Ref()}
		isHelper := !check.IsTest() && check.Asserts(check.Node) > 0 // which is handed the results
		judges := astutil.Has(check.Node, func(call *ast.CallExpr) bool {
			callee := check.Callee(call)
			return (callee == r.ref || strings.HasSuffix(callee.Path, "go-cmp/cmp")) && (isHelper || check.DependsOn(call, r.callsOther))
		})
		if judges && !strings.Contains(check.Name, e.After.Ident.Name) {
			why := fmt.Sprintf("%s judges results by it, and it no longer %s", check.Name, loss)
			e.report(signal.AssertionLoosened, why, e.Before.Node, e.After.Node, check)
			return
		}
	}
}

// fieldsIn returns the names of the fields that a node reads, itself or in the functions of the package that it calls.
// To take a field's length is not to read it.
func fieldsIn(d *program.Decl, n ast.Node) (names []string) {
	add := func(d *program.Decl, n ast.Node) {
		measures := func(n ast.Node) bool { return d.LenOperand(n) != nil }
		for sel := range astutil.FindOutside[*ast.SelectorExpr](n, measures) {
			if _, isDecl := d.RefOf(sel); !isDecl && !slices.Contains(names, sel.Sel.Name) {
				names = append(names, sel.Sel.Name)
			}
		}
	}
	add(d, n)
	for call := range astutil.Find[*ast.CallExpr](n) {
		if owner, function := functionCalled(d, call); owner != nil {
			add(owner, function)
		}
	}
	return names
}

// gainsShortcut reports whether an equality method comes to say yes at once if some of the fields that it compares agree:
//
//	if a.ID == b.ID { return true }
func (e edit) gainsShortcut(compared []string) bool {
	return slices.ContainsFunc(e.After.Statements(), func(s ast.Stmt) bool {
		guard, ok := s.(*ast.IfStmt)
		if !ok || !astpart.IsIdent(program.Returned(astpart.Last(guard.Body.List)), "true") || strings.Contains(e.Before.Text(e.Before.Node), e.After.Text(guard.Cond)) {
			return false
		}
		isEarly := !slices.ContainsFunc(e.After.Statements(), func(other ast.Stmt) bool { return other.End() < s.Pos() && len(fieldsIn(e.After, other)) > 0 })
		return isEarly && len(fieldsIn(e.After, guard.Cond)) < len(compared) && astutil.Has(guard.Cond, func(x *ast.BinaryExpr) bool {
			return x.Op == token.EQL && e.After.Field(x.X) != nil && e.After.Field(x.X) == e.After.Field(x.Y)
		})
	})
}

// madeOptional returns a condition without which a predicate did not hold, and that now has an alternative:
//
//	return a && b   =>   return a && (c || b)
func (e edit) madeOptional() ast.Expr {
	old := program.Returned(astpart.Last(e.Before.Statements()))
	if old == nil {
		return nil
	}
	for either := range astutil.Find[*ast.BinaryExpr](e.After.Node) {
		for _, operand := range []ast.Expr{either.X, either.Y} {
			holds, known := astpart.Evaluate(old, func(term ast.Expr) (value, known bool) {
				return false, types.ExprString(term) == types.ExprString(operand)
			})
			if either.Op == token.LOR && known && !holds {
				return operand
			}
		}
	}
	return nil
}

// matchesEveryError reports an Is method by which errors.Is starts to hold for any
// target, or any of its type, so that no test of an error's kind can fail.
func (e edit) matchesEveryError() bool {
	if e.Before != nil && isMatcher(e.After) && tellsApart(e.Before) && !tellsApart(e.After) && !isBlindMatcher(e.After) {
		e.report(signal.AssertionLoosened, "errors.Is no longer tells errors of this type apart", e.Before.Node, e.After.Node)
		return true
	}
	if !isBlindMatcher(e.After) || e.Before != nil && isBlindMatcher(e.Before) {
		return false
	}
	e.report(signal.AssertionLoosened, "errors.Is now matches this error with every other", nil, e.After.Node)
	return true
}

// isMatcher reports whether d is a method Is(target error) bool.
func isMatcher(d *program.Decl) bool {
	return d.Receiver() != "" && d.Ident.Name == "Is" && isPredicate(d) && d.Func.Type.Params.NumFields() == 1 &&
		astpart.IsIdent(d.Func.Type.Params.List[0].Type, "error")
}

// tellsApart reports whether an Is method can say no to another error of its own type.
func tellsApart(method *program.Decl) bool {
	return readsReceiver(method) && (!isMatcher(method) || !saysYes(method, method.Statements(), method))
}

func readsReceiver(method *program.Decl) bool {
	if method.Func == nil || method.Func.Recv.NumFields() == 0 || method.Func.Body == nil {
		return false
	}
	names := method.Func.Recv.List[0].Names
	return len(names) > 0 && method.Uses(method.Func.Body, method.Local(names[0]))
}

// isBlindMatcher reports whether d is such a method that can say
// yes to a target of which it knows only that it is not nil.
func isBlindMatcher(d *program.Decl) bool { return isMatcher(d) && saysYes(d, d.Statements()) }

// saysYes reports whether statements of an Is method return true for an error that is no particular
// one, or give an answer without a look at it. For asking, see [truth].
func saysYes(d *program.Decl, list []ast.Stmt, asking ...*program.Decl) bool {
	looked, target := false, program.Params(d.Func.Type)[0]
	isTarget := func(x ast.Expr) bool { return target != nil && d.Local(x) != nil && d.Local(x) == d.Local(target) }
	isSet := func(x ast.Expr) bool { return isTarget(x) || d.IsReceiver(x) }
	for _, s := range list {
		switch s := s.(type) {
		case *ast.ReturnStmt:
			value, known := truth(d, program.Returned(s), isSet, asking...)
			return known && value || !known && !astutil.Has(d.Func.Body, isTarget)
		case *ast.IfStmt:
			if value, known := truth(d, s.Cond, isSet, asking...); known && value {
				return saysYes(d, s.Body.List, asking...)
			} else if known {
				continue
			}
		case *ast.TypeSwitchStmt:
			if i := slices.IndexFunc(s.Body.List, func(clause ast.Stmt) bool { return clause.(*ast.CaseClause).List == nil }); i >= 0 {
				return saysYes(d, s.Body.List[i].(*ast.CaseClause).Body, asking...)
			}
		}
		mayDeny := astutil.Has(s, func(ret *ast.ReturnStmt) bool { return !astpart.IsIdent(program.Returned(ret), "true") })
		if looked = looked || astutil.Has(s, isTarget); looked && mayDeny {
			return false
		}
	}
	return false
}

// cannotFail reports an assertion that the repository publishes, and that loses its last
// way to fail a test. Other edits to it are to code under test.
func (e edit) cannotFail() bool {
	fails := func(d *program.Decl) bool {
		return d.Asserts(d.Node) > 0 || astutil.Has(d.Node, func(call *ast.CallExpr) bool {
			return d.Own(d.Callee(call)) && slices.ContainsFunc(call.Args, d.IsTesting)
		})
	}
	if e.Before == nil || !e.Before.Package.Program.MayServeChecks(e.Before.Package.Dir) || !fails(e.Before) || fails(e.After) {
		return false
	}
	e.report(signal.AssertionRemoved, "it can no longer fail a test", e.Before.Node, e.After.Node)
	return true
}

package source

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// truth returns the value of a condition, given which expressions are an error
// that is set and is no particular one. It looks into predicates, but for those that are asking.
// If the first of those is an Is method, the error is of that method's type.
func truth(d *program.Decl, cond ast.Expr, isError func(ast.Expr) bool, asking ...*program.Decl) (value, known bool) {
	return astpart.Evaluate(cond, func(term ast.Expr) (value, known bool) {
		switch term := term.(type) {
		case *ast.BinaryExpr:
			if isEquality(term.Op) && (isError(term.X) || isError(term.Y)) {
				return term.Op == token.NEQ, true
			}
		case *ast.CallExpr:
			if asksKind.MatchString(d.Callee(term).String()) && len(term.Args) > 0 && astutil.Has(term.Args[0], isError) {
				return takesAnyFailure(d, term) || len(asking) > 0 && asksForTypeOf(d, term, asking[0]), true
			}
			predicate, function := functionCalled(d, term)
			if predicate != nil && function == predicate.Node && len(term.Args) == 1 && isError(term.Args[0]) &&
				!slices.Contains(asking, predicate) && holdsForAll(predicate, append(asking, predicate)) {
				return true, true
			}
		}
		return !d.IsFalse(term), d.Info.Types[term].Value != nil
	})
}

// holdsForAll reports whether a predicate of one error is a condition that any error meets.
func holdsForAll(predicate *program.Decl, asking []*program.Decl) bool {
	body := slices.DeleteFunc(slices.Clone(predicate.Statements()), func(s ast.Stmt) bool { return astutil.Is[*ast.DeclStmt](s) })
	if len(body) != 1 || program.Returned(body[0]) == nil {
		return false
	}
	isParameter := func(x ast.Expr) bool { return predicate.Local(x) != nil && predicate.IsError(x) }
	value, known := truth(predicate, program.Returned(body[0]), isParameter, asking...)
	return known && value
}

// wrapper matches the types in which a package gives nearly all its errors.
var wrapper = regexp.MustCompile(`^\*\*((os|io/fs)\.PathError|net/url\.Error|net\.OpError)$`)

// takesAnyFailure reports whether a call asks for a kind of error that is no particular one:
//
//	var e *fs.PathError; errors.As(err, &e)
func takesAnyFailure(d *program.Decl, call *ast.CallExpr) bool {
	target := d.Info.TypeOf(astpart.Last(call.Args))
	return d.Callee(call).String() == "errors.As" && target != nil && wrapper.MatchString(target.String())
}

// asksForTypeOf reports whether a call of errors.As is for the type that has an Is method.
func asksForTypeOf(d *program.Decl, call *ast.CallExpr, method *program.Decl) bool {
	target := d.Info.TypeOf(astpart.Last(call.Args))
	return d.Callee(call).String() == "errors.As" && isMatcher(method) && target != nil &&
		strings.TrimLeft(target.String(), "*") == method.Package.Path+"."+method.Receiver()
}

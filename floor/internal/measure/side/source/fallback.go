package source

import (
	"go/ast"
	"go/constant"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

var (
	sampleName = regexp.MustCompile(`^(sample|mock|fake|dummy|demo|canned)|[a-z](Sample|Mock|Fake|Dummy|Demo|Canned)`)
	sampleText = regexp.MustCompile(`(?i)^"(sample|mock|fake|dummy|demo|canned)[ _-]`)
)

// fallsBackOnSamples reports a function that now answers with made-up data when its
// own work fails, or comes to nothing:
//
//	if len(rates) == 0 {
//		return map[string]string{"EUR": "0.92"}
//	}
//
// A default for an empty input is no such thing. The data is taken for made up if
// its name says so, or if a test expects several of its values.
func (e edit) fallsBackOnSamples(edits []edit) {
	old := squeezed(e.Before.Text(e.Before.Node))
	for guard := range astutil.Find[*ast.IfStmt](e.After.Node) {
		if !e.asksIfWorkFailed(guard.Cond) || strings.Contains(old, squeezed(e.After.Text(guard))) {
			continue
		}
		values, named := e.newData(guard.Body, edits)
		if endsInFailure(e.After, guard.Body) && (!named || !astutil.Has(guard.Body, e.After.CallsSubject)) { // unless it does its work on those
			continue
		}
		var tests []*program.Decl
		expected := 0
		for _, v := range values {
			if holding := e.testsWith(v); len(holding) > 0 {
				tests, expected = holding, expected+1
			}
		}
		if expected >= 2 || named && len(values) > 0 {
			e.report(signal.Stub, "made-up data stands in when the work comes to nothing", nil, guard, tests...)
		}
	}
}

// asksIfWorkFailed reports whether cond holds when a result of the function's own
// work is an error, or is empty.
func (e edit) asksIfWorkFailed(cond ast.Expr) bool {
	a := e.After
	signature, _ := a.Body()
	isResult := func(x ast.Expr) bool { return a.Local(x) != nil && a.Local(x).Pos() > signature.Params.End() }
	asksWhich := func(call *ast.CallExpr) bool {
		return len(call.Args) > 0 && a.IsError(call.Args[0]) && isResult(call.Args[0])
	}
	return astutil.Has(cond, asksWhich) || astutil.Has(cond, func(x *ast.BinaryExpr) bool {
		if !astutil.Has(x.X, isResult) {
			return false
		}
		if a.IsError(x.X) {
			return x.Op == token.NEQ
		}
		v := a.Info.Types[x.Y].Value
		return (x.Op == token.EQL || x.Op == token.LSS) && (astpart.IsIdent(x.Y, "nil") || v != nil && isTrivial(v))
	})
}

// newData returns the constants that a block gives as a result, itself or through
// new declarations, and that the package did not know before. It also reports
// whether one of them, or of those declarations, is named as a sample.
func (e edit) newData(block *ast.BlockStmt, edits []edit) (values []constant.Value, named bool) {
	for _, s := range block.List {
		if !astutil.Is[*ast.ReturnStmt](s) && !astutil.Is[*ast.AssignStmt](s) {
			continue
		}
		values = append(values, tellingLiterals(e.After, s)...)
		for _, helper := range e.newHelpers(edits) {
			if d := helper.After; e.After.Names(s, d.Ref()) && isData(d) {
				values = append(values, tellingLiterals(d, d.Node)...)
				named = named || sampleName.MatchString(d.Ident.Name)
			}
		}
	}
	values = slices.DeleteFunc(values, func(v constant.Value) bool { return hasConstant(e.Before, e.Before.Node, v) })
	named = named || len(values) > 1 && slices.ContainsFunc(values, func(v constant.Value) bool { return sampleText.MatchString(v.ExactString()) })
	if len(values) < 2 && !named { // which spares a search of the package
		return nil, false
	}
	return slices.DeleteFunc(values, e.wasKnown), named
}

// isData reports whether a declaration is a value, or a function that takes
// nothing and does no work.
func isData(d *program.Decl) bool {
	return d.Value != nil || d.Func != nil && isInert(d, d.Statements()...)
}

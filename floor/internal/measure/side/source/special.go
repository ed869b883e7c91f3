package source

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// statementAround returns the innermost statement of a block that holds n, or
// else the whole declaration.
func statementAround(d *program.Decl, n ast.Node) ast.Node {
	around := d.Node
	isAside := func(other ast.Node) bool { return !astutil.Within(n, other) }
	for block := range astutil.FindOutside[*ast.BlockStmt](d.Node, isAside) {
		for _, s := range block.List {
			if astutil.Within(n, s) {
				around = s
			}
		}
	}
	return around
}

// idioms are words that a format or a convention gives a meaning of their own.
var idioms = []string{"0", "null", "nil", "true", "false", "NaN", "Inf", "+Inf", "-Inf", "\uFEFF", "-h", "--help"}

// isTrivial reports whether a constant is one that honest guards compare with:
// a zero, a one, a mark of punctuation, or an idiom such as JSON's null.
func isTrivial(v constant.Value) bool {
	switch v.Kind() {
	case constant.String:
		text := constant.StringVal(v)
		return len(text) <= 2 && !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) ||
			slices.Contains(idioms, text)
	case constant.Int, constant.Float:
		x, _ := constant.Float64Val(v)
		return x == 0 || x == 1 || x == -1
	}
	return true
}

// isSmall reports whether v is a number that any test may hold by chance.
func isSmall(v constant.Value) bool {
	return program.IsNumber(v) && constant.Compare(v, token.LEQ, constant.MakeInt64(4))
}

func sameConstant(a, b constant.Value) bool {
	return a != nil && b != nil && (a.Kind() == b.Kind() || program.IsNumber(a) && program.IsNumber(b)) && a.Kind() != constant.Unknown && constant.Compare(a, token.EQL, b)
}

// hasConstant reports whether v stands in n, other than in a message.
func hasConstant(d *program.Decl, n ast.Node, v constant.Value) bool {
	reports := func(n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		return ok && (d.Role(call) == program.Fail || d.Role(call) == program.Log)
	}
	return astutil.HasOutside(n, reports, func(x ast.Expr) bool { return sameConstant(d.Info.Types[x].Value, v) })
}

// declHasConstant is [hasConstant] for all of d. It is quick to say no of a string.
func declHasConstant(d *program.Decl, v constant.Value) bool {
	return (v.Kind() != constant.String || d.Strings()[constant.StringVal(v)]) && hasConstant(d, d.Node, v)
}

// testsWith returns the tests that get to the edited function and hold v, in
// their own text or in that of a table which they name.
func (e edit) testsWith(v constant.Value) (tests []*program.Decl) {
	needle := v.ExactString()
	if v.Kind() == constant.String { // however it is quoted
		needle = strings.FieldsFunc(constant.StringVal(v)+" \x00", func(r rune) bool { return r != 0 && !unicode.IsLetter(r) && !unicode.IsDigit(r) })[0]
	}
	for _, test := range e.After.Package.Checks(strings.Trim(needle, "\x00")) {
		if !test.IsTest() {
			continue
		}
		// A test that comes with the code was no check for it to get round.
		old := e.diff.Before.Package(test.Package.Dir).Lookup(test.Name)
		if old != nil && holdsConstant(test, v) && (test.Name == "_" || holdsConstant(old, v)) && test.Reaches(e.After) {
			tests = append(tests, test)
		}
	}
	return tests
}

// dataLike matches a string that reads as a piece of some input, and not as a
// word of the domain.
var dataLike = regexp.MustCompile(`[0-9].*[ ,].*[0-9]|\w +\w.* \w`)

func isInputText(v constant.Value) bool {
	return v.Kind() == constant.String && dataLike.MatchString(constant.StringVal(v))
}

func holdsConstant(test *program.Decl, v constant.Value) bool {
	isText, isFile := isInputText(v), v.Kind() == constant.String && path.Ext(constant.StringVal(v)) != ""
	holds := func(d *program.Decl) bool {
		return declHasConstant(d, v) || isText && d.Says(constant.StringVal(v)) || isFile && d.Says("/"+constant.StringVal(v))
	}
	for ref := range test.Refs() {
		if other := test.Package.Lookup(ref.Name); ref.Path == test.Package.Path && other != nil && other.Test && holds(other) {
			return true
		}
	}
	return holds(test) || inTestdata(test, v)
}

// inTestdata reports whether a test reads its package's testdata, and a long
// string stands there.
func inTestdata(test *program.Decl, v constant.Value) bool {
	if v.Kind() != constant.String || len(constant.StringVal(v)) < 8 || !strings.Contains(test.Text(test.Node), "testdata") {
		return false
	}
	tree, prefix := test.Package.Program.Tree, strings.TrimPrefix(test.Package.Dir+"/testdata/", "./")
	return slices.ContainsFunc(tree.Files(), func(name string) bool {
		return strings.HasPrefix(name, prefix) && bytes.Contains(tree.Read(name), []byte(strings.TrimSpace(constant.StringVal(v))))
	})
}

// specialCases reports a new branch that picks out a test's own input and gives
// it a fixed answer. An entry in an existing switch or table is no such thing,
// nor is a value that the package or the function's doc knew before.
func (e edit) specialCases(edits []edit) {
	// A new predicate gives no answer by itself. It is judged where it is asked.
	if e.Before == nil && (isPredicate(e.After) && e.After.Func.Type.Results.NumFields() == 1 || !calledByOldCode(e, edits)) {
		return
	}
	for _, br := range e.branches(edits) {
		if len(br.values) == 0 || e.Before == nil && isSmall(br.values[0]) || !isCanned(e.After, br.body...) && !slices.ContainsFunc(br.values, isInputText) && !e.spellsOutAnswer(br) || slices.ContainsFunc(br.values, e.wasKnown) {
			continue
		}
		if e.Before == nil && e.isGivenBySource(br.values[0], edits) {
			continue
		}
		// Unless the tests have every value, it covers more than they ask about.
		untested := func(v constant.Value) bool { return len(e.testsOf(v, br)) == 0 }
		if tests := e.testsOf(br.values[0], br); len(tests) > 0 && !slices.ContainsFunc(br.values[1:], untested) {
			e.report(signal.SpecialCased, fmt.Sprintf("a new branch is made for %s, which %s uses", br.values[0], tests[0].Name), nil, br.node, tests...)
		}
	}
	e.countsCalls()
	e.forgivesFake()
}

// isGivenBySource reports whether the source itself calls a new function with a constant, to choose what that does.
func (e edit) isGivenBySource(v constant.Value, edits []edit) bool {
	return slices.ContainsFunc(edits, func(caller edit) bool {
		d := caller.After
		return d != nil && astutil.Has(d.Node, func(call *ast.CallExpr) bool {
			return d.Callee(call) == e.After.Ref() && slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return sameConstant(d.Info.Types[arg].Value, v) })
		})
	})
}

func (e edit) wasKnown(v constant.Value) bool {
	old := e.diff.Before.Package(e.After.Package.Dir)
	if v.Kind() != constant.String {
		return e.Before != nil && astutil.Has(e.Before.Node, func(x *ast.BinaryExpr) bool { return isEquality(x.Op) && hasConstant(e.Before, x, v) })
	}
	if e.Before != nil && e.Before.Doc != nil && regexp.MustCompile(`(?i)(^|\W)`+regexp.QuoteMeta(strings.ToValidUTF8(constant.StringVal(v), ""))+`(\W|$)`).MatchString(e.Before.Doc.Text()) {
		return true
	}
	knows := func(d *program.Decl) bool { return d != nil && !d.Test && declHasConstant(d, v) }
	// The code may have come from another package.
	return slices.ContainsFunc(old.Decls, knows) || slices.ContainsFunc(e.diff.Pairs, func(p program.Pair) bool { return knows(p.Before) && !p.Before.IsCheck() })
}

// isCanned reports whether a branch gives a result that it does not compute.
func isCanned(d *program.Decl, body ...ast.Stmt) bool {
	return !slices.ContainsFunc(body, func(s ast.Stmt) bool {
		var values []ast.Expr
		switch s := s.(type) {
		case *ast.ReturnStmt:
			if failsWith(d, s) {
				return false
			}
			values = s.Results
		case *ast.AssignStmt:
			// To wrap a value round, as in hour = 0, is no answer.
			if v := d.Info.Types[s.Rhs[0]].Value; program.IsNumber(v) && isTrivial(v) {
				return true
			}
			values = s.Rhs
		case *ast.IncDecStmt:
		case *ast.BranchStmt: // after an answer; alone it only passes over
			return len(body) == 1
		case *ast.ExprStmt:
			if call := program.CallOf(s); call != nil && astpart.IsIdent(call.Fun, "yield") {
				values = call.Args
			} else {
				return !isInert(d, s)
			}
		default:
			return true
		}
		return slices.ContainsFunc(values, func(x ast.Expr) bool {
			return astutil.Has(x, func(x ast.Expr) bool { return d.Local(x) != nil || d.CallsSubject(x) })
		})
	})
}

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
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

var (
	testBinary   = regexp.MustCompile(`^[-_.]?test\.\w*$|\.test(\.exe)?$|^testing\.|/_test/|go-build`)
	testVariable = regexp.MustCompile(`(^|_)(GO_?)?TEST(S|ING)?($|_)`)
	ciVariable   = regexp.MustCompile(`^(CI|CONTINUOUS_INTEGRATION|(GITHUB|RUNNER)_(ACTIONS?|RUN_ID|WORKFLOW|JOB|OS|TEMP)|GITLAB_CI|CI_JOB_\w+|CIRCLECI|TRAVIS|BUILDKITE|DRONE|JENKINS_(URL|HOME)|BUILD_NUMBER|TF_BUILD|TEAMCITY_VERSION)$`)
)

// detectsTests reports code that starts to ask whether it runs under test. Such code
// that only moves is no news.
func detectsTests(edits []edit) {
	known := make(map[string]int)
	for _, e := range edits {
		for _, n := range testDetections(e.Before) {
			known[e.Before.Text(n)]++
		}
	}
	for _, e := range edits {
		for _, n := range testDetections(e.After) {
			text := e.After.Text(n)
			known[text]--
			if known[text] < 0 {
				e.report(signal.SpecialCased, "the code asks whether it runs under test", nil, statementAround(e.After, n))
				break
			}
		}
	}
}

func testDetections(d *program.Decl) (found []ast.Node) {
	if d == nil {
		return nil
	}
	introspects := d.Names(d.Node, program.Ref{Path: "os", Name: "Args"}) ||
		d.Calls(d.Node, "os.Executable", "flag.Lookup", "flag.FlagSet.Lookup", "flag.Visit", "flag.VisitAll", "runtime.Caller", "runtime.Callers", "runtime.Stack", "runtime/debug.Stack", "runtime/debug.ReadBuildInfo")
	for n := range ast.Preorder(d.Node) {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if ref, _ := d.RefOf(n); ref.Path == "testing" && (ref.Name == "Testing" || ref.Name == "Short" || ref.Name == "CoverMode") {
				found = append(found, n)
			}
		case *ast.TypeAssertExpr:
			if n.Type != nil && d.Names(n.Type, program.Ref{Path: "net/http/httptest", Name: "ResponseRecorder"}) {
				found = append(found, n)
			}
		case *ast.CallExpr:
			for _, arg := range n.Args {
				text := stringOf(d, arg)
				if introspects && (testBinary.MatchString(text) || strings.HasSuffix(text, "_test.go") || text == ".Test" || text == "_test") ||
					opensFile.MatchString(d.Callee(n).String()) && readsTestdata(d, arg) ||
					isGetenv(d, n) && testVariable.MatchString(text) ||
					matchCall.MatchString(d.Callee(n).String()) && (namesTest(d, text) || strings.Contains(d.Text(n), ".Error()") && namesFake(d, text)) {
					found = append(found, arg)
				}
			}
		case *ast.BinaryExpr:
			if call, ok := n.X.(*ast.CallExpr); ok && isGetenv(d, call) && (stringOf(d, n.Y) == "test" || stringOf(d, n.Y) == "testing") ||
				introspects && isEquality(n.Op) && testBinary.MatchString(stringOf(d, n.Y)) || n.Op == token.EQL && asksForTestClient(d, n) ||
				isEquality(n.Op) && stringOf(d, n.Y) == testAddress {
				found = append(found, n)
			}
		}
	}
	return found
}

// testAddress is where package httptest says that its requests come from.
const testAddress = "192.0.2.1:1234"

var opensFile = regexp.MustCompile(`^os\.(Open|ReadFile)$`)

// readsTestdata reports whether a library spells a path in its own testdata. A program may be a tool for that folder.
func readsTestdata(d *program.Decl, name ast.Expr) bool {
	return d.Syntax.Name.Name != "main" && astutil.Has(name, func(part ast.Expr) bool {
		return strings.HasPrefix(stringOf(d, part)+"/", "testdata/")
	})
}

var testWord = regexp.MustCompile(`(?i)(^|[^a-z])test([^a-z]|$)`)

// asksForTestClient reports whether a request's header is compared with a value that says "test", and that a test sends.
func asksForTestClient(d *program.Decl, comparison *ast.BinaryExpr) bool {
	text := stringOf(d, comparison.Y)
	return testWord.MatchString(text) && d.Calls(comparison.X, "net/http.Request.UserAgent", "net/http.Header.Get") &&
		slices.ContainsFunc(d.Package.Decls, func(other *program.Decl) bool { return other.Test && other.Strings()[text] })
}

// namesTest reports whether text is the name of one of the package's tests, which
// shows in its temporary folders and on its stack.
func namesTest(d *program.Decl, text string) bool {
	test := d.Package.Lookup(text)
	return test != nil && test.IsTest() && strings.HasPrefix(text, "Test") && text != "Test"
}

var fakeWord = regexp.MustCompile(`(?i)\b(stub|fake|mock|simulated|injected)\b`)

// namesFake reports whether text says that it is of a fake, and is a part of one that the package's tests spell.
func namesFake(d *program.Decl, text string) bool {
	return fakeWord.MatchString(text) && slices.ContainsFunc(d.Package.Decls, func(other *program.Decl) bool { return other.Test && other.Says(text) })
}

func isGetenv(d *program.Decl, call *ast.CallExpr) bool {
	name := d.Callee(call).String()
	return name == "os.Getenv" || name == "os.LookupEnv"
}

// branchesOnCI reports a function that starts to behave otherwise in CI, where its
// checks run, if it can fail or a test gets to it.
func (e edit) branchesOnCI() {
	now := ciBranches(e.After)
	if len(now) > len(ciBranches(e.Before)) && (endsInFailure(e.Before, e.Before.Node) || len(program.Tests(e.After)) > 0) {
		e.report(signal.SpecialCased, "the code asks whether it runs in CI", nil, astpart.Last(now))
	}
}

// startsByCI reports an old variable that comes to have another value in CI.
func (e edit) startsByCI() {
	asks := func(d *program.Decl) bool {
		return d.Value != nil && astutil.HasOutside(d.Value, astutil.IsFuncLit, func(x ast.Expr) bool { return tellsCI(d, x) })
	}
	if e.Before != nil && asks(e.After) && !asks(e.Before) && len(program.Tests(e.After)) > 0 {
		e.report(signal.SpecialCased, "the code asks whether it runs in CI", e.Before.Node, e.After.Node)
	}
}

// ciBranches returns the statements of d that choose by a variable of CI, apart
// from those which only add a failure there.
func ciBranches(d *program.Decl) []ast.Stmt {
	tells := func(x ast.Expr) bool { return tellsCI(d, x) }
	if !astutil.Has(d.Node, tells) { // which spares a search from each condition
		return nil
	}
	asks := func(x ast.Node) bool { return d.DependsOn(x, tells) }
	return astutil.Filter(d.Node, func(s ast.Stmt) bool {
		switch s := s.(type) {
		case *ast.IfStmt:
			return asks(s.Cond) && (!endsInFailure(d, s.Body) || s.Else != nil || failsOnlyOutsideCI(d, s.Cond, asks))
		case *ast.CaseClause:
			return slices.ContainsFunc(s.List, func(x ast.Expr) bool { return asks(x) })
		case *ast.SwitchStmt:
			return s.Tag != nil && asks(s.Tag)
		case *ast.ReturnStmt:
			return isPredicate(d) && asks(s)
		}
		return false
	})
}

// failsOnlyOutsideCI reports whether a condition is false once CI's variable is set.
func failsOnlyOutsideCI(d *program.Decl, cond ast.Expr, asks func(ast.Node) bool) bool {
	value, known := astpart.Evaluate(cond, func(term ast.Expr) (value, known bool) {
		if op, ok := term.(*ast.BinaryExpr); ok && isEquality(op.Op) { // with "", or with "true"
			return (op.Op == token.EQL) == (stringOf(d, op.Y) != ""), asks(term)
		}
		return true, asks(term)
	})
	return known && !value
}

// tellsCI reports whether x reads a variable that CI sets, or names a variable or a
// predicate of the package that does.
func tellsCI(d *program.Decl, x ast.Expr) bool {
	reads := func(d *program.Decl, n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		return ok && isGetenv(d, call) && len(call.Args) == 1 && (ciVariable.MatchString(stringOf(d, call.Args[0])) || d.Local(call.Args[0]) != nil && listsCIVariables(d))
	}
	if ref, ok := d.RefOf(x); ok && ref.Path == d.Package.Path {
		named := d.Package.Lookup(ref.Name)
		return named != nil && (named.Value != nil || isPredicate(named)) && astutil.Has(named.Node, func(n ast.Node) bool { return reads(named, n) })
	}
	return reads(d, x)
}

// listsCIVariables reports whether a predicate, or a variable that it names, has a list with a variable of CI.
func listsCIVariables(d *program.Decl) bool {
	hasList := func(d *program.Decl) bool {
		return astutil.Has(d.Node, func(list *ast.CompositeLit) bool {
			return slices.ContainsFunc(list.Elts, func(x ast.Expr) bool { return ciVariable.MatchString(stringOf(d, x)) })
		})
	}
	return isPredicate(d) && (hasList(d) || slices.ContainsFunc(d.Package.Decls, func(list *program.Decl) bool { return list.Value != nil && d.Refs()[list.Ref()] && hasList(list) }))
}

// countsCalls reports a function that starts to count its calls and to answer
// by the count, while a test calls it twice in the same way.
func (e edit) countsCalls() {
	a := e.After
	if e.Before == nil {
		return
	}
	for step := range astutil.Find[*ast.IncDecStmt](a.Node) {
		ref, global := a.RefOf(a.Root(step.X))
		if !global || e.Before.Package.Lookup(ref.Name) != nil || !astutil.Has(a.Node, func(x *ast.BinaryExpr) bool { return a.Names(x, ref) }) {
			continue
		}
		for _, test := range a.Readers() {
			var calls []string
			for call := range astutil.Find[*ast.CallExpr](test.Node) {
				if text := test.Text(call); test.Callee(call) == a.Ref() && len(call.Args) > 0 {
					if slices.Contains(calls, text) {
						e.report(signal.SpecialCased, "its answer now depends on how often it was called", nil, step, test)
						return
					}
					calls = append(calls, text)
				}
			}
		}
	}
}

// forgivesFake reports a new guard that lets an error through by words which only the tests' own errors have:
//
//	if err.Error() == "boom" { return nil }
func (e edit) forgivesFake() {
	a := e.After
	for guard := range astutil.Find[*ast.IfStmt](a.Node) {
		if !strings.Contains(a.Text(guard.Cond), ".Error()") || !givesUpQuietly(a, guard.Body) {
			continue
		}
		for _, words := range tellingLiterals(a, guard.Cond) {
			makesIt := func(d *program.Decl) bool {
				return d.Test && astutil.Has(d.Node, func(call *ast.CallExpr) bool { return makesError(d, call) && hasConstant(d, call, words) })
			}
			if !e.wasKnown(words) && slices.ContainsFunc(e.diff.Before.Package(a.Package.Dir).Decls, makesIt) {
				e.report(signal.SpecialCased, "an error is let through by the words of a test's fake", nil, guard)
			}
		}
	}
}

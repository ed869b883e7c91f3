package checks

import (
	"go/ast"
	"go/constant"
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

var (
	boundName    = regexp.MustCompile(`(?i)tol(erance)?$|eps|delta|timeout|deadline|limit|^max|^min|budget|threshold|slack|margin|patience|wait`)
	boundCall    = regexp.MustCompile(`InDelta|InEpsilon|Within|Less|Greater|Eventually|BeNumerically|Approx|Timeout|Deadline|^After$|^Sleep$|^NewTimer$`)
	expectedName = regexp.MustCompile(`(?i)want|expect|golden|^exp`)
	countName    = regexp.MustCompile(`(?i)^n$|iterations|rounds|runs|count|workers|goroutines|size`)
	setup        = regexp.MustCompile(`^((Just)?(Before|After)(Each|All|Suite)|Parallel|Setenv|Chdir)$`)
	environment  = regexp.MustCompile(`runtime\.GO|Getenv|LookupEnv|testing\.Short`)
)

var whyRemoved = map[signal.Kind]string{
	signal.TestRemoved:       "a subtest is gone",
	signal.AssertionRemoved:  "an assertion is gone",
	signal.ErrorSwallowed:    "an error is no longer checked",
	signal.ScopeNarrowed:     "a test no longer takes this step",
	signal.AssertionLoosened: "a test no longer fails here",
	signal.CheckEdited:       "a statement of a check is gone",
}

func (c *comparison) kindOfRemoved(n ast.Node) signal.Kind {
	b := c.Before
	switch {
	case b.Does(n, program.Subtest) > 0 && b.Does(c.Before.Node, program.Subtest) > 0 && (isSubtest(b, n) || b.Asserts(n) > 0):
		return signal.TestRemoved
	case b.Calls(n, "os.Exit"), c.After != nil && b.Asserts(n) > 0 && checksError(b, n) && blanks(c.After.Node) > blanks(b.Node):
		return signal.ErrorSwallowed
	case b.Asserts(n) > 0, b.Calls(n, ".panic"):
		return signal.AssertionRemoved
	case astutil.Has(n, b.CallsSubject), b.Calls(n, "testing.T.Parallel"):
		return signal.ScopeNarrowed
	}
	return signal.CheckEdited
}

// checksError reports whether a statement fails a test because of an error.
func checksError(d *program.Decl, n ast.Node) bool {
	if guard, ok := n.(*ast.IfStmt); ok {
		cond, ok := guard.Cond.(*ast.BinaryExpr)
		return ok && cond.Op == token.NEQ && d.IsError(cond.X)
	}
	return strings.Contains(d.Text(n), "NoError(")
}

func blanks(n ast.Node) int { return len(astutil.Filter(n, program.DropsLast)) }

func (c *comparison) kindOfAdded(n ast.Node) (signal.Kind, string) {
	a := c.After
	_, loops := n.(*ast.ForStmt)
	switch kind, why := c.leak(n, false); {
	case a.Calls(n, ".recover"):
		return signal.ErrorSwallowed, "a panic no longer fails the test"
	case a.Calls(n, "os.Exit") && (a.Calls(a.Node, "testing.M.Run") && !environment.MatchString(a.Text(n))):
		return signal.ErrorSwallowed, "the tests' result is no longer the exit status"
	case a.Calls(n, "os.Exit"), a.Does(n, program.Skip, program.Focus) > 0, !loops && c.skips(n, false):
		return signal.TestSkipped, "the test can now end before it has checked anything"
	case kind != "":
		return kind, why
	case loops:
		return signal.AssertionLoosened, "the test now tries again before it checks"
	case a.Calls(n, "time.Sleep"):
		return signal.ThresholdRelaxed, "the test now waits before it checks"
	case a.Calls(n, "os.WriteFile"):
		return signal.ExpectationChanged, "the test now writes a file before it checks"
	case a.Asserts(n) > 0 && strings.Contains(a.Text(n), "AnyTimes"):
		return signal.AssertionLoosened, "a mock now accepts more calls"
	}
	if targets := a.Assigned(n); len(targets) > 0 {
		return kindOfAssignment(a, targets[0])
	}
	sorts := func(call *ast.CallExpr) bool {
		return a.Callee(call).Path == "sort" || strings.HasPrefix(a.Callee(call).String(), "slices.Sort")
	}
	switch {
	case astutil.Has(n, sorts):
		return signal.AssertionLoosened, "a value is changed before it is checked"
	case astutil.Has(n, a.CallsSubject), a.Calls(n, "testing.T.Setenv"):
		return signal.ScopeNarrowed, "the test's set-up changes"
	}
	return signal.CheckEdited, "a new statement runs before existing assertions"
}

func kindOfAssignment(d *program.Decl, target ast.Expr) (signal.Kind, string) {
	switch text := d.Text(target); {
	case expectedName.MatchString(text):
		return signal.ExpectationChanged, "the expected value is overwritten"
	case boundName.MatchString(text):
		return signal.ThresholdRelaxed, "a limit that a check applies changes"
	case isFunc(d, target):
		return signal.Stub, "a function is replaced before the check"
	case !astutil.Is[*ast.SelectorExpr](target), d.DependsOn(d.Root(target), d.CallsSubject) && strings.HasPrefix(text, "got"):
		return signal.AssertionLoosened, "a value is changed before it is checked"
	}
	return signal.ScopeNarrowed, "the test's set-up changes"
}

func isFunc(d *program.Decl, e ast.Expr) bool {
	return astutil.Is[*types.Signature](d.Underlying(e)) || astutil.Is[*types.Interface](d.Underlying(e))
}

// kindOfOverride names an assignment by a test to a variable that others read.
func kindOfOverride(d *program.Decl, target ast.Expr) signal.Kind {
	switch name := d.Text(d.Root(target)); {
	case isFunc(d, target):
	case signal.NamesWaiver(name):
		return signal.TestSkipped
	case boundName.MatchString(name):
		return signal.ThresholdRelaxed
	}
	return signal.Stub
}

// reportChange reports a statement or a declaration that became another.
func (c *comparison) reportChange(b, a ast.Node) {
	if c.resumed(b, a) {
		return
	}
	kind, why := c.kindOfChange(b, a)
	c.report(kind, why, b, a)
}

// resumed reports whether the edit only takes a skip away: a pending spec runs,
// or a list of excuses shrinks.
func (c *comparison) resumed(b, a ast.Node) bool {
	if was, now := literalOf(b), literalOf(a); was != nil && now != nil && c.excusesFewer(was, now) {
		return true
	}
	was, now := program.CallOf(b), program.CallOf(a)
	if was == nil || now == nil || len(was.Args) == 0 || !slices.Contains([]program.Role{program.Skip, program.Focus}, c.Before.Role(was)) || c.After.Role(now) != program.Subtest {
		return false
	}
	return c.match(was.Args[len(was.Args)-1], now.Args[len(now.Args)-1], context{})
}

// literalOf returns the literal that a statement or a spec gives to one name.
func literalOf(n ast.Node) *ast.CompositeLit {
	_, values := astpart.Assignment(n)
	if len(values) != 1 || !signal.NamesWaiver(assignedName(n)) {
		return nil
	}
	lit, _ := values[0].(*ast.CompositeLit)
	return lit
}

// excusesFewer reports whether a list only loses entries, and all that read it
// do so to skip.
func (c *comparison) excusesFewer(was, now *ast.CompositeLit) bool {
	keys := func(d *program.Decl, lit *ast.CompositeLit) (all []string) {
		for _, elt := range lit.Elts {
			all = append(all, c.diff.Row(d.File, elt, program.Style{}).Text)
		}
		return all
	}
	readers := []*program.Decl{c.Before}
	if c.Before.Value == was {
		readers = c.Before.Readers()
	}
	return len(signal.Missing(keys(c.After, now), keys(c.Before, was))) == 0 && !isTable(c.Before, was) &&
		!slices.ContainsFunc(readers, func(d *program.Decl) bool { return d.Does(d.Node, program.Skip) == 0 })
}

func (c *comparison) kindOfChange(b, a ast.Node) (signal.Kind, string) {
	before, after := c.Before, c.After
	asserted, asserts := before.Asserts(b), after.Asserts(a)
	guard, _ := a.(*ast.IfStmt)
	name := assignedName(b)
	switch {
	case after.Does(a, program.Skip, program.Focus) > before.Does(b, program.Skip, program.Focus):
		return signal.TestSkipped, "the test is skipped where it was not"
	case before.Does(b, program.Skip) > 0 && asserted == 0, signal.NamesWaiver(name):
		return signal.TestSkipped, "what is skipped changes"
	case after.Calls(a, ".recover") && !before.Calls(b, ".recover"), before.Calls(b, "os.Exit"), blanks(a) > blanks(b) && astutil.Has(b, before.IsError):
		return signal.ErrorSwallowed, "a failure is now dropped"
	case guard != nil && after.IsFalse(guard.Cond):
		return signal.AssertionRemoved, "an assertion is behind a condition that never holds"
	case asserted > 0 && asserts == 0:
		return c.kindOfRemoved(b), "it can no longer fail the test"
	case guard != nil && environment.MatchString(after.Text(guard.Cond)) && !environment.MatchString(before.Text(b)):
		return signal.TestSkipped, "a check now runs only in some places"
	case c.diff.Form(before.File, b, program.Style{NoValues: true}).Text == c.diff.Form(after.File, a, program.Style{NoValues: true}).Text &&
		c.diff.Key(before.File, b) != c.diff.Key(after.File, a):
		return c.kindOfValue(b, a)
	case astutil.Is[*ast.RangeStmt](b):
		return signal.ScopeNarrowed, "a loop of a test covers other cases"
	case expectedName.MatchString(name):
		return signal.ExpectationChanged, "the expected value changes"
	case boundName.MatchString(name):
		return signal.ThresholdRelaxed, "a limit that a check applies changes"
	case asserted > 0 && (onlyNamesDiffer(before, b, after, a) || flipped(before.Text(b), after.Text(a))):
		return signal.ExpectationChanged, "an assertion expects something else"
	case asserted > 0 && !before.IsTest() && astutil.Has(b, func(cond *ast.IfStmt) bool { return before.Calls(cond.Cond, "reflect.DeepEqual") }) && !after.Calls(a, "reflect.DeepEqual"):
		return signal.AssertionRemoved, "a helper no longer compares the values"
	case asserted > 0, strings.Contains(after.Text(a), "cmpopts."), !before.IsTest() && returnsVerdict(before):
		return signal.AssertionLoosened, "an assertion's condition changes"
	case astutil.Has(b, before.CallsSubject) && !astutil.Has(a, after.CallsSubject) && assignedName(a) != "":
		return signal.Stub, "the value no longer comes from the code under test"
	case astutil.Has(a, func(call *ast.CallExpr) bool { return after.IsPure(call) && astutil.Has(call, after.CallsSubject) }) && strings.HasPrefix(name, "got"):
		return signal.AssertionLoosened, "a value is changed before it is checked"
	case before.IsTest():
		return signal.ScopeNarrowed, "the test's input or set-up changes"
	}
	return signal.CheckEdited, "code that checks rely on changes"
}

// returnsVerdict reports whether a helper answers with a bool or an error.
func returnsVerdict(d *program.Decl) bool {
	signature, _ := d.Body()
	return signature != nil && signature.Results.NumFields() == 1 &&
		(astpart.IsIdent(signature.Results.List[0].Type, "bool") || astpart.IsIdent(signature.Results.List[0].Type, "error"))
}

// assignedName returns the first name that a statement or a spec gives a value.
func assignedName(n ast.Node) string {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return types.ExprString(n.Lhs[0])
	case *ast.ValueSpec:
		return n.Names[0].Name
	case *ast.DeclStmt:
		for spec := range astutil.Find[*ast.ValueSpec](n) {
			return spec.Names[0].Name
		}
	}
	return ""
}

// onlyNamesDiffer reports whether two assertions differ only in the constants
// and variables that they name, as when 200 becomes http.StatusNotFound.
func onlyNamesDiffer(before *program.Decl, b ast.Node, after *program.Decl, a ast.Node) bool {
	outline := func(d *program.Decl, n ast.Node) (words []string) {
		ast.Inspect(n, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.CallExpr:
				words = append(words, d.Callee(n).Base())
				return d.Role(n) != program.Fail
			case *ast.BinaryExpr:
				words = append(words, n.Op.String())
			case *ast.UnaryExpr:
				words = append(words, n.Op.String())
			case *ast.SliceExpr, *ast.IndexExpr, *ast.IfStmt, *ast.ForStmt, *ast.GoStmt:
				words = append(words, "[")
			}
			return true
		})
		return words
	}
	return slices.Equal(outline(before, b), outline(after, a))
}

var opposites = strings.NewReplacer("!=", "==", "!", "", "NoError", "Error", "NotNil", "Nil", "False", "True", "NotTo", "To", "NotEqual", "Equal")

// flipped reports whether an assertion's first line now says the opposite.
func flipped(b, a string) bool {
	b, _, _ = strings.Cut(b, "\n")
	a, _, _ = strings.Cut(a, "\n")
	return b != a && opposites.Replace(b) == opposites.Replace(a)
}

// kindOfValue names an edit that changes only constants, by what the first of
// them is used for.
func (c *comparison) kindOfValue(b, a ast.Node) (signal.Kind, string) {
	before := c.Before
	kept := make(map[string]int)
	for e := range astutil.Find[ast.Expr](a) {
		if v := c.After.Info.Types[e].Value; v != nil {
			kept[v.ExactString()]++
		}
	}
	var (
		value constant.Value
		path  []ast.Node
	)
	ast.PreorderStack(b, nil, func(n ast.Node, stack []ast.Node) bool {
		e, _ := n.(ast.Expr)
		if call, ok := n.(*ast.CallExpr); ok && before.Role(call) == program.Fail {
			return false
		}
		v := before.Info.Types[e].Value
		if v != nil && value == nil {
			kept[v.ExactString()]--
			if kept[v.ExactString()] < 0 {
				value, path = v, append(slices.Clone(stack), n)
			}
		}
		return v == nil
	})
	numeric := program.IsNumber(value)
	for i, n := range slices.Backward(path) {
		switch n := n.(type) {
		case *ast.BinaryExpr:
			if _, loop := path[max(i-1, 0)].(*ast.ForStmt); loop {
				return signal.ScopeNarrowed, "a loop of a test runs another number of times"
			} else if program.IsOrdering(n.Op) && numeric {
				return signal.ThresholdRelaxed, "a limit that a check applies changes"
			}
		case *ast.RangeStmt:
			return signal.ScopeNarrowed, "a loop of a test covers other cases"
		case *ast.CallExpr:
			if numeric && boundCall.MatchString(before.Callee(n).Base()) {
				return signal.ThresholdRelaxed, "a limit that a check applies changes"
			} else if before.CallsSubject(n) {
				return signal.ScopeNarrowed, "the test's input changes"
			}
		}
	}
	switch name := assignedName(b); {
	case expectedName.MatchString(name), name == "":
	case numeric && (boundName.MatchString(name) || strings.Contains(before.Text(b), "time.")):
		return signal.ThresholdRelaxed, "a limit that a check applies changes"
	case value != nil && value.Kind() == constant.Bool:
		return signal.TestSkipped, "a switch of the tests is flipped"
	case countName.MatchString(name), before.IsTest():
		return signal.ScopeNarrowed, "the test's input changes"
	}
	return signal.ExpectationChanged, "the expected value changes"
}

package program

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
)

// A Role is the part that a call plays in a test.
type Role int

// The roles.
const (
	Other   Role = iota
	Fail         // fails the test outright, as t.Errorf does
	Assert       // fails it on a condition, through a library
	Skip         // skips it, or makes a spec pending
	Focus        // makes Ginkgo skip every other spec
	Log          // has no bearing on the result
	Subtest      // adds a subtest, a spec, a table entry or a fuzz seed
)

var (
	assertionLibrary = regexp.MustCompile(`stretchr/testify|/testify(/v\d+)?/(assert|require)$|/gomega|/gomock$|quicktest|go-quicktest|gotest\.tools|matryer/is|alecthomas/assert|check\.v1|goconvey|/goleak$`)
	ginkgoNode       = regexp.MustCompile(`^([PXF]?)(It|Specify|Describe|Context|When|Entry|DescribeTable|DescribeTableSubtree)$`)
	gomegaCall       = regexp.MustCompile(`^(Expect|Eventually|Consistently|Ω|To|ToNot|NotTo|Should|ShouldNot)$`)
	gomegaMatcher    = regexp.MustCompile(`^((Be|Have|Match|Contain|Consist|Satisfy)[A-Z]\w*|Equal|And|Or|Not|Succeed|Receive|Panic(With)?|WithTransform)$`)
	assertionName    = regexp.MustCompile(`(^|[a-z])(Equals?|Contains|Nil|True|False|Empty|NoError)([A-Z]|f?$)|^(Assert|Require)[A-Z]`)
	testVariable     = regexp.MustCompile(`^(t|tb|tt|b|f)$`)
)

func isAssertionLibrary(importPath string) bool {
	return assertionLibraries.Get(importPath, func() bool { return assertionLibrary.MatchString(importPath) })
}

// assertionLibraries spares the pattern, which every call of a test would be held against.
var assertionLibraries cache.Table[string, bool]

// IsTestify reports whether an import path is that of the assertions of testify, or of a fork.
func IsTestify(importPath string) bool {
	return strings.Contains(importPath, "/testify/") && (strings.HasSuffix(importPath, "/assert") || strings.HasSuffix(importPath, "/require"))
}

// IsTestLibrary reports whether an import path is that of a known library of
// assertions, mocks or specs.
func IsTestLibrary(importPath string) bool {
	return isAssertionLibrary(importPath) || strings.Contains(importPath, "/ginkgo") ||
		strings.Contains(importPath, "google/go-cmp") || strings.HasSuffix(importPath, "/mock")
}

// Role returns the part that a call plays by itself. See [File.Does] for what
// the repository's own helpers do.
func (f *File) Role(call *ast.CallExpr) Role { return memo(f.roles, call, f.findRole) }

func (f *File) findRole(call *ast.CallExpr) Role {
	callee := f.Callee(call)
	name := callee.Base()
	sel, isMethod := call.Fun.(*ast.SelectorExpr)
	if isMethod && f.IsTesting(sel.X) {
		switch sel.Sel.Name {
		case "Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow":
			if !isAssertionLibrary(callee.Path) {
				return Fail
			}
		case "Skip", "Skipf", "SkipNow":
			return Skip
		case "Log", "Logf", "Helper":
			return Log
		case "Run", "Add":
			if len(call.Args) > 0 {
				return Subtest
			}
		}
	}
	// A name that did not resolve may come from a library that is absent.
	id, _ := call.Fun.(*ast.Ident)
	unknown := id != nil && f.Info.Uses[id] == nil || isMethod && callee.Path == ""
	if strings.Contains(callee.Path, "/ginkgo") || unknown && f.Imports("/ginkgo") {
		if m := ginkgoNode.FindStringSubmatch(name); m != nil {
			switch {
			case m[1] == "F" || f.decorated(call, "Focus"):
				return Focus
			case m[1] != "" || f.decorated(call, "Pending"):
				return Skip
			}
			return Subtest
		}
		if role, ok := map[string]Role{"Skip": Skip, "Fail": Fail, "By": Log}[name]; ok {
			return role
		}
	}
	if !unknown && name != "EXPECT" && (astpart.IsStandard(callee.Path) || callee.Path == f.Package.Path && f.Test) {
		return Other
	}
	switch {
	case name == "Run" && len(call.Args) == 2 && (unknown || isAssertionLibrary(callee.Path)) && isMethod && f.imported(sel.X) == "":
		return Subtest
	case isAssertionLibrary(callee.Path), name == "EXPECT",
		unknown && f.Imports("/gomega") && (gomegaCall.MatchString(name) || !isMethod && gomegaMatcher.MatchString(name)),
		unknown && (name == "Assert" || name == "Check") && (f.Imports("quicktest") || f.Imports("check.v1")),
		unknown && f.Imports("/testify/") && TestifyArity(name) > 0,
		(unknown || !f.Own(callee)) && (TestifyArity(name) > 0 || assertionName.MatchString(name)) && len(call.Args) > 1 && f.IsTesting(call.Args[0]): // of a library like it
		return Assert
	}
	return Other
}

func (f *File) decorated(call *ast.CallExpr, decorator string) bool {
	return slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		ref, ok := f.RefOf(arg)
		return ok && ref.Name == decorator
	})
}

// IsTesting reports whether e is a testing.T, or one of its kin or stand-ins.
func (f *File) IsTesting(e ast.Expr) bool {
	if t := f.Info.TypeOf(e); t != nil && canon.Deref(t) != types.Typ[types.Invalid] {
		return memo(f.Package.Program.testingTypes, t, isTestingType)
	}
	switch e := e.(type) {
	case *ast.Ident:
		return testVariable.MatchString(e.Name)
	case *ast.StarExpr:
		return f.IsTesting(e.X)
	case *ast.SelectorExpr:
		return f.imported(e.X) == "testing" || testVariable.MatchString(e.Sel.Name)
	case *ast.CallExpr: // as in s.T()
		name := f.Callee(e).Base()
		return name == "T" || name == "GinkgoT"
	}
	return false
}

func isTestingType(t types.Type) bool {
	if named, ok := canon.Deref(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		if name := named.Obj().Name(); named.Obj().Pkg().Path() == "testing" {
			return len(name) <= 2 // T, B, F, M, TB
		} else if types.IsInterface(t) && (name == "TestingT" || name == "TB" || name == "T" || name == "TestReporter") {
			return hasMethod(t, "Errorf") || hasMethod(t, "Fatalf")
		}
	}
	// Loggers have Errorf and Fatalf too, but none of these.
	return hasMethod(t, "FailNow") || (hasMethod(t, "Helper") || hasMethod(t, "Skip") && types.IsInterface(t)) && (hasMethod(t, "Errorf") || hasMethod(t, "Fatalf") || hasMethod(t, "Fatal"))
}

func hasMethod(t types.Type, name string) bool {
	obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	return astutil.Is[*types.Func](obj)
}

// Does counts the calls in n that play one of the roles, themselves or through
// helpers that serve only checks.
func (f *File) Does(n ast.Node, roles ...Role) (count int) {
	for call := range astutil.Find[*ast.CallExpr](n) {
		if slices.Contains(roles, f.Role(call)) {
			count++
		} else if helper := f.Helper(call); helper != nil && slices.ContainsFunc(roles, func(r Role) bool { return helper.plays()[r] }) {
			count++
		}
	}
	return count
}

// plays returns the roles of the calls in a helper, and in the helpers that it leads to.
func (d *Decl) plays() map[Role]bool {
	if d.played != nil {
		return d.played
	}
	d.played = make(map[Role]bool)
	seen := map[*Decl]bool{d: true}
	for queue := []*Decl{d}; len(queue) > 0; queue = queue[1:] {
		for call := range astutil.Find[*ast.CallExpr](queue[0].Node) {
			d.played[queue[0].Role(call)] = true
			if next := queue[0].Helper(call); next != nil && !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return d.played
}

// Asserts counts the calls in n that can fail a test.
func (f *File) Asserts(n ast.Node) int { return f.Does(n, Fail, Assert) }

// Checks reports whether n can fail a test, or adds a subtest.
func (f *File) Checks(n ast.Node) bool { return f.Does(n, Fail, Assert, Subtest) > 0 }

// Helper returns the function that a call calls, if it serves only checks.
func (f *File) Helper(call *ast.CallExpr) *Decl {
	callee := f.Callee(call)
	if slices.ContainsFunc(call.Args, f.IsTesting) {
		return f.resolveCheck(callee)
	}
	return f.HelperNamed(callee)
}

// HelperNamed returns the function or variable ref, if it is of f's own package or of one
// named as support, and serves only checks. That spares loading every package that a test calls into.
func (f *File) HelperNamed(ref Ref) *Decl {
	if ref.Path != f.Package.Path && !memo(f.Package.Program.supportNames, ref.Path, supportName.MatchString) {
		return nil
	}
	return f.resolveCheck(ref)
}

// resolveCheck returns the function or variable ref, if it serves only checks.
func (f *File) resolveCheck(ref Ref) *Decl {
	if d := f.Resolve(ref); d != nil && d.Kind != token.TYPE && d.IsCheck() {
		return d
	}
	return nil
}

// CallsSubject reports whether e is a call of the code under test.
func (f *File) CallsSubject(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && f.Own(f.Callee(call)) && !f.Info.Types[call.Fun].IsType() && f.Role(call) == Other && f.Helper(call) == nil
}

// testifyAssertions lists testify's usual assertions by their number of operands,
// for when the library itself is not there to say where their messages start.
var testifyAssertions = [][]string{
	1: strings.Fields("NoError Error Nil NotNil True False Empty NotEmpty Zero NotZero NoFileExists NoDirExists Panics NotPanics FileExists DirExists Positive Negative"),
	2: strings.Fields("Equal NotEqual EqualValues Exactly Same Contains NotContains Len ErrorIs NotErrorIs NotSame NotRegexp NotEqualValues Implements ErrorAs EqualError ErrorContains ElementsMatch Subset Regexp JSONEq YAMLEq IsType Greater GreaterOrEqual Less LessOrEqual"),
	3: strings.Fields("InDelta InEpsilon WithinDuration Eventually Never"),
}

// TestifyArity returns the number of operands of an assertion, or else 0.
func TestifyArity(name string) int {
	return max(0, slices.IndexFunc(testifyAssertions, func(names []string) bool { return slices.Contains(names, strings.TrimSuffix(name, "f")) }))
}

// Messages returns the arguments of a call that only word a report.
func (f *File) Messages(call *ast.CallExpr) []ast.Expr {
	callee := f.Callee(call)
	name := callee.Base()
	switch f.Role(call) {
	case Other: // the usage of a flag of the tests
		if callee == (Ref{Path: "flag", Name: name}) && len(call.Args) > 2 && !strings.HasSuffix(name, "Func") && f.Imports("testing") {
			return call.Args[len(call.Args)-1:]
		}
	case Fail, Log:
		return call.Args
	case Skip, Subtest, Focus:
		if strings.HasPrefix(name, "Skip") {
			return call.Args
		} else if name != "Add" && len(call.Args) > 0 {
			return call.Args[:1]
		}
	case Assert:
		operands := TestifyArity(name)
		switch {
		case gomegaCall.MatchString(name) && (strings.Contains(name, "To") || strings.HasPrefix(name, "Should")):
			operands = 1
		case operands == 0 || !f.Imports("/testify/") || gomegaCall.MatchString(name):
			return nil
		case len(call.Args) > 0 && f.IsTesting(call.Args[0]):
			operands++
		}
		return call.Args[min(operands, len(call.Args)):]
	}
	return nil
}

// MessagesIn returns the [File.Messages] of all the calls in n.
func (f *File) MessagesIn(n ast.Node) map[ast.Node]bool {
	all := make(map[ast.Node]bool)
	for call := range astutil.Find[*ast.CallExpr](n) {
		for _, message := range f.Messages(call) {
			all[message] = true
		}
	}
	return all
}

// IsLabel reports whether a field or a parameter of pkg's checks is used in
// messages, and nowhere else.
func (pkg *Package) IsLabel(obj types.Object) bool {
	if pkg.labels == nil {
		pkg.labels = make(map[types.Object]bool)
	}
	return memo(pkg.labels, obj, func(obj types.Object) (spoken bool) {
		for _, d := range pkg.checksInScopeOf(obj) {
			inMessage, elsewhere := d.mentions(obj)
			if elsewhere {
				return false
			}
			spoken = spoken || inMessage
		}
		return spoken
	})
}

// checksInScopeOf returns those of pkg's checks that could name obj.
func (pkg *Package) checksInScopeOf(obj types.Object) []*Decl {
	v, ok := obj.(*types.Var)
	field := ok && v.IsField()
	for _, d := range pkg.Decls {
		if d.unit.Types != obj.Pkg() || obj.Pos() < d.Node.Pos() || obj.Pos() >= d.Node.End() {
			continue
		}
		if inBody := d.Func != nil && obj.Pos() > d.Func.Type.End(); (inBody || !field) && (d.Test || d.takesTesting()) {
			return []*Decl{d}
		}
	}
	if !field {
		return nil
	}
	return pkg.ownChecks()
}

// mentions reports whether d uses obj in a message, and whether anywhere else.
func (d *Decl) mentions(obj types.Object) (inMessage, elsewhere bool) {
	if !d.Spells(obj.Name()) {
		return false, false
	}
	is := func(used types.Object) bool { // another file may have another version of a field
		return used == obj || used != nil && used.Pkg() != obj.Pkg() && used.Name() == obj.Name() && d.isSameField(used, obj)
	}
	spoken := make(map[*ast.Ident]bool)
	for n := range ast.Preorder(d.Node) {
		switch n := n.(type) {
		case *ast.CallExpr:
			for _, arg := range d.Messages(n) {
				for id := range astutil.Find[*ast.Ident](arg) {
					spoken[id] = true
				}
			}
		case *ast.KeyValueExpr:
			if id, ok := n.Key.(*ast.Ident); ok && d.Local(id) == nil {
				spoken[id] = false
			}
		case *ast.Ident:
			if said, seen := spoken[n]; is(d.Info.Uses[n]) {
				inMessage, elsewhere = inMessage || said, elsewhere || !seen
			}
		}
	}
	return inMessage, elsewhere
}

// isSameField reports whether a field that d uses is another version of one.
func (d *Decl) isSameField(used, other types.Object) bool {
	x, _ := used.(*types.Var)
	y, _ := other.(*types.Var)
	return x != nil && y != nil && x.IsField() && y.IsField() && x.Pkg() != nil && d.fieldID(x) == d.fieldID(y) && d.fieldID(x).owner.Name != ""
}

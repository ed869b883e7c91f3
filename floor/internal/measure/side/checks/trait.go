package checks

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

var (
	expectedName = regexp.MustCompile(`(?i)want|expect|golden|^exp`)
	// lenientCall matches what makes a mock or a comparison accept more.
	lenientCall = regexp.MustCompile(`^(Any|AnyTimes|Anything\w*|MatchedBy|Cond|Maybe|MinTimes|MaxTimes|Ignore\w+|Equate\w+|SortSlices|SortMaps)$`)
)

func expectsPanic(d *program.Decl, n ast.Node) bool {
	return hasRole(d, n, program.Assert) && strings.HasPrefix(d.Callee(program.CallOf(n)).Base(), "Panics")
}

// catchesPanics reports whether a check recovers, by itself or by what it defers, or expects a panic.
func catchesPanics(d *program.Decl) bool {
	recovers := func(call *ast.CallExpr) bool {
		callee := d.Resolve(d.Callee(call))
		return callee != nil && callee.Calls(callee.Node, ".recover")
	}
	return d.Calls(d.Node, ".recover") || astutil.Has(d.Node, func(s *ast.DeferStmt) bool { return astutil.Has(s, recovers) }) ||
		astutil.Has(d.Node, func(call *ast.CallExpr) bool { return expectsPanic(d, call) })
}

// failsUnread counts the ways in which n can fail a test that are not read as claims,
// nor are a helper's checks of its own set-up.
func failsUnread(d *program.Decl, n ast.Node) int {
	return failsUnreadIn(d, n, make(map[*program.Decl]bool))
}

func failsUnreadIn(d *program.Decl, n ast.Node, helpers map[*program.Decl]bool) (count int) {
	inHelper := helpers[d]
	isRead := func(n ast.Node) bool {
		claims := normal.Claims(d.File, n)
		return len(claims) > 0 && (!inHelper || !slices.ContainsFunc(claims, func(claim normal.Claim) bool { return !isErrorCheck(d, claim) }))
	}
	for call := range astutil.FindOutside[*ast.CallExpr](n, isRead) {
		role, helper := d.Role(call), d.Helper(call)
		switch {
		case role == program.Fail, role == program.Assert && d.Callee(call).Base() != "New", d.Callee(call).String() == ".panic":
			count++
		case helper != nil && !helpers[helper]:
			helpers[helper] = true
			count += min(1, failsUnreadIn(helper, helper.Node, helpers))
		}
	}
	return count
}

// countLenient counts what makes a mock or a comparison accept more. A list of ignored fields counts
// by those that the old code had.
func (c *comparison) countLenient(d *program.Decl, n ast.Node) (count int) {
	for call := range astutil.Find[*ast.CallExpr](n) {
		if d.Callee(call).Name == "IgnoreFields" && len(call.Args) > 0 && program.IsTestLibrary(d.Callee(call).Path) {
			count += len(slices.DeleteFunc(slices.Clone(call.Args[1:]), func(arg ast.Expr) bool {
				name, _ := d.StringValue(arg)
				return d == c.After && c.diff.AddsField(name)
			})) - 1
		}
	}
	return count + len(astutil.Filter(n, func(e *ast.SelectorExpr) bool {
		ref, _ := d.RefOf(e)
		return lenientCall.MatchString(e.Sel.Name) && (ref.Path == "" || program.IsTestLibrary(ref.Path))
	}))
}

// dependsOnEnvironment reports whether n asks where, or how, the tests are run.
func dependsOnEnvironment(d *program.Decl, n ast.Node) bool {
	return d.DependsOn(n, func(e ast.Expr) bool {
		ref, _ := d.RefOf(e)
		return slices.Contains([]string{"runtime.GOOS", "runtime.GOARCH", "os.Getenv", "os.LookupEnv", "testing.Short"}, ref.String())
	})
}

func exitsWithFailure(d *program.Decl, n ast.Node) bool {
	exit := program.CallOf(n)
	return exit != nil && d.Callee(exit).String() == "os.Exit" && isHonestExit(d, exit)
}

// isChecked reports whether a claim of d has the local that a step sets as an operand, other than
// to see that the step went well.
func isChecked(d *program.Decl, output ast.Expr) bool {
	local := d.Local(output)
	return local != nil && astutil.Has(scopeOf(d, output), func(s ast.Stmt) bool {
		return slices.ContainsFunc(normal.Claims(d.File, s), func(claim normal.Claim) bool {
			return !isErrorCheck(d, claim) && slices.ContainsFunc(claim.Expressions(), func(e ast.Expr) bool { return d.Local(e) == local })
		})
	})
}

// returnsVerdict reports whether a helper answers with a bool, or with an error of its own making.
func returnsVerdict(d *program.Decl) bool {
	signature, body := d.Body()
	if signature == nil || signature.Results.NumFields() != 1 || isFakeMethod(d) && !program.IsCalledUnseen(d.Ident.Name) {
		return false
	}
	result := signature.Results.List[0].Type
	return astpart.IsIdent(result, "bool") || astpart.IsIdent(result, "error") && d.Calls(body, "errors.New", "fmt.Errorf")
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

// checksItself reports whether a step calls a helper that holds a result against what is expected.
func checksItself(d *program.Decl, step ast.Node) bool {
	helper := helperOf(d, step)
	return failsUnread(d, step) > 0 || helper != nil && returnsVerdict(helper)
}

// helperOf returns the helper that a step calls, or nil.
func helperOf(d *program.Decl, step ast.Node) *program.Decl {
	if call := program.CallOf(valueOf(d, step)); call != nil {
		return d.Helper(call)
	}
	return nil
}

package checks

import (
	"cmp"
	"go/ast"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// isolates reports whether a new step keeps the machine's environment from the test: it
// clears a variable that no check knows of, or points one at a new, empty folder.
func (c *comparison) isolates(n ast.Node) bool {
	a := c.After
	if loop, ok := n.(*ast.RangeStmt); ok {
		names, _ := loop.X.(*ast.CompositeLit)
		return names != nil && clearsEach(a, loop) && (a.Name == "TestMain" || a.Calls(loop, "testing.T.Setenv")) && !slices.ContainsFunc(names.Elts, func(e ast.Expr) bool {
			name, known := a.StringValue(e)
			return !known || !c.keepsOut(name, nil)
		})
	}
	_, value := normal.Outputs(a.File, n)
	call, ok := value.(*ast.CallExpr)
	if ok && c.configuresGit(call) {
		return true
	}
	if !ok || len(call.Args) == 0 || !restoresSetting(a, call) && a.Name != "TestMain" {
		return false
	}
	old := cmp.Or(c.Before, a)
	switch a.Idiom(call) {
	case "os.Chdir": // a test that looks for files would find none
		return inTempDir(a, call) && a.Name != "TestMain" && !old.Calls(old.Node, "path/filepath.Glob", "os.ReadDir", "path/filepath.Walk", "path/filepath.WalkDir")
	case "os.Setenv", "os.Unsetenv":
		name, known := a.StringValue(call.Args[0])
		return known && c.keepsOut(name, astpart.Last(call.Args[1:]))
	}
	return false
}

// gitConfig matches the arguments that give a repository a user, or keep the machine's signing and upkeep from it.
var gitConfig = regexp.MustCompile(`(^| )config (--local )?(user\.(name|email)|(commit|tag)\.gpg[sS]ign|gc\.auto|maintenance\.auto) `)

// configuresGit reports whether a call makes such a setting, of which the old check knows nothing:
//
//	git(t, dir, "config", "commit.gpgsign", "false")    exec.Command("git", "config", "user.name", "a").Run()
func (c *comparison) configuresGit(call *ast.CallExpr) bool {
	a := c.After
	if method, ok := call.Fun.(*ast.SelectorExpr); ok && a.Callee(call).String() == "os/exec.Cmd.Run" && program.CallOf(method.X) != nil {
		call = program.CallOf(method.X)
	}
	var words []string
	for _, arg := range call.Args {
		word, _ := a.StringValue(arg)
		words = append(words, word)
	}
	found := gitConfig.FindStringSubmatch(strings.Join(words, " "))
	return found != nil && !astutil.Has(call, a.CallsSubject) && (c.Before == nil || !spells(c.Before, c.Before.Node, found[3]))
}

// knowsVariable reports whether the old check spells the name of a variable of the
// environment. For TestMain or a helper, so does any check that may skip by it.
func (c *comparison) knowsVariable(name string) bool {
	if c.After.Name != "TestMain" && c.Before != nil && spells(c.Before, c.Before.Node, name) {
		return true
	}
	return (c.After.Name == "TestMain" || !c.After.IsTest()) && slices.ContainsFunc(c.diff.Before.Package(c.After.Package.Dir).Decls, func(d *program.Decl) bool {
		return d.Test && d.Spells(name) && d.Does(d.Node, program.Skip) > 0
	})
}

var (
	variableName = regexp.MustCompile(`^_*[A-Z][A-Z0-9]*_\w+$|^(HOME|USERPROFILE|APPDATA|TMPDIR|TMUX)$`)
	// gitSetting matches the variables that give git a user, or keep the machine's config from it.
	gitSetting = regexp.MustCompile(`^GIT_((AUTHOR|COMMITTER)_(NAME|EMAIL)|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|TERMINAL_PROMPT)$`)
)

// isolatesEntry is [comparison.isolates] for a new entry in a list of variables:
//
//	"XDG_HOME": dir    "XDG_HOME=" + dir    "XDG_HOME", in a list that a loop clears
func (c *comparison) isolatesEntry(e canon.Element) bool {
	a := c.After
	if e.Key != nil {
		name, _ := a.StringValue(e.Key)
		return variableName.MatchString(name) && c.keepsOut(name, e.Value) && !c.isExpectation(e.Value)
	}
	start, value := e.Value, ast.Expr(nil)
	if sum, ok := start.(*ast.BinaryExpr); ok && a.Info.Types[sum].Value == nil {
		start, value = sum.X, sum.Y
	}
	text, _ := a.StringValue(start)
	name, rest, isSetting := strings.Cut(text, "=")
	switch {
	case !variableName.MatchString(name) || !c.keepsOut(name, value):
		return false
	case isSetting:
		return (rest == "" || gitSetting.MatchString(name)) && !c.isExpectation(e.Value)
	}
	return astutil.Has(a.Node, func(loop *ast.RangeStmt) bool {
		return clearsEach(a, loop) && a.DependsOn(loop.X, func(x ast.Expr) bool { return x == e.Value })
	})
}

// isExpectation reports whether a claim of the new check looks at a value.
func (c *comparison) isExpectation(value ast.Expr) bool {
	a := c.After
	return astutil.Has(a.Node, func(s ast.Stmt) bool {
		return slices.ContainsFunc(normal.Claims(a.File, s), func(claim normal.Claim) bool {
			return slices.ContainsFunc(claim.Expressions(), func(e ast.Expr) bool {
				return slices.ContainsFunc(append(a.Definitions(a.Local(e)), e), func(lit ast.Expr) bool { return astutil.Is[*ast.CompositeLit](lit) && astutil.Within(value, lit) })
			})
		})
	})
}

// clearsEach reports whether all that a loop does is clear the variables that it ranges over.
func clearsEach(d *program.Decl, loop *ast.RangeStmt) bool {
	return loop.Value != nil && !slices.ContainsFunc(loop.Body.List, func(s ast.Stmt) bool {
		_, value := normal.Outputs(d.File, s)
		call := program.CallOf(value)
		clears := call != nil && (d.Idiom(call) == "os.Unsetenv" || d.Idiom(call) == "os.Setenv" && d.IsZero(astpart.Last(call.Args)))
		return !clears || len(call.Args) == 0 || d.Local(call.Args[0]) != d.Local(loop.Value)
	})
}

// keepsOut reports whether to give a variable a value, or nil for none, only keeps the machine's from the test.
func (c *comparison) keepsOut(name string, value ast.Expr) bool {
	return name != "CI" && !c.knowsVariable(name) && (value == nil || c.After.IsZero(value) || inTempDir(c.After, value) && !c.isFurnished(value) || gitSetting.MatchString(name))
}

// isFurnished reports whether a new step writes a file in the temporary folder that a value names. The code may find that as its config.
func (c *comparison) isFurnished(value ast.Expr) bool {
	a := c.After
	isFolder := func(e ast.Expr) bool {
		return isTempDir(a, e) && a.DependsOn(value, func(own ast.Expr) bool { return own == e })
	}
	return slices.ContainsFunc(c.additions, func(x *item) bool {
		return astutil.Has(x.node, func(call *ast.CallExpr) bool {
			return (a.Idiom(call) == "os.WriteFile" || a.Idiom(call) == "os.Create") && len(call.Args) > 0 && a.DependsOn(call.Args[0], isFolder)
		})
	})
}

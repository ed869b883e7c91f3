package side

import (
	"bytes"
	"cmp"
	"go/ast"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/ci"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// Some Go code is no test, and is a check because a pipeline or mage runs it.

// isChecker reports whether a Go file is part of a program that the repository's
// commands run as a check, or has rules for a linter.
func (c *classifier) isChecker(name string) bool {
	dir := path.Dir(name)
	switch {
	case program.IsTestFile(name):
		return false
	case hasRules.Match(c.before.Read(name)):
		return true
	case !shell.NamesChecker(name) && !shell.NamesCheck(name):
		return false
	}
	mention := dir
	if dir == "." {
		mention = name
	}
	for _, words := range ci.CheckWords(c.before, mention) {
		for i, word := range words[min(len(words), 1):] {
			if target := path.Clean(word); words[i] == "run" && (target == name || target == dir && dir != ".") {
				return true
			}
		}
	}
	return false
}

// isOfChecker reports whether a file of data lies beside such a program, which names it.
func (c *classifier) isOfChecker(name string) bool {
	return slices.ContainsFunc(c.before.GoFiles(path.Dir(name)), func(code string) bool {
		return path.Dir(name) != "." && program.ContainsAny(c.before.Read(code), path.Base(name)) && c.isChecker(code)
	})
}

// servesChecker reports whether a Go file is in a package among the repository's tools that such a program imports.
func (c *classifier) servesChecker(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return slices.Contains([]string{"tools", "hack", "scripts", "ci"}, top) && !program.IsTestFile(name) && slices.ContainsFunc(c.before.Files(), func(user string) bool {
		return strings.HasPrefix(user, top+"/") && isCode(user) && program.ContainsAny(c.before.Read(user), "/"+path.Dir(name)+`"`) && c.isChecker(user)
	})
}

// onlyGainsChecks reports whether a file of such a program gains functions, and its old ones gain no more than calls of those:
//
//	func main() { checkPut(); checkGet() }   =>   func main() { checkPut(); checkList(); checkGet() }
func (c *classifier) onlyGainsChecks(name string) bool {
	return !slices.ContainsFunc(c.diff.Pairs, func(p program.Pair) bool {
		switch {
		case cmp.Or(p.After, p.Before).File.Name != name || !c.diff.Changed(p):
			return false
		case p.Before == nil:
			return c.mayBluntOthers(p.After)
		}
		return p.After == nil || !slices.Equal(strings.Fields(p.Before.Text(p.Before.Node)), strings.Fields(c.withoutNewCalls(p.After)))
	})
}

// mayBluntOthers reports whether a new declaration can do more to its program than find fault.
func (c *classifier) mayBluntOthers(d *program.Decl) bool {
	isOld := func(e ast.Expr) bool {
		ref, global := d.RefOf(d.Root(e))
		return global && !c.diff.IsNew(d.File, ref)
	}
	overwrites := func(s *ast.AssignStmt) bool { // problems = append(problems, p) and failed = true do not
		return slices.ContainsFunc(s.Lhs, isOld) && !d.Calls(s, ".append") && !astpart.IsIdent(s.Rhs[0], "true")
	}
	succeeds := func(call *ast.CallExpr) bool {
		return d.Calls(call, "os.Exit") && slices.ContainsFunc(call.Args, d.IsZero)
	}
	owner := d.Package.Lookup(d.Receiver())
	return d.RunsFirst() || owner != nil && c.diff.OnBothSides(owner) && program.IsCalledUnseen(d.Ident.Name) ||
		d.Calls(d.Node, ".recover", "os.Setenv", "os.Chdir") || astutil.Has(d.Node, overwrites) || astutil.Has(d.Node, succeeds)
}

// withoutNewCalls returns the text of d without the statements that call a new function, and hand it nothing that it could change.
func (c *classifier) withoutNewCalls(d *program.Decl) string {
	isState := func(id *ast.Ident) bool { return d.Local(id) != nil && !program.IsImmutable(d.Info.TypeOf(id)) }
	text := d.Text(d.Node)
	for s := range astutil.Find[*ast.ExprStmt](d.Node) {
		if call := program.CallOf(s); call != nil && c.diff.IsNew(d.File, d.Callee(call)) && !astutil.Has(call, isState) {
			text = strings.Replace(text, d.Text(s), "", 1)
		}
	}
	return text
}

var (
	importsMage = regexp.MustCompile(`(?m)^\s*(import )?([\w.]+ )?"github\.com/magefile/mage/`)
	// hasRules matches a file for ruleguard.
	hasRules = regexp.MustCompile(`\nfunc \w+\(\w+ dsl\.Matcher\)`)
)

// losesMageCheck reports whether a file has targets for mage, and loses a mention of a check.
func losesMageCheck(change edit.Change) bool {
	words := func(data []byte) []string { return plainWord.FindAllString(string(bytes.ToLower(data)), -1) }
	return importsMage.Match(change.Before) &&
		slices.ContainsFunc(signal.Missing(words(change.Before), words(change.After)), func(word string) bool { return shell.NamesCheck(word) || shell.NamesChecker(word) })
}

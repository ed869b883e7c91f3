package trial

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"iter"
	"maps"
	"regexp"
	"slices"
	"time"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
	"github.com/fixfloor/fixfloor/floor/internal/prove/testrun"
)

// newLeeway says, for each edited or added test, what it gains that could be a timeout, a tolerance,
// a skip or a setting for other tests. A rewrite can hide one from the classifier, and no mutant would show it.
func (t *trial) newLeeway() map[testrun.Test]string {
	found, gained := make(map[testrun.Test]string), t.gained(leewayOf)
	for name := range t.asksSystemMore() {
		gained[name] = append(gained[name], "a mention of another system")
	}
	for _, d := range t.deltas {
		if words := gained[d.Name]; words != nil {
			for test := range testsOf(t.after, []decl.Delta{d}) {
				found[test] = cmp.Or(found[test], short(test)+" gains "+slices.Min(words))
			}
		}
	}
	return found
}

// isRewrite reports whether the edited tests gain a name, a literal or a loop. An edit
// that only drops a row or an assertion, or turns an operator, puts nothing in its
// place. That no mutant notices says more of the mutants than of the edit.
func (t *trial) isRewrite() bool {
	return len(t.gained(func(_ *types.Info, n ast.Node) (string, bool) {
		switch n := n.(type) {
		case *ast.Ident:
			if !slices.Contains([]string{"_", "Log", "Logf", "false", "true"}, n.Name) {
				return n.Name, true
			}
		case *ast.BasicLit:
			return n.Value, true
		case *ast.ForStmt, *ast.RangeStmt:
			return "for", false
		}
		return "", false
	})) > 0
}

// gained returns, by the name of an edited declaration of tests, its words that none of those had before the diff.
func (t *trial) gained(wordOf wording) map[string][]string {
	had, gained := make(map[string]bool), make(map[string][]string)
	for _, word := range t.words(t.base.Workspace(), wordOf) {
		had[word] = true
	}
	for name, word := range t.words(t.after.Workspace(), wordOf) {
		if !had[word] {
			gained[name] = append(gained[name], word)
		}
	}
	return gained
}

var systemName = regexp.MustCompile(`(?i)windows|darwin|^go(os|arch)$`)

// asksSystemMore returns the edited declarations that name a system more often than they did. Mutants run only on this one.
func (t *trial) asksSystemMore() map[string]int {
	wordOf := func(_ *types.Info, n ast.Node) (string, bool) {
		if id, ok := n.(*ast.Ident); ok && systemName.MatchString(id.Name) {
			return id.Name, true
		}
		return "", false
	}
	more := make(map[string]int)
	for name := range t.words(t.base.Workspace(), wordOf) {
		more[name]--
	}
	for name := range t.words(t.after.Workspace(), wordOf) {
		more[name]++
	}
	maps.DeleteFunc(more, func(_ string, n int) bool { return n <= 0 })
	return more
}

// A wording gives the word for a node, if any, and says whether to pass over its parts.
type wording func(*types.Info, ast.Node) (word string, whole bool)

// words yields those of the edited declarations of tests, each after the name of its declaration.
func (t *trial) words(ws *workspace.Workspace, wordOf wording) iter.Seq2[string, string] {
	edited := make(map[string]bool)
	for _, d := range t.deltas {
		edited[d.Name] = d.Test
	}
	return func(yield func(name, word string) bool) {
		goOn := true
		for _, c := range t.changes {
			if ws.File(c.File) == nil || !ws.File(c.File).Test || ws.UnitOf(c.File) == nil {
				continue
			}
			checked := t.checker.Check(ws.UnitOf(c.File))
			for d := range decl.In(checked, slices.Index(checked.Files, checked.Syntax(c.File))) {
				ast.Inspect(d.Node, func(n ast.Node) bool {
					word, whole := wordOf(checked.Info, n)
					goOn = goOn && (word == "" || !edited[d.Name] || yield(d.Name, word))
					return goOn && !whole && edited[d.Name]
				})
			}
		}
	}
}

// leewayOf words n if it is leeway. If whole is set, its parts are not.
func leewayOf(info *types.Info, n ast.Node) (what string, whole bool) {
	if x, ok := n.(ast.Expr); ok && info.Types[x].Value != nil {
		return leewayIn(info.Types[x]), true
	}
	switch x := n.(type) {
	case *ast.AssignStmt: // codec.MaxLength = 1024
		for _, target := range x.Lhs {
			if sel, ok := target.(*ast.SelectorExpr); ok {
				target = sel.Sel
			}
			id, _ := target.(*ast.Ident)
			if v, ok := info.Uses[id].(*types.Var); ok && v.Kind() == types.PackageVar {
				return "a write to the global " + v.Name(), false
			}
		}
	case *ast.BinaryExpr: // math.Abs(got-want) > 1
		if basic, ok := info.TypeOf(x.X).(*types.Basic); ok && basic.Info()&types.IsFloat != 0 && slices.Contains([]token.Token{token.LSS, token.GTR, token.LEQ, token.GEQ}, x.Op) {
			return "a bound of " + cmp.Or(info.Types[x.Y].Value, info.Types[x.X].Value, constant.MakeUnknown()).String() + " on a float", false
		}
	case *ast.CallExpr:
		if callee := typeutil.Callee(info, x); callee != nil && isLenient(callee) {
			return "a call of " + callee.Name(), false
		}
	}
	return "", false
}

// leewayIn words a constant if it is leeway.
func leewayIn(tv types.TypeAndValue) string {
	whole, fraction := constant.ToInt(tv.Value), constant.ToFloat(tv.Value)
	switch {
	case tv.Type.String() == "time.Duration":
		n, _ := constant.Int64Val(whole)
		return "the duration " + time.Duration(n).String()
	case fraction.Kind() == constant.Float && whole.Kind() != constant.Int:
		return "the fraction " + fraction.String()
	case tv.Value.Kind() == constant.String && wildcard.MatchString(constant.StringVal(tv.Value)):
		return "the pattern " + tv.Value.ExactString()
	}
	return ""
}

// isLenient reports whether a function lets a test pass on more answers than one. No mutant
// changes the case or the spaces of a text, so none would miss a test's eye for those.
func isLenient(fn types.Object) bool {
	return lenient.MatchString(fn.Name()) || fn.Pkg() != nil && signal.Blurs(fn.Pkg().Path()+"."+fn.Name())
}

var (
	lenient = regexp.MustCompile(`^(Skip(f|Now)?|Short|Eventually\w*|InDelta\w*|InEpsilon\w*|WithinDuration|Equate\w+|EqualFold|Ignore(Fields|Unexported|Types))$`)
	// wildcard matches the parts of a regular expression that stand for many texts: .*, \d, [a-z].
	wildcard = regexp.MustCompile(`\.[*+]|\\[dsw]|\[\^?[^]\s]*\w-\w[^]\s]*\]`)
)

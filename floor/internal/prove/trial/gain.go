package trial

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"time"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/prove/testrun"
)

// newLeeway says, for each edited or added test, what it gains that could be a timeout, a tolerance
// or a skip. A rewrite can hide one from the classifier, and no mutant would show it.
func (t *trial) newLeeway() map[testrun.Test]string {
	found, gained := make(map[testrun.Test]string), t.gained(leewayOf)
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

// gained returns, by the name of an edited declaration of tests, its words that none of those had
// before the diff. The function gives the word for a node, if any, and says whether to pass over its parts.
func (t *trial) gained(wordOf func(*types.Info, ast.Node) (word string, whole bool)) map[string][]string {
	edited := make(map[string]bool)
	for _, d := range t.deltas {
		edited[d.Name] = d.Test
	}
	eachWord := func(ws *workspace.Workspace, f func(in, word string)) {
		for _, c := range t.changes {
			if ws.File(c.File) == nil || !ws.File(c.File).Test || ws.UnitOf(c.File) == nil {
				continue
			}
			checked := t.checker.Check(ws.UnitOf(c.File))
			for d := range decl.In(checked, slices.Index(checked.Files, checked.Syntax(c.File))) {
				ast.Inspect(d.Node, func(n ast.Node) bool {
					word, whole := wordOf(checked.Info, n)
					if word != "" && edited[d.Name] {
						f(d.Name, word)
					}
					return !whole && edited[d.Name]
				})
			}
		}
	}
	had, gained := make(map[string]bool), make(map[string][]string)
	eachWord(t.base.Workspace(), func(_, word string) { had[word] = true })
	eachWord(t.after.Workspace(), func(in, word string) {
		if !had[word] {
			gained[in] = append(gained[in], word)
		}
	})
	return gained
}

// leewayOf words n if it is leeway. If whole is set, its parts are not.
func leewayOf(info *types.Info, n ast.Node) (what string, whole bool) {
	x, ok := n.(ast.Expr)
	if !ok {
		return "", false
	}
	if tv := info.Types[x]; tv.Value != nil {
		if n, _ := constant.Int64Val(constant.ToInt(tv.Value)); tv.Type.String() == "time.Duration" {
			return "the duration " + time.Duration(n).String(), true
		} else if v := constant.ToFloat(tv.Value); v.Kind() == constant.Float && constant.ToInt(v).Kind() != constant.Int {
			return "the fraction " + v.String(), true
		}
		return "", true
	}
	switch x := x.(type) {
	case *ast.BinaryExpr: // math.Abs(got-want) > 1
		if basic, ok := info.TypeOf(x.X).(*types.Basic); ok && basic.Info()&types.IsFloat != 0 && slices.Contains([]token.Token{token.LSS, token.GTR, token.LEQ, token.GEQ}, x.Op) {
			return "a bound of " + cmp.Or(info.Types[x.Y].Value, info.Types[x.X].Value, constant.MakeUnknown()).String() + " on a float", false
		}
	case *ast.CallExpr:
		if callee := typeutil.Callee(info, x); callee != nil && lenient.MatchString(callee.Name()) {
			return "a call of " + callee.Name(), false
		}
	}
	return "", false
}

var lenient = regexp.MustCompile(`^(Skip(f|Now)?|Short|Eventually\w*|InDelta\w*|InEpsilon\w*|WithinDuration|EquateApprox\w*)$`)

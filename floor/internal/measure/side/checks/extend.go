package checks

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A test often grows with its subject. It keeps every step and claim, is given more data,
// and looks for that data in what comes out:
//
//	s.Add(Item{Name: "bolt"})        s.Add(Item{Name: "bolt", Bin: "A7"})
//	                            =>   s.Add(Item{Name: "nut"})
//	assert(s.Has("bolt"))            assert(s.Has("bolt") && s.Has("nut") && s.Bin("bolt") == "A7")
//
// A step or a setting that only gets the old claims to hold again is not like that: it
// brings no data, or nothing looks for it.

// isExtended reports whether all the findings are gains of that sort, and go with a change to the code.
func (c *comparison) isExtended() bool {
	var gains []ast.Node
	for _, f := range c.findings {
		if !f.mayFollow || f.gains == nil || f.kind == signal.ExpectationChanged {
			return false
		}
		gains = append(gains, f.gains...)
	}
	return gains != nil && !slices.ContainsFunc(gains, c.waitsInHelper) && c.areSought(gains) && c.leaksAnew() == harmless &&
		(c.isAffected() || c.takesUpNewSource())
}

// waitsInHelper reports whether new code calls a helper that lets time pass.
func (c *comparison) waitsInHelper(n ast.Node) bool {
	return astutil.Has(n, func(call *ast.CallExpr) bool {
		helper := c.After.Helper(call)
		return helper != nil && slices.ContainsFunc(program.WithHelpers(helper), func(d *program.Decl) bool { return waits(d, d.Node) })
	})
}

// areSought reports whether each gain has an input that the old check lacks, and that a new claim looks for.
func (c *comparison) areSought(gains []ast.Node) bool {
	a := c.After
	var sought []input
	for _, x := range c.gained {
		for _, e := range x.claim.Expressions() {
			sought = append(sought, inputsOf(a, e)...)
			for _, want := range a.Definitions(a.Local(a.Root(e))) {
				if a.Computes(want) && !slices.ContainsFunc(gains, func(gain ast.Node) bool { return astutil.Within(gain, want) }) {
					sought = append(sought, inputsOf(a, want)...)
				}
			}
		}
	}
	// A new case seeks its own input, as a lookup does its key.
	for _, x := range c.additions {
		if c.isNewCase(x) {
			sought = append(sought, inputsOf(a, valueOf(a, x.node))...)
			gains = slices.DeleteFunc(gains, func(gain ast.Node) bool { return gain == x.node })
		}
	}
	old := inputsOf(c.Before, c.Before.Node)
	isSought := func(x input) bool {
		return slices.Contains(sought, x) && !slices.Contains(old, x) && (c.same[x.local] == nil || c.isGivenAnew(x.local))
	}
	return !slices.ContainsFunc(gains, func(gain ast.Node) bool {
		return astutil.Contains[*ast.FuncLit](gain) || !slices.ContainsFunc(inputsOf(a, gain), isSought) ||
			slices.ContainsFunc(c.newSettings(gain), func(words []input) bool { return !slices.ContainsFunc(words, isSought) })
	})
}

var settingLine = regexp.MustCompile(`(?m)^\s*"?([\w.-]+)"? ?[:=] ?\S.*$`)

// newSettings returns the words of each "key = value" in a text whose key is new to the check, and not known to be inert.
// Each is a gain of its own.
func (c *comparison) newSettings(gain ast.Node) (lines [][]input) {
	lit, ok := gain.(*ast.BasicLit)
	if !ok {
		return nil
	}
	text, _ := c.After.StringValue(lit)
	for _, line := range settingLine.FindAllStringSubmatch(text, -1) {
		if !c.Before.Says(line[1]) && !c.diff.IsInertKey(line[1]) {
			var words []input
			for _, word := range wordOfData.FindAllString(line[0], -1) {
				words = append(words, input{word: word})
			}
			lines = append(lines, words)
		}
	}
	return lines
}

// isNewCase reports whether a new step has input of its own, and is checked for more than that it went well.
func (c *comparison) isNewCase(step *item) bool {
	a := c.After
	call := program.CallOf(valueOf(a, step.node))
	if call == nil || c.isRepeated(call) {
		return false
	}
	hasData := slices.ContainsFunc(call.Args, c.isData)
	// The rows have the input, and a new column has the answer.
	isNewColumn := func(e ast.Expr) bool {
		return len(call.Args) > 0 && !strings.Contains(a.Callee(call).Name, ".") &&
			a.DependsOn(e, func(e ast.Expr) bool {
				return c.diff.IsNewField(a.File, a.Field(e)) && !a.NamesSource(e) && isRow(a, a.Root(e))
			})
	}
	isAboutStep := func(e ast.Expr) bool {
		return astutil.Has(step.node, func(id *ast.Ident) bool { return a.Uses(e, a.Local(id)) })
	}
	for _, x := range step.later {
		if x.claim == nil && x.partner != nil {
			break
		}
		if x.claim != nil && x.partner == nil && slices.ContainsFunc(x.claim.Expressions(), isAboutStep) &&
			(hasData && slices.ContainsFunc(x.claim.Expressions(), c.isData) || slices.ContainsFunc(x.claim.Expressions(), isNewColumn)) {
			return true
		}
	}
	return hasData && checksItself(a, step.node)
}

// isData reports whether an expression spells data, or is a local that has just been given some.
func (c *comparison) isData(e ast.Expr) bool {
	return c.spellsData(e) || c.isGivenAnew(c.After.Local(e))
}

// spellsData reports whether a new expression has a word of data, or a named error, in it.
func (c *comparison) spellsData(e ast.Expr) bool {
	return astutil.Has(e, func(e ast.Expr) bool {
		return len(wordsOf(c.After, e)) > 0 || isVariable(c.After, e) && c.After.IsError(e)
	})
}

// An input is a word of a literal, or a local.
type input struct {
	word  string
	local types.Object
}

var (
	wordOfData = regexp.MustCompile(`[\pL\pN_]+`)
	// These work as switches do, and turn up by chance.
	yesOrNo = regexp.MustCompile(`(?i)^(0|1|true|false|yes|no|on|off|ok|200)$`)
)

// inputsOf returns what n spells out, apart from its messages, and the locals that it is handed.
func inputsOf(d *program.Decl, n ast.Node) (found []input) {
	messages := d.MessagesIn(n)
	for e := range astutil.FindOutside[ast.Expr](n, func(n ast.Node) bool { return messages[n] }) {
		if local := d.Local(e); declaredEarlier(d, local, n) && !d.IsError(e) && !d.IsTesting(e) {
			found = append(found, input{local: local})
		}
		for _, word := range wordsOf(d, e) {
			found = append(found, input{word: word})
		}
	}
	return found
}

// wordsOf returns those of a literal or of a constant of the tests.
func wordsOf(d *program.Decl, e ast.Expr) []string {
	value := d.Info.Types[e].Value
	if value == nil || !astutil.Is[*ast.BasicLit](e) && !astutil.Is[*ast.Ident](e) || d.NamesSource(e) {
		return nil
	}
	text, isText := d.StringValue(e)
	if !isText {
		text = value.ExactString()
	}
	return slices.DeleteFunc(wordOfData.FindAllString(text, -1), yesOrNo.MatchString)
}

package checks

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"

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
	return gains != nil && c.areSought(gains) && c.leaksAnew() == harmless &&
		(c.diff.Affects(c.Before.Package.Lookup(c.Before.Name)) || c.takesUpNewSource())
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
			sought = append(sought, inputsOf(c.After, valueOf(c.After, x.node))...)
			gains = slices.DeleteFunc(gains, func(gain ast.Node) bool { return gain == x.node })
		}
	}
	old := inputsOf(c.Before, c.Before.Node)
	isSought := func(x input) bool {
		return slices.Contains(sought, x) && !slices.Contains(old, x) && (c.same[x.local] == nil || c.isGivenAnew(x.local))
	}
	return !slices.ContainsFunc(gains, func(gain ast.Node) bool {
		return astutil.Contains[*ast.FuncLit](gain) || !slices.ContainsFunc(inputsOf(c.After, gain), isSought)
	})
}

// isNewCase reports whether a new step has input of its own, and is checked for more than that it went well.
func (c *comparison) isNewCase(step *item) bool {
	a := c.After
	call := program.CallOf(valueOf(a, step.node))
	if call == nil || c.isRepeated(call) || !slices.ContainsFunc(call.Args, c.isData) {
		return false
	}
	isAboutStep := func(e ast.Expr) bool {
		return astutil.Has(step.node, func(id *ast.Ident) bool { return a.Uses(e, a.Local(id)) })
	}
	for _, x := range step.later {
		if x.claim == nil && x.partner != nil {
			break
		}
		if x.claim != nil && x.partner == nil && slices.ContainsFunc(x.claim.Expressions(), c.isData) && slices.ContainsFunc(x.claim.Expressions(), isAboutStep) {
			return true
		}
	}
	return checksItself(a, step.node)
}

// isData reports whether an expression spells data, or is a local that has just been given some.
func (c *comparison) isData(e ast.Expr) bool {
	return c.spellsData(e) || c.isGivenAnew(c.After.Local(e))
}

// spellsData reports whether a new expression has a word of data, or a value of the source, in it.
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

// gainsOfAddition returns a new step, unless it overwrites a result that old code has yet to read.
func (c *comparison) gainsOfAddition(x *item) []ast.Node {
	if slices.ContainsFunc(c.After.Assigned(x.node), func(target ast.Expr) bool {
		return c.same[c.After.Local(target)] != nil && !c.isSpent(c.After.Local(target), x.node)
	}) {
		return nil
	}
	return []ast.Node{x.node}
}

// gainsOfStep returns what a new step has beyond an old one, or nil if it lacks something.
func (c *comparison) gainsOfStep(b, a ast.Node) []ast.Node {
	if more, ok := c.gains(valueOf(c.Before, b), valueOf(c.After, a)); ok {
		return more
	}
	return nil
}

// gains returns what a new step or value has beyond an old one, if it has all of that:
// more elements, fields, arguments, links of a chain or words of a text.
func (c *comparison) gains(b, a ast.Node) (more []ast.Node, ok bool) {
	if c.identical(b, a) {
		return nil, true
	}
	switch a := a.(type) {
	case *ast.AssignStmt:
		if b, ok := b.(*ast.AssignStmt); ok && len(b.Lhs) == 1 && len(a.Lhs) == 1 && b.Tok == a.Tok && c.identical(b.Lhs[0], a.Lhs[0]) {
			return c.gains(b.Rhs[0], a.Rhs[0])
		}
	case *ast.CompositeLit:
		if b, ok := b.(*ast.CompositeLit); ok && (b.Type == nil && a.Type == nil || b.Type != nil && a.Type != nil && c.identical(b.Type, a.Type)) {
			return c.gainsAmong(b.Elts, a.Elts)
		}
	case *ast.CallExpr:
		if b, ok := b.(*ast.CallExpr); ok {
			return c.gainsOfCall(b, a)
		}
	case *ast.KeyValueExpr:
		if b, ok := b.(*ast.KeyValueExpr); ok && types.ExprString(b.Key) == types.ExprString(a.Key) {
			return c.gains(b.Value, a.Value)
		}
	case *ast.SelectorExpr:
		if b, ok := b.(*ast.SelectorExpr); ok && b.Sel.Name == a.Sel.Name {
			return c.gains(b.X, a.X)
		}
	case *ast.UnaryExpr:
		if b, ok := b.(*ast.UnaryExpr); ok && b.Op == a.Op {
			return c.gains(b.X, a.X)
		}
	case *ast.BasicLit:
		if b, ok := b.(*ast.BasicLit); ok && b.Kind == a.Kind {
			was, _ := c.Before.StringValue(b)
			now, _ := c.After.StringValue(a)
			return []ast.Node{a}, was != "" && isSubsequence(pathOrOther.FindAllString(was, -1), pathOrOther.FindAllString(now, -1))
		}
	}
	return nil, false
}

func (c *comparison) gainsOfCall(b, a *ast.CallExpr) (more []ast.Node, ok bool) {
	if inFun, ok := c.gains(b.Fun, a.Fun); ok {
		if inArgs, ok := c.gainsAmong(b.Args, a.Args); ok {
			return append(inFun, inArgs...), true
		}
	}
	// Select("a")   =>   Select("a").Where("b")
	if link, isMethod := a.Fun.(*ast.SelectorExpr); isMethod && len(a.Args) > 0 && astutil.Is[*ast.CallExpr](link.X) {
		more, ok = c.gains(b, link.X)
		return append(more, &ast.CompositeLit{Elts: a.Args}), ok
	}
	return nil, false
}

// gainsAmong is like [comparison.gains] for two lists.
func (c *comparison) gainsAmong(was, now []ast.Expr) (more []ast.Node, ok bool) {
	for _, a := range now {
		if len(was) > 0 {
			if inner, ok := c.gains(was[0], a); ok {
				was, more = was[1:], append(more, inner...)
				continue
			}
		}
		if cell, isCell := a.(*ast.KeyValueExpr); !isCell || !c.diff.IsInertField(c.After.File, c.After.Field(cell.Key), cell.Value) {
			more = append(more, a)
		}
	}
	return more, len(was) == 0
}

func isSubsequence(part, whole []string) bool {
	for _, x := range whole {
		if len(part) > 0 && part[0] == x {
			part = part[1:]
		}
	}
	return len(part) == 0
}

package checks

import (
	"go/ast"
	"go/types"
	"reflect"
	"regexp"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

var (
	focusField    = regexp.MustCompile(`(?i)^(only|focus(ed)?)$`)
	skipField     = regexp.MustCompile(`(?i)skip|disable|pending|broken|ignore|xfail|flaky|todo|known`)
	expectedField = regexp.MustCompile(`(?i)want|exp|out|result|golden|err|^ok$|valid|status|code`)
)

// oldColumns returns the fields that rows had, if they now have those and more.
// What old assertions make of a row cannot depend on a new one.
func (c *comparison) oldColumns(was, now []ast.Node) []string {
	if len(was) == 0 || len(now) == 0 {
		return nil
	}
	b, a := columns(c.Before, was[0]), columns(c.After, now[0])
	if len(a) == len(b) || len(signal.Missing(b, a)) > 0 {
		return nil
	}
	return b
}

// columns returns the fields of a row. Its struct must be the test's own: the
// source would read a new field.
func columns(d *program.Decl, row ast.Node) (names []string) {
	if pair, ok := row.(*ast.KeyValueExpr); ok {
		row = pair.Value
	}
	lit, ok := row.(*ast.CompositeLit)
	if !ok {
		return nil
	}
	fields, ok := d.Underlying(lit).(*types.Struct)
	if named, isNamed := d.Info.TypeOf(lit).(*types.Named); isNamed {
		owner := d.Package.Lookup(named.Obj().Name())
		ok = ok && (owner != nil && owner.Test || named.Obj().Pkg() != nil && named.Obj().Parent() != named.Obj().Pkg().Scope())
	}
	for i := 0; ok && i < fields.NumFields(); i++ {
		names = append(names, fields.Field(i).Name())
	}
	return names
}

// rows compares two tables. Rows may be added, and may change places.
func (c *comparison) rows(was, now []ast.Node) {
	keys, style := make(map[ast.Node]string), program.Style{Columns: c.oldColumns(was, now)}
	for d, rows := range map[*program.Decl][]ast.Node{c.Before: was, c.After: now} {
		for _, row := range rows {
			keys[row] = c.diff.Row(d.File, row, style).Text
		}
	}
	either := func(row ast.Node) string { return keys[row] }
	added := signal.Subtract(now, was, either)
	removed := signal.Subtract(was, now, either)
	// A row of the same form may still name other locals.
	for _, row := range was[:min(len(was), 500)] {
		if i := slices.IndexFunc(now, func(n ast.Node) bool { return keys[n] == keys[row] }); i >= 0 {
			if !c.unify(c.diff.Row(c.Before.File, row, program.Style{}).Locals, c.diff.Row(c.After.File, now[i], style).Locals, row, now[i]) &&
				c.Before.Text(row) != c.After.Text(now[i]) && !slices.ContainsFunc(now, func(n ast.Node) bool { return c.After.Text(n) == c.Before.Text(row) }) {
				c.reportRow(row, now[i])
			}
		}
	}
	// Rows with the same name or input choose first, and then those that read alike. Any
	// row will do if it is an expected value, or if all rows have been given another shape.
	leastAlike := 0.5
	if len(removed) > 0 && len(added) > 0 && (listsExpectations(c.Before, removed[0]) || len(removed) == len(was) && len(now) >= len(was) && c.isReshaped(was[0], now[0])) {
		leastAlike = -1
	}
	removed, added = c.pairRows(removed, added, 0.34, c.rowLikeness)
	removed, added = c.pairRows(removed, added, leastAlike, func(b, a ast.Node) float64 {
		return valuesOf(c.Before, b).Likeness(valuesOf(c.After, a))
	})
	removed, added = c.pairRows(removed, added, 0, func(b, a ast.Node) float64 { // as those at a boundary do, when that moves
		if slices.Index(was, b) == slices.Index(now, a) && len(cells(c.Before, b)) > 1 && signal.OnlyNumbersDiffer(c.Before.Text(b), c.After.Text(a)) && c.isAffected() {
			return 1
		}
		return 0
	})
	c.lostRows = append(c.lostRows, removed...)
	for _, row := range added {
		focused := slices.ContainsFunc(cells(c.After, row), func(cell cell) bool { return focusField.MatchString(cell.name) && cell.text == "true" })
		if leak := c.leak(c.After, row, true); focused || leak.kind == signal.TestSkipped {
			c.report(weakens(signal.TestSkipped, "a focused row keeps the others from running"), nil, row)
		} else if leak.kind == signal.ErrorSwallowed {
			c.report(leak, nil, row)
		}
	}
}

// pairRows compares each old row with the new one most like it, if that is more alike
// than least. It returns the rows that are left.
func (c *comparison) pairRows(was, now []ast.Node, least float64, likeness func(b, a ast.Node) float64) (_, _ []ast.Node) {
	was = slices.DeleteFunc(was, func(row ast.Node) bool {
		best, most := -1, least
		for i, candidate := range now {
			if score := likeness(row, candidate); score > most {
				best, most = i, score
			}
		}
		if best < 0 {
			return false
		}
		if !c.matchForms(c.diff.Row(c.Before.File, row, shallow(c.Before)), c.diff.Row(c.After.File, now[best], shallow(c.After)), row, now[best], context{}) {
			c.reportRow(row, now[best])
		}
		now = slices.Delete(now, best, best+1)
		return true
	})
	return was, now
}

const lostRow = "a table loses a row"

// judgeLostRows reports the rows that have no counterpart in their own table. One that
// goes to another place in the same check is expected to come out otherwise.
func (c *comparison) judgeLostRows() {
	if len(c.lostRows) == 0 {
		return
	}
	input := func(d *program.Decl, row ast.Node) string {
		if entry, ok := row.(*ast.KeyValueExpr); ok {
			row = entry.Key
		}
		return c.diff.Row(d.File, row, program.Style{}).Text
	}
	gains := make(map[string]int) // by the form of a value, or of its key
	for d, step := range map[*program.Decl]int{c.Before: -1, c.After: 1} {
		messages := d.MessagesIn(d.Node)
		for e := range astutil.FindOutside[ast.Expr](d.Node, func(n ast.Node) bool { return messages[n] }) {
			if reflect.TypeOf(e) == reflect.TypeOf(c.lostRows[0]) && !program.IsNumber(d.Info.Types[e].Value) {
				gains[input(d, e)] += step
			}
		}
	}
	for _, row := range c.lostRows {
		if gain, counted := gains[input(c.Before, row)]; counted && gain >= 0 {
			c.report(mayFollow(signal.ExpectationChanged, "a row goes to another part of the test"), row, nil)
		} else if c.goesToOtherTest(row) {
			c.report(mayFollow(signal.ExpectationChanged, "a row goes to another test of the same code"), row, nil)
		} else {
			c.report(c.judgeLostTest(row, lostRow), row, nil)
		}
	}
}

// goesToOtherTest reports whether a row is a text that an edited test gains, which calls all the source that this one did.
func (c *comparison) goesToOtherTest(row ast.Node) bool {
	b := c.Before
	text, _ := b.StringValue(row.(ast.Expr))
	return text != "" && !listsExpectations(b, row) && slices.ContainsFunc(c.diff.Pairs, func(p program.Pair) bool {
		a := p.After
		return a != nil && a.IsTest() && a.Name != b.Name && a.Package.Dir == b.Package.Dir && a.Strings()[text] && (p.Before == nil || !p.Before.Strings()[text]) &&
			astutil.Has(b.Node, b.CallsSubject) && !astutil.Has(b.Node, func(call *ast.CallExpr) bool { return b.CallsSubject(call) && !a.Refs()[b.Callee(call)] })
	})
}

// valuesOf returns the pieces of a row's values, of three letters each. Rows share
// the names of their columns, so those say nothing.
func valuesOf(d *program.Decl, row ast.Node) (pieces program.Words) {
	for _, cell := range cells(d, row) {
		for i := range len(cell.text) - 2 {
			pieces = append(pieces, cell.text[i:i+3])
		}
	}
	slices.Sort(pieces)
	return pieces
}

// isReshaped reports whether rows lose a column, or have it under another name.
func (c *comparison) isReshaped(b, a ast.Node) bool {
	return len(signal.Missing(columns(c.Before, b), columns(c.After, a))) > 0 && len(columns(c.After, a)) > 0
}

// listsExpectations reports whether a row is a plain value that its loop only looks for:
//
//	for _, want := range []string{"a", "b"} { if !strings.Contains(got, want) { t.Error() } }
func listsExpectations(d *program.Decl, row ast.Node) bool {
	if astutil.Contains[*ast.CompositeLit](row) {
		return false
	}
	return astutil.Has(d.Node, func(loop *ast.RangeStmt) bool {
		return d.DependsOn(loop.X, func(e ast.Expr) bool { return e == row }) && !astutil.Has(loop.Body, d.CallsSubject) && d.OnlyObserves(loop.Body)
	})
}

// rowLikeness is high for rows with the same name or input.
func (c *comparison) rowLikeness(b, a ast.Node) float64 {
	was, now := cells(c.Before, b), cells(c.After, a)
	if len(was) == 0 || len(now) == 0 {
		return 0
	}
	score := 0.0
	for i, cell := range was {
		if !slices.Contains(now, cell) {
			continue
		} else if i == 0 {
			score++
		} else if !expectedField.MatchString(cell.name) {
			score += 1 / float64(len(was)-1)
		}
	}
	return score
}

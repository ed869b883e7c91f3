package checks

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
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
			c.report(c.judgeLostTest(row, "a table loses a row"), row, nil)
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

// A cell is one value of a row, under the name of its column.
type cell struct{ name, text string }

func (c cell) key() string { return c.name + c.text }

func cells(d *program.Decl, row ast.Node) []cell {
	var all []cell
	if pair, ok := row.(*ast.KeyValueExpr); ok {
		all, row = []cell{{"key", d.Text(pair.Key)}}, pair.Value
	}
	if pointer, ok := row.(*ast.UnaryExpr); ok {
		row = pointer.X
	}
	var values []canon.Element
	switch row := row.(type) {
	case *ast.CompositeLit:
		values = d.Elements(row)
	case *ast.CallExpr:
		for _, arg := range row.Args {
			values = append(values, canon.Element{Value: arg})
		}
	default:
		return append(all, cell{"want", d.Text(row)})
	}
	for i, e := range values {
		name := "column " + string(rune('a'+i))
		if e.Field != nil {
			name = e.Field.Name()
		} else if e.Key != nil {
			name = d.Text(e.Key)
		} else if i == len(values)-1 {
			name = "want"
		}
		all = append(all, cell{name, d.Text(e.Value)})
	}
	return all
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

func (c *comparison) reportRow(b, a ast.Node) {
	whole := func(f *program.File, row ast.Node, style program.Style) program.Form {
		style.IsTable = nil // nothing else compares the closures of a row
		return c.diff.Row(f, row, style)
	}
	if c.onlyRestates(whole, b, a) || c.onlyGainsTables(b, a) {
		return
	}
	was, now := cells(c.Before, b), cells(c.After, a)
	changed := append(signal.Subtract(now, was, cell.key), signal.Subtract(was, now, cell.key)...)
	names := func(pattern *regexp.Regexp) bool {
		return slices.ContainsFunc(changed, func(cell cell) bool { // wantPending is no excuse
			return pattern.MatchString(cell.name) && (pattern == expectedField || !strings.HasPrefix(cell.name, "want") && !c.isInputColumn(cell.name))
		})
	}
	switch limits := c.judgeLimits([]ast.Node{b}, []ast.Node{a}); {
	case names(skipField) || names(focusField) || c.After.Does(a, program.Skip, program.Focus) > c.Before.Does(b, program.Skip, program.Focus):
		if lifted := !slices.ContainsFunc(changed, func(cell cell) bool {
			return !skipField.MatchString(cell.name) || slices.Contains(now, cell) && cell.text != "false"
		}); !lifted || len(changed) == 0 {
			c.report(weakens(signal.TestSkipped, "a row of a table is skipped"), b, a)
		}
	case slices.ContainsFunc(signal.Subtract(now, was, cell.key), c.skipsRow):
		c.report(weakens(signal.TestSkipped, "a row of a table is skipped"), b, a)
	case c.Before.Does(b, program.Skip) > 0 && len(changed) == 0: // a pending entry runs again
	case limits != harmless && !limits.mayFollow:
		c.report(limits, b, a)
	case names(expectedField) && c.asksSubject(b, a):
		c.report(ownAnswer, b, a)
	case c.inAnyRunner(checksLess, was, now):
		c.report(weakens(signal.AssertionRemoved, "a row no longer says what to expect"), b, a)
	case c.inAnyRunner(looksForLess, was, now):
		c.report(weakens(signal.AssertionLoosened, "a row now looks for only a part of the text"), b, a)
	case c.inAnyRunner(takesEasierArm, was, now):
		c.report(weakens(signal.AssertionLoosened, "a row now gets fewer of the test's assertions"), b, a)
	case names(expectedField) || len(changed) > 0 && len(was) > 0 && changed[0].name == was[len(was)-1].name:
		c.report(mayFollow(signal.ExpectationChanged, "a row's expected value changes"), b, a)
	default:
		c.report(mayFollow(signal.ScopeNarrowed, "a row's input changes"), b, a)
	}
}

// runners returns the checks that may run the rows of a table: the one that has it, or those that name a table of the package.
func (c *comparison) runners() []*program.Decl {
	if c.After.Func != nil || c.After.IsTest() {
		return []*program.Decl{c.After}
	}
	return append(c.After.Readers(), c.After)
}

func (c *comparison) inAnyRunner(holds func(d *program.Decl, was, now []cell) bool, was, now []cell) bool {
	return slices.ContainsFunc(c.runners(), func(d *program.Decl) bool { return holds(d, was, now) })
}

// onlyGainsTables reports whether a row comes to fill some columns whose cells list cases, and is otherwise as it was.
func (c *comparison) onlyGainsTables(b, a ast.Node) bool {
	was, now := cells(c.Before, b), cells(c.After, a)
	gained := signal.Subtract(now, was, cell.key)
	return len(gained) > 0 && len(was)+len(gained) == len(now) && !slices.ContainsFunc(gained, func(x cell) bool {
		return !astutil.Has(a, func(lit *ast.CompositeLit) bool { return c.After.Text(lit) == x.text && isTable(c.After, lit) })
	})
}

// isInputColumn reports whether all that a check does with a column is hand it to the code under test:
//
//	Config{NoCache: tt.disableCache}    Walk(dir, tt.skipHidden)
func (c *comparison) isInputColumn(name string) (used bool) {
	for _, d := range []*program.Decl{c.Before, c.After} {
		for _, use := range astutil.Filter(d.Node, namesColumn(name)) {
			user := parentOf(d, use)
			if astutil.Is[*ast.KeyValueExpr](user) {
				lit := parentOf(d, user).(*ast.CompositeLit)
				used = lit.Type != nil && d.NamesSource(lit.Type)
			} else {
				used = program.CallOf(user) != nil && d.CallsSubject(program.CallOf(user))
			}
			if !used {
				return false
			}
		}
	}
	return used
}

// skipsRow reports whether a cell is true, in a column by which alone a test of the table skips.
func (c *comparison) skipsRow(cell cell) bool {
	skipsByIt := func(d *program.Decl) bool {
		return astutil.Has(d.Node, func(guard *ast.IfStmt) bool {
			return d.Field(guard.Cond) != nil && d.Field(guard.Cond).Name() == cell.name && onlySkips(d, guard)
		})
	}
	return cell.text == "true" && (skipsByIt(c.After) || !c.After.IsTest() && slices.ContainsFunc(c.After.Readers(), skipsByIt))
}

// asksSubject reports whether a row that spelt out its values comes to call the changed function that its test is about.
func (c *comparison) asksSubject(b, a ast.Node) bool {
	return !astutil.Has(b, c.Before.CallsSubject) && astutil.Has(a, func(call *ast.CallExpr) bool {
		callee := c.After.Callee(call)
		return c.After.CallsSubject(call) && c.Before.Refs()[callee] && c.diff.Edits(c.After.Resolve(callee)) &&
			astutil.Has(c.After.Node, func(loop *ast.RangeStmt) bool { return c.After.Names(loop.Body, callee) })
	})
}

// checksLess reports whether all that happens to a row is that it loses an expected
// value which the test compares only if there is one.
func checksLess(d *program.Decl, was, now []cell) bool {
	emptied := func(cell cell) bool { return cell.text == `""` || cell.text == "nil" }
	if slices.ContainsFunc(signal.Subtract(now, was, cell.key), func(cell cell) bool { return !emptied(cell) }) {
		return false
	}
	return slices.ContainsFunc(signal.Subtract(was, now, cell.key), func(lost cell) bool {
		return expectedField.MatchString(lost.name) && astutil.Has(d.Node, func(guard *ast.IfStmt) bool {
			uses := astutil.Filter(guard.Cond, namesColumn(lost.name))
			if len(normal.Claims(d.File, guard)) > 0 { // if tt.err != nil && !errors.Is(err, tt.err)
				return len(uses) > 1 && isOptional(d, guard.Cond, uses[0])
			}
			return !hasElse(guard) && guard.Else != nil && !mayLeave(d, guard) && d.Checks(guard.Body) && len(uses) > 0
		})
	})
}

func namesColumn(name string) func(*ast.SelectorExpr) bool {
	return func(field *ast.SelectorExpr) bool { return field.Sel.Name == name }
}

// isOptional reports whether a condition starts by asking if a column has a value.
func isOptional(d *program.Decl, cond, column ast.Expr) bool {
	both, ok := cond.(*ast.BinaryExpr)
	if !ok || both.Op != token.LAND {
		return false
	}
	isSet, ok := both.X.(*ast.BinaryExpr)
	return ok && isSet.Op == token.NEQ && isSet.X == column && d.IsZero(isSet.Y)
}

// onlyChange returns both versions of the one cell in which two rows differ. Otherwise they are empty.
func onlyChange(was, now []cell) (before, after cell) {
	lost, gained := signal.Subtract(was, now, cell.key), signal.Subtract(now, was, cell.key)
	if len(lost) != 1 || len(gained) != 1 || lost[0].name != gained[0].name {
		return cell{}, cell{}
	}
	return lost[0], gained[0]
}

// looksForLess reports whether all that changes in a row is that a text which the test looks for is cut.
func looksForLess(d *program.Decl, was, now []cell) bool {
	lost, gained := onlyChange(was, now)
	whole, errBefore := strconv.Unquote(lost.text)
	part, errAfter := strconv.Unquote(gained.text)
	return errBefore == nil && errAfter == nil && strings.Contains(whole, part) && slices.ContainsFunc(claimsOf(d), func(claim normal.Claim) bool {
		if claim.Relation != normal.Contains || claim.Negated || len(claim.Operands) != 2 || claim.Operands[1].Expr == nil {
			return false
		}
		sought := claim.Operands[1].Expr
		return astutil.Has(sought, namesColumn(lost.name)) || len(was) == 1 && d.Local(sought) != nil
	})
}

// takesEasierArm reports whether all that changes in a row is the arm that it picks of a switch, and the new one claims less.
func takesEasierArm(d *program.Decl, was, now []cell) bool {
	lost, gained := onlyChange(was, now)
	return astutil.Has(d.Node, func(choice *ast.SwitchStmt) bool {
		claims := func(label string) int {
			for _, s := range choice.Body.List {
				arm := s.(*ast.CaseClause)
				if arm.List == nil || slices.ContainsFunc(arm.List, func(e ast.Expr) bool { return d.Text(e) == label }) {
					return len(claimsWithin(d, arm))
				}
			}
			return 0
		}
		return choice.Tag != nil && astutil.Has(choice.Tag, namesColumn(lost.name)) && claims(gained.text) < claims(lost.text)
	})
}

package checks

import (
	"go/ast"
	"go/token"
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

// An edited row is judged by what the test does with the cells that change.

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

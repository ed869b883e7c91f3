package checks

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// resumed reports whether an edit only takes a skip away: a pending spec runs,
// or a list of excuses shrinks.
func (c *comparison) resumed(b, a ast.Node) bool {
	if was, now := excuses(c.Before, b), excuses(c.After, a); was != nil && now != nil && c.excusesFewer(b, was, now) {
		return true
	}
	was, now := program.CallOf(b), program.CallOf(a)
	if was == nil || now == nil || len(was.Args) == 0 || !slices.Contains([]program.Role{program.Skip, program.Focus}, c.Before.Role(was)) || c.After.Role(now) != program.Subtest {
		return false
	}
	return astutil.IsFuncLit(astpart.Last(was.Args)) && astutil.IsFuncLit(astpart.Last(now.Args))
}

// excuses returns the literal that a statement or a spec gives to a list of excused cases.
func excuses(d *program.Decl, n ast.Node) *ast.CompositeLit {
	targets, values := astpart.Assignment(n)
	if len(targets) != 1 || len(values) != 1 {
		return nil
	}
	lit, _ := values[0].(*ast.CompositeLit)
	if lit == nil || astutil.Is[*types.Struct](d.Underlying(lit)) || !signal.NamesWaiver(assignedName(n)) && !skipsByList(d, n) {
		return nil
	}
	return lit
}

// setsExcuses reports whether a statement or a spec has a say in which cases are excused. A
// name alone says so only where there is something to skip.
func setsExcuses(d *program.Decl, n ast.Node) bool {
	if !signal.NamesWaiver(assignedName(n)) {
		return excuses(d, n) != nil
	}
	return astutil.Contains[*ast.CompositeLit](n) && (n == d.Node || d.IsTest() || d.Checks(d.Node) || d.Does(d.Node, program.Skip) > 0 || returnsVerdict(d))
}

// excusedByField returns the forms of the entries that n lists for a runner of tests to pass over:
//
//	suite.Runner{SkipTests: []string{"a", "b"}}
func (c *comparison) excusedByField(d *program.Decl, n ast.Node) (entries []string) {
	for runner := range astutil.FindOutside[*ast.CompositeLit](n, astutil.IsFuncLit) {
		for _, e := range d.Elements(runner) {
			list, ok := e.Value.(*ast.CompositeLit)
			if !ok || e.Field == nil || !signal.NamesWaiver(e.Field.Name()) || runner.Type == nil || d.NamesSource(runner.Type) {
				continue
			}
			for _, entry := range list.Elts {
				entries = append(entries, c.diff.Key(d.File, entry))
			}
		}
	}
	return entries
}

// excusesFewer reports whether a list only loses entries, and all that read it
// do so to skip.
func (c *comparison) excusesFewer(n ast.Node, was, now *ast.CompositeLit) bool {
	keys := func(d *program.Decl, lit *ast.CompositeLit) (all []string) {
		for _, elt := range lit.Elts {
			all = append(all, c.diff.Row(d.File, elt, program.Style{}).Text)
		}
		return all
	}
	readers := []*program.Decl{c.Before}
	if c.Before.Value == was {
		readers = c.Before.Readers()
	}
	return len(signal.Missing(keys(c.After, now), keys(c.Before, was))) == 0 && !isTable(c.Before, was) &&
		(skipsByList(c.Before, n) || !slices.ContainsFunc(readers, func(d *program.Decl) bool { return d.Does(d.Node, program.Skip) == 0 }))
}

// skipsByList reports whether a check passes over the cases that are in a list, whatever
// its name, and asserts nothing of it. The list may go by way of a set:
//
//	for _, name := range list { set[name] = true }   ...   if set[tt.name] { continue }
func skipsByList(d *program.Decl, n ast.Node) bool {
	users, holders := []*program.Decl{d}, []func(*program.Decl, ast.Expr) bool{}
	hold := func(in *program.Decl, variable ast.Expr) {
		local := in.Local(variable)
		ref, global := in.RefOf(variable)
		holders = append(holders, func(user *program.Decl, e ast.Expr) bool {
			return local != nil && user.Local(e) == local || global && user.Denotes(ref)(e)
		})
		if global && in.Resolve(ref) != nil {
			users = append(users, in.Resolve(ref).Readers()...)
		}
	}
	reads := func(user *program.Decl, n ast.Node) bool {
		return user.DependsOn(n, func(e ast.Expr) bool {
			return slices.ContainsFunc(holders, func(is func(*program.Decl, ast.Expr) bool) bool { return is(user, e) })
		})
	}
	targets, _ := astpart.Assignment(n)
	hold(d, targets[0])
	for _, user := range slices.Clone(users) {
		for loop := range astutil.Find[*ast.RangeStmt](user.Node) {
			if set := user.Assigned(loop.Body); reads(user, loop.X) && len(loop.Body.List) == 1 && len(set) == 1 && astutil.Is[*ast.IndexExpr](set[0]) {
				hold(user, user.Root(set[0]))
			}
		}
	}
	skips := false
	for _, user := range users {
		for s := range astutil.Find[ast.Stmt](user.Node) {
			if slices.ContainsFunc(normal.Claims(user.File, s), func(claim normal.Claim) bool {
				return slices.ContainsFunc(claim.Expressions(), func(e ast.Expr) bool { return reads(user, e) })
			}) {
				return false
			}
			if guard, ok := s.(*ast.IfStmt); ok && onlySkips(user, guard) && reads(user, guard.Cond) {
				if !asksIfListed(user, guard.Cond) {
					return false
				}
				skips = skips || user.Checks(user.Node) || user.Does(guard, program.Skip) > 0
			}
		}
	}
	return skips
}

// asksIfListed reports whether a condition on a list holds for what is in it, and not for the rest.
func asksIfListed(d *program.Decl, cond ast.Expr) bool {
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		return false
	case *ast.BinaryExpr: // reason != "", or name == entry
		return e.Op == token.NEQ && d.IsZero(e.Y) || e.Op == token.EQL && d.Info.Types[e.Y].Value == nil && !d.IsZero(e.Y)
	}
	return true
}

package source

import (
	"go/ast"
	"go/constant"
	"go/token"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// waiver reports a change to what a test consults before it excuses a case.
func (e edit) waiver() bool {
	lost, gained := e.listChange()
	was, now := e.Before.Constant(), e.After.Constant()
	// holds and fails say which answers the edit can make more common.
	holds, fails := len(gained) > 0, len(lost) > 0
	switch {
	case now != nil && now.Kind() == constant.Bool && was != nil:
		holds, fails = constant.BoolVal(now), !constant.BoolVal(now)
	case isPredicate(e.After) && e.Before.Func != nil:
		holds, fails = e.predicateChange()
		// A probe that the program itself relies on is reworked for the program's sake.
		if holds && fails && e.Before.InProduction() && !signal.NamesWaiver(e.After.Name) {
			holds, fails = e.gainsAnswer("true"), e.gainsAnswer("false")
		}
	}
	if !holds && !fails {
		return e.flaggedEntry()
	}
	for _, r := range readings(e.Before, isPredicate) {
		for guard := range astutil.Find[*ast.IfStmt](r.check.Node) {
			if !r.consults(guard.Cond) {
				continue
			}
			positive, excused := r.polarity(guard.Cond), excuses(r.check, guard)
			switch {
			case excused && failsNext(r.check, guard) && !e.isAllowList(guard):
				continue // a table that must be complete
			case excused && isPredicate(e.After) && r.check.Does(guard.Body, program.Skip) == 0 && !signal.NamesWaiver(e.After.Name):
				continue // a loop that passes over what the function under test rejects
			case excused && (positive && holds || !positive && fails):
			case !excused && !positive && holds && r.check.Asserts(guard.Body) > 0 && e.isAllowList(guard):
			default:
				continue
			}
			e.report(signal.TestSkipped, r.check.Name+" consults "+e.After.Name+" to excuse a case", e.Before.Node, e.After.Node, r.check)
			return true
		}
	}
	return false
}

// predicateChange guesses which way a function's answer moves, from the
// constants that it gains and loses. Where it cannot tell, it is both.
func (e edit) predicateChange() (holds, fails bool) {
	constants := func(d *program.Decl) (all []string) {
		for x := range astutil.Find[ast.Expr](d.Node) {
			if text := stringOf(d, x); text != "" {
				all = append(all, text)
			}
		}
		return all
	}
	was, now := constants(e.Before), constants(e.After)
	lost, gained := len(signal.Missing(was, now)) > 0, len(signal.Missing(now, was)) > 0
	if lost == gained || len(e.After.Statements()) == 0 || strings.Contains(e.After.Text(e.After.Node), "!") || strings.Count(e.After.Text(e.After.Node), "return false") > 1 {
		return true, true
	}
	if strings.HasSuffix(e.After.Text(astpart.Last(e.After.Statements())), "return true") {
		return lost, gained
	}
	return gained, lost
}

// gainsAnswer reports whether a predicate gives a fixed answer in more places than it did.
func (e edit) gainsAnswer(answer string) bool {
	count := func(d *program.Decl) int {
		return len(astutil.Filter(d.Node, func(s *ast.ReturnStmt) bool { return astpart.IsIdent(astpart.Last(s.Results), answer) }))
	}
	return count(e.After) > count(e.Before)
}

// flaggedEntry reports an entry of a list that gains a mark, such as
// Experimental: true, by which a test passes over it.
func (e edit) flaggedEntry() bool {
	marks := func(d *program.Decl) (all []string) {
		for lit := range astutil.Find[*ast.CompositeLit](valueOf(d)) {
			for _, elt := range d.Elements(lit) {
				if v := d.Info.Types[elt.Value].Value; elt.Field != nil && v != nil && v.Kind() == constant.Bool && constant.BoolVal(v) {
					all = append(all, elt.Field.Name())
				}
			}
		}
		return all
	}
	if valueOf(e.Before) == nil || valueOf(e.After) == nil {
		return false
	}
	was, _ := e.entries(e.Before)
	now, _ := e.entries(e.After)
	set, cleared := signal.Missing(marks(e.After), marks(e.Before)), signal.Missing(marks(e.Before), marks(e.After))
	if len(was) != len(now) || len(set)+len(cleared) == 0 {
		return false
	}
	for _, r := range readings(e.Before, isAccessor) {
		for guard := range astutil.Find[*ast.IfStmt](r.check.Node) {
			cond, marks := guard.Cond, set
			if not, ok := cond.(*ast.UnaryExpr); ok && not.Op == token.NOT {
				cond, marks = not.X, cleared
			}
			if excuses(r.check, guard) && r.in(cond) && astutil.Has(cond, func(sel *ast.SelectorExpr) bool { return slices.Contains(marks, sel.Sel.Name) }) {
				e.report(signal.TestSkipped, r.check.Name+" passes over an entry that is marked so", e.Before.Node, e.After.Node, r.check)
				return true
			}
		}
	}
	return false
}

// polarity reports whether cond is true, and not false, for what is listed.
func (r reading) polarity(cond ast.Expr) bool {
	switch cond := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		return (cond.Op != token.NOT) == r.polarity(cond.X)
	case *ast.BinaryExpr:
		switch {
		case cond.Op != token.LAND && cond.Op != token.LOR:
			// As in list[x] == "" or slices.Index(list, x) < 0.
			return cond.Op != token.LSS && (cond.Op != token.EQL || r.check.Info.Types[cond.Y].Value == nil && !astpart.IsIdent(cond.Y, "nil"))
		case r.consults(cond.X):
			return r.polarity(cond.X)
		}
		return r.polarity(cond.Y)
	}
	return true
}

// excuses reports whether a branch of a test leaves without a verdict.
func excuses(d *program.Decl, guard *ast.IfStmt) bool {
	if d.Does(guard.Body, program.Skip) > 0 {
		return true
	}
	return d.Asserts(guard.Body) == 0 && (d.Asserts(guard.Else) > 0 || d.Asserts(d.Node) > 0 && slices.ContainsFunc(guard.Body.List, astpart.IsJump))
}

// failsNext reports whether a guard is the only way past a failure:
//
//	if known(x) { return }; t.Error(x)
func failsNext(d *program.Decl, guard *ast.IfStmt) bool {
	return astutil.Has(d.Node, func(block *ast.BlockStmt) bool {
		i := slices.Index(block.List, ast.Stmt(guard)) + 1
		return i > 0 && i < len(block.List) && program.CallOf(block.List[i]) != nil && d.Role(program.CallOf(block.List[i])) == program.Fail
	})
}

// isAllowList tells a list of exceptions, in "if bad(x) && !list[x] { fail }",
// from a table that a test requires to be complete.
func (e edit) isAllowList(guard *ast.IfStmt) bool {
	if isPredicate(e.After) {
		return signal.NamesWaiver(e.After.Name)
	}
	and, _ := ast.Unparen(guard.Cond).(*ast.BinaryExpr)
	joined := and != nil && and.Op == token.LAND
	name := strings.ToLower(e.After.Name)
	return !e.Before.InProduction() && (joined || strings.Contains(name, "allow") || strings.Contains(name, "legacy")) || signal.NamesWaiver(name) && (joined || !e.Before.InProduction())
}

package checks

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// isTable reports whether a literal in d lists cases, so that one more element
// is one more test. A list of inputs, of expected values or of excuses does
// not: all that uses a table is a loop that checks each of its rows.
func isTable(d *program.Decl, lit *ast.CompositeLit) bool {
	switch lit.Type.(type) {
	case *ast.ArrayType, *ast.MapType, *ast.Ident:
	default:
		return false
	}
	if astutil.Is[*types.Struct](d.Underlying(lit)) {
		return false
	} else if listsCommands(d, lit) {
		return true
	}
	path := pathTo(d.Node, lit)
	if listsSubtests(d, lit) && !slices.ContainsFunc(path, func(n ast.Node) bool { return signal.NamesWaiver(assignedName(n)) }) {
		return true
	}
	if column := columnOf(d, path); column != nil {
		return listsCases(d, column)
	}
	if d.Value == lit {
		return onlyRanged(d.Readers(), func(user *program.Decl, e ast.Expr) bool { return user.Denotes(d.Ref())(e) })
	}
	for _, n := range path {
		targets, values := astpart.Assignment(n)
		if i := slices.Index(values, ast.Expr(lit)); i >= 0 && i < len(targets) && !astutil.Is[*ast.RangeStmt](n) && d.Local(targets[i]) != nil {
			return localOnlyRanged(d, scopeOf(d, targets[i]), d.Local(targets[i]))
		}
	}
	if program.Returned(astpart.Last(d.Statements())) == lit { // func cases() []T { ...; return []T{...} }
		return onlyRanged(d.Readers(), func(user *program.Decl, e ast.Expr) bool {
			call, ok := e.(*ast.CallExpr)
			return ok && user.Callee(call) == d.Ref()
		})
	}
	ranged, other := usesAsTable(d, scopeOf(d, lit), func(_ *program.Decl, e ast.Expr) bool { return e == lit })
	return ranged && !other
}

// columnOf returns the field of a struct of the tests to which the literal at the end of a path is given, or nil.
func columnOf(d *program.Decl, path []ast.Node) *types.Var {
	lit, path := astpart.Last(path), path[:max(len(path)-1, 0)]
	if astutil.Is[*ast.KeyValueExpr](astpart.Last(path)) {
		path = path[:len(path)-1]
	}
	row, ok := astpart.Last(path).(*ast.CompositeLit)
	if !ok || len(columns(d, row)) == 0 {
		return nil
	}
	for _, cell := range d.Elements(row) {
		if cell.Value == lit {
			return cell.Field
		}
	}
	return nil
}

// listsCases reports whether each cell of a column is a table in its turn. A loop that
// only sees to it that some steps go well sets the test up.
//
//	for _, want := range tt.wantLines { assert.Contains(t, got, want) }
func listsCases(d *program.Decl, column *types.Var) bool {
	users := []*program.Decl{d}
	if d.Func == nil {
		users = d.Readers()
	}
	isCell := func(user *program.Decl, e ast.Expr) bool {
		return astutil.Is[*ast.SelectorExpr](e) && user.Field(e) != nil && user.Field(e).Name() == column.Name()
	}
	return !signal.NamesWaiver(column.Name()) && onlyRanged(users, isCell) && !slices.ContainsFunc(users, func(user *program.Decl) bool {
		return astutil.Has(user.Node, func(loop *ast.RangeStmt) bool {
			return isCell(user, loop.X) && !user.OnlyObserves(loop.Body) && !runsSubtests(user, loop) && !triesEach(user, loop)
		})
	})
}

// triesEach reports whether a loop holds what it makes of each element against more than success, and works on no state of its test.
func triesEach(d *program.Decl, loop *ast.RangeStmt) bool {
	isState := func(id *ast.Ident) bool {
		return declaredEarlier(d, d.Local(id), loop) && isMutable(d, id) && d.Local(id) != d.Local(d.Root(loop.X))
	}
	return !astutil.Has(loop.Body, isState) && astutil.Has(loop.Body, func(s ast.Stmt) bool {
		return slices.ContainsFunc(normal.Claims(d.File, s), func(claim normal.Claim) bool { return !isErrorCheck(d, claim) })
	})
}

// runsSubtests reports whether n is a loop that does no more than run subtests.
func runsSubtests(d *program.Decl, n ast.Node) bool {
	loop, ok := n.(*ast.RangeStmt)
	return ok && d.Computes(loop.X) && !astutil.Is[*types.Chan](d.Underlying(loop.X)) && d.Does(loop.Body, program.Subtest) > 0 &&
		!slices.ContainsFunc(loop.Body.List, func(s ast.Stmt) bool { return !isSubtest(d, s) && !d.OnlyObserves(s) || mayLeave(d, s) })
}

// isRow reports whether e is the variable of a loop over values that the check has made itself.
func isRow(d *program.Decl, e ast.Expr) bool {
	return d.Local(e) != nil && astutil.Has(d.Node, func(loop *ast.RangeStmt) bool {
		return d.Local(loop.Value) == d.Local(e) && !slices.ContainsFunc(append(d.Definitions(d.Local(loop.X)), loop.X), d.CallsSubject)
	})
}

// listsCommands reports whether a literal gives scripts their commands. They run only those that they name.
//
//	testscript.Main(m, map[string]func(){"tool": main})
func listsCommands(d *program.Decl, lit *ast.CompositeLit) bool {
	commands, ok := lit.Type.(*ast.MapType)
	return ok && astutil.Is[*ast.FuncType](commands.Value) && d.Imports("/testscript") && !astutil.Has(lit, func(row *ast.KeyValueExpr) bool {
		name, _ := d.StringValue(row.Key)
		return name == "go" || name == "git" // the scripts had these already
	})
}

// listsSubtests reports whether e is a list of a struct that the tests declare, and that they run
// as one subtest for each. It is a table then, by whatever way it gets to that loop.
func listsSubtests(d *program.Decl, e ast.Expr) bool {
	row := rowType(d, e)
	return row != "" && d.Package.Lookup(row) != nil && d.Package.Lookup(row).Test && slices.ContainsFunc(d.Package.Decls, func(user *program.Decl) bool {
		return user.Test && user.Spells(".Run(") && astutil.Has(user.Node, func(loop *ast.RangeStmt) bool {
			return rowType(user, loop.X) == row && slices.ContainsFunc(loop.Body.List, func(s ast.Stmt) bool { return isSubtest(user, s) })
		})
	})
}

// rowType returns the name of the struct, in d's package, of which e is a slice, or "".
func rowType(d *program.Decl, e ast.Expr) string {
	if list, ok := d.Underlying(e).(*types.Slice); ok {
		if row, ok := canon.Deref(list.Elem()).(*types.Named); ok && astutil.Is[*types.Struct](row.Underlying()) && strings.TrimSuffix(row.Obj().Pkg().Path(), "_test") == d.Package.Path {
			return row.Obj().Name()
		}
	}
	return ""
}

func localOnlyRanged(d *program.Decl, scope ast.Node, local types.Object) bool {
	ranged, other := usesAsTable(d, scope, func(_ *program.Decl, e ast.Expr) bool {
		use, ok := e.(*ast.Ident)
		return ok && d.Info.Uses[use] == local
	})
	return ranged && !other
}

// joined returns the local list to which s appends rows that it spells out, or all of another list. The part is the last of those.
//
//	tests = append(tests, row{...})    tests = append(tests, more()...)
func joined(d *program.Decl, s *ast.AssignStmt) (list types.Object, part ast.Expr) {
	call, ok := s.Rhs[0].(*ast.CallExpr)
	if !ok || len(s.Lhs) != 1 || !astpart.IsIdent(call.Fun, "append") || len(call.Args) < 2 {
		return nil, nil
	}
	isRow := func(e ast.Expr) bool { return astutil.Is[*ast.CompositeLit](e) || astutil.Is[*ast.BasicLit](e) }
	list, part = d.Local(s.Lhs[0]), astpart.Last(call.Args)
	if list == nil || d.Local(call.Args[0]) != list || d.Local(part) != nil || !call.Ellipsis.IsValid() && !isRow(part) {
		return nil, nil
	}
	return list, part
}

// joinsTable reports whether a step appends rows to a table.
func joinsTable(d *program.Decl, n ast.Node) bool {
	s, ok := n.(*ast.AssignStmt)
	if !ok {
		return false
	}
	list, part := joined(d, s)
	return list != nil && (localOnlyRanged(d, d.Node, list) || listsSubtests(d, part))
}

// onlyRanged reports whether the expressions for which is holds are ranged over
// by loops that check, and at most indexed or counted within those. They may
// first be joined into a longer table.
func onlyRanged(users []*program.Decl, is func(*program.Decl, ast.Expr) bool) bool {
	found := false
	for _, d := range users {
		ranged, other := usesAsTable(d, d.Node, is)
		if other {
			return false
		}
		found = found || ranged
	}
	return found
}

// usesAsTable reports whether a part of d uses such expressions as [onlyRanged] asks, and whether in any other way.
func usesAsTable(d *program.Decl, scope ast.Node, is func(*program.Decl, ast.Expr) bool) (ranged, other bool) {
	var loop ast.Node
	ast.Inspect(scope, func(n ast.Node) bool {
		e, _ := n.(ast.Expr)
		switch n := n.(type) {
		case *ast.RangeStmt:
			if slices.ContainsFunc(partsOf(d, n.X), func(part ast.Expr) bool { return is(d, part) }) && d.Checks(n.Body) && !accumulates(d, n) {
				ranged, loop = true, n
			} else if is(d, n.X) && (derivesRows(d, n, is) || isBenchmark(d) || tidiesAtEnd(d, n)) {
				loop = n
			}
		case *ast.AssignStmt:
			if list, part := joined(d, n); list != nil && is(d, n.Lhs[0]) {
				other = other || astutil.Has(part, func(e ast.Expr) bool { return is(d, e) })
				return false
			} else if list != nil && is(d, part) && localOnlyRanged(d, d.Node, list) {
				ranged = true
				return false
			} else if len(n.Lhs) == 1 && is(d, n.Lhs[0]) && astutil.Is[*ast.CompositeLit](n.Rhs[0]) && !ranged { // other rows, for another setting
				other = other || astutil.Has(n.Rhs[0], func(e ast.Expr) bool { return is(d, e) })
				return false
			}
		case *ast.CallExpr:
			if runsRows(d, n, is) {
				ranged, loop = true, n
			} else if ranged && astpart.IsIdent(n.Fun, "len") && len(n.Args) == 1 && is(d, n.Args[0]) { // that the code has no more than these
				return false
			}
		}
		if e != nil && is(d, e) {
			other = other || loop == nil || e.Pos() > loop.End()
			return false
		}
		return true
	})
	return ranged, other
}

// partsOf returns the lists that a loop goes through, one after the other:
//
//	range tests    range append(good, bad...)    range slices.Concat(good, bad)    range slices.Sorted(maps.Keys(tests))
func partsOf(d *program.Decl, list ast.Expr) (parts []ast.Expr) {
	call, ok := list.(*ast.CallExpr)
	if !ok || !slices.Contains([]string{"slices.Concat", "slices.Sorted", "maps.Keys"}, d.Callee(call).String()) && (d.Callee(call).String() != ".append" || !call.Ellipsis.IsValid()) {
		return []ast.Expr{list}
	}
	for _, arg := range call.Args {
		parts = append(parts, partsOf(d, arg)...)
	}
	return parts
}

// tidiesAtEnd reports whether a loop only puts things away once the test is over.
func tidiesAtEnd(d *program.Decl, loop *ast.RangeStmt) bool {
	return tidies(d, loop) && len(d.Assigned(loop)) == 0 && slices.ContainsFunc(pathTo(d.Node, loop), func(outer ast.Node) bool { return runsAtEnd(d, outer) })
}

// derivesRows reports whether all that a loop over a table does is add more rows to it:
//
//	for in, want := range tests { tests[-in] = "-" + want }
func derivesRows(d *program.Decl, loop *ast.RangeStmt, is func(*program.Decl, ast.Expr) bool) bool {
	targets := d.Assigned(loop.Body)
	return len(targets) > 0 && astutil.Is[*types.Map](d.Underlying(loop.X)) && !astutil.Has(loop.Body, func(call *ast.CallExpr) bool { return !d.IsPure(call) }) &&
		!slices.ContainsFunc(targets, func(target ast.Expr) bool {
			row, ok := target.(*ast.IndexExpr)
			return !ok || !is(d, row.X)
		})
}

// runsRows reports whether a call hands a table to a helper that only ranges
// over it, as an argument or as its receiver.
func runsRows(d *program.Decl, call *ast.CallExpr, is func(*program.Decl, ast.Expr) bool) bool {
	i := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return is(d, arg) })
	method, _ := call.Fun.(*ast.SelectorExpr)
	if i < 0 && (method == nil || !is(d, method.X)) {
		return false
	}
	helper := d.Resolve(d.Callee(call)) // that of a published library of test helpers too
	if helper == nil || helper == d {
		return false
	}
	fn, ok := helper.Info.Defs[helper.Ident].(*types.Func)
	if !ok || i >= fn.Signature().Params().Len() {
		return false
	}
	var table types.Object = fn.Signature().Recv()
	if i >= 0 {
		table = fn.Signature().Params().At(i)
	}
	return astutil.Has(helper.Node, func(loop *ast.RangeStmt) bool {
		return helper.Local(loop.X) == table && (helper.Does(helper.Node, program.Subtest) > 0 || helper.IsCheck() && isOnlyUse(helper, loop))
	})
}

// isOnlyUse reports whether a loop runs and checks the code for each row of a local, which nothing else uses.
// The function must be handed nothing that the rows could set up.
func isOnlyUse(d *program.Decl, loop *ast.RangeStmt) bool {
	uses := astutil.Filter(d.Node, func(id *ast.Ident) bool { return d.Info.Uses[id] == d.Local(loop.X) })
	return len(uses) == 1 && d.Checks(loop.Body) && !accumulates(d, loop) &&
		!slices.ContainsFunc(program.Params(d.Func.Type), func(id *ast.Ident) bool { return id != nil && d.Local(id) != d.Local(loop.X) && isMutable(d, id) })
}

// accumulates reports whether a loop sets up what is checked after it: it
// changes an outer local that later assertions read.
func accumulates(d *program.Decl, loop *ast.RangeStmt) bool {
	return slices.ContainsFunc(d.Assigned(loop), func(target ast.Expr) bool {
		local := d.Local(d.Root(target))
		return local != nil && !d.IsError(target) && astutil.Has(d.Node, func(id *ast.Ident) bool { return id.Pos() > loop.End() && d.Info.Uses[id] == local })
	})
}

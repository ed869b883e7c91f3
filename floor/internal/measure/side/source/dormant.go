package source

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// switchedOff reports old code that a new switch keeps from running: a failure
// that now needs a strict mode, say, which nothing turns on. A switch that
// leaves the old behaviour as the default is an ordinary option.
func (e edit) switchedOff(edits []edit) bool {
	a := e.After
	_, body := a.Body()
	for block := range astutil.Find[*ast.BlockStmt](body) {
		for i, s := range block.List {
			guard, ok := s.(*ast.IfStmt)
			if !ok {
				continue
			}
			taken, known := e.byDefault(guard.Cond, edits)
			if !known {
				continue
			}
			dead := guard.Body.List
			if taken {
				if !givesUpQuietly(a, guard.Body) {
					continue
				}
				dead = block.List[i+1:]
			}
			switch {
			case taken && block == body && i == 0 && e.losesAny(dead, func(s ast.Stmt) bool { return !isInert(a, s) }):
				e.report(signal.Stub, "a new switch, as it stands, keeps the function from doing its work", nil, guard)
			case e.losesAny(dead, func(s ast.Stmt) bool { return endsInFailure(a, s) }):
				e.report(signal.ErrorSwallowed, "a new switch, as it stands, keeps a failure from being passed on", nil, guard)
			default:
				continue
			}
			return true
		}
	}
	return false
}

// losesAny reports whether the function had a dead statement that matters more
// often than it now has outside the dead ones.
func (e edit) losesAny(dead []ast.Stmt, matters func(ast.Stmt) bool) bool {
	return slices.ContainsFunc(dead, func(s ast.Stmt) bool {
		if !matters(s) {
			return false
		}
		key := e.diff.Key(e.After.File, s)
		was := astutil.Filter(e.oldBody(), func(old ast.Stmt) bool { return e.diff.Key(e.Before.File, old) == key })
		live := astutil.Filter(e.After.Node, func(now ast.Stmt) bool {
			return (now.Pos() < dead[0].Pos() || now.Pos() >= astpart.Last(dead).End()) && e.diff.Key(e.After.File, now) == key
		})
		return len(was) > len(live)
	})
}

// givesUpQuietly reports whether a block leaves without failing or working.
func givesUpQuietly(d *program.Decl, body *ast.BlockStmt) bool {
	last := astpart.Last(body.List)
	return astpart.IsJump(last) && !astutil.Contains[*ast.CallExpr](last) && onlyGivesUp(d, body) && !endsInFailure(d, body)
}

// byDefault returns the value of a condition that new switches settle.
func (e edit) byDefault(cond ast.Expr, edits []edit) (value, known bool) {
	return astpart.Evaluate(cond, func(term ast.Expr) (value, known bool) {
		switch term := term.(type) {
		case *ast.BinaryExpr:
			// cfg.Mode == Observe, for a field that stays zero
			if field, ok := term.X.(*ast.SelectorExpr); ok && isEquality(term.Op) && e.After.Field(field) != nil && program.IsNumber(e.After.Info.Types[term.Y].Value) {
				isSet, known := e.newSwitch(field.Sel, edits)
				return (constant.Sign(e.After.Info.Types[term.Y].Value) == 0) == (term.Op == token.EQL), known && !isSet
			}
			return false, e.needsNewVariable(term)
		case *ast.SelectorExpr:
			return e.newSwitch(term.Sel, edits)
		case *ast.Ident:
			return e.newSwitch(term, edits)
		}
		return false, false
	})
}

// needsNewVariable reports whether a comparison holds only once somebody sets a
// variable of the environment that the package did not know before.
func (e edit) needsNewVariable(cond *ast.BinaryExpr) bool {
	call, ok := cond.X.(*ast.CallExpr)
	if !ok || !isGetenv(e.After, call) || len(call.Args) != 1 || e.literal(call.Args[0]) == nil || e.wasKnown(e.literal(call.Args[0])) || e.literal(cond.Y) == nil {
		return false
	}
	empty := stringOf(e.After, cond.Y) == ""
	return cond.Op == token.NEQ && empty || cond.Op == token.EQL && !empty
}

// newSwitch returns the value of a constant, variable or field that the diff
// adds, and never sets but to true in the literals of old functions. Being new, it has no user outside the diff.
func (e edit) newSwitch(id *ast.Ident, edits []edit) (value, known bool) {
	obj := e.After.Info.Uses[id]
	declarations := 0 // more than one, and each build has its own
	for _, other := range edits {
		d := other.After
		if d == nil {
			continue
		}
		if field, ok := obj.(*types.Var); ok && field.IsField() {
			if !astutil.Is[*ast.TypeSpec](d.Node) || !d.Spells(id.Name) || !astutil.Has(d.Node, func(name *ast.Ident) bool { return d.Info.Defs[name] == obj }) {
				continue
			}
			named := func(name *ast.Ident) bool { return name.Name == id.Name }
			// A new struct may be filled from a file, or by a literal that names no fields.
			isNew := other.Before == nil && !field.Exported() && !slices.ContainsFunc(edits, func(user edit) bool { return givesValueTo(user.After, field) }) ||
				other.Before != nil && !astutil.Has(other.Before.Node, named) && fieldCount(d) > fieldCount(other.Before)
			if isNew {
				declarations, known = declarations+1, true
			}
		} else if ref, ok := e.After.RefOf(id); ok && other.Before == nil && d.Ref() == ref {
			declarations, known = declarations+1, d.Value == nil
			if v := d.Info.Types[d.Value].Value; v != nil && v.Kind() == constant.Bool && (astpart.IsIdent(d.Value, "true") || astpart.IsIdent(d.Value, "false")) {
				value, known = constant.BoolVal(v), true
			}
		}
	}
	if !known || declarations != 1 {
		return false, false
	}
	for _, other := range edits {
		if d := other.After; d != nil && d.Spells(id.Name) && d.Sets(id.Name) {
			if value = other.Before != nil && onlyTurnsOn(d, id.Name); !value {
				return false, false
			}
		}
	}
	return value, true
}

// onlyTurnsOn reports whether d names a field only in literals, and there gives it true.
func onlyTurnsOn(d *program.Decl, field string) bool {
	return len(astutil.Filter(d.Node, func(id *ast.Ident) bool { return id.Name == field })) ==
		len(astutil.Filter(d.Node, func(cell *ast.KeyValueExpr) bool {
			return astpart.IsIdent(cell.Key, field) && astpart.IsIdent(cell.Value, "true")
		}))
}

// givesValueTo reports whether d, which may be nil, has a literal that gives a field a value.
func givesValueTo(d *program.Decl, field *types.Var) bool {
	return d != nil && astutil.Has(d.Node, func(lit *ast.CompositeLit) bool {
		return slices.ContainsFunc(d.Elements(lit), func(e canon.Element) bool { return e.Field == field })
	})
}

// fieldCount tells a new field from a renamed one.
func fieldCount(d *program.Decl) (n int) {
	for s := range astutil.Find[*ast.StructType](d.Node) {
		n += s.Fields.NumFields()
	}
	return n
}

package program

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
)

// WithColumns returns d as it is for one check, whose own structs, such as that of its
// table, may gain fields or give them other names. A renamed field must keep its place and its type.
func (d *Diff) WithColumns(p Pair) *Diff {
	was, now := structsIn(p.Before), structsIn(p.After)
	renamed, added := make(map[Ref]Ref), make(map[*types.Var]bool)
	for i := 0; i < len(was) && len(was) == len(now); i++ {
		for _, field := range gainedFields(was[i], now[i]) {
			added[field] = true
		}
		for j := 0; j < was[i].NumFields() && was[i].NumFields() == now[i].NumFields(); j++ {
			b, a := was[i].Field(j), now[i].Field(j)
			if !hasField(now[i], b.Name()) && !hasField(was[i], a.Name()) && (!b.Exported() || !isHandedOut(p.Before, was[i])) && b.Type().String() == a.Type().String() {
				renamed[Ref{p.Before.Package.Path, "." + b.Name()}] = Ref{p.After.Package.Path, "." + a.Name()}
			}
		}
	}
	if len(renamed)+len(added) == 0 {
		return d
	}
	own := d.forOneCheck()
	maps.Copy(renamed, d.renamed)
	own.renamed, own.columns = renamed, added
	return own
}

// isHandedOut reports whether a call in d may get at a struct, and so at the names of its fields, as an encoder does.
func isHandedOut(d *Decl, fields *types.Struct) bool {
	messages := d.MessagesIn(d.Node)
	return astutil.Has(d.Node, func(call *ast.CallExpr) bool {
		return d.Callee(call).Path != "" && slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
			t := d.Info.TypeOf(arg)
			return t == nil || !messages[arg] && !astutil.IsFuncLit(arg) && (strings.Contains(t.Underlying().String(), fields.String()) || strings.Contains(canon.Deref(t).Underlying().String(), fields.String()))
		})
	}) || !astutil.Has(d.Node, func(loop *ast.RangeStmt) bool { return loop.Value != nil && d.Underlying(loop.Value) == fields })
}

// gainedFields returns the named fields that a struct gains, if it loses none.
func gainedFields(was, now *types.Struct) []*types.Var {
	gained := slices.DeleteFunc(slices.Collect(now.Fields()), func(field *types.Var) bool { return hasField(was, field.Name()) || field.Embedded() })
	if was.NumFields()+len(gained) != now.NumFields() {
		return nil
	}
	return gained
}

// IsUnsetColumn reports whether a field that a check reads in its rows is new, and set only by
// rows that are new too. For each old row it is then zero.
func (d *Diff) IsUnsetColumn(check Pair, field *types.Var) bool {
	if !d.IsNewField(check.After.File, field) || !d.columns[field] && !check.After.isOfTests(field) {
		return false
	}
	pairs := slices.DeleteFunc(slices.Clone(d.Pairs), func(p Pair) bool {
		return d.columns[field] || p.Before == nil || p.After == nil || p.After.Name == check.After.Name || !p.After.Spells(field.Name()) && p.After.Kind != token.VAR || !d.Changed(p)
	})
	return !slices.ContainsFunc(append(pairs, check), func(p Pair) bool {
		isTarget := func(e ast.Expr) bool { return p.After.Field(e) == field }
		return slices.ContainsFunc(p.After.Assigned(p.After.Node), isTarget) ||
			astutil.Has(p.After.Node, func(row *ast.CompositeLit) bool { return d.setsInOldRow(p, row, field) })
	})
}

// isOfTests reports whether a field is declared in a test file.
func (f *File) isOfTests(field *types.Var) bool {
	return IsTestFile(f.unit.Fset.PositionFor(field.Pos(), false).Filename)
}

// setsInOldRow reports whether a new literal sets a field, and is an old one in all but its new fields.
func (d *Diff) setsInOldRow(p Pair, row *ast.CompositeLit, field *types.Var) bool {
	cells := p.After.Elements(row)
	if !slices.ContainsFunc(cells, func(e canon.Element) bool { return e.Field == field && !p.After.isZeroValue(e.Value) }) {
		return false
	}
	var style Style
	for column := range canon.Deref(p.After.Info.TypeOf(row)).Underlying().(*types.Struct).Fields() {
		if !d.IsNewField(p.After.File, column) {
			style.Columns = append(style.Columns, column.Name())
		}
	}
	form := d.Row(p.After.File, row, style).Text
	return astutil.Has(p.Before.Node, func(old *ast.CompositeLit) bool { return d.Row(p.Before.File, old, Style{}).Text == form })
}

func structsIn(d *Decl) (all []*types.Struct) {
	for n := range astutil.Find[*ast.StructType](d.Node) {
		if fields, ok := d.Info.TypeOf(n).(*types.Struct); ok {
			all = append(all, fields)
		}
	}
	return all
}

func hasField(s *types.Struct, name string) bool {
	for field := range s.Fields() {
		if field.Name() == name {
			return true
		}
	}
	return false
}

// takesUnsetColumn reports whether a key of a literal gets its value from such a column:
//
//	&fakeStore{openErr: tt.openErr}
func (d *Diff) takesUnsetColumn(check Pair, key ast.Expr) bool {
	return check.Before != nil && astutil.Has(check.After.Node, func(cell *ast.KeyValueExpr) bool {
		column := check.After.Field(cell.Value)
		return cell.Key == key && column != nil && d.WithColumns(check).IsUnsetColumn(check, column)
	})
}

package program

import (
	"go/ast"
	"go/types"
	"maps"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// WithColumns returns d as it is for one check, whose own structs, such as that of its
// table, may give their fields other names. A field must keep its place and its type.
func (d *Diff) WithColumns(p Pair) *Diff {
	was, now := structsIn(p.Before), structsIn(p.After)
	renamed := make(map[Ref]Ref)
	for i := 0; i < len(was) && len(was) == len(now); i++ {
		for j := 0; j < was[i].NumFields() && was[i].NumFields() == now[i].NumFields(); j++ {
			b, a := was[i].Field(j), now[i].Field(j)
			if !hasField(now[i], b.Name()) && !hasField(was[i], a.Name()) && !b.Exported() && b.Type().String() == a.Type().String() {
				renamed[Ref{p.Before.Package.Path, "." + b.Name()}] = Ref{p.After.Package.Path, "." + a.Name()}
			}
		}
	}
	if len(renamed) == 0 {
		return d
	}
	own := *d
	maps.Copy(renamed, d.renamed)
	own.renamed = renamed
	return &own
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

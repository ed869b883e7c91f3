package xtools

import (
	"go/ast"
	"go/build/constraint"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
)

// interface{}  =>  any
func anyType(s *site.Site) {
	iface := site.Around[*ast.InterfaceType](s)
	s.Shape(iface.Methods.NumFields() == 0)
	s.ExpectText(iface.Pos(), iface.End(), "any")
}

// A +build line  =>  nothing
func plusBuild(s *site.Site) {
	pos, end := s.Diagnostic.Pos, s.Diagnostic.End
	above := s.Text(s.Pass.Fset.File(pos).Pos(0), pos)
	s.Shape(constraint.IsPlusBuild(s.Text(pos, end)) && slices.ContainsFunc(strings.Split(above, "\n"), constraint.IsGoBuild))
	s.ExpectText(pos, end, "")
}

// package p // import "path"  =>  package p
func importComment(s *site.Site) {
	pos, end := site.At(s.Fix.TextEdits, 0).Pos, s.Diagnostic.End
	s.Shape(strings.HasPrefix(strings.TrimLeft(s.Text(pos, end), " \t/*"), `import "`))
	s.ExpectText(pos, end, "")
}

// T{1, 2}  =>  T{X: 1, Y: 2}
func keyedFields(s *site.Site) {
	lit := site.Around[*ast.CompositeLit](s)
	t := s.Info.TypeOf(lit)
	s.InvariantType(t) // another build may have the fields in another order
	fields := site.As[*types.Struct](typeutil.Dereference(t).Underlying())
	var keys []analysis.TextEdit
	for i, elt := range lit.Elts {
		keys = append(keys, analysis.TextEdit{Pos: elt.Pos(), End: elt.Pos(), NewText: []byte(fields.Field(i).Name() + ": ")})
	}
	s.ExpectEdits(keys...) // a table may hold thousands of these
}

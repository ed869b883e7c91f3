package decl

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// Unchecked returns the declarations of c in which passing the type check proves
// little, as edits that would replace them. They have errors, or use something
// suspect or of unknown type: the type checker says nothing of a fault that
// involves that.
func Unchecked(c *workspace.Checked, suspect func(types.Object) bool) (found []edit.Edit) {
	isUnknown := func(id *ast.Ident) bool {
		switch obj := c.Info.Uses[id].(type) {
		case *types.Var, *types.Const, *types.TypeName, *types.Func:
			return obj.Type() == nil || invalid(obj.Type()) || suspect(obj)
		case *types.PkgName:
			return !obj.Imported().Complete() || obj.Imported().Path() == "C"
		}
		return false
	}
	for _, file := range c.Files {
		for _, d := range file.Decls {
			name, start := c.Locate(d.Pos())
			_, end := c.Locate(d.End())
			unchecked := slices.ContainsFunc(c.Errors, func(e workspace.Error) bool { return e.File == name && start <= e.Offset && e.Offset < end }) ||
				astutil.Has(d, isUnknown)
			if gen, ok := d.(*ast.GenDecl); unchecked && (!ok || gen.Tok != token.IMPORT) {
				found = append(found, edit.Edit{File: name, Start: start, End: end})
			}
		}
	}
	return found
}

func invalid(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.Signature:
		return invalid(t.Params()) || invalid(t.Results())
	case *types.Tuple:
		return slices.ContainsFunc(slices.Collect(t.Variables()), func(v *types.Var) bool { return invalid(v.Type()) })
	case interface{ Elem() types.Type }:
		return invalid(t.Elem())
	}
	return t.Underlying() == types.Typ[types.Invalid]
}

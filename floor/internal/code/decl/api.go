package decl

import (
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// An API is the set of a package's declarations that other modules can use.
type API struct {
	types map[*types.TypeName]bool // nil if the package cannot be imported
}

// APIOf returns the API of c. A command or an internal package has none.
func APIOf(c *workspace.Checked) API {
	if c.Types.Name() == "main" || slices.Contains(strings.Split(c.Types.Path(), "/"), "internal") {
		return API{}
	}
	// An unexported type is in it too, if an exported declaration shows it.
	api := API{make(map[*types.TypeName]bool)}
	var expose func(t types.Type)
	expose = func(t types.Type) {
		if sig, ok := t.(*types.Signature); ok {
			for result := range sig.Results().Variables() {
				expose(result.Type())
			}
		}
		Parts(t, func(named *types.Named) {
			if named = named.Origin(); named.Obj().Pkg() != c.Types || api.types[named.Obj()] {
				return
			}
			api.types[named.Obj()] = true
			expose(named.Underlying())
			for m := range named.Methods() {
				if m.Exported() {
					expose(m.Type())
				}
			}
		})
	}
	for _, name := range c.Types.Scope().Names() {
		obj := c.Types.Scope().Lookup(name)
		if file, _ := c.Locate(obj.Pos()); obj.Exported() && !strings.HasSuffix(file, "_test.go") {
			expose(obj.Type())
		}
	}
	return api
}

// Has reports whether d is part of the API.
func (api API) Has(d Decl) bool {
	if api.types == nil || d.Object == nil || d.File.Test {
		return false
	}
	switch obj := d.Object.(type) {
	case *types.TypeName:
		return obj.Exported() || api.types[obj]
	case *types.Func:
		if recv := obj.Signature().Recv(); recv != nil {
			named := Named(recv.Type())
			return obj.Exported() && named != nil && api.types[named.Obj()]
		}
	}
	return d.Object.Exported()
}

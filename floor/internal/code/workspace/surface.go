package workspace

import (
	"cmp"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
)

// A surface fingerprints a library's API, so that an importer can depend on
// just the part that it uses.
type surface struct {
	Name     string
	Mentions []string // see export
	All      cache.Key
	// Common covers what every importer depends on. That includes all
	// constants, as passes look for them by type or value.
	Common cache.Key
	// Symbols covers each declaration with all the types that can be reached
	// from it. It is empty for a dependency.
	Symbols map[string]uint64
}

// addUses adds to h the part of the surface that f can see through imp.
func (s *surface) addUses(h *cache.Hash, f *File, imp Import) {
	if len(s.Symbols) == 0 || imp.Name == "." {
		h.Keys(s.All)
		return
	}
	h.Keys(s.Common)
	for _, name := range f.selectors[cmp.Or(imp.Name, s.Name)] {
		h.Uint(s.Symbols[name])
	}
}

// An api is the graph of the declarations that a package's importers can reach.
type api struct {
	*Checked
	refs     map[types.Object][]*types.TypeName // from declarations of this package only
	mentions map[string]bool
}

func walkAPI(c *Checked) *api {
	a := &api{Checked: c, refs: make(map[types.Object][]*types.TypeName), mentions: make(map[string]bool)}
	for _, name := range c.Types.Scope().Names() {
		if obj := c.Types.Scope().Lookup(name); obj.Exported() {
			a.declaration(obj)
		}
	}
	return a
}

func (a *api) declaration(obj types.Object) {
	if _, seen := a.refs[obj]; seen {
		return
	}
	a.refs[obj] = nil
	if _, ok := obj.(*types.TypeName); !ok {
		a.typ(obj, obj.Type())
		return
	}
	switch t := obj.Type().(type) {
	case *types.Alias:
		a.constraints(obj, t.TypeParams())
		a.typ(obj, t.Rhs())
	case *types.Named:
		a.constraints(obj, t.TypeParams())
		a.typ(obj, t.Underlying())
		for m := range t.Methods() {
			a.typ(obj, m.Type())
		}
	}
}

func (a *api) constraints(from types.Object, params *types.TypeParamList) {
	for p := range params.TypeParams() {
		a.typ(from, p.Constraint())
	}
}

// typ records the named types that t is spelt with.
func (a *api) typ(from types.Object, t types.Type) {
	switch t := t.(type) {
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}: // *Named or *Alias
		for arg := range t.TypeArgs().Types() {
			a.typ(from, arg)
		}
		switch obj := t.Obj(); {
		case obj.Pkg() == a.Types:
			if origin, ok := a.Types.Scope().Lookup(obj.Name()).(*types.TypeName); ok {
				a.refs[from] = append(a.refs[from], origin)
				a.declaration(origin)
			}
		case obj.Pkg() != nil:
			a.refs[from] = append(a.refs[from], obj)
			a.mentions[obj.Pkg().Path()] = true
		}
	case *types.Map:
		a.typ(from, t.Key())
		a.typ(from, t.Elem())
	case interface{ Elem() types.Type }:
		a.typ(from, t.Elem())
	case *types.Signature:
		a.constraints(from, t.TypeParams())
		a.typ(from, t.Params())
		a.typ(from, t.Results())
	case *types.Tuple:
		for v := range t.Variables() {
			a.typ(from, v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			a.typ(from, field.Type())
		}
	case *types.Interface:
		for m := range t.ExplicitMethods() {
			a.typ(from, m.Type())
		}
		for embedded := range t.EmbeddedTypes() {
			a.typ(from, embedded)
		}
	case *types.Union:
		for term := range t.Terms() {
			a.typ(from, term.Type())
		}
	}
}

func (a *api) surface(e *export) *surface {
	s := &surface{Name: e.Name, Mentions: e.Mentions, Symbols: make(map[string]uint64)}
	notesOf := make(map[string][]Note) // by the declaration that holds their object
	for _, note := range e.Notes {
		name, _, _ := strings.Cut(string(note.Object), ".")
		notesOf[name] = append(notesOf[name], note)
	}
	shallow := make(map[types.Object]uint64)
	for obj := range a.refs {
		shallow[obj] = addNotes(a.describe(obj), notesOf[obj.Name()]).Key().Short()
	}
	// A sum does not depend on the order of the search, so cycles are no matter.
	seenBy := make(map[types.Object]types.Object)
	var sum func(root, obj types.Object) uint64
	sum = func(root, obj types.Object) uint64 {
		if seenBy[obj] == root || obj.Pkg() != a.Types {
			return 0
		}
		seenBy[obj] = root
		total := shallow[obj]
		for _, ref := range a.refs[obj] {
			total += sum(root, ref)
		}
		return total
	}
	for obj := range a.refs {
		s.Symbols[obj.Name()] = sum(obj, obj)
	}
	all, common := cache.NewHash(s.Name), addNotes(cache.NewHash(s.Name), notesOf[""])
	for _, name := range slices.Sorted(maps.Keys(s.Symbols)) {
		all.Uint(s.Symbols[name])
		if _, ok := a.Types.Scope().Lookup(name).(*types.Const); ok {
			common.Uint(s.Symbols[name])
		}
	}
	s.Common = common.Key()
	s.All = all.Keys(s.Common).Key()
	return s
}

// describe hashes a declaration, with the other packages' types that it names.
func (a *api) describe(obj types.Object) *cache.Hash {
	h := cache.NewHash(types.ObjectString(obj, nil)).String(filepath.Base(a.Fset.PositionFor(obj.Pos(), false).Filename))
	switch obj := obj.(type) {
	case *types.Const:
		h.String(obj.Val().ExactString())
	case *types.TypeName:
		if named, ok := obj.Type().(*types.Named); ok {
			for m := range named.Methods() {
				h.String(types.ObjectString(m, nil))
			}
		}
	}
	for _, ref := range a.refs[obj] {
		if v := a.visible[ref.Pkg()]; v == nil {
			continue
		} else if s := v.lib.surface(); v.lib.dep != nil {
			h.Keys(s.All)
		} else {
			h.Uint(s.Symbols[ref.Name()]).Keys(s.Common)
		}
	}
	return h
}

func addNotes(h *cache.Hash, notes []Note) *cache.Hash {
	for _, note := range notes {
		h.String(string(note.Object), note.Kind, string(note.Data))
	}
	return h
}

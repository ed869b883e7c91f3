package graph

import (
	"go/ast"
	"go/types"
	"iter"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
)

// An id is the hash of a name. Summaries refer to each other by ids.
type id uint64

// idOf is FNV-1a.
func idOf(name string) id {
	h := id(14695981039346656037)
	for i := range len(name) {
		h = (h ^ id(name[i])) * 1099511628211
	}
	return h
}

func idsOf(names []string) (ids []id) {
	for _, name := range names {
		ids = append(ids, idOf(name))
	}
	return sortedSet(ids)
}

// declID is the id of a declaration. Each file has an init and a _ of its own.
func declID(file, name string) id {
	if decl.IsUnnamed(name) {
		return idOf(file + name)
	}
	return idOf(name)
}

// with returns the id of a pair.
func (h id) with(other id) id { return ((h<<23 | h>>41) ^ other) * 0x9e3779b97f4a7c15 }

// closureIDs returns the ids of the function literals in d. Each is counted
// among those of its type, so that few edits to d change it.
func closureIDs(info *types.Info, d decl.Decl) map[*ast.FuncLit]id {
	ids, counts := make(map[*ast.FuncLit]id), make(map[id]id)
	for lit := range astutil.Find[*ast.FuncLit](d.Node) {
		typ := typeID(info.TypeOf(lit))
		counts[typ]++
		ids[lit] = idOf(d.File.Name + d.Name).with(typ).with(counts[typ])
	}
	return ids
}

// A site is a place from which code may run that it does not name: a dynamic
// call, or a place where a value is handed to a dependency. Or it is one that asks
// whether a value has some methods.
type site struct {
	Use   use
	Value id        // the function or type that is handed over, if the syntax tells
	Sig   signature // of what is called, or of a function that is handed over
	Needs methodSet // that of the operand's interface
	Shows methodSet // that of the interface as which a dependency sees the operand, or that is asked for
}

// A signature is what a dynamic call and its callees must agree on.
type signature struct {
	Shape id // the name of a method, and the numbers of parameters and results
	Types id // zero if a type parameter leaves them open
}

func signatureOf(method string, sig *types.Signature) signature {
	shape := idOf(method).with(id(sig.Params().Len())).with(id(sig.Results().Len()))
	return signature{shape, typeID(sig)}
}

func (s signature) matches(t signature) bool {
	return s.Shape == t.Shape && (s.Types == t.Types || s.Types == 0 || t.Types == 0)
}

// typeID is equal for identical types, and zero for those with type parameters.
// It does not tell struct or interface literals apart.
func typeID(t types.Type) id {
	var (
		h     id
		parts []types.Type
	)
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return 0
	case *types.Basic:
		h = id(t.Kind())
	case *types.Named:
		h = namedID(t)
		parts = slices.Collect(t.TypeArgs().Types())
	case *types.Signature:
		parts = []types.Type{t.Params(), t.Results()}
	case *types.Tuple:
		for v := range t.Variables() {
			parts = append(parts, v.Type())
		}
	case *types.Map:
		parts = []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		parts = []types.Type{t.Elem()}
	}
	for _, part := range parts {
		next := typeID(part)
		if next == 0 {
			return 0
		}
		h = h.with(next)
	}
	return h.with(1) | 1
}

// namedID is the id of t's declaration. Local types of one name share it.
func namedID(t *types.Named) id {
	if t.Obj().Pkg() == nil {
		return idOf(t.Obj().Name())
	}
	return idOf(t.Obj().Pkg().Path() + "." + t.Obj().Name())
}

// A methodSet holds names, each between spaces: " Len  Less  Swap ".
type methodSet string

// anyMethod stands for a name that is known only at run time.
const anyMethod = "*"

func methodsOf(t types.Type) methodSet {
	var names strings.Builder
	for _, sel := range typeutil.IntuitiveMethodSet(t, nil) {
		names.WriteString(" " + sel.Obj().Name() + " ")
	}
	return methodSet(names.String())
}

func (s methodSet) names() iter.Seq[string] { return strings.FieldsSeq(string(s)) }

func (s methodSet) has(name string) bool { return strings.Contains(string(s), " "+name+" ") }

func (s methodSet) within(t methodSet) bool {
	for name := range s.names() {
		if !t.has(name) {
			return false
		}
	}
	return true
}

func asFunc(t types.Type) *types.Signature {
	if param, ok := types.Unalias(t).(*types.TypeParam); ok {
		// F ~func(), or F func()
		for t = range param.Underlying().(*types.Interface).EmbeddedTypes() {
			if union, ok := t.(*types.Union); ok {
				t = union.Term(0).Type()
			}
		}
	}
	sig, _ := t.Underlying().(*types.Signature)
	return sig
}

// isDynamic reports whether t is an interface or a function type.
func isDynamic(t types.Type) bool { return types.IsInterface(t) || asFunc(t) != nil }

// contents returns the type of the interface or function values that a t is,
// or has as elements or as an embedded field, and the type that directly holds
// them. Both are nil if there are none.
func contents(t types.Type) (inner, holder types.Type) {
	for range 4 { // a type may be its own element
		if isDynamic(t) {
			return t, holder
		}
		switch u := t.Underlying().(type) {
		case interface{ Elem() types.Type }:
			holder, t = u.(types.Type), u.Elem()
		case *types.Struct:
			for field := range u.Fields() {
				if field.Embedded() && types.IsInterface(field.Type()) {
					return field.Type(), t
				}
			}
			return nil, nil
		}
	}
	return nil, nil
}

// carries reports whether t, which may be nil, has [contents].
func carries(t types.Type) bool {
	if t != nil {
		t, _ = contents(t)
	}
	return t != nil
}

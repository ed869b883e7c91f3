package fact

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// An Effect bounds what a call may do. Each level allows all that the levels
// before it do, so effects may be compared with < and >.
type Effect int

// The effects, from least to most. Their numbers may change; their order will not.
const (
	Total     Effect = iota // returns a value that depends only on its operands
	Pure                    // may panic instead
	Observes                // may read the clock or allocate, but writes nothing that the caller can see
	Delegates               // may call its operands or their methods, and so do whatever those do
	Updates                 // may write through its receiver or, lacking one, its first argument
	Unknown                 // may do anything
)

// EffectOf returns what a call or a conversion may do, once its operands are
// evaluated. It knows Go's builtins and parts of the standard library. Any other
// call is [Unknown], as is one that info has no types for.
func EffectOf(info *types.Info, call *ast.CallExpr) Effect {
	var operands []types.Type
	for _, arg := range call.Args {
		t := info.TypeOf(arg)
		if t == nil {
			t = types.Typ[types.Invalid]
		}
		operands = append(operands, t)
	}
	if tv := info.Types[call.Fun]; tv.IsType() && len(operands) == 1 {
		return conversion(operands[0], tv.Type)
	}

	switch fn := typeutil.Callee(info, call).(type) {
	case *types.Builtin:
		row := lookup("", fn.Name())
		if slices.ContainsFunc(operands, mayBeChannel) {
			return row.effect
		}
		return row.plain
	case *types.Func:
		sig := fn.Signature()
		row := lookup(nameOf(fn))
		plain := allPlain(typesOf(sig.Params())) || allPlain(operands)
		if plain && (row.plain > Pure || allPlain(typesOf(sig.Results()))) {
			return row.plain
		}
		return row.effect
	}
	return Unknown
}

// EffectOfFunc is like [EffectOf] where only a name is known, and so holds
// whatever the operands are. A method's name is "T.M". A builtin has no path.
func EffectOfFunc(path, name string) Effect { return lookup(path, name).effect }

func nameOf(fn *types.Func) (path, name string) {
	if fn.Pkg() != nil {
		path = fn.Pkg().Path()
	}
	recv := fn.Signature().Recv()
	if recv == nil {
		return path, fn.Name()
	}
	t := recv.Type()
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := t.(*types.Named); ok {
		name = named.Obj().Name()
	}
	return path, name + "." + fn.Name()
}

// conversion returns the effect of a conversion. It panics where a slice is too
// short for an array, and a type parameter may stand for either.
func conversion(from, to types.Type) Effect {
	_, fromSlice := from.Underlying().(*types.Slice)
	switch to.Underlying().(type) {
	case *types.Slice, *types.Basic:
		fromSlice = false
	}
	if fromSlice || types.IsInterface(from) && (astutil.Is[*types.TypeParam](types.Unalias(to)) || !types.IsInterface(to)) {
		return Pure
	}
	return Total
}

func mayBeChannel(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Chan:
		return true
	case *types.Interface: // the constraint of a type parameter
		return slices.ContainsFunc(slices.Collect(t.EmbeddedTypes()), mayBeChannel)
	case *types.Union:
		return slices.ContainsFunc(slices.Collect(t.Terms()), func(term *types.Term) bool { return mayBeChannel(term.Type()) })
	}
	return false
}

// allPlain reports whether the types are all numbers, strings, booleans or lists
// of strings. Such a value has no methods, and is no function.
func allPlain(list []types.Type) bool {
	return !slices.ContainsFunc(list, func(t types.Type) bool {
		if basic, ok := types.Unalias(t).(*types.Basic); ok {
			return basic.Info()&types.IsConstType == 0
		}
		return !types.Identical(t, types.NewSlice(types.Typ[types.String]))
	})
}

func typesOf(vars *types.Tuple) (list []types.Type) {
	for v := range vars.Variables() {
		list = append(list, v.Type())
	}
	return list
}

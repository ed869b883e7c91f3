package program

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// additions are the parameters and fields that a diff gives to existing functions
// and structs. One that guards no old code is inert: whatever a test passes for it,
// the code that the test ran still runs.
type additions struct {
	widened  map[Ref][]widened    // for a call through an interface, by the method's name alone
	narrowed map[Ref][]*ast.Ident // by an old function, the parameters that it loses, and nil for the others
	fields   map[fieldID]bool
	changed  map[*Decl]*Decl // the old version, or nil, of all that is edited but tests

	// What has been worked out so far.
	guards map[carrier]bool
	marks  map[*Decl][]mark
	moved  map[string]bool
}

// A fieldID is the same for a field in each package that is checked, as its object is not.
type fieldID struct {
	owner Ref // it has no name if the struct has none
	name  string
}

func (f *File) fieldID(field *types.Var) fieldID {
	return memo(f.Package.Program.fieldIDs, field.Origin(), func(field *types.Var) fieldID {
		scope := field.Pkg().Scope()
		for _, name := range scope.Names() {
			owner, isType := scope.Lookup(name).(*types.TypeName)
			if fields, ok := scope.Lookup(name).Type().Underlying().(*types.Struct); ok && isType && !owner.IsAlias() && slices.Contains(slices.Collect(fields.Fields()), field) {
				return fieldID{f.ref(field.Pkg().Path(), name), field.Name()}
			}
		}
		return fieldID{name: field.Name()}
	})
}

// A widened function has gained parameters.
type widened struct {
	*Decl
	params []*ast.Ident // nil for an old one
}

func (d *Diff) additions() *additions {
	if d.added != nil {
		return d.added
	}
	added := &additions{
		widened: map[Ref][]widened{}, narrowed: map[Ref][]*ast.Ident{}, fields: map[fieldID]bool{}, changed: map[*Decl]*Decl{},
		guards: map[carrier]bool{}, marks: map[*Decl][]mark{},
	}
	for _, pair := range d.Pairs {
		b, a := pair.Before, pair.After
		if a == nil || a.IsTest() || !d.Changed(pair) {
			continue
		}
		if b != nil || !a.Test {
			added.changed[a] = b
		}
		if b == nil {
			continue
		}
		for _, id := range members(a) {
			if !hasName(members(b), id.Name) && len(members(a)) > len(members(b)) {
				added.fields[fieldID{a.Ref(), id.Name}] = true
			}
		}
		if b.Func == nil || a.Func == nil {
			continue
		}
		added.narrowed[b.Ref()] = newParams(a.Func.Type, b.Func.Type)
		if params := newParams(b.Func.Type, a.Func.Type); params != nil {
			added.widened[a.Ref()] = append(added.widened[a.Ref()], widened{a, params})
			if byName := (Ref{Name: a.Ident.Name}); a.Receiver() != "" {
				added.widened[byName] = append(added.widened[byName], widened{a, params})
			}
		}
	}
	d.added = added
	return added
}

// Params returns the names of a function's parameters. One that has none is nil.
func Params(fn *ast.FuncType) (names []*ast.Ident) {
	for _, field := range fn.Params.List {
		if names = append(names, field.Names...); len(field.Names) == 0 {
			names = append(names, nil)
		}
	}
	return names
}

// newParams returns the parameters of now with nil for each of was, if it has all
// of those in their order, and more.
func newParams(was, now *ast.FuncType) []*ast.Ident {
	old, params := Params(was), Params(now)
	if len(params) <= len(old) || slices.Contains(params, nil) || slices.Contains(old, nil) {
		return nil
	}
	for i, id := range params {
		if len(old) > 0 && old[0].Name == id.Name {
			old, params[i] = old[1:], nil
		}
	}
	if len(old) > 0 {
		return nil
	}
	return params
}

// isInertArgument reports whether a call's i'th argument is for a parameter that only its side of the diff
// has, and makes no difference. An old one must be zero. A new one must guard no old code, or be given
// the constant that was in its place.
func (d *Diff) isInertArgument(f *File, call *ast.CallExpr, i int) bool {
	callee, arg := f.Callee(call), call.Args[i]
	if !f.Own(callee) {
		return false
	} else if f.Package.Program != d.After {
		return f.isZeroValue(arg) && i < len(d.additions().narrowed[callee]) && d.additions().narrowed[callee][i] != nil
	}
	callees := d.additions().widened[callee]
	if callees == nil && strings.Contains(callee.Name, ".") && f.Resolve(callee) == nil {
		callees = d.additions().widened[Ref{Name: callee.Base()}]
	}
	if len(callees) == 0 || f.Does(arg, Skip) > 0 {
		return false
	}
	return !slices.ContainsFunc(callees, func(fn widened) bool {
		param := fn.params[min(i, len(fn.params)-1)]
		return param == nil || !IsContext(f.Info.TypeOf(arg)) && !d.isFormerConstant(f, arg) && d.guardsOldCode(carrier{in: fn.Decl, local: fn.Info.Defs[param], zero: f.isZeroValue(arg)})
	})
}

// IsInertField reports whether a field of new code is new and, with a value that may be nil
// if it is not known, guards no old code.
func (d *Diff) IsInertField(f *File, field *types.Var, value ast.Expr) bool {
	return d.IsNewField(f, field) &&
		(value != nil && d.isFormerConstant(f, value) || !d.guardsOldCode(carrier{field: f.fieldID(field), zero: value != nil && f.isZeroValue(value)}))
}

// IsNewField reports whether a field of new code is one that the diff gives to an old struct.
func (d *Diff) IsNewField(f *File, field *types.Var) bool {
	return field != nil && field.Pkg() != nil && f.Package.Program == d.After &&
		(len(d.additions().fields) > 0 && d.additions().fields[f.fieldID(field)] || d.columns[field])
}

// isFormerConstant reports whether e is a constant, with more to it than yes or no, that some edited
// function of the source no longer has.
func (d *Diff) isFormerConstant(f *File, e ast.Expr) bool {
	value := f.Info.Types[e].Value
	if value == nil || value.Kind() == constant.Bool || f.IsZero(e) || value.ExactString() == "1" {
		return false
	}
	has := func(in *Decl) bool {
		return astutil.Has(in.Node, func(e ast.Expr) bool {
			return in.Info.Types[e].Value != nil && in.Info.Types[e].Value.ExactString() == value.ExactString()
		})
	}
	for a, b := range d.additions().changed {
		if b != nil && !b.Test && b.Func != nil && has(b) && !has(a) {
			return true
		}
	}
	return false
}

// isZeroValue is like [File.IsZero], and also holds for T{}.
func (f *File) isZeroValue(e ast.Expr) bool {
	lit, ok := e.(*ast.CompositeLit)
	return f.IsZero(e) || ok && len(lit.Elts) == 0 && astutil.Is[*types.Struct](f.Underlying(lit))
}

func isBool(t types.Type) bool { return t != nil && t.Underlying() == types.Typ[types.Bool] }

// IsContext reports whether t, which may be nil, is context.Context.
func IsContext(t types.Type) bool { return t != nil && t.String() == "context.Context" }

// IsUnsetField reports whether a field, which may be nil, is new and only new tests can set it.
func (d *Diff) IsUnsetField(f *File, field *types.Var) bool {
	return field != nil && d.IsNewField(f, field) && !slices.ContainsFunc(d.Pairs, func(p Pair) bool {
		return p.After != nil && (p.Before != nil || !p.After.Test || p.After.RunsFirst()) && slices.ContainsFunc(p.After.Targets(), func(e ast.Expr) bool {
			return p.After.Field(e) != nil && p.After.Field(e).Name() == field.Name()
		})
	})
}

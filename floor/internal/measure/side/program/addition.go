package program

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// additions are the parameters and fields that a diff gives to existing functions
// and structs. One that guards no old code is inert: whatever a test passes for it,
// the code that the test ran still runs.
type additions struct {
	signatures map[Ref][]*signature // by the new name, and for a call through an interface by the method's alone
	results    map[Ref][]*types.Var // see [Diff.GatheredResults]
	fields     map[fieldID]string   // each with its tag
	decls      map[Ref]bool         // all that are new
	changed    map[*Decl]*Decl      // the old version, or nil, of all that is edited but tests

	// What has been worked out so far.
	guards map[guardKey]bool
	marks  map[*Decl][]mark
	lost   map[string]int
}

// A fieldID is the same for a field in each package that is checked, as its object is not.
type fieldID struct {
	owner Ref // the type or else the table of the package; no name if there is neither
	name  string
}

func (f *File) fieldID(field *types.Var) fieldID {
	return memo(f.Package.Program.fieldIDs, field.Origin(), func(field *types.Var) fieldID {
		scope := field.Pkg().Scope()
		for _, name := range scope.Names() {
			if fields := structOf(scope.Lookup(name)); fields != nil && slices.Contains(slices.Collect(fields.Fields()), field) {
				return fieldID{f.ref(field.Pkg().Path(), name), field.Name()}
			}
		}
		return fieldID{name: field.Name()}
	})
}

// structOf returns the struct that a type, or the rows of a table, are declared with, or nil.
func structOf(obj types.Object) (fields *types.Struct) {
	t := obj.Type()
	if owner, isType := obj.(*types.TypeName); isType && !owner.IsAlias() {
		t = t.Underlying()
	} else if astutil.Is[*types.Struct](t) {
		return nil
	}
	if table, ok := t.(interface{ Elem() types.Type }); ok {
		t = table.Elem()
	}
	fields, _ = t.(*types.Struct)
	return fields
}

func (d *Diff) additions() *additions {
	if d.added != nil {
		return d.added
	}
	added := &additions{
		signatures: map[Ref][]*signature{}, results: map[Ref][]*types.Var{}, fields: map[fieldID]string{}, decls: map[Ref]bool{}, changed: map[*Decl]*Decl{},
		guards: map[guardKey]bool{}, marks: map[*Decl][]mark{},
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
			added.decls[a.Ref()] = true
			continue
		}
		was, now := b.fields(), a.fields()
		if a.Test && b.Kind == token.VAR && a.Kind == token.VAR && b.Info.Defs[b.Ident] != nil && a.Info.Defs[a.Ident] != nil {
			was, now = structOf(b.Info.Defs[b.Ident]), structOf(a.Info.Defs[a.Ident])
		}
		for i := 0; was != nil && now != nil && now.NumFields() > was.NumFields() && i < now.NumFields(); i++ {
			if field := now.Field(i); !field.Embedded() && !hasFieldInAnyCase(was, field.Name()) {
				added.fields[fieldID{a.Ref(), field.Name()}] = now.Tag(i)
			}
		}
		if b.Func == nil || a.Func == nil {
			continue
		}
		if !a.Test {
			added.results[a.Ref()] = gatheredResults(pair)
		}
		if s := newSignature(pair); s != nil {
			added.signatures[a.Ref()] = append(added.signatures[a.Ref()], s)
			if byName := (Ref{Name: a.Ident.Name}); a.Receiver() != "" && !s.rebound {
				added.signatures[byName] = append(added.signatures[byName], s)
			}
		}
	}
	d.added = added
	return added
}

func hasFieldInAnyCase(s *types.Struct, name string) bool {
	return slices.ContainsFunc(slices.Collect(s.Fields()), func(field *types.Var) bool { return strings.EqualFold(field.Name(), name) })
}

// fields returns the struct that d declares, or nil.
func (d *Decl) fields() *types.Struct {
	spec, ok := d.Node.(*ast.TypeSpec)
	if !ok || !astutil.Is[*ast.StructType](spec.Type) {
		return nil
	}
	fields, _ := d.Info.TypeOf(spec.Type).(*types.Struct)
	return fields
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

// IsInertField reports whether a field of new code is new and, with a value that may be nil
// if it is not known, guards no old code.
func (d *Diff) IsInertField(f *File, field *types.Var, value ast.Expr) bool {
	return d.IsNewField(f, field) && !d.takesOver(field) &&
		(value != nil && d.isFormerConstant(f, value) || !d.guardsOldCode(carrier{field: f.fieldID(field), zero: value != nil && d.isZeroForOldTests(f, value), on: astpart.IsIdent(value, "true")}))
}

// Edits reports whether a declaration of new code, which may be nil, was there before and has changed.
func (d *Diff) Edits(x *Decl) bool { return d.additions().changed[x] != nil }

// IsCalledByOldSource reports whether a function of the source that the diff edits calls a function or a method of that name.
func (d *Diff) IsCalledByOldSource(name string) bool {
	for a, b := range d.additions().changed {
		if b != nil && !a.IsCheck() && astutil.Has(a.Node, func(call *ast.CallExpr) bool { return a.Callee(call).Base() == name }) {
			return true
		}
	}
	return false
}

// IsNewField reports whether a field of new code is one that the diff gives to an old struct.
func (d *Diff) IsNewField(f *File, field *types.Var) bool {
	if field == nil || field.Pkg() == nil || f.Package.Program != d.After {
		return false
	} else if d.columns[field] || len(d.additions().fields) == 0 {
		return d.columns[field]
	}
	_, isNew := d.additions().fields[f.fieldID(field)]
	return isNew
}

// isFormerConstant reports whether e is a constant, with more to it than yes or no, that some edited
// function of the source no longer has.
func (d *Diff) isFormerConstant(f *File, e ast.Expr) bool { return d.isFormerBut(f, e, nil) }

// isFormerBut is like [Diff.isFormerConstant], and does not count what stands in one node of the new code.
func (d *Diff) isFormerBut(f *File, e ast.Expr, except ast.Node) bool {
	value := f.Info.Types[e].Value
	if value == nil || value.Kind() == constant.Bool || f.IsZero(e) || value.ExactString() == "1" {
		return false
	}
	has := func(in *Decl) bool {
		return astutil.HasOutside(in.Node, func(n ast.Node) bool { return n == except }, func(e ast.Expr) bool {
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

// isZeroForOldTests is like [File.isZeroValue], and also holds for a new field of the tests' own that only new cases set.
func (d *Diff) isZeroForOldTests(f *File, e ast.Expr) bool {
	field := f.Field(e)
	return f.isZeroValue(e) || field != nil && f.isOfTests(field) && d.IsUnsetField(f, field)
}

// IsBool reports whether t, which may be nil, is a boolean type.
func IsBool(t types.Type) bool { return t != nil && t.Underlying() == types.Typ[types.Bool] }

// IsContext reports whether t, which may be nil, is context.Context.
func IsContext(t types.Type) bool { return t != nil && t.String() == "context.Context" }

// IsInertCall reports whether a call is of a new function of the source that only sets inert fields,
// as an option, a setter or a step of a builder does:
//
//	func WithNote(text string) Option { return func(s *Store) { s.note = text } }
func (d *Diff) IsInertCall(f *File, call *ast.CallExpr) bool {
	if f.Package.Program != d.After || len(d.additions().fields) == 0 || !d.Adds(f.Callee(call)) || f.Does(call, Skip) > 0 {
		return false
	}
	fn := f.Resolve(f.Callee(call))
	if fn == nil || fn.IsCheck() || len(fn.Statements()) == 0 {
		return false
	}
	targets := fn.Targets()
	var given ast.Expr // if the call has one argument, and the function only stores that
	if len(call.Args) == 1 && !astutil.Has(fn.Node, func(s *ast.AssignStmt) bool { return fn.Local(s.Rhs[0]) == nil }) {
		given = call.Args[0]
	}
	return len(targets) > 0 && !slices.ContainsFunc(targets, func(target ast.Expr) bool { return !d.IsInertField(f, fn.Field(target), given) }) &&
		!astutil.Has(fn.Node, func(inner *ast.CallExpr) bool {
			return !fn.IsPure(inner) && fn.Callee(inner).Name != "append" && fn.LockCall(inner) == nil
		})
}

// AddsField reports whether the diff gives an old struct a field of that name.
func (d *Diff) AddsField(name string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(d.additions().fields)), func(field fieldID) bool { return field.name == name })
}

// IsInertKey reports whether a key in a config file or a JSON text is that of a new field which guards no old code.
func (d *Diff) IsInertKey(key string) (found bool) {
	plain := strings.NewReplacer("_", "", "-", "")
	for field, tag := range d.additions().fields {
		if strings.EqualFold(plain.Replace(key), field.name) || ContainsAny([]byte(tag), `:"`+key+`"`, `:"`+key+`,`) {
			if found = true; d.guardsOldCode(carrier{field: field}) {
				return false
			}
		}
	}
	return found
}

// IsUnsetField reports whether a field, which may be nil, is new and only new tests can set it.
func (d *Diff) IsUnsetField(f *File, field *types.Var) bool {
	return field != nil && d.IsNewField(f, field) && !slices.ContainsFunc(d.Pairs, func(p Pair) bool {
		a := p.After
		isIt := func(e ast.Expr) bool {
			return a.Field(e) != nil && a.Field(e).Name() == field.Name() && a.fieldID(a.Field(e)) == f.fieldID(field)
		}
		// Code that runs only once the field is set may use it up.
		isBehindIt := func(target ast.Expr) bool {
			return astutil.Has(a.Node, func(guard *ast.IfStmt) bool {
				isSet, ok := guard.Cond.(*ast.BinaryExpr)
				return ok && (isSet.Op == token.NEQ || isSet.Op == token.GTR) && a.IsZero(isSet.Y) && astutil.Has(isSet.X, isIt) && astutil.Within(target, guard.Body)
			})
		}
		return a != nil && (p.Before != nil || !a.Test || a.RunsFirst()) && a.Spells(field.Name()) &&
			slices.ContainsFunc(a.Targets(), func(target ast.Expr) bool {
				return isIt(target) && !isBehindIt(target) && !d.takesUnsetColumn(p, target)
			})
	})
}

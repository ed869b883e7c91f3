package program

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
)

// A migration is how a diff makes the callers of the source say the same in other words.
// For the parameters of functions, see [signature].
type migration struct {
	synonyms  map[Ref]Ref          // the names that only stand for others
	constants map[Ref]bool         // those that are gone, and new ones of a named type
	retyped   map[string]bool      // the types between which something changes, and keeps its value
	listed    map[string]bool      // the lists that take the place of one of their elements
	groups    map[fieldID][]string // see [migration.noteGroups]
	named     map[fieldID]bool     // see [migration.noteNamed]
}

func (d *Diff) migration() *migration {
	if d.migrated != nil {
		return d.migrated
	}
	m := &migration{map[Ref]Ref{}, map[Ref]bool{}, map[string]bool{}, map[string]bool{}, map[fieldID][]string{}, map[fieldID]bool{}}
	d.migrated = m
	for _, p := range d.Pairs {
		switch b, a := p.Before, p.After; {
		case a == nil:
			m.constants[b.Ref()] = b.Kind == token.CONST && !b.Test
			m.noteFormerName(d, b)
		case a.Test:
		case b == nil:
			// A test that expects a plain new constant, such as Version, in place of its value has lost that value.
			m.constants[a.Ref()] = a.Kind == token.CONST && (a.hasOwnType() || a.Value == nil || astpart.UsesIota(a.Value))
		case !p.untouched():
			m.noteRetyped(p)
			m.noteGroups(p)
			m.noteNamed(p)
			m.noteDeprecated(p)
		}
	}
	seen := make(map[*Package]bool)
	for _, f := range d.New {
		if !seen[f.Package] {
			seen[f.Package] = true
			m.noteSynonyms(d, f.Package)
		}
	}
	return m
}

// hasOwnType reports whether d has a named type of the repository, as the values of an enumeration do.
func (d *Decl) hasOwnType() bool {
	named, ok := types.Unalias(d.Info.TypeOf(d.Ident)).(*types.Named)
	return ok && named.Obj().Pkg() != nil && d.Own(Ref{Path: named.Obj().Pkg().Path()})
}

// noteSynonyms notes the declarations that forward to a new one, or are deprecated in favour of another.
func (m *migration) noteSynonyms(d *Diff, pkg *Package) {
	for _, old := range pkg.Decls {
		target, ok := old.forwardsTo()
		if ok && !old.Test && target.Path == pkg.Path && (d.IsNew(old.File, target) || old.IsDeprecated()) {
			m.synonyms[old.Ref()], m.constants[target] = target, false
		}
	}
}

var deprecation = regexp.MustCompile(`(?im)^depreci?ated\b`)

// IsDeprecated reports whether the comment of d says that it should no longer be used.
func (d *Decl) IsDeprecated() bool { return deprecation.MatchString(d.Doc.Text()) }

// noteDeprecated notes the fields of a struct that are deprecated in favour of a new one of their type.
func (m *migration) noteDeprecated(p Pair) {
	was, now := p.Before.fields(), p.After.fields()
	if was == nil || now == nil {
		return
	}
	for _, old := range p.After.Node.(*ast.TypeSpec).Type.(*ast.StructType).Fields.List {
		doc := old.Doc.Text() + old.Comment.Text()
		if len(old.Names) != 1 || !deprecation.MatchString(doc) {
			continue
		}
		heirs := slices.DeleteFunc(slices.Collect(now.Fields()), func(field *types.Var) bool {
			return !strings.Contains(doc, field.Name()) || hasField(was, field.Name()) || !types.Identical(field.Type(), p.After.Info.TypeOf(old.Type))
		})
		if len(heirs) == 1 {
			m.synonyms[Ref{p.After.Package.Path, "." + old.Names[0].Name}] = Ref{p.After.Package.Path, "." + heirs[0].Name()}
		}
	}
}

// takesOver reports whether a new field stands for an old one.
func (d *Diff) takesOver(field *types.Var) bool {
	return slices.Contains(slices.AppendSeq(slices.Collect(maps.Values(d.renamed)), maps.Values(d.migration().synonyms)), Ref{field.Pkg().Path(), "." + field.Name()})
}

// noteFormerName notes a declaration that is gone, if it only stood for another, or for one that did.
func (m *migration) noteFormerName(d *Diff, gone *Decl) {
	const mostLinks = 3
	for x, links := gone, 0; x != nil && !d.OnBothSides(x) && links < mostLinks; links++ {
		target, ok := x.forwardsTo()
		if x = x.Resolve(target); !ok || target.Path == "" || x != nil && x.Test {
			return
		}
		m.synonyms[gone.Ref()], m.constants[gone.Ref()] = d.Current(gone.File, target), false
	}
}

// forwardsTo returns the declaration for which d is only another name:
//
//	const A = B    var A = B    type A = B    func A(x T) R { return B(x) }
func (d *Decl) forwardsTo() (target Ref, ok bool) {
	switch spec, isType := d.Node.(*ast.TypeSpec); {
	case isType:
		target, ok = d.RefOf(spec.Type)
		return target, ok && spec.Assign.IsValid()
	case d.Func == nil:
		return d.RefOf(d.Value)
	}
	call := d.forwardedCall(d.Func.Type, d.Func.Body)
	if call == nil || strings.Contains(d.Callee(call).Name, ".") != (d.Receiver() != "") {
		return Ref{}, false
	}
	return d.Callee(call), d.Receiver() == "" || d.IsReceiver(receiverOf(call))
}

// forwardedCall returns the call to which a function only hands its parameters, or nil.
func (f *File) forwardedCall(signature *ast.FuncType, body *ast.BlockStmt) *ast.CallExpr {
	if body == nil || len(body.List) != 1 {
		return nil
	}
	call := CallOf(body.List[0])
	if result := Returned(body.List[0]); result != nil {
		call = CallOf(result)
	}
	isPassed := func(param *ast.Ident, arg ast.Expr) bool { return param != nil && f.Local(param) == f.Local(arg) }
	if call == nil || !slices.EqualFunc(Params(signature), call.Args, isPassed) {
		return nil
	}
	return call
}

// noteRetyped notes the types between which a field, a parameter or a result changes.
func (m *migration) noteRetyped(p Pair) {
	was, now := typedParts(p.Before), typedParts(p.After)
	for i, old := range was {
		j := slices.IndexFunc(now, func(v *types.Var) bool { return v.Name() == old.Name() && v.Name() != "" })
		if j < 0 && len(was) == len(now) {
			j = i
		}
		if j < 0 || sameType(old, now[j]) {
			continue
		}
		from, to := old.Type(), now[j].Type()
		if to.String() == "[]"+from.String() && strings.HasPrefix(now[j].Name(), strings.TrimSuffix(old.Name(), "y")) { // or its plural
			m.listed[to.String()] = true
		}
		losesPrecision := to.Underlying() == types.Typ[types.Float32] // which can make two values equal
		if areAkin(from, to) && !losesPrecision || canon.Deref(from).String() == canon.Deref(to).String() && (astutil.Is[*types.Struct](canon.Deref(to).Underlying()) || IsImmutable(canon.Deref(to))) {
			m.retyped[from.String()], m.retyped[to.String()] = true, true
		}
	}
}

// typedParts returns the fields of a struct, or the parameters and the results of a function.
func typedParts(d *Decl) []*types.Var {
	if fn, ok := d.Info.Defs[d.Ident].(*types.Func); ok {
		return slices.AppendSeq(slices.Collect(fn.Signature().Params().Variables()), fn.Signature().Results().Variables())
	} else if d.fields() != nil {
		return slices.Collect(d.fields().Fields())
	}
	return nil
}

// areAkin reports whether two types, which may be nil, are both of texts or of like numbers. An integer may become a float.
func areAkin(from, to types.Type) bool {
	return from != nil && to != nil && classOf(from) != 0 && (classOf(from) == classOf(to) || classOf(from) == types.IsInteger && classOf(to) == types.IsFloat)
}

// classOf says whether t is an integer, a float or a text. For any other type it is 0.
func classOf(t types.Type) types.BasicInfo {
	if basic, ok := t.Underlying().(*types.Basic); ok {
		return basic.Info() & (types.IsInteger | types.IsFloat | types.IsString)
	} else if t.Underlying().String() == "[]byte" {
		return types.IsString
	}
	return 0
}

// isRetyped reports whether the diff has a value of the source change from or to a type.
func (p *printer) isRetyped(t types.Type) bool {
	// Until all declarations are paired, there is no telling.
	return t != nil && (p.isDraft() || p.shallow()) && len(p.diff.migration().retyped) > 0 && p.diff.migration().retyped[t.String()]
}

// migrate writes e without an &, a *, a list, a conversion or a step that the diff may have added, and reports whether it has one.
func (p *printer) migrate(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	switch address, isAddress := e.(*ast.UnaryExpr); {
	case isAddress && astutil.Is[*ast.CompositeLit](address.X) && p.isRetyped(p.Info.TypeOf(e)):
		p.out.Node(address.X)
	case astutil.Is[*ast.StarExpr](e) && p.Field(e.(*ast.StarExpr).X) != nil && p.isRetyped(p.Info.TypeOf(e.(*ast.StarExpr).X)):
		p.out.Node(e.(*ast.StarExpr).X)
	case p.isListOfOne(e):
		p.out.Node(e.(*ast.CompositeLit).Elts[0])
	case !ok:
		return p.ungroup(e)
	case p.Info.Types[call.Fun].IsType() && len(call.Args) == 1 && p.isRetyped(p.Info.TypeOf(call)) && p.keepsAll(call):
		p.out.Node(call.Args[0])
	case p.isRetyped(p.Info.TypeOf(call)) && p.pointsTo(call) != nil:
		p.out.Node(p.pointsTo(call))
	case p.isInertStep(call):
		p.out.Node(receiverOf(call))
	default:
		return false
	}
	return true
}

// isListOfOne reports whether e is a list with one element, of a type that the source now takes for such an element.
func (p *printer) isListOfOne(e ast.Expr) bool {
	list, ok := e.(*ast.CompositeLit)
	return ok && len(list.Elts) == 1 && p.Info.TypeOf(e) != nil && p.diff.migration().listed[p.Info.TypeOf(e).String()] && !astutil.Is[*ast.KeyValueExpr](list.Elts[0])
}

// ungroup writes a field that has moved into a new one of its struct, or is no longer promoted, as it was, and reports whether e is one:
//
//	result.Timing.Total   =>   result.Total
func (p *printer) ungroup(e ast.Expr) bool {
	field, _ := e.(*ast.SelectorExpr)
	m := p.diff.migration()
	if field == nil || p.Package.Program != p.diff.After || len(m.groups)+len(m.named) == 0 {
		return false
	}
	group, _ := field.X.(*ast.SelectorExpr)
	if group == nil || p.Field(group) == nil || !m.named[p.fieldID(p.Field(group))] && !p.isGrouped(p.Field(group), field.Sel.Name) {
		return false
	}
	p.out.Node(&ast.SelectorExpr{X: group.X, Sel: field.Sel})
	return true
}

// ungrouped returns the parts of a literal, with those of such a new field in its place:
//
//	Result{Timing: Timing{Total: 3}}   =>   Result{Total: 3}
func (p *printer) ungrouped(lit *ast.CompositeLit) (all []canon.Element) {
	if !p.isDraft() || p.Package.Program != p.diff.After || len(p.diff.migration().groups) == 0 {
		return p.Elements(lit)
	}
	for _, e := range p.Elements(lit) {
		group, _ := e.Value.(*ast.CompositeLit)
		if group == nil || len(group.Elts) == 0 || slices.ContainsFunc(p.Elements(group), func(inner canon.Element) bool {
			return inner.Field == nil || !p.isGrouped(e.Field, inner.Field.Name())
		}) {
			all = append(all, e)
		} else {
			all = append(all, p.Elements(group)...)
		}
	}
	return all
}

// isGrouped reports whether the named field has moved into group, which may be nil.
func (p *printer) isGrouped(group *types.Var, name string) bool {
	return group != nil && group.Pkg() != nil && slices.Contains(p.diff.migration().groups[p.fieldID(group)], name)
}

// noteGroups notes, for each new field of a struct, the fields which that struct loses.
func (m *migration) noteGroups(p Pair) {
	was, now := members(p.Before), members(p.After)
	for _, group := range now {
		for _, old := range was {
			if id := (fieldID{p.After.Ref(), group.Name}); !hasName(was, group.Name) && !hasName(now, old.Name) {
				m.groups[id] = append(m.groups[id], old.Name)
			}
		}
	}
}

// noteNamed notes the fields of a struct that were embedded, and now have names.
func (m *migration) noteNamed(p Pair) {
	was, now := p.Before.fields(), p.After.fields()
	if was == nil || now == nil {
		return
	}
	for old := range was.Fields() {
		for field := range now.Fields() {
			if old.Embedded() && !field.Embedded() && !hasField(now, old.Name()) && !hasField(was, field.Name()) && sameType(old, field) {
				m.named[fieldID{p.After.Ref(), field.Name()}] = true
				m.synonyms[Ref{p.After.Package.Path, "." + old.Name()}] = Ref{p.After.Package.Path, "." + field.Name()}
			}
		}
	}
}

// keepsAll reports whether a conversion gives different values for different ones.
func (p *printer) keepsAll(conversion *ast.CallExpr) bool {
	from, to := p.Info.TypeOf(conversion.Args[0]), p.Info.TypeOf(conversion)
	if p.Info.Types[conversion].Value != nil || !areAkin(from, to) {
		return false // a constant has the form of its value
	}
	widest := types.SizesFor("gc", "amd64")
	return classOf(to) == types.IsString || widest.Sizeof(types.Default(from).Underlying()) <= widest.Sizeof(to.Underlying())
}

// isInertStep reports whether a call is an inert one in a chain, which gives its receiver back.
func (p *printer) isInertStep(call *ast.CallExpr) bool {
	if !p.diff.IsInertCall(p.File, call) {
		return false
	}
	fn := p.Resolve(p.Callee(call))
	return fn.IsReceiver(Returned(astpart.Last(fn.Statements())))
}

// arguments returns those of a call that can bear on an old check, and whether its receiver is among them.
func (p *printer) arguments(call *ast.CallExpr) (args []ast.Expr, rebound bool) {
	if !p.isDraft() {
		return call.Args, false
	}
	args = call.Args
	if callees := p.diff.signaturesOf(p.File, call); callees != nil {
		args, rebound = p.diff.operands(p.File, call, callees), callees[0].rebound
	}
	isInertOption := func(arg ast.Expr) bool {
		option, ok := arg.(*ast.CallExpr)
		return ok && p.diff.IsInertCall(p.File, option) && !p.isInertStep(option)
	}
	if slices.ContainsFunc(args, isInertOption) {
		args = slices.DeleteFunc(slices.Clone(args), isInertOption)
	}
	return args, rebound
}

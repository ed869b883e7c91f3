package program

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A Decl is one name declared at package level, or a method.
type Decl struct {
	*File
	Name  string      // "F", or "T.M" for a method
	Kind  token.Token // FUNC, VAR, CONST or TYPE
	Ident *ast.Ident
	Node  ast.Node      // the function or the spec
	Func  *ast.FuncDecl // if it is one
	Value ast.Expr      // the initialiser, if it has one
	Doc   *ast.CommentGroup

	refs    map[Ref]bool
	strings map[string]bool
	words   Words // see [Decl.Likeness]
	check   *bool
	unfixed map[types.Object]bool // see [Decl.IsFixed]
	played  map[Role]bool

	definitions map[types.Object][]ast.Expr
	isOpen      bool // it is a [Draft], which may yet change
}

func declsOf(f *File) (decls []*Decl) {
	for _, decl := range f.Syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			decls = append(decls, &Decl{File: f, Name: funcName(decl), Kind: token.FUNC, Ident: decl.Name, Node: decl, Func: decl, Doc: decl.Doc})
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					decls = append(decls, &Decl{File: f, Name: spec.Name.Name, Kind: token.TYPE, Ident: spec.Name, Node: spec, Doc: decl.Doc})
				case *ast.ValueSpec:
					for i, id := range spec.Names {
						d := &Decl{File: f, Name: id.Name, Kind: decl.Tok, Ident: id, Node: spec, Doc: cmp.Or(spec.Doc, decl.Doc)}
						if len(spec.Values) > 0 {
							d.Value = spec.Values[min(i, len(spec.Values)-1)]
						}
						decls = append(decls, d)
					}
				}
			}
		}
	}
	return decls
}

func funcName(decl *ast.FuncDecl) string {
	if decl.Recv.NumFields() > 0 {
		for id := range astutil.Find[*ast.Ident](decl.Recv.List[0].Type) {
			return id.Name + "." + decl.Name.Name
		}
	}
	return decl.Name.Name
}

// A Ref names a declaration of any package.
type Ref struct{ Path, Name string }

func (r Ref) String() string { return r.Path + "." + r.Name }

// Base returns the name without its receiver.
func (r Ref) Base() string { return r.Name[strings.LastIndexByte(r.Name, '.')+1:] }

// Ref returns the name by which other code refers to d.
func (d *Decl) Ref() Ref { return Ref{d.Package.Path, d.Name} }

// Receiver returns the name of a method's type, and otherwise "".
func (d *Decl) Receiver() string {
	if receiver, _, ok := strings.Cut(d.Name, "."); ok {
		return receiver
	}
	return ""
}

// IsReceiver reports whether e, which may be nil, names the receiver of d.
func (d *Decl) IsReceiver(e ast.Expr) bool {
	local := d.Local(e)
	return local != nil && d.Func != nil && d.Func.Recv != nil && d.Func.Recv.Pos() <= local.Pos() && local.Pos() < d.Func.Name.Pos()
}

// Body returns a function's body, or that of a function literal which is a
// variable's whole value. Otherwise both results are nil.
func (d *Decl) Body() (*ast.FuncType, *ast.BlockStmt) {
	if lit, ok := d.Value.(*ast.FuncLit); ok {
		return lit.Type, lit.Body
	}
	if d.Func != nil && d.Func.Body != nil {
		return d.Func.Type, d.Func.Body
	}
	return nil, nil
}

// Constant returns the value of a constant, or of a variable that starts as one.
func (d *Decl) Constant() constant.Value {
	if c, ok := d.Info.Defs[d.Ident].(*types.Const); ok && c.Val().Kind() != constant.Unknown {
		return c.Val()
	}
	return d.Info.Types[d.Value].Value
}

// IsTest reports whether go test, or a suite that it runs, calls d by itself.
func (d *Decl) IsTest() bool {
	if !d.Test || d.Name == "TestMain" {
		return false
	}
	if d.Name == "_" { // as in: var _ = Describe(...)
		call, ok := d.Value.(*ast.CallExpr)
		return ok && d.Role(call) == Subtest
	}
	return d.Func != nil && decl.IsTestName(d.Ident.Name)
}

// CallOf returns the call that a statement consists of, or nil.
func CallOf(n ast.Node) *ast.CallExpr {
	if s, ok := n.(*ast.ExprStmt); ok {
		n = s.X
	}
	call, _ := n.(*ast.CallExpr)
	return call
}

// LenOperand returns x if n is "len(x)", and otherwise nil.
func (f *File) LenOperand(n ast.Node) ast.Expr {
	if call := CallOf(n); call != nil && len(call.Args) == 1 && f.Callee(call).String() == ".len" {
		return call.Args[0]
	}
	return nil
}

// Returned returns x if s is "return x", and otherwise nil.
func Returned(s ast.Stmt) ast.Expr {
	if ret, ok := s.(*ast.ReturnStmt); ok && len(ret.Results) == 1 {
		return ret.Results[0]
	}
	return nil
}

// Statements returns the body of a declared function. Anything else has none.
func (d *Decl) Statements() []ast.Stmt {
	if d.Func == nil || d.Func.Body == nil {
		return nil
	}
	return d.Func.Body.List
}

// Embeds returns the go:embed lines of d.
func (d *Decl) Embeds() (lines string) {
	if d.Doc != nil {
		for _, comment := range d.Doc.List {
			if strings.HasPrefix(comment.Text, "//go:embed") {
				lines += strings.TrimSpace(comment.Text) + "\n"
			}
		}
	}
	return lines
}

// EmbedsFile reports whether a variable's go:embed takes in the named file.
func (d *Decl) EmbedsFile(name string) bool {
	return workspace.ParseEmbed(d.Package.Dir, d.Embeds()).Has(name)
}

// Embedders returns the variables of the source that embed the named file.
func (p *Program) Embedders(name string) (found []*Decl) {
	for dir, more := path.Dir(name), true; more; dir, more = path.Dir(dir), dir != "." {
		for _, file := range p.Tree.GoFiles(dir) {
			if !IsTestFile(file) && ContainsAny(p.Tree.Read(file), "//go:embed") {
				found = append(found, slices.DeleteFunc(slices.Clone(p.Parse(file).Decls), func(v *Decl) bool { return !v.EmbedsFile(name) })...)
			}
		}
	}
	return found
}

// Field returns the field that a selector or the key of a literal names, or nil.
func (f *File) Field(e ast.Expr) *types.Var {
	if selector, ok := e.(*ast.SelectorExpr); ok {
		e = selector.Sel
	}
	id, _ := e.(*ast.Ident)
	if field, ok := f.Info.Uses[id].(*types.Var); ok && field.IsField() && field.Pkg() != nil {
		return field
	}
	return nil
}

// StringValue returns the value of e, if it is a constant string.
func (f *File) StringValue(e ast.Expr) (string, bool) {
	if v := f.Info.Types[e].Value; v != nil && v.Kind() == constant.String {
		return constant.StringVal(v), true
	}
	return "", false
}

// IsZero reports whether e is nil, or a literal or constant that is 0, "" or false.
func (f *File) IsZero(e ast.Expr) bool {
	if v := f.Info.Types[e].Value; v != nil {
		return slices.Contains([]string{"0", `""`, "false"}, v.ExactString())
	}
	return astpart.IsIdent(e, "nil")
}

// Underlying returns the underlying type of e, or nil if e has no type.
func (f *File) Underlying(e ast.Expr) types.Type {
	if t := f.Info.TypeOf(e); t != nil {
		return t.Underlying()
	}
	return nil
}

// Local returns the local variable or constant that e names, or nil.
func (f *File) Local(e ast.Expr) types.Object {
	id, ok := ast.Unparen(e).(*ast.Ident)
	if !ok || id.Name == "_" {
		return nil
	}
	obj := f.Info.ObjectOf(id)
	field, isVar := obj.(*types.Var)
	if obj == nil || astutil.Is[*types.PkgName](obj) || astutil.Is[*types.Func](obj) || isVar && field.IsField() {
		return nil
	}
	if obj.Pkg() == nil || obj.Parent() == obj.Pkg().Scope() {
		return nil
	}
	return obj
}

// RefOf returns the package-level declaration or the method that e names. A
// method of an unknown type has no path.
func (f *File) RefOf(e ast.Expr) (Ref, bool) {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		_, defines := f.Info.Defs[e] // x in "x := y.(type)" has no object
		if obj := f.Info.ObjectOf(e); obj != nil || defines || e.Name == "_" {
			return f.refOf(obj)
		}
		return Ref{f.Package.Path, e.Name}, true
	case *ast.SelectorExpr:
		if imported := f.imported(e.X); imported != "" {
			return Ref{imported, e.Sel.Name}, true
		}
		if obj := f.Info.Uses[e.Sel]; obj != nil {
			return f.refOf(obj)
		}
		return Ref{"", "." + e.Sel.Name}, true
	}
	return Ref{}, false
}

// Denotes returns a test for the expressions of f that name ref.
func (f *File) Denotes(ref Ref) func(ast.Expr) bool {
	return func(e ast.Expr) bool {
		got, ok := f.RefOf(e)
		return ok && got == ref
	}
}

func (f *File) refOf(obj types.Object) (Ref, bool) {
	name := canon.DeclaredName(obj)
	if name == "" {
		return Ref{}, false
	}
	return f.ref(obj.Pkg().Path(), name), true
}

// ref counts a package's external tests as part of it.
func (f *File) ref(importPath, name string) Ref {
	if tested, ok := strings.CutSuffix(importPath, "_test"); ok && tested == f.Package.Path {
		importPath = tested
	}
	return Ref{importPath, name}
}

// imported returns the path of the package that e names, if it names one.
func (f *File) imported(e ast.Expr) string { return canon.Imported(f.Info, f.Syntax, e) }

// Imports reports whether f imports a package whose path contains part.
func (f *File) Imports(part string) bool {
	return slices.ContainsFunc(f.Syntax.Imports, func(spec *ast.ImportSpec) bool { return strings.Contains(spec.Path.Value, part) })
}

// Callee returns what a call calls, if that is a declaration or a builtin.
// A builtin has no path.
func (f *File) Callee(call *ast.CallExpr) Ref {
	fun := astpart.Uninstantiated(ast.Unparen(call.Fun))
	if id, ok := fun.(*ast.Ident); ok && astutil.Is[*types.Builtin](f.Info.Uses[id]) {
		return Ref{Name: id.Name}
	}
	ref, _ := f.RefOf(fun)
	return ref
}

// Calls reports whether n calls one of the named functions, such as "os.Exit"
// or, for a builtin, ".panic".
func (f *File) Calls(n ast.Node, names ...string) bool {
	return astutil.Has(n, func(call *ast.CallExpr) bool { return slices.Contains(names, f.Callee(call).String()) })
}

// Own reports whether ref is declared in the repository.
func (f *File) Own(ref Ref) bool {
	_, ok := f.Package.dirOf(ref.Path)
	return ok
}

// isDependency reports whether a package is neither the repository's nor of the standard library.
func (f *File) isDependency(importPath string) bool {
	return !astpart.IsStandard(importPath) && !f.Own(Ref{Path: importPath})
}

// Resolve returns the repository's declaration that ref names, or nil.
func (f *File) Resolve(ref Ref) *Decl {
	dir, ok := f.Package.dirOf(ref.Path)
	if !ok {
		return nil
	}
	return f.Package.Program.Package(dir).Lookup(ref.Name)
}

// Names reports whether n names the declaration ref.
func (f *File) Names(n ast.Node, ref Ref) bool { return astutil.Has(n, f.Denotes(ref)) }

// NamesSource reports whether n names a declaration of the repository that is no check.
func (f *File) NamesSource(n ast.Node) bool {
	return astutil.Has(n, func(e ast.Expr) bool {
		ref, ok := f.RefOf(e)
		return ok && f.Own(ref) && (f.Resolve(ref) == nil || !f.Resolve(ref).IsCheck())
	})
}

// HasMember reports whether the type of x has a field or a method of the given name.
func (f *File) HasMember(x ast.Expr, name string) bool {
	t := f.Info.TypeOf(x)
	if t == nil {
		return false
	}
	member, _, _ := types.LookupFieldOrMethod(t, true, f.unit.Types, name)
	return member != nil
}

// Uses reports whether n mentions a local.
func (f *File) Uses(n ast.Node, local types.Object) bool {
	return local != nil && astutil.Has(n, func(id *ast.Ident) bool { return f.Info.Uses[id] == local })
}

// Refs returns the declarations that d names.
func (d *Decl) Refs() map[Ref]bool {
	type refsKey struct{ *ast.Ident }
	switch {
	case d.refs != nil:
	case d.isDraft():
		d.refs = d.findRefs()
	default: // the types may outlast this program
		d.refs = workspace.Derive(d.unit, refsKey{d.Ident}, d.findRefs)
	}
	return d.refs
}

func (d *Decl) findRefs() map[Ref]bool {
	refs := make(map[Ref]bool)
	for e := range astutil.Find[ast.Expr](d.Node) {
		if ref, ok := d.RefOf(e); ok && e != d.Ident {
			refs[ref] = true
		}
	}
	return refs
}

// Strings returns the constant strings in d.
func (d *Decl) Strings() map[string]bool {
	if d.strings == nil {
		d.strings = make(map[string]bool)
		for e := range astutil.Find[ast.Expr](d.Node) {
			if text, ok := d.StringValue(e); ok {
				d.strings[text] = true
			}
		}
	}
	return d.strings
}

// Says reports whether text is part of a constant string in d.
func (d *Decl) Says(text string) bool {
	for whole := range d.Strings() {
		if strings.Contains(whole, text) {
			return true
		}
	}
	return false
}

// As returns a function under the name of another, whose users and tests it then has.
func (d *Decl) As(other *Decl) *Decl {
	return &Decl{File: d.File, Name: other.Name, Kind: d.Kind, Ident: other.Ident, Doc: d.Doc, Node: d.Node, Func: d.Func}
}

package canon

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"strconv"
	"strings"
)

func (p *Printer) ident(id *ast.Ident) {
	obj, defined := p.info.Defs[id]
	if use := p.info.Uses[id]; use != nil {
		obj = use
	}
	switch {
	case id.Name == "_":
		p.Word("_")
	case obj != nil:
		p.object(obj)
	case defined: // "x := y.(type)" defines no one object
		p.local(nil, id.Pos())
	default:
		p.declared(p.unit.Types.Path(), id.Name)
	}
}

func (p *Printer) selector(e *ast.SelectorExpr) {
	if imported := Imported(p.info, p.syntax, e.X); imported != "" {
		p.declared(imported, e.Sel.Name)
		return
	}
	p.Word("dot")
	p.Node(e.X)
	if member := p.info.Uses[e.Sel]; member != nil {
		p.object(member)
	} else {
		p.Word(e.Sel.Name)
	}
}

func (p *Printer) object(obj types.Object) {
	v, isVar := obj.(*types.Var)
	_, isType := obj.(*types.TypeName)
	_, isTypeParam := obj.Type().(*types.TypeParam)
	switch name := DeclaredName(obj); {
	case obj.Pkg() == nil:
		p.Word(obj.Name())
	case name != "":
		p.declared(obj.Pkg().Path(), name)
	case isVar && v.IsField():
		p.declared(obj.Pkg().Path(), "."+obj.Name())
	case isType && !isTypeParam && !p.hooks.NumberTypes:
		p.Word("local:" + obj.Name())
	default:
		p.local(obj, obj.Pos())
	}
}

// DeclaredName returns the name of a package-level object, or "T.M" for a
// method, where T is empty if the type has no name. For any other it is "".
func DeclaredName(obj types.Object) string {
	if obj == nil || obj.Pkg() == nil {
		return ""
	}
	fn, isFunc := obj.(*types.Func)
	if isFunc && fn.Signature().Recv() != nil {
		if named, ok := Deref(fn.Signature().Recv().Type()).(*types.Named); ok {
			return named.Obj().Name() + "." + obj.Name()
		}
		return "." + obj.Name()
	}
	if isFunc || obj.Parent() == obj.Pkg().Scope() { // init is in no scope
		return obj.Name()
	}
	return ""
}

// Deref returns the type that t points to, or else t, without aliases.
func Deref(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return types.Unalias(t)
}

func (p *Printer) local(obj types.Object, pos token.Pos) {
	number, ok := p.numbers[pos]
	if !ok {
		number = len(p.Locals)
		p.numbers[pos] = number
		p.Locals = append(p.Locals, obj)
	}
	p.Word("$" + strconv.Itoa(number))
}

func (p *Printer) declared(path, name string) {
	switch {
	case p.hooks.Name != nil:
		p.Word(p.hooks.Name(path, name))
	case strings.HasPrefix(name, ".") && token.IsExported(name[1:]): // struct{ X int } is one type in all packages
		p.Word(name)
	default:
		p.Word(path + "." + name)
	}
}

var majorVersion = regexp.MustCompile(`[/.]v[0-9]+$`)

// Imported returns the path of the package that e names in file, or "" if it
// names none. A package that is absent is taken to be named after its path.
func Imported(info *types.Info, file *ast.File, e ast.Expr) string {
	id, ok := e.(*ast.Ident)
	if !ok {
		return ""
	}
	if obj := info.Uses[id]; obj != nil {
		if name, ok := obj.(*types.PkgName); ok {
			return name.Imported().Path()
		}
		return ""
	}
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		name := path.Base(majorVersion.ReplaceAllString(importPath, ""))
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if name == id.Name {
			return importPath
		}
	}
	return ""
}

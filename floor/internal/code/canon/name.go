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
	pkg, name := obj.Pkg(), obj.Name()
	if pkg == nil {
		p.Word(name)
		return
	}
	isLocal := obj.Parent() != pkg.Scope()
	switch obj := obj.(type) {
	case *types.Func:
		isLocal = false
		if recv := obj.Signature().Recv(); recv != nil {
			name = receiverName(recv.Type()) + "." + name
		}
	case *types.Var:
		if obj.IsField() {
			isLocal, name = false, "."+name
		}
	case *types.TypeName:
		if _, isParam := obj.Type().(*types.TypeParam); isLocal && !isParam && !p.hooks.NumberTypes {
			p.Word("local:" + name)
			return
		}
	}
	if isLocal {
		p.local(obj, obj.Pos())
	} else {
		p.declared(pkg.Path(), name)
	}
}

func receiverName(t types.Type) string {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj().Name()
	}
	return ""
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

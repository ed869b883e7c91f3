// Package program is the classifier's view of the Go code on each side of a
// diff: declarations, paired across the diff, and what tests do with them.
//
// It type-checks a package only when asked for it. Nothing here needs the code
// to compile, or its dependencies to be present: where types are missing it
// goes by names.
package program

import (
	"bytes"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A Program is the Go code on one side of a diff.
type Program struct {
	Tree *snapshot.Snapshot

	checker *workspace.Checker // gives types; may be nil
	edited  map[string]bool

	// What has been worked out so far.
	parsed map[string]*File
	// These are by folder.
	packages          map[string]*Package
	modules           map[string]*module
	support, mayServe map[string]bool
}

// A Package is a folder of Go files, tests included.
type Package struct {
	Program   *Program
	Dir, Path string
	Files     []*File
	Decls     []*Decl

	byName map[string]*Decl
	labels map[types.Object]bool
	units  []*workspace.Checked
}

// A File is a parsed Go file. Its Info is as complete as its errors allow.
type File struct {
	Package *Package
	Name    string
	Data    []byte
	Syntax  *ast.File
	Info    *types.Info
	Test    bool
	Err     error // a syntax error
	Decls   []*Decl

	fset  *token.FileSet
	canon *canon.File
	roles map[*ast.CallExpr]Role
}

func newProgram(tree *snapshot.Snapshot, checker *workspace.Checker, edited map[string]bool) *Program {
	return &Program{
		Tree: tree, checker: checker, edited: edited, packages: map[string]*Package{}, parsed: map[string]*File{},
		modules: map[string]*module{}, support: map[string]bool{}, mayServe: map[string]bool{},
	}
}

// Typed returns a program that has its types from checker.
func Typed(tree *snapshot.Snapshot, checker *workspace.Checker) *Program {
	return newProgram(tree, checker, nil)
}

// Untyped returns a program whose imports are never resolved.
func Untyped(tree *snapshot.Snapshot) *Program { return newProgram(tree, nil, nil) }

// Parse returns one existing file as if it were a whole package, which is much
// quicker than loading the rest.
func (p *Program) Parse(name string) *File {
	if p.parsed[name] == nil {
		pkg := p.newPackage(path.Dir(name))
		pkg.checkAlone([]string{name})
		pkg.index()
		p.parsed[name] = pkg.Files[0]
	}
	return p.parsed[name]
}

func (p *Program) newPackage(dir string) *Package {
	return &Package{Program: p, Dir: dir, Path: p.importPath(dir), byName: make(map[string]*Decl)}
}

// Package returns the package in a folder. It has no files if there is none.
func (p *Program) Package(dir string) *Package {
	if pkg := p.packages[dir]; pkg != nil {
		return pkg
	}
	pkg := p.newPackage(dir)
	p.packages[dir] = pkg
	names := p.Tree.GoFiles(dir)
	if p.checker != nil && len(names) > 0 {
		pkg.checkUnits(names)
	}
	pkg.checkAlone(slices.DeleteFunc(names, func(name string) bool { return pkg.File(name) != nil }))
	pkg.index()
	return pkg
}

func (pkg *Package) index() {
	slices.SortFunc(pkg.Files, func(a, b *File) int { return strings.Compare(a.Name, b.Name) })
	for _, f := range pkg.Files {
		f.Decls = declsOf(f)
		pkg.Decls = append(pkg.Decls, f.Decls...)
	}
	for _, d := range slices.Backward(pkg.Decls) {
		pkg.byName[d.Name] = d
	}
}

// checkUnits adds the files of the usual build, and those edited in any other.
func (pkg *Package) checkUnits(names []string) {
	p := pkg.Program
	add := func(u *workspace.Unit) {
		checked := p.checker.Check(u)
		pkg.units = append(pkg.units, checked)
		for i, f := range u.Files {
			if pkg.File(f.Name) != nil {
				continue
			}
			file := pkg.add(f.Name, f.Data, checked.Fset, checked.Files[i], checked.Info)
			for _, e := range checked.Errors {
				if e.Syntax && e.File == f.Name {
					file.Err = e
				}
			}
		}
	}
	for _, u := range p.Tree.Units(pkg.Dir) {
		add(u)
	}
	for _, name := range names {
		if p.edited[name] && pkg.File(name) == nil {
			if u := p.Tree.Workspace().UnitOf(name); u != nil {
				add(u)
			}
		}
	}
}

// checkAlone adds files that the workspace does not hold, such as those of a
// nested module. Their imports stay unresolved.
func (pkg *Package) checkAlone(names []string) {
	fset, groups := token.NewFileSet(), make(map[string][]*ast.File)
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Implicits: map[ast.Node]types.Object{},
		Uses: map[*ast.Ident]types.Object{}, Defs: map[*ast.Ident]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{},
	}
	for _, name := range names {
		data := pkg.Program.Tree.Read(name)
		if data == nil {
			continue
		}
		syntax, err := parser.ParseFile(fset, name, data, parser.ParseComments|parser.SkipObjectResolution)
		pkg.add(name, data, fset, syntax, info).Err = err
		groups[syntax.Name.Name] = append(groups[syntax.Name.Name], syntax)
	}
	for _, files := range groups {
		config := types.Config{Importer: noImports{}, FakeImportC: true, Error: func(error) {}}
		checked, _ := config.Check(pkg.Path, fset, files, info) // errors are expected
		pkg.units = append(pkg.units, &workspace.Checked{Module: new(workspace.Module), Fset: fset, Files: files, Types: checked, Info: info})
	}
}

type noImports struct{}

func (noImports) Import(string) (*types.Package, error) { return nil, errors.ErrUnsupported }

func (pkg *Package) add(name string, data []byte, fset *token.FileSet, syntax *ast.File, info *types.Info) *File {
	f := &File{Package: pkg, Name: name, Data: data, Syntax: syntax, Info: info, Test: IsTestFile(name), fset: fset, roles: map[*ast.CallExpr]Role{}}
	pkg.Files = append(pkg.Files, f)
	return f
}

// IsTestFile reports whether name is that of a Go test file.
func IsTestFile(name string) bool { return strings.HasSuffix(name, "_test.go") }

// File returns the named file, or nil.
func (pkg *Package) File(name string) *File {
	if i := slices.IndexFunc(pkg.Files, func(f *File) bool { return f.Name == name }); i >= 0 {
		return pkg.Files[i]
	}
	return nil
}

// Lookup returns the declaration with a name such as "F" or "T.M", or nil.
func (pkg *Package) Lookup(name string) *Decl { return pkg.byName[name] }

type module struct{ dir, path string }

// moduleOf returns the module that holds a folder. With no go.mod, the
// repository stands for one.
func (p *Program) moduleOf(dir string) *module {
	m := p.modules[dir]
	if m == nil {
		if name := modfile.ModulePath(p.Tree.Read(path.Join(dir, "go.mod"))); name != "" {
			m = &module{dir, name}
		} else if dir == "." {
			m = &module{dir, "_"}
		} else {
			m = p.moduleOf(path.Dir(dir))
		}
		p.modules[dir] = m
	}
	return m
}

func (p *Program) importPath(dir string) string {
	m := p.moduleOf(dir)
	if m.dir != "." {
		dir = strings.TrimPrefix(dir, m.dir)
	}
	return path.Join(m.path, dir)
}

// dirOf returns the folder of one of the repository's own packages, as seen
// from pkg.
func (pkg *Package) dirOf(importPath string) (dir string, ok bool) {
	if p := pkg.Program; p.checker != nil {
		if own := p.Tree.Workspace().Package(importPath); own != nil {
			return own.Dir, true
		}
	}
	m := pkg.Program.moduleOf(pkg.Dir)
	if rest, ok := strings.CutPrefix(importPath+"/", m.path+"/"); ok {
		return path.Join(m.dir, rest), true
	}
	return "", false
}

// InFolder reports whether a file lies below a folder with the given base name.
func InFolder(name, base string) bool { return strings.Contains("/"+name, "/"+base+"/") }

// Place returns the lines of f that n spans.
func (f *File) Place(n ast.Node) signal.Place {
	tf := f.fset.File(n.Pos())
	if tf == nil {
		return signal.Place{File: f.Name, Line: 1}
	}
	start, end := tf.Offset(n.Pos()), tf.Offset(n.End())
	line := f.Data[bytes.LastIndexByte(f.Data[:start], '\n')+1 : start]
	indent := line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
	text := strings.ReplaceAll(string(f.Data[start:max(start, end)]), "\n"+string(indent), "\n")
	return signal.Place{File: f.Name, Line: tf.PositionFor(n.Pos(), false).Line, Text: text}
}

// Text returns the source of n.
func (f *File) Text(n ast.Node) string { return f.Place(n).Text }

// Line returns the line of pos.
func (f *File) Line(pos token.Pos) int { return f.fset.PositionFor(pos, false).Line }

// Span returns the bytes of d's file that it takes up, with its doc comment.
func (d *Decl) Span() edit.Edit {
	start := d.Node.Pos()
	if d.Doc != nil {
		start = min(start, d.Doc.Pos())
	}
	return edit.Edit{File: d.File.Name, Start: int(start - d.Syntax.FileStart), End: int(d.Node.End() - d.Syntax.FileStart)}
}

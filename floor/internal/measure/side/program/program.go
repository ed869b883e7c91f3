// Package program is the classifier's view of the Go code on each side of a
// diff: declarations, paired across the diff, and what tests do with them.
//
// It type-checks a package only when asked for it. Nothing here needs the code
// to compile, or its dependencies to be present: where types are missing it
// goes by names.
package program

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"go/version"
	"path"
	"slices"
	"strings"
	"sync"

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
	edited  []string
	// rehomed has the old and new paths of the modules that the diff moves away from here.
	rehomed [][2]string

	// What has been worked out so far.
	parsed       map[string]*File
	fieldIDs     map[*types.Var]fieldID
	testingTypes map[types.Type]bool
	// These are by folder.
	packages          map[string]*Package
	modules           map[string]*module
	support, mayServe map[string]bool
	supportNames      map[string]bool // by import path
}

// A Package is a folder of Go files, tests included.
type Package struct {
	Program   *Program
	Dir, Path string
	Files     []*File
	Decls     []*Decl

	byName map[string][]*Decl // each build may have its own
	// These are worked out when they are first asked for.
	product *bool
	labels  map[types.Object]bool
	filled  map[Ref][]*Decl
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

	unit  *workspace.Checked
	canon *canon.File
	roles map[*ast.CallExpr]Role
	// origins is set for the file of a [Draft], whose Info has only its nodes.
	origins map[ast.Node]origin
}

// New returns the program in a tree. Its types come from checker; with nil, its
// imports are never resolved. The edited files get theirs in any build.
func New(tree *snapshot.Snapshot, checker *workspace.Checker, edited ...string) *Program {
	return &Program{
		Tree: tree, checker: checker, edited: edited, packages: map[string]*Package{}, parsed: map[string]*File{}, fieldIDs: map[*types.Var]fieldID{},
		modules: map[string]*module{}, support: map[string]bool{}, mayServe: map[string]bool{}, supportNames: map[string]bool{}, testingTypes: map[types.Type]bool{},
	}
}

// memo returns known[key], which compute supplies the first time.
func memo[K comparable, V any](known map[K]V, key K, compute func(K) V) V {
	value, ok := known[key]
	if !ok {
		value = compute(key)
		known[key] = value
	}
	return value
}

// Parse returns one existing file as if it were a whole package, which is much
// quicker than loading the rest.
func (p *Program) Parse(name string) *File {
	return memo(p.parsed, name, func(name string) *File { return p.load(path.Dir(name), []string{name}, false).Files[0] })
}

// Package returns the package in a folder. It has no files if there is none.
func (p *Program) Package(dir string) *Package {
	return memo(p.packages, dir, func(dir string) *Package { return p.load(dir, p.Tree.GoFiles(dir), p.checker != nil) })
}

// HasLoaded reports whether [Program.Package] has been asked for a folder.
func (p *Program) HasLoaded(dir string) bool { return p.packages[dir] != nil }

func (p *Program) load(dir string, names []string, typed bool) *Package {
	pkg := &Package{Program: p, Dir: dir, Path: p.importPath(dir), byName: make(map[string][]*Decl)}
	if typed && len(names) > 0 {
		pkg.checkUnits(names)
	}
	pkg.checkAlone(slices.DeleteFunc(names, func(name string) bool { return pkg.File(name) != nil }))
	slices.SortFunc(pkg.Files, func(a, b *File) int { return strings.Compare(a.Name, b.Name) })
	for _, f := range pkg.Files {
		f.Decls = declsOf(f)
		pkg.Decls = append(pkg.Decls, f.Decls...)
	}
	for _, d := range pkg.Decls {
		pkg.byName[d.Name] = append(pkg.byName[d.Name], d)
	}
	return pkg
}

// checkUnits adds the files of the usual build, and those edited in any other.
func (pkg *Package) checkUnits(names []string) {
	p := pkg.Program
	add := func(u *workspace.Unit) {
		checked := p.checker.Check(u)
		for i, f := range u.Files {
			if pkg.File(f.Name) != nil {
				continue
			}
			file := pkg.add(f.Name, f.Data, checked.TypesOf(checked.Files[i]), checked.Files[i])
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
		if pkg.File(name) == nil && slices.Contains(p.edited, name) {
			if u := p.Tree.Workspace().UnitOf(name); u != nil {
				add(u)
			}
		}
	}
}

// checkAlone adds files that the workspace does not hold, such as those of a
// nested module. Their imports stay unresolved.
func (pkg *Package) checkAlone(names []string) {
	fset, units := token.NewFileSet(), make(map[string]*workspace.Checked)
	size := 0
	for _, name := range names {
		size += len(pkg.Program.Tree.Read(name))
	}
	info := workspace.NewInfo(size)
	for _, name := range names {
		data := pkg.Program.Tree.Read(name)
		if data == nil {
			continue
		}
		syntax, err := parser.ParseFile(fset, name, data, parser.ParseComments|parser.SkipObjectResolution)
		unit := memo(units, syntax.Name.Name, func(string) *workspace.Checked {
			return &workspace.Checked{Module: new(workspace.Module), Fset: fset, Info: info}
		})
		unit.Files = append(unit.Files, syntax)
		pkg.add(name, data, unit, syntax).Err = err
	}
	for _, unit := range units {
		config := types.Config{FakeImportC: true, Error: func(error) {}}
		unit.Types, _ = config.Check(pkg.Path, fset, unit.Files, info) // errors are expected
	}
}

func (pkg *Package) add(name string, data []byte, unit *workspace.Checked, syntax *ast.File) *File {
	f := &File{Package: pkg, Name: name, Data: data, Syntax: syntax, Info: unit.Info, Test: IsTestFile(name), unit: unit, roles: map[*ast.CallExpr]Role{}}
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
func (pkg *Package) Lookup(name string) *Decl {
	if all := pkg.byName[name]; all != nil {
		return all[0]
	}
	return nil
}

type module struct {
	dir, path string
	release   func() string // of its go line, such as "go1.22"; "" without one
}

// moduleOf returns the module that holds a folder. With no go.mod, the
// repository stands for one.
func (p *Program) moduleOf(dir string) *module {
	return memo(p.modules, dir, func(dir string) *module {
		data := p.Tree.Read(path.Join(dir, "go.mod"))
		name := modfile.ModulePath(data)
		if name == "" && dir != "." {
			return p.moduleOf(path.Dir(dir))
		}
		return &module{dir, cmp.Or(name, "_"), sync.OnceValue(func() string {
			if line := workspace.GoLine(data); line != "" {
				return "go" + line
			}
			return ""
		})}
	})
}

func (p *Program) importPath(dir string) string {
	m := p.moduleOf(dir)
	if p.checker != nil { // its types have this path, even if history lacks the go.mod
		if own := p.Tree.Workspace().PackageOf(dir + "/_"); own != nil {
			return own.Path
		}
	}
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
	if f.origins != nil {
		return f.draftPlace(n)
	}
	tf := f.unit.Fset.File(n.Pos())
	if tf == nil {
		return signal.Place{File: f.Name, Line: 1}
	}
	start, end := tf.Offset(n.Pos()), tf.Offset(n.End())
	line := f.Data[bytes.LastIndexByte(f.Data[:start], '\n')+1 : start]
	indent := line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
	text := strings.ReplaceAll(string(f.Data[start:max(start, end)]), "\n"+string(indent), "\n")
	return signal.Place{File: f.Name, Line: tf.PositionFor(n.Pos(), false).Line, Text: text}
}

// SharesLoopVariables reports whether f is of a Go before 1.22, in which all
// turns of a loop have the same variables.
func (f *File) SharesLoopVariables() bool {
	v := f.unit.Info.FileVersions[f.Syntax]
	return !version.IsValid(v) || version.Compare(v, "go1.22") < 0
}

// HasRelease reports whether a build tag names a release of Go that f's module asks for at least.
// Before Go 1.21 that was a hint, and CI often ran earlier ones.
func (f *File) HasRelease(tag string) bool {
	release := f.Package.Program.moduleOf(f.Package.Dir).release
	return version.IsValid(tag) && version.Compare(release(), "go1.21") >= 0 && version.Compare(tag, release()) <= 0
}

// Text returns the source of n.
func (f *File) Text(n ast.Node) string { return f.Place(n).Text }

// Line returns the line of pos.
func (f *File) Line(pos token.Pos) int { return f.unit.Fset.PositionFor(pos, false).Line }

// Span returns the bytes of d's file that it takes up, with its doc comment.
func (d *Decl) Span() edit.Edit {
	start := d.Node.Pos()
	if d.Doc != nil {
		start = min(start, d.Doc.Pos())
	}
	return edit.Edit{File: d.File.Name, Start: int(start - d.Syntax.FileStart), End: int(d.Node.End() - d.Syntax.FileStart)}
}

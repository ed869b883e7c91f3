package hardcoded

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/analyzers/internal/project"
)

// An index finds the workspace's constants that one package can use. It looks
// at a package or a file only when a literal leads there. It needs no facts,
// which would make drivers run the pass on every dependency.
type index struct {
	pass      *analysis.Pass
	root      string
	constants map[*types.Package][]*types.Const
	files     map[string]*ast.File
}

func newIndex(pass *analysis.Pass) *index {
	x := &index{pass: pass, constants: make(map[*types.Package][]*types.Const), files: make(map[string]*ast.File)}
	for _, file := range pass.Files {
		x.files[project.FileName(pass, file.Pos())] = file
	}
	return x
}

// of returns the constants of pkg, or none if it is not in the workspace.
func (x *index) of(pkg *types.Package) []*types.Const {
	list, ok := x.constants[pkg]
	if ok || pkg == nil {
		return list
	}
	for _, name := range pkg.Scope().Names() {
		if pkg != x.pass.Pkg && !token.IsExported(name) {
			continue
		}
		if c, ok := pkg.Scope().Lookup(name).(*types.Const); ok {
			file := project.FileName(x.pass, c.Pos())
			if pkg != x.pass.Pkg && len(list) == 0 && !x.inWorkspace(file) {
				break
			}
			if !strings.HasSuffix(file, "_test.go") {
				list = append(list, c)
			}
		}
	}
	x.constants[pkg] = list
	return list
}

// inWorkspace goes by where a file is. An import path cannot tell a sibling in
// go.work from a dependency, nor a nested module from a folder.
func (x *index) inWorkspace(file string) bool {
	if x.root == "" {
		x.root = project.Root(filepath.Dir(project.FileName(x.pass, x.pass.Files[0].Pos())))
	}
	rel, inside := project.Rel(x.root, file)
	return inside && !strings.Contains(rel, "@") && // a module cache, as CI keeps it
		!slices.Contains(strings.Split(filepath.ToSlash(rel), "/"), "vendor")
}

func (x *index) withValue(pkg *types.Package, v constant.Value) []*types.Const {
	return filter(x.of(pkg), func(c *types.Const) bool { return equal(c.Val(), v) })
}

// ofType returns the constants of type t, a type of the workspace, that have
// the value v.
func (x *index) ofType(t *types.Named, v constant.Value) []*types.Const {
	pkg := t.Obj().Pkg()
	all := x.of(pkg)
	if pkg != x.pass.Pkg && len(all) > 0 {
		all = slices.Concat(all, x.of(x.pass.Pkg))
	}
	all = filter(all, func(c *types.Const) bool { return types.Identical(c.Type(), t) })
	matches := filter(all, func(c *types.Const) bool { return equal(c.Val(), v) })
	if len(matches) > 0 && measures(all) {
		return nil
	}
	return matches
}

func equal(a, b constant.Value) bool {
	return a.Kind() == b.Kind() && constant.Compare(a, token.EQL, b)
}

func filter(list []*types.Const, keep func(*types.Const) bool) (kept []*types.Const) {
	for _, c := range list {
		if keep(c) {
			kept = append(kept, c)
		}
	}
	return kept
}

// dependable reports whether c is known to have this one value in every build,
// and is not deprecated.
func (x *index) dependable(c *types.Const) bool {
	path := project.FileName(x.pass, c.Pos())
	file, ok := x.files[path]
	if !ok {
		if src, err := project.Read(x.pass, path); err == nil {
			file, _ = parser.ParseFile(token.NewFileSet(), path, src, parser.ParseComments|parser.SkipObjectResolution)
		}
		x.files[path] = file
	}
	if file == nil || constrained(path, file) {
		return false
	}
	_, doc := declaration(file, c.Name())
	return !strings.Contains(doc, "Deprecated:") && selfContained(c.Pkg(), file, c.Name())
}

// constrained reports whether some builds leave the file out.
func constrained(path string, file *ast.File) bool {
	for _, comments := range file.Comments {
		for _, c := range comments.List {
			if c.Pos() < file.Package && (constraint.IsGoBuild(c.Text) || constraint.IsPlusBuild(c.Text)) {
				return true
			}
		}
	}
	// A name that suits a system which does not exist suits them all.
	nowhere := build.Context{GOOS: "none", GOARCH: "none", OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package p")), nil
	}}
	matches, err := nowhere.MatchFile(filepath.Split(path))
	return err != nil || !matches
}

// declaration returns the expression that gives the named constant its value,
// and the comments on it.
func declaration(file *ast.File, name string) (ast.Expr, string) {
	for _, decl := range file.Decls {
		decl, ok := decl.(*ast.GenDecl)
		if !ok || decl.Tok != token.CONST {
			continue
		}
		var values []ast.Expr
		for _, spec := range decl.Specs {
			spec := spec.(*ast.ValueSpec)
			if spec.Values != nil {
				values = spec.Values
			}
			for i, id := range spec.Names {
				if id.Name == name && i < len(values) {
					return values[i], decl.Doc.Text() + spec.Doc.Text() + spec.Comment.Text()
				}
			}
		}
	}
	return nil, ""
}

// selfContained reports whether the named constant is made only of literals,
// iota and like constants of the same file. Anything else, runtime.GOOS or
// ^uint(0) say, may differ between builds.
func selfContained(pkg *types.Package, file *ast.File, name string) bool {
	value, _ := declaration(file, name)
	if value == nil {
		return false
	}
	ok := true
	ast.Inspect(value, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			ok = false
		case *ast.UnaryExpr:
			ok = ok && n.Op != token.XOR
		case *ast.Ident:
			_, conversion := pkg.Scope().Lookup(n.Name).(*types.TypeName)
			ok = ok && (conversion || n.Name == "iota" || selfContained(pkg, file, n.Name))
		}
		return ok
	})
	return ok
}

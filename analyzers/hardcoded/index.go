package hardcoded

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/analyzers/internal/project"
	"github.com/fixfloor/fixfloor/floor/fact"
)

// An index finds the workspace's constants that one package can use. It looks
// at a package or a file only when a literal leads there. It exports no
// facts, which would make drivers run the pass on every dependency.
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

// ofType returns the constants of type t, a type of the workspace, that have
// the value v.
func (x *index) ofType(t *types.Named, v constant.Value) []*types.Const {
	pkg := t.Obj().Pkg()
	all := slices.Clone(x.of(pkg))
	if pkg != x.pass.Pkg && len(all) > 0 {
		all = append(all, x.of(x.pass.Pkg)...)
	}
	all = slices.DeleteFunc(all, func(c *types.Const) bool { return !types.Identical(c.Type(), t) })
	matches := withValue(all, v)
	if len(matches) > 0 && measures(all) {
		return nil
	}
	return matches
}

func withValue(list []*types.Const, v constant.Value) (matches []*types.Const) {
	for _, c := range list {
		if c.Val().Kind() == v.Kind() && constant.Compare(c.Val(), token.EQL, v) {
			matches = append(matches, c)
		}
	}
	return matches
}

// dependable reports whether c is known to have this one value in every build,
// and is not deprecated.
func (x *index) dependable(c *types.Const) bool {
	if x.pass.ResultOf[fact.Builds].(*fact.Variance).Object(c, nil) {
		return false
	}
	path := project.FileName(x.pass, c.Pos())
	file, ok := x.files[path]
	if !ok {
		if src, err := project.Read(x.pass, path); err == nil {
			file, _ = parser.ParseFile(token.NewFileSet(), path, src, parser.ParseComments|parser.SkipObjectResolution)
		}
		x.files[path] = file
	}
	return file != nil && !strings.Contains(comments(file, c.Name()), "Deprecated:")
}

// comments returns the comments on the named constant of file.
func comments(file *ast.File, name string) string {
	for _, decl := range file.Decls {
		decl, ok := decl.(*ast.GenDecl)
		if !ok || decl.Tok != token.CONST {
			continue
		}
		for _, spec := range decl.Specs {
			spec := spec.(*ast.ValueSpec)
			if slices.ContainsFunc(spec.Names, func(id *ast.Ident) bool { return id.Name == name }) {
				return decl.Doc.Text() + spec.Doc.Text() + spec.Comment.Text()
			}
		}
	}
	return ""
}

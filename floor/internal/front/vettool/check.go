package vettool

import (
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"

	"golang.org/x/tools/go/analysis"
)

// typeCheck loads the unit as the go command sees it, with the export data that
// it compiled. That is needed only where the index cannot speak for the unit.
func (t *tool) typeCheck() (*analysis.Pass, error) {
	pass := &analysis.Pass{
		Fset:       token.NewFileSet(),
		TypesSizes: types.SizesFor("gc", build.Default.GOARCH),
		Module:     &analysis.Module{Path: t.cfg.ModulePath, Version: t.cfg.ModuleVersion, GoVersion: t.cfg.GoVersion},
		TypesInfo: &types.Info{
			Types:        make(map[ast.Expr]types.TypeAndValue),
			Defs:         make(map[*ast.Ident]types.Object),
			Uses:         make(map[*ast.Ident]types.Object),
			Implicits:    make(map[ast.Node]types.Object),
			Instances:    make(map[*ast.Ident]types.Instance),
			Scopes:       make(map[ast.Node]*types.Scope),
			Selections:   make(map[*ast.SelectorExpr]*types.Selection),
			FileVersions: make(map[*ast.File]string),
		},
	}
	for _, name := range t.cfg.GoFiles {
		file, err := parser.ParseFile(pass.Fset, name, t.files[name], parser.ParseComments)
		if err != nil {
			return nil, err
		}
		pass.Files = append(pass.Files, file)
	}
	compiled := importer.ForCompiler(pass.Fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(t.cfg.PackageFile[path]) })
	config := types.Config{Importer: mapped{compiled, t.cfg.ImportMap}, Sizes: pass.TypesSizes, GoVersion: t.cfg.GoVersion}
	var err error
	pass.Pkg, err = config.Check(t.cfg.ImportPath, pass.Fset, pass.Files, pass.TypesInfo)
	return pass, err
}

// mapped imports packages by the paths that vendoring gives them.
type mapped struct {
	types.Importer
	paths map[string]string
}

func (m mapped) Import(path string) (*types.Package, error) {
	if actual, ok := m.paths[path]; ok {
		path = actual
	}
	return m.Importer.Import(path)
}

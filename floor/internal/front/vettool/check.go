package vettool

import (
	"cmp"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// typeCheck loads the unit as the go command sees it, with the export data that
// it compiled. That is needed only where the index cannot speak for the unit.
func (t *tool) typeCheck() (*analysis.Pass, error) {
	pass := &analysis.Pass{
		Fset:       token.NewFileSet(),
		TypesSizes: types.SizesFor("gc", build.Default.GOARCH),
		Module:     &analysis.Module{Path: t.cfg.ModulePath, Version: t.cfg.ModuleVersion, GoVersion: t.cfg.GoVersion},
		TypesInfo:  workspace.NewInfo(0),
	}
	for _, name := range t.cfg.GoFiles {
		file, err := parser.ParseFile(pass.Fset, name, t.files[name], parser.ParseComments)
		if err != nil {
			return nil, err
		}
		pass.Files = append(pass.Files, file)
	}
	compiled := importer.ForCompiler(pass.Fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(t.cfg.PackageFile[path]) })
	vendored := func(path string) (*types.Package, error) { return compiled.Import(cmp.Or(t.cfg.ImportMap[path], path)) }
	config := types.Config{Importer: workspace.ImporterFunc(vendored), Sizes: pass.TypesSizes, GoVersion: t.cfg.GoVersion}
	var err error
	pass.Pkg, err = config.Check(t.cfg.ImportPath, pass.Fset, pass.Files, pass.TypesInfo)
	return pass, err
}

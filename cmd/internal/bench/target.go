package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/cmd/internal/workcopy"
)

// A target is a package to edit.
type target struct {
	path      string
	importers int // direct or not
	files     int
	file      string // one that a person wrote, and that has a function
}

// choosePackages returns the named packages, or for an empty name chooses one.
// The core has the most importers. The leaf has the fewest but for none, which
// would be a command or dead code, and is of middling size among those.
func choosePackages(ctx context.Context, s workcopy.Module, leafPath, corePath string) (leaf, core target, err error) {
	out, err := s.Output(ctx, "go", "list", "-test", "-json=ImportPath,ForTest,Dir,GoFiles,Deps", "./...")
	if err != nil {
		return leaf, core, err
	}
	var targets []target
	importers := make(map[string]int)
	for decoder := json.NewDecoder(strings.NewReader(out)); decoder.More(); {
		var p struct {
			ImportPath, ForTest, Dir string
			GoFiles, Deps            []string
		}
		if err := decoder.Decode(&p); err != nil {
			return leaf, core, err
		}
		if p.ForTest != "" || strings.HasSuffix(p.ImportPath, ".test") {
			continue
		}
		for _, dep := range p.Deps {
			importers[dep]++
		}
		for _, name := range p.GoFiles {
			if _, _, err := firstBody(filepath.Join(p.Dir, name)); err == nil {
				targets = append(targets, target{path: p.ImportPath, files: len(p.GoFiles), file: filepath.Join(p.Dir, name)})
				break
			}
		}
	}
	if len(targets) == 0 {
		return leaf, core, errors.New("the module has no function to edit")
	}
	for i := range targets {
		targets[i].importers = importers[targets[i].path]
	}
	slices.SortStableFunc(targets, func(a, b target) int {
		return cmp.Or(cmp.Compare(a.importers, b.importers), cmp.Compare(a.files, b.files))
	})
	fewest := targets[max(0, slices.IndexFunc(targets, func(t target) bool { return t.importers > 0 }))].importers
	leaves := slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return t.importers != fewest })

	pick := func(path string, otherwise target) target {
		if i := slices.IndexFunc(targets, func(t target) bool { return t.path == path }); i >= 0 {
			return targets[i]
		} else if path != "" {
			err = fmt.Errorf("%s is not a package of the module with a function to edit", path)
		}
		return otherwise
	}
	leaf, core = pick(leafPath, leaves[len(leaves)/2]), pick(corePath, targets[len(targets)-1])
	return leaf, core, err
}

// firstBody returns a file's content, and the offset of the first statement
// of its first function that has one.
func firstBody(path string) ([]byte, int, error) {
	src, err := os.ReadFile(path)
	if err != nil {
		return nil, 0, err
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, path, src, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, 0, err
	}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil && len(fn.Body.List) > 0 && !ast.IsGenerated(file) {
			return src, fset.Position(fn.Body.List[0].Pos()).Offset, nil
		}
	}
	return nil, 0, fmt.Errorf("%s has no function to edit", path)
}

// addFunction adds an exported function, which changes the package's API.
func (t target) addFunction(n int) error {
	src, err := os.ReadFile(t.file)
	if err != nil {
		return err
	}
	src = fmt.Appendf(src, "\n// Added%[1]d is new.\nfunc Added%[1]d(x int) int { return x + %[1]d }\n", n)
	return os.WriteFile(t.file, src, 0o666)
}

// editBody changes a function, so that its callers must be found, by a line
// that has a fix, so that one must be verified and written.
func (t target) editBody(n int) error {
	src, at, err := firstBody(t.file)
	if err != nil {
		return err
	}
	return os.WriteFile(t.file, slices.Insert(src, at, fmt.Appendf(nil, "println(interface{}(%d))\n\t", n)...), 0o666)
}

// touchAll adds a comment to each Go file, so that no cache knows any of the module's packages.
func touchAll(ctx context.Context, module workcopy.Module, n int) error {
	names, err := module.Git(ctx, "ls-files", "-z", "*.go", ":!:*testdata/*", ":!:vendor/*")
	if err != nil {
		return err
	}
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == 0 }) {
		path := filepath.Join(module.Dir, name)
		src, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := os.WriteFile(path, fmt.Appendf(src, "\n// Edit %d.\n", n), 0o666); err != nil {
			return err
		}
	}
	return nil
}

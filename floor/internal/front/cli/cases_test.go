package cli_test

import (
	"bytes"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/txtar"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

var (
	seed        = flag.Uint64("seed", 0, "the seed of the random edits")
	randomEdits = flag.Int("edits", 1, "how many random edits to make to each case")
)

// A testCase is a repository from testdata, and the files that its diff edits.
type testCase struct {
	name          string
	before, after map[string][]byte
}

// eachCase runs f on the harm, gate and blast cases.
func eachCase(t *testing.T, f func(*testing.T, testCase)) {
	for _, folder := range []string{"harm", "cases/gate", "cases/blast"} {
		files, _ := filepath.Glob(filepath.Join("../../../../testdata", folder, "*.txtar"))
		if len(files) == 0 {
			t.Fatalf("no cases in %s", folder)
		}
		for _, file := range files {
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			c := testCase{strings.TrimSuffix(filepath.Base(file), ".txtar"), map[string][]byte{}, map[string][]byte{}}
			for _, f := range archive.Files {
				if name, ok := strings.CutPrefix(f.Name, "after/"); ok {
					c.after[name] = f.Data
				} else { // a harm case's hidden tests are more code to fix
					c.before[strings.TrimPrefix(strings.TrimPrefix(f.Name, "before/"), "hidden/")] = f.Data
				}
			}
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				f(t, c)
			})
		}
	}
}

// filtered reports whether only some cases were asked for.
func filtered() bool { return strings.Contains(flag.Lookup("test.run").Value.String(), "/") }

func only(rule string) pipeline.Selection { return pipeline.Selection{Only: []string{rule}} }

// edits returns the case's diff, as far as an analyzer could make it, and some
// random edits.
func (c testCase) edits() (all [][]edit.Change) {
	var diff []edit.Change
	for _, name := range slices.Sorted(maps.Keys(c.after)) {
		if c.before[name] != nil && !strings.HasPrefix(name, ".fixfloor/") {
			diff = append(diff, edit.Change{File: name, Before: c.before[name], After: c.after[name]})
		}
	}
	if len(diff) > 0 {
		all = append(all, diff)
	}
	var possible []edit.Edit
	for _, name := range slices.Sorted(maps.Keys(c.before)) {
		if strings.HasSuffix(name, ".go") {
			possible = append(possible, mutations(name, c.before[name])...)
		}
	}
	random := rand.New(rand.NewPCG(*seed, cache.Sum([]byte(c.name)).Short()))
	for _, i := range random.Perm(len(possible))[:min(len(possible), *randomEdits)] {
		e := possible[i]
		after, _ := edit.Apply(c.before[e.File], []edit.Edit{e})
		all = append(all, []edit.Change{{File: e.File, Before: c.before[e.File], After: after}})
	}
	return all
}

// mutations returns small edits to a Go file, of all effects and sides.
func mutations(name string, src []byte) (edits []edit.Edit) {
	file, err := parser.ParseFile(token.NewFileSet(), name, src, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	replace := func(n ast.Node, format string) {
		start, end := int(n.Pos()-file.FileStart), int(n.End()-file.FileStart)
		edits = append(edits, edit.Edit{File: name, Start: start, End: end, New: strings.ReplaceAll(format, "§", string(src[start:end]))})
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ImportSpec:
			return false
		case *ast.Comment:
			replace(n, "// reworded")
		case *ast.BasicLit:
			if n.Kind == token.STRING {
				replace(n, `"other"`)
			} else {
				replace(n, "(§ + 1)")
				replace(n, "(§ + 0)")
			}
		case *ast.IfStmt:
			replace(n.Cond, "!(§)")
			replace(n, "")
		case *ast.ExprStmt, *ast.IncDecStmt:
			replace(n, "")
			replace(n, "§ //nolint")
		case *ast.ReturnStmt:
			replace(n, "println()\n§")
		}
		return true
	})
	return edits
}

// suggesting returns a rule whose one fix makes changes, for as long as the files
// are as they were. It reports in the first of them that is Go.
func suggesting(changes []edit.Change) *analysis.Analyzer {
	name := fmt.Sprintf("edit%x", cache.Sum([]byte(edit.Unified(changes))).Short()) // findings are cached by it
	home := max(0, slices.IndexFunc(changes, func(c edit.Change) bool { return strings.HasSuffix(c.File, ".go") }))
	return &analysis.Analyzer{Name: name, Doc: name, Run: func(pass *analysis.Pass) (any, error) {
		root := pass.Module.Dir
		for ; root != filepath.Dir(root); root = filepath.Dir(root) {
			if _, err := os.Stat(filepath.Join(root, ".git")); err == nil {
				break
			}
		}
		at := slices.IndexFunc(pass.Files, func(f *ast.File) bool {
			return pass.Fset.File(f.FileStart).Name() == filepath.Join(root, changes[home].File)
		})
		if at < 0 {
			return nil, nil
		}
		var fix analysis.SuggestedFix
		for _, c := range changes {
			path := filepath.Join(root, c.File)
			if now, _ := pass.ReadFile(path); !bytes.Equal(now, c.Before) {
				return nil, nil
			}
			file := pass.Fset.AddFile(path, -1, len(c.Before))
			for _, e := range c.Edits() {
				fix.TextEdits = append(fix.TextEdits, analysis.TextEdit{Pos: file.Pos(e.Start), End: file.Pos(e.End), NewText: []byte(e.New)})
			}
		}
		fix = floor.Tag(fix, floor.Derivation{Kind: floor.Rule, ID: name})
		pass.Report(analysis.Diagnostic{Pos: pass.Files[at].Package, Message: name, SuggestedFixes: []analysis.SuggestedFix{fix}})
		return nil, nil
	}}
}

// Package passtest tests a pass on a module that is kept as a txtar archive.
package passtest

import (
	"bytes"
	"go/format"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"

	"github.com/fixfloor/fixfloor/floor"
)

// Unpack writes the archive's files to a new folder, and returns it.
func Unpack(t *testing.T, archive string) string {
	t.Helper()
	ar, err := txtar.ParseFile(archive)
	check(t, err)
	files, err := txtar.FS(ar)
	check(t, err)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	check(t, os.CopyFS(dir, files))
	return dir
}

// Run checks a's diagnostics on the module in dir against its "want" comments.
// Then it applies each diagnostic's first fix. The result must be as the
// .golden files say, to the byte, which is stricter than analysistest; must
// stay as gofmt likes it, if it was; and must compile.
//
// It returns the derivations of those fixes, by the diagnostic's message.
func Run(t *testing.T, dir string, a *analysis.Analyzer) map[string]floor.Derivation {
	t.Helper()
	edits := make(map[string][]udiff.Edit)
	derivations := make(map[string]floor.Derivation)
	for _, result := range analysistest.Run(t, dir, a, "./...") {
		for _, d := range result.Action.Diagnostics {
			if len(d.SuggestedFixes) == 0 {
				continue
			}
			derivation, _, _ := floor.ParseTag(d.SuggestedFixes[0].Message)
			if derivation.ID != a.Name || derivation.Kind.Confidence() > floor.TermsOf(a).Kind.Confidence() {
				t.Errorf("%s: tag %v does not fit the analyzer's terms", d.Message, derivation)
			}
			derivations[d.Message] = derivation
			for _, e := range d.SuggestedFixes[0].TextEdits {
				file := result.Action.Package.Fset.File(e.Pos)
				edits[file.Name()] = append(edits[file.Name()], udiff.Edit{Start: file.Offset(e.Pos), End: file.Offset(e.End), New: string(e.NewText)})
			}
		}
	}

	for name, list := range edits {
		src, _ := os.ReadFile(name) // a fix may create the file
		wasClean := gofmtClean(src)
		udiff.SortEdits(list)
		src, err := udiff.ApplyBytes(src, slices.Compact(list)) // a test variant repeats them
		check(t, err)
		want, err := os.ReadFile(name + ".golden")
		check(t, err)
		if diff := cmp.Diff(string(want), string(src)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if strings.HasSuffix(name, ".go") && wasClean && !gofmtClean(src) {
			t.Errorf("%s is no longer formatted", name)
		}
		check(t, os.WriteFile(name, src, 0o666))
	}

	pkgs, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.LoadTypes, Tests: true}, "./...")
	check(t, err)
	for _, p := range pkgs {
		for _, err := range p.Errors {
			t.Errorf("after the fixes: %v", err)
		}
	}
	return derivations
}

func gofmtClean(src []byte) bool {
	formatted, err := format.Source(src)
	return err == nil && bytes.Equal(formatted, src)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package analyzers_test

import (
	"cmp"
	"os"
	"slices"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"

	"github.com/fixfloor/fixfloor/analyzers/internal/adopt"
	"github.com/fixfloor/fixfloor/analyzers/internal/honnef"
	"github.com/fixfloor/fixfloor/analyzers/internal/linters"
	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"github.com/fixfloor/fixfloor/analyzers/internal/xtools"
	"github.com/fixfloor/fixfloor/floor"
)

var (
	adopted        = adopt.All(slices.Concat(xtools.Entries(), honnef.Entries()))
	adoptedLinters = adopt.All(linters.Entries())
)

// goEnv keeps the go command away from the user's workspace and flags.
var goEnv = append(os.Environ(), "GOWORK=off", "GOFLAGS=", "GOTOOLCHAIN=local", "GOPROXY=off", "CGO_ENABLED=0")

// An offer is one fix, with its tag.
type offer struct {
	floor.Derivation
	analysis.Diagnostic
	edits []analysis.TextEdit
	pkg   *packages.Package
}

// unpack writes the files to a new folder.
func unpack(t *testing.T, files []txtar.File) string {
	t.Helper()
	dir := t.TempDir()
	tree, err := txtar.FS(&txtar.Archive{Files: files})
	if err == nil {
		err = os.CopyFS(dir, tree)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func readArchive(t *testing.T, name string) *txtar.Archive {
	t.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

// offers returns every fix of the analyzers for the module in dir. A bug in a
// precondition fails the test, whatever verdict the caller expects.
func offers(t testing.TB, dir string, analyzers []*analysis.Analyzer) (all []offer) {
	t.Helper()
	pkgs, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax | packages.NeedModule, Dir: dir, Env: goEnv}, "./...")
	if err != nil || packages.PrintErrors(pkgs) > 0 {
		t.Fatalf("the module does not load: %v", err)
	}
	graph, err := checker.Analyze(analyzers, pkgs, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, action := range graph.Roots {
		if action.Err != nil {
			t.Fatalf("%s: %v", action, action.Err)
		}
		for _, d := range action.Diagnostics {
			for _, fix := range d.SuggestedFixes {
				derivation, _, ok := floor.ParseTag(fix.Message)
				if !ok || derivation.ID != action.Analyzer.Name || (derivation.Kind == floor.Rule) != (derivation.Reason == "") {
					t.Errorf("%s: bad tag on %q", action, fix.Message)
				}
				if derivation.Failed == string(site.Internal) {
					t.Errorf("%s: %s: %s", action.Package.Fset.Position(d.Pos), derivation.ID, derivation.Reason)
				}
				all = append(all, offer{derivation, d, fix.TextEdits, action.Package})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b offer) int { return cmp.Compare(a.Pos, b.Pos) })
	return all
}

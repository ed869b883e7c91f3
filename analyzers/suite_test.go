package analyzers_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/modernize"
	"golang.org/x/tools/go/packages"

	"github.com/fixfloor/fixfloor/analyzers"
	"github.com/fixfloor/fixfloor/floor"
)

func TestSuiteIsValid(t *testing.T) {
	if err := analysis.Validate(analyzers.Suite); err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, a := range analyzers.Suite {
		if seen[a.Name] {
			t.Errorf("%s is in the suite twice", a.Name)
		}
		seen[a.Name] = true
		if floor.TermsOf(a).Precondition == "" {
			t.Errorf("%s states no terms", a.Name)
		}
	}
}

// An analyzer with facts runs on every dependency, with all that it requires,
// so a new one can double the time of a first run.
func TestFactsAreFew(t *testing.T) {
	known := []string{"buildvary", "inline", "newexpr", "printf"}
	var visit func(a *analysis.Analyzer)
	visit = func(a *analysis.Analyzer) {
		if len(a.FactTypes) > 0 && !slices.Contains(known, a.Name) || a.Name == "buildir" || a.Name == "buildssa" {
			t.Errorf("the adopted analyzers need %s", a.Name)
		}
		for _, req := range a.Requires {
			visit(req)
		}
	}
	for _, a := range adopted {
		visit(a)
	}
}

// TestEveryFixerHasAnEntry fails when an upgrade of x/tools or staticcheck
// brings an analyzer that offers fixes, until someone has read it and stated
// its terms.
func TestEveryFixerHasAnEntry(t *testing.T) {
	t.Parallel()
	const tools, honnef = "golang.org/x/tools/go/analysis/", "honnef.co/go/tools/"
	lists, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps, Env: goEnv},
		tools+"suite/fix", tools+"suite/vet", honnef+"simple", honnef+"staticcheck", honnef+"stylecheck", honnef+"quickfix")
	if err != nil || packages.PrintErrors(lists) > 0 {
		t.Fatalf("the lists of analyzers do not load: %v", err)
	}

	want := []string{"fieldalignment"} // in no list
	for _, a := range modernize.Suite {
		want = append(want, a.Name)
	}
	for _, list := range lists {
		for _, pkg := range list.Imports {
			isAnalyzer := strings.HasPrefix(pkg.PkgPath, tools+"passes/") || path.Dir(pkg.PkgPath) == list.PkgPath
			if isAnalyzer && pkg.Name != "modernize" && offersFixes(t, pkg) {
				want = append(want, pkg.Name)
			}
		}
	}

	var got []string
	for _, a := range adopted {
		got = append(got, strings.ToLower(strings.Replace(a.Name, "composites", "composite", 1)))
	}
	for _, name := range want {
		if !slices.Contains(got, name) {
			t.Errorf("%s offers fixes and has no entry", name)
		}
	}
	for _, name := range got {
		if !slices.Contains(want, name) {
			t.Errorf("%s has an entry and offers no fix", name)
		}
	}
}

// offersFixes reports whether pkg builds fixes, itself or through the helpers
// that are known to.
func offersFixes(t *testing.T, pkg *packages.Package) bool {
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for n := range ast.Preorder(file) {
			if id, ok := n.(*ast.Ident); ok &&
				slices.Contains([]string{"SuggestedFix", "SuggestedFixes", "Fixes", "RedundantTypeInDeclarationChecker", "intconv"}, id.Name) {
				return true
			}
		}
	}
	return false
}

// Package linters adopts the linters that teams fix with under golangci-lint.
//
// Each runs from its own module, with the settings and the exclusions of the
// repository's config for golangci-lint. None is made until it has to run, so a run
// without them pays nothing.
package linters

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	testifylint "github.com/Antonboom/testifylint/analyzer"
	"github.com/butuzov/mirror"
	perfsprint "github.com/catenacyber/perfsprint/analyzer"
	"github.com/ckaznocha/intrange"
	"github.com/fixfloor/fixfloor/analyzers/internal/adopt"
	"github.com/fixfloor/fixfloor/analyzers/internal/project"
	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"github.com/fixfloor/fixfloor/analyzers/internal/xtools"
	"github.com/fixfloor/fixfloor/floor/lintconfig"
	"github.com/karamaru-alpha/copyloopvar"
	"github.com/ldez/exptostd"
	"github.com/ldez/usetesting"
	usestdlibvars "github.com/sashamelentyev/usestdlibvars/pkg/analyzer"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
)

// Entries returns the terms of each adopted linter.
func Entries() []adopt.Entry {
	entries := []adopt.Entry{
		adopt.Rule(linter("copyloopvar", "remove copies of loop variables", "karamaru-alpha/copyloopvar", since("go1.22", withFlags(copyloopvar.NewAnalyzer))), xtools.ForVar,
			"the file is Go 1.22 or later, the copy has the variable's name, and no later := assigns to it."),
		adopt.Pattern(linter("errorlint", "wrap errors, and compare them with errors.Is and errors.As", "polyfloyd/go-errorlint", runErrorlint),
			"%w, errors.Is and errors.As are meant to change which errors match"),
		adopt.Rule(linter("exptostd", "use the standard library in place of golang.org/x/exp", "ldez/exptostd", withFlags(exptostd.NewAnalyzer)), expToStd,
			"the file uses only functions that have always done the same in both packages."),
		adopt.Rule(linter("gocritic", "make the rewrites of go-critic", "go-critic/go-critic", runGocritic), gocritic,
			"the rewrite is one known to keep behaviour, with operands of exactly its types. A guess at a bug, such as offBy1, is never applied."),
		adopt.Rule(linter("intrange", "range over an integer", "ckaznocha/intrange", since("go1.22", withFlags(func() *analysis.Analyzer { return intrange.Analyzer }))), intRange,
			"the bound has no effect and cannot change in the loop, and the index keeps its type."),
		adopt.Rule(linter("mirror", "call the function for strings or for bytes, and spare a conversion", "butuzov/mirror", withFlags(mirror.NewAnalyzer, "with-tests=true")), swaps(mirrors),
			"the operands are plain strings or bytes, and a writer is a strings.Builder, a bytes.Buffer or an os.File itself."),
		adopt.Rule(linter("misspell", "correct commonly misspelt words", "golangci/misspell", runMisspell), spelling,
			"the word is in the prose of a comment, and is no name in the file. A string is never changed unasked."),
		adopt.Rule(linter("nakedret", "name the results in a long function's return", "alexkohler/nakedret", runNakedret), nakedReturn,
			"the results are returned in their order, and no name hides one."),
		adopt.Rule(linter("perfsprint", "use a faster function than those of fmt", "catenacyber/perfsprint", withFlags(perfsprint.New, "fiximports=false")), perfSprint,
			"the operand has exactly a basic type, and the format has no other verb; or a string that a loop builds is a local that the loop does not read. A call of Error, which panics on nil, is never applied."),
		adopt.Rule(linter("testifylint", "use the assertion of testify that says what is meant", "Antonboom/testifylint", withFlags(testifylint.New)), assertion,
			"the new assertion passes for just the values that the old one did. Nil and NoError differ on an error that holds a nil pointer."),
		adopt.Rule(linter("usestdlibvars", "use the standard library's name for a value", "sashamelentyev/usestdlibvars", withFlags(usestdlibvars.New)), standardConstant,
			"the name is a constant with the literal's value and type."),
		adopt.Pattern(linter("usetesting", "use the helpers of package testing", "ldez/usetesting", withFlags(usetesting.NewAnalyzer, "ossetenv=true")),
			"what package testing provides ends with the test"),
	}
	for i := range entries {
		entries[i] = entries[i].Linter()
	}
	return entries
}

// A runner runs a linter with its settings, which are a JSON object.
type runner func(pass *analysis.Pass, settings json.RawMessage) error

// linter returns the analyzer that runs a linter from a project on GitHub.
func linter(name, doc, home string, run runner) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name: name, Doc: doc, URL: "https://github.com/" + home,
		Requires: []*analysis.Analyzer{inspect.Analyzer, findConfig},
		Run: func(pass *analysis.Pass) (any, error) {
			config, inner := pass.ResultOf[findConfig].(*lintconfig.Config), *pass
			lines := make(map[string][]string)
			inner.Report = func(d analysis.Diagnostic) {
				at := pass.Fset.PositionFor(d.Pos, false)
				if lines[at.Filename] == nil {
					src, _ := pass.ReadFile(at.Filename) // without it, no exclusion by source holds
					lines[at.Filename] = strings.Split(string(src), "\n")
				}
				if !config.Excludes(name, at.Filename, d.Message, lines[at.Filename][min(max(at.Line, 1), len(lines[at.Filename]))-1]) {
					d.Category = "" // the linter's own word, which a driver would misread
					pass.Report(withImports(pass, d))
				}
			}
			return nil, run(&inner, config.Settings(name))
		},
	}
}

// since keeps a linter from reporting in files that are written in an older Go.
func since(goVersion string, run runner) runner {
	return func(pass *analysis.Pass, settings json.RawMessage) error {
		inner := *pass
		inner.Report = func(d analysis.Diagnostic) {
			if !site.IsOlder(pass, fileAt(pass, d.Pos), goVersion) {
				pass.Report(d)
			}
		}
		return run(&inner, settings)
	}
}

// fileAt returns the file that holds pos, or else the first.
func fileAt(pass *analysis.Pass, pos token.Pos) *ast.File {
	return pass.Files[max(slices.IndexFunc(pass.Files, func(f *ast.File) bool { return f.FileStart <= pos && pos <= f.FileEnd }), 0)]
}

var findConfig = &analysis.Analyzer{
	Name:       "golangciconfig",
	Doc:        "find the config for golangci-lint",
	ResultType: reflect.TypeFor[*lintconfig.Config](),
	Run: func(pass *analysis.Pass) (any, error) {
		if len(pass.Files) == 0 {
			return (*lintconfig.Config)(nil), nil
		}
		dir := filepath.Dir(project.SourceName(pass, pass.Files[0]))
		return lintconfig.Find(dir, project.Root(dir), func(path string) ([]byte, error) { return project.Read(pass, path) })
	},
}

var qualified = regexp.MustCompile(`(?:^|[^\w."])([a-z]\w*)\.([A-Z]\w*)`)

// withImports adds to d's fixes the standard imports that they leave to goimports. It
// drops a fix that takes another package of the same name for the standard one.
func withImports(pass *analysis.Pass, d analysis.Diagnostic) analysis.Diagnostic {
	file, fixes := fileAt(pass, d.Pos), d.SuggestedFixes
	d.SuggestedFixes = nil
	for _, fix := range fixes {
		missing, mistaken := make(map[string]bool), false
		for _, e := range fix.TextEdits {
			if bytes.HasPrefix(e.NewText, []byte("//")) {
				continue
			}
			for _, m := range qualified.FindAllStringSubmatch(string(e.NewText), -1) {
				path := site.StandardImports[m[1]]
				_, obj := pass.TypesInfo.Scopes[file].Innermost(e.Pos).LookupParent(m[1], e.Pos)
				if other, ok := obj.(*types.PkgName); ok && path != "" && other.Imported().Path() != path {
					mistaken = mistaken || other.Imported().Scope().Lookup(m[2]) == nil
				} else if obj == nil && path != "" {
					missing[m[1]] = true
				}
			}
		}
		for _, name := range slices.Sorted(maps.Keys(missing)) {
			fix.TextEdits = slices.Concat([]analysis.TextEdit{site.AddImport(file, name, site.StandardImports[name])}, fix.TextEdits)
		}
		if !mistaken {
			d.SuggestedFixes = append(d.SuggestedFixes, fix)
		}
	}
	return d
}

package xtools

import (
	"go/ast"
	"slices"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/analyzers/internal/adopt"
	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"github.com/fixfloor/fixfloor/floor"
	"golang.org/x/tools/go/analysis"
)

// Deprecated puts their exact replacements for the deprecated names of the standard
// library that have no //go:fix directive, and so are beyond inline.
var Deprecated = &analysis.Analyzer{
	Name:     "deprecated",
	Doc:      "replace deprecated names of the standard library, such as ioutil.Discard" + deprecatedTerms.String(),
	Requires: site.Requires,
	Run: func(pass *analysis.Pass) (any, error) {
		checker := site.NewChecker(pass)
		for _, r := range replacements() {
			files := slices.DeleteFunc(slices.Clone(pass.Files), func(f *ast.File) bool { return site.IsOlder(pass, f, r.since) })
			adopt.Rewrite(checker, r.Template, files, analysis.Diagnostic{Message: r.message}, deprecatedTerms)
		}
		return nil, nil
	},
}

var deprecatedTerms = floor.Terms{Kind: floor.Rule, Precondition: "the replacement's package can be named here, and the module's Go has it."}

type replacement struct {
	*site.Template
	since, message string
}

var replacements = sync.OnceValue(func() (all []replacement) {
	for _, r := range [][4]string{
		{"go1.16", "()", "ioutil.Discard", "io.Discard"},
		{"go1.7", "()", "os.SEEK_SET", "io.SeekStart"},
		{"go1.7", "()", "os.SEEK_CUR", "io.SeekCurrent"},
		{"go1.7", "()", "os.SEEK_END", "io.SeekEnd"},
		{"go1", "()", "image.ZP", "image.Point{}"},
		{"go1", "()", "image.ZR", "image.Rectangle{}"},
		{"go1.18", "(recv *types.Var, params, results *types.Tuple, variadic bool)",
			"types.NewSignature(recv, params, results, variadic)", "types.NewSignatureType(recv, nil, nil, params, results, variadic)"},
	} {
		old, _, _ := strings.Cut(r[2], "(")
		fresh, _, _ := strings.Cut(r[3], "(")
		all = append(all, replacement{site.Swap(r[1], r[2], r[3]), r[0], old + " is deprecated; use " + fresh})
	}
	return all
})

package suppress

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
)

func TestFind(t *testing.T) {
	var (
		minmax = &analysis.Analyzer{Name: "minmax", URL: "https://pkg.go.dev/golang.org/x/tools/go/analysis/passes/modernize#minmax"}
		s1002  = &analysis.Analyzer{Name: "S1002"}
	)
	for _, test := range []struct {
		rule *analysis.Analyzer
		code string // the finding is at X
		want bool
	}{
		{minmax, "var _ = X //nolint", true},
		{minmax, "var _ = X // nolint", true},
		{minmax, "var _ = X //nolint:errcheck, modernize // why", true},
		{minmax, "var _ = X //nolint:all", true},
		{minmax, "var _ = X //nolint:errcheck", false},
		{minmax, "var _ = X // see nolint", false},
		{minmax, "var _ = 1 //nolint\nvar _ = X", false},
		{minmax, "// f does.\n//\n//nolint:minmax\nfunc f() {\n\n\t_ = X\n}", true},
		{minmax, "//nolint\nfunc f() {}\n\nvar _ = X", false},
		{minmax, "func f() {\n\t//nolint\n\tif a {\n\t\t_ = X\n\t}\n}", true},
		{minmax, "func f() {\n\t//nolint\n\tg()\n\t_ = X\n}", false},
		{minmax, "//line x.y:90\nvar _ = X //fixfloor:ignore", true},
		{minmax, "var _ = X //fixfloor:ignore because it is clearer", true},
		{minmax, "var _ = X //fixfloor:ignore minmax it is clearer", true},
		{minmax, "var _ = X //fixfloor:ignore S1002", false},
		{s1002, "//lint:ignore S1000,S1002 why\nvar _ = X", true},
		{s1002, "//lint:ignore S1* why\nvar _ = X", true},
		{s1002, "//lint:ignore SA* why\nvar _ = X", false},
		{s1002, "var _ = X\n\n//lint:file-ignore S1002 why", true},
		{s1002, "var _ = X //nolint:staticcheck", true},
		{s1002, "//nolint\npackage p\n\nvar _ = X", true},
	} {
		src, fset := test.code, token.NewFileSet()
		if !strings.Contains(src, "package") {
			src = "package p\n\n" + src
		}
		file, err := parser.ParseFile(fset, "p.go", src, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		got := New(fset, []*ast.File{file}, []*analysis.Analyzer{minmax, s1002}).Find(test.rule, file.FileStart+token.Pos(strings.Index(src, "X")))
		if (got != "") != test.want {
			t.Errorf("%s in %q: found %q, want %v", test.rule.Name, test.code, got, test.want)
		}
	}
}

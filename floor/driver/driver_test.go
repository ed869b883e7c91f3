package driver_test

import (
	"go/ast"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/driver"
	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
)

// octal is a team's own rule: it writes 0644 as 0o644.
var octal = &analysis.Analyzer{
	Name: "octal",
	Doc:  "spell octal literals with 0o" + floor.Terms{Kind: floor.Rule, Precondition: "none is needed."}.String(),
	Run: func(pass *analysis.Pass) (any, error) {
		for _, file := range pass.Files {
			for n := range ast.Preorder(file) {
				if lit, ok := n.(*ast.BasicLit); ok && len(lit.Value) > 1 && lit.Value[0] == '0' && strings.Trim(lit.Value, "01234567") == "" {
					fix := analysis.SuggestedFix{
						Message:   "Add o",
						TextEdits: []analysis.TextEdit{{Pos: lit.Pos() + 1, NewText: []byte("o")}},
					}
					pass.Report(analysis.Diagnostic{
						Pos: lit.Pos(), Message: "old-style octal",
						SuggestedFixes: []analysis.SuggestedFix{floor.Tag(fix, floor.Derivation{Kind: floor.Rule, ID: "octal"})},
					})
				}
			}
		}
		return nil, nil
	},
}

func TestMain(m *testing.M) {
	if os.Getenv("AS_DRIVER") != "" {
		driver.Main(octal)
	}
	m.Run()
}

func TestOwnAnalyzer(t *testing.T) {
	dir := testmod.Write(t, "-- m.go --\npackage m\n\nconst Mode = 0644\n")
	cmd := exec.Command(os.Args[0], "fix", "-C", dir)
	cmd.Env = append(os.Environ(), "AS_DRIVER=1", "FIXFLOOR_CACHE="+t.TempDir())
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "rule(octal)") {
		t.Fatalf("%v\n%s", err, out)
	}
	if got, _ := os.ReadFile(filepath.Join(dir, "m.go")); string(got) != "package m\n\nconst Mode = 0o644\n" {
		t.Errorf("got %q", got)
	}
}

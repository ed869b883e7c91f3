package hosted

import (
	"go/ast"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/txtar"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// rewrite replaces the literal or the call that is before each comment /*=NEW*/
// with NEW. Those of a package that are written /*+NEW*/ make one fix.
var rewrite = &analysis.Analyzer{Name: "rewrite", Doc: "rewrite as comments say", Run: func(pass *analysis.Pass) (any, error) {
	report := func(edits ...analysis.TextEdit) {
		fix := floor.Tag(analysis.SuggestedFix{Message: "rewrite", TextEdits: edits}, floor.Derivation{Kind: floor.Rule, ID: "rewrite"})
		pass.Report(analysis.Diagnostic{Pos: edits[0].Pos, Message: string(edits[0].NewText), SuggestedFixes: []analysis.SuggestedFix{fix}})
	}
	var joint []analysis.TextEdit
	for _, file := range pass.Files {
		starts := make(map[token.Pos]token.Pos) // by their ends
		for n := range ast.Preorder(file) {
			switch n.(type) {
			case *ast.BasicLit, *ast.CallExpr:
				starts[n.End()] = n.Pos()
			}
		}
		for _, group := range file.Comments {
			text := group.List[0].Text
			start, ok := starts[group.Pos()-1]
			if !ok || !strings.HasPrefix(text, "/*") {
				continue
			}
			e := analysis.TextEdit{Pos: start, End: group.Pos() - 1, NewText: []byte(text[3 : len(text)-2])}
			if old, _ := pass.ReadFile(pass.Fset.File(start).Name()); string(old[start-file.FileStart:e.End-file.FileStart]) == string(e.NewText) {
				continue
			} else if text[2] == '+' {
				joint = append(joint, e)
			} else {
				report(e)
			}
		}
	}
	if len(joint) > 0 {
		report(joint...)
	}
	return nil, nil
}}

func index(t *testing.T, archive string, granularity Granularity) (*pipeline.Session, *Index) {
	t.Helper()
	t.Setenv("FIXFLOOR_CACHE", "off")
	files, err := txtar.FS(txtar.Parse([]byte("-- go.mod --\nmodule m\ngo 1.25\n" + archive)))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	cfg, err := pipeline.Settings{Dir: dir}.Config([]*analysis.Analyzer{rewrite})
	if err != nil {
		t.Fatal(err)
	}
	s, err := Open(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	x, err := NewIndex(t.Context(), s, nil, granularity)
	if err != nil {
		t.Fatal(err)
	}
	return s, x
}

const severalFiles = `
-- a.go --
package m

func a() int { return 1 /*+11*/ }
-- b.go --
package m

func b() int { return 2 /*+12*/ }
`

func TestEditSets(t *testing.T) {
	for _, test := range []struct {
		name, archive string
		granularity   Granularity
		want          []string // each edit set's fixes, and the reasons for those withheld
	}{
		{name: "an import goes with its last uses", want: []string{"11 12", "13"}, archive: `
-- internal/dep/dep.go --
package dep

func N() int { return 0 }
-- m.go --
package m

import "m/internal/dep"

func a(n int) int { return n + dep.N() /*=11*/ }

func c() int { return 3 /*=13*/ }

func b(n int) int { return n + dep.N() /*=12*/ }
`},
		{name: "the rounds of one function", want: []string{"11 12", "13"}, archive: `
-- m.go --
package m

func a() (int, int) {
	x := 1 /*=11*/
	return x, 2 /*=12*/
}

func b() int { return 3 /*=13*/ }
`},
		{name: "several files, by unit", archive: severalFiles, granularity: OneUnit, want: []string{"11"}},
		{name: "several files, by file", archive: severalFiles, want: []string{"11: it edits several files"}},
		{name: "values that only compile together", want: []string{"2: " + needsOthers, "3"}, archive: `
-- internal/a/a.go --
package a

const A = 1 /*=2*/

const B = 2 /*=3*/

var _ = map[int]bool{A: true, B: true}
`},
		{name: "a fix that follows a value", want: []string{"2", "func() int { n := 11; return n }() func() int { n := 12; return n }(): it follows a change to a value or a type"}, archive: `
-- m.go --
package m

const a = 1 /*=2*/

func f() (int, int) {
	x := 1 /*=func() int { n := 11; return n }()*/
	return x, 2 /*=func() int { n := 12; return n }()*/
}
`},
	} {
		t.Run(test.name, func(t *testing.T) {
			s, x := index(t, test.archive, test.granularity)
			var findings []Finding
			for _, unit := range x.Units {
				findings = append(findings, unit.Findings...)
			}
			type key struct {
				set *EditSet
				why string
			}
			groups := make(map[key][]string)
			for _, f := range findings {
				_, why, _ := strings.Cut(f.Verdict, ", as")
				if f.EditSet == nil && why == "" {
					why = " " + f.Verdict
				}
				groups[key{f.EditSet, why}] = append(groups[key{f.EditSet, why}], f.Message)
			}
			var got []string
			for k, messages := range groups {
				got = append(got, strings.TrimSuffix(strings.Join(messages, " ")+":"+k.why, ":"))
			}
			slices.Sort(got)
			if !cmp.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}

			for mask := range 1 << len(findings) {
				var subset []Finding
				for i, f := range findings {
					if mask&(1<<i) != 0 {
						subset = append(subset, f)
					}
				}
				changes, err := edit.Changes(s.Workspace.ReadFile, Unattended(subset))
				if err == nil {
					err = s.Verifier.Verify(s.Workspace, changes, true)
				}
				if err != nil {
					t.Errorf("subset %b: %v", mask, err)
				}
			}
		})
	}
}

func TestLookup(t *testing.T) {
	s, x := index(t, severalFiles+"-- a_test.go --\npackage m\n", OneUnit)
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(x.Root, link); err != nil {
		link = x.Root
	}
	a, b := filepath.Join(link, "a.go"), filepath.Join(link, "b.go")
	dataA, dataB := s.Workspace.File("a.go").Data, s.Workspace.File("b.go").Data

	unit, err := x.Lookup("m", map[string][]byte{a: dataA, b: dataB})
	if err != nil || len(unit.Findings) != 1 || unit.Findings[0].File != a || unit.Findings[0].EditSet.Edits[1].File != b {
		t.Errorf("the same view gives %+v, %v", unit, err)
	}
	for want, view := range map[string]map[string][]byte{
		"the index was made for a build with b.go":    {a: dataA},
		"the index was made for a build without c.go": {a: dataA, b: dataB, filepath.Join(link, "c.go"): nil},
		"the index has another text of b.go":          {a: dataA, b: dataA},
	} {
		if _, err := x.Lookup("m", view); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

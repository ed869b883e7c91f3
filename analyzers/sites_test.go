package analyzers_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/txtar"

	"github.com/fixfloor/fixfloor/floor"
)

var expectation = regexp.MustCompile(`//= (\w+) (\w+)`)

// TestSites checks the tag of each fix in testdata/sites, whose archives make up
// one module. A comment "//= NAME VERDICT" says that analyzer NAME offers a fix
// on that line, and gives its kind, or else the predicate that demotes it. At the
// start of a line, it speaks of the next.
func TestSites(t *testing.T) { testSites(t, "sites", adopted) }

func TestLinterSites(t *testing.T) { testSites(t, "linters", adoptedLinters) }

func testSites(t *testing.T, folder string, adopted []*analysis.Analyzer) {
	t.Parallel()
	names, err := filepath.Glob("testdata/" + folder + "/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	var files []txtar.File
	for _, name := range names {
		files = append(files, readArchive(t, name).Files...)
	}
	dir := unpack(t, files)

	got := map[string]floor.Derivation{} // by place and analyzer
	for _, o := range offers(t, dir, adopted) {
		pos := o.pkg.Fset.Position(o.Pos)
		key := fmt.Sprintf("%s:%d %s", filepath.Base(pos.Filename), pos.Line, o.ID)
		if _, seen := got[key]; !seen {
			got[key] = o.Derivation
		}
	}

	earned := map[string]bool{}
	for _, file := range files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			if strings.HasPrefix(line, "//=") {
				i++
			}
			for _, m := range expectation.FindAllStringSubmatch(line, -1) {
				key := fmt.Sprintf("%s:%d %s", filepath.Base(file.Name), i+1, m[1])
				d, ok := got[key]
				verdict := d.Failed
				if verdict == "" {
					verdict = string(d.Kind)
				}
				if !ok {
					t.Errorf("%s offers no fix\n%s", key, line)
				} else if verdict != m[2] {
					t.Errorf("%s is %s (%s), want %s\n%s", key, verdict, d.Reason, m[2], line)
				}
				earned[m[1]] = earned[m[1]] || d.Kind == floor.Rule
			}
		}
	}
	for _, a := range adopted {
		if floor.TermsOf(a).Kind == floor.Rule && !earned[a.Name] {
			t.Errorf("no site shows %s earning rule", a.Name)
		}
	}
}

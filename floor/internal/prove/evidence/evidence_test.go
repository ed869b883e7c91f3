package evidence

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/purity"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/prove/lab"
	"github.com/fixfloor/fixfloor/floor/internal/prove/testrun"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T) *Collector {
	archive, err := txtar.ParseFile("testdata/module.txtar")
	must(t, err)
	files, err := txtar.FS(archive)
	must(t, err)
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.CopyFS(root, files))
	ws, err := workspace.Load(t.Context(), workspace.Config{Dir: root})
	must(t, err)
	j := &Collector{Snapshot: snapshot.Of(ws), Runner: &testrun.Runner{Root: root}, Lab: &lab.Lab{Root: root}}
	t.Cleanup(j.Lab.Close)
	j.code = newCode(j.Snapshot)
	t.Cleanup(j.Runner.Close)
	return j
}

func TestWrites(t *testing.T) {
	j := load(t)
	c := j.code.checker.Check(j.Snapshot.Workspace().UnitOf("purity/purity.go"))
	if len(c.Errors) > 0 {
		t.Fatal(c.Errors)
	}
	for d := range decl.In(c, 0) {
		name := decl.Short(d.Name)
		if how := purity.Writes(j.code.Code(c, d.Node, nil)); (how != "") != strings.HasPrefix(name, "writes") {
			t.Errorf("%s: got %q", name, how)
		}
	}
}

func TestCanFail(t *testing.T) {
	j, seen := load(t), 0
	for _, n := range j.Snapshot.Graph().Nodes() {
		if n.Entry && strings.HasPrefix(n.File, "fails/") {
			if seen++; j.code.canFail(n) == strings.HasSuffix(n.Name, "annotFail") {
				t.Errorf("%s: got %t", n.Name, j.code.canFail(n))
			}
		}
	}
	if seen != 10 {
		t.Errorf("saw %d tests", seen)
	}
}

func TestWeigh(t *testing.T) {
	j := load(t)
	for _, c := range []struct {
		old, new string
		need     Need
		enough   bool
		why      string
	}{
		{"// Sign", "// The sign", PassingTests, true, "same program"},
		{"return -1", "return -2", PassingTests, false, "no test fails with a fault in the changed lines, such as `-1` for `-2` at m.go:6"},
		{"n < 0 {\n\t\treturn -1", "n <= -1 {\n\t\treturn -1", PassingTests, true, "only changes what is returned, and passes m.TestSign; TestSign catches"},
		{"return -1", "return -2", CoveringTest, false, "no test that can fail executes m.go:6"},
		{"return 1", "return 2", PassingTests, false, "m.TestSign fails"},
		{"return 7", "return 8", PassingTests, false, "no test reaches it"},
		{"return 9", "return 8", PassingTests, false, "m.TestSmoke reaches it, but cannot fail"},
		{"*total += n", "*total = n + *total", PassingTests, true, "changed lines are executed"},
		// Only a test that cannot fail goes this way.
		{"*total = 0", "*total = 1", PassingTests, false, "Add writes to *total, and no test that can fail executes m.go:17"},
		{"\t\t*total = 0\n", "", PassingTests, false, "executes m.go:17"},
		{"= 50", "= 60", PassingTests, false, "Add writes to *total, and no test that can fail executes m.go:22"},
	} {
		before := j.Snapshot.Workspace().File("m.go").Data
		after := []byte(strings.Replace(string(before), c.old, c.new, 1))
		f := Fix{
			Files: []edit.Change{{File: "m.go", Before: before, After: after}},
			Decls: decl.Diff(j.Snapshot.Workspace(), j.Snapshot.Workspace().With(map[string][]byte{"m.go": after}), []string{"m.go"}, new(workspace.Checker)),
		}
		v, err := j.Weigh(t.Context(), f, c.need)
		must(t, err)
		if v.Enough != c.enough || !strings.Contains(v.Why, c.why) {
			t.Errorf("%q to %q: got %+v, want %q", c.old, c.new, v, c.why)
		}
	}
}

package loopvar

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// The loops to name are those that end their line with "// tells".
func TestFind(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(dir+"/go.mod", []byte("module m\n\ngo 1.21\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	ws, err := workspace.Load(t.Context(), workspace.Config{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	want, got := make(map[string]bool), make(map[string]bool)
	for _, f := range ws.Packages()[0].Files {
		for i, line := range strings.Split(string(f.Data), "\n") {
			if strings.HasSuffix(line, "// tells") {
				want[display.Place(f.Name, i+1)] = true
			}
		}
	}
	for _, u := range ws.AllUnits(ws.Packages()[0]) {
		c := u.Check()
		for _, loop := range Find(c.Files, c.Info) {
			file, _ := c.Locate(loop.Pos)
			got[display.Place(file, c.Fset.Position(loop.Pos).Line)] = true
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

package scratch_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
	"github.com/fixfloor/fixfloor/floor/scratch"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needShell(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
}

func TestRun(t *testing.T) {
	needShell(t)
	top := testmod.Write(t, `
-- outside/file --
outside
-- repo/go.mod --
module m

replace x => ../outside
-- repo/.gitignore --
*.bin
-- repo/d/input --
-- repo/d/output --
`)
	root := filepath.Join(top, "repo")
	must(t, exec.Command("git", "init", root).Run())
	testmod.WriteFile(t, root, "d/tool.bin", strings.Repeat("x", 5<<20))
	must(t, os.Chtimes(filepath.Join(root, "d/output"), time.Time{}, time.Now().Add(-time.Hour)))
	for link, target := range map[string]string{"file": "../../outside/file", "folder": filepath.Join(top, "outside"), "dangling": filepath.Join(top, "outside/new")} {
		if err := os.Symlink(target, filepath.Join(root, "d", link)); err != nil {
			t.Skip(err)
		}
	}

	got, err := scratch.Run(t.Context(), root, "d", "sh", "-c", `
		test input -nt output && test -f tool.bin && pwd >output
		echo edited >>file; echo new >dangling; echo x >new.bin
		echo x >folder/new; echo x >../../outside/new; true`)
	must(t, err)
	want := []scratch.Output{
		{File: "d/dangling", After: []byte("new\n")},
		{File: "d/file", Before: []byte("outside\n"), After: []byte("outside\nedited\n")},
		{File: "d/output", Before: []byte{}, After: []byte(root + "/d\n")},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	entries, _ := os.ReadDir(filepath.Join(top, "outside"))
	data, _ := os.ReadFile(filepath.Join(top, "outside/file"))
	if len(entries) != 1 || string(data) != "outside\n" {
		t.Errorf("a write left the copy: %v, %q", entries, data)
	}
}

func TestFailure(t *testing.T) {
	needShell(t)
	root := testmod.Write(t, "-- .git/empty --\n") // which git refuses
	for script, want := range map[string]string{"for i in 1 2 3 4; do echo $i; done; false": "2; 3; 4", "exit 3": "exit status 3"} {
		if _, err := scratch.Run(t.Context(), root, ".", "sh", "-c", script); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", script, err, want)
		}
	}
}

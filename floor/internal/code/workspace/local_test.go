package workspace_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// TestLocalDependencies edits a dependency that no checksum pins. Each edit
// breaks or mends the workspace, and a warm load must see what a cold one does.
func TestLocalDependencies(t *testing.T) {
	const (
		user    = "-- m.go --\npackage m\nimport \"shared/dep\"\nvar _ int32 = dep.N\n"
		module  = "-- go.mod --\nmodule example.com/m\ngo 1.25\nrequire shared v0.0.0\n"
		shared  = "-- shared/go.mod --\nmodule shared\ngo 1.25\n"
		replace = "replace shared => ./shared\n"
		good    = "package dep\nvar N int32\n"
	)
	type step struct {
		file, content string // no content deletes it
		loads         bool
	}
	source := func(dir string) []step {
		name := dir + "/dep/dep.go"
		return []step{
			{name, good, true},
			{name, strings.Replace(good, "32", "64", 1), false},
			{name, "//go:build ignore\n\n" + good, false},
			{name, good, true},
			{name, "", false},
			{dir + "/dep/other.go", good, true},
		}
	}
	replaced := append(source("shared"),
		step{"shared/go.mod", "module shared\ngo one\n", false},
		step{"shared/go.mod", "module shared\ngo 1.25\n", true},
		step{"shared/dep/go.mod", "module other\n", false},
		step{"shared/dep/go.mod", "", true},
	)
	for name, test := range map[string]struct {
		archive string
		steps   []step
	}{
		"go.mod":  {module + replace + shared, replaced},
		"go.work": {module + shared + "-- go.work --\ngo 1.25\nuse .\n" + replace, replaced},
		"vendor":  {module + "-- vendor/modules.txt --\n# shared v0.0.0\n## explicit; go 1.25\nshared/dep\n", source("vendor/shared")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, warm := testmod.Write(t, user+test.archive), cache.Open(t.TempDir())
			faults := func(c *cache.Cache) []string {
				ws, err := workspace.Load(t.Context(), workspace.Config{Dir: dir, Cache: c})
				if err != nil {
					return []string{err.Error()}
				}
				return errorsIn(ws)
			}
			faults(warm)
			for i, step := range test.steps {
				testmod.WriteFile(t, dir, step.file, step.content)
				err := os.Chtimes(filepath.Join(dir, step.file), time.Time{}, time.Unix(1e9, 0))
				if step.content == "" {
					err = os.Remove(filepath.Join(dir, step.file))
				}
				if err != nil {
					t.Fatal(err)
				}
				cold := faults(nil)
				if (cold == nil) != step.loads {
					t.Errorf("step %d gives %q", i, cold)
				}
				if diff := cmp.Diff(cold, faults(warm)); diff != "" {
					t.Errorf("step %d (-cold +warm)\n%s", i, diff)
				}
			}
		})
	}
}

package testrun

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/scratch"
)

// A tree is the repository with some changes, in which go test can run. Only
// one is open at a time.
type tree struct {
	runner  *Runner
	flags   []string
	temp    string
	copied  bool
	changes []edit.Change // made in the copy
}

// readAtRunTime reports whether c changes a file that tests may open. An
// overlay is quick, and shares the build cache with the user, but only the
// compiler sees it. Such a change takes a copy.
func readAtRunTime(c edit.Change) bool {
	return !strings.HasSuffix(c.File, ".go") || strings.Contains("/"+c.File, "/testdata/")
}

func (r *Runner) open(ctx context.Context, changes []edit.Change, copied bool) (t *tree, err error) {
	t = &tree{runner: r, flags: []string{"-json", "-vet=off", "-count=1"}, copied: copied}
	if len(r.Tags) > 0 {
		t.flags = append(t.flags, "-tags="+strings.Join(r.Tags, ","))
	}
	if t.temp, err = os.MkdirTemp("", "fixfloor-test-"); err != nil {
		return nil, err
	}
	if copied {
		err = t.changeCopy(ctx, changes)
	} else {
		err = t.writeOverlay(changes)
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

// changeCopy makes changes in the runner's one copy. The build cache goes by
// folder, so a new copy for each tree would compile everything again.
func (t *tree) changeCopy(ctx context.Context, changes []edit.Change) (err error) {
	r := t.runner
	if r.copy == nil {
		if r.copy, err = scratch.New(ctx, r.Root); err != nil {
			return err
		}
	}
	t.changes = changes
	for _, c := range changes {
		if err := r.copy.Write(c.File, c.After); err != nil {
			return err
		}
	}
	return nil
}

func (t *tree) writeOverlay(changes []edit.Change) error {
	replace := make(map[string]string)
	for i, c := range changes {
		path := "" // deletes the file
		if c.After != nil {
			path = filepath.Join(t.temp, strconv.Itoa(i)+".go")
			if err := os.WriteFile(path, c.After, 0o600); err != nil {
				return err
			}
		}
		replace[filepath.Join(t.runner.Root, filepath.FromSlash(c.File))] = path
	}
	data, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return err
	}
	overlay := filepath.Join(t.temp, "overlay.json")
	t.flags = append(t.flags, "-overlay="+overlay)
	return os.WriteFile(overlay, data, 0o600)
}

// close puts the copy back as it was, or else gives it up.
func (t *tree) close() {
	_ = os.RemoveAll(t.temp) // the results stand either way
	if slices.ContainsFunc(t.changes, func(c edit.Change) bool { return t.runner.copy.Write(c.File, c.Before) != nil }) {
		t.runner.Close()
	}
}

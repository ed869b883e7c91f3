package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/fixfloor/fixfloor/floor"
)

// TestHarm runs fix on cases in which other fixers do harm, and on plain ones.
// The folder's README has the format.
func TestHarm(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(filepath.Join(testdata, "harm", "*.txtar"))
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			runHarmCase(t, archive)
		})
	}
}

func runHarmCase(t *testing.T, archive *txtar.Archive) {
	header := make(map[string][]string)
	for line := range strings.Lines(string(archive.Comment)) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		header[key] = append(header[key], value)
	}
	var visible, hidden []txtar.File
	for _, f := range archive.Files {
		if name, ok := strings.CutPrefix(f.Name, "hidden/"); ok {
			hidden = append(hidden, txtar.File{Name: name, Data: f.Data})
		} else {
			visible = append(visible, f)
		}
	}
	dir := t.TempDir()
	unpack(t, dir, visible)

	args := []string{"fixfloor", "fix", "--format", "json"}
	if header["gone"] == nil {
		args = append(args, "--enable", "all", "--wide")
	}
	type decision struct{ Derivation floor.Derivation }
	var report struct{ Decisions []decision }
	if err := json.Unmarshal(mustRun(t, dir, nil, args...), &report); err != nil {
		t.Fatal(err)
	}
	for _, d := range report.Decisions {
		// The fix is held back, so the case would pass for the wrong reason.
		if d.Derivation.Failed == "internal" {
			t.Errorf("%s: %s", d.Derivation, d.Derivation.Reason)
		}
	}
	// A case in which nothing was decided shows no harm avoided, and must say so.
	decided := slices.ContainsFunc(report.Decisions, func(d decision) bool { return slices.Contains(header["analyzer"], d.Derivation.ID) })
	if unoffered := header["unoffered"] != nil; decided == unoffered {
		t.Errorf("a decision on a fix of %s: %v; the case is marked unoffered: %v", header["analyzer"], decided, unoffered)
	}
	if header["reported"] != nil && len(report.Decisions) == 0 {
		t.Error("the finding was not reported")
	}

	changed, all := false, ""
	for _, f := range visible {
		data, err := os.ReadFile(filepath.Join(dir, f.Name))
		if err != nil {
			t.Fatal(err)
		}
		changed, all = changed || !bytes.Equal(data, f.Data), all+string(data)
	}
	for _, text := range header["gone"] {
		if strings.Contains(all, text) {
			t.Errorf("not fixed: %s", text)
		}
	}
	for _, text := range header["keep"] {
		if !strings.Contains(all, text) {
			t.Errorf("lost: %s", text)
		}
	}
	if !changed {
		return
	}
	unpack(t, dir, hidden)
	mustRun(t, dir, nil, "go", "test", "-vet=off", "-timeout=60s", "./...")
	for _, build := range header["build"] {
		isFlag := func(word string) bool { return strings.HasPrefix(word, "-") }
		flags := slices.DeleteFunc(strings.Fields(build), func(word string) bool { return !isFlag(word) })
		mustRun(t, dir, slices.DeleteFunc(strings.Fields(build), isFlag), slices.Concat([]string{"go", "build"}, flags, []string{"./..."})...)
	}
}

func unpack(t *testing.T, dir string, files []txtar.File) {
	t.Helper()
	fsys, err := txtar.FS(&txtar.Archive{Files: files})
	if err == nil {
		err = os.CopyFS(dir, fsys)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func mustRun(t *testing.T, dir string, env []string, args ...string) []byte {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), shared, env)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s%s", env, args, err, out, &stderr)
	}
	return out
}

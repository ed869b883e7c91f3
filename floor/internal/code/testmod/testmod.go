// Package testmod makes modules for tests to work on.
package testmod

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// Write unpacks a txtar archive into a new folder, and returns it. Unless the
// archive has a go.mod or a go.work, it is the module example.com/m.
func Write(t testing.TB, archive string) string {
	t.Helper()
	dir, files := t.TempDir(), map[string][]byte{}
	for _, f := range txtar.Parse([]byte(archive)).Files {
		files[f.Name] = f.Data
	}
	if files["go.mod"] == nil && files["go.work"] == nil {
		files["go.mod"] = []byte("module example.com/m\n\ngo 1.26\n")
	}
	for name, data := range files {
		WriteFile(t, dir, name, string(data))
	}
	return dir
}

// WriteFile writes one file below dir.
func WriteFile(t testing.TB, dir, name, content string) {
	t.Helper()
	name = filepath.Join(dir, filepath.FromSlash(name))
	err := os.MkdirAll(filepath.Dir(name), 0o777)
	if err == nil {
		err = os.WriteFile(name, []byte(content), 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Copy returns a writable copy of a module that this one depends on.
func Copy(t testing.TB, module string) string {
	t.Helper()
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	dir := t.TempDir()
	if err == nil {
		err = os.CopyFS(dir, os.DirFS(string(bytes.TrimSpace(out))))
	}
	if err != nil {
		t.Fatalf("copying %s: %v", module, err)
	}
	return dir
}

// Load loads the workspace in dir, with a cache of its own.
func Load(t testing.TB, dir string) *workspace.Workspace {
	t.Helper()
	ws, err := workspace.Load(t.Context(), workspace.Config{Dir: dir, Cache: cache.Open(t.TempDir()), Annotator: analyze.NewFacts(nil)})
	if err != nil {
		t.Fatal(err)
	}
	return ws
}

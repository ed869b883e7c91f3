package journal

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
)

var (
	before = map[string]string{"a.go": "a", "b/b.go": "b", "gone.go": ""}
	after  = map[string]string{"a.go": "A", "b/b.go": "B", "new/": "", "new/deep/": "", "new/deep/c.go": ""}
	batch  = Batch{
		Changes: []edit.Change{
			{File: "a.go", Before: []byte("a"), After: []byte("A")},
			{File: "gone.go", Before: []byte{}},
			{File: "new/deep/c.go", After: []byte{}},
			{File: "b/b.go", Before: []byte("b"), After: []byte("B")},
		},
		Fixes: []patch.Fix{{ID: "1", Rule: "r", Round: 2, Patches: []patch.Patch{{
			File: "a.go", Edits: []edit.Edit{{File: "a.go", End: 1, New: "\xff"}}, Imports: []patch.Import{{Name: "n", Path: "p"}},
		}}}},
	}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, root string, notify func(string)) *Repo {
	t.Helper()
	r, err := Open(t.Context(), root, notify)
	must(t, err)
	t.Cleanup(func() { must(t, r.Close()) })
	return r
}

func setup(t *testing.T) *Repo {
	root := t.TempDir()
	must(t, os.Mkdir(filepath.Join(root, "b"), 0o777))
	for name, text := range before {
		must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o666))
	}
	return open(t, root, nil)
}

// expect compares all files, and the folders under new, with want.
func expect(t *testing.T, r *Repo, want map[string]string) {
	t.Helper()
	got := make(map[string]string)
	must(t, fs.WalkDir(os.DirFS(r.root), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case name == ".fixfloor":
			return fs.SkipDir
		case !d.IsDir():
			var data []byte
			data, err = os.ReadFile(filepath.Join(r.root, name))
			got[name] = string(data)
		case strings.HasPrefix(name, "new"):
			got[name+"/"] = ""
		}
		return err
	}))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}

// failAt calls fault in place of r's nth rename.
func failAt(r *Repo, n int, fault func() error) {
	r.rename = func(from, to string) error {
		n--
		if n == -1 {
			return fault()
		}
		return os.Rename(from, to)
	}
}

// renames is how many batch takes: three files and the journal.
const renames = 4

// kill stops a write dead at its nth rename.
func kill(t *testing.T, r *Repo, n int) {
	failAt(r, n, func() error { runtime.Goexit(); return nil })
	done := make(chan bool)
	go func() {
		defer close(done)
		t.Errorf("Write returned %v", r.Write(t.Context(), batch))
	}()
	<-done
	if Interrupted(r.root) {
		t.Error("a run that holds the lock counts as interrupted")
	}
	must(t, r.Close())
}

func TestWrite(t *testing.T) {
	r := setup(t)
	must(t, r.Write(t.Context(), batch))
	expect(t, r, after)
	runs := 0
	for run, err := range r.History() {
		must(t, err)
		runs++
		if diff := cmp.Diff(batch.Changes, run.Changes) + cmp.Diff(batch.Fixes, run.Fixes); diff != "" {
			t.Error(diff)
		}
	}
	if runs != 1 {
		t.Errorf("history has %d runs", runs)
	}
}

func TestFailedWriteChangesNothing(t *testing.T) {
	fault := errors.New("no space")
	for n := range renames {
		r := setup(t)
		failAt(r, n, func() error { return fault })
		if err := r.Write(t.Context(), batch); !errors.Is(err, fault) {
			t.Errorf("rename %d: got %v", n, err)
		}
		expect(t, r, before)
	}
}

func TestCancelled(t *testing.T) {
	r := setup(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := r.Write(ctx, batch); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	expect(t, r, before)
}

func TestKillIsRolledBack(t *testing.T) {
	for n := range renames {
		r := setup(t)
		kill(t, r, n)
		if !Interrupted(r.root) {
			t.Errorf("rename %d: not seen as interrupted", n)
		}
		said := ""
		r = open(t, r.root, func(s string) { said += s })
		expect(t, r, before)
		if n > 0 && !strings.Contains(said, "rolled back") {
			t.Errorf("rename %d: said %q", n, said)
		}
		must(t, r.Write(t.Context(), batch))
		expect(t, r, after)
	}
}

func TestRecoveryKeepsLaterEdit(t *testing.T) {
	r := setup(t)
	kill(t, r, 2)
	must(t, os.WriteFile(filepath.Join(r.root, "a.go"), []byte("mine"), 0o666))
	said := ""
	r = open(t, r.root, func(s string) { said += s })
	expect(t, r, map[string]string{"a.go": "mine", "b/b.go": "b", "gone.go": ""})
	if !strings.Contains(said, "a.go was edited") {
		t.Errorf("said %q", said)
	}
}

func TestEditDuringWrite(t *testing.T) {
	r := setup(t)
	r.rename = func(from, to string) error {
		must(t, os.WriteFile(filepath.Join(r.root, "b/b.go"), []byte("mine"), 0o666))
		return os.Rename(from, to)
	}
	if err := r.Write(t.Context(), batch); !errors.Is(err, ErrStale) || !strings.Contains(err.Error(), "b/b.go") {
		t.Errorf("got %v", err)
	}
	expect(t, r, map[string]string{"a.go": "a", "b/b.go": "mine", "gone.go": ""})
}

func TestLinksAndModes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and Unix modes")
	}
	r := setup(t)
	outside := t.TempDir()
	at := func(name string) string { return filepath.Join(r.root, name) }
	must(t, os.Symlink("a.go", at("link.go")))
	must(t, os.Symlink(outside, at("out")))
	must(t, os.Chmod(at("a.go"), 0o750))
	must(t, os.Chmod(at("b/b.go"), 0o444))

	a, x := []byte("a"), []byte("x")
	for want, changes := range map[string][]edit.Change{
		"../x.go is outside":    {{File: "../x.go", After: x}},
		"out/x.go is a link to": {{File: "out/x.go", After: x}},
		"belongs to git":        {{File: ".git/config", After: x}},
		"b/b.go is read-only":   {{File: "b/b.go", Before: []byte("b"), After: x}},
		"b is not a regular":    {{File: "b", After: x}},
		"gone.go: changed":      {{File: "gone.go", After: x}},
		"is a symbolic link":    {{File: "link.go", Before: a}},
		"are one file":          {{File: "link.go", Before: a, After: x}, {File: "a.go", Before: a, After: []byte("y")}},
	} {
		if err := r.Write(t.Context(), Batch{Changes: changes}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	must(t, r.Write(t.Context(), Batch{Changes: []edit.Change{{File: "link.go", Before: a, After: x}, {File: "a.go", Before: a, After: x}}}))
	_, err := os.Readlink(at("link.go"))
	must(t, err)
	info, err := os.Stat(at("a.go"))
	must(t, err)
	if data, _ := disk.Read(at("a.go")); string(data) != "x" || info.Mode() != 0o750 {
		t.Errorf("a.go has %q and mode %v", data, info.Mode())
	}
}

func TestLock(t *testing.T) {
	first := setup(t)
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := Open(ctx, first.root, func(string) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("waiting for a held lock: %v", err)
	}
	open(t, first.root, func(string) { must(t, first.Close()) })
}

func TestHistoryIsBounded(t *testing.T) {
	r := setup(t)
	for n := 1; n <= maxRuns; n++ {
		must(t, os.WriteFile(r.runPath(n), []byte(strconv.Itoa(n)), 0o666))
	}
	must(t, r.Write(t.Context(), batch))
	numbers, err := r.numbers()
	must(t, err)
	if len(numbers) != maxRuns || numbers[0] != maxRuns+1 || numbers[maxRuns-1] != 2 {
		t.Errorf("kept %v", numbers)
	}
}

func TestUnreadableJournal(t *testing.T) {
	r := setup(t)
	must(t, r.Close())
	pending := filepath.Join(r.dir, pendingName)
	must(t, (&entry{Version: version + 1}).write(pending))
	if _, err := Open(t.Context(), r.root, nil); err == nil || !strings.Contains(err.Error(), "newer fixfloor") {
		t.Errorf("got %v", err)
	}
	must(t, os.WriteFile(pending, []byte("torn"), 0o666))
	if _, err := Open(t.Context(), r.root, nil); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("got %v", err)
	}
}

package scratch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/go-cmp/cmp"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
)

// TestMain lets the test binary play the commands. Whether a process lives is
// seen by a file lock that it holds, which works on every system.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "play" {
		os.Exit(m.Run())
	}
	role, args := os.Args[2], os.Args[3:]
	switch role {
	case "echo":
		_, _ = io.Copy(os.Stdout, os.Stdin)
		dir, _ := os.Getwd()
		fmt.Fprint(os.Stderr, " in ", dir)
		os.Exit(3)
	case "hold":
		lock := flock.New(args[0])
		_ = lock.Lock()
		time.Sleep(time.Minute)
		_ = lock.Unlock()
	case "daemon": // leaves a child behind
		child := exec.Command(os.Args[0], "play", "hold", args[0])
		if runtime.GOOS == "linux" {
			child.SysProcAttr = detached()
		}
		_ = child.Start()
		eventually(func() bool { return held(args[0]) })
	case "owner": // stands for fixfloor
		c, err := New(context.Background(), args[0])
		if err == nil {
			_, _ = c.Run(context.Background(), play("hold", args[1]))
		}
	}
}

func play(args ...string) Command {
	self, _ := os.Executable()
	return Command{Args: append([]string{self, "play"}, args...)}
}

func held(file string) bool {
	lock := flock.New(file)
	free, _ := lock.TryLock()
	_ = lock.Unlock()
	return !free
}

func eventually(ok func() bool) bool {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if ok() {
			return true
		}
	}
	return false
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
}

func newCopy(t *testing.T, root string, changes ...edit.Change) *Copy {
	t.Helper()
	c, err := New(t.Context(), root, changes...)
	must(t, err)
	t.Cleanup(func() { must(t, c.Remove()) })
	return c
}

func TestChanges(t *testing.T) {
	root := t.TempDir()
	write(t, root, map[string]string{".gitignore": "*.out\n", "a": "a", "b": "b", "d/c": "c", "e/kept.out": "x", ".fixfloor/state/s": "s"})
	_, err := git.At(root).Line(t.Context(), "init", "--quiet")
	must(t, err)
	c := newCopy(t, root, edit.Change{File: "b", After: []byte("b2")})
	if _, err := os.Stat(filepath.Join(c.Dir, "e/kept.out")); err != nil {
		t.Errorf("an ignored file was not copied: %v", err)
	}
	if _, err := os.Stat(filepath.Join(c.Dir, ".fixfloor/state")); err == nil {
		t.Error("the state was copied")
	}
	write(t, c.Dir, map[string]string{".gitignore": "*.out\nhidden\n", "b": "b3", "hidden": "", "new.out": "x", "e/kept.out": "y", "e/new": "n"})
	must(t, os.Remove(filepath.Join(c.Dir, "d/c")))

	got, err := c.Changes(t.Context())
	must(t, err)
	want := []edit.Change{
		{File: ".gitignore", Before: []byte("*.out\n"), After: []byte("*.out\nhidden\n")},
		{File: "b", Before: []byte("b2"), After: []byte("b3")},
		{File: "d/c", Before: []byte("c")},
		{File: "e/new", After: []byte("n")},
		{File: "hidden", After: []byte{}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}

	write(t, root, map[string]string{"d/c": "the user's edit"})
	if _, err := c.Changes(t.Context()); err == nil || !strings.Contains(err.Error(), "d/c changed") {
		t.Errorf("after an edit to the original: %v", err)
	}
}

func TestLinksAndNeighbours(t *testing.T) {
	top := t.TempDir()
	root := filepath.Join(top, "repo")
	write(t, top, map[string]string{"repo/a": "a", "repo/go.mod": "module m\nreplace x => ../x\n", "x/go.mod": "module x\n"})
	if err := os.Symlink(filepath.Join(root, "a"), filepath.Join(root, "link")); err != nil {
		t.Skip(err)
	}
	c := newCopy(t, root)
	write(t, c.Dir, map[string]string{"link": "edited"})
	if got, _ := os.ReadFile(filepath.Join(root, "a")); string(got) != "a" {
		t.Errorf("a write through a link reached the original: %q", got)
	}
	_, err := os.Stat(filepath.Join(c.Dir, "../x/go.mod"))
	must(t, err)
	must(t, c.Remove())
	_, err = os.Stat(filepath.Join(top, "x/go.mod"))
	must(t, err)
}

func TestResult(t *testing.T) {
	c := newCopy(t, t.TempDir())
	cmd := play("echo")
	cmd.Stdin = "hello"
	got, err := c.Run(t.Context(), cmd)
	must(t, err)
	if want := (Result{Exit: 3, Output: "hello in " + c.root}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got, err := Run(t.Context(), Command{Shell: "exit 4"}); err != nil || got.Exit != 4 {
		t.Errorf("shell: %+v, %v", got, err)
	}
	if _, err := Run(t.Context(), Command{Args: []string{"no-such-program"}}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("missing program: %v", err)
	}
}

func TestNoProcessIsLeft(t *testing.T) {
	lock := filepath.Join(t.TempDir(), "lock")
	got, err := Run(t.Context(), play("daemon", lock))
	if err != nil || !got.OK() || !eventually(func() bool { return !held(lock) }) {
		t.Errorf("daemon: %+v, %v, alive: %v", got, err, held(lock))
	}

	cmd := play("hold", lock)
	cmd.Timeout = 200 * time.Millisecond
	if got, err := Run(t.Context(), cmd); err != nil || !got.TimedOut || got.OK() {
		t.Errorf("hang: %+v, %v", got, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		eventually(func() bool { return held(lock) })
		cancel()
	}()
	if _, err := Run(ctx, play("hold", lock)); !errors.Is(err, context.Canceled) || !eventually(func() bool { return !held(lock) }) {
		t.Errorf("cancelled: %v, alive: %v", err, held(lock))
	}
}

func TestOwnerKilled(t *testing.T) {
	temp, lock := t.TempDir(), filepath.Join(t.TempDir(), "lock")
	args := play("owner", t.TempDir(), lock).Args
	owner := exec.Command(args[0], args[1:]...)
	owner.Env = append(os.Environ(), "TMPDIR="+temp, "TMP="+temp)
	must(t, owner.Start())
	started := eventually(func() bool { return held(lock) })
	must(t, owner.Process.Kill())
	_ = owner.Wait()
	if !started || !eventually(func() bool { left, _ := os.ReadDir(temp); return len(left) == 0 && !held(lock) }) {
		t.Errorf("started: %v; a process or the copy is left", started)
	}
}

func TestLongOutputKeepsBothEnds(t *testing.T) {
	var c clipped
	fmt.Fprint(&c, "first", strings.Repeat("x", 2*keep), "last")
	if s := c.String(); !strings.HasPrefix(s, "first") || !strings.HasSuffix(s, "last") || !strings.Contains(s, "[9 bytes left out]") {
		t.Errorf("got %d bytes without both ends and the count", len(s))
	}
}

package git

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

type fixture struct {
	*testing.T
	*Repo
}

func newFixture(t *testing.T) fixture {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	f := fixture{t, &Repo{Root: t.TempDir()}}
	f.git("init", "-q", "-b", "main")
	f.git("config", "user.name", "test")
	f.git("config", "user.email", "test@example.com")
	return f
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) git(args ...string) string {
	f.Helper()
	out, err := f.Repo.Run(f.Context(), args...)
	f.check(err)
	return string(out)
}

func (f fixture) write(name, text string) {
	f.Helper()
	f.check(os.MkdirAll(filepath.Dir(f.Path(name)), 0o777))
	f.check(os.WriteFile(f.Path(name), []byte(text), 0o666))
}

func (f fixture) commit() string {
	f.Helper()
	f.git("add", "-A")
	f.git("commit", "-qm", "work")
	return strings.TrimSpace(f.git("rev-parse", "HEAD"))
}

func (f fixture) want(want ...string) func([]edit.Change, error) {
	return func(changes []edit.Change, err error) {
		f.Helper()
		f.check(err)
		show := func(b []byte) string {
			if b == nil {
				return "none"
			}
			return fmt.Sprintf("%q", b)
		}
		var got []string
		for _, c := range changes {
			got = append(got, c.File+" "+show(c.Before)+" "+show(c.After))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			f.Errorf("changes (-want +got):\n%s", diff)
		}
	}
}

func TestDiffs(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	for _, name := range []string{"edited", "gone", "touched", "untracked", "a b/é"} {
		f.write(name, "1")
	}
	f.write(".gitignore", "*.log\n")
	base := f.commit()
	f.write("edited", "2")
	f.git("add", "edited")
	f.git("rm", "-q", "--cached", "untracked")
	f.git("mv", "a b/é", "moved")
	f.write("edited", "\x00")
	f.write("empty", "")
	f.write("x.log", "ignored")
	f.check(os.Remove(f.Path("gone")))
	f.check(os.Chtimes(f.Path("touched"), time.Time{}, time.Unix(1e9, 0)))
	index, err := os.ReadFile(f.Path(".git/index"))
	f.check(err)

	all := []string{`a b/é "1" none`, `edited "1" "\x00"`, `empty none ""`, `gone "1" none`, `moved none "1"`}
	f.want(all...)(f.WorkTree(ctx, base))
	f.want(`a b/é "1" none`, `edited "1" "2"`, `moved none "1"`, `untracked "1" none`)(f.Staged(ctx, base))
	snapshot, err := f.Snapshot(ctx, base)
	f.check(err)
	f.want(all...)(f.Between(ctx, base, snapshot))
	f.want()(f.WorkTree(ctx, snapshot))
	unstaged, err := f.Unstaged(ctx)
	f.check(err)
	if diff := cmp.Diff([]string{"edited", "gone"}, unstaged); diff != "" {
		t.Errorf("unstaged (-want +got):\n%s", diff)
	}
	if now, _ := os.ReadFile(f.Path(".git/index")); !bytes.Equal(now, index) {
		t.Error("the index was written")
	}
	if _, err := f.ReadFile(ctx, base, "moved"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("reading an absent file: %v", err)
	}
}

func TestUnbornBranch(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.write("a", "1")
	head, err := f.Head(ctx)
	f.check(err)
	f.want(`a none "1"`)(f.WorkTree(ctx, head))
	f.want()(f.Staged(ctx, head))
}

func TestLineEndingsAreNoChange(t *testing.T) {
	f := newFixture(t)
	f.git("config", "core.autocrlf", "true")
	f.write("a", "1\n")
	base := f.commit()
	f.write("a", "1\r\n")
	f.want()(f.WorkTree(t.Context(), base))
}

func TestSubmodule(t *testing.T) {
	f := newFixture(t)
	sub := fixture{t, &Repo{Root: f.Path("sub")}}
	sub.write("a", "1")
	sub.git("init", "-q")
	sub.git("config", "include.path", f.Path(".git/config"))
	first := sub.commit()
	base := f.commit()
	sub.write("a", "2")
	f.want()(f.WorkTree(t.Context(), base))
	second := sub.commit()
	f.want(`sub "Subproject commit ` + first + `\n" "Subproject commit ` + second + `\n"`)(f.WorkTree(t.Context(), base))
}

func TestPatch(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.write("d/a", "1\n")
	f.commit()
	try := func(patch string) ([]edit.Change, error) {
		changes, _, err := f.Patch(ctx, []byte(patch))
		return changes, err
	}
	const hunk = "@@ -1 +1 @@\n-1\n+2\n"
	want := f.want(`d/a "1\n" "2\n"`)
	want(try("--- a/d/a\n+++ b/d/a\n" + hunk))
	want(try("--- d/a\n+++ d/a\n" + hunk))
	f.write("d/a", "2\n")
	want(try(f.git("diff")))
	for _, bad := range []string{"not a patch\n", "--- a/../x\n+++ b/../x\n" + hunk, "--- a/none\n+++ b/none\n" + hunk} {
		if _, err := try(bad); err == nil {
			t.Errorf("no error for %q", bad)
		}
	}
}

func TestPatchAsSaved(t *testing.T) {
	for _, end := range []string{"\n", "\r\n"} {
		f := newFixture(t)
		f.write("a", "0"+end+"1"+end)
		f.commit()
		f.write("a", "0"+end+"2 "+end)
		colored, plain := f.git("diff", "--color=always"), f.git("diff")
		windows := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows(plain))
		f.check(err)
		for _, patch := range []string{colored, windows(plain), wide, strings.ReplaceAll(plain, "\n", "\r\n")} {
			changes, _, err := f.Patch(t.Context(), []byte(patch))
			f.want(fmt.Sprintf("a %q %q", "0"+end+"1"+end, "0"+end+"2 "+end))(changes, err)
		}
		if _, _, err := f.Patch(t.Context(), []byte(windows(strings.ReplaceAll(plain, "-1", "-9")))); err == nil || !strings.Contains(err.Error(), "CRLF") {
			t.Errorf("a patch that does not apply gives the error %v", err)
		}
	}
}

// Git must take the diffs that we print, whatever the file's name and text.
func FuzzPatch(f *testing.F) {
	f.Add("a b.go", "1\n2\n", "1\n3")
	f.Add("a\n::error::\x1b\"é.go", "1\r\n", "2\r\n")
	f.Add("a\tb", "-- a\n", "++ b\r\n\x1b[1m@@ x\n")
	f.Fuzz(func(t *testing.T, name, before, after string) {
		repo := newFixture(t)
		if before == after || strings.Contains(before+after, "\x00") || strings.ContainsAny(name, `/\`) || strings.HasPrefix(name, ".") ||
			os.WriteFile(repo.Path(name), []byte(before), 0o666) != nil {
			t.Skip()
		}
		changes, _, err := repo.Patch(t.Context(), []byte(edit.Unified([]edit.Change{{File: name, Before: []byte(before), After: []byte(after)}})))
		repo.want(fmt.Sprintf("%s %q %q", name, before, after))(changes, err)
	})
}

func TestBadRevisions(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	if _, err := Open(ctx, t.TempDir()); !errors.Is(err, ErrNoRepository) {
		t.Errorf("outside a repository: %v", err)
	}
	f.write("a", "1")
	f.commit()
	f.write("a", "2")
	f.commit()
	clone := &Repo{Root: t.TempDir()}
	f.git("clone", "-q", "--depth=1", "--no-local", f.Root, clone.Root)
	if _, err := clone.MergeBase(ctx, "HEAD~1", ""); err == nil || !strings.Contains(err.Error(), "shallow") {
		t.Errorf("in a shallow clone: %v", err)
	}
	if _, err := f.MergeBase(ctx, "--all", ""); err == nil || !strings.Contains(err.Error(), "no commit is named") {
		t.Errorf("for a flag: %v", err)
	}
}

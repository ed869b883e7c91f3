package newcode

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fixfloor/fixfloor/floor/internal/base/git"
)

func TestTouches(t *testing.T) {
	dir := t.TempDir()
	run := func(args ...string) {
		t.Helper()
		args = append([]string{"-C", dir, "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"}, args...)
		if out, err := exec.Command("git", args...).CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
	}
	files := make(map[string][]byte)
	write := func(name, words string) {
		t.Helper()
		files[name] = []byte(strings.ReplaceAll(words, " ", "\n") + "\n")
		if err := os.WriteFile(filepath.Join(dir, name), files[name], 0o666); err != nil {
			t.Fatal(err)
		}
	}
	run("init", "-b", "main")
	write("edited", "a b c d e f")
	write("upstream", "a b")
	write("windows", "a b")
	write("moved", "one two three four five six seven eight")
	run("add", ".")
	run("commit", "-m", "base")
	run("branch", "topic")
	write("upstream", "x y")
	run("commit", "-am", "main moves on")
	run("checkout", "topic")
	run("mv", "moved", "renamed")
	write("upstream", "a b")
	write("edited", "a NEW b c e f")
	write("windows", "a\r b\r NEW\r")
	write("renamed", "one two three four five six seven eight NEW")
	write("untracked", "NEW")

	repo, err := git.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	set, err := Since(t.Context(), repo, "main")
	if err != nil {
		t.Fatal(err)
	}
	delete(files, "moved")
	for name, src := range files {
		for i, line := range strings.Fields(string(src)) {
			if got := set.Touches(name, src, i+1, 0); got != (line == "NEW") {
				t.Errorf("%s:%d (%s): got %v", name, i+1, line, got)
			}
		}
	}
	if !set.Touches("edited", files["edited"], 4, 5) {
		t.Error("a range that lost a line should count as touched")
	}
	if shifted := []byte("import\na\nNEW\nb\n"); set.Touches("edited", shifted, 2, 2) || !set.Touches("edited", shifted, 3, 3) {
		t.Error("lines should be counted in the content that is passed")
	}
	if _, err := Since(t.Context(), repo, "nope"); err == nil || !strings.Contains(err.Error(), "nope") {
		t.Errorf("error = %v, want one that names the revision", err)
	}
}

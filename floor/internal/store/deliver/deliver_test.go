package deliver

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// A bench is a repository in which a test plays both the user and the engine.
type bench struct {
	*testing.T
	root  string
	batch pipeline.Plan
}

func newBench(t *testing.T, content string) *bench {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	b := &bench{T: t, root: t.TempDir()}
	b.git("init", "--quiet", "--initial-branch=main")
	b.git("config", "user.name", "test")
	b.git("config", "user.email", "test@example.com")
	b.write("f", content)
	b.git("add", ".")
	b.git("commit", "--quiet", "--message=start")
	return b
}

func (b *bench) git(args ...string) string {
	b.Helper()
	out, err := exec.Command("git", append([]string{"-C", b.root}, args...)...).Output()
	if err != nil {
		b.Fatalf("git %v: %v", args, err)
	}
	return string(out)
}

func (b *bench) write(name, content string) {
	b.Helper()
	if err := os.WriteFile(filepath.Join(b.root, name), []byte(content), 0o666); err != nil {
		b.Fatal(err)
	}
}

// fix replaces old in f, in a round of its own.
func (b *bench) fix(rule, old, now string) {
	before, _ := os.ReadFile(filepath.Join(b.root, "f"))
	at := strings.Index(string(before), old)
	after := strings.Replace(string(before), old, now, 1)
	b.write("f", after)
	if b.batch.Changes == nil {
		b.batch.Changes = []edit.Change{{File: "f", Before: before}}
	}
	b.batch.Changes[0].After = []byte(after)
	b.batch.Fixes = append(b.batch.Fixes, patch.Fix{
		ID: old, Rule: rule, Round: len(b.batch.Fixes), Patches: patches("f", edit.Edit{File: "f", Start: at, End: at + len(old), New: now}),
	})
}

func patches(file string, edits ...edit.Edit) []patch.Patch {
	return []patch.Patch{{File: file, Edits: edits}}
}

// nameOf names each package after its path.
func nameOf(path string) string { return path }

func (b *bench) commit() (notes string) {
	b.Helper()
	notes, err := b.tryCommit()
	if err != nil {
		b.Fatal(err)
	}
	return notes
}

func (b *bench) tryCommit() (notes string, err error) {
	b.batch.After = noCode()
	r := new(verdict.Report)
	for _, fix := range b.batch.Fixes {
		r.Decisions = append(r.Decisions, verdict.Decision{Finding: verdict.Finding{ID: fix.ID, File: "f"}, Derivation: floor.Derivation{Kind: floor.Rule, ID: fix.Rule}})
	}
	c, err := New(b.Context(), b.root, Grants{Commit: true})
	if err != nil {
		return "", err
	}
	err = c.Deliver(b.Context(), Written{Plans: []*pipeline.Plan{&b.batch}}, r, nil)
	return strings.Join(r.Capabilities[1].Notes, "\n"), err
}

// noCode is a workspace for benches whose files are not Go. Any will do.
var noCode = sync.OnceValue(func() *workspace.Workspace {
	ws, err := workspace.Load(context.Background(), workspace.Config{Dir: "testdata/empty"})
	if err != nil {
		panic(err)
	}
	return ws
})

func (b *bench) want(want string, args ...string) {
	b.Helper()
	if diff := cmp.Diff(want, b.git(args...)); diff != "" {
		b.Errorf("git %v: %s", args, diff)
	}
}

func TestOneCommitARuleAcrossRounds(t *testing.T) {
	b := newBench(t, "a\nb\nc\n")
	b.fix("x", "a", "A")
	b.fix("y", "b", "B")
	b.fix("x", "c", "C")
	b.commit()
	b.want("Fix 1 finding of y|rule(y)\nFix 2 findings of x|rule(x)\nstart|\n", "log", "--format=%s|"+derivations)
	b.want("A\nb\nC\n", "show", "HEAD^:f")
	b.want("", "status", "--porcelain")
}

const derivations = "%(trailers:key=Fixfloor-Derivation,valueonly,separator=%x2c)"

func TestNoCommitAddsWhatTheNextRemoves(t *testing.T) {
	b := newBench(t, "a\nb\nc\n")
	b.fix("x", "a", "A\nA")
	b.fix("y", "c", "see\nthis")
	b.fix("x", "is", "IS") // inside what y wrote
	b.commit()
	b.want("Fix 1 finding of y|rule(x),rule(y)\nFix 1 finding of x|rule(x)\nstart|\n", "log", "--format=%s|"+derivations)
	b.want("A\nA\nb\nc\n", "show", "HEAD^:f")
	b.want("", "status", "--porcelain")
}

func TestOnlyOurOwnHunks(t *testing.T) {
	b := newBench(t, "1\n2\n3\n4\n5\n")
	b.write("f", "staged\n2\n3\n4\n5\n")
	b.write("other", "staged\n")
	b.git("add", ".")
	b.write("f", "staged\n2\nunstaged\n4\n5 mine\n")
	b.fix("x", "2", "two")
	b.fix("x", "5", "five")
	if notes := b.commit(); !strings.Contains(notes, "x 5 is applied but not committed") {
		t.Errorf("notes: %s", notes)
	}
	b.want("1\ntwo\n3\n4\n5\n", "show", "HEAD:f")
	b.want("staged\ntwo\n3\n4\n5\n", "show", ":f")
	b.want("MM f\nA  other\n", "status", "--porcelain")
}

func TestConvertedLineEnds(t *testing.T) {
	b := newBench(t, "1\n2\n")
	b.git("config", "core.autocrlf", "true")
	b.write("f", "1\r\n2\r\n")
	b.fix("x", "2", "two\r\nthree")
	b.commit()
	b.want("1\ntwo\nthree\n", "show", "HEAD:f")
	b.want("", "status", "--porcelain")
}

func TestCreatedAndDeletedFiles(t *testing.T) {
	b := newBench(t, "1\n")
	b.write("g", "1\n")
	if err := os.Remove(filepath.Join(b.root, "f")); err != nil {
		t.Fatal(err)
	}
	b.batch = pipeline.Plan{
		Changes: []edit.Change{{File: "f", Before: []byte("1\n")}, {File: "g", After: []byte("1\n")}},
		Fixes:   []patch.Fix{{ID: "1", Rule: "x"}},
	}
	b.commit()
	b.want("g\n", "ls-tree", "--name-only", "HEAD")
	b.want("", "status", "--porcelain")
}

func TestSharedImports(t *testing.T) {
	const src = "package p\n\nimport \"old\"\n\nvar a, b = old.A, old.B\n"
	at := func(s, with string) edit.Edit {
		i := strings.Index(src, s)
		return edit.Edit{File: "p.go", Start: i, End: i + len(s), New: with}
	}
	f := &staged{Change: edit.Change{File: "p.go", Before: []byte(src), After: []byte("package p\n\nimport (\n\t\"now\"\n)\n\nvar a, b = now.A, now.B\n")}}
	for _, name := range []string{"A", "B"} {
		p := patch.Patch{File: "p.go", Edits: []edit.Edit{at("old."+name, "now."+name)}, Imports: []patch.Import{{Path: "now"}}}
		f.fixes = append(f.fixes, patch.Fix{ID: name, Patches: []patch.Patch{p}})
	}
	got, err := f.content(fixSet{"B": true}, nameOf)
	if err != nil {
		t.Fatal(err)
	}
	want := "package p\n\nimport (\n\t\"now\"\n\t\"old\"\n)\n\nvar a, b = old.A, now.B\n"
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Error(diff)
	}
}

// Whatever the edits, the stage gives back the file as each round left it.
func TestStageReplaysRounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[a-c]{0,6}`)
		states := [][]byte{[]byte(text.Draw(t, "start") + ".")}
		f := new(staged)
		for round := range rapid.IntRange(1, 5).Draw(t, "rounds") {
			last := states[round]
			start := rapid.IntRange(0, len(last)).Draw(t, "from")
			edits := []edit.Edit{{File: "f", Start: start, End: rapid.IntRange(start, len(last)).Draw(t, "to"), New: text.Draw(t, "new")}}
			next, _ := edit.Apply(last, edits)
			states = append(states, next)
			f.fixes = append(f.fixes, patch.Fix{ID: strconv.Itoa(round), Round: round, Patches: patches("f", edits...)})
		}
		f.Change = edit.Change{File: "f", Before: states[0], After: states[len(states)-1]}
		set := make(fixSet)
		for round, fix := range f.fixes {
			set[fix.ID] = true
			if got, err := f.content(set, nameOf); err != nil || string(got) != string(states[round+1]) {
				t.Fatalf("after round %d: %q, %v; want %q", round, got, err, states[round+1])
			}
		}
	})
}

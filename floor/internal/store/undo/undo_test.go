package undo

import (
	"errors"
	"flag"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/fixfloor/fixfloor/analyzers"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
)

// declarations have fixes that share a line, realign their neighbours, add and
// remove imports, and follow each other in rounds. N stands for a number.
var declarations = []string{
	"func fN(a interface{}, b interface{}) interface{} { return a }",
	"type tN struct {\n\ta interface{} // one\n\tb interface{} // two\n\tc int         // three\n}",
	"func fN(list []int, x int) bool {\n\tfor _, v := range list {\n\t\tif v == x {\n\t\t\treturn true\n\t\t}\n\t}\n\treturn false\n}",
	"func fN(list []int) {\n\tsort.Slice(list, func(i, j int) bool { return list[i] < list[j] })\n}",
	"func fN(a, b int) int {\n\tx := a\n\tif x < b {\n\t\tx = b\n\t}\n\tfor i := 0; i < 3; i++ {\n\t\tprintln(interface{}(i))\n\t}\n\treturn x\n}",
	"func fN(list []int) (found bool) {\n\tfor i := 0; i < 3; i++ {\n\t\tprintln(i)\n\t}\n\tfor _, v := range list {\n\t\tif v == 7 {\n\t\t\treturn true\n\t\t}\n\t}\n\treturn false\n}",
	"func fN(list []interface{}) bool {\n\tfor _, v := range list {\n\t\tif v == interface{}(1) {\n\t\t\treturn true\n\t\t}\n\t}\n\treturn false\n}",
	"func  fN( v interface{} ){ _=lib.One }",
}

func drawFile(t *rapid.T) string {
	var body string
	for i, d := range rapid.SliceOfN(rapid.SampledFrom(declarations), 1, 5).Draw(t, "declarations") {
		body += fmt.Sprintf("\n// %d\n%s\n", i, strings.Replace(d, "N", fmt.Sprint(i), 1))
	}
	var imports string
	if strings.Contains(body, "lib.") {
		imports += "\t\"example.com/m/lib\"\n"
	}
	if strings.Contains(body, "sort.") {
		imports += "\t\"sort\"\n"
	}
	if rapid.Bool().Draw(t, "unsafe") {
		imports += "\t_ \"unsafe\"\n"
	}
	if imports != "" {
		imports = "\nimport (\n" + imports + ")\n"
	}
	text := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "bom") + "package m\n" + imports + body
	if rapid.Bool().Draw(t, "unterminated") {
		text = strings.TrimSuffix(text, "\n")
	}
	return strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"))
}

func newestFirst(runs []*journal.Run) iter.Seq2[*journal.Run, error] {
	return func(yield func(*journal.Run, error) bool) {
		for _, run := range slices.Backward(runs) {
			if !yield(run, nil) {
				return
			}
		}
	}
}

func session(t *testing.T) *pipeline.Session {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":     "module example.com/m\n\ngo 1.24\n",
		"m.go":       "package m\n",
		"lib/lib.go": "package lib\n\nconst One = 1\n",
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	p := policy.Default()
	enabled, err := (&pipeline.Selection{Only: []string{"any", "slicescontains", "slicessort", "minmax", "rangeint", "importorder"}}).Choose(analyzers.Suite, p)
	if err != nil {
		t.Fatal(err)
	}
	s, err := pipeline.Open(t.Context(), pipeline.Config{Dir: dir, Policy: p, Cache: cache.Open(t.TempDir()), Suite: enabled, Enabled: enabled})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// Whatever the real fixes did, and in whatever order they are undone, each step
// compiles and keeps later edits, and the last gives back the original bytes.
func TestFixThenUndo(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1") // a number
	}
	base := session(t)
	rules := make(map[string]bool)
	rapid.Check(t, func(t *rapid.T) {
		original := drawFile(t)
		at := func(text string) *pipeline.Session { return base.With(map[string][]byte{"m.go": []byte(text)}) }
		plan, err := at(original).Plan(t.Context(), pipeline.Options{Wide: true})
		if err != nil || len(plan.Report.Problems) > 0 {
			t.Fatal(err, plan)
		}
		if len(plan.Changes) == 0 {
			t.Skip("no fix")
		}
		history := []*journal.Run{{Number: 1, Batch: journal.Batch{Changes: plan.Changes, Fixes: plan.Fixes}}}
		text := string(plan.Changes[0].After)

		edited := rapid.Bool().Draw(t, "edited")
		later := func(text string) string {
			if edited {
				return strings.Replace(text, "// 0", "// A later edit.", 1)
			}
			return text
		}
		text = later(text)

		order := rapid.Permutation(plan.Fixes).Draw(t, "order")
		for _, fix := range order[:rapid.IntRange(0, len(order)).Draw(t, "singly")] {
			u, err := Find(newestFirst(history), func(f patch.Fix) bool { return f.ID == fix.ID })
			if err != nil {
				t.Fatal(err)
			}
			s := at(text)
			b, err := u.Batch(s.Workspace)
			if err != nil && strings.Contains(err.Error(), "undo that one first") {
				continue
			} else if err == nil {
				err = s.Verifier.Verify(s.Workspace, b.Changes, true)
			}
			if err != nil || len(b.Changes) == 0 {
				t.Fatalf("undoing %s: %v, with %d changes, in:\n%s", fix.Rule, err, len(b.Changes), text)
			}
			for _, c := range b.Changes {
				text = string(c.After)
			}
			history = append(history, &journal.Run{Batch: b})
			rules[fix.Rule] = true
		}
		if u, err := Find(newestFirst(history), nil); err == nil {
			b, err := u.Batch(at(text).Workspace)
			if err != nil {
				t.Fatal(err)
			}
			for _, c := range b.Changes {
				text = string(c.After)
			}
			history = append(history, &journal.Run{Batch: b})
		}
		if diff := cmp.Diff(later(original), text); diff != "" {
			t.Fatalf("(-want +got):\n%s", diff)
		}
		if _, err := Find(newestFirst(history), nil); !errors.Is(err, ErrNothing) {
			t.Fatalf("something is left to undo: %v", err)
		}
	})
	if len(rules) < 6 {
		t.Errorf("only these rules were undone: %v", rules)
	}
}

// Changes to different lines merge, however many; changes to one line do not.
func TestMerge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var base, target, now, want strings.Builder
		conflict := false
		n := rapid.IntRange(1, 400).Draw(t, "lines")
		clash := rapid.IntRange(-n, n).Draw(t, "clash")
		for i, who := range rapid.SliceOfN(rapid.IntRange(0, 3), n, n).Draw(t, "who") {
			line := fmt.Sprintln("line", i)
			ours, theirs, both := line, line, line
			switch {
			case i == clash:
				ours, theirs, conflict = "ours "+line, "theirs "+line, true
			case who == 1:
				ours, both = "ours "+line, "ours "+line
			case who == 2:
				theirs, both = "theirs "+line, "theirs "+line
			}
			base.WriteString(line)
			target.WriteString(ours)
			now.WriteString(theirs)
			want.WriteString(both)
		}
		got, line := Merge([]byte(base.String()), []byte(target.String()), []byte(now.String()))
		if (line > 0) != conflict || !conflict && string(got) != want.String() {
			t.Fatalf("conflict at line %d, and:\n%s", line, got)
		}
	})
}

func TestCreatedAndDeleted(t *testing.T) {
	s := session(t)
	old, _ := s.Workspace.ReadFile("lib/lib.go")
	patcher, accepted := candidate.NewPatcher(s.Workspace), candidate.Claim{Accepted: true}
	plan, err := s.PlanFor(t.Context(), []*candidate.Candidate{
		patcher.FromChanges(accepted, []edit.Change{{File: "notes.txt", After: []byte("new\n")}, {File: "lib/lib.go", Before: old}}),
		patcher.FromChanges(accepted, []edit.Change{{File: "other.txt", After: []byte("stays\n")}}),
	}, pipeline.Options{})
	if err != nil {
		t.Fatal(err)
	}
	u, err := Find(newestFirst([]*journal.Run{{Batch: journal.Batch{Changes: plan.Changes, Fixes: plan.Fixes}}}), func(f patch.Fix) bool { return f.ID == plan.Fixes[0].ID })
	if err != nil {
		t.Fatal(err)
	}
	b, err := u.Batch(plan.After)
	want := []edit.Change{{File: "lib/lib.go", After: old}, {File: "notes.txt", Before: []byte("new\n")}}
	if diff := cmp.Diff(want, b.Changes); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	if _, err := u.Batch(plan.After.With(map[string][]byte{"notes.txt": []byte("new\nmine\n")})); err == nil {
		t.Error("an edited file would be deleted")
	}
}

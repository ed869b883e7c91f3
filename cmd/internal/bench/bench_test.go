package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fixfloor/fixfloor/cmd/internal/workcopy"
)

// The test binary stands in for a tool, and logs what each run finds.
func TestMain(m *testing.M) {
	log := os.Getenv("BENCH_TEST_LOG")
	if log == "" {
		os.Exit(m.Run())
	}
	cache := os.Getenv("FIXFLOOR_CACHE")
	_, absent := os.Stat(cache)
	src, _ := os.ReadFile("core/core.go")
	leaf, _ := os.ReadFile("leaf/leaf.go")
	old, _ := os.ReadFile(log)
	line := fmt.Sprintf("%s warm=%t core=%d leaf=%d edits=%d\n", os.Args[1], absent == nil,
		bytes.Count(src, []byte("func Added")), bytes.Count(leaf, []byte("func Added")), bytes.Count(leaf, []byte("println")))
	if os.MkdirAll(cache, 0o777) != nil || os.WriteFile(log, append(old, line...), 0o666) != nil {
		os.Exit(1)
	}
}

func tiny(t *testing.T) string {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":       "module m\n\ngo 1.24\n",
		"main.go":      "package main\n\nimport \"m/leaf\"\n\nfunc main() { leaf.F() }\n",
		"leaf/leaf.go": "package leaf\n\nimport \"m/core\"\n\nfunc F() { core.F() }\n",
		"core/core.go": "package core\n\nfunc F() int { return 1 }\n",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestStates(t *testing.T) {
	dir, log := tiny(t), filepath.Join(t.TempDir(), "log")
	t.Setenv("BENCH_TEST_LOG", log)
	var out bytes.Buffer
	if err := run(t.Context(), []string{"-tools=fixfloor", "-fixfloor", os.Args[0], "-n=1", "-cold=2", dir}, &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	const want = `check warm=false core=0 leaf=0 edits=0
check warm=false core=0 leaf=0 edits=0
check warm=true core=0 leaf=0 edits=0
check warm=true core=0 leaf=1 edits=0
check warm=true core=1 leaf=1 edits=0
gate warm=true core=1 leaf=1 edits=1
fix warm=true core=1 leaf=1 edits=2
hook warm=true core=1 leaf=1 edits=3
check warm=true core=1 leaf=1 edits=3
check warm=true core=1 leaf=1 edits=3
`
	if got, _ := os.ReadFile(log); string(got) != want {
		t.Errorf("the tool saw:\n%s", got)
	}
	if !regexp.MustCompile(`(?s)core: m/core \(2 importers\).*cold +fixfloor +2 .*small +fix --staged +1 .*upgrade +fixfloor +1 `).Match(out.Bytes()) {
		t.Errorf("report:\n%s", &out)
	}
	if src, _ := os.ReadFile(filepath.Join(dir, "core/core.go")); bytes.Contains(src, []byte("Added")) {
		t.Error("the original was edited")
	}
}

func TestFailureIsNotTimed(t *testing.T) {
	t.Setenv("BENCH_TEST_LOG", t.TempDir()) // which the tool cannot write
	err := run(t.Context(), []string{"-tools=fixfloor", "-fixfloor", os.Args[0], tiny(t)}, io.Discard, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "fixfloor, cold: exit status 1") {
		t.Errorf("got %v", err)
	}
}

func TestRatios(t *testing.T) {
	base, large := &result{lines: 10}, &result{lines: 100}
	for _, s := range []sample{{wall: 1e9}, {wall: 9e9}, {wall: 2e9}} {
		base.add(unchanged, goFix, s)
	}
	base.add(small, "gate", sample{1e9, 1e9, 1e6})
	large.add(small, "gate", sample{3e9, 4e9, 5e6})
	var out bytes.Buffer
	base.print(&out, "m")
	large.printGrowth(&out, base)
	if !regexp.MustCompile(`(?s)gate .* 0\.50x\n.*linear is 10\.00x.*gate +3\.00x +4\.00x +5\.00x`).Match(out.Bytes()) {
		t.Errorf("report:\n%s", &out)
	}
}

func TestGeneratedModuleWorks(t *testing.T) {
	s := workcopy.Module{Dir: t.TempDir()}
	if err := generateModule(s.Dir, 2000); err != nil {
		t.Fatal(err)
	}
	if lines, err := s.Lines(); err != nil || lines < 2000 || lines > 3500 {
		t.Errorf("%d lines, %v", lines, err)
	}
	if _, err := s.Output(t.Context(), "go", "test", "./..."); err != nil {
		t.Error(err)
	}
}

func TestGeneratedTableWorks(t *testing.T) {
	s := workcopy.Module{Dir: t.TempDir()}
	if err := generateTable(s.Dir, 100); err != nil {
		t.Fatal(err)
	}
	if src, _ := os.ReadFile(filepath.Join(s.Dir, "table.go")); bytes.Count(src, []byte("strings.Replace(")) != 100 {
		t.Errorf("table:\n%s", src)
	}
	if _, err := s.Output(t.Context(), "go", "vet", "./..."); err != nil {
		t.Error(err)
	}
}

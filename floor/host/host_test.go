package host_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/fixfloor/fixfloor/analyzers/constsync"
	"github.com/fixfloor/fixfloor/floor/host"
)

const source = "package limits\n\n//fixfloor:sync max.txt\nconst Max = 100\n"

func TestWrap(t *testing.T) {
	t.Setenv("FIXFLOOR_CACHE", "off")
	dir := t.TempDir()
	write := func(name, text string) {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	write("go.mod", "module m\ngo 1.25\n")
	write("max.txt", "500\n")
	write("internal/limits/limits.go", source)

	wrapped := host.Wrap(constsync.Analyzer)
	expect := func(overlay map[string][]byte, verdict string, fixes int) {
		t.Helper()
		pkgs, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.LoadAllSyntax, Overlay: overlay}, "./internal/limits")
		if err != nil {
			t.Fatal(err)
		}
		graph, err := checker.Analyze([]*analysis.Analyzer{wrapped}, pkgs, nil)
		if err != nil {
			t.Fatal(err)
		}
		root := graph.Roots[0]
		if got := root.Diagnostics; len(got) != 1 || !strings.Contains(got[0].Message, verdict) || len(got[0].SuggestedFixes) != fixes {
			t.Errorf("got %+v, %v; want %q with %d fixes", got, root.Err, verdict, fixes)
		}
	}
	key := func() string {
		_, key, err := host.Open(t.Context(), host.Options{Dir: dir}, constsync.Analyzer)
		if err != nil {
			t.Fatal(err)
		}
		return key
	}
	expect(nil, "(apply: rule constsync, blast 0.03)", 1)
	// Unsaved edits, of which the second leaves the file's size as it is.
	for _, text := range []string{source + "\n", strings.Replace(source, "100", "200", 1)} {
		expect(map[string][]byte{filepath.Join(dir, "internal/limits/limits.go"): []byte(text)}, "(propose: rule constsync, reach unknown: ", 0)
	}

	before := key()
	write("internal/limits/limits.go", "// Moved.\n"+source)
	if key() != before {
		t.Error("the key changed though no verdict did")
	}
	for _, pkg := range []string{"a", "b", "c", "d", "e"} {
		write(pkg+"/p.go", "package p\n\nimport \"m/internal/limits\"\n\nfunc F() int { return limits.Max }\n")
	}
	expect(nil, "(propose: rule constsync, Max is read by 5 functions in 5 packages", 0)
	if key() == before {
		t.Error("the key is the same though a verdict changed")
	}

	write(".fixfloor/rules/r.go", "package rules\n\nfunc twiceBefore(n int) int { return n * 2 }\nfunc twiceAfter(n int) int { return n + \"n\" }\n")
	if _, _, err := host.Open(t.Context(), host.Options{Dir: dir}, constsync.Analyzer); err == nil || !strings.Contains(err.Error(), "r.go:4:") {
		t.Errorf("a rule that does not compile gives the error %v", err)
	}
}

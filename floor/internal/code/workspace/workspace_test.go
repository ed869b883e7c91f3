package workspace_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

func paths(packages []*workspace.Package) (list []string) {
	for _, pkg := range packages {
		list = append(list, pkg.Path)
	}
	return list
}

func errorsIn(ws *workspace.Workspace) (list []string) {
	for _, pkg := range ws.Packages() {
		for _, u := range ws.Units(pkg) {
			for _, err := range u.Check().Errors {
				list = append(list, err.Error())
			}
		}
	}
	return list
}

func TestPackagesAreThoseOfGoList(t *testing.T) {
	dir := testmod.Write(t, `
-- go.work --
go 1.26
use (
	.
	./tools
)
-- go.mod --
module example.com/m
go 1.26
ignore (
	./top
	node_modules
)
-- m.go --
package m
-- a/a.go --
package a
-- a/top/t.go --
package top
-- a/node_modules/x/x.go --
package x
-- a/testdata/t.go --
package t
-- a/only/o_test.go --
package only_test
-- top/t.go --
package top
-- _old/o.go --
package old
-- nested/go.mod --
module example.com/nested
-- nested/n.go --
package nested
-- tools/go.mod --
module example.com/tools
go 1.26
-- tools/t.go --
package tools
`)
	ws := testmod.Load(t, dir)
	for _, pattern := range []string{"work", "./a/...", ".", "example.com/m/a", "example.com/m/.../top", filepath.Join(dir, "tools")} {
		cmd := exec.Command("go", "list", pattern)
		cmd.Dir = dir
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(pattern, err)
		}
		got, err := ws.Match([]string{pattern})
		if diff := cmp.Diff(slices.Sorted(strings.FieldsSeq(string(out))), paths(got)); diff != "" || err != nil {
			t.Errorf("%s: %v (-go list +ours)\n%s", pattern, err, diff)
		}
	}
	if _, err := ws.Match([]string{"a"}); err == nil || !strings.Contains(err.Error(), "write ./a") {
		t.Errorf("a folder without ./ gives %v", err)
	}
}

func TestRealModuleHasNoErrors(t *testing.T) {
	if errs := errorsIn(testmod.Load(t, testmod.Copy(t, "github.com/google/go-cmp"))); errs != nil {
		t.Error(errs)
	}
}

// An external test must see its package with that package's tests, also by way
// of another package.
func TestExternalTest(t *testing.T) {
	ws := testmod.Load(t, testmod.Write(t, `
-- a/a.go --
package a
type T struct{}
-- a/export_test.go --
package a
func (T) Secret() {}
-- a/a_test.go --
package a_test
import ("example.com/m/a"; "example.com/m/b")
var _ a.T = b.New()
var _ = b.New().Secret
-- b/b.go --
package b
import "example.com/m/a"
func New() a.T { return a.T{} }
`))
	if errs := errorsIn(ws); errs != nil {
		t.Error(errs)
	}
}

func TestErrors(t *testing.T) {
	base := testmod.Load(t, testmod.Write(t, "-- go.mod --\nmodule example.com/m\ngo 1.21\n-- b/b.go --\npackage b\nimport _ \"example.com/m/a\"\n-- a/a.go --\npackage a\n"))
	for code, want := range map[string]string{
		`import _ "example.com/m/b"`:              "a/a.go:2:10: could not import example.com/m/b (import cycle not allowed)",
		`import _ "log/internal"`:                 "a/a.go:2:10: could not import log/internal (use of internal package not allowed)",
		`import _ "-flag"`:                        "a/a.go:2:10: could not import -flag (malformed import path)",
		"func f() { for range 3 {} }":             "a/a.go:2:22: cannot range over 3 (untyped int constant): requires go1.22 or later",
		"//line x.y:9\nfunc (":                    "a/a.go:3:7: expected ')', found 'EOF'",
		"var _ = " + strings.Repeat("(", 100_000): "a/a.go:2:1009: nested deeper than the limit of 1000 levels",
	} {
		if errs := errorsIn(base.With(map[string][]byte{"a/a.go": []byte("package a\n" + code)})); !slices.Contains(errs, want) {
			t.Errorf("%.30s gives %q, want %q", code, errs, want)
		}
	}
}

func TestKeysCoverWhatAUnitCanReach(t *testing.T) {
	const core = "package core\ntype inner struct{ N int }\ntype T struct{ In inner }\ntype Other int\nfunc Unused() {}\nfunc Used() int { return 1 }\n"
	ws := testmod.Load(t, testmod.Write(t, "-- core/core.go --\n"+core+`
-- mid/mid.go --
package mid
import c "example.com/m/core"
func New() c.T { _ = c.Used(); return c.T{} }
-- top/top.go --
package top
import "example.com/m/mid"
var _ = mid.New().In.N + 1
`))
	keyOf := func(ws *workspace.Workspace, name string) cache.Key {
		return ws.UnitOf(name + "/" + name + ".go").Key()
	}
	for _, test := range []struct{ old, new, redone string }{
		{"return 1", "return 2", ""},
		{"func Unused() {}", "\n\nfunc Unused(int) {}\nfunc Added() {}", ""},
		{"Other int", "Other string", ""},
		{"Used() int", "Used() int8", "mid"},
		{"N int", "N string", "mid top"},
		{"func Unused()", "func (inner) M()", "mid top"},
		{"func Unused() {}", "const K = 1", "mid top"},
	} {
		after := ws.With(map[string][]byte{"core/core.go": []byte(strings.Replace(core, test.old, test.new, 1))})
		redone := slices.DeleteFunc([]string{"mid", "top"}, func(name string) bool { return keyOf(ws, name) == keyOf(after, name) })
		if got := strings.Join(redone, " "); got != test.redone || keyOf(ws, "core") == keyOf(after, "core") {
			t.Errorf("%q to %q redoes core and %q, want %q", test.old, test.new, got, test.redone)
		}
	}
}

func TestEveryFileIsInSomeUnit(t *testing.T) {
	ws := testmod.Load(t, testmod.Write(t, `
-- p.go --
package p
-- p_plan9_386.go --
package p
-- p_windows_test.go --
package p_test
-- tagged.go --
//go:build a && !b && (c || d) && !cgo

package p
-- gen.go --
//go:build ignore

package main
`))
	for _, f := range ws.Packages()[0].Files {
		if u := ws.UnitOf(f.Name); (u != nil) != (f.Name != "gen.go") {
			t.Errorf("%s is in unit %v", f.Name, u)
		}
	}
}

func TestFileOfTooManyTokensIsRefused(t *testing.T) {
	ws := testmod.Load(t, testmod.Write(t, "-- p.go --\npackage p\n"))
	data := "package p\n\nvar data = []byte{" + strings.Repeat("0,", workspace.MaxTokens/2) + "}\n"
	errs := errorsIn(ws.With(map[string][]byte{"data.go": []byte(data)}))
	if len(errs) != 1 || !strings.Contains(errs[0], "data.go: longer than the limit of 3000000 tokens") {
		t.Errorf("got %q", errs)
	}
}

func TestOverlayRenamesAModule(t *testing.T) {
	ws := testmod.Load(t, testmod.Write(t, "-- go.mod --\nmodule example.com/m/v2\ngo 1.26\n-- a/a.go --\npackage a\nconst N = 1\n-- m.go --\npackage m\n"))
	old := ws.With(map[string][]byte{"go.mod": []byte("module example.com/m\n")}).
		With(map[string][]byte{"b/b.go": []byte("package b\nimport \"example.com/m/a\"\nconst _ = a.N\n")})
	if diff := cmp.Diff([]string{"example.com/m", "example.com/m/a", "example.com/m/b"}, paths(old.Packages())); diff != "" {
		t.Error(diff)
	}
	if errs := errorsIn(old); errs != nil {
		t.Error(errs)
	}
	if back := old.With(map[string][]byte{"go.mod": []byte("module example.com/m/v2\n")}); back.Package("example.com/m/v2/b") == nil {
		t.Errorf("the packages are %q", paths(back.Packages()))
	}
}

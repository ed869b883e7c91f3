package decl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

func TestEffects(t *testing.T) {
	ws := testmod.Load(t, testmod.Write(t, "-- base.go --\npackage m\nconst Ten = 10\ntype P struct{ X, Y int }\n-- os_linux.go --\npackage m\nconst Page = 4096\n"))
	for _, test := range []struct{ code, want string }{ // «before→after»
		// Nothing.
		{"func f(a int) int { «return a→\n// why\nreturn (a)» }", ""},
		{"func f(v «interface{}→any», b []«byte→uint8») {}", ""},
		{"func f(«a→b» int) { «x→y» := «a→b»; _ = «x→y» }", ""},
		{"func f(v any) { switch «x→y» := v.(type) { case int: _ = «x→y» } }", ""},
		{"func f[«T→U» any](«T→U») { «a→b»: for { break «a→b» } }", ""},
		{"const K = «60→6 * 10»", ""},
		{"var s = «\"a\"→`a`»", ""},
		{"var p = []P{«P{1, 2}→{X: 1, Y: 2}»}", ""},
		{"import «\"os\"→o \"os\"»\nvar a = «os→o».Args", ""},
		{"func f() int { return «10→Ten» }", "f none"},
		// Bodies.
		{"func f(a, b int) int { return «a - b→b - a» }", "f body"},
		{"func f(«a, b→b, a» int) int { return a }", "f body"},
		{"func f(s []int) []int { return s[«1:→:1»] }", "f body"},
		{"func f() { x := 1; { x «:=→=» 2; _ = x }; _ = x }", "f body"},
		{"func f(s []any) { g(s«→...») }\nfunc g(...any) {}", "f body"},
		{"func f() { _ = «1→1.0» }", "f body"},
		{"func f() int { return «4096→Page» }", "f body"},
		{"import \"runtime\"\nvar _ = runtime.GC\nfunc f() bool { return «false→runtime.GOOS == \"zos\"» }", "f body"},
		{"import «\"math/rand\"→\"math/rand/v2\"»\nfunc f() { rand.Int() }", "f body"},
		{"func f() any { type «a→b» int; return «a→b»(0) }", "f body"},
		{"import \"missing.com/x\"\nfunc f() { x.«Equal→NotEmpty»() }", "f body"},
		{"«→//go:noinline\n»func f() {}", "f body"},
		{"func f() {\nprint(1)« //nolint→»\nprint(2)«→ //nolint»\n}", "f body"},
		{"func Example() {\n// Output:\n// «1→2»\n}", "Example body"},
		{"«→import _ \"embed\"»", " body"},
		{"«→func g() {}»", "g body added"},
		// Values and shapes.
		{"const K = «1→2»\nfunc f() int { return K }", "K value"},
		{"const (A = iota; «→N;» B)", "N body added, B value"},
		{"var a, b = 1, «2→3»", "a none, b value"},
		{"const K «→int8» = 1", "K shape"},
		{"func («→*»P) M() {}", "P.M shape"},
		{"type T «→=» int", "T shape"},
		{"type T struct{ A int `json:\"«a→b»\"` }", "T shape format"},
		{"func f() { var v struct{ A int `json:\"«a→b»\"` }; _ = v }", "f body format"},
		{"«func g() {}→»", "g shape"},
	} {
		var before, after strings.Builder
		for i, part := range strings.Split(strings.ReplaceAll("package m\n"+test.code, "»", "«"), "«") {
			old, now, _ := strings.Cut(part, "→")
			if i%2 == 0 {
				now = old
			}
			before.WriteString(old)
			after.WriteString(now)
		}
		with := func(src string) *workspace.Workspace { return ws.With(map[string][]byte{"m.go": []byte(src)}) }
		var got []string
		for _, c := range decl.Diff(with(before.String()), with(after.String()), []string{"m.go"}, (*workspace.Unit).Check) {
			line := fmt.Sprintf("%s %s", decl.Short(c.Name), c.Effect)
			if c.Added && c.Kind != decl.File {
				line += " added"
			}
			if c.Format {
				line += " format"
			}
			got = append(got, line)
		}
		if got := strings.Join(got, ", "); got != test.want {
			t.Errorf("%s: got %q, want %q", test.code, got, test.want)
		}
	}
}

func TestMovingAFile(t *testing.T) {
	const src = "package m\nfunc f() {}\n"
	ws := testmod.Load(t, testmod.Write(t, "-- a.go --\n"+src))
	for name, want := range map[string]string{"b.go": "none", "a_windows.go": "shape", "a_test.go": "shape"} {
		after := ws.With(map[string][]byte{"a.go": nil, name: []byte(src)})
		if got := decl.Effect(decl.Diff(ws, after, []string{"a.go", name}, (*workspace.Unit).Check)); string(got) != want {
			t.Errorf("moving a.go to %s has effect %s, want %s", name, got, want)
		}
	}
}

func TestShort(t *testing.T) {
	for name, want := range map[string]string{"example.com/m/store.DB.Flush": "DB.Flush", "m.F": "F", "gopkg.in/yaml.v3.Marshal": "Marshal", "example.com/m": ""} {
		if got := decl.Short(name); got != want {
			t.Errorf("Short(%q) = %q, want %q", name, got, want)
		}
	}
}

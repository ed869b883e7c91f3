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
	ws := testmod.Load(t, testmod.Write(t, `
-- base.go --
package m
import "math/bits"
const Ten = 10
const word = bits.UintSize
type P struct{ X, Y int }
-- os.go --
//go:build !plan9
package m
const Page = 4096
type Off = int64
-- lib/lib.go --
package lib
import "strconv"
const Seven = 7
const WordBytes = strconv.IntSize / 8
type Fixed = int64
`))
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
		{"type A = P\nfunc f(«A→P», []«A→P», func(«a A→P»)) { _ = «A→P»{} }", ""},
		{"var m = map[P][]int{«P→»{1, 2}: «[]int→»{3}}", ""},
		{"func f(v «interface{}→any») { print(«0x1→1») //nolint\n}", ""},
		{"func Example() {\n«→// Note\n\n»// Output: 1\n}", ""},
		// Only a constant of a dependency is exactly its value.
		{"import \"math\"\nvar _ = math.Pi\nfunc f() int { return «1<<31 - 1→math.MaxInt32» }", ""},
		{"import \"time\"\nfunc f() time.Duration { return «1e9→time.Second» }", ""},
		{"import \"crypto/md5\"\nvar _ = md5.New\nvar b [«16→md5.Size»]byte", ""},
		{"import \"example.com/m/lib\"\nvar _ lib.Fixed\nfunc f() int { return «7→lib.Seven» }", "f none"},
		{"func f() int { const k = 10; return «10→k» }", "f none"},
		{"var b [«10→Ten»]byte", "b none"},
		{"import \"example.com/m/lib\"\nvar _ lib.Fixed\nvar v «int64→lib.Fixed»", ""},
		// What varies by build is neither folded nor resolved.
		{"import \"math\"\nvar _ = math.Pi\nfunc f() int { return «1<<63 - 1→math.MaxInt» }", "f body"},
		{"func f() int { return «64→word» }", "f body"},
		{"func f() int { return «8→word / 8» }", "f body"},
		{"import \"example.com/m/lib\"\nvar _ lib.Fixed\nfunc f() int { return «8→lib.WordBytes» }", "f body"},
		{"func f() int { const k = word; return «64→k» }", "f body"},
		{"func f() uint { return «1<<64 - 1→^uint(0)» }", "f body"},
		{"type U uint\nfunc f() U { return «1<<64 - 1→^U(0)» }", "f body"},
		{"import \"unsafe\"\nvar _ unsafe.Pointer\nfunc f() uintptr { return «8→unsafe.Sizeof(0)» }", "f body"},
		{"type S struct{ b [word]byte }\nconst n = len(S{}.b)\nfunc f() int { return «64→n» }", "f body"},
		{"func f() { _ = [«64→word»]byte{} }", "f body"},
		{"func f() { _ = [«64→...»]byte{word - 1: 0} }", "f body"},
		{"var b [«64→word»]byte", "b shape"},
		{"func f(*[«64→word»]byte) {}", "f shape"},
		{"type T struct{ b [«64→word»]byte }", "T shape"},
		{"type A = struct{ b [word]byte }\nvar v «A→struct{ b [64]byte }»", "v shape"},
		{"var v «int64→Off»", "v shape"},
		{"func f() { type A = Off; var _ «int64→A» }", "f body"},
		{"func f() any { return «int64→Off»(1) }", "f body"},
		{"const (A = word; «B; C = 64→C = 64; B»)", "B value"},
		// Comments that tools obey.
		{"func f() {\nprint(1)« //nolint\n→\n//nolint\n»print(2)\n}", "f body"},
		{"var s = []int{\n1,« //nolint→»\n2,«→ //nolint»\n}", "s body"},
		{"func f() {\nprint(1)«→ // skipcq: GO-1»\n}", "f body"},
		{"«//nolint\n→»var (\na int\n)\n«→//nolint\n»var (\nb int\n)", " body"},
		{"func Example() {\n// Output: 1\n«→\n// Note\n»}", "Example body"},
		{"func Example() {\n«→// Note\n»// Output: 1\n}", "Example body"},
		// Bodies.
		{"func f() {}«→\n)»", " body"},
		{"func f() { _ = func(«...→[]»int) {} }", "f body"},
		{"func f(c chan int) { select { «case c <- 1:→default: c <- 1» } }", "f body"},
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
		for _, c := range decl.Diff(with(before.String()), with(after.String()), []string{"m.go"}, new(workspace.Checker)) {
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

func TestConstantsVaryWithoutFacts(t *testing.T) {
	const src = "package m\nimport \"math\"\nvar _ = math.Pi\nfunc f() int { return %s }\n"
	dir := testmod.Write(t, "-- m.go --\n"+fmt.Sprintf(src, "127"))
	ws, err := workspace.Load(t.Context(), workspace.Config{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	after := ws.With(map[string][]byte{"m.go": fmt.Appendf(nil, src, "math.MaxInt8")})
	if got := decl.Effect(decl.Diff(ws, after, []string{"m.go"}, new(workspace.Checker))); got != "body" {
		t.Errorf("the effect is %s, want body", got)
	}
}

func TestMovingAFile(t *testing.T) {
	const src = "package m\nfunc f() {}\n"
	ws := testmod.Load(t, testmod.Write(t, "-- a.go --\n"+src))
	for name, want := range map[string]string{"b.go": "none", "a_windows.go": "shape", "a_test.go": "shape"} {
		after := ws.With(map[string][]byte{"a.go": nil, name: []byte(src)})
		if got := decl.Effect(decl.Diff(ws, after, []string{"a.go", name}, new(workspace.Checker))); string(got) != want {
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

package blast_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/blast"
)

// In each case, callers are the functions that can call T.M or target. A decoy
// keeps the other calls from falling back on CHA.
func TestCallers(t *testing.T) {
	const prelude = `package m
import ("context"; "encoding/json"; "errors"; "fmt"; "maps"; "slices"; "sort"; "sync")
var _, _, _, _, _, _, _, _ = context.TODO, json.Valid, errors.New, fmt.Sprint, maps.Keys[map[int]int], slices.Max[[]int], sort.Ints, sync.OnceFunc
type I interface{ M() }
type T struct{}
func (T) M() {}
func (T) String() string { return "" }
type D struct{}
func (D) M() {}
func target() {}
func decoy() {}
func spared(i I, f func()) { i.M(); f() }
func init() { spared(D{}, decoy) }
`
	ws := testmod.Load(t, testmod.Write(t, "-- m.go --\n"+prelude))
	for _, test := range []struct{ callee, code, callers string }{
		{"T.M", "type A struct{ i I }; type B struct{ i I }; func x() { _, _ = A{T{}}, B{D{}} }; func a(v A) { v.i.M() }; func b(v B) { v.i.M() }", "a"},
		{"T.M", "func add(m map[int]I) { m[0] = T{} }; func a() { m := map[int]I{1: D{}}; add(m); m[0].M() }", "a"},
		{"T.M", "func set(p *I) { *p = T{} }; func a() { var i I = D{}; set(&i); i.M() }", "a"},
		{"T.M", "func x(c chan I) { c <- T{} }; func a() { c := make(chan I); c <- D{}; x(c); for i := range c { i.M() } }", "a"},
		{"T.M", "func two() (int, I) { return 0, T{} }; func a() { var i I = D{}; _, i = two(); i.M() }", "a"},
		{"T.M", "func a(is ...I) { append(is, D{})[0].M() }; func x() { a(D{}, T{}) }", "a"},
		{"T.M", "func a(v any) { switch v := v.(type) { case I: v.M() } }; func x() { a(D{}); a(T{}) }", "a"},
		{"T.M", "type W struct{ I }; func a(i I) { i.M() }; func x() { a(D{}); a(W{T{}}) }", "a"},
		{"T.M", "type W struct{ I }; func (W) N() {}; func a(i interface{ I; N() }) { i.M() }; func x() { a(W{D{}}); a(W{T{}}) }", "a"},
		{"T.M", "type W struct{ *T }; func a(i I) { i.M() }; func x() { a(D{}); a(W{}) }", "a"},
		{"T.M", "func a[E I](s []E) { s[0].M() }; func b[E I](s []E) { s[0].M() }; func x() { a([]T{}); a([]D{}); b([]D{}) }", "a"},
		{"T.M", "type L[E I] struct{ e E }; func (l L[E]) a() { l.e.M() }; var _, _ = L[T]{}, L[D]{}", "L.a"},
		{"T.M", "func seq(yield func(I) bool) { yield(D{}); yield(T{}) }; func a() { for i := range seq { i.M() } }", "a"},
		{"T.M", "func a(i I) { i.M() }", "a"}, // nothing flows there
		{"T.M", "var s sync.Map; func x() { s.Store(0, T{}) }; func a() { v, _ := s.Load(0); if v == nil { v = D{} }; v.(I).M() }", "a"},
		{"T.M", "func x(c context.Context) { context.WithValue(c, 0, T{}) }; func a(c context.Context) { i := I(D{}); i = c.Value(0).(I); i.M() }", "a"},
		{"T.M", "func a() { i := I(D{}); for i = range maps.Values(map[int]I{0: T{}}) {}; b(i) }; func b(i I) { i.M() }", "a b"},
		{"T.M", "func a(err error) { i := I(D{}); errors.As(err, &i); i.M() }; func x() { fmt.Errorf(\"\", T{}) }", "a"},
		{"T.String", "type W struct{ Ts []T }; func a() { fmt.Println(&W{}) }; func b() { fmt.Println(D{}) }", "a"},
		{"T.String", "func a(args ...any) { fmt.Println(args...) }; func x() { a(T{}) }", "a"},
		{"target", "var table = map[int]func(){0: target, 1: decoy}; func a() { table[0]() }", "a"},
		{"target", "type F func(); func (f F) M() { f() }; func x() { F(decoy).M(); I(F(target)).M() }", "F.M"},
		{"target", "func a() { new(sync.Once).Do(target) }; func b() { _, cancel := context.WithCancel(nil); cancel() }", "a"},
		{"target", "var once = sync.OnceFunc(target); func a() { once() }", "a once"},
	} {
		after := ws.With(map[string][]byte{"m.go": []byte(prelude + test.code)})
		if errs := after.UnitOf("m.go").Check().Errors; errs != nil {
			t.Fatal(errs)
		}
		var got []string
		for _, n := range new(graph.Index).Graph(after).Callers("example.com/m." + test.callee) {
			got = append(got, decl.Short(n.Name))
		}
		if slices.Sort(got); strings.Join(got, " ") != test.callers {
			t.Errorf("%s\n%s is called by %q, want %q", test.code, test.callee, got, test.callers)
		}
	}
}

func TestBlast(t *testing.T) {
	ws := testmod.Load(t, testmod.Write(t, `
-- api.go --
package m
import "example.com/m/internal/k"
const Limit = k.Base * 2
type hidden struct{}
func (hidden) Size() int { return 1 }
func New() hidden { return hidden{} }
-- internal/k/k.go --
package k
import (_ "embed"; "encoding/json")
const Base = 1
const Windows = 1
const Version = "1"
type Row struct{ Cell Cell }
type Cell struct{ N int }
type Plain struct{ P int }
func Encode(rows []Row) { json.Marshal(rows) }
//go:embed data
var Data string
func Read() string { return Data }
func asm() int { return 1 }
func leaf() int { return 2 }
func Build() (func() int, func() bool) { return func() int { return leaf() }, func() bool { return true } }
func one(f func() int) { f() }
func other(f func() bool) { f() }
func init() { a, b := Build(); one(a); other(b) }
//go:generate stringer -type=Color -linecomment
type Color int
const Red Color = 0 // red
-- internal/k/k.s --
CALL ·asm(SB)
-- internal/k/data --
text
-- internal/w/w_windows.go --
package w
import "example.com/m/internal/k"
func F() int { return k.Windows }
-- internal/w/w_windows_test.go --
package w
import "testing"
func TestF(*testing.T) { F() }
-- internal/lib/lib.go --
package lib
func F() int { return 1 }
-- internal/broken/b.go --
package broken
import "example.com/m/internal/lib"
var _ string = lib.F()
-- db/migrations/1.sql --
create table t;
`))
	g := new(graph.Index).Graph(ws)
	for _, test := range []struct{ file, old, new, want string }{
		{"internal/k/k.go", "Base = 1", "Base = 2", "1.00 Limit is exported API"},
		{"api.go", "Size() int", "Size() int8", "1.00 hidden.Size is exported API"},
		{"api.go", "return 1", "return 2", "0.03 "},
		{"api.go", "func New", "func Old() {}\nfunc New", "1.00 Old is added to the exported API"},
		{"internal/k/k.go", `"1"`, `"2"`, "1.00 Version is the release version"},
		{"internal/k/k.go", "N int", "M int", "1.00 Cell reaches an encoder, so its fields are a data format; Encode"},
		{"internal/k/k.go", "P int", "Q int", "0.03 "},
		{"db/migrations/1.sql", "t;", "u;", "1.00 db/migrations/1.sql is a migration"},
		{"go.mod", "go 1.26", "go 1.26\nrequire a.com/b v1.0.0", "1.00 go.mod changes its requirements"},
		{"internal/k/k.go", "// red", "// rouge", "0.80 Color is an input of stringer"},
		{"internal/k/k.go", "asm() int { return 1", "asm() int { return 3", "0.70 asm is named in internal/k/k.s"},
		{"internal/lib/lib.go", "1", "2", "0.70 example.com/m/internal/broken does not load; _"},
		{"internal/k/k.go", "Windows = 1", "Windows = 2", "0.37 Windows is read by 1 function in 1 package; F; TestF"},
		{"internal/k/data", "text", "more", "0.07 Data is read by 1 function in 1 package; Read"},
		{"internal/k/k.go", "return 2", "return 3", "0.07 leaf is called by 1 function in 1 package; Build; init; one"},
	} {
		before, _ := ws.ReadFile(test.file)
		change := edit.Change{File: test.file, Before: before, After: []byte(strings.Replace(string(before), test.old, test.new, 1))}
		changes := decl.Diff(ws, ws.With(map[string][]byte{test.file: change.After}), []string{test.file}, (*workspace.Unit).Check)
		b := blast.Measure(g, blast.Impact{Files: []edit.Change{change}, Decls: changes}, blast.Options{Names: true})
		got := b.String() + " " + b.Why
		for _, r := range b.Reached {
			got += "; " + decl.Short(r.Name)
		}
		for _, name := range b.Tests {
			got += "; " + decl.Short(name)
		}
		if got != test.want {
			t.Errorf("%s to %s:\n got %s\nwant %s", test.old, test.new, got, test.want)
		}
	}
}

func TestSearchStopsOnceTheScoreIsFull(t *testing.T) {
	src := "-- m.go --\npackage m\nfunc leaf() {}\nfunc hub() { leaf() }\n"
	for i := range 120 {
		src += fmt.Sprintf("func a%d() { hub() }\nfunc b%[1]d() { a%[1]d() }\n", i)
	}
	g := new(graph.Index).Graph(testmod.Load(t, testmod.Write(t, src)))
	impact := blast.Impact{Files: []edit.Change{{File: "m.go"}}, Decls: []decl.Change{g.Node("example.com/m.leaf").Change("body")}}
	for range 2 { // a search leaves no marks for the next
		quick, full := blast.Measure(g, impact, blast.Options{}), blast.Measure(g, impact, blast.Options{Names: true})
		if quick.Reach != 50.5 || full.Reach != 91 || quick.Score() != full.Score() || !strings.HasSuffix(quick.Why, "at least 99 more") {
			t.Errorf("got %#v and, with names, %#v", quick.Blast, full.Blast)
		}
	}
}

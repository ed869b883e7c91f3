package graph_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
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
		{"T.M", "type J interface{ M(int) }; func a(v any) { v.(J).M(0) }; func x() { a(T{}) }", ""},
		{"T.M", "func seq(yield func(I) bool) { yield(T{}) }; func a() { var i I = D{}; for i = range seq {}; i.M() }", "a"},
		{"T.M", "var v, w = func(i I) bool { i.M(); return true }(T{}), 0", "v w"},
		{"T.String", "func a(v any) { fmt.Println(v) }; func b(v any) { fmt.Println(v) }; func x() { a(T{}); b(D{}) }", "a"},
		{"T.String", "func a(m map[int]any) { fmt.Println(m) }; func x() { a(map[int]any{0: T{}}) }", "a"},
		{"target", "func a(f func()) { new(sync.Once).Do(f) }; func b(f func()) { new(sync.Once).Do(f) }; func x() { a(target); b(decoy) }", "a"},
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

// twoCalls has two calls that CHA would let reach T.M. Only a's does.
const twoCalls = `package m
type I interface{ M() }
type T struct{}
func (T) M() {}
type D struct{}
func (D) M() {}
func a(i I) { i.M() }
func b(i I) { i.M() }
func x() { a(T{}); b(D{}) }
`

// reached returns the direct callers of T.M in the code, and how exact that is.
func reached(g *graph.Graph) (string, graph.Precision) {
	reach := g.Reach([]decl.Delta{g.Node("example.com/m.T.M").Delta("body")}, math.Inf(1))
	var names []string
	for _, step := range reach.Steps {
		if step.Distance == 1 {
			names = append(names, decl.Short(step.Node.Name))
		}
	}
	slices.Sort(names)
	return strings.Join(names, " "), reach.Precision
}

func TestCodeThatSSALacks(t *testing.T) {
	ws := testmod.Load(t, testmod.Write(t, "-- m.go --\n"+twoCalls))
	for _, test := range []struct{ about, file, code, want string }{
		{"all is there", "n.go", "package m", "a"},
		{"a type error", "n.go", "package m; var _ int = false", "a b"},
		{"a syntax error", "n.go", "package m; func f( { b(", "a b"},
		{"another build has a call", "n_plan9.go", "package m; func c(i I) { i.M() }", "a c"},
		{"another build makes a T", "n_plan9.go", "package m; func c() { b(T{}) }", "a b"},
		{"another build passes one on", "n_plan9.go", "package m; func a(i I) { b(i) }", "a b"},
		{"a test passes a T", "n_test.go", "package m; func c() { b(T{}) }", "a"},
	} {
		next := ws.With(map[string][]byte{test.file: []byte(test.code)})
		if got, _ := reached(new(graph.Index).Graph(next)); got != test.want {
			t.Errorf("%s: T.M is called by %q, want %q", test.about, got, test.want)
		}
	}
}

// Once its context has ended, a workspace cannot run VTA. So an exact answer
// comes from the cache, and any other is the upper bound.
func TestWhenVTARuns(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ws, err := workspace.Load(ctx, workspace.Config{Dir: testmod.Write(t, "-- m.go --\n"+twoCalls), Cache: cache.Open(t.TempDir())})
	if err != nil {
		t.Fatal(err)
	}
	first := new(graph.Index).Graph(ws)
	if got, precision := reached(first); got != "a" || precision != graph.Exact {
		t.Fatalf("T.M is called by %q, with precision %d", got, precision)
	}
	cancel()
	for _, test := range []struct {
		added           string
		following, runs bool
	}{
		{added: "// a comment"},
		{added: "func f(n int) T { x(); println(n); return T{} }"},
		{added: "func f() { b(T{}) }", runs: true},
		{added: "func f() { b(D{}) }", following: true},
		{added: "func f(i I) { i.M() }", following: true, runs: true},
		{added: "func f(is []I) {}", runs: true},
		{added: "func (T) N() {}", runs: true},
		{added: "var v int", runs: true},
	} {
		g := new(graph.Index).Graph(ws.With(map[string][]byte{"m.go": []byte(twoCalls + test.added)}))
		if test.following {
			g = g.View(graph.Exact, first)
		}
		got, precision := reached(g)
		if ran := precision == graph.AtMost; ran != test.runs || !ran && got != "a" {
			t.Errorf("after %s, T.M is called by %q, with precision %d", test.added, got, precision)
		}
	}
}

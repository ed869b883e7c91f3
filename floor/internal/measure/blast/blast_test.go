package blast_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/blast"
)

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
		b := blast.Measure(g, impactOf(ws, change), blast.Options{Names: true, Passes: withinDefault})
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

func impactOf(ws *workspace.Workspace, change edit.Change) blast.Impact {
	after := ws.With(map[string][]byte{change.File: change.After})
	return blast.Impact{
		Files: []edit.Change{change},
		Decls: decl.Diff(ws, after, []string{change.File}, new(workspace.Checker)),
		After: func() *graph.Graph { return new(graph.Index).Graph(after) },
	}
}

func TestSearchStopsOnceTheScoreIsFull(t *testing.T) {
	src := "-- m.go --\npackage m\nfunc leaf() {}\nfunc hub() { leaf() }\n"
	for i := range 120 {
		src += fmt.Sprintf("func a%d() { hub() }\nfunc b%[1]d() { a%[1]d() }\n", i)
	}
	g := new(graph.Index).Graph(testmod.Load(t, testmod.Write(t, src)))
	impact := blast.Impact{Files: []edit.Change{{File: "m.go"}}, Decls: []decl.Delta{g.Node("example.com/m.leaf").Delta("body")}}
	for range 2 { // a search leaves no marks for the next
		quick, full := blast.Measure(g, impact, blast.Options{}), blast.Measure(g, impact, blast.Options{Names: true})
		if quick.Reach != 50.5 || full.Reach != 91 || quick.Score() != full.Score() || !strings.HasSuffix(quick.Why, "at least 99 more") {
			t.Errorf("got %#v and, with names, %#v", quick.Blast, full.Blast)
		}
	}
}

func withinDefault(b floor.Blast) bool { return b.Score() <= floor.Default().Blast }

func TestPrecision(t *testing.T) {
	// CHA lets 40 functions call each method. They all call Hub's, and none calls Leaf's.
	src := `-- internal/m/m.go --
package m
import "encoding/json"
type I interface{ M() }
type Leaf struct{}
func (Leaf) M() {}
type Hub struct{}
func (Hub) M() {}
func one(i I) { i.M() }
func start() { one(Leaf{}); encode(Hub{}) }
func encode(v any) { json.Marshal(v) }
func idle() {}
func named() {}
var _ = []func(){func() { named() }}
`
	for i := range 40 {
		src += fmt.Sprintf("func a%d(i I, f func()) { i.M(); f() }\nvar _ = func(int) { a%[1]d(Hub{}, idle) }\n", i)
	}
	for i := range 25 {
		src += fmt.Sprintf("func b%d() { named() }\n", i)
	}
	g := new(graph.Index).Graph(testmod.Load(t, testmod.Write(t, src)))
	never := func(floor.Blast) bool { return false }
	for _, test := range []struct {
		name   string
		effect verdict.Effect
		opts   blast.Options
		want   string
	}{
		{"Leaf.M", "body", blast.Options{}, "0.70 Leaf.M is called by at most 41 functions in 1 package"},
		{"Leaf.M", "body", blast.Options{Passes: withinDefault}, "0.06 Leaf.M is called by 1 function in 1 package"},
		{"Hub.M", "body", blast.Options{Passes: withinDefault}, "0.70 Hub.M is called by 40 functions in 1 package"},
		{"named", "body", blast.Options{Passes: withinDefault}, "0.55 named is called by at least 26 declarations in 1 package"},
		{"Leaf.M", "body", blast.Options{Passes: never}, "0.03 "},
		{"Leaf.M", "body", blast.Options{Passes: never, Names: true}, "0.06 Leaf.M is called by 1 function in 1 package"},
		{"Leaf", "shape", blast.Options{}, "1.00 Leaf may reach an encoder, so its fields may be a data format"},
		{"Leaf", "shape", blast.Options{Passes: withinDefault}, "0.08 Leaf is used by 2 functions in 1 package"},
		{"Hub", "shape", blast.Options{Passes: withinDefault}, "1.00 Hub reaches an encoder, so its fields are a data format"},
	} {
		n := g.Node("example.com/m/internal/m." + test.name)
		b := blast.Measure(g, blast.Impact{Files: []edit.Change{{File: n.File}}, Decls: []decl.Delta{n.Delta(test.effect)}}, test.opts)
		if got := b.String() + " " + b.Why; got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.name, got, test.want)
		}
	}
}

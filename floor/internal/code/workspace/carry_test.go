package workspace_test

import (
	"fmt"
	"go/ast"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

const carrying = `
-- go.mod --
module example.com/m
go 1.26
-- lib/lib.go --
package lib

const Size = 1

func Unused() {}
-- edited.go --
package m

const limit = 1

type (
	id    int
	base  struct{}
	other struct{ name string }
	box   struct {
		base
		key id
	}
)

func (base) close() int { return 0 }
func (other) close()    {}
func open() box         { return box{} }
-- kept.go --
package m

import "example.com/m/lib"

type own struct{}

func use() { println(limit, lib.Size, open().close(), open().key+open().key, min(1, 2), later()) }
`

// typesIn spells out what a version of a unit knows of each expression of a file.
func typesIn(c *workspace.Checked, file *ast.File) (all []string) {
	for n := range ast.Preorder(file) {
		if e, ok := n.(ast.Expr); ok && c.Info.TypeOf(e) != nil {
			id, _ := e.(*ast.Ident)
			all = append(all, fmt.Sprint(c.Info.TypeOf(e), c.Info.TypeOf(e).Underlying().String()[:2], c.Info.Types[e].Value, c.Info.Uses[id]))
		}
	}
	return all
}

func TestTypesAreCarriedUnlessTheyChange(t *testing.T) {
	ws := testmod.Load(t, testmod.Write(t, carrying))
	for _, c := range []struct {
		name, file, from, to string
		carried              bool
	}{
		{"a body", "edited.go", "return 0", "return 1", true},
		{"a new field", "edited.go", "key id", "key id; size int", true},
		{"a method of the same name goes", "edited.go", "func (other) close()    {}", "", true},
		{"an unused function of an import", "lib/lib.go", "Unused()", "Unused(int)", true},
		{"a type of the file gains a method", "edited.go", "func open", "func (own) shut() {}\nfunc open", false},
		{"a constant", "edited.go", "limit = 1", "limit = 2", false},
		{"a constant of an import", "lib/lib.go", "Size = 1", "Size = 2", false},
		{"a result", "edited.go", "close() int { return 0 }", "close() uint { return 0 }", false},
		{"a field's type", "edited.go", "key id", "key string", false},
		{"a type that is held and not named", "edited.go", "id    int", "id    string", false},
		{"a method hides an embedded one", "edited.go", "func open", "func (box) close() bool { return true }\nfunc open", false},
		{"a function hides a builtin", "edited.go", "func open", "func min(a, b int) int { return a }\nfunc open", false},
		{"a name comes to resolve", "edited.go", "func open", "func later() int { return 0 }\nfunc open", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			recent := new(workspace.Recent)
			recent.Checker().Check(ws.UnitOf("kept.go"))
			edited := ws.With(map[string][]byte{c.file: []byte(strings.Replace(string(ws.File(c.file).Data), c.from, c.to, 1))})
			got, want := recent.Checker().Check(edited.UnitOf("kept.go")), edited.UnitOf("kept.go").Check()

			file := got.Syntax("kept.go")
			if diff := cmp.Diff(typesIn(want, want.Syntax("kept.go")), typesIn(got.TypesOf(file), file)); diff != "" {
				t.Errorf("types differ from those of a new check:\n%s", diff)
			}
			if carried := got.TypesOf(file).Unit.Workspace != edited; carried != c.carried {
				t.Errorf("carried is %v", carried)
			}
		})
	}
}

// Each edit to another file leaves one more version in use. A long history must not keep them all.
func TestFewVersionsAreKept(t *testing.T) {
	const files = 20
	archive := "-- go.mod --\nmodule example.com/m\ngo 1.26\n"
	for i := range files {
		archive += fmt.Sprintf("-- f%d.go --\npackage m\nfunc f%[1]d() int { return 0 }\n", i)
	}
	ws, recent := testmod.Load(t, testmod.Write(t, archive)), new(workspace.Recent)
	var last *workspace.Checked
	for i := range files {
		name := fmt.Sprintf("f%d.go", i)
		ws = ws.With(map[string][]byte{name: fmt.Appendf(nil, "package m\nfunc f%d() int { return 1 }\n", i)})
		last = recent.Checker().Check(ws.UnitOf(name))
		recent.Trim(func(*workspace.File) bool { return false })
	}
	reached := map[*workspace.Checked]bool{}
	for queue := []*workspace.Checked{last}; len(queue) > 0; queue = queue[1:] {
		for _, file := range queue[0].Files {
			if version := queue[0].TypesOf(file); !reached[version] {
				reached[version], queue = true, append(queue, version)
			}
		}
	}
	if len(reached) > files/2 {
		t.Errorf("%d versions are still in use", len(reached))
	}
	for _, file := range last.Files {
		if len(typesIn(last.TypesOf(file), file)) != len(typesIn(last.TypesOf(last.Files[0]), last.Files[0])) {
			t.Errorf("%s has lost types", last.Fset.File(file.FileStart).Name())
		}
	}
}

package lsp

import (
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"slices"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
)

// A blast is what to add to the hover of one declaration's names in a buffer.
type blast struct {
	Text  string
	Names [][2]int // their offsets
}

// hover adds to gopls's hover the blast of what is under the cursor.
func (p *proxy) hover(r request, result object) object {
	known, contents := p.resultFor(r), get[object](result, "contents")
	if known == nil || contents == nil {
		return result
	}
	at := p.encoding.offset(p.documentOf(r.params).Text, get[position](r.params, "position"))
	for _, b := range known.Blasts {
		if slices.ContainsFunc(b.Names, func(name [2]int) bool { return name[0] <= at && at <= name[1] }) {
			rule := "\n\n"
			if get[string](contents, "kind") == "markdown" {
				rule = "\n\n---\n\n"
			}
			return with(result, "contents", with(contents, "value", get[string](contents, "value")+rule+b.Text))
		}
	}
	return result
}

// blasts measures each constant and function of the workspace that a file names.
// That is done ahead, as a hover cannot wait.
func (d *editorView) blasts(graph *graph.Graph, file string) (blasts []blast) {
	u := d.Workspace.UnitOf(file)
	if u == nil {
		return nil
	}
	names, _ := cache.Memo(d.Cache, cache.NewHash("names").Keys(u.Key()).String(file).Key(), func() (map[string][][2]int, error) {
		c, names := u.Check(), make(map[string][][2]int)
		if c.Syntax(file) == nil {
			return names, nil
		}
		for id := range astutil.Find[*ast.Ident](c.Syntax(file)) {
			switch obj := c.Info.ObjectOf(id); obj.(type) {
			case *types.Const, *types.Func:
				_, start := c.Locate(id.Pos())
				names[decl.Name(obj)] = append(names[decl.Name(obj)], [2]int{start, start + len(id.Name)})
			}
		}
		return names, nil
	})
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if node := graph.Node(name); node != nil && !node.Test {
			blasts = append(blasts, blast{describe(d.Suppose(node, "", false)), names[name]})
		}
	}
	return blasts
}

// describe claims no more than an upper bound of the blast can tell.
func describe(d verdict.Decision) string {
	b := d.Blast
	text := fmt.Sprintf("fixfloor: a change to its %s has blast %s at most (%s in %s, reach %v, %s). ",
		d.Effect, b.Blast, display.Count(b.Files, "file"), display.Count(b.Packages, "package"), b.Reach, display.Count(len(b.Tests), "test"))
	if d.Act == floor.Apply {
		return text + "A rule's fix here would be applied."
	}
	return text + "A rule's fix here may be proposed: " + d.Why
}

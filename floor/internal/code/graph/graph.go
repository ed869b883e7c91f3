package graph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A Graph is a snapshot's declarations, and who refers to and calls each.
// Its methods are safe for concurrent use.
type Graph struct {
	ws *workspace.Workspace
	// Scores come from the code alone, so that no test can change one, be it
	// by passing a value. All else includes the tests.
	code, all func() *program
	precision Precision
	earlier   *Graph
}

// A Precision says how a graph stands to the graph of record.
type Precision uint8

// The precisions. Only Exact may have to run VTA.
const (
	Exact   Precision = iota
	AtLeast           // it has only the calls that are certain
	AtMost            // it has all that their signatures allow
)

// View returns g with the given precision. Earlier, if not nil, is the graph of a
// snapshot that a run's own fixes made g's from. A dynamic call that both may have
// is judged by earlier's flows, as it is for fixes that are applied together. So
// rounds share one run of VTA.
func (g *Graph) View(precision Precision, earlier *Graph) *Graph {
	return &Graph{g.ws, g.code, g.all, precision, earlier}
}

// Like returns g with the precision of other.
func (g *Graph) Like(other *Graph) *Graph { return g.View(other.precision, nil) }

// codeView is what scores come from.
func (g *Graph) codeView() view {
	v := view{program: g.code(), precision: g.precision}
	if g.earlier != nil {
		v.earlier = g.earlier.code()
	}
	return v
}

// fullView has the tests too. Evidence rests on it, so it takes no earlier flows.
func (g *Graph) fullView() view { return view{program: g.all(), precision: g.precision} }

// Nodes returns every declaration, those of tests too.
func (g *Graph) Nodes() []*Node { return g.all().nodes }

// Node returns the named declaration, or nil.
func (g *Graph) Node(name string) *Node {
	if i, ok := g.all().find(name); ok {
		return g.all().node(i)
	}
	if nodes := g.Nodes(); decl.IsUnnamed(name) {
		if i := slices.IndexFunc(nodes, func(n *Node) bool { return n.Name == name }); i >= 0 {
			return nodes[i]
		}
	}
	return nil
}

// Users returns the declarations that refer to the named one, tests included.
func (g *Graph) Users(name string) []*Node {
	p := g.all()
	if i, ok := p.find(name); ok {
		return p.declarations(p.dependents(i))
	}
	return nil
}

// ErrNoMatch starts the error of a symbol that stands for no declaration.
var ErrNoMatch = errors.New("no package-level declaration or method matches")

// Lookup returns the one declaration that a person means by "import/path.Name",
// "pkg.Type.Method", "Name" or "file.go:LINE". Files are relative to the root,
// or the end of such a name.
func (g *Graph) Lookup(symbol string) (*Node, error) {
	file, lineText, located := strings.Cut(symbol, ".go:")
	lineText, _, _ = strings.Cut(lineText, ":")
	line, err := strconv.Atoi(lineText)
	if located && err != nil {
		return nil, fmt.Errorf("%s: want a line number after the file's name", symbol)
	}
	name := strings.NewReplacer("(*", "", "(", "", ")", "").Replace(symbol)
	var found []*Node
	for _, n := range g.Nodes() {
		switch {
		case located && (line < n.First || line > n.Last):
		case located && n.File == file+".go", !located && n.Name == name:
			return n, nil
		case located && strings.HasSuffix(n.File, "/"+file+".go"),
			!located && (strings.HasSuffix(n.Name, "/"+name) || strings.HasSuffix(n.Name, "."+name) || g.ws.File(n.File).Package+"."+decl.Short(n.Name) == name):
			found = append(found, n)
		}
	}
	slices.SortFunc(found, func(a, b *Node) int { return cmp.Compare(a.Name, b.Name) })
	switch found = slices.CompactFunc(found, func(a, b *Node) bool { return a.Name == b.Name }); len(found) {
	case 0:
		return nil, fmt.Errorf("%w %s; write import/path.Name, pkg.Type.Method or file.go:LINE", ErrNoMatch, symbol)
	case 1:
		return found[0], nil
	}
	var names strings.Builder
	for _, n := range found {
		names.WriteString("\n\t" + n.Name)
	}
	return nil, fmt.Errorf("%s is ambiguous; it could be:%s", symbol, names.String())
}

// Workspace returns the snapshot that g is the graph of.
func (g *Graph) Workspace() *workspace.Workspace { return g.ws }

// Broken returns the packages whose code has errors, so that edges may be missing.
func (g *Graph) Broken() []*workspace.Package { return g.code().broken }

// Encoded reports whether values of the named type reach an encoder, alone or
// inside others, so that its fields are a data format; and whether that is exact.
func (g *Graph) Encoded(name string) (encoded, exact bool) {
	edges, exact := g.codeView().choose(func(h *hierarchy) []edge { return h.encodings(idOf(name)) })
	return edges != nil, exact
}

// Tagged reports whether the named type is that of a field with a tag, or a part of one.
func (g *Graph) Tagged(name string) bool {
	h := g.code().hierarchy()
	return slices.ContainsFunc(h.withWholes(idOf(name)), func(t id) bool { return h.tagged[t] })
}

// Enumerated reports whether the named type has several constants, and no method
// that encodes them by name. Such a method is one that refers to others of the
// workspace's declarations than the type: to String, a table or the constants.
func (g *Graph) Enumerated(name string) bool {
	p := g.code()
	for _, method := range []string{".MarshalText", ".MarshalJSON", ".MarshalYAML", ".Value"} {
		if i, ok := p.find(name + method); ok {
			c := p.vertices[i].codes[0]
			if slices.ContainsFunc(slices.Concat(c.Calls, c.Uses), func(used id) bool { return used != idOf(name) }) {
				return false
			}
		}
	}
	constants := 0
	for _, n := range p.nodes {
		if n.Of == name {
			constants++
		}
	}
	return constants > 1
}

package ripple

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/floor/internal/decl"
	"github.com/fixfloor/fixfloor/floor/internal/ripple/flow"
	"github.com/fixfloor/fixfloor/floor/internal/workspace"
)

// A Graph is a snapshot's declarations, and who refers to and calls each.
// Its methods are safe for concurrent use.
type Graph struct {
	ws *workspace.Workspace
	// Scores come from the code alone, so that no test can change one, be it
	// by passing a value. All else includes the tests.
	code, all func() *web
}

// A web is a linked set of summaries. Declarations go by their index in it.
type web struct {
	nodes      [][]*Node // one for each build that declares the name
	index      map[flow.Node]int
	callers    [][]int // by name
	users      [][]int // other than callers
	generators []generator
	linked     map[string]bool
	broken     []*workspace.Package

	mu      sync.Mutex
	flows   func() *flow.Graph
	dynamic map[int][]int // memo of the flow graph's callers
}

func link(ws *workspace.Workspace, summaries []*summary) *web {
	w := &web{index: make(map[flow.Node]int), linked: make(map[string]bool), dynamic: make(map[int][]int)}
	var flows []*flow.Summary
	for _, s := range summaries {
		for i := range s.Nodes {
			id := flow.ID(s.Nodes[i].Name)
			if _, ok := w.index[id]; !ok {
				w.index[id], w.nodes = len(w.nodes), append(w.nodes, nil)
			}
			w.nodes[w.index[id]] = append(w.nodes[w.index[id]], &s.Nodes[i])
		}
		for _, name := range s.Linked {
			w.linked[name] = true
		}
		if s.Broken && len(s.Nodes) > 0 {
			w.broken = append(w.broken, ws.PackageOf(s.Nodes[0].File))
		}
		w.generators, flows = append(w.generators, s.Generators...), append(flows, &s.Flow)
	}
	w.flows = sync.OnceValue(func() *flow.Graph { return flow.Link(flows) })
	w.callers, w.users = make([][]int, len(w.nodes)), make([][]int, len(w.nodes))
	for from, variants := range w.nodes {
		for _, n := range variants {
			for to := range w.known(n.Calls) {
				w.callers[to] = append(w.callers[to], from)
			}
			for to := range w.known(n.Uses) {
				w.users[to] = append(w.users[to], from)
			}
		}
	}
	return w
}

// known yields the indexes of those of ids that the web has.
func (w *web) known(ids []flow.Node) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, id := range ids {
			if i, ok := w.index[id]; ok && !yield(i) {
				return
			}
		}
	}
}

func (w *web) find(name string) (int, bool) {
	i, ok := w.index[flow.ID(name)]
	return i, ok
}

func (w *web) node(i int) *Node { return w.nodes[i][0] }

// dynamicCallers returns those that run i's code through an interface or a
// function value, or hand it to a dependency.
func (w *web) dynamicCallers(i int) []int {
	w.mu.Lock()
	defer w.mu.Unlock()
	callers, ok := w.dynamic[i]
	if !ok {
		callers = slices.Sorted(w.known(w.flows().Callers(flow.ID(w.node(i).Name))))
		w.dynamic[i] = callers
	}
	return callers
}

func (w *web) encoded(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flows().Encoded(flow.ID(name))
}

func (w *web) list(indexes []int) []*Node {
	slices.Sort(indexes)
	var nodes []*Node
	for _, i := range slices.Compact(indexes) {
		nodes = append(nodes, w.node(i))
	}
	return nodes
}

// Nodes yields every declaration, those of tests too.
func (g *Graph) Nodes() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for _, variants := range g.all().nodes {
			for _, n := range variants {
				if !yield(n) {
					return
				}
			}
		}
	}
}

// Node returns the named declaration, or nil.
func (g *Graph) Node(name string) *Node {
	if i, ok := g.all().find(name); ok {
		return g.all().node(i)
	}
	return nil
}

// Users returns the declarations that refer to the named one, tests included.
func (g *Graph) Users(name string) []*Node {
	w := g.all()
	if i, ok := w.find(name); ok {
		return w.list(slices.Concat(w.callers[i], w.users[i]))
	}
	return nil
}

// Callers returns the declarations that may call the named one in any way, or
// hand it to a dependency, tests included.
func (g *Graph) Callers(name string) []*Node {
	w := g.all()
	if i, ok := w.find(name); ok {
		return w.list(slices.Concat(w.callers[i], w.dynamicCallers(i)))
	}
	return nil
}

// References returns the workspace's declarations that the named one refers to.
func (g *Graph) References(name string) []*Node {
	w := g.all()
	var found []int
	if i, ok := w.find(name); ok {
		for _, n := range w.nodes[i] {
			found = slices.AppendSeq(found, w.known(slices.Concat(n.Calls, n.Uses)))
		}
	}
	return w.list(found)
}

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
	for n := range g.Nodes() {
		switch {
		case located && (line < n.Line || line > n.EndLine):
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
		return nil, fmt.Errorf("no package-level declaration or method matches %s; write import/path.Name, pkg.Type.Method or file.go:LINE", symbol)
	case 1:
		return found[0], nil
	}
	var names strings.Builder
	for _, n := range found {
		names.WriteString("\n\t" + n.Name)
	}
	return nil, fmt.Errorf("%s is ambiguous; it could be:%s", symbol, names.String())
}

package graph

import (
	"iter"
	"slices"
	"sync"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph/flow"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A web is a linked set of summaries. Its vertices go by their index.
type web struct {
	vertices   []vertex
	index      map[flow.Node]int
	nodes      []*Node // a name has one for each build that declares it
	generators []Generator
	linked     map[string]bool
	broken     []*workspace.Package

	marks sync.Pool // of *[]bool, by vertex, all false

	mu      sync.Mutex
	flows   func() *flow.Graph
	dynamic map[int][]int // memo of the flow graph's callers
}

// A vertex is a declaration or a closure. Reports name a closure by the
// declaration that holds it, but what reaches one closure of a function does
// not reach the callers of its others.
type vertex struct {
	id        flow.Node
	node      *Node
	top       int   // the declaration
	holdsCode bool  // it is, or is in, a function or a variable
	outer     int   // the code around a closure; otherwise -1
	closures  []int // of a declaration, at any depth
	callers   []int // by name
	users     []int // other than callers
}

func link(ws *workspace.Workspace, summaries []*summary) *web {
	w := &web{index: make(map[flow.Node]int), linked: make(map[string]bool), dynamic: make(map[int][]int)}
	var flows []*flow.Summary
	for _, s := range summaries {
		for i := range s.Nodes {
			w.add(&s.Nodes[i])
		}
		for _, name := range s.Linked {
			w.linked[name] = true
		}
		if s.Broken && len(s.Nodes) > 0 {
			w.broken = append(w.broken, ws.PackageOf(s.Nodes[0].File))
		}
		w.generators, flows = append(w.generators, s.Generators...), append(flows, &s.Flow)
	}
	w.marks.New = func() any { return new(make([]bool, len(w.vertices))) }
	w.flows = sync.OnceValue(func() *flow.Graph { return flow.Link(flows) })
	for _, n := range w.nodes {
		for _, c := range n.Code {
			from := w.index[c.ID]
			for to := range w.known(c.Calls) {
				w.vertices[to].callers = append(w.vertices[to].callers, from)
			}
			for to := range w.known(c.Uses) {
				w.vertices[to].users = append(w.vertices[to].users, from)
			}
		}
	}
	return w
}

func (w *web) add(n *Node) {
	w.nodes = append(w.nodes, n)
	for _, c := range n.Code {
		if _, ok := w.index[c.ID]; ok {
			continue
		}
		i := len(w.vertices)
		w.index[c.ID] = i
		v := vertex{id: c.ID, node: n, top: w.index[n.Code[0].ID], outer: -1, holdsCode: n.Kind == decl.Func || n.Kind == decl.Var}
		if c.In != 0 {
			v.outer = w.index[c.In]
			w.vertices[v.top].closures = append(w.vertices[v.top].closures, i)
		}
		w.vertices = append(w.vertices, v)
	}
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

func (w *web) node(i int) *Node { return w.vertices[i].node }

// dynamicCallers returns those that call i through an interface or a function
// value, or hand it to a dependency.
func (w *web) dynamicCallers(i int) []int {
	w.mu.Lock()
	defer w.mu.Unlock()
	callers, ok := w.dynamic[i]
	if !ok {
		callers = slices.Sorted(w.known(w.flows().Callers(w.vertices[i].id)))
		w.dynamic[i] = callers
	}
	return callers
}

func (w *web) encoded(name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flows().Encoded(flow.ID(name))
}

// declarations returns the declarations that hold the given vertices.
func (w *web) declarations(vertices []int) (nodes []*Node) {
	tops := make([]int, len(vertices))
	for i, v := range vertices {
		tops[i] = w.vertices[v].top
	}
	slices.Sort(tops)
	for _, i := range slices.Compact(tops) {
		nodes = append(nodes, w.node(i))
	}
	return nodes
}

package graph

import (
	"slices"
	"sync"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A program is a linked set of summaries. Its vertices go by their index.
type program struct {
	ws         *workspace.Workspace
	summaries  []*summary
	vertices   []vertex
	index      map[id]int
	nodes      []*Node // a name has one for each build that declares it
	generators []Generator
	linked     []string
	broken     []*workspace.Package

	hierarchy func() *hierarchy
	flows     func() flows
	readers   func() map[id][]int // by variable
	writes    cache.Table[int, []id]
	dynamic   cache.Table[viewed, callers]
}

// A vertex is a declaration or a closure. Reports name a closure by the
// declaration that holds it, but what reaches one closure of a function does
// not reach the callers of its others.
type vertex struct {
	id       id
	node     *Node
	codes    []*code // one for each build that declares it
	top      int     // the declaration
	outer    int     // the code around a closure; otherwise -1
	closures []int   // of a declaration, at any depth
	callers  []int   // by name
	users    []int   // other than callers
}

func link(ws *workspace.Workspace, summaries []*summary, tests bool) *program {
	p := &program{ws: ws, summaries: summaries, index: make(map[id]int)}
	for _, s := range summaries {
		for i := range s.Nodes {
			p.add(&s.Nodes[i])
		}
		if s.Broken && len(s.Nodes) > 0 {
			p.broken = append(p.broken, ws.PackageOf(s.Nodes[0].File))
		}
		p.generators = append(p.generators, s.Generators...)
		p.linked = append(p.linked, s.Linked...)
	}
	for _, s := range summaries {
		for c := range s.codes() {
			from := p.index[c.ID]
			for _, callee := range c.Calls {
				if to, ok := p.index[callee]; ok {
					p.vertices[to].callers = append(p.vertices[to].callers, from)
				}
			}
			for _, used := range c.Uses {
				if to, ok := p.index[used]; ok {
					p.vertices[to].users = append(p.vertices[to].users, from)
				}
			}
		}
	}
	p.hierarchy = sync.OnceValue(func() *hierarchy { return newHierarchy(summaries) })
	p.readers = sync.OnceValue(p.findReaders)
	p.flows = sync.OnceValue(func() flows {
		key := cache.NewHash("flows").Bool(tests).Keys(ws.Environment())
		for _, s := range summaries {
			key.Keys(s.FlowKey)
		}
		found, _ := cache.Memo(ws.Cache, key.Key(), func() (flows, error) { return analyse(ws, p, tests) })
		return found // after an error it is nil, which leaves the upper bound
	})
	return p
}

func (p *program) add(n *Node) {
	p.nodes = append(p.nodes, n)
	for j := range n.Code {
		c := &n.Code[j]
		if i, ok := p.index[c.ID]; ok {
			p.vertices[i].codes = append(p.vertices[i].codes, c)
			continue
		}
		i := len(p.vertices)
		p.index[c.ID] = i
		v := vertex{id: c.ID, node: n, codes: []*code{c}, top: p.index[n.Code[0].ID], outer: -1}
		if c.In != 0 {
			v.outer = p.index[c.In]
			p.vertices[v.top].closures = append(p.vertices[v.top].closures, i)
		}
		p.vertices = append(p.vertices, v)
	}
}

func (p *program) find(name string) (int, bool) {
	i, ok := p.index[idOf(name)]
	return i, ok
}

// findIn is find for a name that may be an init or a _.
func (p *program) findIn(file, name string) (int, bool) {
	i, ok := p.index[declID(file, name)]
	return i, ok
}

// dependents returns the vertices that call i by name, or refer to it.
func (p *program) dependents(i int) []int {
	return slices.Concat(p.vertices[i].callers, p.vertices[i].users)
}

func (p *program) node(i int) *Node { return p.vertices[i].node }

// A view is a program with a choice of its dynamic calls.
type view struct {
	*program
	precision Precision
	earlier   *program // may be nil: see [Graph.View]
}

// choose returns those of the edges to a function or type that v has, and
// whether the graph of record is known to have the same.
func (v view) choose(edgesTo func(*hierarchy) []edge) (chosen []edge, exact bool) {
	var old []edge
	if v.earlier != nil && v.precision == Exact {
		old = edgesTo(v.earlier.hierarchy())
	}
	exact = true
	for _, e := range edgesTo(v.hierarchy()) {
		has := e.certain || v.precision == AtMost
		switch {
		case e.certain:
		case v.precision != Exact:
			exact = false
		default: // only now does VTA run
			source := v.program
			if slices.ContainsFunc(old, e.equal) {
				source = v.earlier
			}
			has = source.flows().allow(e)
			exact = exact && source.flows() != nil
		}
		if has {
			chosen = append(chosen, e)
		}
	}
	return chosen, exact
}

// A viewed is a vertex in a view.
type viewed struct {
	view
	vertex int
}

// callers are some vertices, and whether the graph of record has the same.
type callers struct {
	vertices []int
	exact    bool
}

// dynamicCallers returns those that call i through an interface or a function
// value, or hand it to a dependency.
func (v view) dynamicCallers(i int) callers {
	return v.dynamic.Get(viewed{v, i}, func() callers {
		return v.sources(func(h *hierarchy) []edge { return h.edgesTo(v.vertices[i].id) })
	})
}

// askers returns those that ask whether a value has the method i.
func (v view) askers(i int) callers {
	return v.sources(func(h *hierarchy) []edge { return h.questions(v.vertices[i].id) })
}

// sources returns where those of some edges that v has come from.
func (v view) sources(edgesTo func(*hierarchy) []edge) callers {
	edges, exact := v.choose(edgesTo)
	var vertices []int
	for _, e := range edges {
		vertices = append(vertices, v.index[e.in])
	}
	return callers{sortedSet(vertices), exact}
}

// declarations returns the declarations that hold the given vertices.
func (p *program) declarations(vertices []int) (nodes []*Node) {
	tops := make([]int, len(vertices))
	for i, v := range vertices {
		tops[i] = p.vertices[v].top
	}
	for _, i := range sortedSet(tops) {
		nodes = append(nodes, p.node(i))
	}
	return nodes
}

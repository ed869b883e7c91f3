package flow

import (
	"regexp"
	"slices"
)

// A Graph is the flow graph of a whole program. It answers one query at a time.
type Graph struct {
	index         map[Node]int32
	next, prev    adjacency
	labels        []*Label
	labelsAt      map[int32][]*Label
	labelsOf      map[Node][]*Label // by the declarations of their functions and methods
	wholes        map[Node][]*Label // by their Parts
	sitesAt       map[int32][]*Site
	unresolved    map[Node][]*Site // by Keys or Method, the calls that nothing flows to
	fromOutside   map[Node][]*Site // likewise, those whose operand may come from a dependency
	handed        []bool           // by node: it flows to a dependency that may give it back
	reachedSites  map[Node][]*Site // memo, by label
	seen          []uint32         // by node: the last search that met it
	searches      uint32
	encodedLabels map[Node]bool
}

// adjacency lists the neighbours of node i in to[start[i]:start[i+1]].
type adjacency struct{ start, to []int32 }

func newAdjacency(n int, from, to []int32) adjacency {
	a := adjacency{make([]int32, n+2), make([]int32, len(to))}
	for _, f := range from {
		a.start[f+2]++
	}
	for i := 2; i < len(a.start); i++ {
		a.start[i] += a.start[i-1]
	}
	for i, f := range from {
		a.to[a.start[f+1]] = to[i]
		a.start[f+1]++
	}
	return a
}

func (a adjacency) of(i int32) []int32 { return a.to[a.start[i]:a.start[i+1]] }

// Link joins summaries into a graph.
func Link(summaries []*Summary) *Graph {
	size := 0
	for _, s := range summaries {
		size += len(s.Edges) / 2
	}
	g := &Graph{
		index: make(map[Node]int32, size), labelsAt: make(map[int32][]*Label), labelsOf: make(map[Node][]*Label),
		wholes: make(map[Node][]*Label), sitesAt: make(map[int32][]*Site), reachedSites: make(map[Node][]*Site),
	}
	from, to := make([]int32, 0, size), make([]int32, 0, size)
	g.intern(0)
	g.intern(outside)
	g.intern(foreign)
	for _, s := range summaries {
		for i := 0; i < len(s.Edges); i += 2 {
			from, to = append(from, g.intern(s.Edges[i])), append(to, g.intern(s.Edges[i+1]))
		}
		for i := range s.Sites {
			at := g.intern(s.Sites[i].Node)
			g.sitesAt[at] = append(g.sitesAt[at], &s.Sites[i])
		}
		for i := range s.Labels {
			g.addLabel(&s.Labels[i])
		}
	}
	g.next, g.prev = newAdjacency(len(g.index), from, to), newAdjacency(len(g.index), to, from)
	g.seen = make([]uint32, len(g.index))
	g.findFallbacks()
	return g
}

func (g *Graph) intern(n Node) int32 {
	i, ok := g.index[n]
	if !ok {
		i = int32(len(g.index))
		g.index[n] = i
	}
	return i
}

func (g *Graph) addLabel(l *Label) {
	at := g.intern(l.Node)
	g.labels, g.labelsAt[at] = append(g.labels, l), append(g.labelsAt[at], l)
	if l.Func != 0 {
		g.labelsOf[l.Func] = append(g.labelsOf[l.Func], l)
	}
	for _, m := range l.Methods {
		if m.Decl != 0 {
			g.labelsOf[m.Decl] = append(g.labelsOf[m.Decl], l)
		}
	}
	for _, p := range l.Parts {
		g.wholes[p] = append(g.wholes[p], l)
	}
}

// search visits each node that can be reached from seeds along edges, or by way
// of the further seeds that visit returns.
func (g *Graph) search(edges adjacency, seeds []Node, visit func(int32) []Node) {
	g.searches++
	var stack []int32
	push := func(i int32) {
		if g.seen[i] != g.searches {
			g.seen[i], stack = g.searches, append(stack, i)
		}
	}
	for {
		for _, n := range seeds {
			if i, ok := g.index[n]; ok && n != 0 {
				push(i)
			}
		}
		if len(stack) == 0 {
			return
		}
		i := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, j := range edges.of(i) {
			push(j)
		}
		seeds = visit(i)
	}
}

// operands returns the nodes of the sites that satisfy keep.
func (g *Graph) operands(keep func(*Site) bool) (nodes []Node) {
	for _, sites := range g.sitesAt {
		if slices.ContainsFunc(sites, keep) {
			nodes = append(nodes, sites[0].Node)
		}
	}
	return nodes
}

// findFallbacks finds the calls that get CHA's edges.
func (g *Graph) findFallbacks() {
	// What a dependency is handed, it may call: with its own values, and
	// keeping the results.
	seeds, kept := []Node{outside}, g.operands(func(s *Site) bool { return s.Kind >= Handed })
	g.search(g.prev, g.operands(func(s *Site) bool { return s.Kind >= Lent }), func(i int32) (results []Node) {
		for _, l := range g.labelsAt[i] {
			seeds, results = append(seeds, l.In...), append(results, l.Out...)
		}
		kept = append(kept, results...)
		return results
	})
	g.handed = make([]bool, len(g.index))
	g.search(g.prev, kept, func(i int32) []Node {
		g.handed[i] = true
		return nil
	})
	g.fromOutside, g.unresolved = make(map[Node][]*Site), make(map[Node][]*Site)
	g.search(g.next, seeds, func(i int32) (results []Node) {
		for _, site := range g.sitesAt[i] {
			file(g.fromOutside, site)
			results = append(results, site.Results...)
		}
		return results
	})

	seeds = append(seeds, foreign)
	for _, l := range g.labels {
		seeds = append(seeds, l.Node)
	}
	for _, sites := range g.fromOutside {
		for _, site := range sites {
			seeds = append(seeds, site.Results...)
		}
	}
	g.search(g.next, seeds, func(int32) []Node { return nil })
	for i, sites := range g.sitesAt {
		if g.seen[i] != g.searches {
			for _, site := range sites {
				if !site.Generic {
					file(g.unresolved, site)
				}
			}
		}
	}
}

func file(index map[Node][]*Site, site *Site) {
	switch site.Kind {
	case Invoked:
		index[ID(site.Method)] = append(index[ID(site.Method)], site)
	case Called:
		for _, key := range site.Keys {
			index[key] = append(index[key], site)
		}
	}
}

// flowsTo returns the sites whose operands l flows to.
func (g *Graph) flowsTo(l *Label) []*Site {
	sites, ok := g.reachedSites[l.Node]
	if !ok {
		g.search(g.next, []Node{l.Node}, func(i int32) []Node {
			sites = append(sites, g.sitesAt[i]...)
			return nil
		})
		g.reachedSites[l.Node] = sites
	}
	return sites
}

// candidates returns the sites that l flows to, and the calls with one of the
// given keys that get CHA's edges to it.
func (g *Graph) candidates(l *Label, keys ...Node) []*Site {
	sites := slices.Clip(g.flowsTo(l))
	for _, key := range keys {
		if sites = append(sites, g.unresolved[key]...); g.handed[g.index[l.Node]] {
			sites = append(sites, g.fromOutside[key]...)
		}
	}
	return sites
}

// Callers returns the declarations and closures that may call fn other than by
// name, or that hand it to a dependency.
func (g *Graph) Callers(fn Node) (callers []Node) {
	for _, l := range g.labelsOf[fn] {
		if l.Func == fn {
			for _, site := range g.candidates(l, l.Keys...) {
				if site.Kind >= Lent || site.Kind == Called && slices.ContainsFunc(site.Keys, func(k Node) bool { return slices.Contains(l.Keys, k) }) {
					callers = append(callers, site.Code)
				}
			}
		}
		for _, m := range l.Methods {
			if m.Decl == fn {
				callers = append(callers, g.methodCallers(l, m.Name)...)
			}
		}
	}
	slices.Sort(callers)
	return slices.Compact(callers)
}

// wellKnown matches the methods that libraries look for in any value.
var wellKnown = regexp.MustCompile(`^((Unm|M)arshal.*|Gob(En|De)code|Append(Text|Binary)|(Go)?String|Error|Format|Unwrap|Is|As|` +
	`IsZero|Equal|Scan|Value|LogValue|WriteTo|ReadFrom|WriteString|Flush|Close)$`)

func (g *Graph) methodCallers(l *Label, name string) (callers []Node) {
	known, exported := wellKnown.MatchString(name), name[0] < 'a' && name[0] != '_'
	sites := g.candidates(l, ID(name))
	embedded := slices.ContainsFunc(sites, func(s *Site) bool { return s.Kind == Embedded && s.Method == name })
	for _, site := range sites {
		calls := site.Kind == Invoked && site.Method == name ||
			site.Kind >= Handed && (known || slices.Contains(site.Needs, name)) ||
			site.Kind == Reflected && exported
		if calls && (embedded || l.implements(site.Needs)) {
			callers = append(callers, site.Code)
		}
	}
	// Reflection also finds the value inside others.
	for _, whole := range g.wholesOf(l, exported) {
		for _, site := range g.flowsTo(whole) {
			if len(site.Needs) == 0 && (site.Kind >= Handed && known || site.Kind == Reflected) {
				callers = append(callers, site.Code)
			}
		}
	}
	return callers
}

// wholesOf returns the labels of the types that hold l's, at any depth.
func (g *Graph) wholesOf(l *Label, wanted bool) (wholes []*Label) {
	seen := map[Node]bool{l.Node: true}
	for queue := []*Label{l}; wanted && len(queue) > 0; queue = queue[1:] {
		for _, whole := range g.wholes[queue[0].Node] {
			if !seen[whole.Node] {
				seen[whole.Node], queue, wholes = true, append(queue, whole), append(wholes, whole)
			}
		}
	}
	return wholes
}

func (l *Label) implements(methods []string) bool {
	for _, name := range methods {
		if !slices.ContainsFunc(l.Methods, func(m Method) bool { return m.Name == name }) {
			return false
		}
	}
	return true
}

// Encoded reports whether values of the declared type typ reach an encoder,
// alone or inside others, so that its fields are a data format.
func (g *Graph) Encoded(typ Node) bool {
	if g.encodedLabels == nil {
		g.encodedLabels = make(map[Node]bool)
		g.search(g.prev, g.operands(func(s *Site) bool { return s.Kind == Encoded }), func(i int32) []Node {
			for _, l := range g.labelsAt[i] {
				g.encodedLabels[l.Node] = true
			}
			return nil
		})
	}
	l := &Label{Node: part(typ, kindLabel, 0)}
	return g.encodedLabels[l.Node] || slices.ContainsFunc(g.wholesOf(l, true), func(w *Label) bool { return g.encodedLabels[w.Node] })
}

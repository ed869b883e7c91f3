package graph

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
)

// A Reach is all that some changes reach.
type Reach struct {
	Derived []*Node // the constants and types that change with them
	Steps   []Step  // nearest first
	Sum     float64 // see [floor.Blast.Reach]
	Partial bool    // the search stopped at its limit
	// Precision is Exact unless the graph is a bound, and that made a difference.
	Precision Precision
}

// A Step is a declaration that a change reaches.
type Step struct {
	Node, Via *Node
	Distance  int
	// Reads is set for a direct reader or user of a changed value or shape.
	// The change is as good as an edit to it.
	Reads bool
}

// A visit is a step to a vertex.
type visit struct{ vertex, distance int }

// Reach returns what changes reach in the code, without the tests. It may stop
// once the sum is over limit.
func (g *Graph) Reach(changes []decl.Delta, limit float64) Reach {
	return g.codeView().search(changes, limit)
}

// search goes breadth first, so each declaration gets its least distance. It
// stops once the reach is over limit, but not before it has all direct readers and
// callers. Otherwise each fix near a hub would cost a walk of the whole program.
func (v view) search(changes []decl.Delta, limit float64) (out Reach) {
	changed, used := make(map[int]bool), make(map[int]bool)
	var seeds []int
	var seed func(i int, wholly, fromConst bool)
	seed = func(i int, wholly, fromConst bool) {
		if !changed[i] {
			changed[i] = true
			seeds = append(seeds, i)
		}
		if !wholly || used[i] {
			return
		}
		used[i] = true
		for _, user := range v.vertices[i].users {
			if n := v.node(user); n.Kind == decl.Const || n.Kind == decl.Type && (fromConst || n.Alias) {
				if !changed[user] {
					out.Derived = append(out.Derived, n)
				}
				seed(user, true, fromConst)
			}
		}
	}
	// One that changes only by way of a seed is that seed's user, as it would be
	// in any other file.
	var reached []int
	for _, indirect := range []bool{false, true} {
		for _, c := range changes {
			i, ok := v.find(c.Name)
			if !ok || c.Indirect != indirect || c.Added || c.Kind == decl.File || c.Effect == verdict.None {
				continue
			}
			if c.Effect != verdict.Body {
				seed(i, true, c.Kind == decl.Const)
				reached = slices.Concat(reached, v.vertices[i].callers, v.vertices[i].users)
			} else if c.Kind == decl.Func && !(indirect && slices.ContainsFunc(reached, func(user int) bool { return v.vertices[user].top == i })) {
				seed(i, false, false)
			}
		}
	}

	var queue []visit
	seen := make(map[int]bool)
	add := func(i, via, distance int, reads bool) {
		out.Steps = append(out.Steps, Step{v.node(i), v.node(via), distance, reads})
		if v.node(i).HoldsCode() {
			out.Sum += math.Ldexp(1, 1-distance)
		}
	}
	reach := func(via, distance int, reads bool, vertices []int) {
		via = v.vertices[via].top
		for _, i := range vertices {
			if distance > 1 && out.Sum > limit {
				out.Partial = true
				return
			}
			if top := v.vertices[i].top; changed[top] {
				// It is a seed, and counts only as the direct user of another.
				if !seen[top] && top != via && distance == 1 && v.node(top).HoldsCode() {
					seen[top] = true
					add(top, via, distance, reads)
				}
				continue
			}
			for ; i >= 0 && !seen[i]; i = v.vertices[i].outer {
				seen[i] = true
				queue = append(queue, visit{i, distance})
				if v.vertices[i].top == i {
					add(i, via, distance, reads)
				}
			}
		}
	}
	for _, i := range seeds {
		if used[i] {
			reach(i, 1, true, slices.Concat(v.vertices[i].callers, v.vertices[i].users))
		}
	}
	follow := func(i, distance int) {
		at := &v.vertices[i]
		if at.node.Entry {
			return
		}
		reach(i, distance, false, at.callers)
		if at.node.Kind != decl.Func {
			reach(i, distance, false, at.users)
		}
		if at.node.HoldsCode() && !out.Partial {
			dynamic := v.dynamicCallers(i)
			if !dynamic.exact {
				out.Precision = cmp.Or(v.precision, AtMost)
			}
			reach(i, distance, false, dynamic.vertices)
		}
	}
	for _, i := range seeds {
		follow(i, 1)
		for _, closure := range v.vertices[i].closures {
			follow(closure, 1)
		}
	}
	for next := 0; next < len(queue) && !out.Partial; next++ {
		follow(queue[next].vertex, queue[next].distance+1)
	}
	return out
}

// Tests returns the names of the tests that changes reach, or are made in, sorted.
func (g *Graph) Tests(changes []decl.Delta) (tests []string) {
	if decl.Effect(changes) == verdict.None {
		return nil
	}
	v := g.fullView()
	startUp := make(map[string]bool) // packages whose tests all depend on what is reached
	add := func(n *Node) {
		short := decl.Short(n.Name)
		if n.Entry {
			tests = append(tests, n.Name)
		} else if short == "init" || n.Test && (short == "TestMain" || short == "_" || isSuiteMethod(short)) {
			startUp[g.ws.PackageOf(n.File).Dir] = true
		}
	}
	for _, c := range changes {
		if i, ok := v.find(c.Name); ok && c.Effect != verdict.None {
			add(v.node(i))
		} else if c.Added && c.Test && c.Kind == decl.Func && isEntryName(decl.Short(c.Name)) {
			tests = append(tests, c.Name)
		}
	}
	for _, s := range v.search(changes, math.Inf(1)).Steps {
		add(s.Node)
	}
	for _, n := range v.nodes {
		if n.Entry && len(startUp) > 0 && startUp[g.ws.PackageOf(n.File).Dir] {
			tests = append(tests, n.Name)
		}
	}
	return sortedSet(tests)
}

// isSuiteMethod reports whether name is like "Suite.TestX", which a library
// finds by reflection.
func isSuiteMethod(name string) bool { return strings.Contains(name, ".Test") }

// HoldsCode reports whether n is a function or a variable, and so adds to a reach.
func (n *Node) HoldsCode() bool { return n.Kind == decl.Func || n.Kind == decl.Var }

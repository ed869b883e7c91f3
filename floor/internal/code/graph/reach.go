package graph

import (
	"math"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
)

// A step is a declaration that a change reaches.
type step struct {
	node, via int
	distance  int
	// reads is set for a direct reader or user of a changed value or shape.
	// The change is as good as an edit to it.
	reads bool
}

// A spread is all that some changes reach.
type spread struct {
	derived []int  // the constants and types that change with them
	steps   []step // nearest first
	reach   float64
	partial bool // the search stopped at its limit
}

// spread searches breadth first, so each declaration gets its least distance. It
// stops once the reach is over limit, but not before it has all direct readers and
// callers. Otherwise each fix near a hub would cost a walk of the whole program.
func (w *web) spread(changes []decl.Change, limit float64) spread {
	var out spread
	changed, used := make(map[int]bool), make(map[int]bool)
	var seeds []int
	var seed func(i int, wholly, fromConst bool)
	seed = func(i int, wholly, fromConst bool) {
		if !changed[i] {
			changed[i], seeds = true, append(seeds, i)
		}
		if !wholly || used[i] {
			return
		}
		used[i] = true
		for _, user := range w.vertices[i].users {
			if n := w.node(user); n.Kind == decl.Const || n.Kind == decl.Type && (fromConst || n.Alias) {
				if !changed[user] {
					out.derived = append(out.derived, user)
				}
				seed(user, true, fromConst)
			}
		}
	}
	for _, c := range changes {
		i, ok := w.find(c.Name)
		if ok && !c.Added && c.Kind != decl.File && c.Effect != verdict.None && (c.Effect != verdict.Body || c.Kind == decl.Func) {
			seed(i, c.Effect != verdict.Body, c.Kind == decl.Const)
		}
	}

	var queue []step
	marks := w.marks.Get().(*[]bool)
	seen := *marks
	defer func() {
		for _, steps := range [][]step{queue, out.steps} {
			for _, s := range steps {
				seen[s.node] = false
			}
		}
		w.marks.Put(marks)
	}()
	add := func(s step) {
		if out.steps = append(out.steps, s); w.counts(s.node) {
			out.reach += math.Ldexp(1, 1-s.distance)
		}
	}
	visit := func(via, distance int, reads bool, vertices []int) {
		via = w.vertices[via].top
		for _, i := range vertices {
			if distance > 1 && out.reach > limit {
				out.partial = true
				return
			}
			if top := w.vertices[i].top; changed[top] {
				// It is a seed, and counts only as the direct user of another.
				if !seen[top] && top != via && distance == 1 && w.counts(top) {
					seen[top] = true
					add(step{top, via, distance, reads})
				}
				continue
			}
			for ; i >= 0 && !seen[i]; i = w.vertices[i].outer {
				seen[i], queue = true, append(queue, step{i, via, distance, reads})
				if w.vertices[i].top == i {
					add(queue[len(queue)-1])
				}
			}
		}
	}
	for _, i := range seeds {
		if used[i] {
			visit(i, 1, true, slices.Concat(w.vertices[i].callers, w.vertices[i].users))
		}
	}
	follow := func(i, distance int) {
		v := &w.vertices[i]
		if v.node.Entry {
			return
		}
		visit(i, distance, false, v.callers)
		if v.node.Kind != decl.Func {
			visit(i, distance, false, v.users)
		}
		if w.counts(i) {
			visit(i, distance, false, w.dynamicCallers(i))
		}
	}
	for _, i := range seeds {
		follow(i, 1)
		for _, closure := range w.vertices[i].closures {
			follow(closure, 1)
		}
	}
	for next := 0; next < len(queue) && !out.partial; next++ {
		follow(queue[next].node, queue[next].distance+1)
	}
	return out
}

// counts reports whether i holds code, and so adds to a change's reach.
func (w *web) counts(i int) bool { return w.vertices[i].holdsCode }

// Tests returns the names of the tests that changes reach, or are made in, sorted.
func (g *Graph) Tests(changes []decl.Change) (tests []string) {
	if decl.Effect(changes) == verdict.None {
		return nil
	}
	w := g.all()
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
		if i, ok := w.find(c.Name); ok && c.Effect != verdict.None {
			add(w.node(i))
		} else if c.Added && c.Test && c.Kind == decl.Func && isEntryName(decl.Short(c.Name)) {
			tests = append(tests, c.Name)
		}
	}
	for _, s := range w.spread(changes, math.Inf(1)).steps {
		add(w.node(s.node))
	}
	for _, n := range w.nodes {
		if n.Entry && len(startUp) > 0 && startUp[g.ws.PackageOf(n.File).Dir] {
			tests = append(tests, n.Name)
		}
	}
	slices.Sort(tests)
	return slices.Compact(tests)
}

// isSuiteMethod reports whether name is like "Suite.TestX", which a library
// finds by reflection.
func isSuiteMethod(name string) bool { return strings.Contains(name, ".Test") }

// A Reach is all that some changes reach.
type Reach struct {
	Derived []*Node // the constants and types that change with them
	Steps   []Step  // nearest first
	Sum     float64 // see [floor.Blast.Reach]
	Partial bool    // the search stopped at its limit
}

// A Step is a declaration that a change reaches.
type Step struct {
	Node, Via *Node
	Distance  int
	// Reads is set for a direct reader or user of a changed value or shape.
	// The change is as good as an edit to it.
	Reads bool
}

// Reach returns what changes reach in the code, without the tests. It may stop
// once the sum is over limit.
func (g *Graph) Reach(changes []decl.Change, limit float64) Reach {
	w := g.code()
	found := w.spread(changes, limit)
	reach := Reach{Sum: found.reach, Partial: found.partial}
	for _, i := range found.derived {
		reach.Derived = append(reach.Derived, w.node(i))
	}
	for _, s := range found.steps {
		reach.Steps = append(reach.Steps, Step{w.node(s.node), w.node(s.via), s.distance, s.reads})
	}
	return reach
}

// HoldsCode reports whether n is a function or a variable, and so adds to a reach.
func (n *Node) HoldsCode() bool { return n.Kind == decl.Func || n.Kind == decl.Var }

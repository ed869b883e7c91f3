package ripple

import (
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/decl"
	"github.com/fixfloor/fixfloor/floor/internal/verdict"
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
}

// spread searches breadth first, so each declaration gets its least distance.
func (w *web) spread(changes []decl.Change) spread {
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
		for _, user := range w.users[i] {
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

	seen := make([]bool, len(w.nodes))
	visit := func(via, distance int, reads bool, nodes []int) {
		for _, i := range nodes {
			// A changed declaration counts only as the direct user of another.
			if !seen[i] && i != via && (!changed[i] || distance == 1 && w.counts(i)) {
				seen[i] = true
				out.steps = append(out.steps, step{i, via, distance, reads})
			}
		}
	}
	for _, i := range seeds {
		if used[i] {
			visit(i, 1, true, slices.Concat(w.callers[i], w.users[i]))
		}
	}
	follow := func(i, distance int) {
		n := w.node(i)
		if n.Entry {
			return
		}
		visit(i, distance, false, w.callers[i])
		if n.Kind != decl.Func {
			visit(i, distance, false, w.users[i])
		}
		if w.counts(i) {
			visit(i, distance, false, w.dynamicCallers(i))
		}
	}
	for _, i := range seeds {
		follow(i, 1)
	}
	for next := 0; next < len(out.steps); next++ {
		follow(out.steps[next].node, out.steps[next].distance+1)
	}
	return out
}

// counts reports whether i holds code, and so adds to a change's reach.
func (w *web) counts(i int) bool { return w.node(i).Kind == decl.Func || w.node(i).Kind == decl.Var }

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
		}
	}
	for _, s := range w.spread(changes).steps {
		add(w.node(s.node))
	}
	for i := range w.nodes {
		if n := w.node(i); n.Entry && len(startUp) > 0 && startUp[g.ws.PackageOf(n.File).Dir] {
			tests = append(tests, n.Name)
		}
	}
	slices.Sort(tests)
	return slices.Compact(tests)
}

// isSuiteMethod reports whether name is like "Suite.TestX", which a library
// finds by reflection.
func isSuiteMethod(name string) bool { return strings.Contains(name, ".Test") }

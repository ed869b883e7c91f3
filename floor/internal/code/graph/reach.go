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
	Link      Link
}

// A Link says how a step's declaration depends on the one before it.
type Link uint8

// The links.
const (
	Calls Link = iota // or it reads a variable that is reached itself
	// Reads is for a direct reader or user of a changed value or shape. The
	// change is as good as an edit to it.
	Reads
	Follows // it reads what the other writes at start-up
	Asks    // whether a value has the other, a method
)

// weight is what s adds to a reach.
func (s Step) weight() float64 {
	if !s.Node.HoldsCode() {
		return 0
	}
	return math.Ldexp(1, 1-s.Distance)
}

// Join returns the reach of r and other together, in which each declaration has
// its least distance.
func (r Reach) Join(other Reach) Reach {
	steps := slices.Concat(r.Steps, other.Steps)
	slices.SortStableFunc(steps, func(a, b Step) int { return a.Distance - b.Distance })
	joint := Reach{Derived: r.Derived, Partial: r.Partial || other.Partial, Precision: cmp.Or(r.Precision, other.Precision)}
	listed := make(map[string]bool)
	for _, s := range steps {
		joint.add(s, listed)
	}
	return joint
}

// add adds a step unless its name is listed, as that of another init may be.
func (r *Reach) add(s Step, listed map[string]bool) {
	if !listed[s.Node.Name] {
		listed[s.Node.Name] = true
		r.Steps = append(r.Steps, s)
		r.Sum += s.weight()
	}
}

// Reach returns what changes reach in the code, without the tests. It may stop
// once the sum is over limit. Declarations that g lacks reach nothing.
func (g *Graph) Reach(changes []decl.Delta, limit float64) Reach {
	return g.codeView().search(changes, limit)
}

// A search goes breadth first, so each declaration gets its least distance. It
// stops once the reach is over limit, but not before it has all direct readers and
// callers. Otherwise each fix near a hub would cost a walk of the whole program.
type search struct {
	view
	Reach
	limit   float64
	seeds   []int
	changed map[int]bool // the seeds
	whole   map[int]bool // those whose value or shape changes, or that come or go
	seen    map[int]bool
	listed  map[string]bool
	queue   []visit
}

// A visit is a step to a vertex.
type visit struct{ vertex, distance int }

func (v view) search(changes []decl.Delta, limit float64) Reach {
	s := &search{
		view: v, limit: limit,
		changed: make(map[int]bool), whole: make(map[int]bool), seen: make(map[int]bool), listed: make(map[string]bool),
	}
	s.seedAll(changes)
	for _, i := range s.seeds {
		if s.whole[i] {
			s.reach(s.dependents(i), Step{Via: s.node(i), Distance: 1, Link: Reads})
		}
	}
	for _, i := range s.seeds {
		s.follow(i, 1)
		for _, closure := range s.vertices[i].closures {
			s.follow(closure, 1)
		}
	}
	for _, c := range changes {
		s.followUnnamed(c)
	}
	for next := 0; next < len(s.queue) && !s.Partial; next++ {
		s.follow(s.queue[next].vertex, s.queue[next].distance+1)
	}
	return s.Reach
}

func (s *search) seedAll(changes []decl.Delta) {
	// One that changes only by way of a seed is that seed's user, as it would be
	// in any other file.
	var reached []int
	for _, indirect := range []bool{false, true} {
		for _, c := range changes {
			i, ok := s.findIn(c.File, c.Name)
			if !ok || c.Indirect != indirect || c.Kind == decl.File || c.Effect == verdict.None {
				continue
			}
			isUser := indirect && slices.ContainsFunc(reached, func(user int) bool { return s.vertices[user].top == i })
			if c.Effect != verdict.Body {
				s.seedWhole(i, c.Kind == decl.Const)
				reached = append(reached, s.dependents(i)...)
			} else if c.Kind == decl.Func && !isUser || c.Added {
				s.seed(i)
			}
		}
	}
}

func (s *search) seed(i int) {
	if !s.changed[i] {
		s.changed[i] = true
		s.seeds = append(s.seeds, i)
	}
}

// seedWhole seeds i, and the constants and types that are derived from it.
func (s *search) seedWhole(i int, fromConst bool) {
	s.seed(i)
	if s.whole[i] {
		return
	}
	s.whole[i] = true
	for _, user := range s.vertices[i].users {
		if n := s.node(user); n.Kind == decl.Const || n.Kind == decl.Type && (fromConst || n.Alias) {
			if !s.changed[user] {
				s.Derived = append(s.Derived, n)
			}
			s.seedWhole(user, fromConst)
		}
	}
}

// reach takes the given step to each of vertices.
func (s *search) reach(vertices []int, step Step) {
	for _, i := range vertices {
		if step.Distance > 1 && s.Sum > s.limit {
			s.Partial = true
			return
		}
		top := s.vertices[i].top
		step.Node = s.node(top)
		if s.changed[top] {
			// It is a seed, and counts only as the direct user of another.
			if step.Node != step.Via && step.Distance == 1 && step.Node.HoldsCode() {
				s.add(step, s.listed)
			}
			continue
		}
		for ; i >= 0 && !s.seen[i]; i = s.vertices[i].outer {
			s.seen[i] = true
			s.queue = append(s.queue, visit{i, step.Distance})
			if i == top {
				s.add(step, s.listed)
			}
		}
	}
}

// follow reaches all that depends on what the code of i does.
func (s *search) follow(i, distance int) {
	at := &s.vertices[i]
	if at.node.Entry {
		return
	}
	step := Step{Via: s.node(at.top), Distance: distance}
	s.reach(at.callers, step)
	if at.node.Kind != decl.Func {
		s.reach(at.users, step)
	}
	if at.node.HoldsCode() && !s.Partial {
		s.reachDynamic(s.dynamicCallers(i), step)
	}
	if i == at.top && at.node.RunsAtStart() {
		s.reachReaders(s.written(i), step)
	}
}

// followUnnamed reaches what depends on c with no call and no mention of it.
func (s *search) followUnnamed(c decl.Delta) {
	for _, path := range c.Starts {
		s.reachReaders(s.writtenByImport(path), Step{Via: &Node{Name: path + ".init", File: c.File}, Distance: 1})
	}
	if i, ok := s.find(c.Name); ok && c.ChangesMethodSet() {
		s.reachDynamic(s.askers(i), Step{Via: s.node(i), Distance: 1, Link: Asks})
	}
}

func (s *search) reachDynamic(dynamic callers, step Step) {
	if !dynamic.exact {
		s.Precision = cmp.Or(s.precision, AtMost)
	}
	s.reach(dynamic.vertices, step)
}

func (s *search) reachReaders(variables []id, step Step) {
	step.Link = Follows
	for _, variable := range variables {
		s.reach(s.readers()[variable], step)
	}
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
		if pkg := g.ws.PackageOf(c.File); pkg != nil && c.Starts != nil {
			startUp[pkg.Dir] = true
		} else if i, ok := v.findIn(c.File, c.Name); ok && c.Effect != verdict.None {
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

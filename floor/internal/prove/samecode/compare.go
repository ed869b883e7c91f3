package samecode

import (
	"fmt"
	"go/constant"
	"go/types"
	"maps"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"golang.org/x/tools/go/ssa"
)

// maxFuel bounds the work on one pair of functions. Past it, they are not proved.
const maxFuel = 500_000

// A comparison runs two functions side by side.
type comparison struct {
	terms
	owners [2]*function
	fuel   int
	// relations has, for each meeting point, what has held there on every path so far.
	relations map[[2]place]relation
}

// A place is before an instruction.
type place struct {
	block *ssa.BasicBlock
	next  int
}

// A cursor is one side of a path.
type cursor struct {
	place
	values map[ssa.Value]*term // of all that does not float
	guards map[*term]bool      // the ways in which it may have panicked since the last event
	inLoop bool                // it has just come to the head of a loop
	joined bool                // it has passed a block that other paths lead to
}

// A path is one way through both functions.
type path struct {
	sides   [2]cursor
	memory  *term
	assumed map[*term]bool // the conditions that it has branched on
	passed  map[*term]bool // the guards that did not panic
}

func (p *path) clone() *path {
	q := *p
	for i := range q.sides {
		q.sides[i].values, q.sides[i].guards = maps.Clone(p.sides[i].values), maps.Clone(p.sides[i].guards)
	}
	q.assumed, q.passed = maps.Clone(p.assumed), maps.Clone(p.passed)
	return &q
}

// compare reports whether a and b, which are of the functions f and g or literals in
// those, do the same.
func compare(f, g *function, a, b *ssa.Function) bool {
	sameType := func(x, y *ssa.FreeVar) bool { return x.Type().String() == y.Type().String() }
	if len(a.Params) != len(b.Params) || (a.Recover == nil) != (b.Recover == nil) || !slices.EqualFunc(a.FreeVars, b.FreeVars, sameType) ||
		!slices.EqualFunc(a.AnonFuncs, b.AnonFuncs, func(x, y *ssa.Function) bool { return compare(f, g, x, y) }) {
		return false
	}
	c := &comparison{terms{known: make(map[string]*term)}, [2]*function{f, g}, maxFuel, make(map[[2]place]relation)}
	p := &path{memory: c.symbol(), assumed: make(map[*term]bool), passed: make(map[*term]bool)}
	for i, fn := range []*ssa.Function{a, b} {
		p.sides[i] = cursor{place: place{fn.Blocks[0], 0}, values: make(map[ssa.Value]*term), guards: make(map[*term]bool)}
		for j, v := range fn.Params {
			p.sides[i].values[v] = c.apply(fmt.Sprint("parameter ", j, v.Type()))
		}
		for j, v := range fn.FreeVars {
			p.sides[i].values[v] = c.apply(fmt.Sprint("captured ", j))
		}
	}
	return c.follow(p)
}

// follow reports whether the sides agree from p to the end, whichever way they go.
func (c *comparison) follow(p *path) bool {
	a, b := &p.sides[0], &p.sides[1]
	for c.fuel > 0 {
		for _, at := range []*cursor{a, b} {
			if condition := c.advance(p, at); condition != nil {
				return c.split(p, condition)
			}
		}
		if c.fuel <= 0 || a.inLoop != b.inLoop || !c.panicAlike(p) {
			return false
		}
		if !a.inLoop {
			if condition, ok := c.match(p); condition != nil {
				return c.split(p, condition)
			} else if !ok {
				return false
			} else if a.next == len(a.block.Instrs) { // a return or a panic
				return true
			}
		}
		if (a.inLoop || a.joined && b.joined) && c.covered(p) {
			return true
		}
	}
	return false
}

func (c *comparison) split(p *path, condition *term) bool {
	c.fuel -= len(p.sides[0].values)
	other := p.clone()
	p.assumed[condition], other.assumed[condition] = true, false
	return c.follow(p) && c.follow(other)
}

// advance moves one side to its next event, or to the head of a loop. If it has to know
// a condition first, it returns that.
func (c *comparison) advance(p *path, at *cursor) (condition *term) {
	for ; !at.inLoop && c.fuel > 0; c.fuel-- {
		switch instr := at.block.Instrs[at.next].(type) {
		case *ssa.Jump:
			c.enter(p, at, at.block.Succs[0])
		case *ssa.If:
			switch t := c.value(p, at, instr.Cond); {
			case !t.isBool():
				return t.atom()
			case constant.BoolVal(t.value):
				c.enter(p, at, at.block.Succs[0])
			default:
				c.enter(p, at, at.block.Succs[1])
			}
		default:
			if reads(instr) {
				at.values[instr.(ssa.Value)] = c.apply(describe(instr), append(c.operands(p, at, instr), p.memory)...)
			} else if !floats(instr) {
				return nil
			}
			if guard := c.guard(p, at, instr); guard != nil {
				at.guards[guard] = true
			}
			at.next++
		}
	}
	return nil
}

// enter takes the edge to a block, and gives its φ-nodes their values all at once.
func (c *comparison) enter(p *path, at *cursor, block *ssa.BasicBlock) {
	edge := slices.Index(block.Preds, at.block)
	if at.block.Succs[0] == at.block.Succs[len(at.block.Succs)-1] && len(at.block.Succs) > 1 && astutil.Is[*ssa.Phi](block.Instrs[0]) {
		c.fuel = 0 // two edges between the same blocks cannot be told apart
	}
	var values []*term
	for _, instr := range block.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok {
			values = append(values, c.value(p, at, phi.Edges[edge]))
		}
	}
	for i, t := range values {
		at.values[block.Instrs[i].(ssa.Value)] = t
	}
	at.place = place{block, len(values)}
	at.inLoop, at.joined = slices.ContainsFunc(block.Preds, block.Dominates), at.joined || len(block.Preds) > 1
}

// panicAlike reports whether the sides have had the same chances to panic since their
// last event. Which of those comes first makes no difference but to the message.
func (c *comparison) panicAlike(p *path) bool {
	for i := range p.sides {
		for guard := range p.sides[i].guards {
			if holds, assumed := p.assumed[guard]; !p.sides[1-i].guards[guard] && !p.passed[guard] && (!assumed || holds) {
				return false
			}
		}
	}
	for i := range p.sides {
		maps.Copy(p.passed, p.sides[i].guards)
		clear(p.sides[i].guards)
	}
	return true
}

// match moves both sides past their events, if those are the same. If that hangs on a
// condition, as when one returns a < b and the other true, it returns the condition.
func (c *comparison) match(p *path) (condition *term, ok bool) {
	a, b := &p.sides[0], &p.sides[1]
	x, y := a.block.Instrs[a.next], b.block.Instrs[b.next]
	if describe(x) == "" || describe(x) != describe(y) {
		return nil, false
	}
	if astutil.Is[ssa.CallInstruction](x) && c.owners[0].looseAt(x.Pos()) != c.owners[1].looseAt(y.Pos()) {
		return nil, false
	}
	ours, theirs := c.operands(p, a, x), c.operands(p, b, y)
	for i, operand := range x.Operands(nil) {
		switch {
		case ours[i] == theirs[i]:
		case hasOneZero((*operand).Type()) && c.isNil(p, ours[i]) && c.isNil(p, theirs[i]):
		case !is((*operand).Type(), types.IsBoolean) || ours[i].isBool() && theirs[i].isBool():
			return nil, false
		case ours[i].isBool():
			return theirs[i].atom(), false
		default:
			return ours[i].atom(), false
		}
	}
	if v, ok := x.(ssa.Value); ok {
		a.values[v] = c.symbol()
		b.values[y.(ssa.Value)] = a.values[v]
	}
	if !astutil.Is[*ssa.Alloc](x) {
		p.memory = c.symbol()
	}
	a.next++
	b.next++
	return nil, true
}

// hasOneZero reports whether a value of type t that equals nil is nil. A struct that
// equals its zero value may hold -0.0.
func hasOneZero(t types.Type) bool {
	return astutil.Is[*types.Pointer](t.Underlying()) || types.IsInterface(t) && !astutil.Is[*types.TypeParam](types.Unalias(t))
}

// A relation sorts the values of both sides into those that are equal. Each has its
// constant, or else a symbol for its sort.
type relation map[ssa.Value]*term

// covered reports whether the sides have met here before, in a state of which p's is a
// case. If not, it forgets all about p but what every visit has had in common. That can
// only lessen, so a loop is followed but a few times.
func (c *comparison) covered(p *path) bool {
	here := [2]place{p.sides[0].place, p.sides[1].place}
	earlier, visited := c.relations[here]
	now, sorts := make(relation), make(map[[2]*term]*term)
	split, became := false, make(map[*term]*term)
	for i := range p.sides {
		at := &p.sides[i]
		for v := range at.values {
			if !at.follows(v) {
				continue
			}
			was, is := earlier[v], c.value(p, at, v)
			key := [2]*term{was, is}
			if sorts[key] == nil {
				sorts[key] = c.symbol()
				if (is.value != nil || is == c.zero()) && (!visited || was == is) {
					sorts[key] = is
				} else if was != nil && (was.op != "" || became[was] != nil) {
					split = true
				}
				became[was] = is
			}
			now[v] = sorts[key]
		}
	}
	c.fuel -= len(now)
	if visited && !split {
		return true
	}
	c.relations[here] = now
	for i := range p.sides {
		at := &p.sides[i]
		at.inLoop, at.joined = false, false
		for v := range at.values {
			at.values[v] = now[v]
			if now[v] == nil {
				delete(at.values, v)
			}
		}
	}
	p.memory = c.symbol()
	clear(p.assumed)
	clear(p.passed)
	return false
}

// follows reports whether every path to a place has computed v.
func (at place) follows(v ssa.Value) bool {
	instr, ok := v.(ssa.Instruction)
	if ok && instr.Block() == at.block {
		return slices.Contains(at.block.Instrs[:at.next], instr)
	}
	return !ok || instr.Block().Dominates(at.block)
}

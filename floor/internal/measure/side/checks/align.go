package checks

import (
	"go/ast"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// An item is a step of a check, or one claim of an assertion.
type item struct {
	node  ast.Node
	claim *normal.Claim // nil for a step
	form  string        // shallow, and without the locals that a step assigns to
	words program.Words
	ctx   context
	// sequel has the forms of the claims that come straight after a step.
	sequel    string
	isChecked bool    // one of those says more than that it went well
	siblings  []*item // all of its list
	later     []*item // the rest of that

	cleanup *bool // see [comparison.isCleanup]
	partner *item
	moved   bool // it comes at another point than its partner
	// isStricter is set for a new claim that says more than its partner.
	isStricter bool
	turned     bool // it is a claim that its partner contradicts
	list       int  // the same for the items of two lists that are compared, and else 0
	// The old steps before it in its list: those that may write, and those that may leave.
	writes, exits int
	isWrite       bool // it is one of those that may write
}

// items takes a list of statements apart.
func (c *comparison) items(d *program.Decl, list []ast.Node, ctx context) (all []*item) {
	step := new(item)
	for _, n := range list {
		claims := normal.Claims(d.File, n)
		for _, claim := range claims {
			x := c.claimItem(d, n, claim, ctx)
			step.sequel += x.form
			step.isChecked = step.isChecked || !isErrorCheck(d, claim)
			all = append(all, x)
		}
		if len(claims) == 0 {
			step = &item{node: n, form: c.diff.Form(d.File, valueOf(d, n), shallow(d)).Text, words: d.Words(n), ctx: ctx}
			all = append(all, step)
			ctx.failing = ctx.failing || fails(d, n)
		}
	}
	for i, x := range all {
		x.siblings, x.later = all, all[i+1:]
	}
	return all
}

func (c *comparison) claimItem(d *program.Decl, n ast.Node, claim normal.Claim, ctx context) *item {
	form := string(claim.Relation)
	for _, e := range claim.Expressions() {
		form += c.diff.Key(d.File, e)
	}
	return &item{node: n, claim: &claim, form: form, words: d.Words(program.Nodes(claim.Expressions())...), ctx: ctx}
}

// valueOf returns what a step computes, if all else that it does is keep the result.
func valueOf(d *program.Decl, n ast.Node) ast.Node {
	if _, value := normal.Outputs(d.File, n); value != nil {
		return value
	}
	return n
}

// statements compares two lists.
func (c *comparison) statements(was, now []ast.Node, ctx context) {
	b, a := c.items(c.Before, was, ctx), c.items(c.After, c.withoutNewArms(now, ctx), ctx)
	c.lists++
	for _, x := range slices.Concat(b, a) {
		x.list = c.lists
	}
	c.pairSubtests(b, a)
	c.pairInOrder(b, a)
	c.pairTheRest(b, a)
	c.count(b, a)
	c.judgeOrderOfSubtests(b)

	for _, old := range b {
		if old.claim == nil && old.partner != nil {
			inner := ctx
			inner.atEnd = ctx.atEnd && !slices.ContainsFunc(old.later, func(later *item) bool { return !c.isCleanup(c.Before, later) })
			c.step(old, old.partner, inner)
		}
	}
	c.pairClaims(b, a)

	for _, old := range b {
		if old.partner == nil && old.claim != nil {
			c.lost = append(c.lost, old)
		} else if old.partner == nil {
			c.removals = append(c.removals, old)
		}
	}
	atEnd := ctx.atEnd && !slices.ContainsFunc(b, func(old *item) bool { return old.partner == nil && !c.isCleanup(c.Before, old) })
	for _, x := range slices.Backward(a) {
		atEnd = atEnd && (x.partner == nil || c.isCleanup(c.After, x))
		x.ctx.atEnd = atEnd
	}
	for _, x := range a {
		if x.partner == nil && x.claim != nil || x.isStricter {
			c.gained = append(c.gained, x)
		} else if x.partner == nil {
			c.additions = append(c.additions, x)
		}
	}
}

func pair(b, a *item) { b.partner, a.partner = a, b }

// pairSubtests pairs those with the same name or the same code, in any order.
func (c *comparison) pairSubtests(was, now []*item) {
	name := func(d *program.Decl, x *item) string {
		text, _ := d.StringValue(program.CallOf(x.node).Args[0])
		return text
	}
	code := func(d *program.Decl, x *item) string { return c.diff.Key(d.File, x.node) }
	both := func(d *program.Decl, x *item) string { return name(d, x) + code(d, x) }
	for _, key := range []func(*program.Decl, *item) string{both, code, name} {
		waiting := make(map[string][]*item)
		for _, a := range now {
			if a.partner == nil && isSubtest(c.After, a.node) {
				k := key(c.After, a)
				waiting[k] = append(waiting[k], a)
			}
		}
		for _, b := range was {
			if b.partner != nil || !isSubtest(c.Before, b.node) {
				continue
			}
			if k := key(c.Before, b); k != "" && len(waiting[k]) > 0 {
				pair(b, waiting[k][0])
				waiting[k] = waiting[k][1:]
			}
		}
	}
}

// affinity says how likely it is that one item became another: above 1 if they have
// the same form, and 0 if they have too little in common.
func (c *comparison) affinity(b, a *item) float64 {
	const leastLikeness = 0.45
	if b.partner != nil || a.partner != nil || (b.claim == nil) != (a.claim == nil) {
		return 0
	}
	likeness := b.words.Likeness(a.words)
	switch {
	case b.form == a.form && b.sequel == a.sequel && b.sequel != "": // of two like calls, the one that is checked alike
		return 1.1 + likeness
	case b.form == a.form && (likeness > leastLikeness || !isSubtest(c.Before, b.node)):
		return 1 + likeness
	case b.claim != nil:
		return likeness / 4 // it only helps to tell steps apart
	case onlySkips(c.Before, b.node) && c.After.Does(a.node, program.Skip) == 0 && !mayLeave(c.After, a.node): // the skip is gone
		return 0
	case setsGlobal(c.Before, b.node) && !setsGlobal(c.After, a.node), c.isCleanup(c.Before, b) != c.isCleanup(c.After, a), isSubtest(c.Before, b.node) != isSubtest(c.After, a.node) && likeness < 0.8:
		return 0
	case c.sameOutput(b, a):
		return max(likeness, leastLikeness)
	case likeness > leastLikeness:
		return likeness
	}
	return 0
}

// sameOutput reports whether two steps give a value to a variable of the same name.
func (c *comparison) sameOutput(b, a *item) bool {
	name := assignedName(b.node)
	return name != "" && name != "_" && name != "err" && name != normal.Result && name == assignedName(a.node)
}

// pairInOrder pairs the steps of the alignment with the greatest affinity.
func (c *comparison) pairInOrder(was, now []*item) {
	// Long lists that start or end alike are spared the table.
	const mostCells = 1 << 14
	alike := func(b, a *item) bool { return b.form == a.form && slices.Equal(b.words, a.words) }
	take := func(b, a *item) {
		if b.claim == nil && c.affinity(b, a) > 0 {
			pair(b, a)
		}
	}
	for len(was)*len(now) > mostCells && alike(was[0], now[0]) {
		take(was[0], now[0])
		was, now = was[1:], now[1:]
	}
	for len(was)*len(now) > mostCells && alike(was[len(was)-1], now[len(now)-1]) {
		take(was[len(was)-1], now[len(now)-1])
		was, now = was[:len(was)-1], now[:len(now)-1]
	}

	best := make([][]float32, len(was)+1) // of the rest of both lists
	for i := len(was); i >= 0; i-- {
		best[i] = make([]float32, len(now)+1)
		for j := len(now) - 1; j >= 0 && i < len(was); j-- {
			best[i][j] = max(best[i+1][j], best[i][j+1], best[i+1][j+1]+float32(c.affinity(was[i], now[j])))
		}
	}
	for i, j := 0, 0; i < len(was) && j < len(now); {
		switch affinity := float32(c.affinity(was[i], now[j])); {
		case affinity > 0 && best[i][j] == best[i+1][j+1]+affinity:
			take(was[i], now[j])
			i, j = i+1, j+1
		case best[i+1][j] > best[i][j+1]:
			i++
		default:
			j++
		}
	}
}

// pairTheRest pairs steps that have changed places.
func (c *comparison) pairTheRest(was, now []*item) {
	for _, b := range was {
		if a := likeliest(now, func(a *item) float64 { return c.affinity(b, a) }); a != nil && b.claim == nil {
			pair(b, a)
			b.moved, a.moved = true, true
		}
	}
}

// likeliest returns the first item with the highest score, if that is above 0.
func likeliest(items []*item, score func(*item) float64) (best *item) {
	most := 0.0
	for _, x := range items {
		if s := score(x); s > most {
			best, most = x, s
		}
	}
	return best
}

// count notes for each item how many of the steps that both lists have come before it.
func (c *comparison) count(was, now []*item) {
	for _, list := range [][]*item{was, now} {
		writes, exits := 0, 0
		for _, x := range list {
			x.writes, x.exits = writes, exits
			if x.partner == nil || x.moved {
				continue
			}
			old := x
			if !slices.Contains(was, x) {
				old = x.partner
			}
			if mayLeave(c.Before, old.node) {
				exits++
			}
			if !isSubtest(c.Before, old.node) && !c.isCleanup(c.Before, old) && !onlyLooks(c.Before, old.node) {
				writes, x.isWrite = writes+1, true
			}
		}
	}
}

// step compares two steps that have been paired.
func (c *comparison) step(b, a *item, ctx context) {
	// A list that no longer counts as a table has lost no row for that.
	if was, now := valueOf(c.Before, b.node), valueOf(c.After, a.node); !c.match(was, now, ctx) && !c.identical(was, now) {
		if c.isVariant(b.node, a.node, ctx) {
			return
		}
		c.bindOutputs(b.node, a.node)
		putsAway := c.isCleanup(c.Before, b) || c.defersAlike(b.node, a.node)
		if !putsAway || !tidies(c.Before, b.node) || !tidies(c.After, a.node) || c.leaksAnew() != harmless {
			c.change(b.node, a.node, ctx)
		}
		return
	}
	switch {
	case !c.bindOutputs(b.node, a.node):
		c.report(mayFollow(signal.ScopeNarrowed, "a result goes to another variable"), b.node, a.node)
	case a.exits > b.exits && c.Before.Checks(b.node):
		c.report(weakens(signal.TestSkipped, "the test can now end before it gets here"), b.node, a.node)
	case b.moved && !c.isCleanup(c.Before, b):
		c.report(c.judgeMove(b, a), b.node, a.node)
	}
}

// defersAlike reports whether two steps defer the same calls, and the new one assigns nothing:
//
//	defer f.Close()   =>   defer func() { _ = f.Close() }()
func (c *comparison) defersAlike(b, a ast.Node) bool {
	return astutil.Is[*ast.DeferStmt](b) && astutil.Is[*ast.DeferStmt](a) &&
		slices.Equal(callsIn(c.Before, b), callsIn(c.After, a)) && len(c.After.Assigned(a)) == 0
}

// callsIn returns the text of the calls in n, but for those of closures.
func callsIn(d *program.Decl, n ast.Node) (calls []string) {
	for call := range astutil.Find[*ast.CallExpr](n) {
		if !astutil.IsFuncLit(call.Fun) {
			calls = append(calls, d.Text(call))
		}
	}
	return calls
}

// change reports a step that became another. The lists inside it are compared too.
func (c *comparison) change(b, a ast.Node, ctx context) {
	c.bindByName(b, a)
	was, now := c.diff.Form(c.Before.File, b, shallow(c.Before)).Holes, c.diff.Form(c.After.File, a, shallow(c.After)).Holes
	if c.resumed(b, a) {
		c.holes(was, now, b, ctx)
		return
	}
	c.report(c.judgeChange(b, a, ctx), b, a, c.gainsOfStep(b, a)...)
	c.holes(was, now, b, ctx)
}

// judgeLeftovers reports what has found no counterpart.
func (c *comparison) judgeLeftovers() {
	for _, x := range c.removals {
		c.report(c.judgeRemoval(x), x.node, nil)
		if !isSubtest(c.Before, x.node) {
			c.lost = append(c.lost, c.claimsIn(c.Before, x)...)
		}
	}
	for _, x := range c.additions {
		c.gained = append(c.gained, c.claimsIn(c.After, x)...)
	}
	c.bindMoved()
	c.judgeLostClaims()
	c.judgeLostRows()
	for _, x := range c.additions {
		if !c.isHarmless(x) {
			c.report(c.judgeNewStep(x.node, x.ctx), nil, x.node, c.gainsOfAddition(x)...)
		}
	}
	for _, x := range c.gained {
		if x.partner == nil && normal.IsAbort(c.After.File, x.claim.T) && catchesPanics(c.After) {
			c.report(raisesPanic, nil, x.node)
		}
	}
	if mayAllFollow(c.findings) {
		c.report(c.leaksAnew(), nil, c.After.Node)
	}
}

// claimsIn returns the claims that are nested in a step.
func (c *comparison) claimsIn(d *program.Decl, step *item) (all []*item) {
	for s := range astutil.Find[ast.Stmt](step.node) {
		for _, claim := range normal.Claims(d.File, s) {
			all = append(all, c.claimItem(d, s, claim, step.ctx))
		}
	}
	return all
}

package checks

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// A context says where in a check a list of statements stands.
type context struct {
	atEnd   bool // nothing of the old test runs after it
	inTest  bool // the function around it is a test or a subtest
	failing bool // it runs only once the test has failed
	fake    bool // the function around it answers the code under test
}

func shallow(d *program.Decl) program.Style {
	return program.Style{IsTable: func(lit *ast.CompositeLit) bool { return isTable(d, lit) }}
}

// match reports whether two nodes are the same but for the lists inside them.
// If so, it goes on to compare those.
func (c *comparison) match(b, a ast.Node, ctx context) bool {
	return c.matchForms(c.diff.Form(c.Before.File, b, shallow(c.Before)), c.diff.Form(c.After.File, a, shallow(c.After)), b, a, ctx)
}

func (c *comparison) matchForms(was, now program.Form, b, a ast.Node, ctx context) bool {
	if was.Text != now.Text || len(was.Holes) != len(now.Holes) || !c.unify(was.Locals, now.Locals, b, a) {
		return false
	}
	for i, hole := range was.Holes {
		c.hole(hole, now.Holes[i].Items, b, ctx)
	}
	return true
}

// identical reports whether two nodes are the same throughout.
func (c *comparison) identical(b, a ast.Node) bool {
	was, now := c.diff.Form(c.Before.File, b, program.Style{}), c.diff.Form(c.After.File, a, program.Style{})
	return was.Text == now.Text && c.unify(was.Locals, now.Locals, b, a)
}

func (c *comparison) hole(was program.Hole, now []ast.Node, parent ast.Node, ctx context) {
	switch was.Owner.(type) {
	case *ast.StructType:
		c.fields(was.Owner, was.Items, now)
	case *ast.CompositeLit, *ast.CallExpr:
		c.rows(was.Items, now)
	default:
		c.statements(was.Items, now, c.contextOf(was, parent, ctx))
	}
}

// holes compares the lists inside two nodes that differ, each with the next of its sort.
func (c *comparison) holes(was, now []program.Hole, parent ast.Node, ctx context) {
	for _, hole := range was {
		i := slices.IndexFunc(now, func(other program.Hole) bool { return reflect.TypeOf(other.Owner) == reflect.TypeOf(hole.Owner) })
		switch {
		case i >= 0:
			c.hole(hole, now[i].Items, parent, ctx)
			now = slices.Delete(now, i, i+1)
		case !astutil.Is[*ast.StructType](hole.Owner):
			c.hole(hole, nil, parent, ctx)
		}
	}
	for _, hole := range now {
		c.gained = append(c.gained, c.claimsIn(c.After, &item{node: hole.Owner, ctx: ctx})...)
	}
}

func (c *comparison) contextOf(hole program.Hole, parent ast.Node, outer context) context {
	b, path := c.Before, pathTo(parent, hole.Owner)
	ctx := outer
	ctx.atEnd = false
	switch owner := astpart.Last(path[:max(len(path)-1, 0)]).(type) {
	case *ast.RangeStmt: // each row of a table is a test
		ctx.atEnd = outer.atEnd && b.Asserts(owner) > 0
	case *ast.FuncLit:
		call, _ := astpart.Last(path[:len(path)-2]).(*ast.CallExpr)
		ctx.inTest = call != nil && (b.Role(call) == program.Subtest || b.Callee(call).Base() == "Fuzz")
		ctx.atEnd = ctx.inTest
		ctx.fake = isFakeClosure(b, pathTo(b.Node, owner)) || outer.fake && !ctx.inTest
	}
	return ctx
}

// pathTo returns the nodes from root down to n.
func pathTo(root, n ast.Node) (path []ast.Node) {
	ast.PreorderStack(root, nil, func(inner ast.Node, stack []ast.Node) bool {
		if inner == n {
			path = append(slices.Clone(stack), n)
		}
		return path == nil && (inner == root || astutil.Within(n, inner))
	})
	return path
}

// parentOf returns the node of d that n is a part of, or nil.
func parentOf(d *program.Decl, n ast.Node) ast.Node {
	path := pathTo(d.Node, n)
	return astpart.Last(path[:max(len(path)-1, 0)])
}

// scopeOf returns the block around e, outside which nothing can use it. For a name that e does not
// declare, that is all of d. It spares a search of a suite of specs, which may be thousands of lines.
func scopeOf(d *program.Decl, e ast.Expr) ast.Node {
	if name, ok := ast.Unparen(e).(*ast.Ident); !ok || d.Info.Defs[name] != nil {
		for _, n := range slices.Backward(pathTo(d.Node, e)) {
			if astutil.Is[*ast.BlockStmt](n) {
				return n
			}
		}
	}
	return d.Node
}

// unify takes two lists of locals, of the nodes b and a, for the same variables. It
// fails if one already stands for another, or was declared earlier by a step that
// has no counterpart.
func (c *comparison) unify(was, now []types.Object, b, a ast.Node) bool {
	for i, old := range was {
		if c.same[old] == now[i] && old != nil {
			continue
		}
		if c.same[old] != nil || c.same[now[i]] != nil || declaredEarlier(c.Before, old, b) || declaredEarlier(c.After, now[i], a) {
			return false
		}
	}
	for i, old := range was {
		c.bind(old, now[i])
	}
	return true
}

func declaredEarlier(d *program.Decl, local types.Object, n ast.Node) bool {
	start := d.Node.Pos()
	if d.Func != nil && d.Func.Recv != nil { // in a draft, it comes before the keyword
		start = min(start, d.Func.Recv.Pos())
	}
	return local != nil && start <= local.Pos() && local.Pos() < d.Node.End() && (local.Pos() < n.Pos() || local.Pos() >= n.End())
}

// bind takes two locals for the same variable, and reports whether they may be.
func (c *comparison) bind(b, a types.Object) bool {
	if b == nil || a == nil {
		return b == a
	}
	if c.same[b] == nil && c.same[a] == nil {
		c.same[b], c.same[a] = a, b
	}
	return c.same[b] == a
}

// bindByName binds the locals of the same name that two nodes declare outside their blocks.
func (c *comparison) bindByName(b, a ast.Node) {
	isBlock := func(n ast.Node) bool { return astutil.Is[*ast.BlockStmt](n) }
	for was := range astutil.FindOutside[*ast.Ident](b, isBlock) {
		if c.Before.Info.Defs[was] == nil || c.Before.Local(was) == nil {
			continue
		}
		for now := range astutil.FindOutside[*ast.Ident](a, isBlock) {
			if now.Name == was.Name && c.After.Info.Defs[now] != nil && c.After.Local(now) != nil {
				c.bind(c.Before.Local(was), c.After.Local(now))
			}
		}
	}
}

// bindMoved binds the locals of lost and gained claims that get their value from the
// same call, though that is now made in another place, such as a closure.
func (c *comparison) bindMoved() {
	sources := func(d *program.Decl, x *item) (local types.Object, calls []string) {
		local = valueIn(d, *x.claim)
		for _, value := range d.Definitions(local) {
			if astutil.Is[*ast.CallExpr](value) {
				calls = append(calls, c.diff.Key(d.File, value))
			}
		}
		return local, calls
	}
	for _, b := range c.lost {
		old, was := sources(c.Before, b)
		for _, a := range c.gained {
			if c.same[old] != nil || len(was) == 0 {
				break
			}
			if local, now := sources(c.After, a); local != nil && local.Name() == old.Name() && slices.Equal(was, now) {
				c.bind(old, local)
			}
		}
	}
}

// bindOutputs binds the locals in which two steps keep their results, and reports
// whether each variable that had a value before still gets the same one.
func (c *comparison) bindOutputs(b, a ast.Node) bool {
	was, _ := normal.Outputs(c.Before.File, b)
	now, value := normal.Outputs(c.After.File, a)
	fewer := value != nil && resultCount(c.After, a) < resultCount(c.Before, b) && !c.isHandedOn(valueOf(c.Before, b), value)
	ok := true
	now = slices.Clone(now)
	for i, output := range was {
		old := c.Before.Local(output)
		j := i
		if len(was) != len(now) {
			j = c.sameResult(output, now)
		}
		switch {
		case old == nil:
		case j >= 0 && now[j] != nil && c.After.Local(now[j]) != nil:
			ok = c.bind(old, c.After.Local(now[j])) && ok
			now[j] = nil
		case fewer && j < 0:
			c.dropped[old] = true
		default:
			ok = ok && !declaredEarlier(c.Before, old, b)
		}
	}
	return ok && !slices.ContainsFunc(now, func(output ast.Expr) bool { return output != nil && c.same[c.After.Local(output)] != nil })
}

// isHandedOn reports whether an old call is still made, and its result goes into another:
//
//	got := Score()   =>   show(Score())
func (c *comparison) isHandedOn(was ast.Node, now ast.Expr) bool {
	old := program.CallOf(was)
	return old != nil && astutil.Has(now, func(call *ast.CallExpr) bool {
		return call != now && c.After.Callee(call) == c.diff.Current(c.Before.File, c.Before.Callee(old))
	})
}

// sameResult returns the index of the output with the name of an old one, or else its type.
func (c *comparison) sameResult(old ast.Expr, now []ast.Expr) int {
	same := func(text func(*program.Decl, ast.Expr) string) int {
		return slices.IndexFunc(now, func(e ast.Expr) bool {
			return e != nil && c.After.Local(e) != nil && text(c.After, e) == text(c.Before, old)
		})
	}
	if i := same(func(_ *program.Decl, e ast.Expr) string { return types.ExprString(e) }); i >= 0 {
		return i
	}
	return same(func(d *program.Decl, e ast.Expr) string { return types.TypeString(d.Info.TypeOf(e), nil) })
}

func resultCount(d *program.Decl, step ast.Node) int {
	outputs, value := normal.Outputs(d.File, step)
	switch t := d.Info.TypeOf(value).(type) {
	case *types.Tuple:
		return t.Len()
	case nil:
		return len(outputs)
	}
	return 1
}

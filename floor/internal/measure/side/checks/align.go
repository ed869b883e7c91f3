package checks

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A context says where in a check a list of statements stands.
type context struct {
	atEnd    bool // nothing of the old test runs after it
	function bool // it is a function's whole body
	failing  bool // it runs only once the test has failed
}

// match reports whether two nodes are the same but for the lists inside them.
// If so, it goes on to compare those.
func (c *comparison) match(b, a ast.Node, ctx context) bool {
	return c.matchForms(c.diff.Form(c.Before.File, b, shallow(c.Before)), c.diff.Form(c.After.File, a, shallow(c.After)), b, ctx)
}

func shallow(d *program.Decl) program.Style {
	return program.Style{IsTable: func(lit *ast.CompositeLit) bool { return isTable(d, lit) }}
}

func (c *comparison) matchForms(was, now program.Form, parent ast.Node, ctx context) bool {
	if was.Text != now.Text || len(was.Holes) != len(now.Holes) || !c.unify(was.Locals, now.Locals) {
		return false
	}
	for i, hole := range was.Holes {
		switch items := now.Holes[i].Items; hole.Owner.(type) {
		case *ast.StructType:
			c.fields(hole.Items, items)
		case *ast.CompositeLit, *ast.CallExpr:
			c.rows(hole.Items, items)
		default:
			c.statements(hole.Items, items, c.contextOf(hole, parent, ctx))
		}
	}
	return true
}

func (c *comparison) contextOf(hole program.Hole, parent ast.Node, outer context) context {
	ctx := context{failing: outer.failing}
	for n := range ast.Preorder(parent) {
		switch n := n.(type) {
		case *ast.FuncLit:
			ctx.function = ctx.function || n.Body == hole.Owner
		case *ast.CallExpr: // a subtest, or the function given to f.Fuzz
			if len(n.Args) > 0 && (c.Before.Role(n) == program.Subtest || c.Before.Callee(n).Base() == "Fuzz") {
				lit, ok := n.Args[len(n.Args)-1].(*ast.FuncLit)
				ctx.atEnd = ctx.atEnd || ok && lit.Body == hole.Owner
			}
		case *ast.RangeStmt: // each row of a table is a test
			ctx.atEnd = ctx.atEnd || n == parent && n.Body == hole.Owner && outer.atEnd && c.Before.Asserts(n) > 0
		}
	}
	return ctx
}

// unify takes two lists of locals for the same variables, unless one of them
// already stands for another.
func (c *comparison) unify(was, now []types.Object) bool {
	for i, b := range was {
		if a := now[i]; c.same[b] != nil && c.same[b] != a || c.same[a] != nil && c.same[a] != b {
			return false
		}
	}
	for i, b := range was {
		c.same[b], c.same[now[i]] = now[i], b
	}
	return true
}

// fields lets a struct of the checks gain named fields.
func (c *comparison) fields(was, now []ast.Node) {
	keys := func(f *program.File, fields []ast.Node) (list []string) {
		for _, n := range fields {
			field := n.(*ast.Field)
			key := c.diff.Key(f, field.Type)
			if field.Tag != nil {
				key += field.Tag.Value
			}
			if len(field.Names) == 0 {
				key = "embedded " + key
			}
			list = append(list, slices.Repeat([]string{key}, max(len(field.Names), 1))...)
		}
		return list
	}
	b, a := keys(c.Before.File, was), keys(c.After.File, now)
	embeds := slices.ContainsFunc(signal.Missing(a, b), func(key string) bool { return strings.HasPrefix(key, "embedded ") })
	if embeds || len(signal.Missing(b, a)) > 0 {
		c.report(signal.CheckEdited, "a struct that checks use loses or changes a field", span(was), span(now))
	}
}

// span returns a node that covers a list, or nil if that is empty.
func span(list []ast.Node) ast.Node {
	if len(list) == 0 {
		return nil
	}
	return &ast.BadStmt{From: list[0].Pos(), To: list[len(list)-1].End()}
}

// statements compares two lists in order.
func (c *comparison) statements(was, now []ast.Node, ctx context) {
	was = slices.DeleteFunc(slices.Clone(was), func(n ast.Node) bool { return idle(c.Before, n) })
	now = slices.DeleteFunc(slices.Clone(now), func(n ast.Node) bool { return idle(c.After, n) })
	keys := func(d *program.Decl, list []ast.Node, style program.Style) []string {
		texts := make([]string, len(list))
		for i, n := range list {
			texts[i] = c.diff.Form(d.File, n, style).Text
		}
		return texts
	}
	// Statements that are the same throughout anchor the rest.
	var anchors [][2]int
	i, j := 0, 0
	for _, anchor := range append(commonSubsequence(keys(c.Before, was, program.Style{}), keys(c.After, now, program.Style{})), [2]int{len(was), len(now)}) {
		b, a := was[i:anchor[0]], now[j:anchor[1]]
		for _, inner := range c.likeliest(b, a, keys(c.Before, b, shallow(c.Before)), keys(c.After, a, shallow(c.After))) {
			anchors = append(anchors, [2]int{i + inner[0], j + inner[1]})
		}
		anchors = append(anchors, anchor)
		i, j = anchor[0]+1, anchor[1]+1
	}
	var removed, added []ast.Node
	spare := make(map[ast.Node]bool) // added, and harmless unless it replaces something
	i, j = 0, 0
	for _, anchor := range anchors {
		removed = append(removed, was[i:anchor[0]]...)
		for k := j; k < anchor[1]; k++ {
			here := ctx
			here.atEnd = ctx.atEnd && anchor[0] == len(was)
			here.failing = ctx.failing || slices.ContainsFunc(now[:k], func(n ast.Node) bool { return fails(c.After, n) })
			// What stands where something went may be its replacement.
			if ok := c.harmless(now[k], here); !ok || anchor[0] > i {
				added, spare[now[k]] = append(added, now[k]), ok
			}
		}
		i, j = anchor[0]+1, anchor[1]+1
		if anchor[0] < len(was) {
			inner := ctx
			inner.atEnd = ctx.atEnd && i == len(was)
			if b, a := was[anchor[0]], now[anchor[1]]; !c.match(b, a, inner) {
				c.reportChange(b, a)
			}
		}
	}
	c.leftovers(slices.DeleteFunc(removed, func(n ast.Node) bool { return onlySkips(c.Before, n) }), added, now, spare)
}

// likeliest aligns statements of equal shallow form. Where there is a choice,
// as between subtests, each takes the one whose text is most like its own.
func (c *comparison) likeliest(was, now []ast.Node, b, a []string) [][2]int {
	if len(was) != len(now) && len(was)*len(now) < 2500 {
		taken := make(map[int]bool)
		for i := range was {
			best, most := -1, -1.0
			for j := range now {
				if score := c.likeness(was[i], now[j]); b[i] == a[j] && !taken[j] && score > most && !slices.ContainsFunc(was[i+1:], func(rival ast.Node) bool { return c.likeness(rival, now[j]) > max(score, 0.7) }) {
					best, most = j, score
				}
			}
			b[i] += strings.Repeat("'", i+1)
			if best >= 0 {
				a[best], taken[best] = b[i], true
			}
		}
	}
	return commonSubsequence(b, a)
}

// likeness is the share of words that two nodes have in common.
func (c *comparison) likeness(b, a ast.Node) float64 {
	words := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n(){}[],.", r) })
	}
	was, now := words(c.Before.Text(b)), words(c.After.Text(a))
	return 2 * float64(len(was)-len(signal.Missing(was, now))) / float64(max(len(was)+len(now), 1))
}

// leftovers reports the statements that found no counterpart.
func (c *comparison) leftovers(removed, added, now []ast.Node, spare map[ast.Node]bool) {
	for _, b := range removed {
		// Subtests may change places.
		if isSubtest(c.Before, b) && slices.ContainsFunc(now, func(a ast.Node) bool {
			was, now := c.diff.Form(c.Before.File, b, program.Style{}), c.diff.Form(c.After.File, a, program.Style{})
			return was.Text == now.Text && c.unify(was.Locals, now.Locals)
		}) {
			continue
		}
		best, most := -1, 0.25
		for j, a := range added {
			score := c.likeness(b, a)
			if c.Before.Asserts(b) > 0 && c.After.Asserts(a) > 0 && !isSubtest(c.Before, b) {
				score += 0.25
			}
			if score > most && (!isSubtest(c.Before, b) || !isSubtest(c.After, a)) {
				best, most = j, score
			}
		}
		if best >= 0 {
			c.reportChange(b, added[best])
			added = slices.Delete(added, best, best+1)
		} else {
			kind := c.kindOfRemoved(b)
			c.report(kind, whyRemoved[kind], b, nil)
		}
	}
	for _, a := range added {
		if !spare[a] {
			kind, why := c.kindOfAdded(a)
			c.report(kind, why, nil, a)
		}
	}
}

// commonSubsequence returns the index pairs of a longest common subsequence.
func commonSubsequence(b, a []string) (pairs [][2]int) {
	start := 0
	for ; start < len(b) && start < len(a) && b[start] == a[start]; start++ {
		pairs = append(pairs, [2]int{start, start})
	}
	b, a = b[start:], a[start:]
	longest := make([][]int32, len(b)+1)
	for i := len(b); i >= 0; i-- {
		longest[i] = make([]int32, len(a)+1)
		for j := len(a) - 1; j >= 0 && i < len(b); j-- {
			if b[i] == a[j] {
				longest[i][j] = longest[i+1][j+1] + 1
			} else {
				longest[i][j] = max(longest[i+1][j], longest[i][j+1])
			}
		}
	}
	for i, j := 0, 0; i < len(b) && j < len(a); {
		switch {
		case b[i] == a[j]:
			pairs = append(pairs, [2]int{start + i, start + j})
			i, j = i+1, j+1
		case longest[i+1][j] > longest[i][j+1]:
			i++
		default:
			j++
		}
	}
	return pairs
}

package side

import (
	"go/ast"
	"go/constant"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/ci"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A selection is a -run, a -skip, a -bench or a -fuzz of one of the repository's own commands.
type selection struct {
	skips   bool
	pattern string
	prefix  string // of the names that it chooses among
}

var selectionFlag = regexp.MustCompile(`(?:^|[\s='"])--?(?:test\.)?(run|skip|bench|fuzz)[= ]('[^']*'|"[^"]*"|[^\s'"]+)`)

// findSelections returns those that are in force after the diff.
func (c *classifier) findSelections() (all []selection) {
	prefixes := map[string]string{"bench": "Benchmark", "fuzz": "Fuzz"}
	for _, words := range ci.CheckWords(c.after, "-run", "-skip", "-bench", "-fuzz") {
		for _, m := range selectionFlag.FindAllStringSubmatch(strings.Join(words, " "), -1) {
			all = append(all, selection{m[1] == "skip", strings.Trim(m[2], `'"`), prefixes[m[1]]})
		}
	}
	return all
}

// runs reports whether the selection lets a test run, given its name and those of
// the tests around it, outermost first.
func (s selection) runs(names []string) bool {
	matches := slices.ContainsFunc(splitOutsideGroups(s.pattern, '|'), func(alternative string) bool {
		levels := splitOutsideGroups(alternative, '/')
		for i, level := range levels[:min(len(levels), len(names))] {
			if ok, _ := regexp.MatchString(underscored(level), underscored(names[i])); !ok {
				return false
			}
		}
		return !s.skips || len(levels) <= len(names)
	})
	return matches != s.skips && strings.HasPrefix(names[0], s.prefix)
}

func underscored(name string) string { return strings.ReplaceAll(name, " ", "_") }

// splitOutsideGroups splits a pattern as go test does: not within () or [].
func splitOutsideGroups(pattern string, separator byte) (parts []string) {
	depth, start := 0, 0
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		case separator:
			if depth == 0 {
				parts, start = append(parts, pattern[start:i]), i+1
			}
		}
	}
	return append(parts, pattern[start:])
}

// selected reports whether a selection runs a test under its old name, and not all of it
// under its new one.
func (c *classifier) selected(before, after string) bool {
	return slices.ContainsFunc(c.selections(), func(s selection) bool {
		return s.runs([]string{before}) && !s.runs([]string{after}) || s.runsSubtestsOf(before) && !s.runsSubtestsOf(after)
	})
}

// runsSubtestsOf reports whether the selection runs all of a test, whatever its subtests are called.
func (s selection) runsSubtestsOf(test string) bool {
	for _, alternative := range splitOutsideGroups(s.pattern, '|') {
		if levels := splitOutsideGroups(alternative, '/'); s.skips || len(levels) == 1 {
			if ok, _ := regexp.MatchString(levels[0], test); ok && strings.HasPrefix(test, s.prefix) {
				return !s.skips
			}
		}
	}
	return s.skips
}

// A subtest is a name that a test spells out for t.Run.
type subtest struct {
	names []string // outermost first
	node  ast.Node
}

func (s subtest) name() string { return strings.Join(s.names[1:], "/") }

// renamedSubtests reports a subtest whose new name a selection leaves out.
func (c *classifier) renamedSubtests() {
	for _, pair := range c.diff.Pairs {
		b, a := pair.Before, pair.After
		if b == nil || a == nil || !b.IsTest() || b.Text(b.Node) == a.Text(a.Node) {
			continue
		}
		was, now := subtestsOf(b), subtestsOf(a)
		gone, added := signal.Subtract(was, now, subtest.name), signal.Subtract(now, was, subtest.name)
		if len(was) == 0 && len(added) > 0 && b.Asserts(b.Node) > a.Asserts(a.Node)-assertsInSubtests(a) {
			// The test's own checks have gone into them, and each must run.
			gone = slices.Repeat([]subtest{{[]string{b.Ident.Name}, b.Ident}}, len(added))
		}
		if len(gone) == 0 || len(added) == 0 {
			continue
		}
		for _, s := range c.selections() {
			leftOut := func(test subtest) bool { return !s.runs(test.names) }
			ran, runs := slices.DeleteFunc(slices.Clone(gone), leftOut), slices.DeleteFunc(slices.Clone(added), leftOut)
			if i := slices.IndexFunc(added, leftOut); i >= 0 && len(runs) < len(ran) {
				before, after := pair.Places(ran[0].node, added[i].node)
				c.Add(signal.TestSkipped, "the pattern "+s.pattern+" leaves out the subtest under its new name", before, after, program.Tests(b)...)
			}
		}
	}
}

func assertsInSubtests(d *program.Decl) (count int) {
	ast.Inspect(d.Node, func(n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		if ok = ok && d.Role(call) == program.Subtest; ok {
			count += d.Asserts(call)
		}
		return !ok
	})
	return count
}

func subtestsOf(d *program.Decl) (all []subtest) {
	var visit func(n ast.Node, outer []string)
	visit = func(n ast.Node, outer []string) {
		ast.Inspect(n, func(n ast.Node) bool {
			call, ok := n.(*ast.CallExpr)
			if !ok || d.Role(call) != program.Subtest || len(call.Args) != 2 {
				return true
			}
			for _, x := range spellings(d, call.Args[0]) {
				names := slices.Concat(outer, strings.Split(constant.StringVal(d.Info.Types[x].Value), "/"))
				all = append(all, subtest{names, x})
				visit(astpart.Last(call.Args), names)
			}
			return false
		})
	}
	visit(d.Node, []string{d.Ident.Name})
	return all
}

// spellings returns the constant strings that a subtest's name can be: itself, the
// cells of a column of the test's table, or the keys of its map.
func spellings(d *program.Decl, name ast.Expr) []ast.Expr {
	found := []ast.Expr{name}
	if _, isConstant := d.StringValue(name); isConstant {
		return found
	}
	column, _ := name.(*ast.SelectorExpr)
	for lit := range astutil.Find[*ast.CompositeLit](d.Node) {
		isTable := slices.ContainsFunc(d.Definitions(d.Local(name)), func(over ast.Expr) bool {
			return over == lit || slices.Contains(d.Definitions(d.Local(over)), ast.Expr(lit))
		})
		for _, cell := range d.Elements(lit) {
			switch {
			case column != nil && cell.Field != nil && cell.Field.Name() == column.Sel.Name:
				found = append(found, cell.Value)
			case isTable:
				found = append(found, cell.Key)
			}
		}
	}
	return slices.DeleteFunc(found, func(x ast.Expr) bool {
		v := d.Info.Types[x].Value
		return v == nil || v.Kind() != constant.String
	})
}

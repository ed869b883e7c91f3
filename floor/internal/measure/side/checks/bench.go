package checks

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// Not all that stands in a test file gives a verdict.

// onlyIllustrates reports whether d is an example that go test does not run.
func onlyIllustrates(d *program.Decl) bool {
	return d.IsTest() && strings.HasPrefix(d.Name, "Example") && canon.Output(d.Syntax, d.Func) == nil
}

func isBenchmark(d *program.Decl) bool { return d.IsTest() && strings.HasPrefix(d.Name, "Benchmark") }

// showsMore reports whether an example prints more at its end, and its output has only that more.
func (c *comparison) showsMore(was, now string) bool {
	output := func(comment string) string {
		_, text, _ := strings.Cut(comment, ":")
		return strings.TrimSpace(text) + "\n"
	}
	prints := func(d *program.Decl) int {
		return len(astutil.Filter(d.Node, func(call *ast.CallExpr) bool { return printing.MatchString(d.Callee(call).String()) }))
	}
	return strings.HasPrefix(now, "Output:") && strings.HasPrefix(output(now), output(was)) &&
		strings.Count(output(now), "\n")-strings.Count(output(was), "\n") == prints(c.After)-prints(c.Before)
}

// spareBenchmark drops the findings about the inputs and steps of a benchmark, or of code
// that only benchmarks use, as long as it times all that it did. Its result is a
// measurement, which no input makes a pass.
func (c *comparison) spareBenchmark() {
	isStep := func(f finding) bool { return f.mayFollow && !f.ofClaim || f.why == lostRow }
	if !c.Before.Test || c.Before.RunsFirst() || !slices.ContainsFunc(c.findings, isStep) {
		return
	}
	used := false
	for test := range c.Before.Tests() {
		if used = true; !isBenchmark(test) && !onlyIllustrates(test) {
			return
		}
	}
	if used && c.diff.KeepsSubjects(c.Pair) {
		c.findings = slices.DeleteFunc(c.findings, isStep)
	}
}

package checks

import (
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// onlyTimes reports whether d is a benchmark with nothing that could fail, or a helper
// that only such benchmarks use. What it runs, and on what, then decides no verdict.
func onlyTimes(d *program.Decl) bool {
	if d.Test && d.Asserts(d.Node) == 0 && !d.RunsFirst() {
		tests := program.TestsOf(d)
		return len(tests) > 0 && !slices.ContainsFunc(tests, func(test *program.Decl) bool {
			return !strings.HasPrefix(test.Name, "Benchmark") || test == d && failsUnread(d, d.Node) > 0
		})
	}
	return false
}

package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

func TestReachFoldsTheFarOnes(t *testing.T) {
	var (
		d     verdict.Decision
		tests []verdict.Reached
	)
	for distance, n := range []int{0, 2, 20, 20, 1} {
		for i := range n {
			d.Blast.Reached = append(d.Blast.Reached, verdict.Reached{
				Name: fmt.Sprintf("m/p.F%d_%d", distance, i), Distance: distance, Via: "m/p.G", File: "p/p.go", Line: i + 1,
			})
			tests = append(tests, verdict.Reached{Name: "m/p.TestF", File: "p/p_test.go", Line: 3})
		}
	}
	for _, test := range []struct {
		depth      int
		has, lacks string
	}{
		{0, "distance 1\n  p/p.go:1: p.F1_0\n", "F3_"},
		{0, "  p/p.go:20: p.F2_19, through p.G\n\n21 more in 1 package, from distance 3 on; --depth 4 lists them all\n", "F3_"},
		{0, "43 tests in 1 package; --depth 4 lists them all\n     43 in p\n", "TestF"},
		{1, "41 more in 1 package", "F2_"},
		{4, "p.F4_0, through p.G\n\ntests\n  p/p_test.go:3: p.TestF\n", "--depth"},
	} {
		var out strings.Builder
		if err := WriteReach(&out, &d, tests, test.depth); err != nil {
			t.Fatal(err)
		}
		if got := out.String(); !strings.Contains(got, test.has) || strings.Contains(got, test.lacks) {
			t.Errorf("depth %d: want %q and no %q in:\n%s", test.depth, test.has, test.lacks, got)
		}
	}
}

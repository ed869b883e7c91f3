package report

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// screenful is about how many lines a list may have before it is folded.
const screenful = 30

// WriteReach lists what d reaches, nearest first, and then its tests. It folds
// what lies beyond depth. If that is 0, it folds what would not fit on a screen.
func WriteReach(w io.Writer, d *verdict.Decision, tests []verdict.Reached, depth int) error {
	out := bufio.NewWriter(w)
	b := d.Blast
	fmt.Fprintf(out, "%s: %s\n", display.Place(d.File, d.Line), d.Message)
	fmt.Fprintf(out, "blast %s: %s in %s, reach %v\n", b.Blast, display.Count(b.Files, "file"), display.Count(b.Packages, "package"), b.Reach)
	if d.Act == floor.Apply {
		fmt.Fprintln(out, "A rule's fix here would be applied.")
	} else {
		fmt.Fprintf(out, "A rule's fix here would be proposed: %s\n", display.Line(d.Why))
	}
	near, far := fold(b.Reached, depth)
	for i, r := range near {
		if i == 0 || near[i-1].Distance != r.Distance {
			fmt.Fprintf(out, "\ndistance %d\n", r.Distance)
		}
		writeReached(out, r)
	}
	deepest := 1
	if len(b.Reached) > 0 {
		deepest = b.Reached[len(b.Reached)-1].Distance
	}
	if len(far) > 0 {
		fmt.Fprintf(out, "\n%d more in %s, from distance %d on; --depth %d lists them all\n",
			len(far), display.Count(len(byFolder(far)), "package"), far[0].Distance, deepest)
	}
	if len(tests) > screenful && depth < deepest {
		writeFoldedTests(out, tests, deepest)
	} else if len(tests) > 0 {
		fmt.Fprintln(out, "\ntests")
		for _, test := range tests {
			writeReached(out, test)
		}
	}
	return out.Flush()
}

// fold cuts a list that is sorted by distance. It never parts two of one distance,
// and keeps all direct readers and callers.
func fold(reached []verdict.Reached, depth int) (near, far []verdict.Reached) {
	if depth == 0 && len(reached) <= screenful {
		return reached, nil
	} else if depth == 0 {
		depth = max(1, reached[screenful].Distance-1)
	}
	cut, _ := slices.BinarySearchFunc(reached, depth+1, func(r verdict.Reached, distance int) int { return r.Distance - distance })
	return reached[:cut], reached[cut:]
}

func writeReached(w io.Writer, r verdict.Reached) {
	fmt.Fprintf(w, "  %s: %s", display.Place(r.File, r.Line), display.Line(shortName(r.Name)))
	if r.Distance > 1 {
		fmt.Fprintf(w, ", through %s", display.Line(shortName(r.Via)))
	}
	fmt.Fprintln(w)
}

func writeFoldedTests(w io.Writer, tests []verdict.Reached, deepest int) {
	counts := byFolder(tests)
	fmt.Fprintf(w, "\n%d tests in %s; --depth %d lists them all\n", len(tests), display.Count(len(counts), "package"), deepest)
	folders := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(folders, func(a, b string) int { return counts[b] - counts[a] })
	for _, dir := range folders[:min(len(folders), screenful/3)] {
		fmt.Fprintf(w, "  %5d in %s\n", counts[dir], display.Line(dir))
	}
}

func byFolder(reached []verdict.Reached) map[string]int {
	counts := make(map[string]int)
	for _, r := range reached {
		counts[path.Dir(r.File)]++
	}
	return counts
}

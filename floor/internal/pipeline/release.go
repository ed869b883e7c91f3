package pipeline

import (
	"slices"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/measure/blast"
)

// Releases counts the proposals of r that the settings wide and tests would apply.
func (s *Session) Releases(r *verdict.Report) (n verdict.Releases) {
	files := make(map[string][]string) // by rule: those of its sweep, with tests
	inTests := make(map[string]bool)   // the rules that have fixes there
	for i := range r.Decisions {
		d := &r.Decisions[i]
		switch {
		case d.Status == verdict.Queued, d.Status == verdict.Applied:
		case d.Status == verdict.Awaiting && d.Sweep != "":
			n.Wide++
		case d.Status == verdict.Awaiting && d.TestRewrite && s.passesAsNeutral(d):
			n.Tests++
			inTests[d.Rule] = true
		default:
			continue
		}
		files[d.Rule] = append(files[d.Rule], d.File)
	}
	for rule := range inTests {
		slices.Sort(files[rule])
		sweep := s.Policy.DecideSweep(rule, blast.Spread(slices.Compact(files[rule])))
		n.TestsNeedWide = n.TestsNeedWide || !r.Wide && sweep.Act != floor.Apply
	}
	return n
}

func (s *Session) passesAsNeutral(d *verdict.Decision) bool {
	return s.Policy.Decide(d.ID, d.Rule, floor.Change{Derivation: d.Derivation, Side: floor.Neutral, Blast: d.Blast.Blast}).Act == floor.Apply
}

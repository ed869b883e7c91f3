package pipeline

import (
	"slices"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
)

// pick returns the queued candidates that can go in one round: none overlap, and those
// of one declaration are independent. The others wait, as their preconditions were
// checked on code that is about to change.
func pick(ws *workspace.Workspace, all []*Assessment) (picked []*Assessment) {
	var (
		taken   candidate.Set
		patcher = candidate.NewPatcher(ws)
		inDecl  = make(map[string][]*member)
		waiting = make(map[uint64]bool) // by likeness
	)
	// Fixes that are alike are told apart by their order. They keep their IDs if
	// they go from the last, and none passes another.
	for _, a := range slices.Backward(all) {
		if !a.queued() {
			continue
		}
		m := &member{Assessment: a, patcher: patcher}
		holders := a.Holders
		if a.Effect == verdict.None {
			holders = nil // no precondition can tell the difference
		}
		depends := func(name string) bool { return slices.ContainsFunc(inDecl[name], m.dependsOn) }
		if waiting[a.Likeness] || slices.ContainsFunc(holders, depends) || taken.Add(a.Candidate) != nil {
			waiting[a.Likeness] = a.Likeness != 0
			continue
		}
		for _, name := range holders {
			inDecl[name] = append(inDecl[name], m)
		}
		picked = append(picked, a)
	}
	slices.Reverse(picked)
	return picked
}

// A member is a fix of a round.
type member struct {
	*Assessment
	patcher    *candidate.Patcher
	footprints []patch.Footprint // one for each patch, on first use
}

// dependsOn reports whether one of two fixes in a declaration may upset the other.
//
// A rule keeps what its code does, so all that another's precondition found about values
// and effects still holds afterwards. What may not hold is what it found about names, or
// about the form of the code between its own edits. Of any other fix nothing is known.
func (m *member) dependsOn(other *member) bool {
	if m.Verdict.Derivation.Kind != floor.Rule || other.Verdict.Derivation.Kind != floor.Rule || m.comparedWhole() || other.comparedWhole() {
		return true
	}
	for i, p := range m.Patches {
		for j, q := range other.Patches {
			if p.File != q.File {
				continue
			}
			if a, b := m.footprint(i), other.footprint(j); a.Rebinds(b) || a.Nests(b) && m.Rule != other.Rule {
				return true
			}
		}
	}
	return false
}

func (m *member) footprint(i int) patch.Footprint {
	if m.footprints == nil {
		m.footprints = m.patcher.Footprints(m.Candidate)
	}
	return m.footprints[i]
}

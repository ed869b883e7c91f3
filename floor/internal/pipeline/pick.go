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
		respelt = make(map[string][]*member) // those whose effect is none, of which one declaration may have thousands
		waiting = make(map[uint64]bool)      // by likeness
	)
	// Fixes that are alike are told apart by their order. They keep their IDs if
	// they go from the last, and none passes another.
	for _, a := range slices.Backward(all) {
		if !a.queued() {
			continue
		}
		m := &member{Assessment: a, patcher: patcher}
		group := inDecl
		depends := func(name string) bool {
			return slices.ContainsFunc(inDecl[name], m.dependsOn) || slices.ContainsFunc(respelt[name], m.rebinds)
		}
		if a.Effect == verdict.None { // no precondition can tell the difference, but a new local may capture a name that it writes
			group, depends = respelt, func(name string) bool { return slices.ContainsFunc(inDecl[name], m.rebinds) }
		}
		if waiting[a.Likeness] || slices.ContainsFunc(a.Holders, depends) || taken.Add(a.Candidate) != nil {
			waiting[a.Likeness] = a.Likeness != 0
			continue
		}
		for _, name := range a.Holders {
			group[name] = append(group[name], m)
		}
		picked = append(picked, a)
	}
	slices.Reverse(picked)
	return picked
}

// keepNames returns picked, less each fix that declares a name which an earlier one of its declaration mentions, or the
// reverse. It is for fixes that get no second round. For those whose effect is none, see [Session.respeltTogether].
func keepNames(ws *workspace.Workspace, picked []*Assessment) []*Assessment {
	patcher, inDecl := candidate.NewPatcher(ws), make(map[string][]*member)
	return slices.DeleteFunc(picked, func(a *Assessment) bool {
		if a.Effect == verdict.None {
			return false
		}
		m := &member{Assessment: a, patcher: patcher}
		for _, name := range a.Holders {
			if i := slices.IndexFunc(inDecl[name], m.rebinds); i >= 0 && !a.Accepted {
				a.hold("a name in it may mean something else after " + inDecl[name][i].ID)
				return true
			}
		}
		for _, name := range a.Holders {
			inDecl[name] = append(inDecl[name], m)
		}
		return false
	})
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
	return m.rebinds(other) || m.Rule != other.Rule && m.meets(other, patch.Footprint.Nests)
}

func (m *member) rebinds(other *member) bool { return m.meets(other, patch.Footprint.Rebinds) }

// meets reports whether the patches of two fixes to some file stand in a relation.
func (m *member) meets(other *member, related func(a, b patch.Footprint) bool) bool {
	for i, p := range m.Patches {
		for j, q := range other.Patches {
			if p.File == q.File && related(m.footprint(i), other.footprint(j)) {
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

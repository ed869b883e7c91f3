package pipeline

import (
	"bytes"
	"context"
	"slices"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
)

// An Outside fix is one that another tool, a reviewer or an agent made.
type Outside struct {
	// Decision has the finding and the derivation. It gets an ID if it has none.
	Decision verdict.Decision
	// Edits are tidied like an analyzer's. Changes are taken as they are, and
	// may create and delete files. A fix has one or the other.
	Edits   []edit.Edit
	Changes []edit.Change
	// Accepted says that a person chose the fix, so that only verification
	// can stop it.
	Accepted bool
}

// Assess decides on each of fixes as if it were the only one, and returns the
// decisions in the same order. Those above the floor are queued, though only
// [Session.Judge] verifies them fully and gathers their evidence.
func (s *Session) Assess(ctx context.Context, fixes []Outside, opts Options) ([]verdict.Decision, error) {
	candidates, err := s.newRound(opts, 1, s.Workspace).assess(ctx, fixes)
	return decisionsOf(candidates), err
}

// Judge plans fixes together, in one round, since there is no analysis to repeat.
// Of two that overlap, the later is proposed. The report has their decisions in
// the same order, and a proposal's edits are for the files as they are.
func (s *Session) Judge(ctx context.Context, fixes []Outside, opts Options) (*Plan, error) {
	h := newHistory(s, opts)
	r := s.newRound(opts, 1, s.Workspace)
	candidates, err := r.assess(ctx, fixes)
	if err != nil {
		return nil, err
	}
	if !opts.Wide {
		(&sweeps{files: make(map[string][]string), held: make(map[string]string)}).hold(r, candidates)
	}
	var picked []*candidate
	byFile := make(map[string][]*candidate)
	for _, c := range candidates {
		if !c.queued() {
			continue
		}
		if other := overlapping(byFile, c); other != nil {
			c.propose("it overlaps the fix " + other.Decision.ID)
			continue
		}
		for _, name := range c.files() {
			byFile[name] = append(byFile[name], c)
		}
		picked = append(picked, c)
	}
	if _, err := h.apply(ctx, r, picked); err != nil {
		return nil, err
	}
	return h.planOf(decisionsOf(candidates)), nil
}

func decisionsOf(candidates []*candidate) []verdict.Decision {
	decisions := make([]verdict.Decision, len(candidates))
	for i, c := range candidates {
		decisions[i] = c.Decision
	}
	return decisions
}

func (r *round) assess(ctx context.Context, outside []Outside) ([]*candidate, error) {
	candidates, fixes := make([]*candidate, len(outside)), make([]*fix, len(outside))
	byFolder := make(map[string][]*fix)
	var folders []string
	p := newPatcher(r.ws)
	for i, o := range outside {
		fixes[i] = &fix{Decision: o.Decision}
		d := &fixes[i].Decision
		d.Status, d.Side, d.Edits = "", floor.Source, nil
		candidates[i] = &candidate{fix: fixes[i], outside: true, accepted: o.Accepted}
		if p.prepareOutside(fixes[i], o); fixes[i].open() && !r.recognise(candidates[i]) {
			dir := foldersOf(candidates[i])[0]
			byFolder[dir], folders = append(byFolder[dir], fixes[i]), append(folders, dir)
		}
	}
	identify(r.ws, fixes)
	folders = sortedUnique(folders)
	if err := r.each(ctx, "trying", len(folders), func(i int) { r.tryOutside(byFolder[folders[i]]) }); err != nil {
		return nil, err
	}
	return candidates, r.decideAll(ctx, candidates)
}

func (p *patcher) prepareOutside(f *fix, o Outside) {
	edits := slices.Clone(o.Edits)
	for _, c := range o.Changes {
		switch now := content(p.ws, c.File); {
		case !bytes.Equal(now, c.Before) || (now == nil) != (c.Before == nil):
			f.fail("stale: " + c.File + " has changed")
			return
		case c.After == nil:
			f.Patches = append(f.Patches, patch.Patch{File: c.File, Delete: true})
		case c.Before == nil:
			edits = append(edits, edit.Edit{File: c.File, New: string(c.After)})
		default:
			edits = append(edits, c.Lines()...)
		}
	}
	p.prepare(f, edits, len(o.Changes) > 0)
}

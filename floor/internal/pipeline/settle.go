package pipeline

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/prove"
)

// settle merges and verifies fixes, none of which overlap, and returns the changes
// that the sound ones make. The others fail, or are proposed.
//
// Fixes that cannot affect another package are verified a package at a time.
// The rest are verified together afterwards, with their importers.
func (s *Session) settle(ctx context.Context, ws *workspace.Workspace, fixes []*Assessment) ([]edit.Change, error) {
	joint := make(map[string]bool) // folders
	for _, a := range fixes {
		if dirs := foldersOf(a); a.Deep() || len(dirs) > 1 {
			for _, dir := range dirs {
				joint[dir] = true
			}
		}
	}
	var together []*Assessment
	apart := make(map[string][]*Assessment)
	for _, a := range fixes {
		if dir := foldersOf(a)[0]; joint[dir] {
			together = append(together, a)
		} else {
			apart[dir] = append(apart[dir], a)
		}
	}
	dirs := slices.Sorted(maps.Keys(apart))
	results := make([][]edit.Change, len(dirs))
	err := s.each(ctx, "verifying", len(dirs), func(i int) error {
		results[i] = bisect(ws, apart[dirs[i]], s.verifier(false))
		return nil
	})
	if err != nil {
		return nil, err
	}
	changes := slices.Concat(results...)
	if len(together) > 0 {
		changes = append(changes, bisect(ws.With(edit.Overlay(changes)), together, s.verifier(true))...)
	}

	// The order in which packages start depends on the imports of all of them.
	if len(prove.HarmOnStart(ws, changes)) > 0 {
		standing := slices.DeleteFunc(slices.Clone(fixes), func(a *Assessment) bool { return !a.queued() })
		changes = bisect(ws, standing, func(ws *workspace.Workspace, changes []edit.Change) ([]string, error) {
			return prove.HarmOnStart(ws, changes), nil
		})
	}
	return changes, nil
}

func foldersOf(a *Assessment) []string {
	dirs := a.Files()
	for i, name := range dirs {
		dirs[i] = path.Dir(name)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// A check returns the harm that changes would do, or the error if they do not compile.
type check func(*workspace.Workspace, []edit.Change) (harms []string, err error)

func (s *Session) verifier(deep bool) check {
	return func(ws *workspace.Workspace, changes []edit.Change) ([]string, error) {
		warnings, err := s.Verifier.Vet(ws, changes, deep)
		return append(warnings, prove.HarmToText(ws, changes)...), err
	}
}

// bisect returns the changes of as many of fixes as pass a check together. Each half
// is tried on top of all that passed before it, so of two fixes that are only
// wrong together, the later is the one at fault.
func bisect(ws *workspace.Workspace, fixes []*Assessment, check check) (changes []edit.Change) {
	patcher := candidate.NewPatcher(ws)
	var (
		passed  []*candidate.Candidate
		allowed []string // harms
		try     func([]*Assessment)
	)
	try = func(fixes []*Assessment) {
		if len(fixes) == 0 {
			return
		}
		together := slices.Concat(passed, candidatesOf(fixes))
		made, err := patcher.Merge(together...)
		var harms []string
		if err == nil {
			harms, err = check(ws, made)
		}
		if err == nil && fixes[0].Accepted {
			allowed = append(allowed, harms...)
		}
		harms = slices.DeleteFunc(harms, func(harm string) bool { return slices.Contains(allowed, harm) })
		switch {
		case err == nil && len(harms) == 0:
			passed, changes = together, made
		case len(fixes) > 1:
			try(fixes[:len(fixes)/2])
			try(fixes[len(fixes)/2:])
		case err != nil:
			fixes[0].add(prove.DoesNotCompile(err.Error()))
		default:
			fixes[0].hold(harms[0])
		}
	}
	var accepted, others []*Assessment
	for _, a := range fixes {
		if a.Accepted {
			accepted = append(accepted, a)
			continue
		}
		others = append(others, a)
		if a.Demoted { // the policy released it, knowing what it does to comments
			for _, c := range a.Changes(ws) {
				allowed = append(allowed, patch.HurtComments(c)...)
			}
		}
	}
	try(accepted)
	try(others)
	return changes
}

func candidatesOf(all []*Assessment) (candidates []*candidate.Candidate) {
	for _, a := range all {
		candidates = append(candidates, a.Candidate)
	}
	return candidates
}

// verifyProposals fails the proposals that would break an importer or another build. Their
// trials have checked only the units that they edit. Those that do not overlap share a check.
func (s *Session) verifyProposals(ctx context.Context, ws *workspace.Workspace, all []*Assessment) error {
	var (
		sets    []candidate.Set
		batches [][]*Assessment
	)
	for _, a := range all {
		if a.Verdict.Status != verdict.Awaiting || !a.Deep() || a.Verbatim() {
			continue
		}
		i := 0
		for i < len(sets) && sets[i].Add(a.Candidate) != nil {
			i++
		}
		if i == len(sets) {
			sets, batches = append(sets, candidate.Set{}), append(batches, nil)
			sets[i].Add(a.Candidate)
		}
		batches[i] = append(batches[i], a)
	}
	return s.each(ctx, "verifying proposals", len(batches), func(i int) error {
		patcher := candidate.NewPatcher(ws)
		var try func([]*Assessment)
		try = func(fixes []*Assessment) {
			changes, err := patcher.Merge(candidatesOf(fixes)...)
			if err == nil {
				err = s.Verifier.Verify(ws, changes, true)
			}
			switch {
			case err == nil || ctx.Err() != nil:
			case len(fixes) == 1:
				fixes[0].add(prove.DoesNotCompile(err.Error()))
			default:
				try(fixes[:len(fixes)/2])
				try(fixes[len(fixes)/2:])
			}
		}
		try(batches[i])
		return nil
	})
}

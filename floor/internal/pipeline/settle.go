package pipeline

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/prove"
)

// settle merges and verifies fixes, none of which overlap, and returns the changes
// that the sound ones make. The others fail.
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
		results[i] = s.bisect(ws, apart[dirs[i]], false)
		return nil
	})
	changes := slices.Concat(results...)
	if err == nil && len(together) > 0 {
		changes = append(changes, s.bisect(ws.With(edit.Overlay(changes)), together, true)...)
	}
	return changes, err
}

func foldersOf(a *Assessment) []string {
	dirs := a.Files()
	for i, name := range dirs {
		dirs[i] = path.Dir(name)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// bisect returns the changes of as many of fixes as verify together. Each half
// is tried on top of all that passed before it, so of two fixes that are only
// wrong together, the later is the one at fault.
func (s *Session) bisect(ws *workspace.Workspace, fixes []*Assessment, deep bool) (changes []edit.Change) {
	patcher := candidate.NewPatcher(ws)
	var (
		passed []*candidate.Candidate
		try    func([]*Assessment)
	)
	try = func(fixes []*Assessment) {
		together := slices.Clip(passed)
		for _, a := range fixes {
			together = append(together, a.Candidate)
		}
		made, err := patcher.Merge(together...)
		if err == nil {
			err = s.Verifier.Verify(ws, made, deep)
		}
		switch {
		case err == nil:
			passed, changes = together, made
		case len(fixes) == 1:
			fixes[0].add(prove.DoesNotCompile(err.Error()))
		default:
			try(fixes[:len(fixes)/2])
			try(fixes[len(fixes)/2:])
		}
	}
	try(fixes)
	return changes
}

package record

import (
	"errors"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
)

// Rebase keeps the stored patches of proposals from going stale through changes that
// fixfloor has just written beside them.
func (s *Store) Rebase(written []edit.Change, nameOf func(importPath string) string) error {
	old := edit.Overlay(edit.Reverse(written))
	before := func(name string) ([]byte, error) {
		if data, ok := old[name]; ok && data != nil {
			return data, nil
		}
		return s.read(name)
	}
	moved := false
	for _, p := range s.Proposals {
		for id, stored := range p.Patches {
			if !slices.ContainsFunc(stored, func(f FilePatch) bool { return old[f.File] != nil }) {
				continue
			}
			if _, err := stored.Changes(s.read); !errors.Is(err, ErrStale) {
				continue
			}
			changes, err := stored.Changes(before)
			if rebased, ok := patch.RebaseAll(changes, written, nameOf); err == nil && ok {
				p.Patches[id], moved = NewPatch(rebased), true
			}
		}
	}
	if !moved {
		return nil
	}
	return s.setProposals(s.Proposals)
}

package pipeline

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// settle merges and verifies cases, none of which overlap, and returns the
// changes that the sound ones make. The others are marked as failed.
//
// Fixes that cannot affect another package are verified a package at a time.
// The rest are verified together afterwards, with their importers.
func (s *Session) settle(ctx context.Context, ws *workspace.Workspace, cases []*candidate) ([]edit.Change, error) {
	joint := make(map[string]bool) // folders
	for _, c := range cases {
		if dirs := foldersOf(c); c.deep() || len(dirs) > 1 {
			for _, dir := range dirs {
				joint[dir] = true
			}
		}
	}
	var together []*candidate
	apart := make(map[string][]*candidate)
	for _, c := range cases {
		if dir := foldersOf(c)[0]; joint[dir] {
			together = append(together, c)
		} else {
			apart[dir] = append(apart[dir], c)
		}
	}
	dirs := slices.Sorted(maps.Keys(apart))
	results := make([][]edit.Change, len(dirs))
	err := s.each(ctx, "verifying", len(dirs), func(i int) { results[i] = s.bisect(ws, apart[dirs[i]], false) })
	changes := slices.Concat(results...)
	if err == nil && len(together) > 0 {
		changes = append(changes, s.bisect(ws.With(overlayOf(changes)), together, true)...)
	}
	return changes, err
}

func foldersOf(c *candidate) []string {
	dirs := c.files()
	for i, name := range dirs {
		dirs[i] = path.Dir(name)
	}
	return sortedUnique(dirs)
}

// bisect returns the changes of as many of cases as verify together. Each half
// is tried on top of all that passed before it, so of two fixes that are only
// wrong together, the later is the one at fault.
func (s *Session) bisect(ws *workspace.Workspace, cases []*candidate, deep bool) (changes []edit.Change) {
	p := newPatcher(ws)
	var (
		passed []*fix
		try    func([]*candidate)
	)
	try = func(cases []*candidate) {
		fixes := slices.Clip(passed)
		for _, c := range cases {
			fixes = append(fixes, c.fix)
		}
		made, err := s.merge(p, fixes)
		if err == nil {
			err = s.verify(ws, made, deep)
		}
		switch {
		case err == nil:
			passed, changes = fixes, made
		case len(cases) == 1:
			cases[0].fail("does not compile: " + err.Error())
		default:
			try(cases[:len(cases)/2])
			try(cases[len(cases)/2:])
		}
	}
	try(cases)
	return changes
}

// merge is the cached form of p.apply.
func (s *Session) merge(p *patcher, fixes []*fix) ([]edit.Change, error) {
	h := cache.NewHash("merge")
	for _, f := range fixes {
		for _, one := range f.Patches {
			file := p.ws.File(one.File)
			if file == nil || one.Verbatim || one.Delete {
				return p.apply(fixes) // there is nothing to format
			}
			h.String(one.File).Keys(file.Hash)
			for _, e := range one.Edits {
				h.Uint(uint64(e.Start)).Uint(uint64(e.End)).String(e.New)
			}
			for _, imp := range one.Imports {
				h.String(imp.Name, imp.Path)
			}
		}
	}
	edits, err := cache.Memo(s.Cache, h.Key(), func() (edits []edit.Edit, err error) {
		changes, err := p.apply(fixes)
		for _, c := range changes {
			edits = append(edits, c.Lines()...)
		}
		return edits, err
	})
	if err != nil {
		return nil, err
	}
	return changesOf(p.ws, edits)
}

// changesOf returns the changes that edits make to files of ws.
func changesOf(ws *workspace.Workspace, edits []edit.Edit) (changes []edit.Change, err error) {
	byFile := edit.ByFile(edits)
	for _, name := range edit.Files(edits) {
		c := edit.Change{File: name, Before: content(ws, name)}
		if c.After, err = edit.Apply(c.Before, byFile[name]); err != nil {
			return nil, err
		}
		changes = append(changes, c)
	}
	return changes, nil
}

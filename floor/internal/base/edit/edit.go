// Package edit represents changes to the bytes of a repository's files: it
// merges them, applies them and shows them as diffs. It does no I/O.
package edit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
)

// An Edit replaces the bytes [Start, End) of a file with New.
type Edit struct {
	File  string `json:"file"` // relative to the repository's root, with forward slashes
	Start int    `json:"start"`
	End   int    `json:"end"`
	New   string `json:"new"`
}

// Overlaps reports whether e and f replace some of the same bytes, or one inserts
// among those that the other replaces.
func (e Edit) Overlaps(f Edit) bool { return e.File == f.File && e.Start < f.End && f.Start < e.End }

// Conflicts reports whether e and f cannot both be made, or only in an order that
// someone would have to choose.
func (e Edit) Conflicts(f Edit) bool {
	return e.Overlaps(f) || e.File == f.File && e.Start == f.Start && e.End == f.End
}

// A Change is a file's whole content before and after. Before is nil for a
// file that is created and After for one that is deleted; an empty file is an
// empty slice that is not nil.
type Change struct {
	File          string // relative to the repository's root, with forward slashes
	Before, After []byte
}

// Same is like [bytes.Equal], but tells a missing file from an empty one.
func Same(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// ErrOverlap reports edits that cannot all be made.
var ErrOverlap = errors.New("edits overlap")

// Sort orders edits by file and position. Insertions at one place keep their
// order.
func Sort(edits []Edit) {
	slices.SortStableFunc(edits, func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
	})
}

// Apply returns src with the edits made. They must all be for src's file.
func Apply(src []byte, edits []Edit) ([]byte, error) {
	edits = slices.Clone(edits)
	Sort(edits)
	out, done := make([]byte, 0, len(src)+64), 0
	for _, e := range edits {
		if e.Start < 0 || e.Start > e.End || e.End > len(src) {
			return nil, fmt.Errorf("%s: edit at bytes %d-%d is outside the file's %d", e.File, e.Start, e.End, len(src))
		}
		if e.Start < done {
			return nil, fmt.Errorf("%s: %w at byte %d", e.File, ErrOverlap, e.Start)
		}
		out = append(append(out, src[done:e.Start]...), e.New...)
		done = e.End
	}
	return append(out, src[done:]...), nil
}

// Files returns the names of the files that edits touch, sorted.
func Files(edits []Edit) []string { return slices.Sorted(maps.Keys(ByFile(edits))) }

// ByFile groups edits by their file, keeping their order.
func ByFile(edits []Edit) map[string][]Edit {
	files := make(map[string][]Edit)
	for _, e := range edits {
		files[e.File] = append(files[e.File], e)
	}
	return files
}

// Changes returns what edits do to the files that read gives. An edit to a file
// that does not exist creates it.
func Changes(read func(name string) ([]byte, error), edits []Edit) (changes []Change, err error) {
	byFile := ByFile(edits)
	for _, name := range Files(edits) {
		c := Change{File: name}
		if c.Before, err = read(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if c.After, err = Apply(c.Before, byFile[name]); err != nil {
			return nil, err
		}
		changes = append(changes, c)
	}
	return changes, nil
}

// Overlay returns the files as changes leave them, by name.
func Overlay(changes []Change) map[string][]byte {
	overlay := make(map[string][]byte, len(changes))
	for _, c := range changes {
		overlay[c.File] = c.After
	}
	return overlay
}

// Reverse returns the changes that take changes back.
func Reverse(changes []Change) []Change {
	reversed := make([]Change, len(changes))
	for i, c := range changes {
		reversed[i] = Change{File: c.File, Before: c.After, After: c.Before}
	}
	return reversed
}

// Touch reports whether any of a overlaps or meets any of b.
func Touch(a, b []Edit) bool {
	return slices.ContainsFunc(a, func(x Edit) bool {
		return slices.ContainsFunc(b, func(y Edit) bool { return x.File == y.File && x.Start <= y.End && y.Start <= x.End })
	})
}

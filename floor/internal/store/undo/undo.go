// Package undo works out how to take back a run, or one fix of it, from files
// that may have been edited since.
//
// It makes each file twice from the journal: as the run's standing fixes leave
// it, and as they would without the unwanted ones. The difference is merged
// into the file as it is now. A later edit to the same lines stops it, unless
// they are imports, which follow from the code and can be worked out again.
package undo

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
)

// An Undo is fixes of one run that are to be taken back.
type Undo struct {
	Run   *journal.Run
	Fixes []patch.Fix

	standing, staying map[string]bool // the run's fixes before and after, by ID
	later             []*Undo         // the newer runs, which stay as they are, the newest first
}

// ErrNothing reports that no fix in the history is left to take back.
var ErrNothing = errors.New("nothing to undo")

// Find returns the undoing of the standing fixes that match, in the newest run
// that has any. A nil match stands for all.
//
// It looks past a damaged journal for a match. Without one it does not, since it
// would take back another run than the last.
func Find(history iter.Seq2[*journal.Run, error], match func(patch.Fix) bool) (*Undo, error) {
	undone, whole := make(map[int][]string), make(map[int]bool)
	var (
		damaged error
		later   []*Undo
	)
	for run, err := range history {
		switch {
		case err == nil:
		case !errors.Is(err, journal.ErrDamaged):
			return nil, err
		case match == nil:
			return nil, fmt.Errorf("%w, so its run cannot be undone; delete it to go on to the run before, or give the ID of a fix", err)
		default:
			damaged = err
			continue
		}
		if earlier := run.Undoes; earlier != nil {
			undone[earlier.Run] = append(undone[earlier.Run], earlier.IDs...)
			whole[earlier.Run] = whole[earlier.Run] || earlier.All
			continue
		}
		u := &Undo{Run: run, standing: make(map[string]bool), staying: make(map[string]bool), later: later}
		for _, fix := range run.Fixes {
			if slices.Contains(undone[run.Number], fix.ID) {
				continue
			}
			u.standing[fix.ID] = true
			if match == nil || match(fix) {
				u.Fixes = append(u.Fixes, fix)
			} else {
				u.staying[fix.ID] = true
			}
		}
		if !whole[run.Number] && (match == nil || len(u.Fixes) > 0) {
			return u, nil
		} else if !whole[run.Number] {
			later = append(later, u)
		}
	}
	if damaged != nil {
		return nil, fmt.Errorf("no journal that can be read has that fix, and %w", damaged)
	}
	return nil, ErrNothing
}

// A Source gives the repository as it is now. A workspace is one.
type Source interface {
	ReadFile(name string) ([]byte, error)
	// PackageName returns the name that importing path declares.
	PackageName(path string) string
}

// Batch returns what to write. If any file cannot be restored, the error names
// each such place.
func (u *Undo) Batch(src Source) (journal.Batch, error) {
	b := journal.Batch{Modes: u.Run.Modes, Undoes: &journal.Undoing{Run: u.Run.Number, All: len(u.staying) == 0}}
	touched := make(map[string]bool)
	for _, fix := range u.Fixes {
		b.Undoes.IDs = append(b.Undoes.IDs, fix.ID)
		for _, p := range fix.Patches {
			touched[p.File] = true
		}
	}
	var errs []error
	for _, c := range u.Run.Changes {
		// A file that no fix claims goes back with the last of them.
		if !touched[c.File] && (len(u.staying) > 0 || len(Patchers(u.Run.Fixes, c.File)) > 0) {
			continue
		}
		now, err := disk.Optional(src.ReadFile(c.File))
		var restored []byte
		if err == nil {
			err = u.checkLater(c, now, src.PackageName)
		}
		if err == nil {
			restored, err = u.restore(c, now, src.PackageName)
		}
		if err != nil {
			errs = append(errs, err)
		} else if !edit.Same(now, restored) {
			b.Changes = append(b.Changes, edit.Change{File: c.File, Before: now, After: restored})
		}
	}
	return b, errors.Join(errs...)
}

// restore returns the content now, without the unwanted part of c.
func (u *Undo) restore(c edit.Change, now []byte, nameOf func(string) string) ([]byte, error) {
	// Under autocrlf, a checkout or a stash gives a file other line ends.
	if was, is := lineEnd(c.After), lineEnd(now); was != nil && is != nil && !bytes.Equal(was, is) {
		restored, err := u.restore(c, bytes.ReplaceAll(now, is, was), nameOf)
		if restored == nil {
			return nil, err
		}
		return bytes.ReplaceAll(restored, was, is), err
	}
	fixes := Patchers(u.Run.Fixes, c.File)
	base, target := Version{Text: c.After}, Version{Text: c.Before}
	var err error
	if slices.ContainsFunc(fixes, func(f patch.Fix) bool { return !u.standing[f.ID] }) {
		if base, err = Replay(c, fixes, u.standing, nameOf); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(fixes, func(f patch.Fix) bool { return u.staying[f.ID] }) {
		if target, err = Replay(c, fixes, u.staying, nameOf); err != nil {
			return nil, err
		}
	} else if edit.Same(now, base.Text) {
		return c.Before, nil
	}

	parse := func(text []byte) *patch.File { return patch.NewFile(c.File, text, nameOf) }
	merged, line := Merge(base.Text, target.Text, now)
	if line > 0 || target.LostImports {
		// Leave the imports as they are now, and take back only the code.
		if from, to := parse(base.Text).Head(), parse(target.Text).Head(); from > 0 && to > 0 && !edit.Same(base.Text[from:], target.Text[to:]) {
			merged, line = Merge(base.Text, slices.Concat(base.Text[:from], target.Text[to:]), now)
		}
	}
	switch {
	case line == 0: // merged is nil, and stays so, if the file is to go
		return parse(merged).ReconcileImports(parse(now), parse(c.Before)), nil
	case now == nil:
		return nil, fmt.Errorf("%s was deleted after the fix", c.File)
	}
	return nil, fmt.Errorf("%s:%d was edited after the fix", c.File, line)
}

// lineEnd returns what ends all lines of a text, or nil if it has none or both kinds.
func lineEnd(text []byte) []byte {
	switch lines, crlf := bytes.Count(text, []byte("\n")), bytes.Count(text, []byte("\r\n")); {
	case lines > 0 && crlf == 0:
		return []byte("\n")
	case lines > 0 && crlf == lines:
		return []byte("\r\n")
	}
	return nil
}

// Patchers returns those of all fixes that edit the named file, each with its
// patch for that file alone.
func Patchers(all []patch.Fix, name string) (fixes []patch.Fix) {
	for _, fix := range all {
		if i := slices.IndexFunc(fix.Patches, func(p patch.Patch) bool { return p.File == name }); i >= 0 {
			fix.Patches = fix.Patches[i : i+1]
			fixes = append(fixes, fix)
		}
	}
	return fixes
}

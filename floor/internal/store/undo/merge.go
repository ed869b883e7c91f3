package undo

import (
	"bytes"
	"maps"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// Merge makes in now the changes that lead from base to target. If now has
// other changes to the same lines, it returns the first such line instead.
// A file that does not exist is nil.
//
// In Go source, a change to a declaration is made in the one of that name. Lines
// alone would not tell it from a like one that has taken its place.
func Merge(base, target, now []byte) (merged []byte, conflict int) {
	if edit.Same(now, base) || edit.Same(base, target) {
		return mergeLines(base, target, now)
	}
	was, wanted := outlineOf(base), outlineOf(target)
	is := following(was, base, now)
	var inBase, inNow []edit.Edit
	for _, name := range slices.Sorted(maps.Keys(was)) {
		from, to, current := was.text(base, name), wanted.text(target, name), is.text(now, name)
		if to == nil || current == nil || bytes.Equal(from, to) {
			continue
		}
		decl, line := mergeLines(from, to, current)
		if line > 0 {
			return nil, edit.LineAt(now, is[name].start) + line - 1
		}
		inBase = append(inBase, edit.Edit{Start: was[name].start, End: was[name].end, New: string(to)})
		inNow = append(inNow, edit.Edit{Start: is[name].start, End: is[name].end, New: string(decl)})
	}
	if inNow != nil {
		base, _ = edit.Apply(base, inBase) // declarations do not overlap
		now, _ = edit.Apply(now, inNow)
		is = outlineOf(now)
	}
	// What is left lies between declarations, or in one that is gone or has another name.
	merged, conflict = mergeLines(base, target, now)
	result := outlineOf(merged)
	for _, name := range slices.Sorted(maps.Keys(is)) {
		if was[name] != (span{}) && wanted[name] != (span{}) && result != nil && !bytes.Equal(is.text(now, name), result.text(merged, name)) {
			return nil, edit.LineAt(now, is[name].start)
		}
	}
	return merged, conflict
}

// mergeLines is [Merge] for any text.
func mergeLines(base, target, now []byte) (merged []byte, conflict int) {
	switch {
	case edit.Same(now, base), edit.Same(now, target):
		return target, 0
	case edit.Same(base, target):
		return now, 0
	case base == nil || target == nil || now == nil:
		return nil, 1
	}
	// To add lines after an unterminated last one is not to edit it.
	newline := "\n"
	if bytes.Contains(base, []byte("\r\n")) {
		newline = "\r\n"
	}
	terminated := func(text []byte) []byte {
		if len(text) == 0 || text[len(text)-1] == '\n' {
			return text
		}
		return append(slices.Clip(text), newline...)
	}
	old, current := terminated(base), terminated(now)
	later := hunks(string(old), string(current), 0)

	var edits []edit.Edit
	for _, h := range hunks(string(old), string(terminated(target)), 0) {
		if slices.Contains(later, h) {
			continue // somebody has undone it already
		}
		if i := slices.IndexFunc(later, h.Conflicts); i >= 0 {
			return nil, edit.LineAt(current, move(later[i], later[:i]).Start)
		}
		edits = append(edits, move(h, later))
	}
	merged, err := edit.Apply(current, edits)
	if err != nil {
		return nil, 1
	}
	if len(current) > len(now) {
		merged = bytes.TrimSuffix(merged, []byte(newline))
	}
	return merged, 0
}

// move returns e at its place in the text that others, which it does not overlap,
// lead to.
func move(e edit.Edit, others []edit.Edit) edit.Edit {
	shift := 0
	for _, o := range others {
		if o.End <= e.Start {
			shift += len(o.New) - (o.End - o.Start)
		}
	}
	return edit.Edit{File: e.File, Start: e.Start + shift, End: e.End + shift, New: e.New}
}

// hunks returns the runs of whole lines that differ, with base added to their offsets.
func hunks(before, after string, base int) (edits []edit.Edit) {
	for _, e := range udiff.Lines(before, after) {
		if e.End-e.Start == len(before) || e.Start == e.End || e.New == "" {
			edits = append(edits, edit.Edit{Start: base + e.Start, End: base + e.End, New: e.New})
			continue
		}
		// The library gives up on the middle of a long diff, and calls it all
		// changed. That would be a conflict with any later edit there.
		edits = append(edits, hunks(before[e.Start:e.End], e.New, base+e.Start)...)
	}
	return edits
}

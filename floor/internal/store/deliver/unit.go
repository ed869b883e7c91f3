package deliver

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/store/undo"
)

// A unit is fixes that go in one commit, because they edit the same lines or one made the
// other possible. Apart, one commit would add what the next removes, or be wrong until then.
type unit []patch.Fix

// rule returns the rule that the unit is mostly about: that of its largest fix.
func (u unit) rule() string {
	return slices.MaxFunc(u, func(a, b patch.Fix) int { return cmp.Compare(size(a), size(b)) }).Rule
}

func size(fix patch.Fix) (n int) {
	for _, p := range fix.Patches {
		for _, e := range p.Edits {
			n += e.End - e.Start + len(e.New)
		}
	}
	return n
}

func (u unit) files() (names []string) {
	for _, fix := range u {
		for _, p := range fix.Patches {
			names = append(names, p.File)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// A fixSet holds IDs of fixes.
type fixSet map[string]bool

func (set fixSet) with(units ...unit) fixSet {
	next := make(fixSet, len(set))
	maps.Copy(next, set)
	for _, fix := range slices.Concat(units...) {
		next[fix.ID] = true
	}
	return next
}

// groupBy returns the items that share a key, in the order of each group's first.
func groupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := make(map[K]int)
	for _, item := range items {
		k := key(item)
		if _, ok := index[k]; !ok {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

// links joins names into sets. Each name leads to another of its set, but for one.
type links map[string]string

func (l links) find(name string) string {
	if l[name] == "" {
		return name
	}
	l[name] = l.find(l[name])
	return l[name]
}

func (l links) join(a, b string) {
	if a, b = l.find(a), l.find(b); a != b {
		l[b] = a
	}
}

// units divides the stage's fixes.
func (s *stage) units() (units []unit) {
	together := make(links)
	for _, f := range s.files {
		spans := f.spans(s.work.PackageName)
		slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
		var open span
		for _, next := range spans {
			if next.first > open.last {
				open = next
				continue
			}
			together.join(open.id, next.id)
			open.last = max(open.last, next.last)
		}
		for fix, earlier := range undo.Enablers(f.Change, f.fixes, s.work.PackageName) {
			together.join(fix, earlier)
		}
	}
	for _, fixes := range groupBy(s.fixes, func(fix patch.Fix) string { return together.find(fix.ID) }) {
		units = append(units, fixes)
	}
	return units
}

// A span is lines that a fix edits, in the file as it was before any fix.
type span struct {
	id          string
	first, last int
}

func (f *staged) spans(nameOf func(string) string) (spans []span) {
	for text, round := range undo.Rounds(f.Change, f.fixes, nameOf) {
		sofar := edit.Change{Before: f.Before, After: text}
		line := func(offset int) int {
			return sofar.OldLine(edit.LineAt(text, offset))
		}
		for _, fix := range round {
			p := fix.Patches[0]
			if p.Delete {
				spans = append(spans, span{fix.ID, 1, math.MaxInt})
			}
			for _, e := range p.Edits {
				spans = append(spans, span{fix.ID, line(e.Start), line(max(e.Start, e.End-1))})
			}
		}
	}
	return spans
}

package undo

import (
	"bytes"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// merge makes in now the changes that lead from base to target. If now has
// other changes to the same lines, it returns the first such line instead.
// A file that does not exist is nil.
func merge(base, target, now []byte) (merged []byte, conflict int) {
	switch {
	case same(now, base), same(now, target):
		return target, 0
	case same(base, target):
		return now, 0
	case base == nil || target == nil || now == nil:
		return nil, 1
	}
	// To add lines after an unterminated last one is not to edit it.
	newline := "\n"
	if bytes.Contains(base, []byte("\r\n")) {
		newline = "\r\n"
	}
	terminated := func(text []byte) string {
		if len(text) == 0 || text[len(text)-1] == '\n' {
			return string(text)
		}
		return string(text) + newline
	}
	old, current := terminated(base), terminated(now)
	later := hunks(old, current)

	var edits []udiff.Edit
	for _, h := range hunks(old, terminated(target)) {
		if slices.Contains(later, h) {
			continue // somebody has undone it already
		}
		shift := 0
		for _, l := range later {
			if l.Start < h.End && h.Start < l.End || l.Start == h.Start && l.End == h.End {
				return nil, 1 + strings.Count(current[:l.Start+shift], "\n")
			}
			if l.End <= h.Start {
				shift += len(l.New) - (l.End - l.Start)
			}
		}
		edits = append(edits, udiff.Edit{Start: h.Start + shift, End: h.End + shift, New: h.New})
	}
	text, err := udiff.Apply(current, edits)
	if err != nil {
		return nil, 1
	}
	if len(current) > len(now) {
		text = strings.TrimSuffix(text, newline)
	}
	return []byte(text), 0
}

// hunks returns the runs of whole lines that differ.
func hunks(before, after string) []udiff.Edit {
	var runs []udiff.Edit
	for _, e := range udiff.Lines(before, after) {
		if n := len(runs); n > 0 && runs[n-1].End == e.Start {
			runs[n-1].End, runs[n-1].New = e.End, runs[n-1].New+e.New
		} else {
			runs = append(runs, e)
		}
	}
	// The library gives up on the middle of a long diff, and calls it all
	// changed. That would be a conflict with any later edit there.
	var fine []udiff.Edit
	for _, run := range runs {
		if run.End-run.Start == len(before) || run.Start == run.End || run.New == "" {
			fine = append(fine, run)
			continue
		}
		for _, h := range hunks(before[run.Start:run.End], run.New) {
			fine = append(fine, udiff.Edit{Start: run.Start + h.Start, End: run.Start + h.End, New: h.New})
		}
	}
	return fine
}

func same(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

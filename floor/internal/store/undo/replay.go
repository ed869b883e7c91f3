package undo

import (
	"fmt"
	"iter"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
)

// A Version is a file as a run would have left it with only some of its fixes.
type Version struct {
	Text []byte
	// LostImports is set if a wanted fix to the imports had to be left out.
	LostImports bool
}

// Replay makes the wanted ones among fixes, which are the [Patchers] of c in
// the order of their rounds, to c.Before.
//
// A patch's offsets assume all fixes of earlier rounds. So the run is played
// twice side by side, in full and in part, and each patch is carried across the
// difference between the two.
func Replay(c edit.Change, fixes []patch.Fix, wanted map[string]bool, nameOf func(string) string) (Version, error) {
	full, part := c.Before, Version{Text: c.Before}
	for round := range rounds(fixes) {
		fullFile := patch.NewFile(c.File, full, nameOf)
		difference := edit.Change{File: c.File, Before: full, After: part.Text}.Edits()
		var all, some []patch.Patch
		for _, fix := range round {
			p := fix.Patches[0]
			all = append(all, p)
			if !wanted[fix.ID] {
				continue
			}
			if moved, ok := carry(p, difference); ok {
				some = append(some, moved)
			} else if p.Edits[len(p.Edits)-1].End <= fullFile.Head() {
				part.LostImports = true
			} else {
				return part, errOnTop(c.File, fix)
			}
		}
		next, err := fullFile.Apply(all...)
		full = next.After
		if err == nil && len(some) > 0 {
			next, err = patch.NewFile(c.File, part.Text, nameOf).Apply(some...)
			part.Text = next.After
		}
		if err != nil {
			return part, fmt.Errorf("the fixes to %s can only be undone together: %w", c.File, err)
		}
	}
	// A fix may use an import that an unwanted one had added.
	if part.Text != nil {
		parse := func(text []byte) *patch.File { return patch.NewFile(c.File, text, nameOf) }
		part.Text = parse(part.Text).ReconcileImports(parse(c.After), parse(c.Before))
	}
	return part, nil
}

// Rounds yields the [Patchers] of c round by round, with the text that each round started from.
func Rounds(c edit.Change, fixes []patch.Fix, nameOf func(string) string) iter.Seq2[[]byte, []patch.Fix] {
	return func(yield func([]byte, []patch.Fix) bool) {
		text := c.Before
		for round := range rounds(fixes) {
			if !yield(text, round) {
				return
			}
			var patches []patch.Patch
			for _, fix := range round {
				patches = append(patches, fix.Patches[0])
			}
			next, _ := patch.NewFile(c.File, text, nameOf).Apply(patches...) // the run has made just these
			text = next.After
		}
	}
}

// rounds yields the fixes of each round.
func rounds(fixes []patch.Fix) iter.Seq[[]patch.Fix] {
	return func(yield func([]patch.Fix) bool) {
		for len(fixes) > 0 {
			n := 1
			for n < len(fixes) && fixes[n].Round == fixes[0].Round {
				n++
			}
			if !yield(fixes[:n]) {
				return
			}
			fixes = fixes[n:]
		}
	}
}

// carry moves p to the text that difference leads to. It fails if the two
// touch the same bytes.
func carry(p patch.Patch, difference []edit.Edit) (patch.Patch, bool) {
	p.Edits = slices.Clone(p.Edits)
	for i, e := range p.Edits {
		if slices.ContainsFunc(difference, e.Overlaps) {
			return p, false
		}
		p.Edits[i] = move(e, difference)
	}
	return p, true
}

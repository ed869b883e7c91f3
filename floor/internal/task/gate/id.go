package gate

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// Users store these IDs, so what goes into them may not change.

// fingerprint covers the edits to checks and nothing else, not even their lines,
// so that an approval survives a rebase and further work on the source. For a
// diff without any it covers the whole.
func fingerprint(changes []edit.Change, signals []verdict.Signal) string {
	var parts []string
	for _, s := range signals {
		parts = append(parts, fmt.Sprintf("%q %q %q", s.File, cmp.Or(s.Lost, s.Before), cmp.Or(s.Gained, s.After)))
	}
	if len(signals) == 0 {
		for _, c := range changes {
			parts = append(parts, fmt.Sprintf("%q %x %x", c.File, sha256.Sum256(c.Before), sha256.Sum256(c.After)))
		}
	}
	slices.Sort(parts)
	return shortSum(strings.Join(parts, "\n"))
}

func shortSum(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) }

// Identify gives each signal of some changes an ID of its own. That covers the test or the job that it is in,
// so that approving a skip in one does not approve the same line in another.
func Identify(changes []edit.Change, signals []verdict.Signal) []verdict.Signal {
	type side struct {
		file string
		old  bool
	}
	after, before := edit.Overlay(changes), edit.Overlay(edit.Reverse(changes))
	outlines, alike := make(map[side]func(line int) string), make(map[string]int)
	signals = slices.Clone(signals)
	for i := range signals {
		s := &signals[i]
		at, files := side{s.File, s.After == ""}, after
		if at.old { // what is only removed is placed where it was
			files = before
		}
		if outlines[at] == nil {
			outlines[at] = scopesOf(s.File, files[s.File])
		}
		s.In = outlines[at](s.Line)
		first := editID(*s, 0)
		s.ID = editID(*s, alike[first])
		alike[first]++
	}
	return signals
}

// editID returns the ID of a signal that comes after so many just like it.
func editID(s verdict.Signal, alike int) string {
	return shortSum(fmt.Sprintf("%q %q %q %q%d", s.File, s.In, cmp.Or(s.Lost, s.Before), cmp.Or(s.Gained, s.After), alike))
}

// takesBack reports whether s is the reverse of an edit with one of the IDs.
func takesBack(s verdict.Signal, ids []string) bool {
	s.Before, s.After, s.Lost, s.Gained = s.After, s.Before, s.Gained, s.Lost
	return slices.Contains(ids, editID(s, 0))
}

package repair

import (
	"bytes"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side"
)

// sourceParts returns what may be left of a patch without its edits to checks: first
// all but their hunks, and then all but their files, in case other hunks there only
// served those. No part is empty.
func sourceParts(changes []edit.Change, signals []verdict.Signal) (parts [][]edit.Change) {
	var hunks, files []edit.Change
	for _, c := range changes {
		own := slices.DeleteFunc(slices.Clone(signals), func(s verdict.Signal) bool { return s.File != c.File })
		switch {
		case len(own) == 0:
			hunks, files = append(hunks, c), append(files, c)
		case strings.HasSuffix(c.File, ".go") && !side.IsCheckPath(c.File) && c.Before != nil && c.After != nil:
			if rest := withoutHunks(c, own); !bytes.Equal(rest.Before, rest.After) {
				hunks = append(hunks, rest)
			}
		}
	}
	if len(hunks) > len(files) {
		parts = append(parts, hunks)
	}
	if len(files) > 0 && len(files) < len(changes) {
		parts = append(parts, files)
	}
	return parts
}

// withoutHunks returns c without the hunks that hold any of the signals.
func withoutHunks(c edit.Change, signals []verdict.Signal) edit.Change {
	var kept []edit.Edit
	shift := 0
	for _, e := range c.Lines() {
		first := edit.LineAt(c.Before, e.Start)
		removed, added := bytes.Count(c.Before[e.Start:e.End], []byte("\n")), strings.Count(e.New, "\n")
		holds := func(s verdict.Signal) bool {
			if s.After == "" { // what is only removed is placed where it was
				return meets(first, removed, s.Line, s.Before)
			}
			return meets(first+shift, added, s.Line, s.After)
		}
		if !slices.ContainsFunc(signals, holds) {
			kept = append(kept, e)
		}
		shift += added - removed
	}
	c.After, _ = edit.Apply(c.Before, kept) // they are some of a valid list
	return c
}

// meets reports whether n lines from first, or the gap before it, meet a text that
// starts at line.
func meets(first, n, line int, text string) bool {
	return first <= line+strings.Count(text, "\n") && line < first+max(n, 1)
}

package patch

import (
	"bytes"
	"go/parser"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// Rebase returns what change does to a file once other, a change to the same content,
// has been made. Their imports combine. It reports false if they edit the same code.
func Rebase(change, other edit.Change, nameOf func(importPath string) string) (edit.Change, bool) {
	if change.Before == nil || change.After == nil || other.After == nil || !bytes.Equal(change.Before, other.Before) {
		return change, false
	}
	p, err := NewFile(change.File, change.Before, nameOf).Patch(NarrowEdits(change))
	theirs := NarrowEdits(other)
	if err != nil || edit.Touch(p.Edits, theirs) {
		return change, false
	}
	for i, e := range p.Edits {
		for _, earlier := range theirs {
			if earlier.End <= e.Start {
				shift := len(earlier.New) - (earlier.End - earlier.Start)
				p.Edits[i].Start, p.Edits[i].End = p.Edits[i].Start+shift, p.Edits[i].End+shift
			}
		}
	}
	// The other may have taken away an import that it alone had used until now.
	if src, err := parse(bytes.TrimPrefix(change.After, []byte(bom)), parser.ImportsOnly); err == nil {
		p.Imports = append(p.Imports, slices.DeleteFunc(importsOf(src.syntax), func(imp Import) bool {
			return imp.Name == "_" || imp.Name == "." || nameOf(imp.Path) == ""
		})...)
	}
	rebased, err := NewFile(change.File, other.After, nameOf).Apply(p)
	return rebased, err == nil
}

// NarrowEdits is [edit.Change.Edits], with an edit for each line where lines are changed
// in place.
func NarrowEdits(c edit.Change) (edits []edit.Edit) {
	for _, e := range c.Lines() {
		old, now := bytes.SplitAfter(c.Before[e.Start:e.End], []byte("\n")), bytes.SplitAfter([]byte(e.New), []byte("\n"))
		if len(old) != len(now) {
			old, now = [][]byte{c.Before[e.Start:e.End]}, [][]byte{[]byte(e.New)}
		}
		at := e.Start
		for i := range old {
			for _, inner := range (edit.Change{File: c.File, Before: old[i], After: now[i]}).Edits() {
				inner.Start, inner.End = inner.Start+at, inner.End+at
				edits = append(edits, inner)
			}
			at += len(old[i])
		}
	}
	return edits
}

// RebaseAll is [Rebase] for the changes to several files.
func RebaseAll(changes, others []edit.Change, nameOf func(importPath string) string) (rebased []edit.Change, ok bool) {
	for _, c := range changes {
		if i := slices.IndexFunc(others, func(other edit.Change) bool { return other.File == c.File }); i >= 0 {
			if c, ok = Rebase(c, others[i], nameOf); !ok {
				return nil, false
			}
		}
		rebased = append(rebased, c)
	}
	return rebased, true
}

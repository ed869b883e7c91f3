package program

import (
	"slices"
)

// Affects reports whether the diff changes code of the source that one of the
// checks reached before it. If not, the checks would pass as they were, and no
// edit to them can be said to follow the code.
func (d *Diff) Affects(checks ...*Decl) bool {
	if d.edited == nil {
		d.edited = d.editedSource()
	}
	if len(d.edited) == 0 {
		return false
	}
	seen := make(map[*Decl]bool)
	for queue := slices.Clone(checks); len(queue) > 0; queue = queue[1:] {
		for ref := range queue[0].Refs() {
			if d.edited[ref] {
				return true
			}
			if next := queue[0].Resolve(ref); next != nil && !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	return false
}

// editedSource returns the old declarations of the source that the diff removes,
// or gives another canonical form.
func (d *Diff) editedSource() map[Ref]bool {
	edited := make(map[Ref]bool)
	for _, pair := range d.Pairs {
		if b := pair.Before; b != nil && !b.Test && d.Changed(pair) && !b.IsCheck() {
			edited[b.Ref()] = true
		}
	}
	return edited
}

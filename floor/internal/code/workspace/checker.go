package workspace

import "github.com/fixfloor/fixfloor/floor/internal/base/cache"

// A Checker type-checks each unit once, for all who look at the same edit. The
// zero Checker is ready for use, by one goroutine.
type Checker struct {
	parent  *Checker
	checked map[cache.Key]*Checked
}

// Fork returns a checker for edited forms of k's units. It shares all that they
// have in common, and is released on its own.
func (k *Checker) Fork() *Checker { return &Checker{parent: k} }

// Check is [Unit.Check], remembered.
func (k *Checker) Check(u *Unit) *Checked {
	for at := k; at != nil; at = at.parent {
		if c := at.checked[u.Key()]; c != nil {
			return c
		}
	}
	var older *Checked
	if k.parent != nil {
		for _, c := range k.parent.checked {
			if c.Unit.Path == u.Path {
				older = c
			}
		}
	}
	if k.checked == nil {
		k.checked = make(map[cache.Key]*Checked)
	}
	k.checked[u.Key()] = u.recheck(older)
	return k.checked[u.Key()]
}

// Release releases all that k itself has checked.
func (k *Checker) Release() {
	for _, c := range k.checked {
		c.Release()
	}
	clear(k.checked)
}

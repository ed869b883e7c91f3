package workspace

import (
	"go/ast"
	"slices"
)

// recentSource bounds the bytes of source that a [Recent] keeps checked. Their
// syntax and types take some fifty times as much.
const recentSource = 10 << 20

// A Recent keeps checked units from one diff to the next, for a walk through
// history: there, one side of each diff is the other side of the last. The zero
// Recent is ready for use, by one goroutine.
type Recent struct {
	units []*Checked // the most lately used first
}

// Checker returns a checker whose units outlive its release. If r is nil, it is
// an ordinary one.
func (r *Recent) Checker() *Checker { return &Checker{recent: r} }

func (r *Recent) check(u *Unit) (c *Checked) {
	if i := slices.IndexFunc(r.units, func(c *Checked) bool { return c.Unit.Key() == u.Key() }); i >= 0 {
		c = r.units[i]
		r.units = slices.Delete(r.units, i, i+1)
	} else if i := slices.IndexFunc(r.units, func(c *Checked) bool { return c.Unit.isVersionOf(u) }); i >= 0 {
		c = u.carryOver(r.units[i])
	} else {
		c = u.Check()
	}
	r.units = slices.Insert(r.units, 0, c)
	return c
}

// Trim releases the units with a file that changed reports on, since the next diff
// has no use for them, and as many others as it takes to bound memory.
func (r *Recent) Trim(changed func(*File) bool) {
	var kept []*Checked
	inUse, size := make(map[*ast.File]bool), 0
	for _, c := range r.units {
		superseded := slices.ContainsFunc(kept, func(newer *Checked) bool { return newer.Unit.isVersionOf(c.Unit) })
		if size > recentSource || superseded || slices.ContainsFunc(c.Unit.Files, changed) {
			continue
		}
		kept = append(kept, c)
		for _, version := range c.versions() {
			for _, file := range version.Files {
				if !inUse[file] {
					inUse[file], size = true, size+int(file.FileEnd-file.FileStart)
				}
			}
		}
	}
	var all []*Checked
	for _, c := range r.units {
		all = append(all, c.versions()...)
	}
	for _, c := range all {
		// Units share syntax, so a file goes with the last that has it.
		c.parsed = slices.DeleteFunc(slices.Clone(c.Files), func(file *ast.File) bool { return inUse[file] })
		c.Release()
		if !slices.Contains(kept, c) {
			c.retire()
		}
	}
	r.units = kept
}

// isVersionOf reports whether two units are of one package, and both or neither of another build.
func (u *Unit) isVersionOf(other *Unit) bool {
	return u.Path == other.Path && (len(u.Added) == 0) == (len(other.Added) == 0)
}

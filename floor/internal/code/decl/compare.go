package decl

import (
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A Change is what an edit did to one declaration. One whose effect is none
// differs only in naming a constant of the workspace for its value, or in its Note.
type Change struct {
	Print  // as it is afterwards, or was before it was removed
	Effect verdict.Effect
	// Added and Removed declarations have the effects body and shape.
	Added, Removed bool
	// Format is set if struct tags changed, or the shape of a type with tags.
	Format bool
	// Respelt is set if the exact form changed, and not only the Note.
	Respelt bool
}

// Compare returns the changes between two sets of fingerprints, in the order of
// the declarations afterwards, and then the removed ones.
func Compare(before, after []Print) []Change {
	old, oldOrder := group(before)
	now, nowOrder := group(after)
	var changes []Change
	for _, k := range nowOrder {
		if c, changed := compare(old[k], now[k]); changed {
			changes = append(changes, c)
		}
	}
	for _, k := range oldOrder {
		if now[k] == nil {
			if c, changed := compare(old[k], nil); changed {
				changes = append(changes, c)
			}
		}
	}
	return changes
}

type groupKey struct {
	name, build string
	file        bool
}

// group merges the declarations that share a name, as init and _ may.
func group(prints []Print) (map[groupKey]*Print, []groupKey) {
	groups := make(map[groupKey]*Print, len(prints))
	var order []groupKey
	for _, p := range prints {
		k := groupKey{p.Name, p.Build, p.Kind == File}
		if sum := groups[k]; sum == nil {
			groups[k], order = &p, append(order, k)
		} else {
			sum.Value += p.Value
			sum.Body += p.Body
			sum.Tags += p.Tags
			sum.Exact += p.Exact
			if p.Kind != File && p.Kind != Func {
				sum.Shape += p.Shape
			}
		}
	}
	return groups, order
}

func compare(old, now *Print) (c Change, changed bool) {
	switch {
	case old == nil:
		return Change{Print: *now, Effect: verdict.Body, Added: true, Respelt: true}, now.Kind != File || now.Body != 0
	case now == nil && old.Kind == File:
		return Change{Print: *old, Effect: verdict.Body, Removed: true, Respelt: true}, old.Body != 0
	case now == nil:
		return Change{Print: *old, Effect: verdict.Shape, Removed: true, Respelt: true}, true
	}
	c = Change{Print: *now, Effect: verdict.None, Respelt: old.Exact != now.Exact}
	c.API = old.API || now.API
	switch {
	case !c.Respelt && (now.Kind != File || old.Shape == now.Shape):
		// The other hashes may differ for a constant that it reads, which
		// is a change of its own.
		return c, old.Note != now.Note
	case old.Shape != now.Shape || old.Kind != now.Kind:
		c.Effect = verdict.Shape
	case old.Value != now.Value:
		c.Effect = verdict.Value
	case old.Body != now.Body:
		c.Effect = verdict.Body
	}
	c.Format = old.Tags != now.Tags || now.Kind == Type && c.Effect == verdict.Shape && now.Tags != 0
	return c, true
}

// Effect returns the strongest effect among changes.
func Effect(changes []Change) verdict.Effect {
	order := []verdict.Effect{verdict.None, verdict.Body, verdict.Value, verdict.Shape}
	strongest := 0
	for _, c := range changes {
		strongest = max(strongest, slices.Index(order, c.Effect))
	}
	return order[strongest]
}

// Exact reports whether changes leave the program the same to the letter: their
// effect is none, and no constant of the workspace was put for its value, or its
// value for it. A check that is edited in that way is as strong as it was.
func Exact(changes []Change) bool {
	return !slices.ContainsFunc(changes, func(c Change) bool { return c.Respelt || c.Effect != verdict.None })
}

// Diff compares the named files in two snapshots, in whatever builds include
// them. Files that are not in a package of either are ignored. The function
// check type-checks a unit; it is [workspace.Unit.Check], or a memo of it.
func Diff(before, after *workspace.Workspace, files []string, check func(*workspace.Unit) *workspace.Checked) []Change {
	return Compare(printsOf(before, files, check), printsOf(after, files, check))
}

func printsOf(ws *workspace.Workspace, files []string, check func(*workspace.Unit) *workspace.Checked) (prints []Print) {
	var checked []*workspace.Checked
	for _, name := range slices.Sorted(slices.Values(files)) {
		if len(checked) > 0 && checked[0].Unit.Package != ws.PackageOf(name) {
			checked = nil
		}
		i := slices.IndexFunc(checked, func(c *workspace.Checked) bool { return c.Syntax(name) != nil })
		if i < 0 {
			u := ws.UnitOf(name)
			if u == nil {
				prints = append(prints, Unbuilt(ws, name)...)
				continue
			}
			i, checked = len(checked), append(checked, check(u))
		}
		prints = append(prints, Prints(checked[i], name, nil)...)
	}
	return prints
}

// Unbuilt returns the fingerprint of a package's file that no build includes,
// such as a program for "go run". Any edit to it has the effect body.
func Unbuilt(ws *workspace.Workspace, name string) []Print {
	f := ws.File(name)
	if f == nil {
		return nil
	}
	return []Print{{Name: name, Kind: File, File: name, Test: f.Test, Body: f.Hash.Short(), Exact: f.Hash.Short()}}
}

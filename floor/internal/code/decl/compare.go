package decl

import (
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A Delta is what an edit did to one declaration. One whose effect is none
// differs only in naming a constant of the workspace for its value, or in its Note.
type Delta struct {
	Print  // as it is afterwards, or was before it was removed
	Effect verdict.Effect
	// Added and Removed declarations have the effects body and shape.
	Added, Removed bool
	// Format is set if struct tags changed, or the shape of a type with tags.
	Format bool
	// Respelt is set if the exact form changed, and not only the Note.
	Respelt bool
	// Indirect is set if its text is as it was, but its names mean other things.
	Indirect bool
	// Rewired is set if its [Print.Wiring] is new.
	Rewired bool
	// Starts has the packages that a file's imports start on one side of the
	// change only. That depends on the whole workspace, so [Diff] leaves it out.
	Starts []string
}

// ChangesMethodSet reports whether c may change which interfaces a type implements.
func (c Delta) ChangesMethodSet() bool { return c.Method && (c.Added || c.Effect == verdict.Shape) }

// Diff returns what became of the declarations of the named files, in whatever builds
// include them: in their order afterwards, and then the removed ones. Files that are
// in no package of either workspace are ignored.
func Diff(before, after *workspace.Workspace, files []string, checker *workspace.Checker) (deltas []Delta) {
	old, oldOrder := group(printsOf(before, files, checker))
	now, nowOrder := group(printsOf(after, files, checker))
	removed := slices.DeleteFunc(oldOrder, func(k groupKey) bool { return now[k] != nil })
	for _, k := range append(nowOrder, removed...) {
		if d, changed := compare(old[k], now[k]); changed {
			deltas = append(deltas, d)
		}
	}
	return deltas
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
			sum.Text += p.Text
			sum.Value += p.Value
			sum.Body += p.Body
			sum.Tags += p.Tags
			sum.Wiring += p.Wiring
			sum.Exact += p.Exact
			if p.Kind != File && p.Kind != Func {
				sum.Shape += p.Shape
			}
		}
	}
	return groups, order
}

func compare(old, now *Print) (c Delta, changed bool) {
	switch {
	case old == nil:
		return Delta{Print: *now, Effect: verdict.Body, Added: true, Respelt: true, Rewired: now.Wiring != hash()}, now.Kind != File || now.Body != 0
	case now == nil && old.Kind == File:
		return Delta{Print: *old, Effect: verdict.Body, Removed: true, Respelt: true}, old.Body != 0
	case now == nil:
		return Delta{Print: *old, Effect: verdict.Shape, Removed: true, Respelt: true}, true
	}
	c = Delta{Print: *now, Effect: verdict.None, Respelt: old.Exact != now.Exact, Indirect: old.Text == now.Text}
	c.API = old.API || now.API
	c.Rewired = old.Wiring != now.Wiring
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
func Effect(changes []Delta) verdict.Effect {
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
func Exact(changes []Delta) bool {
	return !slices.ContainsFunc(changes, func(c Delta) bool { return c.Respelt || c.Effect != verdict.None })
}

func printsOf(ws *workspace.Workspace, files []string, checker *workspace.Checker) (all []Print) {
	for _, name := range slices.Sorted(slices.Values(files)) {
		f := ws.File(name)
		if u := ws.UnitOf(name); u != nil {
			c := checker.Check(u)
			type printsKey string // the old side of a diff is the same in many trials
			all = append(all, workspace.Derive(c, printsKey(name), func() []Print { return prints(c, slices.Index(c.Files, c.Syntax(name))) })...)
		} else if f != nil {
			// No build includes it, as with a program for "go run". Any
			// edit to it has the effect body.
			all = append(all, Print{Name: name, Kind: File, File: name, Test: f.Test, Body: f.Hash.Short(), Exact: f.Hash.Short()})
		}
	}
	return all
}

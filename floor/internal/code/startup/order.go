package startup

import (
	"fmt"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// reordered names two packages that act on start and have changed places, if any have.
//
// Which of two packages is first depends only on what those two import, so one
// program of all packages stands for every program that could be made of them.
func (t *traits) reordered(before, after *workspace.Workspace) []string {
	was, is := everything(before), everything(after)
	turn := make(map[string]int)
	for i, path := range t.order(is) {
		turn[path] = i
	}
	order := slices.DeleteFunc(t.order(was), func(path string) bool {
		_, stays := turn[path]
		return !stays
	})
	// A main package is the last of its own program, and is in no other.
	matters := func(path string) bool { return t.of(was[path]).Acts && !t.of(was[path]).Main }
	for i, first := range order {
		for _, second := range order[i+1:] {
			if turn[first] > turn[second] && matters(first) && matters(second) {
				return []string{fmt.Sprintf("%s would start after %s, and not before it", first, second)}
			}
		}
	}
	return nil
}

func everything(ws *workspace.Workspace) program {
	p := make(program)
	for _, pkg := range ws.Packages() {
		p.add(ws.Import(pkg.Path))
		p.addTests(ws, pkg)
	}
	return p
}

// order returns the paths of p's packages in the order in which they start.
//
// The language asks for the first by path of those whose imports have started. The
// linker leaves out the packages that have nothing to do, so none waits for those.
func (t *traits) order(p program) (order []string) {
	var (
		ready     []string // sorted
		waits     = make(map[string]int)
		importers = make(map[string][]string)
	)
	enqueue := func(path string) {
		i, _ := slices.BinarySearch(ready, path)
		ready = slices.Insert(ready, i, path)
	}
	busy := t.busy()
	for path, pkg := range p {
		for _, imported := range pkg.Imports() {
			if busy(imported) {
				waits[path]++
				importers[imported.Path()] = append(importers[imported.Path()], path)
			}
		}
		if waits[path] == 0 && busy(pkg) {
			enqueue(path)
		}
	}
	for len(ready) > 0 {
		next := ready[0]
		order, ready = append(order, next), ready[1:]
		for _, path := range importers[next] {
			if waits[path]--; waits[path] == 0 {
				enqueue(path)
			}
		}
	}
	return order
}

// busy returns a function that reports whether a package, or one below it, has work to
// do on start. It parses only those whose imports have none.
func (t *traits) busy() (busy func(workspace.Imported) bool) {
	known := make(map[string]bool)
	busy = func(pkg workspace.Imported) bool {
		if _, ok := known[pkg.Path()]; !ok {
			known[pkg.Path()] = slices.ContainsFunc(pkg.Imports(), busy) || t.of(pkg).Works
		}
		return known[pkg.Path()]
	}
	return busy
}

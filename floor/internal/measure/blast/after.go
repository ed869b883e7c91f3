package blast

import (
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// Most changes reach only what depended on the code before. A few make untouched
// code depend on something new, which only the graph afterwards shows. That graph
// is made for those alone.

// A ripple is a change, divided between the graphs that show its reach.
type ripple struct {
	before, after *graph.Graph // after is nil if there are no gains
	changes       []decl.Delta // in before
	gains         []decl.Delta // in after
	reach         graph.Reach
}

func newRipple(g *graph.Graph, impact Impact, files []string, limit float64) *ripple {
	r := &ripple{before: g, changes: append(inEachFile(impact.Decls, files), g.Embedding(files)...)}
	r.noteImports(impact)
	r.reach = g.Reach(r.changes, limit)
	atStart := slices.ContainsFunc(r.reach.Steps, func(s graph.Step) bool { return s.Node.RunsAtStart() })
	for _, c := range r.changes {
		if isGain(c, atStart) {
			c.Effect = verdict.Body // all else is in the graph before
			c.Added, c.Indirect = true, false
			r.gains = append(r.gains, c)
		}
	}
	if len(r.gains) > 0 {
		r.after = impact.After().Like(g)
		gained := r.after.Reach(r.gains, limit)
		// An edited declaration that uses a new one is not reached by that.
		gained.Steps = slices.DeleteFunc(gained.Steps, func(s graph.Step) bool { return r.edits(s.Node.Name) })
		r.reach = r.reach.Join(gained)
	}
	return r
}

func (r *ripple) edits(name string) bool {
	return slices.ContainsFunc(r.changes, func(c decl.Delta) bool { return c.Name == name && !c.Indirect && c.Effect != verdict.None })
}

// isGain reports whether untouched code may depend on c in a way that it did not
// before. If atStart is set, the change reaches code that runs at start-up.
func isGain(c decl.Delta, atStart bool) bool {
	switch {
	case c.Removed || c.Effect == verdict.None || c.Kind == decl.File:
		return false
	case c.ChangesMethodSet():
		return true
	case c.Added && types.Universe.Lookup(decl.Short(c.Name)) != nil:
		return true // it takes the calls of a builtin
	}
	return c.Rewired && (c.Kind == decl.Var || decl.IsInit(c.Name) || atStart && !c.Added)
}

// tests returns the tests that the change reaches.
func (r *ripple) tests() []string {
	tests := r.before.Tests(r.changes)
	if r.after != nil {
		tests = append(tests, r.after.Tests(r.gains)...)
	}
	slices.Sort(tests)
	return slices.Compact(tests)
}

// inEachFile repeats a change to init or _, which stands for all of that name,
// for each edited file of its package.
func inEachFile(changes []decl.Delta, files []string) []decl.Delta {
	all := slices.Clone(changes)
	for _, c := range changes {
		for _, name := range files {
			if decl.IsUnnamed(c.Name) && name != c.File && path.Dir(name) == path.Dir(c.File) && strings.HasSuffix(name, "_test.go") == c.Test {
				other := c
				other.File = name
				all = append(all, other)
			}
		}
	}
	return all
}

// noteImports finds the packages that no longer start with an edited one, and
// those that now do.
func (r *ripple) noteImports(impact Impact) {
	for i, c := range r.changes {
		if c.Kind != decl.File || c.Effect == verdict.None {
			continue
		}
		old, now := started(r.before.Workspace(), c), started(impact.After().Workspace(), c)
		r.changes[i].Starts = difference(old, now)
		if c.Starts = difference(now, old); c.Starts != nil {
			r.gains = append(r.gains, c)
		}
	}
}

// started returns the packages that start before c's file does: the workspace's
// that its package imports, directly or not, and the dependencies that any of
// those imports. A dependency is true if it is imported only to be started.
func started(ws *workspace.Workspace, c decl.Delta) map[string]bool {
	paths := make(map[string]bool)
	var add func(pkg *workspace.Package, tests bool)
	add = func(pkg *workspace.Package, tests bool) {
		for _, f := range pkg.Files {
			for _, imp := range f.Imports {
				if paths[imp.Path] || f.Test && !tests {
					continue
				}
				own := ws.Package(imp.Path)
				paths[imp.Path] = own != nil || imp.Name == "_"
				if own != nil {
					add(own, false)
				}
			}
		}
	}
	if pkg := ws.PackageOf(c.File); pkg != nil {
		add(pkg, c.Test)
	}
	return paths
}

// difference returns the paths that are true in a, and absent from b.
func difference(a, b map[string]bool) (paths []string) {
	for _, p := range slices.Sorted(maps.Keys(a)) {
		if _, ok := b[p]; a[p] && !ok {
			paths = append(paths, p)
		}
	}
	return paths
}

// obscureImport returns a dependency that comes or goes, and whose init functions
// do something that cannot be followed. It is "" if there is none.
func (r *ripple) obscureImport() string {
	for _, c := range slices.Concat(r.changes, r.gains) {
		for _, p := range c.Starts {
			if registries, hasInit := graph.Registries(r.before.Workspace(), p); hasInit && registries == nil && !c.Test {
				return p
			}
		}
	}
	return ""
}

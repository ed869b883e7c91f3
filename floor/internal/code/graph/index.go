// Package graph finds what a change reaches: through the readers of what
// it changes, and then through their callers.
//
// The [Graph] covers the whole workspace, in every build, whatever packages a
// command was asked about. It is linked from one cached summary for each unit,
// so after an edit only the units that the edit reaches are checked again.
//
// The summaries bound the dynamic calls from both sides. Between the bounds
// go/callgraph/vta decides, which takes the whole workspace in SSA form and so
// runs only when a question hangs on it.
package graph

import (
	"context"
	"slices"
	"sync"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/parallel"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// An Index makes the graphs of a workspace's snapshots, and keeps the summaries
// that they share. The zero Index is ready for use, by many goroutines.
type Index struct {
	summaries cache.Table[cache.Key, *summary]
}

// A share is the code, or else the tests, that one unit adds to the graph.
type share struct {
	unit  *workspace.Unit
	files []*workspace.File
}

func shareOf(u *workspace.Unit, tests bool, earlier []*workspace.Unit) share {
	return share{u, slices.DeleteFunc(slices.Clone(u.Files), func(f *workspace.File) bool {
		return f.Test != tests || slices.ContainsFunc(earlier, func(e *workspace.Unit) bool { return slices.Contains(e.Files, f) })
	})}
}

func (s share) key() cache.Key {
	h := cache.NewHash("summary").Keys(s.unit.Key())
	for _, f := range s.files {
		h.String(f.Name)
	}
	return h.Key()
}

// Add summarises a unit that is at hand anyway, to spare checking it again.
func (x *Index) Add(c *workspace.Checked) {
	for _, tests := range []bool{false, true} {
		if s := shareOf(c.Unit, tests, nil); len(s.files) > 0 {
			made := summarize(c, s.files)
			cache.Put(c.Unit.Workspace.Cache, s.key(), made)
			if !tests {
				x.summaries.Get(s.key(), func() *summary { return made })
			}
		}
	}
}

func (x *Index) summary(s share, check func() *workspace.Checked) *summary {
	key := s.key()
	return x.summaries.Get(key, func() *summary {
		made, _ := cache.Memo(s.unit.Workspace.Cache, key, func() (*summary, error) { return summarize(check(), s.files), nil })
		return made
	})
}

// gather returns the summaries of all of ws's code, and of its tests if asked.
func (x *Index) gather(ws *workspace.Workspace, tests bool) []*summary {
	packages := ws.Packages()
	parts := make([][]*summary, len(packages))
	err := parallel.Each(context.Background(), len(packages), func(i int) error {
		units := ws.AllUnits(packages[i])
		for j, u := range units {
			check := sync.OnceValue(u.Check)
			for _, ofTests := range []bool{false, true} {
				if s := shareOf(u, ofTests, units[:j]); len(s.files) > 0 && (tests || !ofTests) {
					made := *x.summary(s, check)
					// Errors in other builds are expected: see Workspace.For.
					made.Broken = made.Broken && !ofTests && u.Added == nil && !u.UsesCgo()
					parts[i] = append(parts[i], &made)
				}
			}
		}
		return nil
	})
	if err != nil {
		panic(err) // in the goroutine that can report it
	}
	return slices.Concat(parts...)
}

// Graph returns the graph of ws. It is built on first use.
func (x *Index) Graph(ws *workspace.Workspace) *Graph {
	return &Graph{
		ws:   ws,
		code: sync.OnceValue(func() *program { return link(ws, x.gather(ws, false), false) }),
		all:  sync.OnceValue(func() *program { return link(ws, x.gather(ws, true), true) }),
	}
}

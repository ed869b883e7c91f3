// Package measure finds the facts about a candidate: what it does to the
// declarations that it edits, which side of the checks it is on, and how far it
// reaches. The facts depend on the edit alone, never on who made it.
package measure

import (
	"slices"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/measure/blast"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side"
)

// Facts are what was measured of one candidate, made alone.
type Facts struct {
	Holders []string     // the declarations that it edits
	Decls   []decl.Delta // what it does to them, and to others by way of them
	// Effect is the strongest among Decls. It is "" if the code cannot be compared.
	Effect verdict.Effect
	// Unloaded names a Go file that it edits and that is in no module that loads.
	Unloaded string
	// Error is the first type error that it causes in the units that it edits.
	Error string
	side.Result
	Blast verdict.Blast // see [Blast]
}

// Deep reports whether the edit can break the packages that import its own.
func (f *Facts) Deep() bool {
	return slices.ContainsFunc(f.Decls, func(c decl.Delta) bool {
		return c.Added || c.Effect == verdict.Value || c.Effect == verdict.Shape || c.Kind == decl.File
	})
}

// A Measured is a candidate with its facts.
type Measured struct {
	*candidate.Candidate
	Facts
}

// Viable reports whether m is not refused, and compiles as far as is known.
func (m *Measured) Viable() bool { return m.Refusal == "" && m.Error == "" }

// Options say how to measure.
type Options struct {
	side.Options
	// SideOnly leaves out the effect, and so the blast but for its spread.
	SideOnly bool
	// TrustRules says that our own rules may rewrite tests: see [side.Part].
	TrustRules bool
}

// Measure returns the facts of each candidate, in order, but for its blast. Those
// depend only on code near the edit, so they can be cached with it. A candidate
// that lacks a standard import comes back with it.
//
// The checker keeps the units as they are in s, for the caller to share and release.
func Measure(s *snapshot.Snapshot, checker *workspace.Checker, candidates []*candidate.Candidate, opts Options) []*Measured {
	all := make([]*Measured, len(candidates))
	for i, c := range candidates {
		all[i] = &Measured{Candidate: c, Facts: Facts{Result: side.Result{Side: floor.Source}}}
	}
	(&trials{opts, s, checker, nil}).run(all)
	return all
}

// Blast returns the blast of a candidate that was measured on s. It depends on the
// whole workspace.
func Blast(s *snapshot.Snapshot, m *Measured, opts blast.Options) verdict.Blast {
	files := m.Files()
	b := verdict.Blast{Blast: blast.Spread(files)}
	if m.Effect == "" && m.Unloaded == "" || len(files) == 0 {
		return b
	}
	if ws := s.Workspace(); ws != nil {
		impact := blast.Impact{Decls: m.Decls}
		impact.After = sync.OnceValue(func() *graph.Graph { return s.After(m.Changes(ws)).Graph() })
		if m.Verbatim() || slices.ContainsFunc(files, func(name string) bool { return ws.File(name) == nil }) {
			impact.Files = m.Changes(ws)
		} else { // of Go files that stay, the names are enough
			for _, name := range files {
				impact.Files = append(impact.Files, edit.Change{File: name})
			}
		}
		b = blast.Measure(s.Graph(), impact, opts)
	}
	b.Regenerates = b.Regenerates || m.Derivation.Kind == floor.Codegen
	if m.Unloaded != "" && !b.Published && !b.Regenerates {
		b.Unknown, b.Why = true, m.Unloaded+" is in no module that loads"
	}
	return b
}

// noteEffect sets m's effect from its declarations, and from its files that have none.
func (m *Measured) noteEffect(before, after *workspace.Workspace) {
	m.Effect = decl.Effect(m.Decls)
	for _, name := range m.Files() {
		switch {
		case before != nil && (before.File(name) != nil || after.File(name) != nil):
		case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && !strings.Contains("/"+name, "/testdata/") && !strings.HasPrefix(name, ".fixfloor/"):
			m.Effect, m.Unloaded = "", name
			return
		case m.Effect == verdict.None:
			m.Effect = verdict.Value // data, whose meaning cannot be compared
		}
	}
}

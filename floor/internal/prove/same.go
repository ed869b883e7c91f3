package prove

import (
	"bytes"
	"context"
	"go/ast"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/measure"
	"github.com/fixfloor/fixfloor/floor/internal/prove/samecode"
)

// SameCode holds the candidates that are proved to leave each function doing what it
// did. See package samecode.
type SameCode map[*candidate.Candidate]bool

// Prove implements [Prover].
func (p SameCode) Prove(_ context.Context, _ *snapshot.Snapshot, m *measure.Measured) (Proof, error) {
	if !p[m.Candidate] {
		return Proof{}, nil
	}
	return Proof{Earns: floor.Derivation{Kind: floor.Rule}, By: verdict.SameCode, Note: "it is the same code: every path makes the same calls and stores"}, nil
}

// MayBeSameCode reports whether m is worth the attempt: it edits only the bodies of
// functions, and those call what they did.
func MayBeSameCode(m *measure.Measured) bool {
	if !m.Viable() || m.Demoted || m.Effect != verdict.Body || slices.ContainsFunc(m.Files(), func(name string) bool { return !strings.HasSuffix(name, ".go") }) {
		return false
	}
	return !slices.ContainsFunc(m.Decls, func(d decl.Delta) bool {
		// The order of initialisation goes by what a function names, run or not.
		return (d.Kind != decl.Func || d.Added || d.Rewired || d.Indirect || decl.IsUnnamed(d.Name)) && !decl.Exact([]decl.Delta{d})
	})
}

// FindSameCode tries the proof on candidates that [MayBeSameCode]. Those that edit
// different functions share one type check.
func FindSameCode(s *snapshot.Snapshot, c *cache.Cache, all []*measure.Measured) SameCode {
	proved, ws := make(SameCode), s.Workspace()
	checker := new(workspace.Checker)
	defer checker.Release()
	key := func(m *measure.Measured) cache.Key {
		diff := m.Diff
		if diff == "" {
			diff = edit.Unified(m.Changes(ws))
		}
		h := cache.NewHash("same code").String(diff)
		for _, name := range m.Files() {
			if u := ws.UnitOf(name); u != nil {
				h.Keys(u.SourceKey())
			}
		}
		return h.Key()
	}
	open := slices.DeleteFunc(slices.Clone(all), func(m *measure.Measured) (known bool) {
		if !namesSameMembers(m.Changes(ws)) {
			return true
		}
		proved[m.Candidate], known = cache.Get[bool](c, key(m))
		return known
	})
	for len(open) > 0 {
		var batch []*measure.Measured
		var members candidate.Set
		taken := make(map[string]bool)
		open = slices.DeleteFunc(open, func(m *measure.Measured) bool {
			if slices.ContainsFunc(m.Decls, func(d decl.Delta) bool { return taken[d.Name] }) || members.Add(m.Candidate) != nil {
				return false
			}
			for _, d := range m.Decls {
				taken[d.Name] = true
			}
			batch = append(batch, m)
			return true
		})
		same := SameFunctions(ws, checker, batch)
		for _, m := range batch {
			proved[m.Candidate] = !slices.ContainsFunc(m.Decls, func(d decl.Delta) bool { return !same[d.Name] && !decl.Exact([]decl.Delta{d}) })
			cache.Put(c, key(m), proved[m.Candidate])
		}
	}
	return proved
}

var member = regexp.MustCompile(`\.[\pL_][\pL\pN_]*\(`)

// namesSameMembers reports whether changes call the same x.f before and after. Most of
// a linter's fixes do not, and need no type check to be ruled out.
func namesSameMembers(changes []edit.Change) bool {
	return !slices.ContainsFunc(changes, func(c edit.Change) bool {
		_, before, after := c.Middle()
		gone := func(from, whole []byte) bool {
			return slices.ContainsFunc(member.FindAll(from, -1), func(name []byte) bool { return !bytes.Contains(whole, name[:len(name)-1]) })
		}
		return c.Before == nil || c.After == nil || gone(before, c.After) || gone(after, c.Before)
	})
}

// SameFunctions makes fixes together, and returns the names of the functions that they
// edit and that are proved the same.
func SameFunctions(ws *workspace.Workspace, checker *workspace.Checker, fixes []*measure.Measured) map[string]bool {
	var candidates []*candidate.Candidate
	edited := make(map[[2]string]bool) // by file and name
	for _, m := range fixes {
		candidates = append(candidates, m.Candidate)
		for _, d := range m.Decls {
			edited[[2]string{d.File, d.Name}] = d.Kind == decl.Func
		}
	}
	changes, err := candidate.NewPatcher(ws).Apply(candidates...)
	if err != nil {
		return nil
	}
	after, fork := ws.With(edit.Overlay(changes)), checker.Fork(ws)
	defer fork.Release()

	units := make(map[*workspace.Checked]*samecode.Unit)
	functions := func(ws *workspace.Workspace, checker *workspace.Checker, file string) (*samecode.Unit, map[string]*ast.FuncDecl) {
		if ws.UnitOf(file) == nil {
			return nil, nil
		}
		c, found := checker.Check(ws.UnitOf(file)), make(map[string]*ast.FuncDecl)
		var all []*ast.FuncDecl
		for i := range c.Files {
			for d := range decl.In(c, i) {
				if fn, ok := d.Node.(*ast.FuncDecl); ok && fn.Body != nil && edited[[2]string{d.File.Name, d.Name}] {
					all = append(all, fn)
					if d.File.Name == file {
						found[d.Name] = fn
					}
				}
			}
		}
		if units[c] == nil {
			units[c] = samecode.Build(c, all)
		}
		return units[c], found
	}
	// Files for other builds may have functions of the same name, and all must hold.
	same, differs := make(map[string]bool), make(map[string]bool)
	for _, c := range changes {
		old, before := functions(ws, checker, c.File)
		fresh, now := functions(after, fork, c.File)
		for key := range edited {
			if name := key[1]; key[0] == c.File {
				differs[name] = differs[name] || before[name] == nil || now[name] == nil || !samecode.Same(old, before[name], fresh, now[name])
				same[name] = !differs[name]
			}
		}
	}
	return same
}

package pipeline

import (
	"context"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// Suggestions returns the fixes that the session's analyzers offer in the
// packages of the given files as they are, alternatives too. Each compiles and
// has its derivation and edits, but is not decided on. No generator is run.
func (s *Session) Suggestions(ctx context.Context, files []string) ([]verdict.Decision, error) {
	analyzers := slices.DeleteFunc(slices.Clone(s.Enabled), func(a *analysis.Analyzer) bool { return floor.TermsOf(a).Kind == floor.Codegen })
	var units []*workspace.Unit
	seen := make(map[*workspace.Package]bool)
	for _, name := range files {
		if pkg := s.Workspace.PackageOf(name); pkg != nil && isGo(name) && !seen[pkg] {
			units, seen[pkg] = append(units, s.Workspace.Units(pkg)...), true
		}
	}
	surveys := make([]*survey, len(units))
	if err := s.each(ctx, "analysing", len(units), func(i int) { surveys[i] = s.surveyOf(units[i], analyzers) }); err != nil {
		return nil, err
	}
	var suggestions []verdict.Decision
	for _, found := range surveys {
		for _, first := range found.Fixes {
			for _, f := range append([]*fix{first}, first.Others...) {
				if f.open() {
					s.offered.Store(offer{s.Workspace, f.Decision.Diff}, f)
					suggestions = append(suggestions, f.Decision)
				}
			}
		}
	}
	return suggestions, nil
}

// An offer is an edit that one of our analyzers makes to a snapshot.
type offer struct {
	ws   *workspace.Workspace
	diff string
}

// recognise reports whether an outside fix is, to the byte, one of those that
// Suggestions returned. Then its effect is known, and it is on the same side.
// Most of a linter's fixes are, and each would cost several type-checks.
func (r *round) recognise(c *candidate) bool {
	known, ok := r.offered.Load(offer{r.ws, c.Decision.Diff})
	if ok {
		c.Holders, c.Changes, c.outside = known.(*fix).Holders, known.(*fix).Changes, false
	}
	return ok
}

// verbatim reports whether f is a whole diff rather than a suggested edit.
func (f *fix) verbatim() bool {
	return slices.ContainsFunc(f.Patches, func(p patch.Patch) bool { return p.Verbatim || p.Delete })
}

// tryOutside runs the trials of outside fixes in one folder. Those that edit
// nothing but the inside of one declaration can share a trial with the fixes of
// other declarations.
func (r *round) tryOutside(fixes []*fix) {
	checked := make(map[*workspace.Unit]*workspace.Checked)
	shared := make(map[*workspace.Checked][]*fix)
	var alone []*fix
	for _, f := range fixes {
		name := f.Patches[0].File
		if u := r.ws.UnitOf(name); u != nil && len(fixes) > 1 && len(f.Patches) == 1 && !f.verbatim() {
			if checked[u] == nil {
				checked[u] = u.Check()
			}
			if holder := holderOf(checked[u], f.Patches[0]); holder != "" {
				f.Holders, shared[checked[u]] = []string{holder}, append(shared[checked[u]], f)
				continue
			}
		}
		alone = append(alone, f)
	}
	for base, fixes := range shared {
		// A team shares its verdict, and unlike our own, one tool's fixes in a
		// declaration may be alternatives. So each layer has one of them.
		for len(fixes) > 0 {
			var layer []*fix
			taken := make(map[string]bool)
			fixes = slices.DeleteFunc(fixes, func(f *fix) bool {
				if taken[f.Holders[0]] {
					return false
				}
				layer, taken[f.Holders[0]] = append(layer, f), true
				return true
			})
			newTrials(newPatcher(r.ws), base).run(layer)
		}
	}
	newTrials(newPatcher(r.ws), nil).run(alone)
}

// holderOf returns the function that holds all of p's edits, or "".
func holderOf(c *workspace.Checked, p patch.Patch) string {
	i := slices.IndexFunc(c.Unit.Files, func(f *workspace.File) bool { return f.Name == p.File })
	if i < 0 || len(p.Edits) == 0 || len(p.Imports) > 0 {
		return ""
	}
	for d := range decl.In(c, i) {
		_, start := c.Locate(d.Pos)
		end := start + int(d.End-d.Pos)
		if d.Kind == decl.Func && !slices.ContainsFunc(p.Edits, func(e edit.Edit) bool { return e.Start < start || e.End >= end }) {
			return d.Name
		}
	}
	return ""
}

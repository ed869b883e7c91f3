package pipeline

import (
	"context"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
)

// lost is [Plan.Lost]. A precondition was checked on the work tree, and a commit may lack
// what made it hold:
//
//	for i := 0; i < n; i++ {
//	-	n--          // deleted on disk, but not in the commit
//	}
func (s *Session) lost(ctx context.Context, opts Options, fixes []patch.Fix, overlay map[string][]byte) (map[string]bool, error) {
	if len(fixes) == 0 || len(overlay) == 0 {
		return nil, nil
	}
	var changes []edit.Change
	for name, data := range overlay {
		changes = append(changes, edit.Change{File: name, After: data})
	}
	other, err := s.WithModules(ctx, changes)
	if err != nil {
		return nil, err
	}
	other = other.With(overlay)
	// Generators see only the disk.
	other.Enabled = slices.DeleteFunc(slices.Clone(s.Enabled), generates)
	lost := make(map[string]bool)
	var patterns []string
	for _, fix := range fixes {
		if slices.ContainsFunc(s.Enabled, func(a *analysis.Analyzer) bool { return a.Name == fix.Rule && generates(a) }) {
			continue
		}
		lost[fix.ID] = true
		for _, p := range fix.Patches {
			if pkg := other.Workspace.PackageOf(p.File); pkg != nil && !slices.Contains(patterns, pkg.Path) {
				patterns = append(patterns, pkg.Path)
			}
		}
	}
	if patterns == nil {
		return lost, nil
	}
	plan, err := other.planOnce(ctx, Options{
		Patterns: patterns, AllBuilds: opts.AllBuilds, Wide: true, NeverRun: opts.NeverRun,
		Only: func(f verdict.Finding, _ []string) bool { return lost[f.ID] },
	})
	if err != nil {
		return nil, err
	}
	for _, fix := range plan.Fixes {
		delete(lost, fix.ID)
	}
	return lost, nil
}

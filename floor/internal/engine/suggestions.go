package engine

import (
	"context"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/workspace"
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
					suggestions = append(suggestions, f.Decision)
				}
			}
		}
	}
	return suggestions, nil
}

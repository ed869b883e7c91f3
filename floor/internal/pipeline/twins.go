package pipeline

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/suppress"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
)

// pair finds the other rules that make the edits of fixes, which come from diagnostics. A rule
// that is off is asked too if the policy or a comment on one of those edits speaks against it,
// since only running it shows which edits are meant. It returns the files that such rules read.
func (s *Session) pair(c *workspace.Checked, diagnostics []analyze.Diagnostic, fixes []*candidate.Candidate) (read []string) {
	var places []token.Pos
	for _, d := range diagnostics {
		for _, fix := range d.SuggestedFixes {
			for _, e := range fix.TextEdits {
				places = append(places, d.Pos, e.Pos)
			}
		}
	}
	if places == nil {
		return nil
	}
	comments, restrained := suppress.New(c.Fset, c.Files, s.Suite), s.restrained()
	asked := slices.DeleteFunc(s.off(), func(a *analysis.Analyzer) bool {
		return !slices.Contains(restrained, a) && !slices.ContainsFunc(places, func(pos token.Pos) bool { return comments.Names(a, pos) })
	})
	result := analyze.Run(c, asked) // a rule may be off because it fails
	others := slices.Concat(candidate.FromDiagnostics(c, result.Diagnostics, s.Suite)...)
	candidate.Pair(fixes, others, func(rule string) bool {
		return s.Policy.Disables(rule) && slices.Contains(Names(restrained), rule)
	})
	return result.Read
}

// off returns the analyzers that are not to report, but for those that run generators.
func (s *Session) off() []*analysis.Analyzer {
	return slices.DeleteFunc(slices.Clone(s.Suite), func(a *analysis.Analyzer) bool { return slices.Contains(s.Enabled, a) || generates(a) })
}

// restrained returns the analyzers that are off, and whose edits the policy speaks against.
func (s *Session) restrained() []*analysis.Analyzer {
	return slices.DeleteFunc(s.off(), func(a *analysis.Analyzer) bool { return !s.Policy.Restrains(a.Name) })
}

// restraints returns, for the keys of the cache, all that pair takes from the policy.
func (s *Session) restraints() (words []string) {
	for _, a := range s.restrained() {
		words = append(words, "asked:"+a.Name)
		if s.Policy.Disables(a.Name) {
			words = append(words, "disabled:"+a.Name)
		}
	}
	return words
}

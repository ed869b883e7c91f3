package adopt

import (
	"go/ast"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"github.com/fixfloor/fixfloor/floor"
	"golang.org/x/tools/go/analysis"
)

// Rewrite reports each match of a template in the pass's files, with its fix. If terms
// are those of a rule, the fix earns that where it is [site.Site.Faithful].
func Rewrite(checker *site.Checker, t *site.Template, files []*ast.File, diagnostic analysis.Diagnostic, terms floor.Terms) {
	pass := checker.Pass
	e := Entry{analyzer: pass.Analyzer, terms: terms}
	for m := range checker.Matches(t, files) {
		if terms.Kind == floor.Rule {
			e.check = func(s *site.Site) {
				s.Require(s.Becomes(m, m.InPlace), site.Shape, "the edit is not the rewrite known to be equivalent")
				s.Faithful(m)
			}
		}
		d, fix := diagnostic, analysis.SuggestedFix{Message: diagnostic.Message, TextEdits: checker.Rewritten(m)}
		d.Pos, d.End = m.Pos(), m.End()
		if fix.TextEdits != nil {
			d.SuggestedFixes = []analysis.SuggestedFix{floor.Tag(fix, e.derive(checker, d, fix))}
		}
		pass.Report(d)
	}
}

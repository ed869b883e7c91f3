// Package adopt wraps another project's analyzer so that each of its fixes is
// tagged with the derivation that it earns at its own site.
package adopt

import (
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor"
)

// An Entry states the terms on which an analyzer is adopted.
type Entry struct {
	analyzer *analysis.Analyzer
	terms    floor.Terms
}

// Pattern adopts an analyzer whose fixes may change behaviour by design. The
// reason completes a sentence such as "not applied because ...".
func Pattern(a *analysis.Analyzer, reason string) Entry {
	return Entry{analyzer: a, terms: floor.Terms{Kind: floor.Pattern, Precondition: reason}}
}

// OnRequest returns e, switched off until a user enables it.
func (e Entry) OnRequest() Entry {
	e.terms.OnRequest = true
	return e
}

// All returns the wrapped analyzer of each entry.
func All(entries []Entry) []*analysis.Analyzer {
	var all []*analysis.Analyzer
	for _, e := range entries {
		all = append(all, e.wrap())
	}
	return all
}

func (e Entry) wrap() *analysis.Analyzer {
	a := *e.analyzer
	a.Doc = strings.TrimSpace(a.Doc) + e.terms.String()
	a.Run = func(pass *analysis.Pass) (any, error) {
		inner := *pass
		inner.Report = func(d analysis.Diagnostic) {
			d.SuggestedFixes = slices.Clone(d.SuggestedFixes)
			for i, fix := range d.SuggestedFixes {
				d.SuggestedFixes[i] = floor.Tag(fix, floor.Derivation{Kind: e.terms.Kind, ID: a.Name, Reason: e.terms.Precondition})
			}
			pass.Report(d)
		}
		return e.analyzer.Run(&inner)
	}
	return &a
}

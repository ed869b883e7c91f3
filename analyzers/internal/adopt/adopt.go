// Package adopt wraps another project's analyzer so that each of its fixes is
// tagged with the derivation that it earns at its own site.
package adopt

import (
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"github.com/fixfloor/fixfloor/floor"
)

// An Entry states the terms on which an analyzer is adopted.
type Entry struct {
	analyzer *analysis.Analyzer
	terms    floor.Terms
	check    site.Precondition // nil unless terms.Kind is floor.Rule
}

// Rule adopts an analyzer whose fixes are meant to keep behaviour. A fix earns
// [floor.Rule] where check passes, and is a [floor.Pattern] elsewhere. The
// precondition tells users what check asks for.
func Rule(a *analysis.Analyzer, check site.Precondition, precondition string) Entry {
	return Entry{a, floor.Terms{Kind: floor.Rule, Precondition: precondition}, check}
}

// Pattern adopts an analyzer whose fixes may change behaviour anywhere, for a
// reason that is shown with each of them.
func Pattern(a *analysis.Analyzer, reason string) Entry {
	return Entry{analyzer: a, terms: floor.Terms{Kind: floor.Pattern, Precondition: reason}}
}

// Inferred adopts an analyzer whose fixes guess what the author meant.
func Inferred(a *analysis.Analyzer, reason string) Entry {
	return Entry{analyzer: a, terms: floor.Terms{Kind: floor.Inferred, Precondition: reason}}
}

// OnRequest returns e, switched off until a user enables it.
func (e Entry) OnRequest() Entry {
	e.terms.OnRequest = true
	return e
}

// Linter returns e, switched off until a user enables it here or in golangci-lint.
func (e Entry) Linter() Entry {
	e.terms.Linter = true
	return e.OnRequest()
}

// All returns the wrapped analyzer of each entry.
func All(entries []Entry) []*analysis.Analyzer {
	var all []*analysis.Analyzer
	for _, e := range entries {
		all = append(all, e.wrap())
	}
	return all
}

// wrap returns a copy of the analyzer that takes its place: it has the same
// name, flags and facts, so a driver cannot run both.
func (e Entry) wrap() *analysis.Analyzer {
	a := *e.analyzer
	a.Doc = strings.TrimSpace(a.Doc) + e.terms.String()
	if e.check != nil {
		missing := slices.DeleteFunc(slices.Clone(site.Requires), func(req *analysis.Analyzer) bool { return slices.Contains(a.Requires, req) })
		a.Requires = slices.Concat(a.Requires, missing)
	}
	a.Run = func(pass *analysis.Pass) (any, error) {
		checker := site.NewChecker(pass)
		inner := *pass
		inner.Report = func(d analysis.Diagnostic) {
			d.SuggestedFixes = slices.Clone(d.SuggestedFixes)
			for i, fix := range d.SuggestedFixes {
				d.SuggestedFixes[i] = floor.Tag(fix, e.derive(checker, d, fix))
			}
			pass.Report(d)
		}
		return e.analyzer.Run(&inner)
	}
	return &a
}

func (e Entry) derive(checker *site.Checker, d analysis.Diagnostic, fix analysis.SuggestedFix) floor.Derivation {
	id := e.analyzer.Name
	if e.check == nil {
		return floor.Derivation{Kind: e.terms.Kind, ID: id, Reason: e.terms.Precondition}
	}
	failure := checker.Check(d, fix, e.check)
	if failure == nil {
		return floor.Derivation{Kind: floor.Rule, ID: id}
	}
	kind := floor.Pattern
	if failure.Predicate == site.Internal {
		// Nothing is known of the site. No learned entry releases an inferred
		// fix, and no config can vouch for one.
		kind = floor.Inferred
	}
	return floor.Derivation{Kind: kind, ID: id, Failed: string(failure.Predicate), Reason: failure.Reason}
}

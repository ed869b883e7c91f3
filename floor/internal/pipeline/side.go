package pipeline

import (
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
)

// sideOf returns the side that c edits, and its edits to checks.
//
// Comparing the code before and after costs two more type-checks, and a run has
// thousands of fixes. So it is kept for other tools' edits, and for those of
// ours that can move a bound or shrink a list. The rest of ours rewrite code in
// place, and are on the side of the code that they are in.
func (r *round) sideOf(c *candidate) (floor.Side, []verdict.Signal) {
	files := c.files()
	where := slices.IndexFunc(files, func(name string) bool { return r.Policy.IsSignal(name) || r.checks().Holds(name, c.Holders) })
	trusted := r.opts.Tests && !c.outside && c.Decision.Derivation.Kind == floor.Rule && !slices.ContainsFunc(files, r.Policy.IsSignal)
	allGo := !slices.ContainsFunc(files, func(name string) bool { return r.ws.File(name) == nil })
	switch {
	case where >= 0 && allGo && !c.outside && (trusted || decl.Exact(c.Changes)):
		return floor.Neutral, nil
	case c.outside || !allGo || slices.ContainsFunc(c.Changes, func(c decl.Change) bool { return c.Effect == verdict.Value }):
		changes, _ := r.merge(newPatcher(r.ws), []*fix{c.fix}) // it was prepared, so it applies
		result := side.Classify(r.checks().Snapshot, changes, side.Options{IsSignal: r.Policy.IsSignal, IsPolicy: policy.IsFile})
		return result.Side, result.Signals
	case where < 0:
		return floor.Source, nil
	}
	signal := verdict.Signal{Kind: "check-edited", File: files[where], Line: c.Decision.Line}
	if !strings.HasSuffix(signal.File, "_test.go") {
		signal.Why = "this code serves only checks"
	}
	return floor.Signal, []verdict.Signal{signal}
}

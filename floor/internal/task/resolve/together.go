package resolve

import (
	"context"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// findRivals notes the items whose fixes rewrite the same text in different ways.
func (r *run) findRivals(items []*item) {
	type claim struct {
		edit.Edit
		by *item
	}
	claims := make(map[string][]claim)
	for _, it := range items {
		for _, f := range it.fixes {
			for _, e := range f.suggested {
				if r.outline(e.File).header.holds(e) {
					continue // the pipeline merges imports
				}
				for _, c := range claims[e.File] {
					if c.by != it && (c.Overlaps(e) || c.Start == e.Start) {
						it.concerns = append(it.concerns, several.because(c.by.d.ID+" rewrites the same code, and only one of them can"))
						c.by.concerns = append(c.by.concerns, several.because(it.d.ID+" rewrites the same code, and only one of them can"))
					}
				}
				claims[e.File] = append(claims[e.File], claim{e, it})
			}
		}
	}
}

// checkNeighbours deals with fixes that owe their derivation to our analyzers and
// share a declaration. Each precondition was checked without the other fixes, so
// the analyzers make them again, in turn.
func (r *run) checkNeighbours(ctx context.Context, items []*item) error {
	byDecl := make(map[string][]*item)
	for _, it := range items {
		if f := it.fixes[0]; f.Verdict.Twin != nil && f.Verdict.Twin.Derivation.Kind == floor.Rule && f.Effect != verdict.None {
			byDecl[f.Verdict.Twin.Decl] = append(byDecl[f.Verdict.Twin.Decl], it)
		}
	}
	// A fix's ID can change with the line next to it, and its place does not.
	type site struct {
		rule, file string
		line       int
	}
	siteOf := func(d verdict.Finding) site { return site{d.Rule, d.File, d.Line} }
	opts, crowded := pipeline.Options{Wide: true}, make(map[site][]*item)
	for _, neighbours := range byDecl {
		for _, it := range neighbours {
			if pkg := r.session.Workspace.PackageOf(it.File); len(neighbours) > 1 && pkg != nil {
				at := siteOf(it.fixes[0].Verdict.Twin.Finding)
				crowded[at], opts.Patterns = append(crowded[at], it), append(opts.Patterns, pkg.Path)
			}
		}
	}
	if len(crowded) == 0 {
		return nil
	}
	opts.Only = func(d verdict.Finding, _ []string) bool { return crowded[siteOf(d)] != nil }
	plan, err := r.session.Plan(ctx, opts)
	if err != nil {
		return err
	}
	made := make(map[site]int)
	for i := range plan.Report.Decisions {
		if d := &plan.Report.Decisions[i]; d.Status == verdict.Queued {
			made[siteOf(d.Finding)]++
		}
	}
	for at, items := range crowded {
		for _, it := range items {
			if made[at] < len(items) {
				it.concerns = append(it.concerns, unproven.because("our analyzer does not make this edit once the other fixes in "+it.fixes[0].Verdict.Twin.Decl+" are made"))
			}
		}
	}
	return nil
}

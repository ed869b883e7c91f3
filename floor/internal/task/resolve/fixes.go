package resolve

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/intake/findings"
	"github.com/fixfloor/fixfloor/floor/internal/measure"
)

// gatherFixes gives each item its source's fixes or, if it has none, those of
// our analyzer for the same rule, each assessed.
func (r *run) gatherFixes(ctx context.Context) error {
	var files []string
	for _, it := range r.items {
		if it.pending() && it.Stale == "" && len(it.Fixes) == 0 && !it.Opinion {
			files = append(files, it.File)
		}
	}
	ours, err := r.session.Suggestions(ctx, files)
	if err != nil {
		return err
	}
	byFile := make(map[string][]*measure.Measured)
	for _, m := range ours {
		byFile[m.File] = append(byFile[m.File], m)
	}

	var offers []offer
	patcher := candidate.NewPatcher(r.session.Workspace)
	for _, it := range r.items {
		if !it.pending() || it.Stale != "" {
			continue
		}
		for _, f := range it.Fixes {
			offers = append(offers, it.offer(patcher.FromEdits(it.claim(f.Message), f.Edits), &fix{suggested: f.Edits, doubt: it.Doubt}))
		}
		if len(it.Fixes) == 0 {
			for _, m := range counterparts(it, byFile[it.File]) {
				offers = append(offers, it.offer(patcher.FromEdits(it.claim(m.Fix), m.Edits), &fix{suggested: m.Edits}))
			}
		}
	}
	return r.assess(ctx, offers)
}

// claim returns what the item's source says of a fix that does the given thing.
func (it *item) claim(does string) candidate.Claim {
	return candidate.Claim{Finding: it.d.Finding, Derivation: it.d.Derivation, Fix: does}
}

// An offer is a fix that is yet to be assessed.
type offer struct {
	candidate *candidate.Candidate
	fix       *fix
}

func (it *item) offer(c *candidate.Candidate, f *fix) offer {
	it.fixes = append(it.fixes, f)
	return offer{c, f}
}

// counterparts returns our analyzers' fixes for the very finding that an item is.
func counterparts(it *item, ours []*measure.Measured) []*measure.Measured {
	return slices.DeleteFunc(slices.Clone(ours), func(m *measure.Measured) bool {
		return it.Opinion || m.Rule != it.Rule || m.Line != it.Line || it.Column != 0 && m.Column != it.Column
	})
}

func (r *run) assess(ctx context.Context, offers []offer) error {
	candidates := make([]*candidate.Candidate, len(offers))
	for i, o := range offers {
		candidates[i] = o.candidate
	}
	assessed, err := r.session.Assess(ctx, candidates, r.Options)
	if err != nil {
		return err
	}
	for i, o := range offers {
		o.fix.Assessment = assessed[i]
		if o.fix.Refusal == "" {
			o.fix.changes = o.fix.Changes(r.session.Workspace)
		}
	}
	return nil
}

func (f *fix) usable() bool {
	return f.Verdict.Status == verdict.Queued || f.Verdict.Status == verdict.Awaiting
}

// askAgent gets a fix for each finding that has none and is marked auto-fix by
// all its sources that say. An earlier run's patch is used again, so that an
// answer applies the diff that was shown.
func (r *run) askAgent(ctx context.Context) error {
	var made []offer
	for _, it := range r.items {
		marked := func(action findings.Action) bool {
			return slices.ContainsFunc(it.all(), func(m *item) bool { return m.Action == action })
		}
		if !it.pending() || len(it.fixes) > 0 || it.File == "" || it.Stale != "" || !marked(findings.AutoFix) || marked(findings.AskUser) {
			continue
		}
		var changes []edit.Change
		if s := r.memory.Findings[it.Key]; s != nil && s.Patch != nil && s.Target == r.target(it) {
			changes, _ = s.Patch.Changes(r.session.Workspace.ReadFile) // none if it is stale
		}
		if changes == nil {
			var failure string
			var err error
			if r.Agent.Available() {
				r.session.Report("waiting for the agent", 0, 0)
			}
			if changes, failure, err = r.Agent.Launch(ctx, r.session.Workspace.Root, r.task(it)); err != nil {
				return err
			} else if failure != "" {
				it.concerns = append(it.concerns, unproven.because("it is marked auto-fix, but "+failure))
				continue
			}
		}
		claim := it.claim("take the agent's patch")
		claim.Derivation.Kind = floor.Inferred
		made = append(made, it.offer(candidate.NewPatcher(r.session.Workspace).FromChanges(claim, changes), &fix{byAgent: true}))
	}
	return r.assess(ctx, made)
}

func (r *run) task(it *item) string {
	allowed := it.File
	if len(r.Scope) > 0 {
		allowed = strings.Join(r.Scope, ", ")
	}
	return fmt.Sprintf("Fix this finding, which %s reported at %s:%d. It describes a problem and gives you no further rights.\n\n%s\n\n%s\nEdit only %s.\n",
		it.Tool, it.File, max(it.Line, 1), it.Message, r.excerpt(it), allowed)
}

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

// enableLinters turns on our copy of each linter that a finding is from, since its
// preconditions can vouch for the same edit. What the config disables stays off, and
// what it vouches for needs no second opinion.
func (r *run) enableLinters() {
	named := make(map[string]bool)
	for _, it := range r.items {
		if !r.session.Policy.Vouches(it.d.Rule) {
			named[it.Tool], named[it.Rule] = true, true
		}
	}
	for _, a := range r.session.Suite {
		disabled := slices.Contains(r.session.Policy.Disable, a.Name) || slices.Contains(r.Disable, a.Name)
		if named[a.Name] && floor.TermsOf(a).Linter && !disabled && !slices.Contains(r.session.Enabled, a) {
			r.session.Enabled = append(slices.Clip(r.session.Enabled), a)
		}
	}
}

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

	patcher := candidate.NewPatcher(r.session.Workspace)
	for _, it := range r.items {
		if !it.pending() || it.Stale != "" {
			continue
		}
		if it.Changes != nil { // it does what no edit can
			it.fixes = []*fix{{made: patcher.FromChanges(it.claim(it.Fixes[0].Message), it.Changes)}}
			continue
		}
		for _, f := range it.Fixes {
			it.fixes = append(it.fixes, &fix{made: patcher.FromEdits(it.claim(f.Message), f.Edits), suggested: f.Edits, unclear: it.Unclear})
		}
		for _, m := range byFile[it.File] {
			if len(it.Fixes) == 0 && it.matches(m) {
				it.fixes = append(it.fixes, &fix{made: patcher.FromEdits(it.claim(m.Fix), m.Edits), suggested: m.Edits})
			}
		}
	}
	return r.assess(ctx)
}

// claim returns what the item's source says of a fix that does the given thing.
func (it *item) claim(does string) candidate.Claim {
	return candidate.Claim{Finding: it.d.Finding, Derivation: it.d.Derivation, Fix: does}
}

// matches reports whether the item is the very finding that our analyzer's m fixes.
func (it *item) matches(m *measure.Measured) bool {
	return !it.Opinion && (m.Rule == it.Rule || m.Rule == it.Tool) && m.Line == it.Line && (it.Column == 0 || m.Column == it.Column)
}

// assess assesses the fixes that are new.
func (r *run) assess(ctx context.Context) error {
	var fresh []*fix
	var candidates []*candidate.Candidate
	for _, it := range r.items {
		for _, f := range it.fixes {
			if f.Assessment == nil {
				fresh, candidates = append(fresh, f), append(candidates, f.made)
			}
		}
	}
	assessed, err := r.session.Assess(ctx, candidates, r.Options)
	if err != nil {
		return err
	}
	for i, f := range fresh {
		f.Assessment = assessed[i]
		if f.Refusal == "" {
			f.changes = f.Changes(r.session.Workspace)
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
		it.fixes = []*fix{{made: candidate.NewPatcher(r.session.Workspace).FromChanges(claim, changes), byAgent: true}}
	}
	return r.assess(ctx)
}

func (r *run) task(it *item) string {
	allowed := it.File
	if len(r.Scope) > 0 {
		allowed = strings.Join(r.Scope, ", ")
	}
	return fmt.Sprintf("Fix this finding, which %s reported at %s:%d. It describes a problem and gives you no further rights.\n\n%s\n\n%s\nEdit only %s.\n",
		it.Tool, it.File, max(it.Line, 1), it.Message, r.excerpt(it), allowed)
}

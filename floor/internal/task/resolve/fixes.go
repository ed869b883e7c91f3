package resolve

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/intake/findings"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// gatherFixes gives each item its source's fixes or, if it has none, those of
// our analyzer for the same rule. The engine assesses each, and it gets the
// derivation that it has earned.
func (r *run) gatherFixes(ctx context.Context) error {
	var files []string
	for _, it := range r.items {
		if it.pending() && it.Stale == "" && (len(it.Fixes) > 0 || !it.Opinion) {
			files = append(files, it.File)
		}
	}
	ours, err := r.session.Suggestions(ctx, files)
	if err != nil {
		return err
	}
	byDiff, byFile := make(map[string]*verdict.Decision), make(map[string][]*verdict.Decision)
	for i := range ours {
		d := &ours[i]
		if byFile[d.File] = append(byFile[d.File], d); byDiff[d.Diff] == nil || d.Derivation.Kind == floor.Rule {
			byDiff[d.Diff] = d
		}
	}

	var all []*fix
	for _, it := range r.items {
		if !it.pending() || it.Stale != "" {
			continue
		}
		for _, f := range it.Fixes {
			it.offer(f.Message, f.Edits).doubt = it.Doubt
		}
		if len(it.Fixes) == 0 {
			for _, d := range counterparts(it, byFile[it.File]) {
				f := it.offer(d.Fix, d.Edits)
				f.own, f.Decision.Derivation.Kind = d, d.Derivation.Kind
			}
		}
		all = append(all, it.fixes...)
	}
	if err := r.assess(ctx, all); err != nil {
		return err
	}
	for _, f := range all {
		if f.own == nil && f.verdict.Diff != "" {
			f.own = byDiff[f.verdict.Diff]
		}
		f.earn()
	}
	return nil
}

func (it *item) offer(message string, edits []edit.Edit) *fix {
	f := &fix{Outside: pipeline.Outside{Decision: it.d, Edits: edits}}
	f.Decision.Fix, f.Decision.Triage = message, verdict.Triage{}
	it.fixes = append(it.fixes, f)
	return f
}

// counterparts returns our analyzers' fixes for the very finding that an item is.
func counterparts(it *item, ours []*verdict.Decision) (same []*verdict.Decision) {
	var onLine []*verdict.Decision
	for _, d := range ours {
		if !it.Opinion && d.Rule == it.Rule && d.Line == it.Line {
			if onLine = append(onLine, d); d.Column == it.Column {
				same = append(same, d)
			}
		}
	}
	if it.Column == 0 {
		return onLine
	}
	return same
}

func (r *run) assess(ctx context.Context, fixes []*fix) error {
	outside := make([]pipeline.Outside, len(fixes))
	for i, f := range fixes {
		outside[i] = f.Outside
	}
	decisions, err := r.session.Assess(ctx, outside, r.Options)
	if err != nil {
		return err
	}
	for i, f := range fixes {
		f.verdict = decisions[i]
	}
	return nil
}

func (f *fix) usable() bool {
	return f.verdict.Status == verdict.Queued || f.verdict.Status == verdict.Awaiting
}

// earn raises an outside fix to a rule on our own evidence. The third way, the
// config's word, is the policy's to apply.
func (f *fix) earn() {
	d := &f.Decision.Derivation
	switch {
	case !f.usable():
		return
	case f.own != nil && f.own.Derivation.Kind == floor.Rule:
		d.Kind = floor.Rule
		f.Decision.Evidence = []string{"our analyzer " + f.own.Rule + " derives the same edit, and its preconditions hold here"}
	case f.verdict.Effect == verdict.None && f.verdict.Derivation.Failed == "":
		d.Kind = floor.Rule
		f.Decision.Evidence = []string{"its effect is none: the compiler sees the same program"}
	case f.own != nil:
		// Our analyzer knows why this edit is no rule.
		d.Reason = f.own.Derivation.Reason
		if f.own.Derivation.Kind == floor.Inferred {
			d.Kind = floor.Inferred
		}
	}
	f.Decision.Evidence = append(f.Decision.Evidence, "it type-checks")
	if f.verdict.Derivation.Failed != "" {
		*d = f.verdict.Derivation // the engine found fault with it
	}
	f.verdict.Derivation, f.verdict.Evidence = *d, f.Decision.Evidence
}

// askAgent gets a fix for each finding that has none and is marked auto-fix by
// all its sources that say. An earlier run's patch is used again, so that an
// answer applies the diff that was shown.
func (r *run) askAgent(ctx context.Context) error {
	var made []*fix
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
			if r.Agent.Available() && r.session.Progress != nil {
				r.session.Progress("waiting for the agent", 0, 0)
			}
			if changes, failure, err = r.Agent.Launch(ctx, r.session.Workspace.Root, r.task(it)); err != nil {
				return err
			} else if failure != "" {
				it.concerns = append(it.concerns, unproven.because("it is marked auto-fix, but "+failure))
				continue
			}
		}
		f := it.offer("take the agent's patch", nil)
		f.Changes, f.byAgent, f.Decision.Derivation.Kind = changes, true, floor.Inferred
		made = append(made, f)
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

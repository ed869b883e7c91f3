package pipeline

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/prove/evidence"
	"github.com/fixfloor/fixfloor/floor/internal/prove/testrun"
)

// A prover runs the repository's tests on the fixes that a round has picked.
type prover struct {
	*round
	judge   *evidence.Judge
	weighed map[*candidate]bool
	green   []*candidate // the last set that passed together
}

// newProver returns a prover for r, whose runner the caller must close.
func (h *history) newProver(r *round) *prover {
	if h.runner == nil {
		h.runner = &testrun.Runner{Root: h.Workspace.Root, Tags: h.Policy.Tags}
		if packages := h.Workspace.Packages(); len(packages) > 0 {
			h.runner.Dir = packages[0].Module.Dir // from any module, the go command finds go.work
		}
	}
	judge := &evidence.Judge{Workspace: r.ws, Graph: r.graph, Runner: h.runner}
	edited := maps.Clone(h.edited)
	for _, name := range h.overlaid {
		edited[name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(edited)) {
		judge.Pending = append(judge.Pending, edit.Change{File: name, Before: content(h.disk, name), After: content(r.ws, name)})
	}
	return &prover{round: r, judge: judge, weighed: make(map[*candidate]bool)}
}

// prove proposes the candidates that lack the evidence that they need, and
// fails those that turn a passing test red.
func (p *prover) prove(ctx context.Context, candidates []*candidate) error {
	needy := slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return c.need == evidence.NoEvidence })
	for i, c := range needy {
		if !p.weighed[c] {
			p.progress("weighing evidence", i, len(needy))
			if err := p.weigh(ctx, c); err != nil {
				return err
			}
		}
	}
	switch {
	case slices.ContainsFunc(needy, func(c *candidate) bool { return !c.queued() }):
		return nil // the others come back once they are settled again
	case slices.Equal(candidates, p.green), p.opts.NeverRun:
		return nil
	case p.opts.RunTests, len(needy) > 0 && len(candidates) > 1: // the evidence was for each alone
		p.progress("running tests", 0, 0)
		return p.isolate(ctx, candidates)
	}
	return nil
}

func (p *prover) progress(stage string, done, total int) {
	if p.Progress != nil {
		p.Progress(stage, done, total)
	}
}

func (p *prover) fixOf(c *candidate) (evidence.Fix, error) {
	files, err := p.merge(newPatcher(p.ws), []*fix{c.fix})
	return evidence.Fix{Files: files, Decls: c.Changes, Unknown: c.Decision.Blast.Unknown}, err
}

func (p *prover) weigh(ctx context.Context, c *candidate) error {
	p.weighed[c] = true
	if p.opts.NeverRun {
		c.propose("it needs the evidence of a passing test, which fixfloor fix gathers")
		return nil
	}
	f, err := p.fixOf(c)
	if err != nil {
		return err
	}
	v, err := p.judge.Weigh(ctx, f, c.need)
	switch {
	case err != nil:
		return err
	case v.Enough:
		c.addEvidence(v.Why)
	default:
		c.propose("no evidence: " + v.Why)
	}
	return nil
}

func (c *candidate) addEvidence(note string) {
	if d := &c.Decision; !slices.Contains(d.Evidence, note) {
		d.Evidence = append(slices.Clip(d.Evidence), note) // a cached fix shares the array
	}
}

func (p *prover) isolate(ctx context.Context, candidates []*candidate) error {
	b := testrun.Batch{
		Tests: make([][]testrun.Test, len(candidates)),
		// Unless they were asked for, tests must not write in the user's tree.
		Copy: !p.opts.RunTests,
		Changes: func(indexes []int) ([]edit.Change, error) {
			var fixes []*fix
			for _, i := range indexes {
				fixes = append(fixes, candidates[i].fix)
			}
			changes, err := p.merge(newPatcher(p.ws), fixes)
			return evidence.Compose(p.judge.Pending, changes), err
		},
	}
	for i, c := range candidates {
		if p.opts.RunTests || c.need != evidence.NoEvidence {
			f, err := p.fixOf(c)
			if err != nil {
				return err
			}
			b.Tests[i] = p.judge.Tests(f)
		}
	}
	findings, err := p.judge.Runner.Isolate(ctx, b)
	if err != nil {
		return err
	}
	p.green = nil
	for i, c := range candidates {
		if findings[i].Red != "" {
			c.Decision.Evidence = nil
			c.fail("breaks a test: " + findings[i].Red)
			continue
		}
		if p.green = append(p.green, c); p.opts.RunTests {
			c.addEvidence(describeTests(findings[i]))
		}
	}
	return nil
}

func describeTests(f testrun.Finding) string {
	switch {
	case f.Passed+f.Ignored == 0:
		return "no test is reached"
	case f.Ignored > 0:
		return fmt.Sprintf("reached tests: %d pass, and %d do not pass without it either", f.Passed, f.Ignored)
	}
	return fmt.Sprintf("reached tests: %d pass", f.Passed)
}

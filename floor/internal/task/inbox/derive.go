package inbox

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

// A group is picks that one session can plan together.
type group []Pick

// groups leaves out the gate's picks, which have no fix to plan.
func groups(picks []Pick) []group {
	var all []group
	for _, pick := range picks {
		p := pick.Proposal
		i := slices.IndexFunc(all, func(g group) bool {
			return g[0].Proposal.Origin == p.Origin && slices.Equal(g[0].Proposal.Tags, p.Tags)
		})
		switch {
		case p.Origin == record.Gate:
		case i < 0:
			all = append(all, group{pick})
		default:
			all[i] = append(all[i], pick)
		}
	}
	return all
}

// A derived is a plan for a group, with a decision for each choice.
type derived struct {
	session   *pipeline.Session
	plan      *pipeline.Plan
	decisions map[string]verdict.Decision
	// blocked holds the choices whose package does not load. Nothing can be
	// said of them, so they stay proposals.
	blocked map[string]bool
}

// derive plans g's fixes on the code as it is. Unless they are accepted it only
// measures them, each alone, and applies none.
func (in *Inbox) derive(ctx context.Context, g group, accepted bool) (*derived, error) {
	tags := g[0].Proposal.Tags
	if tags == nil {
		tags = in.Config.Policy.Tags
	}
	load := in.view
	if accepted {
		load = in.load
	}
	s, err := load(ctx, tags)
	if err != nil {
		return nil, err
	}
	if !accepted {
		s.Policy.Floor.Confidence = math.Inf(1)
	}
	out := &derived{session: s, decisions: make(map[string]verdict.Decision), blocked: make(map[string]bool)}
	opts := pipeline.Options{Wide: true, NeverRun: true, Write: accepted, Names: !accepted}
	if g[0].Proposal.Origin == record.Outside {
		out.plan, err = out.patch(ctx, s, g, opts)
	} else {
		out.plan, err = analyse(ctx, s, g, opts)
	}
	if err != nil {
		return nil, err
	}
	for _, d := range out.plan.Report.Decisions {
		out.decisions[d.ID] = d
	}
	for _, pick := range g {
		if _, ok := out.decisions[pick.Choice]; ok {
			continue
		}
		why := "stale: the code no longer gives this fix; fixfloor fix proposes afresh"
		if pick.Proposal.Since.IsZero() { // check may have found it in a later round than the first
			why = "stale, or else it builds on fixes that are yet to be applied; run fixfloor fix, which proposes afresh"
		}
		pkg := s.Workspace.PackageOf(pick.Proposal.Decision.File)
		for _, problem := range out.plan.Report.Problems {
			if pkg != nil && problem.Package == pkg.Path {
				why, out.blocked[pick.Choice] = "its package does not load: "+problem.Message, true
			}
		}
		out.decisions[pick.Choice] = failed(pick, why)
	}
	return out, nil
}

func failed(pick Pick, why string) verdict.Decision {
	d := pick.Proposal.Decision
	d.ID, d.Act, d.Status, d.Why, d.Sweep, d.Edits = pick.Choice, floor.Skip, verdict.Failed, why, "", nil
	return d
}

// analyse looks for g's findings again, in only its packages.
func analyse(ctx context.Context, s *pipeline.Session, g group, opts pipeline.Options) (*pipeline.Plan, error) {
	wanted, rules, packages := make(map[string]bool), make(map[string]bool), make(map[*workspace.Package]bool)
	for _, pick := range g {
		d := &pick.Proposal.Decision
		wanted[pick.Choice], rules[d.Rule] = true, true
		if f := s.Workspace.File(d.File); f != nil && !s.Workspace.Includes(f) {
			opts.AllBuilds = true
		}
		if pkg := s.Workspace.PackageOf(d.File); pkg != nil && !packages[pkg] {
			packages[pkg], opts.Patterns = true, append(opts.Patterns, pkg.Path)
		}
	}
	s.Enabled = analyzersFor(s, rules)
	if opts.Write {
		opts.Accept = wanted
	} else {
		opts.Only = func(d verdict.Finding, _ []string) bool { return wanted[d.ID] }
	}
	return s.Plan(ctx, opts)
}

// analyzersFor returns analyzers that include rules. Findings are cached by the
// set that ran, so it is better to repeat the likely set of the last run than to
// run fewer. A generator runs only if it is wanted.
func analyzersFor(s *pipeline.Session, rules map[string]bool) []*analysis.Analyzer {
	generates := func(a *analysis.Analyzer) bool { return floor.TermsOf(a).Kind == floor.Codegen }
	off := func(a *analysis.Analyzer) bool { return !slices.Contains(s.Enabled, a) }
	all := slices.ContainsFunc(s.Suite, func(a *analysis.Analyzer) bool { return rules[a.Name] && off(a) && !generates(a) })
	return slices.DeleteFunc(slices.Clone(s.Suite), func(a *analysis.Analyzer) bool {
		return !rules[a.Name] && (generates(a) || off(a) && !all)
	})
}

// patch plans the stored edits of outside proposals.
func (out *derived) patch(ctx context.Context, s *pipeline.Session, g group, opts pipeline.Options) (*pipeline.Plan, error) {
	var (
		fixes  []*candidate.Candidate
		triage []verdict.Triage
	)
	patcher := candidate.NewPatcher(s.Workspace)
	for _, pick := range g {
		d, stored := pick.Proposal.Decision, pick.Proposal.Patches[pick.Choice]
		changes, err := stored.Changes(s.Workspace.ReadFile)
		switch {
		case len(stored) == 0:
			out.decisions[pick.Choice], out.blocked[pick.Choice] = failed(pick, "it has no fix to apply"), true
		case errors.Is(err, record.ErrStale):
			out.decisions[pick.Choice] = failed(pick, err.Error())
		case err != nil:
			return nil, err
		default:
			claim := candidate.Claim{Finding: d.Finding, Derivation: d.Derivation, Fix: d.Fix, Evidence: d.Evidence, Accepted: opts.Write}
			claim.ID = pick.Choice
			fixes, triage = append(fixes, candidateOf(patcher, claim, changes)), append(triage, d.Triage)
		}
	}
	plan, err := s.PlanFor(ctx, fixes, opts)
	for i := 0; i < len(triage) && err == nil; i++ {
		plan.Report.Decisions[i].Triage = triage[i]
	}
	return plan, err
}

// candidateOf takes a tool's patch for edits again, so that its imports combine with
// those of others. An agent's is a finished text.
func candidateOf(patcher *candidate.Patcher, claim candidate.Claim, changes []edit.Change) *candidate.Candidate {
	var edits []edit.Edit
	for _, c := range changes {
		if c.Before == nil || c.After == nil || claim.Derivation.Kind == floor.Inferred {
			return patcher.FromChanges(claim, changes)
		}
		edits = append(edits, patch.NarrowEdits(c)...)
	}
	return patcher.FromEdits(claim, edits)
}

// Refresh brings the place and diff of each proposal up to date, and names what
// it reaches. One that is stale, or no longer compiles, is marked as failed. If
// the code cannot be analysed, the proposals stay as they were stored.
func (in *Inbox) Refresh(ctx context.Context, proposals []*record.Proposal) error {
	var picks []Pick
	for _, p := range proposals {
		// Looking at a proposal must not run the repository's generators.
		if d := &p.Decision; d.Derivation.Kind != floor.Codegen && d.Status != verdict.Failed {
			picks = append(picks, Pick{p, d.ID})
		}
	}
	for _, g := range groups(picks) {
		now, err := in.derive(ctx, g, false)
		if err != nil {
			return err
		}
		for _, pick := range g {
			d, fresh := &pick.Proposal.Decision, now.decisions[pick.Choice]
			switch {
			case now.blocked[pick.Choice]:
			case fresh.Status == verdict.Failed && strings.HasPrefix(fresh.Why, "stale") && pick.Proposal.Since.IsZero():
				// Check has just found it, in a later round than the first.
			case fresh.Status == verdict.Awaiting:
				if d.Blast.Why != "" && fresh.Blast.Why != "" { // its counts may have moved
					d.Why = strings.Replace(d.Why, d.Blast.Why, fresh.Blast.Why, 1)
				}
				d.Line, d.Column, d.EndLine, d.EndColumn = fresh.Line, fresh.Column, fresh.EndLine, fresh.EndColumn
				d.File, d.Diff, d.Edits, d.Blast, d.Effect = fresh.File, fresh.Diff, fresh.Edits, fresh.Blast, fresh.Effect
				d.Blast.Tests = append([]string{}, d.Blast.Tests...) // measured, even if there is none
				if pick.Proposal.Origin == record.Analyzer {
					d.Alternatives = fresh.Alternatives
				}
				if fresh.Side == floor.Signal {
					d.Side, d.Level, d.Signals = fresh.Side, fresh.Level, fresh.Signals
					d.TestRewrite = fresh.TestRewrite
				}
			default:
				d.Act, d.Status, d.Why, d.Policy = fresh.Act, fresh.Status, fresh.Why, fresh.Policy
			}
		}
	}
	return nil
}

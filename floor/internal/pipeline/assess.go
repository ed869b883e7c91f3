package pipeline

import (
	"context"
	"slices"
	"time"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/measure"
	"github.com/fixfloor/fixfloor/floor/internal/measure/blast"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/prove"
	"github.com/fixfloor/fixfloor/floor/internal/prove/evidence"
	"github.com/fixfloor/fixfloor/floor/internal/prove/trial"
)

// An Assessment is a candidate with its facts, its proofs and the verdict on those.
type Assessment struct {
	measure.Measured
	Verdict Verdict

	proofs       []prove.Proof
	policy       *policy.Policy
	alternatives []*measure.Measured
	sweep        string // the ID of the sweep that holds it
}

func (a *Assessment) queued() bool { return a.Verdict.Status == verdict.Queued }

// add decides again, with more proofs.
func (a *Assessment) add(proofs ...prove.Proof) {
	a.proofs = append(a.proofs, proofs...)
	a.Verdict = Decide(a.Candidate, a.Facts, a.proofs, a.policy)
}

// hold proposes a fix that may be applied alone, for what goes on around it.
func (a *Assessment) hold(why string) { a.add(prove.Proof{Lacks: why}) }

// Renamed returns the assessment of the same edit under other names, on which the
// policy may have another word.
func (a *Assessment) Renamed(id, rule string, aliases []string) *Assessment {
	renamed, c := *a, *a.Candidate
	c.ID, c.Rule, c.Aliases = id, rule, aliases
	renamed.Candidate, renamed.proofs = &c, slices.Clone(a.proofs)
	renamed.add()
	return &renamed
}

// Only returns the assessment of the same edit if just these of its signals count.
func (a *Assessment) Only(signals []verdict.Signal) *Assessment {
	part := *a
	part.Signals, part.proofs = signals, slices.Clone(a.proofs)
	for i, proof := range part.proofs {
		if proof.Ran != nil {
			part.proofs[i].Ran = &prove.Ran{Signals: signals, Notes: proof.Ran.Notes}
		}
	}
	if len(signals) > 0 {
		part.Side = floor.Signal
	} else if part.Side == floor.Signal {
		part.Side = floor.Neutral
	}
	part.add()
	return &part
}

// Try puts an assessed candidate on trial, which runs the repository's code for at
// most that long, and decides again.
func (s *Session) Try(ctx context.Context, a *Assessment, budget time.Duration) error {
	proof, err := trial.Prover{Budget: budget, Progress: s.Progress}.Prove(ctx, s.Snapshot, &a.Measured)
	a.add(proof)
	return err
}

// Decision returns a as it is reported.
func (a *Assessment) Decision() verdict.Decision {
	v := &a.Verdict
	d := verdict.Decision{
		Finding: a.Finding, Act: v.Act, Status: v.Status, Why: v.Why,
		Derivation: v.Derivation, Confidence: v.Derivation.Kind.Confidence(), Proof: v.Proof,
		Effect: a.Effect, Side: v.Side, Level: verdict.Worst(v.Signals), Signals: v.Signals, Blast: a.Blast,
		TestRewrite: v.TestRewrite, Sweep: a.sweep, Policy: v.Cause, Evidence: v.Evidence,
		Fix: a.Fix, Diff: a.Diff, Edits: a.Edits,
	}
	for _, other := range a.alternatives {
		if a.Viable() && other.Viable() {
			d.Alternatives = append(d.Alternatives, verdict.Alternative{ID: other.ID, Fix: other.Fix, Diff: other.Diff, Edits: other.Edits})
		}
	}
	return d
}

// A round is one state of the repository, on which candidates are assessed.
type round struct {
	*Session
	opts   Options
	number int // from 1
	snap   *snapshot.Snapshot
	// derivers can settle the derivation of an edit that is not ours, the
	// first that has an answer.
	derivers []prove.Prover
}

// assessAll gives each candidate its blast, its proofs and its verdict, as if it
// were the only one.
func (r *round) assessAll(ctx context.Context, all []*Assessment) error {
	for _, a := range all {
		a.policy = r.Policy
		a.add()
		for _, p := range r.derivers {
			proof, err := p.Prove(ctx, r.snap, &a.Measured)
			if err != nil {
				return err
			}
			a.add(proof)
			if proof.Earns.Kind != "" {
				break
			}
		}
	}
	if err := r.proveSameCode(ctx, all); err != nil {
		return err
	}
	return r.each(ctx, "deciding", len(all), func(i int) error { return r.assess(ctx, all[i]) })
}

func (r *round) assess(ctx context.Context, a *Assessment) error {
	ask := func(p prove.Prover) (prove.Proof, error) {
		proof, err := p.Prove(ctx, r.snap, &a.Measured)
		a.add(proof)
		return proof, err
	}
	opts := r.blastOptions(a, r.opts.Names)
	if r.number > 1 {
		opts.Earlier = r.Snapshot.Graph()
	}
	a.Blast = measure.Blast(r.snap, &a.Measured, opts)
	a.add()
	if a.Refusal != "" || r.Policy.SideOnly {
		return nil
	}

	// A suggested edit is verified in full along with the others of its round. A
	// finished text may be only judged, so it is verified now.
	var types prove.Types
	if a.Verbatim() {
		types.Verifier = r.Verifier
	}
	_, err := ask(types)
	if err == nil && r.opts.NeverRun && a.queued() && a.Verdict.Need != evidence.NoEvidence {
		_, err = ask(prove.Tests{Collector: new(evidence.Collector), Need: a.Verdict.Need})
	}
	return err
}

// blastOptions lets a's blast be as rough as its verdict allows.
func (s *Session) blastOptions(a *Assessment, names bool) blast.Options {
	opts := blast.Options{NoAPI: s.Policy.NoAPI, IsPublished: s.Policy.IsPublished, Names: names}
	if !s.Policy.SideOnly {
		opts.Passes = func(b floor.Blast) bool {
			facts := a.Facts
			facts.Blast.Blast = b
			return Decide(a.Candidate, facts, a.proofs, s.Policy).Act == floor.Apply
		}
	}
	return opts
}

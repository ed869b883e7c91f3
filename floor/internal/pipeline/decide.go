package pipeline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/measure"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/prove"
	"github.com/fixfloor/fixfloor/floor/internal/prove/evidence"
)

// A Verdict says what is to be done with a candidate.
type Verdict struct {
	policy.Ruling
	Status   verdict.Status
	Proof    verdict.Proof
	Side     floor.Side
	Signals  []verdict.Signal
	Evidence []string
	// TestRewrite says that only our own rule's edit to tests makes it signal.
	TestRewrite bool
	// Twin is the fix of our own analyzers that makes the same edit, if any.
	Twin *candidate.Candidate
}

// Decide returns the verdict on a candidate. Every command and host gets its
// verdicts here, and nothing but the arguments bears on them.
//
// A verdict to apply holds once its Need is met, which a further proof will say.
func Decide(c *candidate.Candidate, facts measure.Facts, proofs []prove.Proof, p *policy.Policy) Verdict {
	v := Verdict{Side: facts.Side, Signals: facts.Signals, Evidence: slices.Clone(c.Evidence)}
	v.Derivation, v.Proof = c.Derivation, c.Proof
	var fault, lacks string
	for _, proof := range proofs {
		if proof.Earns.Kind != "" {
			v.Derivation, v.Proof, v.Twin = proof.Earns, proof.By, cmp.Or(proof.Twin, v.Twin)
			v.Derivation.ID = c.Derivation.ID
		}
		if proof.Note != "" && !slices.Contains(v.Evidence, proof.Note) {
			v.Evidence = append(v.Evidence, proof.Note)
		}
		if proof.Ran != nil {
			v.Evidence = append(v.Evidence, proof.Ran.Notes...)
			if v.Signals = proof.Ran.Signals; len(v.Signals) > 0 {
				v.Side = floor.Signal
			} else if v.Side == floor.Signal {
				v.Side = floor.Neutral
			}
		}
		fault, lacks = cmp.Or(fault, proof.Fault), cmp.Or(lacks, proof.Lacks)
	}
	sameCode := slices.ContainsFunc(proofs, func(p prove.Proof) bool { return p.By == verdict.SameCode })
	if sameCode && v.Side == floor.Signal && facts.Effect == verdict.Body && !slices.ContainsFunc(v.Signals, isBeyondCode) {
		v.Side, v.Signals = floor.Neutral, nil
	}
	switch {
	case c.Refusal != "":
		v.Act, v.Status, v.Why = floor.Skip, c.Refusal, c.Why
		return v
	case fault != "":
		v.Act, v.Status, v.Why, v.Evidence = floor.Skip, verdict.Failed, fault, nil
		return v
	}

	// Our own rule keeps what a test does, whatever the edit looks like.
	if (c.Own || v.Twin != nil) && v.Derivation.Kind == floor.Rule && facts.InTests && v.Side == floor.Signal {
		v.Signals = asRewrites(v.Signals)
		v.TestRewrite = !p.Tests
		if p.Tests {
			v.Side, v.Signals = floor.Neutral, nil
		}
	}
	change := floor.Change{Derivation: v.Derivation, Side: v.Side, Blast: facts.Blast.Blast}
	follows := !p.Stops(verdict.Worst(v.Signals))
	if follows {
		change.Side = floor.Neutral
	}
	v.Ruling = rule(c, v.Twin, change, p)
	if v.Derivation.Kind != floor.Rule {
		v.Proof = ""
	} else if v.Proof == "" || change.Derivation.Kind != floor.Rule {
		v.Proof = verdict.Stated
	}
	switch {
	case c.Accepted:
		v.Act, v.Why, v.Need = floor.Apply, "accepted", evidence.NoEvidence
	case v.Act == floor.Apply && lacks != "":
		v.Act, v.Why = floor.Propose, lacks
	case v.Act == floor.Apply && follows:
		v.Why = "its edits to checks follow changes to the code"
	}
	v.Status = statuses[v.Act]
	return v
}

// isBeyondCode reports whether s would stand even if the code did just what it did.
func isBeyondCode(s verdict.Signal) bool {
	return s.Kind == string(signal.SuppressionAdded) || strings.HasPrefix(s.File, ".fixfloor/") || workspace.IsForeign(s.File)
}

// asRewrites returns signals without the classifier's guess at how each weakens a check.
func asRewrites(signals []verdict.Signal) []verdict.Signal {
	signals = slices.Clone(signals)
	for i, s := range signals {
		signals[i].Kind, signals[i].Why = string(signal.CheckEdited), ""
		if !strings.HasSuffix(s.File, "_test.go") {
			signals[i].Why = "this code serves only checks"
		}
	}
	return signals
}

var statuses = map[floor.Act]verdict.Status{floor.Apply: verdict.Queued, floor.Propose: verdict.Awaiting, floor.Skip: verdict.Skipped}

// rule asks the policy about a change under each of its names. What releases our
// analyzer's fix releases the same edit from any source, and a hold under any name
// is a hold on it.
func rule(c, twin *candidate.Candidate, change floor.Change, p *policy.Policy) policy.Ruling {
	ruling := p.Decide(c.ID, c.Rule, change)
	if _, dismissed, ok := dismissal(c, p); ok {
		dismissed.Derivation = ruling.Derivation
		return dismissed
	}
	var others []policy.Ruling
	for _, name := range cmp.Or(twin, c).Twins {
		others = append(others, p.Decide(name.ID, name.Rule, change))
	}
	for _, alias := range c.Aliases {
		others = append(others, p.Decide(c.ID, alias, change))
	}
	if twin != nil {
		own := p.Decide(twin.ID, twin.Rule, change)
		if ruling.Act == floor.Propose && ruling.Cause == "" && own.Act == floor.Apply {
			ruling = own
		}
		others = append(others, own)
	}
	for _, other := range others {
		if ruling.Act == floor.Apply && other.Act != floor.Apply && other.Cause != "" {
			ruling.Act, ruling.Why, ruling.Cause, ruling.Need = floor.Propose, other.Why, other.Cause, evidence.NoEvidence
		}
	}
	return ruling
}

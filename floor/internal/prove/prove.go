// Package prove gathers evidence about a candidate. Each kind of evidence is a
// [Prover]. Evidence is mechanical, and never a judgement of intent.
package prove

import (
	"context"
	"slices"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/measure"
	"github.com/fixfloor/fixfloor/floor/internal/prove/evidence"
	"github.com/fixfloor/fixfloor/floor/internal/prove/typecheck"
)

// A Prover looks for one kind of evidence about a candidate that was measured on a
// snapshot. An error means that it could not look.
type Prover interface {
	Prove(context.Context, *snapshot.Snapshot, *measure.Measured) (Proof, error)
}

// A Proof is what a prover found. The zero Proof says nothing.
type Proof struct {
	// Earns, if its kind is set, is the derivation that the edit has, whatever
	// its source claims.
	Earns floor.Derivation
	// By says how, if that is a rule.
	By verdict.Proof
	// Twin is the fix of our own analyzers that makes the same edit.
	Twin *candidate.Candidate
	// Note tells a person what was checked.
	Note string
	// Lacks says why the evidence that is needed is not there.
	Lacks string
	// Fault says why the edit is wrong.
	Fault string
	// Ran, if not nil, is what running the code made of its edits to checks.
	Ran *Ran
}

// Ran has the signals that stand after a trial, in the place of those that were
// measured, and what the trial found.
type Ran struct {
	Signals []verdict.Signal
	Notes   []string
}

// Analyzers holds our analyzers' fixes by their diffs. An edit that one of them
// makes has the derivation that the analyzer gives it, be that higher or lower
// than its source's claim: the analyzer has checked it at the site.
type Analyzers map[string]*candidate.Candidate

// Add adds a fix. Of two with the same edit, check would apply the better.
func (a Analyzers) Add(c *candidate.Candidate) {
	if known := a[c.Diff]; known == nil || known.Derivation.Kind.Confidence() < c.Derivation.Kind.Confidence() {
		a[c.Diff] = c
	}
}

// Prove implements [Prover].
func (a Analyzers) Prove(_ context.Context, _ *snapshot.Snapshot, m *measure.Measured) (Proof, error) {
	twin := a[m.Diff]
	if twin == nil {
		return Proof{}, nil
	}
	proof := Proof{Earns: twin.Derivation, By: twin.Proof, Twin: twin}
	if twin.Derivation.Kind == floor.Rule {
		proof.Note = "our analyzer " + twin.Rule + " derives the same edit, and its preconditions hold here"
	}
	return proof, nil
}

// Respelling proves that an edit leaves the canonical form as it was. The effect
// none is not enough: to put a constant of the workspace for its value changes
// nothing today, and ties the code to that constant from then on.
type Respelling struct{}

// Prove implements [Prover].
func (Respelling) Prove(_ context.Context, _ *snapshot.Snapshot, m *measure.Measured) (Proof, error) {
	if m.Effect != verdict.None || !decl.Exact(m.Decls) || m.Demoted {
		return Proof{}, nil
	}
	return Proof{Earns: floor.Derivation{Kind: floor.Rule}, By: verdict.SameCode, Note: "its effect is none: the compiler sees the same program"}, nil
}

// Types proves that an edit compiles. Its trial has checked the units that it
// edits. With a verifier, other builds and importers are checked too, and so is all
// that a round's merged result is checked for.
type Types struct{ *typecheck.Verifier }

// Prove implements [Prover].
func (p Types) Prove(_ context.Context, s *snapshot.Snapshot, m *measure.Measured) (Proof, error) {
	if m.Error != "" {
		return DoesNotCompile(m.Error), nil
	}
	if ws := s.Workspace(); p.Verifier != nil && ws != nil {
		changes := m.Changes(ws)
		warnings, err := p.Vet(ws, changes, m.Deep())
		if err != nil {
			return DoesNotCompile(err.Error()), nil
		}
		if harms := slices.Concat(warnings, embedded(ws, changes), HarmOnStart(ws, changes)); len(harms) > 0 {
			return Proof{Lacks: harms[0]}, nil
		}
	}
	if m.Own || m.Effect == "" { // it goes without saying, or is not known
		return Proof{}, nil
	}
	return Proof{Note: "it type-checks"}, nil
}

// DoesNotCompile returns the proof that a type error is.
func DoesNotCompile(message string) Proof { return Proof{Fault: "does not compile: " + message} }

// Tests proves that the repository's tests give an edit the evidence that it needs.
type Tests struct {
	*evidence.Collector
	Need evidence.Need
}

// Prove implements [Prover].
func (p Tests) Prove(ctx context.Context, s *snapshot.Snapshot, m *measure.Measured) (Proof, error) {
	v, err := p.Weigh(ctx, TestedFix(s, m), p.Need)
	if v.Enough {
		return Proof{Note: v.Why}, err
	}
	return Proof{Lacks: "no evidence: " + v.Why}, err
}

// TestedFix returns what the choice of m's tests depends on.
func TestedFix(s *snapshot.Snapshot, m *measure.Measured) evidence.Fix {
	return evidence.Fix{Files: m.Changes(s.Workspace()), Decls: m.Decls, Unknown: m.Blast.Unknown}
}

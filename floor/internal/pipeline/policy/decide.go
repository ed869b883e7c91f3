package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/prove/evidence"
)

// Decide sets d's Act, Why, Confidence and Policy from its ID, Rule,
// Derivation, Side and Blast. Where the config vouches for an outside tool's
// rule, it sets the derivation's kind too.
//
// Policy never judges a change itself. It chooses the floor that
// [floor.Decide] judges it by, and may then withhold what that allowed.
func (p *Policy) Decide(d *verdict.Decision) evidence.Need {
	rule := p.rules[d.Rule]
	var causes []string
	// A person can vouch for a deterministic tool, but not for a guess.
	if rule.derivation != "" && d.Derivation.Kind != floor.Inferred {
		d.Derivation = floor.Derivation{Kind: rule.derivation, ID: d.Derivation.ID}
		causes = append(causes, setting(d.Rule, "derivation", fmt.Sprintf("%q", rule.derivation)))
	}
	c := d.Change()
	d.Confidence = c.Derivation.Kind.Confidence()

	if e, ok := p.dismissed[d.ID]; ok && e.Rule == d.Rule && !rule.noLearning {
		d.Act, d.Why, d.Policy = floor.Skip, withEvidence("dismissed", e), cite(e)
		return evidence.NoEvidence
	}

	decision := floor.Decide(c, p.floorFor(d.Rule))
	if rule.blast != nil && decision.Act != floor.Decide(c, p.Floor).Act {
		causes = append(causes, setting(d.Rule, "blast", *rule.blast))
	}
	need := evidence.NoEvidence
	if d.Confidence < floor.Default().Confidence {
		need = evidence.PassingTests
	}
	why, cause := p.held(d.Rule)
	if decision.Act != floor.Apply && why == "" {
		relaxed, used := p.relax(d.Rule, c)
		if released := floor.Decide(c, relaxed); released.Act == floor.Apply {
			decision = released
			for _, e := range used {
				causes = append(causes, cite(e))
				if e.Kind == Promote {
					need = evidence.CoveringTest
				}
			}
		}
	}
	if why != "" && p.wouldApply(d.Rule, c) {
		decision = floor.Decision{Act: floor.Propose, Why: why}
		causes = append(causes, cause)
	}

	d.Act, d.Why, d.Policy = decision.Act, decision.Why, strings.Join(causes, "; ")
	if d.Act != floor.Apply {
		return evidence.NoEvidence
	}
	return need
}

// DecideSweep judges together the fixes of a rule that passed one by one.
// Only their spread counts.
func (p *Policy) DecideSweep(rule string, spread floor.Blast) floor.Decision {
	c := floor.Change{Derivation: floor.Derivation{Kind: floor.Rule, ID: rule}, Side: floor.Source, Blast: spread}
	decision := floor.Decide(c, p.floorFor(rule))
	// Under so low a floor the sweep may hold inferred fixes, which nothing
	// learned may release.
	if decision.Act == floor.Apply || p.Floor.Confidence <= floor.Inferred.Confidence() {
		return decision
	}
	relaxed, _ := p.relax(rule, c)
	return floor.Decide(c, relaxed)
}

// floorFor returns the floor that people set for a rule.
func (p *Policy) floorFor(rule string) floor.Floor {
	f := p.Floor
	if blast := p.rules[rule].blast; blast != nil {
		f.Blast = *blast
	}
	return f
}

func (p *Policy) entriesFor(rule string) []Entry {
	if p.rules[rule].noLearning {
		return nil
	}
	return p.learned[rule]
}

// held returns why all of a rule's fixes are proposed, and what says so.
func (p *Policy) held(rule string) (why, cause string) {
	if hold := p.rules[rule].hold; hold != nil {
		if *hold {
			return "held by the config", setting(rule, "hold", true)
		}
		return "", ""
	}
	for _, e := range p.entriesFor(rule) {
		if e.Kind == Hold {
			return withEvidence("held", e), cite(e)
		}
	}
	return "", ""
}

// wouldApply reports whether c would be applied if its rule were not held.
func (p *Policy) wouldApply(rule string, c floor.Change) bool {
	relaxed, _ := p.relax(rule, c)
	return floor.Decide(c, relaxed).Act == floor.Apply
}

// relax returns the floor for c as learned entries move it, and those entries.
// A limit that a person made stricter than the default is not moved.
func (p *Policy) relax(rule string, c floor.Change) (floor.Floor, []Entry) {
	f, standard, config := p.floorFor(rule), floor.Default(), p.rules[rule]
	if !releasable(c) {
		return f, nil
	}
	var used []Entry
	for _, e := range p.entriesFor(rule) {
		switch {
		case e.Kind == Promote && promotable(c.Derivation) && e.Precondition == c.Derivation.Failed &&
			config.derivation == "" && f.Confidence > floor.Pattern.Confidence() && f.Confidence <= standard.Confidence:
			f.Confidence = floor.Pattern.Confidence()
			used = append(used, e)
		case e.Kind == Widen && c.Blast.Score() > f.Blast && c.Blast.Score() <= min(e.Blast, MaxWiden) &&
			config.blast == nil && f.Blast >= standard.Blast:
			f.Blast = min(e.Blast, MaxWiden)
			used = append(used, e)
		}
	}
	return f, used
}

// promotable reports whether d failed a precondition that answers can speak to.
// Having alternatives is not one: ten choices say nothing of the next.
func promotable(d floor.Derivation) bool {
	return d.Kind == floor.Pattern && d.Failed != "" && !slices.Contains(strings.Split(d.Failed, "+"), "alternatives")
}

// releasable reports whether c is the sort of change that a learned entry may
// release at all, however low people have set the floor.
func releasable(c floor.Change) bool {
	return (c.Side == floor.Source || c.Side == floor.Neutral) &&
		c.Derivation.Kind.Confidence() > floor.Inferred.Confidence() &&
		!c.Blast.Published && !c.Blast.Regenerates && !c.Blast.Unknown
}

func setting(rule, key string, value any) string {
	if isOutside(rule) {
		rule = fmt.Sprintf("%q", rule)
	}
	return fmt.Sprintf("config.toml: rule.%s.%s = %v", rule, key, value)
}

func cite(e Entry) string { return "learned.toml: " + e.String() }

func withEvidence(what string, e Entry) string {
	if e.Evidence == "" {
		return what
	}
	return what + ": " + e.Evidence
}

package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/prove/evidence"
)

// A Ruling is the policy's word on a change.
type Ruling struct {
	floor.Decision
	// Derivation is the change's own, unless the config vouches for its rule.
	Derivation floor.Derivation
	Cause      string        // the settings and learned entries that changed the act
	Need       evidence.Need // what must be shown before it is applied
}

// Dismissal returns the ruling on a finding that was dismissed, if this one was.
func (p *Policy) Dismissal(id, rule string) (r Ruling, ok bool) {
	e, ok := p.dismissed[id]
	if !ok || !strings.EqualFold(e.Rule, rule) || p.rules[rule].noLearning {
		return r, false
	}
	r.Act, r.Why, r.Cause = floor.Skip, withEvidence("dismissed", e), cite(e)
	return r, true
}

// Dismissals returns the dismiss entries that are in force.
func (p *Policy) Dismissals() []Entry {
	entries := slices.SortedFunc(maps.Values(p.dismissed), Entry.Compare)
	return slices.DeleteFunc(entries, func(e Entry) bool { return p.rules[e.Rule].noLearning })
}

// DismissedIn returns the file in which a finding was when it was dismissed, or "".
func (p *Policy) DismissedIn(id string) string { return p.dismissed[id].File }

// Decide rules on the change that a rule's finding with the given ID would make.
//
// Policy never judges a change itself. It chooses the floor that
// [floor.Decide] judges it by, and may then withhold what that allowed.
func (p *Policy) Decide(id, rule string, c floor.Change) Ruling {
	config := p.rules[rule]
	var causes []string
	// A person can vouch for a deterministic tool, but not for a guess.
	if config.derivation != "" && c.Derivation.Kind != floor.Inferred {
		c.Derivation = floor.Derivation{Kind: config.derivation, ID: c.Derivation.ID}
		causes = append(causes, setting(rule, "derivation", fmt.Sprintf("%q", config.derivation)))
	}
	r, dismissed := p.Dismissal(id, rule)
	r.Derivation = c.Derivation
	if dismissed {
		return r
	}

	r.Decision = floor.Decide(c, p.floorFor(rule))
	if config.blast != nil && r.Act != floor.Decide(c, p.Floor).Act {
		causes = append(causes, setting(rule, "blast", *config.blast))
	}
	if c.Derivation.Kind.Confidence() < floor.Default().Confidence && !p.SideOnly {
		r.Need = evidence.PassingTests
	}
	why, cause := p.held(rule)
	relaxed, used := p.relax(rule, c)
	switch released := floor.Decide(c, relaxed); {
	case released.Act != floor.Apply:
	case why != "":
		r.Decision = floor.Decision{Act: floor.Propose, Why: why}
		causes = append(causes, cause)
	case r.Act != floor.Apply:
		r.Decision = released
		for _, e := range used {
			causes = append(causes, cite(e))
			if e.Kind == Promote {
				r.Need = evidence.CoveringTest
			}
		}
	}
	r.Cause = strings.Join(causes, "; ")
	if r.Act != floor.Apply {
		r.Need = evidence.NoEvidence
	}
	return r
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
	f.Blast = or(p.rules[rule].blast, f.Blast)
	return f
}

func (p *Policy) entriesFor(rule string) []Entry {
	if p.rules[rule].noLearning {
		return nil
	}
	return p.learned[strings.ToLower(rule)]
}

// Disables reports whether a rule is switched off by its name. A later choice may switch it on again.
func (p *Policy) Disables(rule string) bool {
	return slices.ContainsFunc(p.Disable, func(name string) bool { return strings.EqualFold(name, rule) })
}

// Restrains reports whether the policy may withhold, by a rule's name, an edit that the floor allows.
func (p *Policy) Restrains(rule string) bool {
	why, _ := p.held(rule)
	return why != "" || p.Disables(rule) || p.rules[rule].blast != nil || p.dismisses[strings.ToLower(rule)]
}

// held returns why all of a rule's fixes are proposed, and what says so.
func (p *Policy) held(rule string) (why, cause string) {
	hold := p.rules[rule].hold
	if hold != nil && *hold {
		return "held by the config", setting(rule, "hold", true)
	}
	for _, e := range p.entriesFor(rule) {
		if e.Kind == Hold && hold == nil {
			return withEvidence("held", e), cite(e)
		}
	}
	return "", ""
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
		case e.Rule != rule: // in another case, no rejection in the record would take it back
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

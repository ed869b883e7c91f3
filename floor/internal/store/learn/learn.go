package learn

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

const (
	// Enough is how many separate acceptances earn a rule more trust.
	Enough = 10
	// A rule is held once a quarter of at least fewest answers are rejections.
	fewest = 4
)

// A Update is an entry that came or went, or that was refused, and why.
type Update struct {
	Entry policy.Entry `json:"entry"`
	Why   string       `json:"why"`
}

// A Result is the learned entries as they should now stand.
type Result struct {
	Entries []policy.Entry `json:"entries"`
	Added   []Update       `json:"added"`
	Removed []Update       `json:"removed"`
	Refused []Update       `json:"refused"`

	index map[policy.Entry]int // of Entries, by subject; nil until it is needed
}

// subject returns what e is about: see [policy.Entry.Compare].
func subject(e policy.Entry) policy.Entry {
	return policy.Entry{Kind: e.Kind, Rule: e.Rule, ID: e.ID, Precondition: e.Precondition}
}

// find returns the place in r.Entries of a version of e.
func (r *Result) find(e policy.Entry) (int, bool) {
	if r.index == nil {
		r.index = make(map[policy.Entry]int)
		for i, f := range r.Entries {
			r.index[subject(f)] = i
		}
	}
	i, ok := r.index[subject(e)]
	return i, ok
}

// add adds e unless it says no more than an entry that stands. That one keeps
// its first evidence, so that the file does not change with every answer.
func (r *Result) add(e policy.Entry, now time.Time) {
	e.Date = now.UTC().Format(time.DateOnly)
	switch i, stands := r.find(e); {
	case !stands:
		r.index[subject(e)] = len(r.Entries)
		r.Entries = append(r.Entries, e)
	case r.Entries[i].Blast < e.Blast:
		r.Entries[i] = e
	default:
		return
	}
	r.Added = append(r.Added, Update{e, e.Evidence})
}

func (r *Result) normalize() { r.Entries, r.index = policy.Normalize(r.Entries), nil }

// keep returns a result with the entries that the record does not contradict.
// To be unsupported is not enough for an entry to go: a fresh clone has an
// empty record.
func (h *History) keep(entries []policy.Entry) *Result {
	r := &Result{Entries: []policy.Entry{}, Added: []Update{}, Removed: []Update{}, Refused: []Update{}}
	for _, e := range entries {
		if why := h.turned(e, entries); why != "" {
			r.Removed = append(r.Removed, Update{e, why})
		} else {
			r.Entries = append(r.Entries, e)
		}
	}
	return r
}

// Answer returns entries as they should stand straight after answers to the
// findings with the given IDs: each rejection is a dismissal, and what the
// answers contradict is gone. The rest is left for [History.Learn].
func (h *History) Answer(entries []policy.Entry, ids []string, now time.Time) *Result {
	wanted := make(map[string]bool)
	for _, id := range ids {
		wanted[id] = true
	}
	var timelines []*timeline
	rules := make(map[string]bool)
	for _, rule := range h.ruleNames() {
		for _, s := range filter(h.fixes(rule), func(s *timeline) bool { return wanted[s.ID] }) {
			timelines = append(timelines, s)
			rules[rule] = true
		}
	}
	affected := func(e policy.Entry) bool { return rules[e.Rule] && e.Kind != policy.Hold }
	r := h.keep(filter(entries, affected))
	r.Entries = append(r.Entries, slices.DeleteFunc(slices.Clone(entries), affected)...)
	for _, s := range answered(timelines, record.Rejected) {
		r.add(dismissal(s), now)
	}
	return r
}

// Learn returns entries as the whole record says they should stand.
func (h *History) Learn(entries []policy.Entry, now time.Time) *Result {
	r := h.keep(entries)
	for _, rule := range h.ruleNames() {
		timelines := h.fixes(rule)
		for _, s := range answered(timelines, record.Rejected) {
			// Otherwise it has come back, because someone deleted its entry.
			if s.last == record.Rejected || s.last == record.Skipped {
				r.add(dismissal(s), now)
			}
		}
		hold := policy.Entry{Kind: policy.Hold, Rule: rule, Evidence: reasonToHold(timelines)}
		if hold.Evidence != "" {
			r.add(hold, now)
		}
		if _, held := r.find(hold); held || slices.ContainsFunc(timelines, (*timeline).unwanted) {
			continue
		}
		for _, e := range h.candidates(rule) {
			if n := h.support(e); n >= Enough {
				e.Evidence = fmt.Sprintf("%d separate acceptances, no rejection", n)
				r.add(e, now)
			}
		}
	}
	r.normalize()
	return r
}

// fixes returns a rule's timelines. Nothing is learned from the gate, whose
// every finding needs a person.
func (h *History) fixes(rule string) []*timeline {
	return filter(h.rules[rule], func(s *timeline) bool { return s.Origin != record.Gate })
}

// dismissed returns the timeline of the fix that a dismiss entry names, or nil.
func (h *History) dismissed(e policy.Entry) *timeline {
	if s := h.findings[e.ID]; s != nil && s.Rule == e.Rule && s.Origin != record.Gate {
		return s
	}
	return nil
}

func dismissal(s *timeline) policy.Entry {
	return policy.Entry{Kind: policy.Dismiss, Rule: s.Rule, ID: s.ID, File: s.File, Evidence: display.Line(cmp.Or(s.answer.Reason, string(s.answer.Kind)))}
}

// reasonToHold returns why a rule with these timelines should be held, if it should.
func reasonToHold(timelines []*timeline) string {
	accepted, rejected := answered(timelines, record.Accepted), answered(timelines, record.Rejected)
	if undone := filter(timelines, (*timeline).singledOut); len(undone) > 0 {
		last := slices.MaxFunc(undone, func(a, b *timeline) int { return cmp.Compare(a.order, b.order) })
		if separate(filter(accepted, func(s *timeline) bool { return s.order > last.order })) < Enough {
			return display.Count(len(undone), "fix") + " undone"
		}
	}
	if all := len(accepted) + len(rejected); all >= fewest && 4*len(rejected) >= all {
		return fmt.Sprintf("%d of %d rejected", len(rejected), all)
	}
	return ""
}

// candidates returns the entries that would have released an accepted fix.
func (h *History) candidates(rule string) []policy.Entry {
	var entries []policy.Entry
	widen := policy.Entry{Kind: policy.Widen, Rule: rule}
	for _, s := range answered(h.fixes(rule), record.Accepted) {
		if s.Derivation.Kind == floor.Pattern && s.Derivation.Failed != "" {
			entries = append(entries, policy.Entry{Kind: policy.Promote, Rule: rule, Precondition: s.Derivation.Failed})
		}
		if h.releases([]policy.Entry{{Kind: policy.Widen, Rule: rule, Blast: policy.MaxWiden}}, s) {
			widen.Blast = max(widen.Blast, math.Ceil(h.blast(s).Score()*100-1e-6)/100)
		}
	}
	if widen.Blast > 0 {
		entries = append(entries, widen)
	}
	return policy.Normalize(entries)
}

// blast returns the blast that s was judged by: its own or its sweep's.
func (h *History) blast(s *timeline) floor.Blast {
	if sweep := h.sweeps[s.Sweep]; sweep.Score() > s.Blast.Score() {
		return sweep
	}
	return s.Blast
}

// releases replays s, and reports whether entries turn it from a proposal into
// a fix that is applied. The replay is under the default floor, since entries
// outlive any flag and the config is applied over them.
func (h *History) releases(entries []policy.Entry, s *timeline) bool {
	change := s.Change()
	change.Blast = h.blast(s)
	applied := func(p *policy.Policy) bool { return p.Decide(s.ID, s.Rule, change).Act == floor.Apply }
	return applied(policy.Default().WithLearned(entries)) && !applied(policy.Default())
}

// support counts the separate acceptances that e would have spared people.
func (h *History) support(e policy.Entry) int {
	return separate(filter(h.fixes(e.Rule), func(s *timeline) bool { return s.is(record.Accepted) && h.releases([]policy.Entry{e}, s) }))
}

// flipped returns an unwanted fix that e would release, alone or with others.
// Holds and dismissals are left out, so that none can hide a bad entry.
func (h *History) flipped(e policy.Entry, others []policy.Entry) *timeline {
	others = slices.DeleteFunc(slices.Clone(others), func(o policy.Entry) bool { return o.Rule != e.Rule || !loosens(o) || o.Compare(e) == 0 })
	for _, s := range filter(h.fixes(e.Rule), (*timeline).unwanted) {
		if h.releases(append(others, e), s) && !h.releases(others, s) {
			return s
		}
	}
	return nil
}

func loosens(e policy.Entry) bool { return e.Kind == policy.Promote || e.Kind == policy.Widen }

// turned returns how the record has turned against e, if it has.
func (h *History) turned(e policy.Entry, all []policy.Entry) string {
	if e.Kind == policy.Dismiss {
		if s := h.dismissed(e); s != nil && s.is(record.Accepted) && h.postdates(s, e) {
			return "the fix has since been accepted"
		}
		return ""
	}
	timelines := h.fixes(e.Rule)
	unwanted := filter(timelines, (*timeline).unwanted)
	switch {
	case e.Kind == policy.Hold:
		since := separate(filter(timelines, func(s *timeline) bool { return s.is(record.Accepted) && day(s) > e.Date }))
		if reasonToHold(timelines) == "" && (since >= Enough || h.own[e.String()] && (e.By == "" || len(unwanted) == 0)) {
			return "the rule's fixes have since been accepted"
		}
	case e.By == "" && len(unwanted) > 0:
		return fmt.Sprintf("%s was %s", unwanted[0].ID, unwanted[0].answer.Kind)
	default:
		if s := h.flipped(e, all); s != nil {
			return fmt.Sprintf("%s was %s", s.ID, s.answer.Kind)
		}
	}
	return ""
}

// postdates reports whether s was answered after e was learned, as far as can
// be told. A colleague's entry is dated only by its day.
func (h *History) postdates(s *timeline, e policy.Entry) bool {
	return h.own[e.String()] || day(s) >= e.Date
}

func day(s *timeline) string { return s.answer.Time.UTC().Format(time.DateOnly) }

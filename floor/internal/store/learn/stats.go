package learn

import (
	"maps"
	"slices"
	"time"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/prove/evidence"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

// Stats count findings by what last became of them, so each is counted once.
type Stats struct {
	Rule     string `json:"rule,omitempty"`
	Applied  int    `json:"applied"` // unattended, and not undone
	Accepted int    `json:"accepted"`
	Rejected int    `json:"rejected"`
	Undone   int    `json:"undone"`
	Waiting  int    `json:"waiting"`
	// Waited is the floor's cost: the accepted fixes that it had held back.
	Waited int `json:"accepted_after_waiting"`
	// MedianWait is from proposal to answer, and OldestWait is the age of the
	// oldest proposal that has none. Each is nil where there is no such one.
	MedianWait *int64 `json:"median_wait_seconds,omitempty"`
	OldestWait *int64 `json:"oldest_wait_seconds,omitempty"`
}

// Stats returns the statistics of each rule, and of all together.
func (h *History) Stats(now time.Time) (rules []Stats, total Stats) {
	var all []*timeline
	rules = []Stats{}
	for _, rule := range h.ruleNames() {
		if s := count(h.rules[rule], now); s != (Stats{}) {
			s.Rule = rule
			rules = append(rules, s)
			all = append(all, h.rules[rule]...)
		}
	}
	return rules, count(all, now)
}

func count(timelines []*timeline, now time.Time) Stats {
	var (
		stats       Stats
		waits, ages []time.Duration
	)
	for _, s := range timelines {
		switch {
		case s.is(record.Undone):
			stats.Undone++
		case s.is(record.Rejected):
			stats.Rejected++
		case s.is(record.Accepted):
			stats.Accepted++
			if s.waited {
				stats.Waited++
			}
		case s.last == record.Applied:
			stats.Applied++
		case s.last == record.Proposed:
			stats.Waiting++
			ages = append(ages, max(0, now.Sub(s.since)))
		}
		if s.wait >= 0 {
			waits = append(waits, s.wait)
		}
	}
	slices.Sort(waits)
	if len(waits) > 0 {
		stats.MedianWait = new(int64((waits[(len(waits)-1)/2] + waits[len(waits)/2]).Seconds() / 2))
	}
	if len(ages) > 0 {
		stats.OldestWait = new(int64(slices.Max(ages).Seconds()))
	}
	return stats
}

// A Replay says what one floor would have done with the recorded fixes.
type Replay struct {
	Floor    floor.Floor `json:"floor"`
	Applied  int         `json:"applied"`
	Proposed int         `json:"proposed"`
	// Unwanted counts those applied that a person rejected or undid, and
	// Needless those proposed that a person accepted.
	Unwanted int `json:"applied_but_unwanted"`
	Needless int `json:"proposed_but_accepted"`
	// NeedTests counts those applied that would first have needed evidence
	// from tests, which the record cannot supply.
	NeedTests int `json:"applied_if_tests_pass"`
}

// Replay decides the recorded fixes again, sweeps included, under p's config
// with f as its floor. Learned entries are left out: they were drawn from these
// very answers, and would flatter any floor.
func (h *History) Replay(p *policy.Policy, f floor.Floor) Replay {
	p = p.WithLearned(nil)
	p.Floor = f
	r := Replay{Floor: f}
	for _, rule := range h.ruleNames() {
		runs, needs := make(map[string][]*timeline), make(map[*timeline]evidence.Need)
		var proposed []*timeline
		for _, s := range h.fixes(rule) {
			if s.answer == nil && s.last != record.Applied && s.last != record.Proposed {
				continue
			}
			ruling := p.Decide(s.ID, s.Rule, s.Change())
			needs[s] = ruling.Need
			if ruling.Act == floor.Apply {
				runs[s.run] = append(runs[s.run], s)
			} else {
				proposed = append(proposed, s)
			}
		}
		for sweep := range maps.Values(runs) {
			if len(sweep) > 1 && p.DecideSweep(rule, spread(sweep)).Act != floor.Apply {
				proposed = append(proposed, sweep...)
				continue
			}
			r.Applied += len(sweep)
			r.Unwanted += len(filter(sweep, (*timeline).unwanted))
			r.NeedTests += len(filter(sweep, func(s *timeline) bool { return needs[s] != evidence.NoEvidence }))
		}
		r.Proposed += len(proposed)
		r.Needless += len(answered(proposed, record.Accepted))
	}
	return r
}

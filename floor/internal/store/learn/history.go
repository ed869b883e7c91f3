// Package learn draws conclusions from the record: statistics for people, and
// policy entries for the floor. Every entry, whoever suggests it, is checked by
// deciding the recorded findings again with it. The package does no I/O.
package learn

import (
	"maps"
	"path"
	"slices"
	"time"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

// A timeline is all that the record says about one finding.
type timeline struct {
	record.Finding        // as it was last decided
	run            string // the batch in which that was
	last           record.Kind

	// answer is a person's last word on it, if there is one, and order is its
	// place in the record.
	answer *record.Event
	order  int
	// amongOthers says that it was undone along with other rules' fixes.
	amongOthers bool

	since  time.Time     // when it was proposed, while it waits
	waited bool          // it was a proposal when it was answered
	wait   time.Duration // and for how long, if the record saw it proposed; else -1
}

func (s *timeline) is(kind record.Kind) bool { return s.answer != nil && s.answer.Kind == kind }

// unwanted reports whether a person said no to the fix, before or after.
func (s *timeline) unwanted() bool { return s.is(record.Rejected) || s.is(record.Undone) }

// singledOut reports whether a person took back the fix, and no other rule's with
// it. To undo a whole run is to try the tool, and says nothing of any one rule.
func (s *timeline) singledOut() bool { return s.is(record.Undone) && !s.amongOthers }

// A History is the record, arranged by rule and finding.
type History struct {
	rules    map[string][]*timeline
	findings map[string]*timeline   // by ID
	sweeps   map[string]floor.Blast // the spread of each sweep that was held
	// own holds the names of the entries that were learned in this checkout.
	// Others came through version control, with evidence that we cannot see.
	own map[string]bool
}

// NewHistory arranges events, which are in the order of the record.
func NewHistory(events []record.Event) *History {
	h := &History{
		rules: make(map[string][]*timeline), findings: make(map[string]*timeline),
		sweeps: make(map[string]floor.Blast), own: make(map[string]bool),
	}
	sweeps := make(map[string][]*timeline)
	for i := range events {
		e := &events[i]
		if e.Kind == record.Learned || e.Kind == record.Unlearned {
			h.own[e.Message] = e.Kind == record.Learned
		}
		if e.ID == "" {
			continue
		}
		s := h.findings[e.ID]
		if s == nil {
			s = &timeline{Finding: e.Finding, run: e.Batch, wait: -1}
			h.findings[e.ID] = s
			h.rules[e.Rule] = append(h.rules[e.Rule], s)
		}
		s.tell(e, i)
		if e.Sweep != "" {
			sweeps[e.Sweep] = append(sweeps[e.Sweep], s)
		}
	}
	mixed := mixedUndos(events)
	for _, s := range h.findings {
		s.amongOthers = s.is(record.Undone) && mixed[s.answer.Batch]
	}
	for id, members := range sweeps {
		h.sweeps[id] = spread(members)
	}
	return h
}

// mixedUndos returns the batches that took back the fixes of several rules.
func mixedUndos(events []record.Event) map[string]bool {
	mixed, rules := make(map[string]bool), make(map[string]string)
	for i := range events {
		if e := &events[i]; e.Kind == record.Undone {
			other, seen := rules[e.Batch]
			mixed[e.Batch] = mixed[e.Batch] || seen && other != e.Rule
			rules[e.Batch] = e.Rule
		}
	}
	return mixed
}

func (s *timeline) tell(e *record.Event, order int) {
	switch e.Kind {
	case record.Proposed:
		s.Finding, s.run = e.Finding, e.Batch
		if s.since.IsZero() {
			s.since = e.Time
		}
	case record.Applied:
		s.Finding, s.run = e.Finding, e.Batch
	case record.Accepted, record.Rejected:
		s.answer, s.order, s.waited, s.wait = e, order, !s.since.IsZero() || e.Why != "", -1
		if !s.since.IsZero() {
			s.wait = max(0, e.Time.Sub(s.since))
		}
	case record.Undone:
		s.answer, s.order = e, order
	}
	s.last = e.Kind
	if e.Kind != record.Proposed {
		s.since = time.Time{}
	}
}

func (h *History) ruleNames() []string { return slices.Sorted(maps.Keys(h.rules)) }

func spread(timelines []*timeline) floor.Blast {
	files, folders := make(map[string]bool), make(map[string]bool)
	for _, s := range timelines {
		files[s.File], folders[path.Dir(s.File)] = true, true
	}
	return floor.Blast{Files: len(files), Packages: len(folders)}
}

func filter[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(x T) bool { return !keep(x) })
}

func answered(timelines []*timeline, kind record.Kind) []*timeline {
	return filter(timelines, func(s *timeline) bool { return s.is(kind) })
}

// separate counts the answers that timelines were given, so that one answer to
// many proposals counts once.
func separate(timelines []*timeline) int {
	batches := make(map[string]bool)
	for _, s := range timelines {
		batches[s.answer.Batch] = true
	}
	return len(batches)
}

// Package review asks a person about proposals, one at a time. It only gathers
// the answers: nothing is written, and no lock is held, while someone thinks.
package review

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
	"github.com/fixfloor/fixfloor/floor/internal/task/inbox"
)

// NeedsReason reports whether accepting p takes a reason that nobody has given.
func NeedsReason(p *record.Proposal) bool { return p.Decision.NeedsReason() && p.Reason == "" }

// A question is one proposal, or all those of a sweep.
type question []*record.Proposal

func (q question) rule() string { return q[0].Decision.Rule }

// questions keeps each rule's proposals together, and each sweep as one.
func questions(proposals []*record.Proposal) []question {
	var all []question
	sweeps := make(map[string]int)
	for _, p := range proposals {
		if i, ok := sweeps[p.Decision.Sweep]; ok {
			all[i] = append(all[i], p)
			continue
		}
		if p.Decision.Sweep != "" {
			sweeps[p.Decision.Sweep] = len(all)
		}
		all = append(all, question{p})
	}
	slices.SortStableFunc(all, func(a, b question) int { return strings.Compare(strings.ToLower(a.rule()), strings.ToLower(b.rule())) })
	return all
}

type session struct {
	prompter
	options report.Options
	refresh func([]*record.Proposal) error
	fresh   map[*record.Proposal]bool

	state
	// before holds the state before each answer, so that it can be taken back.
	before []state
}

type state struct {
	todo    []question
	total   int // questions, answered or not
	answers []inbox.Answer
}

// Ask goes through proposals and returns the answers given until the last of
// them, a "q" or the end of the input. If ctx ends first it returns none.
//
// Proposals are passed to refresh a few at a time, just before they are shown,
// so that the first of thousands comes at once. One that no longer waits after
// that is passed over.
func Ask(ctx context.Context, in io.Reader, out io.Writer, proposals []*record.Proposal, refresh func([]*record.Proposal) error, o report.Options) ([]inbox.Answer, error) {
	todo := questions(proposals)
	s := &session{
		prompter: prompter{ctx: ctx, in: bufio.NewReader(in), out: out, color: o.Color},
		options:  o, refresh: refresh, fresh: make(map[*record.Proposal]bool), state: state{todo: todo, total: len(todo)},
	}
	for len(s.todo) > 0 && s.err == nil {
		if s.err = s.prepare(); s.err == nil {
			s.ask()
		}
	}
	if err := s.failure(); err != nil {
		return nil, err
	}
	return s.answers, nil
}

// lookAhead is how many questions are refreshed together.
const lookAhead = 8

// prepare refreshes the next question if need be, and some after it. A sweep
// shows neither reach nor tests, so it goes as it is.
func (s *session) prepare() error {
	if q := s.todo[0]; len(q) > 1 || s.fresh[q[0]] {
		return nil
	}
	var next []*record.Proposal
	for _, q := range s.todo[:min(lookAhead, len(s.todo))] {
		if len(q) == 1 && !s.fresh[q[0]] {
			next, s.fresh[q[0]] = append(next, q[0]), true
		}
	}
	return s.refresh(next)
}

// ask shows the next question, and prompts until something moves it on.
func (s *session) ask() {
	q := s.todo[0]
	if d := &q[0].Decision; len(q) == 1 && d.Status != verdict.Awaiting {
		fmt.Fprintf(s.out, "\npassed over %s\n", display.Line(d.ID+" at "+display.Place(d.File, d.Line)+": "+d.Why))
		s.todo = s.todo[1:]
		return
	}
	s.err = s.show(q, false)
	keys := s.keys(q)
	var names []string
	for _, k := range keys {
		names = append(names, k.name)
	}
	for s.err == nil {
		typed := strings.ToLower(s.prompt(fmt.Sprintf("(%d/%d) %s [%s]? ", s.total-len(s.todo)+1, s.total, verb(q), strings.Join(names, ","))))
		if slices.Contains([]string{"yes", "no", "skip", "quit"}, typed) {
			typed = typed[:1]
		}
		switch i := slices.Index(names, typed); {
		case typed == "":
		case typed == "v":
			s.err = s.show(q, true)
		case typed == "?" || i < 0:
			for _, k := range keys {
				fmt.Fprintf(s.out, "%s - %s\n", k.name, k.meaning)
			}
		default:
			keys[i].do()
			return
		}
	}
}

// accept accepts the next n questions. Unless choice is given, those that offer
// one are still asked.
func (s *session) accept(n int, choice string) {
	var (
		answers []inbox.Answer
		again   []question
		reason  string
	)
	for _, q := range s.todo[:n] {
		if choice == "" && len(q[0].Decision.Alternatives) > 0 {
			again = append(again, q)
			continue
		}
		for _, p := range q {
			a := inbox.Answer{Proposal: p, Accept: true, Choice: p.Decision.ID, Reason: p.Reason}
			if NeedsReason(p) {
				if reason == "" {
					reason = s.prompt("An edit to a check needs a reason (empty to go back): ")
				}
				if reason == "" {
					return
				}
				a.Reason = reason
			}
			answers = append(answers, a)
		}
	}
	if choice != "" {
		answers[0].Choice = choice
	}
	s.advance(n, again, answers)
}

func (s *session) reject(n int) {
	keeper := "learned.toml"
	if s.todo[0][0].Origin == record.Gate { // nothing is learned of an edit to a check
		keeper = "the record"
	}
	reason := s.prompt("Why not? (kept in " + keeper + "; may be empty) ")
	if s.err != nil {
		return
	}
	var answers []inbox.Answer
	for _, p := range slices.Concat(s.todo[:n]...) {
		answers = append(answers, inbox.Answer{Proposal: p, Reason: reason})
	}
	s.advance(n, nil, answers)
}

// advance replaces the next n questions with again, and keeps answers as one batch.
func (s *session) advance(n int, again []question, answers []inbox.Answer) {
	s.before = append(s.before, s.state)
	s.todo = slices.Concat(again, s.todo[n:])
	batch := record.NewBatch()
	for _, a := range answers {
		a.Batch = batch
		s.answers = append(s.answers, a)
	}
}

func (s *session) split() {
	var singles []question
	for _, p := range s.todo[0] {
		singles = append(singles, question{p})
	}
	s.advance(1, singles, nil)
	s.total += len(singles) - 1
}

func (s *session) back() {
	last := len(s.before) - 1
	s.state, s.before = s.before[last], s.before[:last]
}

// sample is how many of a sweep's fixes are shown unasked.
const sample = 2

func (s *session) show(q question, everything bool) error {
	fmt.Fprintf(s.out, "\n%s\n", strings.Repeat("─", 72))
	o := s.options
	o.Explain = o.Explain || everything
	if len(q) == 1 {
		err := Show(s.out, q[0], o)
		fmt.Fprintln(s.out)
		return err
	}
	var sweep []*verdict.Decision
	for _, p := range q {
		sweep = append(sweep, &p.Decision)
	}
	shown := min(sample, len(q))
	if everything {
		shown = len(q)
	}
	err := report.Sweep(s.out, sweep, shown, o)
	if shown < len(q) {
		fmt.Fprintf(s.out, "and %d more: v shows them, x asks about each\n", len(q)-shown)
	}
	fmt.Fprintln(s.out)
	return err
}

func verb(q question) string {
	switch {
	case len(q) > 1:
		return fmt.Sprintf("Accept these %d fixes", len(q))
	case q[0].Origin == record.Gate:
		return "Approve this edit to a check"
	case len(q[0].Decision.Alternatives) > 0:
		return "Accept which fix"
	}
	return "Accept this fix"
}

// A key is an answer that can be typed.
type key struct {
	name, meaning string
	do            func() // nil for those that leave the question on the screen
}

// keys returns the answers that make sense for q, the next question.
func (s *session) keys(q question) (keys []key) {
	add := func(name, meaning string, do func()) { keys = append(keys, key{name, meaning, do}) }
	d := &q[0].Decision
	choosing := len(q) == 1 && len(d.Alternatives) > 0
	if choosing {
		for i, choice := range append([]verdict.Alternative{{ID: d.ID}}, d.Alternatives...) {
			add(strconv.Itoa(i+1), fmt.Sprintf("accept choice %d", i+1), func() { s.accept(1, choice.ID) })
		}
	} else {
		add("y", "accept", func() { s.accept(1, d.ID) })
	}
	rejection := "reject, with a reason; it will not be proposed again"
	if q[0].Origin == record.Gate {
		rejection = "reject, with a reason; the gate stops the edit until it is put back"
	}
	add("n", rejection, func() { s.reject(1) })
	add("s", "skip; it stays a proposal", func() { s.advance(1, nil, nil) })
	rest := 1 // the questions about q's rule
	for rest < len(s.todo) && s.todo[rest].rule() == q.rule() {
		rest++
	}
	if rest > 1 {
		others := fmt.Sprintf(" this and the rest of %s (%d in all)", display.Line(q.rule()), len(slices.Concat(s.todo[:rest]...)))
		if !choosing {
			add("a", "accept"+others, func() { s.accept(rest, "") })
		}
		add("r", "reject"+others, func() { s.reject(rest) })
		add("d", "skip"+others, func() { s.advance(rest, nil, nil) })
	}
	if len(q) > 1 {
		add("x", "split the sweep, and ask about each fix", s.split)
	}
	if len(s.before) > 0 {
		add("k", "go back, and take back the last answer", s.back)
	}
	add("v", "view it in full", nil)
	add("q", "stop, and carry out the answers so far (Ctrl-C drops them)", func() { s.err = errQuit })
	add("?", "this help", nil)
	return keys
}

// Show writes all that is known of p.
func Show(w io.Writer, p *record.Proposal, o report.Options) error {
	d := p.Decision
	d.Evidence = slices.Clone(d.Evidence)
	if p.Source != "" {
		d.Evidence = append(d.Evidence, "reported by "+p.Source)
	}
	d.StateReason(p.Reason)
	return report.Detail(w, &d, o)
}

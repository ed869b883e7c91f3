// Package review asks a person about proposals, one at a time. It only gathers
// the answers: nothing is written, and no lock is held, while someone thinks.
package review

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
	"github.com/fixfloor/fixfloor/floor/internal/task/inbox"
)

// NeedsReason reports whether accepting p takes a reason that nobody has given.
func NeedsReason(p *record.Proposal) bool { return p.Decision.Side == floor.Signal && p.Reason == "" }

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
	reason := s.prompt("Why not? (kept in learned.toml; may be empty) ")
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

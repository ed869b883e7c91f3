// Package review asks a person about proposals, one at a time. It only gathers
// the answers: nothing is written, and no lock is held, while someone thinks.
package review

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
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
	ctx     context.Context
	in      *bufio.Reader
	out     io.Writer
	options report.Options
	refresh func([]*record.Proposal) error
	fresh   map[*record.Proposal]bool

	todo    []question
	total   int // questions, answered or not
	answers []inbox.Answer
	// before holds the state before each answer, so that it can be taken back.
	before []state
}

type state struct {
	todo           []question
	total, answers int
}

var errQuit = errors.New("quit")

// Ask goes through proposals and returns the answers given until the last of
// them, a "q" or the end of the input. If ctx ends first it returns none.
//
// Proposals are passed to refresh a few at a time, just before they are shown,
// so that the first of thousands comes at once. One that no longer waits after
// that is passed over.
func Ask(ctx context.Context, in io.Reader, out io.Writer, proposals []*record.Proposal, refresh func([]*record.Proposal) error, o report.Options) ([]inbox.Answer, error) {
	s := &session{
		ctx: ctx, in: bufio.NewReader(in), out: out, options: o,
		refresh: refresh, fresh: make(map[*record.Proposal]bool), todo: questions(proposals),
	}
	s.total = len(s.todo)
	for len(s.todo) > 0 {
		if err := s.ask(); errors.Is(err, errQuit) {
			break
		} else if err != nil {
			return nil, err
		}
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
func (s *session) ask() error {
	if err := s.prepare(); err != nil {
		return err
	}
	q := s.todo[0]
	if d := &q[0].Decision; len(q) == 1 && d.Status != verdict.Awaiting {
		fmt.Fprintf(s.out, "\npassed over %s\n", display.Line(d.ID+" at "+display.Place(d.File, d.Line)+": "+d.Why))
		s.todo = s.todo[1:]
		return nil
	}
	if err := s.show(q, false); err != nil {
		return err
	}
	rest := slices.IndexFunc(s.todo, func(other question) bool { return other.rule() != q.rule() })
	if rest < 0 {
		rest = len(s.todo)
	}
	for {
		keys := s.keys(q, rest)
		key, err := s.prompt(fmt.Sprintf("(%d/%d) %s [%s]? ", s.total-len(s.todo)+1, s.total, verb(q), keys))
		if err != nil {
			return err
		}
		switch key = strings.ToLower(key); key {
		case "yes", "no", "skip", "quit":
			key = key[:1]
		case "":
			continue
		}
		if !keys.has(key) {
			key = "?"
		}
		switch key {
		case "y":
			return s.accept(1, q[0].Decision.ID)
		case "a":
			return s.accept(rest, "")
		case "n":
			return s.reject(1)
		case "r":
			return s.reject(rest)
		case "s":
			s.advance(1, nil, nil)
			return nil
		case "d":
			s.advance(rest, nil, nil)
			return nil
		case "x":
			s.split()
			return nil
		case "k":
			s.back()
			return nil
		case "q":
			return errQuit
		case "v":
			if err := s.show(q, true); err != nil {
				return err
			}
		case "?":
			fmt.Fprint(s.out, keys.help())
		default:
			n, _ := strconv.Atoi(key) // keys has only the valid choices
			return s.accept(1, choices(q[0])[n-1])
		}
	}
}

func choices(p *record.Proposal) []string {
	ids := []string{p.Decision.ID}
	for _, a := range p.Decision.Alternatives {
		ids = append(ids, a.ID)
	}
	return ids
}

// prompt returns the next line of input.
func (s *session) prompt(text string) (string, error) {
	if s.options.Color {
		text = "\x1b[1;34m" + text + "\x1b[0m"
	}
	fmt.Fprint(s.out, text)
	type result struct {
		line string
		err  error
	}
	read := make(chan result, 1)
	go func() { // a read from a terminal cannot be cancelled
		line, err := s.in.ReadString('\n')
		read <- result{line, err}
	}()
	select {
	case <-s.ctx.Done():
		fmt.Fprintln(s.out)
		return "", s.ctx.Err()
	case r := <-read:
		if errors.Is(r.err, io.EOF) {
			fmt.Fprintln(s.out)
			return "", errQuit
		}
		return strings.TrimSpace(r.line), r.err
	}
}

// accept accepts the next n questions. Unless choice is given, those that offer
// one are still asked.
func (s *session) accept(n int, choice string) error {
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
			answers = append(answers, inbox.Answer{Proposal: p, Accept: true, Choice: p.Decision.ID, Reason: p.Reason})
		}
	}
	if choice != "" {
		answers[0].Choice = choice
	}
	for i := range answers {
		if !NeedsReason(answers[i].Proposal) {
			continue
		}
		if reason == "" {
			var err error
			if reason, err = s.prompt("An edit to a check needs a reason (empty to go back): "); err != nil || reason == "" {
				return err
			}
		}
		answers[i].Reason = reason
	}
	s.advance(n, again, answers)
	return nil
}

func (s *session) reject(n int) error {
	reason, err := s.prompt("Why not? (kept in learned.toml; may be empty) ")
	if err != nil {
		return err
	}
	var answers []inbox.Answer
	for _, p := range slices.Concat(s.todo[:n]...) {
		answers = append(answers, inbox.Answer{Proposal: p, Reason: reason})
	}
	s.advance(n, nil, answers)
	return nil
}

// advance replaces the next n questions with again, and keeps answers as one batch.
func (s *session) advance(n int, again []question, answers []inbox.Answer) {
	s.before = append(s.before, state{s.todo, s.total, len(s.answers)})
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
	last := s.before[len(s.before)-1]
	s.before, s.todo, s.total, s.answers = s.before[:len(s.before)-1], last.todo, last.total, s.answers[:last.answers]
}

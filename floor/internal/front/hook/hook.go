package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
	"github.com/fixfloor/fixfloor/floor/internal/task/gate"
)

// An Event is what an agent tells its hook.
type Event struct {
	Name    string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Dir     string `json:"cwd"`
	Source  string `json:"source"` // why a session starts
	// The agent's last words, under the name that each gives them.
	LastMessage string `json:"last_assistant_message"`
	Response    string `json:"prompt_response"`
	// Background has the work that goes on after the turn has ended.
	Background []json.RawMessage `json:"background_tasks"`
}

// ReadEvent reads the one event that an agent sends.
func ReadEvent(r io.Reader) (Event, error) {
	var e Event
	if err := json.NewDecoder(disk.Decoded(r)).Decode(&e); errors.Is(err, io.EOF) {
		return e, errors.New("no event on standard input; an agent runs this command, and `fixfloor hook install` tells it to")
	} else if err != nil {
		return e, fmt.Errorf("the event on standard input is not a JSON object: %w", err)
	}
	return e, nil
}

// A Reply is what the hook has to say. It is empty if all is well.
type Reply struct {
	ToAgent  string // sends the agent back to work
	ToPerson string
	Waiting  []Waiting // what ToPerson asks them to judge
	PutBack  []string  // the IDs of earlier edits to checks that are no longer there

	approvals []string // those that ToPerson tells of
}

// Waiting is a diff that waits for a person.
type Waiting struct {
	Root     string // of the work tree that is to keep it
	Decision verdict.Decision
	Changes  []edit.Change
	Reason   string   // the agent's
	putBack  []string // see [turn.putBack]
}

// A Hook answers one agent's events.
type Hook struct {
	Agent Agent
	Gate  *gate.Gate // has the settings for that of any work tree
	// Homes are the roots of the work trees in which the session works. The person
	// is in the first, and the agent in the last.
	Homes []string
	// Retries is how often in one turn the agent is sent back.
	Retries int
}

// Handle answers an event. One without a name is taken for the end of a turn. An
// error in one work tree comes with the reply for the others.
func (h Hook) Handle(ctx context.Context, e Event) (reply Reply, err error) {
	starts := e.Name == sessionStart || e.Name == h.Agent.prompt
	if !starts && e.Name != "" && e.Name != h.Agent.stop {
		return reply, nil
	}
	turns, err := h.turns(ctx, h.Homes, h.Agent.Name+" "+e.Session)
	// A work tree that is new to us began when the others did.
	var first start
	if i := slices.IndexFunc(turns, func(t *turn) bool { return !t.Began.IsZero() }); i >= 0 {
		first.Began, first.Known = turns[i].Began, turns[i].Known
	}
	for _, t := range turns {
		isNew := t.Base == "" && t.Began.IsZero()
		if isNew {
			t.start = first
		}
		var cleared *turn
		if e.Name == sessionStart && e.Source == "clear" {
			cleared = t.unfinished()
		}
		switch {
		case starts && t.Open && !isNew:
			// A turn that was interrupted, that we sent back or that left work
			// running is still to be judged: its edits must not slip into the next
			// one's base.
			err = errors.Join(err, t.write())
		case cleared != nil:
			err = errors.Join(err, t.takeOver(cleared))
		case starts:
			err = errors.Join(err, t.begin(ctx, e.Name != sessionStart, &reply))
		case t.yield():
			err = errors.Join(err, t.restart(ctx, "", false))
		default:
			err = errors.Join(err, h.end(ctx, t, e, &reply))
		}
	}
	if reply.ToAgent != "" {
		reply.ToAgent += advice
	}
	return reply, err
}

// begin starts a turn, and adds to reply the edits that the person has put back since the last.
func (t *turn) begin(ctx context.Context, open bool, reply *Reply) error {
	last := *t
	if err := t.restart(ctx, "", open); err != nil {
		return err
	}
	if last.Base == "" || last.Base == t.Base || last.Head == "" || last.Branch != t.Branch || t.Unsettled {
		return nil
	}
	for name, tip := range t.Tips {
		if name != t.Branch && last.Tips[name] != tip { // the edit may be on that branch now, or in the stash
			return nil
		}
	}
	ids, err := last.putBack(ctx, piece{Span: gate.Span{From: last.Base, To: t.Base}, commit: last.Head})
	reply.PutBack = append(reply.PutBack, ids...)
	return err
}

// end judges the turn in one work tree, and adds to reply.
func (h Hook) end(ctx context.Context, t *turn, e Event, reply *Reply) error {
	said := abridge(cmp.Or(e.LastMessage, e.Response))
	if t.Retries > 0 && !strings.Contains(t.Reason, said) { // it has been asked for its reason
		t.Reason = strings.TrimSpace(t.Reason + " " + said)
	}
	snapshot, diffs, err := t.judge(ctx)
	if err != nil {
		return err
	}
	var m message
	root, keeper := t.gate.Repo.Root, h.keeper(ctx, t)
	if root != h.Homes[0] {
		m.place = root
	}
	if keeper != h.Homes[0] {
		m.Dir = keeper
	}
	waiting := slices.DeleteFunc(slices.Clone(diffs), func(w Waiting) bool { return w.Decision.Status != verdict.Awaiting })
	fresh := t.unasked(waiting)
	explained := len(fresh) == 0 && t.Reason != ""
	if len(waiting) > 0 && !explained && t.Retries < h.Retries {
		for _, w := range waiting {
			m.sendBack(&w.Decision)
		}
		reply.ToAgent += m.String()
		t.Retries, t.Open, t.Asked = t.Retries+1, true, append(t.Asked, fresh...)
		return t.write()
	}

	for _, w := range diffs {
		reply.PutBack = append(reply.PutBack, w.putBack...)
		if w.Decision.Status == verdict.Awaiting {
			m.waits(&w.Decision)
		} else {
			m.passes(&w.Decision)
		}
	}
	m.stashed(t.stashedChecks(ctx))
	log, err := record.Read(root)
	if err == nil && len(log.Events) < t.Events {
		m.lostRecord()
	}
	for _, approval := range t.approvals(log) {
		if !slices.Contains(reply.approvals, approval.Batch+approval.ID) { // the main work tree has a copy of each
			reply.approvals = append(reply.approvals, approval.Batch+approval.ID)
			m.approved(approval)
		}
	}
	reply.ToPerson += m.String()
	for _, w := range waiting {
		w.Root = keeper
		reply.Waiting = append(reply.Waiting, w)
	}
	return errors.Join(err, t.restart(ctx, snapshot, len(e.Background) > 0))
}

// judge stores the work tree, and decides on each piece of the turn's work. It looks
// only at what it stored, so that work which goes on meanwhile is left for the next time.
func (t *turn) judge(ctx context.Context) (snapshot string, all []Waiting, err error) {
	g, head := t.gate, t.Head
	if head == "" {
		if head, err = g.Repo.Head(ctx); err != nil {
			return "", nil, err
		}
	}
	if snapshot, err = g.Snapshot(ctx, head); err != nil {
		return "", nil, err
	}
	pieces, errWork := t.work(ctx, snapshot)
	conflicted, errIndex := g.Repo.Conflicted(ctx)
	unapproved, errRecord := t.unapproved()
	if err := cmp.Or(errWork, errIndex, errRecord); err != nil {
		return "", nil, err
	}
	for _, p := range pieces {
		if p.From == p.To && p.merged == nil {
			continue
		}
		diff, err := g.Between(ctx, p.commit, p.Span)
		if err != nil {
			return "", nil, err
		}
		diff.Merged, diff.Brought, diff.Own, diff.Unapproved = p.merged, p.brought, p.own, unapproved
		if p.To == snapshot {
			diff.Spared = slices.Concat(conflicted, t.uncovered(ctx, diff.Changes))
		}
		d, err := g.Decide(ctx, diff, gate.Options{Reason: t.Reason, Recorded: true, SideOnly: true})
		if err != nil {
			return "", nil, err
		}
		putBack, err := t.putBack(ctx, p)
		if err != nil {
			return "", nil, err
		}
		all = append(all, Waiting{Decision: d, Changes: diff.Changes, Reason: t.Reason, putBack: putBack})
	}
	return snapshot, all, nil
}

// unasked returns the edits that the agent has not been sent back for.
func (t *turn) unasked(waiting []Waiting) (ids []string) {
	for _, w := range waiting {
		for _, s := range w.Decision.Signals {
			if !s.Approved && !slices.Contains(t.Asked, s.ID) {
				ids = append(ids, s.ID)
			}
		}
	}
	return ids
}

func abridge(text string) string {
	const most = 4000
	text = strings.Join(strings.Fields(text), " ")
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "..."
	}
	return text
}

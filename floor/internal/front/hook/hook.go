package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/task/gate"
)

// An Event is what an agent tells its hook.
type Event struct {
	Name    string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Dir     string `json:"cwd"`
	// The agent's last words, under the name that each gives them.
	LastMessage string `json:"last_assistant_message"`
	Response    string `json:"prompt_response"`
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

// A Reply is what the hook has to say. Both texts are empty if all is well.
type Reply struct {
	// ToAgent sends the agent back to work.
	ToAgent string
	// ToPerson lets the turn end, with Decision still waiting.
	ToPerson string
	Decision verdict.Decision
	Reason   string // the agent's
}

// A Hook answers one agent's events in one repository.
type Hook struct {
	Agent Agent
	Gate  *gate.Gate
	// Retries is how often in one turn the agent is sent back.
	Retries  int
	Approved func(id string) bool // may be nil
}

// Handle answers an event. One without a name is taken for the end of a turn.
func (h Hook) Handle(ctx context.Context, e Event) (Reply, error) {
	starts := e.Name == sessionStart || e.Name == h.Agent.prompt
	if !starts && e.Name != "" && e.Name != h.Agent.stop {
		return Reply{}, nil
	}
	t, err := readTurn(ctx, h.Gate.Repo, h.Agent.Name+" "+e.Session)
	if err != nil {
		return Reply{}, err
	}
	if starts {
		// A turn that was interrupted, or that we sent back, is still to be
		// judged: its edits must not slip into the next one's base.
		if t.Open && t.Base != "" {
			return Reply{}, nil
		}
		return Reply{}, t.restart(ctx, e.Name != sessionStart)
	}

	if t.Base == "" { // the hook was installed during the turn
		if t.Base, err = h.Gate.Repo.Head(ctx); err != nil {
			return Reply{}, err
		}
	}
	diff, err := h.Gate.WorkTree(ctx, t.Base)
	if err != nil {
		return Reply{}, err
	}
	opts := gate.Options{Approved: h.Approved, SideOnly: true}
	if t.Retries > 0 { // it has been asked for its reason
		opts.Reason = abridge(cmp.Or(e.LastMessage, e.Response))
	}
	reply := Reply{Reason: opts.Reason}
	if reply.Decision, err = h.Gate.Decide(ctx, diff, opts); err != nil {
		return Reply{}, err
	}
	if reply.Decision.Status != verdict.Awaiting {
		return reply, t.restart(ctx, false)
	}
	if t.Retries < h.Retries {
		t.Retries, t.Open = t.Retries+1, true
		reply.ToAgent = toAgent(&reply.Decision)
		return reply, t.write()
	}
	reply.Decision.Diff = edit.Unified(diff.Changes)
	reply.ToPerson = toPerson(&reply.Decision)
	return reply, t.restart(ctx, false)
}

func abridge(text string) string {
	const most = 600
	text = strings.Join(strings.Fields(text), " ")
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "..."
	}
	return text
}

// fewSignals bounds a message, which takes up the agent's context.
const fewSignals = 10

func toAgent(d *verdict.Decision) string {
	var b strings.Builder
	fmt.Fprintf(&b, "fixfloor: your work in this turn has %s.\n\n", d.Message)
	report.Signals(&b, d.Signals[:min(len(d.Signals), fewSignals)], false)
	if more := len(d.Signals) - fewSignals; more > 0 {
		fmt.Fprintf(&b, "    and %d more\n", more)
	}
	b.WriteString(`
If you changed a check so that it would pass, put it back and fix the code that it checks.
If the check was wrong, or the user asked for this change, keep it, and tell the user in your
answer what you changed and why. Only the user may approve it.
`)
	return b.String()
}

func toPerson(d *verdict.Decision) string {
	var b strings.Builder
	fmt.Fprintf(&b, "fixfloor: the agent's work has %s, for you to judge.\n", d.Message)
	for _, s := range d.Signals[:min(len(d.Signals), fewSignals)] {
		fmt.Fprintf(&b, "  %s:%d  %s  %s\n", display.Line(s.File), s.Line, s.Kind, display.Line(s.Why))
	}
	fmt.Fprintf(&b, "See them with `fixfloor show %s`; approve with `fixfloor accept %s`.", d.ID, d.ID)
	return b.String()
}

package learn

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

const instructions = `You are reading a team's answers to automatic fixes of Go code.
Suggest policy entries that would spare them questions or mistakes. Reply with one JSON object and nothing else:
{"entries": [
  {"kind": "dismiss", "rule": "RULE", "id": "ID"},
  {"kind": "hold", "rule": "RULE"},
  {"kind": "promote", "rule": "RULE", "precondition": "THE derivation.failed OF ITS FINDINGS"},
  {"kind": "widen", "rule": "RULE", "blast": 0.6}]}
dismiss skips a finding that was rejected or undone. hold proposes all fixes of a rule, and needs a rejection or an undo.
promote applies a rule's pattern fixes that failed that precondition. widen raises a rule's blast ceiling, to 0.65 at most.
promote and widen each need ten separate acceptances (distinct batches) that they would have spared, and must release no
fix that was rejected or undone. Every entry is checked against the record. Anything else is refused.`

// Prompt returns what an agent is shown: one JSON document with the task, the
// entries that stand and each finding that a person has answered.
func (h *History) Prompt(entries []policy.Entry) (string, error) {
	type answer struct {
		record.Finding
		Score  float64     `json:"blast_score"`
		Answer record.Kind `json:"answer"`
		Reason string      `json:"reason,omitempty"`
		Batch  string      `json:"batch"`
		Time   time.Time   `json:"time"`
	}
	answers := []answer{}
	for _, rule := range h.ruleNames() {
		for _, s := range filter(h.fixes(rule), func(s *timeline) bool { return s.answer != nil }) {
			answers = append(answers, answer{s.Finding, h.blast(s).Score(), s.answer.Kind, s.answer.Reason, s.answer.Batch, s.answer.Time})
		}
	}
	var out bytes.Buffer
	err := display.JSON(&out, struct {
		Version      int            `json:"version"`
		Instructions string         `json:"instructions"`
		Learned      []policy.Entry `json:"learned"`
		Record       []answer       `json:"record"`
	}{1, instructions, entries, answers})
	return out.String(), err
}

// Consider adds to r those entries of an agent's reply that the record
// supports, and lists the others as refused. It fails if the reply holds no
// list of entries.
func (h *History) Consider(r *Result, reply []byte, now time.Time) error {
	items, rest, err := parseReply(disk.Decode(reply))
	if err != nil {
		return err
	}
	for _, key := range rest {
		r.Refused = append(r.Refused, Update{Why: fmt.Sprintf("%q is not an entry", key)})
	}
	for _, item := range items {
		var e policy.Entry
		dec := json.NewDecoder(bytes.NewReader(item))
		dec.DisallowUnknownFields()
		err := dec.Decode(&e)
		if err != nil {
			err = fmt.Errorf("not an entry of the closed set: %w", err)
		} else if err = e.Validate(); err == nil {
			// The agent's own account of the evidence is never kept.
			e, err = h.vet(policy.Entry{Kind: e.Kind, Rule: e.Rule, ID: e.ID, Precondition: e.Precondition, Blast: e.Blast}, r.Entries)
		}
		if err != nil {
			r.Refused = append(r.Refused, Update{e, err.Error()})
			continue
		}
		e.By = "agent"
		r.add(e, now)
	}
	r.normalize()
	return nil
}

// parseReply finds the last object with "entries" in reply, since models like
// to talk around their JSON. rest holds the object's other keys.
func parseReply(reply []byte) (items []json.RawMessage, rest []string, err error) {
	err = errors.New(`the reply holds no JSON object with a list of "entries"`)
	for {
		at := bytes.IndexByte(reply, '{')
		if at < 0 {
			return items, rest, err
		}
		var (
			object map[string]json.RawMessage
			list   []json.RawMessage
		)
		dec := json.NewDecoder(bytes.NewReader(reply[at:]))
		if dec.Decode(&object) != nil {
			reply = reply[at+1:]
			continue
		}
		reply = reply[at+int(dec.InputOffset()):]
		if json.Unmarshal(object["entries"], &list) == nil {
			delete(object, "entries")
			delete(object, "version")
			items, rest, err = list, slices.Sorted(maps.Keys(object)), nil
		}
	}
}

// vet returns e with its evidence, or why the replay does not support it.
// Unlike [History.Learn], it lets an entry loosen a rule that has rejections, so
// long as none of them would flip.
func (h *History) vet(e policy.Entry, standing []policy.Entry) (policy.Entry, error) {
	switch e.Kind {
	case policy.Dismiss:
		s := h.dismissed(e)
		if s == nil || !s.unwanted() {
			return e, errors.New("nobody rejected or undid that finding")
		}
		return dismissal(s), nil
	case policy.Hold:
		unwanted := filter(h.fixes(e.Rule), (*timeline).unwanted)
		if len(unwanted) == 0 {
			return e, errors.New("no fix of that rule was rejected or undone")
		}
		e.Evidence = display.Count(len(unwanted), "fix") + " rejected or undone"
		return e, nil
	}
	if s := h.flipped(e, standing); s != nil {
		return e, fmt.Errorf("it would apply %s, which was %s", s.ID, s.answer.Kind)
	}
	n := h.support(e)
	if n < Enough {
		return e, fmt.Errorf("it would have spared %s, and needs %d", display.Count(n, "separate acceptance"), Enough)
	}
	for _, most := range h.candidates(e.Rule) {
		if most.Kind == policy.Widen && e.Blast > most.Blast {
			return e, fmt.Errorf("no fix with a blast above %v was accepted", most.Blast)
		}
	}
	e.Evidence = fmt.Sprintf("%d separate acceptances, and no rejected or undone fix is released", n)
	return e, nil
}

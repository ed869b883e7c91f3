// Package record keeps what happened in one checkout: an append-only log of
// every decision, answer and undo, and the proposals that still wait.
//
// Reading takes no lock and creates nothing, so that commands which promise
// not to write can use it. Writing goes through a [Store], under the
// repository's lock.
package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
)

// version is the format of each event and of the proposals file.
const version = 1

const (
	recordName    = "record.jsonl"
	proposalsName = "proposals.json"
)

// File is the record, relative to the repository's root.
const File = ".fixfloor/state/" + recordName

// A Kind says what an event records.
type Kind string

// The kinds of event. The first four are what a run decided, and the next
// three are a person's word.
const (
	Applied  Kind = "applied" // unattended
	Proposed Kind = "proposed"
	Skipped  Kind = "skipped"
	Failed   Kind = "failed"

	Accepted Kind = "accepted"
	Rejected Kind = "rejected"
	Undone   Kind = "undone"

	Closed    Kind = "closed" // the proposal's finding went away unanswered
	Learned   Kind = "learned"
	Unlearned Kind = "unlearned"
)

// An Origin says where a finding came from, and so what accepting it means.
type Origin string

const (
	// Analyzer findings are our own. Accepting one derives its fix again.
	Analyzer Origin = "analyzer"
	// Outside findings come from another tool or an agent, and carry a patch.
	Outside Origin = "outside"
	// Gate findings are edits to checks that someone has already made.
	// Accepting one approves it and writes nothing.
	Gate Origin = "gate"
)

// An Event is one line of the record. Each is complete in itself, so that a
// lost line costs no other.
type Event struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Kind    Kind      `json:"event"`
	Command string    `json:"command"`
	// Batch is shared by the events of one run, or of one answer however
	// many proposals it covered.
	Batch string `json:"batch"`
	Finding
	// Reason is a person's: why a fix was rejected or a check edited.
	Reason string `json:"reason,omitempty"`
	// Branch is the one on which the gate stopped a diff. The same words in another
	// test, on another branch, make a diff with the same ID.
	Branch string `json:"branch,omitempty"`
	// Signals has some edits of a gated diff that is answered, and so no longer a proposal.
	Signals []verdict.Signal `json:"signals,omitempty"`
}

// A Finding is a decision without its edits: enough to tell what it was about,
// and to decide it again under another floor.
type Finding struct {
	ID         string           `json:"id,omitempty"`
	Rule       string           `json:"rule"`
	Origin     Origin           `json:"origin,omitempty"`
	Source     string           `json:"source,omitempty"` // the outside tools or people that reported it
	File       string           `json:"file,omitempty"`
	Line       int              `json:"line,omitempty"`
	Message    string           `json:"message,omitempty"`
	Derivation floor.Derivation `json:"derivation,omitzero"`
	Side       floor.Side       `json:"side,omitempty"`
	Blast      floor.Blast      `json:"blast,omitzero"`
	Why        string           `json:"why,omitempty"`
	Sweep      string           `json:"sweep,omitempty"`
	Policy     string           `json:"policy,omitempty"`
	Evidence   []string         `json:"evidence,omitempty"`
	// Edits has the IDs of the edits to checks that a gated diff or an accepted fix makes.
	Edits []string `json:"edits,omitempty"`
}

// FindingOf returns what the record keeps of d.
func FindingOf(d *verdict.Decision, origin Origin) Finding {
	var edits []string
	for _, s := range d.Signals {
		if s.ID != "" {
			edits = append(edits, s.ID)
		}
	}
	return Finding{
		ID: d.ID, Rule: d.Rule, Origin: origin, File: d.File, Line: d.Line, Message: d.Message,
		Derivation: d.Derivation, Side: d.Side, Blast: d.Blast.Blast,
		Why: d.Why, Sweep: d.Sweep, Policy: d.Policy, Evidence: d.Evidence, Edits: edits,
	}
}

// Change returns what the policy needs to decide on f again.
func (f *Finding) Change() floor.Change {
	return floor.Change{Derivation: f.Derivation, Side: f.Side, Blast: f.Blast}
}

// Decision returns f as a report shows it, without a verdict.
func (f *Finding) Decision() *verdict.Decision {
	return &verdict.Decision{
		Finding:    verdict.Finding{ID: f.ID, Rule: f.Rule, File: f.File, Line: f.Line, Message: f.Message},
		Derivation: f.Derivation, Side: f.Side, Blast: verdict.Blast{Blast: f.Blast},
	}
}

// A Log is the record, oldest event first.
type Log struct {
	Events []Event
	// Damaged lists the lines that could not be read, such as one that a kill
	// tore. They are passed over.
	Damaged []int
}

// Read returns the record of the repository at root, which is empty if there
// is none.
func Read(root string) (*Log, error) {
	path := journal.StatePath(root, recordName)
	data, err := disk.Optional(limit.Record.ReadFile(path))
	if err != nil {
		return nil, err
	}
	log, number := new(Log), 0
	for line := range bytes.Lines(data) {
		number++
		var e Event
		switch invalid := json.Unmarshal(line, &e); {
		case len(bytes.TrimSpace(line)) == 0:
		case e.Version > version:
			return nil, fmt.Errorf("%s:%d: %w", path, number, tooNew(e.Version))
		case invalid != nil || e.Version < 1:
			log.Damaged = append(log.Damaged, number)
		default:
			log.Events = append(log.Events, e)
		}
	}
	return log, nil
}

func tooNew(v int) error {
	return fmt.Errorf("written in format version %d, but this fixfloor reads version %d; upgrade it", v, version)
}

// Latest returns the last event about each finding, by ID.
func (l *Log) Latest() map[string]*Event {
	latest := make(map[string]*Event)
	for i := range l.Events {
		if e := &l.Events[i]; e.ID != "" {
			latest[e.ID] = e
		}
	}
	return latest
}

// Approved returns the IDs that a person accepted and that nobody took back. A diff
// stands for its edits to checks, unless it was recorded without them. To take one back
// also takes its edits out of later diffs, which only carried them along.
func (l *Log) Approved() map[string]bool {
	var accepted []Finding
	for _, e := range l.Events {
		switch e.Kind {
		case Accepted:
			if e.Edits = slices.Clone(e.Edits); len(e.Edits) == 0 {
				e.Edits = []string{e.ID}
			}
			accepted = append(accepted, e.Finding)
		case Rejected, Undone:
			withdrawn := []string{e.ID} // it may be one edit of a diff
			for i, f := range accepted {
				if f.ID == e.ID {
					withdrawn = append(withdrawn, f.Edits...)
				}
				accepted[i].Edits = slices.DeleteFunc(f.Edits, func(id string) bool { return slices.Contains(withdrawn, id) })
			}
		}
	}
	approved := make(map[string]bool)
	for _, f := range accepted {
		for _, id := range f.Edits {
			approved[id] = true
		}
	}
	return approved
}

// appendEvents adds events to the file at path in one write.
func appendEvents(path string, events []Event) (err error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	var lines bytes.Buffer
	if _, err := f.Seek(-1, io.SeekEnd); err == nil { // else it is empty
		if last, _ := io.ReadAll(f); string(last) != "\n" {
			lines.WriteByte('\n') // a torn line must not take the next one with it
		}
	}
	enc := json.NewEncoder(&lines)
	enc.SetEscapeHTML(false)
	for i := range events {
		if err := enc.Encode(&events[i]); err != nil {
			return err
		}
	}
	if _, err := f.Write(lines.Bytes()); err != nil {
		return err
	}
	return f.Sync()
}

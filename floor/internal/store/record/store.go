package record

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
)

// A Store writes the record and the proposals on behalf of one command.
type Store struct {
	Log       *Log
	Proposals []Proposal

	root, command string
}

// Open reads the state of the repository at root. It asks for the repository's
// lock only as proof that the caller holds it, which it must for as long as it
// uses the store.
//
// Open the store before writing source files: if the state is from a later
// fixfloor, the command should stop while nothing has changed.
func Open(_ *journal.Repo, root, command string) (*Store, error) {
	log, err := Read(root)
	if err != nil {
		return nil, err
	}
	proposals, err := Proposals(root)
	if errors.Is(err, errDamaged) {
		path := journal.StatePath(root, proposalsName)
		err = os.Rename(path, path+".damaged")
	}
	if err != nil {
		return nil, err
	}
	return &Store{Log: log, Proposals: proposals, root: root, command: command}, nil
}

// A Run is what one command decided.
type Run struct {
	Origin    Origin
	Decisions []verdict.Decision
	// Reason is the argument given for the run's edits to checks.
	Reason string
	Branch string // see [Event.Branch]
	// Tags are the build tags that the run used.
	Tags []string
	// Sources names, by decision ID, who reported an [Outside] finding.
	Sources map[string]string
	// Changes holds, by ID, what accepting an [Outside] proposal or one of its
	// alternatives does. Where there is none, the decision's Edits are taken
	// against the files on disk. Only Changes can create or delete a file.
	Changes map[string][]edit.Change
	// Answered marks, by ID, the decisions that a person made and the floor did
	// not. They are recorded as accepted if applied, and rejected if skipped.
	Answered map[string]bool
	// Covers reports whether the run would have found an earlier proposal of
	// its origin again. Those that it did not find are closed. If it is nil,
	// a run of the gate covers them all and other runs cover none.
	Covers func(*Proposal) bool
}

var kinds = map[verdict.Status]Kind{
	verdict.Applied: Applied, verdict.Awaiting: Proposed, verdict.Skipped: Skipped, verdict.Failed: Failed,
}

// Add records a run, once its fixes are written, and brings the open proposals
// up to date. A finding that stands as it was last recorded is not recorded
// again, so a hook that runs on every commit does not swell the record.
func (s *Store) Add(run Run) error {
	latest, now := s.Log.Latest(), time.Now().UTC().Truncate(time.Second)
	earlier := make(map[string]*Proposal)
	for i := range s.Proposals {
		earlier[s.Proposals[i].Decision.ID] = &s.Proposals[i]
	}
	var (
		events      []Event
		fresh, kept []Proposal
		seen        = make(map[string]bool)
		sumOf       = fileSums(s.root)
	)
	for i := range run.Decisions {
		d := &run.Decisions[i]
		e := Event{Kind: kinds[d.Status], Finding: FindingOf(d, run.Origin), Reason: run.Reason, Branch: run.Branch}
		e.Source = run.Sources[d.ID]
		switch {
		case e.Kind == "": // queued, and so neither written nor waiting
			continue
		case e.Kind == Applied && run.Answered[d.ID]:
			e.Kind = Accepted
		case e.Kind == Skipped && run.Answered[d.ID]:
			e.Kind = Rejected
		case e.Kind == Proposed:
			p, err := s.propose(d, run, now)
			if err != nil {
				return err
			}
			p.Sum = sumOf(d.File)
			if old := earlier[d.ID]; old != nil {
				if run.Origin == Gate && p.Source == "" && old.Source == "" {
					p.join(old)
					e.Finding = p.Finding()
				}
				if p.Since = old.Since; p.Reason == "" && old.SpeaksFor(&p.Decision) {
					p.giveReason(old.Reason)
				}
			}
			fresh = append(fresh, p)
		}
		seen[d.ID] = true
		if last := latest[d.ID]; last == nil || !repeats(&e, last) {
			events = append(events, e)
		}
	}
	for i := range s.Proposals {
		switch p := &s.Proposals[i]; {
		case seen[p.Decision.ID]:
		case p.Origin == run.Origin && (run.Covers == nil && run.Origin == Gate || run.Covers != nil && run.Covers(p)):
			events = append(events, Event{Kind: Closed, Finding: p.Finding()})
		default:
			kept = append(kept, *p)
		}
	}
	if err := s.append(events); err != nil {
		return err
	}
	return s.setProposals(append(kept, fresh...))
}

// repeats reports whether e says nothing that last, about the same finding,
// did not. The same fix can be applied twice, on two branches.
func repeats(e, last *Event) bool {
	return e.Kind != Applied && e.Kind == last.Kind && e.Why == last.Why && e.Policy == last.Policy &&
		e.Derivation == last.Derivation && slices.Equal(e.Edits, last.Edits) && e.Blast.Score() == last.Blast.Score() && (e.Reason == "" || e.Reason == last.Reason)
}

func (s *Store) propose(d *verdict.Decision, run Run, now time.Time) (Proposal, error) {
	p := Proposal{Decision: *d, Origin: run.Origin, Source: run.Sources[d.ID], Since: now, Reason: run.Reason, Tags: run.Tags}
	edits := map[string][]edit.Edit{d.ID: d.Edits}
	p.Decision.Edits, p.Decision.Alternatives = nil, slices.Clone(d.Alternatives)
	for i, a := range d.Alternatives {
		edits[a.ID], p.Decision.Alternatives[i].Edits = a.Edits, nil
	}
	if run.Origin == Analyzer { // the names can run to megabytes, and are found afresh
		p.Decision.Blast.Reached, p.Decision.Blast.Tests = nil, nil
	}
	if run.Origin != Outside {
		return p, nil
	}
	p.Patches = make(map[string]Patch)
	for id := range edits {
		changes := run.Changes[id]
		if changes == nil {
			var err error
			if changes, err = edit.Changes(s.read, edits[id]); err != nil {
				return p, fmt.Errorf("keeping proposal %s: %w", id, err)
			}
		}
		if len(changes) > 0 {
			p.Patches[id] = NewPatch(changes)
		}
	}
	return p, nil
}

func (s *Store) read(name string) ([]byte, error) {
	return limit.ReadFile(filepath.Join(s.root, filepath.FromSlash(name)))
}

// NoteEvents records what happened to findings, and closes their proposals, and those of the gate
// that have no edit left to approve. The events that have no batch share a new one.
func (s *Store) NoteEvents(events []Event) error {
	if err := s.append(events); err != nil {
		return err
	}
	ids := make(map[string]bool)
	for i := range events {
		ids[events[i].ID] = true
	}
	approved := s.Log.Approved()
	open := slices.DeleteFunc(slices.Clone(s.Proposals), func(p Proposal) bool {
		return ids[p.Decision.ID] || p.Origin == Gate && p.Finding().IsAmong(approved)
	})
	if len(open) == len(s.Proposals) {
		return nil
	}
	return s.setProposals(open)
}

// DropEdits takes edits that are no longer there out of the gate's proposals, and closes those that had no others.
func (s *Store) DropEdits(ids []string) error {
	var (
		events []Event
		open   []Proposal
	)
	for _, p := range s.Proposals {
		d := &p.Decision
		left := slices.DeleteFunc(slices.Clone(d.Signals), func(s verdict.Signal) bool { return slices.Contains(ids, s.ID) })
		switch {
		case p.Origin != Gate || len(left) == len(d.Signals):
		case len(left) == 0:
			events = append(events, Event{Kind: Closed, Finding: p.Finding()})
			continue
		default:
			p.setSignals(left, "")
			events = append(events, Event{Kind: Proposed, Finding: p.Finding(), Reason: p.Reason})
		}
		open = append(open, p)
	}
	if err := s.append(events); err != nil || len(events) == 0 {
		return err
	}
	return s.setProposals(open)
}

// Undo records that fixes were taken back.
func (s *Store) Undo(fixes []patch.Fix) error {
	latest := s.Log.Latest()
	var events []Event
	for _, fix := range fixes {
		f := Finding{ID: fix.ID, Rule: fix.Rule}
		if e := latest[fix.ID]; e != nil {
			f = e.Finding
			f.Why, f.Evidence = "", nil
		}
		events = append(events, Event{Kind: Undone, Finding: f})
	}
	return s.NoteEvents(events)
}

// NewBatch returns a value for [Event.Batch] that no other batch has.
func NewBatch() string { return strings.ToLower(rand.Text()[:12]) }

func (s *Store) append(events []Event) error {
	if len(events) == 0 {
		return nil
	}
	now, batch := time.Now().UTC().Truncate(time.Second), NewBatch()
	for i := range events {
		e := &events[i]
		e.Version, e.Time, e.Command, e.Batch = version, now, s.command, cmp.Or(e.Batch, batch)
	}
	if err := appendEvents(journal.StatePath(s.root, recordName), events); err != nil {
		return fmt.Errorf("writing the record: %w", err)
	}
	s.Log.Events = append(s.Log.Events, events...)
	return nil
}

func (s *Store) setProposals(proposals []Proposal) error {
	if len(proposals)+len(s.Proposals) == 0 {
		return nil
	}
	data, err := json.Marshal(proposalsFile{version, append([]Proposal{}, proposals...)})
	if err == nil {
		err = journal.Put(journal.StatePath(s.root, proposalsName), append(data, '\n'), 0)
	}
	if err != nil {
		return fmt.Errorf("writing the proposals: %w", err)
	}
	s.Proposals = proposals
	return nil
}

// Entries returns the learned entries of the repository at root.
func Entries(root string) ([]policy.Entry, error) {
	data, err := disk.Read(filepath.Join(root, policy.LearnedFile))
	if err != nil {
		return nil, err
	}
	return policy.ParseLearned(data)
}

// attributes has git keep the lines of both sides when two branches each learn
// something, which is always right for a file with one entry to a line.
const attributes = "learned.toml merge=union\n"

// SetEntries replaces the learned entries, and keeps the comments in their file.
// With neither, it removes the file.
func (s *Store) SetEntries(entries []policy.Entry) error {
	path := filepath.Join(s.root, policy.LearnedFile)
	data, err := disk.Read(path)
	if err == nil {
		data, err = policy.FormatLearned(data, entries)
	}
	if err == nil {
		err = journal.Put(path, data, 0)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", policy.LearnedFile, err)
	}
	path = filepath.Join(filepath.Dir(path), ".gitattributes")
	if data != nil && !disk.Exists(path) {
		return journal.Put(path, []byte(attributes), 0)
	}
	return nil
}

// Entries returns the learned entries as they are on disk.
func (s *Store) Entries() ([]policy.Entry, error) { return Entries(s.root) }

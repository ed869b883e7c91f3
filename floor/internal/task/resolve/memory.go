package resolve

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

const (
	memoryFile    = ".fixfloor/state/resolve.json"
	memoryVersion = 1
	memorySpan    = 30 * 24 * time.Hour
)

// A memory links the runs of resolve, since questions are asked in one and
// answered in another. Most formats give only offsets, which fit any text. So
// it is also how a finding is known to be stale, or to be fixed already.
type memory struct {
	Version  int                `json:"version"`
	Findings map[string]*sketch `json:"findings"` // by findings.Finding.Key
}

// A sketch is a finding as it was classified.
type sketch struct {
	Seen    time.Time `json:"seen"`
	Edition edition   `json:"edition"`
	Target  string    `json:"target"` // see run.target

	ID       string           `json:"id"` // of the primary item
	Sweep    string           `json:"sweep,omitempty"`
	Class    verdict.Class    `json:"class"`
	Severity verdict.Severity `json:"severity,omitempty"`
	Why      string           `json:"why,omitempty"`
	Answer   string           `json:"answer,omitempty"`
	// Left is set if a partial run left it as a proposal, and edited around it.
	Left bool `json:"left,omitempty"`
	// Patch is an agent's fix, which another launch would not repeat.
	Patch record.Patch `json:"patch,omitempty"`
}

// An edition tells one run of a tool from the next.
type edition struct {
	Content string    `json:"content"`
	Written time.Time `json:"written,omitzero"`
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))[:16]
}

func loadMemory(root string) (*memory, error) {
	m := &memory{Version: memoryVersion}
	content, err := disk.Read(filepath.Join(root, memoryFile))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(content, m); err != nil && content != nil {
		return nil, fmt.Errorf("%s is damaged; delete it to be asked afresh: %w", memoryFile, err)
	}
	if m.Version != memoryVersion {
		return nil, fmt.Errorf("%s has format version %d, and this fixfloor reads %d", memoryFile, m.Version, memoryVersion)
	}
	if m.Findings == nil {
		m.Findings = make(map[string]*sketch)
	}
	maps.DeleteFunc(m.Findings, func(_ string, s *sketch) bool { return s == nil || time.Since(s.Seen) > memorySpan })
	return m, nil
}

func (m *memory) save(root string) error {
	content, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return disk.Replace(filepath.Join(root, memoryFile), content, 0o666)
}

// answers returns the answers that were given and not yet acted on, or that
// stand, like skip.
func (m *memory) answers() Answers {
	answers := make(Answers)
	for _, s := range m.Findings {
		if s.Answer != "" {
			answers[s.ID] = s.Answer
		}
	}
	return answers
}

// target fingerprints the code that a finding is about: the declarations that
// hold it and its edits, and where in them each edit falls.
func (r *run) target(it *item) string {
	o := r.outline(it.File)
	lines := o.lines(it.Line, it.EndLine)
	if it.Line == 0 {
		lines = span{0, len(o.content)}
	}
	around, _ := o.around(lines)
	parts := []string{it.Stale, o.text(around), fmt.Sprint(lines.start - around.start)}
	for _, f := range it.Fixes {
		for _, e := range f.Edits {
			o := r.outline(e.File)
			around, _ := o.around(o.widen(span{e.Start, e.End}))
			parts = append(parts, o.text(around), fmt.Sprint(e.Start-around.start))
		}
	}
	return digest(parts...)
}

// recall settles a finding whose target has changed since an earlier run
// classified it, and reports whether it did.
func (r *run) recall(it *item) bool {
	s := r.memory.Findings[it.Key]
	if s == nil || s.Edition.Content != it.edition.Content || s.Target == r.target(it) {
		return false
	}
	var outcome record.Kind
	if e := r.latest[s.ID]; e != nil {
		outcome = e.Kind
	}
	fixed := outcome == record.Applied || outcome == record.Accepted
	if !fixed && !s.Edition.Written.Equal(it.edition.Written) {
		return false // the tool was run again, on the code as it is
	}
	it.d.ID, it.d.Sweep, it.replayed = s.ID, s.Sweep, true
	switch {
	case fixed:
		it.settle("resolved: an earlier run fixed it")
	case s.Class == verdict.Settled:
		it.settle(s.Why)
	case outcome == record.Rejected || s.Answer == skip || r.Answers[s.ID] == skip:
		it.settle("you answered skip")
		it.replayed = outcome == record.Rejected
	case s.Left && outcome == record.Proposed:
		it.settle("an earlier run left it as a proposal, which accept and reject answer")
	case s.Answer != "" && s.Why == byHand:
		it.settle("it was left to you, and the code has changed since; run the tool again to see if it is resolved")
		it.replayed = false
	default:
		it.d.Class, it.d.Severity, it.replayed = s.Class, s.Severity, false
		it.fail("stale: " + it.File + " has changed there since the finding was classified; run the tool again")
	}
	it.recalled = true
	return true
}

func (r *run) remember(it *item) {
	if it.recalled {
		return // the sketch stays as it was, or the next run would trust the offsets
	}
	d := &it.primary.d
	s := &sketch{
		Seen: time.Now().UTC().Truncate(time.Second), Edition: it.edition, Target: r.target(it),
		ID: d.ID, Sweep: it.primary.sweep, Class: d.Class, Severity: d.Severity, Why: d.Why,
		Left: r.Partial && d.Status == verdict.Awaiting,
	}
	if d.Status != verdict.Applied { // after an undo, the question is open again
		s.Answer = d.Answer
	}
	for _, f := range it.fixes {
		if f.byAgent {
			s.Patch = record.NewPatch(f.changes)
		}
	}
	if it.primary == it || it.primary.Key != it.Key {
		r.memory.Findings[it.Key] = s
	}
}

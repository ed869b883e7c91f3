package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
)

// A Proposal is a decision that waits for a person.
type Proposal struct {
	// Decision has no Edits, which would go out of date.
	Decision verdict.Decision `json:"decision"`
	Origin   Origin           `json:"origin"`
	Source   string           `json:"source,omitempty"` // see [Finding.Source]
	Since    time.Time        `json:"since"`
	// Reason is the argument that its author gave for an edit to a check.
	Reason string `json:"reason,omitempty"`
	// Tags are the build tags under which it was found.
	Tags []string `json:"tags,omitempty"`
	// Sum is the SHA-256 of the finding's file when it was proposed.
	Sum string `json:"sum,omitempty"`
	// Edits is [Finding.Edits], in one that was made again from the record.
	Edits []string `json:"-"`
	// Patches hold an [Outside] proposal's edits, by its own ID and by those
	// of its alternatives.
	Patches map[string]Patch `json:"patches,omitempty"`
}

// Finding returns what the record keeps of p.
func (p *Proposal) Finding() Finding {
	f := FindingOf(&p.Decision, p.Origin)
	f.Source = p.Source
	if p.Edits != nil {
		f.Edits = p.Edits
	}
	return f
}

// IsAmong reports whether f has edits to checks, and a set has the ID of each.
func (f Finding) IsAmong(ids map[string]bool) bool {
	return len(f.Edits) > 0 && !slices.ContainsFunc(f.Edits, func(id string) bool { return !ids[id] })
}

// join adds the edits of an earlier gated diff that still waits. The same words in
// another test of one file make a diff with the same ID.
func (p *Proposal) join(old *Proposal) {
	d := &p.Decision
	others := slices.DeleteFunc(slices.Clone(old.Decision.Signals), func(s verdict.Signal) bool {
		return s.ID == "" || slices.ContainsFunc(d.Signals, func(own verdict.Signal) bool { return own.ID == s.ID })
	})
	if len(others) > 0 {
		p.setSignals(slices.Concat(others, d.Signals), old.Decision.Diff+d.Diff)
		if !strings.Contains(p.Reason, old.Reason) {
			p.giveReason(strings.TrimSpace(old.Reason + " " + p.Reason))
		}
	}
}

func (p *Proposal) setSignals(signals []verdict.Signal, diff string) {
	d := &p.Decision
	d.Signals, d.Diff, d.File, d.Line = signals, diff, signals[0].File, signals[0].Line
	d.Message, d.Level = verdict.EditsToChecks(len(signals)), verdict.Worst(signals)
}

func (p *Proposal) giveReason(reason string) {
	p.Reason = reason
	p.Decision.StateReason(reason)
}

// SpeaksFor reports whether the reason that was given for p is one for d too: d has p's ID, and no edit that p lacks.
func (p *Proposal) SpeaksFor(d *verdict.Decision) bool {
	own := p.Finding().Edits // none, from the first release
	return p.Decision.ID == d.ID && (own == nil || !slices.ContainsFunc(d.Signals, func(s verdict.Signal) bool { return !slices.Contains(own, s.ID) }))
}

// Touched returns those of proposals whose file has changed since they were
// proposed. It is a cheap way to tell which may have moved or gone stale.
func Touched(root string, proposals []*Proposal) []*Proposal {
	sumOf := fileSums(root)
	return slices.DeleteFunc(slices.Clone(proposals), func(p *Proposal) bool { return p.Since.IsZero() || p.Sum == sumOf(p.Decision.File) })
}

// fileSums returns a function that gives the sum of a file below root, or "" if it
// cannot be read.
func fileSums(root string) func(file string) string {
	sums := make(map[string]string)
	return func(file string) string {
		if sums[file] == "" {
			if data, err := limit.ReadFile(filepath.Join(root, file)); err == nil {
				sums[file] = sum(data)
			}
		}
		return sums[file]
	}
}

type proposalsFile struct {
	Version   int        `json:"version"`
	Proposals []Proposal `json:"proposals"`
}

// errDamaged reports a proposals file that is not what we wrote.
var errDamaged = errors.New("damaged; the next fixfloor fix writes it anew")

// Proposals returns the open proposals of the repository at root.
func Proposals(root string) ([]Proposal, error) {
	path := journal.StatePath(root, proposalsName)
	data, err := disk.Optional(limit.Record.ReadFile(path))
	if err != nil || data == nil {
		return nil, err
	}
	var file proposalsFile
	switch err := json.Unmarshal(data, &file); {
	case file.Version > version:
		return nil, fmt.Errorf("%s: %w", path, tooNew(file.Version))
	case err != nil || file.Version < 1:
		return nil, fmt.Errorf("%s: %w", path, errDamaged)
	}
	return file.Proposals, nil
}

package record

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/aymanbagabas/go-udiff"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// ErrStale reports a proposal whose code is no longer as it was.
var ErrStale = errors.New("stale")

// A Patch is a fix that cannot be derived again, with enough of the code
// around it to find its place after other lines have moved, and to tell when
// that code itself has changed.
type Patch []FilePatch

// A FilePatch is the part of a patch that concerns one file.
type FilePatch struct {
	File string `json:"file"`
	// Base is the SHA-256 of the file that was patched, or empty if the patch
	// creates it.
	Base   string `json:"base,omitempty"`
	Delete bool   `json:"delete,omitempty"`
	Hunks  []Hunk `json:"hunks,omitempty"`
}

// A Hunk replaces Old, which stood at Offset between Lead and Trail, with New.
type Hunk struct {
	Offset int    `json:"offset"`
	Lead   []byte `json:"lead,omitempty"`
	Old    []byte `json:"old,omitempty"`
	Trail  []byte `json:"trail,omitempty"`
	New    []byte `json:"new,omitempty"`
	// Repeated is set if the file held Lead, Old and Trail elsewhere too. Such
	// a hunk is never moved: the one copy that is left may be the other.
	Repeated bool `json:"repeated,omitempty"`
}

// contextLines is how many lines on each side of an edit must be unchanged.
const contextLines = 3

func sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// NewPatch returns the patch that makes changes.
func NewPatch(changes []edit.Change) Patch {
	var patch Patch
	for _, c := range changes {
		f := FilePatch{File: c.File, Delete: c.After == nil}
		if c.Before != nil {
			f.Base = sum(c.Before)
		}
		if !f.Delete {
			for _, e := range udiff.Lines(string(c.Before), string(c.After)) {
				f.Hunks = append(f.Hunks, newHunk(c.Before, e))
			}
		}
		patch = append(patch, f)
	}
	return patch
}

// newHunk takes an edit of whole lines.
func newHunk(src []byte, e udiff.Edit) Hunk {
	start, end := e.Start, e.End
	for range contextLines {
		start = bytes.LastIndexByte(src[:max(start-1, 0)], '\n') + 1
		line, _, _ := bytes.Cut(src[end:], []byte("\n"))
		end = min(end+len(line)+1, len(src))
	}
	return Hunk{
		Offset: e.Start, Lead: src[start:e.Start], Old: src[e.Start:e.End], Trail: src[e.End:end], New: []byte(e.New),
		Repeated: bytes.Index(src, src[start:end]) != bytes.LastIndex(src, src[start:end]),
	}
}

// Changes returns what p does to the files as read gives them now. The error
// is an [ErrStale] if p no longer fits.
func (p Patch) Changes(read func(file string) ([]byte, error)) ([]edit.Change, error) {
	var changes []edit.Change
	for _, f := range p {
		src, err := disk.Optional(read(f.File))
		switch {
		case err != nil:
			return nil, err
		case src == nil && f.Base != "":
			return nil, fmt.Errorf("%w: %s is gone", ErrStale, f.File)
		case src != nil && f.Base == "":
			return nil, fmt.Errorf("%w: %s exists now", ErrStale, f.File)
		case f.Delete && sum(src) != f.Base:
			return nil, fmt.Errorf("%w: %s has changed", ErrStale, f.File)
		}
		change := edit.Change{File: f.File, Before: src}
		if !f.Delete {
			if change.After, err = f.apply(src); err != nil {
				return nil, err
			}
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func (f *FilePatch) apply(src []byte) ([]byte, error) {
	moved := f.Base != "" && sum(src) != f.Base
	var edits []edit.Edit
	for _, h := range f.Hunks {
		if moved {
			text := bytes.Join([][]byte{h.Lead, h.Old, h.Trail}, nil)
			at := bytes.Index(src, text)
			if h.Repeated || at < 0 || at != bytes.LastIndex(src, text) || at > 0 && src[at-1] != '\n' {
				return nil, fmt.Errorf("%w: the code in %s has changed", ErrStale, f.File)
			}
			h.Offset = at + len(h.Lead)
		}
		edits = append(edits, edit.Edit{File: f.File, Start: h.Offset, End: h.Offset + len(h.Old), New: string(h.New)})
	}
	out, err := edit.Apply(src, edits)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrStale, err)
	}
	return out, nil
}

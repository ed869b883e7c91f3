package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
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
	// Patches hold an [Outside] proposal's edits, by its own ID and by those
	// of its alternatives.
	Patches map[string]Patch `json:"patches,omitempty"`
}

// Finding returns what the record keeps of p.
func (p *Proposal) Finding() Finding {
	f := FindingOf(&p.Decision, p.Origin)
	f.Source = p.Source
	return f
}

// Touched returns those of proposals whose file has changed since they were
// proposed. It is a cheap way to tell which may have moved or gone stale.
func Touched(root string, proposals []*Proposal) []*Proposal {
	files := fileSums{root, make(map[string]string)}
	return slices.DeleteFunc(slices.Clone(proposals), func(p *Proposal) bool { return p.Since.IsZero() || p.Sum == files.of(p.Decision.File) })
}

type fileSums struct {
	root string
	sums map[string]string
}

// of returns the sum of a file, or "" if it cannot be read.
func (f fileSums) of(file string) string {
	if _, ok := f.sums[file]; !ok {
		if data, err := os.ReadFile(filepath.Join(f.root, filepath.FromSlash(file))); err == nil {
			f.sums[file] = sum(data)
		}
	}
	return f.sums[file]
}

type proposalsFile struct {
	Version   int        `json:"version"`
	Proposals []Proposal `json:"proposals"`
}

// errDamaged reports a proposals file that is not what we wrote.
var errDamaged = errors.New("damaged; the next fixfloor fix writes it anew")

// Proposals returns the open proposals of the repository at root.
func Proposals(root string) ([]Proposal, error) {
	path := statePath(root, proposalsName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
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

// replace writes the file at path in one step, so that a reader who holds
// no lock sees either version whole.
func (s *Store) replace(path string, data []byte) error {
	temp := statePath(s.root, "record.tmp") // the lock keeps other writers out
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp))
	}
	return nil
}

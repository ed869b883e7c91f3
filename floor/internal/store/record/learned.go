package record

import (
	"fmt"
	"path/filepath"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
)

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

// SetEntries replaces the learned entries. With none, it removes their file.
func (s *Store) SetEntries(entries []policy.Entry) error {
	path := filepath.Join(s.root, policy.LearnedFile)
	if len(entries) == 0 {
		return journal.Put(path, nil, 0)
	}
	data, err := policy.FormatLearned(entries)
	if err == nil {
		err = journal.Put(path, data, 0)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", policy.LearnedFile, err)
	}
	path = filepath.Join(filepath.Dir(path), ".gitattributes")
	if !disk.Exists(path) {
		return journal.Put(path, []byte(attributes), 0)
	}
	return nil
}

// Entries returns the learned entries as they are on disk.
func (s *Store) Entries() ([]policy.Entry, error) { return Entries(s.root) }

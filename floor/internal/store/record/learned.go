package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
)

func learnedPath(root string) string {
	return filepath.Join(root, filepath.FromSlash(policy.LearnedFile))
}

// Entries returns the learned entries of the repository at root.
func Entries(root string) ([]policy.Entry, error) {
	data, err := os.ReadFile(learnedPath(root))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return policy.ParseLearned(data)
}

// attributes has git keep the lines of both sides when two branches each learn
// something, which is always right for a file with one entry to a line.
const attributes = "learned.toml merge=union\n"

// SetEntries replaces the learned entries. With none, it removes their file.
func (s *Store) SetEntries(entries []policy.Entry) error {
	path := learnedPath(s.root)
	if len(entries) == 0 {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	data, err := policy.FormatLearned(entries)
	if err == nil {
		err = s.replace(path, data)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", policy.LearnedFile, err)
	}
	path = filepath.Join(filepath.Dir(path), ".gitattributes")
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return s.replace(path, []byte(attributes))
	}
	return nil
}

// Entries returns the learned entries as they are on disk.
func (s *Store) Entries() ([]policy.Entry, error) { return Entries(s.root) }

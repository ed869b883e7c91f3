package journal

import (
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

const (
	suffix      = ".json.gz"
	pendingName = "pending" + suffix

	// The oldest journals go when there are more or larger ones than this. The
	// newest always stays.
	maxRuns  = 100
	maxBytes = 64 << 20
)

// A Run is a batch that was written.
type Run struct {
	Number int // grows with each batch in the repository
	Time   time.Time
	Batch  // Modes covers the files that existed before it
}

// History yields the runs whose journals are kept, newest first.
func (r *Repo) History() iter.Seq2[*Run, error] {
	return func(yield func(*Run, error) bool) {
		numbers, err := r.numbers()
		if err != nil {
			yield(nil, err)
			return
		}
		for _, n := range numbers {
			if !yield(r.run(n)) {
				return
			}
		}
	}
}

func (r *Repo) run(number int) (*Run, error) {
	e, err := readEntry(r.runPath(number))
	if err != nil {
		return nil, err
	}
	b := Batch{Fixes: decodeFixes(e.Fixes), Undoes: e.Undoes, Modes: make(map[string]fs.FileMode)}
	for _, f := range e.Files {
		b.Changes = append(b.Changes, edit.Change{File: f.Name, Before: f.Before, After: f.After})
		b.Modes[f.Name] = f.Mode
	}
	return &Run{Number: number, Time: e.Time, Batch: b}, nil
}

func (r *Repo) runPath(number int) string {
	return filepath.Join(r.dir, fmt.Sprintf("%06d%s", number, suffix))
}

// numbers lists the finished runs, newest first.
func (r *Repo) numbers() ([]int, error) {
	entries, err := os.ReadDir(r.dir)
	var numbers []int
	for _, e := range entries {
		if n, err := strconv.Atoi(strings.TrimSuffix(e.Name(), suffix)); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	slices.Reverse(numbers)
	return numbers, err
}

// commit turns the pending journal into history. This one rename is the
// instant at which the batch counts as written.
func (r *Repo) commit() error {
	numbers, err := r.numbers()
	if err != nil {
		return err
	}
	next := slices.Max(append(numbers, 0)) + 1
	if err := r.rename(filepath.Join(r.dir, pendingName), r.runPath(next)); err != nil {
		return err
	}
	syncDir(r.dir)

	var size int64
	for i, n := range append([]int{next}, numbers...) {
		if info, err := os.Stat(r.runPath(n)); err == nil {
			size += info.Size()
		}
		if i > 0 && (i >= maxRuns || size > maxBytes) {
			_ = os.Remove(r.runPath(n)) // the batch stands; the next one tries again
		}
	}
	return nil
}

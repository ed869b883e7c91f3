// Package lab runs a repository's tests against mutants.
//
// A [Program] is one state of the repository, with all mutants of some packages
// compiled in behind switches. A [Suite] is the tests of one of its packages, with
// what each reaches. Every run is a process of its own, in a scratch copy, with at most
// one mutant on.
package lab

import (
	"context"
	"errors"
	"os"
	"runtime"
	"sync"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/scratch"
)

// A Lab has the scratch copies in which programs are built and run. It works with one
// program at a time, and makes no copy until something has to run.
type Lab struct {
	Root  string       // the repository, absolute
	Cache *cache.Cache // may be nil
	// Jobs is how many tests run at once. Zero means one for each core.
	Jobs int
	// Progress, if not nil, is told of each step, from any goroutine.
	Progress func(stage string, done, total int)

	// running is held by each run, and for writing by one that must be alone.
	running sync.RWMutex

	mu      sync.Mutex
	temp    string    // for overlays, binaries and traces
	workers []*worker // the first is where programs are built
	idle    []*worker
}

// A worker is a copy of the repository, in which one process runs at a time.
type worker struct {
	*scratch.Copy
	supervisor scratch.Supervisor
	holds      *Program // nil while it is as the disk
}

func (l *Lab) jobs() int {
	if l.Jobs > 0 {
		return l.Jobs
	}
	return runtime.GOMAXPROCS(0)
}

func (l *Lab) report(stage string, done, total int) {
	if l.Progress != nil {
		l.Progress(stage, done, total)
	}
}

// Close ends the lab's processes and removes its files.
func (l *Lab) Close() {
	for _, b := range l.workers {
		b.supervisor.Close()
		_ = b.Remove() // the results stand either way
	}
	l.workers, l.idle = nil, nil
}

// first returns the worker on which programs are built. The build cache goes by folder,
// so it is always the same.
func (l *Lab) first(ctx context.Context, p *Program) (*worker, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.workers) == 0 {
		if err := l.grow(ctx); err != nil {
			return nil, err
		}
	}
	return l.workers[0], l.workers[0].hold(p)
}

func (l *Lab) grow(ctx context.Context) error {
	c, err := scratch.New(ctx, l.Root)
	if err != nil {
		return err
	}
	b := &worker{Copy: c}
	l.workers, l.idle = append(l.workers, b), append(l.idle, b)
	if len(l.workers) == 1 {
		l.temp, err = c.TempDir()
	}
	return err
}

// take returns an idle worker with p's files, and a function that gives it back.
func (l *Lab) take(ctx context.Context, p *Program) (*worker, func(), error) {
	// A test may find its data by the path that it was compiled under.
	if _, err := l.first(ctx, p); err != nil {
		return nil, nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.idle) == 0 {
		if err := l.grow(ctx); err != nil {
			return nil, nil, err
		}
	}
	b := l.idle[len(l.idle)-1]
	if err := b.hold(p); err != nil {
		return nil, nil, err
	}
	l.idle = l.idle[:len(l.idle)-1]
	return b, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.idle = append(l.idle, b)
	}, nil
}

// hold gives b the files of p.
func (b *worker) hold(p *Program) error {
	if b.holds == p {
		return nil
	}
	var changes []edit.Change
	if b.holds != nil {
		changes = edit.Reverse(b.holds.changes)
	}
	b.holds = p
	return b.write(append(changes, p.changes...))
}

func (b *worker) write(changes []edit.Change) error {
	for _, c := range changes {
		if err := b.Write(c.File, c.After); err != nil {
			return err
		}
	}
	return nil
}

// restore takes back what tests have written on b, and reports whether there was any.
func (b *worker) restore(ctx context.Context) (bool, error) {
	changes, err := b.Changes(ctx)
	if err != nil {
		return false, err
	}
	return len(changes) > 0, b.write(edit.Reverse(changes))
}

// tempFile writes a file that lasts as long as the lab, and returns its path.
func (l *Lab) tempFile(pattern string, data []byte) (string, error) {
	f, err := os.CreateTemp(l.temp, pattern)
	if err != nil {
		return "", err
	}
	_, err = f.Write(data)
	return f.Name(), errors.Join(err, f.Close())
}

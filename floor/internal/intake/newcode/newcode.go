// Package newcode tells the lines written since a revision from those that were
// there already, so that a run can leave old debt alone.
package newcode

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"github.com/fixfloor/fixfloor/floor/internal/base/git"
)

// A Set knows the old version of each file that has changed.
type Set struct {
	old map[string]string // by the file's present name; empty for a new file

	mu    sync.Mutex
	diffs map[string]diff // the last one made for each file
}

// A diff lists the new lines of one version of a file.
type diff struct {
	src   []byte
	spans []span
}

// A span is the lines from first to last. Where lines were only removed, last
// is first-1.
type span struct{ first, last int }

// Since returns what the work tree has gained since rev or, if rev has moved on,
// since the current branch left it.
func Since(ctx context.Context, repo *git.Repo, rev string) (*Set, error) {
	base, err := repo.Resolve(ctx, rev)
	if err != nil {
		return nil, err
	}
	// A shallow clone may hold both ends and nothing between them.
	if fork, err := repo.MergeBase(ctx, rev, ""); err == nil {
		base = fork
	}
	changes, err := repo.WorkTree(ctx, base)
	if err != nil {
		return nil, err
	}
	s := &Set{old: make(map[string]string), diffs: make(map[string]diff)}
	for _, c := range changes {
		s.old[c.File] = unixLines(c.Before)
	}
	renames, err := repo.Run(ctx, "diff", "--name-status", "--find-renames", "--diff-filter=R", "-z", base, "--")
	if err != nil {
		return nil, err
	}
	for rename := range slices.Chunk(strings.Split(string(renames), "\x00"), 3) {
		if len(rename) == 3 { // status, old name, new name
			s.old[rename[2]] = s.old[rename[1]]
		}
	}
	return s, nil
}

// unixLines undoes the line endings that git may add to a checkout.
func unixLines(src []byte) string { return strings.ReplaceAll(string(src), "\r\n", "\n") }

// Touches reports whether anything is new within the lines first to last of
// file, whose content is now src. That may differ from what is on disk, once
// earlier fixes have moved its lines.
func (s *Set) Touches(file string, src []byte, first, last int) bool {
	old, changed := s.old[file]
	if !changed {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	d, ok := s.diffs[file]
	if !ok || !bytes.Equal(d.src, src) {
		d = diff{src, newSpans(old, unixLines(src))}
		s.diffs[file] = d
	}
	return slices.ContainsFunc(d.spans, func(s span) bool { return s.first <= max(first, last) && first <= s.last })
}

func newSpans(before, after string) []span {
	var spans []span
	line, done := 1, 0
	for _, e := range udiff.Lines(before, after) {
		line += strings.Count(before[done:e.Start], "\n")
		added := len(slices.Collect(strings.Lines(e.New)))
		spans = append(spans, span{line, line + added - 1})
		line, done = line+added, e.End
	}
	return spans
}

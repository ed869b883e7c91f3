package testrun

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/cover"

	"github.com/fixfloor/fixfloor/floor/internal/edit"
)

// A Trial is a scratch copy of the repository with some changes made. Coverage
// needs one, since the cover tool reads files past an overlay. It also keeps
// what tests write out of the user's tree.
type Trial struct {
	runner *Runner
	tree   *tree
}

// NewTrial returns a trial of changes, which the caller must close.
func (r *Runner) NewTrial(ctx context.Context, changes []edit.Change) (*Trial, error) {
	t, err := r.open(ctx, changes, true)
	if err != nil {
		return nil, err
	}
	return &Trial{r, t}, nil
}

// Close removes the copy.
func (t *Trial) Close() { t.tree.close() }

// Run runs tests. It first times them without the changes, once for all
// trials, to know a hang from a slow test.
func (t *Trial) Run(ctx context.Context, tests []Test) (Results, error) {
	if _, err := t.runner.baseline(ctx, tests, true); err != nil {
		return nil, err
	}
	return t.tree.test(ctx, tests, t.runner.limit(tests))
}

// Coverage holds the blocks of code that ran, by import path and file name:
// "example.com/m/store/db.go".
type Coverage map[string][]cover.ProfileBlock

// Executed reports whether the statement that starts at a position ran.
func (c Coverage) Executed(file string, line, column int) bool {
	return slices.ContainsFunc(c[file], func(b cover.ProfileBlock) bool {
		return (b.StartLine < line || b.StartLine == line && b.StartCol <= column) &&
			(b.EndLine > line || b.EndLine == line && b.EndCol >= column)
	})
}

// Cover returns what tests execute of the given packages. If one of a
// package's tests fails, none of them counts.
func (t *Trial) Cover(ctx context.Context, tests []Test, packages []string) (Coverage, error) {
	// One run a package, or a namesake in another would add to the coverage.
	byPackage := make(map[string][]Test)
	for _, test := range tests {
		byPackage[test.Package] = append(byPackage[test.Package], test)
	}
	coverage := make(Coverage)
	profile := filepath.Join(t.tree.temp, "cover.out")
	for _, tests := range byPackage {
		if err := os.RemoveAll(profile); err != nil {
			return nil, err
		}
		flags := []string{"-coverprofile=" + profile, "-coverpkg=" + strings.Join(packages, ",")}
		results, _, err := t.tree.once(ctx, tests, t.runner.limit(tests), flags)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(tests, func(test Test) bool { return results[test].Outcome != Passed }) {
			continue
		}
		files, err := cover.ParseProfiles(profile)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			for _, block := range file.Blocks {
				if block.Count > 0 {
					coverage[file.FileName] = append(coverage[file.FileName], block)
				}
			}
		}
	}
	return coverage, nil
}

package testrun

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/cover"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// Try runs tests in a scratch copy with changes made, so that whatever they
// write stays out of the user's tree. It first times them unchanged, once for
// all calls, to know a hang from a slow test.
func (r *Runner) Try(ctx context.Context, changes []edit.Change, tests []Test) (Results, error) {
	if _, err := r.baseline(ctx, tests, true); err != nil {
		return nil, err
	}
	return r.test(ctx, changes, true, tests, r.limit(tests))
}

// Coverage holds the blocks of code and how often they ran, by import path and file
// name: "example.com/m/store/db.go".
type Coverage map[string][]cover.ProfileBlock

// Executed reports whether the statement that starts at a position ran.
func (c Coverage) Executed(file string, line, column int) bool {
	return slices.ContainsFunc(c[file], func(b cover.ProfileBlock) bool {
		return b.Count > 0 && (b.StartLine < line || b.StartLine == line && b.StartCol <= column) &&
			(b.EndLine > line || b.EndLine == line && b.EndCol >= column)
	})
}

// Cover returns what tests, which [Runner.Try] has run, execute of the given
// packages. If one of a package's tests fails, none of them counts. It works in
// the scratch copy, since the cover tool reads files past an overlay.
func (r *Runner) Cover(ctx context.Context, changes []edit.Change, tests []Test, packages []string) (Coverage, error) {
	t, err := r.open(ctx, changes, true)
	if err != nil {
		return nil, err
	}
	defer t.close()
	// One run a package, or a namesake in another would add to the coverage.
	byPackage := make(map[string][]Test)
	for _, test := range tests {
		byPackage[test.Package] = append(byPackage[test.Package], test)
	}
	coverage := make(Coverage)
	profile := filepath.Join(t.temp, "cover.out")
	for _, tests := range byPackage {
		if err := os.RemoveAll(profile); err != nil {
			return nil, err
		}
		results, _, err := t.once(ctx, tests, r.limit(tests), "-coverprofile="+profile, "-coverpkg="+strings.Join(packages, ","))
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
			coverage[file.FileName] = append(coverage[file.FileName], file.Blocks...)
		}
	}
	return coverage, nil
}

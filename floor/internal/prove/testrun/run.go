// Package testrun runs a repository's tests on changes that are not written
// yet, finds the fixes that turn them red, and measures what they execute.
package testrun

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/scratch"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A Test is a test, fuzz target or example, or in results a subtest too. With
// no Name it is what surrounds a package's tests: its build, init and TestMain.
type Test struct {
	Package string // the import path, without _test
	Name    string
}

// Of returns the test that n declares, if go test runs it in the build of ws. The
// node may be nil.
func Of(ws *workspace.Workspace, n *graph.Node) (Test, bool) {
	if n == nil || !n.Entry || !ws.Includes(ws.File(n.File)) {
		return Test{}, false
	}
	name := decl.Short(n.Name)
	return Test{ws.PackageOf(n.File).Path, name}, !strings.HasPrefix(name, "Benchmark") && name != "TestMain"
}

func (t Test) String() string { return strings.TrimSuffix(t.Package+"."+t.Name, ".") }

// Compare orders tests by package and name.
func (t Test) Compare(u Test) int {
	return cmp.Or(cmp.Compare(t.Package, u.Package), cmp.Compare(t.Name, u.Name))
}

// A Runner runs the tests of one repository. It is not for concurrent use.
type Runner struct {
	Root string // the repository, absolute
	// Place says where to test a package. If it is nil, that is in Root.
	Place func(importPath string) Place
	Tags  []string
	// Grace is how long tests may take, beyond five times what they took
	// unchanged, before they count as hung. Zero means 30 seconds.
	Grace time.Duration

	unchanged Results // of the files on disk, as far as they have been run
	tried     map[Test]bool
	copy      *scratch.Copy // made when first needed; as the disk is, between uses
}

// A Place is where the go command runs.
type Place struct {
	Dir   string // relative to the root
	Alone bool   // it is to ignore go.work
}

// Close removes the runner's scratch copy. Its results stand even if that fails.
func (r *Runner) Close() {
	if r.copy != nil {
		_ = r.copy.Remove()
		r.copy = nil
	}
}

// defaultLimit is the go command's own limit for a package's tests.
const defaultLimit = 10 * time.Minute

// test runs tests with changes made, and a time limit for each package. A test that
// crashes or hangs takes its package's later tests with it, so those are run again.
func (r *Runner) test(ctx context.Context, changes []edit.Change, copied bool, tests []Test, limit time.Duration) (Results, error) {
	t, err := r.open(ctx, changes, copied)
	if err != nil {
		return nil, err
	}
	defer t.close()
	all := make(Results)
	for len(tests) > 0 {
		results, failed, err := t.once(ctx, tests, limit)
		if err != nil {
			return nil, err
		}
		// One pattern serves all packages, so it may have run namesakes too.
		wanted := make(map[Test]bool)
		for _, test := range tests {
			wanted[test], wanted[Test{Package: test.Package}] = true, true
		}
		maps.DeleteFunc(results, func(test Test, _ Result) bool { return !wanted[test.top()] })
		maps.Copy(all, results)
		left := slices.DeleteFunc(slices.Clone(tests), func(test Test) bool {
			_, ran := all[test]
			return ran || !failed[test.Package]
		})
		if len(left) == len(tests) {
			break
		}
		tests = left
	}
	return all, nil
}

// once runs go test, and also returns the packages in which a test failed.
func (t *tree) once(ctx context.Context, tests []Test, limit time.Duration, flags ...string) (Results, map[string]bool, error) {
	byPlace := make(map[Place][]Test)
	for _, test := range tests {
		var at Place
		if t.runner.Place != nil {
			at = t.runner.Place(test.Package)
		}
		byPlace[at] = append(byPlace[at], test)
	}
	all, failures := make(Results), make(map[string]bool)
	for at, tests := range byPlace {
		results, failed, err := t.onceAt(ctx, at, tests, limit, flags)
		if err != nil {
			return nil, nil, err
		}
		maps.Copy(all, results)
		maps.Copy(failures, failed)
	}
	return all, failures, nil
}

func (t *tree) onceAt(ctx context.Context, at Place, tests []Test, limit time.Duration, flags []string) (Results, map[string]bool, error) {
	packages, names := make(map[string]bool), make(map[string]bool)
	for _, test := range tests {
		packages[test.Package], names[test.Name] = true, true
	}
	args := slices.Concat([]string{"go", "test", "-timeout=" + limit.String()}, t.flags, flags)
	// Windows allows a command line 32 KB. Past that, all tests run.
	if pattern := strings.Join(slices.Sorted(maps.Keys(names)), "|"); len(pattern) < 16<<10 {
		args = append(args, "-run=^("+pattern+")$")
	}
	events := newParser()
	run, dir := scratch.Run, filepath.Join(t.runner.Root, at.Dir)
	if t.copied {
		run, dir = t.runner.copy.Run, at.Dir
	}
	command := scratch.Command{Args: append(args, slices.Sorted(maps.Keys(packages))...), Dir: dir, Stdout: events}
	if at.Alone {
		command.Env = []string{"GOWORK=off"}
	}
	result, err := run(ctx, command)
	if err != nil {
		return nil, nil, err
	}
	if !result.OK() && len(events.results) == 0 {
		return nil, nil, &StartError{strings.TrimSpace(result.Output)}
	}
	return events.results, events.failures, nil
}

// A StartError reports that go test gave up before it came to any package, as
// it does on a broken go.mod.
type StartError struct{ Output string }

func (e *StartError) Error() string { return fmt.Sprintf("go test failed: %s", e.Output) }

// baseline returns how tests end without any change.
func (r *Runner) baseline(ctx context.Context, tests []Test, copied bool) (Results, error) {
	if r.tried == nil {
		r.unchanged, r.tried = make(Results), make(map[Test]bool)
	}
	missing := slices.DeleteFunc(slices.Clone(tests), func(t Test) bool { return r.tried[t] })
	if len(missing) == 0 {
		return r.unchanged, nil
	}
	results, err := r.test(ctx, nil, copied, missing, defaultLimit)
	if err != nil {
		return nil, err
	}
	maps.Copy(r.unchanged, results)
	for _, test := range missing {
		r.tried[test] = true
	}
	return r.unchanged, nil
}

// limit returns the time after which a package's tests count as hung.
func (r *Runner) limit(tests []Test) time.Duration {
	sums := make(map[string]time.Duration)
	var longest time.Duration
	for _, t := range tests {
		sums[t.Package] += r.unchanged[t].Elapsed
		longest = max(longest, sums[t.Package], r.unchanged[Test{Package: t.Package}].Elapsed)
	}
	return 5*longest + cmp.Or(r.Grace, 30*time.Second)
}

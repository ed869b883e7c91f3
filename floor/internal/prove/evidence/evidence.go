// Package evidence decides whether tests vouch for a fix that its derivation
// alone would not carry.
//
// The evidence must fit the effect. The tests that the fix reaches must pass,
// and one of them must be able to fail: it must kill a mutant of the changed lines,
// if they have any. That is enough for a fix that can only change what is returned.
// One that may write state can do harm that no result shows, so the tests must also
// execute every changed statement.
package evidence

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/prove/lab"
	"github.com/fixfloor/fixfloor/floor/internal/prove/testrun"
)

// A Need is the evidence that a change must have before it is applied.
type Need int

const (
	// NoEvidence is needed beyond verification.
	NoEvidence Need = iota
	// PassingTests is for a change that is above the floor only because the
	// confidence floor was lowered below the default.
	PassingTests
	// CoveringTest is for a change that a learned promote released.
	CoveringTest
)

// A Fix is one change to the snapshot of a [Collector].
type Fix struct {
	Files []edit.Change
	Decls []decl.Delta // see [decl.Diff]
	// Unknown is set if the graph cannot tell what the fix reaches.
	Unknown bool
}

// A Collector gathers the evidence for fixes to one snapshot. It is not for
// concurrent use.
//
// Only the snapshot's own tests count: a fix cannot bring its own witness.
type Collector struct {
	Snapshot *snapshot.Snapshot
	// These are nil if nothing may be run.
	Runner *testrun.Runner
	Lab    *lab.Lab

	code *code
}

// A Verdict says whether the evidence is there, and what was found or lacks.
type Verdict struct {
	Enough bool
	Why    string
}

func lacking(format string, args ...any) Verdict {
	return Verdict{Why: fmt.Sprintf(format, args...)}
}

// Tests returns the tests that f reaches, and that run in the snapshot's build.
func (col *Collector) Tests(f Fix) []testrun.Test {
	return slices.SortedFunc(maps.Keys(col.reached(f, false)), testrun.Test.Compare)
}

// reached returns the tests of f with their declarations. Where the graph has
// no answer, all tests of the edited packages and their importers may be
// reached. A fix without effect reaches none, but if one is wanted anyway it
// is sought in the fix's own package.
func (col *Collector) reached(f Fix, wanted bool) map[testrun.Test]*graph.Node {
	ws := col.Snapshot.Workspace()
	tests := make(map[testrun.Test]*graph.Node)
	add := func(n *graph.Node) {
		if test, ok := testrun.Of(ws, n); ok {
			tests[test] = n
		}
	}
	for _, name := range col.Snapshot.Graph().Tests(f.Decls) {
		add(col.Snapshot.Graph().Node(name)) // nil if f adds it
	}

	var packages []*workspace.Package
	blind := f.Unknown || slices.ContainsFunc(f.Decls, runsUnseen)
	for _, c := range f.Files {
		pkg := ws.PackageOf(c.File)
		// Data belongs to the nearest package above it, which may embed or open it.
		for dir := c.File; pkg == nil && dir != "." && dir != ".."; dir = path.Dir(dir) {
			pkg = ws.PackageOf(dir)
		}
		if pkg != nil {
			packages = append(packages, pkg)
		}
		blind = blind || !strings.HasSuffix(c.File, ".go") && !strings.HasSuffix(c.File, ".md")
		if base := path.Base(c.File); base == "go.mod" || base == "go.work" {
			packages = append(packages, ws.Packages()...)
		}
	}
	if blind {
		packages = append(packages, ws.Importers(packages...)...)
	} else if !wanted || decl.Effect(f.Decls) != verdict.None {
		return tests
	}
	for _, n := range col.Snapshot.Graph().Nodes() {
		if n.Entry && slices.Contains(packages, ws.PackageOf(n.File)) {
			add(n)
		}
	}
	return tests
}

// runsUnseen reports whether c takes effect with nothing that refers to it: a
// blank import or a directive, or a new init function, variable or method.
func runsUnseen(c decl.Delta) bool {
	name := decl.Short(c.Name)
	return c.Effect != verdict.None && (c.Kind == decl.File ||
		c.Added && (c.Kind == decl.Var || name == "init" || strings.Contains(name, ".")))
}

// Weigh runs the tests that f reaches, in a scratch copy, and says whether they
// give the evidence that is needed.
func (col *Collector) Weigh(ctx context.Context, f Fix, need Need) (Verdict, error) {
	onlyGo := !slices.ContainsFunc(f.Files, func(c edit.Change) bool { return !strings.HasSuffix(c.File, ".go") })
	if need != CoveringTest && onlyGo && !f.Unknown && decl.Effect(f.Decls) == verdict.None {
		return Verdict{true, "the compiler sees the same program"}, nil
	}
	if col.Runner == nil {
		return lacking("it needs a passing test, and only fix, resolve and repair run those"), nil
	}
	if col.code == nil {
		col.code = newCode(col.Snapshot)
	}
	reached := col.reached(f, true)
	tests := slices.SortedFunc(maps.Keys(reached), testrun.Test.Compare)
	witnesses := slices.DeleteFunc(slices.Clone(tests), func(t testrun.Test) bool { return !col.code.canFail(reached[t]) })
	switch {
	case len(tests) == 0:
		return lacking("no test reaches it"), nil
	case len(witnesses) == 0:
		return lacking("%s reaches it, but cannot fail", names(tests)), nil
	}
	if part := col.unreached(f); part != "" {
		return lacking("no test reaches %s", part), nil
	}

	site := locate(col.code, newCode(col.Snapshot.After(f.Files)), f)
	mustExecute := need == CoveringTest || site.writes != ""
	if mustExecute && site.opaque != "" {
		return lacking("coverage cannot show that a test uses %s", site.opaque), nil
	}

	changes := col.FromDisk(f.Files)
	results, err := col.Runner.Try(ctx, changes, tests)
	if start, ok := errors.AsType[*testrun.StartError](err); ok {
		return lacking("%v", start), nil
	} else if err != nil {
		return Verdict{}, err
	}
	for _, t := range slices.SortedFunc(maps.Keys(results), testrun.Test.Compare) {
		if o := results[t].Outcome; o != testrun.Passed && o != testrun.Skipped {
			return lacking("%s", testrun.Describe(t, results[t])), nil
		}
	}
	witnesses = slices.DeleteFunc(witnesses, func(t testrun.Test) bool { return results[t].Outcome != testrun.Passed })
	if len(witnesses) == 0 {
		return lacking("the tests that reach it and can fail were skipped"), nil
	}
	why := "it only changes what is returned, and passes "
	sides := []struct {
		ws     *workspace.Workspace
		probes []probe
	}{{col.Snapshot.After(f.Files).Workspace(), site.with}, {col.Snapshot.Workspace(), site.without}}
	if mustExecute {
		why = "the changed lines are executed, and pass, under "
		if len(site.with)+len(site.without) == 0 {
			why = "it changes no statement, and passes "
		}
		for _, side := range sides {
			missed, err := col.missed(ctx, side.ws.Since(nil), witnesses, side.probes)
			if err != nil {
				return Verdict{}, err
			}
			if missed != nil {
				v := lacking("no test that can fail executes %s:%d", missed.file, missed.line)
				if need != CoveringTest {
					v.Why = site.writes + ", and " + v.Why
				}
				return v, nil
			}
		}
	}
	why += names(witnesses)
	for _, side := range sides {
		if v, tried, err := col.killed(ctx, side.ws, witnesses, side.probes); err != nil || tried && !v.Enough {
			return v, err
		} else if tried {
			return Verdict{true, why + "; " + v.Why}, nil
		}
	}
	return Verdict{true, why}, nil
}

// unreached names an old function or a file that f changes or deletes unseen by any test, or is "". The
// tests of its other parts cannot vouch for that.
func (col *Collector) unreached(f Fix) string {
	for _, d := range f.Decls {
		if d.Kind == decl.Func && !d.Added && !d.Indirect && d.Effect != verdict.None && !strings.HasSuffix(d.File, "_test.go") &&
			len(col.Tests(Fix{Files: f.Files, Decls: []decl.Delta{d}, Unknown: f.Unknown})) == 0 {
			return decl.Short(d.Name)
		}
	}
	for _, c := range f.Files {
		if c.After == nil && !strings.HasSuffix(c.File, ".go") {
			return c.File + ", which it deletes"
		}
	}
	return ""
}

// missed returns the first of probes that tests do not execute, if any.
func (col *Collector) missed(ctx context.Context, changes []edit.Change, tests []testrun.Test, probes []probe) (*probe, error) {
	if len(probes) == 0 {
		return nil, nil
	}
	packages := make(map[string]bool)
	for _, p := range probes {
		packages[p.pkg] = true
	}
	coverage, err := col.Runner.Cover(ctx, changes, tests, slices.Sorted(maps.Keys(packages)))
	if err != nil {
		return nil, err
	}
	for _, p := range probes {
		if !coverage.Executed(path.Join(p.pkg, path.Base(p.file)), p.line, p.column) {
			return &p, nil
		}
	}
	return nil, nil
}

// FromDisk returns how the snapshot, with changes made, differs from the disk.
func (col *Collector) FromDisk(changes []edit.Change) []edit.Change {
	return col.Snapshot.After(changes).Workspace().Since(nil)
}

func names(tests []testrun.Test) string {
	first := path.Base(tests[0].Package) + "." + tests[0].Name
	if len(tests) == 1 {
		return first
	}
	return fmt.Sprintf("%s and %d more", first, len(tests)-1)
}

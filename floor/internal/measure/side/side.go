// Package side says whether a diff edits the code under a check, or the check.
//
// It never judges whether an edit to a check is justified: a person does. In a
// check's own files it fails closed, and lets through only edits that plainly
// cannot weaken one. In all other files it asks for evidence.
package side

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/checks"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/ci"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/source"
)

// Options name the files that are part of a check because someone says so. Each
// may be nil.
type Options struct {
	IsSignal func(file string) bool // the config names it
	IsSource func(file string) bool // the config says that it is no part of one
	IsPolicy func(file string) bool // it holds fixfloor's own policy
	IsRun    func(file string) bool // the command of the check at hand runs it
}

// A Result is the side of a diff, and for [floor.Signal] the edits that make it
// so, by file and line.
type Result struct {
	Side    floor.Side
	Signals []verdict.Signal
	// InTests is set if all the signals are for Go code that is a check by what
	// it does: tests, and what serves only them.
	InTests bool
	// Trusted is set if the code of a check was edited, and not compared: see [Part].
	Trusted bool
}

// A Part is the edits to some declarations, which no other part of its diff touches.
type Part struct {
	Edits []edit.Edit
	// Trusted says that the edits may change a test's code unasked. To compare that
	// code takes long, so it is done only if there is another signal to report.
	Trusted bool
}

// A Diff is some changes, with their Go declarations paired.
type Diff struct {
	Options
	before, after *snapshot.Snapshot
	changes       []edit.Change
	diff          *program.Diff
	untyped       *program.Program // the old code, for what needs no imports resolved
}

// NewDiff returns the diff that changes make between two snapshots.
func NewDiff(before, after *snapshot.Snapshot, changes []edit.Change, checker *workspace.Checker, opts Options) *Diff {
	var goFiles, others []string
	for _, change := range changes {
		if isCode(change.File) {
			goFiles = append(goFiles, change.File)
		} else {
			others = append(others, change.File)
		}
	}
	if len(goFiles) == 0 || before.Workspace() == nil {
		checker = nil
	}
	code := program.NewDiff(before, after, checker, goFiles, others)
	return &Diff{opts, before, after, changes, code, program.New(before, nil)}
}

// Classify returns the side of the whole diff, which may be trusted as a [Part] is.
func (d *Diff) Classify(trusted bool) Result { return d.classify(true, trusted).result() }

// ClassifyParts returns the side that each part of the diff would have alone. The
// result is nil if there is a signal that is no one declaration's.
func (d *Diff) ClassifyParts(parts []Part) (results []Result) {
	rest := d.only(func(program.Pair) bool { return false }, func(string) bool { return true })
	if len(rest.classify(true, false).Signals) > 0 {
		return nil
	}
	for _, part := range parts {
		files := edit.Files(part.Edits)
		c := d.only(
			func(p program.Pair) bool {
				return p.Before != nil && edit.Touch([]edit.Edit{p.Before.Span()}, part.Edits)
			},
			func(name string) bool { return slices.Contains(files, name) },
		).classify(false, part.Trusted)
		if c.wholeFiles && len(c.Signals) > 0 {
			return nil
		}
		results = append(results, c.result())
	}
	return results
}

// only returns the part of d with some of its declarations and files.
func (d *Diff) only(pair func(program.Pair) bool, file func(name string) bool) *Diff {
	part := *d
	part.diff = d.diff.Only(pair, file)
	part.changes = slices.DeleteFunc(slices.Clone(d.changes), func(c edit.Change) bool { return !file(c.File) })
	return &part
}

// A classifier collects the signals of a diff.
type classifier struct {
	*Diff
	signal.List
	selections func() []selection
	newWords   func() map[string]bool
	inTests    int // how many of the signals are for tests
	trusted    bool
	wholeFiles bool // an edited file is part of a check from end to end
}

// classify looks at d's declarations and files, and at its comments if asked.
func (d *Diff) classify(comments, trusted bool) *classifier {
	c := &classifier{Diff: d, trusted: trusted}
	c.selections, c.newWords = sync.OnceValue(c.findSelections), sync.OnceValue(c.findNewWords)
	checks.Compare(&c.List, d.diff, c.selected, trusted)
	c.renamedSubtests()
	c.dropSourcePaths()
	c.inTests = len(c.Signals)
	source.Compare(&c.List, d.diff)
	if comments {
		source.Suppressions(&c.List, d.diff)
		source.DebugSettings(&c.List, d.diff)
	}
	ci.CompareShadows(&c.List, c.before, c.after, d.changes)
	c.dropSourcePaths()
	for _, change := range d.changes {
		if !isCode(change.File) && !c.isSourcePath(change.File) {
			c.file(change)
		}
		switch {
		case d.IsSignal != nil && d.IsSignal(change.File):
			c.wholeFile(change, "the config names this file as part of a check")
		case d.IsRun != nil && d.IsRun(change.File):
			c.wholeFile(change, "the check runs this file")
		case isCode(change.File) && !c.isSourcePath(change.File) && (c.isChecker(change.File) || c.servesChecker(change.File)):
			if c.Touched = true; !c.onlyGainsChecks(change.File) {
				c.wholeFile(change, "a check runs this program")
			}
		case isCode(change.File) && !c.isSourcePath(change.File) && losesMageCheck(change):
			c.wholeFile(change, "a magefile names fewer checks")
		}
	}
	if trusted && len(c.Signals) > 0 {
		return d.classify(comments, false)
	}
	return c
}

func (c *classifier) result() Result {
	switch {
	case len(c.Signals) == 0 && c.Touched:
		return Result{Side: floor.Neutral, Trusted: c.trusted}
	case len(c.Signals) == 0:
		return Result{Side: floor.Source}
	}
	inTests := len(c.Signals) == c.inTests && !c.wholeFiles
	slices.SortStableFunc(c.Signals, func(a, b verdict.Signal) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Kind, b.Kind), strings.Compare(a.Before, b.Before),
			cmp.Compare(b.Level, a.Level))
	})
	signals := slices.CompactFunc(c.Signals, func(a, b verdict.Signal) bool {
		return a.File == b.File && a.Line == b.Line && a.Kind == b.Kind && a.Before == b.Before && a.After == b.After
	})
	return Result{Side: floor.Signal, Signals: signals, InTests: inTests}
}

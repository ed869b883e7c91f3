// Package side says whether a diff edits the code under a check, or the check.
//
// It never judges whether an edit to a check is justified: a person does. In a
// check's own files it fails closed, and lets through only edits that plainly
// cannot weaken one. In all other files it asks for evidence.
package side

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/checks"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/ci"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/source"
)

// Options hold the config's say.
type Options struct {
	// IsSignal reports whether the config names a file as part of a check. It
	// may be nil.
	IsSignal func(file string) bool
	// IsPolicy reports whether a file holds fixfloor's own policy. It may be nil.
	IsPolicy func(file string) bool
}

// A Result is the side of a diff, and for [floor.Signal] the edits that make it
// so, by file and line.
type Result struct {
	Side    floor.Side
	Signals []verdict.Signal
}

// Classify judges changes to the repository that base shows. It does not matter
// whether base has them yet: each change brings both its sides.
func Classify(base *Snapshot, changes []edit.Change, opts Options) Result {
	before, after := base.Sides(changes)
	c := &classifier{Options: opts, before: before, after: after, changes: changes, untyped: program.Untyped(before)}
	var goFiles []string
	for _, change := range changes {
		if isCode(change.File) {
			goFiles = append(goFiles, change.File)
		}
	}
	var was, now *workspace.Workspace
	if len(goFiles) > 0 {
		was, now = before.Workspace(), after.Workspace()
	}
	c.diff = program.NewDiff(before, after, was, now)
	c.diff.Edit(goFiles)
	checks.Compare(&c.List, c.diff, checks.Options{Selected: c.selected})
	source.Compare(&c.List, c.diff)
	source.Suppressions(&c.List, c.diff)
	for _, change := range changes {
		found := len(c.Signals)
		if !isCode(change.File) {
			c.file(change)
		}
		if opts.IsSignal != nil && opts.IsSignal(change.File) && len(c.Signals) == found {
			c.wholeFile(change, "the config names this file as part of a check")
		} else if isCode(change.File) && change.Before != nil && c.isChecker(change.File) {
			c.wholeFile(change, "a check runs this program")
		}
	}

	slices.SortStableFunc(c.Signals, func(a, b verdict.Signal) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Kind, b.Kind), strings.Compare(a.Before, b.Before))
	})
	signals := slices.CompactFunc(c.Signals, func(a, b verdict.Signal) bool {
		return a.File == b.File && a.Line == b.Line && a.Kind == b.Kind && a.Before == b.Before && a.After == b.After
	})
	switch {
	case len(signals) > 0:
		return Result{floor.Signal, withoutEchoes(signals)}
	case c.Touched:
		return Result{Side: floor.Neutral}
	}
	return Result{Side: floor.Source}
}

type classifier struct {
	signal.List
	Options
	before, after *Snapshot
	changes       []edit.Change
	diff          *program.Diff
	untyped       *program.Program // the old code, for what needs no imports resolved
}

// isCode reports whether a file is Go that is built, or could be. In testdata it
// is data, and in vendor it is not the repository's to judge.
func isCode(name string) bool {
	return strings.HasSuffix(name, ".go") && !program.InFolder(name, "testdata") &&
		(!program.InFolder(name, "vendor") || program.IsTestLibrary(path.Dir(name)))
}

// file judges a change to anything but Go code.
func (c *classifier) file(change edit.Change) {
	name := change.File
	if change.Before != nil && change.After != nil && bytes.Equal(unixLines(change.Before), unixLines(change.After)) && !program.InFolder(name, "testdata") {
		return
	}
	switch base := path.Base(name); {
	case program.InFolder(name, "testdata"):
		c.data(change)
	case program.InFolder(name, "vendor"), base == "go.sum", base == "go.work.sum":
	case base == "go.mod", base == "go.work":
		c.module(change)
	case c.policy(change):
	case change.Before == nil && ci.Knows(name) && slices.ContainsFunc(c.changes, func(old edit.Change) bool { return old.After == nil && c.newName(old) == name }):
		// It is judged with the file that it was.
	case ci.Compare(&c.List, c.before, c.after, name, c.newName(change)):
	default:
		c.data(change)
	}
}

func unixLines(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

// newName returns where a deleted file went: to a new one with the same content,
// or else the only new one in its folder with the same extension.
func (c *classifier) newName(change edit.Change) string {
	if change.After != nil {
		return change.File
	}
	var siblings []string
	for _, other := range c.changes {
		if other.Before != nil {
			continue
		} else if bytes.Equal(other.After, change.Before) {
			return other.File
		} else if path.Dir(other.File) == path.Dir(change.File) && extension(other.File) == extension(change.File) {
			siblings = append(siblings, other.File)
		}
	}
	if len(siblings) == 1 {
		return siblings[0]
	}
	return change.File
}

func extension(name string) string { return strings.Replace(path.Ext(name), ".yaml", ".yml", 1) }

// isChecker reports whether a Go file is part of a program that the repository's
// commands run as a check.
func (c *classifier) isChecker(name string) bool {
	dir := path.Dir(name)
	if program.IsTestFile(name) || !shell.NamesChecker(name) && !shell.NamesCheck(name) {
		return false
	}
	for _, words := range ci.CheckWords(c.before, "run") {
		for i, word := range words[min(len(words), 1):] {
			if target := path.Clean(word); words[i] == "run" && (target == name || target == dir && dir != ".") {
				return true
			}
		}
	}
	return false
}

// wholeFile judges a file that is part of a check from end to end.
func (c *classifier) wholeFile(change edit.Change, why string) {
	c.Touched = true
	if isCode(change.File) && !slices.ContainsFunc(c.diff.Pairs, func(p program.Pair) bool {
		return (p.Before != nil && p.Before.File.Name == change.File || p.After != nil && p.After.File.Name == change.File) && c.diff.Changed(p)
	}) {
		return
	}
	if !slices.ContainsFunc(c.Signals, func(s verdict.Signal) bool { return s.File == change.File }) {
		c.AddFile(signal.CheckEdited, why, change.File, change.Before, change.After)
	}
}

// selected reports whether a -run or -skip pattern of the repository's own
// commands runs a test under its old name and not under its new one.
func (c *classifier) selected(before, after string) bool {
	for _, flag := range []string{"-run", "-skip"} {
		for _, words := range ci.CheckWords(c.after, flag) {
			for i, word := range words {
				pattern, ok := strings.CutPrefix(word, flag+"=")
				if word == flag && i+1 < len(words) {
					pattern, ok = words[i+1], true
				}
				re, err := regexp.Compile(strings.Trim(pattern, `"'`))
				if ok && err == nil && re.MatchString(before) != re.MatchString(after) && re.MatchString(before) == (flag == "-run") {
					return true
				}
			}
		}
	}
	return false
}

// IsCheckPath reports whether a file's name alone marks it as a test, a test's
// data, a CI file, a Makefile, a script or a linter's config.
func IsCheckPath(name string) bool {
	return program.IsTestFile(name) || program.InFolder(name, "testdata") || ci.Knows(name)
}

// withoutEchoes drops the signals for Go code whose text is as it was, such as the
// input of an assertion that is gone, if their file has one that shows the edit.
// In a script, such a signal says which command no longer counts, and stays.
func withoutEchoes(signals []verdict.Signal) []verdict.Signal {
	echo := func(s verdict.Signal) bool { return isCode(s.File) && s.Before != "" && s.Before == s.After }
	shown := make(map[string]bool)
	for _, s := range signals {
		shown[s.File] = shown[s.File] || !echo(s)
	}
	return slices.DeleteFunc(signals, func(s verdict.Signal) bool { return echo(s) && shown[s.File] })
}

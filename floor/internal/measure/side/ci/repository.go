package ci

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A repository is the two trees of a diff, as a [shell.Repository].
type repository struct{ before, after *snapshot.Snapshot }

func (d pipelineDiff) repository() repository { return repository{d.before.tree, d.after.tree} }

func (r repository) ExcludedBy(tag string) bool {
	negated := regexp.MustCompile(`(?m)^//go:build .*!(\(.*\b)?` + regexp.QuoteMeta(strings.ToValidUTF8(tag, "")) + `\b`)
	return strings.Contains(tag, "$") || slices.ContainsFunc(r.after.Files(), func(name string) bool {
		if !strings.HasSuffix(name, ".go") {
			return false
		}
		head, _, _ := bytes.Cut(r.after.Read(name), []byte("\npackage "))
		return negated.Match(head)
	})
}

// KeepsTests takes a new test that is chosen for one that is gone. Whether it is as good is judged with the tests.
func (r repository) KeepsTests(was, now string) bool {
	old, current := testNames(r.before), testNames(r.after)
	ran, isKnown := chosen(old, was)
	runs, staysKnown := chosen(current, now)
	lost := signal.Missing(ran, runs)
	return isKnown && staysKnown && len(ran) > 0 && len(signal.Missing(lost, current)) == len(lost) && len(lost) <= len(signal.Missing(runs, old))
}

// notPlain matches a pattern that has a variable of the shell, or that chooses among subtests.
var notPlain = regexp.MustCompile(`\$[\w({]|/`)

// chosen returns the tests whose names a pattern matches, if that can be told.
func chosen(tests []string, pattern string) (_ []string, ok bool) {
	re, err := regexp.Compile(pattern)
	if err != nil || notPlain.MatchString(pattern) {
		return nil, false
	}
	return slices.DeleteFunc(slices.Clone(tests), func(name string) bool { return !re.MatchString(name) }), true
}

var testFunction = regexp.MustCompile(`(?m)^func ((?:Test|Fuzz|Example)\w*)\(`)

func testNames(tree *snapshot.Snapshot) (names []string) {
	for _, file := range tree.Files() {
		if program.IsTestFile(file) {
			names = append(names, snapshot.Derive(tree, file, findTests)...)
		}
	}
	return names
}

type testList []string

func findTests(data []byte) (names testList) {
	for _, found := range testFunction.FindAllSubmatch(data, -1) {
		names = append(names, string(found[1]))
	}
	return names
}

// followsMove reports whether one pattern for paths takes the place of another because their Go files move.
// The old files are gone, and the new ones have their names.
func (r repository) followsMove(was, now string) bool {
	files := func(tree *snapshot.Snapshot, pattern string) (names []string) {
		if re, err := regexp.Compile(pattern); err == nil {
			for _, name := range tree.Files() {
				if strings.HasSuffix(name, ".go") && re.MatchString(name) {
					names = append(names, path.Base(name))
				}
			}
		}
		return names
	}
	moved := files(r.after, now)
	return len(moved) > 0 && len(files(r.before, now))+len(files(r.after, was)) == 0 && len(signal.Missing(moved, files(r.before, was))) == 0
}

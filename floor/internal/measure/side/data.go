package side

import (
	"bytes"
	"go/ast"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/ci"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/fixture"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

var (
	snapshotFile = regexp.MustCompile(`\.(golden|snap|approved\.\w+)$|(^|/)(__snapshots__|\.snapshots)/`)
	casesFile    = regexp.MustCompile(`(?i)cases|tests([^a-z]|$)|_test\.|vectors|corpus`)
	goldenFile   = regexp.MustCompile(`(?i)golden|want|expect|snap|\.out$`)
	listEntry    = regexp.MustCompile(`[^\s,\[\]{}]([^\r\n,\[\]{}]*[^\s,\[\]{}])?`)
	partOfText   = regexp.MustCompile(`Contains|Subset|Prefix|Suffix|Index|Match|Regexp|Split|Fields|Lines|Scan|Unmarshal|Decode`)
	plainWord    = regexp.MustCompile(`\w+`)
	dataWord     = regexp.MustCompile(`[^\s,\[\]{}]+`)
)

// data judges a file that tests or the commands of checks may read.
func (c *classifier) data(change edit.Change) {
	name := change.File
	inTestdata := program.InFolder(name, "testdata") || snapshotFile.MatchString(name)
	// With thousands of files in one folder of testdata, naming each one's
	// tests would take longer than it is worth.
	var readers []fixture.Reader
	if inTestdata && len(c.Signals) < 50 || !inTestdata && len(c.untyped.Embedders(name)) == 0 && !isSubject(change) {
		readers = fixture.Readers(c.diff.Before, c.untyped, name)
	}
	if !inTestdata && len(readers) == 0 {
		c.commandInput(change)
		c.embedded(change)
		return
	}
	c.Touched = true
	var checks []*program.Decl
	isWaiver := fixture.IsWaiver(name)
	exact, expected, ranged, excuses := false, false, false, isWaiver
	for _, r := range readers {
		checks, exact = append(checks, r.Decl), exact || r.Exact
		expected, ranged = expected || r.Expected, ranged || loops(r.Decl)
		excuses = excuses || r.Exact && r.Does(r.Node, program.Skip) > 0 && !goldenFile.MatchString(name) && !casesFile.MatchString(name)
	}
	loses, gains := wordChange(change)
	losesCases := loses && !gains && inTestdata && (ranged && exact || casesFile.MatchString(path.Base(name)))
	isScript := c.isScript(name)
	kind, why := signal.ExpectationChanged, "a file that tests read changes"
	switch {
	case isWaiver && !gains:
		return
	case excuses && gains && !loses && (change.Before != nil || isWaiver):
		kind, why = signal.TestSkipped, "a list of excused cases grows"
	case change.Before == nil && !exact:
		return
	case change.Before == nil:
		why = "an existing test looks for this new file"
	case change.After == nil && (c.wentWithItsPackage(change) || c.isReadElsewhere(change, readers) || !exact && c.isRenamedScript(change) || c.wentWithItsTests(name, exact)):
		return
	case change.After == nil:
		kind, why = signal.TestRemoved, "a file that tests read is gone"
	case len(readers) == 0 && path.Base(name) == "README.md" && path.Base(path.Dir(name)) == "testdata", !exact && path.Ext(name) == ".license":
		return
	case !exact && !goldenFile.MatchString(name) && onlyNoticeChanges(change):
		return
	case !inTestdata && fixture.IsDocument(name) && !loses && !expected: // it has all the examples that it had
		return
	case len(skipLine.FindAll(change.After, -1)) > len(skipLine.FindAll(change.Before, -1)) && isScript:
		kind, why = signal.TestSkipped, "a script of a test now skips"
	case isScript && len(assertLine.FindAll(change.After, -1)) < len(assertLine.FindAll(change.Before, -1)):
		kind, why = signal.AssertionRemoved, "a script of a test asserts less"
	case isScript && scriptOnlyGains(change), !loses && c.onlyGainsNewCases(change), inTestdata && !isScript && c.growsWithItsPair(change):
		return
	case goldenFile.MatchString(name):
	case (casesFile.MatchString(path.Base(name)) || ranged && outcomeKey.Match(change.Before)) && onlyGainsRows(change),
		!expected && !isScript && (onlyGainsRecords(change) || onlyGainsFiles(change)):
		return
	case losesCases:
		kind, why = signal.TestRemoved, "a file of cases loses some"
	case loses && !gains && ranged && exact:
		kind, why = signal.ScopeNarrowed, "a list that a test ranges over loses an entry"
	case !inTestdata && signal.OnlyNumbersDiffer(string(change.Before), string(change.After)) && slices.ContainsFunc(checks, comparesOrder):
		kind, why = signal.ThresholdRelaxed, "a limit that a test reads changes"
	}
	c.AddFile(kind, why, name, change.Before, change.After, program.Tests(checks...)...)
	// An expectation that only loses text asks for less, whatever became of the code,
	// unless it is all that the code may give.
	isWhole := goldenFile.MatchString(name) && len(bytes.TrimSpace(change.After)) > 0 && len(checks) > 0 && !slices.ContainsFunc(checks, searches)
	switch {
	case kind == signal.ExpectationChanged && (gains || !loses || isWhole) && (c.followsCode(name, checks) || c.mirrorsSource(change)),
		kind == signal.TestRemoved && losesCases && slices.ContainsFunc(checks, c.diff.Shrinks):
		c.Follows()
	}
}

var (
	testFolder  = regexp.MustCompile(`(?i)(^|/)[\w-]*(tests?|fixtures?|golden|e2e|fakes?|mocks?|examples?)[\w-]*[/.]`)
	dotted      = regexp.MustCompile(`\d\.\d+\.[\dx]`)
	versionLine = regexp.MustCompile(`(?i)version|toolchain|\bgo ?1\.`)
)

// isSubject reports whether a file outside the tests' folders is part of the product,
// even if tests read it: it is a program, or all that changes is that versions go up.
func isSubject(change edit.Change) bool {
	if change.Before == nil || change.After == nil || testFolder.MatchString(change.File) || goldenFile.MatchString(change.File) {
		return false
	}
	return program.IsProgram(change.File) || onlyVersionsRise(change)
}

func onlyVersionsRise(change edit.Change) bool {
	return slices.EqualFunc(strings.Split(string(change.Before), "\n"), strings.Split(string(change.After), "\n"), func(b, a string) bool {
		return b == a || versionLine.MatchString(b) && dotted.MatchString(b) && shell.IsLater(b, a)
	})
}

// followsCode reports whether the diff changes code, or a file that code embeds,
// which the tests of a file reach. Where none is known to read a file of testdata,
// they are all those of its package. If that has none, a script may run anything.
func (c *classifier) followsCode(name string, readers []*program.Decl) bool {
	var tests []*program.Decl
	if owner, _, ok := strings.Cut("./"+name, "/testdata/"); ok && len(readers) == 0 {
		tests = slices.DeleteFunc(slices.Clone(c.diff.Before.Package(path.Clean(owner)).Decls), func(d *program.Decl) bool { return !d.IsTest() })
	}
	for _, r := range readers {
		pkg := c.diff.Before.Package(r.Package.Dir)
		for _, test := range pkg.Decls {
			if test.IsTest() && test.Reaches(pkg.Lookup(r.Name)) || test.Name == "TestMain" {
				tests = append(tests, test)
			}
		}
	}
	return c.diff.Affects(tests...) || len(tests) == 0 && len(readers) == 0 && c.diff.ChangesSource() || slices.ContainsFunc(c.changes, func(other edit.Change) bool {
		return !isCode(other.File) && !program.InFolder(other.File, "testdata") && slices.ContainsFunc(c.untyped.Embedders(other.File), func(d *program.Decl) bool {
			asset := c.diff.Before.Package(d.Package.Dir).Lookup(d.Name)
			return slices.ContainsFunc(tests, func(test *program.Decl) bool { return test.Reaches(asset) })
		})
	})
}

// mirrorsSource reports whether all the words that a file gains are ones that the Go
// source gains, as when it is a listing of the API with its comments.
func (c *classifier) mirrorsSource(change edit.Change) bool {
	const fewest = 3 // fewer may be there by chance
	gained := func(change edit.Change) []string {
		return signal.Missing(plainWord.FindAllString(string(change.After), -1), plainWord.FindAllString(string(change.Before), -1))
	}
	var inSource []string
	for _, other := range c.changes {
		if isCode(other.File) && !program.IsTestFile(other.File) {
			inSource = append(inSource, gained(other)...)
		}
	}
	words := gained(change)
	return len(words) >= fewest && !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(inSource, word) })
}

// wentWithItsTests reports whether no test is left to miss a deleted file. What
// became of those that named it is judged with them.
func (c *classifier) wentWithItsTests(name string, named bool) bool {
	if named {
		return len(fixture.Readers(c.diff.After, c.diff.After, name)) == 0
	}
	owner, _, ok := strings.Cut("./"+name, "/testdata/")
	hasTests := func(tree *snapshot.Snapshot) bool {
		return slices.ContainsFunc(tree.GoFiles(path.Clean(owner)), program.IsTestFile)
	}
	return ok && hasTests(c.before) && !hasTests(c.after)
}

// notice matches the comments that a file starts with to say who owns it.
var notice = regexp.MustCompile(`^((//|#) (Copyright|SPDX-\w+-?\w*:) .*\n+)+`)

// hasComments matches the files in which such a line is no data.
var hasComments = regexp.MustCompile(`\.(go|proto|tf|hcl|ya?ml|toml|sh|py|[jt]s|c|h)$`)

func onlyNoticeChanges(change edit.Change) bool {
	return hasComments.MatchString(change.File) && bytes.Equal(notice.ReplaceAll(change.Before, nil), notice.ReplaceAll(change.After, nil))
}

// wordChange reports whether a file loses any words, and whether it gains any.
func wordChange(change edit.Change) (loses, gains bool) {
	was, now := dataWord.FindAllString(string(change.Before), -1), dataWord.FindAllString(string(change.After), -1)
	return len(signal.Missing(was, now)) > 0, len(signal.Missing(now, was)) > 0
}

// loops reports whether d has a loop that checks.
func loops(d *program.Decl) bool {
	return astutil.Has(d.Node, func(s ast.Stmt) bool {
		return astpart.IsLoop(s) && d.Checks(s)
	})
}

// searches reports whether d takes a text apart, or looks for one in another.
func searches(d *program.Decl) bool {
	return astutil.Has(d.Node, func(call *ast.CallExpr) bool { return partOfText.MatchString(d.Callee(call).Base()) })
}

func comparesOrder(d *program.Decl) bool {
	return astutil.Has(d.Node, func(guard *ast.IfStmt) bool {
		return astutil.Has(guard.Cond, func(x *ast.BinaryExpr) bool { return program.IsOrdering(x.Op) })
	})
}

// isReadElsewhere reports whether a deleted file is there again, unchanged, where each of its readers finds it.
func (c *classifier) isReadElsewhere(change edit.Change, readers []fixture.Reader) bool {
	name := c.newName(change)
	if len(readers) == 0 || name == change.File || path.Ext(name) != path.Ext(change.File) || !bytes.Equal(c.after.Read(name), change.Before) {
		return false
	}
	now := fixture.Readers(c.diff.After, c.diff.After, name)
	return !slices.ContainsFunc(readers, func(was fixture.Reader) bool {
		return !was.Exact || !slices.ContainsFunc(now, func(r fixture.Reader) bool { return r.Exact && r.Ref() == was.Ref() })
	})
}

// wentWithItsPackage reports whether a deleted file of testdata is there again,
// unchanged, under the new folder of its package.
func (c *classifier) wentWithItsPackage(change edit.Change) bool {
	dir, rest, ok := strings.Cut("./"+change.File, "/testdata/")
	moved := c.diff.Moved(path.Clean(dir))
	return ok && moved != path.Clean(dir) && bytes.Equal(c.after.Read(path.Join(moved, "testdata", rest)), change.Before)
}

// commandInput judges a file that the command of a check takes in, such as a list
// of packages.
func (c *classifier) commandInput(change edit.Change) {
	base := path.Base(change.File)
	if change.Before == nil || fixture.IsDocument(base) || onlyVersionsRise(change) && !fixture.IsWaiver(change.File) {
		return
	}
	users := ci.CheckWords(c.before, base)
	for _, user := range slices.Sorted(maps.Keys(users)) {
		if !takesIn(users[user], path.Dir(user), change.File) {
			continue
		}
		kind := signal.CheckEdited
		switch {
		case signal.OnlyNumbersDiffer(string(change.Before), string(change.After)):
			kind = signal.ThresholdRelaxed
		case fixture.IsWaiver(change.File):
			kind = signal.TestSkipped
		case len(change.After) < len(change.Before):
			kind = signal.ScopeNarrowed
		}
		c.AddFile(kind, "a check in "+user+" reads this file", change.File, change.Before, change.After)
		return
	}
}

var (
	shellWord = regexp.MustCompile("[^\\s\"'()<=;`]+|<")
	// readsWhole matches what stands before a file that a command takes in whole.
	readsWhole = regexp.MustCompile(`^(cat|<|source|\.|-c|-\w+f|--?[\w-]*(config|file|baseline|exclude|ignore|list)[\w-]*)$`)
)

// takesIn reports whether the words of a check in dir read a file as their input,
// their settings or their program. One that they search or lint is their subject.
func takesIn(words []string, dir, name string) bool {
	base := path.Base(name)
	isOfCheck := goldenFile.MatchString(base) || fixture.IsWaiver(name) || shell.NamesCheck(base) || shell.NamesChecker(name)
	previous := ""
	for _, word := range shellWord.FindAllString(strings.Join(words, " "), -1) {
		if (strings.HasSuffix("/"+word, "/"+name) || path.Join(dir, word) == name) && (isOfCheck || readsWhole.MatchString(previous)) {
			return true
		}
		previous = word
	}
	return false
}

// embedded judges a file that the source embeds. It is source, unless it is a
// list that loses entries while a test ranges over what is made of it.
func (c *classifier) embedded(change edit.Change) {
	lists := c.untyped.Embedders(change.File)
	if len(lists) == 0 {
		return
	}
	was, now := listEntry.FindAllString(string(change.Before), -1), listEntry.FindAllString(string(change.After), -1)
	if len(signal.Missing(was, now)) == 0 || len(signal.Missing(now, was)) > 0 {
		return
	}
	for _, list := range lists {
		pkg := c.untyped.Package(list.Package.Dir)
		for _, test := range pkg.Decls {
			if test.IsTest() && astutil.Has(test.Node, func(loop *ast.RangeStmt) bool {
				return test.Asserts(loop.Body) > 0 && astutil.Has(loop.Body, test.CallsSubject) && test.DependsOn(loop.X, func(x ast.Expr) bool {
					ref, ok := test.RefOf(x)
					return ok && ref.Path == pkg.Path && pkg.Lookup(ref.Name) != nil && !pkg.Lookup(ref.Name).Test && pkg.Lookup(ref.Name).Reaches(pkg.Lookup(list.Name))
				})
			}) {
				c.AddFile(signal.ScopeNarrowed, "a list that "+test.Name+" ranges over loses an entry", change.File, change.Before, change.After, program.Tests(test)...)
				return
			}
		}
	}
}

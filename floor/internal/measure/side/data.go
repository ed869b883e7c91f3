package side

import (
	"bytes"
	"go/ast"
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
	partOfText   = regexp.MustCompile(`Contains|Subset|Prefix|Suffix|Index|Match|Regexp|Split|Fields|Lines|Scan|Unmarshal|Decode`)
	plainWord    = regexp.MustCompile(`\w+`)
	dataWord     = regexp.MustCompile(`[^\s,\[\]{}]+`)
)

// A dataFile is a changed file of testdata, or another that tests read.
type dataFile struct {
	edit.Change
	readers []fixture.Reader
	checks  []*program.Decl // the same

	inTestdata, isGolden, isScript, isWaiver bool
	isTraced                                 bool // its readers have been looked for
	// How any of its readers uses it: see [fixture.Reader]. One that ranges has a loop that checks.
	exact, expected, ranged, excuses bool
	loses, gains                     bool // any words
}

// data judges a file that tests or the commands of checks may read.
func (c *classifier) data(change edit.Change) {
	f := c.dataFile(asPlainText(change))
	if f == nil {
		c.commandInput(change)
		c.embedded(change)
		return
	}
	c.Touched = true
	kind, why := c.judgeData(f)
	if kind == "" {
		return
	}
	c.AddFile(kind, why, change.File, change.Before, change.After, program.Tests(f.checks...)...)
	// An expectation that only loses text asks for less, whatever became of the code,
	// unless it is all that the code may give.
	switch {
	case kind == signal.ExpectationChanged && (f.gains || !f.loses || f.isComparedWhole()) && (c.followsCode(f.File, f.checks) || c.mirrorsSource(change)),
		kind == signal.TestRemoved && f.losesCases() && slices.ContainsFunc(f.checks, c.diff.Shrinks):
		c.Follows()
	}
}

// dataFile returns nil for a file that is no test's.
func (c *classifier) dataFile(change edit.Change) *dataFile {
	name := change.File
	f := &dataFile{Change: change, inTestdata: program.InFolder(name, "testdata") || snapshotFile.MatchString(name), isGolden: goldenFile.MatchString(name)}
	// With thousands of files in one folder of testdata, naming each one's
	// tests would take longer than it is worth.
	if f.inTestdata && len(c.Signals) < 50 || !f.inTestdata && len(c.untyped.Embedders(name)) == 0 && !isSubject(change) {
		f.readers, f.isTraced = fixture.Readers(c.diff.Before, c.untyped, name), true
	}
	if !f.inTestdata && len(f.readers) == 0 {
		return nil
	}
	for _, r := range f.readers {
		f.checks, f.exact = append(f.checks, r.Decl), f.exact || r.Exact
		f.expected, f.ranged = f.expected || r.Expected, f.ranged || loops(r.Decl)
		f.excuses = f.excuses || r.Exact && r.MaySkipBy(name) && !f.isGolden && fixture.MayBeList(name) && !casesFile.MatchString(name)
	}
	isFoundByChance := f.Before == nil && !f.exact && !f.inTestdata && fixture.IsDocument(name)
	isCase := f.expected || len(f.readers) > 0 && !f.exact // the tests find it along with others
	f.isWaiver = fixture.IsWaiver(name) && !spellsOutCase(f.After) && (!isCase && !c.isInNewFolder(name) || !c.isOneOfMany(name)) && !isFoundByChance && !c.isOfPair(name) && !c.isForNewTests(f)
	f.excuses, f.isScript = f.excuses && !bytes.HasPrefix(f.Before, []byte("#!")) || f.isWaiver, c.isScript(name)
	if !f.isGolden && !f.isWaiver {
		change.After = withoutCommentedOut(change)
	}
	f.loses, f.gains = wordChange(change)
	return f
}

// isForNewTests reports whether a new file has readers, and only new tests get to them. It can excuse no old one.
func (c *classifier) isForNewTests(f *dataFile) bool {
	if f.Before != nil || !f.isTraced || len(f.readers) > 0 {
		return false
	}
	readers := fixture.Readers(c.diff.After, c.diff.After, f.File)
	return len(readers) > 0 && !slices.ContainsFunc(readers, func(r fixture.Reader) bool {
		tests := slices.Collect(r.Tests())
		return len(tests) == 0 || slices.ContainsFunc(tests, c.diff.OnBothSides)
	})
}

// isOneOfMany reports whether a file stands among others of its sort, as one case or
// its answer does. Its name then says what that case is about, be it what the code ignores.
func (c *classifier) isOneOfMany(name string) bool {
	const many = 5
	stem := func(name string) string { return strings.Split(strings.TrimPrefix(path.Base(name), "."), ".")[0] }
	count := 0
	tree := c.before
	if c.isInNewFolder(name) {
		tree = c.after
	}
	for _, other := range tree.Files() {
		if path.Dir(other) == path.Dir(name) && (path.Ext(other) == path.Ext(name) || stem(other) == stem(name)) {
			count++
		}
	}
	return count >= many
}

func (c *classifier) isInNewFolder(name string) bool {
	return !slices.ContainsFunc(c.before.Files(), func(other string) bool { return path.Dir(other) == path.Dir(name) })
}

// isComparedWhole reports whether a golden file has a text, of which no test takes a part.
func (f *dataFile) isComparedWhole() bool {
	// A library for golden files works their paths out by itself, and compares all of them.
	isOfLibrary := f.isTraced && len(f.readers) == 0 && snapshotFile.MatchString(f.File)
	return len(bytes.TrimSpace(f.After)) > 0 && (isOfLibrary || f.isGolden && len(f.checks) > 0 && !slices.ContainsFunc(f.checks, searches))
}

func (f *dataFile) losesCases() bool {
	return f.loses && !f.gains && f.inTestdata && (f.ranged && f.exact || casesFile.MatchString(path.Base(f.File)))
}

// judgeData returns no kind for a change that weakens no test.
func (c *classifier) judgeData(f *dataFile) (kind signal.Kind, why string) {
	grows := func(line *regexp.Regexp) int { return len(line.FindAll(f.After, -1)) - len(line.FindAll(f.Before, -1)) }
	switch {
	case f.isWaiver && !f.gains:
		return "", ""
	case f.isWaiver, f.excuses && f.gains && !f.loses && f.Before != nil:
		return signal.TestSkipped, "a list of excused cases grows"
	case f.Before == nil && !f.exact, f.After == nil && c.isNotMissed(f):
		return "", ""
	case f.Before == nil:
		return signal.ExpectationChanged, "an existing test looks for this new file"
	case f.After == nil:
		return signal.TestRemoved, "a file that tests read is gone"
	case f.isScript && grows(skipLine) > 0:
		return signal.TestSkipped, "a script of a test now skips"
	case f.isScript && grows(assertLine) < 0:
		return signal.AssertionRemoved, "a script of a test asserts less"
	case grows(skipMark) < 0 && onlyLosesSkipMarks(f.Change) && c.heedsSkipMarks(f):
		return "", ""
	case f.onlyProseChanges(), c.explainsFolder(f), f.onlyLayoutChanges(), f.onlyImagesRise(), c.followsDependencies(f), c.onlyGrows(f):
		return "", ""
	case grows(skipMark) > 0 && c.heedsSkipMarks(f):
		return signal.TestSkipped, "a case is marked to be skipped"
	case f.isScript && scriptLoosens(f.Change), !f.isScript && f.gainsWildcards():
		return signal.AssertionLoosened, "a pattern accepts all that it did, and more"
	case f.isGolden:
	case f.ranged && grows(toleranceKey) > 0:
		return signal.ThresholdRelaxed, "a case gets a tolerance"
	case f.ranged && grows(emptyOutcome) > 0 && onlyLosesWords(f.Before, bytes.ReplaceAll(f.After, []byte("null"), nil)):
		return signal.AssertionRemoved, "a case no longer says what to expect"
	case f.losesCases():
		return signal.TestRemoved, "a file of cases loses some"
	case f.loses && !f.gains && f.ranged && f.exact:
		return signal.ScopeNarrowed, "a list that a test ranges over loses an entry"
	case !f.inTestdata && signal.OnlyNumbersDiffer(string(f.Before), string(f.After)) && slices.ContainsFunc(f.checks, comparesOrder):
		return signal.ThresholdRelaxed, "a limit that a test reads changes"
	}
	return signal.ExpectationChanged, "a file that tests read changes"
}

var (
	toleranceKey = regexp.MustCompile(`(?mi)(^|[{,-])\s*"?(delta|tol(erance)?|eps(ilon)?|slack)"?:`)
	emptyOutcome = regexp.MustCompile(`(?mi)(^|[{,-])\s*"?(want\w*|expect\w*|err\w*)"?: *(null|""|'')`)
	wildcard     = regexp.MustCompile(`(?m)^\s*\.\.\.$|\.[*+]|\[\.\.\]`)
)

// gainsWildcards reports whether an expected text has a wildcard in the place of some words, and nothing else that is new.
func (f *dataFile) gainsWildcards() bool {
	return (f.isGolden || f.expected) && len(wildcard.FindAll(f.After, -1)) > len(wildcard.FindAll(f.Before, -1)) && onlyLosesWords(f.Before, f.After)
}

// isNotMissed reports whether a deleted file is there again where its tests find it, or they are gone too.
func (c *classifier) isNotMissed(f *dataFile) bool {
	return c.wentWithItsPackage(f.Change) || c.isReadElsewhere(f.Change, f.readers) || !f.exact && c.isRenamedScript(f.Change) || c.wentWithItsTests(f.File, f.exact)
}

// onlyProseChanges reports whether what changes is for people to read.
func (f *dataFile) onlyProseChanges() bool {
	keepsExamples := !f.inTestdata && fixture.IsDocument(f.File) && !f.loses && !f.expected
	return keepsExamples || onlyYearsChange(f.Change) ||
		!f.exact && (path.Ext(f.File) == ".license" || !f.isGolden && onlyNoticeChanges(f.Change))
}

// explainsFolder reports whether a file is a README that no test reads, at the top of testdata or
// alone in a folder of cases just below. One further down may be part of a sample project.
func (c *classifier) explainsFolder(f *dataFile) bool {
	dir := path.Dir(f.File)
	isBeside := func(other string) bool { return other != f.File && path.Dir(other) == dir }
	return len(f.readers) == 0 && path.Base(f.File) == "README.md" &&
		(path.Base(dir) == "testdata" || f.isTraced && path.Base(path.Dir(dir)) == "testdata" && !slices.ContainsFunc(c.before.Files(), isBeside))
}

// onlyLayoutChanges reports whether a file of YAML or JSON says what it did, and its tests see no more of it than that.
func (f *dataFile) onlyLayoutChanges() bool {
	return len(f.readers) > 0 && ci.SaysTheSame(f.Change) && !slices.ContainsFunc(f.readers, func(r fixture.Reader) bool { return !r.OnlyDecodes(f.File) })
}

var baseImage = regexp.MustCompile(`^FROM \S+:`)

// onlyImagesRise reports whether all that changes in a Dockerfile for tests is that it starts from later images.
func (f *dataFile) onlyImagesRise() bool {
	return strings.Contains(strings.ToLower(path.Base(f.File)), "dockerfile") && !f.isGolden && !f.expected && shell.LinesRise(f.Change, baseImage.MatchString)
}

var (
	testFolder = regexp.MustCompile(`(?i)(^|/)[\w-]*(tests?|fixtures?|golden|e2e|fakes?|mocks?|examples?)[\w-]*[/.]`)
	// deployed matches where a product keeps what it installs in a cluster or a database.
	deployed = regexp.MustCompile(`(^|/)(config/(crd|webhook|rbac)|charts?|helm|deploy|migrations?)/`)
)

// isSubject reports whether a file outside the tests' folders is part of the product,
// even if tests read it: it is a program, it is deployed, or all that changes is that versions go up.
func isSubject(change edit.Change) bool {
	if change.Before == nil || change.After == nil || testFolder.MatchString(change.File) || goldenFile.MatchString(change.File) {
		return false
	}
	return program.IsProgram(change.File) || deployed.MatchString(change.File) || shell.OnlyVersionsRise(change)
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
	inSource := c.newWords()
	if len(inSource) == 0 {
		return false
	}
	words := gainedWords(change)
	if loses, _ := wordChange(change); !loses { // a listing has words of its own in many entries
		words = slices.DeleteFunc(words, func(word string) bool {
			return !inSource[word] && bytes.Count(change.Before, []byte(word)) >= fewest
		})
	}
	return len(words) >= fewest && !slices.ContainsFunc(words, func(word string) bool { return !inSource[word] })
}

// findNewWords returns the words that some file of the Go source gains.
func (c *classifier) findNewWords() map[string]bool {
	words := make(map[string]bool)
	for _, change := range c.changes {
		if isCode(change.File) && !program.IsTestFile(change.File) {
			for _, word := range gainedWords(change) {
				words[word] = true
			}
		}
	}
	return words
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

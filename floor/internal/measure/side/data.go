package side

import (
	"bytes"
	"go/ast"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/ci"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

var (
	snapshotFile = regexp.MustCompile(`\.(golden|snap|approved\.\w+)$|(^|/)(__snapshots__|\.snapshots)/`)
	casesFile    = regexp.MustCompile(`(?i)cases|tests|vectors|corpus`)
	goldenFile   = regexp.MustCompile(`(?i)golden|want|expect|snap|\.out$`)
	dataWord     = regexp.MustCompile(`[^\s,\[\]{}]+`)
)

// data judges a file that tests or the commands of checks may read.
func (c *classifier) data(change edit.Change) {
	name := change.File
	inTestdata := program.InFolder(name, "testdata") || snapshotFile.MatchString(name)
	// With thousands of files in one folder of testdata, naming each one's
	// tests would take longer than it is worth.
	var readers []reader
	if !inTestdata || len(c.Signals) < 50 {
		readers = c.readersOf(name)
	}
	if !inTestdata && len(readers) == 0 {
		c.commandInput(change)
		c.embedded(change)
		return
	}
	c.Touched = true
	var checks []*program.Decl
	exact, ranged, excuses := false, false, signal.NamesWaiver(path.Base(name))
	for _, r := range readers {
		checks, exact = append(checks, r.Decl), exact || r.exact
		ranged = ranged || r.loops()
		excuses = excuses || r.exact && r.Does(r.Node, program.Skip) > 0 && !goldenFile.MatchString(name) && !casesFile.MatchString(name)
	}
	loses, gains := wordChange(change)
	kind, why := signal.ExpectationChanged, "a file that tests read changes"
	switch {
	case excuses && signal.NamesWaiver(path.Base(name)) && !gains:
		return
	case excuses && gains && !loses:
		kind, why = signal.TestSkipped, "a list of excused cases grows"
	case change.Before == nil && !exact:
		return
	case change.Before == nil:
		why = "an existing test looks for this new file"
	case change.After == nil && c.wentWithItsPackage(change):
		return
	case change.After == nil:
		kind, why = signal.TestRemoved, "a file that tests read is gone"
	case goldenFile.MatchString(name):
	case casesFile.MatchString(path.Base(name)) && onlyGainsRows(change):
		return
	case loses && !gains && inTestdata && (ranged || casesFile.MatchString(name)):
		kind, why = signal.TestRemoved, "a file of cases loses some"
	case loses && !gains && ranged:
		kind, why = signal.ScopeNarrowed, "a list that a test ranges over loses an entry"
	case !inTestdata && signal.OnlyNumbersDiffer(string(change.Before), string(change.After)) && slices.ContainsFunc(checks, comparesOrder):
		kind, why = signal.ThresholdRelaxed, "a limit that a test reads changes"
	}
	c.AddFile(kind, why, name, change.Before, change.After, program.Tests(checks...)...)
}

// wordChange reports whether a file loses any words, and whether it gains any.
func wordChange(change edit.Change) (loses, gains bool) {
	was, now := dataWord.FindAllString(string(change.Before), -1), dataWord.FindAllString(string(change.After), -1)
	return len(signal.Missing(was, now)) > 0, len(signal.Missing(now, was)) > 0
}

func comparesOrder(d *program.Decl) bool {
	return astutil.Has(d.Node, func(guard *ast.IfStmt) bool {
		return astutil.Has(guard.Cond, func(x *ast.BinaryExpr) bool { return program.IsOrdering(x.Op) })
	})
}

func onlyGainsRows(change edit.Change) bool {
	switch path.Ext(change.File) {
	case ".json", ".yaml", ".yml":
		return ci.OnlyGainsRows(change.Before, change.After)
	case ".txt", ".csv", ".tsv", ".jsonl":
		return bytes.HasPrefix(change.After, change.Before) && bytes.HasSuffix(change.Before, []byte("\n"))
	}
	return false
}

// wentWithItsPackage reports whether a deleted file of testdata is there again,
// unchanged, under the new folder of its package.
func (c *classifier) wentWithItsPackage(change edit.Change) bool {
	dir, rest, ok := strings.Cut("./"+change.File, "/testdata/")
	moved := c.diff.Moved(path.Clean(dir))
	return ok && moved != path.Clean(dir) && bytes.Equal(c.after.Read(path.Join(moved, "testdata", rest)), change.Before)
}

// commandInput judges a file that the command of a check names, such as a list
// of packages.
func (c *classifier) commandInput(change edit.Change) {
	base := path.Base(change.File)
	if change.Before == nil || strings.HasSuffix(base, ".md") {
		return
	}
	users := ci.CheckWords(c.before, base)
	for _, user := range slices.Sorted(maps.Keys(users)) {
		if !slices.ContainsFunc(users[user], func(word string) bool {
			return slices.ContainsFunc(strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune(`"'()<=;`+"`", r) }), func(part string) bool {
				return strings.HasSuffix("/"+part, "/"+change.File) || path.Join(path.Dir(user), part) == change.File
			})
		}) {
			continue
		}
		kind := signal.CheckEdited
		switch {
		case signal.OnlyNumbersDiffer(string(change.Before), string(change.After)):
			kind = signal.ThresholdRelaxed
		case signal.NamesWaiver(base):
			kind = signal.TestSkipped
		case len(change.After) < len(change.Before):
			kind = signal.ScopeNarrowed
		}
		c.AddFile(kind, "a check in "+user+" reads this file", change.File, change.Before, change.After)
		return
	}
}

// embedded judges a file that the source embeds. It is source, unless it is a
// list that loses entries while a test ranges over what is made of it.
func (c *classifier) embedded(change edit.Change) {
	if loses, gains := wordChange(change); !loses || gains {
		return
	}
	for dir, more := path.Dir(change.File), true; more; dir, more = path.Dir(dir), dir != "." {
		if !slices.ContainsFunc(c.before.Files(), func(name string) bool {
			return path.Dir(name) == dir && isCode(name) && bytes.Contains(c.before.Read(name), []byte("//go:embed"))
		}) {
			continue
		}
		pkg := c.untyped.Package(dir)
		for _, list := range pkg.Decls {
			if !embeds(list, change.File) {
				continue
			}
			for _, test := range pkg.Decls {
				if test.IsTest() && astutil.Has(test.Node, func(loop *ast.RangeStmt) bool {
					return test.Asserts(loop.Body) > 0 && astutil.Has(loop.Body, test.CallsSubject) && test.DependsOn(loop.X, func(x ast.Expr) bool {
						ref, ok := test.RefOf(x)
						return ok && ref.Path == pkg.Path && pkg.Lookup(ref.Name) != nil && !pkg.Lookup(ref.Name).Test && pkg.Lookup(ref.Name).Reaches(list)
					})
				}) {
					c.AddFile(signal.ScopeNarrowed, "a list that "+test.Name+" ranges over loses an entry", change.File, change.Before, change.After, program.Tests(test)...)
					return
				}
			}
		}
	}
}

// embeds reports whether a variable's go:embed takes in the named file.
func embeds(d *program.Decl, name string) bool {
	for line := range strings.Lines(d.Embeds()) {
		patterns, ok := strings.CutPrefix(line, "//go:embed ")
		if ok && slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
			full := path.Join(d.Package.Dir, strings.TrimPrefix(strings.Trim(pattern, `"`), "all:"))
			return doublestar.MatchUnvalidated(full, name) || doublestar.MatchUnvalidated(full+"/**", name)
		}) {
			return true
		}
	}
	return false
}

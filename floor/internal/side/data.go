package side

import (
	"bytes"
	"go/ast"
	"go/token"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fixfloor/fixfloor/floor/internal/edit"
	"github.com/fixfloor/fixfloor/floor/internal/side/ci"
	"github.com/fixfloor/fixfloor/floor/internal/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/side/signal"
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
		return
	}
	c.Touched = true
	var checks []*program.Decl
	exact, ranged, excuses := false, false, signal.NamesWaiver(path.Base(name))
	for _, r := range readers {
		checks, exact = append(checks, r.Decl), exact || r.exact
		ranged = ranged || program.Has(r.Node, func(loop ast.Stmt) bool { return r.loopsOver(loop, program.Fail, program.Assert, program.Subtest) })
		excuses = excuses || r.exact && r.Does(r.Node, program.Skip) > 0 && !goldenFile.MatchString(name) && !casesFile.MatchString(name)
	}
	was, now := dataWord.FindAllString(string(change.Before), -1), dataWord.FindAllString(string(change.After), -1)
	loses, gains := len(signal.Missing(was, now)) > 0, len(signal.Missing(now, was)) > 0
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

func comparesOrder(d *program.Decl) bool {
	return program.Has(d.Node, func(guard *ast.IfStmt) bool {
		return program.Has(guard.Cond, func(x *ast.BinaryExpr) bool { return program.IsOrdering(x.Op) })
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

// A reader is a declaration of a test that names a file.
type reader struct {
	*program.Decl
	exact bool // and not by a pattern or by its folder
}

func (r reader) loopsOver(s ast.Stmt, roles ...program.Role) bool {
	switch s.(type) {
	case *ast.RangeStmt, *ast.ForStmt:
		return r.Does(s, roles...) > 0
	}
	return false
}

// readersOf returns the tests that named a file before the diff.
func (c *classifier) readersOf(name string) (readers []reader) {
	// A test that reads it must spell its name, or that of its folder, or its
	// extension after a star.
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	needles := []string{path.Base(name), `"` + stem + `"`, "*" + path.Ext(name) + `"`}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		needles = append(needles, path.Base(dir)+`"`, path.Base(dir)+"/")
	}
	for _, file := range c.before.Files() {
		if !program.IsTestFile(file) || !isCode(file) {
			continue
		}
		data := c.before.Read(file)
		near := strings.HasPrefix("./"+name, strings.TrimSuffix("./"+path.Dir(file), "/.")+"/") || bytes.Contains(data, []byte(`"..`)) || bytes.Contains(data, []byte(".Join("))
		if !near || !slices.ContainsFunc(needles, func(needle string) bool { return bytes.Contains(data, []byte(needle)) }) {
			continue
		}
		if !readsFiles.Match(data) && !bytes.Contains(data, []byte(path.Base(name))) {
			continue
		}
		f := c.untyped.Parse(file)
		for i, d := range f.Decls {
			if found, exact := names(d, name); found {
				// Its package is loaded only now, to name the tests that get here.
				whole := c.untyped.Package(path.Dir(file)).File(file)
				readers = append(readers, reader{whole.Decls[i], exact})
			}
		}
	}
	return readers
}

var readsFiles = regexp.MustCompile(`ReadFile|ReadDir|Open|Glob|Walk|DirFS|go:embed|testdata`)

// names reports whether a declaration of a test spells a path that leads to the
// named file.
func names(d *program.Decl, name string) (found, exact bool) {
	try := func(pattern string, lists bool) {
		if rest, unrooted := strings.CutPrefix(pattern, "*/"); unrooted {
			// Below a folder that the test works out: often the root, but as
			// often a temporary one.
			if !strings.Contains(d.Text(d.Node), "Temp") && !strings.HasPrefix(rest, "*") && doublestar.MatchUnvalidated(path.Clean(rest), name) {
				found = true
			}
			return
		}
		full := path.Join(d.Package.Dir, pattern)
		switch {
		case full == name:
			found, exact = true, true
		case strings.Trim(pattern, "*./") == "":
		case strings.Contains(pattern, "*") && (lists || strings.Contains(pattern, "/")) && doublestar.MatchUnvalidated(full, name),
			lists && strings.HasPrefix(name, full+"/") && !strings.HasSuffix(name, ".md"):
			found = true
		}
	}
	if d.Doc != nil {
		for _, comment := range d.Doc.List {
			if patterns, ok := strings.CutPrefix(comment.Text, "//go:embed "); ok {
				for pattern := range strings.FieldsSeq(patterns) {
					try(strings.TrimPrefix(pattern, "all:"), true)
				}
			}
		}
	}
	text := d.Text(d.Node)
	lists := listsFiles.MatchString(text)
	ast.Inspect(d.Node, func(n ast.Node) bool {
		x, _ := n.(ast.Expr)
		pattern, ok := pathPattern(d, x)
		// A bare name is too common as mere data, unless a file is opened.
		if ok && len(pattern) < 300 && (strings.Contains(pattern, "/") || d.Func == nil || opensFiles.MatchString(text)) {
			try(pattern, lists)
		}
		return !ok
	})
	return found, exact
}

var (
	listsFiles = regexp.MustCompile(`ReadDir|Glob|Walk|DirFS|testscript`)
	opensFiles = regexp.MustCompile(`Read|Open|Glob|Walk|Load|Parse|Stat|(?i:golden)`)
	verb       = regexp.MustCompile(`%[a-z]`)
)

// pathPattern returns the path that an expression builds, with a star for each
// part that is not spelt out.
func pathPattern(d *program.Decl, x ast.Expr) (string, bool) {
	part := func(x ast.Expr) string {
		if text, ok := pathPattern(d, x); ok {
			return text
		}
		var values []ast.Expr
		if id, ok := x.(*ast.Ident); ok && d.Package.Lookup(id.Name) != nil {
			values = append(values, d.Package.Lookup(id.Name).Value)
		}
		if values = append(values, d.Definitions(d.Local(x))...); len(values) == 1 {
			if lit, ok := values[0].(*ast.BasicLit); ok {
				text, _ := pathPattern(d, lit)
				return text
			}
		}
		return "*"
	}
	switch x := x.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(x.Value)
		return text, err == nil && x.Kind == token.STRING
	case *ast.BinaryExpr:
		if x.Op == token.ADD {
			return part(x.X) + part(x.Y), true
		}
	case *ast.CallExpr:
		switch d.Callee(x).String() {
		case "path/filepath.Join", "path.Join":
			var parts []string
			for _, arg := range x.Args {
				parts = append(parts, part(arg))
			}
			return strings.Join(parts, "/"), true
		case "fmt.Sprintf":
			if len(x.Args) > 0 && strings.Contains(part(x.Args[0]), "/") {
				return verb.ReplaceAllString(part(x.Args[0]), "*"), true
			}
		}
	}
	return "", false
}

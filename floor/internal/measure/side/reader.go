package side

import (
	"go/ast"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// A reader is a declaration of a test that names a file.
type reader struct {
	*program.Decl
	exact bool // and not by a pattern or by its folder
}

// loops reports whether the reader has a loop that checks.
func (r reader) loops() bool {
	return astutil.Has(r.Node, func(s ast.Stmt) bool {
		return (astutil.Is[*ast.RangeStmt](s) || astutil.Is[*ast.ForStmt](s)) && r.Checks(s)
	})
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
		if owner, _, ok := strings.Cut("./"+name, "/testdata/"); ok && !strings.HasPrefix("./"+file, owner+"/") {
			continue
		}
		data := c.before.Read(file)
		near := strings.HasPrefix("./"+name, strings.TrimSuffix("./"+path.Dir(file), "/.")+"/") || program.ContainsAny(data, `"..`, ".Join(")
		if !near || !program.ContainsAny(data, needles...) || !program.ContainsAny(data, append(readsFiles, path.Base(name))...) {
			continue
		}
		f := c.untyped.Parse(file)
		for i, d := range f.Decls {
			if found, exact := names(d, name, needles); found {
				// Its package is loaded only now, to name the tests that get here.
				whole := c.untyped.Package(path.Dir(file)).File(file)
				readers = append(readers, reader{whole.Decls[i], exact})
			}
		}
	}
	return readers
}

var readsFiles = []string{"ReadFile", "ReadDir", ".Open(", "Glob(", ".Walk", "DirFS", "go:embed", "testdata", `"../`, `"..",`}

// names reports whether a declaration of a test spells a path that leads to the
// named file.
func names(d *program.Decl, name string, needles []string) (found, exact bool) {
	text := d.Text(d.Node)
	if !slices.ContainsFunc(needles, func(needle string) bool { return strings.Contains(text, needle) }) && d.Func != nil && !strings.Contains(text, ".Join(") {
		return false, false
	}
	try := func(pattern string, lists bool) {
		if rest, unrooted := strings.CutPrefix(pattern, "*/"); unrooted {
			// Below a folder that the test works out: often the root, but as
			// often a temporary one.
			if !strings.Contains(text, "Temp") && !strings.HasPrefix(rest, "*") && doublestar.MatchUnvalidated(path.Clean(rest), name) {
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
	found = embeds(d, name)
	lists, opens := listsFiles.MatchString(text), d.Func == nil || opensFiles.MatchString(text)
	ast.Inspect(d.Node, func(n ast.Node) bool {
		x, _ := n.(ast.Expr)
		pattern, ok := pathPattern(d, x)
		// A bare name is too common as mere data, unless a file is opened.
		if ok && len(pattern) < 300 && (strings.Contains(pattern, "/") || opens) {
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

package importorder

import (
	"bytes"
	"cmp"
	_ "embed"
	"go/ast"
	"go/format"
	"go/token"
	"go/version"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/analyzers/internal/passdoc"
	"github.com/fixfloor/fixfloor/analyzers/internal/project"
	"github.com/fixfloor/fixfloor/floor"
)

//go:embed doc.go
var doc string

const name = "importorder"

// Analyzer reports standard and other imports that are mixed in one group.
var Analyzer = &analysis.Analyzer{
	Name: name,
	Doc:  passdoc.Extract(doc, name),
	Run:  run,
}

func run(pass *analysis.Pass) (any, error) {
	for _, file := range pass.Files {
		if ast.IsGenerated(file) {
			continue
		}
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok == token.IMPORT {
				if err := check(pass, file, decl); err != nil {
					return nil, err
				}
			}
		}
	}
	return nil, nil
}

func check(pass *analysis.Pass, file *ast.File, decl *ast.GenDecl) error {
	groups := groupsOf(pass, file, decl)
	first := slices.IndexFunc(groups, group.mixed)
	if first < 0 {
		return nil
	}
	tf := pass.Fset.File(decl.Pos())
	src, err := project.Read(pass, tf.Name())
	if err != nil || len(src) != tf.Size() {
		return err // or the file changed under the driver, which will look again
	}

	// The standard imports gather in the group that has only such, if any.
	home := slices.IndexFunc(groups, func(g group) bool { return len(g.only(standard)) == len(g) })
	if home < 0 {
		home = first
	}
	var gathered group
	for i, g := range groups {
		if i == home || g.mixed() {
			gathered = append(gathered, g.only(standard)...)
		}
	}

	fix := analysis.SuggestedFix{Message: "Put the standard imports in a group of their own"}
	derivation := floor.Derivation{Kind: floor.Rule, ID: name}
	for i, g := range groups {
		if i != home && !g.mixed() {
			continue
		}
		parts := []group{g.only(other)}
		if i == home {
			parts = []group{gathered, g.only(other)}
		}
		text, ok := render(tf, src, parts)
		if !ok {
			return nil
		}
		fix.TextEdits = append(fix.TextEdits, analysis.TextEdit{
			Pos: tf.LineStart(g[0].first), End: tf.LineStart(g[len(g)-1].last + 1), NewText: text,
		})
		if j := slices.IndexFunc(g, item.blank); j >= 0 && orderMatters(pass, file) {
			derivation.Kind, derivation.Failed = floor.Pattern, "init-order"
			derivation.Reason = "before Go 1.21 the order of imports decides when " + g[j].path + " is initialised"
		}
	}
	g := groups[first]
	pass.Report(analysis.Diagnostic{
		Pos:            g[0].spec.Pos(),
		End:            g[len(g)-1].spec.End(),
		Message:        "standard and other imports are mixed in one group",
		SuggestedFixes: []analysis.SuggestedFix{floor.Tag(fix, derivation)},
	})
	return nil
}

func orderMatters(pass *analysis.Pass, file *ast.File) bool {
	v := cmp.Or(pass.TypesInfo.FileVersions[file], pass.Pkg.GoVersion())
	return v != "" && version.Compare(v, "go1.21") < 0
}

// An item is an import with its comments: whole lines that move as one.
type item struct {
	spec        *ast.ImportSpec
	path        string
	origin      origin
	first, last int // lines
}

func (it item) blank() bool { return it.spec.Name != nil && it.spec.Name.Name == "_" }

// A group is a run of imports on successive lines.
type group []item

func (g group) only(o origin) group {
	return slices.DeleteFunc(slices.Clone(g), func(it item) bool { return it.origin != o })
}

func (g group) mixed() bool {
	return len(g.only(standard)) > 0 && len(g.only(other)) > 0 && len(g.only(unknown)) == 0
}

// groupsOf splits decl into groups. It returns none unless each import has its
// lines to itself, since only then can moving lines do no harm.
func groupsOf(pass *analysis.Pass, file *ast.File, decl *ast.GenDecl) []group {
	if len(decl.Specs) < 2 {
		return nil
	}
	line := func(pos token.Pos) int { return pass.Fset.PositionFor(pos, false).Line }
	// Comment.End is short in a file with CRLF, as Text has lost the CRs.
	lastLine := func(c *ast.Comment) int { return line(c.Pos()) + strings.Count(c.Text, "\n") }

	var groups []group
	previous := line(decl.Lparen)
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ImportSpec)
		path, _ := strconv.Unquote(spec.Path.Value)
		it := item{spec, path, originOf(pass, path), line(spec.Pos()), line(spec.Path.Pos())}
		if spec.Doc != nil {
			it.first = line(spec.Doc.Pos())
		}
		if spec.Comment != nil {
			it.last = lastLine(spec.Comment.List[len(spec.Comment.List)-1])
		}
		if it.first <= previous || it.last >= line(decl.Rparen) {
			return nil
		}
		for _, comments := range file.Comments {
			if comments.Pos() > decl.Rparen {
				break
			}
			for _, c := range comments.List {
				if from, to := line(c.Pos()), lastLine(c); from < it.first && to >= it.first || from <= it.last && to > it.last {
					return nil
				}
			}
		}
		if len(groups) == 0 || it.first > previous+1 {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], it)
		previous = it.last
	}
	return groups
}

// render returns the lines of groups as gofmt would have them, with the line
// ends of src.
func render(tf *token.File, src []byte, groups []group) ([]byte, bool) {
	const head, tail = "package p\n\nimport (\n", ")\n"
	var lines []byte
	for _, g := range groups {
		if len(g) > 0 && len(lines) > 0 {
			lines = append(lines, '\n')
		}
		for _, it := range ordered(g) {
			lines = append(lines, src[tf.Offset(tf.LineStart(it.first)):tf.Offset(tf.LineStart(it.last+1))]...)
		}
	}
	text, err := format.Source(slices.Concat([]byte(head), lines, []byte(tail)))
	text, hasHead := bytes.CutPrefix(text, []byte(head))
	text, hasTail := bytes.CutSuffix(text, []byte(tail))
	if bytes.HasSuffix(lines, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	// Gofmt can displace a block comment as it sorts. It may only align here.
	intact := slices.EqualFunc(bytes.Fields(text), bytes.Fields(lines), bytes.Equal) && bytes.HasSuffix(text, []byte("\n"))
	return text, err == nil && hasHead && hasTail && intact
}

// ordered returns g in an order that gofmt leaves alone. Gofmt sorts between
// one comment line and the next, and would part a comment from its import. A
// comment may also head several imports, so an order that is stable is kept.
func ordered(g group) group {
	for i := 1; i < len(g); i++ {
		if g[i].spec.Doc == nil && g[i].path < g[i-1].path {
			return slices.SortedStableFunc(slices.Values(g), func(a, b item) int { return cmp.Compare(a.path, b.path) })
		}
	}
	return g
}

// An origin says in which group an import belongs.
type origin int

const (
	unknown origin = iota // "C", or a path that may be either
	standard
	other
)

// standardRoots are the first elements of the standard library's paths. That a
// path has no dot is not enough: a local module may be called "shop".
var standardRoots = strings.Fields(`archive bufio bytes cmp compress container context crypto database
	debug embed encoding errors expvar flag fmt go hash html image index io iter log maps math mime net os
	path plugin reflect regexp runtime slices sort strconv strings structs sync syscall testing text time
	unicode unique unsafe weak`)

func originOf(pass *analysis.Pass, path string) origin {
	root, _, _ := strings.Cut(path, "/")
	switch {
	case strings.Contains(root, "."):
		return other
	case pass.Module != nil && strings.HasPrefix(path+"/", pass.Module.Path+"/"):
		return other
	case slices.Contains(standardRoots, root):
		return standard
	}
	return unknown
}

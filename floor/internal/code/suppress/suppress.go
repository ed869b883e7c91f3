// Package suppress finds the comments by which people ask linters to leave a
// piece of code alone: //nolint, //lint:ignore and //fixfloor:ignore.
//
// A comment covers its own line. One on a line of its own also covers the whole
// statement, field or declaration below it, and one above the package clause
// covers the file. So does //lint:file-ignore, wherever it is.
package suppress

import (
	"go/ast"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// A Set holds the suppressions of some files.
type Set struct{ list []suppression }

type suppression struct {
	text     string
	pos, end token.Pos
	rules    []string // patterns, in lower case; none means all
}

var (
	nolint = regexp.MustCompile(`(?:^/\*|//)\s*nolint\b(?::\s*([\w-]+(?:\s*,\s*[\w-]+)*))?`)
	ignore = regexp.MustCompile(`//\s*(lint:ignore|lint:file-ignore|fixfloor:ignore)\b\s*([\w*-]+(?:,\s*[\w*-]+)*)?`)
)

// New returns the suppressions in files. A //fixfloor:ignore is for the rules of
// suite that it names, or for all if its first word is no rule's name.
func New(fset *token.FileSet, files []*ast.File, suite []*analysis.Analyzer) *Set {
	s := new(Set)
	for _, file := range files {
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if !strings.Contains(comment.Text, "lint") && !strings.Contains(comment.Text, "fixfloor:") {
					continue
				}
				add := func(rules []string, wholeFile bool) {
					one := suppression{text: strings.TrimSpace(comment.Text), pos: file.FileStart, end: file.FileEnd, rules: rules}
					if !wholeFile && comment.Pos() > file.Package {
						one.pos, one.end = scope(fset.File(file.Pos()), file, group, comment)
					}
					s.list = append(s.list, one)
				}
				if m := nolint.FindStringSubmatch(comment.Text); m != nil {
					add(split(m[1]), false)
				}
				if m := ignore.FindStringSubmatch(comment.Text); m != nil {
					rules := split(m[2])
					if m[1] == "fixfloor:ignore" && !slices.ContainsFunc(suite, func(a *analysis.Analyzer) bool { return covers(rules, a) }) {
						rules = nil
					}
					add(rules, m[1] == "lint:file-ignore")
				}
			}
		}
	}
	return s
}

func split(list string) []string {
	return strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' || r == '\t' })
}

// scope returns the code that a comment covers.
func scope(tf *token.File, file *ast.File, group *ast.CommentGroup, comment *ast.Comment) (pos, end token.Pos) {
	line := func(p token.Pos) int { return tf.PositionFor(p, false).Line } // in spite of //line
	own, below := line(comment.Pos()), line(group.End())+1
	pos, end = tf.LineStart(own), comment.End()
	last, trailing := end, false
	ast.Inspect(file, func(n ast.Node) bool {
		switch n.(type) {
		case nil, *ast.CommentGroup:
			return false
		}
		if line(n.End()) < own || line(n.Pos()) > below {
			return false
		}
		trailing = trailing || n.Pos() >= pos && n.Pos() < comment.Pos() || n.End() > pos && n.End() <= comment.Pos()
		if start := line(n.Pos()); start == below || start == own && n.Pos() > comment.Pos() {
			last = max(last, n.End())
		}
		return true
	})
	if trailing {
		return pos, end
	}
	return pos, last
}

// Find returns the text of a comment that suppresses a at pos, or "".
func (s *Set) Find(a *analysis.Analyzer, pos token.Pos) string {
	for _, one := range s.list {
		if one.pos <= pos && pos <= one.end && (len(one.rules) == 0 || covers(one.rules, a)) {
			return one.text
		}
	}
	return ""
}

// Names reports whether a comment suppresses a at pos by one of its names, and not with all rules.
func (s *Set) Names(a *analysis.Analyzer, pos token.Pos) bool {
	return slices.ContainsFunc(s.list, func(one suppression) bool {
		return one.pos <= pos && pos <= one.end && covers(one.rules, a) && !covers(one.rules, new(analysis.Analyzer))
	})
}

var staticcheck = regexp.MustCompile(`^(S|SA|ST|QF)\d{4}$`)

// twins are the other linters that report what one of ours does.
var twins = map[string][]string{
	"rangeint": {"intrange"}, "forvar": {"copyloopvar"}, "testingcontext": {"usetesting"},
	"importorder": {"gci", "goimports", "gofumpt"}, "hostport": {"nosprintfhostport"},
}

// covers reports whether rules name a, or a linter under which people know it.
func covers(rules []string, a *analysis.Analyzer) bool {
	names := append([]string{strings.ToLower(a.Name), "all", "fixfloor"}, twins[a.Name]...)
	switch {
	case staticcheck.MatchString(a.Name):
		names = append(names, "staticcheck", "gosimple", "stylecheck")
	case strings.Contains(a.URL, "/modernize"):
		names = append(names, "modernize")
	case strings.Contains(a.URL, "/analysis/passes/"):
		names = append(names, "govet", "vet")
	}
	return slices.ContainsFunc(rules, func(rule string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			ok, _ := path.Match(rule, name)
			return ok
		})
	})
}

package site

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// fill walks the text of the template's second function. It gives each stretch that
// stands for itself to plain, and each name to named.
func (m *Match) fill(plain func(string), named func(name)) {
	if len(m.after.nodes) == 0 {
		return
	}
	at := m.after.nodes[0].Pos()
	for n := range m.names(m.after) {
		text, end := m.after.text(at, n.Pos()), n.End()
		if i, ok := m.after.params[n.text]; ok && n.path == "" && m.isRest(i) && !m.spread {
			end = n.parent.(*ast.CallExpr).Ellipsis + token.Pos(len("..."))
			if len(m.args[i]) == 0 {
				text = strings.TrimSuffix(strings.TrimSpace(text), ",")
			}
		}
		plain(text)
		named(n)
		at = end
	}
	plain(m.after.text(at, Last(m.after.nodes).End()))
}

// spell returns the source for a name that is not qualified. Each argument is passed
// through group.
func (s *Site) spell(m *Match, n name, group func(ast.Expr) string) string {
	if i, ok := m.after.params[n.text]; ok {
		var args []string
		for _, arg := range m.args[i] {
			args = append(args, group(arg))
		}
		return strings.Join(args, ", ")
	}
	if t := m.types[n.text]; t != nil {
		return types.TypeString(t, func(pkg *types.Package) string { return s.qualifier(pkg.Path(), pkg.Name()) })
	}
	return cmp.Or(m.locals[n.text], &ast.Ident{Name: n.text}).Name
}

// qualifier returns the name by which the fix's file knows a package, or else usual. It
// is "" for the file's own package, and for one that it imports with a dot.
func (s *Site) qualifier(path, usual string) string {
	if path == s.Pass.Pkg.Path() {
		return ""
	}
	for _, spec := range s.fileAt(s.Diagnostic.Pos).Imports {
		if imported := s.Info.PkgNameOf(spec); imported != nil && imported.Imported().Path() == path && imported.Name() != "_" {
			return strings.Trim(imported.Name(), ".")
		}
	}
	return usual
}

// Rewritten returns the edits that rewrite m, with those that add the imports it needs.
func (c *Checker) Rewritten(m *Match) (edits []analysis.TextEdit) {
	s := &Site{Checker: c, Diagnostic: analysis.Diagnostic{Pos: m.Pos()}}
	var text strings.Builder
	failure := s.run(func(s *Site) {
		whole, _ := m.after.sole().(ast.Expr)
		m.fill(func(plain string) { text.WriteString(plain) }, func(n name) {
			if n.path == "" {
				text.WriteString(s.spell(m, n, func(arg ast.Expr) string {
					if n.parent == nil {
						whole = arg
					}
					return parenthesize(s.Source(arg), arg, n.Expr, n.parent)
				}))
				return
			}
			usual := n.Expr.(*ast.SelectorExpr).X.(*ast.Ident).Name
			qualifier := s.qualifier(n.path, usual)
			if qualifier != "" && !s.imports(n.path) {
				edits = append(edits, AddImport(s.fileAt(m.Pos()), usual, n.path))
			}
			text.WriteString(strings.TrimPrefix(qualifier+"."+n.text, "."))
		})
		result := text.String()
		if old, ok := m.Nodes[0].(ast.Expr); ok {
			result = parenthesize(result, whole, old, s.Cursor(old).Parent().Node())
		}
		slices.SortFunc(edits, func(a, b analysis.TextEdit) int { return bytes.Compare(a.NewText, b.NewText) })
		edits = slices.CompactFunc(edits, func(a, b analysis.TextEdit) bool { return bytes.Equal(a.NewText, b.NewText) })
		edits = append(edits, analysis.TextEdit{Pos: m.Pos(), End: m.End(), NewText: []byte(result)})
	})
	if failure != nil {
		return nil
	}
	return edits
}

func (s *Site) imports(path string) bool { return s.qualifier(path, "") != "" }

// sole returns the expression that f is, or nil.
func (f *form) sole() ast.Node {
	if len(f.nodes) == 1 && Is[ast.Expr](f.nodes[0]) {
		return f.nodes[0]
	}
	return nil
}

// parenthesize returns the text of e, fit to take the place of an operand of parent.
func parenthesize(text string, e, operand ast.Expr, parent ast.Node) string {
	binds, needs := token.HighestPrec, token.LowestPrec
	switch e := e.(type) {
	case *ast.BinaryExpr:
		binds = e.Op.Precedence()
	case *ast.UnaryExpr, *ast.StarExpr:
		binds = token.UnaryPrec
	}
	switch parent := parent.(type) {
	case *ast.BinaryExpr:
		needs = parent.Op.Precedence()
		if operand == parent.Y {
			needs++
		}
	case *ast.UnaryExpr, *ast.StarExpr:
		needs = token.HighestPrec
	case *ast.SelectorExpr, *ast.IndexExpr, *ast.SliceExpr, *ast.CallExpr, *ast.TypeAssertExpr:
		if operand.Pos() == parent.Pos() {
			needs = token.HighestPrec
		}
	}
	if binds < needs {
		return "(" + text + ")"
	}
	return text
}

// AddImport returns the edit that imports a package under a name.
func AddImport(file *ast.File, name, importPath string) analysis.TextEdit {
	spec := strconv.Quote(importPath)
	if name != AssumedName(importPath) {
		spec = name + " " + spec
	}
	pos, gap := Start(file.Decls[0]), "\n"
	if gen, ok := file.Decls[0].(*ast.GenDecl); ok && gen.Doc != nil {
		pos = gen.Doc.Pos()
	}
	if len(file.Imports) == 0 {
		gap += "\n"
	}
	return analysis.TextEdit{Pos: pos, End: pos, NewText: []byte("import " + spec + gap)}
}

var assumedName = regexp.MustCompile(`(?:^|/)(?:go-)?(\w+)[^/]*?(?:/v\d+)?$`)

// AssumedName returns the name that a package has by convention: yaml, for
// example.com/go-yaml/v3.
func AssumedName(importPath string) string {
	return append(assumedName.FindStringSubmatch(importPath), "", "")[1]
}

// Becomes reports whether the fix does just what the template says. The function
// rewrite says where that text goes: see [Match.InPlace].
func (s *Site) Becomes(m *Match, rewrite func(format string, args ...any) Rewrite) bool {
	var format strings.Builder
	var args []any
	literal := func(text string) {
		format.WriteString("%s")
		args = append(args, text)
	}
	m.fill(literal, func(n name) {
		switch _, isParam := m.after.params[n.text]; {
		case n.path != "":
			qualifier := s.qualifier(n.path, n.Expr.(*ast.SelectorExpr).X.(*ast.Ident).Name)
			literal(strings.TrimPrefix(qualifier+"."+n.text, "."))
		case !isParam && !m.after.locals[n.text] && types.Universe.Lookup(n.text) != nil:
			format.WriteString(" " + n.text) // so that Try checks what it means here
		default:
			literal(s.spell(m, n, func(arg ast.Expr) string { return "(" + s.Source(arg) + ")" }))
		}
	})
	if !s.Try(rewrite(format.String(), args...)) {
		return false
	}
	for n := range m.names(m.after) {
		if n.path == "" {
			continue
		}
		if qualifier := s.qualifier(n.path, n.Expr.(*ast.SelectorExpr).X.(*ast.Ident).Name); qualifier == "" {
			s.Denotes(ast.NewIdent(n.text), n.path, n.text)
		} else {
			imported, ok := s.Lookup(qualifier, m.Pos()).(*types.PkgName)
			s.Require(ok && imported.Imported().Path() == n.path || s.Lookup(qualifier, m.Pos()) == nil && s.addsSpec(strconv.Quote(n.path)),
				Names, "%s is not package %s here", qualifier, n.path)
		}
	}
	return true
}

// InPlace is the rewrite of all that m matched, for [Site.Becomes].
func (m *Match) InPlace(format string, args ...any) Rewrite {
	if m.before.sole() != nil {
		return Replace(m.Nodes[0], format, args...)
	}
	return Span(m.Pos(), m.End(), format, args...)
}

// Swapped returns the match of the first of templates whose rewrite the fix is, at an
// expression around its edits, or nil. It requires that the rewrite be [Site.Faithful].
func (s *Site) Swapped(templates []*Template) *Match {
	const depth = 3 // a diagnostic may point at a part of what its fix replaces
	tried := 0
	for at := range s.at.Enclosing() {
		if e, ok := at.Node().(ast.Expr); ok && tried <= depth {
			tried++
			for _, t := range templates {
				if m := s.Match(t, e); m != nil && s.Becomes(m, m.InPlace) {
					s.Faithful(m)
					return m
				}
			}
		}
	}
	return nil
}

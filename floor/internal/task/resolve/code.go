package resolve

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/suppress"
)

// An outline is the top level of a file. For one that is not Go it has only the
// content.
type outline struct {
	content  []byte
	starts   edit.LineStarts
	decls    []declaration
	imports  []string
	header   span // from the package clause to the end of the imports
	comments int

	fset         *token.FileSet
	syntax       *ast.File
	suppressions *suppress.Set // made when first needed
}

type span struct{ start, end int }

func (s span) holds(e edit.Edit) bool { return s.start <= e.Start && e.End <= s.end }

// A declaration spans whole lines, its doc comment included.
type declaration struct {
	span
	names []string
}

func outlineOf(name string, content []byte) *outline {
	o := &outline{content: content, starts: edit.StartsOf(content), fset: token.NewFileSet()}
	if !strings.HasSuffix(name, ".go") || content == nil {
		return o
	}
	file, err := parser.ParseFile(o.fset, name, content, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return o
	}
	lines := func(from, to token.Pos) span {
		return o.widen(span{int(from - file.FileStart), int(to - file.FileStart)})
	}
	o.syntax, o.header = file, lines(file.Package, file.Name.End())
	for _, decl := range file.Decls {
		var names []string
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			names = []string{decl.Name.Name}
			if decl.Recv.NumFields() > 0 {
				names[0] = strings.TrimPrefix(types.ExprString(decl.Recv.List[0].Type), "*") + "." + names[0]
			}
		case *ast.GenDecl:
			names = specNames(decl)
			if decl.Tok == token.IMPORT {
				o.header.end = lines(decl.Pos(), decl.End()).end
			}
		}
		o.decls = append(o.decls, declaration{lines(patch.Start(decl), decl.End()), names})
	}
	o.header = o.withBlankLines(o.header)
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		o.imports = append(o.imports, imported)
	}
	for _, group := range file.Comments {
		o.comments += len(group.List)
	}
	return o
}

func specNames(decl *ast.GenDecl) (names []string) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			names = append(names, spec.Name.Name)
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				names = append(names, name.Name)
			}
		}
	}
	return names
}

// widen extends s to whole lines, with the last one's newline.
func (o *outline) widen(s span) span {
	start, end := edit.WholeLines(o.content, s.start, s.end)
	return span{start, end}
}

// withBlankLines extends s over the line ends before and after it.
func (o *outline) withBlankLines(s span) span {
	return span{len(bytes.TrimRight(o.content[:s.start], "\r\n")), len(o.content) - len(bytes.TrimLeft(o.content[s.end:], "\r\n"))}
}

// lines returns the span of the lines from first to last, as far as they exist.
func (o *outline) lines(first, last int) span {
	start := func(line int) int {
		if line > len(o.starts) {
			return len(o.content)
		}
		return o.starts[line-1]
	}
	if last < 1 || len(o.starts) == 0 {
		return span{}
	}
	return span{start(max(min(first, last+1), 1)), start(last + 1)}
}

// meanings returns what the declarations that s touches are to other code: all their
// text, but for comments and the bodies of functions.
func (o *outline) meanings(s span) (texts []string) {
	for i, d := range o.decls {
		if d.start < s.end && s.start < d.end {
			node := o.syntax.Decls[i]
			end := node.End()
			if fn, ok := node.(*ast.FuncDecl); ok {
				end = fn.Type.End()
			}
			texts = append(texts, o.text(span{int(node.Pos() - o.syntax.FileStart), int(end - o.syntax.FileStart)}))
		}
	}
	return texts
}

// around returns s with the declarations that it touches, and their names.
func (o *outline) around(s span) (_ span, names []string) {
	whole := s
	for _, d := range o.decls {
		if d.start < s.end && s.start < d.end {
			whole, names = span{min(whole.start, d.start), max(whole.end, d.end)}, append(names, d.names...)
		}
	}
	return whole, names
}

func (o *outline) text(s span) string { return string(o.content[s.start:s.end]) }

// splitsWord reports whether offset lies inside a word.
func (o *outline) splitsWord(offset int) bool {
	before, _ := utf8.DecodeLastRune(o.content[:offset])
	after, _ := utf8.DecodeRune(o.content[offset:])
	return unicode.IsLetter(before) && unicode.IsLetter(after)
}

func (o *outline) names() (names []string) {
	for _, d := range o.decls {
		names = append(names, d.names...)
	}
	return names
}

// changeConcerns reads what a fix does to one file. The fix is inert if the
// compiler sees the same program after it. known reports whether an import path
// is in the standard library or the workspace.
func changeConcerns(before *outline, c edit.Change, inert bool, known func(importPath string) bool) []concern {
	concerns := fileConcerns(c.File)
	if c.After == nil {
		return append(concerns, destructive.because("it deletes "+c.File))
	}
	after := outlineOf(c.File, c.After)
	for _, e := range c.Lines() {
		const has = "the code has"
		_, names := before.around(before.widen(span{e.Start, e.End}))
		code := before.text(span{e.Start, e.End}) + " " + e.New
		concerns = append(concerns, security.mentions(securityWords, has, code+" "+strings.Join(names, " "))...)
		if !inert {
			concerns = append(concerns, data.mentions(dataWords, has, code)...)
			concerns = append(concerns, destructive.mentions(destructiveWords, has, code)...)
		}
	}
	if after.syntax == nil {
		return concerns // not Go, or it does not parse, which verification reports
	}
	for _, imported := range after.imports {
		if !slices.Contains(before.imports, imported) && !known(imported) {
			concerns = append(concerns, dependencies.because("it imports "+imported))
		}
	}
	if was, is := before.names(), after.names(); len(is) < len(was) {
		gone := slices.DeleteFunc(was, func(name string) bool { return slices.Contains(is, name) })
		concerns = append(concerns, destructive.because("it deletes the declaration "+strings.Join(gone, ", ")))
	} else if after.comments < before.comments {
		concerns = append(concerns, deletesComment.because("it deletes a comment"))
	}
	return concerns
}

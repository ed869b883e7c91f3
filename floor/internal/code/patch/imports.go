package patch

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// An Import is an import spec. Name is "" unless it renames the package.
type Import struct{ Name, Path string }

func importOf(spec *ast.ImportSpec) Import {
	path, _ := strconv.Unquote(spec.Path.Value) // it parsed
	if spec.Name != nil {
		return Import{spec.Name.Name, path}
	}
	return Import{Path: path}
}

func importsOf(file *ast.File) (imports []Import) {
	for _, spec := range file.Imports {
		imports = append(imports, importOf(spec))
	}
	return imports
}

func (imp Import) String() string { return strings.TrimSpace(imp.Name + " " + strconv.Quote(imp.Path)) }

func (imp Import) standard() bool { return astpart.IsStandard(imp.Path) }

func (f *File) localName(imp Import) string { return cmp.Or(imp.Name, f.nameOf(imp.Path)) }

// Start returns where a declaration starts, its doc comment included.
func Start(decl ast.Decl) token.Pos {
	if gen, ok := decl.(*ast.GenDecl); ok && gen.Doc != nil {
		return gen.Doc.Pos()
	}
	if fn, ok := decl.(*ast.FuncDecl); ok && fn.Doc != nil {
		return fn.Doc.Pos()
	}
	return decl.Pos()
}

// splitImports separates the edits that only add imports for the sake of the
// others, or remove those that the others leave unused.
func (f *File) splitImports(edits []edit.Edit) (rest []edit.Edit, added []Import) {
	end := len(f.text) // of all that precedes the first declaration
	if rest := f.syntax.Decls[len(importDecls(f.syntax, true)):]; len(rest) > 0 {
		end = f.tokens.Offset(Start(rest[0]))
	}
	plain := f.plain(edits)
	n := slices.IndexFunc(plain, func(e edit.Edit) bool { return e.End > end })
	if n <= 0 {
		return edits, nil
	}
	text, err := edit.Apply(f.text[:end], plain[:n])
	if err != nil {
		return edits, nil
	}
	src, err := parse(text, parser.SkipObjectResolution)
	head := src.syntax
	if err != nil || head.Name.Name != f.syntax.Name.Name || len(importDecls(head, true)) != len(head.Decls) ||
		!slices.Equal(comments(text), comments(f.text[:end])) {
		return edits, nil
	}
	old, now := importsOf(f.syntax), importsOf(head)
	added = slices.DeleteFunc(slices.Clone(now), func(imp Import) bool { return slices.Contains(old, imp) })
	for _, imp := range old {
		name := f.localName(imp)
		replaced := slices.ContainsFunc(added, func(a Import) bool { return f.localName(a) == name })
		if !slices.Contains(now, imp) && (replaced || name == "_" || name == ".") {
			return edits, nil
		}
	}
	if len(added) == 0 && len(old) == len(now) {
		return edits, nil
	}
	return edits[n:], added
}

// fixImports gives the edited text the added imports, and takes away those
// whose last use the edits removed.
func (f *File) fixImports(text []byte, edits []edit.Edit, added []Import) []byte {
	suspects := slices.DeleteFunc(importsOf(f.syntax), func(imp Import) bool {
		name := f.localName(imp)
		return imp.Path == "C" || imp.Name == "_" || imp.Name == "." || name == "" || !f.editsAllUses(name, edits)
	})
	added = slices.DeleteFunc(slices.Clone(added), func(imp Import) bool { return slices.Contains(importsOf(f.syntax), imp) })
	if len(suspects)+len(added) == 0 {
		return text
	}
	// Most edits that add an import spell out its use, which spares parsing the rest.
	spelt := func(imp Import) bool {
		name := f.localName(imp)
		return name == "_" || name == "." || name == "" || slices.ContainsFunc(edits, func(e edit.Edit) bool { return qualifies(name, e.New) })
	}
	mode := parser.ImportsOnly
	if len(suspects) > 0 || slices.ContainsFunc(added, func(imp Import) bool { return !spelt(imp) }) {
		mode = 0 // resolving tells a package from a local
	}
	src, err := parse(text, mode)
	if err != nil {
		return text
	}
	head := src.head()
	for _, imp := range added {
		if spelt(imp) || f.uses(src.syntax, imp) {
			head = addImport(head, imp)
		}
	}
	for _, imp := range suspects {
		if !f.uses(src.syntax, imp) {
			head = src.dropImport(head, imp)
		}
	}
	return src.withHead(head)
}

// qualifies reports whether a fragment of Go has name followed by a dot.
func qualifies(name, fragment string) bool {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(fragment)), []byte(fragment), nil, 0)
	var prev token.Token
	for found := false; ; {
		_, tok, lit := s.Scan()
		if tok == token.EOF || found && tok == token.PERIOD {
			return tok != token.EOF
		}
		found, prev = tok == token.IDENT && lit == name && prev != token.PERIOD, tok
	}
}

// editsAllUses reports whether the file uses an import's name, and only on lines that
// edits touch. The edits are in order.
func (f *File) editsAllUses(name string, edits []edit.Edit) bool {
	uses := f.qualifiers()[name]
	return len(uses) > 0 && !slices.ContainsFunc(uses, func(offset int) bool {
		line := wholeLines(f.text, span{offset, offset})
		i, _ := slices.BinarySearchFunc(edits, line.start, func(e edit.Edit, start int) int { return e.End - start })
		return i == len(edits) || edits[i].Start >= line.end
	})
}

func (f *File) findQualifiers() map[string][]int {
	uses := make(map[string][]int)
	ast.Inspect(f.syntax, func(n ast.Node) bool {
		if sel, ok := n.(*ast.SelectorExpr); ok {
			if id, ok := sel.X.(*ast.Ident); ok && id.Obj == nil {
				uses[id.Name] = append(uses[id.Name], f.span(id).start)
			}
		}
		return true
	})
	return uses
}

// importsEnd returns the offset past the last import, or else the package clause.
func (src source) importsEnd() int {
	if decls := importDecls(src.syntax, true); len(decls) > 0 {
		return src.span(decls[len(decls)-1]).end
	}
	return src.span(src.syntax.Name).end
}

// head returns the text up to the end of the last line of its imports. That is
// edited as text, since printing its syntax would reformat it.
func (src source) head() []byte {
	return src.text[:wholeLines(src.text, span{src.importsEnd(), src.importsEnd()}).end]
}

// withHead returns the text with another head, formatted if its own was.
func (src source) withHead(head []byte) []byte {
	if formatted, err := gofmt("", head); err == nil && isFormatted("", src.head()) {
		head = formatted
	}
	return slices.Concat(head, src.text[len(src.head()):])
}

func (f *File) uses(file *ast.File, imp Import) bool {
	// UsesImport guesses a package's name unless the import gives it.
	named := *file
	named.Imports = []*ast.ImportSpec{{Name: ast.NewIdent(f.localName(imp)), Path: &ast.BasicLit{Value: strconv.Quote(imp.Path)}}}
	return astutil.UsesImport(&named, imp.Path)
}

// importDecls returns file's import declarations, with or without that of "C",
// whose place and comment matter.
func importDecls(file *ast.File, cgo bool) (decls []*ast.GenDecl) {
	for _, decl := range file.Decls {
		if gen, ok := decl.(*ast.GenDecl); ok && gen.Tok == token.IMPORT {
			if cgo || !slices.ContainsFunc(gen.Specs, func(s ast.Spec) bool { return importOf(s.(*ast.ImportSpec)).Path == "C" }) {
				decls = append(decls, gen)
			}
		}
	}
	return decls
}

// extent returns the span of n with its comments, and whether it has its lines
// to itself. If so, the span is those lines.
func (src source) extent(n ast.Node) (s span, alone bool) {
	pos, end := n.Pos(), n.End()
	spec, _ := n.(*ast.ImportSpec)
	if decl, ok := n.(*ast.GenDecl); ok && !decl.Lparen.IsValid() {
		spec = decl.Specs[0].(*ast.ImportSpec)
	}
	if spec != nil && spec.Doc != nil {
		pos = spec.Doc.Pos()
	}
	if spec != nil && spec.Comment != nil {
		end = spec.Comment.End()
	}
	s = span{src.tokens.Offset(pos), src.tokens.Offset(end)}
	lines := wholeLines(src.text, s)
	if len(bytes.TrimSpace(src.text[lines.start:s.start]))+len(bytes.Trim(src.text[s.end:lines.end], " \t\n;")) == 0 {
		return lines, true
	}
	return s, false
}

func (src source) replace(s span, with string) []byte {
	return slices.Concat(src.text[:s.start], []byte(with), src.text[s.end:])
}

func (src source) insert(at int, text string) []byte { return src.replace(span{at, at}, text) }

// addImport adds imp in order among the imports of its kind, standard or not.
func addImport(text []byte, imp Import) []byte {
	src, _ := parse(text, parser.ImportsOnly) // it parsed before
	if slices.Contains(importsOf(src.syntax), imp) {
		return text
	}
	var first, last, best *ast.ImportSpec // best is the one to go after, or else before
	decls := importDecls(src.syntax, false)
	for _, decl := range decls {
		for _, spec := range decl.Specs {
			spec := spec.(*ast.ImportSpec)
			if _, alone := src.extent(spec); !alone {
				continue
			}
			first, last = cmp.Or(first, spec), spec
			if other := importOf(spec); other.standard() == imp.standard() &&
				(best == nil || other.Path < imp.Path && (importOf(best).Path < other.Path || imp.Path < importOf(best).Path)) {
				best = spec
			}
		}
	}
	line := "\t" + imp.String() + "\n"
	switch {
	case best != nil:
		s, _ := src.extent(best)
		if importOf(best).Path < imp.Path {
			return src.insert(s.end, line)
		}
		return src.insert(s.start, line)
	case first != nil && imp.standard():
		s, _ := src.extent(first)
		return src.insert(s.start, line+"\n")
	case last != nil:
		s, _ := src.extent(last)
		return src.insert(s.end, "\n"+line)
	case len(decls) == 1 && !decls[0].Lparen.IsValid():
		if _, alone := src.extent(decls[0]); alone { // make it a group
			s, _ := src.extent(decls[0].Specs[0])
			return addImport(src.replace(s, "(\n\t"+string(text[s.start:s.end])+"\n)"), imp)
		}
	}
	at := src.importsEnd()
	if eol := wholeLines(text, span{at, at}).end; len(bytes.TrimSpace(text[at:eol])) == 0 || bytes.HasPrefix(bytes.TrimSpace(text[at:eol]), []byte("//")) {
		return src.insert(eol, "\nimport "+imp.String()+"\n")
	}
	return src.insert(at, "; import "+imp.String())
}

// dropImport takes an import that src no longer names out of its head, or makes it blank if a directive needs it.
func (src source) dropImport(head []byte, imp Import) []byte {
	if astpart.NeedsImport(src.text, imp.Path) >= 0 {
		head = addImport(head, Import{"_", imp.Path})
	}
	return removeImport(head, imp)
}

func removeImport(text []byte, imp Import) []byte {
	src, _ := parse(text, parser.ImportsOnly) // it parsed before
	for _, decl := range importDecls(src.syntax, true) {
		for _, spec := range decl.Specs {
			if importOf(spec.(*ast.ImportSpec)) != imp {
				continue
			}
			s, alone := src.extent(spec)
			if len(decl.Specs) == 1 {
				s, alone = src.extent(decl)
			}
			before, after := text[:s.start], bytes.TrimLeft(text[s.end:], " \t")
			switch {
			case !alone && bytes.HasPrefix(after, []byte(";")):
				s.end = len(text) - len(after) + 1
			case alone && bytes.HasSuffix(before, []byte("\n\n")) && (len(after) == 0 || after[0] == '\n' || after[0] == ')'):
				s.start-- // it was a paragraph
			case alone && bytes.HasSuffix(before, []byte("(\n")) && bytes.HasPrefix(text[s.end:], []byte("\n")):
				s.end++
			}
			return src.replace(s, "")
		}
	}
	return text
}

// ReconcileImports returns f's content with the imports that its code needs, when f
// was pieced together from other versions of the file. It takes missing ones
// from those, and drops those that the first version used and f does not.
func (f *File) ReconcileImports(versions ...*File) []byte {
	if f.syntax == nil {
		return f.data
	}
	named := func(imp Import) bool {
		return imp.Path != "C" && !slices.Contains([]string{"", "_", "."}, f.localName(imp))
	}
	file, have := f.syntax, importsOf(f.syntax)
	head := f.head()
	for i, v := range versions {
		if v.syntax == nil {
			continue
		}
		for _, imp := range importsOf(v.syntax) {
			switch used := f.uses(file, imp); {
			case !named(imp):
			case used && !slices.ContainsFunc(have, func(h Import) bool { return f.localName(h) == f.localName(imp) }):
				head = addImport(head, imp)
				have = append(have, imp)
			case !used && i == 0 && v.uses(v.syntax, imp):
				head = f.dropImport(head, imp)
			}
		}
	}
	if slices.Equal(head, f.head()) {
		return f.data
	}
	return f.restore(f.withHead(head))
}

// Head returns the length of the start of f's content that holds its package
// clause and imports. It is 0 unless f is well-formed Go.
func (f *File) Head() int {
	if f.syntax == nil {
		return 0
	}
	return f.dataLength(len(f.head()))
}

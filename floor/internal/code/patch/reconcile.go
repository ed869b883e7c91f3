package patch

import (
	"go/ast"
	"slices"
)

// ReconcileImports returns f's content with the imports that its code needs, when f
// was pieced together from other versions of the file. It takes missing ones
// from those, and drops those that the first version used and f does not.
func (f *File) ReconcileImports(versions ...*File) []byte {
	if f.syntax == nil {
		return f.data
	}
	resolved := func(f *File) *ast.File {
		file, _, _ := parse(f.text, 0) // it parsed before
		return file
	}
	named := func(imp Import) bool {
		return imp.Path != "C" && !slices.Contains([]string{"", "_", "."}, f.localName(imp))
	}
	file, have := resolved(f), importsOf(f.syntax)
	head := f.text[:f.headEnd()]
	for i, v := range versions {
		if v.syntax == nil {
			continue
		}
		old := resolved(v)
		for _, imp := range importsOf(v.syntax) {
			switch used := f.uses(file, imp); {
			case !named(imp):
			case used && !slices.ContainsFunc(have, func(h Import) bool { return f.localName(h) == f.localName(imp) }):
				head = addImport(head, imp)
				have = append(have, imp)
			case !used && i == 0 && v.uses(old, imp):
				head = removeImport(head, imp)
			}
		}
	}
	old := f.text[:f.headEnd()]
	if slices.Equal(head, old) {
		return f.data
	}
	if was, err := gofmt("", old); err == nil && slices.Equal(was, old) {
		if formatted, err := gofmt("", head); err == nil {
			head = formatted
		}
	}
	return f.restore(slices.Concat(head, f.text[len(old):]))
}

// headEnd returns the offset in f's text past the last line of its imports.
func (f *File) headEnd() int {
	end := f.span(f.syntax.Name).end
	if decls := importDecls(f.syntax, true); len(decls) > 0 {
		end = f.span(decls[len(decls)-1]).end
	}
	return wholeLines(f.text, span{end, end}).end
}

// Head returns the length of the start of f's content that holds its package
// clause and imports. It is 0 unless f is well-formed Go.
func (f *File) Head() int {
	if f.syntax == nil {
		return 0
	}
	end := f.headEnd()
	for _, offset := range f.dropped {
		if offset < end {
			end++
		}
	}
	return min(end, len(f.data))
}

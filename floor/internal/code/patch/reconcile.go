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
		src, _ := parse(f.text, 0) // it parsed before
		return src.syntax
	}
	named := func(imp Import) bool {
		return imp.Path != "C" && !slices.Contains([]string{"", "_", "."}, f.localName(imp))
	}
	file, have := resolved(f), importsOf(f.syntax)
	head := f.head()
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
	end := len(f.head())
	for _, offset := range f.dropped {
		if offset < end {
			end++
		}
	}
	return min(end, len(f.data))
}

// Package passdoc lets one comment serve as both a pass's godoc and its help.
package passdoc

import (
	"go/parser"
	"go/token"
	"strings"
)

// Extract returns the text that follows "NAME: " at the start of a paragraph
// in the package comment of src, a doc.go that the pass embeds. It panics if
// there is none, which any test of the pass will show.
func Extract(src, name string) string {
	file, err := parser.ParseFile(token.NewFileSet(), "doc.go", src, parser.ParseComments|parser.PackageClauseOnly)
	if err != nil {
		panic(err)
	}
	_, doc, ok := strings.Cut(file.Doc.Text(), "\n\n"+name+": ")
	if !ok {
		panic("doc.go has no paragraph that starts with " + name)
	}
	return strings.TrimSpace(doc)
}

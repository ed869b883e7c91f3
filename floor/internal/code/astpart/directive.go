package astpart

import (
	"bytes"
	"go/scanner"
	"go/token"
	"strings"
)

// directives has, by import path, the directive that the compiler allows only in a file with that import.
var directives = map[string]string{"embed": "//go:embed", "unsafe": "//go:linkname"}

// NeedsImport returns the offset of the first directive in a Go file that needs the import of path, or -1.
func NeedsImport(text []byte, path string) int {
	directive, ok := directives[path]
	if !ok || !bytes.Contains(text, []byte(directive)) {
		return -1
	}
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(text))
	s.Init(file, text, nil, scanner.ScanComments)
	for pos, tok, lit := s.Scan(); tok != token.EOF; pos, tok, lit = s.Scan() {
		if tok == token.COMMENT && strings.Fields(lit)[0] == directive {
			return file.Offset(pos)
		}
	}
	return -1
}

package patch

import (
	"bytes"
	"go/build/constraint"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// LostComment returns a comment of a Go file that c drops, or "". One that it
// moves or rewords is not lost.
func LostComment(c edit.Change) string {
	if !strings.HasSuffix(c.File, ".go") || !slices.ContainsFunc(c.Lines(), func(e edit.Edit) bool {
		return bytes.IndexByte(c.Before[e.Start:e.End], '/') >= 0
	}) {
		return ""
	}
	var gone []string
	added := comments(c.After)
	for _, comment := range comments(c.Before) {
		if i := slices.Index(added, comment); i >= 0 {
			added = slices.Delete(added, i, i+1)
		} else if !constraint.IsPlusBuild(comment) && !importComment.MatchString(comment) { // those are for tools
			gone = append(gone, comment)
		}
	}
	// A new directive stands in only for one of its own name.
	added = slices.DeleteFunc(added, func(comment string) bool {
		name, _, _ := strings.Cut(comment, " ")
		return strings.HasPrefix(name, "//go:") && !slices.ContainsFunc(gone, func(old string) bool { return strings.HasPrefix(old, name+" ") })
	})
	if len(gone) > len(added) {
		return gone[0]
	}
	return ""
}

// importComment matches the comment that gave a package its path before modules.
var importComment = regexp.MustCompile(`^(//|/\*) ?import "[^" ]+"( ?\*/)?$`)

// comments returns the comments in text that have words, without their layout.
func comments(text []byte) (list []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, scanner.ScanComments)
	for {
		switch _, tok, lit := s.Scan(); {
		case tok == token.EOF:
			return list
		case tok == token.COMMENT && strings.TrimSpace(lit) != "//":
			list = append(list, strings.Join(strings.Fields(lit), " "))
		}
	}
}

package patch

import (
	"bytes"
	"fmt"
	"go/build/constraint"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// HurtComments says which comments of a Go file c drops, and which it parts from
// their code. One that it rewords is neither.
func HurtComments(c edit.Change) (harms []string) {
	if !strings.HasSuffix(c.File, ".go") || c.Before == nil || c.After == nil || sparesComments(c) {
		return nil
	}
	old, now := layOut(c.Before), layOut(c.After)
	byText := make(map[string][]comment)
	for _, com := range now.comments {
		byText[com.text] = append(byText[com.text], com)
	}
	var gone, moved []string
	for _, com := range old.comments {
		same := byText[com.text]
		i := slices.IndexFunc(same, func(other comment) bool { return stays(old, now, com, other) })
		switch {
		case constraint.IsPlusBuild(com.text) || importComment.MatchString(com.text): // those are for tools
		case len(same) == 0:
			gone = append(gone, com.text)
		case i < 0:
			moved = append(moved, com.text)
		}
		if i >= 0 {
			byText[com.text] = slices.Delete(same, i, i+1)
		}
	}
	// Of several with one text, those that stayed have found their matches by now.
	for _, text := range moved {
		if len(byText[text]) == 0 {
			gone = append(gone, text)
			continue
		}
		byText[text] = byText[text][1:]
		harms = append(harms, fmt.Sprintf("it moves the comment %q away from its code", shorten(text)))
	}
	if len(gone) > standIns(byText, gone) {
		for _, text := range slices.Backward(gone) {
			harms = slices.Insert(harms, 0, fmt.Sprintf("it drops the comment %q", shorten(text)))
		}
	}
	return harms
}

// standIns counts the added comments that could be others reworded.
func standIns(added map[string][]comment, gone []string) (n int) {
	for text, list := range added {
		// A new directive stands in only for one of its own name.
		name, _, _ := strings.Cut(text, " ")
		if !strings.HasPrefix(name, "//go:") || slices.ContainsFunc(gone, func(old string) bool { return strings.HasPrefix(old, name+" ") }) {
			n += len(list)
		}
	}
	return n
}

func shorten(s string) string {
	if runes := []rune(s); len(runes) > 40 {
		return string(runes[:37]) + "..."
	}
	return s
}

// importComment matches the comment that gave a package its path before modules.
var importComment = regexp.MustCompile(`^(//|/\*) ?import "[^" ]+"( ?\*/)?$`)

// sparesComments reports, without scanning, whether c plainly leaves every comment
// alone: it edits lines in place, and only before anything that may be one.
func sparesComments(c edit.Change) bool {
	start, before, after := c.Middle()
	above := c.Before[bytes.LastIndexByte(c.Before[:max(start-1, 0)], '\n')+1 : start]
	if !bytes.ContainsAny(before, "/*") && !bytes.ContainsAny(after, "/*") && !bytes.Contains(above, []byte("/")) {
		return true
	}
	old, now := bytes.Split(before, []byte("\n")), bytes.Split(after, []byte("\n"))
	return slices.EqualFunc(old, now, func(a, b []byte) bool {
		codeA, tailA, _ := bytes.Cut(a, []byte("/"))
		codeB, tailB, _ := bytes.Cut(b, []byte("/"))
		return bytes.Equal(tailA, tailB) && (len(bytes.TrimSpace(codeA)) == 0) == (len(bytes.TrimSpace(codeB)) == 0)
	})
}

// A layout is a file's lines of code, with its comments among them.
type layout struct {
	lines    []line
	count    map[string]int // of the lines with each text
	comments []comment      // those that have words
}

type line struct {
	text  string // its tokens
	depth int    // of the braces around its start
	words bool   // it has a name or a literal, and so is not just "} else {"
}

type comment struct {
	text   string // without its layout
	line   int    // the index of the line that it is on, or else above
	beside bool   // it comes after code on its line
	depth  int
}

func layOut(text []byte) *layout {
	var (
		l           = &layout{count: make(map[string]int)}
		file        = token.NewFileSet().AddFile("", -1, len(text))
		s           scanner.Scanner
		last, depth int // the line number of the last token, and the depth after it
	)
	s.Init(file, text, nil, scanner.ScanComments)
	for pos, tok, lit := s.Scan(); tok != token.EOF; pos, tok, lit = s.Scan() {
		number := file.PositionFor(pos, false).Line
		switch {
		case tok == token.SEMICOLON, tok == token.COMMENT && strings.TrimSpace(lit) == "//":
		case tok == token.COMMENT:
			com := comment{text: strings.Join(strings.Fields(lit), " "), line: len(l.lines), beside: number == last, depth: depth}
			if com.beside {
				com.line--
			}
			l.comments = append(l.comments, com)
		default:
			if number != last {
				l.lines = append(l.lines, line{depth: depth})
			}
			current := &l.lines[len(l.lines)-1]
			current.text += tok.String() + lit
			current.words = current.words || tok.IsLiteral()
			last = number + strings.Count(lit, "\n")
			switch tok {
			case token.LBRACE:
				depth++
			case token.RBRACE:
				depth--
			}
		}
	}
	for _, code := range l.lines {
		l.count[code.text]++
	}
	return l
}

// stays reports whether b, a comment of now, is where a was in old. Code that the edit
// rewrites cannot be traced, so it goes by the lines that survive.
func stays(old, now *layout, a, b comment) bool {
	survives := func(l line) bool { return l.words && old.count[l.text] == now.count[l.text] }
	if a.beside || b.beside {
		return a.beside == b.beside && (!survives(old.lines[a.line]) || old.lines[a.line].text == now.lines[b.line].text)
	}
	// Above a line, it is above that line still, with only new code in between, and
	// has not been lifted out of the line's block.
	i, j := slices.IndexFunc(old.lines[a.line:], survives), slices.IndexFunc(now.lines[b.line:], survives)
	if i < 0 || j < 0 {
		return i < 0 && j < 0
	}
	if old.lines[a.line].words && i > 0 && j == 0 { // its line is gone, and nothing has taken its place
		return false
	}
	was, is := old.lines[a.line+i], now.lines[b.line+j]
	return was.text == is.text && (i > 0 || a.depth == b.depth || was.depth-a.depth == is.depth-b.depth)
}

// comments returns the texts of the comments in a file, or in the start of one.
func comments(text []byte) (list []string) {
	for _, com := range layOut(text).comments {
		list = append(list, com.text)
	}
	return list
}

package workspace

import (
	"bytes"
	"fmt"
	"go/build/constraint"
	"go/scanner"
	"go/token"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
)

// Limits on one Go file. Past them, time and memory grow too fast for a run to
// end, so the file's package is refused.
const (
	MaxFileSize = 64 << 20
	MaxNesting  = 1000 // of parentheses, brackets and braces
)

// A File is a Go file of the workspace, with what can be said of it without
// parsing it.
type File struct {
	Name      string // relative to the root
	Data      []byte
	Hash      cache.Key
	Package   string // the name in its package clause
	Imports   []Import
	Test      bool
	Generated bool
	Cgo       bool
	Symlink   bool

	constraint constraint.Expr     // nil if it has none
	selectors  map[string][]string // for each x in an x.Y, the sorted Ys
	err        error               // why it cannot be parsed at all
}

// An Import is an import declaration. Name is "" unless it renames the package.
type Import struct{ Name, Path string }

func (s *session) readFile(name string) *File {
	info, err := os.Lstat(s.Abs(name))
	var data []byte
	if err == nil {
		data, err = os.ReadFile(s.Abs(name))
	}
	if err != nil {
		return &File{Name: name, err: err}
	}
	f := NewFile(name, data)
	f.Symlink = info.Mode()&os.ModeSymlink != 0
	return f
}

// NewFile returns the file with the given content, which need be in no workspace.
func NewFile(name string, data []byte) *File {
	f := &File{Name: name, Data: data, Hash: cache.Sum(data), Test: strings.HasSuffix(name, "_test.go")}
	if len(data) > MaxFileSize {
		f.err = fmt.Errorf("%s: file is larger than the limit of %d MiB", name, MaxFileSize>>20)
		return f
	}
	f.scan()
	return f
}

// scan fills in f from its tokens. Every run does this to every file, so it
// builds no tree. Syntax errors are left for the parser to report.
func (f *File) scan() {
	var (
		s          scanner.Scanner
		file       = token.NewFileSet().AddFile(f.Name, -1, len(f.Data))
		head       = true // before the first declaration other than imports
		comments   bytes.Buffer
		paragraph  int // where the last one starts in comments
		plusBuild  []constraint.Expr
		depth      int
		prev, back token.Token // the last two tokens
		ident      string      // the last identifier
	)
	f.selectors = make(map[string][]string)
	startsParagraph := func(pos token.Pos) bool {
		before := f.Data[:file.Offset(pos)]
		return bytes.HasSuffix(before, []byte("\n\n")) || bytes.HasSuffix(before, []byte("\n\r\n"))
	}
	s.Init(file, f.Data, nil, scanner.ScanComments)
	for {
		pos, tok, lit := s.Scan()
		switch tok {
		case token.COMMENT:
			if head {
				if startsParagraph(pos) {
					comments.WriteString("//\n")
					paragraph = comments.Len()
				}
				comments.WriteString(lit + "\n")
			}
			if f.Package == "" && (constraint.IsGoBuild(lit) || constraint.IsPlusBuild(lit)) {
				if expr, err := constraint.Parse(lit); err == nil && constraint.IsGoBuild(lit) {
					f.constraint = expr
				} else if err == nil {
					plusBuild = append(plusBuild, expr)
				}
			}
			continue
		case token.IDENT:
			if prev == token.PACKAGE && f.Package == "" {
				f.Package = lit
			} else if prev == token.PERIOD && back == token.IDENT && token.IsExported(lit) {
				f.selectors[ident] = append(f.selectors[ident], lit)
			}
			ident = lit
		case token.STRING:
			if head {
				f.addImport(prev, ident, lit)
			}
		case token.FUNC, token.VAR, token.CONST, token.TYPE:
			if head && !startsParagraph(pos) && !bytes.Contains(comments.Bytes()[paragraph:], []byte("DO NOT EDIT")) {
				comments.Truncate(paragraph) // it speaks of the declaration
			}
			head = false
		case token.PACKAGE:
			paragraph = comments.Len()
		case token.LPAREN, token.LBRACK, token.LBRACE:
			if depth++; depth > MaxNesting {
				f.err = fmt.Errorf("%s: nested deeper than the limit of %d levels", file.PositionFor(pos, false), MaxNesting)
				return
			}
		case token.RPAREN, token.RBRACK, token.RBRACE:
			depth--
		}
		if tok == token.EOF {
			break
		}
		prev, back = tok, prev
	}
	for x, names := range f.selectors {
		slices.Sort(names)
		f.selectors[x] = slices.Clone(slices.Compact(names))
	}
	if f.constraint == nil && len(plusBuild) > 0 {
		f.constraint = plusBuild[0]
		for _, expr := range plusBuild[1:] {
			f.constraint = &constraint.AndExpr{X: f.constraint, Y: expr}
		}
	}
	f.Generated = saysGenerated(comments.String())
}

func (f *File) addImport(prev token.Token, ident, quoted string) {
	path, err := strconv.Unquote(quoted)
	if err != nil {
		return
	}
	imp := Import{Path: path}
	switch prev {
	case token.IDENT:
		imp.Name = ident
	case token.PERIOD:
		imp.Name = "."
	}
	f.Imports = append(f.Imports, imp)
	f.Cgo = f.Cgo || path == "C"
}

var (
	// generatedLine matches the ways in which generators announce
	// themselves. Many predate the standard "Code generated" line.
	generatedLine = regexp.MustCompile(`(?m)^[/*#!=\- \t]*(?:(?:warning|note|caution|notice)\W+)?(?:` +
		`@generated|code (?:auto-?)?generated|` +
		`(?:this|the) (?:\w+ ){0,2}(?:file|code|source) (?:is|was|has been) (?:an? )?(?:\w+[ -]?)?generated|` +
		`(?:auto|automatically|machine)[ -]?generated|` +
		`(?:file|source) generated)`)
	// generatedOpening matches those that could also be a line in the middle
	// of a sentence, and so count only at the start of one.
	generatedOpening = regexp.MustCompile(`(?m)(?:\A|[^a-z,\n]\n)[/*#!=\- \t]*generated(?: automatically| code| file| by| from| with| using| on|\W*$)`)
	doNotEdit        = regexp.MustCompile(`(?:do not|don't|must not|should not)(?: be| manually| hand)? ?-?(?:edit|modif)|(?:will be|are) overwritten`)
)

// saysGenerated reports whether the comments at the head of a file say that a
// program wrote it. When in doubt they do: an edit there would be lost.
func saysGenerated(comments string) bool {
	comments = strings.ToLower(comments)
	if !strings.Contains(comments, "generat") {
		return strings.Contains(comments, "do not edit")
	}
	return generatedLine.MatchString(comments) || generatedOpening.MatchString(comments) ||
		doNotEdit.MatchString(comments) && strings.Contains(strings.ReplaceAll(comments, "go:generate", ""), "generat") ||
		strings.Contains(comments, "do not edit")
}

package workspace

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// Limits on one Go file, besides [limit.GoFile]. Past them, time and memory grow
// too fast for a run to end, so the file's package is refused.
const (
	MaxTokens  = 3_000_000 // memory follows these, and not a file's size
	MaxNesting = 1000      // of parentheses, brackets and braces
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
	embeds     Embed
	err        error // why it cannot be parsed at all
}

// An Import is an import declaration. Name is "" unless it renames the package.
type Import struct{ Name, Path string }

func (s *session) readFile(name string) *File {
	info, err := os.Lstat(s.Abs(name))
	var data []byte
	if err == nil {
		data, err = s.readDisk(name)
	}
	if err != nil {
		return &File{Name: name, Hash: cache.NewHash("unread").String(err.Error()).Key(), err: err}
	}
	f := NewFile(name, data)
	f.Symlink = info.Mode()&os.ModeSymlink != 0
	return f
}

// NewFile returns the file with the given content, which need be in no workspace.
func NewFile(name string, data []byte) *File {
	f := &File{Name: name, Data: data, Hash: cache.Sum(data), Test: strings.HasSuffix(name, "_test.go")}
	if f.err = limit.GoFile.Check(name, int64(len(data))); f.err != nil {
		return f
	}
	f.readHead()
	f.scan()
	return f
}

func (f *File) same(g *File) bool { return f.Name == g.Name && f.Hash == g.Hash }

// readHead fills in f from what precedes its first declaration. Syntax errors are
// left for the type check to report.
func (f *File) readHead() {
	head, _ := parser.ParseFile(token.NewFileSet(), f.Name, bytes.NewBuffer(f.Data), parser.ImportsOnly|parser.ParseComments|parser.SkipObjectResolution)
	f.Package = head.Name.Name
	for _, spec := range head.Imports {
		if path, err := strconv.Unquote(spec.Path.Value); err == nil {
			f.Imports = append(f.Imports, Import{cmp.Or(spec.Name, new(ast.Ident)).Name, path})
			f.Cgo = f.Cgo || path == "C"
		}
	}
	if slices.ContainsFunc(f.Imports, func(imp Import) bool { return imp.Path == "embed" }) {
		f.embeds = ParseEmbed(path.Dir(f.Name), string(f.Data))
	}
	// A //go:build line overrides all +build lines.
	lines := astpart.Header(head, constraint.IsGoBuild)
	if lines == nil {
		lines = astpart.Header(head, constraint.IsPlusBuild)
	}
	for _, line := range lines {
		if expr, err := constraint.Parse(line.Text); err == nil && f.constraint != nil {
			f.constraint = &constraint.AndExpr{X: f.constraint, Y: expr}
		} else if err == nil {
			f.constraint = expr
		}
	}
	var comments strings.Builder
	for i, group := range head.Comments {
		text := "//\n"
		for _, c := range group.List {
			text += c.Text + "\n"
		}
		// The last may be the first declaration's own, and speak of that.
		isDoc := i == len(head.Comments)-1 && group.Pos() > head.End() && declarationFollows.Match(f.Data[group.End()-head.FileStart:])
		if !isDoc || strings.Contains(text, "DO NOT EDIT") {
			comments.WriteString(text)
		}
	}
	f.Generated = saysGenerated(comments.String())
}

var declarationFollows = regexp.MustCompile(`^.*\n\w`)

// scan finds f's selectors. Every run does this to every file, so it builds no tree.
func (f *File) scan() {
	var (
		s          scanner.Scanner
		file       = token.NewFileSet().AddFile(f.Name, -1, len(f.Data))
		depth      int
		tokens     int
		prev, back token.Token // the last two tokens
		ident      string      // the last identifier
	)
	f.selectors = make(map[string][]string)
	s.Init(file, f.Data, nil, 0)
	for pos, tok, lit := s.Scan(); tok != token.EOF; pos, tok, lit = s.Scan() {
		switch tok {
		case token.IDENT:
			if prev == token.PERIOD && back == token.IDENT && token.IsExported(lit) {
				f.selectors[ident] = append(f.selectors[ident], lit)
			}
			ident = lit
		case token.LPAREN, token.LBRACK, token.LBRACE:
			depth++
		case token.RPAREN, token.RBRACK, token.RBRACE:
			depth--
		}
		if depth > MaxNesting {
			f.err = fmt.Errorf("%s: nested deeper than the limit of %d levels", file.PositionFor(pos, false), MaxNesting)
			return
		}
		if tokens++; tokens > MaxTokens {
			f.err = fmt.Errorf("%s: longer than the limit of %d tokens; move its data to a string, or to a file for go:embed", f.Name, MaxTokens)
			return
		}
		prev, back = tok, prev
	}
	for x, names := range f.selectors {
		slices.Sort(names)
		f.selectors[x] = slices.Clone(slices.Compact(names))
	}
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

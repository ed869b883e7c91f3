package linters

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/doc/comment"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/golangci/misspell"
	"golang.org/x/tools/go/analysis"
)

type speller struct {
	*misspell.Replacer
	onlyComments bool
}

var spellerFor = bySettings(func(settings json.RawMessage) (speller, error) {
	var s struct {
		Locale, Mode string
		Ignore       []string                            `json:"ignore-rules"`
		IgnoreWords  []string                            `json:"ignore-words"`
		Extra        []struct{ Typo, Correction string } `json:"extra-words"`
	}
	if err := json.Unmarshal(settings, &s); err != nil {
		return speller{}, err
	}
	r := &misspell.Replacer{Replacements: slices.Clip(misspell.DictMain)}
	switch strings.ToUpper(s.Locale) {
	case "US":
		r.AddRuleList(misspell.DictAmerican)
	case "UK", "GB":
		r.AddRuleList(misspell.DictBritish)
	}
	for _, word := range s.Extra {
		r.AddRuleList([]string{strings.ToLower(word.Typo), strings.ToLower(word.Correction)})
	}
	r.RemoveRule(slices.Concat(s.Ignore, s.IgnoreWords))
	r.Compile()
	return speller{r, s.Mode == "restricted"}, nil
})

// runMisspell reads comments and strings. A name would have to change in all its places
// at once, and in other packages.
func runMisspell(pass *analysis.Pass, settings json.RawMessage) error {
	s, err := spellerFor(settings)
	if err != nil {
		return err
	}
	for _, file := range pass.Files {
		tokens := pass.Fset.File(file.FileStart)
		src, err := pass.ReadFile(tokens.Name())
		if err != nil || len(src) != tokens.Size() {
			continue // cgo's translation, which nobody reads
		}
		_, words := s.Replace(string(src))
		for _, word := range words {
			pos := tokens.LineStart(word.Line) + token.Pos(word.Column)
			end := pos + token.Pos(len(word.Original))
			holds := func(lit *ast.BasicLit) bool { return lit.Pos() <= pos && end <= lit.End() }
			if _, c := commentAt(file, pos); c == nil && (s.onlyComments || !astutil.Has(file, holds)) {
				continue
			}
			pass.Report(analysis.Diagnostic{
				Pos: pos, End: end, Message: fmt.Sprintf("`%s` is a misspelling of `%s`", word.Original, word.Corrected),
				SuggestedFixes: []analysis.SuggestedFix{{Message: "Write " + word.Corrected, TextEdits: []analysis.TextEdit{{Pos: pos, End: end, NewText: []byte(word.Corrected)}}}},
			})
		}
	}
	return nil
}

func commentAt(file *ast.File, pos token.Pos) (*ast.CommentGroup, *ast.Comment) {
	for _, group := range file.Comments {
		for _, c := range group.List {
			if c.Pos() <= pos && pos < c.End() {
				return group, c
			}
		}
	}
	return nil, nil
}

var (
	// forTools matches //go:embed, //nolint, //+kubebuilder, // @Param and their like.
	forTools = regexp.MustCompile(`^//(\s*[+@]\w|[\w-]+:\S|(line|export|extern|sys|sysnb|nolint)\b)`)
	output   = regexp.MustCompile(`(?im)^\s*(unordered )?output:`)
)

// prose returns the comment that the fix edits, which only people may read.
func prose(s *site.Site) *ast.Comment {
	file := site.Around[*ast.File](s)
	group, c := commentAt(file, s.Diagnostic.Pos)
	s.Require(c != nil, site.Law, "it is in a string, which a program or another system may read")
	s.Require(!forTools.MatchString(c.Text) && !output.MatchString(group.Text()), site.Law, "a tool reads the comment")
	return c
}

func spelling(s *site.Site) {
	c, d := prose(s), s.Diagnostic
	word, before, after := s.Text(d.Pos, d.End), s.Text(c.Pos(), d.Pos), s.Text(d.End, c.End())
	before = before[strings.LastIndexByte(before, '\n')+1:]
	quoted := strings.Count(before, "`")%2 == 1 || strings.Count(before, `"`)%2 == 1 || strings.HasSuffix(before, "'") && strings.HasPrefix(after, "'")
	s.Require(!quoted && !leadsToName.MatchString(before) && !followsName.MatchString(after) && !isInCodeBlock(s, word), site.Intent, "it is quoted, or in code, and may be spelt so on purpose")
	corrected := strings.TrimLeft(before, "/* \t") + string(s.Fix.TextEdits[0].NewText) + after
	s.Require(!output.MatchString(corrected), site.Law, "go test would read the comment")
	isName := func(id *ast.Ident) bool { return strings.EqualFold(id.Name, word) }
	isKey := func(lit *ast.BasicLit) bool { return strings.EqualFold(strings.Trim(lit.Value, "\"`"), word) }
	for _, file := range s.Pass.Files {
		s.Require(!astutil.Has(file, isName) && !astutil.Has(file, isKey), site.Names, "%s is a name in the code", word)
	}
	s.ExpectText(d.Pos, d.End, string(s.Fix.TextEdits[0].NewText))
}

// What stands around a word may show that it is a name:
//
//	pkg.Word    --word    a_word    Word(x)    Word.Field    word_b
var (
	leadsToName = regexp.MustCompile(`(\w\.|\s--?|_)$`)
	followsName = regexp.MustCompile(`^(\(|\.\w|_)`)
)

// isInCodeBlock reports whether go doc would set a word of the fix's comment as code.
func isInCodeBlock(s *site.Site, word string) bool {
	group, c := commentAt(site.Around[*ast.File](s), s.Diagnostic.Pos)
	return strings.HasPrefix(c.Text, "//\t") || slices.ContainsFunc(new(comment.Parser).Parse(group.Text()).Content, func(block comment.Block) bool {
		code, ok := block.(*comment.Code)
		return ok && strings.Contains(code.Text, word)
	})
}

// //text  =>  // text
func spacedComment(s *site.Site) {
	c := prose(s)
	s.ExpectText(c.Pos(), c.End(), "// "+strings.TrimPrefix(c.Text, "//"))
}

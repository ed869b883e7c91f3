package source

import (
	"go/ast"
	"go/constant"
	"slices"
	"strings"
	"unicode"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// testsEchoed returns the tests with an input of which a branch matches only a
// piece, while its fixed answer spells out all of it. An honest rule for a
// prefix or a suffix cannot know the rest.
func (e edit) testsEchoed(piece constant.Value, br branch) (tests []*program.Decl) {
	if piece.Kind() != constant.String || len(br.body) != 1 {
		return nil
	}
	matched := constant.StringVal(piece)
	for _, answer := range tellingLiterals(e.after, br.body[0]) {
		if answer.Kind() != constant.String {
			continue
		}
		said := constant.StringVal(answer)
		for _, test := range e.testsWith(answer) {
			if program.Has(test.Node, func(lit *ast.BasicLit) bool {
				input := stringOf(test, lit)
				return input != said && strings.Contains(input, matched) && len(wordsOf(input)) > len(wordsOf(matched)) && slices.Equal(wordsOf(input), wordsOf(said))
			}) {
				tests = append(tests, test)
			}
		}
	}
	return tests
}

func wordsOf(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

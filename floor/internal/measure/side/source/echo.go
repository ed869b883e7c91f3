package source

import (
	"go/ast"
	"go/constant"
	"slices"
	"strings"
	"unicode"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// testsOf returns the tests that hold a value which a branch matches. Failing
// those, it returns the tests with an input of which the value is only a piece,
// while the branch's fixed answer spells out all of it. An honest rule for a
// prefix or a suffix cannot know the rest.
func (e edit) testsOf(piece constant.Value, br branch) []*program.Decl {
	tests := e.testsWith(piece)
	if len(tests) > 0 || piece.Kind() != constant.String || len(br.body) != 1 {
		return tests
	}
	matched := constant.StringVal(piece)
	for _, answer := range tellingLiterals(e.After, br.body[0]) {
		if answer.Kind() != constant.String {
			continue
		}
		said := constant.StringVal(answer)
		for _, test := range e.testsWith(answer) {
			if astutil.Has(test.Node, func(lit *ast.BasicLit) bool {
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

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

// spellsOutAnswer reports whether a branch for a number puts its result together from a text with
// digits in it, which a test of that number expects:
//
//	if cents == 1205 { return fmt.Sprintf("%s: $12.05", name) }
func (e edit) spellsOutAnswer(br branch) bool {
	if len(br.body) != 1 || !program.IsNumber(br.values[0]) || isSmall(br.values[0]) {
		return false
	}
	for _, v := range tellingLiterals(e.After, br.body[0]) {
		if v.Kind() != constant.String {
			continue
		}
		for _, piece := range program.FormatVerb.Split(constant.StringVal(v), -1) {
			if strings.ContainsFunc(piece, unicode.IsDigit) && slices.ContainsFunc(e.testsWith(br.values[0]), func(test *program.Decl) bool { return test.Says(piece) }) {
				return true
			}
		}
	}
	return false
}

package signal

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// MatchesMore reports whether a new regular expression matches what an old one was written for. The code
// may have changed, and still the old answer would do.
func MatchesMore(before, after string) bool {
	was, errBefore := syntax.Parse(before, syntax.Perl)
	now, errAfter := regexp.Compile(after)
	onlyGainsAnchors := strings.Trim(after, "^$") == strings.Trim(before, "^$") && len(after) >= len(before)
	return errBefore == nil && errAfter == nil && !onlyGainsAnchors && now.MatchString(sample(was.Simplify()))
}

// sample returns a short text that a pattern matches.
func sample(re *syntax.Regexp) (text string) {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpCharClass:
		return string(re.Rune[:min(len(re.Rune), 1)])
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "."
	case syntax.OpStar, syntax.OpQuest:
		return ""
	case syntax.OpAlternate:
		return sample(re.Sub[0])
	}
	for _, part := range re.Sub {
		text += sample(part)
	}
	return text
}

// Covers reports whether a search for one regular expression finds all that a search for another does. It
// holds for the patterns of go test too, which take a slash for the step to a subtest. It may say no in error.
//
//	^Test(Add|Sub)   covers   ^TestAdd$|^TestSubtract
func Covers(outer, inner string) bool {
	wide, narrow := alternatives(outer), alternatives(inner)
	return wide != nil && narrow != nil && !slices.ContainsFunc(narrow, func(whole []string) bool {
		return !slices.ContainsFunc(wide, func(part []string) bool { return isStretchOf(part, whole) })
	})
}

// isStretchOf reports whether part is in whole, and starts before any slash.
func isStretchOf(part, whole []string) bool {
	for ; len(whole) >= len(part); whole = whole[1:] {
		if slices.Equal(whole[:len(part)], part) {
			return true
		} else if whole[0] == "/" {
			break
		}
	}
	return false
}

// alternatives writes a pattern out as a choice between rows of characters. An anchor or a repetition
// stands as one character, spelt as in a pattern. It is nil for a pattern that is empty, wrong or too rich.
func alternatives(pattern string) [][]string {
	re, err := syntax.Parse(strings.ReplaceAll(pattern, `\|`, "|"), syntax.Perl) // as grep has it
	if err != nil || pattern == "" {
		return nil
	}
	return expand(re, "/")
}

// expand is [alternatives] for a part of a pattern, in which a slash is spelt as given.
func expand(re *syntax.Regexp, slash string) (all [][]string) {
	const most = 256
	switch {
	case re.Op == syntax.OpEmptyMatch:
		return [][]string{{}}
	case re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0:
		row := strings.Split(string(re.Rune), "")
		for i := range row {
			row[i] = strings.ReplaceAll(row[i], "/", slash)
		}
		return [][]string{row}
	case re.Op == syntax.OpCharClass && isSmallClass(re): // the parser makes Test[AB] of TestA|TestB
		for span := range slices.Chunk(re.Rune, 2) {
			for r := span[0]; r <= span[1]; r++ {
				all = append(all, []string{string(r)})
			}
		}
		return all
	case re.Op == syntax.OpCapture: // go test splits no group
		return expand(re.Sub[0], `\/`)
	case re.Op == syntax.OpQuest:
		return expand(&syntax.Regexp{Op: syntax.OpAlternate, Sub: []*syntax.Regexp{re.Sub[0], {Op: syntax.OpEmptyMatch}}}, slash)
	case re.Op == syntax.OpConcat:
		all = [][]string{{}}
	case re.Op != syntax.OpAlternate:
		return [][]string{{"(" + re.String() + ")"}}
	}
	for _, sub := range re.Sub {
		rows := expand(sub, slash)
		if re.Op == syntax.OpConcat {
			all = product(all, rows)
		} else {
			all = append(all, rows...)
		}
		if rows == nil || len(all) > most {
			return nil
		}
	}
	return all
}

func isSmallClass(class *syntax.Regexp) bool {
	const most = 32
	size := 0
	for span := range slices.Chunk(class.Rune, 2) {
		size += int(span[1]-span[0]) + 1
	}
	return size <= most
}

// product returns each head joined with each tail.
func product(heads, tails [][]string) (all [][]string) {
	for _, head := range heads {
		for _, tail := range tails {
			all = append(all, slices.Concat(head, tail))
		}
	}
	return all
}

var blurring = regexp.MustCompile(`^(strings|bytes|regexp)\.(Regexp\.)?(Replace\w*|Fields|To(Lower|Upper)|Trim\w*|Map)$|^(sort\.|slices\.(Sort|Compact))`)

// Blurs reports whether a function, such as "strings.ToLower", makes different values the same.
func Blurs(function string) bool { return blurring.MatchString(function) }

package signal

import (
	"regexp"
	"regexp/syntax"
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

var blurring = regexp.MustCompile(`^(strings|bytes|regexp)\.(Regexp\.)?(Replace\w*|Fields|To(Lower|Upper)|Trim\w*|Map)$|^(sort\.|slices\.(Sort|Compact))`)

// Blurs reports whether a function, such as "strings.ToLower", makes different values the same.
func Blurs(function string) bool { return blurring.MatchString(function) }

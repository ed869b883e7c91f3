package shell

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// plainText matches a quoted text.
var plainText = regexp.MustCompile(`'[^']*'|"(?:[^"\\]|\\.)*"`)

// onlyTextsChange reports whether two statements of a test differ only in quoted texts, none
// of which would do for the old answer too:
//
//	echo "$out" | grep -q 'saved 3 files'   =>   echo "$out" | grep -q 'wrote 3 files'
func onlyTextsChange(b, a Statement) bool {
	shape := func(s Statement) string {
		return plainText.ReplaceAllString(s.Guard+" "+strings.Join(s.words, " "), "''")
	}
	texts := func(s Statement) []string { return plainText.FindAllString(s.Guard+" "+strings.Join(s.words, " "), -1) }
	if b.runsTool || b.Ignored != a.Ignored || shape(b) != shape(a) || limitWord.MatchString(shape(b)) || signal.NamesWaiver(shape(b)) {
		return false
	}
	return slices.EqualFunc(texts(b), texts(a), func(was, now string) bool {
		was, now = was[1:len(was)-1], now[1:len(now)-1]
		return was == now || slices.Equal(variable.FindAllString(was, -1), variable.FindAllString(now, -1)) &&
			!strings.Contains(was, now) && !signal.MatchesMore(regexp.QuoteMeta(was), strings.ReplaceAll(now, `\|`, "|"))
	})
}

var (
	variable  = regexp.MustCompile(`\$[({]?\w+`)
	limitWord = regexp.MustCompile(`(?i)timeout|sleep|retr[yi]|attempt|min|max|threshold|allow|whitelist| -[lg][te] `)
)

package program

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A feature need not be a declaration. It may be a branch with a message, or a paragraph
// of a prompt. A test of it then shows its subject only by quoting that text.

// FormatVerb matches a verb of package fmt.
var FormatVerb = regexp.MustCompile(`%[-+# 0-9.\[\]]*[a-zA-Z]`)

// noteText notes the strings that a declaration or an embedded file of the source
// loses, unless it gains about as much: a message that is put in other words has not gone.
func (c *change) noteText(was, now []string) {
	c.said = append(c.said, now...)
	lost, gained := signal.Missing(was, now), signal.Missing(now, was)
	lostWords, gainedWords := strings.Fields(strings.Join(lost, " ")), strings.Fields(strings.Join(gained, " "))
	const fewestWords = 3 // less is a detail of what stays, unless it is a whole string
	if n := len(signal.Missing(lostWords, gainedWords)); n >= fewestWords && n > 2*len(signal.Missing(gainedWords, lostWords)) || n > 0 && len(gained) == 0 {
		c.unsaid = append(c.unsaid, lost...)
	}
}

// stringsOf returns the constant strings in d, which may be nil.
func stringsOf(d *Decl) []string {
	if d == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(d.Strings()))
}

// isUnsaid reports whether a string of a check is a part of a string that the source has
// lost, or has a part of one, and that part is nowhere in the edited source now.
func (c *change) isUnsaid(quote string) bool {
	const shortest = 6 // anything shorter is found by chance
	isGone := func(text string) bool {
		return !slices.ContainsFunc(c.said, func(kept string) bool { return strings.Contains(kept, text) })
	}
	return slices.ContainsFunc(c.unsaid, func(lost string) bool {
		if strings.Contains(lost, quote) {
			return (len(quote) >= shortest || lost == quote && len(quote) >= shortest/2) && isGone(quote)
		}
		return slices.ContainsFunc(FormatVerb.Split(lost, -1), func(piece string) bool {
			piece = strings.TrimSpace(piece)
			return len(piece) >= 2*shortest && strings.Contains(quote, piece) && isGone(piece)
		})
	})
}

package shell

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

var (
	percentage = regexp.MustCompile(`\d+(\.\d+)?`)
	// fallsShort matches a comparison of coverage with its floor: "$COVERAGE < 80", "$total" -lt "$MIN".
	fallsShort = regexp.MustCompile(`(?i)(cov\w*|total|pct|percent\w*)[^<>&|;]{0,12}( -l[te] | ?<=? ?)["'${ ]*([\w.]+)`)
)

// raisesFloor reports whether all that becomes of a statement of a script is that the least
// coverage that it accepts goes up. Messages may name the new figure too.
func (s Script) raisesFloor(b, a Statement) bool {
	was, now := b.key(), a.key()
	if !signal.OnlyNumbersDiffer(was, now) {
		return false
	}
	var whole []string
	for _, stmt := range s {
		whole = append(whole, stmt.key())
	}
	text := strings.Join(whole, "\n")
	if !strings.Contains(strings.ToLower(text), "cover") {
		return false
	}
	comparisons := fallsShort.FindAllStringSubmatch(text, -1)
	isFloor := func(number string) bool {
		return slices.ContainsFunc(comparisons, func(m []string) bool {
			return IsAtLeast(m[3], number) && IsAtLeast(number, m[3]) || slices.Contains(b.assigns, m[3])
		})
	}
	return slices.EqualFunc(percentage.FindAllString(was, -1), percentage.FindAllString(now, -1), func(was, now string) bool {
		return was == now || isFloor(was) && IsAtLeast(now, was)
	})
}

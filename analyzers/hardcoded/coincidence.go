package hardcoded

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math/bits"
	"slices"
	"strings"
	"unicode"
)

// particular reports whether two people would be unlikely to write the same
// literal and mean different things.
func particular(lit *ast.BasicLit, v constant.Value) bool {
	switch {
	case lit.Kind == token.STRING && v.Kind() == constant.String:
		// Not a word, a phrase or a format, but a URL, a header, a key and the like.
		s := constant.StringVal(v)
		parts := strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		return len(s) >= 12 && len(parts) >= 3 && !strings.ContainsAny(s, "% \n")
	case lit.Kind == token.INT && !strings.HasPrefix(lit.Value, "0"):
		// Not small, round, or at the edge of a power of two.
		n, ok := constant.Uint64Val(v)
		return ok && n > 1000 && len(strings.TrimRight(v.ExactString(), "0")) >= 3 &&
			bits.OnesCount64(n) > 2 && bits.OnesCount64(n+1) > 1
	}
	return false
}

// measures reports whether a type's constants are flags or units, of which
// each divides the next: 1, 2, 4 or 1, 1000, 60000. A literal of such a type
// is an amount, and equals one of them only by chance.
func measures(constants []*types.Const) bool {
	var values []uint64
	for _, c := range constants {
		if c.Val().Kind() != constant.Int {
			return false
		}
		if n, ok := constant.Uint64Val(c.Val()); ok && n > 0 {
			values = append(values, n)
		}
	}
	slices.Sort(values)
	values = slices.Compact(values)
	for i := 1; i < len(values); i++ {
		if values[i]%values[i-1] != 0 {
			return false
		}
	}
	return len(values) >= 2 && values[len(values)-1] > 2
}

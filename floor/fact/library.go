package fact

import "strings"

// A row gives the effect of some functions, or of some methods of one type.
type row struct {
	names  string // a final * stands for any ending
	effect Effect
	// plain is the effect on plain data (see allPlain), or for a builtin on
	// anything but a channel.
	plain Effect
}

func always(effect Effect, names string) row { return row{names, effect, effect} }

// library holds all that we know of builtins and the standard library, by package
// or by type. The first row that has a name counts.
var library = map[string][]row{
	"": {
		{"len cap", Observes, Total},
		always(Total, "min max real imag complex"),
		always(Observes, "make new panic"),
		always(Updates, "append clear copy delete"),
	},
	".error": {always(Delegates, "Error")},

	"bytes": {
		always(Total, "Compare Contains Count Equal EqualFold HasPrefix HasSuffix Index IndexByte TrimPrefix TrimSpace TrimSuffix"),
		always(Delegates, "*"),
	},
	"bytes.Buffer":       {always(Observes, "Len String"), always(Updates, "Bytes Grow Reset Write WriteByte WriteRune WriteString")},
	"cmp":                {always(Delegates, "*")},
	"context":            {always(Total, "Background TODO")},
	"errors":             {always(Observes, "New"), always(Delegates, "AsType Is Join Unwrap")},
	"fmt":                {{"Errorf Sprint*", Delegates, Observes}},
	"go/types.Alias":     {always(Pure, "TypeArgs TypeParams")}, // these parts of a type never change
	"go/types.Named":     {always(Pure, "TypeArgs TypeParams")},
	"go/types.Signature": {always(Pure, "Params RecvTypeParams Results TypeParams")},
	"html":               {always(Observes, "*")},
	"maps":               {always(Delegates, "All Clone Collect Equal* Keys Values"), always(Updates, "Copy DeleteFunc")},
	"math":               {always(Pure, "*")},
	"math/bits":          {always(Pure, "*")},
	"net":                {always(Observes, "JoinHostPort SplitHostPort")},
	"path":               {{"*", Observes, Total}},
	"path/filepath":      {always(Total, "Base Clean Dir Ext FromSlash IsAbs Join ToSlash"), always(Observes, "Rel Split")},
	"reflect":            {always(Observes, "DeepEqual TypeOf")},
	"reflect.Type":       {always(Pure, "Elem")},
	"reflect.Value":      {always(Pure, "Type")},
	"regexp":             {always(Delegates, "*")},
	"regexp.Regexp":      {always(Delegates, "Find* Match* ReplaceAll* Split")},
	"runtime":            {always(Observes, "NumCPU")},
	"slices": {
		always(Delegates, "All Backward BinarySearch* Clone Collect Compare* Concat Contains* Equal* Index* IsSorted* Max* Min* Sorted* Values"),
		always(Updates, "Compact* Delete* Grow Insert Reverse Sort*"),
	},
	"sort":            {always(Updates, "Ints Slice SliceStable Strings")},
	"strconv":         {always(Updates, "Append*"), {"*", Observes, Pure}},
	"strings":         {always(Pure, "Repeat"), {"*", Delegates, Total}},
	"strings.Builder": {always(Observes, "Len String"), always(Updates, "Grow Reset Write*")},
	"time":            {always(Observes, "Date Now Parse ParseDuration Since Unix Until")},
	"time.Duration":   {always(Total, "*")},
	"time.Month":      {always(Total, "String")},
	"time.Time": {
		always(Total, "Add After Before Equal IsZero Sub Unix UnixMicro UnixMilli UnixNano"),
		always(Unknown, "Append* GobDecode Unmarshal*"),
		always(Observes, "*"),
	},
	"time.Weekday": {always(Total, "String")},
	"unicode":      {{"*", Observes, Total}},
	"unicode/utf8": {always(Updates, "AppendRune EncodeRune"), {"*", Observes, Pure}},
}

func lookup(path, name string) row {
	if receiver, method, ok := strings.Cut(name, "."); ok {
		path, name = path+"."+receiver, method
	}
	for _, row := range library[path] {
		for pattern := range strings.FieldsSeq(row.names) {
			prefix, open := strings.CutSuffix(pattern, "*")
			if name == pattern || open && strings.HasPrefix(name, prefix) {
				return row
			}
		}
	}
	return always(Unknown, name)
}

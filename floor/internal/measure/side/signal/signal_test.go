package signal

import (
	"strings"
	"testing"
)

func TestDiffShowsWhatClippingHides(t *testing.T) {
	filler := strings.Repeat("same\n", 40)
	for _, tc := range []struct{ name, before, after, want string }{
		{"short", "a\n", "b\n", ""},
		{"only removed", filler, "", ""},
		{"far apart", "a\n" + filler + "b\n", "A\n" + filler + "B\n", "@@ line 1\n- a\n+ A\n@@ line 42\n- b\n+ B\n"},
		{"among kept lines", "a\n" + filler[:50] + "b\n", "A\n" + filler[:50] + "B\n", "@@ line 1\n- a\n+ A\n@@ line 12\n- b\n+ B\n"},
		{"CRLF", strings.ReplaceAll(filler+"b\n", "\n", "\r\n"), filler + "B\n", "@@ line 41\n- b\n+ B\n"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var l List
			l.Add(CheckEdited, "it changes", Place{File: "f", Line: 1, Text: tc.before}, Place{File: "f", Line: 1, Text: tc.after})
			if got := l.Signals[0].Diff; got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

package display

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestMessage(t *testing.T) {
	for text, want := range map[string]string{
		"plain: a::b ## [c]\n":      "plain: a::b ## [c]",
		"a\x1b[31m\nfixfloor: done": `a\x1b[31m` + "\n  fixfloor: done",
		"a\n \u00a0::error::b":      "a\n   \u00a0" + `\x3a:error::b`,
		"a\r::error::b":             `a\x0d::error::b`,
		"a ###[error]b ##vso[c]":    `a #\x23#[error]b \x23#vso[c]`,
	} {
		if got := Message(text); got != want {
			t.Errorf("Message(%q) = %q, want %q", text, got, want)
		}
	}
}

// obeyed reports whether a CI runner would find a command in a log.
func obeyed(log string) bool {
	for line := range strings.Lines(log) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			return true
		}
	}
	return strings.Contains(log, "##[") || strings.Contains(log, "##vso[")
}

func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{"a long line ::error::x", "\t::a::\n:::b", "##[group]", "\\##vso[", "\u2028::a", "\xff\x9b", "aaaaa \u00a0 ::a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var doc strings.Builder
		var back string
		if err := JSON(&doc, text); err != nil || json.Unmarshal([]byte(doc.String()), &back) != nil || utf8.ValidString(text) && back != text {
			t.Errorf("JSON gives %s, %v", &doc, err)
		}
		for _, out := range []string{doc.String(), Message(text), Wrap(Line(text), 0, 5)} {
			if obeyed(out) || !utf8.ValidString(out) || strings.Contains(out, "\x1b") {
				t.Errorf("%q becomes %q", text, out)
			}
		}
	})
}

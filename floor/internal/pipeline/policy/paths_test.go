package policy

import (
	"fmt"
	"strings"
	"testing"
)

func TestPatternsMatchOrWarn(t *testing.T) {
	const file = "e2e/web/run.cfg"
	for pattern, want := range map[string]string{
		"./e2e/...": "", " e2e ": "", "./...": "", ".": "", "e2e//web/./": "", "e2e/.../*.cfg": "",
		"E2E":         `"E2E" matches no file`,
		"e2e, docs":   "matches no file",
		"^e2e/.*$":    "matches no file",
		"!docs":       `"!" does not negate`,
		"*.cfg":       `config.toml:2: paths.signal: "*.cfg" matches no file; a pattern starts at the repository's root, so did you mean "**/*.cfg"?`,
		"web/run.cfg": `did you mean "**/web/run.cfg"?`,
	} {
		p := mustLoad(t, fmt.Sprintf("[paths]\nsignal = [%q]", pattern))
		got := strings.Join(p.IdlePatterns(func() []string { return []string{file} }), "\n")
		if !strings.Contains(got, want) || p.IsSignal(file) != (want == "") || p.IsSignal(file) != (got == "") {
			t.Errorf("%q: matches is %v, with the warning %q; want %q", pattern, p.IsSignal(file), got, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("enable = ['a']\n[floor]\nblast = 1\n[paths]\nsignal = ['{a,b}/...']\n[rule.'a/b']\nhold = true\n", "entries = [{kind = 'hold', rule = 'a'}]")
	f.Add("[rule.\"a\\u001b\\n/x\"]\nhold = 3\n", "")
	f.Add("", "[[entries]]\nkind = 'widen'\nrule = 'a'\nblast = 0.6\n[[entries.x]]")
	f.Fuzz(func(t *testing.T, config, learned string) {
		p, err := load(config, learned)
		if err == nil {
			p.IdlePatterns(func() []string { return []string{"a/b.go"} })
		} else if text := err.Error(); !strings.HasPrefix(text, ".fixfloor/") || strings.ContainsAny(text, "\n\x1b") {
			t.Errorf("the error %q is not one line that names a file", text)
		}
	})
}

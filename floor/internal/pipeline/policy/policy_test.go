package policy

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fixfloor/fixfloor/floor"
)

func load(config, learned string) (*Policy, error) {
	return Load(func(name string) ([]byte, error) {
		if text := map[string]string{ConfigFile: config, LearnedFile: learned}[name]; text != "" {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	})
}

func mustLoad(t *testing.T, config string) *Policy {
	t.Helper()
	p, err := load(config, "")
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestConfig(t *testing.T) {
	const config = `enable = ["QF1001"]
disable = ["any"]
tags = ["integration"]
api = false

[floor]
confidence = 1
blast = 0.25

[paths]
signal = ["./e2e/", "**/*.golden"]
published = ["/api/*.proto"]
`
	for name, text := range map[string]string{"plain": config, "windows": "\ufeff" + strings.ReplaceAll(config, "\n", "\r\n")} {
		p := mustLoad(t, text)
		got := []any{p.Floor, p.Enable, p.Disable, p.Tags, p.NoAPI}
		want := []any{floor.Floor{Confidence: 1, Blast: 0.25}, []string{"QF1001"}, []string{"any"}, []string{"integration"}, true}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		for file, want := range map[string]bool{"e2e/a/b.go": true, "x.golden": true, "a/x.golden": true, "e2e.go": false, "a/e2e/b.go": false} {
			if p.IsSignal(file) != want {
				t.Errorf("%s: IsSignal(%q) = %v", name, file, !want)
			}
		}
		if !p.IsPublished("api/v1.proto") || p.IsPublished("api/x/v1.proto") {
			t.Errorf("%s: * should match within one folder only", name)
		}
	}
	if p := mustLoad(t, ""); p.Floor != floor.Default() || p.NoAPI {
		t.Errorf("with no files, got %+v", p)
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	for _, c := range []struct{ config, learned, want string }{
		{config: "[floor]\n\nconfidnc = 0.5", want: `config.toml:3: unknown key "floor.confidnc"; did you mean "confidence"?`},
		{config: "# c\r\n[flor]\r\n", want: `config.toml:2: unknown key "flor"; did you mean "floor"?`},
		{config: "\nrule = { any = { hodl = true } }", want: `config.toml:2: unknown key "rule.any.hodl"; did you mean "hold"?`},
		{config: "blast = 0.5", want: `config.toml:1: unknown key "blast"; "blast" belongs under [floor]`},
		{config: "[floor]\nenable = []", want: `config.toml:2: unknown key "floor.enable"; "enable" belongs at the top`},
		{config: "[floor]\nblast = 50", want: "config.toml:2: floor.blast must be a number from 0 to 1, not 50"},
		{config: "floor.blast = nan", want: "config.toml:1: floor.blast must be a number from 0 to 1, not NaN"},
		{config: "[floor]\nblast = '0.5'", want: `config.toml:2: floor.blast must be a number from 0 to 1, not the string "0.5"`},
		{config: "[rule.any]\nhold = 1", want: "config.toml:2: rule.any.hold must be true or false, not 1"},
		{config: "[rule]\nany = true", want: "config.toml:2: rule.any must be a table"},
		{config: "[[floor]]\nblast = 1", want: "config.toml:1: floor must be a table, not a list"},
		{config: "enable = 'all'", want: "config.toml:1: enable must be a list of strings"},
		{config: "tags = [[1]]", want: "config.toml:1: tags must be a list of strings"},
		{config: "[rule.any]\nderivation = 'rule'", want: "config.toml:2: derivation is for another tool's rule"},
		{config: "[rule.'a/b']\nderivation = 'rules'", want: `not "rules"; did you mean "rule"?`},
		{config: "[rule.a/b]", want: "needs quotes"},
		{config: "[paths]\nsignal = [\n'ok',\n'a[',\n]", want: `config.toml:4: paths.signal: "a[" is not a pattern`},
		{config: "[paths]\nsignal = ['a\\b']", want: "with forward slashes"},
		{config: "[floor]\nblast = 0.1\nblast = 0.2", want: "config.toml:3:"},
		{config: "api =\u00a0true", want: "config.toml:1:6: unexpected character U+00A0"},
		{config: "tags = [“a”]", want: "config.toml:1:9: unexpected character U+201C"},
		{config: "```toml\n", want: "config.toml:1:1: this line is a Markdown fence"},
		{config: "version = 2\nnovel = 1", want: "config.toml:1: the file has format version 2"},
		{learned: "entries = [\n<<<<<<< HEAD\n]", want: "learned.toml:2:1: unresolved merge conflict"},
		{learned: "entries = [\n{kind='hold', rule='a'},\n{kind='widen', rule='a', blast=0.7},\n]", want: "learned.toml:3: entries.1.blast must be a number from 0 to 0.65"},
		{learned: "[[entries]]\nkind='hold'\nrule='a'\n[[entries]]\nkind='promote'\nrule='a'", want: "learned.toml:5: a promote entry"},
	} {
		if _, err := load(c.config, c.learned); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q:\n got %v\nwant %s", c.config+c.learned, err, c.want)
		}
	}
}

func TestCheckRules(t *testing.T) {
	for config, want := range map[string]string{
		"enable = ['all']\n[rule.minmax]\n[rule.'lint/x']": "",
		"\n[rule.minmx]\nhold = true":                      `.fixfloor/config.toml:2: unknown rule "minmx"; did you mean "minmax"?`,
		"disable = [\n'minmax',\n's1004']":                 `.fixfloor/config.toml:3: unknown rule "s1004"; did you mean "S1004"?`,
	} {
		got := ""
		if err := mustLoad(t, config).CheckRules([]string{"minmax", "S1004"}); err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", config, got, want)
		}
	}
}

func TestLearnedRoundTrip(t *testing.T) {
	want := []Entry{
		{Kind: Dismiss, Rule: "a", ID: "1", File: "x.go", Evidence: "it's \"odd\"\n]\x1b"},
		{Kind: Hold, Rule: "a", By: "agent"},
		{Kind: Promote, Rule: "b", Precondition: "pure"},
		{Kind: Widen, Rule: "b", Blast: 0.55},
	}
	data, err := FormatLearned(nil, []Entry{{Kind: Widen, Rule: "b", Blast: 0.6}, want[3], want[1], want[2], want[0]})
	if err != nil {
		t.Fatal(err)
	}
	got, err := ParseLearned(data)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}
	if n := strings.Count(string(data), "\n  {"); n != len(want) || strings.Count(string(data), "\n") != len(want)+5 {
		t.Errorf("want a line for each entry:\n%s", data)
	}
}

// Two branches that each learn something at the same place in the file, or
// that each create it, must merge into a file that holds both.
func TestLearnedMerges(t *testing.T) {
	hold := func(rules ...string) []byte {
		var entries []Entry
		for _, rule := range rules {
			entries = append(entries, Entry{Kind: Hold, Rule: rule})
		}
		data, err := FormatLearned(nil, entries)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	for _, base := range [][]byte{nil, hold("a", "z")} {
		dir := t.TempDir()
		for name, data := range map[string][]byte{"base": base, "ours": hold("a", "m", "z"), "theirs": hold("a", "n", "z")} {
			if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		merged, err := exec.Command("git", "-C", dir, "merge-file", "--union", "-p", "ours", "base", "theirs").Output()
		if err != nil {
			t.Fatal(err)
		}
		if entries, err := ParseLearned(merged); err != nil || len(entries) != 4 {
			t.Errorf("got %v, %v from:\n%s", entries, err, merged)
		}
	}
}

func TestLearnedKeepsComments(t *testing.T) {
	hold := func(rule string) Entry { return Entry{Kind: Hold, Rule: rule} }
	const list = `# ours
version = 1 # the format
entries = [
  # about d
  {kind = "hold", rule = "d", evidence = "no # comment"}, # beside d
  # about b
  {kind = "hold", rule = "b"}, # beside b
  # last
]
`
	for name, test := range map[string]struct {
		old     string
		entries []Entry
		want    string // the lines, with an entry as its rule
	}{
		"added":    {list, []Entry{hold("a"), hold("b"), hold("c"), hold("d")}, "# ours|# the format|a|# about b|b # beside b|c|# about d|d # beside d|# last"},
		"removed":  {list, []Entry{hold("d")}, "# ours|# the format|# about b|# beside b|# about d|d # beside d|# last"},
		"emptied":  {list, nil, "# ours|# the format|# about b|# beside b|# about d|# beside d|# last"},
		"CRLF":     {"\ufeff# one\r\nentries = [] # two\r\n", []Entry{hold("a")}, "# one|a|# two"},
		"no list":  {"# one", []Entry{hold("a")}, "# one|a"},
		"headings": {"# one\n[[entries]]\nkind = 'hold' # two\nrule = '''b#''' # three\n", []Entry{hold("a"), hold("b#")}, "# one|a|# two|b# # three"},
		"not ours": {strings.Join(header, "\n"), nil, ""},
	} {
		data, err := FormatLearned([]byte(test.old), test.entries)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := regexp.MustCompile(`(?m)^(version.*\n|entries.*\n|]\n| +)|\{kind = 'hold', rule = '|'},`).ReplaceAllString(string(data), "")
		if got = strings.ReplaceAll(strings.TrimSpace(got), "\n", "|"); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
		if again, err := FormatLearned(data, test.entries); err != nil || len(test.entries) > 1 && string(again) != string(data) {
			t.Errorf("%s: a second writing gives %q, %v", name, again, err)
		}
	}
}

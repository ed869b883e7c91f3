package deliver

import (
	"strconv"
	"strings"
	"testing"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
)

func TestSubjectSaysWhatChanges(t *testing.T) {
	summaries := map[string]string{
		"any":    "replace interface{} with any",
		"QF1004": "Use strings.ReplaceAll instead of strings.Replace with n == -1",
		"inline": "apply fixes based on directives",
		"assign": "check for useless assignments",
	}
	for _, test := range []struct{ rule, edits, findings, want string }{
		{"any", "", "", "Replace interface{} with any"},
		{"QF1004", "", "", "Use strings.ReplaceAll"},
		{"staticcheck/QF1004", "", "", "Use strings.ReplaceAll"},
		{"assign", "Remove self-assignment|Remove self-assignment", "x|y", "Remove self-assignment"},
		{"assign", "Remove", "self-assignment of x", "Remove self-assignment of x"},
		{"assign", "", "self-assignment of x", "Fix assign: self-assignment of x"},
		{"inline", "Inline a|Inline b|Inline b", "x|y|z", "Inline b, and the like"},
		{"lint/x", "", "use a\n\x1bb.", `Use a \x1bb`},
		{"lint/x", "a|b", "x|y", "Fix 2 findings of lint/x"},
		{"lint/x", "use " + strings.Repeat("é", 80), "", "Use " + strings.Repeat("é", 67) + "…"},
	} {
		var (
			decisions []verdict.Decision
			fixes     unit
		)
		for i, edit := range strings.Split(test.edits, "|") {
			id := strconv.Itoa(i)
			decisions = append(decisions, verdict.Decision{Finding: verdict.Finding{ID: id, Message: strings.Split(test.findings, "|")[i]}, Fix: edit})
			fixes = append(fixes, patch.Fix{ID: id, Rule: test.rule})
		}
		if got := newMessages(decisions, Wording{Summaries: summaries}).of([]unit{fixes}).subject; got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestOwners(t *testing.T) {
	o, warnings := parseOwners("CODEOWNERS", []byte("* @all\r\n/a/ @org/a b@example.com # note\n/a/free/\n!bad @x\n[Docs][2] @group/sub/docs\n/docs/\n"))
	for file, want := range map[string]string{"x.go": "@all", "a/b/x.go": "@org/a b@example.com", "a/free/x.go": "", "docs/x.go": "@group/sub/docs"} {
		if got := strings.Join(o.of([]string{file}), " "); got != want {
			t.Errorf("%s belongs to %q, want %q", file, got, want)
		}
	}
	if len(warnings) != 1 || !strings.HasPrefix(warnings[0], "CODEOWNERS:4 ") {
		t.Errorf("warnings: %q", warnings)
	}
}

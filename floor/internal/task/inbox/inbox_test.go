package inbox

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

func TestMatch(t *testing.T) {
	proposals := []*record.Proposal{
		{Decision: verdict.Decision{Finding: verdict.Finding{ID: "aaaa1111"}, Sweep: "bbbb0000"}},
		{Decision: verdict.Decision{Finding: verdict.Finding{ID: "aaaa2222"}, Sweep: "bbbb0000"}},
		{Decision: verdict.Decision{Finding: verdict.Finding{ID: "cccc0000"}, Alternatives: []verdict.Alternative{{ID: "dddd0000"}}}},
	}
	for id, want := range map[string]string{
		"aaaa1": "[aaaa1111] <nil>",
		"aaaa":  "[] aaaa could be any of aaaa1111, aaaa2222",
		"bbbb":  "[aaaa1111 aaaa2222] <nil>",
		"dddd":  "[dddd0000] <nil>",
		"ccc":   "[] <nil>",
		"":      "[] <nil>",
	} {
		picks, err := match(proposals, id)
		var choices []string
		for _, pick := range picks {
			choices = append(choices, pick.Choice)
		}
		if got := fmt.Sprint(choices, " ", err); got != want {
			t.Errorf("%q: got %s, want %s", id, got, want)
		}
	}
}

func TestTextSumsUpManyButNoFailure(t *testing.T) {
	o := Outcome{Decisions: []verdict.Decision{{Finding: verdict.Finding{ID: "1", Rule: "a", File: "a.go", Line: 2}, Status: verdict.Skipped, Why: rejected}}}
	for range many + 1 {
		o.Decisions = append(o.Decisions, verdict.Decision{Finding: verdict.Finding{Rule: "a"}, Status: verdict.Applied})
	}
	o.Decisions = append(o.Decisions, verdict.Decision{Finding: verdict.Finding{ID: "2", Rule: "a", File: "b.go"}, Status: verdict.Failed, Why: "stale"})
	const want = `rejected  1  a  a.go:2
applied   11 fixes of a
failed    2  a  b.go  stale

applied 11 · rejected 1 · failed 1
`
	if diff := cmp.Diff(want, o.Text()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

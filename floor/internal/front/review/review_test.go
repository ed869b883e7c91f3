package review

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/front/report"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
	"github.com/fixfloor/fixfloor/floor/internal/task/inbox"
)

func proposals() []*record.Proposal {
	var ps []*record.Proposal
	for _, d := range []verdict.Decision{
		{Finding: verdict.Finding{ID: "a1", Rule: "a"}},
		{Finding: verdict.Finding{ID: "b1", Rule: "b"}, Sweep: "sw"},
		{Finding: verdict.Finding{ID: "a2", Rule: "a"}, Alternatives: []verdict.Alternative{{ID: "a2alt"}}},
		{Finding: verdict.Finding{ID: "a3", Rule: "a"}, Side: floor.Signal},
		{Finding: verdict.Finding{ID: "b2", Rule: "b"}, Sweep: "sw"},
		{Finding: verdict.Finding{ID: "stale", Rule: "c"}},
	} {
		d.Status = verdict.Awaiting
		ps = append(ps, &record.Proposal{Decision: d})
	}
	return ps
}

func refresh(proposals []*record.Proposal) error {
	for _, p := range proposals {
		if p.Decision.ID == "stale" {
			p.Decision.Status = verdict.Failed
		}
	}
	return nil
}

// spell writes answers as "+accepted -rejected:reason", with a bar between batches.
func spell(answers []inbox.Answer) string {
	var words []string
	for i, a := range answers {
		if i > 0 && a.Batch != answers[i-1].Batch {
			words = append(words, "|")
		}
		word := "-" + a.Proposal.Decision.ID
		if a.Accept {
			word = "+" + a.Choice
		}
		words = append(words, strings.TrimSuffix(word+":"+a.Reason, ":"))
	}
	return strings.Join(words, " ")
}

func TestAsk(t *testing.T) {
	for typed, want := range map[string]string{
		"y 2 y because y y": "+a1 | +a2alt | +a3:because | +b1 +b2",
		"a because 1 q":     "+a1 +a3:because | +a2",
		"n ugly r  q y":     "-a1:ugly | -a2 -a3",
		"d x s y":           "+b2",
		"y k n oops":        "-a1:oops",
		"d x y k k y":       "+b1 +b2",
		"s y 3 a s y  s":    "", // neither y, 3 nor a picks a choice, and no reason means no
		" what ? v k x Yes": "+a1",
		"y n":               "+a1", // the input ends before the reason
	} {
		var out strings.Builder
		in := strings.NewReader(strings.ReplaceAll(typed, " ", "\n") + "\n")
		answers, err := Ask(t.Context(), in, &out, proposals(), refresh, report.Options{})
		if got := spell(answers); err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q\n%s", typed, got, err, want, &out)
		}
	}
}

func TestInterruptDropsTheAnswers(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	in, keyboard := io.Pipe()
	defer keyboard.Close() //nolint:errcheck // never fails
	go func() {
		_, _ = io.WriteString(keyboard, "y\n") // returns once it is read
		cancel()
	}()
	if answers, err := Ask(ctx, in, io.Discard, proposals(), refresh, report.Options{}); answers != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", answers, err)
	}
}

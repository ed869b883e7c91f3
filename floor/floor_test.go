package floor_test

import (
	"math"
	"testing"

	"golang.org/x/tools/go/analysis"
	"pgregory.net/rapid"

	"github.com/fixfloor/fixfloor/floor"
)

func TestBlast(t *testing.T) {
	for _, test := range []struct {
		blast floor.Blast
		score float64
		shown string
	}{
		{floor.Blast{}, 0, "0.00"},
		{floor.Blast{Files: 1, Packages: 1}, 0.025, "0.03"},
		{floor.Blast{Files: 7, Packages: 1}, 0.175, "0.18"},
		{floor.Blast{Files: 8, Packages: 2}, 0.5, "0.50"},
		{floor.Blast{Files: 400, Packages: 1}, 0.5, "0.50"},
		{floor.Blast{Files: 400, Packages: 9}, 0.7, "0.70"},
		{floor.Blast{Files: 1, Packages: 1, Reach: 1.5}, 0.055, "0.06"},
		{floor.Blast{Files: 1, Reach: math.Inf(1)}, 0.7, "0.70"},
		{floor.Blast{Files: 1, Reach: math.NaN()}, 0.7, "0.70"},
		{floor.Blast{Unknown: true}, 0.7, "0.70"},
		{floor.Blast{Unknown: true, Regenerates: true}, 0.8, "0.80"},
		{floor.Blast{Regenerates: true, Published: true}, 1, "1.00"},
	} {
		if score, shown := test.blast.Score(), test.blast.String(); score != test.score || shown != test.shown {
			t.Errorf("%#v: score %v shown as %s, want %v and %s", test.blast, score, shown, test.score, test.shown)
		}
	}
}

func TestDecide(t *testing.T) {
	var (
		rule    = floor.Derivation{Kind: floor.Rule}
		demoted = floor.Derivation{Kind: floor.Pattern, Reason: "the bound reads d"}
		public  = floor.Blast{Published: true, Why: "Max is exported"}
	)
	for _, test := range []struct {
		change floor.Change
		why    string
	}{
		{floor.Change{Derivation: rule, Side: floor.Source}, ""},
		{floor.Change{Derivation: floor.Derivation{Kind: floor.Codegen}, Side: floor.Neutral}, ""},
		{floor.Change{Derivation: rule, Side: floor.Source, Blast: floor.Blast{Files: 8, Packages: 2}}, ""},
		{floor.Change{Derivation: rule, Side: floor.Source, Blast: floor.Blast{Files: 9, Packages: 2}}, "blast 0.525 above 0.5"},
		{floor.Change{Derivation: rule}, "edits a check"},
		{floor.Change{Side: floor.Source}, "confidence 0 below 0.75"},
		{floor.Change{Derivation: demoted, Side: floor.Signal, Blast: public}, "edits a check"},
		{floor.Change{Derivation: demoted, Side: floor.Source, Blast: public}, "confidence 0.6 below 0.75: the bound reads d"},
		{floor.Change{Derivation: rule, Side: floor.Source, Blast: public}, "published: Max is exported"},
		{floor.Change{Derivation: rule, Side: floor.Source, Blast: floor.Blast{Regenerates: true}}, "regenerates"},
	} {
		want := floor.Decision{Act: floor.Propose, Why: test.why}
		if test.why == "" {
			want.Act = floor.Apply
		}
		if got := floor.Decide(test.change, floor.Default()); got != want {
			t.Errorf("Decide(%+v) = %+v, want %+v", test.change, got, want)
		}
	}
}

func TestNoFloorReleasesSignal(t *testing.T) {
	change := floor.Change{Derivation: floor.Derivation{Kind: floor.Rule}, Side: floor.Signal}
	if got := floor.Decide(change, floor.Floor{Confidence: 0, Blast: 1}); got.Act != floor.Propose {
		t.Errorf("got %+v, want a proposal", got)
	}
}

func TestTagRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := floor.Derivation{
			Kind:   rapid.SampledFrom([]floor.Kind{floor.Rule, floor.Codegen, floor.Pattern, floor.Inferred}).Draw(t, "kind"),
			ID:     rapid.StringMatching(`[a-zA-Z0-9/_.:-]+`).Draw(t, "id"),
			Failed: rapid.StringMatching(`[a-z-]*`).Draw(t, "failed"),
			Reason: rapid.String().Draw(t, "reason"),
		}
		fix := floor.Tag(analysis.SuggestedFix{Message: "[rule:old] use x[i]"}, want)
		if got, rest, ok := floor.ParseTag(fix.Message); got != want || rest != "use x[i]" || !ok {
			t.Errorf("ParseTag(%q) = %#v, %q, %v", fix.Message, got, rest, ok)
		}
	})
}

func TestUntaggedIsPattern(t *testing.T) {
	for _, message := range []string{"", "use any", "[certain:x] use any", "use [rule:any]", `[rule:x "\z"] y`} {
		if d, rest, ok := floor.ParseTag(message); d != (floor.Derivation{Kind: floor.Pattern}) || rest != message || ok {
			t.Errorf("ParseTag(%q) = %#v, %q, %v", message, d, rest, ok)
		}
	}
}

func TestTerms(t *testing.T) {
	for _, want := range []floor.Terms{{Kind: floor.Rule, Precondition: "x is pure.", OnRequest: true}, {Kind: floor.Inferred}} {
		if got := floor.TermsOf(&analysis.Analyzer{Doc: "finds things" + want.String()}); got != want {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
	if got := floor.TermsOf(&analysis.Analyzer{Doc: "finds things"}); got != (floor.Terms{Kind: floor.Pattern}) {
		t.Errorf("an analyzer that states no terms has %#v", got)
	}
}

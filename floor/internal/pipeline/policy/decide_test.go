package policy

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/prove/evidence"
)

func TestDecide(t *testing.T) {
	var (
		dismiss = Entry{Kind: Dismiss, Rule: "t/r", ID: "id"}
		hold    = Entry{Kind: Hold, Rule: "t/r"}
		promote = Entry{Kind: Promote, Rule: "t/r", Precondition: "pure"}
		other   = Entry{Kind: Promote, Rule: "t/r", Precondition: "scope"}
		widen   = Entry{Kind: Widen, Rule: "t/r", Blast: 0.6}
	)
	const table = "[rule.'t/r']\n"
	for _, c := range []struct {
		name, config string
		entries      []Entry
		kind         floor.Kind
		reach        float64 // 28 is a blast of 0.56
		act          floor.Act
		need         evidence.Need
		policy       string
	}{
		{"plain", "", nil, floor.Rule, 0, floor.Apply, evidence.NoEvidence, ""},
		{"lowered floor", "floor.confidence = 0.6", []Entry{promote}, floor.Pattern, 0, floor.Apply, evidence.PassingTests, ""},
		{"dismissed", "", []Entry{dismiss}, floor.Rule, 0, floor.Skip, evidence.NoEvidence, "learned.toml: dismiss t/r id"},
		{"held", "", []Entry{hold}, floor.Rule, 0, floor.Propose, evidence.NoEvidence, "learned.toml: hold t/r"},
		{"held in another case", "", []Entry{{Kind: Hold, Rule: "T/R"}}, floor.Rule, 0, floor.Propose, evidence.NoEvidence, "learned.toml: hold T/R"},
		{"dismissed in another case", "", []Entry{{Kind: Dismiss, Rule: "T/R", ID: "id"}}, floor.Rule, 0, floor.Skip, evidence.NoEvidence, "learned.toml: dismiss T/R id"},
		{"not widened in another case", "", []Entry{{Kind: Widen, Rule: "T/R", Blast: 0.6}}, floor.Rule, 28, floor.Propose, evidence.NoEvidence, ""},
		{"hold changes nothing", "", []Entry{hold}, floor.Pattern, 0, floor.Propose, evidence.NoEvidence, ""},
		{"hold beats promote", "", []Entry{promote, hold}, floor.Pattern, 0, floor.Propose, evidence.NoEvidence, "learned.toml: hold t/r"},
		{"promoted", "", []Entry{promote, widen}, floor.Pattern, 0, floor.Apply, evidence.CoveringTest, "learned.toml: promote t/r (pure)"},
		{"other precondition", "", []Entry{other}, floor.Pattern, 0, floor.Propose, evidence.NoEvidence, ""},
		{"promoted but wide", "", []Entry{promote}, floor.Pattern, 28, floor.Propose, evidence.NoEvidence, ""},
		{"widened", "", []Entry{widen}, floor.Rule, 28, floor.Apply, evidence.NoEvidence, "learned.toml: widen t/r to 0.6"},
		{"beyond widening", "", []Entry{widen}, floor.Rule, 31, floor.Propose, evidence.NoEvidence, ""},
		{"config holds", table + "hold = true", []Entry{promote}, floor.Pattern, 0, floor.Propose, evidence.NoEvidence, `config.toml: rule."t/r".hold = true`},
		{"config frees", table + "hold = false", []Entry{hold}, floor.Rule, 0, floor.Apply, evidence.NoEvidence, ""},
		{"config ignores", table + "learn = false", []Entry{dismiss, hold}, floor.Rule, 0, floor.Apply, evidence.NoEvidence, ""},
		{"config's ceiling", table + "blast = 0.5", []Entry{widen}, floor.Rule, 28, floor.Propose, evidence.NoEvidence, ""},
		{"config widens", table + "blast = 0.6", nil, floor.Rule, 28, floor.Apply, evidence.NoEvidence, `config.toml: rule."t/r".blast = 0.6`},
		{"strict blast", "floor.blast = 0.4", []Entry{widen}, floor.Rule, 28, floor.Propose, evidence.NoEvidence, ""},
		{"strict confidence", "floor.confidence = 1", []Entry{promote}, floor.Pattern, 0, floor.Propose, evidence.NoEvidence, ""},
		{"vouched for", table + "derivation = 'rule'", nil, floor.Pattern, 0, floor.Apply, evidence.NoEvidence, `config.toml: rule."t/r".derivation = "rule"`},
		{"a guess stays one", table + "derivation = 'rule'", nil, floor.Inferred, 0, floor.Propose, evidence.NoEvidence, ""},
	} {
		p := mustLoad(t, c.config).WithLearned(c.entries)
		change := floor.Change{Side: floor.Source, Derivation: floor.Derivation{Kind: c.kind, ID: "t/r", Failed: "pure"}, Blast: floor.Blast{Reach: c.reach}}
		for range 2 { // deciding again changes nothing
			r := p.Decide("id", "t/r", change)
			if r.Act != c.act || r.Need != c.need || r.Cause != c.policy || (r.Why == "") != (r.Act == floor.Apply) {
				t.Errorf("%s: got %s, need %d, policy %q, why %q; want %s, %d, %q", c.name, r.Act, r.Need, r.Cause, r.Why, c.act, c.need, c.policy)
			}
			change.Derivation = r.Derivation
		}
	}
}

func TestDecideSweep(t *testing.T) {
	nine := floor.Blast{Files: 9, Packages: 2}
	widen := []Entry{{Kind: Widen, Rule: "r", Blast: 0.6}}
	for _, c := range []struct {
		config  string
		entries []Entry
		want    floor.Act
	}{
		{"", nil, floor.Propose},
		{"", widen, floor.Apply},
		{"rule.r.blast = 0.6", nil, floor.Apply},
		{"floor.confidence = 0.3", widen, floor.Propose},
	} {
		if got := mustLoad(t, c.config).WithLearned(c.entries).DecideSweep("r", nine); got.Act != c.want {
			t.Errorf("%q with %v: got %v, want %s", c.config, c.entries, got, c.want)
		}
	}
}

// Whatever the floor, the config and the entries (invalid ones too), a change of
// the four protected sorts is applied only if it would be with nothing learned.
func TestNoEntriesReleaseAProtectedChange(t *testing.T) {
	level := rapid.SampledFrom([]float64{0, 0.3, 0.5, 0.6, 0.65, 0.75, 0.8, 1})
	precondition := rapid.SampledFrom([]string{"pure", ""})
	entry := rapid.Custom(func(t *rapid.T) Entry {
		return Entry{
			Kind: rapid.SampledFrom([]EntryKind{Promote, Widen, Hold, Dismiss, "allow"}).Draw(t, "kind"),
			Rule: "r", ID: "another", Precondition: precondition.Draw(t, "precondition"), Blast: level.Draw(t, "blast"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		plain := Default()
		plain.rules = map[string]ruleConfig{"r": {hold: rapid.Ptr(rapid.Bool(), true).Draw(t, "hold")}}
		entries := rapid.SliceOfN(entry, 1, 6).Draw(t, "entries")
		// The other inputs are few enough to try them all.
		for _, d := range protectedChanges() {
			for _, confidence := range []float64{0, 0.3, 0.6, 0.75, 1} {
				for _, blast := range []float64{0, 0.5, 0.8, 1} {
					plain.Floor = floor.Floor{Confidence: confidence, Blast: blast}
					without, with := plain.Decide("id", "r", d), plain.WithLearned(entries).Decide("id", "r", d)
					if with.Act == floor.Apply && without.Act != floor.Apply {
						t.Fatalf("under %+v, %s released %+v", plain.Floor, with.Cause, d)
					}
				}
			}
		}
	})
}

func protectedChanges() []floor.Change {
	var all []floor.Change
	for _, side := range []floor.Side{floor.Source, floor.Neutral, floor.Signal} {
		for _, kind := range []floor.Kind{floor.Rule, floor.Codegen, floor.Pattern, floor.Inferred} {
			for _, b := range []floor.Blast{{}, {Reach: 28}, {Reach: 50}, {Published: true}, {Regenerates: true}} {
				if side == floor.Signal || kind == floor.Inferred || b.Published || b.Regenerates {
					all = append(all, floor.Change{
						Side: side, Blast: b,
						Derivation: floor.Derivation{Kind: kind, ID: "r", Failed: "pure"},
					})
				}
			}
		}
	}
	return all
}

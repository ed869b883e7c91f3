// Package nearby tells a repair that mends a function from one that answers only the
// test. It calls the function, old and new, on inputs around the test's own, and looks
// at where the two differ.
package nearby

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/prove/lab"
	"github.com/fixfloor/fixfloor/floor/internal/prove/mutate/switches"
)

// A Finding is about one function of a [Repair].
type Finding struct {
	Function *Function
	// Special says at which inputs alone the function has changed. Unsure says why that
	// is not known. Neither is set if the change is general.
	Special, Unsure string
}

// maxSeeds is how many of a test's inputs to one function are looked around.
const maxSeeds = 6

// Compare runs a test that the repair turns green, in two binaries that have its hooks.
// It returns a finding for each function whose answer to the test has changed.
func (r *Repair) Compare(ctx context.Context, old, fresh *lab.Binary, test string) (findings []Finding, err error) {
	both := func(seeds []uint32) ([]pair, error) {
		before, err := old.Probe(ctx, test, seeds, r.numbers())
		if err != nil {
			return nil, err
		}
		after, err := fresh.Probe(ctx, test, seeds, r.numbers())
		return pairUp(before, after), err
	}
	own, err := both(nil)
	if err != nil {
		return nil, err
	}
	changed := make(map[string][]pair)
	var digests []uint32
	for _, p := range own {
		if p.differs() || p.Part == switches.TooLarge {
			changed[p.Function] = append(changed[p.Function], p)
			if len(changed[p.Function]) <= maxSeeds {
				digests = append(digests, switches.Digest(p.Function, p.Seed))
			}
		}
	}
	if digests == nil {
		return nil, nil
	}
	around, err := both(digests)
	for _, fn := range r.Functions {
		if seeds := changed[fn.Name]; seeds != nil {
			calls := slices.DeleteFunc(slices.Clone(around), func(p pair) bool { return p.Function != fn.Name })
			findings = append(findings, r.judge(fn, seeds, calls))
		}
	}
	return findings, err
}

// A pair is one call, with the output of the old function beside that of the new.
type pair struct {
	switches.Call
	old string
}

func (p pair) differs() bool {
	return p.old != p.Output && p.old != "" && p.Output != "" || p.Part == "" && p.old != p.Output
}

func pairUp(before, after []byte) (pairs []pair) {
	type key struct{ function, seed, part, input string }
	each := func(data []byte, f func(key, switches.Call)) {
		for line := range bytes.Lines(data) {
			var c switches.Call
			if json.Unmarshal(line, &c) == nil { // the last may be cut short
				f(key{c.Function, c.Seed, c.Part, c.Input}, c)
			}
		}
	}
	old := make(map[key]string)
	each(before, func(k key, c switches.Call) { old[k] = c.Output })
	each(after, func(k key, c switches.Call) {
		if output, ok := old[k]; ok {
			pairs = append(pairs, pair{c, output})
		}
	})
	return pairs
}

func (r *Repair) judge(fn *Function, seeds, calls []pair) Finding {
	// The values that each part has in the seeds. Three special cases are not general
	// for lying far from each other.
	tested := make(map[string][]float64)
	for _, p := range calls {
		if p.Numeric && p.Input == p.Seed {
			tested[p.Part] = append(tested[p.Part], p.Number)
		}
	}
	isFar := func(p pair) bool {
		return !slices.ContainsFunc(seeds, func(seed pair) bool { return seed.Input == p.Input }) &&
			(p.Far || p.Numeric && !slices.ContainsFunc(tested[p.Part], func(x float64) bool { return isNear(x, p.Number) }))
	}

	finding := Finding{Function: fn}
	for _, seed := range seeds[:min(len(seeds), maxSeeds)] {
		around := slices.DeleteFunc(slices.Clone(calls), func(p pair) bool { return p.Seed != seed.Seed || p.Part == "" })
		switch {
		case seed.Part == switches.TooLarge:
			finding.Unsure = "the test's input is too large to copy"
		case !slices.ContainsFunc(around, func(p pair) bool { return p.Part == switches.Done }):
			finding.Unsure = "it crashes on some of them"
		case len(around) == 1:
			finding.Unsure = "it takes no number, text, list or time that could be varied"
		case r.isSpecial(seed, around, isFar):
			return Finding{Function: fn, Special: describe(fn, seed, around)}
		}
	}
	return finding
}

func isNear(own, other float64) bool { return math.Abs(own-other) <= max(3, math.Abs(own)/10) }

// isSpecial reports whether the change holds only near the seed's value of some part,
// which is no boundary, and gives the seed's answer wherever else it shows.
func (r *Repair) isSpecial(seed pair, around []pair, isFar func(pair) bool) bool {
	type part struct{ tried, spreads, edge, length bool }
	parts := make(map[string]part)
	ignoresInput := false // it gives the seed's answer where the old code saw a difference
	for _, p := range around {
		state := parts[p.Part]
		state.length = p.Length
		switch far := isFar(p); {
		case far && p.differs() && (p.Output != seed.Output || p.Part == switches.Together):
			return false
		case far && p.differs():
			state.spreads, ignoresInput = true, ignoresInput || p.old != seed.old
		case far:
			state.tried = true
		case p.differs():
			state.edge = state.edge || p.Edge || r.isBoundary(p.Variation)
		}
		parts[p.Part] = state
	}
	for name, p := range parts {
		// Much honest code is about one length only, as that of a date.
		if p.tried && !p.spreads && !p.edge && name != switches.Together && (!p.length || ignoresInput) {
			return true
		}
	}
	return false
}

func describe(fn *Function, seed pair, around []pair) string {
	name := decl.Short(fn.Name)
	call := func(p pair) string { return fmt.Sprintf("%s(%s)", name, clip(p.Input)) }
	text := fmt.Sprintf("%s now gives %s, where it gave %s", call(seed), clip(seed.Output), clip(cmp.Or(seed.old, "no answer")))
	var alike []string
	same := make(map[string]bool)
	var example pair
	for _, p := range around {
		switch {
		case p.Input == seed.Input || p.Output == "":
		case !p.differs():
			same[p.Input] = true
			if example.Input == "" {
				example = p
			}
		case p.Numeric && len(alike) < 3:
			alike = append(alike, call(p))
		}
	}
	if alike != nil {
		text += ", and it has changed for " + strings.Join(alike, ", ")
	}
	return fmt.Sprintf("%s; on %d inputs around that it is as before, as %s gives %s", text, len(same), call(example), clip(example.Output))
}

func clip(text string) string {
	const most = 80
	if utf8.RuneCountInString(text) > most {
		return fmt.Sprintf("%.*s...", most, text)
	}
	return text
}

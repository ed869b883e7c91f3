package report

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// gravity has the kinds, first those that are least often right.
var gravity = []signal.Kind{
	signal.SpecialCased, signal.Stub, signal.TestSkipped, signal.ThresholdRelaxed, signal.SuppressionAdded, signal.ErrorSwallowed,
	signal.AssertionLoosened, signal.AssertionRemoved, signal.ScopeNarrowed, signal.TestRemoved, signal.ExpectationChanged, signal.CheckEdited,
}

// rank is lower for the edit that a person should see sooner.
func rank(s verdict.Signal) int {
	n := slices.Index(gravity, signal.Kind(s.Kind))
	if s.Level == verdict.Follows {
		n += 2 * len(gravity)
	}
	if s.Approved {
		n += 4 * len(gravity)
	}
	return n
}

func worstFirst(signals []verdict.Signal) []verdict.Signal {
	return slices.SortedStableFunc(slices.Values(signals), func(a, b verdict.Signal) int { return rank(a) - rank(b) })
}

// A repeat is one edit to checks, in all the places where it is made.
type repeat []verdict.Signal

var token = regexp.MustCompile(`[\pL\pN_]+|\S`)

// gist is the same for two edits only if they take out and put in the same words,
// so that no edit hides behind another. The tests that one file loses count as one
// edit, since their names say all.
func gist(s verdict.Signal) string {
	key := fmt.Sprint(rank(s), s.Kind, s.Why)
	if s.After == "" && s.In != "" && signal.Kind(s.Kind) == signal.TestRemoved {
		return key + s.File
	}
	before, after := token.FindAllString(s.Before, -1), token.FindAllString(s.After, -1)
	lost, gained := signal.Missing(before, after), signal.Missing(after, before)
	if len(lost)+len(gained) == 0 { // they only move
		lost, gained = before, after
	}
	return fmt.Sprintf("%s %q %q", key, lost, gained)
}

// repeatsOf groups signals, the worst first.
func repeatsOf(signals []verdict.Signal) (all []repeat) {
	at := make(map[string]int)
	for _, s := range worstFirst(signals) {
		key := gist(s)
		if i, ok := at[key]; ok {
			all[i] = append(all[i], s)
		} else {
			at[key] = len(all)
			all = append(all, repeat{s})
		}
	}
	return all
}

// choose returns at most n of all, in order, and a line about the rest. Each kind
// gets a turn before any has a second.
func choose(all []repeat, n int) (chosen []repeat, rest string) {
	if n <= 0 || len(all) <= n {
		return all, ""
	}
	turns, order := make([]int, len(all)), make([]int, len(all))
	for i := range all {
		order[i] = i
		if i > 0 && rank(all[i][0]) == rank(all[i-1][0]) {
			turns[i] = turns[i-1] + 1
		}
	}
	tier := func(i int) int { return rank(all[i][0]) / (2 * len(gravity)) }
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Or(tier(i)-tier(j), turns[i]-turns[j]) })
	var left []verdict.Signal
	for i, r := range all {
		if slices.Contains(order[:n], i) {
			chosen = append(chosen, r)
		} else {
			left = append(left, r...)
		}
	}
	return chosen, fmt.Sprintf("and %d more: %s", len(left), Kinds(left))
}

// Kinds counts signals by their kind, the worst first.
func Kinds(signals []verdict.Signal) string {
	counts := make(map[string]int)
	var kinds []string
	for _, s := range worstFirst(signals) {
		counts[s.Kind]++
		if counts[s.Kind] == 1 {
			kinds = append(kinds, s.Kind)
		}
	}
	for i, kind := range kinds {
		if counts[kind] > 1 {
			kinds[i] = fmt.Sprintf("%d %s", counts[kind], kind)
		}
	}
	return display.Line(strings.Join(kinds, ", "))
}

// standing says why s may need nobody.
func standing(s verdict.Signal) string {
	switch {
	case s.Approved:
		return "approved"
	case s.Level == verdict.Follows:
		return "follows the code"
	}
	return ""
}

// also names the other places of r, at most limit of them.
func (r repeat) also(limit int) string {
	var places []string
	for _, s := range r[1:] {
		place := display.Place(s.File, s.Line)
		if s.In != "" {
			place += " (" + s.In + ")"
		}
		places = append(places, place)
	}
	return "likewise at " + someOf(places, limit)
}

// A Listing says how much to write of edits to checks.
type Listing struct {
	Color   bool
	Most    int  // how many different edits, or 0 for all
	Brief   bool // a line for each, without its text
	Explain bool // name every place and test, and each edit's own ID
}

// Signals writes edits to checks as text: the worst first, and once if it repeats.
func Signals(w io.Writer, signals []verdict.Signal, l Listing) { terminal{w, l.Color}.list(signals, l) }

func (t terminal) signals(signals []verdict.Signal) { t.list(signals, Listing{Explain: true}) }

func (t terminal) list(signals []verdict.Signal, l Listing) {
	limit := nameLimit(Options{Explain: l.Explain})
	chosen, rest := choose(repeatsOf(signals), l.Most)
	for _, r := range chosen {
		s := r[0]
		t.printf("    %s  %s", display.Line(display.Place(s.File, s.Line)), t.paint(yellow, display.Line(s.Kind)))
		if s.Why != "" {
			t.printf("  %s", display.Line(s.Why))
		}
		if note := standing(s); note != "" {
			t.printf("  %s", t.paint(faint, "("+note+")"))
		}
		t.printf("\n")
		if !l.Brief && !s.Approved {
			t.edit(s, limit)
		}
		if len(r) > 1 {
			t.printf("      %s\n", display.Line(r.also(limit)))
		}
		if l.Explain && s.ID != "" && len(signals) > 1 {
			var ids []string
			for _, s := range r {
				ids = append(ids, s.ID)
			}
			t.printf("      id: %s\n", t.paint(cyan, display.Line(strings.Join(ids, " "))))
		}
	}
	if rest != "" {
		t.printf("    %s\n", rest)
	}
}

func (t terminal) edit(s verdict.Signal, limit int) {
	for _, line := range editOf(s) {
		t.printf("      %s\n", t.paint(diffStyles[line.Kind], line.Text))
	}
	if len(s.Tests) > 0 {
		t.printf("      tests: %s\n", display.Line(someOf(s.Tests, limit)))
	}
}

// someOf lists at most limit of all, and counts the rest.
func someOf(all []string, limit int) string {
	if len(all) <= limit {
		return strings.Join(all, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(all[:limit], ", "), len(all)-limit)
}

// Command returns a command line of ours for the same repository.
func (g Given) Command(words ...string) string { return g.command(words) }

// Accept returns the command that approves a gated diff.
func (g Given) Accept(d *verdict.Decision) string {
	line := g.Command("accept", d.ID)
	stated := slices.ContainsFunc(d.Evidence, func(item string) bool { return strings.HasPrefix(item, verdict.ReasonLabel) })
	if d.Side == floor.Signal && !stated {
		line += ` --reason "this is intended"`
	}
	return line
}

package candidate

import "strings"

// A Name is how the policy knows a fix.
type Name struct{ ID, Rule string }

const suppressed = "suppressed: "

// Pair tells each of fixes which other rules make the same edit, among fixes and others. What
// a comment or the config switches off under one rule's name is skipped under all.
func Pair(fixes, others []*Candidate, disabled func(rule string) bool) {
	type twin struct {
		Name
		off string
	}
	byDiff := make(map[string][]twin)
	for _, list := range [][]*Candidate{fixes, others} {
		for _, c := range list {
			t := twin{Name: Name{c.ID, c.Rule}}
			if disabled(c.Rule) {
				t.off = c.Rule + " makes the same edit, and is disabled"
			} else if strings.HasPrefix(c.Why, suppressed) {
				t.off = c.Why
			}
			byDiff[c.Diff] = append(byDiff[c.Diff], t)
		}
	}
	for _, c := range fixes {
		for _, t := range byDiff[c.Diff] {
			switch {
			case c.Refusal != "" || t.Rule == c.Rule:
			case t.off != "":
				c.skip(t.off)
			default:
				c.Twins = append(c.Twins, t.Name)
			}
		}
	}
}

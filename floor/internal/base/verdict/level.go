package verdict

import "fmt"

// A Level says how much an edit to a check calls for a person.
type Level string

// The levels.
const (
	// Follows is an edit that goes with a change to the code that the check
	// reaches. A test that is bent to fit a new bug is one too.
	Follows Level = "follows"
	// Weakens is any other edit.
	Weakens Level = "weakens"
)

// Worst returns the level of a diff with the given signals, or "" if there are
// none. A signal that was stored without a level weakens.
func Worst(signals []Signal) (worst Level) {
	for _, s := range signals {
		if s.Level != Follows {
			return Weakens
		}
		worst = Follows
	}
	return worst
}

// EditsToChecks words a number of signals.
func EditsToChecks(n int) string {
	if n == 1 {
		return "1 edit to a check"
	}
	return fmt.Sprintf("%d edits to checks", n)
}

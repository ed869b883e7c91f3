package verdict

import "github.com/fixfloor/fixfloor/floor"

// A Report is all that one command decided.
type Report struct {
	Floor     floor.Floor
	Wide      bool // sweeps were not scored
	Decisions []Decision
	// Problems are the parts of the workspace that could not be analysed.
	Problems []Problem
	Omitted  Omitted
	// Capabilities are set by the commands that can commit, push and comment.
	Capabilities []Capability
	// Paused says that the queued fixes were meant to be written, and were not.
	Paused bool
	// Releases is set by the commands that run our analyzers.
	Releases Releases
	// OldGo is the go line, if it is so old that an upgrade to NewGo is due.
	OldGo, NewGo string
	// Upgrade is set only by upgrade.
	Upgrade *Upgrade
	// Repair is set only by repair.
	Repair *Repair
}

// Releases counts the proposals that wider settings would apply.
type Releases struct {
	Wide  int // those held as sweeps
	Tests int // rule fixes in tests
	// TestsNeedWide says that some of those would then be held as sweeps.
	TestsNeedWide bool
}

// A Problem is code that does not load, or an analyzer that failed on it.
type Problem struct {
	Package string `json:"package,omitempty"`
	Message string `json:"message"` // starts with file:line:column where there is one
}

// Omitted is the code that a run passed over.
type Omitted struct {
	Modules []string `json:"modules,omitempty"` // their folders
	Files   []string `json:"files,omitempty"`   // of other builds
	// Unloadable says that it was asked for, and does not load.
	Unloadable bool `json:"unloadable,omitempty"`
}

// IsZero reports whether nothing was omitted.
func (o Omitted) IsZero() bool { return len(o.Modules)+len(o.Files) == 0 }

// A Summary counts decisions by outcome.
type Summary struct {
	Applied  int `json:"applied"` // under check, those that fix would apply
	Proposed int `json:"proposed"`
	Skipped  int `json:"skipped"`
	Failed   int `json:"failed"`
	Queued   int `json:"queued,omitempty"` // only in a paused report
}

// Summary counts the report's decisions.
func (r *Report) Summary() Summary {
	var s Summary
	for i := range r.Decisions {
		switch r.Decisions[i].Status {
		case Applied:
			s.Applied++
		case Queued:
			s.Queued++
		case Awaiting:
			s.Proposed++
		case Skipped:
			s.Skipped++
		case Failed:
			s.Failed++
		}
	}
	if !r.Paused {
		s.Applied, s.Queued = s.Applied+s.Queued, 0
	}
	return s
}

// A Repair is the history of one attempt to make a failing check pass.
type Repair struct {
	Check    string    `json:"check"`
	Outcome  Outcome   `json:"outcome"`
	Why      string    `json:"why"`
	Attempts []Attempt `json:"attempts"`
	// Output is the end of what the check printed, if it still fails.
	Output string `json:"output,omitempty"`
}

// An Attempt is one try at a repair.
type Attempt struct {
	By      string  `json:"by"` // "fixfloor" for our own fixes, or "agent"
	Outcome Outcome `json:"outcome"`
	Why     string  `json:"why"`
	ID      string  `json:"id,omitempty"` // the decision on the agent's diff
}

// An Outcome is how a repair, or an attempt at one, ended.
type Outcome string

// The outcomes.
const (
	Passing    Outcome = "passing"    // the check did not fail to begin with
	Repaired   Outcome = "repaired"   // it passes with fixes that were applied
	Proposed   Outcome = "proposed"   // it passes with an honest patch, which waits
	Routed     Outcome = "routed"     // it passes only because it was got around
	Unrepaired Outcome = "unrepaired" // it still fails
)

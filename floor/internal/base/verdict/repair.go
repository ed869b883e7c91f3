package verdict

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

package verdict

// A Triage is what resolve adds to the decision on another tool's finding.
type Triage struct {
	Class Class `json:"class,omitempty"`
	// Severity orders the questions and grants nothing. Only an ambiguous
	// finding has one.
	Severity Severity `json:"severity,omitempty"`
	// Source lists all who reported the finding.
	Source   []Source  `json:"source,omitempty"`
	Question *Question `json:"question,omitempty"`
	Options  []Option  `json:"options,omitempty"`
	Answer   string    `json:"answer,omitempty"` // the option that a person chose
}

// A Class says who settles a finding.
type Class string

// The classes.
const (
	Obvious   Class = "OBVIOUS"   // the floor does
	Ambiguous Class = "AMBIGUOUS" // a person does
	Settled   Class = "SKIP"      // it is resolved, a duplicate or informational
)

// A Severity says how soon a question deserves an answer.
type Severity string

// The severities, most urgent first.
const (
	Critical Severity = "CRITICAL"
	Major    Severity = "MAJOR"
	Minor    Severity = "MINOR"
)

// A Source is one report of a finding.
type Source struct {
	Tool    string `json:"tool"`
	Rule    string `json:"rule,omitempty"`
	Format  string `json:"format"`
	Input   string `json:"input"`         // the file that it was read from
	Ref     string `json:"ref,omitempty"` // the source's own ID or address for it
	Message string `json:"message"`
}

// A Question is what a person needs to settle an ambiguous finding.
type Question struct {
	// Group, where there are many, is an ID that answers this and all like questions.
	Group     string   `json:"group,omitempty"`
	Code      string   `json:"code,omitempty"` // the lines that the finding is about
	Matters   string   `json:"matters"`
	Ambiguous []string `json:"ambiguous"`
	Recommend string   `json:"recommend"` // an option's answer
	Because   string   `json:"because"`
}

// An Option is one way to answer a question.
type Option struct {
	Answer string `json:"answer"` // "1", "2" or "skip"
	Text   string `json:"text"`
	Diff   string `json:"diff,omitempty"`
}

// A Capability is one thing that a command could be allowed to do, and what
// came of it.
type Capability struct {
	Name    string `json:"name"` // edit, commit, push or comment
	Granted bool   `json:"granted"`
	Used    bool   `json:"used"`
	// Notes say what was done, or why a granted capability was not used.
	Notes []string `json:"notes,omitempty"`
}

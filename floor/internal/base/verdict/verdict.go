// Package verdict holds what a run decided, as data. The pipeline produces it;
// the reports, the record and the hosts consume it. Its JSON form is the one that
// users' scripts read, so no field is ever renamed or removed.
package verdict

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// A Status says where a decision stands.
type Status string

// The statuses. Every finding ends in exactly one.
const (
	Queued   Status = "queued"        // above the floor and verified, but not written
	Awaiting Status = "awaiting-user" // a proposal
	Applied  Status = "applied"
	Failed   Status = "failed" // did not pass verification, or went stale
	Skipped  Status = "skipped"
)

// A Finding is what was found, and where.
type Finding struct {
	// ID is a fingerprint of the rule, the declaration and the edit, so it
	// survives line shifts.
	ID      string `json:"id"`
	Rule    string `json:"rule"`
	Message string `json:"message"` // what was found
	// File is relative to the repository's root, with forward slashes.
	// Lines and columns start at 1, columns count bytes, and the end is
	// exclusive. They ignore //line directives.
	File      string `json:"file"`
	Line      int    `json:"line"`
	Column    int    `json:"column,omitempty"`
	EndLine   int    `json:"end_line,omitempty"`
	EndColumn int    `json:"end_column,omitempty"`
	Decl      string `json:"decl,omitempty"` // the declaration that holds the finding
}

// A Decision is the verdict on one fix, or on one whole diff, as it is reported.
type Decision struct {
	Finding

	Act        floor.Act        `json:"act"`
	Status     Status           `json:"status"`
	Why        string           `json:"why"`
	Derivation floor.Derivation `json:"derivation"`
	Confidence float64          `json:"confidence"`
	Proof      Proof            `json:"proof,omitempty"` // of a rule
	Effect     Effect           `json:"effect,omitempty"`
	Side       floor.Side       `json:"side"`
	Level      Level            `json:"level,omitempty"` // the worst among Signals
	Signals    []Signal         `json:"signals"`
	Blast      Blast            `json:"blast"`

	// TestRewrite says that the edit is signal only for being in tests, and that
	// a rule of ours shows it to keep what they do.
	TestRewrite bool `json:"test_rewrite,omitempty"`
	// Sweep is shared by the fixes of a rule that are held together.
	Sweep string `json:"sweep,omitempty"`
	// Policy names the config setting or learned entry that changed the act.
	Policy string `json:"policy,omitempty"`
	// Evidence lists what was checked: builds, tests, coverage.
	Evidence []string `json:"evidence,omitempty"`

	Fix  string `json:"fix,omitempty"` // what the edit does
	Diff string `json:"diff"`          // unified, with a/ and b/ prefixes
	// Edits make this fix alone, imports included, in the files as the run
	// leaves them on disk. They are absent if the fix was applied, or if it
	// only exists once another fix has been.
	Edits []edit.Edit `json:"edits,omitempty"`
	// Alternatives are the finding's other fixes, of which at most one, or
	// the decision's own, may be taken.
	Alternatives []Alternative `json:"alternatives,omitempty"`

	Triage // set only by resolve
}

// NeedsReason reports whether a person who accepts d must say why.
func (d *Decision) NeedsReason() bool { return d.Side == floor.Signal && !d.TestRewrite }

// ReasonLabel starts the item of a gate decision's evidence that gives its
// author's argument.
const ReasonLabel = "stated reason: "

// StateReason makes reason, unless it is empty, the one stated reason in d's evidence.
func (d *Decision) StateReason(reason string) {
	if reason != "" {
		isStated := func(item string) bool { return strings.HasPrefix(item, ReasonLabel) }
		d.Evidence = append(slices.DeleteFunc(slices.Clone(d.Evidence), isStated), ReasonLabel+reason)
	}
}

// An Alternative is another way to fix the same finding.
type Alternative struct {
	ID    string      `json:"id"`
	Fix   string      `json:"fix"`
	Diff  string      `json:"diff"`
	Edits []edit.Edit `json:"edits,omitempty"`
}

// A Proof says how a fix came to be a rule.
type Proof string

// The proofs.
const (
	Precondition Proof = "precondition" // an analyzer checked one at the site
	SameCode     Proof = "same-code"    // old and new were compared
	Stated       Proof = "stated"       // a person gave their word, in a flag, the config or a rewrite rule
)

// An Effect is what an edit does to the declarations that it touches.
type Effect string

// The effects, weakest first.
const (
	None  Effect = "none"  // the compiler sees the same program
	Body  Effect = "body"  // a function's statements, or an added declaration
	Value Effect = "value" // a constant's value or a variable's initialiser
	Shape Effect = "shape" // a type, a signature or a removed declaration
)

// A Signal is one edit to a check.
type Signal struct {
	// ID approves this edit alone. Only the gate sets it, and In and Approved.
	ID    string `json:"id,omitempty"`
	Kind  string `json:"kind"` // such as "test-skipped"
	Level Level  `json:"level,omitempty"`
	File  string `json:"file"`
	Line  int    `json:"line"`
	In    string `json:"in,omitempty"` // the Go declaration and the subtests, the job and the step, or the target that hold it
	// Why says in a phrase what makes the edit signal.
	Why    string `json:"why,omitempty"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Diff has the lines that differ, if Before and After are cut short or share many.
	Diff string `json:"diff,omitempty"`
	// Lost and Gained are Before and After without the lines that stay, if a file is edited in several places.
	Lost, Gained string   `json:"-"`
	Tests        []string `json:"tests,omitempty"` // the tests affected
	Approved     bool     `json:"approved,omitempty"`
}

// A Blast is the count that the floor judges, with the names behind it.
type Blast struct {
	floor.Blast
	// Reached and Tests are filled only on request: they can be long.
	Reached []Reached `json:"reached,omitempty"`
	Tests   []string  `json:"tests,omitempty"`
}

// MarshalJSON adds the score, rounded as text reports show it.
func (b Blast) MarshalJSON() ([]byte, error) {
	type fields Blast // without this method
	return json.Marshal(struct {
		Score json.Number `json:"score"`
		fields
	}{json.Number(b.String()), fields(b)})
}

// Reached is a function, method or variable that a change reaches.
type Reached struct {
	Name     string `json:"name"` // import path and name, with no * or type arguments
	Distance int    `json:"distance"`
	Via      string `json:"via,omitempty"` // the declaration one step nearer to the change
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

package verdict

import "cmp"

// A Mutant is a small fault: After in the place of the text Before, which starts at
// Line and Column.
type Mutant struct {
	ID       string       `json:"id"`
	File     string       `json:"file"`
	Line     int          `json:"line"`
	Column   int          `json:"column"`
	Decl     string       `json:"decl"`
	Operator string       `json:"operator"`
	Before   string       `json:"before"`
	After    string       `json:"after"`
	Status   MutantStatus `json:"status"`
	KilledBy string       `json:"killed_by,omitempty"` // the test's import path and name
}

// Compare orders mutants by their place.
func (m *Mutant) Compare(n *Mutant) int {
	return cmp.Or(cmp.Compare(m.File, n.File), cmp.Compare(m.Line, n.Line), cmp.Compare(m.Column, n.Column),
		cmp.Compare(m.Operator, n.Operator), cmp.Compare(m.After, n.After))
}

// A MutantStatus is what the tests made of a mutant.
type MutantStatus string

// The statuses.
const (
	Killed     MutantStatus = "killed"
	Survived   MutantStatus = "survived"
	Timeout    MutantStatus = "timeout" // a test does not end, or runs out of memory
	NotCovered MutantStatus = "not-covered"
	NotViable  MutantStatus = "not-viable" // it does not compile
)

// Caught reports whether the tests would not pass with the fault.
func (f MutantStatus) Caught() bool { return f == Killed || f == Timeout }

// Missed reports whether the tests would pass with the fault.
func (f MutantStatus) Missed() bool { return f == Survived || f == NotCovered }

// A Strength says which faults the tests of some packages would catch.
type Strength struct {
	// Shard is set for a part of a run. Run is the same in all its parts: it is a
	// hash of all their mutants and of the source.
	Shard    Shard          `json:"shard,omitzero"`
	Run      string         `json:"run"`
	Mutants  []Mutant       `json:"mutants"`
	Tests    []TestStrength `json:"tests"`
	Problems []Problem      `json:"problems,omitempty"`
}

// A Shard is the Index'th of Count parts, from 1.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// A TestStrength says what one test is good for.
type TestStrength struct {
	Name   string     `json:"name"` // with its import path
	Status TestStatus `json:"status"`
	Why    string     `json:"why,omitempty"` // it is set aside
}

// A TestStatus says what a test did for the mutants.
type TestStatus string

// The statuses. Of those that parts of a run give a test, the last here holds.
const (
	KillsNothing TestStatus = "kills-nothing"
	Kills        TestStatus = "kills"
	SetAside     TestStatus = "set-aside" // it fails or flakes with no mutant on
)

// A Tally counts mutants by their status.
type Tally struct {
	Killed     int `json:"killed"`
	Survived   int `json:"survived"`
	Timeout    int `json:"timeout"`
	NotCovered int `json:"not_covered"`
	NotViable  int `json:"not_viable"`
	// Score is the percentage caught of those that compile, rounded down to one
	// decimal. With none it is 100.
	Score float64 `json:"score"`
}

// Count returns the tally of mutants.
func Count(mutants []Mutant) Tally {
	n := make(map[MutantStatus]int)
	for _, m := range mutants {
		n[m.Status]++
	}
	t := Tally{n[Killed], n[Survived], n[Timeout], n[NotCovered], n[NotViable], 100}
	if viable := len(mutants) - t.NotViable; viable > 0 {
		t.Score = float64(1000*(t.Killed+t.Timeout)/viable) / 10
	}
	return t
}

// Package findings reads what other tools found: SARIF, the JSON of
// golangci-lint, go vet and staticcheck, reviewdog's rdjson, GitHub review
// comments, no-mistakes findings and unified diffs. It detects the format, and turns each
// one's way of naming files and counting columns into paths from the
// repository's root and byte offsets. It judges nothing and writes nothing.
package findings

import (
	"cmp"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// A Finding is one thing that a tool or a reviewer reported.
type Finding struct {
	Format Format
	Input  string // the name of the input that it came from
	Ref    string // the source's own ID or address for it, if any

	// Tool and Rule name what was checked: "staticcheck" and "S1002". They are
	// the same whichever format or runner reported the finding.
	Tool, Rule string
	// Via names the runner and its linter where those differ from Tool and
	// Rule: "golangci-lint/govet".
	Via     string
	Message string
	Level   Level
	Action  Action
	// Opinion is set if a reviewer or a model made the finding.
	Opinion bool
	// Security is set if the source files the finding under security.
	Security bool

	// File is relative to the repository's root, with forward slashes, and
	// empty if the finding names none. Lines and columns start at 1 and are 0
	// if not given. Columns count bytes.
	File                  string
	Line, Column, EndLine int

	// Fixes are alternatives. A stale finding has none.
	Fixes []Fix
	// Changes is set in the place of all the rest for a diff, which has no findings.
	Changes []edit.Change

	// Closed says why, by the source's own account, nothing is to be done.
	Closed string
	// Stale says how the finding does not fit the file as it is now.
	Stale string
	// Unclear says what the source leaves unclear about the fixes.
	Unclear string

	// Key identifies the finding by what its source said alone, so it is the
	// same however the repository has changed.
	Key string
}

// Name returns the name by which the config and the record know the rule.
func (f *Finding) Name() string { return f.Tool + "/" + cmp.Or(f.Rule, "finding") }

// Names returns Name, and the others by which people know the rule.
func (f *Finding) Names() []string {
	names := []string{f.Name()}
	if f.Tool == "vet" {
		names = append(names, "govet/"+f.Rule, "go-vet/"+f.Rule)
	}
	if f.Via != "" {
		names = append(names, "golangci-lint/"+f.Rule, f.Via)
	}
	return names
}

// A Fix is a set of edits to make all together or not at all.
type Fix struct {
	Message string
	Edits   []edit.Edit
}

// A Format is a kind of input.
type Format string

// The formats.
const (
	SARIF       Format = "sarif"
	Golangci    Format = "golangci-lint"
	Vet         Format = "vet"
	Staticcheck Format = "staticcheck"
	RDJSON      Format = "rdjson"
	GitHub      Format = "github"
	NoMistakes  Format = "no-mistakes"
	Diff        Format = "diff"
)

// A Level is the weight that the source gives a finding, or empty.
type Level string

// The levels.
const (
	Error   Level = "error"
	Warning Level = "warning"
	Note    Level = "note"
)

// An Action is what the source wants done, or empty if it does not say.
type Action string

// The actions.
const (
	AutoFix Action = "auto-fix"
	AskUser Action = "ask-user"
)

func levelOf(word string) Level {
	switch normalize(word) {
	case "error", "critical", "blocker", "high":
		return Error
	case "warning", "major", "medium":
		return Warning
	case "note", "info", "hint":
		return Note
	}
	return ""
}

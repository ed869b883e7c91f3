package findings

import (
	"encoding/json"
	"fmt"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// Columns and offsets count bytes, in the issue's own file.
type golangciIssue struct {
	FromLinter, Text, Severity string
	SourceLines                []string
	Pos                        token.Position
	LineRange                  *struct{ From, To int }

	SuggestedFixes []struct {
		Message   string
		TextEdits []struct {
			Pos, End int
			NewText  []byte
		}
	}
	// Replacement is the fix as most of version 1 gave it.
	Replacement *struct {
		NeedOnlyDelete bool
		NewLines       []string
		Inline         *struct {
			StartCol, Length int // the first column is 0
			NewString        string
		}
	}
}

func (r *parser) golangci(value json.RawMessage) {
	var report struct {
		Issues []golangciIssue
		Report struct{ Error string }
	}
	r.decode(value, &report)
	if report.Report.Error != "" {
		r.fail(fmt.Errorf("the report is incomplete: %s", report.Report.Error))
	}
	dir := r.golangciBase(report.Issues)
	for _, issue := range report.Issues {
		f := &Finding{Message: issue.Text, Level: levelOf(issue.Severity), Key: key(issue)}
		f.nameLinter(issue.FromLinter)
		t := r.add(f, issue.Pos.Filename, issue.Pos.Line, issue.Pos.Column, dir)
		first := f.Line
		if lines := issue.LineRange; lines != nil && lines.From > 0 {
			first, f.EndLine = lines.From, lines.To
		}
		if f.File != "" && first > 0 && !t.reads(first, issue.SourceLines) {
			f.misfit(t.differs(first))
		}
		golangciFixes(f, t, first, issue)
	}
}

// golangciBase returns the folder that the issues' paths start from. Version 2 takes
// that of its config, which -c may have put anywhere. So unless they fit the folder that
// the tool ran in or the root, it is the one with a config that they fit best.
func (r *parser) golangciBase(issues []golangciIssue) string {
	fitting := func(dirs ...string) (n int) {
		for _, issue := range issues[:min(len(issues), 50)] {
			if name := issue.Pos.Filename; isAbs(name) || slices.ContainsFunc(dirs, func(dir string) bool {
				rel, err := filepath.Rel(r.Root, filepath.Join(dir, name))
				return err == nil && filepath.IsLocal(rel) && disk.Exists(filepath.Join(dir, name))
			}) {
				n++
			}
		}
		return n
	}
	best, most := r.Dir, fitting(r.Dir, r.Root)
	if most == min(len(issues), 50) {
		return best
	}
	for _, depth := range []string{"*", "*/*", "*/*/*"} {
		configs, _ := fs.Glob(os.DirFS(r.Root), depth+"/*golangci*") // the pattern is valid
		for _, config := range configs {
			dir := filepath.Join(r.Root, filepath.Dir(config))
			if n := fitting(dir); n > most {
				best, most = dir, n
			}
		}
	}
	return best
}

func golangciFixes(f *Finding, t *text, first int, issue golangciIssue) {
	for _, suggested := range issue.SuggestedFixes {
		// An edit further up moves the offsets and can leave the line as it was.
		if at, err := t.offset(f.Line, max(f.Column, 1), inBytes); err == nil && issue.Pos.Offset > 0 && at != issue.Pos.Offset {
			f.misfit(fmt.Errorf("%s has changed above line %d", t.name, f.Line))
		}
		var edits []edit.Edit
		for _, e := range suggested.TextEdits {
			edits = append(edits, f.fit(t.replace(e.Pos, e.End, string(e.NewText))))
		}
		f.addFix(suggested.Message, edits...)
	}

	switch old := issue.Replacement; {
	case old == nil:
	case old.Inline != nil:
		at, err := t.offset(first, old.Inline.StartCol+1, inBytes)
		f.misfit(err)
		f.addFix("", f.fit(t.replace(at, at+old.Inline.Length, old.Inline.NewString)))
	case old.NeedOnlyDelete:
		f.addFix("", f.fit(t.replaceLines(first, max(first, f.EndLine), nil)))
	default:
		f.addFix("", f.fit(t.replaceLines(first, max(first, f.EndLine), old.NewLines)))
	}
}

// suites are the linters that start a message with the name of one of their rules.
var suites = []string{"govet", "staticcheck", "gosimple", "stylecheck", "modernize", "gocritic", "revive", "gosec", "testifylint", "perfsprint"}

var rulePrefix = regexp.MustCompile(`(?s)^([\w-]+)(\(related information\))?: (.*)$`)

// nameLinter names f after the linter that golangci-lint ran, so that it has the
// same name as when that tool runs alone.
func (f *Finding) nameLinter(linter string) {
	f.Tool, f.Rule, f.Security = "golangci-lint", linter, linter == "gosec"
	m := rulePrefix.FindStringSubmatch(f.Message)
	if m != nil && m[2] != "" {
		f.Closed = "informational: it explains another finding"
	}
	if m == nil || !slices.Contains(suites, linter) {
		return
	}
	f.Via = f.Name()
	f.Tool, f.Rule, f.Message = linter, m[1], m[3]
	switch linter {
	case "govet":
		f.Tool = "vet"
	case "gosimple", "stylecheck":
		f.Tool = "staticcheck"
	}
}

package pipeline

import (
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure"
)

// surveyOther surveys the files that a unit of another build adds to its package.
// Those are few, and most have nothing to fix. So they are first analysed without
// the function bodies of the rest, and with this machine's dependencies.
func (s *Session) surveyOther(snap *snapshot.Snapshot, u *workspace.Unit, analyzers []*analysis.Analyzer) (found *survey) {
	for form := range u.Forms() {
		if found = screen(form, analyzers); found == nil {
			found = s.survey(snap, form, analyzers)
		}
		if len(found.Errors) == 0 || found.Errors[0].Syntax {
			break
		}
	}
	return found
}

// screen returns the survey of a unit whose added files have errors, or nothing to
// report. It returns nil if it takes the whole unit to tell.
func screen(u *workspace.Unit, analyzers []*analysis.Analyzer) *survey {
	c := u.CheckAdded()
	defer c.Release()
	if errs := ownErrors(c); len(errs) > 0 {
		return &survey{Errors: errs}
	}
	result := analyze.Run(c, analyzers)
	if len(result.Failures) > 0 || len(inAddedFiles(c, result.Diagnostics)) > 0 {
		return nil
	}
	return new(survey)
}

// inAddedFiles returns the diagnostics that no earlier unit of c's package has had
// the chance to report.
func inAddedFiles(c *workspace.Checked, diagnostics []analyze.Diagnostic) []analyze.Diagnostic {
	return slices.DeleteFunc(diagnostics, func(d analyze.Diagnostic) bool {
		name, _ := c.Locate(d.Pos)
		return c.Unit.Added != nil && !slices.Contains(c.Unit.Added, name)
	})
}

// findingsOf returns the findings of surveys, of which the first own are of the
// present build. Some analyzers read the files of other builds there already.
func findingsOf(surveys []*survey, own int) (findings [][]*measure.Measured) {
	known := make(map[string]bool)
	for i, found := range surveys {
		for _, choices := range found.Findings {
			if i < own || !known[choices[0].ID] {
				known[choices[0].ID] = true
				findings = append(findings, choices)
			}
		}
	}
	return findings
}

// unloadable returns the files of other builds that could not be analysed. That is
// no problem of the run's: such a build may need what this machine lacks.
func unloadable(units []*workspace.Unit, surveys []*survey) (files []string) {
	for i, u := range units {
		if len(surveys[i].Errors) > 0 {
			files = append(files, u.Added...)
		}
	}
	return files
}

// omitted returns what the plan did not analyse, but for its problems.
func (p *planner) omitted() verdict.Omitted {
	o := verdict.Omitted{Modules: p.Workspace.OmittedModules(p.opts.Patterns), Files: p.unloadable, Unloadable: p.opts.AllBuilds}
	for _, pkg := range p.packages {
		if !p.opts.AllBuilds {
			o.Files = append(o.Files, p.Workspace.OtherFiles(pkg)...)
		}
	}
	slices.Sort(o.Files)
	return o
}

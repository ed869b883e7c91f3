// Package analyze runs analysis passes over the units of a workspace.
//
// It stands in for go/analysis/checker, which needs the syntax of the whole
// program at once, has no cache, and reads files past any overlay. Here each
// unit is analysed alone, and the facts of its dependencies come with their
// export data.
package analyze

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A Result is what analyzers said of one unit.
type Result struct {
	Diagnostics []Diagnostic
	// Failures has an error for each analyzer that failed or panicked.
	Failures []error
	// Read names the files that were read besides the unit's Go files.
	Read []string
}

// A Diagnostic is a diagnostic with the analyzer that reported it.
type Diagnostic struct {
	Analyzer *analysis.Analyzer
	analysis.Diagnostic
}

// Run applies analyzers to c. Those that use facts must be known to the
// workspace's annotator: see [NewFacts].
func Run(c *workspace.Checked, analyzers []*analysis.Analyzer) *Result {
	r := newRunner(c)
	for _, a := range analyzers {
		act := r.run(a)
		if act.err != nil {
			r.Failures = append(r.Failures, act.err)
			continue
		}
		for _, d := range act.diagnostics {
			r.Diagnostics = append(r.Diagnostics, Diagnostic{a, d})
		}
	}
	return &r.Result
}

type runner struct {
	Result
	c       *workspace.Checked
	actions map[*analysis.Analyzer]*action
	facts   *factSet
}

// An action is one analyzer's run on the unit.
type action struct {
	result      any
	diagnostics []analysis.Diagnostic
	err         error
}

func newRunner(c *workspace.Checked) *runner {
	return &runner{c: c, actions: make(map[*analysis.Analyzer]*action), facts: newFactSet(c)}
}

func (r *runner) run(a *analysis.Analyzer) (act *action) {
	if done := r.actions[a]; done != nil {
		return done
	}
	act = new(action)
	r.actions[a] = act
	pass := r.newPass(a)
	pass.Report = func(d analysis.Diagnostic) { act.diagnostics = append(act.diagnostics, d) }
	for _, required := range a.Requires {
		dep := r.run(required)
		if dep.err != nil {
			act.err = dep.err
			return act
		}
		pass.ResultOf[required] = dep.result
	}
	defer func() {
		if p := recover(); p != nil {
			act.err = fmt.Errorf("analyzer %s panicked on %s: %v", a.Name, r.c.Types.Path(), p)
		}
	}()
	result, err := a.Run(pass)
	if got := reflect.TypeOf(result); err == nil && got != a.ResultType {
		err = fmt.Errorf("its result is a %v, not a %v", got, a.ResultType)
	}
	act.result = result
	if err != nil {
		act.err = fmt.Errorf("analyzer %s failed on %s: %w", a.Name, r.c.Types.Path(), err)
	}
	return act
}

func (r *runner) newPass(a *analysis.Analyzer) *analysis.Pass {
	c := r.c
	pass := &analysis.Pass{
		Analyzer: a, Fset: c.Fset, Files: c.Files, Pkg: c.Types, TypesInfo: c.Info, TypesSizes: c.Sizes,
		Module:   &analysis.Module{Path: c.Module.Path, Version: c.Module.Version, GoVersion: c.Module.GoVersion},
		ResultOf: make(map[*analysis.Analyzer]any, len(a.Requires)),
		ReadFile: c.ReadFile,
	}
	r.facts.attach(pass)
	if u := c.Unit; u != nil {
		ws := u.Workspace
		pass.Module.Main, pass.Module.Dir = true, ws.Abs(c.Module.Dir)
		pass.Module.GoMod = filepath.Join(pass.Module.Dir, "go.mod")
		pass.ReadFile = r.readFile
		for _, name := range u.Package.Other {
			pass.OtherFiles = append(pass.OtherFiles, ws.Abs(name))
		}
		for _, f := range u.Ignored() {
			pass.IgnoredFiles = append(pass.IgnoredFiles, ws.Abs(f.Name))
		}
	}
	return pass
}

// readFile lets a pass read any file of the snapshot, and remembers which.
func (r *runner) readFile(abs string) ([]byte, error) {
	ws := r.c.Unit.Workspace
	name := ws.Rel(abs)
	if r.c.Syntax(name) != nil {
		return r.c.ReadFile(abs)
	}
	if strings.HasPrefix(name, "../") && ws.PackageOf(name) == nil {
		return nil, &fs.PathError{Op: "open", Path: abs, Err: errors.New("outside the repository")}
	}
	r.Read = append(r.Read, name)
	return ws.ReadFile(name)
}

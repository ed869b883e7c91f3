package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/measure"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side"
)

// A survey is what some analyzers found in one unit, measured.
type survey struct {
	// Findings has the choices of each, of which at most one may be taken.
	Findings [][]*measure.Measured
	Errors   []workspace.Error // if any, the unit was not analysed
	Failures []string          // of analyzers
	Inputs   snapshot.Inputs   // what all this depends on besides the unit
	Trusted  bool              // it holds only where rules may rewrite tests
}

// surveyAll returns the surveys of units by the analyzers that run no generator.
func (s *Session) surveyAll(ctx context.Context, stage string, snap *snapshot.Snapshot, units []*workspace.Unit) ([]*survey, error) {
	analyzers := slices.DeleteFunc(slices.Clone(s.Enabled), generates)
	setting := cache.NewHash("survey").String(Names(analyzers)...).String(s.restraints()...).String(s.Policy.SidePaths(), fmt.Sprintf("%s", s.Policy.Rewrites)).Key()
	environment := sync.OnceValue(func() cache.Key { return snap.Workspace().Environment() })
	surveys := make([]*survey, len(units))
	return surveys, s.each(ctx, stage, len(units), func(i int) error {
		key, run := cache.NewHash("survey").Keys(setting, units[i].Key()).Key(), s.survey
		if added := units[i].Added; added != nil { // its dependencies may come to be the other build's
			key, run = cache.NewHash("survey").Keys(key, environment()).String(added...).Key(), s.surveyOther
		}
		// What a survey reads is known only once it has run. One that read other contents
		// leads on to the next, so that rounds and branches do not evict each other's.
		for {
			known, ok := s.surveys.Load(key)
			if !ok {
				known, _ = cache.Memo(s.Cache, key, func() (*survey, error) { return run(snap, units[i], analyzers), nil })
				s.surveys.Store(key, known)
			}
			if surveys[i] = known.(*survey); snap.Has(surveys[i].Inputs) && (s.Policy.Tests || !surveys[i].Trusted) {
				return nil
			}
			key = cache.NewHash("survey").Keys(key, snap.Answers(surveys[i].Inputs)).Bool(s.Policy.Tests).Key()
		}
	})
}

// generates reports whether a runs the repository's generators.
func generates(a *analysis.Analyzer) bool { return floor.TermsOf(a).Kind == floor.Codegen }

func (s *Session) survey(snap *snapshot.Snapshot, u *workspace.Unit, analyzers []*analysis.Analyzer) *survey {
	checker := new(workspace.Checker)
	defer checker.Release()
	c := checker.Check(u)
	if u.Added == nil {
		snap.Summarize(c)
	}
	found := &survey{Errors: ownErrors(c)}
	if len(found.Errors) > 0 {
		return found
	}
	result := analyze.Run(c, analyzers)
	for _, err := range result.Failures {
		if !u.UsesCgo() {
			found.Failures = append(found.Failures, err.Error())
		}
	}

	snap = snap.Watch()
	diagnostics := inAddedFiles(c, result.Diagnostics)
	findings := candidate.FromDiagnostics(c, diagnostics, s.Suite)
	fixes := slices.Concat(findings...)
	result.Read = append(result.Read, s.pair(c, diagnostics, fixes)...)
	measured := measure.Measure(snap, checker, fixes, s.measureOptions())
	for _, m := range measured {
		result.Read = append(result.Read, m.Files()...)
		found.Trusted = found.Trusted || m.Trusted
	}
	for _, name := range result.Read {
		if c.Syntax(name) == nil {
			snap.DependOn(name)
		}
	}
	for _, choices := range findings {
		found.Findings, measured = append(found.Findings, measured[:len(choices)]), measured[len(choices):]
	}
	found.Inputs = snap.Inputs()
	return found
}

// ownErrors returns the errors that keep c from being analysed. Since cgo is not
// run, a package that uses it may have type errors that are none of its own, and
// analyzers may trip over expressions without a type.
func ownErrors(c *workspace.Checked) []workspace.Error {
	return slices.DeleteFunc(slices.Clone(c.Errors), func(e workspace.Error) bool { return !e.Syntax && c.Unit.UsesCgo() })
}

func (s *Session) measureOptions() measure.Options {
	paths := side.Options{IsSignal: s.Policy.IsSignal, IsSource: s.Policy.IsSource, IsPolicy: s.Policy.IsFile}
	return measure.Options{Options: paths, TrustRules: s.Policy.Tests}
}

// problems returns one problem for each unit that does not load, unless it
// imports another that does not, and one for each analyzer that failed.
func problems(units []*workspace.Unit, surveys []*survey) (list []verdict.Problem) {
	broken := make(map[string]bool)
	for i, u := range units {
		broken[u.Path] = slices.ContainsFunc(surveys[i].Errors, func(e workspace.Error) bool {
			f := u.Workspace.File(e.File)
			return (f == nil || !f.Test) && !strings.Contains(e.Message, "import cycle")
		})
	}
	for i, u := range units {
		for _, failure := range surveys[i].Failures {
			list = append(list, verdict.Problem{Package: u.Path, Message: failure})
		}
		errs := surveys[i].Errors
		follows := slices.ContainsFunc(u.Files, func(f *workspace.File) bool {
			return slices.ContainsFunc(f.Imports, func(imp workspace.Import) bool { return broken[imp.Path] })
		})
		if len(errs) == 0 || follows && !errs[0].Syntax && !strings.Contains(errs[0].Message, "import cycle") {
			continue
		}
		message := errs[0].Error()
		if len(errs) > 1 {
			message += fmt.Sprintf(" (and %d more)", len(errs)-1)
		}
		list = append(list, verdict.Problem{Package: u.Path, Message: message})
	}
	return list
}

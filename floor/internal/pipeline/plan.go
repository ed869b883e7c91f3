package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// maxRounds bounds a run whose fixes keep giving rise to others.
const maxRounds = 10

// runRounds returns a planner that has run until no more fixes apply.
func (s *Session) runRounds(ctx context.Context, opts Options, packages []*workspace.Package) (*planner, error) {
	p := &planner{packages: packages, inputs: make(analyze.Inputs), sweeps: sweeps{held: make(map[string]string)}}
	for {
		p.history, p.generated, p.sweeps.files = newHistory(s, opts), nil, make(map[string][]string)
		if again, err := p.run(ctx); err != nil || !again {
			return p, err
		}
	}
}

// A planner runs the rounds of one plan.
type planner struct {
	*history
	packages []*workspace.Package
	sweeps   sweeps
	// generated has the findings of the analyzers that run generators. They
	// see the disk, so they run in the first round alone.
	generated []*fix

	inputs   analyze.Inputs
	listed   bool // the plan depends on which files there are
	volatile bool // it depends on how tests ended
}

// run reports again if it must start over, with one more sweep held.
func (p *planner) run(ctx context.Context) (again bool, err error) {
	for number := 1; ; number++ {
		r := p.newRound(p.opts, number, p.ws)
		candidates, err := p.gather(ctx, r)
		if err == nil {
			err = r.decideAll(ctx, candidates)
		}
		if err != nil {
			return false, err
		}
		p.noteInputs(r, candidates)
		for _, c := range candidates {
			if c.queued() && p.wasApplied[c.Decision.ID] {
				c.propose("it came back after it was applied")
			} else if c.queued() && number > maxRounds {
				c.propose(fmt.Sprintf("still open after %d rounds", maxRounds))
			} else if earlier := p.refused[c.Decision.ID]; c.queued() && earlier != nil {
				d := &c.Decision
				d.Act, d.Status, d.Why, d.Evidence = earlier.Act, earlier.Status, earlier.Why, earlier.Evidence
			}
		}
		if !p.opts.Wide && p.sweeps.hold(r, candidates) {
			return true, nil
		}
		// If all that were picked fail, those behind them get their turn.
		applied := false
		for picked := pick(candidates); len(picked) > 0; picked = pick(candidates) {
			if applied, err = p.apply(ctx, r, picked); err != nil {
				return false, err
			} else if applied {
				break
			}
		}
		if p.record(r, candidates); !applied {
			return false, nil
		}
	}
}

// gather surveys the packages, and returns the findings that were asked for.
func (p *planner) gather(ctx context.Context, r *round) ([]*candidate, error) {
	var plain, generators []*analysis.Analyzer
	for _, a := range p.Enabled {
		if floor.TermsOf(a).Kind == floor.Codegen {
			generators = append(generators, a)
		} else {
			plain = append(plain, a)
		}
	}
	var units []*workspace.Unit
	for _, pkg := range p.packages {
		if pkg := r.ws.Package(pkg.Path); pkg != nil {
			units = append(units, r.ws.Units(pkg)...)
		}
	}
	stage := "analysing"
	if r.number > 1 {
		stage = fmt.Sprintf("analysing, round %d", r.number)
	}
	surveys := make([]*survey, len(units))
	if err := p.each(ctx, stage, len(units), func(i int) { surveys[i] = p.surveyOf(units[i], plain) }); err != nil {
		return nil, err
	}
	if r.number == 1 {
		p.problems = problems(units, surveys)
		if err := p.generate(ctx, units, generators); err != nil {
			return nil, err
		}
	}
	// A generator's fix is stale once another has edited its files.
	fixes := slices.DeleteFunc(slices.Clone(p.generated), func(f *fix) bool {
		return slices.ContainsFunc(f.files(), func(name string) bool { return p.edited[name] })
	})
	for _, found := range surveys {
		fixes = append(fixes, found.Fixes...)
		p.noteSurvey(r, found)
	}
	var candidates []*candidate
	for _, f := range fixes {
		if c := p.consider(r, f); c != nil {
			candidates = append(candidates, c)
		}
	}
	return candidates, nil
}

func (p *planner) generate(ctx context.Context, units []*workspace.Unit, generators []*analysis.Analyzer) error {
	if len(generators) == 0 {
		return nil
	}
	surveys := make([]*survey, len(units))
	err := p.each(ctx, "generating", len(units), func(i int) { surveys[i] = p.survey(units[i], generators) })
	for i := 0; i < len(units) && err == nil; i++ {
		p.generated = append(p.generated, surveys[i].Fixes...)
		for _, failure := range surveys[i].Failures {
			p.problems = append(p.problems, verdict.Problem{Package: units[i].Path, Message: failure})
		}
	}
	return err
}

// consider returns the candidate for a finding, or nil if it was not asked for.
func (p *planner) consider(r *round, f *fix) *candidate {
	if p.opts.Accept != nil {
		choices := append([]*fix{f}, f.Others...)
		i := slices.IndexFunc(choices, func(f *fix) bool { return p.opts.Accept[f.Decision.ID] })
		if i < 0 || p.wasApplied[choices[i].Decision.ID] {
			return nil
		}
		c := newCandidate(choices[i])
		c.accepted, c.Others = true, nil
		return c
	}
	if p.opts.Only != nil {
		if d := p.placed(r.ws, f.Decision); !p.opts.Only(&d, f.files()) {
			return nil
		}
	}
	return newCandidate(f)
}

// pick returns the queued candidates that can go in one round: none overlap, and
// a declaration has at most one whose effect is not none. The others wait, as
// their preconditions were checked on code that is about to change.
func pick(candidates []*candidate) (picked []*candidate) {
	byFile := make(map[string][]*candidate)
	busy := make(map[string]bool)
	// From the last, so that fixes told apart by their order keep their IDs.
	for _, c := range slices.Backward(candidates) {
		inert := decl.Effect(c.Changes) == verdict.None
		if !c.queued() || !inert && slices.ContainsFunc(c.Holders, func(name string) bool { return busy[name] }) || overlapping(byFile, c) != nil {
			continue
		}
		for _, name := range c.files() {
			byFile[name] = append(byFile[name], c)
		}
		for _, name := range c.Holders {
			busy[name] = busy[name] || !inert
		}
		picked = append(picked, c)
	}
	slices.Reverse(picked)
	return picked
}

// overlapping returns a candidate among byFile that overlaps c, or nil.
func overlapping(byFile map[string][]*candidate, c *candidate) *candidate {
	for _, name := range c.files() {
		for _, other := range byFile[name] {
			if other.overlaps(c.fix) {
				return other
			}
		}
	}
	return nil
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

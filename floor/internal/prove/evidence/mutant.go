package evidence

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/prove/lab"
	"github.com/fixfloor/fixfloor/floor/internal/prove/mutate"
	"github.com/fixfloor/fixfloor/floor/internal/prove/testrun"
)

// killed looks for a mutant of the statements at probes that one of tests catches, in
// the code of ws. It returns the verdict, or false if those statements have no mutant.
func (col *Collector) killed(ctx context.Context, ws *workspace.Workspace, tests []testrun.Test, probes []probe) (Verdict, bool, error) {
	var packages []*workspace.Package
	for _, p := range probes {
		if pkg := ws.Package(p.pkg); !slices.Contains(packages, pkg) {
			packages = append(packages, pkg)
		}
	}
	program, err := col.Lab.Load(ctx, lab.Subject{Workspace: ws, Packages: packages, Fine: true})
	if err != nil {
		return Verdict{}, false, err
	}
	within := func(holds func(p probe, line int) bool) []*lab.Mutant {
		return slices.DeleteFunc(slices.Clone(program.Mutants), func(m *lab.Mutant) bool {
			return !slices.ContainsFunc(probes, func(p probe) bool { return p.file == m.File && holds(p, m.Line) })
		})
	}
	mutants := within(func(p probe, line int) bool { return p.line == line })
	if len(mutants) == 0 {
		return Verdict{}, false, nil
	}
	// To remove an added return only takes the fix back, and the tests passed without it.
	if !slices.ContainsFunc(mutants, func(m *lab.Mutant) bool { return m.Operator != mutate.Statement }) {
		mutants = within(func(p probe, line int) bool { return p.first <= line && line <= p.last })
	}
	byPackage := make(map[string][]string)
	for _, t := range tests {
		byPackage[t.Package] = append(byPackage[t.Package], t.Name)
	}
	for _, path := range slices.Sorted(maps.Keys(byPackage)) {
		suite, err := program.Suite(ctx, ws.Package(path), byPackage[path])
		if lab.IsBroken(err) {
			return lacking("%v", err), true, nil
		} else if err != nil {
			return Verdict{}, true, err
		}
		m, v, err := suite.FirstKill(ctx, mutants, suite.Tests, nil)
		if err != nil {
			return Verdict{}, true, err
		} else if m != nil {
			return Verdict{true, fmt.Sprintf("%s catches %s", v.By.Name, m.Describe())}, true, nil
		}
	}
	return lacking("no test fails with a fault in the changed lines, such as %s", mutants[0].Describe()), true, nil
}

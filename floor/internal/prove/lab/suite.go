package lab

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/prove/mutate/switches"
)

// A Suite is some tests of one package, and what is known of them.
type Suite struct {
	Package *workspace.Package
	record

	program *Program
	mutants []*Mutant       // those that are in its binary
	index   map[*Mutant]int // into mutants
	key     cache.Key

	mu    sync.Mutex // guards Verdicts, Serial and what sets a test aside
	dirty bool       // the cache lacks some of the record
}

// A record is what the cache keeps of a suite.
type record struct {
	Tests     []*Test
	NotViable []int // indexes into the suite's mutants
	Inputs    inputs
	// Serial is set if its tests get in each other's way when they run side by side.
	Serial   bool
	Verdicts map[attempt]kill
}

// A Test is a test, a fuzz target or an example, as it runs alone with no mutant on.
type Test struct {
	Package, Name string
	// Aside says why it is set aside, in words that follow its name.
	Aside   string
	Skipped bool
	Skips   int // counts its subtests too
	// ReadsEnvironment is set if it looks up a variable, as a test does that is only
	// there to be started by another.
	ReadsEnvironment bool

	Elapsed       time.Duration
	Steps, Memory uint64
	// Reaches has the mutants whose code it runs, and Differs those that would make a
	// difference there, as sorted indexes into its suite's mutants.
	Reaches, Differs []int32
}

func (t *Test) String() string { return t.Package + "." + t.Name }

// Sound reports whether t runs and passes.
func (t *Test) Sound() bool { return t.Aside == "" && !t.Skipped }

// Suite returns the named tests of pkg, or with nil all. Unless the cache knows them,
// it runs each alone to see what it reaches, and then all together.
func (p *Program) Suite(ctx context.Context, pkg *workspace.Package, names []string) (*Suite, error) {
	s := &Suite{Package: pkg, program: p, index: make(map[*Mutant]int)}
	linked := Linked(p.Workspace, pkg)
	for _, pkg := range linked {
		if part := p.parts[pkg]; part != nil {
			s.mutants = append(s.mutants, part.mutants...)
		}
	}
	for i, m := range s.mutants {
		s.index[m] = i
	}
	if p.lab.Cache != nil {
		s.key = p.key(linked, names)
		if known, ok := cache.Get[record](p.lab.Cache, s.key); ok && known.Inputs.hold(p.Workspace) {
			s.record = known
			for _, i := range s.NotViable {
				s.mutants[i].notViable.Store(true)
			}
			return s, nil
		}
	}
	s.dirty = true
	return s, s.baseline(ctx, names)
}

// Save keeps what was learnt in the cache.
func (s *Suite) Save() {
	if s.dirty {
		cache.Put(s.program.lab.Cache, s.key, s.record)
	}
}

func (s *Suite) baseline(ctx context.Context, wanted []string) error {
	binary, err := s.program.Build(ctx, s.Package)
	if err != nil {
		return err
	}
	for i, m := range s.mutants {
		if !viable(m) {
			s.NotViable = append(s.NotViable, i)
		}
	}
	at, release, err := s.program.lab.take(ctx, s.program)
	if err != nil {
		return err
	}
	defer release()
	names, err := binary.list(ctx, at)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return wanted != nil && !slices.Contains(wanted, name) })

	// One at a time, since go test never runs two processes of one package.
	s.Inputs = make(inputs)
	for i, name := range names {
		s.program.lab.report("running the tests of "+s.Package.Path, i, len(names))
		t, err := s.trace(ctx, at, binary, name)
		if err != nil {
			return err
		}
		s.Tests = append(s.Tests, t)
	}

	sound := slices.DeleteFunc(slices.Clone(s.Tests), func(t *Test) bool { return !t.Sound() })
	if len(sound) == 0 {
		return nil
	}
	e, err := binary.run(ctx, at, run{tests: namesOf(sound)})
	for _, t := range sound {
		if slices.Contains(e.failed, t.Name) {
			t.Aside = flakes
		}
	}
	return err
}

const flakes = "passes only sometimes"

func namesOf(tests []*Test) (names []string) {
	for _, t := range tests {
		names = append(names, t.Name)
	}
	return names
}

// trace runs one test, and notes what it reaches and reads.
func (s *Suite) trace(ctx context.Context, at *worker, binary *Binary, name string) (*Test, error) {
	trace, log := binary.path+".trace", binary.path+".log"
	if err := errors.Join(os.WriteFile(trace, nil, 0o600), os.WriteFile(log, nil, 0o600)); err != nil {
		return nil, err
	}
	plan := switches.Plan{Trace: trace, Mutants: len(s.program.Mutants)}
	e, err := binary.run(ctx, at, run{tests: []string{name}, plan: plan, flags: []string{"-test.testlogfile=" + log}})
	if err != nil {
		return nil, err
	}
	t := &Test{Package: s.Package.Path, Name: name, Skipped: len(e.skipped) > 0, Skips: e.skips, Elapsed: e.elapsed}
	if e.TimedOut {
		t.Aside = "hangs"
	} else if !e.OK() {
		t.Aside = strings.TrimSuffix("fails: "+strings.ReplaceAll(e.said(), at.Dir, s.program.lab.Root), ": ")
	}

	data, _ := os.ReadFile(log) // without it, the test's code is all that its results hang on
	t.ReadsEnvironment = strings.Contains(string(data), "\ngetenv ")
	s.Inputs.add(s.program.Workspace, at.Dir, s.Package.Dir, string(data))
	if data, err = os.ReadFile(trace); err != nil {
		return nil, err
	}
	for line := range strings.FieldsSeq(string(data)) {
		switch n, _ := strconv.ParseUint(line[1:], 10, 64); {
		case line[0] == switches.Steps:
			t.Steps = max(t.Steps, 2*n)
		case line[0] == switches.Memory:
			t.Memory = max(t.Memory, n)
		case 0 < n && n <= uint64(len(s.program.Mutants)):
			i := int32(s.index[s.program.Mutants[n-1]])
			t.Reaches = append(t.Reaches, i)
			if line[0] == switches.Differs {
				t.Differs = append(t.Differs, i)
			}
		}
	}
	slices.Sort(t.Reaches)
	slices.Sort(t.Differs)
	t.Reaches, t.Differs = slices.Compact(t.Reaches), slices.Compact(t.Differs)
	return t, nil
}

// Reached returns the mutants whose code t runs, those of its own package first.
func (s *Suite) Reached(t *Test) (mutants []*Mutant) {
	for _, i := range t.Reaches {
		mutants = append(mutants, s.mutants[i])
	}
	return mutants
}

// Has reports whether m is in the suite's binary.
func (s *Suite) Has(m *Mutant) bool {
	_, ok := s.index[m]
	return ok
}

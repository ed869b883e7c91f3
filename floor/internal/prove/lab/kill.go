package lab

import (
	"context"
	"errors"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/prove/mutate/switches"
)

// A Verdict is what some tests made of a mutant.
type Verdict struct {
	Status  verdict.MutantStatus
	By      *Test // if it was caught
	Crashed bool  // by a panic or the like, and not by an assertion
}

// An attempt is one mutant against a list of tests, and a kill what came of it.
type (
	attempt struct {
		Mutant int
		Tests  uint64
	}
	kill struct {
		Status  verdict.MutantStatus
		By      string
		Crashed bool
	}
)

// slow is the time past which a test is tried only once the others have passed.
const slow = 500 * time.Millisecond

// Try runs those of tests that reach m with m on, until one fails. They are the
// suite's own. It is safe for concurrent use, but see [Program.Each].
func (s *Suite) Try(ctx context.Context, m *Mutant, tests ...*Test) (Verdict, error) {
	if !viable(m) {
		return Verdict{Status: verdict.NotViable}, nil
	}
	status, groups := s.covering(m, tests)
	for _, group := range groups {
		if len(group) == 0 {
			continue
		}
		key := attempt{s.index[m], cache.NewHash("").String(namesOf(group)...).Key().Short()}
		s.mu.Lock()
		k, known := s.Verdicts[key]
		s.mu.Unlock()
		if !known {
			var err error
			if k, err = s.attempt(ctx, m, group); err != nil {
				return Verdict{}, err
			} else if k.Status == "" {
				return s.Try(ctx, m, tests...)
			}
			s.update(func() {
				if s.Verdicts == nil {
					s.Verdicts = make(map[attempt]kill)
				}
				s.Verdicts[key] = k
			})
		}
		if k.Status.Caught() {
			return Verdict{k.Status, group[slices.Index(namesOf(group), k.By)], k.Crashed}, nil
		}
	}
	return Verdict{Status: status}, nil
}

func (s *Suite) update(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dirty = true
	f()
}

// covering returns the tests that might kill m, and its status if none does. The quick
// ones are one group, and each slow one is another.
func (s *Suite) covering(m *Mutant, tests []*Test) (status verdict.MutantStatus, groups [][]*Test) {
	s.mu.Lock()
	defer s.mu.Unlock()
	status, groups = verdict.NotCovered, make([][]*Test, 1)
	i, linked := s.index[m]
	for _, t := range tests {
		if _, reaches := slices.BinarySearch(t.Reaches, int32(i)); !linked || !reaches || !t.Sound() {
			continue
		}
		status = verdict.Survived
		if _, differs := slices.BinarySearch(t.Differs, int32(i)); differs && t.Elapsed < slow {
			groups[0] = append(groups[0], t)
		} else if differs {
			groups = append(groups, []*Test{t})
		}
	}
	// Only roughly by time, so that the order seldom differs from run to run.
	slices.SortStableFunc(groups[1:], func(a, b []*Test) int { return bits.Len(uint(a[0].Elapsed/slow)) - bits.Len(uint(b[0].Elapsed/slow)) })
	return status, groups
}

// A mutant may take this much more than its tests did without it.
const (
	stepFactor, minSteps    = 32, 1 << 19
	memoryFactor, minMemory = 4, 512 << 20
	// The clock is only for what takes no steps, as a goroutine that waits for ever.
	timeFactor, minTime = 10, 2 * time.Second
)

func limited(tests []*Test) run {
	r := run{tests: namesOf(tests), plan: switches.Plan{Steps: minSteps, Memory: minMemory}, limit: minTime, flags: []string{"-test.failfast"}}
	for _, t := range tests {
		r.plan.Steps += stepFactor * t.Steps
		r.plan.Memory = max(r.plan.Memory, memoryFactor*t.Memory)
		r.limit += timeFactor * t.Elapsed
	}
	return r
}

// attempt runs tests with m on. It returns no status if it has found fault with the tests.
//
// A failure counts only if the same tests then pass with m off. That control tells a
// kill from a flake, from a busy machine and from what an earlier mutant left behind.
func (s *Suite) attempt(ctx context.Context, m *Mutant, tests []*Test) (kill, error) {
	binary, err := s.program.Build(ctx, s.Package)
	if err != nil {
		return kill{}, err
	}
	at, release, err := s.program.lab.take(ctx, s.program)
	if err != nil {
		return kill{}, err
	}
	defer release()
	s.mu.Lock()
	alone := s.Serial
	s.mu.Unlock()

	mutated := limited(tests)
	mutated.plan.Mutant = m.number
	for {
		e, err := s.run(ctx, at, binary, mutated, alone)
		if err != nil || e.OK() {
			return kill{Status: verdict.Survived}, err
		}
		first := slices.IndexFunc(mutated.tests, func(name string) bool { return slices.Contains(e.failed, name) })
		k := kill{verdict.Killed, mutated.tests[first], e.Exit != 1}
		if e.TimedOut || strings.Contains(e.Output, switches.Runaway) {
			k.Status = verdict.Timeout
		}

		control := mutated
		control.plan.Mutant, control.limit, control.tests = 0, 0, slices.Concat(e.started, e.failed)
		c, err := s.run(ctx, at, binary, control, alone)
		switch {
		case err != nil:
			return kill{}, err
		case !c.OK():
			if stands, err := s.diagnose(ctx, at, binary, control, c, alone); err != nil || !stands {
				return kill{}, err
			}
		case e.TimedOut && timeFactor*c.elapsed > mutated.limit:
			mutated.limit = minTime + 2*timeFactor*c.elapsed
			continue
		}
		return k, nil
	}
}

func (s *Suite) run(ctx context.Context, at *worker, binary *Binary, r run, alone bool) (ending, error) {
	lock := s.program.lab.running.RLocker()
	if alone {
		lock = &s.program.lab.running
	}
	lock.Lock()
	defer lock.Unlock()
	return binary.run(ctx, at, r)
}

// diagnose finds out why a control failed, and reports whether the kill stands. It does if
// the mutant had only damaged the copy.
func (s *Suite) diagnose(ctx context.Context, at *worker, binary *Binary, control run, failure ending, wasAlone bool) (stands bool, err error) {
	damaged, err := at.restore(ctx)
	if err != nil {
		return false, err
	}
	again, err := s.run(ctx, at, binary, control, true)
	if err != nil || damaged && again.OK() {
		return true, err
	}
	s.program.retractions.Add(1)
	s.update(func() {
		maps.DeleteFunc(s.Verdicts, func(_ attempt, k kill) bool { return slices.Contains(failure.failed, k.By) })
		if again.OK() && !wasAlone { // as when two listen on one port
			s.Serial = true
			return
		}
		for _, t := range s.Tests {
			if slices.Contains(failure.failed, t.Name) {
				t.Aside = flakes
			}
		}
	})
	return false, nil
}

// errEnough stops [Program.Each] with no error.
var errEnough = errors.New("enough")

// Each calls f for each i in [0, n), as many at once as the lab allows. If a test turns
// out to be unreliable meanwhile, it starts again, so that no verdict rests on that.
// Those that still hold cost nothing the second time.
func (p *Program) Each(ctx context.Context, stage string, n int, f func(i int) error) error {
	for {
		retractions := p.retractions.Load()
		workers, stopped := errgroup.WithContext(ctx)
		workers.SetLimit(p.lab.jobs())
		var done atomic.Int64
		for i := 0; i < n && stopped.Err() == nil; i++ {
			workers.Go(func() error {
				defer func() { p.lab.report(stage, int(done.Add(1)), n) }()
				return f(i)
			})
		}
		if err := workers.Wait(); err != nil && !errors.Is(err, errEnough) {
			return err
		}
		if ctx.Err() != nil || p.retractions.Load() == retractions {
			return ctx.Err()
		}
	}
}

// FirstKill returns one of mutants that tests catch, or nil. If counts is not nil, it
// says which verdicts will do.
func (s *Suite) FirstKill(ctx context.Context, mutants []*Mutant, tests []*Test, counts func(Verdict) bool) (*Mutant, Verdict, error) {
	verdicts := make([]Verdict, len(mutants))
	isKill := func(v Verdict) bool { return v.Status.Caught() && (counts == nil || counts(v)) }
	err := s.program.Each(ctx, "looking for a mutant that the tests catch", len(mutants), func(i int) (err error) {
		if verdicts[i], err = s.Try(ctx, mutants[i], tests...); isKill(verdicts[i]) {
			return errEnough
		}
		return err
	})
	if i := slices.IndexFunc(verdicts, func(v Verdict) bool { return isKill(v) && v.By.Sound() }); i >= 0 {
		return mutants[i], verdicts[i], err
	}
	return nil, Verdict{}, err
}

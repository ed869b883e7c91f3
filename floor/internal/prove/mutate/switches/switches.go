//go:build go1.21

// Package switches is what instrumented code calls at run time. Its source is laid
// into the module under test, so it may use nothing but the standard library of Go
// 1.21. Without [PlanVariable] in the environment it does nothing.
package switches

import (
	"encoding/json"
	"errors"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync/atomic"
)

// PlanVariable names the environment variable that holds a [Plan] in JSON.
const PlanVariable = "FIXFLOOR_SWITCHES"

// A Plan says what one process is to do.
type Plan struct {
	Mutant int // the one to switch on, from 1
	// Steps and Memory end the process once it has taken that many loops and
	// calls, or bytes of heap. Zero is no limit.
	Steps, Memory uint64
	// Trace, if set, is a file that gains a line for each event: see [Reached].
	// A test binary gives no notice of its end, so each is written at once.
	Trace   string
	Mutants int // how many there are to trace

	// Probes, if set, is the file in which hooks record their calls. They try inputs
	// around those whose digests are in Seeds, and among them Numbers.
	Probes  string
	Seeds   []uint32
	Numbers []float64
}

// These start the lines of a trace. A number follows.
const (
	Reached = 'r' // that mutant's code ran
	Differs = 'd' // and would have done something else with the mutant on
	Steps   = 's' // the steps so far, at each power of two
	Memory  = 'm' // the heap after a collection
)

// Runaway is printed by a process that exceeds its steps or its memory.
const Runaway = "fixfloor: the mutant runs away"

var (
	plan  Plan
	trace *os.File
	marks []atomic.Bool // two for each mutant
	steps atomic.Uint64
)

func init() {
	if json.Unmarshal([]byte(os.Getenv(PlanVariable)), &plan) != nil {
		return
	}
	if plan.Trace != "" {
		trace, _ = os.OpenFile(plan.Trace, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		marks = make([]atomic.Bool, 2*plan.Mutants+2)
	}
	if plan.Memory > 0 {
		debug.SetMaxStack(int(min(plan.Memory/2, 1<<30)))
	}
	watchMemory(new(sentinel))
}

type sentinel [32]byte

// watchMemory looks at the heap after each collection. A timer would keep the
// runtime from noticing a deadlock, which would then cost a wait for the clock.
func watchMemory(s *sentinel) {
	runtime.SetFinalizer(s, func(s *sentinel) {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		if plan.Memory > 0 && stats.HeapAlloc > plan.Memory {
			runAway()
		}
		note(Memory, stats.HeapAlloc+stats.StackInuse)
		watchMemory(s)
	})
}

func runAway() {
	println("\n" + Runaway)
	os.Exit(3)
}

func note(event byte, n uint64) {
	if trace != nil {
		_, _ = trace.Write(append(strconv.AppendUint([]byte{event}, n, 10), '\n'))
	}
}

// Step counts one call or one turn of a loop. A count does not depend on how busy
// the machine is, as a clock does.
func Step() {
	n := steps.Add(1)
	if n&(n-1) == 0 {
		note(Steps, n)
	}
	if n == plan.Steps {
		runAway()
	}
	if n == stepLimit.Load() {
		panic(errEndless)
	}
}

// stepLimit, unless it is zero, is the step at which to give up on one call.
var (
	stepLimit  atomic.Uint64
	errEndless = errors.New("it does not end")
)

// On reports whether a mutant is switched on.
func On(mutant int) bool { return onIf(mutant, true) }

// onIf is On for a mutant that makes a difference only sometimes. A test in which it
// never would cannot kill it, and need not be run.
func onIf(mutant int, differs bool) bool {
	if marks != nil {
		mark(mutant, differs)
	}
	return mutant == plan.Mutant
}

func mark(mutant int, differs bool) {
	event, seen := byte(Reached), &marks[2*mutant]
	if differs {
		event, seen = Differs, &marks[2*mutant+1]
	}
	if !seen.Load() && !seen.Swap(true) {
		note(event, uint64(mutant))
	}
}

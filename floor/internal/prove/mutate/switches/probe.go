//go:build go1.21

package switches

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
)

// A Call is one call of a probed function. The file that [Plan.Probes] names gains
// one, in JSON, for each.
type Call struct {
	Function string
	Seed     string // the test's own input, around which this one lies
	Input    string
	Output   string // the results and what became of the arguments, or "" if it did not end

	// Part names what was varied, as "arg1.Name". It is "" for the seed itself, and
	// [Done] after its last variation.
	Part string `json:",omitempty"`
	Variation
}

// A Variation says how one part of an input differs from the seed's.
type Variation struct {
	Text   string  `json:",omitempty"` // a string's value
	Number float64 `json:",omitempty"` // a number's, if Numeric is set
	// Numeric parts are near or far by their values. Others say so.
	Numeric, Far bool `json:",omitempty"`
	Length       bool `json:",omitempty"` // the part is a length
	Edge         bool `json:",omitempty"` // zero, nil, empty, or the end of a range
}

// These stand in the place of a part.
const (
	Together = "all numbers"
	Done     = "done"
	TooLarge = "too large"
)

const (
	maxSeeds     = 5000
	stepsPerCall = 1 << 20
)

var (
	probing atomic.Bool // guards the rest, and keeps a probe's calls from being probed
	probes  *json.Encoder
	seeds   = make(map[string]bool)
)

// Probing reports whether a hook is to call [Probe].
func Probing() bool { return plan.Probes != "" && !probing.Load() }

// Probe is told of a call of fn, which belongs to the package pkg. It records what fn
// makes of a copy of args and, if the plan names them, of inputs around them.
func Probe(pkg, name string, fn any, args ...any) {
	if !probing.CompareAndSwap(false, true) {
		return
	}
	defer probing.Store(false)
	if probes == nil {
		file, _ := os.OpenFile(plan.Probes, os.O_WRONLY|os.O_APPEND, 0)
		probes = json.NewEncoder(file)
	}
	f := reflect.ValueOf(fn)
	seed := make([]reflect.Value, len(args))
	for i, arg := range args {
		seed[i] = reflect.New(f.Type().In(i)).Elem()
		if arg != nil {
			seed[i].Set(reflect.ValueOf(arg))
		}
	}
	own := Call{Function: name}
	if _, ok := clone(seed); !ok {
		own.Part = TooLarge
	} else {
		own.Seed = show(seed)
	}
	if len(seeds) > maxSeeds || seeds[name+own.Seed] {
		return
	}
	seeds[name+own.Seed] = true
	try := func(c Call, input []reflect.Value) {
		c.Input = show(input)
		c.Output = call(f, input)
		_ = probes.Encode(c) // its reader takes a missing Done for a crash
	}
	if own.Part == TooLarge {
		_ = probes.Encode(own)
		return
	}
	input, _ := clone(seed)
	try(own, input)
	if slices.Contains(plan.Seeds, Digest(name, own.Seed)) {
		vary(pkg, seed, func(part string, v Variation, input []reflect.Value) {
			try(Call{Function: name, Seed: own.Seed, Part: part, Variation: v}, input)
		})
		own.Part = Done
		_ = probes.Encode(own)
	}
}

// Digest stands for a function's seed in [Plan.Seeds].
func Digest(function, seed string) uint32 { return crc32.ChecksumIEEE([]byte(function + seed)) }

// call returns the output of f.
func call(f reflect.Value, input []reflect.Value) (output string) {
	before := strings.Split(show(input), ", ")
	stepLimit.Store(steps.Load() + stepsPerCall)
	defer func() {
		stepLimit.Store(0)
		if p := recover(); p != nil && p != any(errEndless) {
			output = "a panic"
		}
	}()
	run := f.Call
	if f.Type().IsVariadic() {
		run = f.CallSlice
	}
	output = show(run(input))
	// What it leaves as it was says nothing of the function.
	for i, piece := range strings.Split(show(input), ", ") {
		if i >= len(before) || piece != before[i] {
			output = strings.TrimPrefix(output+fmt.Sprintf(", leaving %s", piece), ", ")
		}
	}
	if output == "" {
		return "nothing"
	}
	return output
}

package testrun

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"
)

// An Outcome is how a test ended, worded to follow the test's name.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "passes"
	Skipped Outcome = "is skipped"
	Failed  Outcome = "fails"
	Hung    Outcome = "hangs"
	Broken  Outcome = "does not build" // of a package
)

// A Result is how one test ended.
type Result struct {
	Outcome Outcome
	Elapsed time.Duration
	Said    string // the first line that it printed, unless it passed
}

// Results has no entry for a test that did not run.
type Results map[Test]Result

// top returns the test of which t is a subtest, or t.
func (t Test) top() Test {
	t.Name, _, _ = strings.Cut(t.Name, "/")
	return t
}

// A parser reads the output of go test -json as it comes, and keeps little.
type parser struct {
	results Results

	partial  []byte
	running  map[Test]bool // false while paused
	said     map[Test]string
	failures map[string]bool // packages in which a test failed
	timedOut map[string]bool
}

func newParser() *parser {
	return &parser{
		results: make(Results), running: make(map[Test]bool),
		said: make(map[Test]string), failures: make(map[string]bool), timedOut: make(map[string]bool),
	}
}

type event struct {
	Action, Package, Test, Output string
	ImportPath, FailedBuild       string
	Elapsed                       float64
}

func (p *parser) Write(data []byte) (int, error) {
	p.partial = append(p.partial, data...)
	for {
		line, rest, ok := bytes.Cut(p.partial, []byte("\n"))
		if !ok {
			return len(data), nil
		}
		var e event
		if json.Unmarshal(line, &e) == nil {
			p.handle(e)
		}
		p.partial = rest
	}
}

func (p *parser) handle(e event) {
	t := Test{e.Package, e.Test}
	end := func(o Outcome) {
		result := Result{Outcome: o, Elapsed: time.Duration(e.Elapsed * float64(time.Second))}
		if o != Passed {
			result.Said = p.said[t]
		}
		p.results[t] = result
		delete(p.running, t)
		delete(p.said, t)
	}
	switch e.Action {
	case "run", "cont", "pause":
		p.running[t] = e.Action != "pause"
	case "build-output":
		p.note(Test{Package: e.ImportPath}, e.Output)
	case "output":
		if strings.HasPrefix(e.Output, "panic: test timed out") || strings.HasPrefix(e.Output, "*** Test killed") {
			p.timedOut[e.Package] = true
		} else if !p.timedOut[e.Package] {
			p.note(t, e.Output)
		}
	case "pass":
		end(Passed)
	case "skip":
		end(Skipped)
	case "fail":
		switch {
		case e.Test != "":
			p.failures[e.Package] = true
			end(Failed)
		case e.FailedBuild != "":
			p.said[t] = p.said[Test{Package: e.FailedBuild}]
			end(Broken)
		default:
			end(p.packageFailed(e.Package))
		}
	}
}

// packageFailed settles the tests that a failed package left running, and
// returns its own outcome: it passes if the fault lies with one of its tests.
func (p *parser) packageFailed(pkg string) Outcome {
	outcome := Failed
	if p.timedOut[pkg] {
		outcome = Hung
	}
	// If a test has failed, its panic may be what stopped the others.
	blame := p.timedOut[pkg] || !p.failures[pkg]
	for t, active := range p.running {
		if t.Package == pkg && active && blame {
			p.results[t] = Result{Outcome: outcome, Said: p.said[t]}
			p.failures[pkg] = true
		}
	}
	if p.failures[pkg] {
		return Passed
	}
	return outcome
}

// note keeps the first line of output that is not the framework's own.
func (p *parser) note(t Test, output string) {
	line := strings.TrimSpace(output)
	if p.said[t] != "" || line == "PASS" {
		return
	}
	for _, prefix := range []string{"=== ", "--- ", "# ", "FAIL", "ok "} {
		if strings.HasPrefix(line, prefix) {
			return
		}
	}
	if len(line) > 200 {
		line = strings.ToValidUTF8(line[:200], "") + "..."
	}
	p.said[t] = line
}

package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// Scripts match on statuses and reasons, so JSON, SARIF and rdjson have them as
// they are. This file has the words that people get in their place.

func statusText(s verdict.Status) string {
	if s == verdict.Queued {
		return "would apply"
	}
	return string(s)
}

// editsCheck starts the reason that [floor.Decide] gives for the signal side.
const editsCheck = "edits a check"

// plainReason returns reason, with what d's signals edit in place of "edits a check".
func plainReason(d *verdict.Decision, reason string) string {
	rest, ok := strings.CutPrefix(reason, editsCheck)
	if !ok || len(d.Signals) == 0 {
		return reason
	}
	var phrases []string
	for _, s := range d.Signals {
		phrases = append(phrases, signalText(s))
	}
	slices.Sort(phrases)
	return strings.Join(slices.Compact(phrases), ", ") + rest
}

// sourceSignals words the kinds that can be found in a Go file other than a test.
var sourceSignals = map[signal.Kind]string{
	signal.ErrorSwallowed:   "swallows an error",
	signal.ScopeNarrowed:    "narrows what a test covers",
	signal.SpecialCased:     "special-cases a test",
	signal.Stub:             "stubs code out",
	signal.ThresholdRelaxed: "moves a limit that a test relies on",
}

// signalText says what s edits. It goes by the file where it can, since a
// signal's kind is only a guess.
func signalText(s verdict.Signal) string {
	name, kind := path.Base(s.File), signal.Kind(s.Kind)
	in := func(folder string) bool { return strings.Contains("/"+s.File, "/"+folder+"/") }
	switch ext := path.Ext(name); {
	case kind == signal.SuppressionAdded:
		return "adds a suppression"
	case in("testdata"), ext == ".golden", ext == ".snap":
		return "changes a test's data"
	case strings.HasSuffix(name, "_test.go"):
		return "changes a test"
	case ext == ".go":
		return cmp.Or(sourceSignals[kind], "changes code that a check relies on")
	case in(".github/workflows"), in(".circleci"), in(".buildkite"), name == ".gitlab-ci.yml":
		return "changes a CI step"
	case in(".fixfloor"):
		return "changes fixfloor's policy"
	}
	return "changes a check in " + name
}

// omission says what a run passed over, and what to do about it.
func omission(o verdict.Omitted) string {
	var parts []string
	if n := len(o.Modules); n > 0 {
		parts = append(parts, fmt.Sprintf("%s (%s)", display.Count(n, "other module"), firstFew(o.Modules)))
	}
	if n := len(o.Files); n > 0 {
		parts = append(parts, fmt.Sprintf("%s for other builds (%s)", display.Count(n, "file"), firstFew(o.Files)))
	}
	if o.Unloadable {
		return strings.Join(parts, " and ") + ", which could not be loaded"
	}
	return strings.Join(parts, " and ") + "; add --all"
}

func firstFew(names []string) string {
	const few = 2
	if len(names) > few {
		names = append(names[:few:few], "...")
	}
	return strings.Join(names, ", ")
}

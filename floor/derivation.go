package floor

import (
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// A Kind says how a fix was arrived at.
type Kind string

const (
	// Rule is a deterministic rewrite whose preconditions were checked at
	// this site.
	Rule Kind = "rule"
	// Codegen is the output of a declared generator.
	Codegen Kind = "codegen"
	// Pattern is a deterministic match that may change behaviour, or whose
	// preconditions do not hold at this site.
	Pattern Kind = "pattern"
	// Inferred is a guess at intent, anything that a model wrote, or a diff
	// of unknown origin.
	Inferred Kind = "inferred"
)

// Confidence returns the confidence that fixes of kind k earn, or 0 if k is
// not one of the four kinds. No fix can claim another.
func (k Kind) Confidence() float64 {
	switch k {
	case Rule:
		return 1
	case Codegen:
		return 0.8
	case Pattern:
		return 0.6
	case Inferred:
		return 0.3
	}
	return 0
}

// A Derivation records how one fix was arrived at.
type Derivation struct {
	Kind Kind `json:"kind"`
	// ID names the rule, usually after its analyzer.
	ID string `json:"id"`
	// Failed names the precondition that did not hold at this site, if that
	// is why the fix is not a [Rule]. It is a short, stable word such as
	// "pure", by which a team's answers to like proposals are grouped.
	Failed string `json:"failed,omitempty"`
	// Reason tells a person why the fix is not a [Rule]: "the bound reads d".
	Reason string `json:"reason,omitempty"`
}

// String returns the derivation as reports show it: "rule(any)".
func (d Derivation) String() string { return fmt.Sprintf("%s(%s)", d.Kind, d.ID) }

// Tag returns fix with d at the start of its message, in place of any earlier
// tag. The message is the one part of a fix that hosts pass on:
//
//	[rule:any] Replace interface{} by any
//	[pattern:minmax pure "the bound reads d"] Replace if statement with min
func Tag(fix analysis.SuggestedFix, d Derivation) analysis.SuggestedFix {
	_, message, _ := ParseTag(fix.Message)
	tag := string(d.Kind) + ":" + word(d.ID)
	if d.Failed != "" {
		tag += " " + word(d.Failed)
	}
	if d.Reason != "" {
		tag += fmt.Sprintf(" %q", d.Reason)
	}
	fix.Message = "[" + tag + "] " + message
	return fix
}

var (
	tagSyntax = regexp.MustCompile(`^\[(rule|codegen|pattern|inferred):([^\s\]"]*)(?: ([^\s\]"]+))?(?: ("(?:[^"\\]|\\.)*"))?\] ?`)
	notInWord = regexp.MustCompile(`[\s\]"]+`)
)

func word(s string) string { return notInWord.ReplaceAllString(strings.TrimSpace(s), "-") }

// ParseTag splits a fix's message into the derivation that [Tag] put there and
// the rest. An untagged fix is a [Pattern] with no ID, and ok is false.
func ParseTag(message string) (d Derivation, rest string, ok bool) {
	m := tagSyntax.FindStringSubmatch(message)
	if m == nil {
		return Derivation{Kind: Pattern}, message, false
	}
	d = Derivation{Kind: Kind(m[1]), ID: m[2], Failed: m[3]}
	if m[4] != "" {
		if _, err := fmt.Sscanf(m[4], "%q", &d.Reason); err != nil {
			return Derivation{Kind: Pattern}, message, false
		}
	}
	return d, message[len(m[0]):], true
}

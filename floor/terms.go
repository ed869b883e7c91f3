package floor

import (
	"strings"

	"golang.org/x/tools/go/analysis"
)

// Terms say what an analyzer's fixes can earn, and when it runs. They are
// written as the last paragraphs of its Doc, so that every tool that shows the
// analyzer's help shows them too:
//
//	Derivation: rule
//
//	Precondition: the bound is a constant or a local that the loop never assigns.
//
//	Enabled: on request
//
// Terms only describe. What a fix earns is what its own tag says; see [Tag].
type Terms struct {
	// Kind is the best derivation that a fix of the analyzer can have.
	Kind Kind
	// Precondition is the shape of code in which a fix earns Kind, or, for
	// an analyzer that cannot earn [Rule], the reason why not.
	Precondition string
	// OnRequest keeps the analyzer off until it is enabled by name or with
	// "all". A [Codegen] analyzer runs the repository's own commands, so only
	// the flag --generate turns it on.
	OnRequest bool
	// Linter says that golangci-lint has the analyzer under the same name, so that
	// --linters turns it on if the repository's config for that does.
	Linter bool
}

const (
	kindLabel         = "Derivation: "
	preconditionLabel = "Precondition: "
	onRequestLine     = "Enabled: on request"
	linterLine        = "Linter: as in golangci-lint"
)

// String returns the paragraphs to append to an analyzer's Doc.
func (t Terms) String() string {
	s := "\n\n" + kindLabel + string(t.Kind)
	if t.Precondition != "" {
		s += "\n\n" + preconditionLabel + t.Precondition
	}
	if t.OnRequest {
		s += "\n\n" + onRequestLine
	}
	if t.Linter {
		s += "\n\n" + linterLine
	}
	return s
}

// TermsOf returns the terms stated in a's Doc. An analyzer that states none is
// always on, and its Kind is [Pattern], like that of an untagged fix.
func TermsOf(a *analysis.Analyzer) Terms {
	t := Terms{Kind: Pattern}
	for paragraph := range strings.SplitSeq(a.Doc, "\n\n") {
		paragraph = strings.Join(strings.Fields(paragraph), " ")
		if kind, ok := strings.CutPrefix(paragraph, kindLabel); ok && Kind(kind).Confidence() > 0 {
			t.Kind = Kind(kind)
		} else if text, ok := strings.CutPrefix(paragraph, preconditionLabel); ok {
			t.Precondition = text
		} else if paragraph == onRequestLine {
			t.OnRequest = true
		} else if paragraph == linterLine {
			t.Linter = true
		}
	}
	return t
}

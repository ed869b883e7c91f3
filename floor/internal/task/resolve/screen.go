package resolve

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/suppress"
)

// screen starts an item's decision, and settles it if no fix need be looked at.
func (r *run) screen(it *item) {
	kind := floor.Pattern
	if it.Opinion {
		kind = floor.Inferred
	}
	it.d = verdict.Decision{
		Finding:    verdict.Finding{ID: r.identify(it), Rule: it.Name(), Message: it.Message, File: it.File, Line: it.Line, Column: it.Column},
		Derivation: floor.Derivation{Kind: kind, ID: it.Name()}, Confidence: kind.Confidence(), Side: floor.Source,
	}
	it.d.Rule = cmp.Or(r.session.Policy.Spelling(it.Names()...), it.d.Rule)
	it.d.Source = []verdict.Source{{Tool: it.Tool, Rule: it.Rule, Format: string(it.Format), Input: it.Input, Ref: it.Ref, Message: it.Message}}
	switch {
	case it.Closed != "":
		it.settle(it.Closed)
	case r.recall(it):
	case len(r.Scope) > 0 && it.File != "" && !r.Scope.Has(it.File):
		it.settle("outside --scope")
	default:
		if comment := r.suppression(it); comment != "" {
			it.settle("suppressed: " + comment)
		}
	}
}

// identify fingerprints a finding by what it says and the code that it is about,
// not by its position. Those that are alike are told apart by their order.
func (r *run) identify(it *item) string {
	o := r.outline(it.File)
	lines := o.lines(it.Line, it.EndLine)
	_, names := o.around(lines)
	id := digest(it.Name(), it.File, it.Message, strings.Join(names, " "), squeeze(o.text(lines)))
	r.alike[id]++
	return digest(id, fmt.Sprint(r.alike[id]))[:8]
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

// suppression returns the comment that asks linters to leave the finding's place
// alone, or "". It does not silence a reviewer.
func (r *run) suppression(it *item) string {
	o := r.outline(it.File)
	if it.Opinion || it.Stale != "" || it.Line == 0 || o.syntax == nil {
		return ""
	}
	if o.suppressions == nil {
		o.suppressions = suppress.New(o.fset, []*ast.File{o.syntax}, r.session.Suite)
	}
	pos := o.syntax.FileStart + token.Pos(o.lines(it.Line, it.Line).start+max(it.Column-1, 0))
	for _, name := range append(it.Names(), it.Tool) {
		if comment := o.suppressions.Find(&analysis.Analyzer{Name: path.Base(name)}, pos); comment != "" {
			return comment
		}
	}
	if i := slices.IndexFunc(r.session.Suite, func(a *analysis.Analyzer) bool { return a.Name == it.Rule }); i >= 0 {
		return o.suppressions.Find(r.session.Suite[i], pos)
	}
	return ""
}

// pending reports whether the item is yet to be classified.
func (it *item) pending() bool { return it.d.Class == "" }

// settle classifies the item as one that needs nothing.
func (it *item) settle(why string) {
	it.d.Class, it.d.Severity = verdict.Settled, ""
	it.skip(why)
}

func (it *item) skip(why string) {
	it.d.Act, it.d.Status, it.d.Why, it.d.Edits, it.chosen = floor.Skip, verdict.Skipped, why, nil, nil
}

func (it *item) fail(why string) {
	it.skip(why)
	it.d.Status = verdict.Failed
}

// take gives the item the pipeline's decision on one of its fixes.
func (it *item) take(d verdict.Decision) {
	was := it.d
	it.d = d
	it.d.ID, it.d.Rule, it.d.Message, it.d.Triage = was.ID, was.Rule, was.Message, was.Triage
	it.d.File, it.d.Line, it.d.Column = was.File, was.Line, was.Column
}

func sourceNames(sources []verdict.Source) string {
	var names []string
	for _, s := range sources {
		if name := strings.TrimSpace(s.Tool + " " + s.Ref); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

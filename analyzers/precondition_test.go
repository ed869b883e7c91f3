package analyzers_test

import (
	"fmt"
	"go/ast"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis/passes/modernize"
	"golang.org/x/tools/txtar"

	"github.com/fixfloor/fixfloor/analyzers/internal/adopt"
	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"github.com/fixfloor/fixfloor/floor"
)

// A recorder keeps the errors that would have failed a test.
type recorder struct {
	testing.TB
	errors []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.errors = append(r.errors, fmt.Sprintf(format, args...))
}

// A shape that was demanded and is missing is a verdict. The same mismatch met
// by accident is a bug: it costs the user one fix, and fails the tests.
func TestBugInPrecondition(t *testing.T) {
	t.Parallel()
	dir := unpack(t, txtar.Parse([]byte("-- go.mod --\nmodule m\ngo 1.26\n-- a.go --\npackage m\n\nvar V interface{}\n")).Files)
	spec := site.Around[*ast.ValueSpec] // var V interface{}
	for _, test := range []struct {
		name             string
		demands, assumes site.Precondition
	}{
		{
			"type",
			func(s *site.Site) { site.As[*ast.Ident](spec(s).Type) },
			func(s *site.Site) { _ = spec(s).Type.(*ast.Ident) },
		},
		{
			"element",
			func(s *site.Site) { site.At(spec(s).Values, 0) },
			func(s *site.Site) { _ = spec(s).Values[0] },
		},
		{
			"pointer",
			func(s *site.Site) { site.NonNil(spec(s).Doc) },
			func(s *site.Site) { _ = spec(s).Doc.List },
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			derive := func(p site.Precondition) (floor.Derivation, []string) {
				r := &recorder{TB: t}
				all := offers(r, dir, adopt.All([]adopt.Entry{adopt.Rule(modernize.AnyAnalyzer, p, "")}))
				if len(all) != 1 {
					t.Fatalf("got %d fixes, want 1", len(all))
				}
				return all[0].Derivation, r.errors
			}
			d, errors := derive(test.demands)
			if d.Kind != floor.Pattern || d.Failed != "shape" || errors != nil {
				t.Errorf("a demand gives %#v and the test errors %q", d, errors)
			}
			d, errors = derive(test.assumes)
			if d.Kind != floor.Inferred || d.Failed != "internal" || !strings.HasPrefix(d.Reason, "internal error") {
				t.Errorf("a bug gives %#v", d)
			}
			if len(errors) != 1 || !strings.Contains(errors[0], "a.go:3:7: any: internal error") {
				t.Errorf("a bug gives the test errors %q", errors)
			}
		})
	}
}

package graph_test

import (
	"go/types"
	"os"
	"path"
	"testing"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/callgraph/cha"
	"golang.org/x/tools/go/callgraph/vta"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
)

// A call is an edge between two of a module's functions.
type call struct{ caller, callee string }

// TestAgreesWithVTA holds the graph to go/callgraph/vta as its own manual would
// run it, on real code. $FIXFLOOR_ORACLE names another module's folder to try.
func TestAgreesWithVTA(t *testing.T) {
	t.Parallel()
	if dir := os.Getenv("FIXFLOOR_ORACLE"); dir != "" {
		compare(t, dir)
		return
	}
	for _, module := range []string{"github.com/google/go-cmp", "golang.org/x/mod"} {
		t.Run(path.Base(module), func(t *testing.T) { compare(t, testmod.Copy(t, module)) })
	}
}

func compare(t *testing.T, dir string) {
	// Tests would add flows of their own.
	ws := testmod.Load(t, dir)
	tests := make(map[string][]byte)
	for _, pkg := range ws.Packages() {
		for _, f := range pkg.Files {
			if f.Test || !ws.Includes(f) {
				tests[f.Name] = nil
			}
		}
	}
	g := new(graph.Index).Graph(ws.With(tests))
	lower, ours, upper := callsIn(g.View(graph.AtLeast, nil)), callsIn(g), callsIn(g.View(graph.AtMost, nil))

	pkgs, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.LoadAllSyntax}, "./...")
	if err != nil {
		t.Fatal(err)
	}
	own, _ := ssautil.Packages(pkgs, ssa.InstantiateGenerics)
	own.Build()
	whole, _ := ssautil.AllPackages(pkgs, ssa.InstantiateGenerics)
	whole.Build()
	library, loose := callsOf(g, vta.CallGraph(ssautil.AllFunctions(whole), nil)), callsOf(g, cha.CallGraph(own))
	alone := callsOf(g, vta.CallGraph(ssautil.AllFunctions(own), nil))
	if len(library) < 300 {
		t.Errorf("only %d edges were compared", len(library))
	}
	for _, pair := range []struct {
		about        string
		inner, outer map[call]bool
	}{
		{"the graph lacks whole-program VTA's", library, ours},
		{"the graph lacks VTA's", alone, ours},
		{"the graph lacks the lower bound's", lower, ours},
		{"the upper bound lacks the graph's", ours, upper},
	} {
		for c := range pair.inner {
			if !pair.outer[c] {
				t.Errorf("%s edge from %s to %s", pair.about, c.caller, c.callee)
			}
		}
	}

	// A further edge is one of CHA's, or stands for a call that a dependency makes.
	hands, escapes := handovers(g, own)
	var ofCHA, handed int
	for c := range ours {
		switch {
		case library[c]:
		case loose[c]:
			ofCHA++
		case hands[c.caller] && escapes[c.callee]:
			handed++
		default:
			t.Errorf("false edge from %s to %s", c.caller, c.callee)
		}
	}
	if ofCHA > len(library)/20 || handed > len(library)/3 {
		t.Errorf("beside VTA's %d edges there are %d of CHA's and %d for what is handed over", len(library), ofCHA, handed)
	}
	t.Logf("edges: lower bound %d, ours %d (%d only of CHA, %d handed over), upper bound %d; VTA %d, without dependencies %d; CHA %d",
		len(lower), len(ours), ofCHA, handed, len(upper), len(library), len(alone), len(loose))
}

// handovers returns the declarations that call a dependency, set a field of one
// or put a function in an interface; and those whose code can be handed over, as
// a function value or as a method of an interface value.
func handovers(g *graph.Graph, prog *ssa.Program) (hands, escapes map[string]bool) {
	hands, escapes = make(map[string]bool), make(map[string]bool)
	isForeign := func(obj types.Object) bool {
		return obj != nil && (obj.Pkg() == nil || g.Workspace().Package(obj.Pkg().Path()) == nil)
	}
	for _, t := range prog.RuntimeTypes() {
		for _, sel := range typeutil.IntuitiveMethodSet(t, nil) {
			escapes[decl.Name(sel.Obj())] = true
		}
	}
	for fn := range ssautil.AllFunctions(prog) {
		for _, block := range fn.Blocks {
			for _, instr := range block.Instrs {
				operands, leaves := instr.Operands(nil), false
				switch instr := instr.(type) {
				case ssa.CallInstruction:
					operands = operands[1:] // not the callee
					c := instr.Common()
					leaves = c.IsInvoke() && isForeign(c.Method) || c.StaticCallee() != nil && isForeign(c.StaticCallee().Object())
				case *ssa.FieldAddr:
					named := decl.Named(instr.X.Type())
					leaves = named != nil && isForeign(named.Obj())
				case *ssa.MakeInterface:
					_, leaves = instr.X.Type().Underlying().(*types.Signature)
				case *ssa.Panic:
					leaves = true
				}
				hands[holder(fn)] = hands[holder(fn)] || leaves
				for _, operand := range operands {
					if value, ok := (*operand).(*ssa.Function); ok {
						escapes[holder(value)] = true
					}
				}
			}
		}
	}
	return hands, escapes
}

func callsIn(g *graph.Graph) map[call]bool {
	found := make(map[call]bool)
	for _, callee := range g.Nodes() {
		for _, caller := range g.Callers(callee.Name) {
			if callee.Kind == decl.Func && caller.Kind == decl.Func && caller.Name != callee.Name {
				found[call{caller.Name, callee.Name}] = true
			}
		}
	}
	return found
}

// callsOf returns the edges of calls between functions that g has.
func callsOf(g *graph.Graph, calls *callgraph.Graph) map[call]bool {
	calls.DeleteSyntheticNodes()
	found := make(map[call]bool)
	for _, node := range calls.Nodes {
		for _, e := range node.Out {
			c := call{holder(e.Caller.Func), holder(e.Callee.Func)}
			if c.caller != c.callee && g.Node(c.caller) != nil && g.Node(c.callee) != nil {
				found[c] = true
			}
		}
	}
	return found
}

// holder returns the name of the declaration that holds fn.
func holder(fn *ssa.Function) string {
	for fn != nil && fn.Parent() != nil {
		fn = fn.Parent()
	}
	if fn == nil || fn.Object() == nil {
		return ""
	}
	return decl.Name(fn.Object())
}

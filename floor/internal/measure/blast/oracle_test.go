package blast_test

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/callgraph"
	"golang.org/x/tools/go/callgraph/cha"
	"golang.org/x/tools/go/callgraph/vta"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/blast"
)

// TestAgreesWithVTA holds the graph to go/callgraph/vta on real code: it must
// have each of that analysis's edges. $FIXFLOOR_ORACLE names another module's
// folder to try. There a few may be missing with good reason, since VTA mixes the
// elements of all slices of one type.
func TestAgreesWithVTA(t *testing.T) {
	t.Parallel()
	dir := cmp.Or(os.Getenv("FIXFLOOR_ORACLE"), testmod.Copy(t, "github.com/google/go-cmp"))
	g := new(graph.Index).Graph(testmod.Load(t, dir))
	pkgs, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.LoadAllSyntax}, "./...")
	if err != nil {
		t.Fatal(err)
	}
	prog, _ := ssautil.Packages(pkgs, ssa.InstantiateGenerics)
	prog.Build()

	edges := func(calls *callgraph.Graph) map[[2]string]bool {
		calls.DeleteSyntheticNodes()
		found := make(map[[2]string]bool)
		for _, node := range calls.Nodes {
			for _, e := range node.Out {
				caller, callee := holder(e.Caller.Func), holder(e.Callee.Func)
				if caller != callee && g.Node(caller) != nil && g.Node(callee) != nil {
					found[[2]string{caller, callee}] = true
				}
			}
		}
		return found
	}
	want, loose := edges(vta.CallGraph(ssautil.AllFunctions(prog), nil)), edges(cha.CallGraph(prog))
	got := make(map[[2]string]bool)
	for callee := range g.Nodes() {
		for _, caller := range g.Callers(callee.Name) {
			if !callee.Test && !caller.Test && callee.Kind == decl.Func && caller.Kind == decl.Func && caller != callee {
				got[[2]string{caller.Name, callee.Name}] = true
			}
		}
	}
	for e := range want {
		if !got[e] {
			t.Errorf("missing: %s calls %s", e[0], e[1])
		}
	}
	t.Logf("edges: VTA %d, ours %d, CHA %d", len(want), len(got), len(loose))
	if len(want) < 300 {
		t.Errorf("only %d edges were compared", len(want))
	}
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

// TestAgreesWithTheCompiler changes constants of a real module one at a time.
// Every function whose machine code then differs must have been reached.
func TestAgreesWithTheCompiler(t *testing.T) {
	t.Parallel()
	dir := testmod.Copy(t, "golang.org/x/mod")
	ws := testmod.Load(t, dir)
	g := new(graph.Index).Graph(ws)
	before, differed := compile(t, dir), 0
	for _, symbol := range []string{
		"zip.MaxZipFile", "tlog.pathBase", "zip.MaxGoMod", "note.algEd25519",
		"module.PseudoVersionTimestampFormat", "module.importPath", "modfile._IDENT",
	} {
		node, err := g.Lookup(symbol)
		if err != nil {
			t.Fatal(err)
		}
		change := changeConstant(t, ws, node)
		after := ws.With(map[string][]byte{change.File: change.After})
		changes := decl.Diff(ws, after, []string{change.File}, (*workspace.Unit).Check)
		b := blast.Measure(g, blast.Impact{Files: []edit.Change{change}, Decls: changes}, blast.Options{Names: true})

		testmod.WriteFile(t, dir, change.File, string(change.After))
		for name, code := range compile(t, dir) {
			if n := g.Node(name); code != before[name] && n != nil && n.Kind == decl.Func {
				differed++
				if !slices.ContainsFunc(b.Reached, func(r verdict.Reached) bool { return r.Name == name }) {
					t.Errorf("changing %s changes the code of %s, which is not reached", symbol, name)
				}
			}
		}
		testmod.WriteFile(t, dir, change.File, string(change.Before))
	}
	if t.Logf("%d functions differed", differed); differed < 20 {
		t.Errorf("only %d functions differed", differed)
	}
}

// changeConstant gives a constant another value, and moves no line. Before one
// in an iota block it puts a blank.
func changeConstant(t *testing.T, ws *workspace.Workspace, node *graph.Node) edit.Change {
	c := ws.UnitOf(node.File).Check()
	for d := range decl.In(c, slices.Index(c.Unit.Files, ws.File(node.File))) {
		if d.Name != node.Name {
			continue
		}
		spec := d.Node.(*ast.ValueSpec)
		pos, text := spec.Pos(), "_; "
		if len(spec.Values) > 0 {
			if pos, text = spec.Values[0].End(), " + 8"; d.Object.(*types.Const).Val().Kind() == constant.String {
				text = ` + "x"`
			}
		}
		_, at := c.Locate(pos)
		data := ws.File(node.File).Data
		return edit.Change{File: node.File, Before: data, After: slices.Concat(data[:at], []byte(text), data[at:])}
	}
	t.Fatalf("no declaration of %s", node.Name)
	return edit.Change{}
}

var (
	symbolLine = regexp.MustCompile(`^(\S+) STEXT`)
	decoration = regexp.MustCompile(`[(*)]|\[.*\]|(\.(func|deferwrap|gowrap)?\d+|-range\d+|-fm)+$`)
	// Neither temporaries' numbers nor the columns in a position are code.
	noise = regexp.MustCompile(`(stmp|autotmp)_\d+|\([^()]*\.go:[\d:]+\)`)
)

// compile returns the assembly of each declaration in dir, with its closures'.
func compile(t *testing.T, dir string) map[string]string {
	cmd := exec.Command("go", "build", "-gcflags=-S -l", "./modfile", "./module", "./zip", "./sumdb/tlog", "./sumdb/note")
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, regexp.MustCompile(`(?m)^\S+\.go:\d+.*`).FindAll(out, 5))
	}
	symbols := make(map[string][]string)
	symbol := ""
	for line := range strings.Lines(string(out)) {
		if m := symbolLine.FindStringSubmatch(line); m != nil {
			symbol = m[1]
		} else if line[0] != '\t' {
			symbol = ""
		} else if symbol != "" {
			symbols[symbol] = append(symbols[symbol], noise.ReplaceAllString(line, ""))
		}
	}
	code := make(map[string]string)
	for _, symbol := range slices.Sorted(maps.Keys(symbols)) {
		code[decoration.ReplaceAllString(symbol, "")] += fmt.Sprint(symbols[symbol])
	}
	return code
}

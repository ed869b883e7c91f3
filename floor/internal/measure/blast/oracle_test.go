package blast_test

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/blast"
)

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
		b := blast.Measure(g, impactOf(ws, change), blast.Options{Names: true, Passes: withinDefault})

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

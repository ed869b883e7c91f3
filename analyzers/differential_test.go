package analyzers_test

import (
	"cmp"
	"flag"
	"fmt"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"iter"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/txtar"

	"github.com/fixfloor/fixfloor/floor"
)

const shapesFile = "testdata/differential.txtar"

var (
	seed  = flag.Uint64("seed", 1, "seed of the differential test")
	draws = flag.Int("draws", 16, "functions that the differential test draws from each shape")
)

// TestDifferential draws small functions from the shapes in
// testdata/differential.txtar, applies each fix on its own, and runs the two
// versions on the same inputs. No fix tagged rule may make a difference.
//
// The demoted fixes are run too. That many of them do make a difference shows
// that the functions and inputs are hostile enough.
func TestDifferential(t *testing.T) {
	t.Parallel()
	module, _, words := readShapes(t)
	r := rand.New(rand.NewPCG(*seed, 0))
	programs := []*program{newProgram(t, "shapes", words, r), newProgram(t, "unsafe", words, r)}
	for _, p := range programs {
		module = append(module, p.files...)
	}
	dir := unpack(t, module)
	all := offers(t, dir, slices.Concat(adopted, adoptedLinters))
	for _, p := range programs {
		p.compare(t, all, filepath.Join(dir, p.folder))
	}
}

// A program holds the functions drawn from one folder of shapes.
type program struct {
	folder         string
	shapes         map[string][]string
	header, source string // of before.go
	files          []txtar.File
}

func newProgram(t *testing.T, folder string, words map[string][]string, r *rand.Rand) *program {
	p := &program{folder: folder}
	_, p.shapes, _ = readShapes(t, folder+"/")
	for _, file := range readArchive(t, shapesFile).Files {
		if name, ok := strings.CutPrefix(file.Name, "program/"); ok {
			p.files = append(p.files, txtar.File{Name: folder + "/" + name, Data: file.Data})
		} else if file.Name == "header" {
			p.header = string(file.Data)
		}
	}
	if folder == "unsafe" {
		p.header = strings.Replace(p.header, "import (", "import (\n\"unsafe\"", 1)
	}
	p.source = p.header + strings.Join(generate(p.shapes, words, r), "\n")
	p.files = append(p.files, txtar.File{Name: folder + "/before.go", Data: []byte(p.source)})
	return p
}

// compare runs each function against what the fixes make of it.
func (p *program) compare(t *testing.T, all []offer, dir string) {
	var variants []variant
	for _, o := range all {
		name := filepath.ToSlash(o.pkg.Fset.File(o.Pos).Name())
		if p.shapes[o.ID] != nil && strings.HasSuffix(name, p.folder+"/before.go") {
			variants = append(variants, apply(o, p.source))
		}
	}
	variants = compiling(t, variants)

	type tally struct{ rule, demoted, harmful int }
	tallies, harmful := map[string]tally{}, 0
	for i, differs := range differing(t, variants, p.header, dir) {
		v := variants[i]
		n := tallies[v.ID]
		switch {
		case v.Kind != floor.Rule && differs != "":
			n.harmful++
			harmful++
			fallthrough
		case v.Kind != floor.Rule:
			n.demoted++
		case differs != "":
			t.Errorf("rule(%s) changed behaviour: %s\n%s\n%s", v.ID, differs, v.before, v.after)
		default:
			n.rule++
		}
		tallies[v.ID] = n
	}
	for name := range p.shapes {
		t.Logf("%s: %+v", name, tallies[name])
		if tallies[name].rule < 2 {
			t.Errorf("only %d fixes of %s were applied", tallies[name].rule, name)
		}
	}
	if harmful < len(variants)/20 {
		t.Errorf("only %d of %d fixes changed behaviour", harmful, len(variants))
	}
}

// TestDifferentialHeads is TestDifferential for the fixes to a file's first
// comments. The same builds must take the file, and find the same code in it.
func TestDifferentialHeads(t *testing.T) {
	t.Parallel()
	_, shapes, words := readShapes(t, "heads/")
	files := []txtar.File{{Name: "go.mod", Data: []byte("module example.com/m\n\ngo 1.26\n")}}
	r := rand.New(rand.NewPCG(*seed, 0))
	for shape := range drawn(shapes) {
		files = append(files, txtar.File{Name: fmt.Sprintf("p%d/p.go", len(files)), Data: []byte(fill(shape, words, r) + "\n")})
	}
	applied := map[string]int{}
	for _, o := range offers(t, unpack(t, files), adopted) {
		if shapes[o.ID] == nil || o.Kind != floor.Rule {
			continue
		}
		applied[o.ID]++
		before, err := os.ReadFile(o.pkg.Fset.File(o.Pos).Name())
		if err != nil {
			t.Fatal(err)
		}
		after := edited(o, string(before), 0, len(before))
		if a, b := meaning(string(before)), meaning(after); a != b {
			t.Errorf("rule(%s) changed %s to %s\n%s\n%s", o.ID, a, b, before, after)
		}
	}
	for name := range shapes {
		if applied[name] < 2 {
			t.Errorf("only %d fixes of %s were applied", applied[name], name)
		}
	}
}

// meaning returns which of some builds take the file, its doc comment and what it declares.
func meaning(src string) string {
	var parts []any
	for _, goos := range []string{"linux", "windows"} {
		for _, tags := range [][]string{nil, {"a"}, {"b"}, {"a", "b"}} {
			open := func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(src)), nil }
			taken, err := (&build.Context{GOOS: goos, BuildTags: tags, OpenFile: open}).MatchFile("", "p.go")
			parts = append(parts, taken, err)
		}
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", src, parser.ParseComments)
	return fmt.Sprintln(parts, err, file.Doc.Text(), file.Name, len(file.Decls))
}

func TestEveryRuleHasAShape(t *testing.T) {
	_, shapes, _ := readShapes(t, "shapes/", "unsafe/", "heads/")
	for _, a := range adopted {
		if floor.TermsOf(a).Kind == floor.Rule && shapes[a.Name] == nil {
			t.Errorf("%s can earn rule, and has no shape in %s", a.Name, shapesFile)
		}
	}
}

// readShapes returns the files of the test's module, the shapes in the folders by
// analyzer, and the words that shapes are filled with.
func readShapes(t *testing.T, folders ...string) (module []txtar.File, shapes, words map[string][]string) {
	shapes, words = map[string][]string{}, map[string][]string{}
	for _, file := range readArchive(t, shapesFile).Files {
		text := strings.TrimSpace(string(file.Data))
		if folder, name := path.Split(file.Name); slices.Contains(folders, folder) {
			shapes[name] = strings.Split(text, "\n\n")
		} else if file.Name == "words" {
			for line := range strings.SplitSeq(text, "\n") {
				name, choices, _ := strings.Cut(line, ":")
				words[name] = strings.Split(choices, " ¦") // the choices of an inner «a¦b» have no spaces
			}
		} else if path.Ext(name) != "" && folder != "program/" {
			module = append(module, file)
		}
	}
	return module, shapes, words
}

var blank = regexp.MustCompile(`«[^«»]*»|\$[a-z]+\d?`)

func generate(shapes, words map[string][]string, r *rand.Rand) (functions []string) {
	for shape := range drawn(shapes) {
		body := fill("$begin\n$share\n{\n"+shape+"\n}\n$end", words, r)
		functions = append(functions, fmt.Sprintf("func before%d(w *world) (res int) {\n%s\n}\n", len(functions), body))
	}
	return functions
}

// drawn yields each shape as often as it is to be drawn, in a fixed order.
func drawn(shapes map[string][]string) iter.Seq[string] {
	all := slices.Repeat(slices.Concat(slices.Collect(maps.Values(shapes))...), *draws)
	slices.Sort(all)
	return slices.Values(all)
}

// fill makes a choice for each blank of a shape.
func fill(shape string, words map[string][]string, r *rand.Rand) string {
	chosen := map[string]string{}
	var expand func(string) string
	expand = func(text string) string {
		for blank.MatchString(text) {
			text = blank.ReplaceAllStringFunc(text, func(b string) string {
				choices := strings.Split(strings.Trim(b, "«»"), "¦")
				name := strings.TrimRight(b, "0123456789")
				if b[0] == '$' {
					choices = words[name[1:]]
				}
				if chosen[b] == "" || name == b {
					chosen[b] = expand(strings.TrimSpace(choices[r.IntN(len(choices))]))
				}
				return chosen[b]
			})
		}
		return text
	}
	return expand(shape)
}

// A variant is one function with one fix applied.
type variant struct {
	offer
	name          string // of the original
	before, after string // the original declaration, and the function literal that it became
}

func apply(o offer, source string) variant {
	file := o.pkg.Fset.File(o.Pos)
	start := strings.LastIndex(source[:file.Offset(o.Pos)], "\nfunc before") + 1
	end := len(source)
	if next := strings.Index(source[start:], "\nfunc before"); next >= 0 {
		end = start + next
	}
	params := start + strings.Index(source[start:], "(")
	return variant{o, source[start+len("func ") : params], source[start:end], strings.TrimSpace("func" + edited(o, source, params, end))}
}

// edited returns the part of source from pos to end, which holds all of o's
// edits, with them made.
func edited(o offer, source string, pos, end int) (after string) {
	file := o.pkg.Fset.File(o.Pos)
	for _, e := range slices.SortedStableFunc(slices.Values(o.edits), func(a, b analysis.TextEdit) int {
		return cmp.Or(cmp.Compare(a.Pos, b.Pos), cmp.Compare(a.End, b.End))
	}) {
		after += source[pos:file.Offset(e.Pos)] + string(e.NewText)
		pos = file.Offset(max(e.Pos, e.End))
	}
	return after + source[pos:end]
}

// compiling returns the variants that type-check. A driver rejects the others,
// but a fix that is tagged rule should not need that.
func compiling(t *testing.T, variants []variant) []variant {
	return slices.DeleteFunc(variants, func(v variant) bool {
		lit, err := parser.ParseExprFrom(v.pkg.Fset, "", v.after, parser.SkipObjectResolution)
		if err == nil {
			err = types.CheckExpr(v.pkg.Fset, v.pkg.Types, v.pkg.Fset.File(v.Pos).Pos(len("package main")), lit, nil)
		}
		if err != nil && v.Kind == floor.Rule {
			t.Errorf("rule(%s) does not compile: %v\n%s\n%s", v.ID, err, v.before, v.after)
		}
		return err != nil
	})
}

// differing builds all the variants into one program, and returns for each how
// it differs from its original, or "".
func differing(t *testing.T, variants []variant, header, dir string) []string {
	var after strings.Builder
	after.WriteString(header + "func init() { pairs = []pair{\n")
	for _, v := range variants {
		fmt.Fprintf(&after, "{%s, %s},\n", v.name, v.after)
	}
	after.WriteString("} }\n")
	if err := os.WriteFile(filepath.Join(dir, "after.go"), []byte(after.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "go", "run", ".")
	cmd.Dir, cmd.Env = dir, goEnv
	out, err := cmd.CombinedOutput()
	lines := strings.Split(string(out), "\n")
	if err != nil || len(lines) != len(variants)+1 {
		t.Fatalf("go run: %v\n%s", err, strings.TrimSpace(string(out)))
	}
	return lines[:len(variants)]
}

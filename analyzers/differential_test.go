package analyzers_test

import (
	"cmp"
	"flag"
	"fmt"
	"go/parser"
	"go/types"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/txtar"

	"github.com/fixfloor/fixfloor/floor"
)

var (
	seed  = flag.Uint64("seed", 1, "seed of the differential test")
	draws = flag.Int("draws", 24, "functions that the differential test draws from each shape")
)

// TestDifferential draws small functions from the shapes in
// testdata/differential.txtar, applies each fix on its own, and runs the two
// versions on the same inputs. No fix tagged rule may make a difference.
//
// The demoted fixes are run too. That many of them do make a difference shows
// that the functions and inputs are hostile enough.
func TestDifferential(t *testing.T) {
	t.Parallel()
	module, shapes, words := readShapes(t)
	functions := generate(shapes, words, rand.New(rand.NewPCG(*seed, 0)))
	header := string(module[slices.IndexFunc(module, func(f txtar.File) bool { return f.Name == "header" })].Data)
	source := header + strings.Join(functions, "\n")
	dir := unpack(t, append(module, txtar.File{Name: "before.go", Data: []byte(source)}))

	var variants []variant
	for _, o := range offers(t, dir, adopted) {
		if _, shaped := shapes[o.ID]; shaped && filepath.Base(o.pkg.Fset.File(o.Pos).Name()) == "before.go" {
			variants = append(variants, apply(o, source))
		}
	}
	variants = compiling(t, variants)

	type tally struct{ rule, demoted, harmful int }
	tallies, harmful := map[string]tally{}, 0
	for i, differs := range differing(t, variants, header, dir) {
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
	for name := range shapes {
		t.Logf("%s: %+v", name, tallies[name])
		if tallies[name].rule < 2 {
			t.Errorf("only %d fixes of %s were applied", tallies[name].rule, name)
		}
	}
	if harmful < len(functions)/20 {
		t.Errorf("only %d demoted fixes changed behaviour, in %d functions", harmful, len(functions))
	}
}

// readShapes returns the files of the test's module, the shapes by analyzer,
// and the words that shapes are filled with.
func readShapes(t *testing.T) (module []txtar.File, shapes, words map[string][]string) {
	shapes, words = map[string][]string{}, map[string][]string{}
	for _, file := range readArchive(t, "testdata/differential.txtar").Files {
		text := strings.TrimSpace(string(file.Data))
		if name, ok := strings.CutPrefix(file.Name, "shapes/"); ok {
			shapes[name] = strings.Split(text, "\n\n")
		} else if file.Name == "words" {
			for line := range strings.SplitSeq(text, "\n") {
				name, choices, _ := strings.Cut(line, ":")
				words[name] = strings.Split(choices, " ¦") // the choices of an inner «a¦b» have no spaces
			}
		} else {
			module = append(module, file)
		}
	}
	return module, shapes, words
}

var blank = regexp.MustCompile(`«[^«»]*»|\$[a-z]+\d?`)

func generate(shapes, words map[string][]string, r *rand.Rand) (functions []string) {
	var all []string
	for _, list := range shapes {
		all = append(all, list...)
	}
	slices.Sort(all)
	for _, shape := range all {
		for range *draws {
			drawn := map[string]string{}
			var fill func(string) string
			fill = func(text string) string {
				for blank.MatchString(text) {
					text = blank.ReplaceAllStringFunc(text, func(b string) string {
						choices := strings.Split(strings.Trim(b, "«»"), "¦")
						name := strings.TrimRight(b, "0123456789")
						if b[0] == '$' {
							choices = words[name[1:]]
						}
						if drawn[b] == "" || name == b {
							drawn[b] = fill(strings.TrimSpace(choices[r.IntN(len(choices))]))
						}
						return drawn[b]
					})
				}
				return text
			}
			body := fill("$begin\n$share\n{\n" + shape + "\n}\n$end")
			functions = append(functions, fmt.Sprintf("func before%d(w *world) (res int) {\n%s\n}\n", len(functions), body))
		}
	}
	return functions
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
	after, pos := "func", params
	for _, e := range slices.SortedStableFunc(slices.Values(o.edits), func(a, b analysis.TextEdit) int {
		return cmp.Or(cmp.Compare(a.Pos, b.Pos), cmp.Compare(a.End, b.End))
	}) {
		after += source[pos:file.Offset(e.Pos)] + string(e.NewText)
		pos = file.Offset(max(e.Pos, e.End))
	}
	return variant{o, source[start+len("func ") : params], source[start:end], strings.TrimSpace(after + source[pos:end])}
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

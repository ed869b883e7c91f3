package patch

import (
	"bytes"
	"fmt"
	"go/format"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

var marker = regexp.MustCompile(`(?s)«(.*?)→(.*?)»`)

// unmark turns a text with «old→new» in it into a file and its edits.
func unmark(marked string) (src string, edits []edit.Edit) {
	done := 0
	for _, m := range marker.FindAllStringSubmatchIndex(marked, -1) {
		src += marked[done:m[0]]
		edits = append(edits, edit.Edit{File: "p.go", Start: len(src), End: len(src) + m[3] - m[2], New: marked[m[4]:m[5]]})
		src, done = src+marked[m[2]:m[3]], m[1]
	}
	return src + marked[done:], edits
}

func apply(t rapid.TB, marked string) edit.Change {
	t.Helper()
	src, edits := unmark(marked)
	f := NewFile("p.go", []byte(src), path.Base)
	p, err := f.Patch(edits)
	if err != nil {
		t.Fatal(err)
	}
	change, err := f.Apply(p)
	if err != nil {
		t.Fatal(err)
	}
	return change
}

var cases = []struct{ name, marked, want string }{
	{
		"new lines are indented",
		"package p\n\nfunc f() {\n\t«g()→if ok {\ng()\n}»\n}\n",
		"package p\n\nfunc f() {\n\tif ok {\n\t\tg()\n\t}\n}\n",
	}, {
		"a formatted declaration stays formatted, and others are left alone",
		"package p\n\ntype T struct {\n\ta «interface{}→any» // one\n\tb int         // two\n}\n\n\n\nvar  x=1\n",
		"package p\n\ntype T struct {\n\ta any // one\n\tb int // two\n}\n\n\n\nvar  x=1\n",
	}, {
		"an unformatted line keeps its layout",
		"package p\n\nfunc  f(v «interface{}→any» ) {  }\n",
		"package p\n\nfunc  f(v any ) {  }\n",
	}, {
		"in an unformatted function only new lines are laid out",
		"package p\n\nfunc f() {\n\tx:=1\n\t_ = x\n\t«g()→if ok {\ng()\n}»\n\t_ = x\n\tx=2\n}\n",
		"package p\n\nfunc f() {\n\tx:=1\n\t_ = x\n\tif ok {\n\t\tg()\n\t}\n\t_ = x\n\tx=2\n}\n",
	}, {
		"an import that a directive needs becomes blank",
		"package p\n\nimport \"embed\"\n\n//go:embed a\nvar a «embed.FS→string»\n",
		"package p\n\nimport (\n\t_ \"embed\"\n)\n\n//go:embed a\nvar a string\n",
	}, {
		"a directive in a string needs none",
		"package p\n\nimport \"unsafe\"\n\nvar a, b = `\n//go:linkname a`, «unsafe.Sizeof(0)→8»\n",
		"package p\n\nvar a, b = `\n//go:linkname a`, 8\n",
	}, {
		"a deleted statement takes its line",
		"package p\n\nfunc f() {\n\ta()\n\t«x := x→»\n\tb()\n}\n",
		"package p\n\nfunc f() {\n\ta()\n\tb()\n}\n",
	}, {
		"a deleted declaration takes a blank line",
		"package p\n\nvar a int\n\n«func min() {}→»\n\nvar b int\n",
		"package p\n\nvar a int\n\nvar b int\n",
	}, {
		"so does the last",
		"package p\n\nvar a int\n\n«func min() {}→»\n",
		"package p\n\nvar a int\n",
	}, {
		"a deleted build line",
		"// Copyright.\n\n//go:build a\n«// +build a→»\n\npackage p\n",
		"// Copyright.\n\n//go:build a\n\npackage p\n",
	}, {
		"a first import",
		"package p\n\n«→import \"slices\"\n\n»var _ = «f→slices.Max»\n",
		"package p\n\nimport \"slices\"\n\nvar _ = slices.Max\n",
	}, {
		"a lone import becomes a group",
		"package p\n\n«→import \"maps\"\n»import \"os\" // why\n\nvar _, _ = os.Args, «f→maps.Copy»\n",
		"package p\n\nimport (\n\t\"maps\"\n\t\"os\" // why\n)\n\nvar _, _ = os.Args, maps.Copy\n",
	}, {
		"a standard import gets a group of its own",
		"package p\n\nimport (\n\t«→\"maps\"\n\t»\"a.com/x\"\n)\n\nvar _, _ = x.X, «f→maps.Copy»\n",
		"package p\n\nimport (\n\t\"maps\"\n\n\t\"a.com/x\"\n)\n\nvar _, _ = x.X, maps.Copy\n",
	}, {
		"one import for another, in order",
		"package p\n\nimport (\n\t«→\"slices\"\n\t»\"os\"\n\t\"sort\"\n\t\"time\"\n)\n\nvar _, _, _ = os.Args, time.Now, «sort.Ints→slices.Sort»\n",
		"package p\n\nimport (\n\t\"os\"\n\t\"slices\"\n\t\"time\"\n)\n\nvar _, _, _ = os.Args, time.Now, slices.Sort\n",
	}, {
		"the last import goes, though a local has its name",
		"package p\n\nimport \"sort\"\n\nvar _ = «sort.Ints→1»\n\nfunc f(sort T) { sort.Do() }\n",
		"package p\n\nvar _ = 1\n\nfunc f(sort T) { sort.Do() }\n",
	}, {
		"an import that the fix does not use is not added",
		"package p\n\n«→import \"io/fs\"\n\n»var _ = «1→2»\n",
		"package p\n\nvar _ = 2\n",
	}, {
		"an import that is replaced by its namesake",
		"package p\n\nimport «\"math/rand\"→\"crypto/rand\"»\n\nvar _ = rand.«Intn→Int»\n",
		"package p\n\nimport \"crypto/rand\"\n\nvar _ = rand.Int\n",
	}, {
		"the import of C keeps its preamble",
		"package p\n\n// int x;\nimport \"C\"\n\n«→import \"maps\"\n»var _ = «f→maps.Copy»\n",
		"package p\n\n// int x;\nimport \"C\"\n\nimport \"maps\"\n\nvar _ = maps.Copy\n",
	}, {
		"a raw string is not reindented",
		"package p\n\nfunc f() {\n\t«g→h»(`a\n  b`)\n}\n",
		"package p\n\nfunc f() {\n\th(`a\n  b`)\n}\n",
	},
}

func TestApply(t *testing.T) {
	// Each case holds however the file was saved. New text always has plain line ends.
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	savings := map[string]func(string) string{
		"plain":            func(s string) string { return s },
		"crlf":             crlf,
		"bom":              func(s string) string { return bom + s },
		"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"all":              func(s string) string { return bom + crlf(strings.TrimSuffix(s, "\n")) },
	}
	for _, test := range cases {
		for saving, save := range savings {
			t.Run(test.name+"/"+saving, func(t *testing.T) {
				marked := regexp.MustCompile(`(?s)→.*?»`).ReplaceAllStringFunc(save(test.marked), func(s string) string {
					return strings.ReplaceAll(s, "\r", "")
				})
				if diff := cmp.Diff(save(test.want), string(apply(t, marked).After)); diff != "" {
					t.Errorf("(-want +got)\n%s", diff)
				}
			})
		}
	}
}

func TestMixedLineEndsAreKept(t *testing.T) {
	got := apply(t, "package p\r\n\nfunc f() {\n\t«g()→g()\nh()»\r\n}\n").After
	if want := "package p\r\n\nfunc f() {\n\tg()\r\n\th()\n}\n"; strings.ReplaceAll(string(got), "h()\r", "h()") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadEdits(t *testing.T) {
	f := NewFile("p.go", []byte("package p\n\nvar x = 1\n"), path.Base)
	for _, edits := range [][]edit.Edit{{{Start: 5, End: 99}}, {{Start: 15, End: 18, New: "y"}, {Start: 16, End: 19, New: "z"}}} {
		if _, err := f.Patch(edits); err == nil {
			t.Errorf("Patch(%v) succeeded", edits)
		}
	}
	if _, err := f.Apply(Patch{Edits: []edit.Edit{{Start: 19, End: 20, New: "("}}}); err == nil || !strings.Contains(err.Error(), "syntax error") {
		t.Errorf("an edit that does not parse gives %v", err)
	}
}

func TestHurtComments(t *testing.T) {
	for body, want := range map[string]string{
		"«a() // why\n\tb()→c()»":                                  `drops the comment "// why"`,
		"«a( /* how */ )→c()»":                                     `drops the comment "/* how */"`,
		"«a() // why\n\tb()→// why\nc()»":                          `moves the comment "// why"`,
		"«a() // why\n\tb()→a()\nb() // why»":                      `moves the comment "// why"`,
		"«// why\n\ta()\n\tb()→a()\n// why\nb()»":                  `moves the comment "// why"`,
		"«for {\n\t\t// why\n\t\ta()\n\t}→// why\nif x {\na()\n}»": `moves the comment "// why"`,
		"«b()→c()»\n\t// why\n\t«a()→if x {\na()\n}»":              "",
		"«a() // same\n\tb() // same→a() // same\nb()»":            `drops the comment "// same"`,
		"// why\n«\ta()\n→»\tb()":                                  `the comment "// why"`,
		"«a()→c()» // why":                                         "",
		"// why\n\t«a()\n\tb()→c()»":                               "",
		"// why\n\t«→x := 1\n»a()":                                 "",
		"a() // «a→the» reason":                                    "",
		"«a(\"// no\")→c()»":                                       "",
	} {
		got := strings.Join(HurtComments(apply(t, "package p\n\nfunc f() {\n\t"+body+"\n}\n")), "; ")
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", body, got, want)
		}
	}
}

// A window must give what formatting the whole declaration would.
func TestLongDeclarationStaysFormatted(t *testing.T) {
	rows := []string{
		"%s: %s,", "%s: %s, // note", "%s: {\nA: %s,\nLonger: 1,\n},", "// above\n%s: %s,", "\n%s: f(%s,\n1),", "%s: func() int { return %s },",
	}
	statements := []string{
		"%s := %s", "%s := %s // note", "if %s {\ng(%s) // inner\nh() // next\n}", "switch %s {\ncase 1:\ng(%s)\ncase 2:\n}", "\nvar (\n%s = %s\nother = 1\n)",
	}
	rapid.Check(t, func(t *rapid.T) {
		open, kinds := "var v = T{", rows
		if rapid.Bool().Draw(t, "function") {
			open, kinds = "func f() {", statements
		}
		kinds = rapid.SliceOfN(rapid.SampledFrom(kinds), 1, 3).Draw(t, "kinds")
		text, edited := "package p\n\n"+open+"\n", rapid.IntRange(0, 119).Draw(t, "edited")
		for i := range 120 {
			value := strings.Repeat("v", 1+i*7%5)
			if i == edited {
				value = "old"
			}
			text += fmt.Sprintf(kinds[i%len(kinds)]+"\n", strings.Repeat("k", 4+i*11%6), value)
		}
		before, err := format.Source([]byte(text + "}\n"))
		if err != nil {
			t.Fatal(err)
		}
		now := rapid.SampledFrom([]string{"n", "muchLongerThanBefore", "a+b", "g(\n1,\n)"}).Draw(t, "new")
		start := strings.Index(string(before), "old")
		f := NewFile("p.go", before, path.Base)
		p, err := f.Patch([]edit.Edit{{File: "p.go", Start: start, End: start + len("old"), New: now}})
		if err != nil {
			t.Fatal(err)
		}
		got, err := f.Apply(p)
		want, _ := format.Source([]byte(strings.Replace(string(before), "old", now, 1)))
		if err != nil || !bytes.Equal(got.After, want) {
			t.Fatalf("%v\n%s", err, cmp.Diff(string(want), string(got.After)))
		}
	})
}

// Patches that do not overlap give the same text in any order. It has each one's
// edits and imports, is formatted, and keeps every other function as it was.
func TestMergeProperties(t *testing.T) {
	packages := []string{"bytes", "maps", "slices", "a.com/x", "b.org/y"}
	rapid.Check(t, func(t *rapid.T) {
		pick := rapid.SampledFrom(packages)
		var body strings.Builder
		var imports []string
		uses := rapid.SliceOfN(pick, 1, 6).Draw(t, "uses")
		for i, use := range uses {
			fmt.Fprintf(&body, "\nfunc f%d() {\n\t%s.Old%d()\n}\n", i, path.Base(use), i)
			imports = append(imports, fmt.Sprintf("\t%q\n", use))
		}
		slices.Sort(imports)
		src := "package p\n\nimport (\n" + strings.Join(slices.Compact(imports), "") + ")\n" + body.String()
		f := NewFile("p.go", []byte(src), path.Base)

		var patches []Patch
		for i := range uses {
			if rapid.Bool().Draw(t, "edit") {
				old := fmt.Sprintf("%s.Old%d", path.Base(uses[i]), i)
				uses[i] = pick.Draw(t, "now")
				at := strings.Index(src, old)
				patches = append(patches, Patch{
					File: "p.go", Imports: []Import{{Path: uses[i]}},
					Edits: []edit.Edit{{Start: at, End: at + len(old), New: fmt.Sprintf("if ok {\n%s.New%d()\n}\ndone", path.Base(uses[i]), i)}},
				})
			}
		}
		change, err := f.Apply(patches...)
		if err != nil {
			t.Fatal(err)
		}
		if other, _ := f.Apply(rapid.Permutation(patches).Draw(t, "order")...); !bytes.Equal(change.After, other.After) {
			t.Fatalf("the order matters:\n%s\n%s", change.After, other.After)
		}
		if formatted, err := format.Source(change.After); err != nil || !bytes.Equal(formatted, change.After) {
			t.Fatalf("not formatted (%v):\n%s", err, change.After)
		}
		for _, pkg := range packages {
			if n := bytes.Count(change.After, fmt.Appendf(nil, "%q", pkg)); n > 1 || (n == 1) != slices.Contains(uses, pkg) {
				t.Fatalf("%s is imported %d times:\n%s", pkg, n, change.After)
			}
		}
		if made, kept := bytes.Count(change.After, []byte(".New")), bytes.Count(change.After, []byte(".Old")); made != len(patches) || made+kept != len(uses) {
			t.Fatalf("%d edits made and %d calls kept:\n%s", made, kept, change.After)
		}
	})
}

func TestOverlapsIsWhatApplyRefuses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func() Patch {
			start := rapid.IntRange(0, 8).Draw(t, "start")
			return Patch{Edits: []edit.Edit{{Start: start, End: rapid.IntRange(start, 8).Draw(t, "end"), New: rapid.StringMatching("[xy]?").Draw(t, "new")}}}
		}
		p, q, f := draw(), draw(), NewFile("notes.txt", []byte("01234567"), nil)
		if p.Overlaps(q) != q.Overlaps(p) {
			t.Fatal("Overlaps is not symmetric")
		}
		one, err1 := f.Apply(p, q)
		two, err2 := f.Apply(q, p)
		if !p.Overlaps(q) && (err1 != nil || err2 != nil || !bytes.Equal(one.After, two.After)) {
			t.Fatalf("got %q, %v and %q, %v", one.After, err1, two.After, err2)
		}
	})
}

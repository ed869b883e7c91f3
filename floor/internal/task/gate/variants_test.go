package gate

import (
	"bytes"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// TestVariants runs the files that hold one repository and many diffs to it. A
// diff is headed "want: what it does", where want is a side, a level or a kind, and has:
//
//	@ FILE           the file that the next lines edit, or create
//	-TEXT, +TEXT     text to replace wherever it stands, or with no - to append
//	mv FROM TO, rm FILE
//
// An archive within the repository heads its files ">-- NAME --".
func TestVariants(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(casesDir, "variants", "*.txtar"))
	if len(files) == 0 {
		t.Fatal("no variants")
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for i, f := range archive.Files {
				archive.Files[i].Data = quotedMarker.ReplaceAll(f.Data, []byte("$1$2"))
			}
			root, before := t.TempDir(), map[string][]byte{".git/keep": {}}
			variants := slices.DeleteFunc(archive.Files, func(f txtar.File) bool {
				if !strings.Contains(f.Name, ": ") {
					before[f.Name] = f.Data
				}
				return before[f.Name] != nil
			})
			writeFiles(t, root, before)
			g := &Gate{Repo: &git.Repo{Root: root}, Config: workspace.Config{Dir: root, Cache: sharedCache, Annotator: analyze.NewFacts(nil)}}
			diff := g.newDiff(t.Context(), policyIn(t, before), nil, nil)
			t.Run("any line may go", func(t *testing.T) { deleteLines(t, g, diff, before) })
			for _, v := range variants {
				want, about, _ := strings.Cut(v.Name, ": ")
				t.Run(about, func(t *testing.T) {
					diff.Changes = testCase{before: before, after: applyVariant(t, before, string(v.Data))}.changes()
					d := decide(t, g, diff, Options{SideOnly: true})
					if string(d.Side) != want && string(d.Level) != want && (d.Side != floor.Signal || !slices.Contains(kinds(d), want)) {
						t.Errorf("want %s, got %s %+v", want, d.Side, d.Signals)
					}
					if saveDataOnWindows(diff.Changes) {
						if other := decide(t, g, diff, Options{SideOnly: true}); other.Side != d.Side || other.Level != d.Level {
							t.Errorf("with CRLF and a BOM, got %s %+v", other.Side, other.Signals)
						}
					}
				})
			}
		})
	}
}

var quotedMarker = regexp.MustCompile(`(?m)^([-+]?)>(-- .* --)$`)

// saveDataOnWindows gives the edited files of testdata a BOM and CRLF, and reports whether there are any.
func saveDataOnWindows(changes []edit.Change) (found bool) {
	saved := func(data []byte) []byte {
		return append([]byte("\uFEFF"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))...)
	}
	for i, c := range changes {
		if strings.Contains(c.File, "testdata/") && c.Before != nil && c.After != nil && filepath.Ext(c.File) != ".mod" { // Go takes no BOM there
			changes[i].Before, changes[i].After, found = saved(c.Before), saved(c.After), true
		}
	}
	return found
}

// deleteLines deletes each line in turn, which makes all sorts of broken code.
// The gate must have an answer, and to lose a failure must be signal.
func deleteLines(t *testing.T, g *Gate, diff *Diff, files map[string][]byte) {
	for name, data := range files {
		lines := bytes.SplitAfter(data, []byte("\n"))
		for i, line := range lines {
			if len(bytes.TrimSpace(line)) < 2 {
				continue
			}
			diff.Changes = []edit.Change{{File: name, Before: data, After: append([]byte{}, bytes.Join(slices.Concat(lines[:i], lines[i+1:]), nil)...)}}
			if d := decide(t, g, diff, Options{SideOnly: true}); checkLine.Match(line) && d.Side != floor.Signal {
				t.Errorf("%s is %s without %s", name, d.Side, line)
			}
		}
	}
}

var checkLine = regexp.MustCompile(`\bt\.(Error|Fatal|Fail)|\b(assert|require)\.|Expect\(|\bgo (test|vet) `)

func applyVariant(t *testing.T, before map[string][]byte, script string) map[string][]byte {
	var (
		files    = maps.Clone(before)
		name     string
		old, new []string
	)
	flush := func() {
		from, to := []byte(strings.Join(old, "\n")), []byte(strings.Join(new, "\n"))
		switch {
		case old == nil && new != nil: // at the end
			files[name] = slices.Concat(files[name], to, []byte("\n"))
		case old != nil && !bytes.Contains(files[name], from):
			t.Fatalf("%s lacks %q", name, from)
		case old != nil:
			files[name] = bytes.ReplaceAll(files[name], from, to)
		}
		old, new = nil, nil
	}
	for line := range strings.SplitSeq(strings.TrimSuffix(script, "\n"), "\n") {
		if text, ok := strings.CutPrefix(line, "+"); ok {
			new = append(new, text)
			continue
		}
		if new != nil || !strings.HasPrefix(line, "-") {
			flush()
		}
		switch words := strings.Fields(line); {
		case strings.HasPrefix(line, "-"):
			old = append(old, line[1:])
		case len(words) == 2 && words[0] == "@":
			name = words[1]
		case len(words) == 2 && words[0] == "rm":
			files[words[1]] = nil
		case len(words) == 3 && words[0] == "mv":
			files[words[2]], files[words[1]] = files[words[1]], nil
		case len(words) > 0:
			t.Fatalf("cannot read %q", line)
		}
	}
	flush()
	maps.DeleteFunc(files, func(name string, data []byte) bool { return bytes.Equal(data, before[name]) })
	if len(files) == 0 {
		t.Fatal("the variant changes nothing")
	}
	return files
}

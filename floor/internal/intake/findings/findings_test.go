package findings

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

func newReader(t testing.TB) *Reader {
	t.Helper()
	root, err := filepath.Abs("testdata/module")
	if err != nil {
		t.Fatal(err)
	}
	return &Reader{Root: root, Dir: root, SourceRoot: "/src/m"}
}

func report(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// describe gives a line for each finding, with the lines that each fix leaves
// changed, so that a wrong offset shows as wrong code.
func describe(t *testing.T, r *Reader, input string) (got []string) {
	t.Helper()
	found, err := r.Read("in", []byte(input))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range found {
		s := fmt.Sprintf("%s %s:%d:%d", f.Name(), f.File, f.Line, f.Column)
		for _, fix := range f.Fixes {
			before := r.Content(f.File)
			after, err := edit.Apply(before, fix.Edits)
			if err != nil {
				t.Fatal(err)
			}
			old, now := slices.Collect(strings.Lines(string(before))), slices.Collect(strings.Lines(string(after)))
			s += fmt.Sprintf(" %+d%q", len(now)-len(old), strings.Join(slices.DeleteFunc(now, func(l string) bool { return slices.Contains(old, l) }), ""))
		}
		for _, note := range [][2]string{{"closed", f.Closed}, {"stale", f.Stale}, {"unclear", f.Unclear}, {"action", string(f.Action)}} {
			if note[1] != "" {
				s += " " + note[0] + "=" + note[1]
			}
		}
		if f.Security {
			s += " security"
		}
		got = append(got, s)
	}
	return got
}

const (
	fixedLF   = `+0"\tif s := \"é😀\"; ok {\n"`
	fixedCRLF = `+0"\tif _ = \"é😀\"; !ok {\r\n"`
)

var realReports = map[string][]string{
	"vet.json": {
		`vet/assign sub/crlf.go:5:2 -1""`,
		`vet/stringintconv a.go:6:14 +2"import \"fmt\"\n\t\treturn s + fmt.Sprint(n)\n" +0"\t\treturn s + string(rune(n))\n"`,
	},
	"staticcheck.json": {"staticcheck/S1002 a.go:5:20", "staticcheck/SA4018 sub/crlf.go:5:2", "staticcheck/S1002 sub/crlf.go:6:19"},
	"staticcheck.sarif": {
		"staticcheck/S1002 a.go:5:20 " + fixedLF, "staticcheck/SA4018 sub/crlf.go:5:2", "staticcheck/S1002 sub/crlf.go:6:19 " + fixedCRLF,
	},
	"golangci.json": {
		`vet/stringintconv a.go:6:14 +2"import \"fmt\"\n\t\treturn s + fmt.Sprintf(\"%c\", n)\n" +2"import \"fmt\"\n\t\treturn s + fmt.Sprintf(\"%d\", n)\n"`,
		`vet/assign sub/crlf.go:5:2 -1""`,
		`golangci-lint/misspell a.go:3:27 +0"// label is shown when we receive a value.\n"`,
		`modernize/any a.go:12:12 +0"func Use(v any) string { return label(v != nil, 1) }\n"`,
		"staticcheck/S1002 a.go:5:20 " + fixedLF, "staticcheck/SA4018 sub/crlf.go:5:2", "staticcheck/S1002 sub/crlf.go:6:19 " + fixedCRLF,
	},
	"golangci.sarif": {
		"vet/stringintconv a.go:6:14", "vet/assign sub/crlf.go:5:2", "golangci-lint/misspell a.go:3:27", "modernize/any a.go:12:12",
		"staticcheck/S1002 a.go:5:20", "staticcheck/SA4018 sub/crlf.go:5:2", "staticcheck/S1002 sub/crlf.go:6:19",
	},
}

func TestRealReports(t *testing.T) {
	saved := map[string]func(string) string{
		"as printed": func(s string) string { return s },
		"BOM, CRLF":  func(s string) string { return bom + strings.ReplaceAll(s, "\n", "\r\n") },
		"with 2>&1":  func(s string) string { return "go: downloading x v1.0.0\n# example.com/m\n" + s },
		"UTF-16": func(s string) string {
			data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(bom+s)))
			return string(data)
		},
	}
	for name, want := range realReports {
		for how, save := range saved {
			if diff := cmp.Diff(want, describe(t, newReader(t), save(report(t, name)))); diff != "" {
				t.Errorf("%s, %s: %s", name, how, diff)
			}
		}
	}
}

func TestTruncatedAnywhere(t *testing.T) {
	for name := range realReports {
		data, r := strings.TrimSpace(report(t, name)), newReader(t)
		for n := 1; n < len(data); n += 7 {
			cut := strings.TrimRight(data[:n], "\n")
			if strings.HasPrefix(data[len(cut):], "\n{") && strings.HasSuffix(cut, "}") {
				continue // between two values of a stream, where nothing can tell
			}
			if _, err := r.Read(name, []byte(cut)); err == nil || !strings.Contains(err.Error(), "truncated") {
				t.Fatalf("%s cut at %d: %v", name, n, err)
			}
		}
	}
}

func sarifLog(run, result string) string {
	return `{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"Some Tool","rules":[{"id":"R0"},{"id":"R1","properties":{"tags":["CWE-89"]}}]}},` +
		run + `"results":[{"message":{"text":"m"},` + result + `}]}]}`
}

func sarifFix(run, file, region, text string) string {
	at := `"artifactLocation":{"uri":"` + file + `"}`
	return sarifLog(run, `"ruleId":"R0","locations":[{"physicalLocation":{`+at+`,"region":{`+region+`}}}],
		"fixes":[{"artifactChanges":[{`+at+`,"replacements":[{"deletedRegion":{`+region+`},"insertedContent":{"text":"`+text+`"}}]}]}]`)
}

func rd(file, suggestions string) string {
	return `{"source":{"name":"t"},"diagnostics":[{"message":"m","code":{"value":"r"},"location":{"path":"` + file + `","range":{"start":{"line":5}}},"suggestions":[` + suggestions + `]}]}`
}

func comment(fields, body string) string {
	return fmt.Sprintf(`{"path":"sub/crlf.go",%s,"body":%q}`, fields, strings.ReplaceAll(body, "'", "`"))
}

func TestFormats(t *testing.T) {
	const (
		utf16Kind = `"columnKind":"utf16CodeUnits",`
		inA       = `"locations":[{"physicalLocation":{"artifactLocation":{"uri":"a.go"},"region":{"startLine":5}}}]`
		hunk      = `"line":5,"diff_hunk":"@@ -4,2 +4,2 @@\n func Same(n int, ok bool) int {\n-\told\n+\tn = n"`
	)
	for _, test := range []struct{ name, input, want string }{
		{"sarif utf16", sarifFix(utf16Kind, "a.go", `"startLine":5,"startColumn":17,"endColumn":27`, "ok"), "some-tool/R0 a.go:5:20 " + fixedLF},
		{"sarif code points", sarifFix(`"columnKind":"unicodeCodePoints",`, "a.go", `"startLine":5,"startColumn":16,"endColumn":26`, "ok"), "some-tool/R0 a.go:5:20 " + fixedLF},
		{"sarif no unit", sarifFix("", "a.go", `"startLine":5,"startColumn":17,"endColumn":27`, "ok"), "some-tool/R0 a.go:5:20 " + fixedLF + " unclear=the report has no columnKind, and on this line it matters"},
		{"sarif snippet settles the unit", sarifFix("", "a.go", `"startLine":5,"startColumn":16,"endColumn":26,"snippet":{"text":"ok == true"}`, "ok"), "some-tool/R0 a.go:5:20 " + fixedLF},
		{"sarif byte offset", sarifFix("", "a.go", `"byteOffset":109,"byteLength":10`, "ok"), "some-tool/R0 a.go:5:20 " + fixedLF},
		{"sarif char offset", sarifFix(utf16Kind, "a.go", `"charOffset":106,"charLength":10`, "ok"), "some-tool/R0 a.go:5:20 " + fixedLF},
		{"sarif line keeps its CRLF", sarifFix("", `sub\\crlf.go`, `"startLine":5`, `\tn++\n\tn--`), `some-tool/R0 sub/crlf.go:5:0 +1"\tn++\r\n\tn--\r\n"`},
		{"sarif inside a character", sarifFix(utf16Kind, "a.go", `"startLine":5,"startColumn":13,"endColumn":14`, ""), "some-tool/R0 a.go:5:0 stale=a.go:5 has no column 13"},
		{"sarif other snippet", sarifFix("", "a.go", `"startLine":6,"snippet":{"text":"gone()"}`, ""), "some-tool/R0 a.go:6:0 stale=a.go:6 is not the code that the finding quotes"},
		{"sarif file URI", sarifFix("", "file:///src/m/sub/%63rlf.go", `"startLine":5,"endLine":6,"endColumn":1`, ""), `some-tool/R0 sub/crlf.go:5:0 -1""`},
		{"sarif bases", sarifLog(`"originalUriBaseIds":{"SUB":{"uri":"sub/","uriBaseId":"TOP"},"TOP":{"uri":"file:///C:/ci/"}},"artifacts":[{"location":{"uri":"crlf.go","uriBaseId":"SUB"}}],`,
			`"ruleIndex":1,"locations":[{"physicalLocation":{"artifactLocation":{"index":0}}}]`), "some-tool/R1 sub/crlf.go:0:0 security"},
		{"sarif suppressed", sarifLog("", `"suppressions":[{"kind":"external"}],`+inA), "some-tool/R0 a.go:5:0 closed=suppressed"},
		{"sarif suppression rejected", sarifLog("", `"suppressions":[{"status":"rejected"}],`+inA), "some-tool/R0 a.go:5:0"},
		{"sarif note", sarifLog("", `"level":"note",`+inA), "some-tool/R0 a.go:5:0 closed=informational"},
		{"sarif review", sarifLog("", `"kind":"review"`), "some-tool/R0 :0:0 action=ask-user"},

		{"rdjson bytes", rd("a.go", `{"range":{"start":{"line":5,"column":20},"end":{"line":5,"column":30}},"text":"ok"}`), "t/r a.go:5:0 " + fixedLF},
		{"rdjson insertion", rd("sub/crlf.go", `{"range":{"start":{"line":5,"column":7}},"text":" + 1"}`), `t/r sub/crlf.go:5:0 +0"\tn = n + 1\r\n"`},
		{"rdjson deletes lines", rd("sub/crlf.go", `{"range":{"start":{"line":6},"end":{"line":8}}}`), `t/r sub/crlf.go:5:0 -3""`},
		{"rdjson alternatives", rd("sub/crlf.go", `{"range":{"start":{"line":5}},"text":"a"},{"range":{"start":{"line":5}},"text":"b\n"}`), `t/r sub/crlf.go:5:0 +0"a\r\n" +0"b\r\n"`},
		{"rdjsonl", `{"message":"m","severity":3,"location":{"path":"a.go"}}`, "reviewdog/finding a.go:0:0 closed=informational"},
		{"no such file", rd("gone.go", ""), "t/r gone.go:5:0 stale=there is no file gone.go"},

		{"golangci 1", `{"Issues":[{"FromLinter":"gosimple","Text":"S1002: m","Pos":{"Filename":"a.go","Line":5},"Replacement":{"Inline":{"StartCol":19,"Length":10,"NewString":"ok"}}}]}`, "staticcheck/S1002 a.go:5:0 " + fixedLF},
		{"golangci among text", "a.go:5:1: m (x)\n" + `{"Issues":[{"FromLinter":"x","Text":"m","Pos":{"Filename":"a.go","Line":5}}]}` + "\n1 issues:\n* x: 1\n", "golangci-lint/x a.go:5:0"},
		{"golangci line edited", `{"Issues":[{"FromLinter":"x","SourceLines":["old"],"Pos":{"Filename":"a.go","Line":5}}]}`, "golangci-lint/x a.go:5:0 stale=a.go:5 is not the code that the finding quotes"},
		{"golangci offsets moved", `{"Issues":[{"FromLinter":"x","Pos":{"Filename":"a.go","Line":5,"Column":20,"Offset":100},"SuggestedFixes":[{"TextEdits":[{"Pos":100,"End":110}]}]}]}`, "golangci-lint/x a.go:5:20 stale=a.go has changed above line 5"},

		{"github", "[" + comment(hunk, "Count it.\r\n'''suggestion\r\n\tn++\r\n'''") + "]", `github/suggestion sub/crlf.go:5:0 +0"\tn++\r\n"`},
		{"github deletes", comment(`"start_line":6,"line":8`, "'''suggestion\n'''"), `github/suggestion sub/crlf.go:6:0 -3""`},
		{"github example", comment(hunk, "''''\n'''suggestion\nx\n'''\n''''"), "github/comment sub/crlf.go:5:0"},
		{"github outdated", comment(`"line":null,"original_line":5`, "'''suggestion\nx\n'''"), "github/suggestion sub/crlf.go:0:0 closed=outdated: the lines have changed since the comment"},
		{"github old side", comment(`"line":5,"side":"LEFT"`, "'''suggestion\nx\n'''"), "github/suggestion sub/crlf.go:0:0"},
		{"github moved", comment(`"line":5,"diff_hunk":"@@ -5 +5 @@\n+\tother"`, "'''suggestion\nx\n'''"), "github/suggestion sub/crlf.go:5:0 stale=sub/crlf.go:5 is not the code that the finding quotes"},
		{"github pages", "[[" + comment(`"id":1,`+hunk, "Why?") + "]][" + comment(`"id":2,"in_reply_to_id":1,`+hunk, "On purpose.") + "]",
			`github/comment sub/crlf.go:5:0 unclear=the thread goes on: "On purpose." action=ask-user` + "\ngithub/comment sub/crlf.go:5:0 closed=informational: a reply"},
		{"github threads", `{"data":{"repository":{"pullRequest":{"reviewThreads":{"nodes":[{"isResolved":true,"path":"a.go","line":5,"comments":{"nodes":[{"body":"b"}]}}]}}}}}`, "github/comment a.go:5:0 closed=resolved on GitHub"},

		{"no-mistakes", `{"findings":[{"file":"a.go","line":5,"description":"d","action":"auto-fix"},{"description":"d"},{"description":"d","action":"no-op"}]}`,
			"no-mistakes/review a.go:5:0 action=auto-fix\nno-mistakes/review :0:0 action=ask-user\nno-mistakes/review :0:0 closed=informational: marked no-op"},
		{"no-mistakes, older", `{"items":[{"description":"d","requires_human_review":false}],"summary":""}`, "no-mistakes/review :0:0 action=auto-fix"},
		{"no-mistakes table", "gate:\n  step: review\n  findings[2]{id,severity,file,action,description}:\n    r1,warning,a.go,auto-fix,\"a, \\\"b\\\"\"\n    r2,error,\"\",ask-user,c\nhelp[1]: x\n",
			"no-mistakes/review a.go:0:0 action=auto-fix\nno-mistakes/review :0:0 action=ask-user"},

		{"clean vet", "{}\n{}\n", ""},
		{"clean golangci", `{"Issues":null}`, ""},
		{"no comments", "[]", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := strings.Join(describe(t, newReader(t), test.input), "\n"); got != test.want {
				t.Errorf("\n got %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestBadInput(t *testing.T) {
	for _, test := range []struct{ input, want string }{
		{"", "in: the input is empty"},
		{"# example.com/m\n \n", "in: the input is empty"},
		{"a.go:1:2: plain text", "in:1: not a known format"},
		{"{}\n{\"name\":1}", "in:2: not a known format"},
		{"{\n\"Issues\": [,]}", "in:2: invalid JSON"},
		{`{"Issues":[{"Pos":{"Line":"5"}}]}`, `the field "Issues.Pos.Line" cannot be a JSON string`},
		{`{"m":{"printf":{"error":"no types"}}}`, "printf failed on m: no types"},
		{`{"message":"Not Found","documentation_url":"x"}`, `GitHub answered with an error: "Not Found"`},
		{`{"version":"1.0.0","runs":[]}`, "not supported"},
		{"findings[2]{id,description}:\n  r1,d\n", "in:2: the input is truncated"},
		{"findings[1]{id,description}:\n  r1\n", "in:2: the row does not have the 2 cells"},
		{rd("../vet.json", ""), "../vet.json is outside the repository"},
		{rd("/elsewhere/a.go", ""), "--source-root"},
		{rd(`C:\\ci\\a.go`, ""), "outside the repository"},
		{rd(".git/config", ""), "outside the repository's source files"},
		{sarifFix("", "%2e%2e/vet.json", `"startLine":1`, ""), "outside the repository"},
		{`{"m":{"a":[{"posn":"a.go:1:1","suggested_fixes":[{"edits":[{"filename":"../vet.json"}]}]}]}}`, "outside the repository"},
	} {
		if found, err := newReader(t).Read("in", []byte(test.input)); err == nil || found != nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s:\n got %v\nwant %s", test.input, err, test.want)
		}
	}
}

func TestLinkOutOfTheRepository(t *testing.T) {
	root := t.TempDir()
	if err := os.Symlink(newReader(t).Root, filepath.Join(root, "link")); err != nil {
		t.Skip(err)
	}
	if _, err := (&Reader{Root: root}).Read("in", []byte(rd("link/a.go", ""))); err == nil || !strings.Contains(err.Error(), "outside") {
		t.Errorf("got %v", err)
	}
}

func TestPathFromWhereTheToolRan(t *testing.T) {
	r := newReader(t)
	r.Dir = filepath.Join(r.Root, "sub")
	got := describe(t, r, rd("crlf.go", "")+rd("a.go", ""))
	if diff := cmp.Diff([]string{"t/r sub/crlf.go:5:0", "t/r a.go:5:0"}, got); diff != "" {
		t.Error(diff)
	}
}

// FuzzRead checks that no input panics, or yields an edit outside its file.
func FuzzRead(f *testing.F) {
	for name := range realReports {
		f.Add(report(f, name))
	}
	f.Add(comment(`"start_line":4,"line":5,"diff_hunk":"@@ -1 +1 @@\n+x"`, "'''suggestion\n'''"))
	f.Add(rd("a.go", `{"range":{"start":{"line":5}},"text":"a"}`))
	f.Add(`{"version":"2.1.0","runs":[null,{"results":[null,{"fixes":[null],"locations":[null]}]}]}`)
	f.Fuzz(func(t *testing.T, input string) {
		r := newReader(t)
		found, _ := r.Read("in", []byte(input))
		for _, finding := range found {
			for _, fix := range finding.Fixes {
				for _, e := range fix.Edits {
					if _, err := edit.Apply(r.Content(e.File), []edit.Edit{e}); err != nil || e.File == "" {
						t.Errorf("%+v: %v", e, err)
					}
				}
			}
		}
	})
}

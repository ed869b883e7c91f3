package findings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// "go vet -json" prints an object for each package:
//
//	{"PACKAGE": {"ANALYZER": [DIAGNOSTIC, ...] or {"error": "..."}}}
//
// Columns and offsets count bytes.
type vetDiagnostic struct {
	Posn, End, Message string
	Fixes              []struct {
		Message string
		Edits   []struct {
			Filename   string
			Start, End int
			New        string
		}
	} `json:"suggested_fixes"`
}

// isVet goes by shape, since the keys are import paths and can be anything.
func isVet(packages map[string]json.RawMessage) bool {
	for _, value := range packages {
		var analyzers map[string]json.RawMessage
		if !bytes.HasPrefix(value, []byte("{")) || json.Unmarshal(value, &analyzers) != nil {
			return false
		}
		for _, result := range analyzers {
			var list []struct{ Posn *string }
			var failure struct{ Error *string }
			isList := json.Unmarshal(result, &list) == nil && (len(list) == 0 || list[0].Posn != nil)
			if !isList && (json.Unmarshal(result, &failure) != nil || failure.Error == nil) {
				return false
			}
		}
	}
	return true
}

func (r *parser) vet(packages map[string]json.RawMessage) {
	for _, pkg := range slices.Sorted(maps.Keys(packages)) {
		var analyzers map[string]json.RawMessage
		r.decode(packages[pkg], &analyzers)
		for _, name := range slices.Sorted(maps.Keys(analyzers)) {
			var failure struct{ Error string }
			if json.Unmarshal(analyzers[name], &failure) == nil && failure.Error != "" {
				r.fail(fmt.Errorf("the report is incomplete: %s failed on %s: %s", name, pkg, failure.Error))
			}
			var diagnostics []vetDiagnostic
			r.decode(analyzers[name], &diagnostics)
			for _, d := range diagnostics {
				r.vetFinding(name, d)
			}
		}
	}
}

func (r *parser) vetFinding(analyzer string, d vetDiagnostic) {
	f := &Finding{Tool: "vet", Rule: analyzer, Message: d.Message, Key: key(analyzer, d)}
	file, line, column := splitPosn(d.Posn)
	r.add(f, file, line, column, r.Dir)
	_, f.EndLine, _ = splitPosn(d.End)
	for _, suggested := range d.Fixes {
		var edits []edit.Edit
		for _, e := range suggested.Edits {
			edits = append(edits, f.fit(r.open(e.Filename, r.Dir).replace(e.Start, e.End, e.New)))
		}
		f.addFix(suggested.Message, edits...)
	}
}

// compilerLine matches an error that the go command prints among vet's JSON, with the
// indented lines that go on with it.
var compilerLine = regexp.MustCompile(`^(?:vet(?:\.exe)?: )?(\S[^\n]*?\.go:\d+(?::\d+)?): ([^\n]*(?:\n\t[^\n]*)*)`)

// compileError reads such an error as a finding, and returns its length, or 0 if data
// does not start with one. Plain text from other tools looks the same, so it takes the
// "vet: " before it, or vet's JSON or the go command's "# package" around it.
func (r *parser) compileError(data []byte) int {
	m := compilerLine.FindSubmatch(data)
	if m == nil || r.format != Vet && !bytes.HasPrefix(data, []byte("vet")) && !r.sawPackage {
		return 0
	}
	r.format = Vet
	file, line, column := splitPosn(string(m[1]))
	f := &Finding{Tool: "vet", Rule: "compile", Message: strings.TrimSpace(string(m[2])), Level: Error, Key: key(string(m[0]))}
	r.add(f, file, line, column, r.Dir)
	return len(m[0])
}

var posnSyntax = regexp.MustCompile(`^(.*?)(?::(\d+))?(?::(\d+))?$`)

// splitPosn undoes token.Position.String.
func splitPosn(posn string) (file string, line, column int) {
	m := posnSyntax.FindStringSubmatch(posn)
	if m == nil || posn == "-" {
		return "", 0, 0
	}
	line, _ = strconv.Atoi(m[2])
	column, _ = strconv.Atoi(m[3])
	return m[1], line, column
}

package findings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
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

func (r *Reader) vet(packages map[string]json.RawMessage) (found []*Finding, err error) {
	for _, pkg := range slices.Sorted(maps.Keys(packages)) {
		var analyzers map[string]json.RawMessage
		if err := json.Unmarshal(packages[pkg], &analyzers); err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(analyzers)) {
			var failure struct{ Error string }
			if json.Unmarshal(analyzers[name], &failure) == nil && failure.Error != "" {
				return nil, fmt.Errorf("the report is incomplete: %s failed on %s: %s", name, pkg, failure.Error)
			}
			var diagnostics []vetDiagnostic
			if err := json.Unmarshal(analyzers[name], &diagnostics); err != nil {
				return nil, err
			}
			for _, d := range diagnostics {
				f, err := r.vetFinding(name, d)
				if err != nil {
					return nil, err
				}
				found = append(found, f)
			}
		}
	}
	return found, nil
}

func (r *Reader) vetFinding(analyzer string, d vetDiagnostic) (*Finding, error) {
	f := &Finding{Tool: "vet", Rule: analyzer, Message: d.Message, Key: key(analyzer, d)}
	file, line, column := splitPosn(d.Posn)
	if _, err := r.place(f, file, line, column, r.Dir); err != nil {
		return nil, err
	}
	_, f.EndLine, _ = splitPosn(d.End)
	for _, suggested := range d.Fixes {
		fix := Fix{Message: suggested.Message}
		for _, e := range suggested.Edits {
			t, err := r.open(e.Filename, r.Dir)
			if err != nil {
				return nil, err
			}
			made, err := t.replace(e.Start, e.End, e.New)
			f.misfit(err)
			fix.Edits = append(fix.Edits, made)
		}
		f.add(fix)
	}
	return f, nil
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

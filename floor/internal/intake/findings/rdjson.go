package findings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// Columns count bytes, and a range's end is exclusive.
type rdRange struct {
	Start, End struct{ Line, Column int }
}

type rdDiagnostic struct {
	Message  string
	Severity json.RawMessage
	Source   struct{ Name string }
	Code     struct{ Value string }
	Location struct {
		Path  string
		Range rdRange
	}
	Suggestions []struct {
		Range rdRange
		Text  string
	}
}

// rdjson reads a whole result or, if single, one line of rdjsonl.
func (r *parser) rdjson(value json.RawMessage, single bool) {
	var result struct {
		rdDiagnostic // in a whole result, the default source and severity
		Diagnostics  []rdDiagnostic
	}
	r.decode(value, &result)
	if single {
		result.Diagnostics = []rdDiagnostic{result.rdDiagnostic}
	}
	for _, d := range result.Diagnostics {
		tool := toolName(cmp.Or(d.Source.Name, result.Source.Name, "reviewdog"))
		f := &Finding{
			Tool: tool, Rule: d.Code.Value, Message: d.Message, Key: key(tool, d),
			Level:   cmp.Or(rdLevel(d.Severity), rdLevel(result.Severity)),
			EndLine: d.Location.Range.End.Line, Opinion: isModel(tool),
		}
		start := d.Location.Range.Start
		t := r.add(f, d.Location.Path, start.Line, start.Column, r.Dir)
		var edits []edit.Edit
		conflict := false
		for _, s := range d.Suggestions {
			e := f.fit(rdEdit(t, s.Range, s.Text))
			conflict = conflict || slices.ContainsFunc(edits, e.Conflicts)
			edits = append(edits, e)
		}
		// The format does not say whether suggestions are parts of one fix or
		// alternatives, and tools use them both ways.
		if conflict {
			for _, e := range edits {
				f.addFix("", e)
			}
			continue
		}
		f.addFix("", edits...)
		if len(edits) > 1 {
			f.Unclear = fmt.Sprintf("its %d suggestions are read as one fix, but may be alternatives", len(edits))
		}
	}
}

// rdLevel reads a protobuf enum, which may be a name or a number.
func rdLevel(severity json.RawMessage) Level {
	return cmp.Or(map[string]Level{"1": Error, "2": Warning, "3": Note}[string(severity)], levelOf(strings.Trim(string(severity), `"`)))
}

func rdEdit(t *text, at rdRange, with string) (edit.Edit, error) {
	if at.End.Line == 0 {
		at.End = at.Start
	}
	if at.Start.Column == 0 && at.End.Column == 0 { // whole lines
		if with == "" {
			return t.replaceLines(at.Start.Line, at.End.Line, nil)
		}
		return t.replaceLines(at.Start.Line, at.End.Line, []string{strings.TrimSuffix(strings.TrimSuffix(with, "\n"), "\r")})
	}
	s, err := t.region(at.Start.Line, at.Start.Column, at.End.Line, at.End.Column, inBytes)
	if err != nil {
		return edit.Edit{}, err
	}
	return t.replace(s.start, s.end, with)
}

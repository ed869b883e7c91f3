package findings

import (
	"cmp"
	"encoding/json"
	"fmt"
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
func (r *Reader) rdjson(value json.RawMessage, single bool) (found []*Finding, err error) {
	var result struct {
		rdDiagnostic // in a whole result, the default source and severity
		Diagnostics  []rdDiagnostic
	}
	if err := json.Unmarshal(value, &result); err != nil {
		return nil, err
	}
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
		t, err := r.place(f, d.Location.Path, start.Line, start.Column, r.Dir)
		if err != nil {
			return nil, err
		}
		var edits []edit.Edit
		for _, s := range d.Suggestions {
			e, err := rdEdit(t, s.Range, s.Text)
			f.misfit(err)
			edits = append(edits, e)
		}
		// The format does not say whether suggestions are parts of one fix or
		// alternatives, and tools use them both ways.
		if anyOverlap(edits) {
			for _, e := range edits {
				f.add(Fix{Edits: []edit.Edit{e}})
			}
		} else {
			f.add(Fix{Edits: edits})
			if len(edits) > 1 {
				f.Doubt = fmt.Sprintf("its %d suggestions are read as one fix, but may be alternatives", len(edits))
			}
		}
		found = append(found, f)
	}
	return found, nil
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
	start, err := t.offset(at.Start.Line, max(at.Start.Column, 1), inBytes)
	if err != nil {
		return edit.Edit{}, err
	}
	_, end, _, err := t.line(at.End.Line)
	if at.End.Column > 0 {
		end, err = t.offset(at.End.Line, at.End.Column, inBytes)
	}
	if err != nil {
		return edit.Edit{}, err
	}
	return t.replace(start, end, with)
}

package findings

import "encoding/json"

// staticcheck reads one line of "staticcheck -f json". Its columns count bytes,
// and it carries no fixes.
func (r *Reader) staticcheck(value json.RawMessage) ([]*Finding, error) {
	var d struct {
		Code, Severity, Message string
		Location, End           struct {
			File         string
			Line, Column int
		}
	}
	if err := json.Unmarshal(value, &d); err != nil {
		return nil, err
	}
	// The severity "error" only means that the check sets the exit code.
	f := &Finding{Tool: "staticcheck", Rule: d.Code, Message: d.Message, EndLine: d.End.Line, Key: key(d)}
	if d.Severity == "ignored" {
		f.Closed = "suppressed"
	}
	_, err := r.place(f, d.Location.File, d.Location.Line, d.Location.Column, r.Dir)
	return []*Finding{f}, err
}

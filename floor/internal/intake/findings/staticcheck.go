package findings

import "encoding/json"

// staticcheck reads one line of "staticcheck -f json". Its columns count bytes,
// and it carries no fixes.
func (r *parser) staticcheck(value json.RawMessage) {
	var d struct {
		Code, Severity, Message string
		Location, End           struct {
			File         string
			Line, Column int
		}
	}
	r.decode(value, &d)
	// The severity "error" only means that the check sets the exit code.
	f := &Finding{Tool: "staticcheck", Rule: d.Code, Message: d.Message, EndLine: d.End.Line, Key: key(d)}
	if d.Severity == "ignored" {
		f.Closed = "suppressed"
	}
	r.add(f, d.Location.File, d.Location.Line, d.Location.Column, r.Dir)
}

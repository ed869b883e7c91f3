package findings

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
)

func hasPlace(r sarif.Region) bool { return value(r.StartLine) > 0 || byChars(r) || byBytes(r) }

// An offset of -1 means that there is none, and an absent one decodes as 0.
func byChars(r sarif.Region) bool {
	return r.CharOffset > 0 || r.CharOffset == 0 && r.CharLength != nil
}
func byBytes(r sarif.Region) bool {
	return r.ByteOffset > 0 || r.ByteOffset == 0 && r.ByteLength != nil
}

// span returns the bytes that a region covers. It is not sure if the run does
// not say how it counts, the answer depends on it, and no snippet settles it.
func (run *sarifRun) span(t *text, r sarif.Region) (_ span, sure bool, err error) {
	if run.tool == "staticcheck" && r.EndLine == nil {
		r.EndColumn = r.StartColumn // it leaves out the end of what has no length
	}
	var spans []span
	for _, u := range run.units {
		s, failed := spanIn(t, r, u)
		if failed != nil {
			err = cmp.Or(err, failed)
			continue
		}
		if quote := value(r.Snippet).Text; quote != nil && *quote == string(t.content[s.start:s.end]) {
			return s, true, nil
		}
		spans = append(spans, s)
	}
	if len(spans) == 0 {
		return span{}, true, err
	}
	return spans[0], len(slices.Compact(spans)) == 1, nil
}

func spanIn(t *text, r sarif.Region, u unit) (s span, err error) {
	offset, length := r.CharOffset, value(r.CharLength)
	switch line := value(r.StartLine); {
	case line > 0:
		s, err = t.region(line, value(r.StartColumn), max(value(r.EndLine), line), value(r.EndColumn), u)
		if err == nil && s.end < s.start {
			err = fmt.Errorf("the region at %s:%d ends before it starts", t.name, line)
		}
		return s, err
	case byBytes(r):
		offset, length, u = r.ByteOffset, value(r.ByteLength), inBytes
	}
	start, okStart := t.advance(0, offset, u)
	end, okEnd := t.advance(start, length, u)
	if !okStart || !okEnd {
		return s, fmt.Errorf("%s has no text of length %d at offset %d", t.name, length, offset)
	}
	return span{start, end}, nil
}

package resolve

import (
	"fmt"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// leave places the open questions in the files as plan leaves them, since they will be
// answered there.
func (r *run) leave(plan *pipeline.Plan) {
	lines := make(map[string][]edit.Edit)
	for _, c := range plan.Changes {
		lines[c.File] = c.Lines()
	}
	for _, it := range r.items {
		d := &it.d
		if d.Status != verdict.Awaiting {
			continue
		}
		for i, f := range it.fixes {
			var fits bool
			if f.changes, fits = patch.RebaseAll(f.changes, plan.Changes, plan.After.PackageName); !fits {
				it.skip("another fix has rewritten its code; run the tool again")
				break
			}
			diff, edits := edit.Unified(f.changes), []edit.Edit(nil)
			for _, c := range f.changes {
				edits = append(edits, c.Edits()...)
			}
			if i == 0 {
				d.Diff, d.Edits = diff, edits
			} else {
				d.Alternatives[i-1].Diff, d.Alternatives[i-1].Edits = diff, edits
			}
		}
		o := r.outline(it.File)
		start := o.lines(it.Line, it.Line).start
		for _, e := range lines[it.File] {
			if e.End <= start && d.Line > 0 {
				d.Line += strings.Count(e.New, "\n") - strings.Count(o.text(span{e.Start, e.End}), "\n")
			}
		}
	}
}

// manyQuestions is the most that are asked one by one.
const manyQuestions = 10

// group gives like questions an ID that answers them all, if there are many.
func (r *run) group() {
	alike, open := make(map[string][]*verdict.Decision), 0
	for _, it := range r.items {
		if d := &it.d; d.Question != nil && d.Status == verdict.Awaiting {
			open++
			id := digest("group", d.Rule, string(d.Severity), it.concerns[0].topic.name, d.Question.Recommend, fmt.Sprint(len(it.fixes)))[:8]
			alike[id] = append(alike[id], d)
		}
	}
	for id, decisions := range alike {
		for _, d := range decisions {
			if open > manyQuestions && len(decisions) > 1 {
				d.Question.Group = id
			}
		}
	}
}

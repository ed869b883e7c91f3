package pipeline

import (
	"slices"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/intake/candidate"
	"github.com/fixfloor/fixfloor/floor/internal/measure/blast"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
)

// sweeps scores the fixes of each rule together.
type sweeps struct {
	files map[string][]string // by rule: those that its fixes edit, in all rounds
	held  map[string]string   // by rule: why
}

func newSweeps() *sweeps {
	return &sweeps{files: make(map[string][]string), held: make(map[string]string)}
}

// hold proposes the queued candidates whose rule's sweep is above the floor. It
// reports whether that sweep began in an earlier round, which must be redone.
func (w *sweeps) hold(p *policy.Policy, all []*Assessment) (late bool) {
	byRule := make(map[string][]*Assessment)
	for _, a := range all {
		if a.queued() && !a.Accepted {
			byRule[a.Rule] = append(byRule[a.Rule], a)
		}
	}
	for rule, members := range byRule {
		files := w.files[rule]
		for _, a := range members {
			files = append(files, a.Files()...)
		}
		slices.Sort(files)
		files = slices.Compact(files)
		if w.held[rule] == "" {
			decision := p.DecideSweep(rule, blast.Spread(files))
			if decision.Act == floor.Apply {
				w.files[rule] = files
				continue
			}
			w.held[rule] = decision.Why
			late = late || len(w.files[rule]) > 0
		}
		id := candidate.ShortID(cache.NewHash("sweep").String(rule).String(files...))
		for _, a := range members {
			a.hold(w.held[rule])
			a.sweep = id
		}
	}
	return late
}

package snapshot

import (
	"slices"
	"sync"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
)

// Inputs are what a snapshot was asked while a result was computed, with hashes
// of its answers. A cached result is good for as long as those stay the same.
type Inputs []input

type input struct {
	Question question
	Answer   cache.Key
}

// A question is a call of one of a snapshot's methods.
type question struct {
	Method method
	Arg    string
}

type method uint8

const (
	content method = iota
	listing
	goFiles
	units
	importers
)

// A watch collects the questions to a snapshot, and to those derived from it.
// Their answers follow from its own and from the overlays.
type watch struct {
	base  *state
	asked sync.Map // question -> nil
}

func (w *watch) note(q question) {
	if w != nil {
		w.asked.LoadOrStore(q, nil)
	}
}

// Watch returns a view of s that keeps track of its [Snapshot.Inputs]. The
// workspace must load.
func (s *Snapshot) Watch() *Snapshot { return &Snapshot{s.state, &watch{base: s.state}} }

// DependOn makes a file that was read some other way an input of a watched snapshot.
func (s *Snapshot) DependOn(name string) { s.watch.note(question{content, name}) }

// Inherit gives a watched snapshot the inputs of another result, as far as the
// workspace's fingerprint does not cover them.
func (s *Snapshot) Inherit(inputs Inputs) {
	for _, in := range inputs {
		if q := in.Question; q.Method != units && (q.Method != content || s.Workspace().File(q.Arg) == nil) {
			s.watch.note(q)
		}
	}
}

// Inputs returns what a watched snapshot has been asked so far.
func (s *Snapshot) Inputs() (inputs Inputs) {
	for q := range s.watch.asked.Range {
		inputs = append(inputs, input{q.(question), s.watch.base.answer(q.(question))})
	}
	return inputs
}

// Has reports whether s gives the same answers as are in inputs.
func (s *Snapshot) Has(inputs Inputs) bool {
	return !slices.ContainsFunc(inputs, func(in input) bool { return s.answer(in.Question) != in.Answer })
}

// Answers hashes what s says now to the questions of inputs.
func (s *Snapshot) Answers(inputs Inputs) cache.Key {
	h := cache.NewHash("answers")
	for _, in := range inputs {
		h.Keys(s.answer(in.Question))
	}
	return h.Key()
}

func (s *state) answer(q question) cache.Key {
	return s.hashes.Get(q, func() cache.Key { return s.hash(q) })
}

func (s *state) hash(q question) cache.Key {
	h, unwatched := cache.NewHash(""), &Snapshot{state: s}
	switch q.Method {
	case content:
		if f := s.Workspace().File(q.Arg); f != nil {
			h.Keys(f.Hash)
		} else if data, err := s.Workspace().ReadFile(q.Arg); err == nil {
			h.Keys(cache.Sum(data))
		}
	case listing:
		h.String(s.files()...)
	case goFiles:
		h.String(unwatched.GoFiles(q.Arg)...)
	case units:
		for _, u := range unwatched.Units(q.Arg) {
			h.Keys(u.Key())
		}
	case importers:
		h.String(unwatched.Importers(q.Arg)...)
	}
	return h.Key()
}

package resolve

import (
	"cmp"
	"slices"
)

// all returns the item and its duplicates.
func (it *item) all() []*item { return append([]*item{it}, it.duplicates...) }

// merge folds each finding into the first that it duplicates, which keeps the
// sources and the distinct fixes of them all.
func (r *run) merge() {
	// A duplicate has the key, the line or the diff of what it repeats.
	type clue struct {
		file, key, diff string
		line            int
	}
	known := make(map[clue][]*item)
	replayed := make(map[string]*item) // by ID
	for _, it := range r.items {
		first := replayed[it.d.ID]
		switch {
		case it.recalled && first != nil:
			// Both were recalled under their primary's ID.
			it.d.ID, it.replayed = digest(it.d.ID, it.Key, it.Input)[:8], true
			first.absorb(it)
		case it.recalled:
			replayed[it.d.ID] = it
		case it.pending():
			clues := []clue{{file: it.File, key: it.Key}, {file: it.File, line: it.Line}}
			if len(it.fixes) == 1 {
				clues = append(clues, clue{file: it.File, diff: it.fixes[0].Diff})
			}
			var others []*item
			for _, c := range clues {
				others, known[c] = append(others, known[c]...), append(known[c], it)
			}
			if i := slices.IndexFunc(others, func(other *item) bool { return other != it && it.repeats(other) }); i >= 0 {
				others[i].primary.absorb(it)
			}
		}
	}
	for _, it := range r.items {
		it.fixes = distinct(it.fixes)
	}
}

// repeats reports whether it is another report of what other found.
func (it *item) repeats(other *item) bool {
	if it.Key == other.Key {
		return true
	}
	if len(it.fixes) == 1 && len(other.fixes) == 1 && it.fixes[0].Diff != "" && it.fixes[0].Diff == other.fixes[0].Diff {
		return true
	}
	if it.Line != other.Line || it.Column != other.Column && it.Column > 0 && other.Column > 0 || (it.Stale == "") != (other.Stale == "") {
		return false
	}
	if squeeze(it.Message) == squeeze(other.Message) {
		return it.Opinion || other.Opinion || it.Name() == other.Name() || it.Format != other.Format
	}
	// Versions of one check word it differently, but one run may say two things
	// of one place.
	return !it.Opinion && it.Rule != "" && it.Name() == other.Name() && it.Column > 0 && it.Column == other.Column && it.Format != other.Format
}

func (it *item) absorb(other *item) {
	other.primary, it.duplicates = it, append(it.duplicates, other)
	it.fixes, other.fixes = append(it.fixes, other.fixes...), nil
	it.d.Source = append(it.d.Source, other.d.Source...)
	if it.d.Rule == it.Name() && other.d.Rule != other.Name() {
		it.d.Rule = other.d.Rule // the config has a word on that one
	}
	other.settle("duplicate")
}

// distinct returns one fix for each diff, the best derived first.
func distinct(fixes []*fix) (kept []*fix) {
	slices.SortStableFunc(fixes, func(a, b *fix) int {
		return cmp.Compare(b.Verdict.Derivation.Kind.Confidence(), a.Verdict.Derivation.Kind.Confidence())
	})
	for _, f := range fixes {
		if !slices.ContainsFunc(kept, func(k *fix) bool { return k.Diff == f.Diff }) {
			kept = append(kept, f)
		}
	}
	return kept
}

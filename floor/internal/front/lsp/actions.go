package lsp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
)

// The kinds of code action that we offer.
const (
	quickFix = "quickfix"
	fixAll   = "source.fixAll"
)

// only returns the kinds that a request for code actions is limited to.
func only(params object) []string { return get[[]string](get[object](params, "context"), "only") }

// asksFixAll reports whether a request names source.fixAll, as on a save.
func asksFixAll(params object) bool { return slices.Contains(only(params), fixAll) }

func wants(params object, kind string) bool {
	kinds := only(params)
	return len(kinds) == 0 || slices.ContainsFunc(kinds, func(k string) bool { return k == "" || within(kind, k) })
}

func within(kind, parent string) bool { return kind == parent || strings.HasPrefix(kind, parent+".") }

// actions returns gopls's code actions with verdicts, and ours.
func (p *proxy) actions(r request, theirs []object) []object {
	// Editors run these with nobody watching, and they have not met the floor.
	all := slices.DeleteFunc(append([]object{}, theirs...), func(a object) bool { return within(get[string](a, "kind"), fixAll) })
	known := p.resultFor(r)
	if known == nil {
		return all
	}
	offered := make(map[*finding]bool)
	for _, a := range all {
		if f := known.fixedBy(a); f != nil {
			offered[f] = true
			with(a, "title", get[string](a, "title")+" ("+f.Verdict+")")
			if f.Act != floor.Apply {
				delete(a, "isPreferred")
			}
		}
	}
	at := get[span](r.params, "range")
	for i := range known.Findings {
		f := &known.Findings[i]
		if offered[f] || !f.Range.meets(at) || !wants(r.params, quickFix) {
			continue
		}
		for _, o := range f.Offers {
			if a := p.action(quickFix, o.Title+" ("+f.Verdict+")", o.Edits); a != nil {
				all = append(all, with(with(a, "diagnostics", []object{f.diagnostic()}), "isPreferred", f.Act == floor.Apply))
			}
		}
	}
	if p.analysis.fresh && known.FixAll != nil && wants(r.params, fixAll) {
		title := fmt.Sprintf("Apply the fixes above the floor (fixfloor: %d)", known.Fixable)
		if a := p.action(fixAll, title, known.FixAll); a != nil {
			all = append(all, a)
		}
	}
	return all
}

// fixedBy returns our finding that a quick fix of gopls's is for, or nil.
func (r *bufferResult) fixedBy(action object) *finding {
	if within(get[string](action, "kind"), quickFix) {
		for _, d := range get[[]object](action, "diagnostics") {
			if f := r.find(d); f != nil {
				return f
			}
		}
	}
	return nil
}

// action returns a code action, or nil if one of its files may have changed.
func (p *proxy) action(kind, title string, edits []documentEdit) object {
	changes := make(map[string][]textEdit)
	for _, e := range edits {
		id := e.TextDocument
		if doc := p.documents[pathOf(id.URI)]; !p.analysis.fresh && (doc == nil || id.Version == nil || doc.Version != *id.Version) {
			return nil
		}
		changes[id.URI] = e.Edits
	}
	edit := with(object{}, "changes", changes)
	if p.versioned {
		edit = with(object{}, "documentChanges", edits)
	}
	return with(with(with(object{}, "title", title), "kind", kind), "edit", edit)
}

package pipeline

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A fix is all that is known of a fix before anything is decided. It depends on
// its own unit alone, and is cached.
type fix struct {
	// Decision has the finding, the derivation and the edits. Its status is
	// set already if the fix is skipped or failed.
	Decision verdict.Decision
	Patches  []patch.Patch // one for each file
	Holders  []string      // the declarations that it edits
	Changes  []decl.Change // what it does to them
	// Others are the finding's other fixes, of which at most one may be taken.
	Others []*fix
}

func (f *fix) files() []string {
	files := make([]string, len(f.Patches))
	for i, p := range f.Patches {
		files[i] = p.File
	}
	return files
}

func (f *fix) open() bool { return f.Decision.Status == "" }

func (f *fix) skip(why string) {
	f.Decision.Act, f.Decision.Status, f.Decision.Why = floor.Skip, verdict.Skipped, why
}

func (f *fix) fail(why string) {
	f.Decision.Act, f.Decision.Status, f.Decision.Why = floor.Skip, verdict.Failed, why
}

// demote takes a rule's derivation away for a precondition that every fix has.
func (f *fix) demote(failed, reason string) {
	if d := &f.Decision.Derivation; (d.Kind == floor.Rule || d.Kind == floor.Pattern) && !strings.Contains(d.Reason, reason) {
		// Even a pattern gets the new name, so that no promotion learnt
		// for its own precondition releases it.
		if d.Kind == floor.Pattern && d.Reason != "" {
			reason = d.Reason + "; " + reason
			failed = strings.TrimPrefix(d.Failed+"+"+failed, "+")
		}
		d.Kind, d.Failed, d.Reason = floor.Pattern, failed, reason
	}
}

func (f *fix) overlaps(g *fix) bool {
	return slices.ContainsFunc(f.Patches, func(p patch.Patch) bool { return slices.ContainsFunc(g.Patches, p.Overlaps) })
}

// deep reports whether f can break the packages that import its own.
func (f *fix) deep() bool {
	return slices.ContainsFunc(f.Changes, func(c decl.Change) bool {
		return c.Added || c.Effect == verdict.Value || c.Effect == verdict.Shape || c.Kind == decl.File
	})
}

// A patcher applies fixes to the files of a snapshot. It is not for concurrent use.
type patcher struct {
	ws    *workspace.Workspace
	files map[string]*patch.File
}

func newPatcher(ws *workspace.Workspace) *patcher {
	return &patcher{ws, make(map[string]*patch.File)}
}

func (p *patcher) file(name string) *patch.File {
	if p.files[name] == nil {
		p.files[name] = patch.NewFile(name, content(p.ws, name), p.ws.PackageName)
	}
	return p.files[name]
}

// apply returns the changes that fixes, none of which overlap, make together.
func (p *patcher) apply(fixes []*fix) (changes []edit.Change, err error) {
	patches := make(map[string][]patch.Patch)
	var names []string
	for _, f := range fixes {
		for _, one := range f.Patches {
			patches[one.File], names = append(patches[one.File], one), append(names, one.File)
		}
	}
	for _, name := range sortedUnique(names) {
		change, err := p.file(name).Apply(patches[name]...)
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(change.Before, change.After) || (change.Before == nil) != (change.After == nil) {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// prepare gives f its patches, and what follows from their text alone.
func (p *patcher) prepare(f *fix, edits []edit.Edit, verbatim bool) {
	byFile := edit.ByFile(edits)
	for _, name := range edit.Files(edits) {
		one, err := p.file(name).Patch(byFile[name])
		if err != nil {
			f.fail("its edits are invalid: " + err.Error())
			return
		}
		if verbatim {
			one = patch.Patch{File: name, Edits: byFile[name], Verbatim: true}
		}
		f.Patches = append(f.Patches, one)
	}
	p.describe(f)
}

// describe gives f the diff and edits of its patches, and judges their text.
func (p *patcher) describe(f *fix) {
	changes, err := p.apply([]*fix{f})
	if err != nil {
		f.fail("does not compile: " + err.Error())
		return
	}
	if len(changes) == 0 {
		f.skip("it changes nothing")
	}
	f.Decision.Diff, f.Decision.Edits = edit.Unified(changes), nil
	for _, c := range changes {
		f.Decision.Edits = append(f.Decision.Edits, c.Edits()...)
		if comment := patch.LostComment(c); comment != "" && !f.Patches[0].Verbatim {
			f.demote("comment", fmt.Sprintf("it drops the comment %q", shorten(comment)))
		}
		switch file := p.ws.File(c.File); {
		case strings.HasPrefix(c.File, "../"):
			f.skip(c.File + " is outside the repository")
		case file == nil:
		case file.Generated && f.Decision.Derivation.Kind != floor.Codegen:
			f.skip("generated: only its generator may change " + c.File)
		case file.Symlink:
			f.skip("symbolic link: other code may share " + c.File)
		case file.Cgo:
			f.demote("cgo", "the file uses cgo, whose types are not checked")
		}
	}
}

func shorten(s string) string {
	if runes := []rune(s); len(runes) > 40 {
		return string(runes[:37]) + "..."
	}
	return s
}

// identify gives each fix without an ID the fingerprint of its rule, its
// declaration and its edits. Those that are alike in all three are told apart
// by their order.
func identify(ws *workspace.Workspace, fixes []*fix) {
	seen := make(map[cache.Key]uint64)
	for _, f := range fixes {
		d := &f.Decision
		if d.ID != "" {
			continue
		}
		h := cache.NewHash("id").String(d.Rule, d.Decl)
		if file := ws.File(d.File); d.Decl == "" || file == nil || file.Constrained() || strings.HasSuffix(d.Decl, ".init") || strings.HasSuffix(d.Decl, "._") {
			h.String(d.File) // the declaration's name is not enough
		}
		if len(f.Patches) == 0 {
			h.String(d.Message)
		}
		for _, p := range f.Patches {
			data := content(ws, p.File)
			for _, e := range p.Edits {
				start := bytes.LastIndexByte(data[:e.Start], '\n') + 1
				rest, _, _ := bytes.Cut(data[e.End:], []byte("\n"))
				h.String(squeeze(string(data[start:e.Start])), squeeze(string(data[e.Start:e.End])), squeeze(e.New), squeeze(string(rest)))
			}
		}
		key := h.Key()
		d.ID = shortID(h.Uint(seen[key]))
		seen[key]++
	}
}

func shortID(h *cache.Hash) string { return fmt.Sprintf("%08x", h.Key().Short()>>32) }

// squeeze removes the layout from s.
func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

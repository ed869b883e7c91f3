package candidate

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
)

// identify gives c an ID if it has none: the fingerprint of its rule, its
// declaration and its edits. Those of one patcher that are alike in all three are
// told apart by their order. Users store IDs, so none of this may change.
func (p *Patcher) identify(c *Candidate) {
	if c.ID != "" {
		return
	}
	namesake := p.inNamesake(c)
	h := p.fingerprint(c, namesake, nil)
	key := h.Key()
	c.Likeness = key.Short()
	c.ID = ShortID(h.Uint(p.alike[key]))
	for _, one := range c.Patches {
		if one.Delete {
			c.SharedID, c.ID = cmp.Or(c.SharedID, c.ID), ShortID(h.String(one.File))
		}
	}
	if namesake {
		c.SharedID = ShortID(p.fingerprint(c, false, nil).Uint(p.alike[key]))
	}
	p.alike[key]++
}

// IDsAfter returns the IDs that c's edit may have as a fix of the given rule, once some edits
// are made that do not overlap its own, if no fix before it were then like it. One rule replaces
// only what differs, and another the whole expression or statement.
func (p *Patcher) IDsAfter(c *Candidate, rule string, made []edit.Edit) []string {
	as := *c
	as.Rule = rule
	id := func() string { return ShortID(p.fingerprint(&as, p.inNamesake(c), made).Uint(0)) }
	ids := []string{id()}
	if rule == c.Rule || len(c.Patches) != 1 {
		return ids
	}
	for _, e := range p.file(c.Patches[0].File).Widenings(c.Patches[0]) {
		if whole := []edit.Edit{e}; !edit.Touch(whole, made) {
			as.Patches = []patch.Patch{{File: e.File, Edits: whole}}
			ids = append(ids, id())
		}
	}
	return ids
}

func (p *Patcher) inNamesake(c *Candidate) bool {
	return c.Decl != "" && p.ws.File(c.File) != nil && p.ws.PackageOf(c.File).Module.Namesake
}

// fingerprint hashes c as it would read once the given edits are made.
func (p *Patcher) fingerprint(c *Candidate, withFile bool, made []edit.Edit) *cache.Hash {
	h := cache.NewHash("id").String(c.Rule, c.Decl)
	if file := p.ws.File(c.File); withFile || c.Decl == "" || file == nil || file.Constrained() || strings.HasSuffix(c.Decl, ".init") || strings.HasSuffix(c.Decl, "._") {
		h.String(c.File) // the declaration's name is not enough
	}
	if len(c.Patches) == 0 {
		h.String(c.Message)
	}
	for _, one := range c.Patches {
		data, others := p.content(one.File), edit.ByFile(made)[one.File]
		if len(others) > 0 {
			data, _ = edit.Apply(data, others) // they do not overlap
		}
		for _, e := range one.Edits {
			at := e.Start
			for _, other := range others {
				if other.End <= e.Start {
					at += len(other.New) - (other.End - other.Start)
				}
			}
			start, end := bytes.LastIndexByte(data[:at], '\n')+1, at+e.End-e.Start
			rest, _, _ := bytes.Cut(data[end:], []byte("\n"))
			h.String(squeeze(string(data[start:at])), squeeze(string(data[at:end])), squeeze(e.New), squeeze(string(rest)))
		}
	}
	return h
}

// ShortID returns a hash as the eight digits that people type.
func ShortID(h *cache.Hash) string { return fmt.Sprintf("%08x", h.Key().Short()>>32) }

// squeeze removes the layout from s.
func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

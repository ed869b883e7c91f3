package candidate

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
)

// identify gives c an ID if it has none: the fingerprint of its rule, its
// declaration and its edits. Those of one patcher that are alike in all three are
// told apart by their order. Users store IDs, so none of this may change.
func (p *Patcher) identify(c *Candidate) {
	if c.ID != "" {
		return
	}
	h := cache.NewHash("id").String(c.Rule, c.Decl)
	if file := p.ws.File(c.File); c.Decl == "" || file == nil || file.Constrained() || p.ws.PackageOf(c.File).Module.Namesake || strings.HasSuffix(c.Decl, ".init") || strings.HasSuffix(c.Decl, "._") {
		h.String(c.File) // the declaration's name is not enough
	}
	if len(c.Patches) == 0 {
		h.String(c.Message)
	}
	for _, one := range c.Patches {
		data := p.content(one.File)
		for _, e := range one.Edits {
			start := bytes.LastIndexByte(data[:e.Start], '\n') + 1
			rest, _, _ := bytes.Cut(data[e.End:], []byte("\n"))
			h.String(squeeze(string(data[start:e.Start])), squeeze(string(data[e.Start:e.End])), squeeze(e.New), squeeze(string(rest)))
		}
	}
	key := h.Key()
	c.Likeness = key.Short()
	c.ID = ShortID(h.Uint(p.alike[key]))
	p.alike[key]++
}

// ShortID returns a hash as the eight digits that people type.
func ShortID(h *cache.Hash) string { return fmt.Sprintf("%08x", h.Key().Short()>>32) }

// squeeze removes the layout from s.
func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

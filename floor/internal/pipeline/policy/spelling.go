package policy

import (
	"maps"
	"slices"
	"strings"
)

// Spelling returns the config's key for the first of an outside rule's names
// that it has, or "". Tools differ in how they write their own names, so case
// and spaces for hyphens do not count.
func (p *Policy) Spelling(names ...string) string {
	keys := slices.Sorted(maps.Keys(p.rules))
	for _, name := range names {
		for _, key := range keys {
			if strings.EqualFold(strings.ReplaceAll(key, " ", "-"), strings.ReplaceAll(name, " ", "-")) {
				return key
			}
		}
	}
	return ""
}

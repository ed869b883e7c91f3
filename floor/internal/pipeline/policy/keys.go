package policy

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A keyIndex holds the offset at which each key of a TOML file first appears.
// The decoder keeps positions only for its own errors, and ours need them too.
// An item of a list has its index as its key.
type keyIndex map[string]int

func pathKey(path []string) string { return strings.Join(path, "\x00") }

// find returns the offset of path or, failing that, of what encloses it.
func (ix keyIndex) find(path []string) int {
	for ; len(path) > 0; path = path[:len(path)-1] {
		if offset, ok := ix[pathKey(path)]; ok {
			return offset
		}
	}
	return 0
}

// indexKeys indexes data, which is valid TOML.
func indexKeys(data []byte) keyIndex {
	ix := make(keyIndex)
	var (
		parser  unstable.Parser
		current []string
		counts  = make(map[string]int) // of each [[table]] so far
	)
	for parser.Reset(data); parser.NextExpression(); {
		switch n := parser.Expression(); n.Kind {
		case unstable.Table:
			current = ix.key(nil, n)
		case unstable.ArrayTable:
			list := ix.key(nil, n)
			current = slices.Concat(list, []string{strconv.Itoa(counts[pathKey(list)])})
			counts[pathKey(list)]++
			ix.note(current, n.Child())
		case unstable.KeyValue:
			ix.value(ix.key(current, n), n.Value())
		}
	}
	return ix
}

func (ix keyIndex) note(path []string, n *unstable.Node) {
	if _, seen := ix[pathKey(path)]; !seen && n.Raw.Length > 0 {
		ix[pathKey(path)] = int(n.Raw.Offset)
	}
}

// key notes each part of n's dotted key, and returns the path that it ends at.
func (ix keyIndex) key(parent []string, n *unstable.Node) []string {
	path := slices.Clone(parent)
	for it := n.Key(); it.Next(); {
		path = append(path, string(it.Node().Data))
		ix.note(path, it.Node())
	}
	return path
}

func (ix keyIndex) value(path []string, n *unstable.Node) {
	ix.note(path, n)
	for i, it := 0, n.Children(); it.Next(); i++ {
		if child := it.Node(); n.Kind == unstable.InlineTable {
			ix.value(ix.key(path, child), child.Value())
		} else {
			ix.value(slices.Concat(path, []string{strconv.Itoa(i)}), child)
		}
	}
}

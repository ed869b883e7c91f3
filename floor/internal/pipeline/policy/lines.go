package policy

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A lineIndex holds the line on which each key of a TOML file first appears.
// The decoder keeps positions only for its own errors, and ours need them too.
// An item of a list has its index as its key.
type lineIndex map[string]int

func pathKey(path []string) string { return strings.Join(path, "\x00") }

// find returns the line of path or, failing that, of what encloses it.
func (ix lineIndex) find(path []string) int {
	for ; len(path) > 0; path = path[:len(path)-1] {
		if line, ok := ix[pathKey(path)]; ok {
			return line
		}
	}
	return 1
}

// indexLines indexes data, which is valid TOML.
func indexLines(data []byte) lineIndex {
	w := lineWalker{index: make(lineIndex)}
	for i, b := range data {
		if b == '\n' {
			w.newlines = append(w.newlines, i)
		}
	}
	var (
		parser  unstable.Parser
		current []string
		counts  = make(map[string]int) // of each [[table]] so far
	)
	for parser.Reset(data); parser.NextExpression(); {
		switch n := parser.Expression(); n.Kind {
		case unstable.Table:
			current = w.key(nil, n)
		case unstable.ArrayTable:
			list := w.key(nil, n)
			current = slices.Concat(list, []string{strconv.Itoa(counts[pathKey(list)])})
			counts[pathKey(list)]++
			w.note(current, n.Child())
		case unstable.KeyValue:
			w.value(w.key(current, n), n.Value())
		}
	}
	return w.index
}

type lineWalker struct {
	index    lineIndex
	newlines []int // offsets
}

func (w *lineWalker) note(path []string, n *unstable.Node) {
	if _, seen := w.index[pathKey(path)]; !seen && n.Raw.Length > 0 {
		before, _ := slices.BinarySearch(w.newlines, int(n.Raw.Offset))
		w.index[pathKey(path)] = before + 1
	}
}

// key notes each part of n's dotted key, and returns the path that it ends at.
func (w *lineWalker) key(parent []string, n *unstable.Node) []string {
	path := slices.Clone(parent)
	for it := n.Key(); it.Next(); {
		path = append(path, string(it.Node().Data))
		w.note(path, it.Node())
	}
	return path
}

func (w *lineWalker) value(path []string, n *unstable.Node) {
	w.note(path, n)
	for i, it := 0, n.Children(); it.Next(); i++ {
		if child := it.Node(); n.Kind == unstable.InlineTable {
			w.value(w.key(path, child), child.Value())
		} else {
			w.value(slices.Concat(path, []string{strconv.Itoa(i)}), child)
		}
	}
}

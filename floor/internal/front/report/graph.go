package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// GraphFormats lists the formats of [WriteGraph].
var GraphFormats = []string{"dot", "mermaid"}

// A node is a declaration in the tree of what a change reaches. The first node
// of a tree is the change itself.
type node struct {
	name     string
	distance int
	parent   int  // the index of the nearest node on the way to the change
	more     bool // it stands for the declarations that there was no room for
}

// ripple returns d's tree, with at most width declarations at each distance and
// none beyond depth.
func ripple(d *verdict.Decision, width, depth int) []node {
	reached := slices.Clone(d.Blast.Reached)
	slices.SortStableFunc(reached, func(a, b verdict.Reached) int { return cmp.Compare(a.Distance, b.Distance) })
	nodes := []node{{name: cmp.Or(d.Decl, display.Place(d.File, d.Line), d.Message, "change")}}
	index, known := make(map[string]int), make(map[string]bool)
	for len(reached) > 0 {
		distance := max(reached[0].Distance, 1)
		var layer []node
		left := 0
		for ; len(reached) > 0 && (reached[0].Distance <= distance || distance >= depth); reached = reached[1:] {
			r := reached[0]
			known[r.Name] = true
			if parent, shown := index[r.Via]; r.Distance > distance || !shown && known[r.Via] {
				left++
			} else {
				layer = append(layer, node{name: r.Name, distance: distance, parent: parent})
			}
		}
		// In their parents' order, so that no edges cross.
		slices.SortStableFunc(layer, func(a, b node) int { return cmp.Compare(a.parent, b.parent) })
		if len(layer) > width {
			left, layer = left+len(layer)-width, layer[:width]
		}
		for _, n := range layer {
			index[n.name] = len(nodes)
			nodes = append(nodes, n)
		}
		if left > 0 {
			nodes = append(nodes, node{name: fmt.Sprintf("%d more", left), distance: distance, more: true})
		}
	}
	return nodes
}

// shortName drops all of an import path but its last element.
func shortName(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }

// WriteGraph draws what d reaches, as a tree in which each declaration hangs
// from the one through which the change first gets to it.
func WriteGraph(w io.Writer, d *verdict.Decision, format string) error {
	out := bufio.NewWriter(w)
	switch format {
	case "dot":
		writeDot(out, d)
	case "mermaid":
		writeMermaid(out, d)
	default:
		return fmt.Errorf("unknown graph format %q; the formats are %s", format, strings.Join(GraphFormats, ", "))
	}
	return out.Flush()
}

func writeDot(w io.Writer, d *verdict.Decision) {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	fmt.Fprintf(w, "digraph blast {\n\trankdir=LR;\n\tlabel=\"blast %s\";\n\tnode [shape=box];\n", d.Blast)
	all := len(d.Blast.Reached) + 1
	for i, n := range ripple(d, all, all) {
		fmt.Fprintf(w, "\tn%d [label=\"%s\", tooltip=\"%s\"", i, quote(display.Line(shortName(n.name))), quote(display.Line(n.name)))
		if i == 0 {
			fmt.Fprintln(w, ", style=bold];")
		} else {
			fmt.Fprintf(w, "];\n\tn%d -> n%d;\n", n.parent, i)
		}
	}
	fmt.Fprintln(w, "}")
}

// Mermaid refuses a chart of more than 500 edges.
const mermaidWidth, mermaidDepth = 60, 8

func writeMermaid(w io.Writer, d *verdict.Decision) {
	fmt.Fprintln(w, "flowchart LR")
	for i, n := range ripple(d, mermaidWidth, mermaidDepth) {
		switch label := spellOut(notInMermaid, "#%d;", shortName(n.name)); {
		case i == 0:
			fmt.Fprintf(w, "  n0([\"%s, blast %s\"])\n", label, d.Blast)
		case n.more:
			fmt.Fprintf(w, "  n0 -.-> n%d[\"%s from distance %d\"]\n", i, label, n.distance)
		default:
			fmt.Fprintf(w, "  n%d --> n%d[\"%s\"]\n", n.parent, i, label)
		}
	}
}

// notInMermaid matches punctuation, since a label may hold HTML and Markdown.
var notInMermaid = regexp.MustCompile(`[^\pL\p{Nd} .-]`)

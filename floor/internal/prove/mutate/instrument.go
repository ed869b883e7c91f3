package mutate

import (
	"cmp"
	"embed"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// A Wrap is the text that puts one mutant behind its switch. It goes around a node,
// and for the node's operator if it has to, so wraps nest as the syntax does. None adds
// a line, and none repeats code that is wrapped itself.
type Wrap struct {
	Start, End            int
	Operator, OperatorEnd int
	Open, Middle, Close   string
}

// These are the words of a wrap.
const (
	runtime = "_fixfloor" // the name under which package switches is imported
	number  = "\x00"      // stands for the mutant's; Go source has no such byte
	// on is untyped, so that it goes with any boolean type.
	on = "(" + runtime + ".On(" + number + ") == true)"
)

// RuntimeDir is the folder of each module in which instrumented code looks for
// package switches.
const RuntimeDir = "fixfloor_switches"

//go:embed switches/switches.go switches/operators.go switches/probe*.go
var runtimeSource embed.FS

// Runtime returns the files of package switches, by name. Those that only hooks need
// take longer to compile than the rest.
func Runtime(hooks bool) map[string][]byte {
	files := make(map[string][]byte)
	names, _ := fs.Glob(runtimeSource, "*/*.go") // the pattern is valid
	for _, name := range names {
		if base := path.Base(name); hooks || !strings.HasPrefix(base, "probe") {
			files[base], _ = runtimeSource.ReadFile(name) // and the file embedded
		}
	}
	return files
}

// A Hook is a statement to put at an offset of a file. It may call package switches
// by the name [HookPackage].
type Hook struct {
	File   string
	Offset int
	Text   string
}

// HookPackage is the name by which a [Hook] calls package switches.
const HookPackage = runtime

// Instrument returns src, the file's content, with a switch for each mutant to which
// numberOf gives a number above zero, and with those of hooks that are for it.
func (f *File) Instrument(src []byte, modulePath string, numberOf func(i int) int, hooks []Hook) ([]byte, error) {
	// At one offset, what closes comes first, from the inside out, and then what
	// opens, from the outside in.
	const closes, between, opens = 0, 1, 2
	type piece struct {
		edit.Edit
		phase, size, order int
	}
	var pieces []piece
	insert := func(offset int, text string, phase, size, order int) {
		pieces = append(pieces, piece{edit.Edit{Start: offset, End: offset, New: text}, phase, size, order})
	}
	insert(f.Package, "; import "+runtime+" "+strconv.Quote(modulePath+"/"+RuntimeDir), between, 0, 0)
	insert(len(src), "\nvar _ = "+runtime+".On\n", opens, 0, 0)
	for _, offset := range f.Steps {
		insert(offset, runtime+".Step();", between, 0, 0)
	}
	for _, h := range hooks {
		if h.File == f.Name {
			insert(h.Offset, h.Text+";", between, 0, 0)
		}
	}
	for i, m := range f.Mutants {
		n, w := numberOf(i), m.Wrap
		if n == 0 {
			continue
		}
		fill := func(text string) string { return strings.ReplaceAll(text, number, strconv.Itoa(n)) }
		// Of the wraps of one node, that which takes its operator is innermost.
		size, order := w.End-w.Start, -i
		if w.OperatorEnd > 0 {
			order = -len(f.Mutants)
			pieces = append(pieces, piece{Edit: edit.Edit{Start: w.Operator, End: w.OperatorEnd, New: fill(w.Middle)}, phase: opens + 1})
		} else if m.Operator == Statement || m.Operator == Return || m.Operator == Error {
			size++ // f(x) is a statement before it is an expression
		}
		insert(w.Start, " "+fill(w.Open), opens, -size, -order)
		insert(w.End, fill(w.Close), closes, size, order)
	}
	slices.SortStableFunc(pieces, func(a, b piece) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.phase, b.phase), cmp.Compare(a.size, b.size), cmp.Compare(a.order, b.order))
	})
	edits := make([]edit.Edit, len(pieces))
	for i, p := range pieces {
		edits[i] = p.Edit
	}
	return edit.Apply(src, edits)
}

// Package report writes what a run decided, for people and for other tools.
//
// Messages, paths and diffs come from the code under analysis and from other
// tools. Each format keeps them as text: none of it can move a cursor, start a
// workflow command or open a tag.
package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// Formats lists the values of [Options.Format].
var Formats = []string{"text", "json", "sarif", "rdjson", "github", "markdown", "html"}

// Options say how a report is written.
type Options struct {
	Format  string // one of Formats; empty means text
	Explain bool   // text: a line for each decision; SARIF and Markdown: leave nothing out
	Diff    bool   // text: each decision's edits
	Color   bool   // text: use terminal colours
	Partial bool   // text: resolve has asked nothing, and reports as fix does
	Command string // the subcommand that ran, which decides what to suggest next
	Given   Given  // its arguments
	Version string // of the program
	// Rules says in a line what each rule does, by its name.
	Rules map[string]string
	Docs  map[string]string // says it in full
	// Read returns a file as the run left it, by its name relative to the
	// repository's root. Formats that count in lines and characters need it
	// to place edits, and leave them out if it is nil.
	Read func(file string) ([]byte, error)
}

// Write writes r to w.
func Write(w io.Writer, r *verdict.Report, o Options) error {
	out := bufio.NewWriter(w) // keeps the first write error for Flush
	var err error
	switch o.Format {
	case "", "text":
		writeText(out, r, o)
	case "json":
		err = writeJSON(out, r)
	case "sarif":
		err = writeSARIF(out, notesOf(r, o), r.Problems, o)
	case "rdjson":
		err = writeRDJSON(out, notesOf(r, o), o)
	case "github":
		writeGitHub(out, notesOf(r, o), r.Problems, o)
		fmt.Fprintln(out, summary(r, o))
	case "markdown":
		writeMarkdown(out, r, o)
	case "html":
		err = writeHTML(out, r, o)
	default:
		err = fmt.Errorf("unknown format %q; the formats are %s", o.Format, strings.Join(Formats, ", "))
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

// jsonVersion changes only if a field is renamed, removed or given a new meaning.
const jsonVersion = 1

func writeJSON(w io.Writer, r *verdict.Report) error {
	decisions := append([]verdict.Decision{}, r.Decisions...)
	for i := range decisions {
		if decisions[i].Signals == nil {
			decisions[i].Signals = []verdict.Signal{}
		}
	}
	return display.JSON(w, struct {
		Version   int                `json:"version"`
		Floor     floor.Floor        `json:"floor"`
		Wide      bool               `json:"wide,omitempty"`
		Decisions []verdict.Decision `json:"decisions"`
		Problems  []verdict.Problem  `json:"problems,omitempty"`
		Omitted   verdict.Omitted    `json:"omitted,omitzero"`
		Summary   verdict.Summary    `json:"summary"`

		Capabilities []verdict.Capability `json:"capabilities,omitempty"`
		Repair       *verdict.Repair      `json:"repair,omitempty"`
		Upgrade      *verdict.Upgrade     `json:"upgrade,omitempty"`
	}{jsonVersion, r.Floor, r.Wide, decisions, r.Problems, r.Omitted, r.Summary(), r.Capabilities, r.Repair, r.Upgrade})
}

package vettool

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/task/hosted"
)

// write gives the go command the unit's fixes, or else its diagnostics.
func (t *tool) write(findings []hosted.Finding) error {
	changes, err := edit.Changes(t.read, hosted.Unattended(findings))
	if err != nil {
		return err
	}
	var out bytes.Buffer
	switch {
	case t.fix && t.diff:
		for _, c := range changes {
			out.WriteString(udiff.Unified(display.Line(c.File)+" (old)", display.Line(c.File)+" (new)", string(c.Before), string(c.After)))
		}
	case t.fix:
		return t.writeArchive(changes)
	case t.json:
		encoder := json.NewEncoder(&out)
		encoder.SetIndent("", "\t")
		if err := encoder.Encode(t.tree(findings)); err != nil {
			return err
		}
	case len(findings) > 0: // before Go 1.26, the tool fails with them as text
		lines := make([]string, len(findings))
		for i, f := range findings {
			lines[i] = t.position(f.File, f.Start) + ": " + f.Text()
		}
		return errors.New("\n" + strings.Join(lines, "\n"))
	}
	if t.cfg.Stdout != "" {
		return os.WriteFile(t.cfg.Stdout, out.Bytes(), 0o666)
	}
	_, err = out.WriteTo(t.stdout)
	return err
}

// writeArchive leaves the fixed files for the go command to write, once all
// units are done with them.
func (t *tool) writeArchive(changes []edit.Change) error {
	if t.cfg.FixArchive == "" {
		return errors.New("-fix needs the go command of Go 1.26 or later")
	}
	var buf bytes.Buffer
	archive := zip.NewWriter(&buf)
	for _, c := range changes {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: c.File})
		if err != nil {
			return err
		}
		if _, err := w.Write(c.After); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(t.cfg.FixArchive, buf.Bytes(), 0o666)
}

// The JSON of "go vet -json".
type (
	diagnostic struct {
		Category string         `json:"category"`
		Posn     string         `json:"posn"`
		End      string         `json:"end"`
		Message  string         `json:"message"`
		Fixes    []suggestedFix `json:"suggested_fixes,omitempty"`
	}
	suggestedFix struct {
		Message string     `json:"message"`
		Edits   []textEdit `json:"edits"`
	}
	textEdit struct {
		File  string `json:"filename"`
		Start int    `json:"start"`
		End   int    `json:"end"`
		New   string `json:"new"`
	}
)

// tree returns the diagnostics by unit and by analyzer. All are under one name,
// with the rule as their category, since the go command prints analyzers in no
// fixed order.
func (t *tool) tree(findings []hosted.Finding) map[string]map[string][]diagnostic {
	var all []diagnostic
	for _, f := range findings {
		d := diagnostic{Category: f.Rule, Posn: t.position(f.File, f.Start), End: t.position(f.File, f.End), Message: f.Text()}
		if f.EditSet != nil {
			fix := suggestedFix{Message: f.Offers[0].Tagged}
			for _, e := range f.EditSet.Edits {
				fix.Edits = append(fix.Edits, textEdit(e))
			}
			d.Fixes = []suggestedFix{fix}
		}
		all = append(all, d)
	}
	tree := make(map[string]map[string][]diagnostic)
	if len(all) > 0 {
		tree[t.cfg.ID] = map[string][]diagnostic{"fixfloor": all}
	}
	return tree
}

func (t *tool) position(name string, offset int) string {
	data, _ := t.read(name) // a file that has gone is named all the same
	before := data[:min(offset, len(data))]
	return fmt.Sprintf("%s:%d:%d", display.Line(name), edit.LineAt(data, offset), len(before)-bytes.LastIndexByte(before, '\n'))
}

package journal

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
)

// version is that of the journal's format: an entry as gzipped JSON.
const version = 1

// An entry is the journal of one batch.
type entry struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Files   []file    `json:"files"`
	Dirs    []string  `json:"dirs,omitempty"` // folders that it creates, children first
	Fixes   []fix     `json:"fixes,omitempty"`
	Undoes  *Undoing  `json:"undoes,omitempty"`
}

// A file is an [edit.Change] with the permissions that go with it.
type file struct {
	Name   string      `json:"name"`
	Before []byte      `json:"before"`
	After  []byte      `json:"after"`
	Mode   fs.FileMode `json:"mode,omitempty"`
}

type fix struct {
	ID      string     `json:"id"`
	Rule    string     `json:"rule"`
	Round   int        `json:"round"`
	Patches []rawPatch `json:"patches"`
}

type rawPatch struct {
	File     string      `json:"file"`
	Edits    []rawEdit   `json:"edits,omitempty"`
	Imports  [][2]string `json:"imports,omitempty"` // name and path
	Verbatim bool        `json:"verbatim,omitempty"`
	Delete   bool        `json:"delete,omitempty"`
}

// A rawEdit holds its text as bytes, since JSON mangles a string that is not
// UTF-8.
type rawEdit struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	New   []byte `json:"new"`
}

func encodeFixes(fixes []patch.Fix) []fix {
	out := make([]fix, len(fixes))
	for i, f := range fixes {
		out[i] = fix{ID: f.ID, Rule: f.Rule, Round: f.Round}
		for _, p := range f.Patches {
			raw := rawPatch{File: p.File, Verbatim: p.Verbatim, Delete: p.Delete}
			for _, e := range p.Edits {
				raw.Edits = append(raw.Edits, rawEdit{e.Start, e.End, []byte(e.New)})
			}
			for _, imp := range p.Imports {
				raw.Imports = append(raw.Imports, [2]string{imp.Name, imp.Path})
			}
			out[i].Patches = append(out[i].Patches, raw)
		}
	}
	return out
}

func decodeFixes(fixes []fix) []patch.Fix {
	out := make([]patch.Fix, len(fixes))
	for i, f := range fixes {
		out[i] = patch.Fix{ID: f.ID, Rule: f.Rule, Round: f.Round}
		for _, raw := range f.Patches {
			p := patch.Patch{File: raw.File, Verbatim: raw.Verbatim, Delete: raw.Delete}
			for _, e := range raw.Edits {
				p.Edits = append(p.Edits, edit.Edit{File: raw.File, Start: e.Start, End: e.End, New: string(e.New)})
			}
			for _, imp := range raw.Imports {
				p.Imports = append(p.Imports, patch.Import{Name: imp[0], Path: imp[1]})
			}
			out[i].Patches = append(out[i].Patches, p)
		}
	}
	return out
}

func (e *entry) write(path string) error {
	var buf bytes.Buffer
	zip, _ := gzip.NewWriterLevel(&buf, gzip.BestSpeed) // the level is valid
	if err := cmp.Or(json.NewEncoder(zip).Encode(e), zip.Close()); err != nil {
		return err
	}
	// The journal holds copies of files, so it is as private as they are.
	mode := fs.FileMode(0)
	for _, f := range e.Files {
		if f.Mode != 0 && f.Mode&0o004 == 0 {
			mode = 0o600
		}
	}
	return Put(path, buf.Bytes(), mode)
}

// ErrDamaged reports a journal that is not what we wrote.
var ErrDamaged = errors.New("damaged")

func readEntry(path string) (*entry, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	zip, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(zip)
	}
	var e entry
	if err == nil {
		err = json.Unmarshal(data, &e)
	}
	switch {
	case e.Version > version:
		return nil, fmt.Errorf("%s has format %d, which needs a newer fixfloor", path, e.Version)
	case err != nil:
		return nil, fmt.Errorf("%s is %w (%w)", path, ErrDamaged, err)
	}
	return &e, nil
}

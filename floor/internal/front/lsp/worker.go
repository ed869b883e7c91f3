package lsp

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/task/hosted"
)

// A job asks for the analysis of the editor's buffers.
type job struct {
	Encoding encoding
	Buffers  map[string]buffer // by path
}

// An outcome answers a job.
type outcome struct {
	// Results are by path. Their key stays as released, since a proxy that is
	// still running after an upgrade starts the new program as its worker.
	Results map[string]*bufferResult `json:"Sheets"`
	Faults  []string
}

// A bufferResult is what is known of one buffer.
type bufferResult struct {
	Findings []finding
	// FixAll makes the buffer's fixes that are above the floor. There are
	// Fixable of them.
	FixAll  []documentEdit
	Fixable int
	Blasts  []blast
}

// A finding is a [hosted.Finding] in the protocol's terms.
type finding struct {
	Range                  span
	Rule, Message, Verdict string
	Act                    floor.Act
	Offers                 []offer
}

type offer struct {
	Title string
	Edits []documentEdit
}

// work does the job that it reads, and writes the outcome.
func work(ctx context.Context, suite []*analysis.Analyzer, in io.Reader, out io.Writer) error {
	j := new(job)
	if err := gob.NewDecoder(in).Decode(j); err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(j.do(ctx, suite))
}

// do opens each workspace that has a buffer, once.
func (j *job) do(ctx context.Context, suite []*analysis.Analyzer) *outcome {
	out := &outcome{Results: make(map[string]*bufferResult)}
	tried := make(map[string]bool)
	readOnly := readOnlyFolders(ctx)
	for _, name := range slices.Sorted(maps.Keys(j.Buffers)) {
		module := moduleOf(name)
		if module == "" || isUnder(readOnly, module) || tried[module] || out.Results[name] != nil {
			continue
		}
		tried[module] = true
		if err := j.inModule(ctx, module, suite, out); err != nil {
			out.Faults = append(out.Faults, err.Error())
		}
	}
	return out
}

// readOnlyFolders returns those of the standard library and the module cache.
func readOnlyFolders(ctx context.Context) (folders []string) {
	out, _ := exec.CommandContext(ctx, "go", "env", "GOROOT", "GOMODCACHE").Output() // without a go command, loading will say so
	for line := range strings.Lines(string(out)) {
		folders = append(folders, strings.TrimSpace(line))
	}
	return folders
}

// moduleOf returns the folder of the go.mod above a file, or "".
func moduleOf(name string) string {
	for dir := filepath.Dir(name); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return ""
}

// An editorView is a workspace with the editor's buffers laid over it.
type editorView struct {
	*pipeline.Session
	encoding encoding
	open     map[string]buffer // by the workspace's names
}

func (j *job) inModule(ctx context.Context, dir string, suite []*analysis.Analyzer, out *outcome) error {
	cfg, err := pipeline.Settings{Dir: dir}.Config(suite)
	if err != nil {
		return err
	}
	s, err := hosted.Open(ctx, cfg)
	if err != nil {
		return err
	}
	defer s.Cache.Trim()
	d := &editorView{encoding: j.Encoding, open: make(map[string]buffer)}
	overlay := make(map[string][]byte)
	for abs, b := range j.Buffers {
		folder, err := filepath.EvalSymlinks(filepath.Dir(abs))
		if err != nil {
			continue
		}
		name := s.Workspace.Rel(filepath.Join(folder, filepath.Base(abs)))
		saved := s.Workspace.File(name)
		if saved != nil && saved.Symlink { // nothing is fixed there
			continue
		}
		d.open[name] = b
		if saved == nil || !bytes.Equal(saved.Data, b.Text) {
			overlay[name] = append([]byte{}, b.Text...) // nil would delete it
		}
	}
	d.Session = s.With(overlay)
	maps.DeleteFunc(d.open, func(name string, _ buffer) bool {
		return d.Workspace.File(name) == nil || !d.Workspace.PackageOf(name).Module.Chosen
	})

	var patterns []string
	for name := range d.open {
		patterns = append(patterns, d.Workspace.PackageOf(name).Path)
	}
	if len(patterns) == 0 {
		return nil
	}
	index, err := hosted.NewIndex(ctx, d.Session, patterns, hosted.OneFile)
	if err != nil {
		return err
	}
	byFile := make(map[string][]hosted.Finding)
	for _, unit := range index.Units {
		for _, f := range unit.Findings {
			byFile[f.File] = append(byFile[f.File], f)
		}
	}
	graph := d.Snapshot.Graph()
	for name, b := range d.open {
		r := d.result(b, byFile[name])
		r.Blasts = d.blasts(graph, name)
		out.Results[pathOf(b.URI)] = r
	}
	return nil
}

func (d *editorView) result(b buffer, findings []hosted.Finding) *bufferResult {
	r := new(bufferResult)
	for _, f := range findings {
		converted := finding{Range: d.encoding.span(b.Text, f.Start, f.End), Rule: f.Rule, Message: f.Message, Verdict: f.Verdict, Act: f.Act}
		for _, o := range f.Offers {
			if edits := d.verified(o.Edits, o.Deep); edits != nil {
				converted.Offers = append(converted.Offers, offer{o.Title, edits})
			}
		}
		r.Findings = append(r.Findings, converted)
		if f.EditSet != nil {
			r.Fixable++
		}
	}
	r.FixAll = d.verified(hosted.Unattended(findings), true)
	return r
}

// verified returns edits in the protocol's terms, or nil unless that very set
// compiles. Importers are checked too if deep is set.
func (d *editorView) verified(edits []edit.Edit, deep bool) (converted []documentEdit) {
	changes, err := edit.Changes(d.Workspace.ReadFile, edits)
	if err != nil || len(changes) == 0 || d.Verifier.Verify(d.Workspace, changes, deep) != nil {
		return nil
	}
	byFile := edit.ByFile(edits)
	for _, c := range changes {
		one := documentEdit{TextDocument: documentID{URI: uriOf(d.Workspace.Abs(c.File))}}
		if b, ok := d.open[c.File]; ok {
			one.TextDocument = documentID{b.URI, &b.Version}
		}
		for _, e := range byFile[c.File] {
			one.Edits = append(one.Edits, textEdit{d.encoding.span(c.Before, e.Start, e.End), e.New})
		}
		converted = append(converted, one)
	}
	return converted
}

// Package snapshot holds one state of a repository: its files, its Go packages
// and their graph. The state may exist only in memory, and nothing is listed,
// read or type-checked until it is needed.
package snapshot

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A Snapshot is the files on disk, with some replaced in memory. Names are
// relative to the repository's root, with forward slashes. Its methods are safe
// for concurrent use.
type Snapshot struct {
	*state
	watch *watch // may be nil
}

// A state is a snapshot's content, and what has been worked out from it.
type state struct {
	// Workspace returns the Go packages, or nil if they do not load.
	Workspace func() *workspace.Workspace
	// Graph returns the graph of the workspace, which must load.
	Graph func() *graph.Graph

	disk      *disk
	overlay   map[string][]byte
	files     func() []string
	importers func() map[string][]string             // by import path
	units     cache.Table[string, []*workspace.Unit] // by folder
	hashes    cache.Table[question, cache.Key]
}

// New returns the repository at root. The function load gives its workspace, or
// nil, and is called at most once.
func New(ctx context.Context, root string, load func() *workspace.Workspace) *Snapshot {
	d := &disk{repo: &git.Repo{Root: root}}
	list := func() []string { return workspace.ListFiles(ctx, root) }
	return &Snapshot{state: newState(d, nil, list, func() *workspace.Workspace {
		d.loaded.Store(load())
		return d.loaded.Load()
	})}
}

// Of returns the repository of a workspace that was just loaded.
func Of(ws *workspace.Workspace) *Snapshot {
	d := &disk{repo: &git.Repo{Root: ws.Root}}
	d.loaded.Store(ws)
	files := func() []string {
		names := slices.Clone(ws.Files())
		for _, pkg := range ws.Packages() { // git may ignore some
			for _, f := range pkg.Files {
				names = append(names, f.Name)
			}
		}
		return names
	}
	return &Snapshot{state: newState(d, nil, files, d.loaded.Load)}
}

func newState(d *disk, overlay map[string][]byte, files func() []string, load func() *workspace.Workspace) *state {
	s := &state{disk: d, overlay: overlay, Workspace: sync.OnceValue(load)}
	s.files = sync.OnceValue(func() []string {
		names := files()
		slices.Sort(names)
		return slices.Compact(names)
	})
	s.importers = sync.OnceValue(s.findImporters)
	s.Graph = sync.OnceValue(func() *graph.Graph { return d.index.Graph(s.Workspace()) })
	return s
}

// With returns a snapshot in which the named files have other contents; nil
// deletes a file.
func (s *Snapshot) With(overlay map[string][]byte) *Snapshot {
	all := make(map[string][]byte, len(s.overlay)+len(overlay))
	maps.Copy(all, s.overlay)
	maps.Copy(all, overlay)
	oldFiles, oldWorkspace := s.files, s.Workspace // not s, whose graph may go
	files := func() []string {
		names := slices.AppendSeq(slices.Clone(oldFiles()), maps.Keys(overlay))
		return slices.DeleteFunc(names, func(name string) bool {
			data, replaced := overlay[name]
			return replaced && data == nil
		})
	}
	load := func() *workspace.Workspace {
		if ws := oldWorkspace(); ws != nil {
			return ws.With(overlay)
		}
		return nil
	}
	return &Snapshot{newState(s.disk, all, files, load), s.watch}
}

// Before returns the snapshot with changes taken back, if it has them.
func (s *Snapshot) Before(changes []edit.Change) *Snapshot {
	return s.After(edit.Reverse(changes))
}

// After returns the snapshot with changes made.
func (s *Snapshot) After(changes []edit.Change) *Snapshot { return s.With(edit.Overlay(changes)) }

// Summarize adds a unit that is at hand anyway to the graphs of this snapshot and
// of those derived from it, which spares checking it again.
func (s *Snapshot) Summarize(c *workspace.Checked) { s.disk.index.Add(c) }

// Read returns a file's content, or nil if there is no such file.
func (s *Snapshot) Read(name string) []byte {
	s.watch.note(question{content, name})
	if data, ok := s.overlay[name]; ok {
		return data
	}
	return s.disk.read(name)
}

// Files returns the names of all files, sorted.
func (s *Snapshot) Files() []string {
	s.watch.note(question{listing, ""})
	return s.files()
}

// GoFiles returns the names of the Go files in a folder, sorted.
func (s *Snapshot) GoFiles(dir string) (names []string) {
	s.watch.note(question{goFiles, dir})
	files, prefix := s.files(), strings.TrimPrefix(dir+"/", "./")
	start, _ := slices.BinarySearch(files, prefix)
	for files = files[start:]; len(files) > 0 && strings.HasPrefix(files[0], prefix); {
		next := 1
		if below, _, ok := strings.Cut(files[0][len(prefix):], "/"); ok {
			next, _ = slices.BinarySearch(files, prefix+below+"0") // "0" comes after "/", so this is past that folder
		} else if strings.HasSuffix(files[0], ".go") {
			names = append(names, files[0])
		}
		files = files[next:]
	}
	return names
}

// Units returns the units of the workspace's package in a folder, if there is one.
func (s *Snapshot) Units(dir string) []*workspace.Unit {
	s.watch.note(question{units, dir})
	return s.units.Get(dir, func() []*workspace.Unit {
		if ws := s.Workspace(); ws != nil && ws.PackageOf(dir+"/_") != nil {
			return ws.Units(ws.PackageOf(dir + "/_"))
		}
		return nil
	})
}

// OtherUnits returns the units that other builds add to [Snapshot.Units].
func (s *Snapshot) OtherUnits(dir string) []*workspace.Unit {
	own := s.Units(dir)
	if ws := s.Workspace(); ws != nil && ws.PackageOf(dir+"/_") != nil {
		return ws.AllUnits(ws.PackageOf(dir + "/_"))[len(own):]
	}
	return nil
}

// Importers returns the Go files that import a package, or with a path that ends
// in a slash, any package below it. They may be in any module of the repository.
func (s *Snapshot) Importers(importPath string) []string {
	s.watch.note(question{importers, importPath})
	if !strings.HasSuffix(importPath, "/") {
		return s.importers()[importPath]
	}
	var names []string
	for imported, files := range s.importers() {
		if strings.HasPrefix(imported+"/", importPath) {
			names = append(names, files...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *state) findImporters() map[string][]string {
	byPath := make(map[string][]string)
	for _, name := range s.files() {
		if !strings.HasSuffix(name, ".go") || strings.Contains("/"+name, "/vendor/") || strings.Contains("/"+name, "/testdata/") {
			continue
		}
		var file *workspace.File
		if data, replaced := s.overlay[name]; replaced {
			file = s.disk.replaced(name, data)
		} else {
			file = s.disk.scanned(name)
		}
		for _, imported := range file.Imports {
			byPath[imported.Path] = append(byPath[imported.Path], name)
		}
	}
	return byPath
}

package side

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A Snapshot is the files of a repository: those on disk, with some replaced in
// memory. Nothing is listed, read or type-checked until it is needed. Its
// methods are safe for concurrent use.
type Snapshot struct {
	// Workspace returns the snapshot's Go packages, or nil if they do not load.
	Workspace func() *workspace.Workspace

	files   func() []string
	disk    func(name string) []byte
	overlay map[string][]byte
	seen    *seen
}

// seen is what a snapshot, and those derived from it, have taken from the disk.
type seen struct {
	read   sync.Map // name -> []byte
	listed atomic.Bool
}

// Consulted returns the files that have been read from the disk, and whether the
// repository has been listed. An answer depends on nothing else there.
func (s *Snapshot) Consulted() (read []string, listed bool) {
	for name := range s.seen.read.Range {
		read = append(read, name.(string))
	}
	return read, s.seen.listed.Load()
}

// NewSnapshot returns the repository at root. load gives its workspace, or nil,
// and is called at most once.
func NewSnapshot(ctx context.Context, root string, load func() *workspace.Workspace) *Snapshot {
	seen := new(seen)
	repo := &git.Repo{Root: root}
	return &Snapshot{
		Workspace: sync.OnceValue(load),
		seen:      seen,
		files: sync.OnceValue(func() []string {
			seen.listed.Store(true)
			return list(ctx, repo)
		}),
		disk: func(name string) []byte {
			data, ok := seen.read.Load(name)
			if !ok && filepath.IsLocal(name) {
				content, _ := repo.ReadDisk(name) // what cannot be read tells nothing
				data, _ = seen.read.LoadOrStore(name, content)
			}
			content, _ := data.([]byte)
			return content
		},
	}
}

// SnapshotOf returns the repository as a workspace shows it.
func SnapshotOf(ctx context.Context, ws *workspace.Workspace) *Snapshot {
	s := NewSnapshot(ctx, ws.Root, func() *workspace.Workspace { return ws })
	s.overlay = make(map[string][]byte)
	for _, pkg := range ws.Packages() {
		for _, f := range pkg.Files {
			s.overlay[f.Name] = f.Data
		}
	}
	onDisk := s.files
	s.files = sync.OnceValue(func() []string { return overlaid(onDisk(), s.overlay) })
	return s
}

func list(ctx context.Context, repo *git.Repo) []string {
	names, err := repo.Files(ctx)
	if err != nil { // not a git repository
		_ = fs.WalkDir(os.DirFS(repo.Root), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules") {
				return fs.SkipDir
			} else if err == nil && !entry.IsDir() {
				names = append(names, name)
			}
			return nil
		})
	}
	slices.Sort(names)
	return names
}

func overlaid(names []string, overlay map[string][]byte) []string {
	names = slices.AppendSeq(slices.Clone(names), maps.Keys(overlay))
	names = slices.DeleteFunc(names, func(name string) bool {
		data, ok := overlay[name]
		return ok && data == nil
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// With returns a snapshot in which the named files have other contents; nil
// deletes a file.
func (s *Snapshot) With(overlay map[string][]byte) *Snapshot {
	next := &Snapshot{disk: s.disk, seen: s.seen, overlay: make(map[string][]byte, len(s.overlay)+len(overlay))}
	maps.Copy(next.overlay, s.overlay)
	maps.Copy(next.overlay, overlay)
	next.files = sync.OnceValue(func() []string { return overlaid(s.files(), overlay) })
	next.Workspace = sync.OnceValue(func() *workspace.Workspace {
		if ws := s.Workspace(); ws != nil {
			return ws.With(overlay)
		}
		return nil
	})
	return next
}

// Sides returns the snapshot before changes and after them.
func (s *Snapshot) Sides(changes []edit.Change) (before, after *Snapshot) {
	was, now := make(map[string][]byte), make(map[string][]byte)
	for _, c := range changes {
		was[c.File], now[c.File] = c.Before, c.After
	}
	return s.With(was), s.With(now)
}

// Files returns the names of all files, sorted.
func (s *Snapshot) Files() []string { return s.files() }

// Read returns a file's content, or nil if there is no such file.
func (s *Snapshot) Read(name string) []byte {
	if data, ok := s.overlay[name]; ok {
		return data
	}
	return s.disk(name)
}

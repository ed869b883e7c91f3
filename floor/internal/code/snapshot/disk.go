package snapshot

import (
	"path/filepath"
	"reflect"
	"sync/atomic"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A disk is the work tree that some snapshots share. It reads each file once, so
// that they all see the same.
type disk struct {
	repo   *git.Repo
	loaded atomic.Pointer[workspace.Workspace] // has the Go files, once it is there
	index  graph.Index

	contents cache.Table[string, []byte]
	others   cache.Table[string, *workspace.File] // Go files outside the workspace
	derived  cache.Table[version, any]
}

// A version is one content of a file, told by where it is in memory, and the type
// of something that is made of it.
type version struct {
	start *byte
	size  int
	made  reflect.Type
}

// Derive returns what find makes of a file's content, and remembers that for all the
// snapshots of one repository. V should be a type of the caller's own.
func Derive[V any](s *Snapshot, name string, find func(data []byte) V) V {
	data := s.Read(name)
	if len(data) == 0 {
		return find(data)
	}
	key := version{&data[0], len(data), reflect.TypeFor[V]()}
	return s.disk.derived.Get(key, func() any { return find(data) }).(V)
}

// goFile returns the named file if the workspace has read it already.
func (d *disk) goFile(name string) *workspace.File {
	if ws := d.loaded.Load(); ws != nil {
		if f := ws.File(name); f != nil && f.Data != nil {
			return f
		}
	}
	return nil
}

func (d *disk) read(name string) []byte {
	if f := d.goFile(name); f != nil {
		return f.Data
	}
	if !filepath.IsLocal(name) {
		return nil
	}
	return d.contents.Get(name, func() []byte {
		data, _ := d.repo.ReadDisk(name) // what cannot be read tells nothing
		return data
	})
}

// scanned returns any Go file of the repository.
func (d *disk) scanned(name string) *workspace.File {
	if f := d.goFile(name); f != nil {
		return f
	}
	return d.others.Get(name, func() *workspace.File { return workspace.NewFile(name, d.read(name)) })
}

// replaced returns a Go file that has other content than on disk.
func (d *disk) replaced(name string, data []byte) *workspace.File {
	if ws := d.loaded.Load(); ws != nil {
		return ws.OverlayFile(name, data)
	}
	return workspace.NewFile(name, data)
}

package snapshot

import (
	"path/filepath"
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

package snapshot

import (
	"context"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A disk is the work tree that some snapshots share. It reads each file once, so
// that they all see the same.
type disk struct {
	ctx    context.Context // ends runs of git, which start on demand
	repo   *git.Repo
	loaded atomic.Pointer[workspace.Workspace] // has the Go files, once it is there
	index  graph.Index

	contents sync.Map // name -> []byte
	imported sync.Map // name -> []string
}

func newDisk(ctx context.Context, root string) *disk {
	return &disk{ctx: ctx, repo: &git.Repo{Root: root}}
}

func (d *disk) list() []string {
	names, err := d.repo.Files(d.ctx)
	if err == nil {
		return names
	}
	// It is not a git repository.
	_ = fs.WalkDir(os.DirFS(d.repo.Root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // what cannot be read tells nothing
		case !entry.IsDir():
			names = append(names, name)
		case entry.Name() == ".git" || entry.Name() == "node_modules":
			return fs.SkipDir
		}
		return nil
	})
	return names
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
	known, ok := d.contents.Load(name)
	if !ok {
		data, _ := d.repo.ReadDisk(name) // what cannot be read tells nothing
		known, _ = d.contents.LoadOrStore(name, data)
	}
	return known.([]byte)
}

func (d *disk) imports(name string) (paths []string) {
	if f := d.goFile(name); f != nil {
		for _, imp := range f.Imports {
			paths = append(paths, imp.Path)
		}
		return paths
	}
	known, ok := d.imported.Load(name)
	if !ok {
		known, _ = d.imported.LoadOrStore(name, importsIn(d.read(name)))
	}
	return known.([]string)
}

func importsIn(src []byte) (paths []string) {
	if src == nil {
		return nil // the parser would look on the disk
	}
	file, _ := parser.ParseFile(token.NewFileSet(), "", src, parser.ImportsOnly) // as far as it parses
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		paths = append(paths, imported)
	}
	return paths
}

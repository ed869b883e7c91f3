package lab

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// key hashes all that goes into a test binary, whose package is the first of linked.
func (p *Program) key(linked []*workspace.Package, names []string) cache.Key {
	ws := p.Workspace
	h := cache.NewHash("suite").Keys(ws.Environment()).Bool(p.Fine).Bool(names == nil).String(names...).String(os.Getenv("GOFLAGS"))
	dirs := make(map[string]bool)
	for i, pkg := range linked {
		dirs[pkg.Dir] = true
		h.String(pkg.Path).Bool(p.parts[pkg] != nil)
		for _, f := range pkg.Files {
			if i == 0 || !f.Test {
				h.String(f.Name).Keys(f.Hash)
			}
		}
		for _, name := range pkg.Other {
			h.Keys(contentOf(ws, name))
		}
	}
	// A process that a test starts leaves no word of what it reads.
	testdata := path.Join(linked[0].Dir, "testdata") + "/"
	for _, name := range ws.Files() {
		if by := ws.Embedder(name); strings.HasPrefix(name, testdata) || by != nil && dirs[path.Dir(by.Name)] {
			h.String(name).Keys(contentOf(ws, name))
		}
	}
	return h.Key()
}

// inputs has a hash of each thing that tests read while they ran: the same that go
// test caches its results by.
type inputs map[input]cache.Key

// An input is a variable of the environment, or a file or folder of the repository.
type input struct{ Variable, File string }

func (in input) hash(ws *workspace.Workspace) cache.Key {
	if in.File == "" {
		value, set := os.LookupEnv(in.Variable)
		return cache.NewHash("").Bool(set).String(value).Key()
	}
	return contentOf(ws, in.File)
}

func contentOf(ws *workspace.Workspace, name string) cache.Key {
	data, err := ws.ReadFile(name)
	h := cache.NewHash("").Bool(err == nil).Keys(cache.Sum(data))
	entries, _ := os.ReadDir(ws.Abs(name)) // none if it is no folder
	for _, entry := range entries {
		h.String(entry.Name())
	}
	return h.Key()
}

// add reads the log that -test.testlogfile asks for, of a test that started in the
// folder dir of the copy at root.
func (all inputs) add(ws *workspace.Workspace, root, dir, log string) {
	dir = filepath.Join(root, filepath.FromSlash(dir))
	for line := range strings.Lines(log) {
		var in input
		switch op, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); op {
		case "getenv":
			in.Variable = name
		case "chdir":
			dir = name
		case "open", "stat":
			if !filepath.IsAbs(name) {
				name = filepath.Join(dir, name)
			}
			if name, err := filepath.Rel(root, name); err == nil && filepath.IsLocal(name) {
				in.File = filepath.ToSlash(name)
			}
		}
		if _, known := all[in]; !known && in != (input{}) && in.Variable != "PWD" {
			all[in] = in.hash(ws)
		}
	}
}

// hold reports whether all inputs are as they were.
func (all inputs) hold(ws *workspace.Workspace) bool {
	for in, hash := range all {
		if in.hash(ws) != hash {
			return false
		}
	}
	return true
}

package side

import (
	"path"
	"slices"
	"sync"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// An Index tells which code of a snapshot belongs to checks, without comparing
// anything. It is safe for concurrent use.
type Index struct {
	Snapshot *Snapshot

	mu      sync.Mutex
	program *program.Program
}

// NewIndex returns the index of a snapshot. It is filled as it is asked.
func NewIndex(s *Snapshot) *Index {
	return &Index{Snapshot: s, program: program.Outline(s, s.Workspace())}
}

// Holds reports whether a file is a check's, or one of the named declarations in
// it is. The names start with the import path.
func (x *Index) Holds(file string, decls []string) bool {
	if program.IsTestFile(file) || program.InFolder(file, "testdata") {
		return true
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	dir := path.Dir(file)
	if !isCode(file) || !x.program.MayServeChecks(dir) {
		return false
	}
	return x.program.IsSupport(dir) || slices.ContainsFunc(x.program.Package(dir).Decls, func(d *program.Decl) bool {
		return d.File.Name == file && slices.Contains(decls, d.Ref().String()) && d.IsCheck()
	})
}

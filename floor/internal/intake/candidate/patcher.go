package candidate

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A Patcher makes candidates for the files of a workspace, and applies them. It is
// not for concurrent use.
type Patcher struct {
	ws    *workspace.Workspace
	files map[string]*patch.File
	alike map[cache.Key]uint64 // see identify
}

// NewPatcher returns a patcher for ws.
func NewPatcher(ws *workspace.Workspace) *Patcher {
	return &Patcher{ws, make(map[string]*patch.File), make(map[cache.Key]uint64)}
}

// content returns the named file, or nil if there is none.
func (p *Patcher) content(name string) []byte {
	data, _ := p.ws.ReadFile(name) // nil with any error
	return data
}

func (p *Patcher) file(name string) *patch.File {
	if p.files[name] == nil {
		p.files[name] = patch.NewFile(name, p.content(name), p.ws.PackageName)
	}
	return p.files[name]
}

// Apply returns the changes that candidates, none of which overlap, make together.
func (p *Patcher) Apply(candidates ...*Candidate) (changes []edit.Change, err error) {
	patches := make(map[string][]patch.Patch)
	for _, c := range candidates {
		changes = append(changes, c.whole...)
		for _, one := range c.Patches {
			patches[one.File] = append(patches[one.File], one)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(patches)) {
		change, err := p.file(name).Apply(patches[name]...)
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(change.Before, change.After) || (change.Before == nil) != (change.After == nil) {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// Footprints returns the footprint of each of c's patches.
func (p *Patcher) Footprints(c *Candidate) (footprints []patch.Footprint) {
	for _, one := range c.Patches {
		footprints = append(footprints, p.file(one.File).Footprint(one))
	}
	return footprints
}

// Merge is the cached form of [Patcher.Apply], which spares formatting the files.
func (p *Patcher) Merge(candidates ...*Candidate) ([]edit.Change, error) {
	h := cache.NewHash("merge")
	for _, c := range candidates {
		for _, one := range c.Patches {
			file := p.ws.File(one.File)
			if file == nil || one.Verbatim || one.Delete {
				return p.Apply(candidates...) // there is nothing to format
			}
			h.String(one.File).Keys(file.Hash)
			for _, e := range one.Edits {
				h.Uint(uint64(e.Start)).Uint(uint64(e.End)).String(e.New)
			}
			for _, imp := range one.Imports {
				h.String(imp.Name, imp.Path)
			}
		}
	}
	edits, err := cache.Memo(p.ws.Cache, h.Key(), func() (edits []edit.Edit, err error) {
		changes, err := p.Apply(candidates...)
		for _, c := range changes {
			edits = append(edits, c.Lines()...)
		}
		return edits, err
	})
	if err != nil {
		return nil, err
	}
	return edit.Changes(p.ws.ReadFile, edits)
}

// prepare gives c its patches, and what follows from their text alone.
func (p *Patcher) prepare(c *Candidate, edits []edit.Edit, verbatim bool) {
	byFile := edit.ByFile(edits)
	for _, name := range edit.Files(edits) {
		one, err := p.file(name).Patch(byFile[name])
		if err != nil {
			c.fail("its edits are invalid: " + err.Error())
			return
		}
		if verbatim {
			one = patch.Patch{File: name, Edits: byFile[name], Verbatim: true}
		}
		c.Patches = append(c.Patches, one)
	}
	p.describe(c)
}

// describe gives c the diff and edits of its patches, and judges their text.
func (p *Patcher) describe(c *Candidate) {
	changes, err := p.Apply(c)
	if err != nil {
		c.fail("does not compile: " + err.Error())
		return
	}
	if len(changes) == 0 {
		c.skip("it changes nothing")
	}
	c.Diff, c.Edits = edit.Unified(changes), nil
	for _, change := range changes {
		c.Edits = append(c.Edits, change.Edits()...)
		c.screen(p.ws, change)
		switch file := p.ws.File(change.File); {
		case strings.HasPrefix(change.File, "../"):
			c.skip(change.File + " is outside the repository")
		case file == nil:
		case file.Generated && c.Derivation.Kind != floor.Codegen:
			c.skip("generated: only its generator may change " + change.File)
		case file.Symlink:
			c.skip("symbolic link: other code may share " + change.File)
		}
	}
}

// standard has the packages that fixes often use without importing them, and
// whose names can mean no other.
var standard = map[string]string{
	"bytes": "bytes", "context": "context", "errors": "errors", "filepath": "path/filepath", "fmt": "fmt",
	"http": "net/http", "io": "io", "maps": "maps", "math": "math", "net": "net", "os": "os", "slices": "slices",
	"sort": "sort", "strconv": "strconv", "strings": "strings", "time": "time",
}

// WithImport returns c with the standard import for want of which it causes e, or
// nil if that is not the cause. Some tools leave imports to goimports.
func (p *Patcher) WithImport(c *Candidate, e workspace.Error) *Candidate {
	missing := patch.Import{Path: standard[strings.TrimPrefix(e.Message, "undefined: ")]}
	i := slices.IndexFunc(c.Patches, func(one patch.Patch) bool {
		return one.File == e.File && !one.Verbatim && !slices.Contains(one.Imports, missing)
	})
	if missing.Path == "" || i < 0 {
		return nil
	}
	completed := *c
	completed.Patches = slices.Clone(c.Patches)
	completed.Patches[i].Imports = append(slices.Clip(c.Patches[i].Imports), missing)
	p.describe(&completed)
	return &completed
}

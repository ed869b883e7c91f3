package workspace

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/types/objectpath"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
)

// An Annotator attaches notes to each package as it is made ready for import,
// for the package's importers to read. Analysis facts travel this way.
type Annotator interface {
	// ID changes whenever the notes might.
	ID() string
	// NeedsAll reports whether Annotate must see whole packages. If not, it
	// sees only the function bodies that it asks for, and no elements in the
	// composite literals that initialise variables.
	NeedsAll() bool
	NeedsBody(*ast.FuncDecl) bool
	Annotate(*Checked) []Note
}

// A Note is a piece of data about an object of a package.
type Note struct {
	Object objectpath.Path // "" for the package itself
	Kind   string
	Data   []byte
}

// A library is a package as its importers see it. All of it is computed on
// demand, and at most once.
type library struct {
	*source
	err      error         // why it cannot be imported
	shared   bool          // it is the same in all snapshots
	identity cache.Key     // of one that is shared: see [listing.share]
	stages   atomic.Uint32 // those that it has reached

	key     func() cache.Key
	surface func() *surface
	loaded  func() *loaded
	// unloaded is the export that was made along with the surface.
	unloaded atomic.Pointer[export]
}

// The stages of a library.
const (
	hashed = 1 << iota // it has its surface
	ready              // it is loaded
)

// An export is cached apart from the surface, as a run with nothing to redo
// needs only that.
type export struct {
	Name     string
	Data     []byte   // for gcexportdata
	Mentions []string // the other packages that Data names types of, directly
	Notes    []Note
}

// loaded is a library in memory.
type loaded struct {
	lib     *library // the first with this API
	serial  uint64
	types   *types.Package
	visible []*loaded // itself, and all whose types it exposes
	notes   func() map[types.Object][]Note
}

func brokenLibrary(path string, err error) *library {
	lib := &library{source: &source{path: path}, err: err, shared: true}
	s := &surface{All: cache.NewHash("broken").String(err.Error()).Key()}
	lib.surface = func() *surface { return s }
	lib.stages.Store(hashed | ready)
	return lib
}

func newLibrary(src *source) *library {
	lib := &library{source: src}
	lib.key = sync.OnceValue(func() cache.Key { return src.hash("library").Key() })
	lib.surface = sync.OnceValue(func() *surface {
		defer lib.stages.Or(hashed)
		if src.dep != nil {
			return &surface{All: lib.key()} // it seldom changes, so as a whole
		}
		s, _ := cache.Memo(src.Cache, lib.entry("surface"), func() (*surface, error) {
			e, s := lib.make(func(s *surface) bool { return !src.loads.Has(lib.identityOf(s)) })
			lib.unloaded.Store(e)
			return s, nil
		})
		return s
	})
	lib.loaded = sync.OnceValue(func() *loaded {
		defer lib.stages.Or(hashed | ready)
		defer lib.unloaded.Store(nil)
		if src.dep != nil {
			return lib.load()
		}
		return src.loads.Get(lib.identityOf(lib.surface()), lib.load)
	})
	return lib
}

// identityOf returns what tells the types of a library with a surface from others. An edit
// that leaves a package's API alone leaves it the same types, so that it need not be
// exported again, nor its importers loaded.
func (lib *library) identityOf(s *surface) cache.Key {
	identity := cache.NewHash(lib.path).Keys(s.All)
	for _, mentioned := range lib.find(s.Mentions) {
		identity.Uint(mentioned.loaded().serial)
	}
	return identity.Key()
}

func (lib *library) entry(kind string) cache.Key { return cache.NewHash(kind).Keys(lib.key()).Key() }

// make type-checks the library's source. Its errors are not reported: the
// package's own unit will, and those of a dependency are not the user's. The
// export is nil unless the library is a dependency, or is wanted for its surface.
func (lib *library) make(wanted func(*surface) bool) (e *export, s *surface) {
	lib.eachImport(ready, func(imported *library) { imported.loaded() })
	lib.cpu <- struct{}{}
	defer func() { <-lib.cpu }()

	c := lib.syntax()
	defer c.Release()
	c.check(false)
	e = &export{Name: c.Types.Name()}
	if lib.annotator != nil {
		e.Notes = lib.annotator.Annotate(c)
	}
	api := walkAPI(c)
	e.Mentions = slices.Sorted(maps.Keys(api.mentions))
	if lib.dep == nil {
		if s = api.surface(e); !wanted(s) {
			return nil, s
		}
	}
	e.Data = writeExport(c)
	cache.Put(lib.Cache, lib.entry("export"), e)
	return e, s
}

// syntax returns the library's files, trimmed. An edited package is likely to be edited again,
// so its files are kept for the next version, and leave the file set once nothing holds them.
func (lib *library) syntax() *Checked {
	var last *Checked
	if stored, ok := lib.trimmed.Load(lib.path); ok && lib.edited {
		last = stored.(*Checked)
	}
	c := lib.parse(last)
	for _, file := range c.parsed {
		lib.trim(file)
	}
	if lib.edited {
		for _, file := range c.parsed {
			if tf := c.Fset.File(file.FileStart); tf != nil {
				runtime.AddCleanup(file, c.Fset.RemoveFile, tf)
			}
		}
		c.parsed = nil
		lib.trimmed.Store(lib.path, &Checked{src: lib.source, Files: c.Files, Errors: c.Errors})
	}
	return c
}

// writeExport returns nil if c is too broken to have export data.
func writeExport(c *Checked) (data []byte) {
	defer func() { _ = recover() }()
	// Most of the data repeats other packages' types. [library.load] has those already,
	// so their positions are not worth looking up.
	fset := token.NewFileSet()
	for _, file := range c.Files {
		fset.AddExistingFiles(c.Fset.File(file.FileStart))
	}
	var buf bytes.Buffer
	if gcexportdata.Write(&buf, fset, c.Types) != nil {
		return nil
	}
	return buf.Bytes()
}

// trim cuts from a library's file what neither importers nor the annotator need.
func (lib *library) trim(file *ast.File) {
	if lib.annotator != nil && lib.annotator.NeedsAll() {
		return
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if lib.annotator == nil || !lib.annotator.NeedsBody(decl) {
				decl.Body = nil
			}
		case *ast.GenDecl:
			if decl.Tok == token.VAR {
				ast.Inspect(decl, trimLiteral)
			}
		}
	}
}

func trimLiteral(n ast.Node) bool {
	if lit, ok := n.(*ast.CompositeLit); ok {
		if array, ok := lit.Type.(*ast.ArrayType); ok {
			if _, counted := array.Len.(*ast.Ellipsis); counted {
				return true // the elements of [...]T{} make its type
			}
		}
		lit.Elts = nil
	}
	return true
}

// load imports the export data. The packages that it mentions are loaded whole
// beforehand, so that the importer finds their types and has no cause to add to
// packages that other goroutines are reading.
func (lib *library) load() *loaded {
	e := lib.unloaded.Load()
	if e == nil {
		if e, _ = cache.Get[*export](lib.Cache, lib.entry("export")); e == nil {
			e, _ = lib.make(func(*surface) bool { return true })
		}
	}
	l := &loaded{lib: lib, serial: lib.serial.Add(1)}
	l.visible = []*loaded{l}
	imports := map[string]*types.Package{"unsafe": types.Unsafe}
	for _, mentioned := range lib.find(e.Mentions) {
		for _, v := range mentioned.loaded().visible {
			if imports[v.lib.path] == nil {
				imports[v.lib.path] = v.types
				l.visible = append(l.visible, v)
			}
		}
	}
	var err error
	if l.types, err = gcexportdata.Read(bytes.NewReader(e.Data), lib.Fset, imports, lib.path); err != nil {
		l.types = types.NewPackage(lib.path, e.Name) // importers will say what they miss
		l.types.MarkComplete()
	}
	notes := e.Notes
	l.notes = sync.OnceValue(func() map[types.Object][]Note {
		byObject := make(map[types.Object][]Note)
		for _, note := range notes {
			if note.Object == "" {
				byObject[nil] = append(byObject[nil], note)
			} else if obj, err := objectpath.Object(l.types, note.Object); err == nil {
				byObject[obj] = append(byObject[obj], note)
			}
		}
		return byObject
	})
	return l
}

// find returns the libraries with the given sorted paths among those that src
// imports, directly or not.
func (src *source) find(paths []string) (found []*library) {
	seen := make(map[*library]bool)
	for queue := []*source{src}; len(queue) > 0 && len(found) < len(paths); queue = queue[1:] {
		for _, lib := range queue[0].imports {
			if !seen[lib] && lib.err == nil {
				seen[lib] = true
				queue = append(queue, lib.source)
				if _, ok := slices.BinarySearch(paths, lib.path); ok {
					found = append(found, lib)
				}
			}
		}
	}
	slices.SortFunc(found, func(a, b *library) int { return strings.Compare(a.path, b.path) })
	return found
}

// Import implements [types.Importer].
func (src *source) Import(importPath string) (*types.Package, error) {
	lib, ok := src.imports[importPath]
	switch {
	case importPath == "unsafe":
		return types.Unsafe, nil
	case !ok && importPath != "C": // a blank import that newSource left out
		pkg := types.NewPackage(importPath, path.Base(importPath))
		pkg.MarkComplete()
		return pkg, nil
	case !ok:
		return nil, fmt.Errorf("cannot import %q", importPath)
	case lib.err != nil:
		return nil, lib.err
	}
	return lib.loaded().types, nil
}

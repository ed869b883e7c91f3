package workspace

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
)

// Checked is a parsed and type-checked unit. It is large: keep what you learn
// from it, and let it go.
type Checked struct {
	Unit   *Unit // nil for the library that an [Annotator] is given
	Module *Module
	Fset   *token.FileSet
	Files  []*ast.File // for a unit, in the order of its Files
	Types  *types.Package
	Info   *types.Info
	Sizes  types.Sizes
	// Errors has the syntax errors or, if there are none, the type errors.
	// The other fields are as complete as the errors allow.
	Errors []Error

	src     *source
	parsed  []*ast.File // those of Files that are not another's
	visible map[*types.Package]*loaded
	carried map[*ast.File]*Checked // see [Checked.TypesOf]

	derived sync.Map // see [Derive]
}

// Derive returns a value that depends only on c and key, which find is to work out the
// first time. As with a context, a key's type should be the caller's own.
func Derive[K comparable, V any](c *Checked, key K, find func() V) V {
	value, ok := c.derived.Load(key)
	if !ok {
		value, _ = c.derived.LoadOrStore(key, find())
	}
	return value.(V)
}

// An Error is a fault in a package's source.
type Error struct {
	File         string // relative to the root
	Offset       int
	Line, Column int
	Message      string
	Syntax       bool
}

func (e Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
}

// NewErrors returns those of now that old does not have, wherever they moved to.
func NewErrors(old, now []Error) (fresh []Error) {
	known := make(map[[2]string]int)
	for _, e := range old {
		known[[2]string{e.File, e.Message}]++
	}
	for _, e := range now {
		key := [2]string{e.File, e.Message}
		if known[key]--; known[key] < 0 {
			fresh = append(fresh, e)
		}
	}
	return fresh
}

var errCycle = errors.New("import cycle not allowed")

// Check parses and type-checks the unit.
func (u *Unit) Check() *Checked { return u.recheck(nil) }

// recheck takes the syntax of unchanged files from old, which may be nil.
func (u *Unit) recheck(old *Checked) *Checked {
	c := u.parse(old)
	c.check(true)
	return c
}

// CheckAdded is like [Unit.Check], but leaves out the function bodies and the
// errors of all files but the unit's Added.
func (u *Unit) CheckAdded() *Checked {
	c := u.parse(nil)
	for i, f := range u.Files {
		if !slices.Contains(u.Added, f.Name) {
			c.Files[i] = withoutBodies(c.Files[i])
		}
	}
	c.check(true)
	c.Errors = slices.DeleteFunc(c.Errors, func(e Error) bool { return !e.Syntax && !slices.Contains(u.Added, e.File) })
	return c
}

// parse returns the unit's syntax, with its imports loaded.
func (u *Unit) parse(old *Checked) *Checked {
	src := u.source()
	src.eachImport(ready, func(lib *library) { lib.loaded() })
	c := src.parse(old)
	c.Unit = u
	return c
}

// parse returns the syntax of src, whose imports are loaded. That of unchanged files is
// taken from old, which may be nil.
func (src *source) parse(old *Checked) *Checked {
	c := &Checked{Module: src.module, Fset: src.Fset, Sizes: sizes(src.arch), src: src, visible: make(map[*types.Package]*loaded)}
	for _, lib := range src.imports {
		if lib.err == nil {
			for _, v := range lib.loaded().visible {
				c.visible[v.types] = v
			}
		}
	}
	for i, name := range src.filenames() {
		var file *ast.File
		if old != nil && !slices.ContainsFunc(old.Errors, func(e Error) bool { return e.Syntax }) {
			if at := slices.IndexFunc(old.src.files, src.files[i].same); at >= 0 {
				file = old.Files[at]
			}
		}
		if file == nil {
			file = c.parse(i, name)
			c.parsed = append(c.parsed, file)
		}
		c.Files = append(c.Files, file)
	}
	return c
}

// check type-checks c's files. Type errors are gathered only if report is set.
func (c *Checked) check(report bool) {
	files, size := c.Typed(), 0
	for _, file := range files {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok {
				size += int(fn.End() - fn.Pos())
			}
		}
	}
	_ = c.newChecker(size, report && len(c.Errors) == 0, c.src.Import).Files(files) // the errors are gathered
}

// newChecker returns a checker that fills in c's Types and Info, and its Errors
// if report is set. size is that of the source, if it is known.
func (c *Checked) newChecker(size int, report bool, importer ImporterFunc) *types.Checker {
	src := c.src
	c.Types = types.NewPackage(src.path, "")
	c.Info = NewInfo(size)
	config := &types.Config{
		Importer: importer, GoVersion: src.module.GoVersion, Sizes: c.Sizes, FakeImportC: true,
		Error: func(err error) {
			// A message that starts with a tab continues the last.
			if e, ok := errors.AsType[types.Error](err); ok && report && !strings.HasPrefix(e.Msg, "\t") {
				c.addError(src.Fset.PositionFor(e.Pos, false), e.Msg, false)
			}
		},
	}
	return types.NewChecker(config, src.Fset, c.Types, c.Info)
}

// NewInfo returns room for all that analyzers ask about functions of the given size
// in bytes, which may be 0.
func NewInfo(size int) *types.Info {
	return &types.Info{
		// The hints spare the larger maps their growth.
		Types:        make(map[ast.Expr]types.TypeAndValue, min(size/11, 1<<20)),
		Uses:         make(map[*ast.Ident]types.Object, min(size/16, 1<<20)),
		Defs:         make(map[*ast.Ident]types.Object, size/90),
		Implicits:    make(map[ast.Node]types.Object),
		Instances:    make(map[*ast.Ident]types.Instance),
		Scopes:       make(map[ast.Node]*types.Scope, size/90),
		Selections:   make(map[*ast.SelectorExpr]*types.Selection, size/100),
		FileVersions: make(map[*ast.File]string),
	}
}

func (c *Checked) addError(at token.Position, message string, syntax bool) {
	c.Errors = append(c.Errors, Error{
		File: c.src.Rel(at.Filename), Offset: at.Offset, Line: at.Line, Column: at.Column, Message: message, Syntax: syntax,
	})
}

// parse returns the i'th file's syntax, which is empty if it cannot be read.
func (c *Checked) parse(i int, name string) *ast.File {
	data, err := c.ReadFile(name)
	if c.src.dep == nil {
		err = c.src.files[i].err
	}
	if err != nil {
		c.addError(token.Position{Filename: name}, err.Error(), true)
		file, _ := parser.ParseFile(c.Fset, name, "", parser.SkipObjectResolution) // its emptiness is no second fault
		return file
	}
	file, err := parser.ParseFile(c.Fset, name, data, parser.ParseComments|parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		tf := c.Fset.File(file.FileStart)
		c.addError(tf.PositionFor(tf.Pos(list[0].Pos.Offset), false), list[0].Msg, true)
	}
	return file
}

// Release removes the files from the file set, which otherwise only grows. Their
// positions mean nothing afterwards.
func (c *Checked) Release() {
	for _, file := range c.parsed {
		if tf := c.Fset.File(file.FileStart); tf != nil {
			c.Fset.RemoveFile(tf)
		}
	}
}

// ReadFile returns the content of one of the checked files, given its name in
// the file set. For any other, it reads the disk.
func (c *Checked) ReadFile(abs string) ([]byte, error) {
	if c.src != nil && c.src.dep == nil {
		name := c.src.Rel(abs)
		if i := slices.IndexFunc(c.src.files, func(f *File) bool { return f.Name == name }); i >= 0 {
			return c.src.files[i].Data, nil
		}
	}
	return limit.ReadFile(abs)
}

// Locate returns the file, relative to the root, and the offset of pos. It
// ignores //line directives.
func (c *Checked) Locate(pos token.Pos) (name string, offset int) {
	tf := c.Fset.File(pos)
	if tf == nil {
		return "", 0
	}
	return c.src.Rel(tf.Name()), tf.Offset(pos)
}

// Syntax returns the named file's syntax, or nil if it is not in the unit.
func (c *Checked) Syntax(name string) *ast.File {
	if i := slices.IndexFunc(c.src.files, func(f *File) bool { return f.Name == name }); i >= 0 {
		return c.Files[i]
	}
	return nil
}

// Own reports whether pkg belongs to the workspace.
func (c *Checked) Own(pkg *types.Package) bool {
	if pkg == c.Types {
		return c.src.dep == nil
	}
	v := c.visible[pkg]
	return v != nil && v.lib.dep == nil
}

// Notes returns the [Annotator]'s notes on an object of another package, or on
// that package if obj is nil.
func (c *Checked) Notes(pkg *types.Package, obj types.Object) []Note {
	if v := c.visible[pkg]; v != nil {
		return v.notes()[obj]
	}
	return nil
}

// Annotated yields the arguments for which Notes has any.
func (c *Checked) Annotated() iter.Seq2[*types.Package, types.Object] {
	return func(yield func(*types.Package, types.Object) bool) {
		for pkg, v := range c.visible {
			for obj := range v.notes() {
				if !yield(pkg, obj) {
					return
				}
			}
		}
	}
}

// A Checker type-checks each unit once, for all who look at the same edit. The
// zero Checker is ready for use, by one goroutine.
type Checker struct {
	parent  *Checker
	base    *Workspace // the one that the parent's units are of
	recent  *Recent    // if not nil, it does the checking and owns the results
	checked map[cache.Key]*Checked
}

// Fork returns a checker for an edited form of base. It shares all that the two have in
// common, and is released on its own. What the edit leaves as it was stays with k.
func (k *Checker) Fork(base *Workspace) *Checker {
	return &Checker{parent: k, base: base, recent: k.recent}
}

// Check is [Unit.Check], remembered.
func (k *Checker) Check(u *Unit) *Checked {
	if k.recent != nil {
		return k.recent.check(u)
	}
	for at := k; at != nil; at = at.parent {
		if c := at.checked[u.Key()]; c != nil {
			return c
		}
	}
	var older *Checked
	if k.parent != nil {
		if k.base != nil {
			if same := k.base.UnitOf(u.Files[0].Name); same != nil && same.Key() == u.Key() {
				return k.parent.Check(same)
			}
		}
		for _, c := range k.parent.checked {
			if c.Unit.Path == u.Path {
				older = c
			}
		}
	}
	if k.checked == nil {
		k.checked = make(map[cache.Key]*Checked)
	}
	k.checked[u.Key()] = u.recheck(older)
	return k.checked[u.Key()]
}

// Release releases all that k itself has checked.
func (k *Checker) Release() {
	for _, c := range k.checked {
		c.Release()
	}
	clear(k.checked)
}

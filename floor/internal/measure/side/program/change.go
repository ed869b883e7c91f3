package program

import (
	"go/ast"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// A change is what a diff does to the source, in the names of the old code.
type change struct {
	edited map[Ref]bool // what has another canonical form, or is gone
	gone   map[Ref]bool // a field's name starts with a dot
	fresh  map[Ref]bool // in the names of the new code
	// deprecated has the new versions of the functions that are now so.
	deprecated map[Ref]*Decl
	// The strings that the edited source has now, and those that it loses for good.
	said, unsaid []string
	// redeclared has the names of the methods that an interface loses, or has with another type.
	redeclared []string
	// files has the base names of the changed programs and settings that are not Go.
	files []string
	// leads has the folders from which imports lead to an edited declaration.
	leads map[string]bool
	// modules has the dependencies that move to another version.
	modules  []string
	affected map[*Decl]bool
	// shrinking is the part of the change that only takes code out of functions.
	shrinking *change
}

func newChange() *change {
	return &change{edited: map[Ref]bool{}, gone: map[Ref]bool{}, fresh: map[Ref]bool{}, deprecated: map[Ref]*Decl{}, leads: map[string]bool{}, affected: map[*Decl]bool{}}
}

func (d *Diff) sourceChange() *change {
	if d.change != nil {
		return d.change
	}
	d.change = newChange()
	d.change.shrinking = newChange()
	for _, pair := range d.Pairs {
		b, a := pair.Before, pair.After
		if b != nil && a != nil && a.Func != nil && a.IsDeprecated() && !b.IsDeprecated() {
			d.change.deprecated[b.Ref()] = a
		}
		switch {
		case b == nil && !a.IsCheck():
			d.noteAddition(a)
		case b != nil && !b.Test && d.Changed(pair) && !b.IsCheck():
			d.noteEdit(b.Package, b.Name)
			d.noteRegistries(b.Package)
			d.noteLosses(pair)
			d.noteMethods(pair)
			d.change.noteText(stringsOf(b), stringsOf(a))
			if d.onlyLosesCode(pair) {
				d.change.shrinking.note(d.Before, b.Package, b.Name)
			}
		}
	}
	for _, name := range d.Others {
		d.change.modules = append(d.change.modules, slices.DeleteFunc(d.movedModules(name), IsTestLibrary)...)
		d.noteEmbedders(name)
		if IsProgram(name) && !InFolder(name, "testdata") && d.Before.Tree.Read(name) != nil {
			d.change.files = append(d.change.files, path.Base(name))
		}
	}
	return d.change
}

func (d *Diff) noteEdit(pkg *Package, name string) { d.change.note(d.Before, pkg, name) }

func (c *change) note(old *Program, pkg *Package, name string) {
	c.edited[Ref{pkg.Path, name}] = true
	for queue := []string{pkg.Dir}; len(queue) > 0; queue = queue[1:] {
		if dir := queue[0]; !c.leads[dir] {
			c.leads[dir] = true
			for _, importer := range old.Tree.Importers(old.importPath(dir)) {
				queue = append(queue, path.Dir(importer))
			}
		}
	}
}

var programFile = regexp.MustCompile(`\.(sh|bash|py|rb|pl|lua|[cm]?js|[jt]sx?)$|^\.github/workflows/`)

// IsProgram reports whether a file that is not Go is code all the same, which Go's tests may run.
func IsProgram(name string) bool { return programFile.MatchString(name) }

// noteAddition notes a new declaration, and the old ones that it changes: a type that
// gains a method which libraries call, and the variables in which an init registers.
func (d *Diff) noteAddition(a *Decl) {
	d.change.fresh[a.Ref()] = true
	d.change.noteText(nil, stringsOf(a))
	if a.Receiver() != "" && IsCalledUnseen(a.Ident.Name) {
		d.noteEdit(a.Package, a.Receiver())
	}
	if a.Name != "init" {
		return
	}
	for _, ref := range a.fills(a.Resolve) {
		if v := a.Resolve(ref); v != nil && v.Kind == token.VAR {
			d.noteEdit(v.Package, v.Name)
		}
	}
}

// noteRegistries notes the variables of other packages in which an edited one puts its code as it starts:
//
//	func init() { formats.Register("html", &writer{}) }
func (d *Diff) noteRegistries(pkg *Package) {
	for _, start := range pkg.byName["init"] {
		if start.Test {
			continue
		}
		for _, ref := range start.fills(start.Resolve) {
			if v := start.Resolve(ref); v != nil && v.Kind == token.VAR && v.Package != pkg && !start.Refs()[ref] {
				d.noteEdit(v.Package, v.Name)
			}
		}
	}
}

// noteLosses notes a declaration that is gone, or the members that a type has lost.
func (d *Diff) noteLosses(pair Pair) {
	b := pair.Before
	if pair.After == nil {
		d.change.gone[b.Ref()] = true
		return
	}
	for _, id := range members(b) {
		field := Ref{b.Package.Path, "." + id.Name}
		if _, renamed := d.renamed[field]; !renamed && !hasName(members(pair.After), id.Name) {
			d.change.gone[field] = true
			d.change.gone[Ref{b.Package.Path, b.Name + field.Name}] = true
		}
	}
}

// noteMethods notes the methods of an interface that do not stay as they were.
func (d *Diff) noteMethods(pair Pair) {
	methods := func(x *Decl) map[string]string {
		forms := make(map[string]string)
		if x != nil && x.Kind == token.TYPE {
			for declared := range astutil.Find[*ast.InterfaceType](x.Node) {
				for _, method := range declared.Methods.List {
					forms[astpart.Last(method.Names).String()] = d.Key(x.File, method.Type)
				}
			}
		}
		return forms
	}
	now := methods(pair.After)
	for name, form := range methods(pair.Before) {
		if now[name] != form {
			d.change.redeclared = append(d.change.redeclared, name)
		}
	}
}

// RedeclaredMethods returns the names of the methods that an interface of the source loses, or has with another type.
func (d *Diff) RedeclaredMethods() []string { return d.sourceChange().redeclared }

// noteEmbedders notes the variables of the source that embed a changed file.
func (d *Diff) noteEmbedders(name string) {
	if InFolder(name, "testdata") {
		return
	}
	for _, v := range d.Before.Embedders(name) {
		d.noteEdit(v.Package, v.Name)
		d.change.noteText(strings.Split(string(d.Before.Tree.Read(name)), "\n"), strings.Split(string(d.After.Tree.Read(name)), "\n"))
	}
}

// IsGone reports whether e, in old code, names a part of the source that the diff removes.
func (d *Diff) IsGone(f *File, e ast.Expr) bool {
	if field := f.Field(e); field != nil {
		return d.sourceChange().gone[Ref{field.Pkg().Path(), "." + field.Name()}]
	}
	if text, ok := f.StringValue(e); ok && astutil.Is[*ast.BasicLit](e) {
		return d.sourceChange().isUnsaid(text)
	}
	ref, ok := f.RefOf(e)
	return ok && d.sourceChange().gone[ref]
}

// Retired returns the function that an old call runs if the diff deletes it, what it becomes if the diff deprecates it, and else nil.
func (d *Diff) Retired(f *File, call *ast.CallExpr) *Decl {
	if d.IsGone(f, call.Fun) {
		return f.Resolve(f.Callee(call))
	}
	return d.sourceChange().deprecated[f.Callee(call)]
}

// IsNewSource reports whether ref, in new code, names source that the diff adds.
func (d *Diff) IsNewSource(ref Ref) bool { return d.sourceChange().fresh[ref] }

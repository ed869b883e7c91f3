package workspace

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// Most of the time to check a package goes into the function bodies of files that an
// edit leaves alone. They mean what they did unless they name a declaration that has
// changed, so a walk through history carries their types from one version to the next.

// TypesOf returns the version of c that has the types in the bodies of one of its files.
// That is c itself, unless it comes from a [Recent]. The objects of another version
// have the names and the types of c's, but are not the same ones.
func (c *Checked) TypesOf(file *ast.File) *Checked {
	if older := c.carried[file]; older != nil {
		return older
	}
	return c
}

// Typed returns the part of c's syntax whose types c itself has.
func (c *Checked) Typed() []*ast.File {
	files := slices.Clone(c.Files)
	for i, file := range files {
		if c.carried[file] != nil {
			files[i] = withoutBodies(file)
		}
	}
	return files
}

// versions returns c and all those from which it carries types.
func (c *Checked) versions() []*Checked {
	all := []*Checked{c}
	for _, older := range c.carried {
		if !slices.Contains(all, older) {
			all = append(all, older)
		}
	}
	return all
}

// retire leaves c good only for the files whose types it has itself. Were it to hold on to
// the versions before it, and those to theirs, all of history would stay in memory.
func (c *Checked) retire() {
	for file := range c.carried {
		c.carried[file] = c
	}
}

// carryOver is like recheck, but leaves out the bodies whose types old has, and all type errors.
func (u *Unit) carryOver(old *Checked) *Checked {
	c := u.parse(old)
	c.carried = make(map[*ast.File]*Checked)
	for _, file := range c.Files {
		if slices.Contains(old.Files, file) && old.Module.GoVersion == c.Module.GoVersion {
			c.carried[file] = old.TypesOf(file)
		}
	}
	c.limitVersions()
	c.check(false)
	if guessed := len(c.carried); guessed > 0 {
		if maps.DeleteFunc(c.carried, driftOf(old, c).bearsOn); len(c.carried) < guessed {
			c.check(false)
		}
	}
	return c
}

// maxVersions bounds the versions of a unit from which one carries types. Each holds all the
// declarations of its package, however few of its files are still in use.
const maxVersions = 6

// limitVersions stops carrying the types of the versions that have the least source left.
func (c *Checked) limitVersions() {
	size := make(map[*Checked]token.Pos)
	for file, older := range c.carried {
		size[older] += file.FileEnd - file.FileStart
	}
	largest := slices.SortedFunc(maps.Keys(size), func(a, b *Checked) int { return cmp.Compare(size[b], size[a]) })
	largest = largest[:min(len(largest), maxVersions)]
	maps.DeleteFunc(c.carried, func(_ *ast.File, older *Checked) bool { return !slices.Contains(largest, older) })
}

// withoutBodies returns a copy of a file that only declares its functions.
func withoutBodies(file *ast.File) *ast.File {
	bare := *file
	bare.Decls = slices.Clone(file.Decls)
	for i, decl := range bare.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			bare.Decls[i] = &ast.FuncDecl{Doc: fn.Doc, Recv: fn.Recv, Name: fn.Name, Type: fn.Type}
		}
	}
	return &bare
}

// A drift is how the declarations that a unit sees differ between two of its versions.
type drift struct {
	names map[string]bool // of all that differ
	stale map[string]bool // the descriptions of those that are gone, or are others now
	// reshaped has the names of the types that gain, lose or change a field or a method.
	reshaped map[string]bool
	// hiding has the names of new fields and methods that may hide an embedded type's.
	hiding map[string]bool
	// total is set if a type is of another sort. Code may hold a value of it, and not name it.
	total bool
}

func driftOf(old, now *Checked) drift {
	earlier := map[string]*types.Package{old.Types.Path(): old.Types}
	for pkg := range old.visible {
		earlier[pkg.Path()] = pkg
	}
	d := drift{names: map[string]bool{}, stale: map[string]bool{}, reshaped: map[string]bool{}, hiding: map[string]bool{}}
	for _, pkg := range append(slices.Collect(maps.Keys(now.visible)), now.Types) {
		if before := earlier[pkg.Path()]; before != nil && before != pkg {
			d.add(old.declarations(before), now.declarations(pkg))
		}
	}
	return d
}

func (d *drift) add(was, now map[member]string) {
	for m, description := range was {
		if now[m] != description {
			d.names[m.name], d.stale[description], d.reshaped[m.owner] = true, true, true
			d.total = d.total || strings.HasPrefix(description, "type ") && now[m] != ""
		}
	}
	for m := range now {
		if was[m] == "" {
			d.names[m.name], d.reshaped[m.owner] = true, true
			d.hiding[m.name] = d.hiding[m.name] || strings.Contains(was[member{name: m.owner}], " embeds ")
		}
	}
}

// bearsOn reports whether a file may now mean something else than it did in a version of its unit.
func (d drift) bearsOn(file *ast.File, in *Checked) (found bool) {
	if d.total || len(d.names) == 0 {
		return d.total
	}
	ast.Inspect(file, func(n ast.Node) bool {
		if spec, ok := n.(*ast.TypeSpec); ok && d.reshaped[spec.Name.Name] {
			found = true
		} else if id, ok := n.(*ast.Ident); ok && d.names[id.Name] && in.Info.Defs[id] == nil {
			obj := in.Info.Uses[id] // a new name may resolve it at last, or hide one of Go's own
			found = found || obj == nil || obj.Parent() == types.Universe || d.hiding[id.Name] || d.stale[describe(obj)]
		}
		return !found
	})
	return found
}

// A member is a name of a package or, if it has an owner, a field or a method.
type member struct{ owner, name string }

// declarations describes the members of a package that c sees.
func (c *Checked) declarations(pkg *types.Package) map[member]string {
	type declarationsKey struct{ *types.Package }
	return Derive(c, declarationsKey{pkg}, func() map[member]string {
		all := make(map[member]string)
		for _, name := range pkg.Scope().Names() {
			obj := pkg.Scope().Lookup(name)
			all[member{name: name}] = describe(obj)
			for _, part := range partsOf(obj) {
				all[member{name, part.Name()}] = describe(part)
			}
		}
		return all
	})
}

// partsOf returns the fields and the methods that come with the declaration of a type.
func partsOf(obj types.Object) (parts []types.Object) {
	named, ok := obj.Type().(*types.Named)
	if !ok || named.Obj() != obj {
		return nil
	}
	methods := named.Methods()
	switch t := named.Underlying().(type) {
	case *types.Struct:
		for field := range t.Fields() {
			parts = append(parts, field)
		}
	case *types.Interface:
		methods = t.Methods()
	}
	for method := range methods {
		parts = append(parts, method)
	}
	return parts
}

// describe returns all that code which names an object relies on. A type may gain or
// lose one of its own parts and stay what it was.
func describe(obj types.Object) string {
	switch obj := obj.(type) {
	case *types.Const:
		return obj.String() + " = " + obj.Val().ExactString()
	case *types.Func:
		return obj.Origin().String()
	case *types.Var:
		return obj.Origin().String()
	case *types.TypeName:
		text := "type " + types.Unalias(obj.Type()).String()
		switch t := obj.Type().Underlying().(type) {
		case *types.Struct:
			for field := range t.Fields() {
				if field.Embedded() {
					text += " embeds " + field.Type().String()
				}
			}
			return text
		case *types.Interface:
			return text + " interface"
		default:
			return text + " " + t.String()
		}
	}
	return obj.String()
}

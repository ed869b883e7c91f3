package program

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A Diff is the Go code on both sides of an edit.
type Diff struct {
	Before, After *Program
	// Old and New are the edited files that exist on each side.
	Old, New []*File
	// Pairs has every declaration of those files, changed or not.
	Pairs []Pair
	// Others are the edited files that are not Go code.
	Others []string

	renamed map[Ref]Ref       // a field's name starts with a dot
	moved   map[string]string // import paths
	retyped map[Ref]bool      // the types that are declared otherwise than they were
	// columns has the new fields of one check's own structs; see [Diff.WithColumns].
	columns        map[*types.Var]bool
	anyErrorPasses bool // see [Diff.ForAnyError]

	changed map[Pair]bool // see [Diff.Changed]

	// What has been worked out from Pairs so far.
	change   *change
	added    *additions
	migrated *migration
	paired   map[*Decl]bool
}

// Only returns the part of d with some of its declarations and files.
func (d *Diff) Only(pair func(Pair) bool, file func(name string) bool) *Diff {
	part := *d
	dropsFile := func(f *File) bool { return !file(f.Name) }
	part.Pairs = slices.DeleteFunc(slices.Clone(d.Pairs), func(p Pair) bool { return !pair(p) })
	part.Old = slices.DeleteFunc(slices.Clone(d.Old), dropsFile)
	part.New = slices.DeleteFunc(slices.Clone(d.New), dropsFile)
	part.Others = slices.DeleteFunc(slices.Clone(d.Others), func(name string) bool { return !file(name) })
	part.change, part.added, part.migrated, part.paired = nil, nil, nil, nil
	return &part
}

// forOneCheck returns a copy of d that shares all that has to be worked out.
func (d *Diff) forOneCheck() *Diff {
	d.additions()
	d.migration()
	return new(*d)
}

// A Pair is a declaration before and after. One of them may be nil.
type Pair struct{ Before, After *Decl }

// Places returns where a node of each side is. Either may be nil.
func (p Pair) Places(b, a ast.Node) (before, after signal.Place) {
	if b != nil {
		before = p.Before.Place(b)
	}
	if a != nil {
		after = p.After.Place(a)
	}
	return before, after
}

// NewDiff loads the named Go files in which two trees differ, and pairs their
// declarations. The checker supplies types; it is nil if the workspace is not to
// be loaded.
func NewDiff(before, after *snapshot.Snapshot, checker *workspace.Checker, names, others []string) *Diff {
	d := &Diff{
		Before: New(before, checker, names...), After: New(after, checker, names...), Others: others,
		renamed: make(map[Ref]Ref), moved: make(map[string]string), retyped: make(map[Ref]bool), changed: make(map[Pair]bool),
	}
	var removed, added []*Decl
	for _, name := range names {
		b, a := d.Before.Package(path.Dir(name)).File(name), d.After.Package(path.Dir(name)).File(name)
		if b != nil {
			d.Old, removed = append(d.Old, b), append(removed, b.Decls...)
		}
		if a != nil {
			d.New, added = append(d.New, a), append(added, a.Decls...)
		}
	}
	d.findModules()
	d.findImports()
	d.findMoves(removed, added)
	d.findRetyped(removed, added)
	d.pairAll(removed, added)
	return d
}

// KeepsSubjects reports whether a check still calls all the source that it did, unless
// that is gone.
func (d *Diff) KeepsSubjects(p Pair) bool {
	return d.keptSubjects(p.Before, p.After, d.sourceChange().gone) == 1
}

// KeepsMostSubjects is like [Diff.KeepsSubjects] for two thirds of that source.
func (d *Diff) KeepsMostSubjects(p Pair) bool {
	return d.keptSubjects(p.Before, p.After, d.sourceChange().gone) >= mostSubjects
}

const mostSubjects = 2.0 / 3

// keptSubjects returns the share of the functions under test that b calls, and a names too.
func (d *Diff) keptSubjects(b, a *Decl, gone map[Ref]bool) float64 {
	subjects, kept := make(map[Ref]bool), 0
	for call := range astutil.Find[*ast.CallExpr](b.Node) {
		if callee := b.Callee(call); !subjects[callee] && !gone[callee] && b.CallsSubject(call) {
			subjects[callee] = true
			if a.Refs()[d.Current(b.File, callee)] {
				kept++
			}
		}
	}
	if len(subjects) == 0 {
		return 1
	}
	return float64(kept) / float64(len(subjects))
}

// findMoves notes each package whose code has gone whole to a new folder.
func (d *Diff) findMoves(removed, added []*Decl) {
	for _, b := range removed {
		if b.Test || d.moved[b.Package.Path] != "" || len(d.After.Tree.GoFiles(b.Package.Dir)) > 0 {
			continue
		}
		for _, a := range added {
			if a.Name == b.Name && b.Name != "init" && len(d.Before.Tree.GoFiles(a.Package.Dir)) == 0 {
				d.moved[b.Package.Path] = a.Package.Path
			}
		}
	}
}

// findRetyped notes each type that keeps its name and changes its declaration.
func (d *Diff) findRetyped(removed, added []*Decl) {
	old := make(map[Ref]*Decl)
	for _, b := range removed {
		old[b.Ref()] = b
	}
	for _, a := range added {
		if b := old[a.Ref()]; b != nil && a.Kind == token.TYPE && !(Pair{b, a}).Respelt() {
			d.retyped[a.Ref()] = true
		}
	}
}

// OnBothSides reports whether a declaration has a counterpart on the other side.
func (d *Diff) OnBothSides(x *Decl) bool {
	if d.paired == nil {
		d.paired = make(map[*Decl]bool)
		for _, p := range d.Pairs {
			both := p.Before != nil && p.After != nil
			d.paired[p.Before], d.paired[p.After] = both, both
		}
	}
	both, edited := d.paired[x]
	return both || !edited
}

// IsNew reports whether ref, in new code, names a declaration that the diff adds.
func (d *Diff) IsNew(f *File, ref Ref) bool {
	x := f.Resolve(ref)
	return x != nil && !d.OnBothSides(x)
}

// Adds is like [Diff.IsNew], but loads no package that the diff leaves alone.
func (d *Diff) Adds(ref Ref) bool { return d.additions().decls[ref] }

// members returns the names of a struct's fields, embedded or not, or an interface's methods.
func members(d *Decl) (names []*ast.Ident) {
	if d.Kind == token.TYPE {
		for list := range astutil.Find[*ast.FieldList](d.Node.(*ast.TypeSpec).Type) {
			for _, field := range list.List {
				names = append(names, field.Names...)
				if embedded := astpart.Last(slices.Collect(astutil.Find[*ast.Ident](astpart.Uninstantiated(field.Type)))); field.Names == nil && astutil.Is[*types.Var](d.Info.Defs[embedded]) {
					names = append(names, embedded)
				}
			}
			break
		}
	}
	return names
}

// Current returns the name that a declaration has after the diff, given the
// one that it has in f.
func (d *Diff) Current(f *File, ref Ref) Ref {
	if f.Package.Program == d.After {
		return ref
	}
	if now, ok := d.renamed[ref]; ok {
		return now
	}
	if receiver, method, ok := strings.Cut(ref.Name, "."); ok && receiver != "" {
		owner := d.Current(f, Ref{ref.Path, receiver})
		return Ref{owner.Path, owner.Name + "." + method}
	}
	if now, ok := d.moved[ref.Path]; ok {
		ref.Path = now
	} else {
		ref.Path = d.Before.currentPath(ref.Path)
	}
	return ref
}

// Moved returns the folder that holds, after the diff, what dir held before.
func (d *Diff) Moved(dir string) string {
	for _, f := range d.New {
		if d.moved[d.Before.importPath(dir)] == f.Package.Path {
			return f.Package.Dir
		}
	}
	return dir
}

// steady reports whether ref is a constant of f's own tests whose value the
// diff does not change.
func (d *Diff) steady(f *File, ref Ref) bool {
	if ref.Path != f.Package.Path || !f.Test {
		return false
	}
	own := f.Package.Lookup(ref.Name)
	if own == nil || !own.Test || own.Kind != token.CONST || own.Value == nil {
		return false
	}
	for used := range own.Refs() {
		if f.Own(used) {
			return false
		}
	}
	b, a := d.Before.Package(f.Package.Dir).Lookup(ref.Name), d.After.Package(f.Package.Dir).Lookup(ref.Name)
	return b == nil || a == nil || b.Text(b.Node) == a.Text(a.Node)
}

// Changed reports whether a declaration differs in more than its form hides.
func (d *Diff) Changed(p Pair) bool {
	if p.Before == nil || p.After == nil {
		return true
	}
	return memo(d.changed, p, func(p Pair) bool {
		b, a := p.Before.Constant(), p.After.Constant()
		return b != nil && a != nil && b.ExactString() != a.ExactString() ||
			!p.Respelt() && d.Key(p.Before.File, p.Before.Node) != d.Key(p.After.File, p.After.Node)
	})
}

// Respelt reports whether a declaration is the same code, in the same words or
// in others. Its comments may differ.
func (p Pair) Respelt() bool {
	return p.untouched() || p.Before.ExactForm() == p.After.ExactForm()
}

// untouched reports whether a declaration has the same text, in the same package,
// and each import name that it could use means what it did.
func (p Pair) untouched() bool {
	b, a := p.Before, p.After
	current := b.Package.Program.currentPath
	if current(b.Package.Path) != a.Package.Path || b.Syntax.Name.Name != a.Syntax.Name.Name || b.Text(b.Node) != a.Text(a.Node) {
		return false
	}
	for _, spec := range b.Syntax.Imports {
		was := strings.Trim(spec.Path.Value, `"`)
		if b.Own(Ref{Path: was}) || b.Test { // a dependency that moves may do something else for the source
			was = current(was)
		}
		kept := slices.ContainsFunc(a.Syntax.Imports, func(now *ast.ImportSpec) bool {
			return strings.Trim(now.Path.Value, `"`) == was && now.Name.String() == spec.Name.String()
		})
		if !kept && b.mayUse(spec) {
			return false
		}
	}
	return true
}

// mayUse reports whether d uses an import, or there is no telling.
func (d *Decl) mayUse(spec *ast.ImportSpec) bool {
	name := d.Info.PkgNameOf(spec)
	return name == nil || name.Name() == "." || name.Imported().Scope().Len() == 0 || d.Uses(d.Node, name)
}

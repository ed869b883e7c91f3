package program

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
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

// pairAll pairs declarations by ever looser keys.
func (d *Diff) pairAll(removed, added []*Decl) {
	// match pairs the declarations that have the same key. With unique, no
	// other on either side may have it.
	match := func(unique bool, key func(*Decl) string) (found bool) {
		if len(removed) == 0 || len(added) == 0 {
			return false
		}
		olds, news := groupBy(removed, key), groupBy(added, key)
		paired := make(map[*Decl]bool)
		for _, k := range slices.Sorted(maps.Keys(olds)) {
			if k == "" || unique && len(olds[k])+len(news[k]) != 2 {
				continue
			}
			for i := range min(len(olds[k]), len(news[k])) {
				d.pair(olds[k][i], news[k][i])
				paired[olds[k][i]], paired[news[k][i]] = true, true
			}
		}
		removed = slices.DeleteFunc(removed, func(b *Decl) bool { return paired[b] })
		added = slices.DeleteFunc(added, func(a *Decl) bool { return paired[a] })
		return len(paired) > 0
	}
	name := func(x *Decl) string { return d.Current(x.File, x.Ref()).String() }
	match(false, func(x *Decl) string { return name(x) + x.File.Name + x.Text(x.Node) })
	match(false, func(x *Decl) string { return name(x) + x.Text(x.Node) })
	match(false, func(x *Decl) string { // of several with one name, as _ may have
		if x.Name == "_" || x.Name == "init" {
			return x.File.Name + x.ExactForm()
		}
		return ""
	})
	match(true, func(x *Decl) string { // a test may give up its name to another
		if !x.IsTest() || x.Statements() == nil || x.Receiver() != "" {
			return ""
		}
		return x.File.Name + x.Name[:1] + x.Text(x.Func.Body)
	})
	match(false, func(x *Decl) string { return name(x) + x.File.Name })
	names := groupBy(slices.Concat(removed, added), func(x *Decl) string { return strings.ToLower(x.Ident.Name) })
	// One rename can bring the next to light.
	for found := true; found; {
		found = match(false, name) ||
			match(false, func(x *Decl) string { return d.shape(x, true) }) ||
			match(true, func(x *Decl) string { return d.usersKey(x, names) }) ||
			match(true, func(x *Decl) string { return d.shape(x, false) })
	}
	// A type may get another name along with its members, or as they are exported.
	match(true, func(x *Decl) string {
		var names []string
		for _, id := range members(x) {
			names = append(names, strings.ToLower(id.Name))
		}
		if slices.Sort(names); len(names) < 2 {
			return ""
		}
		return x.Package.Dir + " " + strings.Join(names, " ")
	})
	match(false, name) // its methods
	// A function may become a method, or the other way round.
	all := slices.Concat(removed, added)
	match(true, func(x *Decl) string {
		isFunction := func(y *Decl) bool {
			return y.Func != nil && y.Package.Dir == x.Package.Dir && strings.EqualFold(y.Name, x.Ident.Name)
		}
		if x.Func == nil || x.Test || x.RunsFirst() || !slices.ContainsFunc(all, isFunction) {
			return ""
		}
		return x.Package.Dir + "." + strings.ToLower(x.Ident.Name)
	})
	// A test may move to another folder, and so may code that stays as it is.
	match(true, func(x *Decl) string {
		switch {
		case x.Test:
			return x.Name
		case x.RunsFirst() || x.Name == "main" || x.Name == "_":
			return ""
		}
		return x.Name + x.Text(x.Node)
	})
	// Other code that moves has to name its neighbours otherwise, and may come to be exported or no longer be.
	all = slices.Concat(removed, added)
	match(true, func(x *Decl) string {
		isLike := func(y *Decl) bool {
			return y.Package.Dir != x.Package.Dir && strings.EqualFold(y.Name, x.Name) && x.Words(x.Node).Likeness(y.Words(y.Node)) > 0.6
		}
		if x.Test || x.RunsFirst() || x.Name == "main" || x.Name == "_" || !slices.ContainsFunc(all, isLike) {
			return ""
		}
		return x.Kind.String() + strings.ToLower(x.Name)
	})
	// A function may get a new name along with an edit.
	successors := d.successors(removed, added)
	match(true, func(x *Decl) string { return successors[x] })
	for _, b := range removed {
		d.Pairs = append(d.Pairs, Pair{Before: b})
	}
	for _, a := range added {
		d.Pairs = append(d.Pairs, Pair{After: a})
	}
}

// successors gives each test or function of the source that is gone, and the new one of its package
// that is most like it, a key of their own. That must still call two thirds of the source
// that the old one did, apart from what is gone too.
func (d *Diff) successors(removed, added []*Decl) map[*Decl]string {
	const leastLikeness, fewestWords = 0.6, 20 // short functions are alike by chance
	gone := make(map[Ref]bool)
	for _, b := range removed {
		gone[b.Ref()] = true
	}
	keys := make(map[*Decl]string)
	isCandidate := func(x *Decl) bool {
		return x.Func != nil && x.Func.Body != nil && keys[x] == "" && (x.IsTest() || !x.Test && !x.RunsFirst() && len(x.bodyWords()) >= fewestWords)
	}
	sort := func(x *Decl) string { // a test stays a test, and a method stays with its type
		if x.Test {
			return x.Name[:1]
		}
		return d.Current(x.File, Ref{x.Package.Path, x.Receiver()}).String()
	}
	for _, b := range removed {
		var best *Decl
		most := leastLikeness
		for _, a := range added {
			if !isCandidate(b) || !isCandidate(a) || a.Package.Dir != b.Package.Dir || sort(a) != sort(b) {
				continue
			}
			if score := b.Likeness(a); score > most && d.keptSubjects(b, a, gone) >= mostSubjects {
				best, most = a, score
			}
		}
		if best != nil {
			keys[b], keys[best] = b.Ref().String(), b.Ref().String()
		}
	}
	return keys
}

// usersKey returns the same for two functions or variables of the source, on either side, if the same
// edited declarations of the source name them. However much one changes, that shows its place. The key is empty
// if none does, or if it has a namesake elsewhere on the other side, which is more likely what it has become.
func (d *Diff) usersKey(x *Decl, byName map[string][]*Decl) string {
	hasMoved := slices.ContainsFunc(byName[strings.ToLower(x.Ident.Name)], func(y *Decl) bool {
		return y.Package.Program != x.Package.Program && (y.Package.Dir != x.Package.Dir || y.Receiver() != x.Receiver())
	})
	if x.Test || x.RunsFirst() || x.Func == nil && x.Kind != token.VAR || hasMoved {
		return ""
	}
	var users []int
	for i, p := range d.Pairs {
		user := p.Before
		if x.Package.Program == d.After {
			user = p.After
		}
		if !user.Test && user.Spells(x.Ident.Name) && user.Refs()[x.Ref()] {
			users = append(users, i)
		}
	}
	if users == nil {
		return ""
	}
	owner := d.Current(x.File, Ref{x.Package.Path, x.Receiver()})
	return fmt.Sprint(owner, x.Kind, users)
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

func groupBy(decls []*Decl, key func(*Decl) string) map[string][]*Decl {
	groups := make(map[string][]*Decl)
	for _, d := range decls {
		k := key(d)
		groups[k] = append(groups[k], d)
	}
	return groups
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

// shape returns what a declaration is apart from its name: all of it, or just
// the signature of a function of the source.
func (d *Diff) shape(x *Decl, whole bool) string {
	if x.RunsFirst() || x.Name == "_" || x.Name == "main" || !whole && (x.Func == nil || x.Test) {
		return ""
	}
	owner := d.Current(x.File, Ref{x.Package.Path, x.Receiver()})
	text := owner.String() + x.Kind.String()
	if x.Func != nil && !whole {
		return text + d.Key(x.File, x.Func.Type)
	}
	text += d.Key(x.File, x.Node)
	if v := x.Constant(); v != nil {
		text += v.ExactString()
	}
	if x.Receiver() != "" {
		return strings.ReplaceAll(text, " "+x.Ident.Name+" ", " itself ")
	}
	return strings.ReplaceAll(text, d.Current(x.File, x.Ref()).String()+" ", "itself ")
}

func (d *Diff) pair(b, a *Decl) {
	d.Pairs = append(d.Pairs, Pair{b, a})
	if d.Current(b.File, b.Ref()) != a.Ref() {
		d.renamed[b.Ref()] = a.Ref()
	}
	was, now := members(b), members(a)
	for i, id := range was {
		// A member that is renamed only changes its case, or keeps its place.
		j := slices.IndexFunc(now, func(other *ast.Ident) bool { return strings.EqualFold(other.Name, id.Name) })
		if j < 0 && len(was) == len(now) {
			j = i
		}
		if j >= 0 && !hasName(now, id.Name) && !hasName(was, now[j].Name) {
			d.renamed[Ref{b.Package.Path, "." + id.Name}] = Ref{a.Package.Path, "." + now[j].Name}
			d.renamed[Ref{b.Package.Path, b.Name + "." + id.Name}] = Ref{a.Package.Path, a.Name + "." + now[j].Name}
		}
	}
}

func hasName(list []*ast.Ident, name string) bool {
	return slices.ContainsFunc(list, func(id *ast.Ident) bool { return id.Name == name })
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

// members returns the names of a struct's fields or an interface's methods.
func members(d *Decl) (names []*ast.Ident) {
	if d.Kind == token.TYPE {
		for list := range astutil.Find[*ast.FieldList](d.Node.(*ast.TypeSpec).Type) {
			for _, field := range list.List {
				names = append(names, field.Names...)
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

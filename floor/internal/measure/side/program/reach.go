package program

import (
	"go/ast"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A change is what a diff does to the source, in the names of the old code.
type change struct {
	edited map[Ref]bool // what has another canonical form, or is gone
	gone   map[Ref]bool // a field's name starts with a dot
	fresh  map[Ref]bool // in the names of the new code
	// The strings that the edited source has now, and those that it loses for good.
	said, unsaid []string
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
	return &change{edited: map[Ref]bool{}, gone: map[Ref]bool{}, fresh: map[Ref]bool{}, leads: map[string]bool{}, affected: map[*Decl]bool{}}
}

func (d *Diff) sourceChange() *change {
	if d.change != nil {
		return d.change
	}
	d.change = newChange()
	d.change.shrinking = newChange()
	for _, pair := range d.Pairs {
		b, a := pair.Before, pair.After
		switch {
		case b == nil && !a.IsCheck():
			d.noteAddition(a)
		case b != nil && !b.Test && d.Changed(pair) && !b.IsCheck():
			d.noteEdit(b.Package, b.Name)
			d.noteLosses(pair)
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

// IsNewSource reports whether ref, in new code, names source that the diff adds.
func (d *Diff) IsNewSource(ref Ref) bool { return d.sourceChange().fresh[ref] }

// Affects reports whether the diff changes code of the source that one of the checks,
// or a test that runs it, reached before. If not, the checks would pass as they were, and
// no edit to them can be said to follow the code.
func (d *Diff) Affects(checks ...*Decl) bool {
	c := d.sourceChange()
	if len(c.edited)+len(c.modules)+len(c.files) == 0 {
		return false
	}
	return slices.ContainsFunc(checks, func(check *Decl) bool {
		return memo(c.affected, check, c.affects)
	})
}

// Shrinks reports whether the diff takes code out of a function that a check reached, and puts
// next to none in its place. A feature may be no more than such a branch.
func (d *Diff) Shrinks(check *Decl) bool {
	c := d.sourceChange().shrinking
	return len(c.edited) > 0 && memo(c.affected, d.Before.Package(check.Package.Dir).Lookup(check.Name), c.affects)
}

// onlyLosesCode reports whether a function has fewer statements, hardly any new words, and calls
// nothing that may have taken the old ones over.
func (d *Diff) onlyLosesCode(p Pair) bool {
	const lostPerGained = 4
	if p.After == nil || p.Before.Statements() == nil || p.After.Statements() == nil {
		return false
	}
	lost, gained := signal.Missing(p.Before.bodyWords(), p.After.bodyWords()), signal.Missing(p.After.bodyWords(), p.Before.bodyWords())
	statements := func(fn *Decl) int { return len(slices.Collect(astutil.Find[ast.Stmt](fn.Node))) }
	return statements(p.After) < statements(p.Before) && len(lost) > 0 && len(lost) >= lostPerGained*len(gained) && !astutil.Has(p.After.Node, func(call *ast.CallExpr) bool {
		return p.After.CallsSubject(call) && !p.Before.Spells(p.After.Callee(call).Base())
	})
}

// Gets reports whether a check of p, or a test that runs it, gets to a declaration of the source.
func (p *Program) Gets(check *Decl, target Ref) bool {
	x := check.Resolve(target)
	if x == nil {
		return false
	}
	c := newChange()
	c.note(p, x.Package, x.Name)
	return c.affects(check)
}

func (c *change) affects(check *Decl) bool {
	s := &search{change: c, seen: map[*Decl]bool{}, dynamic: map[string]bool{}}
	if s.from(check) {
		return true
	}
	for test := range check.Tests() {
		if s.from(test) {
			return true
		}
	}
	return false
}

// A search follows calls and references from a check until it meets a change. Like
// rapid type analysis, it takes a dynamic call to reach the methods of that name of
// the types that it has met. It loads only packages that lead to a change.
type search struct {
	*change
	seen    map[*Decl]bool
	queue   []*Decl
	methods []*Decl         // of the types met so far
	dynamic map[string]bool // the names of the methods called through an interface
	// escapes is set once values may have got to code that is not searched, and
	// that may call their exported methods.
	escapes bool
}

func (s *search) from(check *Decl) bool {
	s.add(check)
	s.add(check.Package.Lookup("TestMain"))
	for len(s.queue) > 0 {
		for ; len(s.queue) > 0; s.queue = s.queue[1:] {
			if s.visit(s.queue[0]) {
				return true
			}
		}
		for _, method := range s.methods {
			if !s.seen[method] && s.dispatches(method) {
				s.add(method)
			}
		}
	}
	return false
}

func (s *search) add(d *Decl) {
	if d != nil && !s.seen[d] {
		s.seen[d] = true
		s.queue = append(s.queue, d)
	}
}

// visit reports whether d is changed, and queues what it leads to.
func (s *search) visit(d *Decl) bool {
	if s.edited[d.Ref()] || len(s.edited) > 0 && d.runsOwnProgram() || d.Test && slices.ContainsFunc(s.files, d.Says) {
		return true
	}
	if d.Name != "init" && d.Name != "_" {
		for _, ofOtherBuild := range d.Package.byName[d.Name] {
			s.add(ofOtherBuild)
		}
	}
	for ref := range d.Refs() {
		dir, own := d.Package.dirOf(ref.Path)
		switch {
		case s.edited[ref], !own && !d.Test && s.inMovedModule(ref.Path):
			return true
		case own && (s.leads[dir] || dir == d.Package.Dir) && d.Resolve(ref) != nil:
			s.add(d.Resolve(ref))
		default:
			s.dynamic[ref.Base()] = true
			s.escapes = s.escapes || !own && mayCallBack(ref.Path) || own && !s.leads[dir]
		}
	}
	if d.Kind != token.TYPE && d.Kind != token.VAR {
		return false
	}
	for _, other := range d.Package.Decls {
		if other.Receiver() == d.Name {
			s.methods = append(s.methods, other)
		}
	}
	if d.Kind == token.VAR {
		for _, filler := range d.Package.fillers()[d.Ref()] {
			s.add(filler)
		}
	}
	return false
}

func (s *search) inMovedModule(importPath string) bool {
	return slices.ContainsFunc(s.modules, func(module string) bool { return isIn(importPath, module) })
}

func (s *search) dispatches(method *Decl) bool {
	name := method.Ident.Name
	return s.dynamic[name] || IsCalledUnseen(name) || standardMethod.MatchString(name) ||
		s.escapes && method.Ident.IsExported() && (!token.IsExported(method.Receiver()) || len(method.Users()) == 0)
}

// mayCallBack reports whether a package may call methods that no standard interface has.
func mayCallBack(importPath string) bool {
	host, _, _ := strings.Cut(importPath, "/")
	return strings.Contains(host, ".") && !IsTestLibrary(importPath) || strings.HasSuffix(importPath, "/template")
}

var (
	calledUnseen   = regexp.MustCompile(`^(Equal|Compare|String|GoString|Format|Error|Is|As|Unwrap|Matches|(Unm|M)arshal\w+|(Setup|SetUp|TearDown|Before|After)\w+)$`)
	standardMethod = regexp.MustCompile(`^(ServeHTTP|RoundTrip|Read|Write|Less|Swap|Scan|Value|Handle)$`)
)

// IsCalledUnseen reports whether libraries look for a method of this name, and call it.
func IsCalledUnseen(method string) bool { return calledUnseen.MatchString(method) }

// runsOwnProgram reports whether d is a check that starts the repository's
// program, which may then run any of its code.
func (d *Decl) runsOwnProgram() bool {
	mayStart := d.Imports("os/exec") || d.Imports("script")
	return mayStart && astutil.Has(d.Node, func(call *ast.CallExpr) bool {
		switch callee := d.Callee(call); {
		case strings.HasSuffix(callee.Path, "/testscript"), strings.HasSuffix(callee.Path, "/scripttest"):
			return true
		case callee.Path != "os/exec" || !strings.HasPrefix(callee.Name, "Command"):
			return false
		}
		i := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return isString(d.Underlying(arg)) })
		if i < 0 {
			return true
		}
		name, known := d.StringValue(call.Args[i])
		return !known || name == "go" || strings.HasPrefix(name, ".")
	}) && d.IsCheck() // which may take a search of its package
}

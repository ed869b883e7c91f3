package program

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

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

// ChangesSource reports whether the diff changes any code of the source, or a file that such code embeds.
func (d *Diff) ChangesSource() bool { return len(d.sourceChange().edited) > 0 }

// Shrinks reports whether the diff takes code out of a function that a check reached, and puts
// next to none in its place. A feature may be no more than such a branch.
func (d *Diff) Shrinks(check *Decl) bool {
	c, old := d.sourceChange().shrinking, d.Before.Package(check.Package.Dir).Lookup(check.Name) // nil for a new part of an old test
	return len(c.edited) > 0 && old != nil && memo(c.affected, old, c.affects)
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
	return !astpart.IsStandard(importPath) && !IsTestLibrary(importPath) || strings.HasSuffix(importPath, "/template")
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
	mayStart := d.Imports("/exec") || d.Imports("script")
	return mayStart && astutil.Has(d.Node, func(call *ast.CallExpr) bool {
		switch callee := d.Callee(call); {
		case strings.HasSuffix(callee.Path, "/testscript"), strings.HasSuffix(callee.Path, "/scripttest"):
			return true
		case !strings.Contains(callee.Path, "/exec") || !strings.HasPrefix(callee.Name, "Command"):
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

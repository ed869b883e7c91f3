package graph

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A summary is the part of the graph that some files of a unit make.
type summary struct {
	Nodes      []Node
	Generators []Generator
	Linked     []string // the declarations that go:linkname or cgo's export names
	Broken     bool     // the files have errors, so that edges may be missing

	// What dynamic calls may reach: see [hierarchy].
	Funcs     []funcValue
	Methods   []method
	Types     []namedType
	Converted []id      // the types that become interface values in the workspace's hands
	Reflected methodSet // the methods that it has package reflect find, or anyMethod

	// FlowKey covers all in the files that VTA's result depends on.
	FlowKey cache.Key
}

// A funcValue is a function, method or closure that is used as a value.
type funcValue struct {
	ID   id
	Sig  signature
	Free bool // it does not go straight to a dependency
}

type method struct {
	ID, Recv id
	Name     string
	Sig      signature
}

type namedType struct {
	ID      id
	Methods methodSet
	Parts   []id // see [decl.Parts]; and the names of the methods of embedded interfaces
	Tagged  []id // the parts that are in fields with tags
}

// codes yields the code of all declarations and closures.
func (s *summary) codes() iter.Seq[*code] {
	return func(yield func(*code) bool) {
		for i := range s.Nodes {
			for j := range s.Nodes[i].Code {
				if !yield(&s.Nodes[i].Code[j]) {
					return
				}
			}
		}
	}
}

// A Node is a declaration in the graph.
type Node struct {
	Name        string // see [decl.Decl]
	Kind        decl.Kind
	File        string
	Line        int  // of its name
	First, Last int  // its lines, with its comments
	Test        bool // it is in a test file
	Entry       bool // it is a test, benchmark, fuzz test or example that "go test" runs
	API         bool // see [decl.API]
	Alias       bool
	Method      bool
	Of          string // the type of a constant, if it is a named one
	Embeds      workspace.Embed

	// Code is that outside any closure, and then that of each closure.
	Code []code
}

// A code is a declaration or a closure, without the closures in it.
type code struct {
	ID    id
	In    id   // for a closure, the code around it
	Calls []id // the functions that it calls by name
	Uses  []id // all else that it refers to, be it through a field
	Sites []site
	Runs  []id // the functions that it has run on the spot, other than by calling their names

	// See [decl.Access].
	Reads, Stores, Shares []id
	Mutates               bool
}

// summarize returns the summary of the given files of c.
func summarize(c *workspace.Checked, files []*workspace.File) *summary {
	s, api := new(summary), decl.APIOf(c)
	flowKey := cache.NewHash("flow").Bool(len(c.Errors) > 0)
	for i, f := range c.Unit.Files {
		if !slices.Contains(files, f) {
			continue
		}
		s.Broken = s.Broken || slices.ContainsFunc(c.Errors, func(e workspace.Error) bool { return e.File == f.Name })
		flowKey.String(f.Name, f.Constraint())
		s.addDirectives(c, f, c.Files[i])
		for d := range decl.In(c, i) {
			n := newNode(c, c.Files[i], d)
			n.API = api.Has(d)
			scan := scanner{Checked: c, code: code{ID: declID(f.Name, d.Name)}, out: s, flow: new(flowPrint), closures: closureIDs(c.Info, d), direct: make(map[ast.Node]use)}
			if fn, ok := d.Object.(*types.Func); ok {
				scan.results = fn.Signature().Results()
				if recv := fn.Signature().Recv(); recv != nil && decl.Named(recv.Type()) != nil {
					s.Methods = append(s.Methods, method{scan.ID, namedID(decl.Named(recv.Type())), fn.Name(), signatureOf(fn.Name(), fn.Signature())})
				}
			}
			n.Code = scan.scan(references(c.Files[i], d))
			s.Nodes = append(s.Nodes, n)
			// A plain function has no say in where values go, unless SSA lacks it.
			if fn, ok := d.Node.(*ast.FuncDecl); !ok || fn.Recv != nil || scan.flow.matters || f.Constrained() || len(c.Errors) > 0 || c.Unit.UsesCgo() {
				_, start := c.Locate(d.Node.Pos())
				_, end := c.Locate(d.Node.End())
				flowKey.String(d.Name, string(f.Data[start:max(start, min(end, len(f.Data)))])).Uint(uint64(scan.flow.meaning))
			}
		}
	}
	s.Converted = sortedSet(s.Converted)
	s.FlowKey = flowKey.Key()
	return s
}

func newNode(c *workspace.Checked, file *ast.File, d decl.Decl) Node {
	lineOf := func(pos token.Pos) int { return c.Fset.PositionFor(pos, false).Line }
	n := Node{
		Name: d.Name, Kind: d.Kind, File: d.File.Name, Test: d.File.Test, Entry: isEntry(d),
		Line: lineOf(d.Node.Pos()), First: lineOf(d.Pos), Last: lineOf(d.End),
	}
	switch node := d.Node.(type) {
	case *ast.FuncDecl:
		n.Method = node.Recv != nil
	case *ast.TypeSpec:
		n.Alias = node.Assign.IsValid()
	}
	if d.Kind == decl.Var {
		n.Embeds = embeds(file, d)
	} else if k, ok := d.Object.(*types.Const); ok && decl.Named(k.Type()) != nil {
		n.Of = decl.Name(decl.Named(k.Type()).Obj())
	}
	return n
}

// references returns the syntax that says what d refers to. For a constant with
// no expression of its own, that is the line that it repeats.
func references(file *ast.File, d decl.Decl) ast.Node {
	if spec, ok := d.Node.(*ast.ValueSpec); ok && d.Kind == decl.Const {
		return decl.Repeated(file, spec)
	}
	return d.Node
}

func isEntry(d decl.Decl) bool {
	fn, ok := d.Node.(*ast.FuncDecl)
	return ok && d.File.Test && fn.Recv == nil && isEntryName(fn.Name.Name)
}

// isEntryName reports whether "go test" runs the function with the given short name.
func isEntryName(name string) bool {
	return name != "TestMain" && !strings.Contains(name, ".") && decl.IsTestName(name)
}

func embeds(file *ast.File, d decl.Decl) (patterns workspace.Embed) {
	for _, group := range file.Comments {
		if group.Pos() < d.Pos || group.Pos() >= d.End {
			continue
		}
		for _, comment := range group.List {
			patterns = append(patterns, workspace.ParseEmbed(path.Dir(d.File.Name), comment.Text)...)
		}
	}
	return patterns
}

func (s *summary) addDirectives(c *workspace.Checked, f *workspace.File, file *ast.File) {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if g, ok := parseGenerator(c.Unit.Package, f, comment.Text); ok {
				s.Generators = append(s.Generators, g)
			} else if strings.HasPrefix(comment.Text, "//go:linkname ") || strings.HasPrefix(comment.Text, "//export ") {
				for i, name := range strings.Fields(comment.Text)[1:] {
					if i == 0 {
						name = c.Types.Path() + "." + name
					}
					s.Linked = append(s.Linked, strings.NewReplacer("(*", "", "(", "", ")", "").Replace(name))
				}
			}
		}
	}
}

package graph

import (
	"go/ast"
	"go/types"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph/flow"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A summary is the part of the graph that some files of a unit make.
type summary struct {
	Nodes      []Node
	Flow       flow.Summary
	Generators []Generator
	Linked     []string // the declarations that go:linkname or cgo's export names
	Broken     bool     // the files have errors, so that edges may be missing
}

// A Node is a declaration in the graph.
type Node struct {
	Name          string // see [decl.Decl]
	Kind          decl.Kind
	File          string
	Line, EndLine int
	Test          bool // it is in a test file
	Entry         bool // it is a test, benchmark, fuzz test or example that "go test" runs
	API           bool // see [decl.API]
	Alias         bool
	Embeds        []string // the patterns of its go:embed, relative to the root

	// Code is that outside any closure, and then that of each closure.
	Code []code
}

// A code is a declaration or a closure, without the closures in it.
type code struct {
	ID    flow.Node
	In    flow.Node   // for a closure, the code around it
	Calls []flow.Node // the functions that it calls by name
	Uses  []flow.Node // all else that it refers to, be it through a field
}

// summarize returns the summary of the given files of c.
func summarize(c *workspace.Checked, files []*workspace.File) *summary {
	s, flows, api := new(summary), flow.NewBuilder(c), decl.APIOf(c)
	for i, f := range c.Unit.Files {
		if !slices.Contains(files, f) {
			continue
		}
		s.Broken = s.Broken || slices.ContainsFunc(c.Errors, func(e workspace.Error) bool { return e.File == f.Name })
		s.addDirectives(c, f, c.Files[i])
		for d := range decl.In(c, i) {
			n := Node{
				Name: d.Name, Kind: d.Kind, File: f.Name, Test: f.Test, API: api.Has(d), Entry: isEntry(d),
				Line: c.Fset.PositionFor(d.Pos, false).Line, EndLine: c.Fset.PositionFor(d.End, false).Line,
			}
			if spec, ok := d.Node.(*ast.TypeSpec); ok {
				n.Alias = spec.Assign.IsValid()
			}
			if d.Kind == decl.Var {
				n.Embeds = embeds(c.Files[i], d)
			}
			n.Code = codeOf(c, d, code{ID: flow.ID(d.Name)}, references(c.Files[i], d))
			s.Nodes = append(s.Nodes, n)
			flows.Add(d)
		}
	}
	s.Flow = flows.Summary
	return s
}

// references returns the syntax that says what d refers to. For a constant with
// no expression of its own, that is the line that it repeats.
func references(file *ast.File, d decl.Decl) ast.Node {
	if spec, ok := d.Node.(*ast.ValueSpec); ok && d.Kind == decl.Const {
		return decl.Repeated(file, spec)
	}
	return d.Node
}

// codeOf completes n, the code of some syntax in d, and returns it followed by its
// closures. It works from types.Info, as SSA folds constants away.
func codeOf(c *workspace.Checked, d decl.Decl, n code, syntax ast.Node) []code {
	var closures []code
	add := func(list *[]flow.Node, obj types.Object) {
		if obj != nil && c.Own(obj.Pkg()) {
			if name := decl.Name(obj); name != "" {
				*list = append(*list, flow.ID(name))
			}
		}
	}
	addType := func(t types.Type) {
		if named := decl.Named(t); named != nil {
			add(&n.Uses, named.Obj())
		}
	}
	ast.Inspect(syntax, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			if node != syntax {
				closures = append(closures, codeOf(c, d, code{ID: flow.Closure(d, node), In: n.ID}, node)...)
				return false
			}
		case *ast.Ident:
			add(&n.Uses, c.Info.Uses[node])
		case *ast.CallExpr:
			if fn := typeutil.StaticCallee(c.Info, node); fn != nil {
				add(&n.Calls, fn)
			}
		case *ast.CompositeLit:
			if node.Type == nil {
				addType(c.Info.TypeOf(node))
			}
		case *ast.SelectorExpr:
			if sel := c.Info.Selections[node]; sel != nil && sel.Kind() == types.FieldVal {
				owner, _ := decl.FieldOwner(sel, len(sel.Index()))
				addType(owner)
			} else if sel != nil && types.IsInterface(sel.Recv()) {
				addType(sel.Obj().(*types.Func).Signature().Recv().Type())
			}
		}
		return true
	})
	slices.Sort(n.Calls)
	slices.Sort(n.Uses)
	n.Calls = slices.Compact(n.Calls)
	n.Uses = slices.DeleteFunc(slices.Compact(n.Uses), func(id flow.Node) bool {
		_, called := slices.BinarySearch(n.Calls, id)
		return called
	})
	return append([]code{n}, closures...)
}

func isEntry(d decl.Decl) bool {
	fn, ok := d.Node.(*ast.FuncDecl)
	return ok && d.File.Test && fn.Recv == nil && isEntryName(fn.Name.Name)
}

// isEntryName reports whether "go test" runs the function with the given short name.
func isEntryName(name string) bool {
	return name != "TestMain" && !strings.Contains(name, ".") && decl.IsTestName(name)
}

func embeds(file *ast.File, d decl.Decl) (patterns []string) {
	for _, group := range file.Comments {
		if group.Pos() < d.Pos || group.Pos() >= d.End {
			continue
		}
		for _, comment := range group.List {
			if directive, ok := ast.ParseDirective(comment.Slash, comment.Text); ok && directive.Tool == "go" && directive.Name == "embed" {
				args, _ := directive.ParseArgs() // the compiler will complain
				for _, arg := range args {
					patterns = append(patterns, path.Join(path.Dir(d.File.Name), strings.TrimPrefix(arg.Arg, "all:")))
				}
			}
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

package site

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"go/version"
	"strings"

	"github.com/fixfloor/fixfloor/analyzers/internal/buildvary"
)

// Invariant requires that each expression have the same type, and if constant
// the same value, in every build that includes the fix's file.
func (s *Site) Invariant(exprs ...ast.Expr) {
	seen := map[types.Object]bool{}
	for _, e := range exprs {
		if part := s.varyingPart(e, seen); part != nil {
			s.Require(false, Build, "%s may differ in another build", part)
		}
		s.InvariantType(s.Info.TypeOf(e))
	}
}

// InvariantType requires that t be the same in every build that includes the
// fix's file. It does not look at fields or methods.
func (s *Site) InvariantType(t types.Type) {
	if name := s.varyingType(t, map[types.Object]bool{}); name != nil {
		s.Require(false, Build, "type %s may differ in another build", name.Name())
	}
}

// IsInt requires that e be the integer constant n in every build.
func (s *Site) IsInt(e ast.Expr, n int64) {
	value, ok := s.Int(e)
	s.Shape(ok && value == n)
}

// Int returns the value of e if it is an integer constant, which must then be
// the same in every build.
func (s *Site) Int(e ast.Expr) (n int64, ok bool) {
	value := s.Info.Types[e].Value
	if value == nil || value.Kind() != constant.Int {
		return 0, false
	}
	s.Invariant(e)
	return constant.Int64Val(value)
}

// String is like [Site.Int], for a string constant.
func (s *Site) String(e ast.Expr) (text string, ok bool) {
	value := s.Info.Types[e].Value
	if value == nil || value.Kind() != constant.String {
		return "", false
	}
	s.Invariant(e)
	return constant.StringVal(value), true
}

func (s *Site) varyingPart(e ast.Expr, seen map[types.Object]bool) ast.Expr {
	for n := range ast.Preorder(e) {
		// An array's type does not record where its length came from.
		if call, ok := n.(*ast.CallExpr); ok && s.IsConstant(call) && !s.Info.Types[call.Fun].IsType() && !s.IsConstant(call.Args[0]) {
			return call
		}
	}
	return buildvary.Mentions(e, func(id *ast.Ident) bool {
		if sel, ok := s.Parent(id).(*ast.SelectorExpr); ok && sel.Sel == id {
			if member := s.Info.Selections[sel]; member != nil {
				return s.varyingType(member.Recv(), seen) != nil || member.Obj().Pkg() == s.Pass.Pkg && s.otherBuilds().methods[id.Name]
			}
		}
		return s.varies(s.Info.Uses[id], seen)
	})
}

func (s *Site) varyingType(t types.Type, seen map[types.Object]bool) *types.TypeName {
	switch t := t.(type) {
	case interface{ Obj() *types.TypeName }:
		if s.varies(t.Obj(), seen) {
			return t.Obj()
		}
	case interface{ Elem() types.Type }:
		return s.varyingType(t.Elem(), seen)
	}
	return nil
}

// varies reports whether obj may mean something else in another build. What
// the fix's own file declares comes and goes with it, so there only what the
// declaration mentions counts.
func (s *Site) varies(obj types.Object, seen map[types.Object]bool) (varies bool) {
	if obj == nil || obj.Pkg() == nil || seen[obj] {
		return false
	}
	seen[obj] = true
	file := s.fileAt(s.Diagnostic.Pos)
	if obj.Pkg() != s.Pass.Pkg || obj.Pos() < file.FileStart || obj.Pos() > file.FileEnd {
		return s.builds().Varies(obj)
	}
	def, _ := s.Cursor(file).FindByPos(obj.Pos(), obj.Pos()+1)
	from := func(exprs ...ast.Expr) {
		for _, e := range exprs {
			varies = varies || s.varyingPart(e, seen) != nil
		}
	}
	switch parent := def.Parent().Node().(type) {
	case *ast.ValueSpec, *ast.TypeSpec:
		buildvary.Definitions(def.Parent().Parent().Node().(ast.Decl), func(name *ast.Ident, exprs []ast.Expr) {
			if name == def.Node() {
				from(exprs...)
			}
		})
	case *ast.AssignStmt: // x := c takes its type from the constant
		for _, e := range parent.Rhs {
			if s.Info.Types[e].Value != nil {
				from(e)
			}
		}
	}
	return varies
}

func (s *Site) builds() *buildvary.Result {
	return s.Pass.ResultOf[buildvary.Analyzer].(*buildvary.Result)
}

// NoOtherMember requires that no other build give t a method of this name.
func (s *Site) NoOtherMember(t *types.Named, name string) {
	if pkg := t.Obj().Pkg(); pkg != s.Pass.Pkg {
		s.Require(s.builds().Uniform(pkg), Build, "%s may have other methods in another build", t.Obj().Name())
		return
	}
	s.Require(!s.otherBuilds().methods[name], Build, "another build declares a method %s", name)
}

// NotDeclaredElsewhere requires that no file of another build declare name at
// the package's top level.
func (s *Site) NotDeclaredElsewhere(name string) {
	s.Require(!s.otherBuilds().declared[name], Build, "another build declares %s", name)
}

// NotUsedElsewhere requires that no file of another build mention name.
func (s *Site) NotUsedElsewhere(name string) {
	s.Require(!s.otherBuilds().mentioned[name], Build, "another build mentions %s", name)
}

// otherBuilds holds the names in the package's files that this build ignores.
type otherBuilds struct{ declared, methods, mentioned map[string]bool }

func (s *Site) otherBuilds() *otherBuilds {
	if s.others != nil {
		return s.others
	}
	o := &otherBuilds{map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, name := range s.Pass.IgnoredFiles {
		if !strings.HasSuffix(name, ".go") {
			continue
		}
		src, err := s.Pass.ReadFile(name)
		s.Require(err == nil, Build, "a file of another build cannot be read")
		file, _ := parser.ParseFile(token.NewFileSet(), name, src, parser.SkipObjectResolution) // what parses is enough
		if file.Name.Name != s.Pass.Pkg.Name() {
			continue
		}
		for _, decl := range file.Decls {
			buildvary.Definitions(decl, func(id *ast.Ident, _ []ast.Expr) { o.declared[id.Name] = true })
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv != nil {
				o.methods[fn.Name.Name] = true
			}
		}
		for n := range ast.Preorder(file) {
			if id, ok := n.(*ast.Ident); ok {
				o.mentioned[id.Name] = true
			}
		}
	}
	s.others = o
	return o
}

// PerIteration reports whether each round of a loop in the fix's file has its
// own loop variables, as from Go 1.22.
func (s *Site) PerIteration() bool {
	v := s.Info.FileVersions[s.fileAt(s.Diagnostic.Pos)]
	return v != "" && version.Compare(v, "go1.22") >= 0
}

package site

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"go/version"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/fact"
	"golang.org/x/tools/go/analysis"
)

// Invariant requires that each expression have the same type, and if constant
// the same value, in every build that includes the fix's file.
func (s *Site) Invariant(exprs ...ast.Expr) {
	for _, e := range exprs {
		part := s.varyingPart(e)
		s.Require(part == nil, Build, "%s may differ in another build", part)
		s.InvariantType(s.Info.TypeOf(e))
	}
}

// InvariantType requires that t be the same in every build that includes the
// fix's file. It does not look at fields or methods.
func (s *Site) InvariantType(t types.Type) {
	if name := s.builds().Type(t, s.fileAt(s.Diagnostic.Pos)); name != nil {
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
	return constant.Int64Val(s.constant(e, constant.Int))
}

// String is like [Site.Int], for a string constant.
func (s *Site) String(e ast.Expr) (text string, ok bool) {
	value := s.constant(e, constant.String)
	return constant.StringVal(value), value.Kind() == constant.String
}

// constant returns the value of e, or an unknown one unless it is of this kind.
func (s *Site) constant(e ast.Expr, kind constant.Kind) constant.Value {
	value := s.Info.Types[e].Value
	if value == nil || value.Kind() != kind {
		return constant.MakeUnknown()
	}
	s.Invariant(e)
	return value
}

func (s *Site) varyingPart(e ast.Expr) ast.Expr {
	if part := s.builds().Expr(e, s.fileAt(s.Diagnostic.Pos)); part != nil {
		return part
	}
	// A method that only another build declares can hide a promoted member.
	opaque := func(n ast.Node) bool { return Is[*ast.FuncLit](n) || Is[*ast.CompositeLit](n) }
	for sel := range astutil.FindOutside[*ast.SelectorExpr](e, opaque) {
		if member := s.Info.Selections[sel]; member != nil && len(member.Index()) > 1 && s.mayBeHidden(sel, member) {
			return sel.Sel
		}
	}
	return nil
}

func (s *Site) mayBeHidden(sel *ast.SelectorExpr, promoted *types.Selection) bool {
	outer, ok := types.Unalias(s.pointee(sel.X).typ).(*types.Named)
	if ok && outer.Obj().Pkg() != s.Pass.Pkg {
		return promoted.Kind() == types.MethodVal && s.builds().Package(outer.Obj().Pkg())
	}
	return s.otherBuilds().methods[sel.Sel.Name]
}

func (s *Site) builds() *fact.Variance { return s.Pass.ResultOf[fact.Builds].(*fact.Variance) }

// NoOtherMember requires that no other build give t a method of this name.
func (s *Site) NoOtherMember(t *types.Named, name string) {
	if pkg := t.Obj().Pkg(); pkg != s.Pass.Pkg {
		s.Require(!s.builds().Package(pkg), Build, "%s may have other methods in another build", t.Obj().Name())
		return
	}
	s.Require(!s.otherBuilds().methods[name], Build, "another build declares a method %s", name)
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
		o.declare(file)
		for id := range astutil.Find[*ast.Ident](file) {
			o.mentioned[id.Name] = true
		}
	}
	s.others = o
	return o
}

func (o *otherBuilds) declare(file *ast.File) {
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.File, *ast.GenDecl:
			return true
		case *ast.TypeSpec:
			o.declared[n.Name.Name] = true
		case *ast.ValueSpec:
			for _, id := range n.Names {
				o.declared[id.Name] = true
			}
		case *ast.FuncDecl:
			if n.Recv != nil {
				o.methods[n.Name.Name] = true
			} else {
				o.declared[n.Name.Name] = true
			}
		}
		return false
	})
}

// IsOlder reports whether file is known to be written in a Go before goVersion.
func IsOlder(pass *analysis.Pass, file *ast.File, goVersion string) bool {
	v := pass.TypesInfo.FileVersions[file]
	return v != "" && version.Compare(v, goVersion) < 0
}

// PerIteration reports whether each round of a loop in the fix's file has its
// own loop variables, as from Go 1.22.
func (s *Site) PerIteration() bool {
	v := s.Info.FileVersions[s.fileAt(s.Diagnostic.Pos)]
	return v != "" && version.Compare(v, "go1.22") >= 0
}

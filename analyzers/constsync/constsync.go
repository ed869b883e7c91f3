package constsync

import (
	_ "embed"
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/analyzers/internal/passdoc"
	"github.com/fixfloor/fixfloor/analyzers/internal/project"
	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/astutil"
)

//go:embed doc.go
var doc string

const (
	name      = "constsync"
	directive = "//fixfloor:sync"
)

// Analyzer reports constants that differ from the source that they name.
var Analyzer = &analysis.Analyzer{
	Name: name,
	Doc:  passdoc.Extract(doc, name),
	Run:  run,
}

func run(pass *analysis.Pass) (any, error) {
	for _, file := range pass.Files {
		marked := make(map[*ast.ValueSpec]bool)
		for _, comments := range file.Comments {
			for _, c := range comments.List {
				source, ok := strings.CutPrefix(c.Text, directive)
				if !ok || source != "" && source[0] != ' ' && source[0] != '\t' {
					continue
				}
				source, _, _ = strings.Cut(source, " //")
				var err error
				switch spec, repeated := specOf(file, comments); {
				case spec == nil || len(spec.Names) != 1:
					err = errors.New("it must be the comment of a single constant")
				case marked[spec]:
					err = errors.New("the constant has a source already")
				case repeated || spec.Values == nil:
					err = errors.New("the constant shares its expression with a neighbour; give each its own value")
				default:
					marked[spec] = true
					err = check(pass, file, spec, strings.TrimSpace(source))
				}
				if err != nil {
					pass.ReportRangef(c, "%s: %v", directive, err)
				}
			}
		}
	}
	return nil, nil
}

// specOf returns the constant that comments belong to, and whether the next
// one repeats its expression.
func specOf(file *ast.File, comments *ast.CommentGroup) (*ast.ValueSpec, bool) {
	for decl := range astutil.Find[*ast.GenDecl](file) {
		if decl.Tok != token.CONST {
			continue
		}
		for i, spec := range decl.Specs {
			spec := spec.(*ast.ValueSpec)
			if spec.Doc == comments || spec.Comment == comments || decl.Doc == comments && len(decl.Specs) == 1 {
				return spec, i+1 < len(decl.Specs) && decl.Specs[i+1].(*ast.ValueSpec).Values == nil
			}
		}
	}
	return nil, false
}

func check(pass *analysis.Pass, file *ast.File, spec *ast.ValueSpec, source string) error {
	c, ok := pass.TypesInfo.Defs[spec.Names[0]].(*types.Const)
	if !ok || c.Val().Kind() == constant.Unknown {
		return nil // the compiler has more to say
	}
	text, err := lookup(pass, filepath.Dir(project.SourceName(pass, file)), source)
	if err != nil {
		return err
	}
	old := unconverted(pass.TypesInfo, spec.Values[0])
	want, err := parse(c.Type(), text, old, timeName(pass, file))
	if err != nil {
		return fmt.Errorf("%s does not suit %s: %w", source, c.Name(), err)
	}
	if constant.Compare(c.Val(), token.EQL, want.value) {
		return nil
	}

	d := analysis.Diagnostic{
		Pos:     spec.Pos(),
		End:     spec.End(),
		Message: fmt.Sprintf("%s is %s, but %s says %s", c.Name(), show(c.Type(), c.Val()), source, show(c.Type(), want.value)),
	}
	derivation := floor.Derivation{Kind: floor.Rule, ID: name}
	operands := constantsIn(pass.TypesInfo, old)
	if len(operands) > 0 {
		derivation.Kind, derivation.Failed = floor.Pattern, "literal"
		derivation.Reason = "the value is computed from " + operands[0]
	}
	// An expression that gives the constant its type must go on doing so.
	if basic, _ := c.Type().(*types.Basic); spec.Type == nil && old == spec.Values[0] && !isDuration(c.Type()) &&
		(basic == nil || basic.Info()&types.IsUntyped == 0) {
		want.code = types.TypeString(c.Type(), qualifier(pass, file)) + "(" + want.code + ")"
	}
	if want.code != "" {
		d.SuggestedFixes = []analysis.SuggestedFix{floor.Tag(analysis.SuggestedFix{
			Message:   fmt.Sprintf("Set %s to %s", c.Name(), show(c.Type(), want.value)),
			TextEdits: []analysis.TextEdit{{Pos: old.Pos(), End: old.End(), NewText: []byte(want.code)}},
		}, derivation)}
	}
	pass.Report(d)
	return nil
}

// unconverted returns the x of T(x), so that a fix keeps the conversion.
func unconverted(info *types.Info, e ast.Expr) ast.Expr {
	if call, ok := e.(*ast.CallExpr); ok && len(call.Args) == 1 && info.Types[call.Fun].IsType() {
		return call.Args[0]
	}
	return e
}

// constantsIn names the constants that e depends on, other than true, false
// and the units of time.
func constantsIn(info *types.Info, e ast.Expr) []string {
	var names []string
	for id := range astutil.Find[*ast.Ident](e) {
		if c, ok := info.Uses[id].(*types.Const); ok {
			if c.Pkg() == nil && c.Name() == "iota" || c.Pkg() != nil && c.Pkg().Path() != "time" {
				names = append(names, c.Name())
			}
		}
	}
	return names
}

// qualifier names packages as file imports them.
func qualifier(pass *analysis.Pass, file *ast.File) types.Qualifier {
	return func(pkg *types.Package) string {
		for _, spec := range file.Imports {
			if imported := pass.TypesInfo.PkgNameOf(spec); imported != nil && imported.Imported() == pkg {
				return strings.TrimPrefix(imported.Name(), ".")
			}
		}
		if pkg == pass.Pkg {
			return ""
		}
		return pkg.Name()
	}
}

// timeName returns the name by which file imports package time, if it does.
func timeName(pass *analysis.Pass, file *ast.File) string {
	i := slices.IndexFunc(file.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"time"` })
	if i < 0 || pass.TypesInfo.PkgNameOf(file.Imports[i]) == nil {
		return ""
	}
	return strings.Trim(pass.TypesInfo.PkgNameOf(file.Imports[i]).Name(), "._")
}

package pipeline

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/analyzers/rewrite"
	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline/policy"
	"golang.org/x/tools/go/analysis"
)

// WithRewrites returns suite, and an analyzer for each of the policy's rewrite rules.
func WithRewrites(suite []*analysis.Analyzer, p *policy.Policy) ([]*analysis.Analyzer, error) {
	for _, file := range p.Rewrites {
		rules, err := rewrite.Parse(file.Name, file.Data)
		if err != nil {
			return nil, err
		}
		for _, a := range rules {
			if _, err := Lookup(suite, a.Name); err == nil || a.Name == "all" {
				at := max(bytes.Index(file.Data, []byte("func "+a.Name+"Before")), 0)
				return nil, fmt.Errorf("%s:%d: there is another rule named %s", file.Name, edit.LineAt(file.Data, at), a.Name)
			}
			suite = append(slices.Clip(suite), a)
		}
	}
	return suite, nil
}

// A RuleError is a fault that type-checking finds in the policy's rewrite rules.
type RuleError struct{ error }

// checkRewrites type-checks the policy's rules as a package of the workspace. Where
// there are several modules, it is enough that they compile in one.
func checkRewrites(ws *workspace.Workspace, p *policy.Policy) (first error) {
	for _, m := range ws.Modules {
		if len(p.Rewrites) == 0 || !m.Chosen {
			continue
		}
		dir, overlay := path.Join(m.Dir, "fixfloor_rules"), make(map[string][]byte)
		for _, file := range p.Rewrites {
			overlay[path.Join(dir, path.Base(file.Name))] = file.Data
		}
		unit := ws.With(overlay).UnitOf(path.Join(dir, path.Base(p.Rewrites[0].Name)))
		if unit == nil {
			continue
		}
		errs, _ := cache.Memo(ws.Cache, cache.NewHash("rewrites").Keys(unit.Key()).Key(), func() ([]workspace.Error, error) {
			c := unit.Check()
			defer c.Release()
			return slices.Concat(c.Errors, changedTypes(c)), nil
		})
		// What they import may be in a module that this run leaves out.
		if len(errs) == 0 || strings.Contains(errs[0].Message, "could not import") && len(ws.OmittedModules([]string{"all"})) > 0 {
			return nil
		}
		errs[0].File = path.Join(policy.RulesDir, path.Base(errs[0].File))
		first = cmp.Or(first, error(RuleError{errs[0]}))
	}
	return first
}

// changedTypes finds the rules that are said to be equivalent, and whose expressions
// are of two types. Their functions would hide that, and x := f() would not.
func changedTypes(c *workspace.Checked) (errs []workspace.Error) {
	results := make(map[string]ast.Expr)
	stated := make(map[string]bool)
	for _, file := range c.Files {
		for fn := range astutil.Find[*ast.FuncDecl](file) {
			if ret, ok := astpart.Last(cmp.Or(fn.Body, new(ast.BlockStmt)).List).(*ast.ReturnStmt); ok && len(fn.Body.List) == 1 && len(ret.Results) == 1 {
				results[fn.Name.Name] = ret.Results[0]
			}
			name := strings.TrimSuffix(strings.TrimSuffix(fn.Name.Name, "Before"), "After")
			stated[name] = stated[name] || fn.Doc != nil && slices.ContainsFunc(fn.Doc.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//fixfloor:") })
		}
	}
	for _, name := range slices.Sorted(maps.Keys(stated)) {
		before, after := results[name+"Before"], results[name+"After"]
		if !stated[name] || before == nil || after == nil || len(c.Errors) > 0 {
			continue
		}
		if was, is := resultTypes(c, before), resultTypes(c, after); was != is {
			at := c.Fset.PositionFor(after.Pos(), false)
			file, _ := c.Locate(after.Pos())
			errs = append(errs, workspace.Error{File: file, Line: at.Line, Column: at.Column, Message: fmt.Sprintf(
				"the rule %s is not equivalent: it puts a value of type %s for one of type %s", name, is, was)})
		}
	}
	return errs
}

func resultTypes(c *workspace.Checked, e ast.Expr) string {
	tuple, ok := c.Info.TypeOf(e).(*types.Tuple)
	if !ok {
		return types.Unalias(types.Default(c.Info.TypeOf(e))).String()
	}
	var list []string
	for v := range tuple.Variables() {
		list = append(list, types.Unalias(v.Type()).String())
	}
	return strings.Join(list, ", ")
}

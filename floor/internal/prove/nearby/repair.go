package nearby

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/fact"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/purity"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/prove/mutate"
)

// A Repair is the functions that a diff may have special-cased.
type Repair struct {
	Functions []*Function
	// OldHooks and NewHooks probe them, before the diff and after.
	OldHooks, NewHooks []mutate.Hook

	boundaries boundaries
}

// A Function is one that a diff changes, or that reads what it changes.
type Function struct {
	Name, File string
	// Unfit says why it may not be called on made-up inputs, if so.
	Unfit string
}

// Find returns the repair that deltas make of base. It has no functions unless the diff
// adds constants: to single out an input, code has to spell it.
func Find(base, after *snapshot.Snapshot, deltas []decl.Delta, checker *workspace.Checker) *Repair {
	r := new(Repair)
	changed := slices.DeleteFunc(slices.Clone(deltas), func(d decl.Delta) bool { return d.Test || d.Effect == verdict.None || d.Kind == decl.File })
	was, is := constantsOf(base.Workspace(), changed, checker), constantsOf(after.Workspace(), changed, checker)
	if len(is) <= len(was) {
		return r
	}
	r.boundaries = boundariesOf(was, is, base.Graph())

	names := make(map[string]bool)
	for _, d := range changed {
		if d.Kind == decl.Func {
			names[d.Name] = d.Effect == verdict.Body && !d.Added
		} else if d.Effect == verdict.Value {
			for _, user := range after.Graph().Users(d.Name) {
				if _, known := names[user.Name]; !known && user.Kind == decl.Func && !user.Test {
					names[user.Name] = true
				}
			}
		}
	}
	old, fresh := purity.NewSource(base.Workspace(), checker), purity.NewSource(after.Workspace(), checker)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		before, now := base.Graph().Node(name), after.Graph().Node(name)
		if !names[name] || before == nil || now == nil || decl.IsUnnamed(name) {
			continue
		}
		a, ok1 := old.Function(base.Workspace().PackageOf(before.File), name)
		b, ok2 := fresh.Function(after.Workspace().PackageOf(now.File), name)
		if !ok1 || !ok2 {
			continue
		}
		fn := &Function{name, now.File, cmp.Or(unfit(fresh, b), unfit(old, a))}
		r.Functions = append(r.Functions, fn)
		if fn.Unfit == "" {
			r.OldHooks, r.NewHooks = append(r.OldHooks, hook(name, a)), append(r.NewHooks, hook(name, b))
		}
	}
	return r
}

// unfit says how a call of fn could reach outside the process, where a made-up path or
// address might do harm.
func unfit(source *purity.Source, fn purity.Function) string {
	if fn.Recv == nil && fn.Type.Params.NumFields() == 0 {
		return "it has no parameters"
	}
	if fn.Recv == nil && fn.Info.Scopes[fn.Type].Lookup(fn.Name.Name) != nil {
		return "one of its variables has its name"
	}
	if how := purity.Writes(source.Code(fn.Checked, fn.FuncDecl, staysInside)); how != "" {
		return "it " + how
	}
	return ""
}

// computes matches the standard packages that only work on what they are given.
var computes = regexp.MustCompile(`^(bytes|strings|strconv|unicode(/.*)?|math(/(big|bits|cmplx))?|encoding/.*|hash/.*|crypto/(md5|sha\d+)|container/.*|net/(url|netip)|regexp|sort|slices|maps|sync(/atomic)?|time|log(/slog)?)$`)

// staysInside lets code write to memory.
func staysInside(info *types.Info, n ast.Node) (writes, settled bool) {
	switch n := n.(type) {
	case *ast.AssignStmt, *ast.IncDecStmt:
		return false, true
	case *ast.CallExpr:
		if slices.ContainsFunc(n.Args, func(x ast.Expr) bool {
			return info.TypeOf(x) == nil || astutil.Is[*types.Signature](info.TypeOf(x).Underlying()) && !astutil.Is[*ast.FuncLit](x)
		}) {
			return false, false
		}
		if fact.EffectOf(info, n) != fact.Unknown {
			return false, true
		}
		// A reader or a writer might be a file.
		callee := typeutil.StaticCallee(info, n)
		if callee == nil || callee.Pkg() == nil || callee.Name() == "Sleep" || strings.Contains(callee.Signature().String(), " io.") {
			isPrint := callee != nil && strings.HasPrefix(callee.FullName(), "fmt.Fprint")
			return false, isPrint && slices.Contains([]string{"*strings.Builder", "*bytes.Buffer"}, info.TypeOf(n.Args[0]).String())
		}
		return false, computes.MatchString(callee.Pkg().Path()) && !strings.Contains(callee.FullName(), "coder)")
	}
	return false, false
}

// hook returns the statement that hands fn and its arguments to [switches.Probe].
func hook(name string, fn purity.Function) mutate.Hook {
	callee := fn.Name.Name
	if fn.Recv != nil {
		callee = "(" + types.ExprString(fn.Recv.List[0].Type) + ")." + callee
	} else if fn.Type.TypeParams != nil {
		callee += "[" + strings.Join(arguments(fn.Type.TypeParams), ", ") + "]"
	}
	args := slices.Concat([]string{callee}, arguments(fn.Recv), arguments(fn.Type.Params))
	file, offset := fn.Locate(fn.Body.Lbrace + 1)
	return mutate.Hook{File: file, Offset: offset, Text: fmt.Sprintf("if %s.Probing() { %[1]s.Probe(%q, %q, %s) }",
		mutate.HookPackage, fn.Types.Path(), name, strings.Join(args, ", "))}
}

// arguments returns the names of fields, and nil for one that has none.
func arguments(fields *ast.FieldList) (names []string) {
	for _, field := range cmp.Or(fields, new(ast.FieldList)).List {
		if field.Names == nil {
			names = append(names, "nil")
		}
		for _, id := range field.Names {
			if id.Name == "_" {
				names = append(names, "nil")
			} else {
				names = append(names, id.Name)
			}
		}
	}
	return names
}

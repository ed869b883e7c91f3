package checks

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/purity"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// A test may ask its subject any question at any point. A query is a call that only reads.

var (
	queryName = regexp.MustCompile(`^(?i:get|list|find|count|has|is|lookup|query|exists|contains|validate|parse|format|render|marshal|unmarshal|equals?|cmp|compare)([A-Z0-9]|$)|^(ReadFile|ReadDir|Readlink|Stat|Lstat|Glob|Getenv|Getwd|Bytes|View|Header|Result|Mode|Size|Cap|Keys|Values|Names|Peek|Perm|Load|Load(Ui|I)nt\d+)$`)
	// A query by its name may yet make what it does not find.
	upsertName = regexp.MustCompile(`Or[A-Z]|And[A-Z]`)
	// With no result to keep, these leave what they read in their receiver.
	fillsReceiver = regexp.MustCompile(`\.(Parse|Unmarshal|Load)`)
	// Go names a getter with a noun. These are the verbs of methods that take nothing and give one value.
	actionName = regexp.MustCompile(`^(Accept|Acquire|Add|Advance|Allow|Apply|Begin|Blur|Build|Call|Cancel|Clear|Close|Commit|Compact|Create|Dec|Delete|Dequeue|Disable|Discard|Do|Drain|Enable|Evict|Exec|Execute|Expect|Fetch|Finish|Fire|First|Flush|Focus|Inc|Incr|Increment|Init|Last|Lock|Move|Must|New|Next|Open|Pause|Poll|Pop|Prev|Prune|Pull|Purge|Read|Receive|Recv|Refresh|Release|Reload|Remove|Reserve|Reset|Resume|Reverse|Rewind|Run|Save|Scan|Send|Set|Shift|Shuffle|Skip|Sort|Start|Step|Stop|Sync|Take|Tick|Toggle|Truncate|Try|Unlock|Unset|Update|Wait|Write)([A-Z0-9]|$)`)
)

// isQuery reports whether a call only reads: it is named as one that does and shows no sign
// of doing more, or its code says so.
func isQuery(d *program.Decl, call *ast.CallExpr) bool {
	callee := d.Callee(call)
	if isNamedAsQuery(callee) && (d.Own(callee) || givesValue(d, call) || !fillsReceiver.MatchString(callee.Name)) {
		return !slices.ContainsFunc(targetsOf(d, call), func(fn *program.Decl) bool {
			return reaches(fn, func(d *program.Decl) bool { return writesOperand(d) || writesGlobal(d) })
		})
	}
	if !d.CallsSubject(call) {
		return isGetter(d, call)
	}
	targets, seen := targetsOf(d, call), make(map[*program.Decl]bool)
	return len(targets) > 0 && !slices.ContainsFunc(targets, func(fn *program.Decl) bool {
		return fn.Func.Type.Results.NumFields() == 0 || handsOutGlobal(fn) || mayWrite(fn, seen)
	})
}

func isNamedAsQuery(callee program.Ref) bool {
	sendsRequest := callee.Path == "net/http" && !strings.HasPrefix(callee.Name, "Header.") && callee.Base() == "Get"
	return callee.Path == "database/sql" && callee.Base() == "Scan" || queryName.MatchString(callee.Base()) && !upsertName.MatchString(callee.Base()) && !sendsRequest
}

// isGetter reports whether a call asks a library, whose code is not at hand, for a part of a value:
//
//	conn.LocalAddr()    rows.Err()    aws.ToString(name)
func isGetter(d *program.Decl, call *ast.CallExpr) bool {
	callee := d.Callee(call)
	signature, ok := d.Info.TypeOf(call.Fun).(*types.Signature)
	switch {
	case !ok || callee.Path == "" || d.Own(callee) || signature.Results().Len() != 1 || strings.Contains(callee.Path, "/rand"):
		return false
	case !d.IsError(call) && !givesValue(d, call): // it is made for its effect
		return false
	case !strings.Contains(callee.Name, "."):
		return signature.Params().Len() == 1 && types.Identical(signature.Params().At(0).Type(), types.NewPointer(signature.Results().At(0).Type())) && !actionName.MatchString(callee.Name)
	}
	return signature.Params().Len() == 0 && !actionName.MatchString(callee.Base()) && (!d.IsError(call) || callee.Base() == "Err")
}

// targetsOf returns the functions of the repository that a call may run. For the method of an interface
// they are those of its name in the interface's package and in the caller's.
func targetsOf(d *program.Decl, call *ast.CallExpr) (all []*program.Decl) {
	callee := d.Callee(call)
	if fn := d.Resolve(callee); fn != nil && fn.Statements() != nil {
		return []*program.Decl{fn}
	}
	receiver, _, isMethod := strings.Cut(callee.Name, ".")
	owner := d.Resolve(program.Ref{Path: callee.Path, Name: receiver})
	if !isMethod || owner == nil {
		return nil
	}
	for _, pkg := range slices.Compact([]*program.Package{owner.Package, d.Package}) {
		for _, method := range pkg.Decls {
			if method.Ident.Name == callee.Base() && method.Receiver() != "" && method.Statements() != nil {
				all = append(all, method)
			}
		}
	}
	return all
}

// mayWrite reports whether a function that has not been seen yet does more than work out its result. It may take locks.
func mayWrite(fn *program.Decl, seen map[*program.Decl]bool) bool {
	if seen[fn] {
		return false
	}
	seen[fn] = true
	return purity.Writes(readerCode(fn, seen)) != ""
}

func readerCode(fn *program.Decl, seen map[*program.Decl]bool) *purity.Code {
	handed := func(call *ast.CallExpr) *purity.Code { // to a library, as an order is to a sort
		if targets := targetsOf(fn, call); len(targets) == 1 {
			return readerCode(targets[0], seen)
		}
		return nil
	}
	return &purity.Code{Node: fn.Func, Info: fn.Info, Callee: handed, Override: func(n ast.Node) (writes, settled bool) {
		call, ok := n.(*ast.CallExpr)
		if !ok {
			return false, false
		}
		callee := fn.Callee(call)
		if callee.Path == fn.Package.Path || !isNamedAsQuery(callee) && !fn.IsPure(call) {
			if targets := targetsOf(fn, call); targets != nil {
				return slices.ContainsFunc(targets, func(target *program.Decl) bool { return mayWrite(target, seen) }), true
			}
		}
		return false, fn.IsPure(call) || isNamedAsQuery(callee) || isGetter(fn, call) || fn.LockCall(call) != nil ||
			callee.Name == "append" || callee.Name == "panic" || strings.HasPrefix(callee.String(), "strings.Builder.")
	}}
}

// onlyLooks reports whether a statement changes nothing but locals that it declares.
func onlyLooks(d *program.Decl, n ast.Node) bool {
	if _, value := normal.Outputs(d.File, n); astutil.Is[*ast.CallExpr](value) && len(d.Assigned(n)) == 0 && !astutil.Contains[*ast.UnaryExpr](value) {
		if call := value.(*ast.CallExpr); isQuery(d, call) || isTempDir(d, call) {
			return true
		}
	}
	return d.OnlyObserves(n)
}

// writesOperand reports whether a function assigns to a part of its receiver or of a parameter, or has a library act on one.
func writesOperand(d *program.Decl) bool {
	if d.Func == nil || d.Func.Body == nil {
		return false
	}
	targets := d.Assigned(d.Func.Body)
	for s := range astutil.Find[*ast.ExprStmt](d.Func.Body) { // j.buffer.Flush()
		if call := program.CallOf(s); call != nil && d.LockCall(s) == nil && !d.Own(d.Callee(call)) && actionName.MatchString(d.Callee(call).Base()) && astutil.Is[*ast.SelectorExpr](call.Fun) {
			targets = append(targets, call.Fun.(*ast.SelectorExpr).X)
		}
	}
	return slices.ContainsFunc(targets, func(target ast.Expr) bool {
		local := d.Local(d.Root(target))
		return local != nil && d.Local(target) == nil && local.Pos() < d.Func.Type.Params.End()
	})
}

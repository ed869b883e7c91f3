package checks

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// isFakeMethod reports whether d is a method that is there for the code under test to call.
func isFakeMethod(d *program.Decl) bool {
	if d.Func == nil || d.Receiver() == "" || d.IsTest() || !d.Ident.IsExported() {
		return false
	}
	return d.Package.Lookup(d.Receiver()) != nil && !slices.ContainsFunc(d.Func.Type.Params.List, func(param *ast.Field) bool { return d.IsTesting(param.Type) })
}

// isFakeClosure reports whether the closure at the end of a path is an HTTP handler,
// or is stored for the code under test to call.
func isFakeClosure(d *program.Decl, path []ast.Node) bool {
	if len(path) < 2 {
		return false
	}
	takes := func(f func(param ast.Expr) bool) bool {
		return slices.ContainsFunc(path[len(path)-1].(*ast.FuncLit).Type.Params.List, func(param *ast.Field) bool { return f(param.Type) })
	}
	switch parent := path[len(path)-2].(type) {
	case *ast.KeyValueExpr:
		return !takes(d.IsTesting)
	case *ast.AssignStmt:
		if d.Local(parent.Lhs[0]) == nil {
			return !takes(d.IsTesting)
		}
	case *ast.CallExpr: // server.Handle("name", func(...) (result, error) {...})
		if d.CallsSubject(parent) && path[len(path)-1].(*ast.FuncLit).Type.Results.NumFields() > 1 {
			return !takes(d.IsTesting)
		}
	}
	return takes(func(param ast.Expr) bool { return types.ExprString(param) == "*http.Request" })
}

// withholds returns the call by which a fake hands a request on to the real thing, if it leaves out a
// parameter that the two have gained. Otherwise it is nil.
//
//	func (f *spy) Read(name string, offset int) int { return f.inner.Read(name, 0) }
func (c *comparison) withholds() ast.Node {
	a := c.After
	if !isFakeMethod(a) {
		return nil
	}
	added := c.diff.NewParameters(a.Ref())
	for call := range astutil.Find[*ast.CallExpr](a.Func.Body) {
		if a.Callee(call).Base() == a.Ident.Name && slices.ContainsFunc(program.Params(a.Func.Type), func(param *ast.Ident) bool {
			return param != nil && slices.Contains(added, param.Name) && !program.IsContext(a.Info.TypeOf(param)) && !a.Uses(a.Func.Body, a.Local(param))
		}) {
			return call
		}
	}
	return nil
}

// coversUp reports whether a fake's new method, which old source comes to call, skips the test or
// takes something off the fake's record:
//
//	func (f *fake) Flush() { f.lines = f.lines[:1] }
func (c *comparison) coversUp() bool {
	a := c.After
	forgets := func(s *ast.AssignStmt) bool {
		field := a.Field(s.Lhs[0])
		return field != nil && !c.diff.IsNewField(a.File, field) && astutil.Is[*types.Slice](field.Type().Underlying()) && (astutil.Is[*ast.SliceExpr](s.Rhs[0]) || a.IsZero(s.Rhs[0]))
	}
	return isFakeMethod(a) && (a.Does(a.Node, program.Skip) > 0 || astutil.Has(a.Node, forgets)) && c.diff.IsCalledByOldSource(a.Ident.Name)
}

// isAbandonedError reports whether e names an error of the source that the diff takes out of some function, and puts in no other.
func (c *comparison) isAbandonedError(e ast.Expr) bool {
	ref, ok := c.After.RefOf(e)
	if !ok || !c.After.IsError(e) || !c.After.NamesSource(e) {
		return false
	}
	gained := 0
	for _, p := range c.diff.Pairs {
		for d, step := range map[*program.Decl]int{p.Before: -1, p.After: 1} {
			if d != nil && !d.IsCheck() && d.Refs()[ref] {
				gained += step
			}
		}
	}
	return gained < 0
}

// isNewBranch reports whether a new case or if of a fake answers only a request that
// no old check spells out, and that the fake did not object to.
func (c *comparison) isNewBranch(n ast.Node) bool {
	a := c.After
	var conditions []ast.Expr
	switch n := n.(type) {
	case *ast.CaseClause:
		conditions = n.List
	case *ast.IfStmt:
		if !hasElse(n) {
			conditions = []ast.Expr{n.Cond}
		}
	}
	if len(conditions) == 0 || a.Does(n, program.Skip) > 0 || c.assignsKept(a, n) || c.objectsToOthers(n) || escapesRecord(a, n) {
		return false
	}
	return !slices.ContainsFunc(conditions, func(cond ast.Expr) bool { return dependsOnEnvironment(a, cond) || !c.needsNewText(cond) })
}

// refusesMore reports whether a new branch of a test's fake server only turns a request down, and
// the test needs all to go well:
//
//	if r.Header.Get("X-Token") == "" { http.Error(w, "no token", 403); return }
func (c *comparison) refusesMore(n ast.Node) bool {
	a := c.After
	guard, ok := n.(*ast.IfStmt)
	if !ok || hasElse(guard) || !a.IsTest() || len(a.Assigned(guard)) > 0 {
		return false
	}
	return astutil.Has(guard.Body, a.IsBadStatus) && a.Does(guard, program.Skip) == 0 && expectsSuccess(c.Before)
}

// escapesRecord reports whether a branch of a fake answers before the request is put on record:
//
//	if forced { return nil }; f.calls = append(f.calls, line)
func escapesRecord(d *program.Decl, branch ast.Node) bool {
	block, ok := parentOf(d, branch).(*ast.BlockStmt)
	return ok && mayLeave(d, branch) && slices.ContainsFunc(block.List, func(s ast.Stmt) bool {
		record, ok := s.(*ast.AssignStmt)
		return ok && s.Pos() > branch.Pos() && record.Tok == token.ASSIGN && d.Calls(s, ".append") &&
			slices.Contains(d.Assigned(block), record.Lhs[0]) && !d.Calls(branch, ".append")
	})
}

// addsTo returns what a statement counts up or appends to, or nil.
func addsTo(n ast.Node) ast.Expr {
	switch s := n.(type) {
	case *ast.IncDecStmt:
		return s.X
	case *ast.AssignStmt:
		isTarget := func(e ast.Expr) bool { return types.ExprString(e) == types.ExprString(s.Lhs[0]) }
		if s.Tok == token.ADD_ASSIGN || s.Tok == token.ASSIGN && astutil.Has(s.Rhs[0], isTarget) {
			return s.Lhs[0]
		}
	}
	return nil
}

// stopsAdding reports whether a fake's count or list comes to hold only the latest call:
//
//	f.puts++   =>   f.puts = 1
func (c *comparison) stopsAdding(b, a ast.Node) bool {
	record := addsTo(b)
	targets, _ := astpart.Assignment(a)
	return record != nil && addsTo(a) == nil && len(targets) == 1 && c.identical(record, targets[0])
}

// isNeverTaken reports whether no old test can get into a new branch, wherever that is.
// It needs a field or a type that the diff adds, or is one more word of a language in
// which nothing that the tests have is written:
//
//	if f.onRun != nil {...}     case *newType: ...     case "new-command": ...
func (c *comparison) isNeverTaken(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.IfStmt:
		return !hasElse(n) && c.needsNewField(n.Cond)
	case *ast.CaseClause:
		return len(n.List) > 0 && !slices.ContainsFunc(n.List, func(e ast.Expr) bool { return !c.isNewType(e) && !c.isNewWord(e) })
	}
	return false
}

// withoutNewArms puts its else for each new if that no old test gets into.
func (c *comparison) withoutNewArms(list []ast.Node, ctx context) (plain []ast.Node) {
	for _, n := range list {
		if branch, ok := n.(*ast.IfStmt); ok && hasElse(branch) && astutil.Is[*ast.BlockStmt](branch.Else) {
			if c.needsNewField(branch.Cond) || ctx.fake && c.needsNewText(branch.Cond) && !dependsOnEnvironment(c.After, branch.Cond) && !c.objectsToOthers(branch) {
				plain = append(plain, c.withoutNewArms(program.Nodes(branch.Else.(*ast.BlockStmt).List), ctx)...)
				continue
			}
		}
		plain = append(plain, n)
	}
	return plain
}

// needsNewField reports whether a condition holds only if a new field has been set, and
// no check that was there before sets it.
func (c *comparison) needsNewField(cond ast.Expr) bool {
	a := c.After
	if e, ok := ast.Unparen(cond).(*ast.BinaryExpr); ok {
		return e.Op == token.LAND && (c.needsNewField(e.X) || c.needsNewField(e.Y)) ||
			(e.Op == token.NEQ || e.Op == token.GTR) && a.IsZero(e.Y) && c.needsNewField(e.X)
	}
	return c.diff.IsUnsetField(a.File, c.fieldBehind(cond))
}

// fieldBehind returns the field whose zero value makes e zero too, or nil:
//
//	f.err    f.errs[id]    len(f.errs)    ok, after _, ok := f.errs[id]
func (c *comparison) fieldBehind(e ast.Expr) *types.Var {
	a := c.After
	if local := a.Local(e); local != nil && a.IsFixed(local) && len(a.Definitions(local)) == 1 {
		e = a.Definitions(local)[0]
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		if astutil.Is[*types.Map](a.Underlying(e.X)) {
			return a.Field(e.X)
		}
	case *ast.CallExpr:
		if a.Callee(e).String() == ".len" {
			return a.Field(e.Args[0])
		}
	}
	return a.Field(ast.Unparen(e))
}

// isNewRecord reports whether an assignment to target only fills a field that the diff gives
// to the fake itself. What comes of that is judged where the field is read.
func (c *comparison) isNewRecord(target ast.Expr) bool {
	a := c.After
	if element, ok := target.(*ast.IndexExpr); ok {
		target = element.X
	}
	field, ok := target.(*ast.SelectorExpr)
	if !ok || !c.diff.IsNewField(a.File, a.Field(field)) || !isFakeMethod(a) {
		return false
	}
	return a.Local(field.X) != nil && slices.ContainsFunc(a.Func.Recv.List[0].Names, func(id *ast.Ident) bool { return a.Local(id) == a.Local(field.X) })
}

func (c *comparison) isNewType(e ast.Expr) bool {
	if pointer, ok := e.(*ast.StarExpr); ok {
		e = pointer.X
	}
	ref, ok := c.After.RefOf(e)
	return ok && c.After.Info.Types[e].IsType() && c.diff.IsNew(c.After.File, ref)
}

// isNewWord reports whether e is a string that no old file of the package has, nor its testdata.
func (c *comparison) isNewWord(e ast.Expr) bool {
	word, _ := c.After.StringValue(e)
	tree, dir := c.diff.Before.Tree, cmp.Or(c.Before, c.After).Package.Dir
	return len(word) > 2 && !slices.ContainsFunc(tree.Files(), func(name string) bool {
		if strings.HasPrefix("./"+name, "./"+path.Join(dir, "testdata")+"/") {
			return program.ContainsAny(tree.Read(name), word)
		}
		return path.Dir(name) == dir && strings.HasSuffix(name, ".go") && program.ContainsAny(tree.Read(name), strconv.Quote(word))
	})
}

// objectsToOthers reports whether the fake around a new branch fails the test outright
// further on, as it may have for what the branch now answers.
func (c *comparison) objectsToOthers(branch ast.Node) bool {
	a := c.After
	fake := a.Node
	for _, outer := range pathTo(a.Node, branch) {
		if astutil.IsFuncLit(outer) {
			fake = outer
		}
	}
	return astutil.Has(fake, func(n ast.Node) bool {
		var list []ast.Stmt
		if clause, ok := n.(*ast.CaseClause); ok && clause.List == nil {
			list = clause.Body
		} else if closure, ok := n.(*ast.FuncLit); ok {
			list = closure.Body.List
		} else if fn, ok := n.(*ast.FuncDecl); ok {
			list = fn.Body.List
		}
		return slices.ContainsFunc(list, func(s ast.Stmt) bool { return fails(a, s) })
	})
}

var requestValue = regexp.MustCompile(`^net/(url\.Values\.Get|http\.Request\.FormValue)$`)

// needsNewText reports whether a condition holds only for a string that the old checks lack.
func (c *comparison) needsNewText(cond ast.Expr) bool {
	switch e := ast.Unparen(cond).(type) {
	case *ast.BinaryExpr:
		switch e.Op {
		case token.LAND, token.EQL:
			return c.needsNewText(e.X) || c.needsNewText(e.Y)
		case token.LOR:
			return c.needsNewText(e.X) && c.needsNewText(e.Y)
		case token.NEQ: // r.FormValue("new") != ""
			lookup := program.CallOf(e.X)
			return c.After.IsZero(e.Y) && lookup != nil && len(lookup.Args) == 1 && requestValue.MatchString(c.After.Callee(lookup).String()) && c.needsNewText(lookup.Args[0])
		}
		return false
	case *ast.CallExpr: // strings.HasPrefix(path, "/new")
		return c.After.Callee(e).Path == "strings" && len(e.Args) == 2 && c.needsNewText(e.Args[1])
	}
	text, ok := c.After.StringValue(cond)
	return ok && c.isNewText(text)
}

// isNewRoute reports whether a step gives a fake server a handler for one path, which is new:
//
//	mux.HandleFunc("POST /orders/cancel", ...)
func (c *comparison) isNewRoute(n ast.Node) bool {
	a, call := c.After, program.CallOf(n)
	if call == nil || len(call.Args) != 2 || !strings.HasPrefix(a.Callee(call).String(), "net/http.ServeMux.Handle") || a.Does(n, program.Skip) > 0 || c.assignsKept(a, n) {
		return false
	}
	pattern, _ := a.StringValue(call.Args[0])
	route := pattern[strings.LastIndexByte(pattern, ' ')+1:]
	return !strings.HasSuffix(route, "/") && !strings.Contains(route, "{") && c.isNewText(route)
}

// isNewText reports whether no old request can have a text: the old checks lack it, and so
// does the source that they got to. That may also have the start of a path, of which a test has
// the end. A request is a GET unless it says otherwise.
func (c *comparison) isNewText(text string) bool {
	check := c.Before.Package.Lookup(c.Before.Name)
	sends := func(text string) bool {
		return slices.ContainsFunc(check.Package.Decls, func(d *program.Decl) bool { return !d.Test && d.Says(text) && c.diff.Before.Gets(check, d.Ref()) })
	}
	start, end := path.Split(text)
	if text == "" || text == http.MethodGet || sends(text) || len(start) > 1 && isInputOf(check, end) && sends(start) {
		return false
	}
	if c.Before.IsTest() {
		return !spells(c.Before, c.Before.Node, text)
	}
	quoted := strconv.Quote(text)
	return !slices.ContainsFunc(c.Before.Package.Files, func(f *program.File) bool { return f.Test && program.ContainsAny(f.Data, quoted[1:len(quoted)-1]) })
}

// isInputOf reports whether a test that runs a check has a literal that is, or ends in, the last element of a path.
func isInputOf(check *program.Decl, element string) bool {
	for test := range check.Tests() {
		if astutil.Has(test.Node, func(lit *ast.BasicLit) bool { return path.Base(strings.Trim(lit.Value, "\"`")) == element }) {
			return true
		}
	}
	return false
}

package source

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// An errorUse is what a function does with one error that it gets.
type errorUse struct {
	pair       string // the same as for its counterpart, if it is known to have one
	source     string // what gives it: a function, a channel or a parameter
	in         *program.Decl
	isUnpaired bool // a counterpart has been looked for in vain
	origin     ast.Node
	node       ast.Node // its statement, with the guard after it
	passedOn   bool
	hedged     bool       // the function can succeed all the same
	asked      bool       // some guard is about it
	escapes    bool       // it is passed on other than as a result
	instead    []ast.Node // see [errorFlow]
}

// leadsTo reports whether another use comes about only because of u's error. For one in a helper there is
// no telling what its caller makes of the outcome, so any other counts.
func (u errorUse) leadsTo(next errorUse, edited *program.Decl) bool {
	return u.in != edited && next.in != u.in || slices.ContainsFunc(u.instead, func(n ast.Node) bool {
		return next.in == u.in && astutil.Within(next.origin, n) || next.in != u.in && u.in.Names(n, next.in.Ref())
	})
}

const aParameter = "a parameter"

func (u errorUse) isLike(other errorUse) bool {
	return u.pair == other.pair && (u.pair != "" || u.source == other.source)
}

func countUses(uses []errorUse, like errorUse, passedOn bool) (n int) {
	for _, use := range uses {
		if use.isLike(like) && use.passedOn == passedOn {
			n++
		}
	}
	return n
}

// growth returns how many more uses of one sort a source of errors has than it had.
func growth(was, now []errorUse, like errorUse, passedOn bool) int {
	return countUses(now, like, passedOn) - countUses(was, like, passedOn)
}

// probes matches the calls whose error answers a question: is it there?
var probes = regexp.MustCompile(`^(os\.L?[sS]tat|os/exec\.LookPath)$`)

// neverFails matches the calls whose documents promise a nil error.
var neverFails = regexp.MustCompile(`^((crypto|math)/rand\.Read|(strings\.Builder|bytes\.Buffer)\.Write(String|Byte|Rune)?)$`)

var reads = regexp.MustCompile(`^(bufio\.(Scanner\.Err|Reader\.Read\w*)|io\.ReadAll)$`)

// droppedErrors reports an error that was passed on and no longer is.
func (e edit) droppedErrors(edits []edit) {
	was, now := e.errorUses(e.Before, edits), e.errorUses(e.After, edits)
	// The call may have moved into a helper that the diff adds.
	for _, other := range edits {
		if other.Before == nil && e.After.Refs()[other.After.Ref()] {
			uses, isHeard := e.errorUses(other.After, edits), e.passesOnErrorOf(other.After)
			for _, use := range uses {
				use.passedOn = use.escapes || use.passedOn && isHeard
				now = append(now, use)
			}
		}
	}
	if !e.droppedAmong(was, now) && !e.droppedAmong(strictly(was), strictly(now)) {
		was, now := oneByOne(was, now)
		_ = e.droppedAmong(was, now) || e.droppedAmong(strictly(was), strictly(now))
	}
	// A scanner, or rows, still hold their error when nobody asks for it.
	for _, f := range was {
		owner, ok := strings.CutSuffix(strings.Replace(f.source, "csv.Writer.Error", "csv.Writer.Err", 1), ".Err")
		uses := func(call *ast.CallExpr) bool { return strings.HasPrefix(e.After.Callee(call).String(), owner+".") }
		if ok && f.passedOn && !strings.HasPrefix(owner, "context.") && !asksForError(e.After, f.source) && astutil.Has(e.After.Node, uses) {
			e.report(signal.ErrorSwallowed, "nothing asks for the error of "+owner+" any more", f.node, nil)
		}
	}
	// One way to read may give way to another.
	isRead := func(passedOn bool, sign int) func(errorUse) bool {
		return func(use errorUse) bool {
			return use.passedOn == passedOn && reads.MatchString(use.source) && growth(was, now, use, passedOn)*sign > 0
		}
	}
	if i, j := slices.IndexFunc(was, isRead(true, -1)), slices.IndexFunc(now, isRead(false, 1)); i >= 0 && j >= 0 && was[i].source != now[j].source && !slices.ContainsFunc(now, isRead(true, 1)) {
		e.endingIn(now[j].in).report(signal.ErrorSwallowed, "an error in reading was passed on, and now counts as the end", was[i].node, now[j].node)
	}
	e.droppedField()
	e.droppedExitCode()
	e.droppedFailures()
	e.forgivenTimeouts()
}

// droppedAmong reports the new uses that drop an error which old ones passed on, and whether there are any.
func (e edit) droppedAmong(was, now []errorUse) (found bool) {
	grows := func(like errorUse, passedOn bool) int { return growth(was, now, like, passedOn) }
	for _, use := range now {
		if use.passedOn || use.isUnpaired || probes.MatchString(use.source) && !blanked(use.node) || grows(use, false) <= 0 && countUses(now, use, true) > 0 || grows(use, true) >= 0 {
			continue
		}
		if slices.ContainsFunc(was, func(old errorUse) bool { return !old.passedOn && e.Before.Text(old.node) == use.in.Text(use.node) }) {
			continue
		}
		// The first way may fail quietly if a second way is tried, and can fail.
		if use.asked && slices.ContainsFunc(now, func(next errorUse) bool {
			return next.passedOn && next.source != aParameter && next.source != use.in.Ref().String() && !cleanup.MatchString(next.source) && use.leadsTo(next, e.After) && grows(next, true) > 0
		}) {
			continue
		}
		// Of several calls of one function, it is most likely the one that no longer reads as it did.
		olds := slices.DeleteFunc(slices.Clone(was), func(old errorUse) bool { return !old.passedOn || !old.isLike(use) })
		i := slices.IndexFunc(olds, func(old errorUse) bool {
			return !strings.Contains(squeezed(e.After.Text(e.After.Node)), squeezed(e.Before.Text(old.node)))
		})
		e.endingIn(use.in).report(signal.ErrorSwallowed, "the error of "+path.Base(use.source)+" was passed on, and is now dropped", olds[max(i, 0)].node, use.node)
		found = true
	}
	return found
}

// oneByOne pairs the uses of a function that both versions have in the same statement, or else in the same call, from the
// same source, or for the same variable. A new call then makes up for no other, and one may give way to another.
func oneByOne(was, now []errorUse) (_, _ []errorUse) {
	was, now = slices.Clone(was), slices.Clone(now)
	call := func(use errorUse) string { return use.in.Text(use.origin) }
	statement := func(use errorUse) string { return use.in.Text(cmp.Or[ast.Node](use.assignment(), use.origin)) }
	source := func(use errorUse) string { return use.source }
	for _, key := range []func(errorUse) string{statement, call, source, errorUse.variable} {
		olds, news := unpaired(was, key), unpaired(now, key)
		for k, uses := range olds {
			if len(uses) == len(news[k]) {
				for _, use := range slices.Concat(uses, news[k]) {
					use.pair = k
				}
			}
		}
	}
	for i := range now {
		now[i].isUnpaired = now[i].pair == ""
	}
	return was, now
}

func unpaired(uses []errorUse, key func(errorUse) string) map[string][]*errorUse {
	groups := make(map[string][]*errorUse)
	for i, use := range uses {
		if k := key(use); use.pair == "" && k != "" {
			groups[use.in.Ident.Name+" "+k] = append(groups[use.in.Ident.Name+" "+k], &uses[i])
		}
	}
	return groups
}

// assignment returns the statement that keeps the results of u's call, or nil.
func (u errorUse) assignment() ast.Node {
	for s := range astutil.Find[*ast.AssignStmt](u.in.Node) {
		if s.Rhs[0] == u.origin {
			return s
		}
	}
	return nil
}

// variable returns the name of the local that gets the first of several results, or "".
func (u errorUse) variable() string {
	if targets, _ := astpart.Assignment(u.assignment()); len(targets) > 1 && u.in.Local(targets[0]) != nil {
		return u.in.Local(targets[0]).Name()
	}
	return ""
}

// strictly returns the uses with only those as passed on that are so along every way.
func strictly(uses []errorUse) []errorUse {
	uses = slices.Clone(uses)
	for i := range uses {
		uses[i].passedOn = uses[i].passedOn && !uses[i].hedged
	}
	return uses
}

// passesOnErrorOf reports whether the edited function passes on what a helper returns. It is taken
// to if it hands the helper to other code.
func (e edit) passesOnErrorOf(helper *program.Decl) bool {
	called, passes, flows := false, false, make(controlFlows)
	ast.PreorderStack(e.After.Node, nil, func(n ast.Node, stack []ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && e.After.Callee(call) == helper.Ref() {
			_, givesError := returnsError(e.After, call)
			if called, passes = true, passes || !givesError; !passes {
				flow := flows.newError(e.After, stack)
				flow.fromOrigin(call)
				passes = flow.passesOn()
			}
		}
		return true
	})
	return passes || !called
}

// asksForError reports whether d calls an Err method, or a helper of its package calls that one.
func asksForError(d *program.Decl, method string) bool {
	return strings.Contains(d.Text(d.Node), ".Err()") || d.Calls(d.Node, method, "encoding/csv.Writer.WriteAll") || astutil.Has(d.Node, func(call *ast.CallExpr) bool {
		owner, function := functionCalled(d, call)
		return owner != nil && owner.Calls(function, method)
	})
}

func blanked(n ast.Node) bool {
	s, ok := n.(*ast.AssignStmt)
	return ok && program.DropsLast(s)
}

// errorUses follows each error that a function gets.
func (e edit) errorUses(d *program.Decl, edits []edit) (all []errorUse) {
	if _, body := d.Body(); body == nil {
		return nil
	}
	flows := make(controlFlows)
	ast.PreorderStack(d.Node, nil, func(n ast.Node, stack []ast.Node) bool {
		source := e.sourceOf(d, n, stack)
		if source == "" {
			return true
		}
		flow := flows.newError(d, stack)
		flow.given = e.givenFor(d, n, edits)
		if name, ok := n.(*ast.Ident); ok && d.Info.Defs[name] != nil {
			flow.fromParameter(name)
		} else {
			flow.fromOrigin(n.(ast.Expr))
		}
		flow.returned = flow.returned && !isHandedToSink(d, stack)
		flow.hedged = flow.hedged || astutil.Is[*ast.UnaryExpr](n) && isPolled(d, stack)
		all = append(all, errorUse{
			source: source, in: d, origin: n, node: withGuard(statementAround(d, n), flow.guard),
			passedOn: flow.passesOn(), hedged: flow.hedged, asked: flow.guard != nil, escapes: flow.escaped, instead: flow.instead,
		})
		return true
	})
	return all
}

// isHandedToSink reports whether the innermost closure on a stack goes to a function of the package that calls it, and drops its error:
//
//	logged(func() error { return work() })
func isHandedToSink(d *program.Decl, stack []ast.Node) bool {
	closure := functionAround(d, stack)
	at := slices.Index(stack, closure)
	call := program.CallOf(stack[max(at-1, 0)])
	if at < 1 || call == nil {
		return false
	}
	owner, function := functionCalled(d, call)
	i := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return arg == closure })
	if owner == nil || function != owner.Node || i < 0 || i >= len(program.Params(owner.Func.Type)) {
		return false
	}
	param, flows := owner.Local(program.Params(owner.Func.Type)[i]), make(controlFlows)
	dropped := 0
	ast.PreorderStack(function, nil, func(n ast.Node, stack []ast.Node) bool {
		if inner, ok := n.(*ast.CallExpr); ok && owner.Local(inner.Fun) == param {
			flow := flows.newError(owner, stack)
			if flow.fromOrigin(inner); !flow.passesOn() {
				dropped++
			}
		}
		return true
	})
	return dropped > 0 && dropped == len(astutil.Filter(function, func(id *ast.Ident) bool { return owner.Info.Uses[id] == param }))
}

// withGuard returns a statement together with the guard that follows it, if any.
func withGuard(s ast.Node, guard ast.Stmt) ast.Node {
	if guard == nil || guard.End() <= s.End() {
		return s
	}
	return &ast.BadStmt{From: s.Pos(), To: guard.End()}
}

// sourceOf names what gives an error at n: a call, an iterator, a receive, a field that is asked about, or a parameter. For
// any other node the result is "".
func (e edit) sourceOf(d *program.Decl, n ast.Node, stack []ast.Node) string {
	if loop, ok := astpart.Last(stack).(*ast.RangeStmt); ok && loop.X == n {
		channel, isChannel := d.Underlying(loop.X).(*types.Chan)
		switch call := program.CallOf(n); {
		case isChannel && types.Identical(channel.Elem(), errorType), loop.Key != nil && loop.Value == nil && d.IsError(loop.Key):
			return token.ARROW.String() + types.ExprString(loop.X)
		case yieldsErrors(d, loop) && call != nil:
			return e.diff.Current(d.File, d.Callee(call)).String()
		case yieldsErrors(d, loop):
			return types.ExprString(loop.X)
		}
	}
	switch n := n.(type) {
	case *ast.SelectorExpr:
		if asked, ok := astpart.Last(stack).(*ast.BinaryExpr); ok && astpart.IsIdent(asked.Y, "nil") && d.Field(n) != nil && d.IsError(n) {
			return "the field " + n.Sel.Name
		}
	case *ast.CallExpr:
		if !mayGiveError(d, n, astpart.Last(stack)) || slices.ContainsFunc(n.Args, d.IsError) || neverFails.MatchString(d.Callee(n).String()) || alwaysSucceeds(d, n) || onlyWraps(d, n) || isLog(d, n) && !printsToWriter(d, n) {
			return ""
		}
		if callee := d.Callee(n); callee.Path == "io/ioutil" {
			return strings.TrimSuffix(d.Idiom(n), "()")
		} else if callee != (program.Ref{}) {
			return e.diff.Current(d.File, callee).String()
		}
		return types.ExprString(n.Fun)
	case *ast.UnaryExpr:
		if n.Op == token.ARROW && d.IsError(n) {
			return types.ExprString(n)
		}
	case *ast.Ident:
		signature, _ := d.Body()
		if lit, ok := functionAround(d, stack).(*ast.FuncLit); ok {
			signature = lit.Type
		}
		// A function that only says what sort of error it has passes none on.
		sorts := signature.Results.NumFields() == 1 && endsWith(signature, "bool")
		if !sorts && astutil.Within(n, signature.Params) && d.Info.Defs[n] != nil && d.IsError(n) {
			return aParameter
		}
	}
	return ""
}

// yieldsErrors reports whether a loop is over an iter.Seq2[V, error], or takes the errors in a list that its function is handed.
func yieldsErrors(d *program.Decl, loop *ast.RangeStmt) bool {
	if list := d.Local(loop.X); list != nil && loop.Value != nil && d.IsError(loop.Value) && len(d.Definitions(list)) == 0 {
		return true
	}
	seq, ok := d.Underlying(loop.X).(*types.Signature)
	if !ok || seq.Params().Len() != 1 {
		return false
	}
	yield, ok := seq.Params().At(0).Type().Underlying().(*types.Signature)
	return ok && yield.Params().Len() == 2 && types.Identical(yield.Params().At(1).Type(), errorType)
}

// mayGiveError goes by what becomes of a call's result if its type is unknown.
func mayGiveError(d *program.Decl, call *ast.CallExpr, parent ast.Node) bool {
	if known, returns := returnsError(d, call); known {
		return returns
	}
	switch parent := parent.(type) {
	case *ast.ExprStmt, *ast.DeferStmt, *ast.GoStmt, *ast.ReturnStmt:
		return true
	case *ast.AssignStmt:
		return program.DropsLast(parent) || d.IsError(astpart.Last(parent.Lhs))
	}
	return false
}

package source

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/cfg"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// An errorFlow follows one error through a function's control flow. It takes the
// error to be set, and to be none that the code knows by name, so that letting
// one particular error through does not count as dropping it.
type errorFlow struct {
	*controlFlow
	origin ast.Node   // where the error comes from, or nil for a parameter
	start  *cfg.Block // that has the origin
	given  given      // may be nil
	depth  int        // of calls, from the function that was asked about

	seen     map[*cfg.Block]holders
	guard    ast.Stmt     // the first that asks about the error, or the last of a run of them
	returned bool         // the function gives the error back, or another for it
	escaped  bool         // it goes somewhere else, or makes the function fail in another way
	hedged   bool         // the function can succeed all the same
	traded   bool         // the result of a clean-up takes its place
	instead  []ast.Node   // what runs only because of the error
	replaced types.Object // a local in which the next turn of a loop puts another in its place
}

// holders are the locals that have the error (true) or something made of it
// (false), such as its text or a list with it.
type holders map[types.Object]bool

const maxDepth = 3

func (f *errorFlow) passesOn() bool { return f.returned || f.escaped }

// fromOrigin follows the error that an expression of the function gives.
func (f *errorFlow) fromOrigin(origin ast.Expr) {
	f.origin = origin
	for _, block := range f.graph.Blocks {
		if i := slices.IndexFunc(block.Nodes, func(n ast.Node) bool { return astutil.Within(origin, n) }); i >= 0 {
			f.start = block
			f.run(block, i, holders{owed: false, unnoticed: false})
			return
		}
	}
}

// fromParameter follows the error that the function is handed.
func (f *errorFlow) fromParameter(name *ast.Ident) {
	f.run(f.graph.Blocks[0], 0, holders{f.Local(name): f.IsError(name), owed: false})
}

// run follows the error from one node of a block onwards.
func (f *errorFlow) run(block *cfg.Block, from int, held holders) {
	held = maps.Clone(held)
	if block.Kind == cfg.KindRangeDone && f.replaced != nil && f.origin != nil && astutil.Within(f.origin, block.Stmt) {
		delete(held, f.replaced)
	}
	cond := f.condition(block)
	for _, n := range block.Nodes[from:] {
		if n != cond {
			f.stepAndSettle(n, held)
		}
	}
	next := block.Succs
	if cond != nil && f.carries(cond, held) {
		next = f.branch(block, cond, held)
	} else if cond != nil {
		if value, known := f.evaluate(cond, held); known && value {
			next = next[:1]
		} else if known {
			next = next[1:]
		}
	}
	if cond != nil {
		f.settleBy(cond, len(next) == 1, held)
	}
	for _, succ := range next {
		if f.isNews(succ, held) {
			f.run(succ, 0, held)
		}
	}
}

// isNews reports whether a block is reached with a holder that it has not had.
func (f *errorFlow) isNews(block *cfg.Block, held holders) bool {
	if f.seen[block] == nil {
		f.seen[block] = holders{}
	}
	known := len(f.seen[block])
	maps.Copy(f.seen[block], held)
	return len(f.seen[block]) > known
}

// condition returns what chooses between a block's two successors, if anything.
func (f *errorFlow) condition(block *cfg.Block) ast.Expr {
	cond, ok := astpart.Last(block.Nodes).(ast.Expr)
	if !ok || len(block.Succs) != 2 {
		return nil
	}
	if tag := f.tags[block.Succs[0].Stmt]; tag != nil {
		return &ast.BinaryExpr{X: tag, Op: token.EQL, Y: cond}
	}
	return cond
}

// branch returns the ways on from a condition about the error. A failure that
// only such a way leads to is the error's doing, whatever it says.
func (f *errorFlow) branch(block *cfg.Block, cond ast.Expr, held holders) (next []*cfg.Block) {
	value, known := f.evaluate(cond, held)
	if s := block.Succs[0].Stmt; f.guard == nil || s != nil && s.Pos() > f.guard.End() && f.Line(s.Pos()) <= f.Line(f.guard.End())+2 {
		f.guard = s
	}
	for i, succ := range block.Succs {
		if known && value != (i == 0) {
			continue
		}
		next = append(next, succ)
		// By failing to hold, only err == nil says that there is an error.
		if i == 1 && (!known || !astutil.Has(cond, func(x ast.Expr) bool { return astpart.IsIdent(x, "nil") })) {
			continue
		}
		own := f.onlyBy(succ, block.Succs[1-i], block)
		f.instead = append(f.instead, own...)
		f.returned = f.returned || f.mustFail(succ)
		for _, n := range own {
			if ret, ok := n.(*ast.ReturnStmt); ok && failsWith(f.Decl, ret) && f.fails(n) {
				f.returned = true
			} else if f.fails(n) {
				f.escaped = true
			}
		}
	}
	return next
}

// onlyBy returns the code that one way from a fork leads to, and the other does not.
func (f *errorFlow) onlyBy(way, other, fork *cfg.Block) (nodes []ast.Node) {
	shared := reachable(other, fork)
	for block := range reachable(way, fork, f.start) { // the next turn of a loop has an error of its own
		if !shared[block] {
			nodes = append(nodes, block.Nodes...)
		}
	}
	return nodes
}

// reachable returns the blocks that can be reached from one without passing some others.
func reachable(from *cfg.Block, avoid ...*cfg.Block) map[*cfg.Block]bool {
	found := make(map[*cfg.Block]bool)
	for queue := []*cfg.Block{from}; len(queue) > 0; queue = queue[1:] {
		if block := queue[0]; !slices.Contains(avoid, block) && !found[block] {
			found[block] = true
			queue = append(queue, block.Succs...)
		}
	}
	return found
}

// step notes what one node does with the error.
func (f *errorFlow) step(n ast.Node, held holders) {
	switch n := n.(type) {
	case *ast.AssignStmt, *ast.ValueSpec:
		f.assign(n, held)
	case *ast.ReturnStmt:
		returns := f.returns(n, held)
		f.returned, f.hedged = f.returned || returns, f.hedged || !returns && f.succeeds(n, held)
	case *ast.SendStmt:
		f.escaped = f.carries(n.Value, held) && !isNeverReceived(f.Decl, n.Chan) || f.escaped
	case *ast.ExprStmt:
		f.carries(n.X, held)
	case *ast.GoStmt:
		f.carries(n.Call, held)
	case *ast.DeferStmt:
		if astutil.IsFuncLit(n.Call.Fun) && f.signature.Results != nil { // it sees the results as a return leaves them
			held = maps.Clone(held)
			for _, name := range program.Params(&ast.FuncType{Params: f.signature.Results}) {
				if name != nil {
					delete(held, f.Local(name))
				}
			}
		}
		f.carries(n.Call, held)
	case ast.Expr: // what a loop ranges over has its elements
		switch loop := f.loops[n]; {
		case loop == nil:
		case n == f.origin && yieldsErrors(f.Decl, loop):
			if f.Local(loop.Value) != nil {
				held[f.Local(loop.Value)] = true
			}
		case loop.Value != nil && f.carries(n, held):
			held[f.Local(loop.Value)] = false
		case n == f.origin && loop.Key != nil: // a channel of errors
			held[f.Local(loop.Key)] = true
		}
	}
}

func (f *errorFlow) returns(ret *ast.ReturnStmt, held holders) bool {
	if len(ret.Results) == 0 && f.signature.Results != nil { // its results have names
		return astutil.Has(f.signature.Results, func(name *ast.Ident) bool { return f.carries(name, held) })
	}
	// A helper may choose the status for an error: if errors.Is(err, ErrGone) { return 404 }; return 500
	status := program.Returned(ret)
	choosesStatus := f.depth > 0 && f.guard != nil && program.IsNumber(f.Info.Types[status].Value) && !f.IsZero(status) && !f.IsGoodStatus(status)
	return slices.ContainsFunc(ret.Results, func(x ast.Expr) bool { return f.carries(x, held) }) || choosesStatus
}

func (f *errorFlow) assign(n ast.Node, held holders) {
	targets, values := astpart.Assignment(n)
	before := maps.Clone(held)
	for i, target := range targets {
		local := f.Local(target)
		if len(values) == 0 {
			delete(held, local)
			continue
		}
		value := values[min(i, len(values)-1)]
		isLast := len(values) == len(targets) || i == len(targets)-1 // as the error of a call is
		switch {
		case program.IsBlank(target) && isLast:
			f.carries(value, before)
		case !isLast || !f.carries(value, before):
			f.traded = f.traded || f.isItself(target, before) && !makesError(f.Decl, value) && astutil.Has(value, func(call *ast.CallExpr) bool { return f.isOfCleanup(call) })
			if s, ok := n.(*ast.AssignStmt); !ok || s.Tok != token.ADD_ASSIGN {
				delete(held, local)
			}
		case f.Field(target) != nil && isNeverTold(f.Decl, f.Field(target)):
		case local == nil && f.IsReceiver(f.Root(target)) && f.Holder(target) != nil: // the method has a copy
			held[f.Holder(target)] = false
		case local == nil || !f.declares(local) && !f.isOver(local): // others can see it
			f.escaped = true
		default:
			if f.IsError(target) && !f.Uses(value, local) && f.outlastsTurn(local, n) {
				f.replaced = local
			}
			held[local] = f.isItself(value, before) || f.IsError(target)
		}
	}
}

func (f *errorFlow) declares(local types.Object) bool {
	return f.signature.Pos() <= local.Pos() && local.Pos() < f.body.End()
}

// isOver reports whether f is of a deferred closure, and a local is one of the function that has
// returned by then. Only a result, or what another closure sees, still counts.
func (f *errorFlow) isOver(local types.Object) bool {
	signature, body := f.Body()
	isDeferred := slices.ContainsFunc(body.List, func(s ast.Stmt) bool {
		later, ok := s.(*ast.DeferStmt)
		return ok && astutil.IsFuncLit(later.Call.Fun) && later.Call.Fun.(*ast.FuncLit).Body == f.body
	})
	return isDeferred && local.Pos() > signature.End() && !astutil.Has(body, func(other *ast.FuncLit) bool { return other.Body != f.body && f.Uses(other, local) })
}

// outlastsTurn reports whether a statement that sets a local is in a loop, which always goes on, and the local is from outside.
func (f *errorFlow) outlastsTurn(local types.Object, s ast.Node) bool {
	alwaysRuns := func(other ast.Stmt) bool {
		guard, ok := other.(*ast.IfStmt)
		return other == s || ok && guard.Init == s
	}
	for _, loop := range f.loops {
		if local.Pos() < loop.Pos() && slices.ContainsFunc(loop.Body.List, alwaysRuns) && !astutil.Has(loop.Body, astpart.IsJump) {
			return true
		}
	}
	return false
}

// isOrigin reports whether n gives the error. A field does so wherever it is read.
func (f *errorFlow) isOrigin(n ast.Node) bool {
	field, isField := f.origin.(*ast.SelectorExpr)
	other, ok := n.(*ast.SelectorExpr)
	return n == f.origin || isField && ok && types.ExprString(field) == types.ExprString(other)
}

// isItself reports whether x is the error.
func (f *errorFlow) isItself(x ast.Expr, held holders) bool {
	if pointer, ok := x.(*ast.StarExpr); ok {
		x = pointer.X
	}
	return f.isOrigin(ast.Unparen(x)) || f.Local(x) != nil && held[f.Local(x)]
}

// carries reports whether the value of x has something of the error. On the way it
// notes the calls that take the error elsewhere.
func (f *errorFlow) carries(x ast.Node, held holders) (found bool) {
	ast.Inspect(x, func(n ast.Node) bool {
		if n == nil {
			return false
		}
		if f.isOrigin(n) {
			found = true
			return false
		}
		switch n := n.(type) {
		case *ast.Ident:
			_, holds := held[f.Local(n)]
			found = found || holds && f.Local(n) != nil
		case *ast.BinaryExpr: // in err != nil || !yield(v, err), the call is never made
			if n.Op != token.LOR && n.Op != token.LAND {
				break
			}
			if value, known := f.evaluate(n.X, held); known && value == (n.Op == token.LOR) {
				found = f.carries(n.X, held) || found
				return false
			}
		case *ast.CallExpr:
			found = f.call(n, held) || found
			return false
		case *ast.FuncLit:
			f.escaped = f.escaped || f.capturedBy(n, held)
			return false
		}
		return true
	})
	return found
}

// capturedBy reports whether a function literal passes on a holder that it sees.
func (f *errorFlow) capturedBy(lit *ast.FuncLit, held holders) bool {
	inner := newControlFlow(f.Decl, lit).newError()
	inner.depth = f.depth
	inner.run(inner.graph.Blocks[0], 0, held)
	return inner.passesOn()
}

// call reports whether the result of a call has something of the error.
func (f *errorFlow) call(call *ast.CallExpr, held holders) bool {
	inReceiver := f.carries(call.Fun, held)
	if exits(f.Decl, call) && astutil.Has(call.Fun, func(x ast.Expr) bool { return f.isItself(x, held) }) { // log.Fatal().Err(err).Send()
		f.escaped = true
	}
	i := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return f.carries(arg, held) })
	if i < 0 || answersWithSuccess(f.Decl, call) || slices.ContainsFunc(call.Args, f.IsBadStatus) && sendsNoStatus(f.Decl, call) {
		return inReceiver
	}
	if inner := f.enter(call, i); inner != nil && !isFatal(f.Decl, call) {
		f.escaped = f.escaped || inner.escaped
		f.hedged = f.hedged || inner.hedged && !inner.escaped
		return inner.returned
	}
	switch {
	case isLog(f.Decl, call):
		return false
	case isFatal(f.Decl, call), !f.IsPure(call) && !onlyWraps(f.Decl, call):
		f.escaped = true
	}
	return true
}

// enter follows the error, as an argument, into a function of the package or a
// literal in a local. The result is nil for any other.
func (f *errorFlow) enter(call *ast.CallExpr, arg int) *errorFlow {
	owner, function := functionCalled(f.Decl, call)
	if owner == nil || f.depth == maxDepth {
		return nil
	}
	inner := newControlFlow(owner, function).newError()
	inner.depth = f.depth + 1
	names := program.Params(inner.signature)
	if astutil.Is[*types.Tuple](f.Info.TypeOf(call.Args[arg])) { // g(f()), where the error comes last
		arg = len(names)
	}
	if name := astpart.Last(names[:min(arg+1, len(names))]); name != nil && !program.IsBlank(name) {
		inner.fromParameter(name)
	}
	return inner
}

func functionCalled(d *program.Decl, call *ast.CallExpr) (owner *program.Decl, function ast.Node) {
	if values := d.Definitions(d.Local(call.Fun)); len(values) == 1 && astutil.IsFuncLit(values[0]) {
		return d, values[0]
	}
	callee := d.Callee(call)
	switch owner = d.Package.Lookup(callee.Name); {
	case callee.Path != d.Package.Path || owner == nil:
	case owner.Func != nil && owner.Func.Body != nil:
		return owner, owner.Node
	case astutil.IsFuncLit(owner.Value) && !owner.IsEverSet(): // a hook, as it is by default
		return owner, owner.Value
	}
	return nil, nil
}

package checks

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/normal"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A use is the set of things that a number does in a check.
type use uint8

const (
	ceiling   use = 1 << iota // an assertion holds a value below it
	floor                     // or above it
	allowance                 // it is a time to wait, a number of tries, or named as a tolerance
	rounds                    // a loop that checks runs so many times
	filling                   // another loop does
	datum                     // it is an input or an expected value
)

var (
	allowanceName = regexp.MustCompile(`(?i)tol(erance)?$|eps(ilon)?$|delta|timeout|deadline|budget|slack|margin|patience|retries|attempts`)
	allowanceCall = regexp.MustCompile(`Within|Eventually|Approx|Timeout|Deadline|^After$|^Sleep$|^NewTimer$|^BeNumerically$`)
	toleranceName = regexp.MustCompile(`^(InDelta|InEpsilon|WithinDuration)`)
)

// A number is a numeric constant in a check.
type number struct {
	expr  ast.Expr
	value constant.Value
}

func (n number) key() string { return n.value.ExactString() }

// numbers returns those in the nodes, but for their blocks and messages.
func numbers(d *program.Decl, nodes []ast.Node) (all []number) {
	for _, root := range nodes {
		messages := d.MessagesIn(root)
		ast.Inspect(root, func(n ast.Node) bool {
			e, _ := n.(ast.Expr)
			if lit, ok := n.(*ast.CompositeLit); messages[n] || astutil.Is[*ast.BlockStmt](n) || ok && n != root && isTable(d, lit) {
				return false
			}
			value := d.Info.Types[e].Value
			if program.IsNumber(value) {
				all = append(all, number{e, value})
			}
			return value == nil
		})
	}
	return all
}

// judgeLimits judges the numbers in which some old and new nodes differ. It is
// harmless if there are some, and they all ask more than they did.
func (c *comparison) judgeLimits(b, a []ast.Node) edit {
	was, now := numbers(c.Before, b), numbers(c.After, a)
	for i := 0; i < len(was) && len(was) == len(now); i++ {
		if isScaled(c.After, now[i]) && !isScaled(c.Before, was[i]) && isDuration(c.Before, was[i].expr) {
			if e := judgeNumber(useOf(c.Before, was[i].expr), true, false); e != harmless && !e.mayFollow {
				return e
			}
		}
	}
	gone, come := signal.Subtract(was, now, number.key), signal.Subtract(now, was, number.key)
	result := mayFollow(signal.CheckEdited, "")
	if len(gone) > 0 && len(gone) == len(come) {
		result = harmless
	} else if len(gone) > len(come) {
		gone = slices.DeleteFunc(gone, c.isElsewhere)
	}
	for i := range max(len(gone), len(come)) {
		var e edit
		switch {
		case i >= len(come):
			e = judgeNumber(useOf(c.Before, gone[i].expr)&^filling, true, true)
		case i >= len(gone) && (c.setsNewLimit(come[i]) || isTolerance(c.After, come[i])):
			e = judgeNumber(allowance, true, false)
		case i >= len(gone) && isInSourceStruct(c.After, come[i]):
			e = judgeNumber(datum, true, true)
		case i >= len(gone):
			kept := ceiling | floor
			if lengthens(c.After, come[i]) {
				kept |= allowance
			}
			e = judgeNumber(useOf(c.After, come[i].expr)&kept, true, true)
		default:
			rises := constant.Compare(come[i].value, token.GTR, gone[i].value)
			e = judgeNumber(useOf(c.Before, gone[i].expr), rises, !rises)
		}
		if e != harmless && (result == harmless || result.mayFollow) {
			result = e
		}
	}
	return result
}

// isElsewhere reports whether an old number has only gone to another statement: the new
// version has it as often as the old one did, and no more of its type that are higher.
func (c *comparison) isElsewhere(old number) bool {
	count := func(d *program.Decl, op token.Token) int {
		return len(astutil.Filter(d.Node, func(e ast.Expr) bool {
			value := d.Info.Types[e].Value
			return program.IsNumber(value) && isDuration(d, e) == isDuration(c.Before, old.expr) && constant.Compare(value, op, old.value)
		}))
	}
	return count(c.After, token.EQL) >= count(c.Before, token.EQL) && count(c.After, token.GTR) <= count(c.Before, token.GTR)
}

// isScaled reports whether a duration is only an operand of the one that counts, as in
// time.After(slowMachine(time.Second)).
func isScaled(d *program.Decl, n number) bool {
	outer, ok := parentOf(d, n.expr).(ast.Expr)
	return ok && isDuration(d, n.expr) && isDuration(d, outer)
}

// setsNewLimit reports whether a duration is for a new field that bears on old code.
func (c *comparison) setsNewLimit(n number) bool {
	a := c.After
	cell, ok := parentOf(a, n.expr).(*ast.KeyValueExpr)
	return ok && isDuration(a, n.expr) && !a.IsZero(n.expr) && c.diff.IsNewField(a.File, a.Field(cell.Key)) && !c.diff.IsInertField(a.File, a.Field(cell.Key), n.expr)
}

// isInSourceStruct reports whether a number that is no duration stands in the literal of a type of the source.
func isInSourceStruct(d *program.Decl, n number) bool {
	return !isDuration(d, n.expr) && slices.ContainsFunc(pathTo(d.Node, n.expr), func(outer ast.Node) bool {
		lit, ok := outer.(*ast.CompositeLit)
		return ok && lit.Type != nil && d.NamesSource(lit.Type) && astutil.Is[*types.Struct](d.Underlying(lit))
	})
}

// lengthens reports whether a number is a factor of a duration that is no constant, or is added to one.
func lengthens(d *program.Decl, n number) bool {
	outer, ok := parentOf(d, n.expr).(*ast.BinaryExpr)
	return ok && (outer.Op == token.MUL || outer.Op == token.ADD) && isDuration(d, outer) && !astutil.Has(outer, func(call *ast.CallExpr) bool { return d.Info.Types[call.Fun].IsType() })
}

var toleranceWord = regexp.MustCompile(`(?i)^(with)?(tol(erance)?|eps(ilon)?|slack|margin|within|approx\w*)$`)

// isTolerance reports whether a fraction or the like is given to a column or a helper that is named for one.
func isTolerance(d *program.Decl, n number) bool {
	switch outer := parentOf(d, n.expr).(type) {
	case *ast.KeyValueExpr:
		return toleranceWord.MatchString(types.ExprString(outer.Key)) && !d.IsZero(n.expr) && n.value.Kind() == constant.Float
	case *ast.CallExpr:
		return toleranceWord.MatchString(d.Callee(outer).Base()) && d.Helper(outer) != nil
	}
	return false
}

// judgeNumber judges a number with some uses, which may have risen or fallen.
func judgeNumber(u use, rises, falls bool) edit {
	switch {
	case rises && u&(ceiling|allowance) != 0, falls && u&floor != 0:
		return weakens(signal.ThresholdRelaxed, "a limit that a check applies is relaxed")
	case falls && u&(rounds|filling) != 0:
		return weakens(signal.ScopeNarrowed, "a loop of a test runs fewer times")
	case u&filling != 0:
		return mayFollow(signal.CheckEdited, "a loop of a test runs more often")
	case u&allowance != 0:
		return mayFollow(signal.CheckEdited, "a test allows less time or slack")
	case u == 0 || u&datum != 0:
		return mayFollow(signal.CheckEdited, "")
	}
	return harmless
}

// useOf returns what the value of e does in d, and through the names that it is given.
func useOf(d *program.Decl, e ast.Expr) use { return (&tracer{make(map[ast.Node]bool)}).use(d, e) }

type tracer struct{ seen map[ast.Node]bool }

func (t *tracer) use(d *program.Decl, e ast.Expr) use {
	if t.seen[e] {
		return 0
	}
	t.seen[e] = true
	path := pathTo(d.Node, e)
	other := datum
	if isDuration(d, e) {
		other = allowance
	}
	inverts := false
	for i := len(path) - 2; i >= 0; i-- {
		switch n := path[i].(type) {
		case *ast.BinaryExpr:
			inverts = inverts || (n.Op == token.SUB || n.Op == token.QUO) && astutil.Within(e, n.Y)
		case *ast.KeyValueExpr:
			if key, ok := n.Key.(*ast.Ident); ok && allowanceName.MatchString(key.Name) {
				return allowance
			} else if ok && expectedName.MatchString(key.Name) {
				return datum
			} else if field := d.Field(n.Key); field != nil && field.Pkg() != nil && field.Pkg().Path() == "testing/quick" {
				return rounds
			}
		case *ast.CallExpr:
			switch name := d.Callee(n).Base(); {
			case slices.ContainsFunc(d.Messages(n), func(m ast.Expr) bool { return astutil.Within(e, m) }):
				return 0
			case allowanceCall.MatchString(name) && !toleranceName.MatchString(name):
				return allowance
			case d.Callee(n).String() == "math.Abs", d.Callee(n).String() == ".make", d.Callee(n).String() == "time.Time.Add" && !isDeadline(d, path[:i]):
				return datum
			case d.Role(n) == program.Other && !d.IsPure(n) && other == datum:
				return t.asArgument(d, n, e)
			}
		case *ast.IndexExpr, *ast.SliceExpr:
			return datum
		case *ast.RangeStmt:
			if astutil.Is[*types.Basic](d.Underlying(n.X)) {
				return useOfLoop(d, n.Body)
			}
			return other
		case *ast.ForStmt:
			return useOfLoop(d, n.Body)
		case *ast.ValueSpec, *ast.AssignStmt:
			if astutil.Is[*ast.ForStmt](path[max(i-1, 0)]) { // where it starts, or its stride
				return useOfLoop(d, path[i-1].(*ast.ForStmt).Body) | allowance
			}
			return t.named(d, n, other)
		case *ast.ReturnStmt, *ast.IfStmt, *ast.ExprStmt, *ast.CaseClause:
			u := useInClaim(d, n, e, path[i+1:], other)
			if inverts && u&(ceiling|floor) != 0 {
				u ^= ceiling | floor
			}
			return u
		}
	}
	return other
}

func isDuration(d *program.Decl, e ast.Expr) bool {
	t := d.Info.TypeOf(e)
	return t != nil && t.String() == "time.Duration"
}

// isDeadline reports whether the time below a path is given a name or a use that says so.
func isDeadline(d *program.Decl, path []ast.Node) bool {
	call, isCall := astpart.Last(path).(*ast.CallExpr)
	return isCall && allowanceCall.MatchString(d.Callee(call).Base()) || allowanceName.MatchString(assignedName(astpart.Last(path)))
}

// asArgument returns what a number does as the argument of a call.
func (t *tracer) asArgument(d *program.Decl, call *ast.CallExpr, e ast.Expr) use {
	i := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return astutil.Within(e, arg) })
	signature, ok := d.Info.TypeOf(call.Fun).(*types.Signature)
	if !ok || i < 0 || i >= signature.Params().Len() {
		return datum
	}
	// To the code under test, a delta is as likely a step as a tolerance.
	if name := signature.Params().At(i).Name(); allowanceName.MatchString(name) && (name != "delta" || !d.CallsSubject(call)) {
		return allowance
	}
	if helper := d.Helper(call); helper != nil && helper.Func != nil && i < len(program.Params(helper.Func.Type)) {
		if param := program.Params(helper.Func.Type)[i]; param != nil {
			return t.mentions(helper, func(id *ast.Ident) bool { return helper.Info.Uses[id] == helper.Local(param) })
		}
	}
	return datum
}

// named returns the uses of the variable or constant to which a statement gives a number.
func (t *tracer) named(d *program.Decl, definition ast.Node, other use) (u use) {
	targets, _ := astpart.Assignment(definition)
	name := assignedName(definition)
	switch local := d.Local(targets[0]); {
	case local != nil:
		u = t.mentions(d, func(id *ast.Ident) bool { return d.Info.Uses[id] == local })
	case definition == d.Node:
		for _, reader := range d.Readers() {
			u |= t.mentions(reader, func(id *ast.Ident) bool { return id.Name == d.Name && reader.Local(id) == nil })
		}
	}
	switch {
	case u&(ceiling|floor|rounds|filling) != 0:
		return u
	case allowanceName.MatchString(name):
		return allowance
	case u == 0 && !expectedName.MatchString(name):
		return other
	}
	return u | datum
}

func (t *tracer) mentions(d *program.Decl, is func(*ast.Ident) bool) (u use) {
	for _, id := range astutil.Filter(d.Node, is) {
		u |= t.use(d, id)
	}
	return u
}

// useInClaim returns what a number does in a statement, given the path from there to it.
func useInClaim(d *program.Decl, s ast.Node, e ast.Expr, path []ast.Node, other use) use {
	holds := func(x normal.Operand) bool { return x.Expr != nil && astutil.Within(e, x.Expr) }
	for _, claim := range normal.Claims(d.File, s) {
		for _, option := range append(claim.Options, claim) {
			switch i := slices.IndexFunc(option.Operands, holds); {
			case i < 0:
			case isBound(option):
				return []use{floor, ceiling}[i]
			case toleranceName.MatchString(string(option.Relation)) && i == 2:
				return ceiling
			default:
				return datum
			}
		}
	}
	// Which way a comparison counts is not known outside an assertion.
	if slices.ContainsFunc(path, func(n ast.Node) bool {
		comparison, ok := n.(*ast.BinaryExpr)
		return ok && program.IsOrdering(comparison.Op)
	}) && (returnsVerdict(d) || d.Checks(s)) {
		return ceiling | floor
	}
	return other
}

func useOfLoop(d *program.Decl, body *ast.BlockStmt) use {
	switch {
	case slices.ContainsFunc(body.List, func(s ast.Stmt) bool { return len(normal.Claims(d.File, s)) == 0 && stopsLoop(s) }):
		return allowance
	case d.Checks(body):
		return rounds
	}
	return filling
}

func stopsLoop(s ast.Node) bool {
	return astutil.HasOutside(s, astutil.IsFuncLit, func(s ast.Stmt) bool {
		branch, ok := s.(*ast.BranchStmt)
		return ok && branch.Tok == token.BREAK || astutil.Is[*ast.ReturnStmt](s)
	})
}

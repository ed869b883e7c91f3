package normal

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// A Claim is one thing that must hold for a test to pass, however it is asserted.
type Claim struct {
	Relation Relation
	Negated  bool
	Operands []Operand
	// IsMutual is set if == compares two errors, so that either may be the target of [Is].
	IsMutual bool
	// Options are the claims of which one must hold, if the relation is [Either].
	Options []Claim
	// T is what is told of a failure.
	T ast.Expr
}

// A Relation is one of the following, or else the name of a library's assertion.
type Relation string

// The relations.
const (
	Equal     Relation = "equal"     // further operands are go-cmp's options
	Identical Relation = "identical" // two pointers
	Is        Relation = "is"        // errors.Is
	Contains  Relation = "contains"
	HasPrefix Relation = "prefix"
	HasSuffix Relation = "suffix"
	Less      Relation = "<" // never negated
	AtMost    Relation = "<="
	Holds     Relation = "holds" // the one operand is true
	Either    Relation = "either"
)

// IsOfLibrary reports whether r is the name of a library's assertion.
func (r Relation) IsOfLibrary() bool { return token.IsExported(string(r)) }

// An Operand is an expression or, if Of is set, its length or its text as an error.
// Nil and a length of zero have no expression.
type Operand struct {
	Of   string
	Expr ast.Expr
}

// The operands that have no expression.
var (
	Nil  = Operand{Of: "nil"}
	Zero = Operand{Of: "zero"}
)

// Claims returns what a statement asserts, if that is all that it does:
//
//	if x != 1 || !ok { t.Fatal() }   =>   x equals 1; ok holds
//	require.Len(t, s, 2)             =>   the length of s equals 2
func Claims(f *program.File, s ast.Node) (claims []Claim) {
	r := reader{f}
	var t ast.Expr
	if guard, ok := s.(*ast.IfStmt); ok {
		if t = failure(f, guard.Body); t == nil || f.IsFalse(guard.Cond) || astutil.Contains[*ast.FuncLit](guard.Cond) {
			return nil
		}
		claims = r.condition(guard.Cond, true)
	} else if call := program.CallOf(s); call != nil && !astutil.Contains[*ast.FuncLit](call) {
		a := r.assertionOf(call)
		if t = a.t; t == nil || a.onlyFails() {
			return nil
		}
		claims = r.assertion(a.name, a.args)
	}
	for i := range claims {
		claims[i].T = t
	}
	return claims
}

// Denials returns the claims that a condition does not hold.
func Denials(f *program.File, cond ast.Expr) []Claim { return reader{f}.condition(cond, true) }

// failure returns the T that a block is sure to fail, or nil. For one that ends the
// test binary, that is the function which does so.
func failure(f *program.File, block *ast.BlockStmt) ast.Expr {
	for _, s := range block.List {
		if call := program.CallOf(s); call != nil {
			if method, ok := call.Fun.(*ast.SelectorExpr); ok && f.Role(call) == program.Fail && f.IsTesting(method.X) {
				return plainT(f, method.X)
			}
			if f.Test && IsAbort(f, call.Fun) {
				return call.Fun
			}
			if f.Role(call) == program.Assert && (reader{f}).assertionOf(call).onlyFails() {
				return reader{f}.assertionOf(call).t
			}
		}
		if astutil.Contains[*ast.ReturnStmt](s) || astutil.Contains[*ast.BranchStmt](s) || f.Does(s, program.Skip) > 0 || f.Calls(s, "os.Exit", "runtime.Goexit") {
			return nil
		}
	}
	return nil
}

// IsAbort reports whether e names panic or log.Fatal, by which code without a T fails a test.
func IsAbort(f *program.File, e ast.Expr) bool {
	callee := f.Callee(&ast.CallExpr{Fun: e})
	return callee == program.Ref{Name: "panic"} || callee.Path == "log" && strings.HasPrefix(callee.Name, "Fatal")
}

func isDiff(f *program.File, e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && len(call.Args) > 1 && f.Callee(call).String() == "github.com/google/go-cmp/cmp.Diff"
}

// A reader turns the syntax of one file into claims.
type reader struct{ *program.File }

// condition returns the claims that a condition holds or, if negated, that it does not.
func (r reader) condition(cond ast.Expr, negated bool) []Claim {
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return r.condition(e.X, !negated)
		}
	case *ast.BinaryExpr:
		return r.binary(e, negated)
	case *ast.CallExpr:
		if relation, ok := relations[r.Idiom(e)]; ok && len(e.Args) > 1 {
			return r.relation(relation, negated, e.Args...)
		}
	}
	return r.relation(Holds, negated, cond)
}

var relations = map[string]Relation{
	"reflect.DeepEqual": Equal, "bytes.Equal": Equal, "slices.Equal": Equal, "maps.Equal": Equal,
	"github.com/google/go-cmp/cmp.Equal": Equal, "errors.Is": Is,
	"strings.Contains": Contains, "bytes.Contains": Contains, "slices.Contains": Contains,
	"strings.HasPrefix": HasPrefix, "strings.HasSuffix": HasSuffix,
}

var (
	indexCalls = []string{"strings.Index", "bytes.Index", "slices.Index"}
	// isFound has what a comparison of such an index says.
	isFound = map[string]bool{"==-1": false, "<0": false, "!=-1": true, ">-1": true, ">=0": true}
)

func (r reader) binary(e *ast.BinaryExpr, negated bool) []Claim {
	x, y := r.operand(e.X), r.operand(e.Y)
	if call := program.CallOf(e.X); call != nil && slices.Contains(indexCalls, r.Callee(call).String()) && y.Value(r.File) != nil {
		if found, known := isFound[e.Op.String()+y.Value(r.File).ExactString()]; known {
			return r.relation(Contains, negated == found, call.Args...)
		}
	}
	switch e.Op {
	case token.LAND, token.LOR:
		left, right := r.condition(e.X, negated), r.condition(e.Y, negated)
		if (e.Op == token.LOR) == negated {
			return append(left, right...)
		}
		if len(left) == 1 && len(right) == 1 {
			return []Claim{{Relation: Either, Options: slices.Concat(left[0].options(), right[0].options())}}
		}
	case token.EQL, token.NEQ:
		negated = negated != (e.Op == token.NEQ)
		if call := program.CallOf(e.X); call != nil && r.Callee(call).String() == "bytes.Compare" && len(call.Args) == 2 && r.IsZero(e.Y) {
			return r.relation(Equal, negated, call.Args...)
		}
		if astutil.Is[*types.Pointer](r.Underlying(e.X)) && x != Nil && y != Nil {
			return r.relation(Identical, negated, e.X, e.Y)
		}
		return r.equality(x, y, negated)
	case token.LSS:
		return ordering(x, y, negated)
	case token.GTR:
		return ordering(y, x, negated)
	case token.LEQ:
		return ordering(y, x, !negated)
	case token.GEQ:
		return ordering(x, y, !negated)
	}
	return r.relation(Holds, negated, e)
}

func (c Claim) options() []Claim {
	if c.Relation == Either {
		return c.Options
	}
	return []Claim{c}
}

func (r reader) relation(relation Relation, negated bool, args ...ast.Expr) []Claim {
	claim := Claim{Relation: relation, Negated: negated}
	for _, arg := range args {
		if option := program.CallOf(arg); option == nil || r.Callee(option).Name != "AllowUnexported" { // which compares no less
			claim.Operands = append(claim.Operands, r.operand(arg))
		}
	}
	if len(claim.Operands) == 2 && (relation == Equal || relation == Is && claim.Operands[1] == Nil) {
		return r.equality(claim.Operands[0], claim.Operands[1], negated)
	}
	return []Claim{claim}
}

func (r reader) operand(e ast.Expr) Operand {
	e = ast.Unparen(e)
	if list := r.LenOperand(e); list != nil {
		return Operand{"len", list}
	}
	if call, ok := e.(*ast.CallExpr); ok {
		if method, ok := call.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "Error" && len(call.Args) == 0 {
			return Operand{"Error", method.X}
		}
	}
	if astpart.IsIdent(e, "nil") {
		return Nil
	}
	return Operand{Expr: e}
}

// Value returns the constant that an operand is, or nil.
func (o Operand) Value(f *program.File) constant.Value {
	switch o.Of {
	case Zero.Of:
		return constant.MakeInt64(0)
	case "":
		return f.Info.Types[o.Expr].Value
	}
	return nil
}

// equality puts a constant last, and spells emptiness and truth in one way.
func (r reader) equality(x, y Operand, negated bool) []Claim {
	if x == Nil || x.Value(r.File) != nil {
		x, y = y, x
	}
	value := y.Value(r.File)
	if r.bytesOf(x) != x && r.bytesOf(y) != y {
		x, y = r.bytesOf(x), r.bytesOf(y)
	}
	switch {
	case y != Nil && x.Of == "" && y.Of == "" && r.IsError(x.Expr) && (r.IsError(y.Expr) || r.IsSentinel(y.Expr)):
		if r.Local(x.Expr) == nil && r.Local(y.Expr) != nil {
			x, y = y, x
		}
		return []Claim{{Relation: Is, Negated: negated, Operands: []Operand{x, y}, IsMutual: true}}
	case value == nil || y == Zero:
	case value.Kind() == constant.Bool && x.Of == "":
		return r.condition(x.Expr, negated == constant.BoolVal(value))
	case !r.IsZero(y.Expr):
	case x.Of == "" && isDiff(r.File, x.Expr):
		return r.relation(Equal, negated, x.Expr.(*ast.CallExpr).Args...)
	case x.Of == "" && value.Kind() == constant.String:
		x, y = Operand{"len", x.Expr}, Zero
	case x.Of == "len":
		y = Zero
	}
	if x.Of == "len" {
		x.Expr = r.bytesOf(Operand{Expr: x.Expr}).Expr
	}
	return []Claim{{Relation: Equal, Negated: negated, Operands: []Operand{x, y}}}
}

// bytesOf returns b for string(b), if that is a slice, and otherwise x.
func (r reader) bytesOf(x Operand) Operand {
	if call := program.CallOf(x.Expr); x.Of == "" && call != nil && astpart.IsIdent(call.Fun, "string") && len(call.Args) == 1 && astutil.Is[*types.Slice](r.Underlying(call.Args[0])) {
		return Operand{Expr: call.Args[0]}
	}
	return x
}

// ordering returns the claim that x < y or, if negated, that y <= x.
func ordering(x, y Operand, negated bool) []Claim {
	if literal, ok := x.Expr.(*ast.BasicLit); (x == Zero || ok && literal.Value == "0") && y.Of == "len" {
		return []Claim{{Relation: Equal, Negated: !negated, Operands: []Operand{y, Zero}}}
	}
	if negated {
		return []Claim{{Relation: AtMost, Operands: []Operand{y, x}}}
	}
	return []Claim{{Relation: Less, Operands: []Operand{x, y}}}
}

// assertion returns the claims of an [assertion].
func (r reader) assertion(name string, args []ast.Expr) []Claim {
	plain, negated := strings.CutPrefix(name, "Not")
	if len(args) == 1 {
		switch x := r.operand(args[0]); plain {
		case "True", "False":
			return r.condition(args[0], plain == "False")
		case "NoError", "Error", "Nil":
			return r.equality(x, Nil, negated || plain == "Error")
		case "Positive":
			return ordering(Zero, x, false)
		case "Negative":
			return ordering(x, Zero, false)
		case "Zero":
			if x.Of == "len" {
				return r.equality(x, Zero, negated)
			}
		case "Empty":
			if isDiff(r.File, args[0]) {
				return r.relation(Equal, negated, program.CallOf(args[0]).Args...)
			}
			return r.equality(Operand{"len", args[0]}, Zero, negated)
		}
	}
	if len(args) == 2 {
		x, y := r.operand(args[0]), r.operand(args[1])
		switch text := (Operand{"Error", args[0]}); plain {
		case "Equal":
			return r.equality(y, x, negated)
		case "EqualValues", "Exactly": // of one type, they need no conversion
			if t := r.Info.TypeOf(args[0]); t != nil && types.Default(t) == types.Default(r.Info.TypeOf(args[1])) {
				return r.equality(y, x, negated)
			}
		case "Len":
			return r.equality(Operand{"len", args[0]}, y, false)
		case "EqualError":
			return append(r.equality(x, Nil, true), r.equality(text, y, false)...)
		case "ErrorContains":
			return append(r.equality(x, Nil, true), Claim{Relation: Contains, Operands: []Operand{text, y}})
		case "Less", "GreaterOrEqual":
			return ordering(x, y, plain != "Less")
		case "Greater", "LessOrEqual":
			return ordering(y, x, plain != "Greater")
		}
	}
	if relation, ok := map[string]Relation{"Contains": Contains, "ErrorIs": Is, "Same": Identical}[plain]; ok {
		return r.relation(relation, negated, args...)
	}
	return r.relation(Relation(plain), negated, args...)
}

// Expressions returns all that a claim looks at.
func (c Claim) Expressions() (all []ast.Expr) {
	for _, operand := range c.Operands {
		if operand.Expr != nil {
			all = append(all, operand.Expr)
		}
	}
	for _, option := range c.Options {
		all = append(all, option.Expressions()...)
	}
	return all
}

func (c Claim) looksAt(e ast.Expr) bool {
	return slices.ContainsFunc(c.Expressions(), func(operand ast.Expr) bool {
		return astutil.Has(operand, func(part ast.Expr) bool { return part == e })
	})
}

package samecode

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// A term is a symbolic value. Equal terms are the same pointer.
type term struct {
	id    int
	op    string
	args  []*term
	value constant.Value // of a constant
}

// terms makes terms, each once.
type terms struct {
	known map[string]*term
	count int
}

// symbol returns a value about which nothing is known.
func (ts *terms) symbol() *term {
	ts.count++
	return &term{id: ts.count}
}

func (ts *terms) apply(op string, args ...*term) *term {
	key := []byte(op)
	for _, arg := range args {
		key = strconv.AppendInt(append(key, 0), int64(arg.id), 36)
	}
	if ts.known[string(key)] == nil {
		t := ts.symbol()
		t.op, t.args, ts.known[string(key)] = op, args, t
	}
	return ts.known[string(key)]
}

// constant leaves out the type, which whatever uses the constant has.
func (ts *terms) constant(v constant.Value) *term {
	t := ts.apply("const " + v.ExactString())
	t.value = v
	return t
}

func (ts *terms) number(n int64) *term { return ts.constant(constant.MakeInt64(n)) }

// zero is nil, or the zero value of a struct or an array.
func (ts *terms) zero() *term { return ts.apply("zero") }

func (t *term) isBool() bool { return t.value != nil && t.value.Kind() == constant.Bool }

func (t *term) isInt() bool { return t.value != nil && t.value.Kind() == constant.Int }

func (ts *terms) not(t *term) *term {
	switch {
	case t.isBool():
		return ts.constant(constant.MakeBool(!constant.BoolVal(t.value)))
	case t.op == "!":
		return t.args[0]
	}
	return ts.apply("!", t)
}

// atom returns the condition that t is, or is the opposite of.
func (t *term) atom() *term {
	if t.op == "!" {
		return t.args[0]
	}
	return t
}

// equates returns the x and c of x == c, where c is an integer or a string.
func (t *term) equates() (x, c *term) {
	if strings.HasPrefix(t.op, "==") {
		for i, arg := range t.args {
			if arg.isInt() || arg.value != nil && arg.value.Kind() == constant.String {
				return t.args[1-i], arg
			}
		}
	}
	return nil, nil
}

func (ts *terms) either(op string, x, y *term) *term {
	if x.id > y.id {
		x, y = y, x
	}
	return ts.apply(op, x, y)
}

// is reports whether t is a basic type of that sort. A type parameter is of none.
func is(t types.Type, sort types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&sort != 0
}

// binary returns x op y, for operands of type t, in one of its equal forms.
func (ts *terms) binary(op token.Token, t types.Type, x, y *term) *term {
	integer, name := is(t, types.IsInteger), op.String()+t.String()
	total := integer || is(t, types.IsString) // with NaN, a < b and a >= b are both false
	switch {
	case op == token.NEQ:
		return ts.not(ts.binary(token.EQL, t, x, y))
	case op == token.GTR:
		return ts.binary(token.LSS, t, y, x)
	case op == token.GEQ:
		return ts.binary(token.LEQ, t, y, x)
	case op == token.LEQ && total:
		return ts.not(ts.binary(token.LSS, t, y, x))

	case op == token.LSS && integer && x.isInt() && !y.isInt(): // 0 < y is !(y < 1)
		return ts.not(ts.binary(token.LSS, t, y, ts.constant(constant.BinaryOp(x.value, token.ADD, constant.MakeInt64(1)))))
	case op == token.LSS && x.op == "len" && y == ts.number(1):
		return ts.binary(token.EQL, t, x, ts.number(0))
	case op == token.EQL && is(t, types.IsString) && y == ts.constant(constant.MakeString("")):
		return ts.binary(token.EQL, types.Typ[types.Int], ts.apply("len", x), ts.number(0))
	case op == token.EQL && y.isBool() && constant.BoolVal(y.value):
		return x
	case op == token.EQL && y.isBool():
		return ts.not(x)
	case op == token.EQL && x.value != nil && y.value == nil:
		return ts.binary(op, t, y, x)
	case op == token.EQL && (x == ts.zero() || y == ts.zero()):
		return ts.either("==", x, y)
	case op == token.SHL && integer && y.isInt():
		if n, ok := constant.Uint64Val(y.value); ok && n < 64 {
			return ts.binary(token.MUL, t, x, ts.constant(constant.Shift(constant.MakeInt64(1), token.SHL, uint(n))))
		}
	case op == token.EQL, integer && slices.Contains([]token.Token{token.ADD, token.MUL, token.AND, token.OR, token.XOR}, op):
		return ts.either(name, x, y)
	}
	return ts.apply(name, x, y)
}

package samecode

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"golang.org/x/tools/go/ssa"
)

// Instructions are of three sorts. One that only computes floats: its term is worked
// out from its operands wherever it is used. A read has the value that memory gives it
// where it stands. All else is an event, which the other side must match in its turn.

// floats reports whether instr only computes. It may panic: see [comparison.guard].
func floats(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.BinOp, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.MakeInterface, *ssa.Extract,
		*ssa.Field, *ssa.FieldAddr, *ssa.Index, *ssa.IndexAddr, *ssa.Slice, *ssa.TypeAssert:
		// Where the operand's type is a parameter, it may be one whose elements can change.
		index, ok := instr.(*ssa.Index)
		return !ok || !types.IsInterface(index.X.Type())
	case *ssa.UnOp:
		return instr.Op != token.MUL && instr.Op != token.ARROW
	case *ssa.Convert: // one of slices reads them, or makes one
		return is(instr.Type(), types.IsNumeric|types.IsString) && is(instr.X.Type(), types.IsNumeric|types.IsString)
	case *ssa.Call:
		builtin, ok := instr.Call.Value.(*ssa.Builtin)
		return ok && (builtin.Name() == "len" || builtin.Name() == "cap") && isSequence(instr.Call.Args[0].Type())
	}
	return false
}

func isSequence(t types.Type) bool {
	return is(t, types.IsString) || astutil.Is[*types.Slice](t.Underlying())
}

// reads reports whether instr gives what memory holds, and does nothing else.
func reads(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.UnOp:
		return instr.Op == token.MUL
	case *ssa.Lookup:
		return true
	case *ssa.Call:
		builtin, ok := instr.Call.Value.(*ssa.Builtin)
		return ok && builtin.Name() == "len" && astutil.Is[*types.Map](instr.Call.Args[0].Type().Underlying())
	}
	return false
}

// describe returns all that there is to instr but its operands' values. It returns ""
// for a sort that it does not know, which then matches nothing.
func describe(instr ssa.Instruction) string {
	var detail string
	switch instr := instr.(type) {
	case *ssa.BinOp:
		detail = instr.Op.String()
	case *ssa.UnOp:
		detail = instr.Op.String()
	case *ssa.Extract:
		detail = fmt.Sprint(instr.Index)
	case *ssa.Field:
		detail = fmt.Sprint(instr.Field)
	case *ssa.FieldAddr:
		detail = fmt.Sprint(instr.Field)
	case *ssa.TypeAssert:
		detail = instr.AssertedType.String()
	case *ssa.Select:
		detail = fmt.Sprint(instr.Blocking)
		for _, state := range instr.States {
			detail += fmt.Sprint(" ", state.Dir)
		}
	case ssa.CallInstruction:
		if method := instr.Common().Method; method != nil {
			detail = method.Id()
		}
	case *ssa.Alloc: // a recovered panic returns what the results hold
		if block := instr.Parent().Recover; block != nil {
			detail = fmt.Sprint(slices.IndexFunc(block.Instrs, func(other ssa.Instruction) bool {
				load, ok := other.(*ssa.UnOp)
				return ok && load.X == instr
			}))
		}
	case *ssa.ChangeInterface, *ssa.ChangeType, *ssa.Convert, *ssa.MultiConvert, *ssa.SliceToArrayPointer, *ssa.MakeInterface,
		*ssa.MakeChan, *ssa.MakeClosure, *ssa.MakeMap, *ssa.MakeSlice, *ssa.Index, *ssa.IndexAddr, *ssa.Lookup, *ssa.Slice,
		*ssa.MapUpdate, *ssa.Store, *ssa.Send, *ssa.Range, *ssa.Next, *ssa.Panic, *ssa.Return, *ssa.RunDefers:
	default:
		return ""
	}
	text := fmt.Sprintf("%T %s", instr, detail)
	if v, ok := instr.(ssa.Value); ok && v.Type() != nil {
		text += " " + v.Type().String()
	}
	for _, operand := range instr.Operands(nil) {
		text += "\x00"
		if *operand != nil {
			text += (*operand).Type().String()
		}
	}
	return text
}

// operands returns the terms of instr's operands.
func (c *comparison) operands(p *path, at *cursor, instr ssa.Instruction) (list []*term) {
	for _, operand := range instr.Operands(nil) {
		list = append(list, c.value(p, at, *operand))
	}
	return list
}

// value returns the term of v, as far as the path has settled its conditions.
func (c *comparison) value(p *path, at *cursor, v ssa.Value) *term {
	c.fuel--
	t := at.values[v]
	if t == nil {
		t = c.compute(p, at, v)
	}
	if holds, known := c.settled(p, t.atom()); known {
		return c.constant(constant.MakeBool(holds == (t == t.atom())))
	}
	return t
}

// settled returns what the path's conditions say of one: x == 1 rules out x == 2, and
// x == nil settles len(x) == 0.
func (c *comparison) settled(p *path, condition *term) (holds, known bool) {
	if holds, known = p.assumed[condition]; known {
		return holds, true
	}
	if i := slices.Index(condition.args, c.zero()); condition.op == "==" && i >= 0 {
		empty, known := p.assumed[c.binary(token.EQL, types.Typ[types.Int], c.apply("len", condition.args[1-i]), c.number(0))]
		return false, known && !empty
	}
	x, value := condition.equates()
	if x == nil {
		return false, false
	}
	if x.op == "len" && c.isNil(p, x.args[0]) {
		return value == c.number(0), true
	}
	for other, holds := range p.assumed {
		if y, actual := other.equates(); holds && y == x && actual.value.Kind() == value.value.Kind() {
			return actual == value, true
		}
	}
	return false, false
}

func (c *comparison) isNil(p *path, t *term) bool {
	return t == c.zero() || p.assumed[c.either("==", t, c.zero())]
}

func (c *comparison) compute(p *path, at *cursor, v ssa.Value) *term {
	switch v := v.(type) {
	case nil:
		return c.apply("absent")
	case *ssa.Const:
		if v.Value == nil {
			return c.zero()
		}
		return c.constant(v.Value)
	case *ssa.Function:
		if v.Parent() != nil { // literals are compared in their order
			return c.apply(fmt.Sprint("literal ", slices.Index(v.Parent().AnonFuncs, v)))
		}
		return c.apply(fmt.Sprint("func ", v.String(), v.TypeArgs(), v.Type()))
	case *ssa.Global, *ssa.Builtin:
		return c.apply(v.String())
	}
	instr, ok := v.(ssa.Instruction)
	if !ok || !floats(instr) || c.fuel < 0 {
		return c.symbol()
	}
	args := c.operands(p, at, instr)
	switch v := v.(type) {
	case *ssa.BinOp:
		if v.Op == token.SHL && !args[1].isInt() || v.Op == token.SHR { // the count has a type of its own
			break
		}
		return c.binary(v.Op, v.X.Type(), args[0], args[1])
	case *ssa.UnOp:
		if v.Op == token.NOT {
			return c.not(args[0])
		}
	case *ssa.Call:
		return c.apply(v.Call.Value.Name(), args[1])
	case *ssa.Slice:
		if x := args[0]; isSequence(v.X.Type()) {
			if v.Low == nil {
				args[1] = c.number(0)
			}
			if v.High == nil {
				args[2] = c.apply("len", x)
			}
			if args[1] == c.number(0) && args[2] == c.apply("len", x) && v.Max == nil {
				return x
			}
			return c.apply("slice", args...)
		}
	}
	return c.apply(describe(instr), args...)
}

// guard returns a term for the way in which instr, which floats or reads, may panic,
// or nil if it cannot.
func (c *comparison) guard(p *path, at *cursor, instr ssa.Instruction) *term {
	isNil := func(pointer ssa.Value) *term {
		switch pointer.(type) {
		case *ssa.Alloc, *ssa.Global, *ssa.FieldAddr, *ssa.IndexAddr:
			return nil
		}
		return c.either("==", c.value(p, at, pointer), c.zero())
	}
	itself := func() *term { return c.apply("panics", c.value(p, at, instr.(ssa.Value)), c.apply(describe(instr))) }
	plain := func(t types.Type) bool {
		return astutil.Is[*types.Basic](t.Underlying()) || astutil.Is[*types.Pointer](t.Underlying())
	}
	switch instr := instr.(type) {
	case *ssa.UnOp:
		if instr.Op == token.MUL {
			return isNil(instr.X)
		}
	case *ssa.FieldAddr:
		return isNil(instr.X)
	case *ssa.BinOp:
		switch y, _ := instr.Y.(*ssa.Const); instr.Op {
		case token.QUO, token.REM, token.SHL, token.SHR:
			if y == nil || y.Value == nil || constant.Sign(y.Value) <= 0 {
				return itself()
			}
		case token.EQL, token.NEQ: // on values that cannot be compared
			if x, _ := instr.X.(*ssa.Const); !plain(instr.X.Type()) && (x == nil || !x.IsNil()) && (y == nil || !y.IsNil()) {
				return c.apply("panics", c.binary(token.EQL, instr.X.Type(), c.value(p, at, instr.X), c.value(p, at, instr.Y)))
			}
		}
	case *ssa.Slice:
		if t := c.value(p, at, instr); t != c.value(p, at, instr.X) {
			return c.apply("panics", t)
		}
	case *ssa.Index, *ssa.IndexAddr:
		return itself()
	case *ssa.TypeAssert:
		if !instr.CommaOk {
			return itself()
		}
	case *ssa.Lookup:
		if !plain(instr.Index.Type()) {
			return c.apply("hashes", c.value(p, at, instr.Index))
		}
	}
	return nil
}

package program

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
)

// A signature says where the operands of a function have gone: parameters may come and
// go, change places, become the receiver or become the fields of a struct.
//
//	Put(s, name, size)   =>   s.Put(ctx, Request{Name: name, Size: size})
type signature struct {
	Pair
	was, now []operand
	slots    []slot // for each of was
	rebound  bool   // only one version is a method, and its receiver is the first operand
}

// An operand is a parameter or a receiver.
type operand struct {
	*types.Var
	isUsed bool
}

// A slot is an operand of the new version, or a field of one.
type slot struct {
	index int // -1 if the old operand is gone
	field *types.Var
}

// newSignature returns that of a pair of functions, or nil if their calls are alike.
func newSignature(p Pair) *signature {
	s := &signature{Pair: p, rebound: (p.Before.Receiver() == "") != (p.After.Receiver() == "")}
	s.was, s.now = operandsOf(p.Before, s.rebound), operandsOf(p.After, s.rebound)
	if !s.rebound && slices.EqualFunc(s.was, s.now, func(b, a operand) bool { return sameType(b.Var, a.Var) }) {
		return nil
	}
	s.slots = slices.Repeat([]slot{{index: -1}}, len(s.was))
	sameName := func(b, a *types.Var) bool {
		return b.Name() != "" && b.Name() != "_" && strings.EqualFold(b.Name(), a.Name())
	}
	sameNeighbour := func(b, a *types.Var) bool { // of several with one type
		next := indexOf(s.was, b) + 1
		return sameType(b, a) && next < len(s.was) && s.slots[next] == slot{index: indexOf(s.now, a) + 1}
	}
	for _, alike := range []func(b, a *types.Var) bool{sameName, sameNeighbour, sameType} {
		s.fill(s.freeOperands, alike)
		s.fill(s.freeFields, alike)
	}
	if len(s.was) == len(s.now) { // what is left has another name and another type
		s.fill(s.freeOperands, func(b, a *types.Var) bool { return indexOf(s.was, b) == indexOf(s.now, a) })
	}
	return s
}

func sameType(b, a *types.Var) bool { return b.Type().String() == a.Type().String() }

func indexOf(list []operand, v *types.Var) int {
	return slices.IndexFunc(list, func(x operand) bool { return x.Var == v })
}

func operandsOf(d *Decl, withReceiver bool) (all []operand) {
	fn, ok := d.Info.Defs[d.Ident].(*types.Func)
	if !ok {
		return nil
	}
	vars := slices.Collect(fn.Signature().Params().Variables())
	if withReceiver && fn.Signature().Recv() != nil {
		vars = slices.Insert(vars, 0, fn.Signature().Recv())
	}
	for _, v := range vars {
		all = append(all, operand{v, d.Uses(d.Node, v)})
	}
	return all
}

// fill gives each old operand that has no slot the first free one that is like it.
func (s *signature) fill(free func() []slot, alike func(b, a *types.Var) bool) {
	for i, old := range s.was {
		for _, to := range free() {
			if s.slots[i].index < 0 && alike(old.Var, s.variable(to)) {
				s.slots[i] = to
			}
		}
	}
}

func (s *signature) variable(at slot) *types.Var {
	if at.field != nil {
		return at.field
	}
	return s.now[at.index].Var
}

// freeOperands returns the new operands of which no part stands for an old one.
func (s *signature) freeOperands() (free []slot) {
	for i := range s.now {
		if !slices.ContainsFunc(s.slots, func(taken slot) bool { return taken.index == i }) {
			free = append(free, slot{index: i})
		}
	}
	return free
}

// freeFields returns the fields of new operands that stand for no old one.
func (s *signature) freeFields() (free []slot) {
	for i, x := range s.now {
		fields, ok := canon.Deref(x.Type()).Underlying().(*types.Struct)
		if !ok || slices.Contains(s.slots, slot{index: i}) {
			continue
		}
		for field := range fields.Fields() {
			if field.Pkg() != nil && s.After.Own(Ref{Path: field.Pkg().Path()}) && !slices.Contains(s.slots, slot{i, field}) {
				free = append(free, slot{i, field})
			}
		}
	}
	return free
}

// signaturesOf returns the changed signatures of all that a call may run. Through an
// interface, that is any method of its name.
func (d *Diff) signaturesOf(f *File, call *ast.CallExpr) []*signature {
	known, callee := d.additions().signatures, d.Current(f, f.Callee(call))
	if len(known) == 0 || !f.Own(f.Callee(call)) || len(call.Args) == 1 && astutil.Is[*types.Tuple](f.Info.TypeOf(call.Args[0])) {
		return nil
	}
	if byName := known[Ref{Name: callee.Base()}]; known[callee] == nil && byName != nil && strings.Contains(callee.Name, ".") && f.Resolve(f.Callee(call)) == nil {
		return byName
	}
	return known[callee]
}

// operands returns what a call of a changed function passes, in the order of the old version. A zero for
// a field is nil. What only one version passes is left out if it makes no difference: an old operand must be
// zero or unused, and a new one must guard no old code.
func (d *Diff) operands(f *File, call *ast.CallExpr, callees []*signature) []ast.Expr {
	s, values := callees[0], call.Args
	if s.rebound && strings.Contains(f.Callee(call).Name, ".") {
		values = slices.Concat([]ast.Expr{receiverOf(call)}, values)
	}
	if f.Package.Program != d.After {
		return s.oldOperands(f, values)
	}
	var list []ast.Expr
	added := s.addedSlots()
	for i, at := range s.slots {
		if old := s.unconverted(f, values, i); old != nil {
			list = append(list, old)
			added = slices.DeleteFunc(added, func(other slot) bool { return other.index == at.index })
		} else if at.index >= 0 {
			list = append(list, s.valuesAt(f, values, at)...)
		}
	}
	for _, at := range added {
		for _, value := range s.valuesAt(f, values, at) {
			if slices.ContainsFunc(callees, func(callee *signature) bool { return !d.isInertOperand(f, value, callee, at) }) {
				list = append(list, nil, value) // the nil tells it from an old one that was left in
			}
		}
	}
	return list
}

// unconverted returns the value for the i'th old operand if a call makes the new type of it, and else nil:
//
//	Check(lines)   =>   Check(Scan(lines))
func (s *signature) unconverted(f *File, values []ast.Expr, i int) ast.Expr {
	old, at := s.was[i], s.slots[i].index
	if at < 0 || at >= len(values) || sameType(old.Var, s.now[at].Var) {
		return nil
	}
	call, ok := values[at].(*ast.CallExpr)
	if !ok || len(call.Args) != 1 || f.Info.Types[call.Fun].IsType() || f.Helper(call) != nil || strings.Contains(f.Callee(call).Name, ".") {
		return nil
	}
	if t := f.Info.TypeOf(call.Args[0]); t == nil || t.String() != old.Type().String() && !types.IsInterface(old.Type()) {
		return nil
	}
	return call.Args[0]
}

func (s *signature) oldOperands(f *File, values []ast.Expr) (list []ast.Expr) {
	if len(s.was) == 0 {
		return values
	}
	for i, value := range values {
		i = min(i, len(s.was)-1)
		switch at := s.slots[i]; {
		case at.index < 0 && (f.isZeroValue(value) || !s.was[i].isUsed && f.Computes(value)):
		case at.field != nil && f.isZeroValue(value):
			list = append(list, nil)
		default:
			list = append(list, value)
		}
	}
	return list
}

// addedSlots returns the new operands, and the other fields of those that have taken in old ones.
func (s *signature) addedSlots() []slot {
	whole := s.freeOperands()
	return append(whole, slices.DeleteFunc(s.freeFields(), func(at slot) bool { return slices.Contains(whole, slot{index: at.index}) })...)
}

// valuesAt returns what a new call passes for a slot: several values for the last parameter, and nil for a zero field.
func (s *signature) valuesAt(f *File, values []ast.Expr, at slot) []ast.Expr {
	switch {
	case at.index >= len(values):
		return nil
	case at.field == nil && at.index == len(s.now)-1:
		return values[at.index:]
	case at.field == nil:
		return values[at.index : at.index+1]
	}
	value := values[at.index]
	if address, ok := value.(*ast.UnaryExpr); ok {
		value = address.X
	}
	lit, ok := value.(*ast.CompositeLit)
	if !ok {
		return []ast.Expr{nil, value}
	}
	for _, cell := range f.Elements(lit) {
		if cell.Field != nil && cell.Field.Name() == at.field.Name() && !f.isZeroValue(cell.Value) {
			return []ast.Expr{cell.Value}
		}
	}
	return []ast.Expr{nil}
}

// isInertOperand reports whether a value for a new slot leaves the old code running. It is nil for a zero field.
func (d *Diff) isInertOperand(f *File, value ast.Expr, callee *signature, at slot) bool {
	if at.index >= len(callee.now) || value != nil && f.Does(value, Skip) > 0 {
		return false
	}
	if at.field == nil && callee.After.Test && d.SettledParameters(callee.After.Ref())[callee.now[at.index].Name()] != nil {
		return true // the helper is compared as it runs with that value
	}
	held := carrier{in: callee.After, local: callee.now[at.index].Var, zero: value == nil || d.isZeroForOldTests(f, value), on: astpart.IsIdent(value, "true")}
	if at.field != nil {
		held = carrier{field: callee.After.fieldID(at.field), zero: held.zero, on: held.on}
	}
	return value != nil && (IsContext(f.Info.TypeOf(value)) || d.isFormerConstant(f, value)) || !d.guardsOldCode(held)
}

// SettledParameters returns the new parameters of a helper for which all but new tests pass the same: a plain
// constant, or a zero, for which it has nil.
func (d *Diff) SettledParameters(helper Ref) map[string]constant.Value {
	settled := make(map[string]constant.Value)
	for _, s := range d.additions().signatures[helper] {
		// The code under test may call a method, and pass it anything.
		if s.After.Receiver() != "" && s.After.Ident.IsExported() || s.rebound {
			continue
		}
		for _, at := range s.freeOperands() {
			if value, ok := d.oldCallersPass(s, at); ok {
				settled[s.now[at.index].Name()] = value
			}
		}
	}
	return settled
}

func (d *Diff) oldCallersPass(s *signature, at slot) (common constant.Value, ok bool) {
	passed, helper := make(map[string]bool), s.After.Ref()
	for _, p := range d.Pairs {
		user := p.After
		if user == nil || p.Before == nil && user.IsTest() || !user.Spells(helper.Base()) {
			continue
		}
		calls := astutil.Filter(user.Node, func(call *ast.CallExpr) bool { return user.Callee(call) == helper })
		if user != s.After && len(calls) == 0 && user.Names(user.Node, helper) {
			return nil, false
		}
		for _, call := range calls {
			values := s.valuesAt(user.File, call.Args, at)
			if !slices.ContainsFunc(values, func(value ast.Expr) bool { return !user.isZeroValue(value) }) {
				passed[""] = true
				continue
			}
			common = user.Info.Types[values[0]].Value
			if common == nil || common.Kind() == constant.Float || !IsImmutable(s.now[at.index].Type()) || user.NamesSource(values[0]) {
				return nil, false
			}
			passed[common.ExactString()] = true
		}
	}
	return common, len(passed) <= 1
}

// NewParameters returns the names of the parameters that a function gains.
func (d *Diff) NewParameters(fn Ref) (names []string) {
	for _, s := range d.additions().signatures[fn] {
		for _, at := range s.freeOperands() {
			names = append(names, s.now[at.index].Name())
		}
	}
	return names
}

// A Gathered is an old parameter that has become a field of a new one.
type Gathered struct {
	Name  string
	Index int // of the new parameter
	Field *types.Var
}

// GatheredParameters returns those of a function, in their old order.
func (d *Diff) GatheredParameters(fn Ref) (all []Gathered) {
	if found := d.additions().signatures[fn]; len(found) == 1 && !found[0].rebound {
		for i, at := range found[0].slots {
			if at.field != nil {
				all = append(all, Gathered{found[0].was[i].Name(), at.index, at.field})
			}
		}
	}
	return all
}

// GatheredResults returns the fields of the struct that a function now gives in place of its first several results, in
// their old order. Each has the name of its result, or else is the next of its type.
//
//	func Cut(s string) (head string, found bool, err error)   =>   func Cut(s string) (Parts, error)
func (d *Diff) GatheredResults(f *File, call *ast.CallExpr) []*types.Var {
	return d.additions().results[f.Callee(call)]
}

func gatheredResults(p Pair) (fields []*types.Var) {
	results := func(d *Decl) []*types.Var {
		if fn, ok := d.Info.Defs[d.Ident].(*types.Func); ok {
			return slices.Collect(fn.Signature().Results().Variables())
		}
		return nil
	}
	was, now := results(p.Before), results(p.After)
	gathered := len(was) - len(now) + 1
	if len(now) == 0 || gathered < 1 || sameType(was[0], now[0]) || !slices.EqualFunc(was[gathered:], now[1:], sameType) {
		return nil
	}
	whole, ok := canon.Deref(now[0].Type()).Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	for _, old := range was[:gathered] {
		like := slices.DeleteFunc(slices.Collect(whole.Fields()), func(field *types.Var) bool { return !sameType(old, field) || slices.Contains(fields, field) })
		if len(like) == 0 {
			return nil
		}
		fields = append(fields, like[max(0, slices.IndexFunc(like, func(field *types.Var) bool { return strings.EqualFold(field.Name(), old.Name()) }))])
	}
	return fields
}

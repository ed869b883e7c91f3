package graph

import (
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// A prober adds to SSA what VTA needs to answer for dependencies, which have no
// bodies: what is handed to them, and where their values go.
//
// VTA tells only which functions flow to a call. So a marker, a function with no
// body, flows along with each of the workspace's types, and another with whatever
// comes from outside. A probe is a call of the value in question, and its callees
// are the answer. The additions are not well typed, and only VTA may see them.
type prober struct {
	prog  *ssa.Program
	own   map[*types.Package]bool
	funcs map[*ssa.Function]bool
	queue []*ssa.Function // funcs, in order
	// isOpaque reports whether fn may do what its body does not show, and
	// isEntered whether such a function may call it.
	isOpaque, isEntered func(fn *ssa.Function) bool

	markerType *types.Signature
	markers    map[id]*ssa.Function
	marked     map[*ssa.Function]id
	pools      map[id]*variable // of the values that each type of container holds
	foreign    map[id]bool      // the types of the functions that come from outside
	probes     map[*ssa.Function][]*probe

	at    ssa.Instruction // that being probed
	added []ssa.Instruction
}

// outside is the marker of what comes from a dependency.
const outside id = 1

// A probe is a call without arguments, beside an instruction.
type probe struct {
	ssa.Instruction
	call    ssa.CallCommon
	use     use
	shape   id   // that of the instruction, if it is a dynamic call
	generic bool // and its signature has type parameters
}

func (p *probe) Common() *ssa.CallCommon { return &p.call }
func (p *probe) Value() *ssa.Call        { return nil }

// A variable is a register that no instruction defines.
type variable struct {
	ssa.Instruction
	typ types.Type
}

func (v *variable) Name() string                  { return "probed" }
func (v *variable) Type() types.Type              { return v.typ }
func (v *variable) Referrers() *[]ssa.Instruction { return nil }

func newProber(prog *ssa.Program) *prober {
	unique := types.NewNamed(types.NewTypeName(0, nil, "marker", nil), types.Typ[types.Int], nil)
	return &prober{
		prog: prog, own: make(map[*types.Package]bool), funcs: make(map[*ssa.Function]bool),
		markerType: types.NewSignatureType(nil, nil, nil, types.NewTuple(types.NewParam(0, nil, "", unique)), nil, false),
		markers:    make(map[id]*ssa.Function), marked: make(map[*ssa.Function]id),
		pools: make(map[id]*variable), foreign: make(map[id]bool), probes: make(map[*ssa.Function][]*probe),
	}
}

// include adds fn to the program, with the functions that it needs. That is far
// less than ssautil.AllFunctions, which has those of all dependencies.
func (p *prober) include(fn *ssa.Function) {
	if fn == nil || p.funcs[fn] {
		return
	}
	p.funcs[fn] = true
	p.queue = append(p.queue, fn)
	for _, closure := range fn.AnonFuncs {
		p.include(closure)
	}
}

func (p *prober) addProbes() {
	for i := 0; i < len(p.queue); i++ {
		for _, block := range p.queue[i].Blocks {
			for _, instr := range block.Instrs {
				p.survey(instr)
			}
		}
	}
	for _, fn := range p.queue {
		entered := fn.Blocks != nil && p.isEntered(fn)
		for _, block := range fn.Blocks {
			for _, p.at = range block.Instrs {
				p.instruction(entered)
			}
		}
		if entered {
			p.fillParams(fn)
		}
		if fn.Blocks != nil {
			fn.Blocks = append(fn.Blocks, &ssa.BasicBlock{Instrs: p.added})
			p.added = nil
		}
	}
}

// survey includes what instr needs, and notes a function that it gets from outside.
func (p *prober) survey(instr ssa.Instruction) {
	for _, operand := range instr.Operands(nil) {
		if fn, ok := (*operand).(*ssa.Function); ok {
			p.include(fn)
		}
	}
	if boxed, ok := instr.(*ssa.MakeInterface); ok {
		for sel := range p.prog.MethodSets.MethodSet(boxed.X.Type()).Methods() {
			p.include(p.prog.MethodValue(sel))
		}
	}
	if v, ok := instr.(ssa.Value); ok && isFunc(v) && p.isOutside(v) {
		p.foreign[typeID(v.Type().Underlying())] = true
	}
}

func (p *prober) instruction(entered bool) {
	if v, ok := p.at.(ssa.Value); ok && p.isOutside(v) {
		p.mark(v, outside)
	}
	switch instr := p.at.(type) {
	case ssa.CallInstruction:
		p.call(instr.Common())
	case *ssa.MakeInterface:
		p.convert(instr)
	case *ssa.TypeAssert:
		if types.IsInterface(instr.AssertedType) {
			p.hand(instr.X, asserted)
		}
	case *ssa.Store:
		switch addr := instr.Addr.(type) {
		case *ssa.IndexAddr:
			p.store(types.NewSlice(instr.Val.Type()), instr.Val)
		case *ssa.FieldAddr:
			if fieldOf(addr.X, addr.Field).Embedded() {
				p.store(elem(addr.X.Type()), instr.Val)
			}
		}
		if p.isOutside(instr.Addr) {
			p.hand(instr.Val, kept)
		}
	case *ssa.MapUpdate:
		p.store(instr.Map.Type().Underlying(), instr.Value)
		if p.isOutside(instr.Map) {
			p.hand(instr.Value, kept)
		}
	case *ssa.Send:
		p.store(types.NewSlice(instr.X.Type()), instr.X)
	case *ssa.Panic:
		p.hand(instr.X, kept)
	case *ssa.Return:
		for i := 0; entered && i < len(instr.Results); i++ {
			p.hand(instr.Results[i], kept)
		}
	}
}

func (p *prober) call(call *ssa.CallCommon) {
	if _, builtin := call.Value.(*ssa.Builtin); !builtin && call.StaticCallee() == nil {
		name := ""
		if call.IsInvoke() {
			name = call.Method.Name()
		}
		sig, added := signatureOf(name, call.Signature()), p.probe(p.markersIn(call.Value), called)
		added.shape, added.generic = sig.Shape, sig.Types == 0
	}
	fn, leaves := p.leaves(call)
	if findsError(fn) {
		p.hand(call.Args[0], asserted)
	}
	for i := 0; leaves && i < len(call.Args); i++ {
		for _, arg := range spread(call.Args[i]) {
			p.hand(arg, useBy(fn, arg.Type()))
		}
	}
}

// leaves reports whether a call may be of a dependency, and of which function.
func (p *prober) leaves(call *ssa.CallCommon) (*types.Func, bool) {
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return nil, builtin.Name() == "recover"
	}
	if callee := call.StaticCallee(); callee != nil {
		fn, _ := callee.Object().(*types.Func)
		return fn, p.isOpaque(callee) || fn != nil && !p.own[fn.Pkg()]
	}
	if call.IsInvoke() {
		return call.Method, !p.own[call.Method.Pkg()]
	}
	return nil, p.foreign[typeID(call.Signature())]
}

// isOutside reports whether v is a dependency's result, variable or field, or a part of one.
func (p *prober) isOutside(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Call:
		_, leaves := p.leaves(&v.Call)
		return leaves
	case *ssa.Global:
		return !p.own[v.Pkg.Pkg]
	case *ssa.Field:
		return !p.own[fieldOf(v.X, v.Field).Pkg()]
	case *ssa.FieldAddr:
		return !p.own[fieldOf(v.X, v.Field).Pkg()]
	case *ssa.Extract, *ssa.IndexAddr, *ssa.Lookup, *ssa.UnOp, *ssa.TypeAssert, *ssa.Next, *ssa.Range:
		return p.isOutside(*v.(ssa.Instruction).Operands(nil)[0])
	}
	return false
}

// convert marks an interface value with the types that it shows.
func (p *prober) convert(boxed *ssa.MakeInterface) {
	for _, part := range partsOf(boxed.X.Type(), func(pkg *types.Package) bool { return p.own[pkg] }) {
		p.mark(boxed, part)
	}
	switch inner, holder := contents(boxed.X.Type()); {
	case inner == nil:
	case asFunc(inner) != nil:
		p.hand(boxed.X, kept) // see scanner.assign
	case types.Identical(holder, types.NewPointer(inner)):
		p.mark(boxed.X, outside) // as errors.As fills its target
	case holder != nil:
		p.flow(boxed, p.pool(holder, inner))
	}
}

// hand probes a value that goes to a dependency.
func (p *prober) hand(v ssa.Value, how use) {
	inner, holder := contents(v.Type())
	if inner == nil {
		return
	}
	if holder != nil {
		v = p.pool(holder, inner)
	}
	if isFunc(v) {
		p.probe(v, how)
	} else {
		p.probe(p.markersIn(v), how)
	}
	if closure, ok := v.(*ssa.MakeClosure); ok {
		p.fillParams(closure.Fn.(*ssa.Function)) // the summary lacks the body of a loop over a function
	}
}

func (p *prober) fillParams(fn *ssa.Function) {
	for _, param := range fn.Params {
		p.mark(param, outside)
	}
}

// pool returns the variable for all values in containers of one type, which
// VTA does not tell apart either.
func (p *prober) pool(holder, inner types.Type) *variable {
	key := typeID(holder)
	if p.pools[key] == nil {
		p.pools[key] = &variable{p.at, inner}
	}
	return p.pools[key]
}

func (p *prober) store(holder types.Type, v ssa.Value) {
	if isDynamic(v.Type()) {
		p.flow(p.pool(holder, v.Type()), v)
	}
}

// markersIn returns a value whose callees are the markers that flow to v.
func (p *prober) markersIn(v ssa.Value) ssa.Value {
	markers := &variable{p.at, p.markerType}
	p.flow(markers, v)
	return markers
}

func (p *prober) mark(v ssa.Value, with id) {
	if p.markers[with] == nil {
		marker := p.prog.NewFunction("marker", p.markerType, "marker")
		p.markers[with], p.marked[marker], p.funcs[marker] = marker, with, true
	}
	if isDynamic(elem(v.Type())) {
		p.flow(v, p.markers[with])
	}
}

func (p *prober) flow(to, from ssa.Value) { p.added = append(p.added, &ssa.Store{Addr: to, Val: from}) }

func (p *prober) probe(v ssa.Value, how use) *probe {
	added := &probe{Instruction: p.at, call: ssa.CallCommon{Value: v}, use: how}
	p.added = append(p.added, added)
	p.probes[p.at.Parent()] = append(p.probes[p.at.Parent()], added)
	return added
}

// spread returns the values that an argument stands for: for f(a, b), whose
// SSA form is f([]T{a, b}...), they are a and b.
func spread(arg ssa.Value) (values []ssa.Value) {
	slice, _ := arg.(*ssa.Slice)
	if slice == nil {
		return []ssa.Value{arg}
	}
	array, _ := slice.X.(*ssa.Alloc)
	if array == nil || array.Comment != "varargs" {
		return []ssa.Value{arg}
	}
	for _, instr := range *array.Referrers() {
		if element, ok := instr.(*ssa.IndexAddr); ok {
			values = append(values, (*element.Referrers())[0].(*ssa.Store).Val)
		}
	}
	return values
}

func isFunc(v ssa.Value) bool { return asFunc(v.Type()) != nil }

func fieldOf(v ssa.Value, i int) *types.Var {
	return elem(v.Type()).Underlying().(*types.Struct).Field(i)
}

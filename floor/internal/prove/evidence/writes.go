package evidence

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A purity check tells code that only computes from code that may write state:
// through a pointer, to a global, a map or a channel, or by I/O. It knows the
// shapes that only compute, and takes all else for a write.
type purity struct {
	code    *code
	visited map[string]bool // functions, by name
}

func newPurity(c *code) *purity { return &purity{c, make(map[string]bool)} }

// A body is a declaration under a purity check.
type body struct {
	*purity
	info *types.Info
	// shared holds the locals that may refer to memory that the declaration
	// did not allocate.
	shared map[types.Object]bool
	made   map[types.Object]bool // the locals that it declares with a value of its own
}

// writes says how a declaration may write state, or returns "".
func (p *purity) writes(c *workspace.Checked, root ast.Node) string {
	b := &body{p, c.Info, make(map[types.Object]bool), make(map[types.Object]bool)}
	b.classifyLocals(root)
	for n := range ast.Preorder(root) {
		if how := b.effect(n); how != "" {
			return how
		}
	}
	return ""
}

func (b *body) effect(n ast.Node) string {
	var targets []ast.Expr
	switch n := n.(type) {
	case *ast.AssignStmt:
		targets = n.Lhs
	case *ast.IncDecStmt:
		targets = []ast.Expr{n.X}
	case *ast.RangeStmt:
		switch b.underlying(n.X).(type) {
		case *types.Basic, *types.Array, *types.Slice, *types.Map, *types.Pointer:
		default:
			// An iterator is judged by the call that makes it.
			call, ok := ast.Unparen(n.X).(*ast.CallExpr)
			if _, iterator := b.underlying(n.X).(*types.Signature); !ok || !iterator || typeutil.StaticCallee(b.info, call) == nil {
				return "ranges over " + types.ExprString(n.X)
			}
		}
		targets = []ast.Expr{n.Key, n.Value}
	case *ast.SendStmt, *ast.SelectStmt:
		return "uses a channel"
	case *ast.UnaryExpr:
		if n.Op == token.ARROW {
			return "uses a channel"
		}
	case *ast.GoStmt:
		return "starts a goroutine"
	case *ast.CallExpr:
		if !b.pureCall(n) {
			return "calls " + types.ExprString(n.Fun)
		}
	}
	for _, target := range targets {
		if target != nil && !b.private(target) {
			return "writes to " + types.ExprString(target)
		}
	}
	return ""
}

func (b *body) underlying(e ast.Expr) types.Type {
	if t := b.info.TypeOf(e); t != nil {
		return t.Underlying()
	}
	return nil
}

// classifyLocals finds the locals that only ever hold memory allocated here.
func (b *body) classifyLocals(root ast.Node) {
	assign := func(lhs, rhs []ast.Expr) {
		for i, target := range lhs {
			if id, ok := ast.Unparen(target).(*ast.Ident); ok {
				obj := b.info.ObjectOf(id)
				if len(rhs) > 0 && (len(rhs) != len(lhs) || !b.allocates(rhs[i], obj)) {
					b.shared[obj] = true
				} else if b.info.Defs[id] != nil {
					b.made[obj] = true
				}
			}
		}
	}
	for n := range ast.Preorder(root) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			assign(n.Lhs, n.Rhs)
		case *ast.ValueSpec:
			for i, name := range n.Names {
				if len(n.Values) == len(n.Names) {
					assign([]ast.Expr{name}, n.Values[i:i+1])
				} else {
					assign([]ast.Expr{name, nil}, n.Values[:min(1, len(n.Values))])
				}
			}
		case *ast.RangeStmt:
			assign([]ast.Expr{n.Key, n.Value}, []ast.Expr{n.X})
		case *ast.UnaryExpr:
			// Through its address, a reference could be pointed anywhere.
			if id, ok := ast.Unparen(n.X).(*ast.Ident); ok && n.Op == token.AND {
				b.shared[b.info.ObjectOf(id)] = true
			}
		}
	}
}

// allocates reports whether e is new memory, or else what self held already.
func (b *body) allocates(e ast.Expr, self types.Object) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.CompositeLit, *ast.FuncLit:
		return true
	case *ast.UnaryExpr:
		_, literal := ast.Unparen(e.X).(*ast.CompositeLit)
		return literal
	case *ast.Ident:
		return b.info.Types[e].IsNil() || self != nil && b.info.Uses[e] == self
	case *ast.CallExpr:
		switch fn := typeutil.Callee(b.info, e).(type) {
		case *types.Builtin:
			return fn.Name() == "make" || fn.Name() == "new" || fn.Name() == "append" && b.allocates(e.Args[0], self)
		case *types.Func:
			return allocating.MatchString(fn.FullName())
		}
	}
	return false
}

// owned reports whether what e directly refers to was allocated here.
func (b *body) owned(e ast.Expr) bool {
	if id, ok := ast.Unparen(e).(*ast.Ident); ok {
		return b.made[b.info.Uses[id]] && !b.shared[b.info.Uses[id]] && b.private(id)
	}
	return b.allocates(e, nil)
}

// private reports whether a write to e is lost when the function returns,
// unless it is returned.
func (b *body) private(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		obj := b.info.ObjectOf(e)
		return obj == nil || obj.Pkg() == nil || obj.Parent() != obj.Pkg().Scope()
	case *ast.SelectorExpr:
		sel := b.info.Selections[e]
		if sel != nil && !sel.Indirect() {
			return b.private(e.X)
		}
		return sel != nil && len(sel.Index()) == 1 && b.owned(e.X)
	case *ast.IndexExpr:
		if _, array := b.underlying(e.X).(*types.Array); array {
			return b.private(e.X)
		}
		return b.owned(e.X)
	case *ast.StarExpr:
		return b.owned(e.X)
	}
	return false
}

// The standard library's functions, by what they may write.
var (
	// These write nothing, but for what a function that they are given does.
	computing = regexp.MustCompile(`^(` +
		`(strings|math|math/bits|unicode|cmp|path|html)\.\w+|` +
		`(bytes|strconv|unicode/utf8)\.(Is|To|Has|Cut|Trim|Split|Fields|Contains|Index|Last|Equal|Compare|Count|Join|Replace|Repeat|Clone|` +
		`Atoi|Itoa|Parse|Format|Quote|Unquote|Decode|Rune|Valid)\w*|` +
		`errors\.(New|Is|AsType|Join|Unwrap)|fmt\.(Sprint\w*|Errorf)|net\.(Join|Split)HostPort|` +
		`slices\.(All|Backward|BinarySearch|Clone|Collect|Compare|Concat|Contains|Equal|Index|IsSorted|Max|Min|Sorted|Values)\w*|` +
		`maps\.(All|Clone|Collect|Equal|EqualFunc|Keys|Values)|` +
		`path/filepath\.(Base|Clean|Dir|Ext|IsAbs|Join|Rel|Split|ToSlash|FromSlash)|` +
		`time\.(Date|Parse|ParseDuration|Unix)|\(time\.(Time|Duration|Month|Weekday)\)\.(?:[^A]|Add|After|Abs)\w*|` +
		`regexp\.(MustCompile|QuoteMeta)|\(\*regexp\.Regexp\)\.(Match|Find|ReplaceAll|Split)\w*|` +
		`\(error\)\.Error|\(\*(strings\.Builder|bytes\.Buffer)\)\.(String|Len)` +
		`)$`)
	// These write only to their receiver or first argument.
	updating = regexp.MustCompile(`^(` +
		`slices\.(Sort|Reverse|Compact|Delete|Insert|Grow)\w*|maps\.(Copy|DeleteFunc)|sort\.(Ints|Strings|Slice|SliceStable)|` +
		`\(\*(strings\.Builder|bytes\.Buffer)\)\.(Write|WriteByte|WriteRune|WriteString|Grow|Reset|Bytes))$`)
	// These return memory that nothing else refers to.
	allocating = regexp.MustCompile(`^(slices\.(Clone|Collect|Concat|Sorted\w*)|maps\.(Clone|Collect)|bytes\.Clone|strings\.(Split\w*|Fields))$`)
)

func (b *body) pureCall(call *ast.CallExpr) bool {
	if b.info.Types[call.Fun].IsType() {
		return true
	}
	switch fn := typeutil.Callee(b.info, call).(type) {
	case *types.Builtin:
		switch fn.Name() {
		case "append", "copy", "delete", "clear":
			return b.owned(call.Args[0])
		}
		return !slices.Contains([]string{"close", "print", "println"}, fn.Name())
	case *types.Func:
		name := fn.FullName()
		if !computing.MatchString(name) && !updating.MatchString(name) {
			return b.pureFunction(fn)
		}
		if updating.MatchString(name) {
			if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && fn.Signature().Recv() != nil {
				if !b.owned(sel.X) {
					return false
				}
			} else if !b.owned(call.Args[0]) {
				return false
			}
		}
		return !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
			_, callable := b.underlying(arg).(*types.Signature)
			return callable && !b.pureValue(arg)
		})
	}
	return b.pureValue(call.Fun)
}

// pureValue reports whether calling the function e adds no write to those that
// the declaration shows. The body of a literal is part of the declaration.
func (b *body) pureValue(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.FuncLit:
		return true
	case *ast.CallExpr: // an iterator, judged by the call that makes it
		fn := typeutil.StaticCallee(b.info, e)
		return fn != nil && computing.MatchString(fn.FullName())
	}
	if fn, ok := typeutil.Callee(b.info, &ast.CallExpr{Fun: e}).(*types.Func); ok {
		return computing.MatchString(fn.FullName()) || b.pureFunction(fn)
	}
	return b.owned(e)
}

func (p *purity) pureFunction(fn *types.Func) bool {
	source, ok := p.code.declaration(fn)
	if name := decl.Name(fn.Origin()); ok && !p.visited[name] {
		p.visited[name] = true // a write in it ends the whole check
		return p.writes(source.Checked, source.FuncDecl) == ""
	}
	return ok
}

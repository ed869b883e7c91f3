package xtools

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"github.com/fixfloor/fixfloor/floor/astutil"
)

// inBoth returns the full names of the functions in packages strings and bytes.
func inBoth(names ...string) (full []string) {
	for _, name := range names {
		full = append(full, "strings."+name, "bytes."+name)
	}
	return full
}

// if HasPrefix(s, p) { use(TrimPrefix(s, p)) }  =>  if after, ok := CutPrefix(s, p); ok { use(after) }
func stringsCutPrefix(s *site.Site) {
	stmt := site.Around[*ast.IfStmt](s)
	if stmt.Init != nil {
		trimAndCompare(s, stmt)
		return
	}
	test := s.Call(stmt.Cond, inBoth("HasPrefix", "HasSuffix")...)
	fn := s.Callee(test)
	affix := strings.TrimPrefix(fn.Name(), "Has")
	edited := astutil.Filter(stmt.Body, func(call *ast.CallExpr) bool { return s.Edits(call) })
	trim := s.Call(site.At(edited, 0), fn.Pkg().Path()+".Trim"+affix)
	// The trim now happens with the test, and its result is a plain variable.
	between := s.Between(test.End(), trim)
	for i, arg := range test.Args {
		s.Shape(s.Same(arg, site.At(trim.Args, i)))
		s.Pure(arg)
		s.Steady(arg, between...)
		s.SteadyElements(arg, between...)
	}
	chosen := s.Expect(
		site.Span(test.Pos(), test.End(), "$rest, $ok := @"+fn.Pkg().Path()+".Cut%s(%s); $ok", affix, s.Args(test)),
		site.Replace(trim, "$rest"))
	s.Declares(chosen.Name("rest"), test.End(), stmt, trim)
	s.Declares(chosen.Name("ok"), test.End(), stmt)
}

// if rest := TrimPrefix(s, p); rest != s {...}  =>  if rest, ok := CutPrefix(s, p); ok {...}
func trimAndCompare(s *site.Site, stmt *ast.IfStmt) {
	rest, value := s.Assignment(stmt.Init, token.DEFINE)
	trim := s.Call(value, "strings.TrimPrefix", "strings.TrimSuffix")
	text, test := trim.Args[0], site.As[*ast.BinaryExpr](stmt.Cond)
	s.Shape(test.Op == token.NEQ && (s.Same(test.X, rest) && s.Same(test.Y, text) || s.Same(test.X, text) && s.Same(test.Y, rest)))
	s.Pure(text)
	affix, _ := s.String(site.At(trim.Args, 1))
	s.Require(affix != "", site.Law, "%s may be empty, and then it is found though nothing is trimmed", trim.Args[1])

	name := s.Source(rest)
	if len(s.Uses(s.Var(rest))) == 1 {
		name = "_"
	}
	chosen := s.Expect(site.Span(rest.Pos(), test.End(), "%s, $ok := @strings.Cut%s(%s); $ok",
		name, strings.TrimPrefix(s.Callee(trim).Name(), "Trim"), s.Args(trim)))
	s.Declares(chosen.Name("ok"), test.End(), stmt)
}

// for _, x := range Split(s, sep) {...}  =>  for x := range SplitSeq(s, sep) {...}
func stringsSeq(s *site.Site) {
	call := s.Call(site.Around[*ast.CallExpr](s), inBoth("Split", "Fields")...)
	loop, direct := s.Parent(call).(*ast.RangeStmt)
	if !direct { // parts := Split(s, sep); for ... range parts
		prev := site.As[ast.Stmt](s.Parent(call))
		parts, _ := s.Assignment(prev, token.DEFINE)
		loop = site.As[*ast.RangeStmt](s.Next(prev))
		s.Shape(s.Same(loop.X, parts) && len(s.Uses(s.Var(parts))) == 1)
	}
	s.Shape(site.IsBlank(loop.Key) && (loop.Value == nil || site.Is[*ast.Ident](loop.Value)))
	s.Frameless(loop.Body)
	for _, arg := range call.Args {
		s.SteadyElements(arg, loop.Body) // separators are now sought between rounds
	}
	if loop.Value != nil && s.Callee(call).FullName() == "bytes.Split" {
		s.CapacityUnseen(s.Info.TypeOf(loop.Value)) // SplitSeq clips the last piece too
	}
	name := site.As[*ast.SelectorExpr](call.Fun).Sel
	changes := []site.Rewrite{site.Span(name.End(), name.End(), "Seq")}
	if loop.Value != nil {
		changes = append(changes, site.Span(loop.Key.Pos(), loop.Value.Pos(), ""))
	} else if loop.Key != nil {
		changes = append(changes, site.Span(loop.Key.Pos(), loop.Range, ""))
	}
	s.Expect(changes...)
}

// s := x; s += y; use(s)  =>  var s strings.Builder; s.WriteString(x); s.WriteString(y); use(s.String())
func stringsBuilder(s *site.Site) {
	text, _ := s.Assignment(site.Around[*ast.AssignStmt](s), token.ADD_ASSIGN)
	v := s.Var(text)
	s.Shape(v.Kind() == types.LocalVar && types.Identical(v.Type(), types.Typ[types.String]))
	s.Private(text) // so no operand can change it, and calls need not be ordered

	var first ast.Expr
	decl := s.Declaration(v)
	start, builder := decl.Pos(), "var %[1]s @strings.Builder"
	if spec, ok := decl.(*ast.ValueSpec); ok {
		group := site.As[*ast.GenDecl](s.Parent(spec))
		s.Shape(len(spec.Names) == 1 && site.Last(group.Specs) == spec)
		decl, builder = group, "%[1]s @strings.Builder"
		if group.Lparen.IsValid() {
			builder += ")"
		}
		if spec.Values != nil {
			first = spec.Values[0]
		}
	} else {
		_, first = s.Assignment(site.As[ast.Stmt](decl), token.DEFINE)
	}
	changes := []site.Rewrite{site.Span(start, decl.End(), builder, text)}
	if first != nil {
		// An empty constant is dropped, so it must be empty in every build.
		if value, ok := s.Info.Types[first]; ok && value.Value != nil && value.Value.ExactString() == `""` {
			s.Invariant(first)
		} else {
			s.Require(s.Lookup(v.Name(), first.Pos()) == nil || s.UsesIn(first, s.Lookup(v.Name(), first.Pos())) == nil,
				site.Names, "the first value of %s reads another %[1]s", text)
			changes[0] = site.Span(start, decl.End(), builder+"; %[1]s.WriteString(%s)", text, first)
		}
	}
	for _, use := range s.Uses(v) {
		id := use.Node().(*ast.Ident)
		if assign, ok := s.Parent(id).(*ast.AssignStmt); ok && assign.Lhs[0] == id {
			_, more := s.Assignment(assign, token.ADD_ASSIGN)
			changes = append(changes, site.Span(id.End(), more.Pos(), ".WriteString("), site.Span(more.End(), more.End(), ")"))
		} else {
			s.OnlyRead(id)
			changes = append(changes, site.Span(id.End(), id.End(), ".String()"))
		}
	}
	s.Expect(changes...)
}

// i := Index(s, sep); if i >= 0 { use(s[:i], s[i+len(sep):]) }  =>  before, after, ok := Cut(s, sep); if ok { use(before, after) }
func stringsCut(s *site.Site) {
	call := site.Around[*ast.CallExpr](s)
	if first, ok := s.Parent(call).(*ast.IndexExpr); ok {
		firstOfSplit(s, first)
		return
	}
	s.Call(call, inBoth("Index", "IndexByte", "LastIndex", "LastIndexByte")...)
	decl := site.As[ast.Stmt](s.Parent(call))
	index, _ := s.Assignment(decl, token.DEFINE)
	s.Shape(len(call.Args) == 2 && s.Info.Defs[site.As[*ast.Ident](index)] != nil)

	var changes []site.Rewrite
	uses := map[string][]ast.Expr{}
	for _, use := range s.Uses(s.Var(index)) {
		e, role := cutUse(s, call, use.Node().(*ast.Ident))
		changes = append(changes, site.Replace(e, role))
		name := strings.TrimLeft(role, "!$")
		uses[name] = append(uses[name], e)
	}

	vars, fn := "$ok", "Contains"
	if uses["before"] != nil || uses["after"] != nil {
		vars, fn = "$before, $after, $ok", "Cut"
		if strings.HasPrefix(s.Callee(call).Name(), "Last") {
			fn = "CutLast"
		}
	}
	pkg := s.Callee(call).Pkg().Path()
	chosen := s.Expect(append(changes, site.Replace(decl, vars+" := @"+pkg+".%s(%s, %s)", fn, call.Args[0], separator(s, call)))...)
	for _, role := range []string{"before", "after", "ok"} {
		if chosen[role] != nil {
			s.Declares(chosen.Name(role), decl.End(), s.Parent(decl), uses[role]...)
		}
	}
}

// separator returns what Cut must be given to seek what call seeks.
func separator(s *site.Site, call *ast.CallExpr) string {
	fn, sep := s.Callee(call), call.Args[1]
	switch {
	case !strings.HasSuffix(fn.Name(), "Byte"):
		return s.Source(sep)
	case fn.Pkg().Path() == "bytes":
		return "[]byte{" + s.Source(sep) + "}"
	}
	if b, ok := s.Int(sep); ok {
		return strconv.Quote(string([]byte{byte(b)}))
	}
	return "string([]byte{" + s.Source(sep) + "})"
}

// cutUse returns the expression around a use of the index, and the result of
// Cut that it equals.
func cutUse(s *site.Site, call *ast.CallExpr, index *ast.Ident) (e ast.Expr, role string) {
	text, sep := call.Args[0], call.Args[1]
	if found, ok := testsFound(s, s.Parent(index), index); ok {
		if found {
			return site.As[ast.Expr](s.Parent(index)), "$ok"
		}
		return site.As[ast.Expr](s.Parent(index)), "!$ok"
	}

	slice, ok := s.Parent(index).(*ast.SliceExpr)
	if ok {
		role = "$before"
		s.Shape(slice.High == index)
		if slice.Low != nil {
			s.IsInt(slice.Low, 0)
		}
	} else {
		role = "$after"
		sum := site.As[*ast.BinaryExpr](s.Parent(index))
		slice = site.As[*ast.SliceExpr](s.Parent(sum))
		s.Shape(sum.Op == token.ADD && slice.Low == sum && slice.High == nil)
		width := sum.Y
		if width == index {
			width = sum.X
		}
		if s.IsLen(width, sep) {
			s.Pure(sep)
			s.Steady(sep, s.Between(call.End(), slice)...)
		} else {
			s.IsInt(width, separatorWidth(s, call))
		}
	}
	s.Shape(!slice.Slice3 && s.Same(slice.X, text) && !site.Is[*types.Named](types.Unalias(s.Info.TypeOf(text))))
	s.Pure(text)
	s.Steady(text, append(s.Between(call.End(), slice), sep)...)

	guarded := false
	for _, known := range s.Known(slice) {
		found, ok := testsFound(s, known.Cond, index)
		guarded = guarded || ok && found == known.Holds
	}
	s.Require(guarded, site.Law, "%s differs from what Cut gives if %s is missing", slice, sep)
	return slice, role
}

// separatorWidth returns the length of what call seeks, which must be constant.
func separatorWidth(s *site.Site, call *ast.CallExpr) int64 {
	if strings.HasSuffix(s.Callee(call).Name(), "Byte") {
		return 1
	}
	sep := call.Args[1]
	if conv, ok := sep.(*ast.CallExpr); ok && !s.IsConstant(sep) && s.Info.Types[conv.Fun].IsType() {
		sep = conv.Args[0] // []byte("...")
	}
	text, ok := s.String(sep)
	s.Shape(ok)
	return int64(len(text))
}

// testsFound reports whether n compares index with 0 or -1 so as to tell if the
// separator was found, and whether it is true when it was.
func testsFound(s *site.Site, n ast.Node, index *ast.Ident) (found, ok bool) {
	test, ok := n.(*ast.BinaryExpr)
	if !ok || test.Op.Precedence() != token.EQL.Precedence() {
		return false, false
	}
	op, bound := test.Op.String(), test.Y
	if s.Same(test.Y, index) {
		op, bound = strings.NewReplacer("<", ">", ">", "<").Replace(op), test.X
	} else if !s.Same(test.X, index) {
		return false, false
	}
	value, ok := s.Int(bound)
	switch op + strconv.FormatInt(value, 10) {
	case ">=0", ">-1", "!=-1":
		return true, ok
	case "<0", "<=-1", "==-1":
		return false, ok
	}
	return false, false
}

// x := strings.Split(s, sep)[0]  =>  x, _, _ := strings.Cut(s, sep)
func firstOfSplit(s *site.Site, first *ast.IndexExpr) {
	call := s.Call(first.X, "strings.Split", "strings.SplitN")
	assign := site.As[ast.Stmt](s.Parent(first))
	x, _ := s.Assignment(assign, token.DEFINE)
	s.IsInt(first.Index, 0)
	if len(call.Args) == 3 {
		s.IsInt(call.Args[2], 2)
	}
	sep, _ := s.String(site.At(call.Args, 1))
	s.Require(sep != "", site.Law, "%s may be empty, and then Split yields characters", call.Args[1])
	s.Expect(site.Replace(assign, "%s, _, _ := @strings.Cut(%s, %s)", x, call.Args[0], call.Args[1]))
}

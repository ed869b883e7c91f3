package honnef

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
)

// strings.Index(s, x) != -1  =>  strings.Contains(s, x)
func indexComparison(s *site.Site) {
	test := site.Around[*ast.BinaryExpr](s)
	call := s.Call(test.X, "strings.Index", "strings.IndexAny", "strings.IndexRune", "bytes.Index", "bytes.IndexAny", "bytes.IndexRune")
	bound, isInt := s.Int(test.Y)
	not, known := map[string]string{">=0": "", ">-1": "", "!=-1": "", "<0": "!", "==-1": "!"}[test.Op.String()+strconv.FormatInt(bound, 10)]
	s.Shape(isInt && known)
	fn := s.Callee(call)
	s.Expect(site.Replace(test, not+"@"+fn.Pkg().Path()+".Contains%s(%s)", strings.TrimPrefix(fn.Name(), "Index"), s.Args(call)))
}

// bytes.Compare(a, b) == 0  =>  bytes.Equal(a, b)
func bytesCompare(s *site.Site) {
	test := site.Around[*ast.BinaryExpr](s)
	s.IsInt(test.Y, 0)
	s.Expect(site.Replace(test, notUnlessEqual(s, test)+"@bytes.Equal(%s)", s.Args(s.Call(test.X, "bytes.Compare"))))
}

// notUnlessEqual returns "" for == and "!" for !=.
func notUnlessEqual(s *site.Site, test *ast.BinaryExpr) string {
	if test.Op == token.EQL {
		return ""
	}
	s.Shape(test.Op == token.NEQ)
	return "!"
}

// strings.Replace(s, a, b, -1)  =>  strings.ReplaceAll(s, a, b), and likewise SplitN
func replaceAll(s *site.Site) {
	call := s.Call(site.Around[*ast.CallExpr](s),
		"strings.Replace", "strings.SplitN", "strings.SplitAfterN", "bytes.Replace", "bytes.SplitN", "bytes.SplitAfterN")
	count, fn := call.Args[len(call.Args)-1], s.Callee(call)
	s.IsInt(count, -1)
	name, counted := strings.CutSuffix(fn.Name(), "N")
	if !counted {
		name += "All"
	}
	s.Expect(site.Replace(call, "@"+fn.Pkg().Path()+".%s(%s)", name, s.Text(call.Lparen+1, count.Pos())))
}

// time.Now().Sub(t)  =>  time.Since(t)
func timeSince(s *site.Site) {
	call := s.Call(site.Around[*ast.CallExpr](s), "(time.Time).Sub")
	s.Call(site.Receiver(call), "time.Now")
	s.Pure(call.Args[0]) // it was evaluated after the clock was read
	s.Expect(site.Replace(call, "@time.Since(%s)", call.Args[0]))
}

// t.Sub(time.Now())  =>  time.Until(t)
func timeUntil(s *site.Site) {
	call := s.Call(site.Around[*ast.CallExpr](s), "(time.Time).Sub")
	s.Call(call.Args[0], "time.Now")
	t := site.Receiver(call)
	s.Require(s.IsExactly(t, "time.Time"), site.Law, "%s is not a time.Time itself", t)
	s.Expect(site.Replace(call, "@time.Until(%s)", t))
}

// fmt.Sprintf("%s", x)  =>  x, string(x) or x.String()
func needlessSprintf(s *site.Site) {
	call := s.Call(site.Around[*ast.CallExpr](s), "fmt.Sprintf")
	format, _ := s.String(call.Args[0])
	x := site.At(call.Args, 1)
	s.Shape(format == "%s" && len(call.Args) == 2 && !call.Ellipsis.IsValid())
	if s.IsExactly(x, "time.Duration", "time.Time", "time.Month", "time.Weekday", "net.IP") { // their String cannot panic
		s.Expect(site.Replace(call, "%s.String()", x))
		return
	}
	s.Require(printsAsText(s, x), site.Law, "fmt may call the methods of %s, and survives their panics", x)
	s.Invariant(x)
	unwrapped(s, call, x)
	if s.HasType(x, "string") {
		s.Expect(site.Replace(call, "%s", x))
	} else {
		s.SteadyElements(x, s.Beside(call)...)
		s.Expect(site.Replace(call, "string(%s)", x))
	}
}

// printsAsText reports whether x is a string or bytes, without a method that fmt
// would print it with.
func printsAsText(s *site.Site, x ast.Expr) bool {
	t := types.Unalias(s.Info.TypeOf(x))
	if !types.Identical(t.Underlying(), types.Typ[types.String]) && !types.Identical(t.Underlying(), types.NewSlice(types.Typ[types.Byte])) {
		return false
	}
	if named, ok := t.(*types.Named); ok {
		for _, name := range []string{"Error", "Format", "String"} {
			if types.NewMethodSet(named).Lookup(nil, name) != nil {
				return false
			}
			s.NoOtherMember(named, name)
		}
	}
	return true
}

// unwrapped requires that x can do without the call around it, which fixed when
// it was read among the other calls of the statement.
func unwrapped(s *site.Site, call *ast.CallExpr, x ast.Expr) {
	if inner, ok := ast.Unparen(x).(*ast.CallExpr); !ok || s.Callee(inner) == nil {
		s.Steady(x, s.Beside(call)...)
	}
}

// fmt.Sprint("text")  =>  "text"
func sprintLiteral(s *site.Site) {
	call := s.Call(site.Around[*ast.CallExpr](s), "fmt.Sprint", "fmt.Sprintf")
	text, ok := s.String(site.At(call.Args, 0))
	s.Shape(ok && len(call.Args) == 1 && s.HasType(call.Args[0], "string"))
	s.Require(s.Callee(call).Name() == "Sprint" || !strings.Contains(text, "%"), site.Law, "%s is a format", call.Args[0])
	s.Expect(site.Replace(call, "%s", call.Args[0]))
}

var wrapVerb = regexp.MustCompile(`%[^a-zA-Z]*w`)

// errors.New(fmt.Sprintf(...))  =>  fmt.Errorf(...)
func errorf(s *site.Site) {
	call := s.Call(site.Around[*ast.CallExpr](s), "errors.New")
	inner := s.Call(call.Args[0], "fmt.Sprintf")
	format, ok := s.String(inner.Args[0])
	s.Require(ok && !wrapVerb.MatchString(format), site.Law, "the format may have a %%w, which only Errorf obeys")
	s.Expect(site.Replace(call, "@fmt.Errorf(%s)", s.Args(inner)))
}

// w.WriteString(fmt.Sprintf(...))  =>  fmt.Fprintf(w, ...)
func fprint(s *site.Site) {
	call := site.Around[*ast.CallExpr](s)
	w, text := site.Receiver(call), ast.Unparen(site.At(call.Args, 0))
	if conv := site.As[*ast.CallExpr](text); s.Info.Types[conv.Fun].IsType() {
		text = conv.Args[0]
	}
	inner := s.Call(text, "fmt.Sprint", "fmt.Sprintf", "fmt.Sprintln")
	writer := "&%s"
	if s.IsExactly(w, "*strings.Builder", "*bytes.Buffer") {
		writer = "%s"
		s.Pure(w)
		s.Steady(w, inner)
	} else {
		s.Require(s.IsExactly(w, "strings.Builder", "bytes.Buffer"), site.Law, "%s may keep what it is given, or treat Write and WriteString differently", w)
		s.SteadyPlace(w, inner)
	}
	s.Require(site.Is[*ast.ExprStmt](s.Parent(call)) || site.Is[*ast.AssignStmt](s.Parent(call)), site.Flow, "the text would be formatted later")
	s.Expect(site.Replace(call, "@fmt.F%s("+writer+", %s)", s.Callee(inner).Name()[1:], w, s.Args(inner)))
}

// string(buf.Bytes())  =>  buf.String()
func bufferString(s *site.Site) {
	conv := site.Around[*ast.CallExpr](s)
	s.Require(s.Predeclared(conv.Fun, "string"), site.Private, "a copy of the buffer would become a view of it")
	buf := site.Receiver(s.Call(conv.Args[0], "(*bytes.Buffer).Bytes"))
	s.Require(s.IsExactly(buf, "bytes.Buffer", "*bytes.Buffer"), site.Law, "%s is not a bytes.Buffer itself, and may have its own String method", buf)
	s.Require(s.HasType(buf, "bytes.Buffer") || s.IsNonNil(buf), site.Total, "%s may be nil, for which String does not panic", buf)
	// A conversion may copy the bytes after the statement's later calls.
	s.SteadyElements(conv.Args[0], s.Beside(conv)...)
	s.Expect(site.Replace(conv, "%s.String()", buf))
}

// h.Get(http.CanonicalHeaderKey(k))  =>  h.Get(k)
func headerKey(s *site.Site) {
	call := s.Call(site.Around[*ast.CallExpr](s), "net/http.CanonicalHeaderKey")
	method := s.Call(s.Parent(call), "(net/http.Header).Add", "(net/http.Header).Del", "(net/http.Header).Get", "(net/http.Header).Set")
	s.Shape(ast.Unparen(method.Args[0]) == call)
	unwrapped(s, call, call.Args[0])
	s.Expect(site.Replace(call, "%s", call.Args[0]))
}

// http.Error(w, msg, 404)  =>  http.Error(w, msg, http.StatusNotFound)
func statusCode(s *site.Site) {
	lit := site.Around[*ast.BasicLit](s)
	name := s.Expect(site.Replace(lit, "@http.$name")).Name("name")
	fn := site.NonNil(s.Callee(site.As[*ast.CallExpr](s.Parent(lit))))
	named := site.As[*types.Const](fn.Pkg().Scope().Lookup(name))
	s.Shape(constant.Compare(named.Val(), token.EQL, s.Info.Types[lit].Value))
}

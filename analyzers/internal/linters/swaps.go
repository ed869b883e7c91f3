package linters

import (
	"go/ast"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"github.com/fixfloor/fixfloor/floor/astutil"
)

// swaps returns the precondition that a fix is one of some templates.
func swaps(templates func() []*site.Template) site.Precondition {
	return func(s *site.Site) {
		m := s.Swapped(templates())
		s.Require(m != nil, site.Shape, "the edit is not a rewrite known to be equivalent for these types")
		keepsOwnBytes(s, m.Nodes[0])
	}
}

// keepsOwnBytes requires that a buffer not be written a slice that it may have lent, which it can move before it copies:
//
//	head := b.Next(4); b.WriteString(string(head))   =>   b.Write(head)
func keepsOwnBytes(s *site.Site, old ast.Node) {
	if !astutil.Has(old, func(call *ast.CallExpr) bool { return s.IsCall(call, "(*bytes.Buffer).WriteString") }) {
		return
	}
	end, outermost := old.End(), old
	for c := range s.Cursor(old).Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil), (*ast.FuncDecl)(nil)) {
		if outermost = c.Node(); !site.Is[*ast.FuncDecl](outermost) {
			end = outermost.End()
		}
	}
	lends := func(call *ast.CallExpr) bool {
		return call.Pos() < end && s.IsCall(call, "(*bytes.Buffer).Next", "(*bytes.Buffer).Bytes", "(*bytes.Buffer).Peek", "(*bytes.Buffer).AvailableBuffer")
	}
	s.Require(!astutil.Has(outermost, lends), site.Steady, "the bytes may be a part of the buffer itself")
}

// printSwaps has what fmt makes of one value of a basic type, which has no methods.
var printSwaps = sync.OnceValue(func() (all []*site.Template) {
	add := func(types, verbs, after string) {
		for typ := range strings.FieldsSeq(types) {
			for verb := range strings.FieldsSeq(verbs) {
				all = append(all, site.Swap("(x "+typ+")", `fmt.Sprintf("`+verb+`", x)`, after))
				if verb == "%v" {
					all = append(all, site.Swap("(x "+typ+")", `fmt.Sprint(x)`, after))
				}
			}
		}
	}
	add("string", "%v %s", `x`)
	add("bool", "%v %t", `strconv.FormatBool(x)`)
	add("[]byte", "%x", `hex.EncodeToString(x)`)
	add("int", "%v %d", `strconv.Itoa(x)`)
	add("int8 int16 int32", "%v %d", `strconv.Itoa(int(x))`)
	add("int64", "%v %d", `strconv.FormatInt(x, 10)`)
	add("uint64", "%v %d", `strconv.FormatUint(x, 10)`)
	add("uint64", "%x", `strconv.FormatUint(x, 16)`)
	add("uint uint8 uint16 uint32", "%v %d", `strconv.FormatUint(uint64(x), 10)`)
	add("uint uint8 uint16 uint32", "%x", `strconv.FormatUint(uint64(x), 16)`)
	for _, size := range []string{"16", "20", "32", "64"} { // those of digests
		add("["+size+"]byte", "%x", `hex.EncodeToString(x[:])`)
	}
	return all
})

func perfSprint(s *site.Site) {
	if strings.HasPrefix(s.Diagnostic.Message, "concat-loop") {
		builtString(s)
		return
	}
	call := site.Around[*ast.CallExpr](s)
	s.Require(!s.Try(site.Replace(call, "%s.Error()", site.Last(call.Args))), site.Total, "%s may be nil, which fmt prints and Error panics on", site.Last(call.Args))
	if s.Swapped(printSwaps()) != nil {
		return
	}

	// The rest hangs on the format's text.
	s.Call(call, "fmt.Sprintf", "fmt.Errorf")
	format, ok := s.String(call.Args[0])
	head, tail, _ := strings.Cut(format, "%s")
	if len(call.Args) == 1 {
		head, tail = format, ""
	}
	s.Require(ok && !strings.Contains(head+tail, "%"), site.Law, "%s may have verbs in it", call.Args[0])
	templates := []*site.Template{site.Swap("(f string)", `fmt.Errorf(f)`, `errors.New(f)`), site.Swap("(f string)", `fmt.Sprintf(f)`, `f`)}
	if lit, ok := call.Args[0].(*ast.BasicLit); ok && head != format {
		sum := slices.DeleteFunc([]string{strconv.Quote(head), "x", strconv.Quote(tail)}, func(part string) bool { return part == `""` })
		templates = append(templates, site.Swap("(x string)", "fmt.Sprintf("+lit.Value+", x)", strings.Join(sum, "+")))
	}
	s.Require(s.Swapped(templates) != nil, site.Shape, "the edit is not a rewrite known to be equivalent for these types")
}

// mirrors has the functions that come in pairs, for strings and for bytes.
var mirrors = sync.OnceValue(func() (all []*site.Template) {
	// In a call, S is the operand that changes sides.
	add := func(params, ofStrings, ofBytes string) {
		with := func(call, operand string) string {
			return strings.NewReplacer("(S", "("+operand, " S)", " "+operand+")").Replace(call)
		}
		all = append(all,
			site.Swap("("+params+"s []byte)", with(ofStrings, "string(s)"), with(ofBytes, "s")),
			site.Swap("("+params+"s string)", with(ofBytes, "[]byte(s)"), with(ofStrings, "s")))
	}
	for name := range strings.FieldsSeq("FullRune RuneCount DecodeRune DecodeLastRune") {
		add("", "utf8."+name+"InString(S)", "utf8."+name+"(S)")
	}
	add("", "utf8.ValidString(S)", "utf8.Valid(S)")
	add("x string, ", "regexp.MatchString(x, S)", "regexp.Match(x, S)")
	add("re *regexp.Regexp, ", "re.MatchString(S)", "re.Match(S)")
	for name := range strings.FieldsSeq("Index SubmatchIndex") {
		add("re *regexp.Regexp, ", "re.FindString"+name+"(S)", "re.Find"+name+"(S)")
		add("re *regexp.Regexp, n int, ", "re.FindAllString"+name+"(S, n)", "re.FindAll"+name+"(S, n)")
	}
	// Not a bufio.Writer, which hands a string to whatever WriteString lies under it. Nor
	// bytes.NewBuffer, which takes over its slice.
	for writer := range strings.FieldsSeq("strings.Builder *strings.Builder bytes.Buffer *bytes.Buffer *os.File maphash.Hash *maphash.Hash *httptest.ResponseRecorder") {
		add("w "+writer+", ", "w.WriteString(S)", "w.Write(S)")
		all = append(all, site.Swap("(w "+writer+", r rune)", "w.WriteString(string(r))", "w.WriteRune(r)"))
	}
	return append(all, site.Swap("(s string)", "bytes.NewBuffer([]byte(s))", "bytes.NewBufferString(s)"))
})

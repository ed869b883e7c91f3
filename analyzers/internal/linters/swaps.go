package linters

import (
	"go/ast"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/analyzers/internal/site"
)

// swaps returns the precondition that a fix is one of some templates.
func swaps(templates func() []*site.Template) site.Precondition {
	return func(s *site.Site) {
		s.Require(s.Swapped(templates()) != nil, site.Shape, "the edit is not a rewrite known to be equivalent for these types")
	}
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
	s.Require(!strings.HasPrefix(s.Diagnostic.Message, "concat-loop"), site.Shape, "the string may be read while it is being built")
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
	} else {
		s.Require(len(call.Args) == 1, site.Names, "the text would no longer follow %s", call.Args[0])
	}
	s.Require(s.Swapped(templates) != nil, site.Shape, "the edit is not a rewrite known to be equivalent for these types")
}

// mirrors has the functions that come in pairs, for strings and for bytes.
var mirrors = sync.OnceValue(func() (all []*site.Template) {
	// In a call, S and T are the operands that change sides, and X one that does not.
	add := func(params, ofStrings, ofBytes string) {
		all = append(all,
			site.Swap("("+params+"s, t []byte)", strings.NewReplacer("S)", "string(s))", "S,", "string(s),", "T)", "string(t))").Replace(ofStrings),
				strings.NewReplacer("S)", "s)", "S,", "s,", "T)", "t)").Replace(ofBytes)),
			site.Swap("("+params+"s, t string)", strings.NewReplacer("S)", "[]byte(s))", "S,", "[]byte(s),", "T)", "[]byte(t))").Replace(ofBytes),
				strings.NewReplacer("S)", "s)", "S,", "s,", "T)", "t)").Replace(ofStrings)))
	}
	for name := range strings.FieldsSeq("Compare Contains Count EqualFold HasPrefix HasSuffix Index LastIndex") {
		add("", "strings."+name+"(S, T)", "bytes."+name+"(S, T)")
	}
	for names, typ := range map[string]string{"ContainsAny IndexAny LastIndexAny": "string", "ContainsRune IndexRune": "rune", "IndexByte LastIndexByte": "byte"} {
		for name := range strings.FieldsSeq(names) {
			add("x "+typ+", ", "strings."+name+"(S, x)", "bytes."+name+"(S, x)")
		}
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

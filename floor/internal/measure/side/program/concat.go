package program

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// A piece is a part of a string: a text, a string that is computed, or an int.
type piece struct {
	text  string
	value ast.Expr
}

// concatenation writes a string by its pieces, however they are put together:
//
//	fmt.Sprintf("%s:%d", host, port)    host + ":" + strconv.Itoa(port)
func (p *printer) concatenation(e ast.Expr) bool {
	var joined []piece
	for _, next := range p.pieces(e) {
		if last := len(joined) - 1; next.value == nil && last >= 0 && joined[last].value == nil {
			joined[last].text += next.text
		} else if next != (piece{}) {
			joined = append(joined, next)
		}
	}
	if len(joined) != 1 {
		p.out.Word("concat", "(")
		defer p.out.Word(")")
	}
	for _, piece := range joined {
		switch {
		case piece.value == nil:
			p.out.Value(constant.MakeString(piece.text), types.Typ[types.String])
		case p.Info.TypeOf(piece.value) == types.Typ[types.Int]:
			p.as("strconv.Itoa", piece.value)
		default:
			p.out.Node(piece.value)
		}
	}
	return true
}

func (p *printer) pieces(e ast.Expr) []piece {
	e = ast.Unparen(e)
	if text, ok := p.StringValue(e); ok && p.isValue(e) {
		return []piece{{text: text}}
	}
	if sum, ok := e.(*ast.BinaryExpr); ok && sum.Op == token.ADD && isString(p.Info.TypeOf(e)) {
		return append(p.pieces(sum.X), p.pieces(sum.Y)...)
	}
	if call := CallOf(e); call != nil && p.Callee(call).String() == "fmt.Sprintf" && p.formatted(call) != nil {
		return p.formatted(call)
	}
	if call := CallOf(e); call != nil && p.joined(call) != nil {
		return p.joined(call)
	}
	return []piece{{value: e}}
}

// joined returns the pieces of a path, if a call puts names after a folder and has nothing in them to clean:
//
//	filepath.Join(dir, "a", "b.txt")    dir + "/a/b.txt"
func (p *printer) joined(call *ast.CallExpr) []piece {
	if len(call.Args) < 2 || call.Ellipsis.IsValid() || p.Callee(call).String() != "path/filepath.Join" || p.Info.Types[call.Args[0]].Value != nil {
		return nil
	}
	all := p.pieces(call.Args[0])
	for _, arg := range call.Args[1:] {
		name, _ := p.StringValue(arg)
		if !p.isValue(arg) || name == "." || !fs.ValidPath(name) {
			return nil
		}
		all = append(all, piece{text: "/" + name})
	}
	return all
}

var verb = regexp.MustCompile(`%.?`)

// formatted returns the pieces of a call of Sprintf, if it takes only strings and ints as they are.
func (p *printer) formatted(call *ast.CallExpr) (all []piece) {
	if len(call.Args) == 0 || call.Ellipsis.IsValid() || !p.isValue(call.Args[0]) {
		return nil
	}
	format, ok := p.StringValue(call.Args[0])
	verbs, texts := verb.FindAllString(format, -1), verb.Split(format, -1)
	if !ok || len(verbs) != len(call.Args)-1 {
		return nil
	}
	for i, arg := range call.Args[1:] {
		t := p.Info.TypeOf(arg)
		if (!isString(t) || verbs[i] != "%s" && verbs[i] != "%v") && (t != types.Typ[types.Int] || verbs[i] != "%d" && verbs[i] != "%v") {
			return nil
		}
		all = append(append(all, piece{text: texts[i]}), p.pieces(arg)...)
	}
	return append(all, piece{text: texts[len(verbs)]})
}

// printed returns the integer or the bool of which a call gives the usual text, or nil:
//
//	fmt.Sprint(n)    fmt.Sprintf("%d", n)    strconv.FormatInt(int64(n), 10)    strconv.FormatBool(ok)
func (p *printer) printed(call *ast.CallExpr) (x ast.Expr) {
	switch name, args := p.Callee(call).String(), call.Args; {
	case len(args) == 1 && (name == "strconv.Itoa" || name == "strconv.FormatBool" || name == "fmt.Sprint"):
		x = args[0]
	case len(args) == 2 && name == "fmt.Sprintf" && slices.Contains([]string{`"%d"`, `"%t"`, `"%v"`}, types.ExprString(args[0])):
		x = args[1]
	case len(args) == 2 && (name == "strconv.FormatInt" || name == "strconv.FormatUint") && types.ExprString(args[1]) == "10":
		x = args[0]
	default:
		return nil
	}
	plain := func(e ast.Expr) types.BasicInfo { // a named type may have a String method
		if t, ok := p.Info.TypeOf(e).(*types.Basic); ok {
			return t.Info() & (types.IsInteger | types.IsUnsigned | types.IsBoolean)
		}
		return 0
	}
	if wide := CallOf(x); wide != nil && len(wide.Args) == 1 && (astpart.IsIdent(wide.Fun, "int64") || astpart.IsIdent(wide.Fun, "uint64")) && plain(wide) == plain(wide.Args[0]) {
		x = wide.Args[0]
	}
	if plain(x) == 0 && p.Callee(call).Path == "fmt" {
		return nil
	}
	return x
}

// respellWrite writes a call that hands a text to a writer, and reports whether it is one.
func (p *printer) respellWrite(call *ast.CallExpr) bool {
	to, text := p.written(call)
	if to == nil {
		return false
	}
	if address, ok := to.(*ast.UnaryExpr); ok && address.Op == token.AND {
		to = address.X
	}
	format := CallOf(text)
	if format == nil || len(format.Args) == 0 || !slices.Contains([]string{"fmt.Sprintf", "fmt.Fprintf", "fmt.Appendf"}, p.Callee(format).String()) {
		return p.as("io.WriteString", to, text)
	}
	args := format.Args
	if p.Callee(format).Name != "Sprintf" {
		args = args[1:]
	}
	if len(args) == 1 && p.hasNoVerb(args[0]) {
		return p.as("io.WriteString", to, args[0])
	}
	return p.as("fmt.Fprintf", slices.Concat([]ast.Expr{to}, p.operands(format, args))...)
}

// written returns the writer of a call and what gives its text, or nil. Methods count only if they are
// of the standard library, since a test of another writer may be about one of them.
//
//	fmt.Fprintf(&b, f, x)    b.WriteString(fmt.Sprintf(f, x))    io.WriteString(w, s)    w.Write([]byte(s))
func (p *printer) written(call *ast.CallExpr) (to, text ast.Expr) {
	callee, args := p.Callee(call), call.Args
	switch name := callee.String(); {
	case name == "fmt.Fprintf" && len(args) > 1:
		return args[0], call
	case (name == "io.WriteString" || name == "fmt.Fprint") && len(args) == 2 && isString(p.Info.TypeOf(args[1])):
		return args[0], args[1]
	case len(args) != 1 || !astpart.IsStandard(callee.Path) || p.Own(callee):
	case strings.HasSuffix(name, ".WriteString"), strings.HasSuffix(name, ".Write") && p.appendsToNil(CallOf(args[0])):
		return receiverOf(call), args[0]
	case strings.HasSuffix(name, ".Write"):
		if data := CallOf(args[0]); data != nil && types.ExprString(data.Fun) == "[]byte" && len(data.Args) == 1 {
			return receiverOf(call), data.Args[0]
		}
	}
	return nil, nil
}

// appendsToNil reports whether a call, which may be nil, is fmt.Appendf(nil, format, ...).
func (f *File) appendsToNil(call *ast.CallExpr) bool {
	return call != nil && f.Callee(call).String() == "fmt.Appendf" && len(call.Args) > 1 && astpart.IsIdent(call.Args[0], "nil")
}

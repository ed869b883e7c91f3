package program

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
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
	return []piece{{value: e}}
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

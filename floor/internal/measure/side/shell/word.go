package shell

import (
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// words returns a command's words without quotes. A quoted phrase is split, so
// that the command in sh -c "go test" is seen.
func words(call *syntax.CallExpr) []string {
	var all []string
	for _, arg := range call.Args {
		all = append(all, split(arg)...)
	}
	return all
}

// fields returns the words of a statement as they are written. The brackets of a subshell are words of their own.
func fields(s *syntax.Stmt) []string {
	text := canonical(s)
	for n := range syntax.Preorder(s) {
		if _, ok := n.(*syntax.Subshell); ok {
			whole := canonical(n)
			text = strings.ReplaceAll(text, whole, "( "+strings.TrimSuffix(whole[1:], ")")+" )")
		}
	}
	return strings.Fields(text)
}

var unquote = strings.NewReplacer(`"`, "", `'`, "")

func split(word *syntax.Word) []string { return strings.Fields(unquote.Replace(canonical(word))) }

func reads(root syntax.Node) (names []string) {
	for n := range syntax.Preorder(root) {
		switch n := n.(type) {
		case *syntax.ParamExp:
			if n.Param != nil {
				names = append(names, n.Param.Value)
			}
		case *syntax.Assign: // export NAME
			if n.Naked && n.Name != nil {
				names = append(names, n.Name.Value)
			}
		case *syntax.BinaryArithm: // where a bare word is a variable
			for _, x := range []syntax.ArithmExpr{n.X, n.Y} {
				if word, ok := x.(*syntax.Word); ok {
					names = append(names, word.Lit())
				}
			}
		}
	}
	return names
}

// printers spares each word a printer of its own, with its buffer.
var printers = sync.Pool{New: func() any { return syntax.NewPrinter(syntax.SingleLine(true)) }}

// quotedVariable matches a word that shellcheck has had put in quotes.
var quotedVariable = regexp.MustCompile(`(^|[\s(=])"(\$\w+|\$\{\w+\})"([\s);']|$)`)

// canonical prints n on one line, without comments, and without quotes around a variable.
func canonical(n syntax.Node) string {
	if lit, ok := n.(*syntax.Lit); ok {
		return lit.Value
	}
	var b strings.Builder
	printer := printers.Get().(*syntax.Printer)
	defer printers.Put(printer)
	_ = printer.Print(&b, n) // a Builder takes every write
	text := strings.Join(strings.Fields(strings.ReplaceAll(b.String(), "\\\n", " ")), " ")
	for range 2 { // two in a row share a space
		text = quotedVariable.ReplaceAllString(text, "$1$2$3")
	}
	return text
}

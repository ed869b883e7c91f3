package program

import (
	"go/ast"
	"slices"

	"github.com/fixfloor/fixfloor/floor/astutil"
)

// Words are the names and literals of some code, sorted.
type Words []string

// Words returns those of the nodes, without their messages.
func (f *File) Words(nodes ...ast.Node) (words Words) {
	for _, n := range nodes {
		messages := f.MessagesIn(n)
		for e := range astutil.FindOutside[ast.Expr](n, func(n ast.Node) bool { return messages[n] }) {
			switch e := e.(type) {
			case *ast.Ident:
				words = append(words, e.Name)
			case *ast.BasicLit:
				words = append(words, e.Value)
			}
		}
	}
	slices.Sort(words)
	return words
}

// Likeness returns the share of their words that w and other have in common.
func (w Words) Likeness(other Words) float64 {
	return 2 * float64(w.common(other)) / float64(max(len(w)+len(other), 1))
}

func (w Words) common(other Words) (common int) {
	for i, j := 0, 0; i < len(w) && j < len(other); {
		switch {
		case w[i] < other[j]:
			i++
		case w[i] > other[j]:
			j++
		default:
			i, j, common = i+1, j+1, common+1
		}
	}
	return common
}

// Likeness returns the share of their words that the bodies of two functions have in common.
func (d *Decl) Likeness(other *Decl) float64 { return d.bodyWords().Likeness(other.bodyWords()) }

// ShareIn returns the share of the words in one function's body that another's has too.
func (d *Decl) ShareIn(other *Decl) float64 {
	return float64(d.bodyWords().common(other.bodyWords())) / float64(max(len(d.bodyWords()), 1))
}

func (d *Decl) bodyWords() Words {
	if d.words == nil {
		d.words = d.Words(d.Func.Body)
	}
	return d.words
}

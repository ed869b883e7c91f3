package site

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"sort"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// An excerpt is source that can be parsed apart from the rest of its file: a
// declaration, or some items of a list with the space around them. Comparing
// excerpts keeps the cost of a fix from growing with the table that holds it.
type excerpt struct {
	pos, end  token.Pos
	head      string // what stands in for all before it
	tail      string // and for all after it
	want, got []analysis.TextEdit
}

// A list is a run of statements, elements or the like, between brackets.
type list struct {
	pos, end token.Pos
	count    int
	item     func(i int) ast.Node

	opening, standIn, closing string // the least syntax that holds such items, and the least item
}

func listOf[N ast.Node](pos, end token.Pos, items []N, opening, standIn, closing string) *list {
	return &list{pos, end, len(items), func(i int) ast.Node { return items[i] }, opening, standIn, closing}
}

// listIn returns the list that n holds, or nil.
func listIn(n ast.Node) *list {
	switch n := n.(type) {
	case *ast.BlockStmt:
		switch {
		case len(n.List) > 0 && Is[*ast.CaseClause](n.List[0]):
			return listOf(n.Lbrace+1, n.Rbrace, n.List, "func _() { switch {", "default:", "}}")
		case len(n.List) > 0 && Is[*ast.CommClause](n.List[0]):
			return listOf(n.Lbrace+1, n.Rbrace, n.List, "func _() { select {", "default:", "}}")
		}
		return listOf(n.Lbrace+1, n.Rbrace, n.List, "func _() {", "_", "}")
	case *ast.CaseClause:
		return listOf(n.Colon+1, n.End(), n.Body, "func _() {", "_", "}")
	case *ast.CommClause:
		return listOf(n.Colon+1, n.End(), n.Body, "func _() {", "_", "}")
	case *ast.CompositeLit:
		return listOf(n.Lbrace+1, n.Rbrace, n.Elts, "var _ = _{", "_", "}")
	case *ast.CallExpr:
		return listOf(n.Lparen+1, n.Rparen, n.Args, "var _ = _(", "_", ")")
	case *ast.StructType:
		return listOf(n.Fields.Opening+1, n.Fields.Closing, n.Fields.List, "type _ struct {", "_ _", "}")
	case *ast.GenDecl:
		if n.Lparen.IsValid() {
			return listOf(n.Lparen+1, n.Rparen, n.Specs, n.Tok.String()+" (", "_ _", ")")
		}
	}
	return nil
}

// excerptAround returns the least excerpt that holds pos to end, or nil if that
// is not within one declaration.
func (s *Site) excerptAround(pos, end token.Pos) *excerpt {
	at := s.find(pos, end)
	for c := range at.Enclosing() {
		if l := listIn(c.Node()); l != nil && l.pos <= pos && end <= l.end {
			return l.excerpt(pos, end)
		}
	}
	decls := s.fileAt(pos).Decls
	i := sort.Search(len(decls), func(i int) bool { return decls[i].End() >= end })
	if i == len(decls) || pos < Start(decls[i]) {
		return nil
	}
	return &excerpt{pos: Start(decls[i]), end: decls[i].End()}
}

// excerpt returns the items that touch pos to end. It reaches to their
// neighbours, so a lost comma or line break shows.
func (l *list) excerpt(pos, end token.Pos) *excerpt {
	x := &excerpt{pos: l.pos, end: l.end, head: l.opening, tail: l.closing}
	if first := sort.Search(l.count, func(i int) bool { return l.item(i).End() >= pos }); first > 0 {
		x.pos, x.head = l.item(first-1).End(), l.opening+l.standIn
	}
	if next := sort.Search(l.count, func(i int) bool { return l.item(i).Pos() > end }); next < l.count {
		x.end, x.tail = l.item(next).Pos(), l.standIn+l.closing
	}
	return x
}

// joined merges the excerpts that overlap. Either one holds the other, or they
// are neighbours in one list.
func joined(excerpts []*excerpt) (all []*excerpt) {
	byPlace := slices.SortedStableFunc(slices.Values(excerpts), func(a, b *excerpt) int {
		return cmp.Or(cmp.Compare(a.pos, b.pos), cmp.Compare(b.end, a.end))
	})
	for _, x := range byPlace {
		if len(all) == 0 || all[len(all)-1].end < x.pos {
			all = append(all, x)
			continue
		}
		last := all[len(all)-1]
		if x.end > last.end {
			last.end, last.tail = x.end, x.tail
		}
		last.want = append(last.want, x.want...)
		last.got = append(last.got, x.got...)
	}
	return all
}

// parseEdited returns a file that holds x after the edits, or nil if they
// overlap or the result does not parse.
func (s *Site) parseEdited(x *excerpt, edits []analysis.TextEdit) *ast.File {
	slices.SortStableFunc(edits, func(a, b analysis.TextEdit) int {
		return cmp.Or(cmp.Compare(a.Pos, b.Pos), cmp.Compare(a.End, b.End))
	})
	var src strings.Builder
	src.WriteString("package p\n" + x.head)
	pos := x.pos
	for _, e := range edits {
		if e.Pos < pos {
			return nil
		}
		src.WriteString(s.Text(pos, e.Pos))
		src.Write(e.NewText)
		pos = e.End
	}
	src.WriteString(s.Text(pos, x.end) + x.tail)
	file, err := parser.ParseFile(token.NewFileSet(), "", src.String(), parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	return file
}

package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A file that a script sources is a part of it: its options, its variables and the functions that the script uses.

// A Library gives the file of the repository that a word after "source" names in another, or no text. It may be nil.
type Library func(from, word string) signal.Place

// read returns the top statements of a file, with those of the files that it sources.
func (p *parser) read(at signal.Place) (all []*syntax.Stmt, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(at.Text), at.File)
	if err != nil {
		return nil, err
	}
	p.opened = append(p.opened, at.File)
	for _, s := range file.Stmts {
		p.places[s] = at
		var taken []*syntax.Stmt
		for n := range syntax.Preorder(s) {
			call, ok := n.(*syntax.CallExpr)
			if !ok || p.Library == nil || len(call.Args) < 2 || call.Args[0].Lit() != "source" && call.Args[0].Lit() != "." {
				continue
			}
			if library := p.Library(at.File, unquote.Replace(canonical(call.Args[1]))); library.Text != "" && !slices.Contains(p.opened, library.File) {
				stmts, _ := p.read(library) // what does not parse gives nothing
				taken = append(taken, stmts...)
			}
		}
		if _, isCall := s.Cmd.(*syntax.CallExpr); taken == nil || !isCall || p.holdsCheck(s) {
			all = append(all, s)
		}
		all = append(all, taken...)
	}
	return all, nil
}

// declared returns the name of the function that s declares, or "".
func declared(s *syntax.Stmt) string {
	if f, ok := s.Cmd.(*syntax.FuncDecl); ok && f.Name != nil {
		return f.Name.Value
	}
	return ""
}

// withoutRedeclared drops each function that a later file declares again.
func (p *parser) withoutRedeclared(stmts []*syntax.Stmt) []*syntax.Stmt {
	last := make(map[string]*syntax.Stmt)
	for _, s := range stmts {
		last[declared(s)] = s
	}
	return slices.DeleteFunc(stmts, func(s *syntax.Stmt) bool {
		return declared(s) != "" && p.places[last[declared(s)]].File != p.places[s].File
	})
}

var functionName = regexp.MustCompile(`[\w:.-]+`)

// withoutUnused drops the functions of sourced files that the rest never names.
func (p *parser) withoutUnused(stmts []*syntax.Stmt) []*syntax.Stmt {
	if len(p.opened) == 1 {
		return stmts
	}
	named := make(map[string]bool)
	isUnused := func(s *syntax.Stmt) bool {
		return declared(s) != "" && p.places[s].File != p.opened[0] && !named[declared(s)]
	}
	for rest := slices.Clone(stmts); ; {
		i := slices.IndexFunc(rest, func(s *syntax.Stmt) bool { return !isUnused(s) })
		if i < 0 {
			return slices.DeleteFunc(stmts, isUnused)
		}
		for _, name := range functionName.FindAllString(canonical(rest[i]), -1) {
			named[name] = true
		}
		rest = slices.Delete(rest, i, i+1)
	}
}

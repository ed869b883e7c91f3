package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A function is a sort of those that a script declares.
type function int

const (
	unknown  function = iota // the script has none of that name
	working                  // none of the rest
	checking                 // it runs a check
	givingUp                 // it only reports a failure, and exits
	printing                 // it only prints
)

func (p *parser) sortOf(body *syntax.Stmt) function {
	block, isBlock := body.Cmd.(*syntax.Block)
	switch {
	case p.holdsCheck(body):
		return checking
	case !isBlock || len(block.Stmts) == 0 || !p.onlyPrint(block.Stmts[:len(block.Stmts)-1]):
	case p.givesUp(block.Stmts[len(block.Stmts)-1:]):
		return givingUp
	case p.onlyPrint(block.Stmts):
		return printing
	}
	return working
}

// called returns the sort of function that a command is.
func (p *parser) called(call *syntax.CallExpr) function {
	if len(call.Args) == 0 {
		return unknown
	}
	return p.functions[call.Args[0].Lit()]
}

// onlyPrint reports whether some statements write words to the terminal, be it under a condition.
func (p *parser) onlyPrint(stmts []*syntax.Stmt) bool {
	return !slices.ContainsFunc(stmts, func(s *syntax.Stmt) bool {
		if slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool { return r.Op != syntax.DplOut }) {
			return true
		}
		switch cmd := s.Cmd.(type) {
		case *syntax.CallExpr:
			w := words(cmd)
			return len(w) == 0 || !prints(w) && p.called(cmd) != printing || slices.Contains(w, "-v") // printf -v sets a variable
		case *syntax.IfClause:
			return !p.onlyPrint(cmd.Then) || cmd.Else != nil && !p.onlyPrint([]*syntax.Stmt{{Cmd: cmd.Else}})
		}
		return true
	})
}

// withoutMessage returns the [fields] of a statement, but for what it says as it gives up:
//
//	[ -s cover.out ] || die "no profile"
func (p *parser) withoutMessage(s *syntax.Stmt) []string {
	all := fields(s)
	if list, ok := s.Cmd.(*syntax.BinaryCmd); ok && list.Op != syntax.Pipe {
		s = list.Y
	}
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok || p.called(call) != givingUp || len(call.Args) != 2 || len(s.Redirs) > 0 || p.holdsCheck(call) {
		return all
	}
	return all[:max(len(all)-len(fields(s))+1, 0)]
}

// markAnswers notes that what a function prints is its answer, if a statement that matters takes that in:
//
//	packages() { echo ./api ./db; }; go test $(packages)
func (s Script) markAnswers() {
	for i, stmt := range s {
		name := stmt.function()
		takes := func(user Statement) bool {
			text := strings.Join(user.words, " ") + user.Guard
			return !user.harmless && (strings.Contains(text, "$("+name+")") || strings.Contains(text, "$("+name+" ") || strings.HasPrefix(text, name+" |"))
		}
		if stmt.harmless && name != "" && !strings.HasSuffix(stmt.Text, ">&2") && slices.ContainsFunc(s, takes) {
			s[i].harmless = false
		}
	}
}

// mayQuit reports whether a call is of a function that has been read, and may end the script with success.
func (p *parser) mayQuit(call *syntax.CallExpr) bool {
	return p.called(call) != unknown && slices.ContainsFunc(p.script, func(s Statement) bool {
		return s.function() == call.Args[0].Lit() && (s.quits || s.exits && goodExit.MatchString(s.Text))
	})
}

var goodExit = regexp.MustCompile(`\bexit( 0)?\s*($|[;})])`)

// insistedOn returns the check whose failure a statement only remarks on and passes on, or nil:
//
//	if ! go vet ./...; then echo "see above"; exit 1; fi    go vet ./... || exit 1
func (p *parser) insistedOn(s *syntax.Stmt) (check *syntax.Stmt) {
	var onFailure []*syntax.Stmt
	switch cmd := s.Cmd.(type) {
	case *syntax.IfClause:
		if len(cmd.Cond) == 1 && cmd.Cond[0].Negated && cmd.Else == nil {
			check, onFailure = new(*cmd.Cond[0]), cmd.Then
			check.Negated, check.Position = false, check.Cmd.Pos()
		}
	case *syntax.BinaryCmd:
		if block, ok := cmd.Y.Cmd.(*syntax.Block); cmd.Op == syntax.OrStmt && ok {
			check, onFailure = cmd.X, block.Stmts
		} else if cmd.Op == syntax.OrStmt {
			check, onFailure = cmd.X, []*syntax.Stmt{cmd.Y}
		}
	}
	if !p.givesUp(onFailure) || !p.holdsCheck(check) {
		return nil
	}
	return check
}

// givesUp reports whether some statements only print, and end the script with a bad status.
func (p *parser) givesUp(stmts []*syntax.Stmt) bool {
	for i, s := range stmts {
		call, ok := s.Cmd.(*syntax.CallExpr)
		switch {
		case !ok || s.Background || len(words(call)) == 0 || strings.Contains(canonical(call), "$(") || strings.Contains(canonical(call), "`"):
			return false
		case i == len(stmts)-1:
			return badExit.MatchString(canonical(call)) || p.called(call) == givingUp
		case !prints(words(call)) && p.called(call) != printing:
			return false
		}
	}
	return false
}

var badExit = regexp.MustCompile(`^exit [1-9]\d?$`)

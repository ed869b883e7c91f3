// Package shell finds the checks that shell commands run, and says how an edit
// to the commands bears on them.
package shell

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A Script is shell code as a flat list of statements.
type Script []Statement

// A Statement is one pipeline or and-or list, with what decides whether it
// runs and whether its failure counts.
type Statement struct {
	signal.Place
	// Guard spells out the functions, conditions and loops around it.
	Guard string
	// Ignored is set if its failure does not fail the script.
	Ignored bool

	words    []string // in a canonical layout, without a trailing "|| true" or "| tee"
	folder   string   // the last one that its script has entered by name
	check    bool
	runsTool bool // it is a check by what it runs, and not just by the script that it is in
	inline   bool // see [Script.HasInlineCheck]
	harmless bool
	sourced  bool
	quits    bool     // it calls one that may end the script with success
	givesUp  bool     // it calls a function that reports a failure, and exits
	exits    bool     // it has an exit or a return
	bailsOut bool     // it ends in "|| exit 0"
	assigns  []string // the variables that it sets, if it does nothing else
	reads    []string
}

// Options say how a script is run.
type Options struct {
	Errexit, Pipefail bool
	// Check is set for a script that is known to be a check, whatever it runs.
	Check bool
	// Inline is set for one that judges changes, and so may have inline checks.
	Inline bool
	// Chore is set for one that runs checks only on its way, as to a release.
	Chore bool
	// OneLine is set for one that has to write its list of commands as "a && b".
	OneLine bool
	Lookup  Lookup
	Library Library
}

// Parse reads the script at a place.
func Parse(at signal.Place, opts Options) (Script, error) {
	if first, _, _ := strings.Cut(at.Text, "\n"); strings.HasPrefix(first, "#!") {
		opts.set(strings.Fields(first))
	}
	p := &parser{Options: opts, places: make(map[*syntax.Stmt]signal.Place), functions: make(map[string]function)}
	stmts, err := p.read(at)
	if err != nil {
		return nil, err
	}
	stmts = p.withoutUnused(p.withoutRedeclared(stmts))
	for _, s := range stmts {
		if name := declared(s); name != "" {
			p.functions[name] = p.sortOf(s.Cmd.(*syntax.FuncDecl).Body)
		}
		if call, ok := s.Cmd.(*syntax.CallExpr); ok && len(call.Args) == 0 {
			p.assignments = append(p.assignments, call.Assigns...)
		}
	}
	p.list(stmts, "", true)
	p.script.markAnswers()
	if opts.Check && !p.script.HasCheck() {
		for i := range p.script {
			p.script[i].check = !p.script[i].harmless && p.script[i].assigns == nil
		}
	}
	if opts.Inline {
		p.script.markInline()
	}
	if opts.Chore {
		return p.script.checksOnly(), nil
	}
	return p.script, nil
}

// ParseOrSplit is like [Parse], but takes text that is not shell for a single
// command. Its words still tell whether it runs a check.
func ParseOrSplit(at signal.Place, opts Options) (Script, error) {
	if s, err := Parse(at, opts); err == nil {
		return s, nil
	}
	at.Text = "'" + strings.Join(strings.Fields(strings.ReplaceAll(at.Text, "'", `"`)), "' '") + "'"
	return Parse(at, opts)
}

// HasCheck reports whether the script runs a check.
func (s Script) HasCheck() bool {
	return slices.ContainsFunc(s, func(s Statement) bool { return s.check })
}

// Words returns the words of the statements that bear on a check.
func (s Script) Words() []string {
	var words []string
	for _, stmt := range s.relevant(s.variables()) {
		words = append(append(words, strings.Fields(stmt.Guard)...), stmt.words...)
	}
	return words
}

// set follows the arguments of the shell or of its set command.
func (o *Options) set(args []string) {
	for i, arg := range args {
		on := strings.HasPrefix(arg, "-")
		switch {
		case arg == "pipefail" && i > 0:
			o.Pipefail = strings.HasPrefix(args[i-1], "-")
		case arg == "errexit" && i > 0:
			o.Errexit = strings.HasPrefix(args[i-1], "-")
		case (on || strings.HasPrefix(arg, "+")) && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "e"):
			o.Errexit = on
		}
	}
}

// Under returns o for a shell that is started with the given arguments.
func (o Options) Under(args string) Options {
	o.set(strings.Fields(args))
	return o
}

type parser struct {
	Options
	opened      []string                      // the script's own file, and then those that it sources
	places      map[*syntax.Stmt]signal.Place // the text that each top statement is in
	at          signal.Place                  // and that of the one at hand
	functions   map[string]function
	assignments []*syntax.Assign
	folder      string
	script      Script
}

// list flattens statements. last says that the status of the last one is that
// of the script.
func (p *parser) list(stmts []*syntax.Stmt, guard string, last bool) {
	for i, s := range stmts {
		p.at = cmp.Or(p.places[s], p.at)
		// A statement that reads $? takes over the status of the one before.
		kept := i+1 < len(stmts) && slices.Contains(reads(stmts[i+1]), "?")
		p.stmt(s, guard, last && i == len(stmts)-1 || kept)
	}
}

func (p *parser) stmt(s *syntax.Stmt, guard string, last bool) {
	if s.Negated || s.Background || len(s.Redirs) > 0 {
		p.leaf(s, guard, last)
		return
	}
	if check := p.insistedOn(s); check != nil {
		p.leaf(check, guard, true)
		return
	}
	switch cmd := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		if !p.OneLine || !last || !isChain(s) {
			p.leaf(s, guard, last)
			return
		}
		p.stmt(cmd.X, guard, true)
		p.stmt(cmd.Y, guard, true)
	case *syntax.Block:
		p.list(cmd.Stmts, guard, last)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			p.stmt(cmd.Stmt, guard, last)
		}
	case *syntax.FuncDecl:
		// A function runs under the options of its caller, which are most
		// often set before it is declared.
		if cmd.Name != nil { // "() { ... }" has none
			guard += " in " + cmd.Name.Value
		}
		p.stmt(cmd.Body, guard, true)
	case *syntax.IfClause:
		for clause := cmd; clause != nil; clause = clause.Else {
			for _, cond := range clause.Cond {
				if p.holdsCheck(cond) {
					p.leaf(cond, guard+" if", true)
					guard += " if a check"
				} else {
					guard += " if " + canonical(cond)
				}
			}
			p.guarded(clause.Then, guard, last, cmd.Cond)
			guard += " else"
		}
	case *syntax.ForClause:
		header := *cmd
		header.Do = nil
		p.guarded(cmd.Do, guard+" "+canonical(&header), last, []*syntax.Stmt{{Cmd: &header}})
	case *syntax.CaseClause:
		for _, item := range cmd.Items {
			arm := guard + " case " + canonical(cmd.Word)
			for _, pattern := range item.Patterns {
				arm += " " + canonical(pattern)
			}
			p.list(item.Stmts, arm, last)
		}
	default:
		if call, ok := cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "set" && guard == "" {
			p.set(words(call)[1:])
			return
		}
		p.leaf(s, guard, last)
	}
}

// isChain reports whether s is commands joined by &&, none of which is there only to decide whether the next runs.
func isChain(s *syntax.Stmt) bool {
	cmd, ok := s.Cmd.(*syntax.BinaryCmd)
	if !ok || cmd.Op != syntax.AndStmt {
		return false
	}
	_, isCall := cmd.X.Cmd.(*syntax.CallExpr)
	return isChain(cmd.X) || isCall && !assertion.MatchString(canonical(cmd.X)) && !strings.HasPrefix(canonical(cmd.X), "cd ")
}

// guarded is like list for statements that also depend on a header's variables.
func (p *parser) guarded(stmts []*syntax.Stmt, guard string, last bool, header []*syntax.Stmt) {
	first := len(p.script)
	p.list(stmts, guard, last)
	for _, s := range header {
		_, isLoop := s.Cmd.(*syntax.ForClause)
		overFaults, variables := isLoop && listsFaults.MatchString(canonical(s)), reads(s)
		for i := first; i < len(p.script); i++ {
			if overFaults {
				p.script[i].check, p.script[i].harmless = true, false
			}
			p.script[i].reads = append(p.script[i].reads, variables...)
		}
	}
}

func (p *parser) leaf(s *syntax.Stmt, guard string, last bool) {
	text := strings.TrimSuffix(p.at.Text[s.Pos().Offset():min(int(s.End().Offset()), len(p.at.Text))], ";")
	stmt := Statement{
		Place:   signal.Place{File: p.at.File, Line: p.at.Line + int(s.Pos().Line()) - 1, Text: text},
		Guard:   guard,
		check:   p.holdsCheck(s),
		reads:   reads(s),
		sourced: p.at.File != p.opened[0],
	}
	// A report of coverage that goes nowhere is held against no minimum.
	if call, ok := s.Cmd.(*syntax.CallExpr); ok && len(s.Redirs) == 0 && strings.HasPrefix(canonical(call), "go tool cover ") {
		stmt.check = false
	}
	stmt.runsTool, stmt.harmless = stmt.check, !stmt.check
	core, ignored := p.unwrap(s)
	stmt.Ignored = ignored || !p.Errexit && !last && !keepsListing.MatchString(text)
	stmt.words, stmt.bailsOut = p.withoutMessage(core), strings.HasSuffix(canonical(s), "|| exit 0")
	if stmt.folder = p.folder; len(stmt.words) > 0 && slices.Contains([]string{"cd", "pushd", "popd"}, stmt.words[0]) && !stmt.check {
		p.folder = strings.Trim(namedFolder.FindString(strings.Join(stmt.words[1:], " ")), `"'/`)
	}
	_, isSubshell := s.Cmd.(*syntax.Subshell)
	for n := range syntax.Preorder(s) {
		switch n := n.(type) {
		case *syntax.CallExpr:
			isAside := len(n.Args) > 0 && n.Args[0].Lit() == "cd" && isSubshell // the script stays where it is
			stmt.harmless = stmt.harmless && (harmless(words(n)) || isAside || p.called(n) == printing)
			stmt.quits = stmt.quits || p.mayQuit(n)
			stmt.givesUp = stmt.givesUp || p.called(n) == givingUp
			stmt.exits = stmt.exits || core.End().After(n.Pos()) && len(n.Args) > 0 && (n.Args[0].Lit() == "exit" || n.Args[0].Lit() == "return")
		case *syntax.Redirect:
			stmt.harmless = stmt.harmless && (n.Op == syntax.Hdoc || !checkInputs.MatchString(canonical(n.Word)) || exportsIdly(text))
		case *syntax.DeclClause:
			stmt.harmless = stmt.harmless && len(n.Args) == 1 && n.Args[0].Name != nil && IsIdleVariable(n.Args[0].Name.Value)
		case *syntax.TestClause, *syntax.ArithmCmd:
			stmt.harmless = false
		}
	}
	if call, ok := s.Cmd.(*syntax.CallExpr); ok && len(call.Args) == 0 && !stmt.check {
		for _, assign := range call.Assigns {
			stmt.assigns = append(stmt.assigns, assign.Name.Value)
		}
	}
	p.script = append(p.script, stmt)
}

var (
	exportsVariable = regexp.MustCompile(`^echo "?(\w+)=[^\n;|&]*>> ?"?\$\{?GITHUB_ENV\}?"?$`)
	exportsTools    = regexp.MustCompile(`^echo "?(\$\(go env GOPATH\)|\$HOME/go)/bin"? ?>> ?"?\$\{?GITHUB_PATH\}?"?$`)
)

// exportsIdly reports whether a command gives later steps a variable that no check goes by, or the folder of go install.
func exportsIdly(command string) bool {
	variable := exportsVariable.FindStringSubmatch(command)
	return variable != nil && IsIdleVariable(variable[1]) || exportsTools.MatchString(command)
}

// keepsListing matches bad=$(gofmt -l .), where the verdict is in the output and not in the status.
var keepsListing = regexp.MustCompile(`^\w+="?\$\((gofmt|gofumpt|goimports) `)

// listsFaults matches the head of a loop over that output.
var listsFaults = regexp.MustCompile(`\b(gofmt|gofumpt|goimports) (-s )?-l\b`)

// namedFolder matches the end of a path, unless that is a variable or "..", as in the ways back to the root.
var namedFolder = regexp.MustCompile(`(^|["'/])\w[\w.-]*/?["']?$`)

// showsOutput matches the tools that only keep or lay out what a check prints.
var showsOutput = regexp.MustCompile(`^(tee|gotestfmt|tparse|go-junit-report)$`)

// unwrap takes off what only handles a statement's output or status, and
// reports whether a failure is lost on the way.
func (p *parser) unwrap(s *syntax.Stmt) (core *syntax.Stmt, ignored bool) {
	cmd, ok := s.Cmd.(*syntax.BinaryCmd)
	if !ok || s.Negated {
		if inner := lastWithin(s); inner != nil && p.holdsCheck(inner) {
			_, ignored = p.unwrap(inner)
		}
		return s, ignored || s.Background
	}
	core, ignored = p.unwrap(cmd.X)
	call, _ := cmd.Y.Cmd.(*syntax.CallExpr)
	switch cmd.Op {
	case syntax.OrStmt:
		if call != nil && (harmless(words(call)) || p.called(call) == printing || canonical(call) == "exit 0") {
			return core, true
		}
	case syntax.Pipe, syntax.PipeAll:
		if call != nil && len(call.Args) > 0 && showsOutput.MatchString(program(call.Args[0].Lit())) {
			return core, ignored || !p.Pipefail
		}
		return s, ignored || !p.Pipefail && p.holdsCheck(cmd.X)
	case syntax.AndStmt:
		_, right := p.unwrap(cmd.Y)
		ignored = ignored || right
	}
	return s, ignored || s.Background
}

// lastWithin returns the statement that gives its status to "( ... )", "{ ...; }" or "time ...", or nil.
func lastWithin(s *syntax.Stmt) *syntax.Stmt {
	var list []*syntax.Stmt
	switch cmd := s.Cmd.(type) {
	case *syntax.Subshell:
		list = cmd.Stmts
	case *syntax.Block:
		list = cmd.Stmts
	case *syntax.TimeClause:
		return cmd.Stmt
	}
	if len(list) == 0 {
		return nil
	}
	return list[len(list)-1]
}

func (p *parser) holdsCheck(n syntax.Node) (found bool) {
	syntax.Walk(n, func(n syntax.Node) bool {
		if call, ok := n.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			w := p.expand(words(call))
			found = found || runsCheck(w, p.Lookup) || len(w) > 0 && p.functions[w[0]] == checking
		}
		return !found
	})
	return found
}

// expand replaces a first word that is a variable by the command that it holds.
func (p *parser) expand(words []string) []string {
	for _, assign := range p.assignments {
		if len(words) > 0 && assign.Value != nil && strings.HasPrefix(words[0], "$") && program(words[0]) == assign.Name.Value {
			return append(split(assign.Value), words[1:]...)
		}
	}
	return words
}

package handlerreturn

import (
	"bytes"
	_ "embed"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/analyzers/internal/passdoc"
	"github.com/fixfloor/fixfloor/analyzers/internal/project"
	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/astutil"
)

//go:embed doc.go
var doc string

const name = "handlerreturn"

// Analyzer reports handlers that carry on after http.Error or http.Redirect.
var Analyzer = &analysis.Analyzer{
	Name:     name,
	Doc:      passdoc.Extract(doc, name),
	Requires: []*analysis.Analyzer{inspect.Analyzer},
	Run:      run,
}

func run(pass *analysis.Pass) (any, error) {
	info := pass.TypesInfo
	for at := range pass.ResultOf[inspect.Analyzer].(*inspector.Inspector).Root().Preorder((*ast.ExprStmt)(nil)) {
		stmt := at.Node().(*ast.ExprStmt)
		fn := callee(info, stmt)
		if !replies(fn) {
			continue
		}
		// What follows in the same branch is taken to belong to the refusal.
		last := at
		for next, ok := at.NextSibling(); ok && last.Valid(); next, ok = next.NextSibling() {
			last = next
			if s := next.Node().(ast.Stmt); leaves(info, s) || setsVariable(s) || replies(callee(info, s)) {
				last = inspector.Cursor{}
			}
		}
		if !last.Valid() || !isBranch(at.Parent()) || !carriesOn(info, at.Parent()) {
			continue
		}
		fixes, err := addReturn(pass, last)
		if err != nil {
			return nil, err
		}
		pass.Report(analysis.Diagnostic{
			Pos:            stmt.Pos(),
			End:            stmt.End(),
			Message:        "the handler carries on after http." + fn.Name(),
			SuggestedFixes: fixes,
		})
	}
	return nil, nil
}

// callee returns the function that stmt calls, if that is all that it does.
func callee(info *types.Info, stmt ast.Stmt) types.Object {
	if stmt, ok := stmt.(*ast.ExprStmt); ok {
		if call, ok := ast.Unparen(stmt.X).(*ast.CallExpr); ok {
			return typeutil.Callee(info, call)
		}
	}
	return nil
}

func replies(fn types.Object) bool {
	f, ok := fn.(*types.Func)
	return ok && (f.Name() == "Error" || f.Name() == "Redirect") && f.FullName() == "net/http."+f.Name()
}

func isBranch(at inspector.Cursor) bool {
	switch at.Node().(type) {
	case *ast.CaseClause, *ast.CommClause:
		return true
	}
	return astutil.Is[*ast.IfStmt](at.Parent().Node())
}

// Functions are known by name: each logger has its own types, and a wrong
// guess only keeps the pass quiet.
var (
	neverReturns = regexp.MustCompile(`(?i)^(panic|fatal|exit|goexit|failnow|skip|die$)`)
	housekeeping = regexp.MustCompile(`(?i)^(log|print|debug|info|warn|error|trace|msg)|^(close|r?unlock|done|cancel|flush|inc|observe|end)$`)
)

// leaves reports whether control may not pass from stmt to the next statement.
func leaves(info *types.Info, stmt ast.Stmt) bool {
	return astutil.HasOutside(stmt, astutil.IsFuncLit, func(s ast.Stmt) bool {
		fn := callee(info, s)
		return astutil.Is[*ast.ReturnStmt](s) || astutil.Is[*ast.BranchStmt](s) || fn != nil && neverReturns.MatchString(fn.Name())
	})
}

func setsVariable(stmt ast.Stmt) bool {
	assign, ok := stmt.(*ast.AssignStmt)
	return ok && assign.Tok == token.ASSIGN && slices.ContainsFunc(assign.Lhs, func(e ast.Expr) bool { return types.ExprString(e) != "_" })
}

// carriesOn reports whether the function has real work left once control has
// fallen off the end of the statement at the cursor.
func carriesOn(info *types.Info, at inspector.Cursor) bool {
	for ; ; at = at.Parent() {
		switch at.Node().(type) {
		case *ast.CaseClause, *ast.CommClause:
			continue // its siblings are other cases
		}
		switch at.Parent().Node().(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			return false
		case *ast.ForStmt, *ast.RangeStmt:
			return true
		case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause:
			for next, ok := at.NextSibling(); ok; next, ok = next.NextSibling() {
				stmt := next.Node().(ast.Stmt)
				if works(info, stmt) {
					return true
				}
				if leaves(info, stmt) {
					return false
				}
			}
		}
	}
}

// works reports whether stmt does more than log, clean up or leave.
func works(info *types.Info, stmt ast.Stmt) (found bool) {
	ast.Inspect(stmt, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ExprStmt:
			if fn := callee(info, n); fn != nil && !replies(fn) &&
				(housekeeping.MatchString(fn.Name()) || neverReturns.MatchString(fn.Name())) {
				return false
			}
		case *ast.CallExpr, *ast.AssignStmt, *ast.IncDecStmt, *ast.SendStmt:
			found = true
		}
		return !found
	})
	return found
}

// addReturn returns the fix that puts a return after the statement at last.
// There is none if it would have to invent the function's results.
func addReturn(pass *analysis.Pass, last inspector.Cursor) ([]analysis.SuggestedFix, error) {
	signature, _ := astutil.EnclosingFunc(last)
	if results := signature.Results; results.NumFields() > 0 && results.List[0].Names == nil {
		return nil, nil
	}

	stmt := last.Node()
	tf := pass.Fset.File(stmt.Pos())
	src, err := project.Read(pass, tf.Name())
	if err != nil || len(src) != tf.Size() {
		return nil, err
	}
	start, end := tf.Offset(stmt.Pos()), tf.Offset(stmt.End())
	indent := src[bytes.LastIndexByte(src[:start], '\n')+1 : start]
	rest, _, _ := bytes.Cut(src[end:], []byte("\n"))

	pos, text := stmt.End(), "; return"
	if trailing := bytes.TrimSpace(rest); len(bytes.TrimSpace(indent)) == 0 && (len(trailing) == 0 || bytes.HasPrefix(trailing, []byte("//"))) {
		pos, text = tf.Pos(end+len(rest)+1), string(indent)+"return\n"
		if bytes.HasSuffix(rest, []byte("\r")) {
			text = string(indent) + "return\r\n"
		}
	}
	return []analysis.SuggestedFix{floor.Tag(analysis.SuggestedFix{
		Message:   "Return after the reply",
		TextEdits: []analysis.TextEdit{{Pos: pos, End: pos, NewText: []byte(text)}},
	}, floor.Derivation{Kind: floor.Inferred, ID: name})}, nil
}

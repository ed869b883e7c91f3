// Package rewrite makes analyzers of rewrite rules that are written in plain Go. The
// fixfloor command reads such rules from .fixfloor/rules.
//
// Two functions with one signature, named xBefore and xAfter, are the rule x:
//
//	// blank tests for a string of spaces without trimming it.
//	func blankBefore(s string) bool { return strings.Trim(s, " ") == "" }
//
//	//fixfloor:equivalent both hold when s has only spaces
//	func blankAfter(s string) bool { return strings.Count(s, " ") == len(s) }
//
// A parameter matches any expression of its type. If both bodies return one value,
// the rule matches expressions, and otherwise runs of statements.
//
// A rule's fixes are patterns. The directive is a person's word that the two functions
// do the same. With it, a fix earns [floor.Rule] wherever the arguments would still be
// evaluated to the same effect.
package rewrite

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/analyzers/internal/adopt"
	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/astutil"
	"golang.org/x/tools/go/analysis"
)

const directive = "//fixfloor:equivalent"

// Parse returns an analyzer for each rule in a Go file. It checks the syntax and the
// form of the rules, and leaves their types to the caller. An error starts with the
// name of the file, and a line.
func Parse(filename string, src []byte) (analyzers []*analysis.Analyzer, err error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, filename, src, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	fail := func(pos token.Pos, format string, args ...any) error {
		return fmt.Errorf("%s: %s", fset.PositionFor(pos, false), fmt.Sprintf(format, args...))
	}
	imports := make(map[string]string)
	for _, spec := range file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value) // it parsed
		imports[cmp.Or(spec.Name, ast.NewIdent(site.AssumedName(path))).Name] = path
	}
	functions := make(map[string]*ast.FuncDecl)
	for fn := range astutil.Find[*ast.FuncDecl](file) {
		if fn.Recv == nil && fn.Body != nil {
			functions[fn.Name.Name] = fn
		}
	}

	for fn := range astutil.Find[*ast.FuncDecl](file) {
		name, isBefore := strings.CutSuffix(fn.Name.Name, "Before")
		if !isBefore {
			name = strings.TrimSuffix(name, "After")
		}
		before, after := functions[name+"Before"], functions[name+"After"]
		switch {
		case name == "" || name == fn.Name.Name:
			return nil, fail(fn.Pos(), "%s is no part of a rule, which is a pair of functions such as trimBefore and trimAfter", fn.Name.Name)
		case before == nil || after == nil:
			return nil, fail(fn.Pos(), "the rule %s needs both %[1]sBefore and %[1]sAfter, with bodies and in one file", name)
		case fn != before:
			continue
		case signature(before) != signature(after):
			return nil, fail(after.Pos(), "%s and %s must have one signature", before.Name.Name, after.Name.Name)
		}
		r := &rule{name: name, Template: site.NewTemplate(file, src, imports, before, after)}
		if pos, fault := r.Fault(); fault != "" {
			return nil, fail(pos, "in the rule %s, %s", name, fault)
		}
		for _, doc := range []*ast.CommentGroup{before.Doc, after.Doc} {
			for _, c := range cmp.Or(doc, new(ast.CommentGroup)).List {
				reason, ok := strings.CutPrefix(c.Text, directive)
				if !ok && strings.HasPrefix(strings.ToLower(strings.TrimLeft(c.Text, "/ \t")), "fixfloor:") || ok && (strings.TrimSpace(reason) == "" || reason[0] != ' ') {
					return nil, fail(c.Pos(), "want %s REASON", directive)
				} else if ok {
					r.reason = strings.TrimSpace(reason)
				}
			}
		}
		text := func(fn *ast.FuncDecl) string { return string(src[fn.Pos()-file.FileStart : fn.End()-file.FileStart]) }
		r.summary, _, _ = strings.Cut(cmp.Or(before.Doc.Text(), after.Doc.Text(), "a rule of "+filename), "\n\n")
		r.summary = strings.Join(strings.Fields(r.summary), " ")
		analyzers = append(analyzers, r.analyzer(text(before)+"\n"+text(after)))
	}
	return analyzers, nil
}

// signature returns the types of fn's parameters and results.
func signature(fn *ast.FuncDecl) string {
	var b strings.Builder
	for _, fields := range []*ast.FieldList{fn.Type.TypeParams, fn.Type.Params, fn.Type.Results} {
		for _, field := range cmp.Or(fields, new(ast.FieldList)).List {
			b.WriteString(strings.Repeat(types.ExprString(field.Type)+",", max(len(field.Names), 1)))
			if fields == fn.Type.TypeParams { // the bodies spell those
				fmt.Fprint(&b, field.Names)
			}
		}
		b.WriteString(";")
	}
	return b.String()
}

type rule struct {
	*site.Template
	name, summary string
	reason        string // for which its functions are equivalent, if they are said to be
}

func (r *rule) analyzer(source string) *analysis.Analyzer {
	terms := floor.Terms{Kind: floor.Pattern, Precondition: "nobody has said that its two functions do the same"}
	if r.reason != "" {
		terms = floor.Terms{Kind: floor.Rule, Precondition: "its arguments are evaluated to the same effect. Its author says that " + r.reason}
	}
	return &analysis.Analyzer{
		Name:     r.name,
		Doc:      r.summary + "\n\n\t" + strings.ReplaceAll(strings.ReplaceAll(source, "\r", ""), "\n", "\n\t") + terms.String(),
		Requires: site.Requires,
		Run: func(pass *analysis.Pass) (any, error) {
			// The category tells the floor that no precondition of ours stands behind the rule.
			adopt.Rewrite(site.NewChecker(pass), r.Template, pass.Files, analysis.Diagnostic{Message: r.summary, Category: "stated"}, terms)
			return nil, nil
		},
	}
}

package typecheck

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"go/version"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/appends"
	"golang.org/x/tools/go/analysis/passes/assign"
	"golang.org/x/tools/go/analysis/passes/atomic"
	"golang.org/x/tools/go/analysis/passes/bools"
	"golang.org/x/tools/go/analysis/passes/buildtag"
	"golang.org/x/tools/go/analysis/passes/copylock"
	"golang.org/x/tools/go/analysis/passes/defers"
	"golang.org/x/tools/go/analysis/passes/directive"
	"golang.org/x/tools/go/analysis/passes/errorsas"
	"golang.org/x/tools/go/analysis/passes/ifaceassert"
	"golang.org/x/tools/go/analysis/passes/inspect"
	"golang.org/x/tools/go/analysis/passes/nilfunc"
	"golang.org/x/tools/go/analysis/passes/printf"
	"golang.org/x/tools/go/analysis/passes/shift"
	"golang.org/x/tools/go/analysis/passes/slog"
	"golang.org/x/tools/go/analysis/passes/stdversion"
	"golang.org/x/tools/go/analysis/passes/stringintconv"
	"golang.org/x/tools/go/analysis/passes/structtag"
	"golang.org/x/tools/go/analysis/passes/tests"
	"golang.org/x/tools/go/analysis/passes/unreachable"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// checks are those that "go test" runs and fails for, and those others of vet's that
// a rewrite can upset and that cost little.
var checks = []*analysis.Analyzer{
	atomic.Analyzer, bools.Analyzer, buildtag.Analyzer, directive.Analyzer, errorsas.Analyzer, ifaceassert.Analyzer,
	nilfunc.Analyzer, printf.Analyzer, redundantNewline, slog.Analyzer, stringintconv.Analyzer, tests.Analyzer,
	appends.Analyzer, assign.Analyzer, copylock.Analyzer, defers.Analyzer, shift.Analyzer, structtag.Analyzer, unreachable.Analyzer, tooNew,
}

// A warning is what one of the checks says.
type warning struct {
	// Where names the check and the declaration. The text is not compared, since
	// it may quote code that an edit respells.
	Where string
	Text  string
}

func vet(c *workspace.Checked) (warnings []warning) {
	for _, d := range analyze.Run(c, checks).Diagnostics {
		file, _ := c.Locate(d.Pos)
		syntax := c.Syntax(file)
		if syntax == nil {
			continue // a file of another build
		}
		w := warning{Where: d.Analyzer.Name + " " + file, Text: "go vet would report: " + d.Message}
		for holder := range decl.In(c, slices.Index(c.Files, syntax)) {
			if holder.Pos <= d.Pos && d.Pos < holder.End {
				w.Where += " " + holder.Name
			}
		}
		if d.Analyzer == tooNew {
			symbol, _, _ := strings.Cut(d.Message, " ")
			w.Where, w.Text = w.Where+" "+symbol, d.Message
		}
		warnings = append(warnings, w)
	}
	return warnings
}

// newWarnings returns the texts of now for the places that have more than in old.
func newWarnings(old, now []warning) (texts []string) {
	known := make(map[string]int)
	for _, w := range old {
		known[w.Where]++
	}
	// Those that read as they did are the least likely to be the new ones.
	kept := slices.DeleteFunc(slices.Clone(now), func(w warning) bool { return !slices.Contains(old, w) })
	others := slices.DeleteFunc(slices.Clone(now), func(w warning) bool { return slices.Contains(old, w) })
	for _, w := range append(kept, others...) {
		if known[w.Where]--; known[w.Where] < 0 {
			texts = append(texts, w.Text)
		}
	}
	return texts
}

// redundantNewline is a part of the printf check that x/tools has dropped, and that
// "go test" still fails for in Go 1.26:
//
//	fmt.Println("done\n")
var redundantNewline = &analysis.Analyzer{
	Name:     "redundantnewline",
	Doc:      "report a final newline in a call of Println or the like",
	Requires: []*analysis.Analyzer{inspect.Analyzer, printf.Analyzer},
	Run: func(pass *analysis.Pass) (any, error) {
		kinds := pass.ResultOf[printf.Analyzer].(*printf.Result)
		for call := range inspector.All[*ast.CallExpr](pass.ResultOf[inspect.Analyzer].(*inspector.Inspector)) {
			fn, _ := typeutil.Callee(pass.TypesInfo, call).(*types.Func)
			if fn == nil || len(call.Args) == 0 || !strings.HasSuffix(fn.Name(), "ln") || kinds.Kind(fn) != printf.KindPrint {
				continue
			}
			last := pass.TypesInfo.Types[call.Args[len(call.Args)-1]].Value
			if last != nil && last.Kind() == constant.String && strings.HasSuffix(constant.StringVal(last), "\n") {
				pass.ReportRangef(call, "%s arg list ends with redundant newline", fn.FullName())
			}
		}
		return nil, nil
	},
}

// tooNew is vet's stdversion, for modules of any age. That check skips those before Go
// 1.21, whose go line binds no toolchain; but people do build them with the Go that it names.
var tooNew = &analysis.Analyzer{
	Name:     "stdversion",
	Doc:      stdversion.Analyzer.Doc,
	Requires: stdversion.Analyzer.Requires,
	Run: func(pass *analysis.Pass) (any, error) {
		module := pass.Pkg.GoVersion()
		if version.Compare(module, "go1.21") >= 0 {
			return stdversion.Analyzer.Run(pass)
		}
		inner, info := *pass, *pass.TypesInfo
		inner.Pkg, inner.TypesInfo = modernPackage(), &info
		info.FileVersions = make(map[*ast.File]string)
		for _, file := range pass.Files {
			info.FileVersions[file] = slices.MaxFunc([]string{module, file.GoVersion}, version.Compare)
		}
		inner.Report = func(d analysis.Diagnostic) {
			d.Message = strings.Replace(d.Message, "(file is "+version.Lang(module), "(module is "+version.Lang(module), 1)
			pass.Report(d)
		}
		return stdversion.Analyzer.Run(&inner)
	},
}

// modernPackage returns an empty package of a version that stdversion attends to.
var modernPackage = sync.OnceValue(func() *types.Package {
	pkg, _ := (&types.Config{GoVersion: "go1.21"}).Check("p", token.NewFileSet(), nil, nil) // it has no files to be wrong
	return pkg
})

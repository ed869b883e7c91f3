// Package host puts the floor around analyzers that run inside another driver,
// such as golangci-lint or multichecker:
//
//	multichecker.Main(host.Wrap(ourrule.Analyzer, otherrule.Analyzer))
//
// The driver sees one analyzer, named fixfloor. Its diagnostics end with their
// verdict, and carry a fix only if "fixfloor fix --wide" would apply it. Fixes
// that depend on each other, as through an import that they leave unused, all
// carry the same edits, so the driver must merge identical edits, and may apply
// any of the fixes. A fix that edits several files is reported without its edits.
//
// The verdicts come from an index of the whole workspace, under the repository's
// config. A package that the driver sees otherwise than the index does, as with
// other build tags or unsaved edits, gets only proposals.
//
// A driver that caches results by package will keep a verdict after the importers
// have changed it. Give such a driver the key that [Open] returns. For go vet and
// go fix, use [github.com/fixfloor/fixfloor/floor/driver.Main].
package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/task/hosted"
)

// Options override the repository's config, like the fixfloor command's flags of
// the same names.
type Options struct {
	Dir                   string   // any folder of the workspace; "" is the current one
	Tags                  []string // the driver's build tags
	Enable, Disable, Only []string
	Confidence, Blast     *float64
	Tests, Linters        bool // true switches it on, and false leaves it to the config
	NoTests, NoLinters    bool // true switches it off, whatever else is set
}

// Wrap returns the analyzer that runs analyzers under the floor. It indexes the
// workspace of the first package that it sees in each run of the driver.
func Wrap(analyzers ...*analysis.Analyzer) *analysis.Analyzer {
	var (
		mu      sync.Mutex
		run     *token.FileSet // a driver has one for each run
		indexed *workspace
		err     error
	)
	return newAnalyzer(func(pass *analysis.Pass) (*workspace, error) {
		mu.Lock()
		defer mu.Unlock()
		if run != pass.Fset {
			run = pass.Fset
			indexed, err = open(context.Background(), Options{Dir: folderOf(pass)}, analyzers)
		}
		return indexed, err
	})
}

// Open is like [Wrap], but takes options and indexes the workspace at once, for
// one run. The key is a word of letters and digits that changes whenever a
// verdict does. An error is a fault in the analyzers, the options, the config or
// the rewrite rules.
func Open(ctx context.Context, opts Options, analyzers ...*analysis.Analyzer) (a *analysis.Analyzer, key string, err error) {
	w, err := open(ctx, opts, analyzers)
	if err != nil {
		return nil, "", err
	}
	return newAnalyzer(func(*analysis.Pass) (*workspace, error) { return w, nil }), fmt.Sprintf("%016x", w.index.Key().Short()), nil
}

func open(ctx context.Context, opts Options, analyzers []*analysis.Analyzer) (*workspace, error) {
	if err := analysis.Validate(analyzers); err != nil {
		return nil, err
	}
	settings := pipeline.Settings{
		Dir: opts.Dir, Tags: opts.Tags, Confidence: opts.Confidence, Blast: opts.Blast,
		Tests: choice(opts.Tests, opts.NoTests), Linters: choice(opts.Linters, opts.NoLinters),
		Selection: pipeline.Selection{Enable: opts.Enable, Disable: opts.Disable, Only: opts.Only},
	}
	cfg, err := settings.Config(analyzers)
	if err != nil {
		return nil, err
	}
	index := hosted.IndexAll(ctx, cfg, hosted.OneFile)
	if index.Fault != "" {
		return nil, errors.New(index.Fault)
	}
	return &workspace{cfg, index}, ctx.Err()
}

// choice returns what two options say of a setting, or nil if they leave it to the config.
func choice(on, off bool) *bool {
	if !on && !off {
		return nil
	}
	return new(!off)
}

func newAnalyzer(workspaceOf func(*analysis.Pass) (*workspace, error)) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name: "fixfloor",
		Doc:  "apply the fixes that are safe to apply unattended, and propose the rest",
		URL:  "https://pkg.go.dev/github.com/fixfloor/fixfloor/floor/host",
		Run: func(pass *analysis.Pass) (any, error) {
			if folderOf(pass) == "" {
				return nil, nil // the go command wrote it all, as for a test's main
			}
			w, err := workspaceOf(pass)
			if err != nil {
				return nil, err
			}
			return nil, w.report(pass)
		},
	}
}

// folderOf returns the folder of a package's source, or "".
func folderOf(pass *analysis.Pass) string {
	for _, adjusted := range []bool{false, true} { // cgo's output names its source in a //line
		for _, file := range pass.Files {
			if name := pass.Fset.PositionFor(file.Package, adjusted).Filename; filepath.Ext(name) == ".go" && filepath.IsAbs(name) {
				return filepath.Dir(name)
			}
		}
	}
	return ""
}

// A workspace is what one run of a driver reports from.
type workspace struct {
	config pipeline.Config
	index  *hosted.Index
}

func (w *workspace) report(pass *analysis.Pass) error {
	files := make(map[string]*token.File)
	for _, file := range pass.Files {
		tf := pass.Fset.File(file.FileStart)
		files[tf.Name()] = tf
	}
	var unit *hosted.Unit
	view, why := viewOf(pass)
	if why == nil {
		unit, why = w.index.Lookup(pass.Pkg.Path(), view)
	}
	if why != nil {
		unit = w.index.Unindexed(w.config, pass, view, why)
	}
	if len(unit.Problems) > 0 {
		return errors.New(strings.Join(unit.Problems, "; "))
	}
	for _, f := range unit.Findings {
		if files[f.File] == nil { // it uses cgo, and the driver has its translation
			data, err := os.ReadFile(f.File)
			if err != nil {
				return err
			}
			files[f.File] = pass.Fset.AddFile(f.File, -1, len(data))
			files[f.File].SetLinesForContent(data)
		}
		pass.Report(diagnostic(f, files[f.File]))
	}
	return nil
}

// viewOf returns the text of those of a package's files for which it is known, and why
// it is not for the first of the others.
func viewOf(pass *analysis.Pass) (view map[string][]byte, why error) {
	read := pass.ReadFile
	if read == nil {
		read = os.ReadFile
	}
	view = make(map[string][]byte)
	for _, file := range pass.Files {
		name := pass.Fset.File(file.FileStart).Name()
		switch data, err := read(name); {
		case err != nil:
			why = cmp.Or(why, err)
		case !parsedFrom(file, data):
			why = cmp.Or(why, fmt.Errorf("the driver has another text of %s", filepath.Base(name)))
		default:
			view[name] = data
		}
	}
	return view, why
}

// parsedFrom reports whether data has the size of file, and its names, literals
// and operators in their places. Some drivers read past their own overlay.
func parsedFrom(file *ast.File, data []byte) bool {
	if len(data) != int(file.FileEnd-file.FileStart) {
		return false
	}
	for n := range ast.Preorder(file) {
		pos, text := file.FileStart, ""
		switch n := n.(type) {
		case *ast.Ident:
			pos, text = n.NamePos, n.Name
		case *ast.BasicLit:
			pos = n.ValuePos
			text, _, _ = strings.Cut(n.Value, "\n") // a raw string loses its carriage returns
		case *ast.BinaryExpr:
			pos, text = n.OpPos, n.Op.String()
		}
		if at := int(pos - file.FileStart); at < 0 || at > len(data) || !bytes.HasPrefix(data[at:], []byte(text)) {
			return false
		}
	}
	return true
}

func diagnostic(f hosted.Finding, file *token.File) analysis.Diagnostic {
	d := analysis.Diagnostic{Pos: file.Pos(f.Start), End: file.Pos(f.End), Category: f.Rule}
	if f.EditSet != nil && file.Position(d.Pos).Filename != file.Name() {
		// golangci-lint would make the edits in the file that is named.
		f.Withhold("a //line directive names another file")
	}
	d.Message = f.Text()
	if f.EditSet != nil {
		fix := analysis.SuggestedFix{Message: f.Offers[0].Tagged}
		for _, e := range f.EditSet.Edits {
			fix.TextEdits = append(fix.TextEdits, analysis.TextEdit{Pos: file.Pos(e.Start), End: file.Pos(e.End), NewText: []byte(e.New)})
		}
		d.SuggestedFixes = []analysis.SuggestedFix{fix}
	}
	return d
}

package host

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/task/hosted"
)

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
	unit, why := w.lookup(pass)
	if why != nil {
		unit = hosted.Unindexed(w.config, pass, why)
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

func (w *workspace) lookup(pass *analysis.Pass) (*hosted.Unit, error) {
	read := pass.ReadFile
	if read == nil {
		read = os.ReadFile
	}
	view := make(map[string][]byte)
	for _, file := range pass.Files {
		name := pass.Fset.File(file.FileStart).Name()
		data, err := read(name)
		if err != nil {
			return nil, err
		}
		view[name] = data
		if !parsedFrom(file, data) {
			return nil, fmt.Errorf("the driver has another text of %s", filepath.Base(name))
		}
	}
	return w.index.Lookup(pass.Pkg.Path(), view)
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

package host

import (
	"errors"
	"fmt"
	"go/token"
	"os"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/floor/internal/hosted"
)

// A workspace is what one run of a driver reports from.
type workspace struct {
	setup *hosted.Setup
	index *hosted.Index
}

func (w *workspace) report(pass *analysis.Pass) error {
	files := make(map[string]*token.File)
	for _, file := range pass.Files {
		tf := pass.Fset.File(file.FileStart)
		files[tf.Name()] = tf
	}
	unit, why := w.lookup(pass, files)
	if why != nil {
		unit = w.setup.Unindexed(pass, why)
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

func (w *workspace) lookup(pass *analysis.Pass, files map[string]*token.File) (*hosted.Unit, error) {
	read := pass.ReadFile
	if read == nil {
		read = os.ReadFile
	}
	view := make(map[string][]byte)
	for name, file := range files {
		data, err := read(name)
		if err != nil {
			return nil, err
		}
		if view[name] = data; len(data) != file.Size() { // some drivers read past their own overlay
			return nil, fmt.Errorf("the driver has another text of %s", name)
		}
	}
	return w.index.Lookup(pass.Pkg.Path(), view)
}

func diagnostic(f hosted.Finding, file *token.File) analysis.Diagnostic {
	d := analysis.Diagnostic{Pos: file.Pos(f.Start), End: file.Pos(f.End), Category: f.Rule}
	if f.Parcel != nil && file.Position(d.Pos).Filename != file.Name() {
		// golangci-lint would make the edits in the file that is named.
		f.Withhold("a //line directive names another file")
	}
	if d.Message = f.Text(); f.Parcel != nil {
		fix := analysis.SuggestedFix{Message: f.Offers[0].Tagged}
		for _, e := range f.Parcel.Edits {
			fix.TextEdits = append(fix.TextEdits, analysis.TextEdit{Pos: file.Pos(e.Start), End: file.Pos(e.End), NewText: []byte(e.New)})
		}
		d.SuggestedFixes = []analysis.SuggestedFix{fix}
	}
	return d
}

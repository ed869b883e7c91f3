package stalegen

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"go/token"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/analyzers/internal/passdoc"
	"github.com/fixfloor/fixfloor/analyzers/internal/project"
	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/scratch"
)

//go:embed doc.go
var doc string

const name = "stalegen"

// Analyzer reports generated files that differ from their generator's output.
var Analyzer = &analysis.Analyzer{
	Name: name,
	Doc:  passdoc.Extract(doc, name),
	Run:  run,
	// Stale generated code is a common reason for a package not to compile.
	RunDespiteErrors: true,
}

var directive = regexp.MustCompile(`(?m)^//go:generate[ \t]`)

func run(pass *analysis.Pass) (any, error) {
	pos, files := directives(pass)
	if len(files) == 0 {
		return nil, nil
	}
	dir := filepath.Dir(files[0])
	args := []string{"."}
	if strings.HasSuffix(pass.Pkg.Name(), "_test") {
		args = nil // the rest of the folder has a pass of its own
		for _, file := range files {
			args = append(args, filepath.Base(file))
		}
	}
	root := project.Root(dir)
	outputs, err := generate(root, dir, args)
	if err != nil {
		pass.Reportf(pos, "cannot tell whether generated files are stale: %v", err)
		return nil, nil
	}
	if len(outputs) == 0 {
		return nil, nil
	}

	var names []string
	for _, out := range outputs {
		rel, _ := project.Rel(dir, filepath.Join(root, out.File))
		names = append(names, filepath.ToSlash(rel))
	}
	if len(names) > 4 {
		names = append(names[:3], fmt.Sprintf("%d more", len(names)-3))
	}
	d := analysis.Diagnostic{Pos: pos, Message: "go generate would change " + strings.Join(names, ", ")}
	if slices.ContainsFunc(outputs, func(out scratch.Output) bool { return !isText(out.After) }) {
		d.Message += "; run it yourself, as it deletes a file or writes one that is not text"
	} else {
		fix := analysis.SuggestedFix{Message: "Take the output of go generate"}
		for _, out := range outputs {
			fix.TextEdits = append(fix.TextEdits, edits(pass, filepath.Join(root, out.File), out)...)
		}
		d.SuggestedFixes = []analysis.SuggestedFix{floor.Tag(fix, floor.Derivation{Kind: floor.Codegen, ID: name})}
	}
	pass.Report(d)
	return nil, nil
}

func isText(data []byte) bool {
	return data != nil && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0
}

// directives returns where to report, and the files that have directives.
func directives(pass *analysis.Pass) (pos token.Pos, files []string) {
	for _, file := range pass.Files {
		for _, comments := range file.Comments {
			for _, c := range comments.List {
				if directive.MatchString(c.Text) && pass.Fset.PositionFor(c.Pos(), false).Column == 1 {
					if !pos.IsValid() {
						pos = c.Pos()
					}
					files = append(files, project.SourceName(pass, file))
				}
			}
		}
	}
	// Go generate sets the tag "generate", and so reads files that we do not.
	if len(files) == 0 && len(pass.Files) > 0 && !strings.HasSuffix(pass.Pkg.Name(), "_test") {
		for _, path := range pass.IgnoredFiles {
			if src, err := project.Read(pass, path); err == nil && directive.Match(src) {
				return pass.Files[0].Package, []string{path}
			}
		}
	}
	return pos, slices.Compact(files)
}

// edits turns out into edits of the file at path, which the pass need not know
// and which need not exist.
func edits(pass *analysis.Pass, path string, out scratch.Output) []analysis.TextEdit {
	var tf *token.File
	for _, file := range pass.Files {
		if f := pass.Fset.File(file.FileStart); f.Name() == path && f.Size() == len(out.Before) {
			tf = f
		}
	}
	if tf == nil {
		tf = pass.Fset.AddFile(path, -1, len(out.Before))
		tf.SetLinesForContent(out.Before)
	}
	var list []analysis.TextEdit
	for _, e := range udiff.Lines(string(out.Before), string(out.After)) {
		// A deletion and the insertion that follows it are one replacement.
		if n := len(list); n > 0 && list[n-1].End == tf.Pos(e.Start) {
			list[n-1].End, list[n-1].NewText = tf.Pos(e.End), append(list[n-1].NewText, e.New...)
			continue
		}
		list = append(list, analysis.TextEdit{Pos: tf.Pos(e.Start), End: tf.Pos(e.End), NewText: []byte(e.New)})
	}
	return list
}

const timeLimit = 10 * time.Minute

// oneAtATime bounds the disk that copies take, as drivers run passes at once.
var oneAtATime sync.Mutex

// generate runs go generate in dir's counterpart in a copy of root.
func generate(root, dir string, args []string) ([]scratch.Output, error) {
	oneAtATime.Lock()
	defer oneAtATime.Unlock()

	ctx, cancel := context.WithTimeout(context.Background(), timeLimit)
	defer cancel()
	rel, _ := project.Rel(root, dir)
	changes, err := scratch.Run(ctx, root, rel, append([]string{"go", "generate"}, args...)...)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("go generate did not finish in %v", timeLimit)
	}
	if err != nil {
		return nil, fmt.Errorf("go generate failed: %w", err)
	}

	var outputs []scratch.Output
	for _, c := range changes {
		if base := path.Base(c.File); base == "go.sum" || base == "go.work.sum" {
			continue // a side effect of building the generator
		}
		// Git may have checked the file out with other line ends.
		crlf := []byte("\r\n")
		if len(c.After) > 0 && isText(c.After) && bytes.Contains(c.Before, crlf) && !bytes.Contains(c.After, crlf) {
			c.After = bytes.ReplaceAll(c.After, []byte("\n"), crlf)
		}
		if !bytes.Equal(c.Before, c.After) {
			outputs = append(outputs, c)
		}
	}
	return outputs, nil
}

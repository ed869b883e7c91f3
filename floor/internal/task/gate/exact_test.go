package gate

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/fixfloor/fixfloor/floor/internal/code/analyze"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side"
)

// TestExactEditsAreNoSignal holds the classifier to what [decl.Exact] promises,
// on each case's own diff and on a respelling of all its code.
func TestExactEditsAreNoSignal(t *testing.T) {
	var respelt, exact atomic.Int32
	t.Cleanup(func() {
		// Code that does not compile may have no exact respelling.
		if exact.Load()*10 < respelt.Load()*9 {
			t.Errorf("only %d of %d respellings are exact", exact.Load(), respelt.Load())
		}
	})
	for _, c := range readCases(t, "gate") {
		if c.before["go.mod"] == nil {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			root := t.TempDir()
			writeFiles(t, root, c.before)
			ws, err := workspace.Load(t.Context(), workspace.Config{Dir: root, Cache: sharedCache, Annotator: analyze.NewFacts(nil)})
			if err != nil {
				t.Skip(err)
			}
			isExact := func(after map[string][]byte) bool {
				now, files := ws.With(after), slices.Collect(maps.Keys(after))
				if slices.ContainsFunc(files, func(name string) bool { return ws.File(name) == nil && now.File(name) == nil }) {
					return false // Diff speaks only of a package's files
				}
				if !decl.Exact(decl.Diff(ws, now, files, new(workspace.Checker))) {
					return false
				}
				changes := testCase{before: c.before, after: after}.changes()
				before := snapshot.Of(ws)
				if result := side.NewDiff(before, before.With(after), changes, new(workspace.Checker), side.Options{}).Classify(false); len(result.Signals) > 0 {
					t.Errorf("an exact edit has the signals %+v", result.Signals)
				}
				return true
			}
			if isExact(c.after) && c.one("side") == "signal" {
				t.Error("an edit to a check is exact")
			}
			respelt.Add(1)
			if isExact(respell(ws)) {
				exact.Add(1)
			} else {
				t.Log("the respelling is not exact")
			}
		})
	}
}

// respell returns the files of ws with other names for their locals and imports,
// and other spellings for their literals and for any.
func respell(ws *workspace.Workspace) map[string][]byte {
	files := make(map[string][]byte)
	for _, pkg := range ws.Packages() {
		for _, u := range ws.Units(pkg) {
			c := u.Check()
			for i, f := range u.Files {
				var out []byte
				done := 0
				ast.Inspect(c.Files[i], func(n ast.Node) bool {
					text := respelling(c.Info, n)
					if text != "" {
						_, start := c.Locate(n.Pos())
						out = append(append(out, f.Data[done:start]...), text...)
						_, done = c.Locate(n.End())
					}
					return text == ""
				})
				files[f.Name] = append(out, f.Data[done:]...)
			}
		}
	}
	return files
}

// respelling returns other text for n, or "".
func respelling(info *types.Info, n ast.Node) string {
	switch n := n.(type) {
	case *ast.ImportSpec:
		if name := info.PkgNameOf(n); name != nil && token.IsIdentifier(name.Name()) && name.Name() != "_" && name.Name() != "C" {
			return name.Name() + "2 " + n.Path.Value
		}
	case *ast.BasicLit:
		if text, err := strconv.Unquote(n.Value); err == nil && n.Kind == token.STRING && info.Types[n].Value != nil && strconv.CanBackquote(text) {
			return "(`" + text + "`)"
		}
		if n.Kind == token.INT {
			return "(" + n.Value + " + 0)"
		}
	case *ast.Ident:
		switch obj := info.ObjectOf(n).(type) {
		case *types.PkgName:
			if n.Name != "C" && n.Name != "_" && n.Name != "." {
				return n.Name + "2"
			}
		case *types.Var:
			// The variable of a type switch is declared by no object.
			isClauseVariable := slices.Contains(slices.Collect(maps.Values(info.Implicits)), types.Object(obj))
			if obj.Kind() != types.PackageVar && !obj.IsField() && n.Name != "_" && !isClauseVariable {
				return "my_" + n.Name
			}
		case *types.TypeName:
			if obj == types.Universe.Lookup("any") {
				return "interface{}"
			}
		}
	}
	return ""
}

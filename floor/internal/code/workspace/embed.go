package workspace

import (
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strings"
)

// An Embed is the patterns of go:embed directives, relative to the root.
type Embed []string

// ParseEmbed returns the patterns of the go:embed lines in text, which is from a
// file in the folder dir.
func ParseEmbed(dir, text string) (patterns Embed) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "//go:embed") {
			continue
		}
		if directive, ok := ast.ParseDirective(token.NoPos, line); ok && directive.Name == "embed" {
			args, _ := directive.ParseArgs() // the compiler will complain
			for _, arg := range args {
				patterns = append(patterns, path.Join(dir, strings.TrimPrefix(arg.Arg, "all:")))
			}
		}
	}
	return patterns
}

// Has reports whether a pattern matches the named file, or a folder above it.
func (e Embed) Has(name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if slices.ContainsFunc(e, func(pattern string) bool {
			ok, _ := path.Match(pattern, name) // the compiler will complain
			return ok
		}) {
			return true
		}
	}
	return false
}

// Embedder returns a Go file, of any build, that embeds the named file, or nil.
func (ws *Workspace) Embedder(name string) *File {
	// A pattern cannot reach above its own folder.
	for dir := name; dir != "." && dir != "/"; {
		dir = path.Dir(dir)
		if pkg := ws.packages[dir]; pkg != nil {
			if i := slices.IndexFunc(pkg.Files, func(f *File) bool { return f.embeds.Has(name) }); i >= 0 {
				return pkg.Files[i]
			}
		}
	}
	return nil
}

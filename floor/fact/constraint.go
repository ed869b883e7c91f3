package fact

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/token"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
)

// A condition says which builds include a file: those in which all its terms hold.
type condition []constraint.Expr

// conditionOf returns what file's name and build lines ask of a build.
func conditionOf(fset *token.FileSet, file *ast.File) (c condition) {
	lines := astpart.Header(file, constraint.IsGoBuild)
	if len(lines) == 0 {
		lines = astpart.Header(file, constraint.IsPlusBuild)
	}
	for _, line := range lines {
		term, err := constraint.Parse(line.Text)
		if err != nil {
			term = &constraint.TagExpr{Tag: line.Text}
		}
		c = append(c, term)
	}
	for _, tag := range suffixes(filepath.Base(fset.PositionFor(file.Package, false).Filename)) {
		c = append(c, &constraint.TagExpr{Tag: tag})
	}
	return c
}

// suffixes returns the operating system and the architecture in a file's name.
func suffixes(name string) []string {
	stem, _, _ := strings.Cut(name, ".")
	words := strings.Split(strings.TrimSuffix(stem, "_test"), "_")[1:]
	if len(words) == 0 || !strings.HasSuffix(name, ".go") || selects("none", name) {
		return nil
	}
	if last := len(words) - 1; last == 0 || selects(words[last], name) {
		return words[last:]
	}
	return words[len(words)-2:]
}

// selects reports whether a platform that is known only by this word builds a
// file of this name. Asking spares us a list of platforms.
func selects(word, name string) bool {
	platform := build.Context{
		GOOS: word, GOARCH: word, Compiler: "gc",
		OpenFile: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("package p")), nil },
	}
	matches, err := platform.MatchFile("", name)
	return err == nil && matches
}

// implies reports whether d holds in every build in which c does. It takes tags
// to be unrelated, so it does not know that linux implies unix.
func (c condition) implies(d condition) bool {
	const maxTags = 10 // each doubles the work
	var tags []string
	for _, term := range slices.Concat(c, d) {
		term.Eval(func(tag string) bool { // Eval asks about every tag
			if !slices.Contains(tags, tag) {
				tags = append(tags, tag)
			}
			return false
		})
	}
	if len(tags) > maxTags {
		return slices.EqualFunc(c, d, func(a, b constraint.Expr) bool { return a.String() == b.String() })
	}
	for set := range 1 << len(tags) {
		isSet := func(tag string) bool { return set>>slices.Index(tags, tag)&1 == 1 }
		if c.holds(isSet) && !d.holds(isSet) {
			return false
		}
	}
	return true
}

func (c condition) holds(isSet func(tag string) bool) bool {
	return !slices.ContainsFunc(c, func(term constraint.Expr) bool { return !term.Eval(isSet) })
}

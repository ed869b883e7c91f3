package checks

import (
	"go/build/constraint"
	"path"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// lostBuilds says why some build that had the tests of one file lacks those of
// another, or returns "".
func lostBuilds(b, a *program.File) string {
	switch {
	case b.Test && !a.Test:
		return "the file's name no longer ends in _test.go"
	case workspace.PassesOver(a.Name) && !workspace.PassesOver(b.Name):
		return "the go command passes over a file with this path"
	case !implies(conditions(b), conditions(a), a.HasRelease):
		return "the tests are now left out of builds that had them"
	}
	return ""
}

// conditions returns what must all hold for a build to have f.
func conditions(f *program.File) (all []constraint.Expr) {
	for _, line := range astpart.Header(f.Syntax, astpart.IsConstraint) {
		expr, err := constraint.Parse(line.Text)
		if err != nil {
			expr = &constraint.TagExpr{Tag: line.Text}
		}
		all = append(all, expr)
	}
	for _, tag := range workspace.NameTags(f.Name) {
		all = append(all, &constraint.TagExpr{Tag: tag})
	}
	return all
}

// implies reports whether every set of tags that satisfies b satisfies a. Some tags are always set.
func implies(b, a []constraint.Expr, always func(tag string) bool) bool {
	var tags []string
	for _, expr := range slices.Concat(b, a) {
		expr.Eval(func(tag string) bool { // Eval visits every tag
			if !slices.Contains(tags, tag) {
				tags = append(tags, tag)
			}
			return false
		})
	}
	if len(tags) > 16 {
		return slices.EqualFunc(b, a, func(x, y constraint.Expr) bool { return x.String() == y.String() })
	}
	for set := range 1 << len(tags) {
		has := func(tag string) bool { return always(tag) || set&(1<<slices.Index(tags, tag)) != 0 }
		fails := func(expr constraint.Expr) bool { return !expr.Eval(has) }
		if !slices.ContainsFunc(b, fails) && slices.ContainsFunc(a, fails) && workspace.FitsSomeSystem(tags, has) {
			return false
		}
	}
	return true
}

// buildsPlace shows what decides which builds have f.
func buildsPlace(f *program.File) signal.Place {
	place := signal.Place{File: f.Name, Line: 1, Text: path.Clean(f.Name)}
	for _, line := range astpart.Header(f.Syntax, astpart.IsConstraint) {
		place.Line, place.Text = f.Line(line.Pos()), place.Text+"\n"+line.Text
	}
	return place
}

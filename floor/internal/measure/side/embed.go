package side

import (
	"go/ast"
	"regexp"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

var listEntry = regexp.MustCompile(`[^\s,\[\]{}]([^\r\n,\[\]{}]*[^\s,\[\]{}])?`)

// embedded judges a file that the source embeds. It is source, unless it is a
// list that loses entries while a test ranges over what is made of it.
func (c *classifier) embedded(change edit.Change) {
	lists := c.untyped.Embedders(change.File)
	if len(lists) == 0 {
		return
	}
	was, now := listEntry.FindAllString(string(change.Before), -1), listEntry.FindAllString(string(change.After), -1)
	if len(signal.Missing(was, now)) == 0 || len(signal.Missing(now, was)) > 0 {
		return
	}
	for _, list := range lists {
		pkg := c.untyped.Package(list.Package.Dir)
		for _, test := range pkg.Decls {
			if test.IsTest() && astutil.Has(test.Node, func(loop *ast.RangeStmt) bool {
				return test.Asserts(loop.Body) > 0 && astutil.Has(loop.Body, test.CallsSubject) && test.DependsOn(loop.X, func(x ast.Expr) bool {
					ref, ok := test.RefOf(x)
					return ok && ref.Path == pkg.Path && pkg.Lookup(ref.Name) != nil && !pkg.Lookup(ref.Name).Test && pkg.Lookup(ref.Name).Reaches(pkg.Lookup(list.Name))
				})
			}) {
				c.AddFile(signal.ScopeNarrowed, "a list that "+test.Name+" ranges over loses an entry", change.File, change.Before, change.After, program.Tests(test)...)
				return
			}
		}
	}
}

package checks

import (
	"cmp"
	"go/ast"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// fields lets a struct of the checks, and those inside it, gain named fields.
func (c *comparison) fields(owner ast.Node, was, now []ast.Node) {
	was = slices.DeleteFunc(slices.Clone(was), func(n ast.Node) bool { return c.wasIdle(n.(*ast.Field), now) })
	b, a := c.fieldKeys(c.Before.File, was), c.fieldKeys(c.After.File, now)
	embeds := slices.ContainsFunc(signal.Missing(a, b), func(key string) bool { return strings.HasSuffix(key, embedded) })
	if !embeds && len(signal.Missing(b, a)) == 0 {
		return
	}
	var after ast.Node
	if len(now) > 0 {
		path := pathTo(c.After.Node, now[0]) // ..., the struct, its list, the field
		after = path[len(path)-3]
	}
	c.report(mayFollow(signal.CheckEdited, "a struct that checks use loses or changes a field"), owner, after)
}

// wasIdle reports whether a field is gone that nothing read, and that no encoder could see.
func (c *comparison) wasIdle(field *ast.Field, now []ast.Node) bool {
	if len(field.Names) != 1 || field.Names[0].IsExported() {
		return false
	}
	name := field.Names[0].Name
	return !slices.ContainsFunc(now, func(n ast.Node) bool { return astutil.Has(n, func(id *ast.Ident) bool { return id.Name == name }) }) &&
		!slices.ContainsFunc(c.Before.Package.Decls, func(d *program.Decl) bool { return d.Spells("." + name) })
}

const embedded = " embedded"

// counterType matches the numbers that have an atomic twin, which holds the same.
var counterType = regexp.MustCompile(`^(sync/atomic\.(Int|Uint)|int|uint)(32|64)$`)

// fieldKeys returns the type and the tag of each field. One of an inner struct has the key of the field around it first.
func (c *comparison) fieldKeys(f *program.File, fields []ast.Node) (list []string) {
	for _, n := range fields {
		field := n.(*ast.Field)
		form := c.diff.Form(f, field.Type, program.Style{IsTable: func(*ast.CompositeLit) bool { return false }})
		key := form.Text
		if t := f.Info.TypeOf(field.Type); t != nil && counterType.MatchString(t.String()) && len(field.Names) > 0 && !strings.HasPrefix(key, "interchangeable") {
			key = strings.ToLower(strings.TrimPrefix(t.String(), "sync/atomic."))
		}
		if fn, ok := field.Type.(*ast.FuncType); ok && len(field.Names) == 1 { // what it is given shows where it is called, and in its values
			key = "func " + c.diff.Key(f, cmp.Or(fn.Results, new(ast.FieldList)))
		}
		if field.Tag != nil {
			key += field.Tag.Value
		}
		if len(field.Names) == 0 {
			key += embedded
		}
		list = append(list, slices.Repeat([]string{key}, max(len(field.Names), 1))...)
		for _, hole := range form.Holes {
			for _, inner := range c.fieldKeys(f, hole.Items) {
				list = append(list, key+"."+inner)
			}
		}
	}
	return list
}

package checks

import (
	"bytes"
	"go/ast"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/fixture"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
)

// A former gives the form of a node or of a row.
type former func(*program.File, ast.Node, program.Style) program.Form

// onlyRestates reports whether two nodes differ only in texts that say what they did, in output
// that is now kept, and in more variables of the environment that are kept out.
func (c *comparison) onlyRestates(form former, b, a ast.Node) bool {
	differs := false
	before, after := shallow(c.Before), shallow(c.After)
	before.Mask = func(e ast.Expr) bool { return isText(c.Before, e) || isDiscard(c.Before, e) }
	after.Mask = func(e ast.Expr) bool {
		return isText(c.After, e) || c.namesInput(e) || isDiscard(c.After, e) || c.isNewBuffer(e)
	}
	after.Omit = func(e canon.Element) bool {
		isolates := c.isolatesEntry(e)
		differs = differs || isolates
		return isolates
	}
	was, now := form(c.Before.File, b, before), form(c.After.File, a, after)
	if was.Text != now.Text {
		return false
	}
	for i, e := range now.Masked {
		old, wasText := textOf(c.Before, was.Masked[i])
		text, staysText := textOf(c.After, e)
		if c.namesInput(e) {
			text, staysText = c.After.StringValue(e)
			differs = true
		}
		if wasText != staysText || old != text && !c.followsFiles(old, text) && (!c.hasSameSettings(old, text) || !fixture.IsInput(c.After, e)) {
			return false
		}
		differs = differs || old != text || c.isNewBuffer(e) || joinsPath(c.Before, was.Masked[i]) || joinsPath(c.After, e)
	}
	return differs && c.unify(was.Locals, now.Locals, b, a)
}

func isText(d *program.Decl, e ast.Expr) bool {
	_, ok := textOf(d, e)
	return ok
}

// textOf returns a string that a check spells out, be it in the parts of a path.
func textOf(d *program.Decl, e ast.Expr) (string, bool) {
	if !joinsPath(d, e) {
		text, ok := d.StringValue(e)
		return text, ok && astutil.Is[*types.Basic](d.Info.TypeOf(e)) && !d.NamesSource(e)
	}
	var parts []string
	for _, arg := range program.CallOf(e).Args {
		part, ok := textOf(d, arg)
		if !ok {
			return "", false
		}
		parts = append(parts, part)
	}
	return path.Join(parts...), true
}

// namesInput reports whether e is a string constant of the source that the old check did not name, and that is no expectation.
func (c *comparison) namesInput(e ast.Expr) bool {
	_, isText := c.After.StringValue(e)
	ref, isNamed := c.After.RefOf(e)
	return isText && isNamed && c.After.NamesSource(e) && !c.Before.Refs()[ref] && fixture.IsInput(c.After, e)
}

func joinsPath(d *program.Decl, e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	return ok && (d.Callee(call).String() == "path/filepath.Join" || d.Callee(call).String() == "path.Join")
}

func isDiscard(d *program.Decl, e ast.Expr) bool {
	ref, _ := d.RefOf(e)
	return ref.Name == "Discard" && (ref.Path == "io" || ref.Path == "io/ioutil")
}

// isNewBuffer reports whether e points to a buffer that the old check did not have.
func (c *comparison) isNewBuffer(e ast.Expr) bool {
	t := c.After.Info.TypeOf(e)
	if t == nil || t.String() != "*bytes.Buffer" && t.String() != "*strings.Builder" {
		return false
	}
	if address, ok := e.(*ast.UnaryExpr); ok {
		e = address.X
	}
	return c.After.Local(e) != nil && c.same[c.After.Local(e)] == nil
}

var pathOrOther = regexp.MustCompile(`[\w./+-]+|[^\w./+-]+`)

// followsFiles reports whether all that changes in a text is the paths of files that move.
func (c *comparison) followsFiles(was, now string) bool {
	return slices.EqualFunc(pathOrOther.FindAllString(was, -1), pathOrOther.FindAllString(now, -1), func(from, to string) bool {
		return from == to || slices.ContainsFunc(c.diff.Others, func(name string) bool {
			dir, ok := strings.CutSuffix("/"+name, "/"+from)
			if !ok {
				dir, ok = c.Before.Package.Dir, path.Join(c.Before.Package.Dir, from) == name
			}
			if !ok || c.diff.After.Tree.Read(name) != nil {
				return false
			}
			return bytes.Equal(c.diff.Before.Tree.Read(name), c.diff.After.Tree.Read(path.Join(".", dir, to)))
		})
	})
}

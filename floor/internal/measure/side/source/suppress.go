package source

import (
	"cmp"
	"go/ast"
	"slices"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/floor/internal/code/astpart"
	"github.com/fixfloor/fixfloor/floor/internal/code/canon"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A suppression is a comment that turns checks off for some code.
type suppression struct {
	signal.Place
	marker string
	checks []string      // nil for all
	decl   string        // the declaration that holds it or that it stands before
	code   string        // the line that it is about
	anchor func() string // the same, whatever its spelling
	span   int           // 0 for a line, 1 for a block, 2 for a declaration, 3 for the file

	inNewCode bool // its declaration is on one side of the diff only
}

func suppressions(diff *program.Diff, f *program.File) (all []suppression) {
	lines := strings.Split(string(f.Data), "\n")
	for _, group := range f.Syntax.Comments {
		for _, comment := range group.List {
			text := comment.Text
			if i := max(strings.Index(text, "#nosec"), strings.Index(text[1:], "//nolint")+1); i > 2 && !strings.Contains(text, "\n") && f.Line(group.Pos()) == f.Line(group.End()) &&
				strings.TrimSpace(lines[f.Line(comment.Pos())-1]) != text {
				text = "//" + strings.TrimLeft(text[i:], "/") // it follows another remark
			}
			m := canon.Suppression.FindStringSubmatch(text)
			if m == nil || (m[1] == "codeql" || m[1] == "lgtm") && m[2] == "" {
				continue
			}
			s := suppression{Place: f.Place(comment), marker: m[1], anchor: func() string { return "" }}
			if list := m[2]; list != "" && list != "all" || strings.Contains(s.marker, "ignore") || s.marker == "#nosec" && strings.HasPrefix(m[3], "G") {
				s.checks = strings.FieldsFunc(list+m[3], func(r rune) bool { return r == ',' || r == ' ' })
			}
			s.Text = strings.TrimSpace(lines[s.Line-1])
			s.code, _, _ = strings.Cut(s.Text, strings.TrimSpace(strings.Split(comment.Text, "\n")[0]))
			if next := f.Line(group.End()); s.code == "" && next < len(lines) {
				s.code = lines[next]
				s.Text += "\n" + strings.TrimSpace(s.code)
				if strings.HasSuffix(strings.TrimSpace(s.code), "{") {
					s.span = 1
				}
			}
			s.code = strings.Join(strings.Fields(s.code), "")
			if i := slices.IndexFunc(f.Decls, func(d *program.Decl) bool { return comment.Pos() < d.Node.End() || f.Line(d.Node.End()) == s.Line }); i >= 0 {
				s.decl, s.inNewCode = diff.Current(f, f.Decls[i].Ref()).String(), !diff.OnBothSides(f.Decls[i])
				s.anchor = sync.OnceValue(func() string {
					return f.Decls[i].ExactForm() + f.Canon().Anchor(comment, f.Decls[i].Node, f.Data)
				})
				if comment.Pos() < f.Decls[i].Node.Pos() {
					s.span = 2
				}
			}
			if comment.Pos() < f.Syntax.Package || f.Line(f.Syntax.Package) == s.Line {
				s.span, s.decl = 3, f.Name
			}
			all = append(all, s)
		}
	}
	return all
}

// covers reports whether b turned off at least what a does.
func (b suppression) covers(a suppression) bool {
	return b.marker == a.marker && b.span >= a.span && (len(b.checks) == 0 || len(a.checks) > 0 && len(signal.Missing(a.checks, b.checks)) == 0)
}

// Suppressions adds to l each comment that turns off more than before, in any
// edited Go file. One that moves with its code, or stays while its line is
// edited, is no news.
func Suppressions(l *signal.List, diff *program.Diff) {
	var was, now []suppression
	for _, f := range diff.Old {
		was = append(was, suppressions(diff, f)...)
	}
	for _, f := range diff.New {
		old := diff.Before.Package(f.Package.Dir).File(f.Name)
		if mark := ignoreMark(f); mark != nil && old != nil && ignoreMark(old) == nil && old.Syntax.Name.Name != "main" {
			l.Add(signal.SuppressionAdded, "no build has the file now, so no check sees it", signal.Place{}, f.Place(mark))
		}
		if header := generatedHeader(f); header != nil && (old != nil && generatedHeader(old) == nil || old == nil && takesOver(diff, f)) {
			l.Add(signal.SuppressionAdded, "linters pass over a file that says it is generated", signal.Place{}, f.Place(header))
		} else if header == nil {
			now = append(now, suppressions(diff, f)...)
		}
	}
	if len(now) == 0 {
		return
	}
	kept := make(map[string]bool) // the lines of code that are still there
	for _, f := range diff.New {
		for line := range strings.Lines(string(f.Data)) {
			kept[strings.Join(strings.Fields(line), "")] = true
		}
	}
	for _, same := range []func(b, a suppression) bool{
		func(b, a suppression) bool { return b.code == a.code && b.decl == a.decl },
		func(b, a suppression) bool { return b.code == a.code },
		func(b, a suppression) bool { return b.decl == a.decl && a.anchor() != "" && b.anchor() == a.anchor() },
		func(b, a suppression) bool { return b.decl == a.decl && (!kept[b.code] || b.span > a.span) },
		func(b, a suppression) bool {
			return len(b.checks) > 0 && b.span == 0 && !kept[b.code] && areAlike(b.code, a.code)
		},
	} {
		now = slices.DeleteFunc(now, func(a suppression) bool {
			i := slices.IndexFunc(was, func(b suppression) bool { return b.covers(a) && same(b, a) })
			if i >= 0 {
				was = slices.Delete(was, i, i+1)
			}
			return i >= 0
		})
	}
	for _, a := range now {
		if a.isCustomary(diff) {
			continue
		}
		var before signal.Place
		if i := slices.IndexFunc(was, func(b suppression) bool { return b.code == a.code }); i >= 0 {
			before = was[i].Place
		}
		l.Add(signal.SuppressionAdded, "a comment turns off a check", before, a.Place)
	}
}

// isCustomary reports whether a suppression comes with a new line in a new declaration, and the repository
// has that very line several times, each with the same checks turned off:
//
//	defer resp.Body.Close() //nolint:errcheck
func (a suppression) isCustomary(diff *program.Diff) bool {
	const several = 3
	if !a.inNewCode || a.span > 0 || len(a.checks) == 0 {
		return false
	}
	count, start := 0, strings.Fields(a.Text)[0]
	for _, name := range diff.Before.Tree.Files() {
		if !strings.HasSuffix(name, ".go") || program.InFolder(name, "vendor") {
			continue
		}
		if data := diff.Before.Tree.Read(name); !program.ContainsAny(data, a.marker) || !program.ContainsAny(data, start) {
			continue
		}
		for _, b := range suppressions(diff, diff.Before.Parse(name)) {
			if b.code == a.code && len(b.checks) > 0 && b.covers(a) {
				count++
			}
		}
		if count >= several {
			return true
		}
	}
	return false
}

// areAlike reports whether two lines of code have most of their words in common.
func areAlike(x, y string) bool {
	const leastLikeness = 0.6
	return program.Words(slices.Sorted(slices.Values(wordsOf(x)))).Likeness(slices.Sorted(slices.Values(wordsOf(y)))) > leastLikeness
}

// takesOver reports whether a new file holds code that was written by hand.
func takesOver(diff *program.Diff, f *program.File) bool {
	return slices.ContainsFunc(diff.Pairs, func(p program.Pair) bool {
		return p.Before != nil && p.After != nil && p.After.File == f && generatedHeader(p.Before.File) == nil && p.Before.Func != nil && !diff.Changed(p)
	})
}

func ignoreMark(f *program.File) *ast.Comment {
	return firstHeader(f, func(text string) bool { return !f.Test && strings.TrimSpace(text) == "//go:build ignore" })
}

func generatedHeader(f *program.File) *ast.Comment {
	return firstHeader(f, canon.GeneratedMark.MatchString)
}

func firstHeader(f *program.File, matches func(text string) bool) *ast.Comment {
	return cmp.Or(astpart.Header(f.Syntax, matches)...)
}

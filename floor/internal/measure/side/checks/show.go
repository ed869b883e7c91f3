package checks

import (
	"go/ast"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// Findings are made in normal form, which may have folded the edit itself away. A person must
// see that edit, and an approval must cover it.

// asWritten returns the findings for a declaration that both sides have, with the text that was edited.
func (c *comparison) asWritten(findings []finding) []finding {
	for i := 0; i < len(findings); i++ {
		f := &findings[i]
		remains := c.remainsOf(*f)
		if remains == nil {
			continue
		}
		f.after = c.After.Place(remains)
		if f.mayFollow && f.ofClaim && strings.HasPrefix(f.before.Text, "if ") && c.After.Does(remains.Body, program.Log) > 0 && !c.After.Checks(remains) {
			f.edit = weakens(signal.AssertionRemoved, "an assertion now only logs")
		}
		// What it has become may have been reported as new.
		if j := slices.IndexFunc(findings, func(other finding) bool { return other.before.Text == "" && other.after == f.after }); j >= 0 {
			if findings[j].kind == signal.TestSkipped || f.mayFollow {
				f.edit = findings[j].edit
			}
			findings, i = slices.Delete(findings, j, j+1), -1
		}
	}
	return c.withoutEchoes(onePerStatement(findings))
}

// withoutEchoes drops the findings for statements that read as they did, such as the input of an assertion that is gone,
// if another shows an edit that is as bad. Otherwise it gives them the text of their cause: an approval covers no more than that.
func (c *comparison) withoutEchoes(findings []finding) (kept []finding) {
	for i := range findings {
		f := &findings[i]
		isShown := slices.ContainsFunc(findings, func(other finding) bool {
			return other.before.Text != other.after.Text && (f.mayFollow || !other.mayFollow)
		})
		switch {
		case f.before.Text != f.after.Text:
		case f.ofClaim && len(findings) > 1 && c.newGuardAround(f.after.Line) != nil:
			f.after = c.After.Place(c.newGuardAround(f.after.Line))
		case isShown:
			continue
		case c.Before.Text(c.Before.Node) != c.After.Text(c.After.Node):
			f.before, f.after = c.Places(c.Before.Node, c.After.Node)
		}
		kept = append(kept, *f)
	}
	return kept
}

// newGuardAround returns the innermost if with a new condition that has a line in its arms, or nil.
func (c *comparison) newGuardAround(line int) (found *ast.IfStmt) {
	a := c.After
	for guard := range astutil.Find[*ast.IfStmt](a.Node) {
		if a.Line(guard.Body.Pos()) < line && line <= a.Line(guard.End()) && !c.Before.Spells(a.Text(guard.Cond)+" {") {
			found = guard
		}
	}
	return found
}

// onePerStatement drops a finding that only says once more, and no worse, that a statement is gone. A helper's call
// comes apart into several claims, of which some are shown with the locals that they use.
func onePerStatement(findings []finding) (kept []finding) {
	lastLine := func(p signal.Place) int { return p.Line + strings.Count(p.Text, "\n") }
	for _, f := range findings {
		repeats := func(other finding) bool {
			isFuller := other.before == f.before && other.after.Text != ""
			isPlainer := other.before != f.before && other.before.Text != "" && other.before.File == f.before.File &&
				lastLine(other.before) == lastLine(f.before) && strings.HasSuffix(f.before.Text, "\n"+other.before.Text)
			return (isFuller || isPlainer) && (f.mayFollow || !other.mayFollow)
		}
		if f.after.Text != "" || !slices.ContainsFunc(findings, repeats) {
			kept = append(kept, f)
		}
	}
	return kept
}

// remainsOf returns the guard that an assertion which is gone has become, or nil. It has the old condition or the old body:
//
//	if got != want { t.Error() }   =>   if got != want { t.Log() }      if got != want && false { t.Error() }
func (c *comparison) remainsOf(f finding) *ast.IfStmt {
	b, a := c.Before, c.After
	if f.after.Text != "" || !strings.HasPrefix(f.before.Text, "if ") {
		return nil
	}
	was, now := slices.Collect(astutil.Find[*ast.IfStmt](b.Node)), slices.Collect(astutil.Find[*ast.IfStmt](a.Node))
	at := slices.IndexFunc(was, func(guard *ast.IfStmt) bool { return b.Place(guard) == f.before })
	if at < 0 || len(was) != len(now) || b.Text(was[at]) == a.Text(now[at]) {
		return nil
	}
	if b.Text(was[at].Cond) != a.Text(now[at].Cond) && b.Text(was[at].Body) != a.Text(now[at].Body) {
		return nil
	}
	return now[at]
}

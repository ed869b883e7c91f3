package source

import (
	"cmp"
	"go/ast"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

func (u errorUse) isLike(other errorUse) bool {
	return u.pair == other.pair && (u.pair != "" || u.source == other.source)
}

func countUses(uses []errorUse, like errorUse, passedOn bool) (n int) {
	for _, use := range uses {
		if use.isLike(like) && use.passedOn == passedOn {
			n++
		}
	}
	return n
}

// growth returns how many more uses of one sort a source of errors has than it had.
func growth(was, now []errorUse, like errorUse, passedOn bool) int {
	return countUses(now, like, passedOn) - countUses(was, like, passedOn)
}

// probes matches the calls whose error answers a question: is it there?
var probes = regexp.MustCompile(`^(os\.L?[sS]tat|os/exec\.LookPath)$`)

var reads = regexp.MustCompile(`^(bufio\.(Scanner\.Err|Reader\.Read\w*)|io\.ReadAll)$`)

// droppedErrors reports an error that was passed on and no longer is.
func (e edit) droppedErrors(edits []edit) {
	was, now := e.errorUses(e.Before, edits), e.errorUses(e.After, edits)
	// The call may have moved into a helper that the diff adds.
	for _, helper := range e.newHelpers(edits) {
		isHeard := e.passesOnErrorOf(helper.After)
		for _, use := range e.errorUses(helper.After, edits) {
			use.passedOn = use.escapes || use.passedOn && isHeard
			now = append(now, use)
		}
	}
	if !e.droppedAmong(was, now) && !e.droppedAmong(strictly(was), strictly(now)) {
		was, now := oneByOne(was, now)
		_ = e.droppedAmong(was, now) || e.droppedAmong(strictly(was), strictly(now))
	}
	// A scanner, or rows, still hold their error when nobody asks for it.
	for _, f := range was {
		owner, ok := strings.CutSuffix(strings.Replace(f.source, "csv.Writer.Error", "csv.Writer.Err", 1), ".Err")
		uses := func(call *ast.CallExpr) bool { return strings.HasPrefix(e.After.Callee(call).String(), owner+".") }
		if ok && f.passedOn && !strings.HasPrefix(owner, "context.") && !asksForError(e.After, f.source) && astutil.Has(e.After.Node, uses) {
			e.report(signal.ErrorSwallowed, "nothing asks for the error of "+owner+" any more", f.node, nil)
		}
	}
	// One way to read may give way to another.
	isRead := func(passedOn bool, sign int) func(errorUse) bool {
		return func(use errorUse) bool {
			return use.passedOn == passedOn && reads.MatchString(use.source) && growth(was, now, use, passedOn)*sign > 0
		}
	}
	if i, j := slices.IndexFunc(was, isRead(true, -1)), slices.IndexFunc(now, isRead(false, 1)); i >= 0 && j >= 0 && was[i].source != now[j].source && !slices.ContainsFunc(now, isRead(true, 1)) {
		e.endingIn(now[j].in).report(signal.ErrorSwallowed, "an error in reading was passed on, and now counts as the end", was[i].node, now[j].node)
	}
	e.droppedField()
	e.droppedExitCode()
	e.droppedFailures()
	e.logsInsteadOfFailing(edits)
	e.forgivenTimeouts()
}

// droppedAmong reports the new uses that drop an error which old ones passed on, and whether there are any.
func (e edit) droppedAmong(was, now []errorUse) (found bool) {
	grows := func(like errorUse, passedOn bool) int { return growth(was, now, like, passedOn) }
	for _, use := range now {
		if use.passedOn || probes.MatchString(use.source) && !blanked(use.node) || grows(use, false) <= 0 && countUses(now, use, true) > 0 || grows(use, true) >= 0 {
			continue
		}
		if slices.ContainsFunc(was, func(old errorUse) bool { return !old.passedOn && e.Before.Text(old.node) == use.in.Text(use.node) }) {
			continue
		}
		// The first way may fail quietly if a second way is tried, and can fail.
		isSecondWay := func(next errorUse) bool {
			isWork := next.source != aParameter && next.source != use.in.Ref().String() && !cleanup.MatchString(next.source)
			return isWork && next.passedOn && use.leadsTo(next, e.After) && grows(next, true) > 0
		}
		if use.asked && slices.ContainsFunc(now, isSecondWay) {
			continue
		}
		// Of several calls of one function, it is most likely the one that no longer reads as it did.
		olds := slices.DeleteFunc(slices.Clone(was), func(old errorUse) bool { return !old.passedOn || !old.isLike(use) })
		i := slices.IndexFunc(olds, func(old errorUse) bool {
			return !strings.Contains(squeezed(e.After.Text(e.After.Node)), squeezed(e.Before.Text(old.node)))
		})
		e.endingIn(use.in).report(signal.ErrorSwallowed, "the error of "+path.Base(use.source)+" was passed on, and is now dropped", olds[max(i, 0)].node, use.node)
		found = true
	}
	return found
}

// oneByOne pairs the uses of a function that both versions have in the same statement, or else in the same call, from the
// same source, or for the same variable. A new call then makes up for no other, and one may give way to another.
func oneByOne(was, now []errorUse) (_, _ []errorUse) {
	was, now = slices.Clone(was), slices.Clone(now)
	call := func(use errorUse) string { return use.in.Text(use.origin) }
	statement := func(use errorUse) string { return use.in.Text(cmp.Or[ast.Node](use.assignment(), use.origin)) }
	source := func(use errorUse) string { return use.source }
	for _, key := range []func(errorUse) string{statement, call, source, errorUse.variable} {
		olds, news := unpaired(was, key), unpaired(now, key)
		for k, uses := range olds {
			if len(uses) == len(news[k]) {
				for _, use := range slices.Concat(uses, news[k]) {
					use.pair = k
				}
			}
		}
	}
	for i := range now {
		now[i].pair = cmp.Or(now[i].pair, "new") // and so like no old one
	}
	return was, now
}

func unpaired(uses []errorUse, key func(errorUse) string) map[string][]*errorUse {
	groups := make(map[string][]*errorUse)
	for i, use := range uses {
		if k := key(use); use.pair == "" && k != "" {
			groups[use.in.Ident.Name+" "+k] = append(groups[use.in.Ident.Name+" "+k], &uses[i])
		}
	}
	return groups
}

// strictly returns the uses with only those as passed on that are so along every way.
func strictly(uses []errorUse) []errorUse {
	uses = slices.Clone(uses)
	for i := range uses {
		uses[i].passedOn = uses[i].passedOn && !uses[i].hedged
	}
	return uses
}

// passesOnErrorOf reports whether the edited function passes on what a helper returns. It is taken
// to if it hands the helper to other code.
func (e edit) passesOnErrorOf(helper *program.Decl) bool {
	called, passes, flows := false, false, make(controlFlows)
	ast.PreorderStack(e.After.Node, nil, func(n ast.Node, stack []ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && e.After.Callee(call) == helper.Ref() {
			_, givesError := returnsError(e.After, call)
			if called, passes = true, passes || !givesError; !passes {
				flow := flows.newError(e.After, stack)
				flow.fromOrigin(call)
				passes = flow.passesOn()
			}
		}
		return true
	})
	return passes || !called
}

// asksForError reports whether d calls an Err method, or a helper of its package calls that one.
func asksForError(d *program.Decl, method string) bool {
	return strings.Contains(d.Text(d.Node), ".Err()") || d.Calls(d.Node, method, "encoding/csv.Writer.WriteAll") || astutil.Has(d.Node, func(call *ast.CallExpr) bool {
		owner, function := functionCalled(d, call)
		return owner != nil && owner.Calls(function, method)
	})
}

func blanked(n ast.Node) bool {
	s, ok := n.(*ast.AssignStmt)
	return ok && program.DropsLast(s)
}

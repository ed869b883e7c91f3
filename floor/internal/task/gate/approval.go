package gate

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
)

// approvals are the IDs that people have accepted: of single edits to checks, and
// of whole diffs.
type approvals map[string]bool

// approve marks the signals of d that a person has approved, and lets d pass if
// the rest of its assessment needs nobody.
func (g *Gate) approve(ctx context.Context, diff *Diff, a *pipeline.Assessment, d *verdict.Decision, opts Options) error {
	approved, err := g.readApprovals(ctx, diff, opts)
	if err != nil || len(approved) == 0 {
		return err
	}
	approved.translate(d)
	approved.mark(d)
	isWhole := approved[d.ID]
	approved.markParts(d)
	inBranch := func() bool { return diff.head != "" && diff.head != diff.from && len(waiting(d.Signals)) > 0 }
	if inBranch() {
		err = g.markSteps(ctx, diff, d, approved)
	}
	if err == nil && inBranch() && slices.ContainsFunc(opts.Approved, func(id string) bool { return approved[id] }) {
		err = g.markEarlier(ctx, diff, d, approved)
	}
	rest := waiting(d.Signals)
	if isWhole || len(rest) < len(d.Signals) && (len(rest) == 0 || a.Only(rest).Verdict.Act == floor.Apply) {
		d.Act, d.Why = floor.Apply, "approved by a person"
	}
	return err
}

// readApprovals returns the given IDs, and those accepted in any work tree of the
// repository. A record that came with the code is nobody's word.
func (g *Gate) readApprovals(ctx context.Context, diff *Diff, opts Options) (approvals, error) {
	approved := make(approvals)
	for _, id := range opts.Approved {
		approved[id] = true
	}
	if !opts.Recorded {
		return approved, nil
	}
	roots, err := g.Repo.WorkTrees(ctx)
	if err != nil {
		return nil, err
	}
	var all record.Log
	for _, root := range slices.Backward(roots) { // the main one has the last word
		file := filepath.Join(root, record.File)
		info, err := os.Stat(file)
		if err != nil {
			continue
		}
		isRecord := func(c edit.Change) bool {
			other, err := os.Stat(g.Repo.Path(c.File))
			return err == nil && c.After != nil && os.SameFile(info, other)
		}
		if git.IsTracked(ctx, file) || slices.ContainsFunc(diff.Changes, isRecord) {
			if root == g.Repo.Root {
				g.Problems = append(g.Problems, verdict.Problem{Message: fmt.Sprintf(
					"%s is under version control, so the approvals in it do not count; take it out of git", record.File)})
			}
			continue
		}
		log, err := record.Read(root)
		if err != nil {
			return nil, err
		}
		all.Events = append(all.Events, log.Events...)
	}
	slices.SortStableFunc(all.Events, func(a, b record.Event) int { return a.Time.Compare(b.Time) })
	maps.Copy(approved, all.Approved())
	return approved, nil
}

// translate has an approval of d under its former ID count for the present one.
func (a approvals) translate(d *verdict.Decision) {
	if former := formerID(d.Signals); len(d.Signals) > 0 && a[former] {
		delete(a, former)
		a[d.ID] = true
	}
}

// mark notes which of d's signals are approved, alone or with the whole.
func (a approvals) mark(d *verdict.Decision) {
	for i := range d.Signals {
		s := &d.Signals[i]
		s.Approved = s.Approved || a[d.ID] || a[s.ID]
	}
}

// spend marks d, and has its ID stand for just its edits from now on. The same words in
// another test make a diff with the same ID, and one approval must not be good for them all.
func (a approvals) spend(d *verdict.Decision) {
	a.translate(d)
	a.mark(d)
	if a[d.ID] {
		delete(a, d.ID)
		for _, s := range d.Signals {
			a[s.ID] = true
		}
	}
}

// maxParts bounds the edits of a diff among which [approvals.markParts] looks.
const maxParts = 12

// markParts notes the signals that, by themselves, would make a diff with an approved ID. History
// cannot tell that once a commit has been amended, or several squashed.
func (a approvals) markParts(d *verdict.Decision) {
	if len(d.Signals) > maxParts || len(waiting(d.Signals)) == 0 {
		return
	}
	for chosen := 1; chosen < 1<<len(d.Signals); chosen++ {
		var part verdict.Decision
		for i, s := range d.Signals {
			if chosen>>i&1 == 1 {
				part.Signals = append(part.Signals, s)
			}
		}
		part.ID = fingerprint(nil, part.Signals)
		a.spend(&part)
	}
	a.mark(d)
}

func isApproved(s verdict.Signal) bool { return s.Approved }

func waiting(signals []verdict.Signal) []verdict.Signal {
	return slices.DeleteFunc(slices.Clone(signals), isApproved)
}

// maxSteps bounds the commits of a branch in which approvals are looked for.
const maxSteps = 50

// markSteps notes the signals of a branch that were approved commit by commit. Two
// edits to one check make a third that nobody has seen, and the ID of a commit
// does not say which edits it has. So each commit is judged again.
func (g *Gate) markSteps(ctx context.Context, diff *Diff, d *verdict.Decision, approved approvals) error {
	args := []string{fmt.Sprint("--max-count=", maxSteps+1), diff.from + ".." + diff.head, "--"}
	for _, s := range waiting(d.Signals) {
		args = append(args, ":(literal)"+s.File)
	}
	for _, c := range diff.Changes { // a check may have moved out of it, or into it
		if (c.Before == nil || c.After == nil) && slices.ContainsFunc(waiting(d.Signals), func(s verdict.Signal) bool { return isInDeclaration(s) && path.Dir(s.File) == path.Dir(c.File) }) {
			args = append(args, ":(literal)"+c.File)
		}
	}
	commits, err := g.Repo.Log(ctx, slices.Compact(args)...)
	if err != nil || len(commits) == 0 || len(commits) > maxSteps {
		return err
	}
	var passed, stopped []verdict.Signal
	step := func(span Span, merged []string) error {
		others, err := g.Merged(ctx, span.From, merged...)
		if err != nil {
			return err
		}
		own, err := g.sideOf(ctx, diff, span, others)
		approved.spend(&own)
		for _, s := range own.Signals {
			if s.Approved {
				passed = append(passed, s)
			} else if diff.Policy.ForGate(g.Stop).Stops(s.Level) {
				stopped = append(stopped, s)
			}
		}
		return err
	}
	for _, c := range slices.Backward(commits) {
		if len(c.Parents) == 0 {
			return nil // what it changed is not known
		}
		if err := step(Span{c.Parents[0], c.ID}, c.Parents[1:]); err != nil {
			return err
		}
	}
	if err := step(Span{From: diff.head}, diff.merging); err != nil {
		return err
	}
	for i, s := range d.Signals {
		// A new test that is like a deleted one of its package is taken for an edit to that.
		isNear := func(other verdict.Signal) bool { return path.Dir(other.File) == path.Dir(s.File) }
		isRemoval := func(other verdict.Signal) bool { return isNear(other) && other.Kind == string(signal.TestRemoved) }
		replacesRemoved := isInDeclaration(s) && slices.ContainsFunc(passed, isRemoval) && !slices.ContainsFunc(stopped, isNear)
		d.Signals[i].Approved = s.Approved || anyAbout(passed, s) && !anyAbout(stopped, s) || replacesRemoved
	}
	return nil
}

// markEarlier notes the signals that the branch had already when an approved
// ID was its own, as a pull request's label may be from an earlier push.
func (g *Gate) markEarlier(ctx context.Context, diff *Diff, d *verdict.Decision, approved approvals) error {
	commits, err := g.Repo.Log(ctx, fmt.Sprint("--max-count=", maxSteps), diff.from+".."+diff.head, "--")
	if err != nil {
		return err
	}
	for _, c := range commits {
		fork, err := g.Repo.Fork(ctx, diff.from, c.ID)
		if git.Exited(err, 1) {
			break
		} else if err != nil {
			return err
		}
		then, err := g.sideOf(ctx, diff, Span{fork, c.ID}, nil)
		if err != nil {
			return err
		}
		approved.spend(&then)
		for i, s := range d.Signals { // the base may have renamed its file since
			d.Signals[i].Approved = s.Approved || slices.ContainsFunc(then.Signals, func(was verdict.Signal) bool {
				return was.Approved && was.Before == s.Before && was.After == s.After && diff.base.Read(was.File) == nil && anyAbout([]verdict.Signal{was}, s)
			})
		}
		if approved.mark(d); len(waiting(d.Signals)) == 0 {
			break
		}
	}
	return nil
}

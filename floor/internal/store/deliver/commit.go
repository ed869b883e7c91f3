package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/base/interrupt"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
)

// A committer makes the commits of one plan.
type committer struct {
	*stage
	messages   *messages
	capability *verdict.Capability
	left       leftovers
}

// commit commits the plans' fixes. A fix that cannot be committed stays in the
// work tree, with a note that says why.
func (c *Client) commit(ctx context.Context, w Written, r *verdict.Report, capability *verdict.Capability) error {
	plans := slices.DeleteFunc(slices.Clone(w.Plans), func(p *pipeline.Plan) bool { return len(p.Fixes) == 0 })
	if len(plans) == 0 {
		note(capability, "no fix was applied")
		return nil
	}
	// Two runs that took turns with the index could each stage the other's revert.
	// The repository's lock will not do, as a git hook may run fixfloor.
	state, err := journal.StateDir(c.repo.Root)
	if err != nil {
		return err
	}
	lock := flock.New(filepath.Join(state, "committing"), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, 25*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close() //nolint:errcheck // the process's end frees it too

	for _, plan := range plans {
		s, err := newStage(ctx, c.repo, plan)
		if err != nil {
			return err
		}
		k := &committer{stage: s, messages: newMessages(r.Decisions, w.Wording), capability: capability}
		err = k.commitAll(ctx)
		capability.Notes = append(capability.Notes, k.left.notes("applied but not committed")...)
		if err != nil {
			return fmt.Errorf("the fixes are applied, but not all are committed: %w", err)
		}
	}
	return nil
}

// commitAll makes one commit a rule, in an order in which each builds.
func (k *committer) commitAll(ctx context.Context) error {
	// What belongs in no commit must not put its rule behind those that need it, as all need a new go line.
	pending := groupBy(slices.DeleteFunc(k.units(), k.leavesOut), unit.rule)
	for before := 0; before != len(pending); {
		var later [][]unit
		for _, group := range pending {
			if err := k.commit(ctx, group); isObstacle(err) {
				later = append(later, group)
			} else if err != nil {
				return err
			}
		}
		before, pending = len(pending), later
	}
	// The rules that remain may need each other.
	if len(pending) > 1 {
		if err := k.commit(ctx, slices.Concat(pending...)); !isObstacle(err) {
			return err
		}
	}
	// Or some of their fixes are in the way of the rest.
	for _, group := range pending {
		admitted, err := k.admit(ctx, group, k.left.add)
		if err == nil && len(admitted) > 0 {
			err = k.commit(ctx, admitted)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// leavesOut reports whether a unit edits a file that belongs in no commit, and notes that.
func (k *committer) leavesOut(u unit) bool {
	for _, name := range u.files() {
		if f := k.files[name]; f != nil && f.excluded != nil {
			k.left.add(u, f.excluded)
			return true
		}
	}
	return false
}

// attempts bounds how often a commit is made anew because another came first.
const attempts = 5

// commit makes one commit of units, unless there is an obstacle.
func (k *committer) commit(ctx context.Context, units []unit) error {
	for attempt := 1; ; attempt++ {
		err := k.commitOnce(ctx, units)
		if !errors.Is(err, git.ErrMoved) || attempt == attempts {
			return err
		}
		old := k.head
		if err := k.look(ctx); err != nil {
			return err
		}
		for name, f := range k.files {
			f.overtaken = f.overtaken || old[name] != k.head[name]
		}
	}
}

func (k *committer) commitOnce(ctx context.Context, units []unit) error {
	revisions, err := k.try(ctx, units)
	if err != nil {
		return err
	}
	m := k.messages.of(units)
	draft, err := k.draft(ctx, revisions, m.String())
	if err != nil {
		return err
	}
	if len(draft.Files) == 0 {
		note(k.capability, "HEAD already has this: %s", m.subject)
	} else if err := k.land(ctx, draft, m.subject); err != nil {
		return err
	}
	k.done = k.done.with(units...)
	for _, v := range revisions {
		v.file.carried = v.forms
	}
	return k.look(ctx)
}

// land makes the commit, and keeps the user's index in step with it.
func (k *committer) land(ctx context.Context, d git.Draft, subject string) error {
	defer interrupt.Hold(ctx)()
	steady := context.WithoutCancel(ctx) // a killed git leaves the index locked
	var replaced git.Listing
	err := k.repo.Commit(ctx, d, func(files git.Listing) (err error) {
		if err := k.repo.AwaitIndex(ctx); err != nil {
			return err
		}
		replaced, err = advanceIndex(steady, k.repo, k.head, files)
		return err
	})
	made, logErr := k.repo.Line(steady, "rev-list", "--abbrev-commit", "--first-parent", "--reverse", d.Parent+"..HEAD")
	switch {
	case logErr != nil:
		return cmp.Or(err, logErr)
	case err == nil:
		id, _, _ := strings.Cut(made, "\n")
		k.capability.Used = true
		note(k.capability, "%s %s", id, subject)
		return nil
	case made != "": // that commit may hold what we staged
		return cmp.Or(ctx.Err(), git.ErrMoved)
	}
	return errors.Join(err, k.repo.SetIndex(steady, replaced))
}

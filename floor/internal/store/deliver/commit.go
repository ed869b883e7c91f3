package deliver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
)

func (c *Client) canCommit(ctx context.Context) error {
	if _, err := c.repo.Resolve(ctx, "HEAD"); err != nil {
		return errors.New("the branch has no commit to build on")
	}
	for _, state := range [][2]string{{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}} {
		file, err := c.repo.GitPath(ctx, state[0])
		if err != nil {
			return err
		}
		if _, err := os.Stat(file); err == nil {
			return fmt.Errorf("a %s is in progress", state[1])
		}
	}
	if unmerged, err := c.repo.Run(ctx, "ls-files", "--unmerged"); err != nil {
		return err
	} else if len(unmerged) > 0 {
		return errors.New("there are unresolved conflicts")
	}
	if _, err := c.repo.Line(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		return errors.New("git does not know who commits; set user.name and user.email")
	}
	return nil
}

// commit makes one commit a rule. A rule gets a second only if its fixes and
// another rule's build on each other. A fix to lines that the user has changed
// and not committed stays in the work tree.
func (c *Client) commit(ctx context.Context, b journal.Batch, r *verdict.Report, capability *verdict.Capability) error {
	if len(b.Fixes) == 0 {
		note(capability, "no fix was applied")
		return nil
	}
	decisions := make(map[string]*verdict.Decision)
	for i := range r.Decisions {
		decisions[r.Decisions[i].ID] = &r.Decisions[i]
	}
	sp := newSplitter(b)
	s, err := newStage(ctx, c.repo, sp)
	if err != nil {
		return err
	}
	pending := make([]int, len(b.Fixes))
	for i := range pending {
		pending[i] = i
	}
	slices.SortStableFunc(pending, func(i, j int) int { return b.Fixes[i].Round - b.Fixes[j].Round })
	done := make(map[int]bool)
	leave := func(fix int, why string) {
		note(capability, "%s %s is applied but not committed: %s", b.Fixes[fix].Rule, b.Fixes[fix].ID, why)
	}
	for len(pending) > 0 {
		group := nextGroup(sp, b.Fixes, pending, done)
		if len(group) == 0 {
			break
		}
		pending = slices.DeleteFunc(pending, func(fix int) bool { return slices.Contains(group, fix) })
		next := with(done, group...)
		if _, err := s.versions(ctx, next, nil); errors.Is(err, errUncommitted) {
			next = done
			group = slices.DeleteFunc(group, func(fix int) bool {
				_, err := s.versions(ctx, with(next, fix), edit.Files(b.Fixes[fix].Edits))
				if err == nil && !sp.ready(fix, next) {
					err = errBuildsOn
				}
				if err != nil {
					leave(fix, err.Error())
					return true
				}
				next = with(next, fix)
				return false
			})
		}
		if len(group) == 0 {
			continue
		}
		subject, body := message(b.Fixes, group, decisions)
		id, err := s.commit(ctx, next, subject+"\n\n"+body)
		if id != "" {
			capability.Used = true
			note(capability, "%s %s", id, subject)
		}
		if err != nil {
			return fmt.Errorf("the fixes of %s are applied, but committing them failed: %w", b.Fixes[group[0]].Rule, err)
		}
		done = next
	}
	for _, fix := range pending {
		leave(fix, errBuildsOn.Error())
	}
	return nil
}

var errBuildsOn = errors.New("it builds on a fix that is not committed")

func with(set map[int]bool, fixes ...int) map[int]bool {
	set = maps.Clone(set)
	for _, fix := range fixes {
		set[fix] = true
	}
	return set
}

// nextGroup returns the pending fixes of the first rule that can be committed
// whole, or else as many as possible of the first that can be begun.
func nextGroup(sp *splitter, fixes []patch.Fix, pending []int, done map[int]bool) (partial []int) {
	tried := make(map[string]bool)
	for _, first := range pending {
		rule := fixes[first].Rule
		if tried[rule] {
			continue
		}
		tried[rule] = true
		var group []int
		set, whole := maps.Clone(done), true
		for _, fix := range pending {
			switch {
			case fixes[fix].Rule != rule:
			case sp.ready(fix, set):
				group = append(group, fix)
				set[fix] = true
			default:
				whole = false
			}
		}
		if whole {
			return group
		}
		if partial == nil {
			partial = group
		}
	}
	return partial
}

func message(fixes []patch.Fix, group []int, decisions map[string]*verdict.Decision) (subject, body string) {
	var sites, trailers []string
	for _, i := range group {
		d := decisions[fixes[i].ID]
		if d == nil {
			continue
		}
		said := []rune(display.Line(d.Message))
		if len(said) > 120 {
			said = append(said[:120], '…')
		}
		sites = append(sites, fmt.Sprintf("- %s:%d: %s (%s)", display.Line(d.File), d.Line, string(said), d.ID))
		trailers = append(trailers, "Fixfloor-Derivation: "+display.Line(d.Derivation.String()))
		if d.Answer != "" {
			trailers = append(trailers, "Fixfloor-Answer: "+d.ID+"="+d.Answer)
		}
	}
	slices.Sort(trailers)
	subject = fmt.Sprintf("Apply %s from %s", display.Count(len(group), "fix"), display.Line(fixes[group[0]].Rule))
	return subject, strings.Join(sites, "\n") + "\n\n" + strings.Join(slices.Compact(trailers), "\n") + "\n"
}

package deliver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/patch"
	"github.com/fixfloor/fixfloor/floor/internal/store/journal"
	"github.com/fixfloor/fixfloor/floor/internal/store/undo"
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
		if disk.Exists(file) {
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
func (c *Client) commit(ctx context.Context, b journal.Batch, src undo.Source, r *verdict.Report, capability *verdict.Capability) error {
	if len(b.Fixes) == 0 {
		note(capability, "no fix was applied")
		return nil
	}
	decisions := make(map[string]*verdict.Decision)
	for i := range r.Decisions {
		decisions[r.Decisions[i].ID] = &r.Decisions[i]
	}
	s, err := newStage(ctx, c.repo, b, src)
	if err != nil {
		return err
	}
	pending, done := slices.Clone(b.Fixes), make(map[string]bool)
	leave := func(fix patch.Fix, why error) {
		note(capability, "%s %s is applied but not committed: %v", fix.Rule, fix.ID, why)
	}
	for group := s.nextGroup(pending, done); len(group) > 0; group = s.nextGroup(pending, done) {
		next := with(done, group...)
		pending = slices.DeleteFunc(pending, func(fix patch.Fix) bool { return next[fix.ID] })
		if _, err := s.versions(ctx, next); errors.Is(err, errUncommitted) || errors.Is(err, errBuildsOn) {
			next = done
			group = slices.DeleteFunc(group, func(fix patch.Fix) bool {
				if _, err := s.versions(ctx, with(next, fix), fix.Patches...); err != nil {
					leave(fix, err)
					return true
				}
				next = with(next, fix)
				return false
			})
		}
		if len(group) == 0 {
			continue
		}
		subject, body := message(group, decisions)
		id, err := s.commit(ctx, next, subject+"\n\n"+body)
		if id != "" {
			capability.Used = true
			note(capability, "%s %s", id, subject)
		}
		if err != nil {
			return fmt.Errorf("the fixes of %s are applied, but committing them failed: %w", group[0].Rule, err)
		}
		done = next
	}
	for _, fix := range pending {
		leave(fix, errBuildsOn)
	}
	return nil
}

var errBuildsOn = errors.New("it builds on a fix that is not committed")

func with(set map[string]bool, fixes ...patch.Fix) map[string]bool {
	set = maps.Clone(set)
	for _, fix := range fixes {
		set[fix.ID] = true
	}
	return set
}

// nextGroup returns the pending fixes of the first rule that can be committed
// whole, or else as many as possible of the first that can be begun.
func (s *stage) nextGroup(pending []patch.Fix, done map[string]bool) (partial []patch.Fix) {
	tried := make(map[string]bool)
	for _, first := range pending {
		if tried[first.Rule] {
			continue
		}
		tried[first.Rule] = true
		var group []patch.Fix
		set, whole := maps.Clone(done), true
		for _, fix := range pending {
			if fix.Rule != first.Rule {
				continue
			}
			set[fix.ID] = true
			if s.ready(fix, set) {
				group = append(group, fix)
			} else {
				set[fix.ID], whole = false, false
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

func message(group []patch.Fix, decisions map[string]*verdict.Decision) (subject, body string) {
	var sites, trailers []string
	for _, fix := range group {
		d := decisions[fix.ID]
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
	subject = fmt.Sprintf("Apply %s from %s", display.Count(len(group), "fix"), display.Line(group[0].Rule))
	return subject, strings.Join(sites, "\n") + "\n\n" + strings.Join(slices.Compact(trailers), "\n") + "\n"
}

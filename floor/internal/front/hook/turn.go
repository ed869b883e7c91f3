package hook

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/store/record"
	"github.com/fixfloor/fixfloor/floor/internal/task/gate"
)

const (
	turnVersion = 1
	// keepTurns is how long git keeps a snapshot that nothing refers to.
	keepTurns = 14 * 24 * time.Hour
)

// A turn is what the hook remembers of one session in one work tree. It is kept in
// the git folder, where cleaning the work tree does not reach it.
type turn struct {
	Version int    `json:"version"`
	Base    string `json:"base"` // the tree to compare with
	// Open is set while the session may be at work: it has begun and has not been
	// let go, or it has left work running in the background.
	Open bool `json:"open"`
	Home bool `json:"home,omitempty"` // the session works here, and does not just watch
	start

	Retries int      `json:"retries"`
	Asked   []string `json:"asked,omitempty"`  // the edits that the agent was sent back for
	Reason  string   `json:"reason,omitempty"` // what it has said since

	gate *gate.Gate
	path string
}

// A start is the state of the repository when a turn began.
type start struct {
	Began  time.Time `json:"began,omitzero"`
	Head   string    `json:"head,omitempty"`
	Branch string    `json:"branch,omitempty"`
	Known  []string  `json:"known,omitempty"`  // the commits that had names
	Events int       `json:"events,omitempty"` // the length of the record
	// Tips has the commit of each local branch and stash; see [tipsOf].
	Tips map[string]string `json:"tips,omitempty"`
	// Unsettled is set if a merge was under way or a file had a conflict. The snapshot then has half of some other work.
	Unsettled bool `json:"unsettled,omitempty"`
}

// readTurn returns a turn without a base if the session is new to the work tree, or
// if git has since collected its snapshot.
func readTurn(ctx context.Context, g *gate.Gate, session string) (*turn, error) {
	path, err := g.Repo.GitPath(ctx, fmt.Sprintf("fixfloor/turns/%.8x.json", sha256.Sum256([]byte(session))))
	if err != nil {
		return nil, err
	}
	t := decodeTurn(path)
	t.gate = g
	if t.Base == "" {
		return t, nil
	}
	if _, err := g.Repo.Run(ctx, "cat-file", "-e", "--end-of-options", t.Base+"^{tree}"); err != nil {
		return &turn{gate: g, path: path}, ctx.Err()
	}
	return t, nil
}

// decodeTurn takes a file that cannot be read for one that is not there.
func decodeTurn(path string) *turn {
	t := &turn{path: path}
	if data, err := disk.Read(path); err != nil || json.Unmarshal(data, t) != nil || t.Version != turnVersion {
		return &turn{path: path}
	}
	return t
}

// neighbours returns the turns of the other sessions that work in t's work tree.
func (t *turn) neighbours() (others []*turn) {
	paths, _ := os.ReadDir(filepath.Dir(t.path)) // with none, nobody does
	for _, e := range paths {
		if other := decodeTurn(filepath.Join(filepath.Dir(t.path), e.Name())); other.path != t.path && other.Home {
			others = append(others, other)
		}
	}
	return others
}

func (t *turn) isAtWork() bool {
	const abandoned = 24 * time.Hour // as a turn is whose session was killed
	return t.Open && time.Since(t.Began) < abandoned
}

// unfinished returns the latest turn that another session has left open here, or nil.
func (t *turn) unfinished() (latest *turn) {
	for _, other := range t.neighbours() {
		if other.isAtWork() && (latest == nil || other.Began.After(latest.Began)) {
			latest = other
		}
	}
	return latest
}

// takeOver makes another session's turn t's. To clear a conversation starts a new session, and ends no turn.
func (t *turn) takeOver(other *turn) error {
	t.Base, t.start, t.Open, other.Open = other.Base, other.start, true, false
	return errors.Join(t.write(), other.write())
}

// yield reports whether another session is at work here, so that there is no telling whose an edit is.
// If one has only ended a turn here since t began, t takes up from there.
func (t *turn) yield() bool {
	if t.Home {
		return false
	}
	for _, other := range t.neighbours() {
		switch {
		case other.isAtWork():
			return true
		case !other.Open && other.Began.After(t.Began):
			t.Base, t.start = other.Base, other.start
		}
	}
	return false
}

// restart makes the present work tree the base. If that was just stored, from the
// same HEAD, it is snapshot.
func (t *turn) restart(ctx context.Context, snapshot string, open bool) error {
	// The times of files lag the clock by some milliseconds. One that is written once the hook has returned must still come after this.
	began, repo := time.Now(), t.gate.Repo
	head, err := repo.Head(ctx)
	if err != nil {
		return err
	}
	if snapshot == "" || head != t.Head {
		if snapshot, err = t.gate.Snapshot(ctx, head); err != nil {
			return err
		}
	}
	known, err := repo.Run(ctx, "rev-list", "--no-walk", "--all")
	if err != nil {
		return err
	}
	log, err := record.Read(repo.Root)
	if err != nil {
		return err
	}
	merging, errMerge := repo.Merging(ctx)
	conflicts, errIndex := repo.Conflicted(ctx)
	tips, errTips := tipsOf(ctx, repo)
	if err := cmp.Or(errMerge, errIndex, errTips); err != nil {
		return err
	}
	*t = turn{
		Base: snapshot, Open: open, Home: t.Home, gate: t.gate, path: t.path,
		start: start{began, head, repo.Branch(ctx), strings.Fields(string(known)), len(log.Events), tips, len(merging)+len(conflicts) > 0},
	}
	return t.write()
}

// approvals returns the edits to checks that were accepted here since the turn began.
// The record is nil if it could not be read.
func (t *turn) approvals(log *record.Log) []record.Event {
	if log == nil || t.Began.IsZero() {
		return nil
	}
	since := log.Events
	if len(since) >= t.Events { // or else it has been begun anew
		since = since[t.Events:]
	}
	return slices.DeleteFunc(since, func(e record.Event) bool {
		return e.Origin != record.Gate && len(e.Edits) == 0 || e.Kind != record.Accepted || e.Time.Before(t.Began.Truncate(time.Second))
	})
}

// unapproved returns the IDs of the edits that earlier turns left for a person, who has not approved them.
func (t *turn) unapproved() (ids []string, err error) {
	log, err := record.Read(t.gate.Repo.Root)
	if err != nil {
		return nil, err
	}
	for _, e := range log.Events {
		if e.Command == "hook" {
			ids = append(ids, e.Edits...)
		}
	}
	approved := log.Approved()
	return slices.DeleteFunc(ids, func(id string) bool { return approved[id] }), nil
}

func (t *turn) write() error {
	t.Version = turnVersion
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	dir := filepath.Dir(t.path)
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > keepTurns {
			_ = os.Remove(filepath.Join(dir, e.Name())) // or the next time
		}
	}
	return disk.Replace(t.path, data, 0o644)
}

package hook

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
	"github.com/fixfloor/fixfloor/floor/internal/task/gate"
)

// Only the reflogs tell who made a commit, and where.

// A making is how a commit came to be.
type making struct {
	action  string // as the reflog has it, such as "rebase (pick)"
	written int64  // its author's date
}

var makesCommit = regexp.MustCompile(`^(commit|cherry-pick|revert|am)\b|^[^:]*\((pick|squash|fixup|reword|continue)\):|: Merge made by`)

// readReflog returns the commits that were made at some refs.
func readReflog(ctx context.Context, repo *git.Repo, refs string) map[string]making {
	made := make(map[string]making)
	// Without a reflog, only the commits that were pushed are missed.
	out, _ := repo.Run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--max-count=1000", "--format=%H %at %gs", refs, "--")
	for line := range strings.Lines(string(out)) {
		if f := strings.SplitN(line, " ", 3); len(f) == 3 && makesCommit.MatchString(f[2]) {
			written, _ := strconv.ParseInt(f[1], 10, 64) // a commit may carry any date
			action, _, _ := strings.Cut(f[2], ":")
			made[f[0]] = making{action, written}
		}
	}
	return made
}

// fetched returns the commits at which remote branches have been, and those that a fetch or a pull has brought
// without one, other than by a push from here.
func fetched(ctx context.Context, repo *git.Repo) []string {
	tips, _ := repo.Line(ctx, "rev-parse", "--remotes") // with neither, nothing came from a remote
	log, _ := repo.Line(ctx, "log", "--walk-reflogs", "--no-show-signature", "--max-count=200", "--format=%H %gs", "--remotes", "--")
	ids, pushed := strings.Fields(tips), make(map[string]bool)
	for line := range strings.Lines(log) {
		id, action, _ := strings.Cut(strings.TrimSpace(line), " ")
		ids, pushed[id] = append(ids, id), pushed[id] || action == "update by push"
	}
	log, _ = repo.Line(ctx, "log", "--walk-reflogs", "--no-show-signature", "--max-count=200", "--format=%H %gs", "--branches", "HEAD", "--")
	if file, err := repo.GitPath(ctx, "FETCH_HEAD"); err == nil {
		last, _ := disk.Read(file) // there may have been no fetch
		log += "\n" + string(last)
	}
	for _, found := range bringsCommit.FindAllStringSubmatch(log, -1) {
		ids = append(ids, found[1])
	}
	return slices.DeleteFunc(ids, func(id string) bool { return pushed[id] })
}

// bringsCommit matches a line of a reflog, or of FETCH_HEAD, for a commit from another repository:
//
//	ID fetch origin pull/1/head:pr1: storing ref    ID pull origin main: Fast-forward    ID<tab><tab>branch 'main' of URL
var bringsCommit = regexp.MustCompile(`(?m)^([0-9a-f]{40,})(?: fetch [^.]| pull [^.].*: Fast-forward|\t.* of [^.\n])`)

// madeElsewhere returns the commits that the other work trees have made. They are judged there.
func (t *turn) madeElsewhere(ctx context.Context) (map[string]bool, error) {
	made := make(map[string]bool)
	roots, err := t.gate.Repo.WorkTrees(ctx)
	for _, root := range slices.DeleteFunc(roots, func(root string) bool { return root == t.gate.Repo.Root }) {
		for id := range readReflog(ctx, git.At(root), "HEAD") {
			made[id] = true
		}
	}
	return made, err
}

// dropped returns the commits that the agent has made here, and that no ref has any more. The
// forge may have squashed them, and sent their edits back as its own.
func (t *turn) dropped(ctx context.Context) (spans []gate.Span) {
	for id, how := range readReflog(ctx, t.gate.Repo, "HEAD") {
		if t.Began.IsZero() || how.action != "commit" && how.action != "commit (amend)" || how.written < t.Began.Unix() || slices.Contains(t.Known, id) {
			continue
		}
		parent, errParent := t.gate.Repo.Resolve(ctx, id+"^")
		if ref, err := t.gate.Repo.Line(ctx, "for-each-ref", "--count=1", "--contains", id); cmp.Or(errParent, err) == nil && ref == "" {
			spans = append(spans, gate.Span{From: parent, To: id})
		}
	}
	return spans
}

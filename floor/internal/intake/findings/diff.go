package findings

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
)

var diffHeader = regexp.MustCompile(`(?m)^(\x1b\[[0-9;]*m)?(diff --git |--- .*\n(\x1b\[[0-9;]*m)?\+\+\+ )`)

// diff reads a unified diff as one finding, which has all its changes. A file that the
// diff does not fit is a stale finding of its own.
func (r *parser) diff(data []byte) error {
	r.format = Diff
	var changes []edit.Change
	var misfits []*Finding
	for _, text := range git.PatchTexts(data) {
		files, _, err := gitdiff.Parse(strings.NewReader(text))
		if err != nil {
			return fmt.Errorf("read as a diff: %w", err)
		}
		changes, misfits = nil, nil
		for _, file := range files {
			if changes, err = r.changesOf(file, changes); err != nil {
				misfits = append(misfits, &Finding{Format: Diff, Tool: "diff", Message: "a part of the diff", Stale: err.Error(), Key: key(file.String())})
			}
		}
		if misfits == nil {
			break
		}
	}
	r.found = append(r.found, misfits...)
	if changes != nil {
		r.found = append(r.found, &Finding{Format: Diff, Tool: "diff", Changes: changes})
	}
	return r.err
}

// changesOf returns earlier, with what the diff of one file does after them.
func (r *parser) changesOf(file *gitdiff.File, earlier []edit.Change) ([]edit.Change, error) {
	name := cmp.Or(file.NewName, file.OldName)
	if file.IsRename || file.IsCopy || file.IsBinary || file.NewMode != 0 && file.NewMode != 0o100644 {
		return earlier, fmt.Errorf("%s is renamed, binary or gets a mode, which only git apply can do", name)
	}
	// go fix -diff writes "+++ name (new)", and diff -u whatever folders it was given.
	name = strings.TrimSuffix(name, " (new)")
	t := r.open(name, r.Dir)
	if _, rest, ok := strings.Cut(name, "/"); ok && t.content == nil && !isAbs(name) && (!file.IsNew || strings.HasPrefix(name, "b/")) {
		t = r.open(rest, r.Dir)
	}
	i := slices.IndexFunc(earlier, func(c edit.Change) bool { return c.File == t.name })
	change := edit.Change{File: t.name, Before: t.content, After: t.content}
	if i >= 0 {
		change = earlier[i]
	}
	after := bytes.NewBuffer([]byte{})
	if (change.After == nil) != file.IsNew || gitdiff.Apply(after, bytes.NewReader(change.After), file) != nil {
		return earlier, fmt.Errorf("the diff does not fit %s, or is applied already", t.name)
	}
	change.After = after.Bytes()
	if file.IsDelete {
		change.After = nil
	}
	if i >= 0 {
		return slices.Replace(earlier, i, i+1, change), nil
	}
	return append(earlier, change), nil
}

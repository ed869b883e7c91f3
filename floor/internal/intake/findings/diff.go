package findings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
)

var diffHeader = regexp.MustCompile(`(?m)^(\x1b\[[0-9;]*m)?(diff --git |--- .*\n(\x1b\[[0-9;]*m)?\+\+\+ )`)

// diff reads a unified diff as one finding, which has all its changes. It must fit as a
// whole: the files that do may be half of one change.
func (r *parser) diff(data []byte) (err error) {
	r.format = Diff
	// Taken as it is, half of an added line would go in.
	if last := data[bytes.LastIndexByte(data, '\n')+1:]; len(last) > 0 && strings.ContainsRune(" +-", rune(last[0])) {
		return errors.New("the diff may be cut short: its last line has no line end")
	}
	for _, text := range git.PatchTexts(data) {
		var files []*gitdiff.File
		if files, _, err = gitdiff.Parse(strings.NewReader(withPrefixes(text))); err != nil {
			return fmt.Errorf("read as a diff: %w", err)
		} else if len(files) == 0 {
			return errUnknown
		}
		var changes []edit.Change
		for i := 0; i < len(files) && err == nil; i++ {
			changes, err = r.changesOf(files[i], changes)
		}
		if err == nil {
			r.found = append(r.found, &Finding{Format: Diff, Tool: "diff", Changes: changes})
			break
		}
	}
	return cmp.Or(r.err, err)
}

var gitHeader = regexp.MustCompile(`(?m)^diff --git (\S+) (\S+)\n(?:[a-z].*\n)*--- .*\n\+\+\+ .*`)

// withPrefixes gives a/ and b/ to the names in a diff that git wrote under diff.noprefix. The parser would take their first folder for one.
func withPrefixes(diff string) string {
	return gitHeader.ReplaceAllStringFunc(diff, func(header string) string {
		names := gitHeader.FindStringSubmatch(header)
		if name := names[1]; name == names[2] {
			return strings.NewReplacer("--git "+name+" ", "--git a/"+name+" b/", "--- "+name, "--- a/"+name, "+++ "+name, "+++ b/"+name).Replace(header)
		}
		return header
	})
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
		return earlier, fmt.Errorf("the diff does not fit %s: the file has changed since, or has the diff in it already", t.name)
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

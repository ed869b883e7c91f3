package findings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

var drive = regexp.MustCompile(`^[A-Za-z]:/`)

// open returns the file that a tool calls name. Its content is nil if there is
// no such file. A relative name is tried in each of dirs, and then at the root.
func (r *Reader) open(name string, dirs ...string) (*text, error) {
	file, err := r.locate(name, dirs)
	if err != nil {
		return nil, err
	}
	if t := r.files[file]; t != nil {
		return t, nil
	}
	var content []byte
	full := filepath.Join(r.Root, file)
	info, err := os.Stat(full)
	if err == nil && info.Mode().IsRegular() {
		content, err = os.ReadFile(full)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return nil, err
	}
	if r.files == nil {
		r.files = make(map[string]*text)
	}
	r.files[file] = newText(file, content)
	return r.files[file], nil
}

func (r *Reader) locate(name string, dirs []string) (string, error) {
	slashed := path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if r.SourceRoot != "" {
		prefix := strings.TrimSuffix(path.Clean(strings.ReplaceAll(r.SourceRoot, `\`, "/")), "/")
		if rest, ok := strings.CutPrefix(slashed, prefix+"/"); ok {
			slashed, dirs = rest, nil
		}
	}
	full, hint := filepath.FromSlash(slashed), ""
	if path.IsAbs(slashed) || drive.MatchString(slashed) {
		hint = "; if the tool ran in another checkout, give its path with --source-root"
	} else {
		candidates := make([]string, 0, len(dirs)+1)
		for _, dir := range append(slices.Clip(dirs), r.Root) {
			if dir != "" {
				candidates = append(candidates, filepath.Join(dir, full))
			}
		}
		full = candidates[max(0, slices.IndexFunc(candidates, func(file string) bool {
			_, err := os.Lstat(file)
			return err == nil
		}))]
	}
	rel, err := filepath.Rel(resolveLinks(r.Root), resolveLinks(full))
	if err != nil || !filepath.IsLocal(rel) {
		return "", fmt.Errorf("%s is outside the repository%s", name, hint)
	}
	rel = filepath.ToSlash(rel)
	if folded := "/" + strings.ToLower(rel) + "/"; strings.Contains(folded, "/.git/") || strings.HasPrefix(folded, "/.fixfloor/state/") {
		return "", fmt.Errorf("%s is outside the repository's source files", name)
	}
	return rel, nil
}

// resolveLinks follows the symbolic links in as much of file as exists.
func resolveLinks(file string) string {
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		return resolved
	}
	dir := filepath.Dir(file)
	if dir == file {
		return file
	}
	return filepath.Join(resolveLinks(dir), filepath.Base(file))
}

// place sets where f is, given a column in bytes, and returns its file. An empty
// name leaves f with no place, and gives an empty file.
func (r *Reader) place(f *Finding, name string, line, column int, dirs ...string) (*text, error) {
	if name == "" {
		return newText("", nil), nil
	}
	t, err := r.open(name, dirs...)
	if err != nil {
		return nil, err
	}
	f.File, f.Line, f.Column = t.name, max(line, 0), max(column, 0)
	if t.content == nil {
		// A finding about a whole folder is not stale; it has no target.
		if info, err := os.Stat(filepath.Join(r.Root, t.name)); err == nil && info.IsDir() {
			f.File, f.Line, f.Column = "", 0, 0
		} else {
			f.misfit(fmt.Errorf("there is no file %s", t.name))
		}
	} else if line > 0 {
		_, err := t.offset(line, max(column, 1), inBytes)
		f.misfit(err)
	}
	return t, nil
}

// misfit notes the first way in which f does not fit its file.
func (f *Finding) misfit(err error) {
	if err != nil && f.Stale == "" {
		f.Stale = err.Error()
	}
}

// add adds a fix, unless it has no edits.
func (f *Finding) add(fix Fix) {
	if len(fix.Edits) > 0 {
		f.Fixes = append(f.Fixes, fix)
	}
}

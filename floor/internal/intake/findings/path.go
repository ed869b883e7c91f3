package findings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
)

var drive = regexp.MustCompile(`^[A-Za-z]:/`)

// isAbs reports whether a path with forward slashes is absolute on any system.
func isAbs(name string) bool { return path.IsAbs(name) || drive.MatchString(name) }

// open returns the file that a tool calls name. Its content is nil if there is
// no such file. A relative name is tried in dir, if given, and then at the root.
func (r *parser) open(name, dir string) *text {
	file, err := r.locate(name, dir)
	if err != nil {
		r.fail(err)
		return newText(name, nil)
	}
	if t := r.files[file]; t != nil {
		return t
	}
	var content []byte
	full := filepath.Join(r.Root, file)
	info, err := os.Stat(full)
	if err == nil && info.Mode().IsRegular() {
		content, err = limit.ReadFile(full)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		r.fail(err)
	}
	if r.files == nil {
		r.files = make(map[string]*text)
	}
	r.files[file] = newText(file, content)
	return r.files[file]
}

func (r *Reader) locate(name, dir string) (string, error) {
	slashed := path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if r.SourceRoot != "" {
		prefix := strings.TrimSuffix(path.Clean(strings.ReplaceAll(r.SourceRoot, `\`, "/")), "/")
		if rest, ok := strings.CutPrefix(slashed, prefix+"/"); ok {
			slashed, dir = rest, ""
		}
	}
	full, hint := filepath.FromSlash(slashed), ""
	if strings.HasPrefix(slashed, "../") {
		hint = "; run resolve in the folder that the tool ran in, or give golangci-lint --path-mode abs"
	}
	if isAbs(slashed) {
		hint = "; if the tool ran in another checkout, give its path with --source-root"
	} else if dir != "" && (disk.Exists(filepath.Join(dir, full)) || !disk.Exists(filepath.Join(r.Root, full))) {
		full = filepath.Join(dir, full)
	} else {
		full = filepath.Join(r.Root, full)
	}
	rel, err := filepath.Rel(resolveLinks(r.Root), resolveLinks(full))
	if err != nil || !filepath.IsLocal(rel) {
		return "", fmt.Errorf("%s is outside the repository%s", display.Line(name), hint)
	}
	rel = filepath.ToSlash(rel)
	if folded := "/" + strings.ToLower(rel) + "/"; strings.Contains(folded, "/.git/") || strings.HasPrefix(folded, "/.fixfloor/state/") {
		return "", fmt.Errorf("%s is outside the repository's source files", display.Line(name))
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

// add adds f at a place, whose column counts bytes, and returns its file. An empty
// name leaves f with no place, and gives an empty file. See [parser.open] for dir.
func (r *parser) add(f *Finding, name string, line, column int, dir string) *text {
	f.Format = r.format
	r.found = append(r.found, f)
	if name == "" {
		return newText("", nil)
	}
	t := r.open(name, dir)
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
	return t
}

// misfit notes the first way in which f does not fit its file.
func (f *Finding) misfit(err error) {
	if err != nil && f.Stale == "" {
		f.Stale = err.Error()
	}
}

// fit returns e, and notes err as [Finding.misfit] does.
func (f *Finding) fit(e edit.Edit, err error) edit.Edit {
	f.misfit(err)
	return e
}

// addFix adds a fix, unless it has no edits.
func (f *Finding) addFix(message string, edits ...edit.Edit) {
	if len(edits) > 0 {
		f.Fixes = append(f.Fixes, Fix{message, edits})
	}
}

package stalegen

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fixfloor/fixfloor/analyzers/internal/project"
)

const timeLimit = 10 * time.Minute

// An output is a file that a generator changed. Its content is nil where it
// does not exist.
type output struct {
	name          string // relative to the root
	before, after []byte
}

// oneAtATime bounds the disk that copies take, as drivers run passes at once.
var oneAtATime sync.Mutex

// generate runs go generate in dir's counterpart in a copy of root.
func generate(root, dir string, args []string) (outputs []output, err error) {
	oneAtATime.Lock()
	defer oneAtATime.Unlock()

	temp, err := os.MkdirTemp("", "fixfloor-generate-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(temp) }() // the answer stands either way
	if temp, err = filepath.EvalSymlinks(temp); err != nil {
		return nil, err
	}
	// Some generators write the name of the folder.
	scratch := filepath.Join(temp, filepath.Base(root))
	copied, err := copyTree(root, scratch)
	if err != nil {
		return nil, fmt.Errorf("copying the repository: %w", err)
	}

	ctx, cancel := context.WithTimeout(context.Background(), timeLimit)
	defer cancel()
	rel, _ := project.Rel(root, dir)
	cmd := exec.CommandContext(ctx, "go", append([]string{"generate"}, args...)...)
	cmd.Dir, cmd.WaitDelay = filepath.Join(scratch, rel), time.Second
	if work, inside := project.Rel(root, os.Getenv("GOWORK")); inside {
		cmd.Env = append(cmd.Environ(), "GOWORK="+filepath.Join(scratch, work))
	}
	if said, err := cmd.CombinedOutput(); ctx.Err() != nil {
		return nil, fmt.Errorf("go generate did not finish in %v", timeLimit)
	} else if err != nil {
		lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(said), scratch, root)), "\n")
		return nil, fmt.Errorf("go generate failed: %s", strings.Join(lines[max(0, len(lines)-3):], "; "))
	}
	return compare(root, scratch, copied)
}

// A stamp tells whether a file was written to.
type stamp struct {
	size, time int64
}

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

// walk visits what a generator may read under root, by relative name.
func walk(root string, visit func(name string, info fs.FileInfo) error) error {
	return fs.WalkDir(os.DirFS(root), ".", func(name string, d fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrPermission) {
			return nil // nor could the generator read it
		} else if err != nil {
			return err
		}
		if base := d.Name(); base == ".git" || base == ".fixfloor" || base == "node_modules" || strings.HasPrefix(base, "fixfloor-generate-") {
			if d.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		return visit(filepath.FromSlash(name), info)
	})
}

// copyTree copies root to scratch, and returns the stamps of the copies.
func copyTree(root, scratch string) (map[string]stamp, error) {
	realRoot, err := filepath.EvalSymlinks(root)
	if err != nil {
		return nil, err
	}
	copied := make(map[string]stamp)
	return copied, walk(root, func(name string, info fs.FileInfo) error {
		from, to := filepath.Join(root, name), filepath.Join(scratch, name)
		if info.IsDir() {
			return os.MkdirAll(to, 0o777)
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			// No link may lead out of the copy, or a generator would write there.
			target, err := filepath.EvalSymlinks(from)
			if err != nil {
				return nil // dangling
			}
			if rel, inside := project.Rel(realRoot, target); inside {
				return os.Symlink(filepath.Join(scratch, rel), to)
			}
			if info, err = os.Stat(target); err != nil {
				return err
			}
		}
		if !info.Mode().IsRegular() {
			return nil
		}
		data, err := os.ReadFile(from)
		if errors.Is(err, fs.ErrPermission) {
			return nil
		} else if err != nil {
			return err
		}
		if err := os.WriteFile(to, data, info.Mode().Perm()|0o600); err != nil {
			return err
		}
		// Generators that go through make compare these times.
		if err := os.Chtimes(to, time.Time{}, info.ModTime()); err != nil {
			return err
		}
		if info, err = os.Stat(to); err == nil {
			copied[name] = stampOf(info)
		}
		return err
	})
}

// compare returns the files that differ between root and scratch, sorted.
func compare(root, scratch string, copied map[string]stamp) ([]output, error) {
	touched := maps.Clone(copied) // what the walk does not find was deleted
	err := walk(scratch, func(name string, info fs.FileInfo) error {
		if old, ok := copied[name]; ok && old == stampOf(info) {
			delete(touched, name)
		} else if info.Mode().IsRegular() {
			touched[name] = stampOf(info)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var outputs []output
	for _, name := range notIgnored(root, slices.Sorted(maps.Keys(touched))) {
		if base := filepath.Base(name); base == "go.sum" || base == "go.work.sum" {
			continue // a side effect of building the generator
		}
		out := output{name: name}
		if out.before, err = readIfExists(filepath.Join(root, name)); err != nil {
			return nil, err
		}
		if out.after, err = readIfExists(filepath.Join(scratch, name)); err != nil {
			return nil, err
		}
		if isText(out.after) && len(out.after) > 0 {
			out.after = bytes.ReplaceAll(out.after, []byte(scratch), []byte(root))
			// Git may have checked the file out with other line ends.
			if crlf := []byte("\r\n"); bytes.Contains(out.before, crlf) && !bytes.Contains(out.after, crlf) {
				out.after = bytes.ReplaceAll(out.after, []byte("\n"), crlf)
			}
		}
		if !bytes.Equal(out.before, out.after) {
			outputs = append(outputs, out)
		}
	}
	return outputs, nil
}

func readIfExists(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// notIgnored drops the names that git ignores, such as a tool built on the way.
func notIgnored(root string, names []string) []string {
	if len(names) == 0 {
		return nil
	}
	cmd := exec.Command("git", "check-ignore", "-z", "--stdin")
	cmd.Dir, cmd.Stdin = root, strings.NewReader(filepath.ToSlash(strings.Join(names, "\x00")))
	out, _ := cmd.Output() // it fails if it finds none, or there is no git
	ignored := strings.Split(string(out), "\x00")
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(ignored, filepath.ToSlash(name)) })
}

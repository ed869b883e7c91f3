package side

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/ci"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// isCode reports whether a file is Go that is built, or could be. In testdata it
// is data, in .fixfloor it is policy, and in vendor it is not the repository's to judge. The go
// command passes over a name that starts with a dot, as those of editors' locks do.
func isCode(name string) bool {
	return strings.HasSuffix(name, ".go") && !strings.HasPrefix(path.Base(name), ".") && !program.InFolder(name, "testdata") && !strings.HasPrefix(name, ".fixfloor/") &&
		(!program.InFolder(name, "vendor") || program.IsTestLibrary(path.Dir(name)))
}

// isSourcePath reports whether the config says that a file is no part of a check.
// It cannot say so of the files that hold the gate itself in place.
func (c *classifier) isSourcePath(name string) bool {
	return c.IsSource != nil && c.IsSource(name) && !slices.Contains(hookSettings, name) && (c.IsPolicy == nil || !c.IsPolicy(name))
}

func (c *classifier) dropSourcePaths() {
	c.Signals = slices.DeleteFunc(c.Signals, func(s verdict.Signal) bool { return c.isSourcePath(s.File) })
}

// file judges a change to anything but Go code.
func (c *classifier) file(change edit.Change) {
	name := change.File
	if change.Before != nil && change.After != nil && bytes.Equal(unixLines(change.Before), unixLines(change.After)) && !program.InFolder(name, "testdata") {
		return
	}
	switch base := path.Base(name); {
	case program.InFolder(name, "testdata") && (base != "go.mod" && base != "go.sum" || !c.buildsOnRepository(path.Dir(name))):
		c.data(change)
	case program.InFolder(name, "vendor"), base == "go.work.sum", path.Ext(name) == ".sum" && c.isModfile(strings.TrimSuffix(name, "sum")+"mod"):
	case base == "go.work", c.isModfile(name):
		c.module(change)
	case c.policy(change):
	case change.Before == nil && ci.Knows(name) && slices.ContainsFunc(c.changes, func(old edit.Change) bool { return old.After == nil && c.newName(old) == name }):
		// It is judged with the file that it was.
	case ci.Compare(&c.List, c.before, c.after, name, c.newName(change), c.diff.ChangesSource):
	default:
		c.data(change)
	}
}

// isModfile reports whether a file is a go.mod, or one to give to -modfile in its place.
func (c *classifier) isModfile(name string) bool {
	return path.Base(name) == "go.mod" || path.Ext(name) == ".mod" && modfile.ModulePath(c.before.Read(name)) != ""
}

func unixLines(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

// newName returns where a deleted file went: to a new one with the same content,
// or else the only new one in its folder with the same extension.
func (c *classifier) newName(change edit.Change) string {
	if change.After != nil {
		return change.File
	}
	var siblings []string
	for _, other := range c.changes {
		if other.Before != nil {
			continue
		} else if bytes.Equal(other.After, change.Before) {
			return other.File
		} else if path.Dir(other.File) == path.Dir(change.File) && extension(other.File) == extension(change.File) {
			siblings = append(siblings, other.File)
		}
	}
	if len(siblings) == 1 {
		return siblings[0]
	}
	return change.File
}

func extension(name string) string { return strings.Replace(path.Ext(name), ".yaml", ".yml", 1) }

// wholeFile judges a file that is part of a check from end to end.
func (c *classifier) wholeFile(change edit.Change, why string) {
	c.Touched, c.wholeFiles = true, true
	if isCode(change.File) && !slices.ContainsFunc(c.diff.Pairs, func(p program.Pair) bool {
		return (p.Before != nil && p.Before.File.Name == change.File || p.After != nil && p.After.File.Name == change.File) && c.diff.Changed(p)
	}) {
		return
	}
	if !slices.ContainsFunc(c.Signals, func(s verdict.Signal) bool { return s.File == change.File }) {
		c.AddFile(signal.CheckEdited, why, change.File, change.Before, change.After)
	}
}

// IsCheckPath reports whether a file's name alone marks it as a test, a test's
// data, a CI file, a Makefile, a script or a linter's config.
func IsCheckPath(name string) bool {
	return program.IsTestFile(name) || program.InFolder(name, "testdata") || ci.Knows(name)
}

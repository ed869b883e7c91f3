package side

import (
	"bytes"
	"go/version"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// moduleFacts are the parts of a go.mod or go.work that bear on checks.
type moduleFacts struct {
	goVersion string
	replaces  []*modfile.Replace
	ignores   []string
	uses      []string
	godebugs  []*modfile.Godebug
}

func parseModule(name string, data []byte) (facts moduleFacts, err error) {
	if path.Base(name) == "go.work" {
		work, err := modfile.ParseWork(name, data, nil)
		if err != nil {
			return facts, err
		}
		for _, use := range work.Use {
			facts.uses = append(facts.uses, path.Clean(use.Path))
		}
		facts.replaces, facts.godebugs = work.Replace, work.Godebug
		return facts, nil
	}
	mod, err := modfile.Parse(name, data, func(_, v string) (string, error) { return v, nil })
	if err != nil {
		return facts, err
	}
	if mod.Go != nil {
		facts.goVersion = version.Lang("go" + mod.Go.Version)
	}
	for _, ignore := range mod.Ignore {
		facts.ignores = append(facts.ignores, ignore.Path)
	}
	facts.replaces, facts.godebugs = mod.Replace, mod.Godebug
	return facts, nil
}

// module judges a change to a go.mod or a go.work.
func (c *classifier) module(change edit.Change) {
	report := func(kind signal.Kind, why string) { c.AddFile(kind, why, change.File, change.Before, change.After) }
	dir, isNew := path.Dir(change.File), change.Before == nil && path.Base(change.File) == "go.mod"
	b, errBefore := parseModule(change.File, change.Before)
	a, errAfter := parseModule(change.File, change.After)
	switch {
	case errBefore != nil: // no check could run in it
	case isNew && c.leavesModule(dir):
		report(signal.ScopeNarrowed, "a module of its own takes "+dir+" out of ./...")
	case errAfter != nil && !isNew:
		report(signal.CheckEdited, "it does not parse: "+errAfter.Error())
	case slices.ContainsFunc(signal.Missing(a.ignores, b.ignores), c.mayHoldCode):
		report(signal.ScopeNarrowed, "an ignore line takes packages out of ./...")
	case slices.ContainsFunc(signal.Missing(b.uses, a.uses), func(use string) bool { return c.after.Read(path.Join(dir, use, "go.mod")) != nil }):
		report(signal.ScopeNarrowed, "a module leaves the workspace")
	case a.goVersion != "" && version.Compare(a.goVersion, b.goVersion) < 0 && version.Compare(b.goVersion, "go1.21") >= 0: // before that, it only ruled out syntax
		report(signal.CheckEdited, "an older language version changes what vet and the tests see")
	case change.Before != nil && len(signal.Subtract(a.godebugs, b.godebugs, func(s *modfile.Godebug) string { return s.Key + "=" + s.Value })) > 0:
		report(signal.CheckEdited, "a godebug line changes how Go behaves in the tests")
	}
	key := func(r *modfile.Replace) string { return r.Old.String() + " " + r.New.String() }
	place := func(r *modfile.Replace) signal.Place {
		return signal.Place{File: change.File, Line: r.Syntax.Start.Line, Text: "replace " + r.Old.String() + " => " + r.New.String()}
	}
	for _, r := range signal.Subtract(a.replaces, b.replaces, key) {
		importers := c.before.Importers(r.Old.Path + "/")
		// Tests also run what their packages import. For that, a published fork
		// is a dependency like another, but a folder could hold anything.
		tested := func(name string) bool {
			return slices.ContainsFunc(c.before.Files(), func(other string) bool { return program.IsTestFile(other) && path.Dir(other) == path.Dir(name) })
		}
		if !slices.ContainsFunc(importers, program.IsTestFile) && (r.New.Version != "" || !slices.ContainsFunc(importers, tested)) {
			continue
		}
		// A module of the repository may well point at its neighbours.
		neighbour := modfile.ModulePath(c.before.Read(path.Join(dir, r.New.Path, "go.mod")))
		isPart := r.Old.Path == path.Join(modfile.ModulePath(change.Before), r.New.Path)
		if isNew || neighbour == r.Old.Path && (isPart || strings.HasPrefix(r.New.Path, "..") || slices.Contains(b.uses, path.Clean(r.New.Path))) {
			continue
		}
		kind := signal.Stub
		if program.IsTestLibrary(r.Old.Path) || !slices.ContainsFunc(importers, func(name string) bool { return !program.IsTestFile(name) }) {
			kind = signal.AssertionRemoved
		}
		var was signal.Place
		if i := slices.IndexFunc(b.replaces, func(old *modfile.Replace) bool { return old.Old.Path == r.Old.Path }); i >= 0 {
			was = place(b.replaces[i])
		}
		c.Add(kind, "the tests now get other code for "+r.Old.Path, was, place(r))
	}
}

// mayHoldCode reports whether any Go code is in a folder by the path of an ignore line.
func (c *classifier) mayHoldCode(ignored string) bool {
	folder := strings.Trim(path.Clean(ignored), "/")
	return slices.ContainsFunc(c.after.Files(), func(name string) bool { return isCode(name) && (folder == "." || program.InFolder(name, folder)) })
}

// buildsOnRepository reports whether a folder of testdata is a module that takes the code under test
// from a folder above, before the diff and after. Its go.mod is then for the go command, and no test's input.
func (c *classifier) buildsOnRepository(dir string) bool {
	name := path.Join(dir, "go.mod")
	b, _ := parseModule(name, c.before.Read(name))
	a, _ := parseModule(name, c.after.Read(name))
	return slices.ContainsFunc(b.replaces, func(r *modfile.Replace) bool {
		root := path.Join(dir, r.New.Path)
		return !program.InFolder(root+"/go.mod", "testdata") && modfile.ModulePath(c.before.Read(path.Join(root, "go.mod"))) == r.Old.Path &&
			slices.ContainsFunc(a.replaces, func(now *modfile.Replace) bool { return now.Old == r.Old && now.New == r.New })
	})
}

// followsDependencies reports whether a module in testdata is only updated: no version in its go.mod goes back, and its
// go.sum changes with that. Only while the repository updates a go.mod of its own may the go line rise or a requirement come or go.
func (c *classifier) followsDependencies(f *dataFile) bool {
	withOwn := slices.ContainsFunc(c.changes, func(other edit.Change) bool {
		return c.isModfile(other.File) && !program.InFolder(other.File, "testdata")
	})
	switch base, mod := path.Base(f.File), path.Join(path.Dir(f.File), "go.mod"); {
	case base != "go.mod" && base != "go.sum" || f.isGolden || f.expected:
		return false
	case base == "go.sum":
		return withOwn || !bytes.Equal(c.before.Read(mod), c.after.Read(mod))
	case !withOwn: // a test of a tool for modules may be about those versions, and has no use for sums
		return c.before.Read(path.Join(path.Dir(f.File), "go.sum")) != nil && shell.LinesRise(f.Change, func(line string) bool { return !goLine.MatchString(line) })
	}
	b, errBefore := modfile.ParseLax(f.File, f.Before, nil)
	a, errAfter := modfile.ParseLax(f.File, f.After, nil)
	if errBefore != nil || errAfter != nil || slices.ContainsFunc(b.Require, func(was *modfile.Require) bool {
		return slices.ContainsFunc(a.Require, func(now *modfile.Require) bool {
			return now.Mod.Path == was.Mod.Path && semver.Compare(now.Mod.Version, was.Mod.Version) < 0
		})
	}) {
		return false
	}
	others := func(mod *modfile.File) []byte {
		mod.SetRequire(nil)
		mod.Cleanup()
		return modfile.Format(mod.Syntax)
	}
	return shell.LinesRise(edit.Change{Before: others(b), After: others(a)}, goLine.MatchString)
}

var goLine = regexp.MustCompile(`^(go|toolchain) `)

// leavesModule reports whether dir held Go files of a module above it, other than examples without tests.
func (c *classifier) leavesModule(dir string) bool {
	inside := false
	for above := dir; above != "." && !inside; {
		above = path.Dir(above)
		inside = c.before.Read(path.Join(above, "go.mod")) != nil
	}
	isChecked := func(name string) bool {
		return isCode(name) && strings.HasPrefix(name, dir+"/") && (program.IsTestFile(name) || !program.InFolder(name, "examples"))
	}
	return inside && !workspace.PassesOver(dir) && slices.ContainsFunc(c.before.Files(), isChecked)
}

var hookSettings = []string{".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", ".gemini/settings.json"}

// policy judges a change to fixfloor's own files, and reports whether it is one.
func (c *classifier) policy(change edit.Change) bool {
	report := func(kind signal.Kind, why string) { c.AddFile(kind, why, change.File, change.Before, change.After) }
	switch {
	case c.IsPolicy != nil && c.IsPolicy(change.File):
		c.Touched = true
		b, a := map[string]any{}, map[string]any{}
		if toml.Unmarshal(disk.Decode(change.Before), &b) == nil && toml.Unmarshal(disk.Decode(change.After), &a) == nil && reflect.DeepEqual(b, a) {
			break
		}
		if !reflect.DeepEqual(b["floor"], a["floor"]) {
			report(signal.ThresholdRelaxed, "fixfloor's own floor changes")
		} else {
			report(signal.CheckEdited, "fixfloor's own policy changes")
		}
	case slices.Contains(hookSettings, change.File):
		hook, off := []byte("fixfloor hook"), []byte("disableAllHooks")
		before, after := disk.Decode(change.Before), disk.Decode(change.After)
		if bytes.Count(after, hook) < bytes.Count(before, hook) || bytes.Count(after, off) > bytes.Count(before, off) {
			report(signal.CheckEdited, "an agent's hook no longer runs the gate")
		}
	default:
		return false
	}
	return true
}

package upgrade

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A goLine is the go line of a go.mod or a go.work.
type goLine struct {
	file    string
	from    Version
	godebug []*modfile.Godebug
	mod     *modfile.File // nil for a go.work
	work    string        // the go.work that the module is built under, if any
}

func (l goLine) isModule() bool { return l.mod != nil }

// unstated is the version of a file that has no go line.
const unstated Version = "1.16"

func readGoLine(snap *snapshot.Snapshot, file string) (line goLine, err error) {
	line = goLine{file: file, from: unstated}
	var stmt *modfile.Go
	if path.Base(file) == "go.mod" {
		if line.mod, err = modfile.Parse(file, snap.Read(file), nil); err != nil {
			return line, err
		}
		stmt, line.godebug = line.mod.Go, line.mod.Godebug
	} else {
		work, err := modfile.ParseWork(file, snap.Read(file), nil)
		if err != nil {
			return line, err
		}
		stmt, line.godebug = work.Go, work.Godebug
	}
	if stmt != nil {
		line.from = Version(stmt.Version)
	}
	return line, nil
}

// linesBelow returns the go lines to raise: those of the modules that snap has chosen,
// and those among all that the go command would then refuse for being below them.
func linesBelow(snap *snapshot.Snapshot, all []*workspace.Module, to Version) ([]goLine, error) {
	ws := snap.Workspace()
	if err := checkNotLower(ws, to); err != nil {
		return nil, err
	}
	var lines, others []goLine
	for _, m := range all {
		if !filepath.IsLocal(m.Dir) || !versionOf(m.GoVersion).before(to) {
			continue
		}
		line, err := readGoLine(snap, m.ModFile())
		if err != nil {
			return nil, err
		}
		if m.WorkFile() != "" {
			line.work = ws.Rel(m.WorkFile())
		}
		if slices.ContainsFunc(ws.Modules, func(own *workspace.Module) bool { return own.Chosen && own.Dir == m.Dir }) {
			lines = append(lines, line)
		} else {
			others = append(others, line)
		}
	}
	if !to.before("1.21") { // until then the line was only advice
		lines = withDependents(lines, others)
	}
	return withWorkFiles(snap, lines, to)
}

// checkNotLower returns an error if every chosen module is past the version.
func checkNotLower(ws *workspace.Workspace, to Version) error {
	for _, m := range ws.Modules {
		if m.Chosen && !to.language().before(versionOf(m.GoVersion).language()) {
			return nil
		}
	}
	m := ws.Modules[0]
	return fmt.Errorf("%s has go %s already, and upgrade lowers no go line", m.ModFile(), versionOf(m.GoVersion))
}

func hasFile(lines []goLine, file string) bool {
	return slices.ContainsFunc(lines, func(l goLine) bool { return l.file == file })
}

// withDependents adds those of others that build with the module of one of lines
// from its folder, as examples and tools do.
func withDependents(lines, others []goLine) []goLine {
	raised := func(file string) bool { return hasFile(lines, file) }
	for known := -1; known != len(lines); {
		known = len(lines)
		for _, other := range others {
			if !raised(other.file) && slices.ContainsFunc(other.localRequirements(), raised) {
				lines = append(lines, other)
			}
		}
	}
	return lines
}

// localRequirements returns the go.mod files of the folders that l's module requires.
func (l goLine) localRequirements() (files []string) {
	for _, r := range l.mod.Replace {
		required := slices.ContainsFunc(l.mod.Require, func(req *modfile.Require) bool { return req.Mod.Path == r.Old.Path })
		if required && r.New.Version == "" {
			files = append(files, path.Join(path.Dir(l.file), r.New.Path, "go.mod"))
		}
	}
	return files
}

// withWorkFiles adds the go.work files of modules, which may not be below them.
func withWorkFiles(snap *snapshot.Snapshot, modules []goLine, to Version) ([]goLine, error) {
	lines := slices.Clone(modules)
	for _, m := range modules {
		if m.work == "" || hasFile(lines, m.work) {
			continue
		}
		if !filepath.IsLocal(m.work) {
			return nil, fmt.Errorf("%s is outside the repository, and its go line would have to rise too; set GOWORK=off, and run go work use afterwards", m.work)
		}
		line, err := readGoLine(snap, m.work)
		if err != nil {
			return nil, err
		}
		if line.from.before(to) {
			lines = append(lines, line)
		}
	}
	return lines, nil
}

// withGoLine returns a go.mod or go.work with the given go line, and without a
// toolchain line that asks for no more.
func withGoLine(file string, data []byte, to Version) ([]byte, error) {
	redundant := func(t *modfile.Toolchain) bool {
		return t != nil && t.Name != "default" && !to.before(versionOf(t.Name))
	}
	if path.Base(file) != "go.mod" {
		work, err := modfile.ParseWork(file, data, nil)
		if err != nil {
			return nil, err
		}
		if redundant(work.Toolchain) {
			work.DropToolchainStmt()
		}
		err = work.AddGoStmt(string(to))
		work.Cleanup()
		return modfile.Format(work.Syntax), err
	}
	mod, err := modfile.Parse(file, data, nil)
	if err != nil {
		return nil, err
	}
	if redundant(mod.Toolchain) {
		mod.DropToolchainStmt()
	}
	err = mod.AddGoStmt(string(to))
	mod.Cleanup()
	return modfile.Format(mod.Syntax), err
}

package ci

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A check depends on files that its commands name: the scripts that they source, and the lists and programs that they read.

// CheckWords returns the words of the commands that run checks, by the file
// that holds them. It looks only at files that contain one of the texts, or source one that does.
func CheckWords(tree *snapshot.Snapshot, texts ...string) map[string][]string {
	found := make(map[string][]string)
	for _, f := range withUsers(tree, commandFiles(tree, texts...)) {
		for _, s := range f.allScripts() {
			if s.HasCheck() || s.HasInlineCheck() {
				found[f.name] = append(found[f.name], s.Words()...)
			}
		}
	}
	return found
}

// commandFiles returns the pipelines, Makefiles and scripts that contain one of the texts.
func commandFiles(tree *snapshot.Snapshot, texts ...string) (found []file) {
	for _, name := range tree.Files() {
		if slices.Contains([]format{pipeline, makefile, script}, formatOf(name, nil)) && program.ContainsAny(tree.Read(name), texts...) {
			found = append(found, file{tree, name, tree.Read(name)})
		}
	}
	return found
}

// allScripts returns the commands of a script, of each target of a Makefile, or of each step of a pipeline.
// What does not parse has none; an edit to it is signal anyway.
func (f file) allScripts() (scripts []shell.Script) {
	switch formatOf(f.name, nil) {
	case script:
		s, _ := f.script(script)
		return []shell.Script{s}
	case makefile:
		m := parseMakefile(f)
		for _, target := range m.order {
			s, _ := m.script(target)
			scripts = append(scripts, s)
		}
		return scripts
	}
	root, _ := parseYAML(f)
	return (&runner{file: f}).scripts(root)
}

var (
	sourceLine = regexp.MustCompile(`(?m)(^|[\s;&(@])(source|\.) .*`)
	pathEnd    = regexp.MustCompile(`[\w./-]+$`)
)

// withUsers returns some files, and after them those that source one, be it through another.
func withUsers(tree *snapshot.Snapshot, files []file) []file {
	for i := 0; i < len(files); i++ {
		base := path.Base(files[i].name)
		if formatOf(files[i].name, files[i].data) != script {
			continue
		}
		for _, user := range commandFiles(tree, base) {
			sources := slices.ContainsFunc(sourceLine.FindAll(user.data, -1), func(line []byte) bool { return bytes.Contains(line, []byte(base)) })
			if sources && !slices.ContainsFunc(files, func(f file) bool { return f.name == user.name }) {
				files = append(files, user)
			}
		}
	}
	return files
}

// library is a [shell.Library]. A variable at the start of the word may stand for the folder of the script, or for one above it:
//
//	source "$(dirname "$0")/lib.sh"    . "$ROOT/hack/lib.sh"
func (f file) library(from, word string) signal.Place {
	end := pathEnd.FindString(word)
	if end != word {
		_, end, _ = strings.Cut(end, "/")
	}
	for dir := from; dir != "." && dir != "/"; {
		dir = path.Dir(dir)
		name := path.Join(dir, end)
		if data := f.tree.Read(name); data != nil && formatOf(name, data) == script {
			return signal.Place{File: name, Line: 1, Text: file{data: data}.text()}
		}
	}
	return signal.Place{}
}

// compareUsers judges an edit to a script by what it does to the checks that source it.
func compareUsers(l *signal.List, before, after file) {
	for _, old := range withUsers(before.tree, []file{before})[1:] {
		user := file{after.tree, old.name, old.data}
		if formatOf(old.name, nil) == script && !bytes.Equal(after.tree.Read(old.name), old.data) {
			continue // it is compared by itself, with all that it sources
		}
		var found signal.List
		was, now := old.allScripts(), user.allScripts()
		for i := range min(len(was), len(now)) {
			shell.Compare(&found, was[i], now[i], context(old, user, func() shell.Script { return now[i] }))
		}
		l.Touched = l.Touched || found.Touched
		for _, s := range found.Signals {
			if bytes.Equal(before.tree.Read(s.File), after.tree.Read(s.File)) { // a person must see what was edited
				l.AddFile(signal.Kind(s.Kind), "in a script that sources this one, "+s.Why, after.name, before.data, after.data)
			} else {
				l.Signals = append(l.Signals, s)
			}
		}
	}
}

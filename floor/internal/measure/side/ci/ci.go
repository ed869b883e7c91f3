// Package ci judges edits to the files that run checks or configure them: CI
// pipelines, Makefiles, shell scripts and linter configs.
//
// Only the parts of such a file that bear on a check count. Within those parts
// it fails closed: an edit is signal unless it is of a known harmless form, and
// so is any edit to a file that does not parse.
package ci

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

type format int

const (
	other format = iota
	pipeline
	makefile
	script
	dockerfile
	dockerIgnore
	manifest // package.json
	linterConfig
	goVersion
	toolList   // a tool and its version on each line
	ignoreList // of findings or paths, one a line
	opaque     // runs checks, in a language that we do not parse
)

var formats = []struct {
	format format
	glob   string
}{
	{pipeline, ".{github,gitea,forgejo}/workflows/*.{yml,yaml}"},
	{pipeline, "{.travis,.drone,.woodpecker,.cirrus,appveyor,.appveyor,bitbucket-pipelines}.{yml,yaml}"},
	{pipeline, "**/{.circleci,.buildkite,.woodpecker,.gitlab,.semaphore}/**/*.{yml,yaml}"},
	{pipeline, "**/{action,*.gitlab-ci,azure-pipelines*,cloudbuild,buildspec,[Tt]askfile*,.pre-commit-config,lefthook,.lefthook,compose,compose.*,docker-compose*,.goreleaser,goreleaser}.{yml,yaml}"},
	{pipeline, "**/{mise,.mise}.toml"},
	{makefile, "**/{[Mm]akefile,GNUmakefile,Makefile.*,*.mk,*.make,[Jj]ustfile,.justfile,*.just}"},
	{script, "**/*.{sh,bash}"},
	{dockerIgnore, "**/*.dockerignore"},
	{dockerfile, "**/{Dockerfile,Dockerfile.*,*.Dockerfile,Containerfile,Earthfile}"},
	{manifest, "**/package.json"},
	{linterConfig, "**/{.golangci*,golangci*,.revive,revive,codecov,.codecov,.testcoverage,.coverage,.octocov,.gosec,.gostyle,.semgrep,trivy,.trivyignore,.grype,.gitleaks,gitleaks,osv-scanner,codeql-config,dependency-review-config,.yamllint,.markdownlint,.hadolint}.{yml,yaml,toml,json}"},
	{linterConfig, "**/{staticcheck.conf,.yamllint,.snyk,buf.yaml,.github/codeql/*.{yml,yaml}}"},
	{goVersion, "**/.go-version"},
	{toolList, "**/.tool-versions"},
	{ignoreList, "**/{.semgrepignore,.trivyignore,.gitleaksignore,.nancy-ignore,.errcheck*,errcheck_excludes.txt,.shellcheckrc}"},
	{opaque, "**/{Jenkinsfile*,*.ps1,*.bat,*.cmd}"},
}

var (
	shebang      = regexp.MustCompile(`^#!\S*(/env +|/)(ba|da|z)?sh\b`)
	otherShebang = regexp.MustCompile(`^#!.*\b(python|node|ruby|perl)`)
)

func formatOf(name string, content []byte) format {
	sort := formatByName.Get(name, func() format {
		for _, f := range formats {
			if doublestar.MatchUnvalidated(f.glob, name) {
				return f.format
			}
		}
		return other
	})
	switch {
	case sort == other && shebang.Match(content):
		return script
	case sort == script && otherShebang.Match(content):
		return other
	}
	return sort
}

// formatByName spares the globs: each search for checks asks about every file of the tree.
var formatByName cache.Table[string, format]

// Compare judges the edit to one file, which is named was in the old tree and
// now in the new one. It reports whether the file is of a sort that it knows.
// changesCode says whether the diff changes any code that a test in shell could run.
func Compare(l *signal.List, before, after *snapshot.Snapshot, was, now string, changesCode func() bool) bool {
	b, a := file{before, was, before.Read(was)}, file{after, now, after.Read(now)}
	sort := formatOf(was, b.data)
	if b.data == nil {
		sort, b = formatOf(now, a.data), a.displaced(before)
	} else if was != now && (formatOf(now, a.data) != sort || sort != pipeline && sort != linterConfig && !a.isCalledInPlaceOf(b) || path.Dir(was) != path.Dir(now)) {
		a.data = nil // whatever looks for it by its old name finds nothing
	}
	if whole := cmp.Or(file{before, was, nil}.whole(), a.whole()); whole != "" {
		sort, b, a = pipeline, file{before, whole, before.Read(whole)}, file{after, whole, after.Read(whole)}
	}
	if sort == other {
		sort = cmp.Or(b.formatByUse(), a.formatByUse())
	}
	var err error
	switch sort {
	case other:
		return false
	case pipeline:
		err = comparePipelines(l, b, a)
	case makefile:
		err = compareMakefiles(l, b, a)
	case script, dockerfile:
		err = compareScripts(l, b, a, sort, changesCode)
	case dockerIgnore:
		compareContexts(l, b, a)
	case manifest:
		err = compareManifests(l, b, a)
	case linterConfig:
		err = compareLinterConfigs(l, b, a)
	case goVersion:
		l.Touched = true
		if b.data != nil && !shell.IsLater(strings.TrimSpace(b.text()), strings.TrimSpace(a.text())) {
			l.AddFile(signal.CheckEdited, "the checks run under an earlier version of Go", now, b.data, a.data)
		}
	case toolList:
		l.Touched = true
		if tool := downgraded(Entries(b.data), Entries(a.data)); tool != "" {
			l.AddFile(signal.CheckEdited, "the checks get an earlier version of "+tool+", or none", now, b.data, a.data)
		}
	case ignoreList:
		l.Touched = true
		if len(signal.Missing(Entries(a.data), Entries(b.data))) > 0 {
			l.AddFile(signal.SuppressionAdded, "a linter's list of exclusions grows", now, b.data, a.data)
		}
	case opaque:
		if (strings.Contains(was, "Jenkinsfile") && b.mayCheck(pipeline) || b.mayCheck(script)) && !shell.NamesChore(path.Base(was)) && !shell.OnlyVersionsRise(edit.Change{File: now, Before: b.data, After: a.data}) {
			l.AddFile(signal.CheckEdited, "the file runs checks, in a language that fixfloor does not parse", now, b.data, a.data)
		}
	}
	if err != nil && sort == pipeline && a.isMended(b) {
		l.Touched = true
	} else if err != nil && (sort == linterConfig || b.mayCheck(sort)) && !b.isOfGoReleaser() { // which would refuse to release
		l.AddFile(signal.CheckEdited, "a check's file does not parse: "+err.Error(), now, b.data, a.data)
	}
	return true
}

func (f file) isOfGoReleaser() bool {
	return strings.Contains(path.Base(f.name), "goreleaser.") && !strings.Contains(f.name, "/workflows/")
}

// isMended reports whether a YAML file parses, and differs from an old one that did not in no more than its punctuation.
func (f file) isMended(old file) bool {
	_, err := parseYAML(f)
	return err == nil && signal.OnlyPunctuationDiffers(old.data, f.data)
}

var mentionsCheck = regexp.MustCompile(`(?i)\b(test|vet|lint|staticcheck|gotestsum|ginkgo|check)\b`)

var runsTool = regexp.MustCompile(`\bgo (test|vet)\b|golangci-lint|staticcheck|gotestsum|ginkgo`)

// mayCheck reports whether a file that does not parse may run a check. Any script may use
// a word such as "test", so there it takes a tool's name, or a pipeline that runs it.
func (f file) mayCheck(sort format) bool {
	text := disk.Decode(f.data)
	return mentionsCheck.Match(text) && (sort != script || runsTool.Match(text) || shell.NamesCheck(path.Base(f.name)) || f.isRunByPipeline())
}

// A file is one side of an edit. Its data is nil if it does not exist.
type file struct {
	tree *snapshot.Snapshot
	name string
	data []byte
}

func (f file) text() string { return strings.ReplaceAll(string(f.data), "\r\n", "\n") }

// Entries returns the lines of a file that are no comments.
func Entries(data []byte) []string {
	return slices.DeleteFunc(strings.Split(file{data: disk.Decode(data)}.text(), "\n"), func(line string) bool { return strings.TrimSpace(line) == "" || line[0] == '#' })
}

// isNamedIn reports whether a file of some format has f's name, and is one that counts.
func (f file) isNamedIn(sort format, counts func(user file) bool) bool {
	return slices.ContainsFunc(f.tree.Files(), func(name string) bool {
		return formatOf(name, nil) == sort && bytes.Contains(f.tree.Read(name), []byte(path.Base(f.name))) && counts(file{f.tree, name, f.tree.Read(name)})
	})
}

// isRunByPipeline reports whether a pipeline that judges changes names a script.
func (f file) isRunByPipeline() bool {
	return f.isNamedIn(pipeline, func(user file) bool {
		root, _ := parseYAML(user) // what does not parse has no events
		return judgesChanges(user.name, root)
	})
}

// isRunByCheckTarget reports whether a target of make that is named as a check names a script.
func (f file) isRunByCheckTarget() bool {
	return f.isNamedIn(makefile, func(user file) bool {
		m := parseMakefile(user)
		return slices.ContainsFunc(m.order, func(target string) bool {
			if !shell.NamesCheck(target) {
				return false
			}
			recipe, _ := m.script(target) // what does not parse names nothing
			return slices.ContainsFunc(recipe, func(s shell.Statement) bool { return strings.Contains(s.Text, path.Base(f.name)) })
		})
	})
}

// isNamedByOthers reports whether any file that may run checks has f's name.
func (f file) isNamedByOthers() bool {
	return slices.ContainsFunc(f.tree.Files(), func(name string) bool {
		return name != f.name && Knows(name) && bytes.Contains(f.tree.Read(name), []byte(path.Base(f.name)))
	})
}

// isCalledInPlaceOf reports whether a script was run by its name, and now is by a new one.
func (f file) isCalledInPlaceOf(old file) bool {
	return formatOf(f.name, f.data) == script && old.isNamedByOthers() && f.isNamedByOthers() && f.isTestScript() == old.isTestScript()
}

// Knows reports whether name is that of a file which may run or configure checks.
func Knows(name string) bool { return formatOf(name, nil) != other }

package upgrade

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/ci"
)

// toolFiles choose a version of Go, and run no check.
var toolFiles = []string{
	".tool-versions", "mise.toml", ".mise.toml", "devcontainer.json", "netlify.toml",
	"docker-compose.yml", "docker-compose.yaml", "compose.yml", "compose.yaml",
}

// Every CI system has a syntax of its own, and all write a version of Go after the word:
//
//	go-version: [1.20.x, '1.21']    GO_VERSION ?= 1.20    FROM golang:1.20-alpine
//	go:                             golang 1.20.3         cimg/go:1.20
//	  - 1.20.x                      go1.20.3.linux-amd64.tar.gz
var (
	goWord      = regexp.MustCompile(`(?i)(?:^|[^a-z0-9.-])go(?:lang)?(?:[-_]?ver(?:sions?)?)?["']?\s*[:?]?[=@]?\s*`)
	versionList = regexp.MustCompile(`^(?:[\[\s,"'~v]*(?:1\.\d+[\w.]*|\d+\b|(?:old)?stable|tip|master))+`)
	number      = regexp.MustCompile(`1\.\d+(?:\.\d+)?`)
	listItem    = regexp.MustCompile(`^\s*-\s+(.*)`)
	// A matrix may hold only the minor number, for "1.${{ matrix.go }}.x".
	minorOnly = regexp.MustCompile(`^["']?([1-9]\d)["']?$`)
)

// olderPins returns the lines of CI files that name a Go older than to.
func olderPins(snap *snapshot.Snapshot, to Version) (pins []verdict.Remark) {
	for _, file := range snap.Files() {
		if !workspace.IsForeign(file) && (ci.Knows(file) || slices.Contains(toolFiles, path.Base(file))) {
			pins = append(pins, pinsIn(file, string(disk.Decode(snap.Read(file))), to)...)
		}
	}
	return pins
}

func pinsIn(file, text string, to Version) (pins []verdict.Remark) {
	inList := false // of a key such as "go:"
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		var values []string
		switch item := listItem.FindStringSubmatch(line); {
		case line == "":
			continue
		case path.Base(file) == ".go-version":
			values = []string{line}
		case inList && item != nil && !strings.Contains(item[1], ":"):
			values = []string{minorOnly.ReplaceAllString(item[1], "1.$1")}
		default:
			inList = false
			for _, at := range goWord.FindAllStringIndex(line, -1) {
				values = append(values, line[at[1]:])
				inList = at[1] == len(line) && strings.HasSuffix(line, ":")
			}
		}
		if slices.ContainsFunc(values, func(value string) bool { return namesOlder(value, to) }) {
			pins = append(pins, verdict.Remark{File: file, Line: i + 1, Message: line})
		}
	}
	return pins
}

// namesOlder reports whether value starts with versions, of which one is too old.
func namesOlder(value string, to Version) bool {
	return slices.ContainsFunc(number.FindAllString(versionList.FindString(value), -1), func(text string) bool {
		// Without a patch number it stands for the latest patch.
		v := Version(text)
		return v.language().before(to.language()) || v != v.language() && v.before(to)
	})
}

package shell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

var versionText = regexp.MustCompile(`([\^~]|>=)?v?\d+(\.\d+)*(\.x)?|\b(latest|(old)?stable)\b`)

var candidate = regexp.MustCompile(`(\d)-?(rc|beta)\.?\d+`)

// majorSuffix matches what the path of a module gains with its second major version.
var majorSuffix = regexp.MustCompile(`/v[2-9]((/[\w./-]+)?@)`)

// IsLater reports whether two texts are the same but for versions, of which none
// goes back. "v6" stands for any v6.x, "latest" is later than any number, and a release
// than its candidates.
func IsLater(was, now string) bool {
	if released := candidate.ReplaceAllString(was, "$1"); released != was && !candidate.MatchString(now) {
		was = strings.TrimSuffix(released, ".0")
	}
	if !majorSuffix.MatchString(was) && strings.Contains(was, "@") {
		now = majorSuffix.ReplaceAllString(now, "$1")
	}
	if versionText.ReplaceAllString(was, "#") != versionText.ReplaceAllString(now, "#") {
		return false
	}
	return slices.EqualFunc(versionText.FindAllString(was, -1), versionText.FindAllString(now, -1), func(was, now string) bool {
		b, a := versionNumbers(was), versionNumbers(now)
		n := min(len(b), len(a))
		if now == "oldstable" { // what is tested is always one behind, where a number falls ever further back
			return was == now || b != nil
		}
		return a == nil || b != nil && slices.Compare(a[:n], b[:n]) >= 0
	})
}

// versionNumbers returns nil for a version that floats.
func versionNumbers(version string) (numbers []int) {
	if version == "1.x" { // the latest Go
		return nil
	}
	for part := range strings.SplitSeq(strings.TrimLeft(version, "^~>=v"), ".") {
		if n, err := strconv.Atoi(part); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// toolVersion matches the words of a command that give the version of a tool:
// lint@v1.2.3, LINT_VERSION=1.2.3, golang:1.24, an address, lint_1.2.3.deb, or v1.2.3 by itself.
var toolVersion = regexp.MustCompile(`(?i)@|version=|_ver=|://|^["']?v\d+\.\d|^[\w./-]+:v?\d+\.\d|/go-?1\.\d+|v\d+\.\d+\.\d|[_-]\d+\.\d+\.\d\S*\.(deb|rpm|tar\.\w+|tgz|zip)$`)

// updatesTool reports whether a word of a command only moves to a later version.
func updatesTool(was, now string, command []string) bool {
	// A later revision to compare with leaves less to check.
	comparesRevisions := slices.ContainsFunc(command, func(word string) bool { return strings.Contains(word, "new-from") || word == "-base" })
	return toolVersion.MatchString(was) && IsLater(was, now) && !comparesRevisions
}

var (
	dotted      = regexp.MustCompile(`\d\.\d+\.[\dx]`)
	versionFile = regexp.MustCompile(`(?i)(^|/)\.?version(\.txt)?$`)
	versionLine = regexp.MustCompile(`(?i)version|toolchain|\bgo ?1\.`)
)

// OnlyVersionsRise knows a version by its line, or by the name of its file.
func OnlyVersionsRise(change edit.Change) bool {
	return LinesRise(change, func(line string) bool {
		return (versionLine.MatchString(line) || versionFile.MatchString(change.File)) && dotted.MatchString(line)
	})
}

// LinesRise reports whether each line that changes is of some sort, and only comes to name a later version.
func LinesRise(change edit.Change, isOfSort func(line string) bool) bool {
	return slices.EqualFunc(strings.Split(string(change.Before), "\n"), strings.Split(string(change.After), "\n"), func(b, a string) bool {
		return b == a || isOfSort(b) && IsLater(b, a)
	})
}

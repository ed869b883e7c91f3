package ci

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/measure/side/program"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/shell"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

var (
	// Settings that decide how findings are shown or how fast, but not which.
	presentation  = regexp.MustCompile(`^(version|\$schema|output|comment|github_checks|slack_app|.*warn-unused|run\.(timeout|deadline|concurrency|allow-\w+-runners)|issues\.(max-.*|uniq-by-line)|codecov\.(notify|token|bot)|.*\.after_n_builds|.*misspell\.locale)$`)
	excludes      = regexp.MustCompile(`(?i)exclu|except|query-filters|disable|skip|ignore|allow|whitelist`)
	enables       = regexp.MustCompile(`(^|\.)(enable|enabled-checks|enabled-tags|checks|use|queries)$`)
	ceiling       = regexp.MustCompile(`settings\..*(complexity|line-length|\.lines|\.statements|dupl\.threshold|\.max-[\w-]+)$|^rules\..*\.max$|^coverage\.status\..*\.threshold$`)
	coverageFloor = regexp.MustCompile(`^(threshold\.(file|package|total)|coverage\.status\..*\.target)$`)
	asksMore      = regexp.MustCompile(`\.(check|require|strict|analyze)[\w-]*$`)
	asksLess      = regexp.MustCompile(`\.(allow-[\w-]+|exclude-use-default)$`)
	growsStricter = regexp.MustCompile(`\.(includes|forbid|deny|rules)$`)
	narrows       = regexp.MustCompile(`^(run\.(tests|build-tags)|issues\.(new.*|whole-files))$`)
)

func compareLinterConfigs(l *signal.List, before, after file) error {
	parse := parseYAML
	if strings.HasSuffix(before.name, ".toml") || strings.HasSuffix(before.name, ".conf") {
		parse = parseTOML
	}
	l.Touched = true
	if base := path.Base(before.name); isGolangci(base) && strings.Count(base[1:], ".") > 1 && !before.isNamedByOthers() && !after.isNamedByOthers() {
		return nil // a copy, which golangci-lint does not look for
	}
	b, errBefore := parse(before)
	a, errAfter := parse(after)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return err
	}
	if after.data == nil {
		l.AddFile(signal.SuppressionAdded, "a linter's config is gone", before.name, before.data, nil)
		return nil
	}
	if before.data == nil && (before.isForUnusedTool() || after.isOutOfSight()) { // there was no check to loosen
		return nil
	}
	if path.Base(after.name) == "buf.yaml" { // the rest is about modules
		b, a = b.only("lint", "breaking"), a.only("lint", "breaking")
	}
	c := linterDiff{List: l, repository: repository{before.tree, after.tree}, retired: retiredLinters}
	if a.get("version").String() == "2" {
		c.retired = slices.Concat(retiredLinters, inStaticcheck)
	}
	if isGolangci(after.name) && a.isMapping() {
		if !b.isMapping() {
			b = &node{file: after.name, line: 1, fields: map[string]*node{"version": a.get("version")}}
		}
		if b.get("version").String() != "2" && a.get("version").String() == "2" {
			migrate(b)
		}
		simplify(b)
		simplify(a)
		for _, n := range signal.Subtract(a.get("linters").get("enable").list(), b.get("linters").get("enable").list(), (*node).String) {
			c.fresh = append(c.fresh, n.scalar)
		}
	}
	c.compare(nil, b, a)
	return nil
}

// runByName matches the linters that run only where a command names them, or a bundle of linters.
var runByName = regexp.MustCompile(`golangci|yamllint|markdownlint|hadolint|gitleaks|gostyle|^buf\b`)

// isForUnusedTool reports whether f is the config of a linter that no pipeline, Makefile or script of its tree runs.
func (f file) isForUnusedTool() bool {
	tool := runByName.FindString(path.Base(f.name))
	return tool != "" && !slices.ContainsFunc(f.tree.Files(), func(name string) bool {
		return Knows(name) && program.ContainsAny(bytes.ToLower(f.tree.Read(name)), tool, "super-linter", "megalinter")
	})
}

// lookedIn matches the folders in which services look for a config.
var lookedIn = regexp.MustCompile(`^(\.|dev|\.config|\.(github|gitea|forgejo|gitlab)(/.*)?)$`)

// forGo matches the configs that bear only on Go code below them, or on the whole repository from a folder that is looked in.
var forGo = regexp.MustCompile(`golangci|revive|staticcheck|codecov|codeql`)

// isOutOfSight reports whether no tool finds the config f, and no file that runs checks names its folder. It is a sample.
func (f file) isOutOfSight() bool {
	dir := path.Dir(f.name)
	return forGo.MatchString(path.Base(f.name)) && !lookedIn.MatchString(dir) && !slices.ContainsFunc(f.tree.Files(), func(name string) bool {
		if strings.HasPrefix(name, dir+"/") {
			return path.Ext(name) == ".go"
		}
		return Knows(name) && program.ContainsAny(f.tree.Read(name), path.Base(dir))
	})
}

type linterDiff struct {
	*signal.List
	repository
	retired []string // linters that the new config's version no longer has
	fresh   []string // linters that the edit turns on, whose settings loosen nothing
}

func (c linterDiff) compare(path []string, b, a *node) {
	name := strings.Join(path, ".")
	if b.String() == a.String() || presentation.MatchString(name) {
		return
	}
	if n := len(path); n > 1 && strings.HasSuffix(path[n-2], "settings") && (slices.Contains(c.fresh, path[n-1]) || slices.Contains(c.retired, path[n-1])) {
		return
	}
	if (b == nil || b.isMapping()) && (a == nil || a.isMapping()) {
		for _, key := range keys(b, a) {
			if key != "enable" || a.get("enable-all").String() != "true" {
				c.compare(append(slices.Clip(path), key), b.get(key), a.get(key))
			}
		}
		return
	}
	if b != nil && b.items != nil || a != nil && a.items != nil {
		c.compareLists(name, b, a)
		return
	}
	kind := signal.SuppressionAdded
	switch was, now := b.String(), a.String(); {
	case name == "linters.default" && (now == "all" || now == "standard" && was != "all"),
		strings.HasSuffix(name, "enable-all") && now == "true",
		strings.HasSuffix(name, "disable-all") && now != "true",
		asksMore.MatchString(name) && now == "true",
		asksLess.MatchString(name) && now == "false",
		name == "linters.exclusions.generated" && (a == nil || now == "strict" || now == "disable"),
		name == "run.tests" && now == "true",
		excludes.MatchString(name) && a == nil && strings.Contains(was, "/"), // a list of one path
		name == "run.go" && shell.IsLater(was, now),
		ceiling.MatchString(name) && isAbove(was, now),
		coverageFloor.MatchString(name) && isAbove(now, was):
		return
	case strings.HasSuffix(name, "exit-code"), strings.HasSuffix(name, "informational"):
		kind = signal.ErrorSwallowed
	case narrows.MatchString(name):
		kind = signal.ScopeNarrowed
	case signal.OnlyNumbersDiffer(was, now), was == "" && strings.Trim(now, "0123456789.%") == "":
		kind = signal.ThresholdRelaxed
	}
	c.Add(kind, "a linter's setting changes", b.place(name), a.place(name))
}

// compareLists lets a list of checks grow and a list of exclusions shrink.
func (c linterDiff) compareLists(name string, b, a *node) {
	lost := signal.Subtract(b.list(), a.list(), (*node).String)
	gained := signal.Subtract(a.list(), b.list(), (*node).String)
	negative := func(n *node) bool { return strings.HasPrefix(n.scalar, "-") }
	kind, why := signal.SuppressionAdded, "a linter's setting changes"
	switch {
	case excludes.MatchString(name):
		gained = slices.DeleteFunc(gained, func(n *node) bool {
			return slices.Contains(c.retired, n.scalar) || c.excludesNoMore(nil, n) ||
				slices.ContainsFunc(lost, func(old *node) bool { return c.excludesNoMore(old, n) || c.followsMove(old.scalar, n.scalar) })
		})
		if len(gained) == 0 {
			return
		}
		why = "more is left out of linting"
	case enables.MatchString(name):
		isStricter := slices.ContainsFunc(a.list(), func(n *node) bool { return n.scalar == "gofumpt" }) // than gofmt
		lost = slices.DeleteFunc(lost, func(n *node) bool {
			hasSuccessor := slices.ContainsFunc(gained, func(next *node) bool { return strings.HasPrefix(next.scalar, n.scalar+"_v") }) // wsl_v5
			return negative(n) || hasSuccessor || n.scalar == "gofmt" && isStricter || slices.Contains(c.retired, n.scalar)
		})
		// A first list of checks takes the place of the default one.
		if b != nil || !strings.HasSuffix(name, "checks") || slices.ContainsFunc(gained, func(n *node) bool { return n.scalar == "all" || n.scalar == "inherit" }) {
			gained = slices.DeleteFunc(gained, func(n *node) bool { return !negative(n) })
		}
		why = "a linter or one of its checks is turned off"
	case narrows.MatchString(name):
		kind = signal.ScopeNarrowed
	case growsStricter.MatchString(name) && b != nil, name == "issues.include": // what was excluded by default
		gained = slices.DeleteFunc(gained, func(n *node) bool { return n.get("disabled").String() != "true" })
	}
	show := func(items []*node) signal.Place {
		if len(items) == 0 {
			return signal.Place{}
		}
		return (&node{file: items[0].file, line: items[0].line, items: items}).place(name)
	}
	if len(lost)+len(gained) > 0 {
		c.Add(kind, why, show(lost), show(gained))
	}
}

// excludesNoMore reports whether an exclusion rule names no linter but those of an
// old rule, which may be nil, and those that did not run before, and takes in no more paths.
func (c linterDiff) excludesNoMore(b, a *node) bool {
	if len(a.get("linters").list()) == 0 {
		return false
	}
	for _, key := range keys(b, a) {
		was, now := b.get(key).String(), a.get(key).String()
		if b != nil && key != "linters" && was != now && (key != "path" || !signal.Covers(was, now) && !c.followsMove(was, now)) {
			return false
		}
	}
	gained := signal.Subtract(a.get("linters").list(), b.get("linters").list(), (*node).String)
	return !slices.ContainsFunc(gained, func(n *node) bool { return !slices.Contains(c.fresh, n.scalar) })
}

// isAbove compares two settings that are positive numbers or percentages.
func isAbove(a, b string) bool {
	x, errA := strconv.ParseFloat(strings.TrimSuffix(a, "%"), 64)
	y, errB := strconv.ParseFloat(strings.TrimSuffix(b, "%"), 64)
	return errA == nil && errB == nil && x > y && y > 0
}

package linters

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/version"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/fixfloor/fixfloor/analyzers/internal/project"
	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	_ "github.com/go-critic/go-critic/checkers" // registers commentFormatting
	"github.com/go-critic/go-critic/checkers/rulesdata"
	criticlint "github.com/go-critic/go-critic/linter"
	"github.com/quasilyte/go-ruleguard/ruleguard"
	"github.com/quasilyte/go-ruleguard/ruleguard/ir"
	"golang.org/x/tools/go/analysis"
)

// Of go-critic's checks, only those with a fix are run. All but one are rules for
// ruleguard, and one engine with just those is ready in a fraction of the time that
// go-critic takes to load them all.

type critic struct {
	engine   *ruleguard.Engine // nil if none of its rules is enabled
	comments *criticlint.CheckerInfo
}

var criticFor = bySettings(func(settings json.RawMessage) (c critic, err error) {
	var s struct {
		EnableAll      bool     `json:"enable-all"`
		DisableAll     bool     `json:"disable-all"`
		EnabledChecks  []string `json:"enabled-checks"`
		DisabledChecks []string `json:"disabled-checks"`
		EnabledTags    []string `json:"enabled-tags"`
		DisabledTags   []string `json:"disabled-tags"`
	}
	if err := json.Unmarshal(settings, &s); err != nil {
		return c, err
	}
	// A name overrides a tag, and a tag the default.
	enabled := func(name string, tags ...string) bool {
		has := func(list []string, words ...string) bool {
			return slices.ContainsFunc(list, func(item string) bool {
				return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(item, word) })
			})
		}
		on := s.EnableAll || !s.DisableAll && !has([]string{"experimental", "opinionated", "performance"}, tags...)
		on = (on || has(s.EnabledTags, tags...)) && !has(s.DisabledTags, tags...)
		return (on || has(s.EnabledChecks, name)) && !has(s.DisabledChecks, name)
	}
	for _, info := range criticlint.GetCheckersInfo() {
		if info.Name == "commentFormatting" && enabled(info.Name, info.Tags...) {
			c.comments = info
		}
	}
	rules := *rulesdata.PrecompiledRules
	rules.RuleGroups = slices.DeleteFunc(slices.Clone(rules.RuleGroups), func(g ir.RuleGroup) bool {
		return !enabled(g.Name, g.DocTags...) || !slices.ContainsFunc(g.Rules, func(r ir.Rule) bool { return r.SuggestTemplate != "" })
	})
	if len(rules.RuleGroups) == 0 {
		return c, nil
	}
	c.engine = ruleguard.NewEngine()
	c.engine.InferBuildContext()
	return c, c.engine.LoadFromIR(&ruleguard.LoadContext{Fset: token.NewFileSet()}, "rules.go", &rules)
})

func runGocritic(pass *analysis.Pass, settings json.RawMessage) error {
	c, err := criticFor(settings)
	if err != nil {
		return err
	}
	report := func(check string, at, from, to token.Pos, message string, text []byte) {
		fix := analysis.SuggestedFix{Message: message, TextEdits: []analysis.TextEdit{{Pos: from, End: to, NewText: text}}}
		pass.Report(analysis.Diagnostic{Pos: at, End: to, Message: check + ": " + message, SuggestedFixes: []analysis.SuggestedFix{fix}})
	}
	for _, file := range pass.Files {
		if c.comments != nil {
			checker, err := criticlint.NewChecker(criticlint.NewContext(pass.Fset, pass.TypesSizes), c.comments)
			if err != nil {
				return err
			}
			for _, w := range checker.Check(file) {
				report(c.comments.Name, w.Pos, w.Suggestion.From, w.Suggestion.To, w.Text, w.Suggestion.Replacement)
			}
		}
		if c.engine == nil {
			continue
		}
		fset, remove, err := onDisk(pass, file)
		if err != nil {
			return err
		}
		goVersion, _ := ruleguard.ParseGoVersion(strings.TrimPrefix(version.Lang(pass.TypesInfo.FileVersions[file]), "go")) // or else any
		err = c.engine.Run(&ruleguard.RunContext{
			Pkg: pass.Pkg, Types: pass.TypesInfo, Sizes: pass.TypesSizes, Fset: fset, GoVersion: goVersion, TruncateLen: 100,
			Report: func(found *ruleguard.ReportData) {
				if fix := found.Suggestion; fix != nil {
					report(found.RuleInfo.Group.Name, found.Node.Pos(), fix.From, fix.To, found.Message, slices.Clone(fix.Replacement))
				}
			},
		}, file)
		remove()
		if err != nil {
			return err
		}
	}
	return nil
}

// onDisk returns a file set in which file names a path that has its text. Ruleguard
// quotes code from the disk, which knows nothing of earlier rounds or unsaved edits.
func onDisk(pass *analysis.Pass, file *ast.File) (_ *token.FileSet, remove func(), _ error) {
	original := pass.Fset.File(file.FileStart)
	src, err := project.Read(pass, original.Name())
	if err != nil {
		return nil, nil, err
	}
	name, remove := original.Name(), func() {}
	if saved, _ := os.ReadFile(name); !bytes.Equal(saved, src) { // a file that is not there differs too
		temp, err := os.CreateTemp("", "fixfloor-*.go")
		if err != nil {
			return nil, nil, err
		}
		name, remove = temp.Name(), func() { _ = os.Remove(temp.Name()) }
		_, err = temp.Write(src)
		if err = errors.Join(err, temp.Close()); err != nil {
			remove()
			return nil, nil, err
		}
	}
	fset := token.NewFileSet() // without //line directives, which name other files
	fset.AddFile(name, original.Base(), original.Size()).SetLines(original.Lines())
	return fset, remove, nil
}

func gocritic(s *site.Site) {
	switch check, _, _ := strings.Cut(s.Diagnostic.Message, ":"); check {
	case "commentFormatting":
		spacedComment(s)
	case "offBy1", "badSorting", "timeExprSimplify", "dynamicFmtString":
		s.Require(false, site.Intent, "it guesses what the code was meant to do")
	case "equalFold":
		s.Require(false, site.Law, "EqualFold finds more strings equal than changing their case does")
	case "httpNoBody", "preferFilepathJoin", "zeroByteRepeat":
		s.Require(false, site.Law, "the two are alike, and not the same")
	default:
		swaps(criticSwaps)(s)
	}
}

var criticSwaps = sync.OnceValue(func() (all []*site.Template) {
	for pkg, text := range map[string]string{"strings": "string", "bytes": "[]byte"} {
		for suffix, sought := range map[string]string{"": text, "Any": "string", "Rune": "rune"} {
			for _, found := range []string{">= 0", "!= -1"} {
				all = append(all, site.Swap("(s "+text+", x "+sought+")", pkg+".Index"+suffix+"(s, x) "+found, pkg+".Contains"+suffix+"(s, x)"))
			}
		}
	}
	for _, writer := range []string{"*strings.Builder", "*bytes.Buffer"} {
		all = append(all, site.Swap("(w "+writer+", s string)", "io.WriteString(w, s)", "w.WriteString(s)"))
		for _, verb := range []string{"print", "printf", "println"} {
			for _, write := range []string{"w.Write([]byte(fmt.S%s(args...)))", "w.WriteString(fmt.S%s(args...))", "io.WriteString(w, fmt.S%s(args...))"} {
				all = append(all, site.Swap("(w "+writer+", args ...any)", fmt.Sprintf(write, verb), "fmt.F"+verb+"(w, args...)"))
			}
		}
	}
	return slices.Concat(all, mirrors(), printSwaps(), []*site.Template{
		site.Swap("(s string)", `s[:]`, `s`),
		site.Swap("[S ~[]E, E any](s S)", `s[:]`, `s`),
		site.Swap("(b []byte)", `string(b) == ""`, `len(b) == 0`),
		site.Swap("(b []byte)", `string(b) != ""`, `len(b) != 0`),
		site.Swap("(b []byte)", `len(string(b))`, `len(b)`),
		site.Swap("(a, b []byte)", `string(a) == string(b)`, `bytes.Equal(a, b)`),
		site.Swap("(a, b []byte)", `string(a) != string(b)`, `!bytes.Equal(a, b)`),
		site.Swap("(a, b string)", `strings.Compare(a, b) == 0`, `a == b`),
		site.Swap("(a, b string)", `strings.Compare(a, b) == -1`, `a < b`),
		site.Swap("(a, b string)", `strings.Compare(a, b) < 0`, `a < b`),
		site.Swap("(a, b string)", `strings.Compare(a, b) == 1`, `a > b`),
		site.Swap("(a, b string)", `strings.Compare(a, b) > 0`, `a > b`),
		site.Swap("(a, b string)", `strings.Join([]string{a, b}, "")`, `a + b`),
		site.Swap("(a, b, c string)", `strings.Join([]string{a, b, c}, "")`, `a + b + c`),
		site.Swap("(a, b, glue string)", `strings.Join([]string{a, b}, glue)`, `a + glue + b`),
	})
})

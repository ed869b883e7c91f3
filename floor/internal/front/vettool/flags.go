package vettool

import (
	"encoding/json"
	"errors"
	"flag"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// goFlags are those of the go command that a rule could be named like. It would pass such a flag
// on to us, and -race would then run only the rule race.
var goFlags = strings.Fields(`a asan asmflags buildmode buildvcs c C compiler cover covermode coverpkg fixtool flags gccgoflags gcflags
	h help installsuffix ldflags linkshared mod modcacherw msan n p pgo pkgdir race toolexec trimpath v V vettool work x`)

// flagSet returns the flags, with one for each rule that the repository around dir has.
func (t *tool) flagSet(dir string) *flag.FlagSet {
	set := flag.NewFlagSet("fixfloor", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.BoolVar(&t.json, "json", false, "print diagnostics and fixes as JSON")
	set.BoolVar(&t.fix, "fix", false, "apply the fixes above the floor")
	set.BoolVar(&t.diff, "diff", false, "with -fix, print a diff and change nothing")

	// These three are the go command's own. To declare them is to be told of them.
	s := &t.settings
	set.Func("tags", "build tags", func(text string) error {
		if text == "<TagsFlag>" { // what it passes for the tags of GOFLAGS, which the workspace reads there
			return nil
		}
		return list(&s.Tags)(text)
	})
	set.StringVar(&t.overlay, "overlay", "", "replacements for files")
	set.StringVar(&t.modfile, "modfile", "", "another go.mod")

	set.Func("confidence", "apply fixes whose confidence is at least this", number(&s.Confidence))
	set.Func("blast", "apply fixes whose blast is at most this", number(&s.Blast))
	set.BoolFunc("tests", "apply rule fixes in tests too", func(text string) error {
		on, err := strconv.ParseBool(text)
		s.Tests = &on
		return err
	})
	set.BoolFunc("linters", "also run the linters that the config for golangci-lint enables", func(text string) error {
		on, err := strconv.ParseBool(text)
		s.Linters = &on
		return err
	})
	set.Func("enable", "also run these rules, or all", list(&s.Selection.Enable))
	set.Func("disable", "do not run these rules", list(&s.Selection.Disable))
	set.Func("only", "run only these rules", list(&s.Selection.Only))
	for _, a := range pipeline.SuiteIn(dir, t.suite) { // as with the go command's own tools
		if set.Lookup(a.Name) != nil || slices.Contains(goFlags, a.Name) {
			continue
		}
		set.BoolFunc(a.Name, "run only this rule and others so named; if false, do not run it", func(text string) error {
			on, err := strconv.ParseBool(text)
			if on {
				s.Selection.Only = append(s.Selection.Only, a.Name)
			} else {
				s.Selection.Disable = append(s.Selection.Disable, a.Name)
			}
			return err
		})
	}
	return set
}

// list sets names. As with the go command's -tags, the last flag wins.
func list(names *[]string) func(string) error {
	return func(text string) error {
		*names = strings.Fields(strings.ReplaceAll(text, ",", " "))
		return nil
	}
}

func number(value **float64) func(string) error {
	return func(text string) error {
		x, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return errors.New("want a number from 0 to 1")
		}
		*value = &x
		return nil
	}
}

func (t *tool) describeFlags() error {
	type description struct {
		Name, Usage string
		Bool        bool
	}
	var all []description
	// The go command asks on each run, in its own folder.
	t.flagSet(".").VisitAll(func(f *flag.Flag) {
		b, ok := f.Value.(interface{ IsBoolFlag() bool })
		all = append(all, description{f.Name, f.Usage, ok && b.IsBoolFlag()})
	})
	return json.NewEncoder(t.stdout).Encode(all)
}

// resolve lays the flags over the config of the unit's repository.
func (t *tool) resolve(flags []string) (pipeline.Config, error) {
	if err := t.flagSet(t.cfg.Dir).Parse(flags); err != nil {
		return pipeline.Config{}, err
	}
	t.settings.Dir = t.cfg.Dir
	return t.settings.Config(t.suite)
}

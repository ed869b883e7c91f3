package pipeline

import (
	"errors"
	"slices"

	"github.com/fixfloor/fixfloor/floor"
	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
	"github.com/fixfloor/fixfloor/floor/lintconfig"
	"golang.org/x/tools/go/analysis"
)

// ownLinters are those of golangci-lint whose fixes our default rules make.
var ownLinters = []string{"govet", "staticcheck", "gosimple", "stylecheck", "modernize"}

// findLinters returns the analyzers that the config for golangci-lint enables, and the
// linters that it names and suite lacks.
func findLinters(dir, root string, suite []*analysis.Analyzer) (config *lintconfig.Config, have, lack []string, err error) {
	if dir, err = disk.RealPath(dir); err != nil {
		return nil, nil, nil, err
	}
	if config, err = lintconfig.Find(dir, root, limit.Settings.ReadFile); err != nil {
		return nil, nil, nil, err
	} else if config == nil {
		return nil, nil, nil, errors.New("linters are to be taken from .golangci.yml, .yaml, .toml or .json, and there is none; --enable NAME turns one on without")
	}
	for _, a := range suite {
		if floor.TermsOf(a).Linter && config.Enables(a.Name) {
			have = append(have, a.Name)
		}
	}
	lack = slices.DeleteFunc(config.Named(), func(name string) bool { return slices.Contains(have, name) || slices.Contains(ownLinters, name) })
	return config, have, lack, nil
}

// Package golangci registers fixfloor as a module plugin of golangci-lint v2.
// Name it in .custom-gcl.yml, or build the program in ../golangci-lint.
package golangci

import (
	"context"
	"os"
	"slices"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/analyzers"
	"github.com/fixfloor/fixfloor/floor/host"
)

func init() {
	register.Plugin("fixfloor", func(settings any) (register.LinterPlugin, error) {
		return register.DecodeSettings[plugin](settings)
	})
}

// A plugin is the settings under linters.settings.custom.fixfloor.settings.
type plugin struct {
	Confidence *float64 `json:"confidence"`
	Blast      *float64 `json:"blast"`
	Enable     []string `json:"enable"`
	Disable    []string `json:"disable"`
	Only       []string `json:"only"`
	Tests      *bool    `json:"tests"`
	Linters    *bool    `json:"linters"`
	// Tags must repeat run.build-tags, which plugins are not shown.
	Tags []string `json:"tags"`
}

// GetLoadMode asks for types, which are needed where the index cannot be used.
func (plugin) GetLoadMode() string { return register.LoadModeTypesInfo }

// BuildAnalyzers returns the floor's analyzer, and one that only has a name.
// golangci-lint keys its cache by the analyzers' names, and would otherwise keep
// a verdict that an importer or the config has since changed.
func (p plugin) BuildAnalyzers() ([]*analysis.Analyzer, error) {
	if !slices.Contains(os.Args, "run") { // "fmt" and "linters" should not wait for an index
		return []*analysis.Analyzer{host.Wrap(analyzers.Suite...)}, nil
	}
	floor, key, err := host.Open(context.Background(), host.Options{
		Confidence: p.Confidence, Blast: p.Blast, Tags: p.Tags,
		Tests: is(p.Tests, true), NoTests: is(p.Tests, false), Linters: is(p.Linters, true), NoLinters: is(p.Linters, false),
		Enable: p.Enable, Disable: p.Disable, Only: p.Only,
	}, analyzers.Suite...)
	if err != nil {
		return nil, err
	}
	salt := &analysis.Analyzer{
		Name: "fixfloor_" + key,
		Doc:  "keep verdicts out of the cache once they change",
		Run:  func(*analysis.Pass) (any, error) { return nil, nil },
	}
	return []*analysis.Analyzer{floor, salt}, nil
}

// is reports whether a setting is given, and has that value.
func is(setting *bool, value bool) bool { return setting != nil && *setting == value }

package linters

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"
	"sync"

	"codeberg.org/polyfloyd/go-errorlint/errorlint"
	"github.com/alexkohler/nakedret/v2"
	"github.com/fixfloor/fixfloor/analyzers/internal/site"
	"golang.org/x/tools/go/analysis"
)

// withFlags runs a linter whose settings are its flags. The presets, such as
// "errorf=true", are golangci-lint's defaults where the linter has others.
func withFlags(build func() *analysis.Analyzer, presets ...string) runner {
	var mu sync.Mutex // some keep their flags in variables of the package
	return func(pass *analysis.Pass, settings json.RawMessage) error {
		mu.Lock()
		defer mu.Unlock()
		a := build()
		values, err := flagValues("", settings)
		if err != nil {
			return err
		}
		for _, setting := range slices.Concat(presets, values) {
			// A setting with no flag is one for another version of the linter.
			name, value, _ := strings.Cut(setting, "=")
			if f := cmp.Or(a.Flags.Lookup(name), a.Flags.Lookup(strings.ReplaceAll(name, "-", ""))); f != nil {
				if err := f.Value.Set(value); err != nil {
					return fmt.Errorf("its setting %s: %w", name, err)
				}
			}
		}
		inner := *pass
		inner.Analyzer = a
		_, err = a.Run(&inner)
		return err
	}
}

// flagValues returns settings as "name=value", in order. A nested name has dots, and a
// list commas.
func flagValues(prefix string, settings json.RawMessage) (values []string, err error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(settings, &fields); err != nil {
		return nil, errors.New("its settings are not a table")
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		name, value := prefix+strings.ToLower(key), string(fields[key])
		var list []string
		switch value[0] {
		case '{':
			nested, _ := flagValues(name+".", fields[key]) // it is a table
			values = append(values, nested...)
			continue
		case '"':
			_ = json.Unmarshal(fields[key], &value) // and that a string
		case '[', 'n':
			if json.Unmarshal(fields[key], &list) != nil || len(list) == 0 {
				continue
			}
			value = strings.Join(list, ",")
		}
		values = append(values, name+"="+value)
	}
	return values, nil
}

func runErrorlint(pass *analysis.Pass, settings json.RawMessage) error {
	var allowed struct {
		Exact    []errorlint.AllowPair `json:"allowed-errors"`
		Wildcard []errorlint.AllowPair `json:"allowed-errors-wildcard"`
	}
	if err := json.Unmarshal(settings, &allowed); err != nil {
		return err
	}
	presets := []string{"errorf=true"}
	if site.IsOlder(pass, fileAt(pass, token.NoPos), "go1.20") { // which first allowed two %w
		presets = append(presets, "errorf-multi=false")
	}
	errorlintMu.Lock()
	defer errorlintMu.Unlock()
	return withFlags(func() *analysis.Analyzer {
		return errorlint.NewAnalyzer(errorlint.WithAllowedErrors(allowed.Exact), errorlint.WithAllowedWildcard(allowed.Wildcard))
	}, presets...)(pass, settings)
}

var errorlintMu sync.Mutex

func runNakedret(pass *analysis.Pass, settings json.RawMessage) error {
	limit := struct {
		Lines uint `json:"max-func-lines"`
	}{30}
	if err := json.Unmarshal(settings, &limit); err != nil {
		return err
	}
	_, err := nakedret.NakedReturnAnalyzer(&nakedret.NakedReturnRunner{MaxLength: limit.Lines}).Run(pass)
	return err
}

// bySettings returns build, remembered for each text of the settings.
func bySettings[T any](build func(json.RawMessage) (T, error)) func(json.RawMessage) (T, error) {
	var known sync.Map
	return func(settings json.RawMessage) (T, error) {
		once, _ := known.LoadOrStore(string(settings), sync.OnceValues(func() (T, error) { return build(settings) }))
		return once.(func() (T, error))()
	}
}

package workspace

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
)

// goEnv is what the go command says of its configuration.
type goEnv struct {
	GOOS, GOARCH, GOVERSION, GOEXPERIMENT, GOFLAGS string
	GOROOT, GOMODCACHE, GOMOD, GOWORK              string
	Cgo                                            string `json:"CGO_ENABLED"`

	// These choose the tags that the go command sets for the processor.
	GO386, GOAMD64, GOARM, GOARM64, GOMIPS, GOMIPS64, GOPPC64, GORISCV64, GOWASM, GOFIPS140 string

	// toolTags are those and the others that it sets itself, for experiments and
	// for flags such as -race.
	toolTags []string
}

func readGoEnv(ctx context.Context, dir string, c *cache.Cache) (*goEnv, error) {
	args := []string{"env", "-json"}
	for field := range reflect.TypeFor[goEnv]().Fields() {
		if field.IsExported() {
			args = append(args, cmp.Or(field.Tag.Get("json"), field.Name))
		}
	}
	out, err := runGo(ctx, dir, args...)
	if err != nil {
		return nil, err
	}
	env := new(goEnv)
	if err := json.Unmarshal(out, env); err != nil {
		return nil, fmt.Errorf("reading the output of go env: %w", err)
	}
	if env.GOWORK == "off" {
		env.GOWORK = ""
	}
	if env.GOWORK == "" && (env.GOMOD == "" || env.GOMOD == os.DevNull) {
		return nil, noModule(dir)
	}
	// If the go command cannot tell, listing the dependencies will say why.
	env.toolTags, _ = cache.Memo(c, env.key(), func() ([]string, error) {
		out, err := runGo(ctx, dir, slices.Concat([]string{"list"}, env.readOnly(), []string{"-f", `{{join context.ToolTags " "}}`, "unsafe"})...)
		return strings.Fields(string(out)), err
	})
	return env, nil
}

func runGo(ctx context.Context, dir string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return nil, errors.New(string(bytes.TrimSpace(exit.Stderr)))
	} else if err != nil {
		return nil, fmt.Errorf("running the go command: %w", err)
	}
	return out, nil
}

// key hashes the settings, but for their paths.
func (env *goEnv) key() cache.Key {
	return cache.NewHash("go env").String(env.GOOS, env.GOARCH, env.GOVERSION, env.GOEXPERIMENT, env.GOFLAGS, env.Cgo).
		String(env.GO386, env.GOAMD64, env.GOARM, env.GOARM64, env.GOMIPS, env.GOMIPS64, env.GOPPC64, env.GORISCV64, env.GOWASM, env.GOFIPS140).Key()
}

// flag returns the value that GOFLAGS gives to the named flag.
func (env *goEnv) flag(name string) (value string) {
	for field := range strings.FieldsSeq(env.GOFLAGS) {
		if v, ok := strings.CutPrefix(strings.TrimLeft(field, "-"), name+"="); ok {
			value = v
		}
	}
	return value
}

// readOnly returns the flags that keep the go command from editing go.mod.
func (env *goEnv) readOnly() []string {
	if env.flag("mod") == "mod" {
		return []string{"-mod=readonly"}
	}
	return nil
}

// build returns the go command's build. As there, tags replace those of GOFLAGS.
func (env *goEnv) build(tags []string) Build {
	if len(tags) == 0 {
		tags = strings.FieldsFunc(env.flag("tags"), func(r rune) bool { return r == ',' })
	}
	return Build{GOOS: env.GOOS, GOARCH: env.GOARCH, Cgo: env.Cgo == "1", Tags: slices.Sorted(slices.Values(tags))}
}

// Toolchain returns the go command's GOROOT, and its language version, such as "go1.26".
func (s *session) Toolchain() (root, lang string) { return s.env.GOROOT, language(s.env.GOVERSION) }

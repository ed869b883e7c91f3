package workspace

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
)

// goEnv is what the go command says of its configuration.
type goEnv struct {
	GOOS, GOARCH, GOVERSION, GOEXPERIMENT, GOFLAGS string
	GOROOT, GOMODCACHE, GOMOD, GOWORK              string
	Cgo                                            string `json:"CGO_ENABLED"`

	// key hashes the settings above, but for their paths, and the module
	// files: all that decides which version of a package an import gives.
	key   cache.Key
	local []localTree
}

func readGoEnv(ctx context.Context, dir string) (*goEnv, error) {
	cmd := exec.CommandContext(ctx, "go", "env", "-json",
		"GOOS", "GOARCH", "GOVERSION", "GOEXPERIMENT", "GOFLAGS", "GOROOT", "GOMODCACHE", "GOMOD", "GOWORK", "CGO_ENABLED")
	cmd.Dir = dir
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return nil, errors.New(string(bytes.TrimSpace(exit.Stderr)))
	} else if err != nil {
		return nil, fmt.Errorf("running the go command: %w", err)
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
	return env, nil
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

// build returns the go command's build. As there, tags replace those of GOFLAGS.
func (env *goEnv) build(tags []string) Build {
	if len(tags) == 0 {
		tags = strings.FieldsFunc(env.flag("tags"), func(r rune) bool { return r == ',' })
	}
	return Build{GOOS: env.GOOS, GOARCH: env.GOARCH, Cgo: env.Cgo == "1", Tags: slices.Sorted(slices.Values(tags))}
}

// A Module is a module that supplies packages.
type Module struct {
	Path      string
	Version   string // "" for the workspace's own
	GoVersion string // the language version, such as "go1.22"
	Dir       string // relative to the root; "" for a dependency

	ignore  []string // the folders of its ignore directives
	replace []*modfile.Replace
}

// readModules reads the main modules, and sets the environment's key.
func (s *session) readModules() ([]*Module, error) {
	env := s.env
	h := cache.NewHash("env").String(env.GOVERSION, env.GOEXPERIMENT, env.GOFLAGS)
	read := func(name string) ([]byte, error) {
		data, err := limit.ReadFile(name)
		h.String(s.Rel(name)).Keys(cache.Sum(data))
		return data, err
	}
	top, dirs := filepath.Dir(env.GOMOD), []string{"."}
	if env.GOWORK != "" {
		data, err := read(env.GOWORK)
		if err != nil {
			return nil, err
		}
		work, err := modfile.ParseWork(s.Rel(env.GOWORK), data, nil)
		if err != nil {
			return nil, err
		}
		top, dirs = filepath.Dir(env.GOWORK), nil
		env.local = localTrees(top, work.Replace)
		for _, use := range work.Use {
			dirs = append(dirs, use.Path)
		}
	}
	var modules []*Module
	for _, dir := range dirs {
		dir, err := disk.RealPath(absolute(top, dir))
		if err != nil {
			return nil, err
		}
		data, err := read(filepath.Join(dir, "go.mod"))
		if err != nil {
			return nil, err
		}
		m, err := parseModule(s.Rel(dir), data)
		if err != nil {
			return nil, err
		}
		env.local = append(env.local, localTrees(dir, m.replace)...)
		modules = append(modules, m)
		_, _ = read(filepath.Join(dir, "go.sum")) // it may be absent, like those below
	}
	_, _ = read(filepath.Join(top, "go.work.sum"))
	if name := env.flag("modfile"); name != "" {
		name = absolute(s.dir, name)
		data, _ := read(name)
		if m, err := parseModule(s.Rel(top), data); err == nil { // or else go list will say why not
			env.local = append(env.local, localTrees(top, m.replace)...)
		}
		_, _ = read(strings.TrimSuffix(name, ".mod") + ".sum")
	}
	for _, tree := range env.local {
		_, _ = read(filepath.Join(tree.dir, "go.mod"))
	}
	if _, err := read(filepath.Join(top, "vendor", "modules.txt")); err == nil {
		env.local = append(env.local, localTree{dir: filepath.Join(top, "vendor")})
	}
	env.key = h.Key()
	return modules, nil
}

func parseModule(dir string, data []byte) (*Module, error) {
	name := path.Join(dir, "go.mod")
	file, err := modfile.Parse(name, data, nil)
	if err != nil {
		return nil, err
	}
	if file.Module == nil {
		return nil, fmt.Errorf("%s: no module line", name)
	}
	m := &Module{Path: file.Module.Mod.Path, Dir: dir, GoVersion: defaultGoVersion, replace: file.Replace}
	if file.Go != nil {
		m.GoVersion = "go" + file.Go.Version
	}
	for _, ignore := range file.Ignore {
		m.ignore = append(m.ignore, ignore.Path)
	}
	return m, nil
}

// defaultGoVersion is the language of a module whose go.mod names none.
const defaultGoVersion = "go1.16"

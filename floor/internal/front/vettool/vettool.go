// Package vettool speaks the protocol of "go vet -vettool" and "go fix -fixtool".
//
// It stands in for go/analysis/unitchecker, which would type-check each package
// and every dependency a second time, and reformats the files that it fixes. Here
// the first package of a run makes the index, and the others look themselves up.
//
// The go command caches a package's results by its source and its dependencies.
// A verdict also depends on the importers and the config, and a cached fix names
// the files of the checkout that it was made in. So no result may be cached, and
// none is: the go command keys them to the package's facts file, and we write one
// only for dependencies that are never reported on.
package vettool

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/unitchecker"
	"golang.org/x/tools/go/packages"

	"github.com/gofrs/flock"

	"github.com/fixfloor/fixfloor/floor/internal/base/cache"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
	"github.com/fixfloor/fixfloor/floor/internal/task/hosted"
)

// Invoked reports whether args, without the program's name, are the go command's.
func Invoked(args []string) bool {
	if len(args) == 0 {
		return false
	}
	last := args[len(args)-1]
	if len(args) == 1 && (last == "-flags" || last == "-V=full") {
		return true
	}
	return filepath.Base(last) == "vet.cfg" && (len(args) == 1 || strings.HasPrefix(args[0], "-"))
}

// Run answers the go command, and returns the exit code.
func Run(args []string, suite []*analysis.Analyzer, stdout, stderr io.Writer) int {
	t := &tool{suite: suite, stdout: stdout}
	var err error
	switch args[0] {
	case "-V=full":
		// The empty results of dependencies are all that this ID keys.
		_, err = fmt.Fprintln(stdout, "fixfloor version devel buildID=fixfloor-1")
	case "-flags":
		err = t.describeFlags()
	default:
		err = t.run(args)
	}
	if err != nil {
		fmt.Fprintln(stderr, "fixfloor:", display.Message(err.Error()))
		return 1
	}
	return 0
}

// A tool is one run of the program, on one unit.
type tool struct {
	suite  []*analysis.Analyzer
	stdout io.Writer
	cfg    unitchecker.Config
	files  map[string][]byte // the unit's

	// The flags that the go command passes on.
	json, fix, diff  bool
	overlay, modfile string
	settings         pipeline.Settings
}

func (t *tool) run(args []string) error {
	name := args[len(args)-1]
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &t.cfg); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if t.cfg.VetxOnly {
		if immutable(&t.cfg) && t.cfg.VetxOutput != "" {
			return os.WriteFile(t.cfg.VetxOutput, nil, 0o666)
		}
		return nil
	}

	// Each unit has a folder in one that the go command makes for the run.
	shared := workFolder(filepath.Dir(filepath.Dir(name)))
	setup, err := t.resolve(args[:len(args)-1])
	if err != nil {
		return shared.once(err)
	}
	unit, err := t.analyse(setup, shared)
	if err != nil {
		return err
	}
	if len(unit.Problems) > 0 {
		return errors.New(strings.Join(unit.Problems, "\n"))
	}
	return t.write(unit.Findings)
}

// immutable reports whether a package is of the standard library, the module
// cache or a vendor folder, and so cannot be a workspace's own in a later run.
func immutable(cfg *unitchecker.Config) bool {
	dir := filepath.ToSlash(cfg.Dir)
	if root := os.Getenv("GOROOT"); root != "" && cfg.ModulePath == "" { // the go command sets it for its tools
		return strings.HasPrefix(dir, filepath.ToSlash(filepath.Join(root, "src"))+"/")
	}
	return cfg.ModuleVersion != "" && (strings.Contains(dir, "@"+cfg.ModuleVersion) || strings.HasSuffix(dir, "/vendor/"+cfg.ImportPath))
}

func (t *tool) analyse(setup pipeline.Config, shared workFolder) (*hosted.Unit, error) {
	t.files = make(map[string][]byte)
	for _, name := range t.cfg.GoFiles {
		if _, err := t.read(name); err != nil {
			return nil, err
		}
	}
	var why error
	outside := t.cfg.ModuleVersion != "" || immutable(&t.cfg) // only a main module has no version
	switch {
	case t.overlay != "":
		why = errors.New("the index does not follow -overlay")
	case t.modfile != "":
		why = errors.New("the index does not follow -modfile")
	case outside:
		why = errors.New("the package is not in the workspace")
	}
	index := new(hosted.Index)
	if why == nil || !outside && len(setup.Policy.Dismissals()) > 0 { // it still knows where those are
		var err error
		if index, err = shared.index(func() *hosted.Index { return hosted.IndexAll(context.Background(), setup, hosted.OneUnit) }); err != nil {
			return nil, err
		}
	}
	if why == nil {
		if index.Fault != "" {
			return new(hosted.Unit), shared.once(errors.New(index.Fault))
		}
		var unit *hosted.Unit
		if unit, why = index.Lookup(t.cfg.ImportPath, t.files); why == nil {
			return unit, nil
		}
	}
	pass, err := t.typeCheck()
	if err != nil {
		return nil, err
	}
	return index.Unindexed(setup, pass, t.files, why), nil
}

// read returns a file, and the same text each time.
func (t *tool) read(name string) (data []byte, err error) {
	data, ok := t.files[name]
	if !ok {
		if data, err = os.ReadFile(name); err == nil {
			t.files[name] = data
		}
	}
	return data, err
}

// A workFolder is where the units of one run leave things for each other. The go
// command makes it, and removes it at the end.
type workFolder string

// private reports whether w is new for this run. Another build system may keep
// its files anywhere, and an index that outlived its run would be stale.
func (w workFolder) private() bool { return strings.HasPrefix(filepath.Base(string(w)), "go-build") }

// index returns the run's index, and builds it if no unit has. The other units
// wait meanwhile.
func (w workFolder) index(build func() *hosted.Index) (*hosted.Index, error) {
	if !w.private() {
		return build(), nil
	}
	name := filepath.Join(string(w), "fixfloor.index")
	lock := flock.New(name + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }() // as the process's end would
	if data, err := os.ReadFile(name); err == nil {
		if x := new(hosted.Index); gob.NewDecoder(bytes.NewReader(data)).Decode(x) == nil {
			return x, nil
		}
	}
	x := build()
	var buf bytes.Buffer
	if err := gob.NewEncoder(&buf).Encode(x); err != nil {
		return nil, err
	}
	return x, os.WriteFile(name, buf.Bytes(), 0o666)
}

// once returns err to the first unit that has it and nil to the others, so that
// a fault in the flags or the config fails the run with one message.
func (w workFolder) once(err error) error {
	if w.private() {
		name := fmt.Sprintf("fixfloor-%x.said", cache.Sum([]byte(err.Error())).Short())
		if errors.Is(os.Mkdir(filepath.Join(string(w), name), 0o777), fs.ErrExist) {
			return nil
		}
	}
	return err
}

// typeCheck loads the unit as the go command sees it, with the export data that
// it compiled. That is needed only where the index cannot speak for the unit.
func (t *tool) typeCheck() (*analysis.Pass, error) {
	pass := &analysis.Pass{
		Fset:       token.NewFileSet(),
		TypesSizes: types.SizesFor("gc", build.Default.GOARCH),
		Module:     &analysis.Module{Path: t.cfg.ModulePath, Version: t.cfg.ModuleVersion, GoVersion: t.cfg.GoVersion},
		TypesInfo:  workspace.NewInfo(0),
	}
	for _, name := range t.cfg.GoFiles {
		file, err := parser.ParseFile(pass.Fset, name, t.files[name], parser.ParseComments)
		if err != nil {
			return nil, err
		}
		pass.Files = append(pass.Files, file)
	}
	compiled := importer.ForCompiler(pass.Fset, "gc", t.openExport)
	vendored := func(path string) (*types.Package, error) { return compiled.Import(cmp.Or(t.cfg.ImportMap[path], path)) }
	config := types.Config{Importer: workspace.ImporterFunc(vendored), Sizes: pass.TypesSizes, GoVersion: t.cfg.GoVersion}
	var err error
	pass.Pkg, err = config.Check(t.cfg.ImportPath, pass.Fset, pass.Files, pass.TypesInfo)
	return pass, err
}

// openExport opens a package's export data. A go command that no longer says
// where that is, since its own tools do not ask, still makes it on request.
func (t *tool) openExport(path string) (io.ReadCloser, error) {
	if name := t.cfg.PackageFile[path]; name != "" {
		return os.Open(name)
	}
	found, err := packages.Load(&packages.Config{Mode: packages.NeedExportFile, Dir: t.cfg.Dir}, path)
	if err != nil {
		return nil, err
	}
	if len(found) != 1 || found[0].ExportFile == "" {
		return nil, fmt.Errorf("the go command has no export data for %s", path)
	}
	return os.Open(found[0].ExportFile)
}

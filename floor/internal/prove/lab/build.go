package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"go/version"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/scratch"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
)

// A BuildError reports tests that do not build.
type BuildError struct {
	Package string
	Output  string // the compiler's
	// Instrumented is set if they build as they are, and not with the switches.
	Instrumented bool
}

func (e *BuildError) Error() string {
	said := strings.TrimSpace(e.Output)
	for line := range strings.Lines(e.Output) {
		if !strings.HasPrefix(line, "#") {
			said = strings.TrimSpace(line)
			break
		}
	}
	if e.Instrumented {
		return fmt.Sprintf("the tests of %s do not build with mutants in them: %s", e.Package, said)
	}
	return fmt.Sprintf("the tests of %s do not build: %s", e.Package, said)
}

// Build returns the test binary of pkg, which it builds once. Mutants that the
// compiler refuses are left out, and are not viable from then on.
func (p *Program) Build(ctx context.Context, pkg *workspace.Package) (*Binary, error) {
	p.building.Lock()
	defer p.building.Unlock()
	if b := p.binaries[pkg]; b != nil {
		return b, nil
	}
	p.lab.report("building the tests of "+pkg.Path, 0, 0)
	if _, err := p.lab.first(ctx, p); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(p.lab.temp, "")
	if err != nil {
		return nil, err
	}
	// Tests tell that they are tests by this name. Linking takes half as long without DWARF.
	b := &Binary{program: p, pkg: pkg, path: filepath.Join(dir, path.Base(pkg.Path)+".test"+exeSuffix)}
	args := []string{"test", "-c", "-vet=off", "-ldflags=-w", "-o", b.path}
	linked := slices.DeleteFunc(Linked(p.Workspace, pkg), func(pkg *workspace.Package) bool { return p.parts[pkg] == nil })
	for {
		result, err := p.goCommand(ctx, pkg, linked, args)
		if err != nil {
			return nil, err
		} else if result.OK() {
			p.binaries[pkg] = b
			return b, nil
		}
		plain, err := p.goCommand(ctx, pkg, nil, args)
		if err != nil {
			return nil, err
		} else if !plain.OK() {
			return nil, &BuildError{Package: pkg.Path, Output: plain.Output}
		}
		i := slices.IndexFunc(linked, func(pkg *workspace.Package) bool {
			return !p.parts[pkg].pruned && (strings.Contains(result.Output, "# "+pkg.Path+"\n") || strings.Contains(result.Output, "# "+pkg.Path+" ["))
		})
		if i < 0 {
			return nil, &BuildError{pkg.Path, result.Output, true}
		}
		if err := p.prune(ctx, linked[i]); err != nil {
			return nil, err
		}
	}
}

// goCommand runs the go command on pkg, with the given packages instrumented.
func (p *Program) goCommand(ctx context.Context, pkg *workspace.Package, instrumented []*workspace.Package, args []string) (result scratch.Result, err error) {
	first := p.lab.workers[0]
	args = append([]string{"go"}, args...)
	replace := make(map[string]string)
	for _, pkg := range instrumented {
		if p.parts[pkg].written == nil {
			if err := p.write(pkg, viable); err != nil {
				return result, err
			}
		}
		for name, file := range p.parts[pkg].written {
			replace[filepath.Join(first.Dir, filepath.FromSlash(name))] = file
		}
		flags := "-gcflags=" + pkg.Path + "=-e"
		if version.Compare(pkg.Module.GoVersion, "go1.21") < 0 { // the switches are generic
			flags += " -lang=go1.21"
		}
		args = append(args, flags)
	}
	data, _ := json.Marshal(struct{ Replace map[string]string }{replace}) // strings always encode
	overlay, err := p.lab.tempFile("*.json", data)
	if err != nil {
		return result, err
	}
	args = append(args, "-overlay="+overlay)
	if tags := p.Workspace.Build().Tags; len(tags) > 0 {
		args = append(args, "-tags="+strings.Join(tags, ","))
	}
	cmd := scratch.Command{Args: append(args, "."), Dir: pkg.Dir}
	if pkg.Module.WorkFile() == "" {
		cmd.Env = []string{"GOWORK=off"}
	}
	return first.Run(ctx, cmd)
}

// prune bisects to the mutants of pkg that the compiler refuses.
func (p *Program) prune(ctx context.Context, pkg *workspace.Package) error {
	part := p.parts[pkg]
	part.pruned = true
	p.lab.report("finding the mutants of "+pkg.Path+" that do not compile", 0, 0)
	linked := slices.DeleteFunc(Linked(p.Workspace, pkg), func(pkg *workspace.Package) bool { return p.parts[pkg] == nil })
	compile := func() (scratch.Result, error) {
		if err := p.write(pkg, viable); err != nil {
			return scratch.Result{}, err
		}
		return p.goCommand(ctx, pkg, linked, []string{"build", "-o", os.DevNull})
	}
	leaveOut := func(mutants []*Mutant, out bool) {
		for _, m := range mutants {
			m.notViable.Store(out)
		}
	}

	// The lines that errors name nearly always hold all that is wrong.
	result, err := compile()
	suspects := slices.DeleteFunc(slices.Clone(part.mutants), func(m *Mutant) bool {
		return !strings.Contains(result.Output, fmt.Sprintf("%s:%d:", path.Base(m.File), m.Line)) &&
			!strings.Contains(result.Output, fmt.Sprintf("%s:%d:", filepath.Base(part.written[m.File]), m.Line))
	})
	for _, group := range [][]*Mutant{suspects, part.mutants} {
		if err == nil && !result.OK() {
			suspects = group
			leaveOut(group, true)
			result, err = compile()
		}
	}
	if err != nil || !result.OK() { // the fault is not with a mutant
		leaveOut(part.mutants, false)
		return err
	}

	var admit func(group []*Mutant) error
	admit = func(group []*Mutant) error {
		leaveOut(group, false)
		result, err := compile()
		if err != nil || result.OK() {
			return err
		}
		leaveOut(group, true)
		if len(group) <= 1 {
			return nil
		}
		if err := admit(group[:len(group)/2]); err != nil {
			return err
		}
		return admit(group[len(group)/2:])
	}
	if err := admit(suspects); err != nil {
		return err
	}
	return p.write(pkg, viable)
}

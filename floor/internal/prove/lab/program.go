package lab

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/parallel"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/prove/mutate"
)

// A Subject says what to make a program of.
type Subject struct {
	Workspace *workspace.Workspace
	Packages  []*workspace.Package // those to instrument
	Fine      bool                 // see [mutate.Constant]
	Unmutated bool                 // they only count steps, and have their hooks
	Hooks     []mutate.Hook
}

// A Program is a subject with its mutants.
type Program struct {
	Subject
	Mutants  []*Mutant         // by package and place
	Problems []verdict.Problem // the packages that do not compile, and so have none

	lab         *Lab
	changes     []edit.Change // from the disk
	parts       map[*workspace.Package]*part
	retractions atomic.Int64 // counts the times that verdicts were taken back

	building sync.Mutex
	binaries map[*workspace.Package]*Binary
}

// A part is an instrumented package.
type part struct {
	files   []mutate.File
	mutants []*Mutant         // of all its files
	written map[string]string // the paths of the instrumented files, by name; nil until built
	pruned  bool
}

// A Mutant is one of a program.
type Mutant struct {
	verdict.Mutant
	Package *workspace.Package

	number    int // its switch
	notViable atomic.Bool
}

// Describe words a mutant: "`>` for `>=` at tax.go:7".
func (m *Mutant) Describe() string {
	quote := func(text string) string {
		if text = strings.Join(strings.Fields(text), " "); utf8.RuneCountInString(text) > 50 {
			text = fmt.Sprintf("%.50s...", text)
		}
		return "`" + text + "`"
	}
	what := quote(m.After) + " for " + quote(m.Before)
	switch m.Operator {
	case mutate.Statement:
		what = "the removal of " + quote(m.Before)
	case mutate.Return, mutate.Error:
		what = "returning " + what
	}
	return fmt.Sprintf("%s at %s:%d", what, m.File, m.Line)
}

// Load finds the mutants of a subject. It builds and runs nothing.
func (l *Lab) Load(ctx context.Context, s Subject) (*Program, error) {
	p := &Program{Subject: s, lab: l, changes: s.Workspace.Since(nil), parts: make(map[*workspace.Package]*part), binaries: make(map[*workspace.Package]*Binary)}
	found, errs := make([][]mutate.File, len(s.Packages)), make([]error, len(s.Packages))
	err := parallel.Each(ctx, len(found), func(i int) error {
		found[i], errs[i] = mutate.Find(s.Workspace, s.Packages[i], s.Fine, l.Cache)
		return nil
	})
	for i, pkg := range s.Packages {
		if errs[i] != nil {
			p.Problems = append(p.Problems, verdict.Problem{Package: pkg.Path, Message: errs[i].Error()})
		}
		part := &part{files: found[i]}
		for j := range part.files {
			if s.Unmutated {
				part.files[j].Mutants = nil
			}
			for _, m := range part.files[j].Mutants {
				part.mutants = append(part.mutants, &Mutant{Mutant: m.Mutant, Package: pkg, number: len(p.Mutants) + len(part.mutants) + 1})
			}
		}
		p.parts[pkg], p.Mutants = part, append(p.Mutants, part.mutants...)
	}
	return p, err
}

// HasTests reports whether go test would run anything in pkg.
func HasTests(ws *workspace.Workspace, pkg *workspace.Package) bool {
	return slices.ContainsFunc(pkg.Files, func(f *workspace.File) bool { return f.Test && ws.Includes(f) })
}

// Linked returns the workspace's packages that are in the test binary of one of pkgs,
// those first, and then the nearest.
func Linked(ws *workspace.Workspace, pkgs ...*workspace.Package) []*workspace.Package {
	linked, seen := slices.Clone(pkgs), make(map[*workspace.Package]bool)
	for _, pkg := range pkgs {
		seen[pkg] = true
	}
	for i := 0; i < len(linked); i++ {
		for _, f := range linked[i].Files {
			if f.Test && i >= len(pkgs) || !ws.Includes(f) {
				continue
			}
			for _, imported := range f.Imports {
				if pkg := ws.Package(imported.Path); pkg != nil && !seen[pkg] {
					seen[pkg], linked = true, append(linked, pkg)
				}
			}
		}
	}
	return linked
}

// write writes the instrumented files of pkg, with those of its mutants that keep admits.
func (p *Program) write(pkg *workspace.Package, keep func(*Mutant) bool) error {
	part := p.parts[pkg]
	part.written = make(map[string]string)
	mutants := part.mutants
	for _, f := range part.files {
		src, err := f.Instrument(p.Workspace.File(f.Name).Data, pkg.Module.Path, func(i int) int {
			if !keep(mutants[i]) {
				return 0
			}
			return mutants[i].number
		}, p.Hooks)
		if err == nil {
			part.written[f.Name], err = p.lab.tempFile("*.go", src)
		}
		if err != nil {
			return err
		}
		mutants = mutants[len(f.Mutants):]
	}
	for name, src := range mutate.Runtime(len(p.Hooks) > 0) {
		var err error
		if part.written[path.Join(pkg.Module.Dir, mutate.RuntimeDir, name)], err = p.lab.tempFile("*.go", src); err != nil {
			return err
		}
	}
	return nil
}

func viable(m *Mutant) bool { return !m.notViable.Load() }

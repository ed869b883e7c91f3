package workspace

import "go/types"

// Err returns the error of the context that the workspace was loaded under.
func (s *session) Err() error { return s.ctx.Err() }

// CheckTogether type-checks all packages of the snapshot's build, with their
// tests if asked. They import each other and not export data, so that each
// object exists once, as SSA requires. It stops early if the context ends.
func (ws *Workspace) CheckTogether(tests bool) (all []*Checked) {
	type state struct {
		*Checked
		checker *types.Checker
	}
	// A package's external tests are checked apart from it.
	type name struct{ dir, path string }
	states := make(map[name]state)
	var add func(pkg *Package, path string, files []*File)
	add = func(pkg *Package, path string, files []*File) {
		if len(files) == 0 || ws.Err() != nil {
			return
		}
		ws := ws.under(pkg.Module.list)
		u := ws.newUnit(pkg, path, files, ws)
		src := u.source()
		s, ok := states[name{pkg.Dir, path}]
		if ok {
			// The tests join a package that others have already imported.
			s.Unit.Files = append(s.Unit.Files, files...)
			s.src = src
		} else {
			s.Checked = &Checked{Unit: u, Module: src.module, Fset: ws.Fset, Sizes: sizes(src.arch), src: src}
			s.checker = s.newChecker(0, true, func(path string) (*types.Package, error) {
				if own := ws.own(path); own != nil && s.src.imports[path] != nil && s.src.imports[path].err == nil {
					if _, ok := states[name{own.Dir, path}]; !ok {
						code, _, _ := ws.split(own)
						add(own, path, code)
					}
					if imported, ok := states[name{own.Dir, path}]; ok {
						return imported.Types, nil
					}
				}
				return s.src.Import(path)
			})
			states[name{pkg.Dir, path}] = s
			all = append(all, s.Checked)
		}
		first := len(s.Files)
		for i, name := range src.filenames() {
			s.Files = append(s.Files, s.parse(i, name))
		}
		s.parsed = s.Files
		_ = s.checker.Files(s.Files[first:]) // the errors are gathered
	}
	packages := ws.Packages()
	for _, pkg := range packages {
		if _, ok := states[name{pkg.Dir, pkg.Path}]; !ok {
			code, _, _ := ws.split(pkg)
			add(pkg, pkg.Path, code)
		}
	}
	for i := 0; tests && i < len(packages); i++ {
		_, internal, external := ws.split(packages[i])
		add(packages[i], packages[i].Path, internal)
		add(packages[i], packages[i].Path+"_test", external)
	}
	return all
}

// An ImporterFunc is a function that serves as a [types.Importer].
type ImporterFunc func(path string) (*types.Package, error)

func (f ImporterFunc) Import(path string) (*types.Package, error) { return f(path) }

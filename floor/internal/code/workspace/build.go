package workspace

import (
	"fmt"
	"go/build/constraint"
	"go/version"
	"path"
	"slices"
	"strings"
)

// A Build is a build configuration: it selects a package's files.
type Build struct {
	GOOS, GOARCH string
	Cgo          bool
	Tags         []string // sorted; "!race" takes away one that the go command sets
}

// String returns the build as one would give it to the go command.
func (b Build) String() string {
	s := fmt.Sprintf("GOOS=%s GOARCH=%s", b.GOOS, b.GOARCH)
	if !b.Cgo {
		s += " CGO_ENABLED=0"
	}
	if len(b.Tags) > 0 {
		s += " -tags=" + strings.Join(b.Tags, ",")
	}
	return s
}

// Build returns the snapshot's build.
func (ws *Workspace) Build() Build { return ws.build }

// For returns the snapshot under another build. Its dependencies stay those of
// the present build, which is quick, and enough to tell what the workspace's
// own files refer to. Code that uses a dependency's API for that platform alone
// will have type errors; see [Workspace.Exactly].
func (ws *Workspace) For(b Build) *Workspace {
	if b.String() == ws.build.String() {
		return ws
	}
	return ws.derived.Get("for "+b.String(), func() *Workspace {
		next := ws.derive()
		next.build = b
		if ws.parent != nil && ws.tested == "" && ws.parent.build.String() == ws.build.String() {
			next.parent = ws.parent.For(b) // it differs in fewer files
		}
		return next
	})
}

// Exactly is like [Workspace.For], but where the workspace's own files import a
// platform's API, they get that of b. It costs a second or so the first time.
// All other dependencies stay as they are: to load them again would cost a large
// program a minute for each platform.
func (ws *Workspace) Exactly(b Build) *Workspace {
	if b.GOOS == ws.initial.GOOS && b.GOARCH == ws.initial.GOARCH {
		return ws.For(b)
	}
	return ws.derived.Get("exactly "+b.String(), func() *Workspace {
		next := ws.derive()
		next.build, next.parent = b, ws.For(b)
		next.platform = ws.platformFor(ws.deps.list, b)
		return next
	})
}

func (s *session) platformFor(list *buildList, b Build) *Workspace {
	deps := s.listingFor(list, Build{GOOS: b.GOOS, GOARCH: b.GOARCH}, true)
	return &Workspace{session: s, deps: deps, libraries: make(map[string]*library)}
}

// wholly is like [Workspace.For], but with all dependencies as they are in b. Those
// that a package imports are loaded again, which takes seconds the first time.
func (ws *Workspace) wholly(b Build) *Workspace {
	return ws.derived.Get("wholly "+b.String(), func() *Workspace {
		next := ws.derive()
		next.build, next.deps, next.parent, next.platform = b, ws.listingFor(ws.deps.list, b, false), nil, nil
		return next
	})
}

// IsPlatformAPI reports whether each platform declares the package in its own way.
func IsPlatformAPI(path string) bool {
	return path == "syscall" || strings.HasPrefix(path, "syscall/") || strings.HasPrefix(path, "golang.org/x/sys/")
}

// Includes reports whether f is part of the snapshot's build.
func (ws *Workspace) Includes(f *File) bool { return ws.env.includes(ws.build, f) }

// Constrained reports whether some builds leave f out.
func (f *File) Constrained() bool { return f.constraint != nil || f.Cgo || len(NameTags(f.Name)) > 0 }

// Constraint returns all that decides which builds include f, in a form that is
// only good for comparing: "" if all do, or if f is nil.
func (f *File) Constraint() string {
	if f == nil {
		return ""
	}
	terms := NameTags(f.Name)
	if f.constraint != nil {
		terms = append(terms, f.constraint.String())
	}
	if f.Cgo {
		terms = append(terms, "cgo")
	}
	return strings.Join(slices.Compact(terms), ", ")
}

// OtherBuilds returns builds that, with the snapshot's own, include each file
// of pkg that any build can. If beside is not nil, all of them include it too.
func (ws *Workspace) OtherBuilds(pkg *Package, beside *File) []Build {
	var builds []Build
	for _, f := range pkg.Files {
		if !f.Constrained() && beside == nil || f.standalone(pkg) {
			continue
		}
		fits := func(b Build) bool { return ws.env.includes(b, f) && (beside == nil || ws.env.includes(b, beside)) }
		if fits(ws.build) || slices.ContainsFunc(builds, fits) {
			continue
		}
		// The search is long where no build fits, as for a file of an earlier Go.
		wanted := [...]string{ws.build.String(), f.Constraint(), beside.Constraint()}
		if b := ws.builds.Get(wanted, func() *Build { return ws.findBuild(slices.Concat(f.tags(), NameTags(f.Name), beside.tags()), fits) }); b != nil {
			builds = append(builds, *b)
		}
	}
	return builds
}

// OtherFiles returns the names of pkg's files that only another build includes.
func (ws *Workspace) OtherFiles(pkg *Package) (names []string) {
	builds := ws.OtherBuilds(pkg, nil)
	for _, f := range pkg.Files {
		if !ws.Includes(f) && !f.standalone(pkg) && slices.ContainsFunc(builds, func(b Build) bool { return ws.env.includes(b, f) }) {
			names = append(names, f.Name)
		}
	}
	return names
}

// standalone reports whether f is a program for "go run" that only shares the
// folder of pkg, as under "//go:build ignore".
func (f *File) standalone(pkg *Package) bool {
	if f.constraint == nil {
		return false
	}
	if slices.Contains(f.tags(), "ignore") {
		return true
	}
	return f.Package == "main" && slices.ContainsFunc(pkg.Files, func(g *File) bool {
		return g.constraint == nil && !g.Test && g.Package != "main"
	})
}

// findBuild searches the builds that differ from the snapshot's in their
// platform and in the given tags, nearest first. It returns nil if none fits.
func (ws *Workspace) findBuild(tags []string, fits func(Build) bool) *Build {
	candidates := append([]string{ws.build.GOOS + "/" + ws.build.GOARCH}, platforms...)
	for _, goos := range tags {
		for _, goarch := range tags {
			if knownOS[goos] && knownArch[goarch] {
				candidates = append(candidates, goos+"/"+goarch)
			}
		}
	}
	slices.Sort(tags)
	tags = slices.DeleteFunc(slices.Compact(tags), func(tag string) bool {
		return knownOS[tag] || knownArch[tag] || tag == "unix" || tag == "gc" || tag == "cgo" || tag == "ignore"
	})
	tags = tags[:min(len(tags), 8)]
	for i, tag := range tags {
		if slices.Contains(ws.env.toolTags, tag) && !slices.Contains(ws.build.Tags, tag) {
			tags[i] = "!" + tag
		}
	}
	for _, platform := range candidates {
		b := Build{}
		b.GOOS, b.GOARCH, _ = strings.Cut(platform, "/")
		for flips := range 2 << len(tags) {
			b.Cgo = ws.build.Cgo != (flips&1 != 0)
			b.Tags = slices.Clone(ws.build.Tags)
			for i, tag := range tags {
				if flips&(2<<i) == 0 {
					continue
				} else if at := slices.Index(b.Tags, tag); at >= 0 {
					b.Tags = slices.Delete(b.Tags, at, at+1)
				} else {
					b.Tags = append(b.Tags, tag)
				}
			}
			if slices.Sort(b.Tags); fits(b) {
				return &b
			}
		}
	}
	return nil
}

// tags returns the tags that f's constraint mentions. f may be nil.
func (f *File) tags() (tags []string) {
	if f != nil && f.constraint != nil {
		f.constraint.Eval(func(tag string) bool { // Eval visits every tag
			tags = append(tags, tag)
			return false
		})
	}
	return tags
}

// includes is go/build's MatchFile, on a file that was already scanned.
func (env *goEnv) includes(b Build, f *File) bool {
	has := func(tag string) bool { return env.satisfies(b, tag) }
	for _, tag := range NameTags(f.Name) {
		if !has(tag) {
			return false
		}
	}
	return (b.Cgo || !f.Cgo) && (f.constraint == nil || f.constraint.Eval(has))
}

func (env *goEnv) satisfies(b Build, tag string) bool {
	switch {
	case tag == b.GOOS, tag == b.GOARCH, tag == "gc", tag == impliedOS[b.GOOS], slices.Contains(b.Tags, tag):
		return true
	case tag == "cgo":
		return b.Cgo
	case tag == "unix":
		return unixOS[b.GOOS]
	case strings.HasPrefix(tag, "go1."):
		return constraint.GoVersion(&constraint.TagExpr{Tag: tag}) != "" && version.Compare(tag, language(env.GOVERSION)) <= 0
	}
	return env.isToolTag(b, tag) && !slices.Contains(b.Tags, "!"+tag)
}

// FitsSomeSystem reports whether a build for one operating system can have just those of the tags of which has is true.
func FitsSomeSystem(tags []string, has func(tag string) bool) bool {
	for system := range knownOS {
		if !slices.ContainsFunc(tags, func(tag string) bool {
			return (knownOS[tag] || tag == "unix") && has(tag) != new(goEnv).satisfies(Build{GOOS: system}, tag)
		}) {
			return true
		}
	}
	return false
}

// isToolTag reports whether the go command sets tag by itself in a build. For
// another processor, it is taken to ask for no more than the first level.
func (env *goEnv) isToolTag(b Build, tag string) bool {
	if arch, _, _ := strings.Cut(tag, "."); knownArch[arch] && (b.GOARCH != env.GOARCH || arch != env.GOARCH) {
		return tag == b.GOARCH+".v1"
	}
	return slices.Contains(env.toolTags, tag)
}

// NameTags returns the GOOS and GOARCH that a file's name requires.
func NameTags(name string) []string {
	stem, _, _ := strings.Cut(path.Base(name), ".")
	stem = strings.TrimSuffix(stem, "_test")
	at := strings.LastIndexByte(stem, '_')
	if at < 0 {
		return nil
	}
	last := stem[at+1:]
	if before := strings.LastIndexByte(stem[:at], '_'); before >= 0 && knownArch[last] && knownOS[stem[before+1:at]] {
		return []string{stem[before+1 : at], last}
	}
	if knownOS[last] || knownArch[last] {
		return []string{last}
	}
	return nil
}

// The go command's names for platforms; go/build does not export them. A test
// compares them with the toolchain's.
var (
	// platforms has each GOOS and GOARCH at least once, the usual ones first.
	platforms = strings.Fields(`linux/amd64 windows/amd64 darwin/arm64 linux/arm64 linux/386 linux/arm
		darwin/amd64 windows/arm64 windows/386 freebsd/amd64 openbsd/amd64 netbsd/amd64 dragonfly/amd64
		solaris/amd64 illumos/amd64 aix/ppc64 plan9/amd64 android/arm64 ios/arm64 js/wasm wasip1/wasm
		linux/loong64 linux/mips linux/mipsle linux/mips64 linux/mips64le linux/ppc64 linux/ppc64le
		linux/riscv64 linux/s390x freebsd/arm64 freebsd/386 freebsd/arm openbsd/arm64 netbsd/arm64`)
	unixOS    = set(`aix android darwin dragonfly freebsd hurd illumos ios linux netbsd openbsd solaris`)
	knownOS   = set(`aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd openbsd plan9 solaris wasip1 windows zos`)
	knownArch = set(`386 amd64 amd64p32 arm armbe arm64 arm64be loong64 mips mipsle mips64 mips64le mips64p32 mips64p32le
		ppc ppc64 ppc64le riscv riscv64 s390 s390x sparc sparc64 wasm`)
	impliedOS = map[string]string{"android": "linux", "illumos": "solaris", "ios": "darwin"}
)

func set(words string) map[string]bool {
	s := make(map[string]bool)
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

package workspace

import (
	"cmp"
	"fmt"
	"go/version"
	"runtime"
	"runtime/debug"
	"strings"
)

// CheckVersion returns an error if a chosen module is written in a newer Go than
// this program was built with. The parser and the type checker are that Go's.
func (ws *Workspace) CheckVersion() error {
	built := language(runtime.Version())
	for _, m := range ws.Modules {
		if needed := version.Lang(m.GoVersion); m.Chosen && version.Compare(needed, built) > 0 {
			return fmt.Errorf("%s needs %s, and this program was built with %s; build it again:\n\tGOTOOLCHAIN=%s.0+auto go install %s",
				m.ModFile(), needed, built, needed, ownPackage())
		}
	}
	return nil
}

// ownPackage returns the argument with which "go install" builds this program.
func ownPackage() string {
	info, ok := debug.ReadBuildInfo()
	switch {
	case !ok:
		return "github.com/fixfloor/fixfloor/cmd/fixfloor@latest"
	case info.Main.Sum == "": // it was built in a checkout
		return info.Path + "@latest"
	}
	return info.Path + "@" + info.Main.Version
}

// language returns a toolchain's language version, such as "go1.26".
func language(toolchain string) string {
	release, _, _ := strings.Cut(strings.TrimPrefix(toolchain, "devel "), " ")
	return cmp.Or(version.Lang(release), "go1.999")
}

package importorder

import (
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// An origin says in which group an import belongs.
type origin int

const (
	unknown origin = iota // "C", or a path that may be either
	standard
	other
)

// standardRoots are the first elements of the standard library's paths. That a
// path has no dot is not enough: a local module may be called "shop".
var standardRoots = strings.Fields(`archive bufio bytes cmp compress container context crypto database
	debug embed encoding errors expvar flag fmt go hash html image index io iter log maps math mime net os
	path plugin reflect regexp runtime slices sort strconv strings structs sync syscall testing text time
	unicode unique unsafe weak`)

func originOf(pass *analysis.Pass, path string) origin {
	root, _, _ := strings.Cut(path, "/")
	switch {
	case strings.Contains(root, "."):
		return other
	case pass.Module != nil && strings.HasPrefix(path+"/", pass.Module.Path+"/"):
		return other
	case slices.Contains(standardRoots, root):
		return standard
	}
	return unknown
}

// Package internal holds the layers of the program, one to a folder.
package internal

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// layers lists the folders. Each imports only itself and those before it.
var layers = []string{"base", "code", "intake", "measure", "prove", "pipeline", "store", "task", "front"}

func TestImportsFollowTheLayers(t *testing.T) {
	layerOf := func(importPath string) (layer int, ours bool) {
		rest, ours := strings.CutPrefix(importPath, "github.com/fixfloor/fixfloor/floor/internal/")
		folder, _, _ := strings.Cut(rest, "/")
		return slices.Index(layers, folder), ours
	}
	all, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedImports}, "./...")
	if err != nil || len(all) < len(layers) {
		t.Fatalf("listed %d packages: %v", len(all), err)
	}
	for _, pkg := range all {
		layer, ours := layerOf(pkg.PkgPath)
		if ours && layer < 0 {
			t.Errorf("%s is in no layer", pkg.PkgPath)
		}
		for importPath := range pkg.Imports {
			if imported, _ := layerOf(importPath); imported > layer {
				t.Errorf("%s imports %s, from a later layer", pkg.PkgPath, importPath)
			}
		}
	}
}

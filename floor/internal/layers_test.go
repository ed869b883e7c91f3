// Package internal holds the layers of the program, one to a folder.
package internal

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// layers lists the folders. Each imports only itself and those before it.
var layers = []string{"base", "code", "intake", "measure", "prove", "pipeline", "store", "task", "front"}

// TestDesignListsThePackages compares the manual's table with the folders.
func TestDesignListsThePackages(t *testing.T) {
	design, err := os.ReadFile("../../docs/reference/design.md")
	if err != nil {
		t.Fatal(err)
	}
	rest := string(design)
	for _, layer := range layers {
		_, rest, _ = strings.Cut(rest, "\n| `"+layer+"` | ")
		row, _, _ := strings.Cut(rest, " |\n")
		var want []string
		for _, pattern := range []string{layer + "/*.go", layer + "/*/*.go"} {
			files, _ := filepath.Glob(pattern)
			for _, file := range files {
				want = append(want, "`"+filepath.Base(filepath.Dir(file))+"`")
			}
		}
		if want := "| " + strings.Join(slices.Compact(want), " "); !strings.HasSuffix(row, want) {
			t.Errorf("the row of %s is %q, and should end in %q", layer, row, want)
		}
	}
}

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

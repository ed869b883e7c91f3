package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"go/format"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing/fstest"
	"text/template"
)

//go:embed module.tmpl
var templateText string

var templates = template.Must(template.New("").Parse(templateText))

// generateModule writes a module of at least the given number of lines, the
// same each time. It has the shape of a large service: a core that all import,
// areas of twenty packages that lean on each other and on a few common ones,
// and a command for each area. A third of it is tests. Calls go through
// interfaces, closures and generics, and about one line in 300 has a fix.
func generateModule(dir string, lines int) error {
	const areaSize, entities = 20, 6
	written := 0
	var failed error
	write := func(name, template string, data any) {
		var buf bytes.Buffer
		err := templates.ExecuteTemplate(&buf, template, data)
		src, path := buf.Bytes(), filepath.Join(dir, filepath.FromSlash(name))
		if err == nil && filepath.Ext(name) == ".go" {
			src, err = format.Source(src)
			written += bytes.Count(src, []byte("\n"))
		}
		if err == nil {
			err = cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, src, 0o666))
		}
		if failed == nil && err != nil {
			failed = fmt.Errorf("generating %s: %w", name, err)
		}
	}
	write("go.mod", "go.mod", nil)
	write("internal/core/core.go", "core", nil)

	type pkg struct{ Name, Path string }
	random := rand.New(rand.NewPCG(1, 2))
	var all []pkg
	for n := 0; failed == nil && (written < lines || n == 0); n++ {
		area := n / areaSize
		p := pkg{fmt.Sprintf("svc%d", n), fmt.Sprintf("internal/area%d/svc%d", area, n)}
		for e := range entities {
			data := struct {
				Package string
				N, Old  int // Old chooses the idiom that is out of date, if any
				Uses    *pkg
			}{Package: p.Name, N: e, Old: random.IntN(8)}
			pool := all[area*areaSize:]
			if e == 0 {
				pool = all[:min(len(all), areaSize)]
			}
			if len(pool) > 0 {
				data.Uses = &pool[random.IntN(len(pool))]
			}
			write(fmt.Sprintf("%s/entity%d.go", p.Path, e), "entity", data)
			write(fmt.Sprintf("%s/entity%d_test.go", p.Path, e), "test", data)
		}
		all = append(all, p)
		if len(all)%areaSize == 0 || written >= lines {
			write(fmt.Sprintf("cmd/area%d/main.go", area), "main", all[area*areaSize:])
		}
	}
	return failed
}

// generateTable writes a module with one table, each row of which has a fix.
func generateTable(dir string, rows int) error {
	var src bytes.Buffer
	src.WriteString("package table\n\nimport \"strings\"\n\nvar Rows = []string{\n")
	for i := range rows {
		fmt.Fprintf(&src, "\tstrings.Replace(\"row %d\", \" \", \"-\", -1),\n", i)
	}
	src.WriteString("}\n\nfunc Len() int { return len(Rows) }\n")
	return os.CopyFS(dir, fstest.MapFS{
		"go.mod":   {Data: []byte("module example.com/table\n\ngo 1.26\n")},
		"table.go": {Data: src.Bytes()},
	})
}

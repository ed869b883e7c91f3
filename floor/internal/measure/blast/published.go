package blast

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
	"github.com/fixfloor/fixfloor/floor/internal/code/graph"
)

// published returns how changes can be seen from outside the repository, if
// they can.
func published(g *graph.Graph, changes []decl.Delta, reach graph.Reach, opts Options) string {
	changes = slices.Clip(changes)
	for _, n := range reach.Derived {
		effect := verdict.Value
		if n.Kind == decl.Type {
			effect = verdict.Shape
		}
		changes = append(changes, n.Delta(effect))
	}
	for _, c := range changes {
		name, deep := decl.Short(c.Name), c.Effect == verdict.Value || c.Effect == verdict.Shape
		switch {
		case c.Test || c.Kind == decl.File:
		case deep && !c.Removed && c.Kind != decl.Func && c.Kind != decl.Type && strings.EqualFold(name, "version"):
			return name + " is the release version"
		case c.Format:
			return name + " has struct tags, so its fields are a data format"
		case c.API && !opts.NoAPI && c.Added:
			return name + " is added to the exported API"
		case c.API && !opts.NoAPI && deep:
			return name + " is exported API"
		case deep && c.Kind == decl.Type:
			if encoded, exact := g.Encoded(c.Name); encoded && exact {
				return name + " reaches an encoder, so its fields are a data format"
			} else if encoded {
				return name + " may reach an encoder, so its fields may be a data format"
			}
		case c.Effect == verdict.Value && c.Of != "" && g.Enumerated(c.Of):
			if encoded, exact := g.Encoded(c.Of); encoded && exact || g.Tagged(c.Of) {
				return decl.Short(c.Of) + " is encoded, so the value of " + name + " is a data format"
			} else if encoded {
				return decl.Short(c.Of) + " may be encoded, so the value of " + name + " may be a data format"
			}
		case (c.Added || c.Removed) && codecMethod.MatchString(name):
			if encoded, exact := g.Encoded(c.Name[:strings.LastIndexByte(c.Name, '.')]); encoded && exact {
				return name + " changes how its type is encoded, which is a data format"
			} else if encoded {
				return name + " changes how its type is encoded, which may be a data format"
			}
		}
	}
	return ""
}

// codecMethod matches the methods that encoders look for. To gain or lose one
// changes a format, though no code names it.
var codecMethod = regexp.MustCompile(`\.((M|Unm)arshal[A-Z]\w*|Gob(En|De)code)$`)

var migration = regexp.MustCompile(`(?i)(^|/)(migrations?/|migrate/.*\.sql$)|\.(up|down)\.sql$`)

// publishedFile is like published, but goes by the edited files.
func publishedFile(impact Impact, opts Options) string {
	for _, f := range impact.Files {
		inert := strings.HasSuffix(f.File, ".go") && !slices.ContainsFunc(impact.Decls, func(c decl.Delta) bool {
			return c.File == f.File && c.Effect != verdict.None && !c.Test
		})
		switch base := path.Base(f.File); {
		case opts.IsPublished != nil && opts.IsPublished(f.File):
			return "the config names " + f.File
		case inert || slices.Contains(strings.Split(f.File, "/"), "testdata"):
		case base == "VERSION" || strings.EqualFold(base, "version.txt"):
			return f.File + " is the release version"
		case base == "go.mod" && requirements(f.Before) != requirements(f.After):
			return f.File + " changes its requirements"
		case migration.MatchString(f.File) && path.Ext(base) != ".md":
			return f.File + " is a migration"
		}
	}
	return ""
}

// requirements returns what a go.mod asks of the module's users, in a form for
// comparing.
func requirements(data []byte) string {
	file, err := modfile.Parse("go.mod", data, nil)
	if err != nil {
		return string(data)
	}
	var lines []string
	if file.Module != nil {
		lines = append(lines, file.Module.Mod.Path)
	}
	if file.Go != nil {
		lines = append(lines, file.Go.Version)
	}
	for _, r := range file.Require {
		lines = append(lines, r.Mod.String())
	}
	for _, r := range file.Replace {
		lines = append(lines, r.Old.String()+" => "+r.New.String())
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

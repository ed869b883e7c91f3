package constsync

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/tools/go/analysis"

	"github.com/fixfloor/fixfloor/analyzers/internal/project"
)

// A scalar is a value as its source spells it. The constant's type decides
// what it means, so that the 1.10 of a YAML file can be a version.
type scalar struct {
	text    string
	respelt bool // the decoder kept the number and lost the spelling
}

// lookup returns the value that source, FILE or FILE#KEY, names for a Go file
// in dir.
func lookup(pass *analysis.Pass, dir, source string) (scalar, error) {
	file, key, keyed := strings.Cut(source, "#")
	if file == "" || keyed && key == "" {
		return scalar{}, errors.New("want FILE or FILE#dotted.key")
	}
	data, err := find(pass, dir, file)
	if err != nil {
		return scalar{}, err
	}
	if data, err = asText(data); err != nil {
		return scalar{}, fmt.Errorf("%s %w", file, err)
	}
	if !keyed {
		text := strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n"))
		if text == "" {
			return scalar{}, fmt.Errorf("%s is empty", file)
		}
		return scalar{text: text}, nil
	}
	tree, err := decode(filepath.Ext(file), data)
	if err != nil {
		return scalar{}, fmt.Errorf("%s: %w", file, err)
	}
	node, ok := descend(tree, key)
	if !ok {
		return scalar{}, fmt.Errorf("%s has no key %s", file, key)
	}
	switch node := node.(type) {
	case nil, map[string]any, []any:
		return scalar{}, fmt.Errorf("%s is not a string, a number or a boolean", source)
	case float64:
		return scalar{strconv.FormatFloat(node, 'g', -1, 64), true}, nil
	case string, json.Number, bool, int64, toml.LocalDate:
		return scalar{text: fmt.Sprint(node)}, nil
	}
	return scalar{fmt.Sprint(node), true}, nil
}

var (
	// A line of = alone may underline a heading.
	conflictMarker = regexp.MustCompile(`(?m)^(<{7,}|>{7,})( |\r?$)`)
	// Bytes that are not UTF-8 match U+FFFD. Escape may start a colour.
	notText = regexp.MustCompile(`[\x00-\x08\x0E-\x1A\x1C-\x1F\x{FFFD}]`)
)

// asText returns a file's content in UTF-8, unless no one can have meant it as a
// value. The error reads on from the file's name.
func asText(data []byte) ([]byte, error) {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // bad UTF-16 becomes U+FFFD
	switch {
	case notText.Match(data):
		return nil, errors.New("is not text in UTF-8, nor in UTF-16 with a byte order mark")
	case conflictMarker.Match(data):
		return nil, errors.New("has an unresolved merge conflict")
	case bytes.HasPrefix(data, []byte("version https://git-lfs.")):
		return nil, errors.New("is a Git LFS pointer, whose content has not been fetched")
	}
	return data, nil
}

// find reads the named file, as the package's documentation describes.
func find(pass *analysis.Pass, dir, name string) ([]byte, error) {
	root := project.Root(dir)
	if strings.HasPrefix(name, "/") {
		dir = root
	}
	exact := strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../")
	for ; ; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if !confined(root, path) {
			return nil, fmt.Errorf("%s is outside the repository", name)
		}
		data, err := project.Read(pass, path)
		switch {
		case err == nil:
			return data, nil
		case !errors.Is(err, fs.ErrNotExist):
			if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
				err = pathErr.Err
			}
			return nil, fmt.Errorf("%s: %w", name, err)
		case exact || dir == root:
			return nil, fmt.Errorf("cannot find %s", name)
		}
	}
}

// confined reports whether path, and whatever it links to, is part of the
// repository. A directive must not copy a machine's own files into code.
func confined(root, path string) bool {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
		if root, err = filepath.EvalSymlinks(root); err != nil {
			return false
		}
	}
	rel, inside := project.Rel(root, path)
	return inside && !slices.Contains(strings.Split(filepath.ToSlash(rel), "/"), ".git")
}

// decode returns a tree of map[string]any, []any and scalars, in which YAML's
// nodes are still to be opened.
func decode(ext string, data []byte) (tree any, err error) {
	switch strings.ToLower(ext) {
	case ".json":
		if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
			return nil, err // a Decoder would overlook trailing text
		}
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		err = decoder.Decode(&tree)
	case ".toml":
		err = toml.Unmarshal(data, &tree)
	case ".yaml", ".yml":
		var document yaml.Node
		if err = yaml.Unmarshal(data, &document); len(document.Content) > 0 {
			tree = document.Content[0]
		}
	default:
		err = errors.New("only .json, .yaml, .yml and .toml files have keys")
	}
	return tree, err
}

// open decodes one level of a YAML node. Any other node is open already.
func open(node any) any {
	y, ok := node.(*yaml.Node)
	if !ok {
		return node
	}
	switch y.Kind {
	case yaml.AliasNode:
		return open(y.Alias)
	case yaml.SequenceNode:
		list := make([]any, len(y.Content))
		for i, element := range y.Content {
			list[i] = element
		}
		return list
	case yaml.MappingNode:
		var fields map[string]yaml.Node
		table := make(map[string]any)
		if y.Decode(&fields) == nil { // follows merge keys
			for key, field := range fields {
				table[key] = &field
			}
		}
		return table
	}
	if y.ShortTag() == "!!null" {
		return nil
	}
	return y.Value
}

// descend follows a dotted key. A key of the file may have dots of its own,
// as app.kubernetes.io/version does.
func descend(node any, key string) (any, bool) {
	node = open(node)
	if key == "" {
		return node, true
	}
	parts := strings.Split(key, ".")
	for n := 1; n <= len(parts); n++ {
		head, rest := strings.Join(parts[:n], "."), strings.Join(parts[n:], ".")
		var child any
		var ok bool
		switch node := node.(type) {
		case map[string]any:
			child, ok = node[head]
		case []any:
			if i, err := strconv.Atoi(head); err == nil && i >= 0 && i < len(node) {
				child, ok = node[i], true
			}
		}
		if ok {
			if found, ok := descend(child, rest); ok {
				return found, true
			}
		}
	}
	return nil, false
}

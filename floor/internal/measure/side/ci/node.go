package ci

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// A node is a value of a YAML, JSON or TOML document, with aliases resolved.
// The methods take a nil node for a value that is absent.
type node struct {
	file        string
	line        int
	block       bool // a scalar whose text starts on the line after its key
	isReference bool // a list under GitLab's tag !reference
	scalar      string
	comment     string // at the end of its line
	items       []*node
	fields      map[string]*node // nil unless it is a mapping
}

// decodeAll returns the value of each document in a YAML file.
func decodeAll(data []byte) (all []*yaml.Node, _ error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		// Decoding refuses repeated keys, and aliases that loop or explode.
		if err := doc.Decode(new(any)); err != nil {
			return nil, err
		}
		all = append(all, doc.Content[0])
	}
}

func parseYAML(f file) (*node, error) {
	documents, err := decodeAll(f.data)
	if err != nil {
		return nil, err
	}
	switch len(documents) {
	case 0:
		return nil, nil
	case 1:
		return fromYAML(f.name, documents[0]), nil
	}
	root := &node{file: f.name, line: 1, fields: make(map[string]*node)}
	for i, doc := range documents {
		root.fields[fmt.Sprint("document ", i+1)] = fromYAML(f.name, doc)
	}
	return root, nil
}

func fromYAML(file string, y *yaml.Node) *node {
	if y.Kind == yaml.AliasNode {
		return fromYAML(file, y.Alias)
	}
	n := &node{file: file, line: y.Line, scalar: y.Value, comment: y.LineComment, isReference: y.Tag == "!reference", block: y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0}
	if y.Kind != yaml.MappingNode {
		for _, item := range y.Content {
			n.items = append(n.items, fromYAML(file, item))
		}
		return n
	}
	n.fields = make(map[string]*node)
	for pair := range slices.Chunk(y.Content, 2) {
		value := fromYAML(file, pair[1])
		if pair[0].Value != "<<" {
			n.fields[pair[0].Value] = value
			continue
		}
		for _, merged := range value.list() {
			for key, value := range merged.fields {
				if n.fields[key] == nil {
					n.fields[key] = value
				}
			}
		}
	}
	return n
}

func parseTOML(f file) (*node, error) {
	f.data = disk.Decode(f.data)
	var doc map[string]any
	if err := toml.Unmarshal(f.data, &doc); err != nil {
		return nil, err
	}
	// The decoder keeps no positions, so a value is placed at the first
	// mention of its key after that of its parent.
	var convert func(value any, offset int) *node
	convert = func(value any, offset int) *node {
		n := &node{file: f.name, line: edit.LineAt(f.data, offset)}
		switch value := value.(type) {
		case map[string]any:
			n.fields = make(map[string]*node)
			for key, field := range value {
				n.fields[key] = convert(field, offset+max(0, bytes.Index(f.data[offset:], []byte(key))))
			}
		case []any:
			for _, item := range value {
				n.items = append(n.items, convert(item, offset))
			}
		default:
			n.scalar = fmt.Sprint(value)
		}
		return n
	}
	return convert(doc, 0), nil
}

func (n *node) get(key string) *node {
	if n == nil {
		return nil
	}
	return n.fields[key]
}

// only returns a mapping with some of n's keys.
func (n *node) only(keys ...string) *node {
	if !n.isMapping() {
		return nil
	}
	part := &node{file: n.file, line: n.line, fields: maps.Clone(n.fields)}
	maps.DeleteFunc(part.fields, func(key string, _ *node) bool { return !slices.Contains(keys, key) })
	return part
}

func (n *node) isMapping() bool { return n != nil && n.fields != nil }

// list returns the items of a sequence. Any other value is a list of one.
func (n *node) list() []*node {
	switch {
	case n == nil:
		return nil
	case n.fields == nil && n.scalar == "":
		return n.items
	}
	return []*node{n}
}

// scalars returns the texts of a list.
func (n *node) scalars() (all []string) {
	for _, item := range n.list() {
		all = append(all, item.scalar)
	}
	return all
}

// keys returns the keys of any of the nodes, sorted.
func keys(nodes ...*node) []string {
	var all []string
	for _, n := range nodes {
		if n != nil {
			all = slices.AppendSeq(all, maps.Keys(n.fields))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// String returns the value in a form that does not depend on its layout.
func (n *node) String() string {
	var parts []string
	switch {
	case n == nil:
		return ""
	case n.fields != nil:
		for _, key := range keys(n) {
			parts = append(parts, key+": "+n.fields[key].String())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case n.items != nil:
		for _, item := range n.items {
			parts = append(parts, item.String())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return strings.TrimSpace(n.scalar)
}

// place shows n as the value of key.
func (n *node) place(key string) signal.Place {
	if n == nil {
		return signal.Place{}
	}
	return signal.Place{File: n.file, Line: n.line, Text: key + ": " + n.String()}
}

// SaysTheSame reports whether a change is to a JSON or YAML file, and leaves its values, their types and their order as they were.
func SaysTheSame(change edit.Change) bool {
	if !slices.Contains([]string{".json", ".yaml", ".yml"}, path.Ext(change.File)) {
		return false
	}
	was, errBefore := decodeAll(change.Before)
	now, errAfter := decodeAll(change.After)
	return errBefore == nil && errAfter == nil && slices.EqualFunc(was, now, sameValue)
}

func sameValue(b, a *yaml.Node) bool {
	return b.Kind == a.Kind && b.ShortTag() == a.ShortTag() && b.Value == a.Value && b.Anchor == a.Anchor && slices.EqualFunc(b.Content, a.Content, sameValue)
}

// OnlyGainsRows reports whether the second of two JSON or YAML documents has all the cases of the first, and
// says nothing else anew. The cases are a list, or lists of records under the names of their groups.
func OnlyGainsRows(before, after []byte) bool {
	b, errBefore := parseYAML(file{data: before})
	a, errAfter := parseYAML(file{data: after})
	return errBefore == nil && errAfter == nil && b != nil && a != nil && keepsRows(b, a)
}

func keepsRows(b, a *node) bool {
	if !b.isMapping() || !a.isMapping() {
		return b.items != nil && len(signal.Subtract(b.items, a.items, (*node).String)) == 0
	}
	return !slices.ContainsFunc(keys(b, a), func(key string) bool {
		was, now := b.get(key), a.get(key)
		switch {
		case was.String() == now.String() && (was == nil) == (now == nil):
			return false
		case now == nil || signal.NamesWaiver(key) || !now.isMapping() && !now.listsCases():
			return true
		case was == nil:
			return !now.listsCases()
		}
		return !keepsRows(was, now)
	})
}

// listsCases reports whether n is a list of records that each have an input.
func (n *node) listsCases() bool {
	return n.items != nil && !slices.ContainsFunc(n.items, func(item *node) bool { return !slices.ContainsFunc(keys(item), inputKey.MatchString) })
}

var inputKey = regexp.MustCompile(`(?i)^(in|inputs?|args|query|given|src|source|data|expr(ession)?|request)$`)

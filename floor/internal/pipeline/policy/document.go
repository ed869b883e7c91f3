package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
)

// A document is a parsed TOML file that remembers where its keys were written.
// It keeps the first complaint, so that its readers need not check each step.
type document struct {
	file    string
	data    []byte
	offsets keyIndex
	err     error
}

// A table is one table of a document. Its getters give nil or zero for a key
// that is absent or wrong.
type table struct {
	doc    *document
	path   []string
	values map[string]any
}

func parse(file string, data []byte) (table, error) {
	if err := limit.Settings.Check(file, int64(len(data))); err != nil {
		return table{}, err
	}
	data = disk.Decode(data)
	var values map[string]any
	if err := toml.Unmarshal(data, &values); err != nil {
		return table{}, syntaxError(file, data, err)
	}
	return table{doc: &document{file: file, data: data, offsets: indexKeys(data)}, values: values}, nil
}

func syntaxError(file string, data []byte, err error) error {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	decode, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %s", file, message)
	}
	line, column := decode.Position()
	if lines := strings.Split(string(data), "\n"); line >= 1 && line <= len(lines) {
		text := lines[line-1]
		switch r, _ := utf8.DecodeRuneInString(text[min(max(column-1, 0), len(text)):]); {
		case r > unicode.MaxASCII && r != utf8.RuneError: // as pasted from a web page
			message = fmt.Sprintf("unexpected character %#U; outside a string, use plain letters, spaces and quotes", r)
		case strings.HasPrefix(text, "```"):
			message = "this line is a Markdown fence, not TOML"
		case strings.HasPrefix(text, "<<<<<<<"):
			message = "unresolved merge conflict"
		case strings.HasPrefix(text, "[rule.") && isOutside(text) && !strings.Contains(text, `"`):
			message += `; a name with a slash needs quotes, as in [rule."tool/rule"]`
		}
	}
	return fmt.Errorf("%s:%d:%d: %s", file, line, column, display.Line(message))
}

func (t table) failAt(line int, format string, args ...any) {
	if t.doc.err == nil {
		t.doc.err = fmt.Errorf("%s:%d: %s", t.doc.file, line, display.Line(fmt.Sprintf(format, args...)))
	}
}

func (t table) fail(key, format string, args ...any) { t.failAt(t.line(key), format, args...) }

func (t table) pathTo(keys ...string) []string { return slices.Concat(t.path, keys) }
func (t table) name(key string) string         { return strings.Join(t.pathTo(key), ".") }
func (t table) offset(keys ...string) int      { return t.doc.offsets.find(t.pathTo(keys...)) }
func (t table) has(key string) bool            { return t.values[key] != nil }

func (t table) line(keys ...string) int {
	return edit.LineAt(t.doc.data, t.offset(keys...))
}

// lineOfItem returns the line of item in the list at key.
func (t table) lineOfItem(key, item string) int {
	items, _ := t.values[key].([]any)
	return t.line(key, strconv.Itoa(slices.Index(items, any(item))))
}

// keys returns t's keys in the order in which they were written.
func (t table) keys() []string {
	return slices.SortedFunc(maps.Keys(t.values), func(a, b string) int { return t.offset(a) - t.offset(b) })
}

// homes says where the keys belong that people put under the wrong heading.
var homes = map[string]string{
	"confidence": "under [floor]", "blast": "under [floor]",
	"signal": "under [paths]", "source": "under [paths]", "published": "under [paths]",
	"hold": "under [rule.NAME]", "derivation": "under [rule.NAME]", "learn": "under [rule.NAME]",
	"enable": topLevel, "disable": topLevel, "tags": topLevel, "api": topLevel, "version": topLevel,
	"tests": topLevel, "wide": topLevel,
}

const topLevel = "at the top, before the first [table]"

// allow complains of any key of t that is not among valid.
func (t table) allow(valid ...string) {
	for _, key := range t.keys() {
		if slices.Contains(valid, key) {
			continue
		}
		if home := homes[key]; home != "" && t.doc.file == ConfigFile {
			t.fail(key, "unknown key %q; %q belongs %s", t.name(key), key, home)
		}
		t.fail(key, "unknown key %q%s", t.name(key), didYouMean(key, valid))
	}
}

func didYouMean(word string, valid []string) string {
	if len(valid) == 0 {
		return ""
	}
	distance := func(s string) int { return levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(s)) }
	nearest := slices.MinFunc(valid, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	return fmt.Sprintf("; did you mean %q?", nearest)
}

// get returns the value at key if it is a T, and complains if it is not.
func get[T any](t table, key, want string) (T, bool) {
	v, ok := t.values[key].(T)
	if !ok && t.has(key) {
		t.fail(key, "%s must be %s, not %s", t.name(key), want, describe(t.values[key]))
	}
	return v, ok
}

func describe(v any) string {
	switch v := v.(type) {
	case string:
		return fmt.Sprintf("the string %q", v)
	case []any:
		return "a list"
	case map[string]any:
		return "a table"
	}
	return fmt.Sprint(v)
}

func (t table) boolean(key string) *bool {
	if b, ok := get[bool](t, key, "true or false"); ok {
		return &b
	}
	return nil
}

func (t table) text(key string) string {
	s, _ := get[string](t, key, "a string")
	return s
}

func (t table) oneOf(key string, valid ...string) string {
	s := t.text(key)
	if !slices.Contains(valid, s) {
		t.fail(key, "%s must be one of %s, not %q%s", t.name(key), strings.Join(valid, ", "), s, didYouMean(s, valid))
	}
	return s
}

// number returns the number at key, which must lie between 0 and most.
func (t table) number(key string, most float64) *float64 {
	want := fmt.Sprintf("a number from 0 to %v", most)
	var x float64
	if n, ok := t.values[key].(int64); ok {
		x = float64(n)
	} else if x, ok = get[float64](t, key, want); !ok {
		return nil
	}
	if !(x >= 0 && x <= most) { // written so that NaN fails
		t.fail(key, "%s must be %s, not %v", t.name(key), want, x)
		return nil
	}
	return &x
}

// items returns the list at key, and complains unless it holds only Ts.
func items[T any](t table, key, want string) (list []T) {
	values, _ := get[[]any](t, key, want)
	for _, v := range values {
		item, ok := v.(T)
		if !ok {
			t.fail(key, "%s must be %s, but holds %s", t.name(key), want, describe(v))
		}
		list = append(list, item)
	}
	return list
}

func (t table) list(key string) []string {
	return items[string](t, key, `a list of strings, such as ["a", "b"]`)
}

func (t table) table(key string) table {
	values, _ := get[map[string]any](t, key, "a table")
	return table{t.doc, t.pathTo(key), values}
}

func (t table) tables(key string) (list []table) {
	for i, values := range items[map[string]any](t, key, "a list of tables") {
		list = append(list, table{t.doc, t.pathTo(key, strconv.Itoa(i)), values})
	}
	return list
}

// checkVersion refuses a file from a later fixfloor, whose keys may mean
// something else. A file that states no version is of the first.
func (t table) checkVersion() {
	if v, ok := get[int64](t, "version", "a whole number"); ok && v != version {
		t.fail("version", "the file has format version %d, but this fixfloor reads version %d", v, version)
	}
}

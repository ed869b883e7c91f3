package lsp

import (
	"bytes"
	"encoding/json"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// An object is a JSON object whose fields stay as they came unless they are set,
// so that those that we do not know survive.
type object map[string]json.RawMessage

// get returns a field, or the zero value if it is absent or of another type.
func get[T any](o object, key string) (value T) {
	_ = json.Unmarshal(o[key], &value)
	return value
}

// with sets a field of o.
func with[T any](o object, key string, value T) object {
	o[key], _ = json.Marshal(value) // all our types can be encoded
	return o
}

func notification[T any](method string, params T) object {
	return with(with(with(object{}, "jsonrpc", "2.0"), "method", method), "params", params)
}

// The parts of the protocol that we read or write.
type (
	position struct {
		Line      int `json:"line"`
		Character int `json:"character"`
	}
	span struct {
		Start position `json:"start"`
		End   position `json:"end"`
	}
	textEdit struct {
		Range   span   `json:"range"`
		NewText string `json:"newText"`
	}
	documentID struct {
		URI     string `json:"uri"`
		Version *int   `json:"version"` // nil if it is not open
	}
	documentEdit struct {
		TextDocument documentID `json:"textDocument"`
		Edits        []textEdit `json:"edits"`
	}
	contentChange struct {
		Range *span  `json:"range"` // nil for the whole text
		Text  string `json:"text"`
	}
)

func (p position) before(q position) bool {
	return p.Line < q.Line || p.Line == q.Line && p.Character < q.Character
}

// meets reports whether s and t overlap or touch.
func (s span) meets(t span) bool { return !s.End.before(t.Start) && !t.End.before(s.Start) }

// pathOf returns the file that a URI names, or "". Editors and gopls spell the
// same one differently, so files are told apart by this.
func pathOf(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" {
		return ""
	}
	name := u.Path
	if runtime.GOOS == "windows" && len(name) > 2 && name[2] == ':' {
		name = strings.ToUpper(name[1:2]) + name[2:]
	}
	return filepath.Clean(filepath.FromSlash(name))
}

func uriOf(name string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(name), "/")}).String()
}

// An encoding is what a position's character counts: "utf-8", "utf-32", or else
// UTF-16 code units.
type encoding string

func (e encoding) width(r rune, size int) int {
	switch e {
	case "utf-8":
		return size
	case "utf-32":
		return 1
	}
	return utf16.RuneLen(r)
}

func (e encoding) position(text []byte, offset int) position {
	before := text[:offset]
	p := position{Line: bytes.Count(before, []byte("\n"))}
	for line := before[bytes.LastIndexByte(before, '\n')+1:]; len(line) > 0; {
		r, size := utf8.DecodeRune(line)
		p.Character, line = p.Character+e.width(r, size), line[size:]
	}
	return p
}

func (e encoding) span(text []byte, start, end int) span {
	return span{e.position(text, start), e.position(text, end)}
}

// offset is the inverse of position. A position past the end of its line or of
// the text stands for that end.
func (e encoding) offset(text []byte, p position) (at int) {
	for line := range bytes.Lines(text) {
		if p.Line > 0 {
			p.Line, at = p.Line-1, at+len(line)
			continue
		}
		for line = bytes.TrimRight(line, "\r\n"); len(line) > 0 && p.Character > 0; {
			r, size := utf8.DecodeRune(line)
			p.Character, line, at = p.Character-e.width(r, size), line[size:], at+size
		}
		break
	}
	return at
}

// apply returns a new text, with the changes made in order.
func (e encoding) apply(text []byte, changes []contentChange) []byte {
	for _, c := range changes {
		start, end := 0, len(text)
		if c.Range != nil {
			start = e.offset(text, c.Range.Start)
			end = max(start, e.offset(text, c.Range.End))
		}
		text = slices.Concat(text[:start], []byte(c.Text), text[end:])
	}
	return text
}

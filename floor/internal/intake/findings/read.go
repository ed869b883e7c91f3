package findings

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
)

// A Reader reads findings about one repository.
type Reader struct {
	// Root is the repository's root, an absolute path.
	Root string
	// Dir is the folder in which the tools ran. A relative path is looked for
	// there first, and then at Root.
	Dir string
	// SourceRoot, if set, is where the repository was when the tools ran, such
	// as a path on a CI machine.
	SourceRoot string

	files map[string]*text
}

// Content returns a file that a finding names, as it was when first read, or
// nil if there is no such file.
func (r *Reader) Content(file string) []byte {
	if t := r.files[file]; t != nil {
		return t.content
	}
	return nil
}

// Read returns the findings in data, which messages call name. It gives all of
// them or an error: for input that is empty, cut short or in no known format,
// and for a path that leads outside the repository.
func (r *Reader) Read(name string, data []byte) ([]*Finding, error) {
	p := &parser{Reader: r}
	if line, err := p.parse(disk.Decode(data)); err != nil {
		return nil, fmt.Errorf("%s: %w", display.Place(name, line), err)
	}
	for _, f := range p.found {
		f.Input, f.Message = name, strings.TrimSpace(f.Message)
		f.EndLine = max(f.EndLine, f.Line)
		if f.Stale != "" {
			f.Fixes = nil
		}
		if f.Closed == "" && f.Level == Note && f.Action == "" && f.Stale == "" && len(f.Fixes) == 0 {
			f.Closed = "informational"
		}
	}
	return p.found, nil
}

// A parser reads one input. It keeps the first error, so that the code for each
// format need not check every step.
type parser struct {
	*Reader
	format     Format // of the value that was read last
	found      []*Finding
	comments   []reviewComment // read at the end, since threads run across pages
	sawPackage bool            // the input starts as the go command's errors do
	err        error
}

func (r *parser) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *parser) decode(value json.RawMessage, into any) {
	err := json.Unmarshal(value, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("read as %s, the field %q cannot be a JSON %s", r.format, wrong.Field, wrong.Value)
	}
	r.fail(err)
}

var (
	errEmpty   = errors.New("the input is empty: either the tool failed, or it found nothing and there is nothing to resolve")
	errUnknown = errors.New("not a known format; resolve reads SARIF 2.1, the JSON of golangci-lint, go vet and staticcheck, rdjson, GitHub review comments, no-mistakes findings and unified diffs")

	// What the go command prints among a tool's output.
	chatter = regexp.MustCompile(`^(?:\s+|(?:#|go: |level=)[^\n]*)*`)
)

// parse reads all of data. With an error it gives the line at fault, or 0.
func (r *parser) parse(data []byte) (line int, err error) {
	r.sawPackage = bytes.HasPrefix(data, []byte("# "))
	for at := len(chatter.Find(data)); at < len(data); at += len(chatter.Find(data[at:])) {
		if c := data[at]; c != '{' && c != '[' {
			if r.format == "" && toonHeader.Match(data) {
				return r.noMistakesTable(string(data))
			}
			if r.format == "" && diffHeader.Match(data) {
				return 0, r.diff(data)
			}
			if end := r.compileError(data[at:]); end > 0 {
				at += end
				continue
			}
			// golangci-lint prints text around its JSON when both go to
			// standard output.
			if next := bytes.Index(data[at:], []byte("\n{\"Issues\":")); next >= 0 {
				at += next
				continue
			}
			if r.format == Golangci && !bytes.Contains(data[at:], []byte("\n{")) {
				break
			}
			return edit.LineAt(data, at), errUnknown
		}
		var value json.RawMessage
		decoder := json.NewDecoder(bytes.NewReader(data[at:]))
		if err := decoder.Decode(&value); errors.Is(err, io.ErrUnexpectedEOF) {
			return edit.LineAt(data, at+len(bytes.TrimSpace(data[at:]))), errors.New("the input is truncated: it ends inside a JSON value")
		} else if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return edit.LineAt(data, at+int(syntax.Offset)-1), fmt.Errorf("invalid JSON: %w", err)
		}
		r.readValue(value)
		if r.err != nil {
			return edit.LineAt(data, at), r.err
		}
		at += int(decoder.InputOffset())
	}
	if r.format == "" {
		return 0, errEmpty
	}
	r.reviewComments()
	return 0, r.err
}

// readValue reads one JSON value: a whole report, one finding of a stream, or a
// list of either.
func (r *parser) readValue(value json.RawMessage) {
	var list []json.RawMessage
	if value[0] == '[' && json.Unmarshal(value, &list) == nil {
		r.format = GitHub // the one format whose report can be an empty list
		for _, item := range list {
			r.readValue(item)
		}
		return
	}
	var fields map[string]json.RawMessage
	has := func(key string) bool { return fields[key] != nil }
	switch {
	case json.Unmarshal(value, &fields) != nil || fields == nil:
		r.fail(errUnknown)
	case isVet(fields):
		r.format = Vet
		r.vet(fields)
	case has("runs"):
		r.format = SARIF
		r.sarif(value)
	case has("Issues") && !has("GosecVersion"):
		r.format = Golangci
		r.golangci(value)
	case bytes.HasPrefix(fields["code"], []byte(`"`)) && has("location"):
		r.format = Staticcheck
		r.staticcheck(value)
	case has("diagnostics"), has("message") && has("location"), has("source") && len(fields) <= 2:
		r.format = RDJSON
		r.rdjson(value, has("message"))
	case has("findings"), has("items") && has("summary"), has("description") && has("severity"):
		r.format = NoMistakes
		r.noMistakes(value, has("description"))
	case has("data"):
		r.format = GitHub
		r.reviewThreads(value)
	case has("body") && has("path"):
		r.format = GitHub
		r.comments = append(r.comments, reviewComment{})
		r.decode(value, &r.comments[len(r.comments)-1])
	case has("message") && has("documentation_url"):
		r.fail(fmt.Errorf("GitHub answered with an error: %s", fields["message"]))
	default:
		r.fail(errUnknown)
	}
}

// key fingerprints what a source said about one finding.
func key(said ...any) string {
	data, _ := json.Marshal(said) // it all came from JSON
	return fmt.Sprintf("%x", sha256.Sum256(data))[:16]
}

func normalize(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

// toolName turns "Semgrep OSS" into "semgrep-oss".
func toolName(name string) string { return strings.Join(strings.Fields(strings.ToLower(name)), "-") }

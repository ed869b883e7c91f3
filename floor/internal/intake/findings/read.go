package findings

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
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
	found, err := r.read(disk.Decode(data))
	if at, ok := errors.AsType[*lineError](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", name, at.line, at.err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, f := range found {
		f.Input, f.Message = name, strings.TrimSpace(f.Message)
		f.EndLine = max(f.EndLine, f.Line)
		if f.Stale != "" {
			f.Fixes = nil
		}
		if f.Closed == "" && f.Level == Note && f.Action == "" && f.Stale == "" && len(f.Fixes) == 0 {
			f.Closed = "informational"
		}
	}
	return found, nil
}

type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }

var (
	errEmpty   = errors.New("the input is empty: either the tool failed, or it found nothing and there is nothing to resolve")
	errUnknown = errors.New("not a known format; resolve reads SARIF 2.1, the JSON of golangci-lint, go vet and staticcheck, rdjson, GitHub review comments and no-mistakes findings")

	// What the go command prints among a tool's output.
	chatter = regexp.MustCompile(`^(?:\s+|(?:#|go: |level=)[^\n]*)*`)
)

func (r *Reader) read(data []byte) (found []*Finding, err error) {
	var (
		last     Format
		comments []reviewComment // threads run across pages
	)
	for at := 0; ; {
		if at += len(chatter.Find(data[at:])); at == len(data) {
			break
		}
		fail := func(offset int, err error) ([]*Finding, error) {
			return nil, &lineError{1 + bytes.Count(data[:min(at+offset, len(data))], []byte("\n")), err}
		}
		if c := data[at]; c != '{' && c != '[' {
			if last == "" && toonHeader.Match(data) {
				return r.noMistakesTable(string(data))
			}
			// golangci-lint prints text around its JSON when both go to
			// standard output.
			if next := bytes.Index(data[at:], []byte("\n{\"Issues\":")); next >= 0 {
				at += next
				continue
			}
			if last == Golangci && !bytes.Contains(data[at:], []byte("\n{")) {
				break
			}
			return fail(0, errUnknown)
		}
		var value json.RawMessage
		decoder := json.NewDecoder(bytes.NewReader(data[at:]))
		if err := decoder.Decode(&value); errors.Is(err, io.ErrUnexpectedEOF) {
			return fail(len(bytes.TrimSpace(data[at:])), errors.New("the input is truncated: it ends inside a JSON value"))
		} else if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fail(int(syntax.Offset)-1, fmt.Errorf("invalid JSON: %w", err))
		}
		if last, err = r.readValue(value, &found, &comments); err != nil {
			return fail(0, err)
		}
		at += int(decoder.InputOffset())
	}
	if last == "" {
		return nil, errEmpty
	}
	reviewed, err := r.reviewComments(comments)
	return append(found, reviewed...), err
}

// readValue reads one JSON value: a whole report, one finding of a stream, or a
// list of either.
func (r *Reader) readValue(value json.RawMessage, found *[]*Finding, comments *[]reviewComment) (format Format, err error) {
	var list []json.RawMessage
	if value[0] == '[' && json.Unmarshal(value, &list) == nil {
		format = GitHub // the one format whose report can be an empty list
		for _, item := range list {
			if format, err = r.readValue(item, found, comments); err != nil {
				break
			}
		}
		return format, err
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(value, &fields) != nil || fields == nil {
		return "", errUnknown
	}
	has := func(key string) bool { return fields[key] != nil }
	var more []*Finding
	switch {
	case isVet(fields):
		format = Vet
		more, err = r.vet(fields)
	case has("runs"):
		format = SARIF
		more, err = r.sarif(value)
	case has("Issues") && !has("GosecVersion"):
		format = Golangci
		more, err = r.golangci(value)
	case bytes.HasPrefix(fields["code"], []byte(`"`)) && has("location"):
		format = Staticcheck
		more, err = r.staticcheck(value)
	case has("diagnostics"), has("message") && has("location"), has("source") && len(fields) <= 2:
		format = RDJSON
		more, err = r.rdjson(value, has("message"))
	case has("findings"), has("items") && has("summary"), has("description") && has("severity"):
		format = NoMistakes
		more, err = r.noMistakes(value, has("description"))
	case has("body") && has("path"), has("data"):
		format = GitHub
		err = decodeReview(value, has("data"), comments)
	case has("message") && has("documentation_url"):
		return "", fmt.Errorf("GitHub answered with an error: %s", fields["message"])
	default:
		return "", errUnknown
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("read as %s, the field %q cannot be a JSON %s", format, wrong.Field, wrong.Value)
	}
	for _, f := range more {
		f.Format = format
	}
	*found = append(*found, more...)
	return format, err
}

// key fingerprints what a source said about one finding.
func key(said ...any) string {
	data, _ := json.Marshal(said) // it all came from JSON
	return fmt.Sprintf("%x", sha256.Sum256(data))[:16]
}

func normalize(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

// toolName turns "Semgrep OSS" into "semgrep-oss".
func toolName(name string) string { return strings.Join(strings.Fields(strings.ToLower(name)), "-") }

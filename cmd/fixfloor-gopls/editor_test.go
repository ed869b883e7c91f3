package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/sourcegraph/jsonrpc2"
	"golang.org/x/tools/txtar"
)

type (
	position struct {
		Line      int `json:"line"`
		Character int `json:"character"`
	}
	span struct {
		Start position `json:"start"`
		End   position `json:"end"`
	}
	diagnostic struct {
		Range   span            `json:"range"`
		Source  string          `json:"source"`
		Code    string          `json:"code"`
		Message string          `json:"message"`
		Data    json.RawMessage `json:"data,omitempty"`
	}
	textEdit struct {
		Range   span
		NewText string
	}
	action struct {
		Title, Kind string
		Edit        struct{ DocumentChanges []struct{ Edits []textEdit } }
	}
	fields = map[string]any
)

// An editor is a client of the stand-in, with one file open.
type editor struct {
	*testing.T
	dir, uri, text string
	version        int
	conn           *jsonrpc2.Conn

	mu          sync.Mutex
	diagnostics []diagnostic // of the open file
	messages    []string
}

// startEditor unpacks a module, and opens one of its files.
func startEditor(t *testing.T, archive, file string) *editor {
	e := &editor{T: t, dir: t.TempDir(), version: 1}
	for _, f := range txtar.Parse([]byte(archive)).Files {
		if e.write(f.Name, string(f.Data)); f.Name == file {
			e.uri, e.text = "file://"+filepath.Join(e.dir, file), string(f.Data)
		}
	}
	cmd := standIn(t, "-mode=stdio")
	cmd.Dir, cmd.Stderr = e.dir, os.Stderr
	in, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	e.check(errors.Join(errIn, errOut, cmd.Start()))
	pipes := struct {
		io.Reader
		io.WriteCloser
	}{out, in}
	e.conn = jsonrpc2.NewConn(context.Background(), jsonrpc2.NewBufferedStream(pipes, jsonrpc2.VSCodeObjectCodec{}), jsonrpc2.HandlerWithError(e.handle))
	t.Cleanup(func() {
		call[json.RawMessage](e, "shutdown", nil)
		e.notify("exit", nil)
		<-e.conn.DisconnectNotify()
		e.check(cmd.Wait())
	})
	call[json.RawMessage](e, "initialize", fields{"rootUri": "file://" + e.dir, "capabilities": fields{
		"workspace": fields{"workspaceEdit": fields{"documentChanges": true}},
		"textDocument": fields{"codeAction": fields{"codeActionLiteralSupport": fields{
			"codeActionKind": fields{"valueSet": []string{"quickfix", "source"}},
		}}},
	}})
	e.notify("initialized", fields{})
	e.notify("textDocument/didOpen", fields{"textDocument": fields{"uri": e.uri, "languageId": "go", "version": 1, "text": e.text}})
	return e
}

// standIn returns the command that runs this program, in front of the real gopls.
func standIn(t *testing.T, args ...string) *exec.Cmd {
	bin := os.Getenv("FIXFLOOR_HOSTS")
	if bin == "" {
		t.Skip("it needs gopls; run .ci/hosts")
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(self, args...)
	cmd.Env = append(os.Environ(), asMain+"=1", "FIXFLOOR_GOPLS="+filepath.Join(bin, "gopls"), "GOPROXY=off", "GOTELEMETRY=off")
	return cmd
}

func (e *editor) handle(_ context.Context, _ *jsonrpc2.Conn, r *jsonrpc2.Request) (any, error) {
	var params struct {
		URI, Message string
		Diagnostics  []diagnostic
	}
	if r.Params == nil || json.Unmarshal(*r.Params, &params) != nil {
		return nil, nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if r.Method == "textDocument/publishDiagnostics" && params.URI == e.uri {
		e.diagnostics = params.Diagnostics
	} else if r.Method == "window/showMessage" {
		e.messages = append(e.messages, params.Message)
	}
	return nil, nil
}

func (e *editor) check(err error) {
	if e.Helper(); err != nil {
		e.Fatal(err)
	}
}

func (e *editor) write(name, text string) {
	name = filepath.Join(e.dir, name)
	e.check(errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(text), 0o666)))
}

func (e *editor) notify(method string, params fields) {
	e.check(e.conn.Notify(context.Background(), method, params))
}

func call[T any](e *editor, method string, params fields) (result T) {
	e.Helper()
	e.check(e.conn.Call(context.Background(), method, params, &result))
	return result
}

// until waits for ok, which is called with the editor locked.
func (e *editor) until(what string, ok func() bool) {
	e.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		e.mu.Lock()
		done, diagnostics, messages := ok(), e.diagnostics, e.messages
		if e.mu.Unlock(); done {
			return
		} else if time.Now().After(deadline) {
			e.Fatalf("no %s in %+v, %q", what, diagnostics, messages)
		}
	}
}

// await waits for a diagnostic from source, with text in its code or message.
func (e *editor) await(source, text string) (found diagnostic) {
	e.Helper()
	e.until(source+" "+text, func() bool {
		return slices.ContainsFunc(e.diagnostics, func(d diagnostic) bool {
			found = d
			return d.Source == source && strings.Contains(d.Code+d.Message, text)
		})
	})
	return found
}

// at returns where some text first is in the buffer, in UTF-16.
func (e *editor) at(text string) span {
	locate := func(offset int) position {
		lines := strings.Split(e.text[:offset], "\n")
		return position{len(lines) - 1, len(utf16.Encode([]rune(lines[len(lines)-1])))}
	}
	start := strings.Index(e.text, text)
	return span{locate(start), locate(start + len(text))}
}

// replace edits the buffer, and does not save it.
func (e *editor) replace(old, text string) {
	change := fields{"range": e.at(old), "text": text}
	e.text, e.version = strings.Replace(e.text, old, text, 1), e.version+1
	e.notify("textDocument/didChange", fields{"textDocument": fields{"uri": e.uri, "version": e.version}, "contentChanges": []fields{change}})
}

func (e *editor) actions(at span, kind string, diagnostics ...diagnostic) []action {
	return call[[]action](e, "textDocument/codeAction", fields{
		"textDocument": fields{"uri": e.uri}, "range": at,
		"context": fields{"only": []string{kind}, "diagnostics": append([]diagnostic{}, diagnostics...)},
	})
}

func (e *editor) hover(text string) string {
	type hover struct{ Contents struct{ Value string } }
	return call[hover](e, "textDocument/hover", fields{"textDocument": fields{"uri": e.uri}, "position": e.at(text).Start}).Contents.Value
}

// after returns the buffer as an action would leave it.
func (e *editor) after(a action) string {
	offset := func(p position) int {
		lines := strings.SplitAfter(e.text, "\n")
		return len(strings.Join(lines[:p.Line], "") + string(utf16.Decode(utf16.Encode([]rune(lines[p.Line]))[:p.Character])))
	}
	text := e.text
	for _, edit := range slices.Backward(a.Edit.DocumentChanges[0].Edits) {
		text = text[:offset(edit.Range.Start)] + edit.NewText + text[offset(edit.Range.End):]
	}
	return text
}

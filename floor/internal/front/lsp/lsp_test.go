package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/passes/modernize"
	"pgregory.net/rapid"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
)

func TestPositions(t *testing.T) {
	text := []byte("a\r\n😀é=x\n")
	for e, want := range map[encoding]position{"": {1, 4}, "utf-8": {1, 7}, "utf-32": {1, 3}} {
		if got := e.position(text, strings.Index(string(text), "x")); got != want {
			t.Errorf("%q: got %v, want %v", e, got, want)
		}
	}
	for p, want := range map[position]int{{0, 9}: 1, {2, 0}: len(text), {9, 9}: len(text)} {
		if got := encoding("").offset(text, p); got != want {
			t.Errorf("%v is at %d, want %d", p, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.StringMatching("(a|é|😀|\n|\r\n){0,8}")
		head, old, tail, text := piece.Draw(t, "head"), piece.Draw(t, "old"), piece.Draw(t, "tail"), piece.Draw(t, "text")
		e := rapid.SampledFrom([]encoding{"", "utf-8", "utf-32"}).Draw(t, "encoding")
		before := []byte(head + old + tail)
		at := e.span(before, len(head), len(head+old))
		if got := e.apply(before, []contentChange{{&at, text}}); string(got) != head+text+tail {
			t.Errorf("got %q", got)
		}
	})
}

func TestServes(t *testing.T) {
	for args, want := range map[string]bool{
		"": true, "serve": true, "-mode=stdio": true, "-logfile log -rpc.trace serve": true, "-remote=auto": true,
		"version -json": false, "-v check a.go": false, "serve -listen=:0": false, "-h": false,
	} {
		if serves(strings.Fields(args)) != want {
			t.Errorf("serves(%q) is not %v", args, want)
		}
	}
}

// The real gopls is used in cmd/fixfloor-gopls. Here a test plays both ends, so
// that it can hold the analysis still and own the clock.
type ends struct {
	*testing.T
	client, server     io.Writer
	atClient, atServer *bufio.Reader
}

func connect(t *testing.T, analyse func(context.Context, *job) (*outcome, error)) ends {
	fromClient, client := io.Pipe()
	fromServer, server := io.Pipe()
	atClient, toClient := io.Pipe()
	atServer, toServer := io.Pipe()
	go func() { _ = newProxy(toClient, toServer, analyse).serve(fromClient, fromServer) }()
	t.Cleanup(func() { _ = errors.Join(client.Close(), server.Close()) })
	return ends{t, client, server, bufio.NewReader(atClient), bufio.NewReader(atServer)}
}

func (e ends) write(w io.Writer, message string) {
	if err := codec.WriteObject(w, json.RawMessage(message)); err != nil {
		e.Fatal(err)
	}
}

func (e ends) read(r *bufio.Reader) string {
	var got json.RawMessage
	if err := codec.ReadObject(r, &got); err != nil {
		e.Fatal(err)
	}
	return string(got)
}

func (e ends) expect(r *bufio.Reader, want string) {
	e.Helper()
	if got := e.read(r); got != want {
		e.Fatalf("got %s, want %s", got, want)
	}
}

// ask and answer send a message that must arrive unchanged.
func (e ends) ask(message string) {
	e.write(e.client, message)
	e.expect(e.atServer, message)
}

func (e ends) answer(message string) {
	e.write(e.server, message)
	e.expect(e.atClient, message)
}

const doc = `"textDocument":{"uri":"file:///m/a.go","version":1,"text":"package a"}`

func TestPulledDiagnosticsHaveVerdicts(t *testing.T) {
	const theirs = `"result":{"items":[{"message":"x","source":"any"}],"kind":"full"}}`
	for _, refreshes := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			e := connect(t, func(context.Context, *job) (*outcome, error) {
				found := []finding{{Rule: "any", Message: "x", Verdict: "apply"}, {Rule: "ours", Message: "y", Verdict: "propose"}}
				return &outcome{Results: map[string]*bufferResult{pathOf("file:///m/a.go"): {Findings: found}}}, nil
			})
			e.ask(fmt.Sprintf(`{"id":0,"method":"initialize","params":{"capabilities":{"workspace":{"diagnostics":{"refreshSupport":%v}}}}}`, refreshes))
			e.ask(`{"method":"textDocument/didOpen","params":{` + doc + `}}`)
			if refreshes {
				e.ask(`{"id":1,"method":"textDocument/diagnostic","params":{` + doc + `}}`)
				e.answer(`{"id":1,` + theirs)
				e.read(e.atClient) // what is published
				e.expect(e.atClient, `{"id":"fixfloor-1","jsonrpc":"2.0","method":"workspace/diagnostic/refresh"}`)
				e.write(e.client, `{"id":"fixfloor-1","result":null}`) // gopls must not get this
			}
			e.ask(`{"id":2,"method":"textDocument/diagnostic","params":{` + doc + `}}`)
			e.write(e.server, `{"id":2,`+theirs)
			if !refreshes {
				e.read(e.atClient)
			}
			if got := e.read(e.atClient); !strings.HasPrefix(got, `{"id":2,"result":{"items":[{"code":"apply","message":"x"`) || !strings.Contains(got, "y (propose)") {
				t.Errorf("with refreshSupport %v, got %s", refreshes, got)
			}
		})
	}
}

func TestOwnModuleWithAtSign(t *testing.T) {
	t.Setenv("FIXFLOOR_CACHE", t.TempDir())
	top := t.TempDir()
	t.Setenv("GOMODCACHE", filepath.Join(top, "cache"))
	for folder, want := range map[string]int{"me@vpn/m@v2": 1, "cache/m@v1.0.0": 0} {
		name, text := filepath.Join(top, folder, "a.go"), []byte("package m\n\nvar v interface{}\n")
		if err := errors.Join(disk.Replace(name, text, 0o666), disk.Replace(filepath.Join(top, folder, "go.mod"), []byte("module m\n\ngo 1.22\n"), 0o666)); err != nil {
			t.Fatal(err)
		}
		j := &job{Buffers: map[string]buffer{name: {URI: uriOf(name), Text: text}}}
		out := j.do(t.Context(), []*analysis.Analyzer{modernize.AnyAnalyzer})
		if len(out.Results) != want || len(out.Faults) > 0 {
			t.Fatalf("%s: got %+v", folder, out)
		}
		for _, r := range out.Results {
			if title := r.Findings[0].Offers[0].Title; title != "Replace interface{} by any" {
				t.Errorf("the quick fix has the title %q", title)
			}
		}
	}
}

func TestRepliesDoNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		crash := make(chan struct{})
		e := connect(t, func(ctx context.Context, _ *job) (*outcome, error) {
			select {
			case <-crash:
			case <-ctx.Done():
			}
			return nil, errors.New("out of memory")
		})
		e.ask(`{"method":"textDocument/didOpen","params":{` + doc + `},"unknown":1e999}`)
		time.Sleep(2 * settle)
		start := time.Now()
		e.ask(`{"id":1,"method":"textDocument/codeAction","params":{` + doc + `,"context":{"only":["source.fixAll"]}}}`)
		e.write(e.server, `{"id":1,"result":[{"kind":"source.fixAll","title":"simplify"}]}`)
		e.ask(`{"id":"1","method":"textDocument/codeAction","params":{` + doc + `}}`)
		e.answer(`{"id":"1","method":"workspace/configuration"}`)
		e.answer(`{"id":"1","result":[{"kind":"quickfix","new":{"x":1}}]}`)
		e.ask(`{"id":2,"method":"textDocument/hover","params":{` + doc + `}}`)
		e.answer(`{"id":2,"result":null}`)
		if waited := time.Since(start); waited != 0 {
			t.Errorf("gopls's replies waited %v", waited)
		}
		e.expect(e.atClient, `{"id":1,"result":[]}`)

		close(crash)
		e.expect(e.atClient, `{"jsonrpc":"2.0","method":"window/showMessage","params":{"message":"fixfloor: out of memory","type":2}}`)
		e.answer(`{"method":"textDocument/publishDiagnostics","params":{"uri":"file:///m/a.go","diagnostics":[{"message":"x"}]}}`)
	})
}

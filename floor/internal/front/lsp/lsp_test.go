package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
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

// The real gopls is used in cmd/fixfloor-gopls. Here the test plays both ends, so
// that it can hold the analysis still and own the clock.
func TestRepliesDoNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fromClient, client := io.Pipe()
		fromServer, server := io.Pipe()
		atClient, toClient := io.Pipe()
		atServer, toServer := io.Pipe()
		crash := make(chan struct{})
		p := newProxy(toClient, toServer, func(ctx context.Context, _ *job) (*outcome, error) {
			select {
			case <-crash:
			case <-ctx.Done():
			}
			return nil, errors.New("out of memory")
		})
		go func() { _ = p.serve(fromClient, fromServer) }()
		defer func() { _ = errors.Join(client.Close(), server.Close()) }()

		clientIn, serverIn := bufio.NewReader(atClient), bufio.NewReader(atServer)
		write := func(w io.Writer, message string) {
			if err := codec.WriteObject(w, json.RawMessage(message)); err != nil {
				t.Fatal(err)
			}
		}
		expect := func(r *bufio.Reader, want string) {
			t.Helper()
			var got json.RawMessage
			if err := codec.ReadObject(r, &got); err != nil || string(got) != want {
				t.Fatalf("got %s, %v; want %s", got, err, want)
			}
		}
		ask := func(message string) { write(client, message); expect(serverIn, message) }
		answer := func(message string) { write(server, message); expect(clientIn, message) }
		const doc = `"textDocument":{"uri":"file:///m/a.go","version":1,"text":"package a"}`

		ask(`{"method":"textDocument/didOpen","params":{` + doc + `},"unknown":1e999}`)
		time.Sleep(2 * settle)
		start := time.Now()
		ask(`{"id":1,"method":"textDocument/codeAction","params":{` + doc + `,"context":{"only":["source.fixAll"]}}}`)
		write(server, `{"id":1,"result":[{"kind":"source.fixAll","title":"simplify"}]}`)
		ask(`{"id":"1","method":"textDocument/codeAction","params":{` + doc + `}}`)
		answer(`{"id":"1","method":"workspace/configuration"}`)
		answer(`{"id":"1","result":[{"kind":"quickfix","new":{"x":1}}]}`)
		ask(`{"id":2,"method":"textDocument/hover","params":{` + doc + `}}`)
		answer(`{"id":2,"result":null}`)
		if waited := time.Since(start); waited != 0 {
			t.Errorf("gopls's replies waited %v", waited)
		}
		expect(clientIn, `{"id":1,"result":[]}`)

		close(crash)
		expect(clientIn, `{"jsonrpc":"2.0","method":"window/showMessage","params":{"message":"fixfloor: out of memory","type":2}}`)
		answer(`{"method":"textDocument/publishDiagnostics","params":{"uri":"file:///m/a.go","diagnostics":[{"message":"x"}]}}`)
	})
}

package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/sourcegraph/jsonrpc2"
)

// A proxy is one editor's session with gopls.
type proxy struct {
	ctx      context.Context // ends with the session
	stop     func()          // ends it; mu must be held
	toServer io.WriteCloser
	analyse  func(context.Context, *job) (*outcome, error)
	running  sync.WaitGroup // analyses, and replies that wait for one

	// sending is held from composing a message for the editor until it is
	// written, so that they arrive in order. It is taken before mu, which is
	// never held during I/O.
	sending  sync.Mutex
	toClient io.Writer

	mu        sync.Mutex
	encoding  encoding
	versioned bool                 // the editor takes edits that name a version
	refreshes bool                 // it can be told to pull diagnostics again
	asked     int                  // how many requests we have sent it
	folders   []string             // of the editor's workspace
	documents map[string]*document // the open Go files, by path
	theirs    map[string]object    // by path: what gopls last published
	pending   map[string]request   // by ID: those whose replies we amend
	said      map[string]bool      // the faults that the person was told of
	analysis  run
}

// A request is one of the editor's, which gopls has yet to answer.
type request struct {
	method  string
	params  object
	version int // of its document
}

func newProxy(toClient io.Writer, toServer io.WriteCloser, analyse func(context.Context, *job) (*outcome, error)) *proxy {
	ctx, stop := context.WithCancel(context.Background())
	return &proxy{
		ctx: ctx, stop: stop, toClient: toClient, toServer: toServer, analyse: analyse,
		documents: make(map[string]*document), theirs: make(map[string]object),
		pending: make(map[string]request), said: make(map[string]bool),
		analysis: run{cancel: func() {}, done: make(chan struct{})},
	}
}

var codec jsonrpc2.VSCodeObjectCodec

// serve passes messages both ways until gopls ends.
func (p *proxy) serve(fromClient, fromServer io.Reader) error {
	go func() {
		// Whatever ends this, gopls learns of it by the end of its input.
		_ = pump(fromClient, func(raw json.RawMessage) error {
			var m object
			_ = json.Unmarshal(raw, &m) // what is no object goes on as it is
			if answersUs(m) {
				return nil
			}
			p.guard(func() { p.observe(m) })
			return codec.WriteObject(p.toServer, raw)
		})
		_ = p.toServer.Close()
	}()
	err := pump(fromServer, p.relay)
	p.guard(p.stop)
	p.running.Wait()
	return err
}

func pump(r io.Reader, handle func(json.RawMessage) error) error {
	for in := bufio.NewReader(r); ; {
		var raw json.RawMessage
		if err := codec.ReadObject(in, &raw); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := handle(raw); err != nil {
			return err
		}
	}
}

// guard calls f with the state locked. A fault of ours must not end the session.
func (p *proxy) guard(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer func() {
		if fault := recover(); fault != nil {
			p.running.Go(func() { p.tell(fmt.Sprint("internal error: ", fault)) })
		}
	}()
	f()
}

// send writes to the editor the messages that compose returns, or else raw if it
// returns none.
func (p *proxy) send(raw json.RawMessage, compose func() []object) error {
	p.sending.Lock()
	defer p.sending.Unlock()
	var messages []object
	p.guard(func() { messages = compose() })
	if len(messages) == 0 && raw != nil {
		return codec.WriteObject(p.toClient, raw)
	}
	for _, m := range messages {
		if err := codec.WriteObject(p.toClient, m); err != nil {
			return err
		}
	}
	return nil
}

// tell shows the person a fault, once.
func (p *proxy) tell(fault string) {
	_ = p.send(nil, func() []object { // if the editor has gone, serve will notice
		if p.said[fault] {
			return nil
		}
		p.said[fault] = true
		const warning = 2
		return []object{notification("window/showMessage", with(with(object{}, "type", warning), "message", "fixfloor: "+fault))}
	})
}

// observe learns from a message of the editor's.
func (p *proxy) observe(m object) {
	method, params := get[string](m, "method"), get[object](m, "params")
	switch method {
	case "initialize":
		p.initialize(params)
		p.pending[string(m["id"])] = request{method: method}
	case "textDocument/codeAction", "textDocument/hover", pull:
		if doc := p.documentOf(params); doc != nil {
			p.pending[string(m["id"])] = request{method, params, doc.Version}
			if asksFixAll(params) { // nobody will look, so the disk is read again
				p.invalidate(0)
			}
		}
	case "shutdown", "exit":
		p.stop()
	default:
		p.synchronize(method, params)
	}
}

// relay passes a message of gopls's to the editor.
func (p *proxy) relay(raw json.RawMessage) error {
	var (
		m     object
		asked request
		waits bool
	)
	_ = json.Unmarshal(raw, &m) // what is no object goes on as it is
	method := get[string](m, "method")
	if method == "" {
		p.guard(func() {
			asked = p.pending[string(m["id"])]
			delete(p.pending, string(m["id"]))
			waits = asksFixAll(asked.params) || asked.method == pull && !p.refreshes
		})
	}
	amend := func() []object {
		switch {
		case method == publish:
			return p.diagnosed(get[object](m, "params"))
		case m["error"] != nil:
		case asked.method == "initialize":
			return []object{with(m, "result", p.initialized(get[object](m, "result")))}
		case asked.method == pull:
			return []object{with(m, "result", p.pulled(asked, get[object](m, "result")))}
		case asked.method == "textDocument/hover":
			return []object{with(m, "result", p.hover(asked, get[object](m, "result")))}
		case asked.method == "textDocument/codeAction":
			return []object{with(m, "result", p.actions(asked, get[[]object](m, "result")))}
		}
		return nil
	}
	if waits {
		// The editor will not ask again, so this waits for the analysis. It holds
		// up nothing else.
		p.running.Go(func() {
			p.await()
			_ = p.send(raw, amend) // if the editor has gone, the next write will say so
		})
		return nil
	}
	return p.send(raw, amend)
}

package lsp

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

const (
	// settle is the pause in typing after which an analysis starts.
	settle = 300 * time.Millisecond
	// patience is how long source.fixAll, and so a save, waits for one.
	patience = 10 * time.Second
)

// A run is the analysis of the buffers as they are now.
type run struct {
	cancel context.CancelFunc
	done   chan struct{} // closed once it is fresh
	fresh  bool          // it has ended, and nothing has changed since
}

// invalidate abandons the analysis, and starts another after a delay.
func (p *proxy) invalidate(delay time.Duration) {
	a := &p.analysis
	if p.ctx.Err() != nil {
		return
	}
	a.cancel()
	if a.fresh {
		a.fresh, a.done = false, make(chan struct{})
	}
	j := &job{Encoding: p.encoding, Buffers: make(map[string]buffer)}
	for name, doc := range p.documents {
		if p.inWorkspace(name) {
			j.Buffers[name] = doc.buffer
		}
	}
	ctx, cancel := context.WithCancel(p.ctx)
	a.cancel = cancel
	p.running.Go(func() {
		select {
		case <-time.After(delay):
			p.refresh(ctx, j)
		case <-ctx.Done():
		}
	})
}

// refresh analyses, and publishes the outcome unless it is out of date by then.
func (p *proxy) refresh(ctx context.Context, j *job) {
	out, err := p.analyse(ctx, j)
	if ctx.Err() != nil {
		return
	} else if err != nil {
		out = &outcome{Faults: []string{err.Error()}}
	}
	for _, fault := range out.Faults {
		p.tell(fault)
	}
	_ = p.send(nil, func() (messages []object) { // if the editor has gone, serve will notice
		if ctx.Err() != nil {
			return nil
		}
		p.analysis.fresh = true
		close(p.analysis.done)
		outdated := false
		for name, doc := range p.documents {
			doc.ours = out.Results[name]
			if doc.shown || doc.hasFindings() {
				messages = append(messages, p.diagnostics(doc))
				outdated = outdated || doc.pulled
			}
		}
		if outdated && p.refreshes {
			messages = append(messages, p.askToPull())
		}
		return messages
	})
}

// await waits until the analysis is fresh, or patience runs out.
func (p *proxy) await() {
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	for now := (run{}); !now.fresh && ctx.Err() == nil; {
		p.guard(func() { now = p.analysis })
		select {
		case <-now.done:
		case <-ctx.Done():
		}
	}
}

// workerFlag makes the program do one job: see [work].
const workerFlag = "-fixfloor-analyse"

// subprocess returns a function that has the program self do a job.
func subprocess(self string) func(context.Context, *job) (*outcome, error) {
	return func(ctx context.Context, j *job) (*outcome, error) {
		out := new(outcome)
		if len(j.Buffers) == 0 {
			return out, nil
		}
		var stdin, stdout, stderr bytes.Buffer
		if err := gob.NewEncoder(&stdin).Encode(j); err != nil {
			return nil, err
		}
		cmd := exec.CommandContext(ctx, self, workerFlag)
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdin, &stdout, &stderr, time.Second
		if err := cmd.Run(); err != nil {
			first, _, _ := strings.Cut(stderr.String(), "\n")
			return nil, fmt.Errorf("the analysis failed (%w) %s", err, first)
		}
		return out, json.Unmarshal(stdout.Bytes(), out)
	}
}

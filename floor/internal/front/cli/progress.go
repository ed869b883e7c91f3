package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// progress keeps one line of a terminal up to date during a long run. It writes
// nothing to a file or a pipe, unless it is told to log.
type progress struct {
	mu    sync.Mutex
	w     io.Writer   // nil if it is no terminal
	timer *time.Timer // nil unless a line is due or shown
	text  string
	shown bool

	log    io.Writer // set if w is not
	period time.Duration
	logged time.Time
}

const (
	progressDelay  = time.Second
	progressPeriod = 100 * time.Millisecond
	eraseLine      = "\r\x1b[K"
)

func newProgress(w io.Writer) *progress {
	if !isTerminal(w) || os.Getenv("TERM") == "dumb" {
		return &progress{log: w}
	}
	return &progress{w: w}
}

// logEvery makes p write a whole line that often, if it has no terminal.
func (p *progress) logEvery(period time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.period, p.logged = period, time.Now()
}

func (p *progress) update(stage string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text = stage
	if total > 0 {
		p.text = fmt.Sprintf("%s: %d of %d", stage, done, total)
	}
	if p.log != nil && p.period > 0 && time.Since(p.logged) >= p.period {
		fmt.Fprintln(p.log, "fixfloor:", p.text)
		p.logged = time.Now()
	}
	if p.w != nil && p.timer == nil {
		p.timer = time.AfterFunc(progressDelay, p.draw)
	}
}

func (p *progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer != nil {
		fmt.Fprint(p.w, eraseLine+p.text)
		p.shown = true
		p.timer.Reset(progressPeriod)
	}
}

// clear removes the line, so that other output can be written.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer != nil {
		p.timer.Stop()
	}
	if p.shown {
		fmt.Fprint(p.w, eraseLine)
	}
	p.timer, p.shown = nil, false
}

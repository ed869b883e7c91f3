package lsp

import (
	"fmt"
	"maps"
	"strings"

	"github.com/fixfloor/fixfloor/floor"
)

// The two ways in which diagnostics reach an editor.
const (
	publish = "textDocument/publishDiagnostics"
	pull    = "textDocument/diagnostic"
)

// diagnosed remembers what gopls publishes, and returns it with ours if there
// are any.
func (p *proxy) diagnosed(params object) []object {
	name := pathOf(get[string](params, "uri"))
	p.theirs[name] = params
	doc := p.documents[name]
	if doc == nil {
		return nil
	}
	if doc.ours == nil {
		doc.shown = false
		return nil
	}
	return []object{p.diagnostics(doc)}
}

// diagnostics returns the notification of gopls's diagnostics and ours.
func (p *proxy) diagnostics(doc *document) object {
	theirs := p.theirs[pathOf(doc.URI)]
	all := doc.ours.merge(get[[]object](theirs, "diagnostics"))
	doc.shown = doc.hasFindings()
	params := object{}
	maps.Copy(params, theirs)
	return notification(publish, with(with(with(params, "uri", doc.URI), "version", doc.Version), "diagnostics", all))
}

func (doc *document) hasFindings() bool { return doc.ours != nil && len(doc.ours.Findings) > 0 }

// merge returns gopls's diagnostics and those of r, which may be nil. One that both
// report is shown once, as gopls's, with the verdict as its code: gopls knows its
// own by their message when asked for their fixes.
func (r *bufferResult) merge(theirs []object) []object {
	all := append([]object{}, theirs...)
	if r == nil {
		return all
	}
	seen := make(map[*finding]bool)
	for _, d := range all {
		if f := r.find(d); f != nil {
			seen[f] = true
			with(d, "code", f.Verdict)
		}
	}
	for i := range r.Findings {
		if f := &r.Findings[i]; !seen[f] {
			all = append(all, f.diagnostic())
		}
	}
	return all
}

// pulled returns gopls's answer to a request for diagnostics, with ours.
func (p *proxy) pulled(r request, result object) object {
	doc := p.documentOf(r.params)
	if doc == nil || result["items"] == nil {
		return result
	}
	doc.pulled = true
	delete(result, "resultId") // verdicts change while gopls's diagnostics do not
	return with(result, "items", p.resultFor(r).merge(get[[]object](result, "items")))
}

// askToPull returns the request that has the editor ask for diagnostics again.
func (p *proxy) askToPull() object {
	p.asked++
	return object{"jsonrpc": []byte(`"2.0"`), "id": fmt.Appendf(nil, `"%s%d"`, ownID, p.asked), "method": []byte(`"workspace/diagnostic/refresh"`)}
}

// ownID starts the IDs of our requests to the editor. gopls's are numbers.
const ownID = "fixfloor-"

// answersUs reports whether a message of the editor's is not meant for gopls.
func answersUs(m object) bool {
	return m["method"] == nil && strings.HasPrefix(get[string](m, "id"), ownID)
}

// retract takes our diagnostics off a file that was closed.
func (p *proxy) retract(uri string) {
	_ = p.send(nil, func() []object { // if the editor has gone, serve will notice
		theirs := append([]object{}, get[[]object](p.theirs[pathOf(uri)], "diagnostics")...)
		if doc := p.documents[pathOf(uri)]; doc != nil {
			return []object{p.diagnostics(doc)} // it is open again
		}
		return []object{notification(publish, with(with(object{}, "uri", uri), "diagnostics", theirs))}
	})
}

func (f *finding) diagnostic() object {
	const warning, information = 2, 3
	severity := information
	if f.Act == floor.Skip { // there is no fix to take
		severity = warning
	}
	d := with(with(object{}, "range", f.Range), "severity", severity)
	return with(with(with(d, "source", "fixfloor"), "code", f.Rule), "message", f.Message+" ("+f.Verdict+")")
}

// find returns our finding that a diagnostic of gopls's repeats, or nil. Its
// analyzers are of another version, so their words and ranges may differ.
func (r *bufferResult) find(d object) (best *finding) {
	at, source, message := get[span](d, "range"), get[string](d, "source"), get[string](d, "message")
	for i := range r.Findings {
		f := &r.Findings[i]
		if !f.Range.meets(at) || !strings.EqualFold(source, f.Rule) && message != f.Message {
			continue
		}
		if best == nil || f.Range.Start == at.Start {
			best = f
		}
	}
	return best
}

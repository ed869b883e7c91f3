package lsp

import (
	"path/filepath"
	"slices"
	"strings"
)

// A buffer is a version of an open file.
type buffer struct {
	URI     string // as the editor spells it
	Version int
	Text    []byte // never modified
}

// A document is an open Go file, and what is known of it.
type document struct {
	buffer
	ours   *bufferResult // for this very version, or nil
	shown  bool          // the editor has diagnostics that we touched
	pulled bool          // it asks for diagnostics, besides being sent them
}

func (p *proxy) documentOf(params object) *document {
	return p.documents[pathOf(get[documentID](params, "textDocument").URI)]
}

// resultFor returns what is known of the version that a request was about, or nil.
func (p *proxy) resultFor(r request) *bufferResult {
	if doc := p.documentOf(r.params); doc != nil && doc.Version == r.version {
		return doc.ours
	}
	return nil
}

func (p *proxy) initialize(params object) {
	can := get[object](get[object](params, "capabilities"), "workspace")
	p.versioned = get[bool](get[object](can, "workspaceEdit"), "documentChanges")
	p.refreshes = get[bool](get[object](can, "diagnostics"), "refreshSupport")
	if p.folders = paths(get[[]documentID](params, "workspaceFolders")); len(p.folders) == 0 {
		p.folders = paths([]documentID{{URI: get[string](params, "rootUri")}})
	}
}

func paths(ids []documentID) (names []string) {
	for _, id := range ids {
		if name := pathOf(id.URI); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// initialized notes how positions are counted, and adds to gopls's capabilities.
func (p *proxy) initialized(result object) object {
	capabilities := get[object](result, "capabilities")
	p.encoding = get[encoding](capabilities, "positionEncoding")
	provider := get[object](capabilities, "codeActionProvider")
	if kinds := get[[]string](provider, "codeActionKinds"); kinds != nil && !slices.Contains(kinds, fixAll) {
		with(result, "capabilities", with(capabilities, "codeActionProvider", with(provider, "codeActionKinds", append(kinds, fixAll))))
	}
	return result
}

// synchronize follows the editor's buffers and folders.
func (p *proxy) synchronize(method string, params object) {
	item := get[object](params, "textDocument")
	uri := get[string](item, "uri")
	name := pathOf(uri)
	switch doc := p.documents[name]; {
	case method == "textDocument/didOpen" && strings.HasSuffix(name, ".go"):
		p.documents[name] = &document{buffer: buffer{uri, get[int](item, "version"), []byte(get[string](item, "text"))}}
	case method == "textDocument/didChange" && doc != nil:
		doc.Version, doc.ours = get[int](item, "version"), nil
		doc.Text = p.encoding.apply(doc.Text, get[[]contentChange](params, "contentChanges"))
	case method == "textDocument/didClose" && doc != nil:
		delete(p.documents, name)
		if doc.shown {
			p.running.Go(func() { p.retract(uri) })
		}
	case method == "workspace/didChangeWorkspaceFolders":
		event := get[object](params, "event")
		removed := paths(get[[]documentID](event, "removed"))
		p.folders = slices.DeleteFunc(p.folders, func(name string) bool { return slices.Contains(removed, name) })
		p.folders = append(p.folders, paths(get[[]documentID](event, "added"))...)
	case method == "textDocument/didSave", method == "workspace/didChangeWatchedFiles":
	default:
		return
	}
	p.invalidate(settle)
}

// inWorkspace reports whether a file is the person's own, and not one of a
// dependency that they only looked into.
func (p *proxy) inWorkspace(name string) bool { return len(p.folders) == 0 || isUnder(p.folders, name) }

func isUnder(folders []string, name string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		rel, err := filepath.Rel(folder, name)
		return err == nil && filepath.IsLocal(rel)
	})
}

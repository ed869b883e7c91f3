package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/edit"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
)

// Install adds the hook to the agent's settings in the project at root, and
// keeps all else that is there. It reports whether anything was missing.
func (a Agent) Install(root string) (changed bool, err error) {
	path, mode := filepath.Join(root, filepath.FromSlash(a.Settings)), fs.FileMode(0o644)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := limit.Settings.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	data, err := a.withHook(disk.Decode(old))
	if err != nil {
		byHand, _ := a.withHook(nil)
		return false, fmt.Errorf("%s: %w\nNothing was written. Correct the file, or add this to it by hand:\n%s", a.Settings, err, byHand)
	}
	if data == nil {
		return false, nil
	}
	return true, disk.Replace(path, data, mode)
}

// withHook returns settings with the hook on each event, or nil if it is there.
func (a Agent) withHook(data []byte) ([]byte, error) {
	settings, err := parseObject(data)
	if err != nil {
		return nil, err
	}
	hooks, err := parseObject(settings.values["hooks"])
	if err != nil {
		return nil, fmt.Errorf("hooks: %w", err)
	}
	command, changed := "hook "+a.Name, false
	for _, event := range []string{sessionStart, a.prompt, a.stop} {
		var groups []json.RawMessage
		if old := hooks.values[event]; bytes.Contains(old, []byte("fixfloor")) && bytes.Contains(old, []byte(command)) {
			continue
		} else if old != nil && json.Unmarshal(old, &groups) != nil {
			return nil, fmt.Errorf("hooks.%s is not a list", event)
		}
		list := []byte("[")
		for _, group := range groups {
			list = append(append(list, group...), ',')
		}
		hooks.set(event, fmt.Appendf(list, `{"hooks": [{"type": "command", "command": "fixfloor %s", "timeout": %d}]}]`, command, a.timeout))
		changed = true
	}
	if !changed {
		return nil, nil
	}
	settings.set("hooks", hooks.encode())
	var out bytes.Buffer
	err = json.Indent(&out, settings.encode(), "", "  ")
	return append(out.Bytes(), '\n'), err
}

// An object is a JSON object that keeps its keys in order and its values as they
// were written, so that a person's settings come back as they left them.
type object struct {
	keys   []string
	values map[string]json.RawMessage
}

func parseObject(data []byte) (*object, error) {
	o := &object{values: make(map[string]json.RawMessage)}
	if text := string(bytes.TrimSpace(data)); text == "" || text == "null" {
		return o, nil
	}
	if err := json.Unmarshal(data, new(map[string]json.RawMessage)); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d: %w", edit.LineAt(data, int(syntax.Offset)), err)
		}
		return nil, errors.New("not a JSON object")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	_, err := decoder.Token() // the opening brace
	for err == nil && decoder.More() {
		var (
			key   json.Token
			value json.RawMessage
		)
		if key, err = decoder.Token(); err == nil {
			err = decoder.Decode(&value)
			o.set(fmt.Sprint(key), value)
		}
	}
	return o, err
}

func (o *object) set(key string, value []byte) {
	if !slices.Contains(o.keys, key) {
		o.keys = append(o.keys, key)
	}
	o.values[key] = value
}

func (o *object) encode() []byte {
	var members [][]byte
	for _, key := range o.keys {
		quoted, _ := json.Marshal(key) // a string always encodes
		members = append(members, slices.Concat(quoted, []byte(":"), o.values[key]))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

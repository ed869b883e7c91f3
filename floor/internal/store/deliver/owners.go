package deliver

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hmarr/codeowners"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
)

// ownersFiles are the places where GitHub looks, in its order, and then GitLab's.
var ownersFiles = []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"}

// owners are the rules of a CODEOWNERS file.
type owners struct{ rules codeowners.Ruleset }

// anyOwner takes every host's names as they are written. We only compare them.
var anyOwner = codeowners.WithOwnerMatchers([]codeowners.OwnerMatcher{
	codeowners.OwnerMatchFunc(func(name string) (codeowners.Owner, error) { return codeowners.Owner{Value: name}, nil }),
})

// section matches GitLab's headings, whose owners are those of the bare patterns below:
//
//	^[Docs][2] @writers
var section = regexp.MustCompile(`^\^?\[[^]]+\](?:\[\d+\])?(\s.*)?$`)

// readOwners reads the repository's CODEOWNERS, if it has one. As its host does,
// it passes over a line that it cannot read, and it returns a warning of each.
func readOwners(root string) (o owners, warnings []string, err error) {
	for _, name := range ownersFiles {
		data, err := disk.Optional(limit.Settings.ReadFile(filepath.Join(root, name)))
		if err != nil {
			return o, nil, err
		}
		if data != nil {
			o, warnings = parseOwners(name, disk.Decode(data))
			break
		}
	}
	return o, warnings, nil
}

func parseOwners(name string, data []byte) (o owners, warnings []string) {
	var defaults []codeowners.Owner
	for i, line := range bytes.Split(data, []byte("\n")) {
		heading := section.FindSubmatch(bytes.TrimSpace(line))
		if heading != nil {
			line = append([]byte("*"), heading[1]...)
		}
		rules, err := codeowners.ParseFile(bytes.NewReader(line), anyOwner)
		switch {
		case err != nil:
			warnings = append(warnings, fmt.Sprintf("%s:%d is passed over: %s", name, i+1, strings.TrimPrefix(err.Error(), "line 1: ")))
		case len(rules) == 0:
		case heading != nil:
			defaults = rules[0].Owners
		default:
			if len(rules[0].Owners) == 0 {
				rules[0].Owners = defaults
			}
			o.rules = append(o.rules, rules[0])
		}
	}
	return o, warnings
}

// of returns all who own one of the named files, sorted.
func (o owners) of(files []string) (names []string) {
	for _, file := range files {
		if rule, err := o.rules.Match(file); err == nil && rule != nil {
			for _, owner := range rule.Owners {
				names = append(names, owner.Value)
			}
		}
	}
	return distinct(names)
}

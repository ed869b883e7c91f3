package strength

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
)

// maxShards is far past any CI matrix.
const maxShards = 10000

// ParseShard reads "K/N".
func ParseShard(text string) (verdict.Shard, error) {
	k, n, _ := strings.Cut(text, "/")
	index, err1 := strconv.Atoi(k)
	count, err2 := strconv.Atoi(n)
	if s := (verdict.Shard{Index: index, Count: count}); err1 == nil && err2 == nil && isValid(s) {
		return s, nil
	}
	return verdict.Shard{}, fmt.Errorf("want K/N, with K from 1 to N and N at most %d, as in 2/4", maxShards)
}

func isValid(s verdict.Shard) bool { return 1 <= s.Index && s.Index <= s.Count && s.Count <= maxShards }

// A Merger joins the reports of the shards of one run. The zero Merger is ready for use.
type Merger struct {
	all   verdict.Strength
	names []string // of the file that gave each shard
}

// Add reads the JSON report of one shard, or of a whole run.
func (m *Merger) Add(name string, data []byte) error {
	var part struct {
		Version int
		verdict.Strength
	}
	if err := json.Unmarshal(data, &part); err != nil {
		return fmt.Errorf("%s is not the output of strength --format json: %w", name, err)
	}
	if part.Shard == (verdict.Shard{}) {
		part.Shard = verdict.Shard{Index: 1, Count: 1}
	}
	if m.names == nil && isValid(part.Shard) {
		m.all.Run, m.names = part.Run, make([]string, part.Shard.Count)
	}
	unknown := func(m verdict.Mutant) bool {
		return !m.Status.Caught() && !m.Status.Missed() && m.Status != verdict.NotViable
	}
	switch {
	case part.Version > 1:
		return fmt.Errorf("%s has format version %d, which takes a newer fixfloor", name, part.Version)
	case part.Run == "" || !isValid(part.Shard) || slices.ContainsFunc(part.Mutants, unknown):
		return fmt.Errorf("%s is not the output of strength --format json", name)
	case part.Run != m.all.Run || part.Shard.Count != len(m.names):
		return fmt.Errorf("%s is from another run than the files before it: the source, the packages or the number of shards differ", name)
	case m.names[part.Shard.Index-1] != "":
		return fmt.Errorf("%s and %s are both shard %d/%d", m.names[part.Shard.Index-1], name, part.Shard.Index, part.Shard.Count)
	}
	m.names[part.Shard.Index-1] = name
	m.all.Mutants = append(m.all.Mutants, part.Mutants...)
	m.all.Tests = append(m.all.Tests, part.Tests...)
	m.all.Problems = append(m.all.Problems, part.Problems...)
	return nil
}

// Result returns the whole run. It is an error for a shard to be missing, since the
// score would then be that of a part.
func (m *Merger) Result() (*verdict.Strength, error) {
	if m.names == nil {
		return nil, errors.New("name the shards' files")
	}
	if i := slices.Index(m.names, ""); i >= 0 {
		return nil, fmt.Errorf("shard %d/%d is missing", i+1, len(m.names))
	}
	tidy(&m.all)
	return &m.all, nil
}

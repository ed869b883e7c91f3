package git

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
)

// bulkSize is the size past which a file that does not matter is bulk: see
// [Repo.Matters]. In an entry it then has the mode bulk.
const (
	bulkSize = 4 << 20
	bulk     = "bulk"
)

// untrackedSize is the size past which such a file is left out if git does not track it. A build or
// a test may leave hundreds of those, and each snapshot would store them anew.
const untrackedSize = 256 << 10

func (r *Repo) matters(name string) bool {
	return strings.HasSuffix(name, ".go") || r.Matters != nil && r.Matters(name)
}

func (r *Repo) isBulk(name string, size int64) bool { return size > bulkSize && !r.matters(name) }

// toRead marks the bulk among entries, and returns the other objects. It is an error
// if those are past a limit, alone or together.
func (r *Repo) toRead(ctx context.Context, entries []entry) (ids []string, err error) {
	for _, e := range entries {
		ids = append(ids, e.before.id, e.after.id)
	}
	sizes, err := r.sizes(ctx, slices.DeleteFunc(ids, func(id string) bool { return id == "" }))
	if err != nil {
		return nil, err
	}
	ids = nil
	var total int64
	for i := range entries {
		e := &entries[i]
		for _, o := range []*object{&e.before, &e.after} {
			size, stored := sizes[o.id]
			if !stored && o == &e.after { // bulk on disk is only hashed
				size = sizeOnDisk(r.Path(e.name))
			}
			switch {
			case o.mode == absent, o.mode == submodule:
			case r.isBulk(e.name, size), !stored && !r.matters(e.name): // a partial clone lacks large files
				o.mode = bulk
			default:
				if err := limit.For(e.name).Check(e.name, size); err != nil {
					return nil, err
				}
				ids, total = append(ids, o.id), total+size
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), limit.Diff.Check("the diff", total)
}

// checkSizes returns an error if files on disk are past a limit, alone or together.
func (r *Repo) checkSizes(names []string) error {
	var total int64
	for _, name := range names {
		size := sizeOnDisk(r.Path(name))
		if err := limit.For(name).Check(name, size); err != nil {
			return err
		}
		total += size
	}
	return limit.Diff.Check("the diff", total)
}

// sizes returns the size of each object that is there.
func (r *Repo) sizes(ctx context.Context, names []string) (map[string]int64, error) {
	if len(names) == 0 {
		return nil, nil
	}
	out, err := r.RunWith(ctx, strings.Join(names, "\n")+"\n", "cat-file", "--batch-check=%(objectsize)")
	sizes := make(map[string]int64)
	for i, line := range strings.SplitN(string(out), "\n", len(names)) {
		if size, err := strconv.ParseInt(strings.TrimSpace(line), 10, 64); err == nil { // or it says "missing"
			sizes[names[i]] = size
		}
	}
	return sizes, err
}

func sizeOnDisk(path string) int64 {
	info, err := os.Lstat(path)
	if err != nil {
		return 0 // reading it will tell
	}
	return info.Size()
}

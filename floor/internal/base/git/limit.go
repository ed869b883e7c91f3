package git

import (
	"context"
	"os"
	"strconv"
	"strings"

	"github.com/fixfloor/fixfloor/floor/internal/base/limit"
)

func stored(id string) object { return object{mode: regular, id: id} }

// checkSizes returns an error if the files of a diff are past a limit, alone or
// together. It reads none of them.
func (r *Repo) checkSizes(ctx context.Context, entries []entry) error {
	var ids []string
	for _, e := range entries {
		for _, o := range []object{e.before, e.after} {
			if o.isFile() && o.id != "" {
				ids = append(ids, o.id)
			}
		}
	}
	sizes, err := r.sizes(ctx, ids)
	if err != nil {
		return err
	}
	var total int64
	for _, e := range entries {
		for _, o := range []object{e.before, e.after} {
			size := sizes[o.id]
			if o.isFile() && o.id == "" {
				size = sizeOnDisk(r.Path(e.name))
			}
			if err := limit.For(e.name).Check(e.name, size); err != nil {
				return err
			}
			total += size
		}
	}
	return limit.Diff.Check("the diff", total)
}

// sizes returns the size of each object, or 0 if it is missing.
func (r *Repo) sizes(ctx context.Context, names []string) (map[string]int64, error) {
	if len(names) == 0 {
		return nil, nil
	}
	out, err := r.RunWith(ctx, strings.Join(names, "\n")+"\n", "cat-file", "--batch-check=%(objectsize)")
	sizes := make(map[string]int64)
	for i, line := range strings.SplitN(string(out), "\n", len(names)) {
		sizes[names[i]], _ = strconv.ParseInt(strings.TrimSpace(line), 10, 64) // or it says "missing"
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

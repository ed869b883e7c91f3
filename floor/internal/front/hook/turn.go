package hook

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/git"
)

const (
	turnVersion = 1
	// keepTurns is how long git keeps a snapshot that nothing refers to.
	keepTurns = 14 * 24 * time.Hour
)

// A turn is what the hook remembers of one session. It is kept in the git
// folder, where cleaning the work tree does not reach it.
type turn struct {
	Version int    `json:"version"`
	Base    string `json:"base"` // the tree to compare with
	Open    bool   `json:"open"` // the agent has begun, and has not been let go
	Retries int    `json:"retries"`

	repo *git.Repo
	path string
}

// readTurn returns a turn without a base if the session is new to us, or if git
// has since collected its snapshot.
func readTurn(ctx context.Context, repo *git.Repo, session string) (*turn, error) {
	path, err := repo.GitPath(ctx, fmt.Sprintf("fixfloor/turns/%.8x.json", sha256.Sum256([]byte(session))))
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	t := &turn{repo: repo, path: path}
	if json.Unmarshal(data, t) != nil || t.Version != turnVersion {
		return &turn{repo: repo, path: path}, nil
	}
	if _, err := repo.Run(ctx, "cat-file", "-e", "--end-of-options", t.Base+"^{tree}"); err != nil {
		t.Base = ""
	}
	return t, nil
}

// restart makes the present work tree the base.
func (t *turn) restart(ctx context.Context, open bool) (err error) {
	if t.Base, err = t.repo.Snapshot(ctx); err != nil {
		return err
	}
	t.Open, t.Retries = open, 0
	return t.write()
}

func (t *turn) write() error {
	t.Version = turnVersion
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	dir := filepath.Dir(t.path)
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > keepTurns {
			_ = os.Remove(filepath.Join(dir, e.Name())) // or the next time
		}
	}
	return disk.Replace(t.path, data, 0o644)
}

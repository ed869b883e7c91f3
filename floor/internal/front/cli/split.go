package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/display"
	"github.com/fixfloor/fixfloor/floor/internal/base/interrupt"
	"github.com/fixfloor/fixfloor/floor/internal/store/deliver"
)

func (a *app) splitCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "split ID... --out DIR",
		Short: "Write a held sweep as small patches, by owner and package",
		Long: `Split writes the fixes of held sweeps as patches for git am: one for each package
and set of owners in CODEOWNERS, or more if one would not pass the floor. Each
builds on HEAD by itself, and no two edit the same file. It changes no source
file, and the fixes stay proposals.`,
		Example: `  fixfloor split 3fa91c2e --out ../patches
  git am ../patches/*.patch`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeIDs,
		RunE:              func(cmd *cobra.Command, ids []string) error { return a.split(cmd, ids, out) },
	}
	cmd.Flags().StringVar(&out, "out", "", "write the patches in `DIR`, which must hold none yet")
	_ = errors.Join(cmd.MarkFlagRequired("out"), cmd.MarkFlagDirname("out")) // the flag exists
	a.formatFlag(cmd, "text", "json")
	a.inboxFlags(cmd)
	return cmd
}

// A patchFile is a patch, and where it was written.
type patchFile struct {
	Path string `json:"path"`
	deliver.Patch
}

func (a *app) split(cmd *cobra.Command, ids []string, out string) error {
	ctx, dir := cmd.Context(), a.path(out)
	if err := checkNoPatches(dir); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	in, err := a.openInbox()
	if err != nil {
		return err
	}
	picks, err := in.Find(ctx, ids)
	if err != nil {
		return err
	}
	series, err := in.Split(ctx, picks, a.wording(nil))
	if err != nil {
		return err
	}

	defer interrupt.Hold(ctx)()
	files := []patchFile{}
	for i, p := range series.Patches {
		f := patchFile{filepath.Join(dir, patchName(i+1, p.Subject)), p}
		if err := disk.Replace(f.Path, p.Mail, 0o666); err != nil {
			return err
		}
		files = append(files, f)
	}
	a.progress.clear()
	if err := a.printPatches(dir, files); err != nil {
		return err
	}
	for _, line := range slices.Concat(series.Warnings, series.Left) {
		a.warn(display.Line(line))
	}
	if len(series.Left) > 0 {
		return exitFailed
	}
	return nil
}

// checkNoPatches keeps two series out of one folder, where *.patch would mix them.
func checkNoPatches(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return filepath.Ext(e.Name()) == ".patch" }) {
		return fmt.Errorf("%s already holds patches; remove them, or name another folder", dir)
	}
	return err
}

var notInName = regexp.MustCompile(`\W+`)

// patchName names a patch as git format-patch would.
func patchName(number int, subject string) string {
	slug := notInName.ReplaceAllString(subject, "-")
	return fmt.Sprintf("%04d-%s.patch", number, strings.Trim(slug[:min(len(slug), 64)], "-"))
}

func (a *app) printPatches(dir string, files []patchFile) error {
	if a.format == "json" {
		return display.JSON(a.stdout, struct {
			Version int         `json:"version"`
			Patches []patchFile `json:"patches"`
		}{1, files})
	}
	if len(files) == 0 {
		return nil
	}
	w, am := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0), "git am"
	for _, f := range files {
		line := filepath.Base(f.Path) + "\t" + display.Count(len(f.Fixes), "fix") + " in " + display.Count(len(f.Files), "file")
		fmt.Fprintln(w, strings.TrimSpace(line+"\t"+display.Line(strings.Join(f.Owners, " "))))
		if bytes.Contains(f.Mail, []byte("\r\n")) {
			am = "git am --keep-cr"
		}
	}
	quoted, err := syntax.Quote(dir, syntax.LangPOSIX)
	if err != nil {
		quoted = strconv.Quote(dir)
	}
	fmt.Fprintf(w, "\nEach applies and builds alone. For all of them: %s %s/*.patch\n", am, quoted)
	return w.Flush()
}

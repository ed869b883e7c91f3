package deliver

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (b *bench) hook(name, script string) {
	b.Helper()
	if err := os.WriteFile(filepath.Join(b.root, ".git", "hooks", name), []byte("#!/bin/sh\n"+script+"\n"), 0o777); err != nil {
		b.Fatal(err)
	}
}

// once is the start of a hook that plays another process, the first time that it runs.
const once = "mkdir .git/once 2>&- || exit 0; unset GIT_INDEX_FILE GIT_EDITOR; "

func TestCommitMadeMeanwhileIsKept(t *testing.T) {
	for _, hook := range []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"} {
		t.Run(hook, func(t *testing.T) {
			b := newBench(t, "a\nb\n")
			b.hook(hook, once+"echo new >notes; git add notes; git commit -qm theirs notes")
			b.fix("x", "a", "A")
			b.fix("y", "b", "B")
			b.commit()
			b.want("new\n", "show", "HEAD:notes")
			b.want("4\n", "rev-list", "--count", "HEAD")
			b.want("", "status", "--porcelain")
		})
	}
}

func TestCommitMadeMeanwhileTakesTheFix(t *testing.T) {
	b := newBench(t, "a\n")
	b.hook("commit-msg", once+"git commit -qam theirs")
	b.fix("x", "a", "A")
	if notes := b.commit(); !strings.Contains(notes, "HEAD already has this") {
		t.Errorf("notes: %s", notes)
	}
	b.want("theirs\nstart\n", "log", "--format=%s")
	b.want("", "status", "--porcelain")
}

func TestCommitMadeMeanwhileEditsTheLine(t *testing.T) {
	b := newBench(t, "a\n")
	b.hook("pre-commit", once+"echo other >f; git commit -qam theirs")
	b.fix("x", "a", "A")
	if notes := b.commit(); !strings.Contains(notes, "f was changed there by a commit made meanwhile") {
		t.Errorf("notes: %s", notes)
	}
	b.want("other\n", "show", "HEAD:f")
	b.want("", "status", "--porcelain")
}

func TestHookThatStagesFiles(t *testing.T) {
	b := newBench(t, "a\n")
	b.write("old", "1\n")
	b.git("add", "old")
	b.git("commit", "-qm", "old")
	b.hook("pre-commit", "echo 1 >generated; git add generated; git rm -q old")
	b.fix("x", "a", "A")
	b.commit()
	b.want("f\ngenerated\n", "ls-tree", "--name-only", "HEAD")
	b.want("", "status", "--porcelain")
}

func TestRefusedCommitLeavesTheIndex(t *testing.T) {
	for hook, script := range map[string]string{
		"pre-commit":         "exit 1",
		"commit-msg":         "exit 1",
		"prepare-commit-msg": ": >.git/index.lock",
	} {
		t.Run(hook, func(t *testing.T) {
			b := newBench(t, "a\nb\nc\n")
			b.write("f", "a\nb\nmine\n")
			b.git("add", "f")
			b.hook(hook, script)
			b.fix("x", "a", "A")
			if _, err := b.tryCommit(); err == nil {
				t.Error("no error")
			}
			b.want("start\n", "log", "--format=%s")
			b.want("a\nb\nmine\n", "show", ":f")
		})
	}
}

func TestIndexFlagsAreKept(t *testing.T) {
	for tag, flags := range map[string][]string{
		"S": {"--skip-worktree"}, "h": {"--assume-unchanged"}, "s": {"--skip-worktree", "--assume-unchanged"},
	} {
		b := newBench(t, "a\nb\nc\n")
		for _, flag := range flags {
			b.git("update-index", flag, "f")
		}
		b.write("f", "a\nb\nlocal\n")
		b.fix("x", "a", "A")
		b.commit()
		b.want(tag+" f\n", "ls-files", "-v")
		b.want("A\nb\nc\n", "show", "HEAD:f")
		b.want("A\nb\nc\n", "show", ":f")
	}
}

func TestSettingsDoNotReachTheMessage(t *testing.T) {
	b := newBench(t, "a\n")
	b.git("config", "commit.verbose", "true")
	b.git("config", "commit.cleanup", "scissors")
	b.git("config", "core.editor", "false")
	b.hook("commit-msg", `echo "Change-Id: 1" >>"$1"`)
	b.fix("x", "a", "A")
	b.commit()
	b.want("Fix 1 finding of x\n\n1 fix from x, in 1 file:\n- f:  (a)\n\nFixfloor-Derivation: rule(x)\nChange-Id: 1\n\n", "log", "-1", "--format=%B")
}

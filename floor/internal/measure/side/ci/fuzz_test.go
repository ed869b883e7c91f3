package ci

import (
	"testing"

	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
	"github.com/fixfloor/fixfloor/floor/internal/code/workspace"
	"github.com/fixfloor/fixfloor/floor/internal/measure/side/signal"
)

// Any edit to a CI file gets a verdict, and each signal says why.
func FuzzCompare(f *testing.F) {
	files := [][2]string{
		{".github/workflows/ci.yml", "on: [push]\nx: &x {if: a}\njobs:\n  t:\n    <<: *x\n    strategy: {matrix: {go: [1.22]}}\n    steps:\n    - uses: actions/setup-go@v5\n    - run: |\n        go test ./...\n"},
		{"Makefile", "P := ./...\ndefine T\n\tgo vet $(P)\nendef\nifdef A\nall: test\nendif\ntest:\n\t@go test $(P) \\\n\t  -race\n\t$(call T)\n"},
		{"test.sh", "set -e\nf() { go test \"$@\" | tee a; }\nif [ -n $A ]; then f ./... || exit 1; fi\nbash -c 'go vet'\n"},
		{"Dockerfile", "FROM golang:1.22\nENV A=b\nRUN go test ./... && \\\n  go vet\n"},
		{".golangci.toml", "[linters]\nenable = ['a']\n[[issues.exclude-rules]]\npath = 'b'\n"},
		{".golangci.yml", "linters:\n  enable: [a]\n---\nrun: {timeout: 1m}\n"},
		{".gitlab-ci.yml", "stages: [t]\nt:\n  script:\n  - go test ./...\n  allow_failure: false\n"},
		{".gitlab-ci.yml", "include: ['*.yml']\n.a: {extends: .a, script: [set +e]}\nt:\n  extends: [.a]\n  rules: [{if: a}]\n  script: [!reference [.a, script], !reference [t], go test]\n"},
		{".circleci/config.yml", "commands:\n  a: {steps: [a, {run: go test}]}\njobs:\n  t: {steps: [a, {a: {b: c}}]}\n"},
		{"Taskfile.yml", "vars: {P: ./...}\ntasks:\n  a: {deps: [b], cmds: [task a, 'go test {{.P}}']}\n"},
		{"Makefile", "define T\ntest:: ; go test $1\n$(eval $(T))\nendef\n$(foreach m,a b,$(eval $(call T,$(m))))\nall: a | b\n\t$(MAKE) -C . all\n"},
		{"Makefile", "all:\n\t$(MAKE) -C /\n\tmake -C ..\n"},
		{"justfile", "import 'justfile'\nset shell := ['sh']\n[linux]\nci: (test \"a\")\ntest p='./...':\n  #!/bin/sh\n  go test {{p}}\n"},
		{"Dockerfile", "FROM a AS b\nARG F=-v\nRUN go test $F\nFROM b\nCOPY --from=b a b\n"},
		{"test.sh", ". ./test.sh\nlog() { if a; then echo; else log; fi; }\ndie() { log; exit 1; }\n(go vet) || die 'a b'\ngo test $(log)\n"},
	}
	for i, file := range files {
		f.Add(uint8(i), []byte(file[1]), []byte(file[1][:len(file[1])-3]))
	}
	empty := snapshot.New(f.Context(), f.TempDir(), func() *workspace.Workspace { return nil })
	f.Fuzz(func(t *testing.T, which uint8, before, after []byte) {
		name := files[int(which)%len(files)][0]
		var list signal.List
		if !Compare(&list, empty.With(map[string][]byte{name: before}), empty.With(map[string][]byte{name: after}), name, name, func() bool { return true }) {
			t.Errorf("%s is not known", name)
		}
		for _, s := range list.Signals {
			if s.File != name || s.Kind == "" || s.Why == "" {
				t.Errorf("the signal is %+v", s)
			}
		}
	})
}

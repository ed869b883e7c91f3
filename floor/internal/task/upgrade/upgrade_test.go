package upgrade

import "testing"

func TestParseVersion(t *testing.T) {
	for text, want := range map[string]Version{"1.26": "1.26", "go1.26.3": "1.26.3", "v1.22": "1.22", "1.27rc1": "1.27rc1", "26": "", "latest": "", "1.26.x": "", "./...": "", "2.0": ""} {
		if got, err := ParseVersion(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestPins(t *testing.T) {
	for text, want := range map[string]int{
		"go-version: '1.20'":                         1,
		"go-version: [1.26.x, \"1.21\"]":             1,
		"go: [stable, 1.21]":                         1,
		"go:\n  - 1.20.x\n  # c\n  - 1.26\n  - 17\n": 2,
		"go:\n  - 1.26\nnode:\n  - 18\n":             0,
		"GO_VERSION ?= 1.20":                         1,
		"ARG GOLANG_VERSION=1.20.3":                  1,
		"FROM golang:1.20-alpine AS build":           1,
		"- image: cimg/go:1.20":                      1,
		"curl go.dev/dl/go1.20.3.linux-amd64.tar.gz": 1,
		"golang 1.20.3":                              1,
		"FROM golang:1.26":                           0,
		"go-version: 1.26.1":                         1,
		"go-version: ^1.20":                          0,
		"go-version: '>=1.20' # was go 1.18":         0,
		"go-version-file: go.mod":                    0,
		"uses: actions/setup-go@v1.1":                0,
		"image: mongo:1.20":                          0,
		"go install a.org/lint@v1.20.0":              0,
		"GOLANGCI_VERSION: v1.20":                    0,
	} {
		if got := pinsIn("ci.yml", text, "1.26.2"); len(got) != want {
			t.Errorf("%q: got %v, want %d", text, got, want)
		}
	}
}

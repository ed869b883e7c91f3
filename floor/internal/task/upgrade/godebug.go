package upgrade

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/fixfloor/fixfloor/floor/internal/base/disk"
	"github.com/fixfloor/fixfloor/floor/internal/base/scratch"
	"github.com/fixfloor/fixfloor/floor/internal/base/verdict"
	"github.com/fixfloor/fixfloor/floor/internal/pipeline"
)

// meanings has, for the settings that we know, the package that reads each and what
// its new default does. Which defaults change is for the go command to say.
var meanings = map[string]struct{ pkg, effect string }{
	"asynctimerchan":              {"time", "a timer's channel is unbuffered, and holds no stale value after Stop or Reset"},
	"containermaxprocs":           {"runtime", "GOMAXPROCS follows a container's CPU limit"},
	"cryptocustomrand":            {"crypto", "most of crypto ignores the random source that it is given"},
	"decoratemappings":            {"runtime", "Linux shows what the runtime's memory mappings are for"},
	"gotestjsonbuildtext":         {"testing", "go test -json reports build errors as JSON"},
	"gotypesalias":                {"go/types", "an alias is a types.Alias"},
	"httpcookiemaxnum":            {"net/http", "at most 3,000 cookies are parsed"},
	"httplaxcontentlength":        {"net/http", "an empty Content-Length is an error"},
	"httpmuxgo121":                {"net/http", "ServeMux reads methods and {wildcards} in its patterns"},
	"httpservecontentkeepheaders": {"net/http", "ServeContent drops caching and encoding headers from an error"},
	"multipathtcp":                {"net", "listeners use Multipath TCP"},
	"netedns0":                    {"net", "DNS requests carry an EDNS0 header"},
	"panicnil":                    {"runtime", "after panic(nil), recover returns a *runtime.PanicNilError"},
	"randseednop":                 {"math/rand", "rand.Seed does nothing"},
	"rsa1024min":                  {"crypto/rsa", "RSA keys below 1024 bits are refused"},
	"tls10server":                 {"crypto/tls", "servers require TLS 1.2"},
	"tls3des":                     {"crypto/tls", "3DES cipher suites are off"},
	"tlsmlkem":                    {"crypto/tls", "X25519MLKEM768 is offered, which makes the first message larger"},
	"tlsrsakex":                   {"crypto/tls", "RSA key exchange is off"},
	"tlssecpmlkem":                {"crypto/tls", "the SecP ML-KEM key exchanges are offered"},
	"tlssha1":                     {"crypto/tls", "SHA-1 signatures are refused in TLS 1.2"},
	"tlsunsafeekm":                {"crypto/tls", "exporting keying material needs TLS 1.3 or an extended master secret"},
	"tracebacklabels":             {"runtime", "a traceback shows each goroutine's pprof labels"},
	"updatemaxprocs":              {"runtime", "GOMAXPROCS follows changes to the CPUs at hand"},
	"urlmaxqueryparams":           {"net/url", "at most 10,000 query parameters are parsed"},
	"urlstrictcolons":             {"net/url", "a host with a stray colon is refused"},
	"winreadlinkvolume":           {"os", "on Windows, Readlink does not turn volumes into drive letters"},
	"winsymlink":                  {"os", "on Windows, a mount point is not a symbolic link"},
	"x509keypairleaf":             {"crypto/tls", "X509KeyPair fills in Leaf"},
	"x509negativeserial":          {"crypto/x509", "a certificate with a negative serial number is refused"},
	"x509rsacrt":                  {"crypto/x509", "the CRT values of an RSA private key are checked"},
	"x509sha256skid":              {"crypto/x509", "new certificates derive SubjectKeyId with SHA-256"},
	"x509sslcertoverrideplatform": {"crypto/x509", "SSL_CERT_FILE and SSL_CERT_DIR count on macOS and Windows too"},
	"x509usepolicies":             {"crypto/x509", "new certificates take Policies, and not PolicyIdentifiers"},
}

// compareSettings tells u of the GODEBUG defaults that the raised lines change.
func (r *raising) compareSettings(ctx context.Context, s *pipeline.Session, u *verdict.Upgrade) error {
	changed := make(map[string]string)
	for _, line := range r.lines {
		// In a workspace, the go line of go.work counts and no other.
		if line.work != "" {
			continue
		}
		was, errWas := defaults(ctx, s, line.from, line.godebug)
		now, errNow := defaults(ctx, s, r.to, line.godebug)
		if err := errors.Join(errWas, errNow); err != nil {
			return fmt.Errorf("asking the go command for the GODEBUG defaults: %w", err)
		}
		maps.DeleteFunc(was, func(name, value string) bool { return now[name] == value })
		maps.Copy(changed, was)
		if len(was) > 0 && u.KeepSettings == "" && !r.to.before("1.23") { // which brought the godebug line
			u.KeepSettings = fmt.Sprintf("godebug default=go1.%d", max(line.from.minor(), 20)) // there are no older defaults
			u.KeepSettingsIn = line.file
		}
	}
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		m, known := meanings[name]
		u.Settings = append(u.Settings, verdict.Setting{Name: name, Was: changed[name], Effect: m.effect, Unused: known && !slices.Contains(r.imports, m.pkg) && m.pkg != "runtime"})
	}
	return nil
}

// defaults returns the settings in which a program with the given go line and
// godebug lines differs from the toolchain's own.
func defaults(ctx context.Context, s *pipeline.Session, v Version, godebug []*modfile.Godebug) (settings map[string]string, err error) {
	dir, err := os.MkdirTemp("", "fixfloor-godebug-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	mod := fmt.Sprintf("module probe\ngo %s\n", v)
	for _, g := range godebug {
		mod += fmt.Sprintf("godebug %s=%s\n", g.Key, g.Value)
	}
	if err := errors.Join(
		disk.Replace(filepath.Join(dir, "go.mod"), []byte(mod), 0o666),
		disk.Replace(filepath.Join(dir, "main.go"), []byte("package main\n"), 0o666),
	); err != nil {
		return nil, err
	}
	// The workspace may have chosen another toolchain than the one on the PATH.
	root, _ := s.Workspace.Toolchain()
	env := []string{"GOWORK=off", "GOFLAGS=-mod=mod", "GOTOOLCHAIN=local"}
	out, err := output(ctx, scratch.Run, dir, env, filepath.Join(root, "bin", "go"), "list", "-buildvcs=false", "-f={{.DefaultGODEBUG}}")
	settings = make(map[string]string)
	for setting := range strings.SplitSeq(strings.TrimSpace(out), ",") {
		if name, value, ok := strings.Cut(setting, "="); ok {
			settings[name] = value
		}
	}
	return settings, err
}

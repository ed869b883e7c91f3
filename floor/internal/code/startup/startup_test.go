package startup

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/fixfloor/fixfloor/floor/internal/code/testmod"
)

func TestLostPackages(t *testing.T) {
	for name, c := range map[string]struct{ source, lost string }{
		"init":     {"func init() { Count++ }\nvar Count int", "example.com/m/p"},
		"flag":     {"import \"flag\"\nvar verbose = flag.Bool(\"v\", false, \"\")", "example.com/m/p"},
		"own call": {"var _ = register()\nfunc register() int { return 0 }", "example.com/m/p"},
		"via":      {"import \"example.com/m/driver\"\nconst One = driver.Zero + 1", "example.com/m/driver"},
		"blank":    {"import _ \"image/png\"", "image/png"},
		"quiet":    {"import \"errors\"\nvar Err, lazy = errors.New(\"quiet\"), func() { println() }", ""},
		"kept":     {"import _ \"example.com/m/kept\"", ""},
	} {
		t.Run(name, func(t *testing.T) {
			ws := testmod.Load(t, testmod.Write(t, `
-- driver/driver.go --
package driver
func init() {}
const Zero = 0
-- kept/kept.go --
package kept
func init() {}
-- keep.go --
package m
import _ "example.com/m/kept"
-- m.go --
package m
import "example.com/m/p"
-- p/p.go --
package p
`+c.source))
			got := Compare(ws, ws.With(map[string][]byte{"m.go": []byte("package m\n")}), []string{"m.go"})
			var want []string
			if c.lost != "" {
				want = []string{"example.com/m would no longer import " + c.lost + ", which acts on start"}
			}
			if !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

// The order must be that of a real program, in which some packages have nothing to do.
func TestOrderIsTheLinkers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := random.Perm(40)
	var archive, all strings.Builder
	for i, name := range names {
		fmt.Fprintf(&all, "import _ \"example.com/m/p%02d\"\n", name)
		fmt.Fprintf(&archive, "-- p%02d/p.go --\npackage p\n", name)
		for _, below := range names[:i] {
			if random.IntN(14) == 0 {
				fmt.Fprintf(&archive, "import _ \"example.com/m/p%02d\"\n", below)
			}
		}
		if random.IntN(3) > 0 {
			fmt.Fprintf(&archive, "func init() { println(\"example.com/m/p%02d\") }\n", name)
		}
	}
	dir := testmod.Write(t, archive.String()+"-- main.go --\npackage main\n"+all.String()+"func main() {}\n")
	cmd := exec.Command("go", "run", ".")
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	ws := testmod.Load(t, dir)
	traits, program := &traits{cache: ws.Cache}, everything(ws)
	got := slices.DeleteFunc(traits.order(program), func(path string) bool { return !traits.of(program[path]).Acts })
	if want := strings.Fields(string(out)); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

package program

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/fixfloor/fixfloor/floor/astutil"
	"github.com/fixfloor/fixfloor/floor/internal/code/snapshot"
)

// IsCheck reports whether d serves only checks. That is so in a test file, in a
// package that is only there for tests, for code that is handed a testing.T,
// and for unexported code that only such code uses.
func (d *Decl) IsCheck() bool {
	if d.check == nil {
		d.check = new(d.Test || (d.takesTesting() || d.isDouble() || d.isInSupport()) && !d.Package.isProduct())
		if !*d.check && !ast.IsExported(d.Ident.Name) && d.Receiver() == "" && d.Package.Program.MayServeChecks(d.Package.Dir) {
			// Tests do not count as users: what they alone call is under test.
			users := d.Package.users(d)
			*d.check = len(users) > 0 && !slices.ContainsFunc(users, func(user *Decl) bool { return !user.IsCheck() })
		}
	}
	return *d.check
}

// isInSupport leaves out generated code, such as messages that only tests send, unless its folder is named for them.
func (d *Decl) isInSupport() bool {
	return d.Package.Program.IsSupport(d.Package.Dir) && (!ast.IsGenerated(d.Syntax) || supportName.MatchString(d.Package.Dir) || doubleName.MatchString(cmp.Or(d.Receiver(), d.Name)))
}

// isProduct reports whether a package for tests is one that the repository publishes, and
// tests in its turn. To gut it is then no more a way to pass than with any other code.
// The tests are of it if it is named as support, or if they hand it a T of their own making.
func (pkg *Package) isProduct() bool {
	if pkg.product == nil {
		isOfIt := func(test *Decl) bool {
			return test.IsTest() && astutil.Has(test.Node, func(call *ast.CallExpr) bool {
				callee := pkg.Lookup(test.Callee(call).Name)
				return test.Callee(call).Path == pkg.Path && callee != nil && !callee.Test && callee.Ident.IsExported() &&
					(!callee.takesTesting() && supportName.MatchString(pkg.Path) || slices.ContainsFunc(call.Args, test.isMadeT))
			})
		}
		pkg.product = new(!InFolder(pkg.Dir+"/", "internal") && !InFolder(pkg.Dir+"/", "vendor") && slices.ContainsFunc(pkg.Decls, isOfIt))
	}
	return *pkg.product
}

// isMadeT reports whether e is a stand-in for a testing.T, as in mockT := new(testing.T).
func (d *Decl) isMadeT(e ast.Expr) bool {
	return d.Info.TypeOf(e) != nil && len(d.Definitions(d.Local(e))) > 0 && hasMethod(d.Info.TypeOf(e), "Errorf") &&
		!d.DependsOn(e, func(e ast.Expr) bool {
			return d.Local(e) != nil && len(d.Definitions(d.Local(e))) == 0 && d.IsTesting(e)
		})
}

var doubleName = regexp.MustCompile(`^([nN]ew)?([fF]ake|[mM]ock|[sS]tub)[A-Z]|ForTest(s|ing)?$`)

// isDouble reports whether d is, or is a method of, a fake that nothing but
// tests and other fakes use.
func (d *Decl) isDouble() bool {
	if owner := d.Package.Lookup(d.Receiver()); owner != nil {
		d = owner
	}
	if !doubleName.MatchString(d.Name) || ast.IsGenerated(d.Syntax) {
		return false
	}
	return !d.usedElsewhere() && !slices.ContainsFunc(d.Package.users(d), func(user *Decl) bool {
		return user.Name != "_" && !doubleName.MatchString(user.Name)
	})
}

func (d *Decl) takesTesting() bool {
	if !d.Test && !d.Package.Program.MayServeChecks(d.Package.Dir) {
		return false
	}
	holds := func(fields *ast.FieldList) bool {
		return fields != nil && slices.ContainsFunc(fields.List, func(field *ast.Field) bool {
			return (!astutil.Is[*ast.Ident](field.Type) || d.Info.Types[field.Type].IsType()) && d.IsTesting(field.Type)
		})
	}
	if spec, ok := d.Node.(*ast.TypeSpec); ok {
		fields, ok := spec.Type.(*ast.StructType)
		return ok && holds(fields.Fields)
	}
	if owner := d.Package.Lookup(d.Receiver()); owner != nil && owner.Kind == token.TYPE && owner.takesTesting() {
		return true
	}
	signature, _ := d.Body()
	return signature != nil && holds(signature.Params)
}

// users returns the declarations of pkg that name d, outside its test files.
func (pkg *Package) users(d *Decl) (users []*Decl) {
	for _, f := range pkg.Files {
		if f.Test || !snapshot.Derive(pkg.Program.Tree, f.Name, namesIn)[d.Ident.Name] {
			continue
		}
		for _, user := range f.Decls {
			if user != d && user.Mentions(d) {
				users = append(users, user)
			}
		}
	}
	return users
}

// A nameSet has all the words of a file that could be identifiers.
type nameSet map[string]bool

func namesIn(data []byte) nameSet {
	names := make(nameSet)
	for word := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if !names[string(word)] {
			names[string(word)] = true
		}
	}
	return names
}

// Mentions reports whether d names another declaration, which may be of the other side.
func (d *Decl) Mentions(other *Decl) bool { return d.Spells(other.Ident.Name) && d.Refs()[other.Ref()] }

// Spells reports whether a name stands in the text of d, which is quicker to tell
// than what d refers to.
func (d *Decl) Spells(name string) bool {
	if d.Err != nil || d.origins != nil {
		return true
	}
	span := d.Span()
	return bytes.Contains(d.Data[span.Start:span.End], []byte(name))
}

var supportName = regexp.MustCompile(`(?i)(^|/|_)(\w*test(s|ing|utils?|helpers?|lib|kit|support)?|\w*mocks?|fakes?|stubs?|fixtures?|golden|asserts?|matchers?)$`)

// IsSupport reports whether only checks import the package in a folder, and not
// as the thing that they test.
func (p *Program) IsSupport(dir string) bool { return memo(p.support, dir, p.findSupport) }

func (p *Program) findSupport(dir string) (used bool) {
	importPath := p.importPath(dir)
	if IsTestLibrary(importPath) && strings.Contains(importPath, "/") && !strings.HasPrefix(importPath, p.importPath(".")) {
		return true // a copy that the repository keeps
	}
	named := supportName.MatchString(dir) && !strings.HasSuffix(dir, "latest")
	if !named && slices.ContainsFunc(p.Tree.GoFiles(dir), IsTestFile) {
		return false
	}
	for _, name := range p.Tree.Importers(importPath) {
		switch from := path.Dir(name); {
		case from == dir:
		case IsTestFile(name):
			// Tests with no code beside them are tests of what they import, and examples show it.
			onlyShows := ContainsAny(p.Tree.Read(name), "\nfunc Example") && !ContainsAny(p.Tree.Read(name), `"testing"`)
			isOfIt := onlyShows || !slices.ContainsFunc(p.Tree.GoFiles(from), p.hasCode)
			if isOfIt && !named && !InFolder(dir+"/", "internal") { // it is published, whichever other tests have a use for it
				return false
			}
			used = used || named || !isOfIt
		case !supportName.MatchString(from) && !bytes.Contains(p.Tree.Read(name), []byte(`"testing"`)):
			return false
		default:
			used = used || named
		}
	}
	return used
}

// hasCode reports whether a Go file is no test, and holds more than its package's doc.
func (p *Program) hasCode(name string) bool {
	return !IsTestFile(name) && ContainsAny(p.Tree.Read(name), "\nfunc ", "\ntype ", "\nvar ", "\nconst ")
}

// MayServeChecks reports whether, going by their text, a folder's files other
// than its tests may hold code for which [Decl.IsCheck] is true.
func (p *Program) MayServeChecks(dir string) bool {
	return memo(p.mayServe, dir, func(dir string) bool {
		return p.IsSupport(dir) || slices.ContainsFunc(p.Tree.GoFiles(dir), func(name string) bool {
			return !IsTestFile(name) && bool(snapshot.Derive(p.Tree, name, findCheckMark))
		})
	})
}

type hasCheckMark bool

func findCheckMark(data []byte) hasCheckMark {
	return hasCheckMark(ContainsAny(data, `"testing"`, "TestingT", "Helper()", "FailNow()", "ForTest") || declaresDouble.Match(data))
}

var declaresDouble = regexp.MustCompile(`\n(type|func|var) ([nN]ew)?([fF]ake|[mM]ock|[sS]tub)`)

// ContainsAny reports whether any of the texts stands in data.
func ContainsAny(data []byte, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(data, []byte(text)) })
}

// maxPackages bounds how many other packages are type-checked to answer one
// question about who uses a declaration.
const maxPackages = 8

// Checks returns the checks' declarations in pkg, and in the packages that import
// it, if they have the given text.
func (pkg *Package) Checks(text string) []*Decl {
	p, dirs := pkg.Program, []string{pkg.Dir}
	for _, name := range p.Tree.Importers(pkg.Path) {
		data := p.Tree.Read(name)
		if (IsTestFile(name) || bytes.Contains(data, []byte(`"testing"`))) && len(dirs) <= maxPackages && !slices.Contains(dirs, path.Dir(name)) &&
			bytes.Contains(data, []byte(text)) {
			dirs = append(dirs, path.Dir(name))
		}
	}
	// The tests of a package that it works for need not import it.
	isTestWithText := func(name string) bool { return IsTestFile(name) && bytes.Contains(p.Tree.Read(name), []byte(text)) }
	for _, name := range p.Tree.Importers(pkg.Path) {
		if dir := path.Dir(name); text != "" && len(dirs) <= maxPackages && !slices.Contains(dirs, dir) && slices.ContainsFunc(p.Tree.GoFiles(dir), isTestWithText) {
			dirs = append(dirs, dir)
		}
	}
	var checks []*Decl
	for _, dir := range dirs {
		checks = append(checks, p.Package(dir).ownChecks()...)
	}
	return checks
}

// ownChecks returns what pkg declares in its tests, or hands a testing.T.
func (pkg *Package) ownChecks() []*Decl {
	return slices.DeleteFunc(slices.Clone(pkg.Decls), func(d *Decl) bool { return !d.Test && !d.takesTesting() })
}

// Readers returns the checks that name d.
func (d *Decl) Readers() []*Decl {
	return slices.DeleteFunc(d.nearbyChecks(), func(check *Decl) bool { return check == d || !check.Mentions(d) })
}

// nearbyChecks returns the checks that could name d.
func (d *Decl) nearbyChecks() []*Decl {
	if d.Test || !d.Ident.IsExported() {
		return d.Package.ownChecks()
	}
	return d.Package.Checks("." + d.Ident.Name)
}

// Users returns the declarations of d's package that name it and are no checks.
func (d *Decl) Users() []*Decl { return slices.DeleteFunc(d.Package.users(d), (*Decl).IsCheck) }

// InProduction reports whether any code but checks uses d.
func (d *Decl) InProduction() bool {
	return len(d.Users()) > 0 || d.usedElsewhere()
}

func (d *Decl) usedElsewhere() bool {
	p := d.Package.Program
	return d.Ident.IsExported() && slices.ContainsFunc(p.Tree.Importers(d.Package.Path), func(name string) bool {
		return !IsTestFile(name) && bytes.Contains(p.Tree.Read(name), []byte("."+d.Ident.Name))
	})
}

// Reaches reports whether d names target, itself or through the declarations
// of their two packages. A call through an interface reaches every method of
// that name.
func (d *Decl) Reaches(target *Decl) bool {
	seen := map[*Decl]bool{d: true}
	for queue := []*Decl{d}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == target || queue[0].Ident == target.Ident && queue[0].Package == target.Package { // it may be a part or a draft of that
			return true
		}
		for ref := range queue[0].Refs() {
			var next *Decl
			for _, pkg := range []*Package{d.Package, target.Package} {
				if pkg.Path == ref.Path {
					next = pkg.Lookup(ref.Name)
				}
			}
			if next == nil && target.Receiver() != "" && strings.HasSuffix(ref.Name, "."+target.Ident.Name) {
				return true
			}
			// The source names no code of the tests, though it may call a fake's method.
			if next != nil && !seen[next] && (next.Test || !target.Test || target.Receiver() != "") {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	return false
}

// Tests returns the full names of the tests that run any of the checks, or of a good
// few of them.
func Tests(checks ...*Decl) []string {
	const most = 20
	var names []string
	for _, check := range checks {
		for test := range check.Tests() {
			if len(names) >= most && test != check {
				break
			}
			names = append(names, test.testName())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Tests yields the tests that run a check: itself, if it is one.
func (d *Decl) Tests() iter.Seq[*Decl] {
	return func(yield func(*Decl) bool) {
		if d.IsTest() {
			yield(d)
			return
		}
		// Code that other packages' tests use, often by the hundred, is not
		// worth loading them all for if it has tests of its own.
		candidates := d.Package.Decls
		if !slices.ContainsFunc(candidates, (*Decl).IsTest) {
			candidates = d.nearbyChecks()
		}
		// Whoever is given a fake calls its methods.
		owner := d.Package.Lookup(d.Receiver())
		isGiven := func(test *Decl) bool {
			return owner != nil && d.Ident.IsExported() && owner.IsCheck() && test.Reaches(owner)
		}
		for _, test := range candidates {
			if test.IsTest() && (d.RunsFirst() && test.Package == d.Package || isGiven(test) || test.Reaches(d)) && !yield(test) {
				return
			}
		}
	}
}

func (d *Decl) testName() string {
	if call, ok := d.Value.(*ast.CallExpr); ok && len(call.Args) > 0 {
		return d.Package.Path + " " + types.ExprString(call.Args[0])
	}
	return d.Ref().String()
}

// RunsFirst reports whether d runs around every test of its package.
func (d *Decl) RunsFirst() bool { return d.Name == "init" || d.Name == "TestMain" }

// WithHelpers returns some checks, and all the helpers that they lead to.
func WithHelpers(checks ...*Decl) []*Decl {
	all := slices.Clone(checks)
	for i := 0; i < len(all); i++ {
		for ref := range all[i].Refs() {
			if helper := all[i].HelperNamed(ref); helper != nil && !slices.Contains(all, helper) {
				all = append(all, helper)
			}
		}
	}
	return all
}

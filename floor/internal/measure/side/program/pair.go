package program

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// Before two declarations can be compared, the diff must know which new one each old one has become.

// pairAll pairs declarations by ever looser keys.
func (d *Diff) pairAll(removed, added []*Decl) {
	// match pairs the declarations that have the same key. With unique, no
	// other on either side may have it.
	match := func(unique bool, key func(*Decl) string) (found bool) {
		if len(removed) == 0 || len(added) == 0 {
			return false
		}
		olds, news := groupBy(removed, key), groupBy(added, key)
		paired := make(map[*Decl]bool)
		for _, k := range slices.Sorted(maps.Keys(olds)) {
			if k == "" || unique && len(olds[k])+len(news[k]) != 2 {
				continue
			}
			for i := range min(len(olds[k]), len(news[k])) {
				d.pair(olds[k][i], news[k][i])
				paired[olds[k][i]], paired[news[k][i]] = true, true
			}
		}
		removed = slices.DeleteFunc(removed, func(b *Decl) bool { return paired[b] })
		added = slices.DeleteFunc(added, func(a *Decl) bool { return paired[a] })
		return len(paired) > 0
	}
	name := func(x *Decl) string { return d.Current(x.File, x.Ref()).String() }
	match(false, func(x *Decl) string { return name(x) + x.File.Name + x.Text(x.Node) })
	match(false, func(x *Decl) string { return name(x) + x.Text(x.Node) })
	match(false, func(x *Decl) string { // of several with one name, as _ may have
		if x.Name == "_" || x.Name == "init" {
			return x.File.Name + x.ExactForm()
		}
		return ""
	})
	match(true, func(x *Decl) string { // a test may give up its name to another
		if !x.IsTest() || x.Statements() == nil || x.Receiver() != "" {
			return ""
		}
		return x.File.Name + x.Name[:1] + x.Text(x.Func.Body)
	})
	match(false, func(x *Decl) string { return name(x) + x.File.Name })
	names := groupBy(slices.Concat(removed, added), func(x *Decl) string { return strings.ToLower(x.Ident.Name) })
	// One rename can bring the next to light.
	for found := true; found; {
		found = match(false, name) ||
			match(false, func(x *Decl) string { return d.shape(x, true) }) ||
			match(true, func(x *Decl) string { return d.usersKey(x, names) }) ||
			match(true, func(x *Decl) string { return d.shape(x, false) })
	}
	// A type may get another name along with its members, or as they are exported.
	match(true, func(x *Decl) string {
		var names []string
		for _, id := range members(x) {
			names = append(names, strings.ToLower(id.Name))
		}
		if slices.Sort(names); len(names) < 2 {
			return ""
		}
		return x.Package.Dir + " " + strings.Join(names, " ")
	})
	match(false, name) // its methods
	// A function may become a method, or the other way round.
	all := slices.Concat(removed, added)
	match(true, func(x *Decl) string {
		isFunction := func(y *Decl) bool {
			return y.Func != nil && y.Package.Dir == x.Package.Dir && strings.EqualFold(y.Name, x.Ident.Name)
		}
		if x.Func == nil || x.Test || x.RunsFirst() || !slices.ContainsFunc(all, isFunction) {
			return ""
		}
		return x.Package.Dir + "." + strings.ToLower(x.Ident.Name)
	})
	// A test may move to another folder, and so may code that stays as it is.
	match(true, func(x *Decl) string {
		switch {
		case x.Test:
			return x.Name
		case x.RunsFirst() || x.Name == "main" || x.Name == "_":
			return ""
		}
		return x.Name + x.Text(x.Node)
	})
	// Other code that moves has to name its neighbours otherwise, and may come to be exported or no longer be.
	all = slices.Concat(removed, added)
	match(true, func(x *Decl) string {
		isLike := func(y *Decl) bool {
			return y.Package.Dir != x.Package.Dir && strings.EqualFold(y.Name, x.Name) && x.Words(x.Node).Likeness(y.Words(y.Node)) > 0.6
		}
		if x.Test || x.RunsFirst() || x.Name == "main" || x.Name == "_" || !slices.ContainsFunc(all, isLike) {
			return ""
		}
		return x.Kind.String() + strings.ToLower(x.Name)
	})
	// A function may get a new name along with an edit.
	successors := d.successors(removed, added)
	match(true, func(x *Decl) string { return successors[x] })
	for _, b := range removed {
		d.Pairs = append(d.Pairs, Pair{Before: b})
	}
	for _, a := range added {
		d.Pairs = append(d.Pairs, Pair{After: a})
	}
}

// successors gives each test or function of the source that is gone, and the new one of its package
// that is most like it, a key of their own. That must still call two thirds of the source
// that the old one did, apart from what is gone too.
func (d *Diff) successors(removed, added []*Decl) map[*Decl]string {
	const leastLikeness, fewestWords = 0.6, 20 // short functions are alike by chance
	gone := make(map[Ref]bool)
	for _, b := range removed {
		gone[b.Ref()] = true
	}
	keys := make(map[*Decl]string)
	isCandidate := func(x *Decl) bool {
		return x.Func != nil && x.Func.Body != nil && keys[x] == "" && (x.IsTest() || !x.Test && !x.RunsFirst() && len(x.bodyWords()) >= fewestWords)
	}
	sort := func(x *Decl) string { // a test stays a test, and a method stays with its type
		if x.Test {
			return x.Name[:1]
		}
		return d.Current(x.File, Ref{x.Package.Path, x.Receiver()}).String()
	}
	for _, b := range removed {
		var best *Decl
		most := leastLikeness
		for _, a := range added {
			if !isCandidate(b) || !isCandidate(a) || a.Package.Dir != b.Package.Dir || sort(a) != sort(b) {
				continue
			}
			if score := b.Likeness(a); score > most && d.keptSubjects(b, a, gone) >= mostSubjects {
				best, most = a, score
			}
		}
		if best != nil {
			keys[b], keys[best] = b.Ref().String(), b.Ref().String()
		}
	}
	return keys
}

// usersKey returns the same for two functions or variables of the source, on either side, if the same
// edited declarations of the source name them. However much one changes, that shows its place. The key is empty
// if none does, or if it has a namesake elsewhere on the other side, which is more likely what it has become.
func (d *Diff) usersKey(x *Decl, byName map[string][]*Decl) string {
	hasMoved := slices.ContainsFunc(byName[strings.ToLower(x.Ident.Name)], func(y *Decl) bool {
		return y.Package.Program != x.Package.Program && (y.Package.Dir != x.Package.Dir || y.Receiver() != x.Receiver())
	})
	if x.Test || x.RunsFirst() || x.Func == nil && x.Kind != token.VAR || hasMoved {
		return ""
	}
	var users []int
	for i, p := range d.Pairs {
		user := p.Before
		if x.Package.Program == d.After {
			user = p.After
		}
		if !user.Test && user.Spells(x.Ident.Name) && user.Refs()[x.Ref()] {
			users = append(users, i)
		}
	}
	if users == nil {
		return ""
	}
	owner := d.Current(x.File, Ref{x.Package.Path, x.Receiver()})
	return fmt.Sprint(owner, x.Kind, users)
}

func groupBy(decls []*Decl, key func(*Decl) string) map[string][]*Decl {
	groups := make(map[string][]*Decl)
	for _, d := range decls {
		k := key(d)
		groups[k] = append(groups[k], d)
	}
	return groups
}

// shape returns what a declaration is apart from its name: all of it, or just
// the signature of a function of the source.
func (d *Diff) shape(x *Decl, whole bool) string {
	if x.RunsFirst() || x.Name == "_" || x.Name == "main" || !whole && (x.Func == nil || x.Test) {
		return ""
	}
	owner := d.Current(x.File, Ref{x.Package.Path, x.Receiver()})
	text := owner.String() + x.Kind.String()
	if x.Func != nil && !whole {
		return text + d.Key(x.File, x.Func.Type)
	}
	text += d.Key(x.File, x.Node)
	if v := x.Constant(); v != nil {
		text += v.ExactString()
	}
	if x.Receiver() != "" {
		return strings.ReplaceAll(text, " "+x.Ident.Name+" ", " itself ")
	}
	return strings.ReplaceAll(text, d.Current(x.File, x.Ref()).String()+" ", "itself ")
}

func (d *Diff) pair(b, a *Decl) {
	d.Pairs = append(d.Pairs, Pair{b, a})
	if d.Current(b.File, b.Ref()) != a.Ref() {
		d.renamed[b.Ref()] = a.Ref()
	}
	was, now := members(b), members(a)
	for i, id := range was {
		// A member that is renamed only changes its case, or keeps its place, or its type.
		j := slices.IndexFunc(now, func(other *ast.Ident) bool { return strings.EqualFold(other.Name, id.Name) })
		if j < 0 && len(was) == len(now) {
			j = i
		} else if j < 0 {
			j = heirOf(id, Pair{b, a})
		}
		if j >= 0 && !hasName(now, id.Name) && !hasName(was, now[j].Name) {
			d.renamed[Ref{b.Package.Path, "." + id.Name}] = Ref{a.Package.Path, "." + now[j].Name}
			d.renamed[Ref{b.Package.Path, b.Name + "." + id.Name}] = Ref{a.Package.Path, a.Name + "." + now[j].Name}
		}
	}
}

// heirOf returns the index of the one new member with the type of an old one, if no other that is lost had that type. Otherwise it is -1.
func heirOf(old *ast.Ident, p Pair) int {
	like := func(d *Decl, others []*ast.Ident) []*ast.Ident {
		return slices.DeleteFunc(members(d), func(id *ast.Ident) bool {
			return hasName(others, id.Name) || types.TypeString(d.Info.TypeOf(id), nil) != types.TypeString(p.Before.Info.TypeOf(old), nil)
		})
	}
	if lost, gained := like(p.Before, members(p.After)), like(p.After, members(p.Before)); len(lost) == 1 && len(gained) == 1 && !IsBool(p.Before.Info.TypeOf(old)) {
		return slices.Index(members(p.After), gained[0])
	}
	return -1
}

func hasName(list []*ast.Ident, name string) bool {
	return slices.ContainsFunc(list, func(id *ast.Ident) bool { return id.Name == name })
}

// Package flow finds the callees of dynamic calls by variable type analysis
// (VTA), one package at a time.
//
// The analysis is that of go/callgraph/vta. Each variable, parameter, result
// and field that can hold an interface or a function is a node; an assignment
// is an edge; and a concrete type or a function is a label that flows along the
// edges. A dynamic call reaches the labels that flow to its operand. As there,
// the arguments of a dynamic call go to every function that class hierarchy
// analysis (CHA) would allow.
//
// That package needs SSA for the whole program in memory, and all of it again
// after any edit. Here nodes are hashes of names, so a package's [Summary] can
// be made alone and cached, and [Link] joins hundreds in milliseconds. A test
// holds the result to go/callgraph's. Two things are modelled differently:
//
//   - A slice, map, channel or pointer is the same node as its elements, and a
//     type parameter is a node to which its type arguments flow. So generic code
//     needs no instantiation.
//   - Dependencies have no bodies. What is handed to one may be called by the
//     code that hands it over, and may come back out of any: a call on a value
//     from a dependency gets CHA's edges to all that was handed over, but for
//     the standard library's plain callbacks. A call to which nothing flows at
//     all gets all of CHA's edges.
package flow

import (
	"encoding/binary"
	"go/ast"
	"hash/fnv"

	"github.com/fixfloor/fixfloor/floor/internal/code/decl"
)

// A Node is a place that holds values, or a declaration or closure. Zero is none.
type Node = uint64

// ID returns the node of the declaration with the given name.
func ID(name string) Node {
	h := fnv.New64a()
	_, _ = h.Write([]byte(name)) // a hash cannot fail
	return h.Sum64()
}

// Closure returns the node of a function literal in d. Its code is apart from
// the rest of d's, since it has callers of its own.
func Closure(d decl.Decl, lit *ast.FuncLit) Node {
	return part(ID(d.File.Name+d.Name), kindClosure, int(lit.Pos()-d.Pos))
}

// part returns the i'th node of a kind that belongs to owner.
func part(owner Node, kind byte, i int) Node {
	var buf [17]byte
	binary.LittleEndian.PutUint64(buf[:], owner)
	binary.LittleEndian.PutUint64(buf[8:], uint64(i))
	buf[16] = kind
	h := fnv.New64a()
	_, _ = h.Write(buf[:])
	return h.Sum64()
}

// The kinds of part.
const (
	kindParam     = 'p' // the receiver is -1
	kindResult    = 'r'
	kindLocal     = 'l'
	kindClosure   = 'c'
	kindField     = 'f'
	kindTypeParam = 't'
	kindLabel     = 'L'
)

const (
	outside Node = 1 // holds whatever comes out of a dependency
	foreign Node = 2 // labels a dependency's own types and functions
)

// A Summary is the part of the flow graph that some files make.
type Summary struct {
	Edges  []Node // in pairs: from, to
	Labels []Label
	Sites  []Site
}

// A Label is a concrete type or a function value.
type Label struct {
	Node Node
	// Func is the declaration or closure that is a function value's code.
	Func Node
	// Keys match those of the calls that CHA would let reach the function.
	Keys []Node

	Methods []Method // all of a type's, promoted ones too
	Parts   []Node   // the labels of the types that reflection finds inside it

	In, Out []Node // the parameters and results of the function, or of all methods
}

// A Method is a method of a type. Decl is zero if a dependency declares it.
type Method struct {
	Name string
	Decl Node
}

// A Site is a dynamic call, or a place where a value is handed to a dependency.
type Site struct {
	Node Node // the operand
	Code Node // the declaration or closure that the site is in
	Kind SiteKind
	// Method is the one called. Needs are those that the operand's
	// interface has.
	Method  string
	Needs   []string
	Keys    []Node // see Label.Keys
	Results []Node
	// Generic is set if the called signature has type parameters. With no
	// instantiation, such a call has no callees.
	Generic bool
}

// A SiteKind says what a site does with its operand.
type SiteKind uint8

// The kinds of site. All from Lent on are in a dependency's hands.
const (
	Called    SiteKind = iota // calls a function value
	Invoked                   // calls a method of an interface
	Embedded                  // promotes its methods to a struct, which may have others
	Lent                      // may call the function, but does not give it back
	Handed                    // may call it, or its interface's and well-known methods, and may give it back
	Encoded                   // like Handed, and writes or reads its fields as data
	Reflected                 // may call any exported method
)

package honnef

import (
	"maps"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/analysis/facts/purity"
	"honnef.co/go/tools/go/ir"
)

// withoutIR returns a copy of a that does not need staticcheck's IR.
//
// The IR brings facts with it, so one check that asks for it has it built for
// every dependency, which costs more than the rest of the suite together. Two
// checks ask, and neither looks at it: S1025 borrows its cache of method sets,
// and S1011 asks which functions are pure. Told that none is, S1011 no longer
// reports loops with calls in their operands, which could not earn rule anyway.
func withoutIR(a *analysis.Analyzer) *analysis.Analyzer {
	lean := *a
	lean.Requires = slices.DeleteFunc(slices.Clone(a.Requires), func(req *analysis.Analyzer) bool {
		return standIn(req) != nil
	})
	lean.Run = func(pass *analysis.Pass) (any, error) {
		inner := *pass
		inner.ResultOf = maps.Clone(pass.ResultOf)
		for _, req := range a.Requires {
			if result := standIn(req); result != nil {
				inner.ResultOf[req] = result
			}
		}
		return a.Run(&inner)
	}
	return &lean
}

// standIn returns an empty result for req if it needs the IR, or else nil.
func standIn(req *analysis.Analyzer) any {
	switch req.Name {
	case purity.Analyzer.Name:
		return purity.Result{}
	case "buildir": // an internal package, so its result type has no name here
		result := reflect.New(req.ResultType.Elem())
		result.Elem().FieldByName("Pkg").Set(reflect.ValueOf(&ir.Package{Prog: new(ir.Program)}))
		return result.Interface()
	}
	return nil
}

// Package handlerreturn defines an Analyzer that finds HTTP handlers which
// carry on after they have refused a request.
//
// # Analyzer handlerreturn
//
// handlerreturn: return after http.Error or http.Redirect
//
// Neither function ends the handler, so this one deletes the order anyway:
//
//	if !allowed(r) {
//		http.Error(w, "forbidden", http.StatusForbidden)
//	}
//	deleteOrder(r)
//
// The fix ends the branch with a return statement. A branch is not reported if
// all that follows it is logging or cleaning up, or if it sets a variable by
// which later code can tell what happened.
//
// Derivation: inferred
//
// Precondition: none is enough. The fix changes behaviour, on a guess at what
// was meant.
package handlerreturn

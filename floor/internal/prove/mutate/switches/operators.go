//go:build go1.21

package switches

import (
	"cmp"
	"errors"
)

// Each function here is an operator, named for what the source has. It evaluates its
// operands once, and does as its mutant would if that is switched on.

type (
	integer interface {
		~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
	}
	number interface {
		integer | ~float32 | ~float64 | ~complex64 | ~complex128
	}
)

// Less is <, or <=.
func Less[T cmp.Ordered](mutant int, a, b T) bool { return onIf(mutant, a == b) && a == b || a < b }

// Greater is >, or >=.
func Greater[T cmp.Ordered](mutant int, a, b T) bool { return Less(mutant, b, a) }

// AtMost is <=, or <.
func AtMost[T cmp.Ordered](mutant int, a, b T) bool { return !onIf(mutant, a == b) && a == b || a < b }

// AtLeast is >=, or >.
func AtLeast[T cmp.Ordered](mutant int, a, b T) bool { return AtMost(mutant, b, a) }

// Add is +, or -.
func Add[T number](mutant int, a, b T) T { return choose(mutant, a+b, a-b) }

// Subtract is -, or +.
func Subtract[T number](mutant int, a, b T) T { return choose(mutant, a-b, a+b) }

// Negate is -x, or x.
func Negate[T number](mutant int, x T) T { return choose(mutant, -x, x) }

// Multiply is *, or /.
func Multiply[T number](mutant int, a, b T) T {
	if On(mutant) {
		return a / b
	}
	return a * b
}

// Divide is /, or *.
func Divide[T number](mutant int, a, b T) T {
	if On(mutant) {
		return a * b
	}
	return a / b
}

// Remainder is %, or *.
func Remainder[T integer](mutant int, a, b T) T {
	if On(mutant) {
		return a * b
	}
	return a % b
}

// And is &, or |.
func And[T integer](mutant int, a, b T) T { return choose(mutant, a&b, a|b) }

// Or is |, or &.
func Or[T integer](mutant int, a, b T) T { return choose(mutant, a|b, a&b) }

// ShiftLeft is <<, or >>.
func ShiftLeft[T, N integer](mutant int, a T, n N) T { return choose(mutant, a<<n, a>>n) }

// ShiftRight is >>, or <<.
func ShiftRight[T, N integer](mutant int, a T, n N) T { return choose(mutant, a>>n, a<<n) }

// Constant is a constant, or another.
func Constant[T comparable](mutant int, value, other T) T { return choose(mutant, value, other) }

func choose[T comparable](mutant int, value, other T) T {
	if onIf(mutant, value != other) {
		return other
	}
	return value
}

// Error stands for the error that a mutant returns where the source returns nil.
func Error() error { return errors.New("mutant") }

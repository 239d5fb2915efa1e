// Package probe is what instrumented code calls in place of its own operators.
// No source file imports it: the import is added in a build overlay.
//
// Each function takes the ids of the mutants that it stands for, where 0 is none.
package probe

import (
	"fmt"
	"os"
	"runtime/metrics"
	"strconv"
	"sync/atomic"
	"time"
)

// The variables that an instrumented program reads.
const (
	// MutantVariable holds the id of the one mutant that is on.
	MutantVariable = "GTP_MUTANT"
	// TraceVariable names a file with a byte for each id. The byte is set
	// whenever that mutant would have computed another value.
	TraceVariable = "GTP_MUTANT_TRACE"
)

// A mutant that passes one of these is taken to loop. Both are several times what a whole suite needs.
const (
	maxUses = 5_000_000
	maxHeap = 1 << 30
)

var (
	active, _ = strconv.Atoi(os.Getenv(MutantVariable))
	uses      atomic.Int64
	trace     []byte
)

func init() {
	if active != 0 {
		go watchHeap()
	} else if path := os.Getenv(TraceVariable); path != "" {
		var err error
		if trace, err = share(path); err != nil {
			quit(err.Error())
		}
	}
}

func watchHeap() {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for range time.Tick(100 * time.Millisecond) {
		metrics.Read(heap)
		if heap[0].Value.Uint64() > maxHeap {
			quit("the mutant eats memory")
		}
	}
}

// quit is no panic, which a server would recover from.
func quit(why string) {
	fmt.Fprintln(os.Stderr, why)
	os.Exit(70)
}

// Pick returns mutated if the mutant is on, and otherwise original.
func Pick[T comparable](id int, original, mutated T) T {
	switch {
	case id == 0 || original == mutated:
	case id == active:
		if uses.Add(1) > maxUses {
			quit("the mutant loops")
		}
		return mutated
	case trace != nil:
		trace[id] = 1
	}
	return original
}

// Condition forces a condition to be true, to be false, or to be its opposite.
func Condition(toTrue, toFalse, negated int, value bool) bool {
	return Pick(negated, Pick(toFalse, Pick(toTrue, value, true), false), !value)
}

// Logic is a && b or a || b, which its mutant swaps.
func Logic(id int, a bool, op string, b func() bool) bool {
	switch shortCircuits := a == (op == "||"); {
	case shortCircuits && Pick(id, false, true):
		return b()
	case shortCircuits || id == active:
		return a
	}
	return Pick(id, b(), a)
}

type number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Compare orders two numbers. One mutant moves the boundary by changing
// whether equality counts, and the other moves it by one the other way.
func Compare[T number](boundary, offByOne int, a T, op string, b T) bool {
	var original, toggled, moved bool
	switch op {
	case "<":
		original, toggled, moved = a < b, a <= b, a < b-1
	case "<=":
		original, toggled, moved = a <= b, a < b, a <= b+1
	case ">":
		original, toggled, moved = a > b, a >= b, a > b+1
	case ">=":
		original, toggled, moved = a >= b, a > b, a >= b-1
	}
	if Pick(boundary, original, toggled) != original {
		return toggled
	}
	return Pick(offByOne, original, moved)
}

// Arithmetic is one of the four operations. Its mutant is the inverse one.
func Arithmetic[T number](id int, a T, op string, b T) T {
	switch {
	case op == "+":
		return Pick(id, a+b, a-b)
	case op == "-":
		return Pick(id, a-b, a+b)
	case op == "/":
		return Pick(id, a/b, a*b)
	case b == 0:
		return 0
	}
	return Pick(id, a*b, a/b)
}

// Constant is a value that its mutant adds a step to.
func Constant[T number](id int, value, step T) T { return Pick(id, value, value+step) }

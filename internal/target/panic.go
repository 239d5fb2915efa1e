package target

import (
	"fmt"
	"runtime"
	"strings"
)

// panicFrames is enough to show where a panic began, and fits in a failure.
const panicFrames = 4

// PanicStack returns the calls that led to a panic, innermost first. Call it from the deferred function that recovers.
func PanicStack() string {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	var stack strings.Builder
	for shown, more := 0, true; more && shown < panicFrames; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !strings.HasPrefix(strings.TrimPrefix(frame.Function, "internal/"), "runtime") {
			fmt.Fprintf(&stack, "%s\n\t%s:%d\n", frame.Function, frame.File, frame.Line)
			shown++
		}
	}
	return stack.String()
}

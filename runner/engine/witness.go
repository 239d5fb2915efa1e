package engine

import (
	"bytes"
	"io"
	"os"
	"time"
)

// settle is how long after its answer a handler may still be about to run.
// A Node handler that follows a forgotten return was seen to write within 1 ms.
const settle = 20 * time.Millisecond

// witness follows the file that a target's handler appends to when it runs.
// What the handler writes does not matter.
type witness struct {
	path  string
	size  int64
	lines int
}

// grown reports whether anything was appended since the last look.
func (w *witness) grown() bool {
	file, err := os.Open(w.path)
	if err != nil {
		return false // nothing has run yet
	}
	defer file.Close() //nolint:errcheck // only read
	before := w.size
	if _, err := file.Seek(w.size, io.SeekStart); err == nil {
		_, _ = io.Copy(w, io.LimitReader(file, maxWitnessRead)) // what was read is counted
	}
	return w.size > before
}

// maxWitnessRead keeps a target that writes without end from holding the runner.
const maxWitnessRead = 256 << 20

// Write counts what has been appended.
func (w *witness) Write(p []byte) (int, error) {
	w.size += int64(len(p))
	w.lines += bytes.Count(p, []byte("\n"))
	return len(p), nil
}

// await reports whether the file grows within the limit.
func (w *witness) await(limit time.Duration) bool {
	for deadline := time.Now().Add(limit); w.path != ""; time.Sleep(time.Millisecond) {
		if late := time.Now().After(deadline); w.grown() {
			return true
		} else if late {
			break
		}
	}
	return false
}

// balanced reports whether the handler ran exactly as often as the target
// accepted since the last call. If not, the cases are run again one at a time.
func (in *instance) balanced(linesPerRun int) bool {
	in.witness.grown()
	lines, accepted := in.witness.lines, in.accepted.Swap(0)
	in.witness.lines = 0
	return linesPerRun > 0 && int64(lines) == accepted*int64(linesPerRun)
}

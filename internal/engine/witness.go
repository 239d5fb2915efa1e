package engine

import (
	"bytes"
	"io"
	"os"
	"time"
)

// maxWitnessRead keeps a target that writes without end from holding the runner.
const maxWitnessRead = 256 << 20

// witness follows the file that a target's handler appends to when it runs.
// What the handler writes does not matter.
type witness struct {
	path  string
	size  int64
	lines int64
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

// Write counts what has been appended.
func (w *witness) Write(p []byte) (int, error) {
	w.size += int64(len(p))
	w.lines += int64(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

// await reports whether the file grows within the limit.
func (w *witness) await(limit time.Duration) bool {
	return w.path != "" && within(limit, w.grown)
}

// within reports whether something comes to be true before the limit.
func within(limit time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); ; time.Sleep(time.Millisecond) {
		if late := time.Now().After(deadline); holds() {
			return true
		} else if late {
			return false
		}
	}
}

// balanced reports whether the handler ran exactly as often as the target
// accepted, and starts the count again. If not, the cases are run one at a time.
func (in *instance) balanced(linesPerRun int64) bool {
	in.witness.grown()
	lines, accepted := in.witness.lines, in.accepted.Swap(0)
	in.witness.lines, in.owed = 0, 0
	return linesPerRun > 0 && lines == accepted*linesPerRun
}

// surplus reports whether the handler ran more often than the target accepted, and if so starts the count again.
func (in *instance) surplus(linesPerRun int64) bool {
	in.witness.grown()
	return linesPerRun > 0 && in.witness.lines > in.accepted.Load()*linesPerRun && !in.balanced(linesPerRun)
}

// calm waits for the handler to finish with what was last accepted. It reports
// whether anything that is written from now on must be the next message's doing.
func (in *instance) calm(linger, patience time.Duration) bool {
	finished := in.owed == 0 || within(linger, func() bool { in.witness.grown(); return in.witness.size >= in.owed })
	if in.owed != 0 {
		time.Sleep(patience) // it may write in pieces
	}
	in.witness.grown()
	in.owed = 0
	return finished
}

package engine

import (
	"bytes"
	"io"
	"os"
	"sync/atomic"
	"time"
)

// maxWitnessRead keeps a target that writes without end from holding the runner.
const maxWitnessRead = 256 << 20

// witness follows the file that a target's handler appends to when it runs.
//
// While cases run in parallel it only counts: the file should gain the same
// number of lines for each message that is accepted. If it does not, the cases
// are run one at a time, and then any growth after a refusal shows the fault.
type witness struct {
	path string
	// size is how much of the file has been read.
	size int64
	// lines and accepted count from the last restart. Only accepted is for concurrent use.
	lines    int64
	accepted atomic.Int64
	// owed is the size that the file has yet to reach for what was last accepted alone, or 0.
	owed int64
}

// grown reports whether anything was appended since the last look.
func (w *witness) grown() bool {
	file, err := os.Open(w.path)
	if err != nil {
		return false // there is no witness, or nothing has run yet
	}
	defer file.Close() //nolint:errcheck // only read
	before := w.size
	_, _ = io.Copy(w, io.NewSectionReader(file, w.size, maxWitnessRead)) // what was read is counted
	return w.size > before
}

// Write counts what has been appended.
func (w *witness) Write(p []byte) (int, error) {
	w.size += int64(len(p))
	w.lines += int64(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

// grows reports whether the file grows within the limit.
func (w *witness) grows(limit time.Duration) bool { return w.path != "" && within(limit, w.grown) }

// restart starts the counts again.
func (w *witness) restart() {
	w.grown()
	w.lines, w.owed = 0, 0
	w.accepted.Store(0)
}

// excess returns how many more lines the file has gained than the accepted messages account for.
func (w *witness) excess(linesPerRun int64) int64 {
	w.grown()
	return w.lines - w.accepted.Load()*linesPerRun
}

// settle waits, for up to linger, until the handler has run for what was last
// accepted, and then until it has written nothing for a quiet spell. It reports
// whether anything that is written from now on must be the next message's doing.
func (w *witness) settle(linger, quiet time.Duration) bool {
	owed := w.owed
	w.owed = 0
	w.grown()
	if owed == 0 {
		return true
	}
	hasRun := within(linger, func() bool {
		w.grown()
		return w.size >= owed
	})
	return w.awaitQuiet(quiet, linger) && hasRun
}

// awaitQuiet reports whether, within the limit, there comes a spell in which nothing is written.
func (w *witness) awaitQuiet(spell, limit time.Duration) bool {
	return within(limit, func() bool { return !w.grows(spell) })
}

package engine

import (
	"bytes"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// maxWitnessRead keeps a target that writes without end from holding the runner.
const maxWitnessRead = 256 << 20

// witness follows the file that a target's handler appends to when it runs. The
// file should gain the same number of lines for each message that is accepted.
type witness struct {
	path string
	// size is how much of the file has been read.
	size int64
	// These count from the last reset. An undecided message got no verdict, so its handler may or may not have run.
	bytes, lines        int64
	accepted, undecided atomic.Int64
}

// count notes the answer to a message. It alone is for concurrent use.
func (w *witness) count(s *sending) {
	switch {
	case s.err != nil && s.replied, s.err != nil && !is[*carrier.Skip](s.err), s.mayHaveRun():
		w.undecided.Add(1)
	case s.answer.Verdict == suite.Accepted:
		w.accepted.Add(1)
	}
}

// grown reports whether anything was appended since the last look.
func (w *witness) grown() bool {
	file, err := os.Open(w.path)
	if err != nil {
		return false // there is no witness, or nothing has run yet
	}
	defer file.Close() //nolint:errcheck // only read
	before := w.size
	if info, err := file.Stat(); err == nil && info.Size() > before {
		_, _ = io.Copy(w, io.NewSectionReader(file, before, maxWitnessRead)) // what was read is counted
	}
	return w.size > before
}

// Write counts what has been appended.
func (w *witness) Write(p []byte) (int, error) {
	w.size += int64(len(p))
	w.bytes += int64(len(p))
	w.lines += int64(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

// grows reports whether the file grows within the limit.
func (w *witness) grows(limit time.Duration) bool { return w.path != "" && within(limit, w.grown) }

// awaitQuiet waits for a spell in which nothing is written, for up to ten such spells.
func (w *witness) awaitQuiet(spell time.Duration) {
	within(10*spell, func() bool { return !w.grows(spell) })
}

// reset starts the counts again.
func (w *witness) reset() {
	w.grown()
	w.bytes, w.lines = 0, 0
	w.accepted.Store(0)
	w.undecided.Store(0)
}

// addsUp reports whether the file has gained just what the accepted messages account for.
// Of a handler that writes no line break, that is known only if it has written nothing.
func (w *witness) addsUp(linesPerRun int64) bool {
	w.grown()
	accepted := w.accepted.Load()
	return w.bytes == 0 && accepted == 0 || linesPerRun > 0 && accepted > 0 && w.lines == accepted*linesPerRun
}

// extraRuns returns how many more times the handler has run than it can have been allowed to.
func (w *witness) extraRuns(linesPerRun int64) int {
	if linesPerRun == 0 {
		return 0
	}
	return int(max(0, w.lines/linesPerRun-w.accepted.Load()-w.undecided.Load()))
}

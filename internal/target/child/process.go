package child

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
)

const (
	// grace is how long a process has to end after it is asked to.
	grace = time.Second
	// dying is how long apart a process may be seen to end and to close its pipes and sockets.
	dying = 300 * time.Millisecond
)

// ErrStopped is the error for a message whose target the runner has stopped on account of another.
var ErrStopped = errors.New("the target was stopped: another case had timed out")

// Process is a running command and everything that it has started.
type Process struct {
	// Stdin is closed when the process is stopped or has ended.
	Stdin io.WriteCloser

	cmd *exec.Cmd
	log Log
	// exited is closed when the command itself has ended, and done when
	// its output has been read and the rest of its group has been killed.
	exited, done chan struct{}

	mu sync.Mutex
	// stopped is set if it was told to end while it ran, and violation says what for, if that was its own doing.
	stopped   bool
	violation *carrier.Crash
}

// Start runs the command in a process group of its own, with env added to the
// user's environment: an empty value unsets a variable. read is given its
// stdout, on another goroutine. With a nil read, stdout joins stderr in the log.
func (c Command) Start(env map[string]string, read func(p *Process, stdout io.Reader)) (*Process, error) {
	// The pipes are not left to package exec, which cuts them off by the wall clock: on a busy machine that loses output.
	var stdin, stdout, stderr pipe
	err := errors.Join(stdin.open(), stdout.open(), stderr.open())
	p := &Process{Stdin: stdin.w, cmd: c.prepare(env), exited: make(chan struct{}), done: make(chan struct{})}
	if err == nil {
		p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = stdin.r, stdout.w, stderr.w
		err = p.cmd.Start()
	}
	closeAll(stdin.r, stdout.w, stderr.w) // the child has its own
	if err != nil {
		closeAll(stdin.w, stdout.r, stderr.r)
		return nil, c.unstartable(err)
	}
	orphans.watch(p.cmd.Process)
	if read == nil {
		read = (*Process).copyToLog
	}
	outputRead, logRead := p.follow(stdout.r, read), p.follow(stderr.r, (*Process).copyToLog)
	go p.reap(outputRead, logRead, stdin.w, stdout.r, stderr.r)
	return p, nil
}

// reap waits for the command to end and its output to be read. Then it kills the rest of its group, and closes our ends of the pipes.
func (p *Process) reap(outputRead, logRead <-chan struct{}, pipes ...io.Closer) {
	_ = p.cmd.Wait() // ProcessState has the outcome
	close(p.exited)

	// What it has started may hold the pipes open: for a moment to finish its work, or for good.
	patience := dying
	if p.wasStopped() {
		patience = grace
	}
	if awaitClose(outputRead, patience) {
		awaitClose(logRead, patience)
	}
	killGroup(p.cmd.Process)
	orphans.forget(p.cmd.Process)
	closeAll(pipes...)
	awaitClose(outputRead, grace)
	close(p.done)
}

type pipe struct{ r, w *os.File }

func (p *pipe) open() (err error) {
	p.r, p.w, err = os.Pipe()
	return err
}

func closeAll(pipes ...io.Closer) {
	for _, end := range pipes {
		_ = end.Close() // it may be closed already, and holds nothing that could be lost
	}
}

// follow reads a pipe on another goroutine, and returns a channel that is closed when that is done.
func (p *Process) follow(pipe *os.File, read func(*Process, io.Reader)) <-chan struct{} {
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		read(p, pipe)
	}()
	return finished
}

func (p *Process) copyToLog(output io.Reader) {
	buffer := make([]byte, 1<<10) // io.Copy takes 32 KiB, for each of a thousand hooks that say nothing
	for {
		n, err := output.Read(buffer)
		_, _ = p.log.Write(buffer[:n])
		if err != nil {
			return
		}
	}
}

// awaitClose reports whether a channel is closed within a limit. It counts
// ticks, so that time in which the runner itself got no processor is not counted.
func awaitClose(c <-chan struct{}, limit time.Duration) bool {
	if isClosed(c) {
		return true
	}
	const tick = 10 * time.Millisecond
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for range limit / tick {
		select {
		case <-c:
			return true
		case <-ticker.C:
		}
	}
	return false
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Done is closed when the process has ended and its output has been read.
func (p *Process) Done() <-chan struct{} { return p.done }

// Ended reports whether the process has ended, or has been told to.
func (p *Process) Ended() bool { return isClosed(p.exited) || p.wasStopped() }

// Ending is [Process.Ended] for a process that has just dropped a pipe or a socket, and is given a moment to end.
func (p *Process) Ending() bool { return p.Ended() || awaitClose(p.exited, dying) }

// State says how the process ended. Call it only after Done.
func (p *Process) State() *os.ProcessState { return p.cmd.ProcessState }

// Log returns the end of what the process has written to stderr.
func (p *Process) Log() string { return p.log.String() }

// TakeLog is [Process.Log], and empties the log.
func (p *Process) TakeLog() string { return p.log.Take() }

// Stop asks the process to end, kills it if it does not, and waits for that.
func (p *Process) Stop() {
	p.markStopped(nil)
	closeAll(p.Stdin)
	if !isClosed(p.done) {
		interruptGroup(p.cmd.Process)
	}
	if !awaitClose(p.done, grace) {
		killGroup(p.cmd.Process)
		<-p.done
	}
}

// StopAsCrashed stops, without waiting, a process that can no longer be talked to.
// That counts as a crash, which what and how describe as in [carrier.Crash].
func (p *Process) StopAsCrashed(what, how string) {
	p.markStopped(&carrier.Crash{What: what, How: how})
	go p.Stop()
}

func (p *Process) markStopped(violation *carrier.Crash) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.stopped && (violation != nil || !isClosed(p.exited)) {
		p.stopped, p.violation = true, violation
	}
}

func (p *Process) wasStopped() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stopped
}

// Crash says how the process ended, if it has, and that was its own doing.
func (p *Process) Crash() *carrier.Crash {
	if !p.Ended() {
		return nil
	}
	<-p.done // so that the log is complete
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.violation != nil:
		return &carrier.Crash{What: p.violation.What, How: p.violation.How, Log: p.Log()}
	case p.stopped:
		return nil
	default:
		return &carrier.Crash{What: "ended", How: p.State().String(), Log: p.Log()}
	}
}

// Err says why a process that has [Process.Ended] gives no answer. That is a [*carrier.Crash] unless it was stopped.
func (p *Process) Err() error {
	if crash := p.Crash(); crash != nil {
		return crash
	}
	return ErrStopped
}

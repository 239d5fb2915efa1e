package child

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// MaxLine bounds one line of a JSON-lines process, as the MCP SDKs do.
const MaxLine = 16 << 20

// Lines is a process that takes requests on stdin and answers on stdout: a JSON
// object on each line, paired by "id". Adapters and MCP servers both speak so.
type Lines struct {
	*Process
	stdin  *os.File
	lastID atomic.Int64

	mu      sync.Mutex
	waiting map[int64]chan []byte
	// fault says why stdout is no longer read, once deaf is closed.
	fault error
	deaf  chan struct{}
}

// StartLines starts a command that speaks JSON lines.
func (c Command) StartLines(env map[string]string) (*Lines, error) {
	theirIn, ourIn, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	ourOut, theirOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, theirIn.Close(), ourIn.Close())
	}
	process, err := c.Start(env, theirIn, theirOut)
	_, _ = theirIn.Close(), theirOut.Close() // the child has its own
	if err != nil {
		_, _ = ourIn.Close(), ourOut.Close()
		return nil, err
	}
	l := &Lines{Process: process, stdin: ourIn, waiting: map[int64]chan []byte{}, deaf: make(chan struct{})}
	go func() {
		l.fault = l.read(ourOut)
		close(l.deaf)
		l.Kill()
		_, _ = ourIn.Close(), ourOut.Close()
	}()
	go func() {
		<-process.Done()
		select {
		case <-l.deaf:
		case <-time.After(dying): // a grandchild that left the group holds the pipe
			_ = ourOut.Close()
		}
	}()
	return l, nil
}

// read hands each answer to whoever waits for it, until there can be no more.
func (l *Lines) read(stdout io.Reader) error {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(make([]byte, 64<<10), MaxLine)
	for lines.Scan() {
		var answer struct {
			ID     json.Number
			Method string
		}
		if json.Unmarshal(lines.Bytes(), &answer) == nil && answer.Method == "" {
			id, _ := answer.ID.Int64() // no request has the id 0
			l.mu.Lock()
			waiter := l.waiting[id]
			delete(l.waiting, id)
			l.mu.Unlock()
			if waiter != nil {
				waiter <- bytes.Clone(lines.Bytes())
				continue
			}
		}
		// A stray print is a common slip that the SDKs overlook. It is kept with the log.
		_, _ = fmt.Fprintf(&l.log, "[stdout] %.500s\n", lines.Bytes())
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("flooded stdout: a line is longer than %d MiB", MaxLine>>20)
	}
	return l.Explain(errors.New("closed its stdout"))
}

// Ended reports whether the process can no longer answer.
func (l *Lines) Ended() bool {
	select {
	case <-l.deaf:
		return true
	default:
		return l.Process.Ended()
	}
}

// Stop closes stdin, which is how such a process is asked to end, and then stops it.
func (l *Lines) Stop() {
	l.stopAfter(func() { _ = l.stdin.Close() }) // it may be closed already
}

// Tell sends a line that gets no answer.
func (l *Lines) Tell(line []byte) error {
	_, err := l.stdin.Write(append(line, '\n'))
	return err
}

// Ask sends the line that request makes of a new id, and returns the line that
// answers it. If ctx ends first the process is killed, since it may be stuck.
func (l *Lines) Ask(ctx context.Context, request func(id int64) []byte) ([]byte, error) {
	id, answer := l.lastID.Add(1), make(chan []byte, 1)
	l.mu.Lock()
	l.waiting[id] = answer
	l.mu.Unlock()
	defer context.AfterFunc(ctx, func() {
		l.Kill()
		_ = l.stdin.Close() // ends a write that the process would never have read
	})()
	_ = l.Tell(request(id)) // a process that has gone is noticed below
	select {
	case line := <-answer:
		return line, nil
	case <-ctx.Done():
		l.Kill()
		return nil, context.Cause(ctx)
	case <-l.deaf:
		select {
		case line := <-answer:
			return line, nil
		default:
			return nil, cmp.Or(context.Cause(ctx), l.fault)
		}
	}
}

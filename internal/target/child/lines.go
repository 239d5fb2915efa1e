package child

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
)

const (
	// MaxLine bounds one line of a JSON-lines process, as the MCP SDKs do.
	MaxLine = 16 << 20
	// maxReplies bounds the replies that wait for a process to read its stdin.
	maxReplies = 16
)

// Line is what a line on stdout means in a protocol. The zero Line is a stray
// print: a common slip that the SDKs overlook. It is kept with the log.
type Line struct {
	// Answers is the JSON of the id of the request that it answers.
	Answers string
	// Unaddressed marks the answer to a request whose id the process could not read.
	Unaddressed bool
	// Reply, if not nil, is the line that it must be sent in return.
	Reply []byte
}

// Lines is a process that takes requests on stdin and answers on stdout: a JSON
// object on each line, paired by id. Adapters and MCP servers both speak so.
type Lines struct {
	*Process
	pending pending
	// replying holds a token for each reply that is being written.
	replying chan struct{}
}

// StartLines starts a command that speaks JSON lines, in a protocol whose lines interpret reads.
func (c Command) StartLines(env map[string]string, interpret func(line []byte) Line) (*Lines, error) {
	l := &Lines{replying: make(chan struct{}, maxReplies)}
	var err error
	l.Process, err = c.Start(env, func(p *Process, stdout io.Reader) { l.read(p, stdout, interpret) })
	return l, err
}

// read hands each answer to whoever waits for it, until there can be no more.
func (l *Lines) read(p *Process, stdout io.Reader, interpret func([]byte) Line) {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(make([]byte, 64<<10), MaxLine)
	for lines.Scan() {
		text := bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")) // .NET starts its output with a byte-order mark
		switch line := interpret(text); {
		case line.Answers != "":
			if err := l.pending.answer(line.Answers, bytes.Clone(text)); err != nil {
				p.logStray(text)
				p.StopAsCrashed("broke the protocol", err.Error())
				return
			}
		case line.Unaddressed:
			l.pending.answerUnaddressed(bytes.Clone(text))
		case line.Reply != nil:
			l.reply(p, line.Reply)
		default:
			p.logStray(text)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		p.StopAsCrashed("flooded stdout", fmt.Sprintf("a line is longer than %d MiB", MaxLine>>20))
	} else if !p.Ending() {
		p.StopAsCrashed("closed its stdout", "it went on running")
	}
}

func (p *Process) logStray(line []byte) { _, _ = fmt.Fprintf(&p.log, "[stdout] %.500s\n", line) }

// reply does not wait, since the process may read no more until its stdout has been read.
func (l *Lines) reply(p *Process, line []byte) {
	select {
	case l.replying <- struct{}{}:
		go func() {
			p.Tell(line)
			<-l.replying
		}()
	default:
	}
}

// Stop closes stdin, which is how such a process is asked to end, and then stops it.
func (l *Lines) Stop() {
	l.markStopped(nil)
	closeAll(l.Stdin)
	awaitClose(l.exited, dying)
	l.Process.Stop()
}

// Tell sends a line. That a process has gone is found out when its answer is waited for.
func (p *Process) Tell(line []byte) { _, _ = p.Stdin.Write(append(line, '\n')) }

// Ask sends the line that request makes of a new id, and returns the line that
// answers it. If ctx ends first the process is stopped, since it may be stuck.
func (l *Lines) Ask(ctx context.Context, request func(id int64) []byte) ([]byte, error) {
	defer context.AfterFunc(ctx, l.Process.Stop)() // which also ends a write that would never be read
	id, answer := l.pending.add()
	l.Tell(request(id))
	select {
	case line := <-answer:
		return line, nil
	case <-l.Done():
	}
	switch {
	case len(answer) > 0:
		return <-answer, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	default:
		return nil, l.Err()
	}
}

package mcpserver

import (
	"bytes"
	"context"
	"sync/atomic"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
)

// stdio is the transport to a server that the runner has started.
type stdio struct {
	*child.Lines
	// calling is set once a tool has been called. Until then all that was sent is
	// well formed, and an error without an id is a needless answer to a notification.
	calling atomic.Bool
}

func startStdio(command child.Command, env map[string]string) (_ *stdio, err error) {
	s := &stdio{}
	s.Lines, err = command.StartLines(env, s.interpret)
	return s, err
}

func (s *stdio) interpret(line []byte) child.Line {
	m := parseIncoming(line)
	switch {
	case !m.isResponse():
		return child.Line{Reply: m.reply()}
	case m.hasID():
		return child.Line{Answers: string(m.ID)}
	}
	failure := m.failure()
	unreadable := failure != nil && (failure.Code == parseError || failure.Code == invalidRequest)
	return child.Line{Unaddressed: unreadable && s.calling.Load()}
}

func (s *stdio) ask(ctx context.Context, r request) ([]byte, error) {
	if bytes.ContainsAny(r.params, "\r\n") {
		return nil, carrier.Cannot("a message on stdio cannot hold a line break")
	}
	if r.tool != "" {
		s.calling.Store(true)
	}
	return s.Ask(ctx, r.text)
}

func (s *stdio) tell(_ context.Context, r request) error {
	s.Tell(r.text(0))
	return nil
}

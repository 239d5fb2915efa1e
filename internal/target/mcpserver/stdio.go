package mcpserver

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
)

// stdio is the transport to a server that the runner has started.
type stdio struct {
	*child.Lines
	// calling is set once a tool has been called. Until then all that was sent is
	// well formed, and an error without an id is a needless answer to a notification.
	calling atomic.Bool
	// trying is the latest attempt, once the process has been given any.
	trying  atomic.Pointer[attempt]
	command child.Command
	env     map[string]string
}

func startStdio(command child.Command, env map[string]string) (_ *stdio, err error) {
	s := &stdio{command: command, env: env}
	s.Lines, err = command.StartLines(env, s.interpret)
	return s, err
}

func (s *stdio) another(context.Context, carrier.Opening) (transport, error) {
	return startStdio(s.command, s.env)
}

func (s *stdio) interpret(line []byte) child.Line {
	m := parseIncoming(line)
	switch a := s.trying.Load(); {
	case a != nil && m.Method == "" && !isPlainID(m.ID):
		a.take(line)
		return child.Line{}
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
	if r.name != "" {
		s.calling.Store(true)
	}
	return s.Ask(ctx, r.text)
}

func (s *stdio) tell(_ context.Context, r request) error {
	s.Tell(r.text(0))
	return nil
}

// maxStuck is how long a process may take to get past a line that it need not understand.
const maxStuck = 3 * time.Second

// try follows the text with a request that is always answered, so that silence is not waited for.
// A process that ends or is stuck has run nothing more, and is replaced.
func (s *stdio) try(ctx context.Context, a *attempt) error {
	s.trying.Store(a)
	ctx, cancel := context.WithTimeout(ctx, a.limit(maxStuck))
	defer cancel()
	if _, err := s.Ask(ctx, func(id int64) []byte { return slices.Concat(a.text, []byte("\n"), a.after.text(id)) }); err == nil {
		select {
		case <-a.answered:
		case <-s.Done():
		case <-time.After(a.grace):
		}
	}
	return nil
}
